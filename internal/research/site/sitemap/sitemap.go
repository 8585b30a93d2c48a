// Package sitemap reads the files in which a site lists its pages: sitemap.xml, llms.txt, Sphinx's inventory and search
// index, MkDocs's search index and Doxygen's menus. A file in another format, such as a catch-all HTML page, yields no
// entries.
package sitemap

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"encoding/xml"
	"io"
	"strings"

	"golang.org/x/net/html/charset"
)

const (
	// maxFileBytes is the maximum decompressed size of a file, as in the sitemap protocol.
	maxFileBytes = 50 << 20
	// maxEntries limits the entries of one file.
	maxEntries = 100_000
	// maxXMLDepth is the element depth at which ParseXML stops.
	maxXMLDepth = 10
)

// Entry is one reference to a page.
type Entry struct {
	URL   string // unresolved: it may be relative, and may have a fragment
	Title string // the title of the page, or of the section that the fragment names
	Text  string // the page's words, if the file has them
}

// ParseXML parses file, an XML sitemap that may be gzipped. For a sitemap index it returns childSitemaps instead of
// pages.
func ParseXML(file []byte) (pages []Entry, childSitemaps []string) {
	var source io.Reader = bytes.NewReader(file)
	if decompressed, err := gzip.NewReader(bytes.NewReader(file)); err == nil {
		source = io.LimitReader(decompressed, maxFileBytes)
	}
	decoder := xml.NewDecoder(source)
	decoder.Strict = false                         // accepts unescaped ampersands
	decoder.CharsetReader = charset.NewReaderLabel // supports encodings other than UTF-8
	var elementPath []string
	for len(pages)+len(childSitemaps) < maxEntries && len(elementPath) < maxXMLDepth {
		token, err := decoder.Token()
		if err != nil {
			break
		}
		switch token := token.(type) {
		case xml.StartElement:
			elementPath = append(elementPath, token.Name.Local)
		case xml.EndElement:
			elementPath = elementPath[:len(elementPath)-1]
		case xml.CharData:
			rawURL := string(bytes.TrimSpace(token))
			if rawURL == "" {
				continue
			}
			switch strings.Join(elementPath, "/") {
			case "urlset/url/loc":
				pages = append(pages, Entry{URL: rawURL})
			case "sitemapindex/sitemap/loc":
				childSitemaps = append(childSitemaps, rawURL)
			}
		}
	}
	return pages, childSitemaps
}

// ParseMkDocsIndex parses file, the content of search/search_index.json, which has an entry for each page and section.
func ParseMkDocsIndex(file []byte) []Entry {
	var index struct {
		Docs []struct{ Location, Title, Text string }
	}
	if json.Unmarshal(file, &index) != nil {
		return nil
	}
	var entries []Entry
	for _, doc := range index.Docs[:min(len(index.Docs), maxEntries)] {
		entries = append(entries, Entry{URL: doc.Location, Title: doc.Title, Text: doc.Text})
	}
	return entries
}
