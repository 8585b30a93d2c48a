package cache

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/sqlitedb"
)

// connectionPragmas select a rollback journal, which recovers from a killed process without fsync. Unlike a write-ahead log, it
// writes a new page once and is empty between writes. Checksums detect corruption from a power failure.
var connectionPragmas = []string{"journal_mode(TRUNCATE)", "synchronous(OFF)", "cache_size(-1024)", "temp_store(MEMORY)"}

// store runs SQL on one open database. It is not safe for concurrent use.
type store struct {
	db        *sql.DB
	sizeLimit int64
}

// storeSummary describes a store's entries at the time it was opened.
type storeSummary struct {
	keys         keySet
	hasFormatOne bool
}

func openStore(path string) (*store, storeSummary, error) {
	db, err := sqlitedb.Open(path, connectionPragmas...)
	if err != nil {
		return nil, storeSummary{}, err
	}
	s := &store{db: db}
	summary, err := s.loadSummary()
	if err != nil {
		db.Close()
		return nil, storeSummary{}, err
	}
	return s, summary, nil
}

func (s *store) loadSummary() (summary storeSummary, err error) {
	if err := sqlitedb.Migrate(s.db, migrations); err != nil {
		return summary, err
	}
	if summary.hasFormatOne, err = s.migrateFormatOne(); err != nil {
		return summary, err
	}
	keys, err := s.queryKeys(`SELECT key FROM pages UNION ALL SELECT landing FROM pages`)
	if err != nil {
		return summary, err
	}
	summary.keys = keySet{}
	for _, key := range keys {
		summary.keys.add(key)
	}
	return summary, nil
}

