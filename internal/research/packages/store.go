package packages

import (
	"context"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"webagentd/fetch/page"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/panics"
	"webagentd/internal/research/packages/locate"
	"webagentd/internal/research/packages/tree"
)

const (
	// buildTimeout is the timeout for downloading or indexing a package. A build outlives the request that started it.
	buildTimeout = 5 * time.Minute
	// maxConcurrentBuilds bounds the memory for indexing.
	maxConcurrentBuilds = 2
	// memoryIdleTimeout is the idle time after which Store.trees and Store.pages are purged.
	memoryIdleTimeout = time.Minute
	// maxCachedPageBytes is the maximum size of a page in Store.pages.
	maxCachedPageBytes = 256 << 10
)

// Store caches indexes and downloaded packages, each as an immutable subdirectory. It is safe for concurrent use.
type Store struct {
	dir        string
	getLimit   func() int64
	ctx        context.Context
	cancel     context.CancelFunc
	workers    sync.WaitGroup
	buildSlots chan struct{}

	trees     *lru.Cache[string, *tree.Tree] // keyed by package URL and directory
	indexKeys *lru.Cache[string, digest.Sum] // keyed by package URL and tree.Tree.Fingerprint
	pages     *lru.Cache[string, *page.Page] // keyed by index path and page key
	idleTimer *time.Timer

	mu            sync.Mutex
	builds        map[string]*pendingBuild // keyed by entry name
	useCounts     map[string]int           // keyed by entry name
	needsEviction bool
}

type pendingBuild struct {
	done chan struct{}
	err  error
}

// NewStore returns a Store in dir, which it creates on first use. getLimit returns the bytes that it may occupy.
func NewStore(dir string, getLimit func() int64) *Store {
	s := &Store{
		dir: dir, getLimit: getLimit, buildSlots: make(chan struct{}, maxConcurrentBuilds),
		builds: map[string]*pendingBuild{}, useCounts: map[string]int{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	// lru.New fails only for a size of 0.
	s.trees, _ = lru.New[string, *tree.Tree](16)
	s.indexKeys, _ = lru.New[string, digest.Sum](256)
	s.pages, _ = lru.New[string, *page.Page](128)
	s.idleTimer = time.AfterFunc(memoryIdleTimeout, s.releaseMemory)
	s.idleTimer.Stop()
	return s
}

func (s *Store) releaseMemory() {
	s.trees.Purge()
	s.pages.Purge()
}

// Close cancels the running builds, and waits for them.
func (s *Store) Close() {
	s.cancel()
	s.idleTimer.Stop()
	s.workers.Wait()
}

// Clear deletes the entries that no request is using.
func (s *Store) Clear() error {
	s.releaseMemory()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.evictToLimit(0)
}

// listFiles returns the classified files of pkg. Unless pkg.IsImmutable is set, each call lists the directory again.
func (s *Store) listFiles(ctx context.Context, pkg locate.Package) (*tree.Tree, error) {
	s.idleTimer.Reset(memoryIdleTimeout)
	key := pkg.URL.Root().String() + " " + pkg.Dir
	if cached, isCached := s.trees.Get(key); isCached && pkg.IsImmutable {
		return cached, nil
	}
	files, err := tree.ListFiles(ctx, pkg.Dir, pkg.IncludesPath)
	if err != nil {
		return nil, err
	}
	if cached, isCached := s.trees.Get(key); isCached && cached.Fingerprint == files.Fingerprint {
		return cached, nil
	}
	files.Classify(pkg.URL.Version)
	s.trees.Add(key, files)
	return files, nil
}

// getOrBuild returns the path of the entry for key, which is not evicted before ctx ends. If there is none, populate
// writes it into an empty directory, once for all concurrent callers.
func (s *Store) getOrBuild(
	ctx context.Context, key digest.Sum, populate func(ctx context.Context, dir string) error,
) (string, error) {
	name := hex.EncodeToString(key[:16])
	path := filepath.Join(s.dir, name)
	s.mu.Lock()
	s.useCounts[name]++
	context.AfterFunc(ctx, func() { s.releaseEntry(name) })
	b := s.builds[name]
	if b == nil && os.Chtimes(path, time.Now(), time.Now()) != nil { // evictToLimit evicts by modification time
		b = s.startBuild(ctx, name, populate)
	}
	s.mu.Unlock()
	if b == nil {
		return path, nil
	}
	select {
	case <-b.done:
		return path, b.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// startBuild calls populate in a goroutine to create the entry name. populate's context has the values of ctx, but
// not its deadline. s.mu must be held.
func (s *Store) startBuild(ctx context.Context, name string, populate func(context.Context, string) error) *pendingBuild {
	b := &pendingBuild{done: make(chan struct{})}
	s.builds[name] = b
	s.useCounts[name]++
	s.workers.Go(func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), buildTimeout)
		defer cancel()
		defer context.AfterFunc(s.ctx, cancel)()
		_, b.err = panics.Call(func() (any, error) { return nil, s.writeEntry(ctx, name, populate) })
		s.mu.Lock()
		delete(s.builds, name)
		s.needsEviction = true
		s.mu.Unlock()
		close(b.done)
		s.releaseEntry(name)
	})
	return b
}

const partialSuffix = ".partial"

func (s *Store) writeEntry(ctx context.Context, name string, populate func(context.Context, string) error) error {
	partial := filepath.Join(s.dir, name+partialSuffix)
	if err := errors.Join(os.RemoveAll(partial), os.MkdirAll(partial, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := populate(ctx, partial); err != nil {
		return err
	}
	return os.Rename(partial, filepath.Join(s.dir, name))
}

func (s *Store) releaseEntry(name string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.useCounts[name]--
	if s.useCounts[name] == 0 {
		delete(s.useCounts, name)
		if s.needsEviction && s.ctx.Err() == nil {
			_ = s.evictToLimit(s.getLimit()) // after an error, the next build retries
		}
	}
}

// evictToLimit evicts the least recently used entries that are not in use, until the rest fit in limit bytes. s.mu must be
// held.
func (s *Store) evictToLimit(limit int64) (err error) {
	dirEntries, _ := os.ReadDir(s.dir) // s.dir does not exist before the first build
	var entries []fs.FileInfo
	for _, entry := range dirEntries {
		if info, err := entry.Info(); err == nil {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	s.needsEviction = false
	for _, entry := range entries {
		path := filepath.Join(s.dir, entry.Name())
		name := entry.Name()[:len(entry.Name())-len(filepath.Ext(path))]
		isPartial := name != entry.Name()
		if isPartial && s.builds[name] != nil {
			continue
		}
		switch size := measureDirectory(path); {
		case size <= limit && !isPartial:
			limit -= size
		case s.useCounts[name] > 0:
			s.needsEviction = true
		default:
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func measureDirectory(dir string) (size int64) {
	_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, err error) error { // the callback returns no error
		if err == nil {
			size += info.Size()
		}
		return nil
	})
	return size
}
