package cache

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/test/testkit"
)

var sharedNamespace = digest.Of("everyone")

func newFixedLimit(bytes int64) func() int64 { return func() int64 { return bytes } }

func openCache(t *testing.T, dir string, limit int64) *Cache {
	c := New(dir, newFixedLimit(limit))
	t.Cleanup(c.Close)
	return c
}

func newEntry(url, content string) *Entry {
	return &Entry{Page: &page.Page{URL: url, Content: content}, Namespace: sharedNamespace}
}

// populateCache stores entries, each under its URL, in a cache in dir and closes it.
func populateCache(dir string, entries ...*Entry) {
	c := New(dir, newFixedLimit(64<<20))
	defer c.Close()
	for _, entry := range entries {
		c.Put(digest.Of(entry.Page.URL), entry)
	}
}

func newQuery(text string) Query {
	return Query{Text: text, MaxResults: 10, Namespaces: []Key{sharedNamespace},
		Filter: func(url string, _ *guard.ConnectionLog) bool { return url != "rejected" }}
}

func searchURLs(t *testing.T, c *Cache, query string) (urls []string) {
	t.Helper()
	actual, err := c.Search(t.Context(), newQuery(query))
	testkit.RequireNoError(t, err)
	for _, entry := range actual.Entries {
		urls = append(urls, entry.Page.URL)
	}
	return urls
}

func TestEntrySurvivesRestart(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	expected := &Entry{
		Page: &page.Page{URL: "a", Title: "Tïtle\n", Content: "line\n\x00二\n",
			Anchors: []page.Anchor{{ID: "x", Offset: 5}}, Caveats: page.NewCaveats(page.CaveatPartial, "c")},
		FinalKey: digest.Of("final"), Namespace: sharedNamespace, ValidatedAt: time.Unix(5, 0).UTC(),
		ExpiresAt: time.Unix(9, 0).UTC(), ETag: `"e"`, NeedsBrowser: true,
	}
	populateCache(dir, expected)
	c := openCache(t, dir, 1<<20)
	expected.Page.Freeze()
	if actual := c.GetByFinalKey(digest.Of("final")); !reflect.DeepEqual(actual, expected) {
		t.Errorf("got %+v, expected %+v", actual, expected)
	}
	if status := c.Status(); status.Pages != 1 || status.Bytes == 0 {
		t.Errorf("got %+v", status)
	}
}

func TestCacheMatchesMapModel(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := New(dir, newFixedLimit(64<<20))
	defer func() { c.Close() }()
	model := map[Key]string{}
	rapid.Check(t, func(t *rapid.T) {
		for range 3 {
			key := digest.Of(rapid.StringMatching(`[a-d]`).Draw(t, "key"))
			switch action := rapid.IntRange(0, 19).Draw(t, "action"); {
			case action < 12:
				model[key] = rapid.StringMatching(`[xy]{1,2}`).Draw(t, "content")
				c.Put(key, newEntry("url", model[key]))
			case action < 17:
				delete(model, key)
				c.Delete(key)
			case action < 19:
				c.releaseResources()
			default:
				c.Close()
				c = New(dir, newFixedLimit(64<<20))
			}
		}
		for _, name := range "abcd" {
			key := digest.Of(string(name))
			actual := ""
			if entry := c.Get(key); entry != nil {
				actual = entry.Page.Content
			}
			if actual != model[key] {
				t.Fatalf("%c contains %q, expected %q", name, actual, model[key])
			}
		}
	})
}