// queryKeys runs query with args, and returns its single column as keys.
func (s *store) queryKeys(query string, args ...any) ([]Key, error) {
	rows, err := s.db.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var keys []Key
	for rows.Next() {
		var key Key
		if err := rows.Scan((*keyColumn)(&key)); err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return keys, rows.Err()
}

// buildKeyCondition returns an SQL condition that is true if column is one of keys, and its arguments.
func buildKeyCondition(column string, keys []Key) (condition string, args []any) {
	for _, key := range keys {
		args = append(args, key[:])
	}
	return column + ` IN (NULL` + strings.Repeat(", ?", len(keys)) + `)`, args
}

type keyColumn Key

func (k *keyColumn) Scan(value any) error {
	if raw, _ := value.([]byte); copy(k[:], raw) != len(k) {
		return errCorrupt
	}
	return nil
}

// loadEntry returns the entry under key, or nil. It deletes an entry that is corrupt.
func loadEntry(db sqlExecutor, key Key) (*Entry, error) {
	var entry Entry
	var sum, fields, body []byte
	err := db.QueryRow(`SELECT landing, namespace, sum, entry, body
		FROM pages LEFT JOIN bodies USING (id) WHERE key = ?`, key[:]).
		Scan((*keyColumn)(&entry.FinalKey), (*keyColumn)(&entry.Namespace), &sum, &fields, &body)
	if errors.Is(err, sql.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	entry.Page, err = page.Decode(body)
	if err = errors.Join(err, json.Unmarshal(fields, &entry)); err != nil || !bytes.Equal(sum, computeChecksum(key, body)) {
		return nil, deleteEntry(db, `key = ?`, key[:])
	}
	return &entry, nil
}

func (s *store) findByFinalKey(finalKey Key) (Key, bool, error) {
	keys, err := s.queryKeys(`SELECT key FROM pages WHERE landing = ? ORDER BY used DESC LIMIT 1`, finalKey[:])
	if len(keys) == 0 {
		return Key{}, false, err
	}
	return keys[0], true, nil
}

func (s *store) countPages() (pages int64, err error) {
	err = s.db.QueryRow(`SELECT count(*) FROM pages`).Scan(&pages)
	return pages, err
}

// runTransaction runs edit in a transaction, and evicts entries in the same transaction until the store is within its limit.
func (s *store) runTransaction(edit func(*sql.Tx) error) error {
	return sqlitedb.Transact(s.db, func(tx *sql.Tx) error {
		if err := edit(tx); err != nil {
			return err
		}
		return s.evictEntries(tx)
	})
}

// writeBatch stores accessTimes and batch, in which a nil entry is a deletion.
func (s *store) writeBatch(batch map[Key]*Entry, accessTimes map[Key]int64) error {
	return s.runTransaction(func(transaction *sql.Tx) error {
		tx := newPreparingTx(transaction)
		for key, accessTime := range accessTimes {
			if _, err := tx.Exec(`UPDATE pages SET used = ? WHERE key = ?`, accessTime, key[:]); err != nil {
				return err
			}
		}
		for key, entry := range batch {
			if err := s.putEntry(tx, key, entry); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *store) putEntry(tx sqlExecutor, key Key, entry *Entry) error {
	// An entry larger than three quarters of s.sizeLimit is not stored, since it would evict most others.
	if entry == nil || int64(entry.estimateSize()) > s.sizeLimit*3/4 {
		return deleteEntry(tx, `key = ?`, key[:])
	}
	return insertEntry(tx, key, entry)
}

// insertEntry stores entry under key, replacing any existing entry.
func insertEntry(tx sqlExecutor, key Key, entry *Entry) error {
	body, err := entry.Page.Encode()
	if err != nil {
		return err
	}
	fields, err := json.Marshal(entry)
	if err != nil {
		return err
	}
	sum := computeChecksum(key, body)
	now := time.Now().UnixNano()
	var id int64
	var isUnchanged bool
	err = tx.QueryRow(`SELECT id, sum = ? AND namespace = ? AND landing = ? FROM pages WHERE key = ?`,
		sum, entry.Namespace[:], entry.FinalKey[:], key[:]).Scan(&id, &isUnchanged)
	if isUnchanged { // the body and the index row are retained
		_, err = tx.Exec(`UPDATE pages SET entry = ?, used = ? WHERE id = ?`, fields, now, id)
		return err
	}
	if err == nil {
		err = deleteEntry(tx, `id = ?`, id)
	}
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return err
	}
	_, err = tx.Exec(`INSERT INTO pages (key, landing, namespace, url, format, used, backlog, sum, entry)
		VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		key[:], entry.FinalKey[:], entry.Namespace[:], entry.Page.URL, getFormat(entry), now, getBacklogBytes(entry),
		sum, fields)
	if err == nil {
		_, err = tx.Exec(`INSERT INTO bodies VALUES (last_insert_rowid(), ?)`, body)
	}
	return err
}

// deleteEntry deletes the one page that matches condition, if there is one.
func deleteEntry(tx sqlExecutor, condition string, args ...any) error {
	var id int64
	err := tx.QueryRow(`DELETE FROM pages WHERE `+condition+` RETURNING id`, args...).Scan(&id)
	if errors.Is(err, sql.ErrNoRows) {
		return nil
	}
	if err == nil {
		_, err = tx.Exec(`DELETE FROM bodies WHERE id = ?1; DELETE FROM terms WHERE rowid = ?1`, id)
	}
	return err
}

// evictEntries deletes the least recently used entries in tx until the file is within s.sizeLimit, minus a reserve for the
// journal.
func (s *store) evictEntries(tx *sql.Tx) error {
	for {
		var total, freePageCount, pageSize int64
		err := errors.Join(
			tx.QueryRow(`PRAGMA page_count`).Scan(&total),
			tx.QueryRow(`PRAGMA freelist_count`).Scan(&freePageCount),
			tx.QueryRow(`PRAGMA page_size`).Scan(&pageSize))
		if err != nil || (total-freePageCount)*pageSize <= s.sizeLimit-s.sizeLimit/16 {
			return err
		}
		var oldest int64
		err = tx.QueryRow(`SELECT id FROM pages ORDER BY used LIMIT 1`).Scan(&oldest)
		if errors.Is(err, sql.ErrNoRows) {
			_, err = tx.Exec(`INSERT INTO terms (terms) VALUES ('delete-all')`)
			return err
		}
		if err == nil {
			err = deleteEntry(tx, `id = ?`, oldest)
		}
		if err == nil {
			// The index only marks a row as deleted. An incremental merge frees its space.
			_, err = tx.Exec(`INSERT INTO terms (terms, rank) VALUES ('merge', 64)`)
		}
		if err != nil {
			return err
		}
	}
}
