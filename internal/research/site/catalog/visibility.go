package catalog

import (
	"errors"
	"slices"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/fileutil"
	"webagentd/internal/research/site/crawl"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

// canAccess reports whether the request may access the index of site that info describes: its identity must equal info's,
// and its policy must allow every endpoint in info.ConnectionLog. It sends no request.
func (v View) canAccess(site scope.Scope, info index.Info) bool {
	identity := v.settings.Identity(site.Root)
	hasIdentity := info.Identity == identity
	if info.CredentialDigest != "" {
		// Format 1 stores only a digest of the header values, so after a renewal the index is matched by project.
		hasIdentity = info.Route == identity.Route && identity.SignedIn &&
			(info.CredentialDigest == v.settings.CredentialDigest(site.Root) || info.Project == v.settings.Project)
	}
	return hasIdentity && (!info.IsPrivate || info.Project == v.settings.Project) &&
		v.settings.Guard.AllowsAllConnected(info.ConnectionLog)
}

// listVisibleFiles returns the indexes that the request may access, foreign ones last and otherwise newest first.
// Catalog.mu must be held.
func (v View) listVisibleFiles() []*indexFile {
	files := slices.DeleteFunc(v.catalog.scanDirectory(), func(f *indexFile) bool {
		return f.loadErr != nil || !v.canAccess(f.scope, f.info)
	})
	for _, f := range files {
		v.migrateIdentity(f)
	}
	slices.SortStableFunc(files, func(a, b *indexFile) int { return b.info.StartedAt.Compare(a.info.StartedAt) })
	var ownFiles, foreignFiles []*indexFile
	for _, f := range files {
		if v.isForeign(f.scope, f.info) {
			foreignFiles = append(foreignFiles, f)
		} else {
			ownFiles = append(ownFiles, f)
		}
	}
	return append(ownFiles, foreignFiles...)
}

// migrateIdentity replaces the CredentialDigest of f, a signed-in index of format 1, with the request's Identity if the
// request's digest is equal. Catalog.mu must be held.
func (v View) migrateIdentity(f *indexFile) {
	if digest := f.info.CredentialDigest; digest != "" && digest == v.settings.CredentialDigest(f.scope.Root) && f.job == nil {
		f.info.Identity = v.settings.Identity(f.scope.Root)
		f.info.CredentialDigest = ""
		f.saveInfo()
	}
}

func (f *indexFile) isIndexOf(requested scope.Scope) bool {
	return f.loadErr == nil && requested.MatchesIndexedSite(f.scope, f.info.Entry)
}

// findFile returns the first visible index of requested, or nil. If entryPage is not nil, it skips the foreign indexes
// of a different site. Catalog.mu must be held.
func (v View) findFile(requested scope.Scope, entryPage *crawl.EntryPage) *indexFile {
	for _, f := range v.listVisibleFiles() {
		isOtherSite := entryPage != nil && v.isForeign(f.scope, f.info) && isDifferentSite(entryPage.Page, f.info)
		if f.isIndexOf(requested) && !isOtherSite {
			return f
		}
	}
	return nil
}

// canRemoveHidden reports whether the request may remove f, which it cannot read: its project created f, or f's
// saved-headers entry applied to its project.
func (v View) canRemoveHidden(f *indexFile) bool {
	info := f.info
	project := v.settings.Project
	switch {
	case info.Project == project:
		return true
	case info.IsPrivate:
		return false
	case info.CredentialDigest != "":
		return v.settings.Identity(f.scope.Root).SignedIn
	}
	return info.SignedIn && (info.CredentialProject == "" || fileutil.IsWithin(project, info.CredentialProject))
}

// Remove cancels the crawls of the visible indexes of rawURL and deletes them. If there are none, it deletes one for
// which canRemoveHidden is true. It returns the last status of the newest one.
func (v View) Remove(rawURL string) (*api.IndexStatus, error) {
	requested, err := scope.ParseURL(rawURL)
	if err != nil {
		return nil, err
	}
	c := v.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	files := slices.DeleteFunc(v.listVisibleFiles(), func(f *indexFile) bool { return !f.isIndexOf(requested) })
	if len(files) > 1 && !v.isForeign(files[0].scope, files[0].info) {
		files = slices.DeleteFunc(files, func(f *indexFile) bool { return v.isForeign(f.scope, f.info) })
	}
	for _, f := range c.scanDirectory() {
		if len(files) == 0 && f.isIndexOf(requested) && v.canRemoveHidden(f) {
			files = append(files, f)
		}
	}
	if len(files) == 0 {
		return nil, errcode.Errorf(errcode.InvalidRequest, "there is no index of %s", requested).
			WithHint("`webagentd index --list` shows the indexes")
	}
	var status api.IndexStatus
	for _, f := range slices.Backward(files) {
		c.stopJob(f)
		status = f.buildStatus()
		if err := c.deleteFile(f); err != nil {
			return nil, errcode.Errorf(errcode.Internal, "cannot remove the index: %w", err).WithHint("check who owns %s", c.dir)
		}
	}
	status.Caveats = nil
	return &status, nil
}

// deleteFile deletes f, which has no job. c.mu must be held.
func (c *Catalog) deleteFile(f *indexFile) error {
	f.replaceMu.Lock()
	defer f.replaceMu.Unlock()
	f.pool.CloseIdle()
	if err := errors.Join(index.Remove(f.path+refreshSuffix), index.Remove(f.path)); err != nil {
		return err
	}
	delete(c.files, f.path)
	return nil
}
