// Package index stores one site in a SQLite file: its pages, the state of their crawl, and an inverted index of their
// sections. Pages and postings are only appended. A page that changes gets a new row, and a refresh builds a new file.
//
// The inverted index is not FTS5, which makes one SQL call for every row that has a common word, and cannot score a
// word and its synonyms as one term.
package index

import (
	"database/sql"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"strings"
	"sync"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/research/site/access"
	"webagentd/ipc/api"
)

// migrations[n] converts format n to format n+1. A released migration must not be edited. When term extraction changes,
// append one that empties the tables segments, postings and sections; the catalog calls RebuildPostings before a file's
// first search.
var migrations = []string{`
CREATE TABLE info (id INTEGER PRIMARY KEY, json BLOB NOT NULL);
CREATE TABLE addresses (id INTEGER PRIMARY KEY, url TEXT NOT NULL, outcome TEXT NOT NULL);
CREATE TABLE pages (
	id       INTEGER PRIMARY KEY, -- from 1, with no gaps
	key      TEXT NOT NULL UNIQUE,
	url      TEXT NOT NULL,
	title    TEXT NOT NULL,
	sum      INTEGER NOT NULL,
	etag     TEXT NOT NULL,
	modified TEXT NOT NULL
);
CREATE TABLE bodies (page INTEGER PRIMARY KEY, zstd BLOB NOT NULL);
CREATE TABLE sections (page INTEGER PRIMARY KEY, sizes BLOB NOT NULL); -- varints: each section's bytes
CREATE TABLE segments (first_page INTEGER PRIMARY KEY, last_page INTEGER NOT NULL, counts BLOB NOT NULL); -- varints: each page's sections
CREATE TABLE postings (segment INTEGER, term TEXT, list BLOB NOT NULL, PRIMARY KEY (segment, term)) WITHOUT ROWID`,

	// Format 2 adds a timestamp and links to each page, and allows several rows with one key.
	`
ALTER TABLE pages RENAME TO pages_1;
CREATE TABLE pages (
	id         INTEGER PRIMARY KEY, -- from 1, with no gaps
	key        TEXT NOT NULL,
	url        TEXT NOT NULL,
	title      TEXT NOT NULL,
	sum        INTEGER NOT NULL,
	etag       TEXT NOT NULL,
	modified   TEXT NOT NULL,
	checked_at INTEGER NOT NULL, -- Unix milliseconds
	deleted    INTEGER NOT NULL  -- 1 if the page is gone or a later row has its key; it then has no body
);
INSERT INTO pages
	SELECT *, coalesce((SELECT unixepoch(json_extract(CAST(json AS TEXT), '$.started')) * 1000 FROM info), 0), 0
	FROM pages_1;
DROP TABLE pages_1;
CREATE INDEX pages_by_key ON pages (key);
CREATE TABLE links (page INTEGER PRIMARY KEY, edges BLOB NOT NULL)`,
}

// pragmas select a rollback journal instead of WAL, so that an index is a single file that a rename can replace.
var pragmas = []string{"busy_timeout(10000)", "journal_mode(DELETE)", "synchronous(NORMAL)", "cache_size(-2048)"}

// ErrCorrupt is the error for an invalid stored value.
var ErrCorrupt = errors.New("the file is damaged")

// Info describes an index and its crawl. It contains no secret.
type Info struct {
	URL      string         `json:"url"`   // the URL of the scope's root
	Entry    string         `json:"entry"` // the URL that was requested, before redirects
	Title    string         `json:"title"` // the title of the entry page
	State    api.IndexState `json:"state"`
	Pages    int            `json:"pages"`
	Queued   int            `json:"queued"`
	MaxPages int            `json:"maxPages"`
	Caveats  []string       `json:"caveats"`
	Problem  string         `json:"problem"` // why the crawl, or the latest requested refresh, failed
	// Incomplete is true if pages failed to load, or the sitemaps or navigation indicate more pages than were stored.
	Incomplete bool `json:"incomplete,omitempty"`
	// HasScripts is true if any page runs scripts, and HasScriptedMenu if rendering a page revealed more links.
	HasScripts      bool `json:"hasScripts,omitempty"`
	HasScriptedMenu bool `json:"hasScriptedMenu,omitempty"`

	StartedAt time.Time `json:"started"`
	// OldestCopyAt is the earliest CheckedAt of the pages that were retained from the previous index, or zero if there
	// are none.
	OldestCopyAt time.Time `json:"oldestCopyAt,omitzero"`
	// ChangeCount is the number of page modifications and deletions that were detected after the crawl.
	ChangeCount int `json:"changeCount,omitempty"`
	// IsAutomatic is true if the crawl is a background refresh.
	IsAutomatic bool `json:"isAutomatic,omitempty"`
	// AutoRefreshAt is when a background refresh of this file last started, and AutoRefreshProblem is why it failed.
	AutoRefreshAt      time.Time `json:"autoRefreshAt,omitzero"`
	AutoRefreshProblem string    `json:"autoRefreshProblem,omitempty"`

	// Project is the directory under whose settings the crawl runs and resumes.
	Project string `json:"project"`
	// IsSandboxed is true if a sandboxed command started the crawl. Such a crawl is not resumed when the daemon starts,
	// because the sandbox's policy is not stored.
	IsSandboxed bool `json:"isSandboxed,omitempty"`
	// Identity, IsPrivate and ConnectionLog determine which requests may access the index.
	access.Identity
	// IsPrivate restricts the index to Project, because the site's entry page is no-store.
	IsPrivate     bool                `json:"isPrivate,omitempty"`
	ConnectionLog guard.ConnectionLog `json:"reach"`
	// CredentialDigest is the digest of the saved header values in a format 1 index. It is cleared when Identity is
	// set.
	CredentialDigest string `json:"credential,omitempty"`
}

