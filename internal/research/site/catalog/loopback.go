package catalog

import (
	"net/netip"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

// maxProjectUpdates is the capacity of Catalog.projectUpdates.
const maxProjectUpdates = 64

// A projectPageKey identifies one project's copy of a page in one index file.
type projectPageKey struct{ path, project, pageKey string }

// isLoopbackSite reports whether site's host is localhost, a loopback address or the unspecified address.
func isLoopbackSite(site scope.Scope) bool {
	host := strings.TrimSuffix(site.Root.Hostname(), ".")
	address, err := netip.ParseAddr(host)
	if err != nil {
		return weburl.IsLocalhostName(host)
	}
	return address.Unmap().IsLoopback() || address.IsUnspecified()
}

// isForeign reports whether info describes an index of site, on a loopback host, that another project created. Projects
// reuse local ports, so the request's responses may be from a different server and must not be written to that index.
func (v View) isForeign(site scope.Scope, info index.Info) bool {
	return info.Project != "" && info.Project != v.settings.Project && isLoopbackSite(site)
}

// recordProjectUpdates stores the elements of updates that differ from their page in s, a foreign index, for the
// request's project only. It reports whether there were any.
func (v View) recordProjectUpdates(s indexSnapshot, updates []index.Update) (changed bool) {
	_ = s.file.withIndex(func(x *index.Index) error { // a search of an unreadable file reports the error
		for _, update := range updates {
			meta, err := x.FindPage(update.Key)
			if err != nil {
				return err
			}
			key := projectPageKey{s.file.path, v.settings.Project, update.Key}
			if meta != nil && (update.IsGone || update.Page != nil && index.HashText(update.Page) != meta.TextHash) {
				v.catalog.projectUpdates.Add(key, update)
				changed = true
			} else {
				v.catalog.projectUpdates.Remove(key)
			}
		}
		return nil
	})
	return changed
}

// isDifferentSite reports whether entryPage, the current entry page of a loopback host, has a different title from the
// one in info. entryPage is nil after HTTP 304.
func isDifferentSite(entryPage *page.Page, info index.Info) bool {
	return entryPage != nil && entryPage.Title != info.Title
}

// hasOnlyForeignIndex reports whether requested has a foreign index without a running crawl, and none of its own.
func (v View) hasOnlyForeignIndex(requested scope.Scope) bool {
	v.catalog.mu.Lock()
	defer v.catalog.mu.Unlock()
	f := v.findFile(requested, nil)
	return f != nil && f.job == nil && v.isForeign(f.scope, f.info)
}
