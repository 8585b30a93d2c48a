package config

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"webagentd/config/internal/format"
	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
)

const (
	// A request rereads the files after idleRecheckInterval, so that an edit applies even if the watcher misses it,
	// such as on a network disk. A snapshot with more than maxIdleUseCount uses is reread only after
	// maxRecheckInterval.
	idleRecheckInterval = 5 * time.Millisecond
	maxRecheckInterval  = 25 * time.Millisecond
	maxIdleUseCount     = 8

	evictionTimeout = 30 * time.Minute
	maxDirs         = 256
)

// AwaitRecheck sleeps for maxRecheckInterval, after which every daemon rereads its files for the next request.
func AwaitRecheck() { time.Sleep(maxRecheckInterval) }

// Store provides the current settings of any directory. It is safe for concurrent use.
type Store struct {
	log     *slog.Logger
	watcher *fileWatcher

	mu             sync.Mutex
	sources        *sourceSet
	snapshotsByDir *simplelru.LRU[string, *cachedSnapshot] // keyed by the requested directory; "" is never evicted
	loggedProblems map[api.Problem]bool
	hasChanged     bool // true if a snapshot has changed since the listeners were last called
	listeners      []func()
}

type cachedSnapshot struct {
	dir               string
	snapshot          *Snapshot
	checkedAt, usedAt time.Time
	useCount          int // the number of requests since checkedAt
}

func (cached *cachedSnapshot) needsRecheck(now time.Time) bool {
	age := now.Sub(cached.checkedAt)
	return age >= maxRecheckInterval || age >= idleRecheckInterval && cached.useCount <= maxIdleUseCount
}

// NewStore reads the user's files and starts watching them. env is the daemon's environment.
func NewStore(p paths.Paths, env api.Variables, log *slog.Logger) *Store {
	s := &Store{log: log, watcher: newWatcher(log), sources: newSourceSet(p, env)}
	s.snapshotsByDir, _ = simplelru.NewLRU[string, *cachedSnapshot](maxDirs, nil) // fails only for a size of 0
	s.Snapshot("")
	s.watcher.start(s.reload)
	return s
}

// GetSettings returns the settings for a request in project, an absolute directory or "". It fails with invalid_config
// while a file has never been valid, and with untrusted_project until the user has decided.
func (s *Store) GetSettings(project string, request api.Variables) (*Settings, error) {
	return s.Snapshot(project).Settings(request)
}

// ListProblems returns the errors and warnings of the files that apply in project.
func (s *Store) ListProblems(project string) []api.Problem { return s.Snapshot(project).problems }

// Snapshot returns the current state of the settings in project.
func (s *Store) Snapshot(project string) *Snapshot {
	s.mu.Lock()
	defer s.mu.Unlock()
	cached, isCached := s.snapshotsByDir.Get(project)
	if !isCached {
		cached = &cachedSnapshot{dir: project}
		s.snapshotsByDir.Get("") // marks the "" entry as recently used, so that Add does not evict it
		s.snapshotsByDir.Add(project, cached)
	}
	now := time.Now()
	cached.usedAt = now
	cached.useCount++
	if cached.needsRecheck(now) && s.refreshSnapshot(cached) {
		s.logProblems()
		s.watcher.requestReload()
	}
	return cached.snapshot
}

// CheckPresent fails if the file of scope is empty or missing while its last valid settings are in use. A socket client
// must not write the file then, because that would discard those settings, including any proxy or host list.
func (s *Store) CheckPresent(project string, scope api.Scope) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.sources.userSource
	in := s.sources.refreshAll(project)
	if scope == api.ScopeProject {
		if in.project == nil {
			return nil
		}
		file = in.project.fileSource
	}
	if !file.isContentMissing {
		return nil
	}
	return format.NewInvalidConfigError(file.problems).WithHint("%s", file.problems[0].Hint)
}

// OnChange registers f to be called after the settings of any directory change. Calls are sequential, and f may call
// GetSettings.
func (s *Store) OnChange(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.listeners = append(s.listeners, f)
}

// Close stops watching files, and waits for any running listener.
func (s *Store) Close() { s.watcher.stop() }

// refreshSnapshot rereads the files of cached.dir, and reports whether it replaced cached.snapshot.
func (s *Store) refreshSnapshot(cached *cachedSnapshot) bool {
	cached.checkedAt = time.Now()
	cached.useCount = 0
	in := s.sources.refreshAll(cached.dir)
	if cached.snapshot != nil && cached.snapshot.snapshotInputs == in {
		return false
	}
	s.hasChanged = s.hasChanged || cached.snapshot != nil
	cached.snapshot = s.sources.buildSnapshot(in)
	return true
}

// reload is called by the watcher. It returns the files to watch, and whether any project directory is still cached.
func (s *Store) reload() (watchedFiles []string, hasProjects bool) {
	s.mu.Lock()
	s.evictIdle()
	for _, cached := range s.snapshotsByDir.Values() {
		s.refreshSnapshot(cached)
	}
	s.logProblems()
	watchedFiles = s.listWatchedFiles()
	hasProjects = s.snapshotsByDir.Len() > 1
	hasChanged := s.hasChanged
	listeners := s.listeners
	s.hasChanged = false
	s.mu.Unlock()

	if hasChanged {
		s.log.Info("settings files changed")
		for _, listener := range listeners {
			listener()
		}
	}
	return watchedFiles, hasProjects
}

func (s *Store) listWatchedFiles() []string {
	watchedFiles := slices.Concat(s.sources.userSource.listWatchedFiles(), s.sources.credentialsSource.listWatchedFiles(),
		s.sources.headersSource.listWatchedFiles())
	for _, cached := range s.snapshotsByDir.Values() {
		if dir := cached.snapshot.dir; dir != "" {
			watchedFiles = append(watchedFiles, format.ListProjectFiles(dir)...)
			if project := cached.snapshot.project; project != nil {
				watchedFiles = append(append(watchedFiles, project.listWatchedFiles()...),
					format.BuildTrustFilePath(s.sources.paths, dir))
			}
		}
	}
	return watchedFiles
}

// evictIdle removes the snapshots unused for evictionTimeout, and the project files that no snapshot refers to.
func (s *Store) evictIdle() {
	isReferenced := map[*projectFile]bool{}
	for _, cached := range s.snapshotsByDir.Values() {
		if cached.dir != "" && time.Since(cached.usedAt) >= evictionTimeout {
			s.snapshotsByDir.Remove(cached.dir)
		} else {
			isReferenced[cached.snapshot.project] = true
		}
	}
	maps.DeleteFunc(s.sources.projects, func(_ string, project *projectFile) bool { return !isReferenced[project] })
}

// logProblems logs each problem once, when it first appears.
func (s *Store) logProblems() {
	currentProblems := map[api.Problem]bool{}
	for _, cached := range s.snapshotsByDir.Values() {
		for _, problem := range cached.snapshot.problems {
			if !s.loggedProblems[problem] && !currentProblems[problem] {
				s.log.Warn("config problem", "problem", problem.Message, "hint", problem.Hint)
			}
			currentProblems[problem] = true
		}
	}
	s.loggedProblems = currentProblems
}
