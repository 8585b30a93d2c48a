package sitemap

import (
	"bytes"

	"webagentd/internal/base/textutil"
)

// menuItemPattern matches `text:"Classes",url:"annotated.html"` and `"Classes", "annotated.html"`.
var menuItemPattern = textutil.LazyRegexp(`"((?:[^"\\\n]|\\.)*)", ?(?:url:)?"([^"\s]+\.x?html[^"\s]*)"`)

// ParseDoxygenMenu returns the entries in file, the content of Doxygen's menudata.js or navtreedata.js.
func ParseDoxygenMenu(file []byte) (entries []Entry) {
	for _, declaration := range [...]string{"var menudata", "var NAVTREE"} {
		if _, menu, found := bytes.Cut(file, []byte(declaration)); found {
			menu, _, _ = bytes.Cut(menu, []byte("var NAVTREEINDEX"))
			for _, item := range menuItemPattern().FindAllSubmatch(menu, maxEntries) {
				entries = append(entries, Entry{Title: string(item[1]), URL: string(item[2])})
			}
			break
		}
	}
	return entries
}
