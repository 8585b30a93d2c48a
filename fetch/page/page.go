// Package page defines the document type that every converter and reader returns.
package page

import (
	"webagentd/ipc/api"
)

// Page is a whole document as Markdown. Requests share pages, so treat one as read-only. The JSON keys are stored.
type Page struct {
	URL          string   `json:"URL"` // the final URL, after redirects
	Title        string   `json:"Title"`
	TabTitle     string   `json:"TabTitle,omitempty"` // the HTML <title>, which often adds the site's name and version
	Author       string   `json:"Author"`
	Date         string   `json:"Date"`
	CanonicalURL string   `json:"Canonical"`
	Language     string   `json:"Language"`
	Content      string   `json:"Content"` // the Markdown body, without Title
	Anchors      []Anchor `json:"Anchors"`
	// Blocks is the structure of Content in document order, as its writer recorded it. It is nil if none was recorded.
	Blocks Blocks `json:"Blocks,omitempty"`
	// Definitions is set only in pages that were stored without Blocks. Each span is a term with its description.
	Definitions []Span `json:"Definitions,omitempty"`
	// AcceptedOffsets contains the byte offset of the heading of each post that a thread marks as its answer.
	AcceptedOffsets []int `json:"Accepted,omitempty"`
	Genre           Genre `json:"Genre"`
	Links           Links `json:"Links,omitzero"`
	// Parts lists the API responses that a reader built the page from, if all of them can be revalidated.
	Parts []APIResponsePart `json:"Parts,omitempty"`
	// Syntax is the package keypath name of the data format of Verbatim content, if it has key paths.
	Syntax  string     `json:"Syntax,omitempty"`
	Method  api.Method `json:"Method"`
	Caveats Caveats    `json:"Caveats"`
	// Images contains the image that the URL refers to, or a screenshot.
	Images []api.Image `json:"Images,omitempty"`
	// IsPrefix is set if Content is only the start of a document that is still being converted. It is never stored.
	IsPrefix bool `json:"-"`

	derived *derivedCache // see Derive
}

// SetContent sets p.Content to content, and clears the fields that contain offsets into it.
func (p *Page) SetContent(content string) {
	p.Content = content
	p.Anchors, p.Blocks, p.Definitions, p.AcceptedOffsets = nil, nil, nil, nil
}

// Anchor is the target of a URL fragment. Anchors are stored outside Content, so that they add no tokens to a reply.
type Anchor struct {
	ID     string `json:"ID"`
	Offset int    `json:"Offset"` // byte offset of the start of a line in Content
}

// APIResponsePart identifies one API response that a page was built from. An empty ETag means that the response was a 404.
type APIResponsePart struct {
	URL  string `json:"URL"`
	ETag string `json:"ETag"`
}

// Span is a byte range in Content.
type Span struct {
	Start int `json:"Start"`
	End   int `json:"End"`
}

// Genre is the kind of document that a page is. Its converter or reader sets it from the structure or the URL.
type Genre string

// These constants are the values of Genre. The empty value denotes any other prose.
const (
	Documentation Genre = "documentation"
	Thread        Genre = "thread"
	// Verbatim content is not Markdown: plain text, source code, JSON, XML or a page's raw source.
	Verbatim Genre = "verbatim"
)
