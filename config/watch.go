package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/fsnotify/fsnotify"

	"webagentd/internal/base/jsonedit"
)

// debounceDelay is the delay between a file event and the reload, because one save may cause several events.
const debounceDelay = 30 * time.Millisecond

// fileWatcher calls reload when a file changes between requests. It watches directories, because editors replace a file
// instead of writing to it.
type fileWatcher struct {
	log            *slog.Logger
	fsWatcher      *fsnotify.Watcher
	relevantPaths  map[string]bool // the watched files and all their ancestors
	reloadRequests chan struct{}
	stopSignal     chan struct{}
	stop           func()
}

func newWatcher(log *slog.Logger) *fileWatcher {
	return &fileWatcher{log: log, reloadRequests: make(chan struct{}, 1), stopSignal: make(chan struct{})}
}

func (w *fileWatcher) start(reload func() (files []string, needsEviction bool)) {
	var err error
	if w.fsWatcher, err = fsnotify.NewWatcher(); err != nil {
		w.log.Warn("cannot watch the settings files, so an edit applies at the next request", "error", err)
	}
	var group sync.WaitGroup
	group.Go(func() { w.run(reload) })
	w.stop = sync.OnceFunc(func() {
		close(w.stopSignal)
		group.Wait()
	})
}

// requestReload schedules a reload without blocking.
func (w *fileWatcher) requestReload() {
	select {
	case w.reloadRequests <- struct{}{}:
	default:
	}
}

func (w *fileWatcher) run(reload func() (files []string, needsEviction bool)) {
	var events <-chan fsnotify.Event
	var watchErrors <-chan error
	if w.fsWatcher != nil {
		defer w.fsWatcher.Close()
		events = w.fsWatcher.Events
		watchErrors = w.fsWatcher.Errors
	}
	var debounceTimer, evictionTimer <-chan time.Time
	for {
		select {
		case <-w.stopSignal:
			return
		case <-debounceTimer:
			debounceTimer, evictionTimer = nil, nil
			files, needsEviction := reload()
			if needsEviction {
				evictionTimer = time.After(evictionTimeout)
			}
			if !w.updateWatchList(files) {
				continue
			} // otherwise a file may have changed before its directory was watched, so reload again
		case event := <-events:
			if !w.relevantPaths[event.Name] {
				continue
			}
		case <-watchErrors: // an error means that events were dropped, so a reload is needed
		case <-w.reloadRequests:
		case <-evictionTimer:
		}
		if debounceTimer == nil {
			debounceTimer = time.After(debounceDelay)
		}
	}
}

// updateWatchList watches exactly the directories that files need, and reports whether it added one.
func (w *fileWatcher) updateWatchList(files []string) (hasAdded bool) {
	if w.fsWatcher == nil {
		return false
	}
	w.relevantPaths = map[string]bool{}
	requiredDirs := map[string]bool{}
	for _, file := range files {
		// A symlink and its target can be replaced separately, in different directories.
		symlinkPath := filepath.Join(jsonedit.ResolveSymlinks(filepath.Dir(file)), filepath.Base(file))
		for _, name := range []string{symlinkPath, jsonedit.ResolveSymlinks(file)} {
			requiredDirs[findExistingAncestor(name)] = true
			for ; !w.relevantPaths[name]; name = filepath.Dir(name) {
				w.relevantPaths[name] = true
			}
		}
	}
	watchedDirs := w.fsWatcher.WatchList()
	for _, dir := range watchedDirs {
		if !requiredDirs[dir] {
			_ = w.fsWatcher.Remove(dir) // fails only if the directory was just removed
		}
	}
	for dir := range requiredDirs {
		if slices.Contains(watchedDirs, dir) {
			continue
		}
		if err := w.fsWatcher.Add(dir); err != nil {
			w.log.Debug("cannot watch a directory, so an edit in it applies at the next request", "dir", dir, "error", err)
		} else {
			hasAdded = true
		}
	}
	return hasAdded
}

// findExistingAncestor returns the closest existing directory above name.
func findExistingAncestor(name string) string {
	for {
		parent := filepath.Dir(name)
		if info, err := os.Stat(parent); parent == name || err == nil && info.IsDir() {
			return parent
		}
		name = parent
	}
}
