package index

import (
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/zstd"

	"webagentd/fetch/page"
	"webagentd/internal/base/cpu"
	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/text/markdown"
)

const (
	// maxSegmentPostings bounds the memory of the segment that is being built.
	maxSegmentPostings = 2_000_000
	// firstSegmentDelay is the delay before a crawl's first segment is written and becomes searchable. Each later
	// interval equals the sum of the earlier ones, which keeps the segment count low.
	firstSegmentDelay = 5 * time.Second
	// maxPendingBytes is the size of buffered compressed pages above which IsFull returns true.
	maxPendingBytes = 4 << 20
)

// Writer buffers additions to an Index, and writes them atomically at each Commit. An Index may have one Writer at a
// time. A Writer must not be used after an error.
type Writer struct {
	index     *Index
	encoder   *zstd.Encoder
	lastID    int // the highest page ID, including pending pages
	pageCount int // the number of pages that are not deleted

	segment                 *segment
	createdAt, segmentDueAt time.Time

	pendingPages   []pendingPage
	pendingBytes   int
	pendingURLs    []URLRecord
	pendingDeletes []int // the IDs of the pages to delete
}

type pendingPage struct {
	PageMeta
	body  []byte
	edges []Edge
}

// NewWriter returns a Writer for x. It first adds the pages that have no postings to its segment.
func (x *Index) NewWriter() (*Writer, error) {
	w := &Writer{index: x, createdAt: time.Now(), segmentDueAt: time.Now().Add(firstSegmentDelay)}
	w.encoder, _ = zstd.NewWriter(nil, // fails only for invalid options
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20))
	if err := x.db.QueryRow(`SELECT count(*) FROM pages WHERE NOT deleted`).Scan(&w.pageCount); err != nil {
		return nil, err
	}
	lastIndexedID, lastID, err := x.readLastIDs()
	if err != nil {
		return nil, err
	}
	w.lastID = lastID
	w.segment = newSegment(lastIndexedID + 1)
	for {
		if err := x.fillSegment(w.segment, lastID); err != nil || !w.segment.isFull() {
			return w, err
		}
		if err := sqlitedb.Transact(x.db, w.writeSegment); err != nil {
			return nil, err
		}
	}
}

// readLastIDs returns the ID of the last page that has postings, and of the last page.
func (x *Index) readLastIDs() (lastIndexedID, lastID int, err error) {
	const query = `SELECT (SELECT coalesce(max(last_page), 0) FROM segments), (SELECT coalesce(max(id), 0) FROM pages)`
	err = x.db.QueryRow(query).Scan(&lastIndexedID, &lastID)
	return lastIndexedID, lastID, err
}

// fillSegment adds the stored pages that follow s to it, until it includes lastID or is full.
func (x *Index) fillSegment(s *segment, lastID int) error {
	for s.nextPageID() <= lastID && !s.isFull() {
		p, err := x.readPage(s.nextPageID())
		if errors.Is(err, sql.ErrNoRows) {
			p = new(page.Page) // an empty page preserves the numbering after a deleted one
		} else if err != nil {
			return err
		}
		s.addPage(p)
	}
	return nil
}

// RebuildPostings indexes the pages that have no postings, as after a failed crawl or a migration.
func (x *Index) RebuildPostings() error {
	if lastIndexedID, lastID, err := x.readLastIDs(); err != nil || lastIndexedID >= lastID {
		return err
	}
	w, err := x.NewWriter()
	if err != nil {
		return err
	}
	return sqlitedb.Transact(x.db, w.writeSegment)
}

// PageCount returns the number of pages, including uncommitted ones.
func (w *Writer) PageCount() int { return w.pageCount }

// AddPage buffers p with meta and edges. meta.Key must be unique among the undeleted pages. edges is nil if p's links
// are unknown.
func (w *Writer) AddPage(meta PageMeta, p *page.Page, edges []Edge) error {
	defer cpu.Acquire(len(p.Content))()
	stored := *p
	stored.Links = page.Links{}
	if stored.Blocks == nil && stored.Genre != page.Verbatim {
		stored.Blocks = markdown.Parse(stored.Content) // stored, so that searches need not parse the page
	}
	body, err := stored.Encode()
	if err != nil {
		return err
	}
	w.lastID++
	w.pageCount++
	meta.id = w.lastID
	body = w.encoder.EncodeAll(body, nil)
	w.pendingPages = append(w.pendingPages, pendingPage{PageMeta: meta, body: body, edges: edges})
	w.pendingBytes += len(body)
	w.segment.addPage(&stored)
	return nil
}

