package index

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"webagentd/internal/test/testkit"
)

// writeIndexFile creates an index whose Info has siteURL, and renames it to path.
func writeIndexFile(t *testing.T, path, siteURL string) {
	x, err := OpenOrCreate(path + ".new")
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, x.SetInfo(Info{URL: siteURL}))
	testkit.RequireNoError(t, x.Close())
	testkit.RequireNoError(t, os.Rename(path+".new", path))
}

func TestPoolReadsCurrentFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "site.db")
	var pool Pool
	defer pool.CloseIdle()
	assertSiteURL := func(expectedURL string) {
		t.Helper()
		testkit.RequireNoError(t, pool.WithIndex(path, func(x *Index) error {
			info, err := x.Info()
			if info.URL != expectedURL {
				t.Errorf("Info.URL is %q, expected %q", info.URL, expectedURL)
			}
			return err
		}))
	}
	writeIndexFile(t, path, "original")
	assertSiteURL("original")

	writeIndexFile(t, path, "replaced")
	assertSiteURL("replaced")

	testkit.RequireNoError(t, openWriter(t, path).index.SetInfo(Info{URL: "modified"}))
	assertSiteURL("modified")

	testkit.RequireNoError(t, os.Remove(path))
	if err := pool.WithIndex(path, func(*Index) error { return nil }); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a deleted file gave the error %v", err)
	}
}

func TestPoolClosesEveryIndex(t *testing.T) {
	path := filepath.Join(t.TempDir(), "site.db")
	writeIndexFile(t, path, "original")
	var pool Pool
	var outer, inner *Index
	testkit.RequireNoError(t, pool.WithIndex(path, func(x *Index) error {
		outer = x
		return pool.WithIndex(path, func(x *Index) error {
			inner = x
			return nil
		})
	}))
	if outer == inner {
		t.Error("concurrent callbacks shared an Index")
	}
	testkit.WaitUntil(t, "both indexes to be closed", func() bool { return outer.db.Ping() != nil && inner.db.Ping() != nil })
}
