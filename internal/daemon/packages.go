package daemon

import (
	"cmp"
	"os"
	"path/filepath"

	"webagentd/internal/research/packages"
)

type packagesState struct {
	packageStore *packages.Store
}

// startPackages creates d.packageStore, whose size limit is cache.maxMB minus the size of the page cache.
func (d *Daemon) startPackages() {
	d.packageStore = packages.NewStore(filepath.Join(d.paths.Cache, "packages"), func() int64 {
		return d.getCacheLimit() - d.getCacheStatus().Bytes
	})
	d.registerCleanup(d.packageStore.Close)
}

func (d *Daemon) newPackageView(s *requestScope) *packages.View {
	getenv := func(name string) string { return cmp.Or(s.settings.Variables[name], os.Getenv(name)) }
	return d.packageStore.NewView(s.projectDir, getenv, s.guard)
}
