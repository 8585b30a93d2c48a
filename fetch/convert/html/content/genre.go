package content

import (
	"strings"

	"webagentd/fetch/convert/html/dom"
)

// minDocumentationCodeElements is the minimum number of code elements for classifying a page without an author or a
// date as documentation.
const minDocumentationCodeElements = 8

// IsDocumentationPage reports whether d is documentation, in which link lists and short lines are content.
func IsDocumentationPage(d *dom.Document) bool {
	hasMatchingGenerator := dom.ContainsAny(d.GeneratorNames,
		"doc", "book", "sphinx", "vitepress", "vuepress", "starlight", "doxygen", "texi", "makeinfo", "mintlify",
		"antora", "latex2html", "xml2rfc")
	hasMatchingURL := dom.ContainsAny(
		strings.ToLower(d.URLs.BaseURL),
		"//docs.", "//doc.", "//developer.", "//developers.", "/docs/", "/doc/", "/documentation/", "/reference/",
		"/manual/", "/api/", "/man/", "readthedocs",
	)
	if hasMatchingGenerator || hasMatchingURL {
		return true
	}
	isPost := d.Meta["article:published_time"] != ""
	return !isPost &&
		(d.Hints&(dom.Documentation|dom.Declaration) != 0 || d.CodeElementCount >= minDocumentationCodeElements && d.Hints&(dom.Comments|dom.Author) == 0 && findPageDate(d) == "")
}
