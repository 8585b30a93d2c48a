// Package daemon connects the components of webagentd, and owns all long-lived state.
package daemon

import (
	"log/slog"
	"os"
	"slices"
	"time"

	"webagentd/config"
	"webagentd/internal/base/paths"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

// Daemon is the running daemon. Each embedded component has its state and routes in the file of the same name.
type Daemon struct {
	paths          paths.Paths
	owner          api.Owner
	buildID        api.Build
	log            *slog.Logger
	startTime      time.Time
	server         *ipc.Server
	settings       *config.Store
	memoryReleaser *memoryReleaser
	requestStop    func()        // stops accepting requests
	stopSignal     chan struct{} // closed by requestStop, to end long polls
	cleanupFuncs   []func()

	networkState
	browserState
	fetchState
	searchState
	siteState
	packagesState
	modelState
	exploreState
}

// newDaemon returns a Daemon that stores its files under filePaths. The first command blocks on it, so each component
// opens expensive resources lazily.
func newDaemon(filePaths paths.Paths, owner api.Owner, log *slog.Logger) *Daemon {
	d := &Daemon{paths: filePaths, owner: owner, log: log, startTime: time.Now(), server: ipc.NewServer(log)}
	d.stopSignal = make(chan struct{})
	d.configureRuntime()
	d.memoryReleaser = newMemoryReleaser()
	d.registerCleanup(d.memoryReleaser.stop)
	d.settings = config.NewStore(filePaths, api.VariablesIn(os.Environ()), log)
	d.registerCleanup(d.settings.Close)
	d.startNetwork()
	d.startBrowser()
	d.startFetch()
	d.startSearch()
	d.startModel()
	d.startSites()
	d.startPackages()
	d.startExplore()
	d.registerSettingsRoutes()
	d.registerStatusRoutes()
	d.registerEditorRoutes()
	return d
}

// registerCleanup registers release to run after the last request, in reverse order of registration.
func (d *Daemon) registerCleanup(release func()) { d.cleanupFuncs = append(d.cleanupFuncs, release) }

func (d *Daemon) close() {
	for _, release := range slices.Backward(d.cleanupFuncs) {
		release()
	}
}
