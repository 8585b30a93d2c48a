// Package catalog manages the directory of site indexes: access control, crawl jobs and searches. It maintains three
// invariants:
//
// Identity: an index is keyed by a scope and an access.Identity. A request can access only the indexes with its own
// identity, so no project reads or replaces another's (visibility.go).
// An index of a loopback host is modified only by the project that created it (loopback.go).
//
// Freshness: each page has its own timestamp. A request that loads a page updates the indexed copy (update.go), cited
// pages are revalidated (revalidate.go), and an index in use is refreshed in the background (job.go).
//
// Completeness: an index covers its site only if its crawl completed without omissions and no change has been detected
// since. Otherwise Search lists the site in Results.UncoveredSites, and the caller walks it (search.go).
package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/semaphore"

	"webagentd/fetch/load"
	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/crawl"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

const (
	indexSuffix = ".db"
	// refreshSuffix is appended to an index's path to form the path of the file that a refresh writes.
	refreshSuffix = ".new"
)

// Limits are the maximum number of concurrent crawls, the maximum number of indexes, and their maximum total size.
type Limits struct {
	MaxCrawls, MaxIndexes int
	MaxBytes              int64
}

// Catalog is the user's indexes. It is safe for concurrent use.
type Catalog struct {
	// OnCrawlEnd is called after each crawl.
	OnCrawlEnd func()

	dir            string
	limits         Limits
	limiters       *crawl.Limiters
	pageMemory     *semaphore.Weighted                      // the bytes of pageMemoryBytes that searches have reserved
	projectUpdates *lru.Cache[projectPageKey, index.Update] // each project's updates to foreign indexes
	conversions    *load.ConversionCache                    // used by revalidation requests

	ctx     context.Context // the parent context of all jobs
	cancel  context.CancelFunc
	workers sync.WaitGroup

	mu    sync.Mutex
	files map[string]*indexFile // keyed by path; nil until the first scan
}

// New returns a Catalog of the indexes in dir. It opens no file.
func New(dir string, limits Limits) *Catalog {
	c := &Catalog{
		OnCrawlEnd: func() {}, dir: dir, limits: limits, limiters: crawl.NewLimiters(),
		pageMemory: semaphore.NewWeighted(pageMemoryBytes),
	}
	c.conversions = load.NewConversionCache()
	c.projectUpdates, _ = lru.New[projectPageKey, index.Update](maxProjectUpdates) // fails only for a size below 1
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// Close cancels all crawls and waits for them to return. Resume restarts them from their last commit.
func (c *Catalog) Close() {
	c.mu.Lock()
	c.cancel()
	c.mu.Unlock()
	c.workers.Wait()
}

// View is a Catalog restricted to the indexes that one request may access.
type View struct {
	catalog     *Catalog
	settings    access.Settings
	reserveOnce *sync.Once // limits a View to one reservation of pageMemory
}

// View returns the View of a request that has the settings a.
func (c *Catalog) View(a access.Settings) View {
	return View{catalog: c, settings: a, reserveOnce: new(sync.Once)}
}

// An indexFile is the in-memory state of one index file.
type indexFile struct {
	path string
	// replaceMu is held for reading while the file is in use, and for writing to replace or delete it.
	replaceMu sync.RWMutex
	// writeMu serializes the writes that are not part of a crawl.
	writeMu sync.Mutex
	pool    index.Pool

	// Catalog.mu guards the remaining fields.
	scope   scope.Scope
	info    index.Info
	loadErr error     // if set, scope and info are unknown
	job     *crawlJob // nil unless a crawl is running
	// hasUnreportedFailure is true from a crawl's failure until an Index call returns it. The next Index call retries
	// the crawl.
	hasUnreportedFailure bool
	fileCache
}

// withIndex calls callback with an open Index of f's file.
func (f *indexFile) withIndex(callback func(*index.Index) error) error {
	f.replaceMu.RLock()
	defer f.replaceMu.RUnlock()
	return f.pool.WithIndex(f.path, callback)
}

// saveInfo writes f.info to the file. Catalog.mu must be held, and f has no job.
func (f *indexFile) saveInfo() {
	if err := f.withIndex(func(x *index.Index) error { return x.SetInfo(f.info) }); err != nil {
		slog.Warn("cannot save the state of an index", "index", f.path, "error", err)
	}
}

// newPath returns an unused path for an index of site. The file name starts with a sanitized site.Key, for readability.
func (c *Catalog) newPath(site scope.Scope) string {
	name := strings.Map(func(r rune) rune {
		if r >= 'a' && r <= 'z' || r >= '0' && r <= '9' || r == '.' {
			return r
		}
		return '-'
	}, strings.ToLower(textutil.TakePrefix(site.Key, 80)))
	return filepath.Join(c.dir, name+"-"+strings.ToLower(rand.Text()[:8])+indexSuffix)
}

// scanDirectory synchronizes c.files with the directory, in which the user may add and delete files. It returns the
// files sorted by path. c.mu must be held.
func (c *Catalog) scanDirectory() []*indexFile {
	if c.files == nil {
		c.files = map[string]*indexFile{}
	}
	dirEntries, _ := os.ReadDir(c.dir) // the directory does not exist before the first index
	exists := map[string]bool{}
	for _, dirEntry := range dirEntries {
		path := filepath.Join(c.dir, dirEntry.Name())
		exists[path] = true
		if strings.HasSuffix(path, indexSuffix) && (c.files[path] == nil || sqlitedb.IsRecoverable(c.files[path].loadErr)) {
			c.loadFile(path)
		}
	}
	maps.DeleteFunc(c.files, func(path string, f *indexFile) bool { return !exists[path] && f.job == nil })
	return slices.SortedFunc(maps.Values(c.files), func(a, b *indexFile) int { return cmp.Compare(a.path, b.path) })
}

func (c *Catalog) loadFile(path string) {
	f := &indexFile{path: path}
	f.info, f.loadErr = readInfo(path)
	if errors.Is(f.loadErr, sql.ErrNoRows) {
		_ = index.Remove(path) // the daemon was killed before the first commit
		return
	}
	if f.loadErr == nil {
		f.scope, f.loadErr = scope.ParseURL(f.info.URL)
	}
	c.files[path] = f
}

func readInfo(path string) (index.Info, error) {
	x, err := index.Open(path)
	if err != nil {
		return index.Info{}, err
	}
	defer x.Close()
	return x.Info()
}

// countJobs returns the number of running crawls. c.mu must be held.
func (c *Catalog) countJobs() (count int) {
	for _, f := range c.files {
		if f.job != nil {
			count++
		}
	}
	return count
}

// measureDiskUsage returns the size in bytes of all files in the directory.
func (c *Catalog) measureDiskUsage() (total int64) {
	dirEntries, _ := os.ReadDir(c.dir)
	for _, dirEntry := range dirEntries {
		total += getFileSize(filepath.Join(c.dir, dirEntry.Name()))
	}
	return total
}

// getFileSize returns the size in bytes of the file at path, or 0 if it does not exist.
func getFileSize(path string) int64 {
	if info, err := os.Stat(path); err == nil {
		return info.Size()
	}
	return 0
}
