package pdftext

import (
	"slices"

	"webagentd/fetch/convert/pdf/layout"
)

const (
	// minLongDocumentPages is the page count from which the first pages of a file are analyzed before the rest is read.
	minLongDocumentPages = 200
	// The prefix of a long document ends at prefixTextBytes of text or at maxPrefixPages.
	prefixTextBytes = 12 << 10
	maxPrefixPages  = 150
	// contextPageCount is the number of pages from contextPageIndex on that are analyzed with the prefix. They
	// supply the body font size and the running headers if the prefix is a title page and a table of contents.
	contextPageCount = 3
	contextPageIndex = minLongDocumentPages / 2
)

// readPrefix extracts and analyzes the first pages of the file. The complete document reuses the result for those
// pages, so that an offset into the prefix is also valid in that document.
func (x *documentExtractor) readPrefix() ([]Page, error) {
	prefixLength := 0
	for ; prefixLength < maxPrefixPages && x.textBytes < prefixTextBytes; prefixLength++ {
		if err := x.extractPageOnce(prefixLength); err != nil {
			return nil, err
		}
	}
	for i := range contextPageCount {
		if err := x.extractPageOnce(max(contextPageIndex, prefixLength) + i); err != nil {
			return nil, err
		}
	}
	return x.analyzeExtractedPages(prefixLength)[:prefixLength], nil
}

// analyzeExtractedPages returns all pages of the file, with the blocks of those that have been extracted.
// The bookmarks are complete only for the first pageCount pages.
func (x *documentExtractor) analyzeExtractedPages(pageCount int) []Page {
	for _, f := range x.fontsByName {
		f.detectMonospaced()
	}
	pages := slices.Clone(x.pages)
	headingCount := 0
	for i, blocks := range layout.AnalyzePages(slices.Clone(x.layoutPages)) {
		pages[i].Blocks = blocks
		for _, block := range blocks {
			if block.Kind == layout.Heading {
				headingCount++
			}
		}
	}
	bookmarksByPage := readBookmarks(x.document, pageCount)
	for i := range pages {
		pages[i].Bookmarks = bookmarksByPage[i]
		pages[i].UsesBookmarks = len(bookmarksByPage) > 0
		pages[i].NeedsHeading = !pages[i].UsesBookmarks && headingCount <= 1
	}
	return pages
}
