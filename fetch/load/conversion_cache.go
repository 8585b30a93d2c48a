package load

import (
	"fmt"
	"slices"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"webagentd/fetch/convert"
	"webagentd/internal/base/digest"
)

// These limits bound the memory of a ConversionCache.
const (
	maxCachedConversions = 16
	maxCachedBytes       = 256 << 10   // applies to a response body and to its Markdown
	conversionTTL        = time.Minute // the cache is emptied this long after its last insertion
)

// A ConversionCache contains recently converted responses, keyed by the digest of the converter's input. It saves the
// conversion when a page is revalidated on a server that sends neither ETag nor Last-Modified.
type ConversionCache struct {
	documents  *lru.Cache[digest.Sum, convert.Document]
	purgeTimer *time.Timer
}

// NewConversionCache returns an empty cache, which is safe for concurrent use.
func NewConversionCache() *ConversionCache {
	documents, _ := lru.New[digest.Sum, convert.Document](maxCachedConversions) // lru.New fails only for size 0
	return &ConversionCache{documents, time.AfterFunc(conversionTTL, documents.Purge)}
}

// getOrConvert returns the cached document for source, or else the result of convertSource. c may be nil.
func (c *ConversionCache) getOrConvert(
	source convert.Source, convertSource func() (convert.Document, error),
) (convert.Document, error) {
	if c == nil || len(source.Body) > maxCachedBytes {
		return convertSource()
	}
	options := fmt.Sprint(source.URL, source.RequestedURL, source.Raw)
	key := digest.Of(source.ContentType, source.Name, options, string(source.Body))
	if doc, isCached := c.documents.Get(key); isCached {
		return doc, nil
	}
	doc, err := convertSource()
	if err == nil && doc.Format == convert.HTML && len(doc.Content) <= maxCachedBytes {
		doc.Caveats = slices.Clip(doc.Caveats) // each caller may append to its copy
		c.documents.Add(key, doc)
		c.purgeTimer.Reset(conversionTTL)
	}
	return doc, err
}
