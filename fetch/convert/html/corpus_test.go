package html_test

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"webagentd/fetch/convert/html/interstitial"
	"webagentd/internal/test/testkit"
)

// TestDocumentationKeepsAnchorsAndCode converts one page from each generator. Each section and term with an ID must
// have an anchor, and each pre element must become a code fence.
func TestDocumentationKeepsAnchorsAndCode(t *testing.T) {
	dir := testkit.RequireSharedPath(t, "corpus/questions/docs")
	for _, name := range []string{
		"python-re", "cmake-command-find-package", "postgres-sql-createindex", "git-rebase", "node-child-process",
		"apache-rewrite-flags", "rust-std-option-enum-option", "mkdocs-user-guide-configuration", "sqlite-wal",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := string(testkit.Gunzip(t, filepath.Join(dir, name+".html.gz")))
			result := extractPage(t, source)
			anchors := map[string]bool{}
			for _, anchor := range result.Anchors {
				anchors[anchor.ID] = true
			}
			tree, err := html.Parse(strings.NewReader(source))
			testkit.RequireNoError(t, err)
			codeBlockCount := 0
			for n := range tree.Descendants() {
				if n.Type == html.ElementNode && n.Data == "pre" {
					codeBlockCount++
				}
				for _, a := range n.Attr {
					if a.Key == "id" && !anchors[a.Val] && (n.Data == "h2" || n.Data == "dt" || n.Data == "section") {
						t.Errorf("no anchor for %s#%s", n.Data, a.Val)
					}
				}
			}
			assertEqual(t, strings.Count(result.Content, "```"), 2*codeBlockCount)
			assertEqual(t, strings.Count(result.Content, "¶"), 0)
		})
	}
}

func TestRealPagesAreNotInterstitials(t *testing.T) {
	t.Parallel()
	paths, err := filepath.Glob(filepath.Join(testkit.RequireSharedPath(t, "corpus/pages/news"), "[0-3]*.html.gz"))
	testkit.RequireNoError(t, err)
	for _, path := range paths {
		source := string(testkit.Gunzip(t, path))
		result := extractPage(t, source)
		if result.Interstitial != interstitial.NoInterstitial || result.Title == "" || result.Content == "" {
			t.Errorf("%s: interstitial %q, title %q, %d bytes", path, result.Interstitial, result.Title, len(result.Content))
		}
	}
}
