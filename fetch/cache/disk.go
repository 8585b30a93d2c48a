package cache

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"log/slog"
	"os"

	"webagentd/internal/base/panics"
	"webagentd/internal/base/sqlitedb"
)

// inMemoryStoreBytes is the size of the in-memory database that replaces the file while the limit is 0 or the file has
// a newer format.
const inMemoryStoreBytes = 16 << 20

// errCorrupt reports corruption that SQLite does not detect.
var errCorrupt = errors.New("the cache file is damaged")

// diskFile opens the cache's file, and replaces it only if it is corrupt.
type diskFile struct {
	path            string
	store           *store // nil while closed
	isDisabled      bool
	isNewerFormat   bool   // a newer release wrote the file, so it is not modified
	writeError      string // the error of the last write, or ""
	lastLoggedError string
}

// withStore calls fn with the store, opening it if necessary. If that fails, it reopens the store and retries once.
// onOpen receives the summary of a newly opened store.
func (d *diskFile) withStore(limit int64, fn func(*store) error, onOpen func(storeSummary)) error {
	attempt := func() (struct{}, error) {
		if err := d.open(limit, onOpen); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, fn(d.store)
	}
	_, err := panics.Call(attempt)
	if err == nil {
		return nil
	}
	d.close()
	if errors.Is(err, sqlitedb.ErrNewerFormat) {
		d.isNewerFormat = true
	} else if (errors.Is(err, errCorrupt) || sqlitedb.IsCorrupt(err)) && !d.isNewerFormat {
		slog.Warn("replacing the page cache", "error", err)
		if err := d.remove(); err != nil {
			return err
		}
	}
	_, err = panics.Call(attempt)
	return err
}

func (d *diskFile) open(limit int64, onOpen func(storeSummary)) error {
	if isDisabled := limit <= 0; isDisabled != d.isDisabled {
		if err := d.remove(); err != nil {
			return err
		}
		d.isDisabled = isDisabled
	}
	path := d.path
	if d.isInMemory() {
		path = sqlitedb.InMemory
		limit = inMemoryStoreBytes
	}
	if d.store == nil {
		s, summary, err := openStore(path)
		if err != nil {
			return err
		}
		d.store = s
		onOpen(summary)
	}
	d.store.sizeLimit = limit
	return nil
}

func (d *diskFile) close() {
	if d.store != nil {
		d.store.db.Close()
		d.store = nil
	}
}

func (d *diskFile) remove() error {
	d.close()
	d.writeError = ""
	d.isNewerFormat = false
	for _, path := range []string{d.path + "-journal", d.path} {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func (d *diskFile) isInMemory() bool { return d.isDisabled || d.isNewerFormat }

// describeProblem returns the reason why entries are not written to the file, or "".
func (d *diskFile) describeProblem() string {
	if d.isNewerFormat {
		return sqlitedb.ErrNewerFormat.Error() + ", so new pages stay in memory; upgrade, or run `webagentd cache clear`"
	}
	return d.writeError
}

// isPersistent reports whether the entries remain in the file after the store is closed.
func (d *diskFile) isPersistent() bool { return !d.isInMemory() && d.writeError == "" }

func (d *diskFile) fileSize() int64 {
	info, err := os.Stat(d.path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// recordWriteResult stores err, the result of a write, and logs it if it differs from the last logged error.
func (d *diskFile) recordWriteResult(err error) {
	d.writeError = ""
	if err == nil {
		return
	}
	d.writeError = err.Error()
	if d.writeError != d.lastLoggedError {
		d.lastLoggedError = d.writeError
		slog.Warn("cannot write the page cache", "error", err)
	}
}

// keySet stores the first eight bytes of keys. It can have false positives but no false negatives.
type keySet map[uint64]struct{}

func (s keySet) add(key Key) { s[binary.BigEndian.Uint64(key[:])] = struct{}{} }

func (s keySet) mayContain(key Key) bool {
	_, ok := s[binary.BigEndian.Uint64(key[:])]
	return ok
}
