package pdftext

import (
	"strings"

	"webagentd/fetch/convert/pdf/engine"
)

// maxBookmarks is the maximum number of outline entries that are visited. It also terminates the traversal of a cyclic
// outline.
const maxBookmarks = 20000

// Bookmark is an entry of the document outline. Top-level entries have Depth 0.
type Bookmark struct {
	Title string
	Depth int
}

// readBookmarks returns the outline of document by page index. It returns nil if the outline reaches maxBookmarks.
// It skips the descendants of an entry that refers to a page after the first pageCount.
func readBookmarks(document engine.Document, pageCount int) map[int][]Bookmark {
	byPage := map[int][]Bookmark{}
	visitedCount := 0
	var visitChildren func(parent engine.Bookmark, depth int)
	visitChildren = func(parent engine.Bookmark, depth int) {
		for entry := range document.IterateBookmarks(parent) {
			if visitedCount >= maxBookmarks {
				return
			}
			visitedCount++
			title, pageIndex := strings.TrimSpace(entry.Title()), document.FindBookmarkPage(entry)
			if title != "" && pageIndex >= 0 {
				byPage[pageIndex] = append(byPage[pageIndex], Bookmark{Title: title, Depth: depth})
			}
			if pageIndex < pageCount {
				visitChildren(entry, depth+1)
			}
		}
	}
	visitChildren(engine.Bookmark{}, 0)
	if visitedCount >= maxBookmarks {
		return nil
	}
	return byPage
}
