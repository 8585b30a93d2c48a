package reader

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/test/golden"
	"webagentd/internal/test/testkit"
)

func TestReadersMatchGoldenFiles(t *testing.T) {
	t.Parallel()
	var methods []string
	for name, f := range loadFixtures(t) {
		result, err := f.read(t)
		testkit.RequireNoError(t, err)
		golden.Assert(t, "testdata/"+name+".golden", formatPage(result))
		methods = append(methods, string(result.Method))
	}
	for _, site := range Sites {
		if !slices.Contains(methods, string(site.Method)) {
			t.Errorf("%s has no fixture in testdata", site.Name)
		}
	}
}

// formatPage returns p's metadata, the line that each anchor and accepted answer points to, and its content.
func formatPage(p *page.Page) string {
	var out strings.Builder
	fmt.Fprintf(&out, "url: %s\ntitle: %q\nauthor: %q\ndate: %q\nlanguage: %q\nmethod: %s\ngenre: %q\n",
		p.URL, p.Title, p.Author, p.Date, p.Language, p.Method, p.Genre)
	getLine := func(offset int) string {
		line, _, _ := strings.Cut(p.Content[offset:], "\n")
		return line
	}
	for _, caveat := range p.Caveats {
		fmt.Fprintf(&out, "caveat: %s\n", caveat.Text)
	}
	for _, anchor := range p.Anchors {
		fmt.Fprintf(&out, "anchor %s: %s\n", anchor.ID, getLine(anchor.Offset))
	}
	for _, offset := range p.AcceptedOffsets {
		fmt.Fprintf(&out, "accepted: %s\n", getLine(offset))
	}
	return out.String() + "\n" + p.Content + "\n"
}
