package cache

import (
	"slices"
	"testing"
	"webagentd/internal/base/digest"
)

func TestListByFinalKeysFindsNewAndReopenedEntries(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	stored := newEntry("stored", "text")
	stored.FinalKey = digest.Of("stored target")
	populateCache(dir, stored)
	c := openCache(t, dir, 1<<20)
	added := newEntry("added", "text")
	added.FinalKey = digest.Of("added target")
	c.Put(digest.Of("added"), added)
	for _, name := range []string{"added", "added", "stored"} { // the first call flushes the pending entry
		if keys := c.ListByFinalKeys([]Key{digest.Of(name + " target")}); !slices.Equal(keys, []Key{digest.Of(name)}) {
			t.Errorf("%s: got %x", name, keys)
		}
	}
}