func TestLeastRecentlyUsedPagesAreEvicted(t *testing.T) {
	t.Parallel()
	const limit = 200 << 10
	c := openCache(t, t.TempDir(), limit)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 20 {
		var text strings.Builder
		for range 1000 {
			fmt.Fprintf(&text, "w%d ", random.IntN(1e6))
		}
		c.Put(digest.Of(fmt.Sprint(i)), newEntry(fmt.Sprint(i), "heron "+text.String()))
		if i%3 == 0 {
			searchURLs(t, c, "heron")
		}
		c.Get(digest.Of("0")) // after the search, which updates the access time of every page that it returns
		if status := c.Status(); status.Bytes > limit || status.Pages < int64(min(i+1, 3)) {
			t.Fatalf("after %d pages: %+v", i+1, status)
		}
	}
	c.Put(digest.Of("huge"), newEntry("huge", strings.Repeat("x", limit)))
	c.releaseResources()
	for key, expected := range map[string]bool{"0": true, "1": false, "19": true, "huge": false} {
		if actual := c.Get(digest.Of(key)) != nil; actual != expected {
			t.Errorf("page %s is retained: %v, expected %v", key, actual, expected)
		}
	}
}

func TestCorruptFileIsReplaced(t *testing.T) {
	t.Parallel()
	for name, corrupt := range map[string]func([]byte) []byte{
		"not a database": func([]byte) []byte { return bytes.Repeat([]byte("junk"), 5000) },
		"cut short":      func(file []byte) []byte { return file[:len(file)/2] },
		"zeroed tables":  func(file []byte) []byte { clear(file[4096:]); return file },
		"a changed word": func(file []byte) []byte { return bytes.Replace(file, []byte("safe"), []byte("evil"), 1) },
	} {
		dir := t.TempDir()
		populateCache(dir, newEntry("old", "safe"))
		path := filepath.Join(dir, "pages.db")
		file, err := os.ReadFile(path)
		testkit.RequireNoError(t, err)
		testkit.WriteFile(t, path, string(corrupt(file)))

		c := openCache(t, dir, 1<<20)
		if entry := c.Get(digest.Of("old")); entry != nil {
			t.Errorf("%s: got %+v", name, entry.Page)
		}
		c.Put(digest.Of("new"), newEntry("new", "plover"))
		if urls := searchURLs(t, c, "plover"); len(urls) != 1 || c.Status().Problem != "" {
			t.Errorf("%s: found %v with %+v", name, urls, c.Status())
		}
	}
}

func TestUnwritableDiskKeepsPagesInMemory(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "cache")
	testkit.WriteFile(t, dir, "a file where the directory should be")
	c := openCache(t, dir, 1<<20)
	c.Put(digest.Of("a"), newEntry("a", "text"))
	c.releaseResources()
	if c.Get(digest.Of("a")) == nil || c.Get(digest.Of("b")) != nil || c.Status().Problem == "" {
		t.Errorf("got %+v", c.Status())
	}
	testkit.RequireNoError(t, os.Remove(dir))
	c.Put(digest.Of("b"), newEntry("b", "text"))
	if status := c.Status(); status.Pages != 1 || status.Problem != "" {
		t.Errorf("got %+v", status)
	}
}

func TestSearchReturnsMatchingPages(t *testing.T) {
	t.Parallel()
	c := openCache(t, t.TempDir(), 1<<20)
	putPage := func(key string, entry *Entry) { c.Put(digest.Of(key), entry) }
	putPage("pool", newEntry("pool", "Set MaxIdleConns to bound the pooled connections."))
	putPage("pool again", newEntry("pool", "Set MaxIdleConns to bound the pooled connections, rendered."))
	putPage("timeout", newEntry("timeout", "A connection times out after a minute."))
	putPage("japanese", newEntry("japanese", "接続プールの上限を設定します"))
	putPage("secret", &Entry{Page: &page.Page{URL: "secret", Content: "pooled connections"}, Namespace: digest.Of("someone")})
	putPage("rejected", newEntry("rejected", "pooled connections"))
	putPage("raw", &Entry{Page: &page.Page{URL: "raw", Content: "pooled connections"}})
	for query, expected := range map[string][]string{
		"connection pooling":           {"pool", "timeout"},
		"max idle":                     {"pool"},
		"上限":                           {"japanese"},
		`"minute* NEAR( title: -x ^ %`: {"timeout"},
		"the":                          nil,
	} {
		if actual := searchURLs(t, c, query); !slices.Equal(actual, expected) {
			t.Errorf("%q found %v, expected %v", query, actual, expected)
		}
	}
	putPage("timeout", newEntry("timeout", "It waits an hour."))
	if before, after := searchURLs(t, c, "minute"), searchURLs(t, c, "hour"); before != nil || len(after) != 1 {
		t.Errorf("a changed page is found by its old words in %v, and by its new ones in %v", before, after)
	}
}

func TestIdleCacheClosesFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		c := openCache(t, dir, 1<<20)
		c.Put(digest.Of("a"), newEntry("a", "text"))
		time.Sleep(2 * idleTimeout)
		synctest.Wait()
		c.diskMu.Lock()
		if c.diskFile.store != nil || c.memoryCache.totalBytes != 0 {
			t.Error("the file is still open, or pages are still in memory")
		}
		c.diskMu.Unlock()
		if c.Get(digest.Of("a")) == nil {
			t.Error("the page is gone")
		}
	})
}

func TestBurstOfEntriesIsWrittenOncePerFlushInterval(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		c := openCache(t, dir, 1<<20)
		assertPendingCount := func(expected int) {
			t.Helper()
			synctest.Wait()
			c.mu.Lock()
			defer c.mu.Unlock()
			if len(c.pendingWrites) != expected {
				t.Errorf("%d writes are pending, expected %d", len(c.pendingWrites), expected)
			}
		}
		for i, url := range []string{"a", "b", "c"} {
			c.Put(digest.Of(url), newEntry(url, "text"))
			assertPendingCount(i)
		}
		time.Sleep(minFlushInterval)
		assertPendingCount(0)
	})
}

func TestOtherErrorsDoNotReplaceFile(t *testing.T) {
	t.Parallel()
	for name, statement := range map[string]string{
		"one damaged page":       `UPDATE bodies SET body = 'junk' WHERE instr(body, 'fragile')`,
		"a write that fails":     `CREATE TRIGGER refuse BEFORE DELETE ON pages BEGIN SELECT RAISE(FAIL, 'no'); END`,
		"another program's lock": `BEGIN IMMEDIATE`,
	} {
		dir := t.TempDir()
		populateCache(dir, newEntry("kept", "plover"), newEntry("other", "fragile"))
		db, err := sqlitedb.Open(filepath.Join(dir, "pages.db"))
		testkit.RequireNoError(t, err)
		_, err = db.Exec(statement)
		testkit.RequireNoError(t, err)

		c := New(dir, newFixedLimit(1<<20))
		c.Get(digest.Of("other"))
		c.Delete(digest.Of("other"))
		c.releaseResources()
		if c.Get(digest.Of("other")) != nil {
			t.Errorf("%s: a deleted page came back", name)
		}
		c.Close()
		db.Close()
		if openCache(t, dir, 1<<20).Get(digest.Of("kept")) == nil {
			t.Errorf("%s cost the other pages", name)
		}
	}
}

func TestSearchLeavesBacklogToWorker(t *testing.T) {
	t.Parallel()
	c := openCache(t, t.TempDir(), 64<<20)
	for i := range 300 {
		c.Put(digest.Of(fmt.Sprint(i)), newEntry(fmt.Sprint(i), "plover"))
	}
	actual, err := c.Search(expiringContext{t.Context()}, newQuery("plover"))
	if err != nil || len(actual.Entries) != 10 || actual.UnindexedCount == 0 {
		t.Fatalf("found %d pages with %d waiting: %v", len(actual.Entries), actual.UnindexedCount, err)
	}
	testkit.WaitUntil(t, "the backlog to be indexed", func() bool {
		testkit.RequireNoError(t, c.withFlushedStore(func(s *store) (err error) {
			actual.UnindexedCount, err = s.countUnindexed([]Key{sharedNamespace})
			return err
		}))
		return actual.UnindexedCount == 0
	})
}

// expiringContext has reached its deadline but is not yet canceled.
type expiringContext struct{ context.Context }

func (expiringContext) Deadline() (time.Time, bool) { return time.Now(), true }
