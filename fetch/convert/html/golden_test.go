package html_test

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/page"
	"webagentd/internal/test/golden"
	"webagentd/internal/test/testkit"
)

// TestGoldenPages compares everything that the converter returns for each testdata/NAME.html with testdata/NAME.golden.
func TestGoldenPages(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.html")
	testkit.RequireNoError(t, err)
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile(path)
			testkit.RequireNoError(t, err)
			base := &url.URL{Scheme: "https", Host: "site.test", Path: "/help/" + filepath.Base(path)}
			removals, err := html.ListRemovals(source, base)
			testkit.RequireNoError(t, err)
			actual := formatResult(extractWithURL(t, base.String(), string(source)))
			for _, removal := range removals {
				actual += fmt.Sprintf("removed: %s %s %q\n", removal.Rule, removal.Selector, removal.Text)
			}
			golden.Assert(t, strings.TrimSuffix(path, ".html")+".golden", actual)
		})
	}
}

// formatResult prints the metadata of result, and each line of its content after the block that starts there.
func formatResult(result html.Result) string {
	kindNames := [...]string{"text", "heading", "term", "item", "code", "header", "row", "post"}
	var output strings.Builder
	fmt.Fprintf(&output, "title: %q\nauthor: %q\ndate: %q\ngenre: %q\n", result.Title, result.Author, result.Date, result.Genre)
	for _, caveat := range result.Caveats {
		fmt.Fprintf(&output, "caveat: %s: %s\n", caveat.Code, caveat.Text)
	}
	labels := map[int]string{}
	for i, block := range result.Blocks {
		labels[int(block.Start)] = fmt.Sprint(i, " ", kindNames[block.Kind], formatParent(block))
	}
	anchors := map[int]string{}
	for _, anchor := range result.Anchors {
		anchors[anchor.Offset] += " {#" + anchor.ID + "}"
	}
	offset := 0
	for line := range strings.SplitSeq(result.Content, "\n") {
		fmt.Fprintf(&output, "%-16s│%s%s\n", labels[offset], line, anchors[offset])
		offset += len(line) + 1
	}
	return output.String()
}

func formatParent(block page.Block) string {
	if block.Parent < 0 {
		return ""
	}
	return fmt.Sprint(" in ", block.Parent)
}
