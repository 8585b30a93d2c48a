// Package pdftext extracts the visible text of a PDF file, with its structure. Its work cannot be interrupted, so it
// must run in a separate process.
package pdftext

import (
	"bytes"
	"strings"
	"sync"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/base/errcode"
)

const (
	maxPages     = 5000
	maxTextBytes = 32 << 20
)

// Document is the text of a PDF file.
type Document struct {
	Title, Author string
	PageCount     int
	HasXFAForm    bool   // set if the file is a dynamic XFA form, which is not read
	Pages         []Page // fewer than PageCount in a prefix
}

// Page is the text of one page.
type Page struct {
	Blocks    []layout.Block
	Bookmarks []Bookmark
	Comments  []Comment
	// HiddenText is a prefix of the text that was omitted because it is invisible.
	HiddenText string
	// HasUnreadAnnotations is set if the page has more form fields and comments than the limits allow.
	HasUnreadAnnotations bool
	// UsesBookmarks is set if the file has bookmarks, which then replace the headings among Blocks.
	UsesBookmarks bool
	// NeedsHeading is set if no headings were found in the file, so that the page number must serve as one.
	NeedsHeading bool
	Status       Status
}

// Status indicates whether a page has readable text, and if not, the reason.
type Status int

// These constants are the values of Page.Status.
const (
	Readable Status = iota
	Blank
	Scanned
	Garbled
	Unreadable
)

// documentExtractor contains the state of the extraction of one file.
type documentExtractor struct {
	document    engine.Document
	fontsByName map[string]*font // by name
	openForm    func() engine.Form
	hasLayers   bool // set if the file has optional content groups, which may be hidden
	// renderCount is the number of pages that have been rendered to check visibility.
	renderCount  int
	flattenCount int    // the number of pages whose appearance streams were read
	charBuffer   []char // reused for each page

	// pages, contents and isExtracted have one element for each page of the file.
	pages       []Page
	layoutPages []layout.Page
	isExtracted []bool
	textBytes   int // the total length of the extracted text
}

// Read returns the text of file. If file has at least minLongDocumentPages, it first passes the first pages to onPrefix.
// Errors are *errcode.Error.
func Read(runtime *engine.Runtime, file engine.File, onPrefix func(*Document)) (*Document, error) {
	return engine.Run(runtime, file, func(document engine.Document) (*Document, error) {
		x := &documentExtractor{
			document: document, fontsByName: map[string]*font{}, openForm: sync.OnceValue(document.OpenForm),
			hasLayers: bytes.Contains(document.Source, []byte("/OCG")),
		}
		return x.extractDocument(onPrefix)
	})
}

func (x *documentExtractor) extractDocument(onPrefix func(*Document)) (*Document, error) {
	pageCount := x.document.PageCount()
	if pageCount > maxPages {
		return nil, errcode.Errorf(errcode.TooLarge, "the PDF has %d pages, and the limit is %d", pageCount, maxPages)
	}

	x.pages = make([]Page, pageCount)
	x.layoutPages = make([]layout.Page, pageCount)
	x.isExtracted = make([]bool, pageCount)
	var prefix []Page
	if pageCount >= minLongDocumentPages {
		var err error
		if prefix, err = x.readPrefix(); err != nil {
			return nil, err
		}
		onPrefix(x.newDocument(prefix))
	}
	for i := range pageCount {
		if err := x.extractPageOnce(i); err != nil {
			return nil, err
		}
	}
	pages := x.analyzeExtractedPages(pageCount)
	copy(pages, prefix)
	return x.newDocument(pages), nil
}

func (x *documentExtractor) newDocument(pages []Page) *Document {
	return &Document{
		Title: x.readMetadata("Title"), Author: x.readMetadata("Author"),
		HasXFAForm: x.document.HasDynamicXFAForm(), PageCount: len(x.pages), Pages: pages,
	}
}

// extractPageOnce stores the page at index in x.pages and x.layoutPages, unless it has been extracted. It fails if the text of
// all extracted pages exceeds maxTextBytes.
func (x *documentExtractor) extractPageOnce(index int) error {
	if x.isExtracted[index] {
		return nil
	}
	x.isExtracted[index] = true
	x.layoutPages[index], x.pages[index] = x.extractPage(index)

	for _, w := range x.layoutPages[index].Words {
		x.textBytes += len(w.Text) + 1
	}
	for _, comment := range x.pages[index].Comments {
		x.textBytes += len(comment.Author) + len(comment.Text)
	}
	if x.textBytes > maxTextBytes {
		return errcode.Errorf(errcode.TooLarge, "the PDF has more than %d MB of text", maxTextBytes>>20)
	}
	return nil
}

func (x *documentExtractor) readMetadata(key string) string {
	value := x.document.ReadMetadata(key)
	switch strings.ToLower(strings.Trim(value, "() ")) {
	case "untitled", "anonymous", "unknown", "unspecified": // the default values that PDF producers write
		return ""
	}
	return value
}
