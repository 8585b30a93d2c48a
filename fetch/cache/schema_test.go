package cache

import (
	"bytes"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/sqlitedb"
	"webagentd/internal/test/testkit"
)

// formatOneEntry is the entry in testdata/format-1.db.gz after migration, which removes the lifetime of its redirect.
// Never regenerate that file.
var formatOneEntry = &Entry{
	Page: (&page.Page{
		URL: "https://birds.test/waders", Title: "Waders", Author: "The survey", Date: "2026-05-01",
		CanonicalURL: "https://birds.test/",
		Language:     "en", Content: "**Plover**\n\nIt follows the tides.\n",
		Anchors:     []page.Anchor{{ID: "plover", Offset: 12}},
		Definitions: []page.Span{{Start: 1, End: 34}}, Genre: page.Documentation, Method: "http",
		Caveats: page.NewCaveats(page.CaveatUnknown, "a caveat"),
	}).Freeze(),
	FinalKey: digest.Of("final"), Namespace: sharedNamespace, ValidatedAt: time.Unix(5, 0).UTC(),
	ExpiresAt:    time.Unix(5, 0).UTC(),
	CacheControl: "max-age=4", ETag: `"e"`, LastModified: "Fri, 01 May 2026 00:00:00 GMT", NeedsBrowser: true,
}

func copyFormatOneFile(t *testing.T) (path string) {
	path = filepath.Join(t.TempDir(), "pages.db")
	testkit.WriteFile(t, path, string(testkit.Gunzip(t, "testdata/format-1.db.gz")))
	return path
}

func TestFormatOneFileIsMigrated(t *testing.T) {
	t.Parallel()
	c := openCache(t, filepath.Dir(copyFormatOneFile(t)), 1<<20)
	if actual := c.Get(digest.Of(formatOneEntry.Page.URL)); !reflect.DeepEqual(actual, formatOneEntry) {
		t.Errorf("got %+v", actual)
	}
	if urls := searchURLs(t, c, "following tide"); len(urls) != 1 {
		t.Errorf("found %v", urls)
	}
}

func TestNewerFormatFileIsNotModified(t *testing.T) {
	t.Parallel()
	path := copyFormatOneFile(t)
	newerStore, _, err := openStore(path)
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, sqlitedb.Migrate(newerStore.db,
		append(slices.Clip(migrations), `ALTER TABLE pages ADD COLUMN added TEXT`)))
	if keys, err := newerStore.queryKeys(`SELECT key FROM pages WHERE added IS NULL`); err != nil || len(keys) != 1 {
		t.Fatalf("%d pages remain after the migration: %v", len(keys), err)
	}
	testkit.RequireNoError(t, newerStore.db.Close())
	before, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)

	c := openCache(t, filepath.Dir(path), 1<<20)
	c.Put(digest.Of("new"), newEntry("new", "plover"))
	c.releaseResources()
	if urls := searchURLs(t, c, "plover"); !slices.Equal(urls, []string{"new"}) ||
		!strings.Contains(c.Status().Problem, "later release") {
		t.Errorf("found %v with %+v", urls, c.Status())
	}
	if after, err := os.ReadFile(path); err != nil || !bytes.Equal(before, after) {
		t.Errorf("the file has changed: %v", err)
	}
	testkit.RequireNoError(t, c.Clear())
	c.Put(digest.Of("new"), newEntry("new", "plover"))
	if status := c.Status(); status.Pages != 1 || status.Bytes == 0 || status.Problem != "" {
		t.Errorf("got %+v", status)
	}
}

func TestFormatOneLookupUsesOnlyNarrowerPolicies(t *testing.T) {
	t.Parallel()
	newGuard := func(policy guard.Policy) *guard.Guard {
		g, err := guard.New(guard.Options{Policy: policy})
		testkit.RequireNoError(t, err)
		return g
	}
	narrowGuard := newGuard(guard.Policy{AllowHosts: []string{"localhost:3000", "wiki.corp"}})
	wideGuard := newGuard(guard.Policy{
		AllowHosts: []string{"localhost:3000", "localhost:5173", "wiki.corp"},
		Layers:     []guard.HostLists{{DenyHosts: []string{"ads.example"}}},
	})
	var c Cache
	if !slices.Contains(c.listPolicyKeys(wideGuard), narrowGuard.Key()) {
		t.Error("the wider policy does not find the entries of the narrower one")
	}
	if slices.Contains(c.listPolicyKeys(narrowGuard), wideGuard.Key()) {
		t.Error("the narrower policy finds the entries of the wider one")
	}
}
