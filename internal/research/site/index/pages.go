package index

import (
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// MaxPageBytes is the size limit of a page's Markdown.
const MaxPageBytes = 8 << 20

// URLRecord is a URL that a crawl discovered, and its outcome.
type URLRecord struct {
	ID           int // numbered from 1, in order of discovery
	URL, Outcome string
}

// VisitURLs calls visit for each URLRecord, in order of ID.
func (x *Index) VisitURLs(visit func(URLRecord)) error {
	var r URLRecord
	columns := []any{&r.ID, &r.URL, &r.Outcome}
	return x.forEachRow(`SELECT id, url, outcome FROM addresses ORDER BY id`, nil, columns, func() { visit(r) })
}

// FinalEntryURL returns the crawl's entry URL after redirects.
func (x *Index) FinalEntryURL() (rawURL string, err error) {
	err = x.scanRow(`SELECT url FROM addresses WHERE id = 1`, nil, &rawURL)
	return rawURL, err
}

// PageMeta is a stored page's metadata.
type PageMeta struct {
	Key, URL, Title    string
	TextHash           int64 // the result of HashText
	ETag, LastModified string
	CheckedAt          time.Time // the time of the last download or validation
	IsDeleted          bool

	id int
}

// HashText returns a hash of p.Title and p.Content. It excludes link targets, which are absolute and so depend on
// p.URL. Indexes store the result, so the algorithm must not change.
func HashText(p *page.Page) int64 {
	sum := sha256.Sum256([]byte(p.Title + "\n" + markdown.RemoveLinks(p.Content, markdown.MatchAnyLink)))
	return int64(binary.LittleEndian.Uint64(sum[:]))
}

// visitMeta calls visit for each row of pages that the SQL in clause selects with args.
func (x *Index) visitMeta(clause string, args []any, visit func(PageMeta)) error {
	var m PageMeta
	var checkedAt int64
	columns := []any{&m.id, &m.Key, &m.URL, &m.Title, &m.TextHash, &m.ETag, &m.LastModified, &checkedAt, &m.IsDeleted}
	const query = `SELECT id, key, url, title, sum, etag, modified, checked_at, deleted FROM pages `
	return x.forEachRow(query+clause, args, columns, func() {
		m.CheckedAt = time.UnixMilli(checkedAt)
		visit(m)
	})
}

// VisitPages calls visit for each page that is not deleted. visit must not use x.
func (x *Index) VisitPages(visit func(PageMeta)) error {
	return x.visitMeta(`WHERE NOT deleted`, nil, visit)
}

// findMeta returns the row that clause selects with arg, or nil.
func (x *Index) findMeta(clause string, arg any) (meta *PageMeta, err error) {
	err = x.visitMeta(clause, []any{arg}, func(m PageMeta) { meta = &m })
	return meta, err
}

// findLatestMeta returns the newest row with key, even if it is deleted, or nil.
func (x *Index) findLatestMeta(key string) (*PageMeta, error) {
	return x.findMeta(`WHERE key = ? ORDER BY id DESC LIMIT 1`, key)
}

// FindPage returns the metadata of the page with key, or nil if there is none or it is deleted.
func (x *Index) FindPage(key string) (*PageMeta, error) {
	return x.findMeta(`WHERE key = ? AND NOT deleted`, key)
}

// ListNeighbors returns the undeleted pages that directly precede and follow key in key order, which are usually in the
// same directory.
func (x *Index) ListNeighbors(key string) (neighbors []PageMeta, err error) {
	const clause = `WHERE NOT deleted AND key IN ((SELECT max(key) FROM pages WHERE key < ?1 AND NOT deleted),
		(SELECT min(key) FROM pages WHERE key > ?1 AND NOT deleted))`
	err = x.visitMeta(clause, []any{key}, func(m PageMeta) { neighbors = append(neighbors, m) })
	return neighbors, err
}

// prefixCondition is the SQL condition that a page's key is ?1 or is below it. "0" is the character after "/".
const prefixCondition = `(key = ?1 OR key >= ?1 || '/' AND key < ?1 || '0')`

// HasPagesUnder reports whether any page is in the directory whose key is prefix.
func (x *Index) HasPagesUnder(prefix string) (found bool, err error) {
	err = x.scanRow(`SELECT EXISTS (SELECT 1 FROM pages WHERE `+prefixCondition+`)`, []any{prefix}, &found)
	return found, err
}

// ReadPage reads the page for meta, which must have been returned by x.
func (x *Index) ReadPage(meta *PageMeta) (*page.Page, error) { return x.readPage(meta.id) }

// readPage reads the page with id. It returns sql.ErrNoRows for a deleted page.
func (x *Index) readPage(id int) (*page.Page, error) {
	var compressed []byte
	if err := x.scanRow(`SELECT zstd FROM bodies WHERE page = ?`, []any{id}, &compressed); err != nil {
		return nil, err
	}
	body, err := getDecoder().DecodeAll(compressed, nil) // zstd's checksum detects corruption that SQLite does not
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrCorrupt, err)
	}
	return page.Decode(body)
}

var getDecoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(
		nil,
		zstd.WithDecoderMaxMemory(256<<20),
		zstd.WithDecoderConcurrency(2),
	) // fails only for invalid options
	return d
})

// Edge is a link from a page to a URL of the same crawl.
type Edge struct {
	Target    int32 // the ID of the target's URLRecord
	IsSkipped bool  // the link is not to be followed
}

// ReadEdges returns the links of the page that meta describes, or nil if they were not stored.
func (x *Index) ReadEdges(meta *PageMeta) ([]Edge, error) {
	var encoded []byte
	err := x.scanRow(`SELECT edges FROM links WHERE page = ?`, []any{meta.id}, &encoded)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	edges := []Edge{}
	var value int64
	for delta, size := binary.Varint(encoded); size > 0; delta, size = binary.Varint(encoded) {
		value += delta
		edges = append(edges, Edge{Target: int32(value >> 1), IsSkipped: value&1 == 1})
		encoded = encoded[size:]
	}
	return edges, err
}

// encodeEdges encodes edges as varint deltas. Navigation links have consecutive IDs, so most edges take one byte.
func encodeEdges(edges []Edge) []byte {
	encoded := make([]byte, 0, len(edges)+1)
	var previous int64
	for _, edge := range edges {
		value := int64(edge.Target) << 1
		if edge.IsSkipped {
			value++
		}
		encoded = binary.AppendVarint(encoded, value-previous)
		previous = value
	}
	return encoded
}