// OldestCheckTime returns the earliest time at which one of the index's pages was last validated.
func (info Info) OldestCheckTime() time.Time {
	if !info.OldestCopyAt.IsZero() {
		return info.OldestCopyAt
	}
	return info.StartedAt
}

// Index is an open index file. Concurrent reads are safe.
type Index struct {
	db         *sql.DB
	statements sync.Map // a *sql.Stmt for each SQL query text; closing db closes them
}

// Open opens the existing file at path, and migrates it to the current format.
func Open(path string) (*Index, error) {
	if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	return OpenOrCreate(path)
}

// OpenOrCreate is like Open, but creates the file at path if it does not exist.
func OpenOrCreate(path string) (*Index, error) {
	db, err := sqlitedb.Open(path, pragmas...)
	if err != nil {
		return nil, err
	}
	if err := sqlitedb.Migrate(db, migrations); err != nil {
		db.Close()
		return nil, err
	}
	return &Index{db: db}, nil
}

// Close closes the file.
func (x *Index) Close() error { return x.db.Close() }

// Remove deletes the file at path, which must not be open, and its journal. A missing file is not an error.
func Remove(path string) error {
	for _, name := range []string{path, path + "-journal"} {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// Info returns the file's Info, or sql.ErrNoRows if nothing was ever committed.
func (x *Index) Info() (info Info, err error) {
	var encoded []byte
	if err := x.scanRow(`SELECT json FROM info`, nil, &encoded); err != nil {
		return Info{}, err
	}
	err = json.Unmarshal(encoded, &info)
	return info, err
}

// SetInfo replaces the stored Info with info.
func (x *Index) SetInfo(info Info) error {
	return sqlitedb.Transact(x.db, func(tx *sql.Tx) error { return writeInfo(tx, info) })
}

func writeInfo(tx *sql.Tx, info Info) error {
	encoded, err := json.Marshal(info)
	if err != nil {
		return err
	}
	_, err = tx.Exec(`REPLACE INTO info VALUES (1, ?)`, encoded)
	return err
}

// prepareStatement returns the statement for query, which is prepared only once.
func (x *Index) prepareStatement(query string) (*sql.Stmt, error) {
	if statement, isCached := x.statements.Load(query); isCached {
		return statement.(*sql.Stmt), nil
	}
	statement, err := x.db.Prepare(query)
	if err == nil {
		x.statements.Store(query, statement)
	}
	return statement, err
}

// scanRow runs query with args, and scans its first row into columns. It returns sql.ErrNoRows if there is none.
func (x *Index) scanRow(query string, args []any, columns ...any) error {
	statement, err := x.prepareStatement(query)
	if err != nil {
		return err
	}
	return statement.QueryRow(args...).Scan(columns...)
}

// forEachRow runs query with args, scans each row into columns, and calls visit after each.
func (x *Index) forEachRow(query string, args, columns []any, visit func()) error {
	statement, err := x.prepareStatement(query)
	if err != nil {
		return err
	}
	rows, err := statement.Query(args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		visit()
	}
	return rows.Err()
}

// formatPlaceholders returns a parenthesized SQL list of count parameters.
func formatPlaceholders(count int) string {
	return "(" + strings.TrimSuffix(strings.Repeat("?,", count), ",") + ")"
}
