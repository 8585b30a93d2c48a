package cache

import (
	"crypto/sha256"
	"strings"
	"time"
	"unsafe"

	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/digest"
)

// Key identifies an entry. It is a digest, so the credentials that it is computed from are never stored.
type Key = digest.Sum

// Entry is a page and its caching metadata. It is read-only once it is in the cache. The JSON keys are stored.
type Entry struct {
	Page *page.Page `json:"-"`
	// FinalKey is the key that the page would have if it had been requested by its final URL.
	FinalKey Key `json:"-"`
	// Namespace is the group of pages that one search may return. The zero Key excludes the page from all searches.
	Namespace Key `json:"-"`
	// ConnectionLog lists the servers that supplied the page. It is nil for a page that was stored in format 1.
	ConnectionLog *guard.ConnectionLog `json:"Reach,omitempty"`
	// ProgramVersion is the version of the program that converted the page. It is empty for releases up to 0.2.0.
	ProgramVersion string `json:"Release,omitempty"`

	ValidatedAt time.Time `json:"Checked"` // when the site last returned or confirmed this copy
	ExpiresAt   time.Time `json:"Expires"`
	ChangedAt   time.Time `json:"Changed,omitzero"` // when this content replaced different content

	// The response's caching headers.
	CacheControl  string `json:"CacheControl"`
	ExpiresHeader string `json:"ExpiresHeader,omitempty"`
	ETag          string `json:"ETag"`
	LastModified  string `json:"LastModified"`

	// NeedsBrowser marks an app shell that was not rendered.
	NeedsBrowser bool `json:"NeedsBrowser"`
	// HasUnopenedParts marks a downloaded page with parts that only a browser loads. It is cleared after a render.
	HasUnopenedParts bool `json:"Unopened,omitempty"`
}

// IsVisible reports whether g allows every server in connections, the ConnectionLog of the entry for pageURL.
func IsVisible(g *guard.Guard, pageURL string, connections *guard.ConnectionLog) bool {
	if connections == nil {
		return allowsFormatOneHost(g, pageURL)
	}
	return g.AllowsAllConnected(*connections)
}

// IsUserSpecific reports whether the page is marked Cache-Control: private and a query string may have identified the
// user: the final URL's, or requestQuery.
func (e *Entry) IsUserSpecific(requestQuery string) bool {
	return (requestQuery != "" || strings.Contains(e.Page.URL, "?")) &&
		strings.Contains(strings.ToLower(e.CacheControl), "private")
}

// estimateSize returns the approximate memory that e uses, in bytes. It is 0 for nil, a queued deletion.
func (e *Entry) estimateSize() int {
	const overhead, perAnchor, perSpan = 1024, 64, 16
	if e == nil {
		return 0
	}
	images := 0
	for _, image := range e.Page.Images {
		images += len(image.Data)
	}
	return overhead + images + len(e.Page.URL) + len(e.Page.Content) + len(e.Page.Links.Lines) +
		perAnchor*len(e.Page.Anchors) + perSpan*len(e.Page.Definitions) +
		int(unsafe.Sizeof(page.Block{}))*len(e.Page.Blocks)
}

// computeChecksum returns a digest of key and body. SQLite detects corruption of its own structures, but not of the
// stored values.
func computeChecksum(key Key, body []byte) []byte {
	sum := sha256.New()
	sum.Write(key[:])
	sum.Write(body)
	return sum.Sum(nil)
}
