package docsites

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode"

	_ "modernc.org/sqlite" // registers the SQLite driver, whose FTS5 implements Search

	"webagentd/fetch/convert"
	"webagentd/fetch/page"
	"webagentd/internal/research/explore"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// Origin is the origin of the URLs of all pages.
const Origin = "https://site.example"

// A Site is a package's pages, converted and indexed. It uses no network.
type Site struct {
	// Dir is the directory of its HTML files. It is empty for a merged site.
	Dir string

	db                     *sql.DB
	pageCache, searchCache sync.Map // keyed by URL and by query
}

// Open indexes the package's pages under root. The index is stored in workDir and reused.
func (p Package) Open(t testkit.T, root, workDir string) *Site {
	dir := filepath.Join(root, "usr/share/doc", p.Dir)
	if _, err := os.Stat(filepath.Join(dir, "index.html")); err != nil {
		testkit.SkipOrFailMissing(t, p.Name)
	}
	db := openIndex(t, filepath.Join(workDir, p.Site+".db"), func(add func(*page.Page)) {
		convertPages(t, os.DirFS(dir), p.Site, add)
	})
	return &Site{Dir: dir, db: db}
}

// MergeSites returns one site that contains the pages of all sites. Its index is stored in workDir.
func MergeSites(t testkit.T, sites []*Site, workDir string) *Site {
	return &Site{db: openIndex(t, filepath.Join(workDir, "merged.db"), func(add func(*page.Page)) {
		for _, site := range sites {
			rows, err := site.db.Query(`select page from pages`)
			testkit.RequireNoError(t, err)
			for rows.Next() {
				var encoded []byte
				var p page.Page
				testkit.RequireNoError(t, rows.Scan(&encoded))
				testkit.RequireNoError(t, json.Unmarshal(encoded, &p))
				add(&p)
			}
			testkit.RequireNoError(t, errors.Join(rows.Err(), rows.Close()))
		}
	})}
}

// openIndex opens the database at path. If that is new, it indexes the pages that listPages passes to add.
func openIndex(t testkit.T, path string, listPages func(add func(*page.Page))) *sql.DB {
	db, err := sql.Open("sqlite", path)
	testkit.RequireNoError(t, err)
	t.Cleanup(func() { db.Close() })
	if _, err := db.Exec(`select 1 from pages`); err == nil {
		return db
	}
	tx, err := db.Begin()
	testkit.RequireNoError(t, err)
	_, err = tx.Exec(`create table pages(url text primary key, title text, page blob);
		create virtual table words using fts5(title, body, content='', tokenize='porter unicode61')`)
	testkit.RequireNoError(t, err)
	listPages(func(p *page.Page) {
		encoded, err := json.Marshal(p)
		testkit.RequireNoError(t, err)
		_, err = tx.Exec(`insert into pages values (?1, ?2, ?3);
			insert into words(rowid, title, body) values (last_insert_rowid(), ?2, ?4)`,
			p.URL, p.Title, encoded, linkTargetPattern.ReplaceAllString(p.Content, "]"))
		testkit.RequireNoError(t, err)
	})
	testkit.RequireNoError(t, tx.Commit())
	return db
}

// convertPages converts each HTML file of dir, and passes it to add with a URL under the path /site/.
func convertPages(t testkit.T, dir fs.FS, site string, add func(*page.Page)) {
	converter := convert.New(testkit.TempDir(t))
	defer converter.Close()
	testkit.RequireNoError(t, fs.WalkDir(dir, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || filepath.Ext(path) != ".html" {
			return err
		}
		body, err := fs.ReadFile(dir, path)
		testkit.RequireNoError(t, err)
		pageURL, err := url.Parse(Origin + "/" + site + "/" + path)
		testkit.RequireNoError(t, err)
		doc, err := converter.Convert(context.Background(), convert.Source{Body: body, ContentType: "text/html", URL: pageURL})
		testkit.RequireNoError(t, err)
		add(&doc.Page)
		return nil
	}))
}

// NewExplorer returns the services with which explore searches and reads the site.
func (s *Site) NewExplorer() explore.Explorer {
	return explore.Explorer{Search: s.Search, Read: s.readPage}
}

// Search returns the top request.Count pages that contain any word of request.Query, ranked by BM25.
func (s *Site) Search(ctx context.Context, request api.SearchRequest) (*api.SearchReply, error) {
	key := fmt.Sprint(request.Count, request.Query)
	if reply, isCached := s.searchCache.Load(key); isCached {
		return reply.(*api.SearchReply), nil
	}
	words := strings.FieldsFunc(request.Query, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	rows, err := s.db.QueryContext(
		ctx,
		`select url, title from (select rowid as id, rank from words where words match ? order by rank limit ?)
		join pages on pages.rowid = id order by rank`,
		`"`+strings.Join(words, `" OR "`)+`"`,
		request.Count,
	)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	reply := &api.SearchReply{}
	for rows.Next() {
		var result api.Result
		if err := rows.Scan(&result.URL, &result.Title); err != nil {
			return nil, err
		}
		reply.Results = append(reply.Results, result)
	}
	s.searchCache.Store(key, reply)
	return reply, rows.Err()
}

func (s *Site) readPage(ctx context.Context, request explore.ReadRequest) (explore.ReadResult, error) {
	pageURL, fragment, _ := strings.Cut(request.URL, "#")
	if p, isCached := s.pageCache.Load(pageURL); isCached {
		return explore.ReadResult{Page: p.(*page.Page), Fragment: fragment}, nil
	}
	var encoded []byte
	if err := s.db.QueryRowContext(ctx, `select page from pages where url = ?`, pageURL).Scan(&encoded); err != nil {
		return explore.ReadResult{}, err
	}
	p := new(page.Page)
	err := json.Unmarshal(encoded, p)
	s.pageCache.Store(pageURL, p.Freeze())
	return explore.ReadResult{Page: p, Fragment: fragment}, err
}
