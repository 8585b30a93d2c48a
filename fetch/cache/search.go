package cache

import (
	"context"
	"database/sql"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/terms"
)

// Indexing costs more than loading a page, and most pages are never searched. A page is therefore indexed by the first
// search, or while the cache is idle once the backlog exceeds maxBacklogBytes.
const (
	maxBacklogBytes = 8 << 20
	// indexBatchBytes is the approximate size of one indexing transaction. Fetches can use the file between two of
	// them.
	indexBatchBytes = 512 << 10
	// maxIndexWait is the maximum time for which one search indexes the backlog.
	maxIndexWait = 2 * time.Second
	// copiesPerURL is the expected number of entries for one URL, from different sources.
	copiesPerURL = 4
	// maxIndexedChars is the length of the prefix of a page that is indexed.
	maxIndexedChars = 4_000_000
	maxQueryTerms   = 64
	// maxResultBytes bounds the pages that one search loads.
	maxResultBytes = 48 << 20
)

// Query selects the pages in Namespaces that contain any term of Text.
type Query struct {
	Text       string
	MaxResults int
	Namespaces []Key
	// Filter reports whether the entry with this url and connections may be a result.
	Filter func(url string, connections *guard.ConnectionLog) bool
}

// SearchResult is the result of a Query.
type SearchResult struct {
	Entries []*Entry // in rank order, one for each URL
	// UnindexedCount is the number of pages that were not indexed before the deadline. runWorker indexes them later.
	UnindexedCount int
}

// Search returns the entries that match q.
func (c *Cache) Search(ctx context.Context, q Query) (result SearchResult, err error) {
	match := buildMatchQuery(q.Text)
	if match == "" || !c.hasData() {
		return result, nil
	}
	progress.Report(ctx, "searching the pages already read")
	indexErr := c.indexWithinBudget(ctx)
	if err := ctx.Err(); err != nil {
		return result, err
	}
	var keys []Key
	err = c.withFlushedStore(func(s *store) (err error) {
		if keys, err = s.searchKeys(q, match); err == nil {
			result.UnindexedCount, err = s.countUnindexed(q.Namespaces)
		}
		return err
	})
	if err == nil && len(keys) == 0 {
		err = indexErr // an empty result is misleading if indexing failed, as on a full disk
	}
	result.Entries = c.loadDistinctPages(keys, q.MaxResults)
	return result, err
}

// indexWithinBudget indexes the backlog for up to maxIndexWait or a third of ctx's remaining time. runWorker indexes
// the remainder.
func (c *Cache) indexWithinBudget(ctx context.Context) error {
	budget := maxIndexWait
	if deadline, hasDeadline := ctx.Deadline(); hasDeadline {
		budget = min(budget, time.Until(deadline)/3)
	}
	for start := time.Now(); ctx.Err() == nil; {
		if didIndex, err := c.indexBatch(); !didIndex {
			return err
		}
		if time.Since(start) > budget {
			break
		}
	}
	sendSignal(c.indexSignal)
	return nil
}

// loadDistinctPages loads up to count entries for keys, one per URL. For each URL it returns the newest copy, at the
// rank of the highest-ranked copy.
func (c *Cache) loadDistinctPages(keys []Key, count int) (entries []*Entry) {
	loaded := 0
	for _, key := range keys {
		if len(entries) == count || loaded > maxResultBytes {
			break
		}
		entry := c.Get(key)
		if entry == nil {
			continue
		}
		loaded += entry.estimateSize()
		duplicateIndex := slices.IndexFunc(entries, func(e *Entry) bool { return e.Page.URL == entry.Page.URL })
		if duplicateIndex < 0 {
			entries = append(entries, entry)
		} else if entry.ValidatedAt.After(entries[duplicateIndex].ValidatedAt) {
			entries[duplicateIndex] = entry
		}
	}
	return entries
}

