package convert

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/test/golden"
	"webagentd/internal/test/testkit"
)

// TestConversionMatchesGoldenFiles converts each file in testdata/golden, and compares the result with the corresponding .golden file. PDF
// conversion needs the built program, so the end-to-end test TestPDF covers testdata/pdf.
func TestConversionMatchesGoldenFiles(t *testing.T) {
	t.Parallel()
	inputs, err := filepath.Glob("testdata/golden/*")
	testkit.RequireNoError(t, err)
	for _, input := range inputs {
		if filepath.Ext(input) == ".golden" {
			continue
		}
		t.Run(filepath.Base(input), func(t *testing.T) {
			t.Parallel()
			body, err := os.ReadFile(input)
			testkit.RequireNoError(t, err)
			p := mustConvert(t, Source{Body: body, URL: newTestURL("/files/" + filepath.Base(input))})
			golden.Assert(t, input+".golden", formatPage(p))
		})
	}
}

// formatPage returns the non-empty metadata, the caveats, the anchors and the content of p.
func formatPage(p *page.Page) string {
	var text strings.Builder
	for _, field := range [][2]string{
		{"title", p.Title}, {"author", p.Author}, {"date", p.Date}, {"language", p.Language}, {"genre", string(p.Genre)},
		{"syntax", p.Syntax},
	} {
		if field[1] != "" {
			fmt.Fprintf(&text, "%s: %s\n", field[0], field[1])
		}
	}
	for _, caveat := range p.Caveats {
		fmt.Fprintf(&text, "caveat (%s): %s\n", caveat.Code, caveat.Text)
	}
	for _, anchor := range p.Anchors {
		line, _, _ := strings.Cut(p.Content[anchor.Offset:], "\n")
		fmt.Fprintf(&text, "anchor %s: %s\n", anchor.ID, line)
	}
	return text.String() + "======\n" + p.Content + "\n"
}