// deletePage marks the committed page meta as deleted. Its postings remain, and Search ignores them.
func (w *Writer) deletePage(meta *PageMeta) {
	w.pendingDeletes = append(w.pendingDeletes, meta.id)
	w.pageCount--
}

// PutURL adds record, or replaces the one with the same ID.
func (w *Writer) PutURL(record URLRecord) { w.pendingURLs = append(w.pendingURLs, record) }

// HasPending reports whether w has uncommitted pages or URLs.
func (w *Writer) HasPending() bool { return len(w.pendingPages)+len(w.pendingURLs) > 0 }

// IsFull reports whether the buffered data is large enough that a Commit is due.
func (w *Writer) IsFull() bool { return w.pendingBytes > maxPendingBytes || w.segment.isFull() }

// Commit writes info and everything pending in one transaction. Unless isFinal is set, the newest pages may not be
// searchable yet.
func (w *Writer) Commit(info Info, isFinal bool) error {
	return sqlitedb.Transact(w.index.db, func(tx *sql.Tx) error {
		if err := w.writePendingRows(tx); err != nil {
			return err
		}
		if isFinal || w.segment.isFull() || time.Now().After(w.segmentDueAt) {
			if err := w.writeSegment(tx); err != nil {
				return err
			}
		}
		return writeInfo(tx, info)
	})
}

// writePendingRows writes the buffered deletions, pages and URLs in tx. It returns at the first error, because SQLite rolls
// back tx when the disk is full, and a later statement would then be autocommitted.
func (w *Writer) writePendingRows(tx *sql.Tx) error {
	pages := w.pendingPages
	urls := w.pendingURLs
	deletes := w.pendingDeletes
	w.pendingPages, w.pendingURLs, w.pendingDeletes = nil, nil, nil
	w.pendingBytes = 0
	for _, id := range deletes {
		const statements = `UPDATE pages SET deleted = 1 WHERE id = ?1;
			DELETE FROM bodies WHERE page = ?1; DELETE FROM links WHERE page = ?1`
		if _, err := tx.Exec(statements, id); err != nil {
			return err
		}
	}
	err := insertRows(tx, `INSERT INTO pages VALUES`, pages, func(p pendingPage) []any {
		return []any{p.id, p.Key, p.URL, p.Title, p.TextHash, p.ETag, p.LastModified, p.CheckedAt.UnixMilli(), false}
	})
	if err != nil {
		return err
	}
	err = insertRows(tx, `INSERT INTO bodies VALUES`, pages, func(p pendingPage) []any { return []any{p.id, p.body} })
	if err != nil {
		return err
	}
	pages = slices.DeleteFunc(pages, func(p pendingPage) bool { return p.edges == nil })
	err = insertRows(tx, `INSERT INTO links VALUES`, pages, func(p pendingPage) []any {
		return []any{p.id, encodeEdges(p.edges)}
	})
	if err != nil {
		return err
	}
	return insertRows(tx, `REPLACE INTO addresses VALUES`, urls, func(r URLRecord) []any {
		return []any{r.ID, r.URL, r.Outcome}
	})
}

func (w *Writer) writeSegment(tx *sql.Tx) error {
	s := w.segment
	if len(s.pages) == 0 {
		return nil
	}
	w.segment = newSegment(s.nextPageID())
	w.segmentDueAt = time.Now().Add(max(time.Since(w.createdAt), firstSegmentDelay))
	return s.write(tx)
}

// insertRows executes statement, which ends in VALUES, in tx with the toValues of each element of rows. It inserts in
// batches to reduce the per-call overhead.
func insertRows[Row any](tx *sql.Tx, statement string, rows []Row, toValues func(Row) []any) error {
	const batchSize = 16
	var prepared *sql.Stmt // the end of tx closes it
	var args []any
	for batch := range slices.Chunk(rows, batchSize) {
		args = args[:0]
		for _, row := range batch {
			args = append(args, toValues(row)...)
		}
		if prepared == nil || len(batch) < batchSize {
			tuple := "," + formatPlaceholders(len(args)/len(batch))
			var err error
			if prepared, err = tx.Prepare(statement + strings.Repeat(tuple, len(batch))[1:]); err != nil {
				return err
			}
		}
		if _, err := prepared.Exec(args...); err != nil {
			return err
		}
	}
	return nil
}