// buildMatchQuery returns an FTS5 query that matches any term of query. Each term is quoted, so that it is never
// syntax.
func buildMatchQuery(query string) string {
	var phrases []string
	for _, term := range terms.Extract(query) {
		quoted := `"` + strings.ReplaceAll(term, `"`, `""`) + `"`
		if len(phrases) < maxQueryTerms && !slices.Contains(phrases, quoted) {
			phrases = append(phrases, quoted)
		}
	}
	return strings.Join(phrases, " OR ")
}

func getBacklogBytes(entry *Entry) int {
	if entry.Namespace == (Key{}) {
		return 0
	}
	return entry.estimateSize()
}

// indexBatch indexes one batch of the backlog, and reports whether there was one.
func (c *Cache) indexBatch() (didIndex bool, err error) {
	err = c.withFlushedStore(func(s *store) (err error) {
		didIndex, err = s.indexBatch()
		return err
	})
	return didIndex && err == nil, err
}

// reduceBacklog indexes one batch if the backlog exceeds maxBacklogBytes, and reports whether it did.
func (c *Cache) reduceBacklog() bool {
	var backlog float64
	err := c.withFlushedStore(func(s *store) error {
		return s.db.QueryRow(`SELECT total(backlog) FROM pages WHERE backlog > 0`).Scan(&backlog)
	})
	if err != nil || backlog <= maxBacklogBytes {
		return false
	}
	didIndex, _ := c.indexBatch()
	return didIndex
}

func (s *store) indexBatch() (didIndex bool, err error) {
	keys, err := s.queryKeys(`SELECT key FROM pages WHERE backlog > 0 ORDER BY id DESC LIMIT 64`)
	if len(keys) == 0 {
		return false, err
	}
	batch := map[Key]*page.Page{}
	size := 0
	for _, key := range keys {
		entry, err := loadEntry(s.db, key)
		if err != nil {
			return false, err
		}
		if entry == nil {
			continue
		}
		batch[key] = entry.Page
		size += entry.estimateSize()
		if size > indexBatchBytes {
			break
		}
	}
	return true, s.runTransaction(func(tx *sql.Tx) error {
		for key, p := range batch {
			_, err := tx.Exec(`INSERT INTO terms (rowid, title, text) SELECT id, ?2, ?3 FROM pages WHERE key = ?1;
				UPDATE pages SET backlog = 0 WHERE key = ?1`, key[:], joinTerms(p.Title), joinTerms(p.Content))
			if err != nil {
				return err
			}
		}
		return nil
	})
}

// joinTerms returns terms.Of(text) separated by spaces, so that the index and the ranker tokenize text identically.
func joinTerms(text string) string {
	return strings.Join(terms.Extract(textutil.TakePrefix(text, maxIndexedChars)), " ")
}

func (s *store) searchKeys(q Query, match string) ([]Key, error) {
	condition, args := buildKeyCondition("namespace", q.Namespaces)
	rankedKeys, err := s.queryKeys(`SELECT key FROM terms JOIN pages ON pages.id = terms.rowid
		WHERE `+condition+` AND terms MATCH ? ORDER BY bm25(terms, 4.0, 1.0)`, append(args, match)...)
	if err != nil {
		return nil, err
	}
	var accepted []Key
	for _, key := range rankedKeys {
		var url string
		var fields []byte
		if err := s.db.QueryRow(`SELECT url, entry FROM pages WHERE key = ?`, key[:]).Scan(&url, &fields); err != nil {
			return nil, err
		}
		var entry Entry
		if err := json.Unmarshal(fields, &entry); err == nil && q.Filter(url, entry.ConnectionLog) {
			accepted = append(accepted, key)
		}
		if len(accepted) == copiesPerURL*q.MaxResults {
			break
		}
	}
	return accepted, nil
}

func (s *store) countUnindexed(namespaces []Key) (pages int, err error) {
	condition, args := buildKeyCondition("namespace", namespaces)
	err = s.db.QueryRow(`SELECT count(*) FROM pages WHERE backlog > 0 AND `+condition, args...).Scan(&pages)
	return pages, err
}
