package catalog

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"webagentd/fetch"
	"webagentd/fetch/download"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

const (
	// maxUncheckedAge is the age above which a cited page of a public host is revalidated.
	maxUncheckedAge = 24 * time.Hour
	// revalidationTimeout is the total timeout of one Revalidate call's requests for one index.
	revalidationTimeout = 3 * time.Second
	// unreachableBackoff is how long revalidation of a public host is suspended after a timeout.
	unreachableBackoff       = time.Minute
	maxParallelRevalidations = 4
)

// Revalidate sends conditional requests for the hits in results for which isCited returns true, and for the entry page
// of each index, if they are older than maxUncheckedAge or on an allow-listed host. It replaces modified pages and
// removes deleted ones, in results and in the index, and then adds the site to results.UncoveredSites. If a request fails,
// the hit is kept with a caveat that reports its age.
//
// It reports whether results.Hits or results.UncoveredSites changed. A repeated call revalidates only newly cited pages.
func (v View) Revalidate(ctx context.Context, results *Results, isCited func(*page.Page) bool) (changed bool) {
	for i := range results.Sources {
		source := &results.Sources[i]
		changed = v.reloadChangedHits(source, results.Hits) || changed
		var hits []*Hit
		for j := range results.Hits {
			if hit := &results.Hits[j]; hit.file == source.file && hit.Page != nil && !hit.wasChecked && isCited(hit.Page) {
				hit.wasChecked = true
				hits = append(hits, hit)
			}
		}
		if len(hits) == 0 && (source.wasChecked || source.isDropped || source.requestedSite == nil) ||
			!v.settings.CanContactSites() {
			continue
		}
		outcome := v.revalidateSource(ctx, source, hits)
		if outcome.siteChanged {
			source.addSiteChangeCaveat()
			results.markUncovered(source.searchTarget)
		}
		if outcome.unusableReason != "" {
			results.dropSource(source, outcome.unusableReason)
			changed = true
		}
		changed = changed || outcome.hitsChanged || outcome.siteChanged
	}
	results.Hits = slices.DeleteFunc(results.Hits, func(hit Hit) bool { return hit.Page == nil })
	return changed
}

func (s *Source) addSiteChangeCaveat() {
	if !strings.HasSuffix(s.Caveat, siteChangedCaveat) && !s.isDropped {
		s.Caveat += siteChangedCaveat
	}
}

// reloadChangedHits reloads the elements of hits whose page was updated in source's file after the search, for example
// by a walk. It reports whether it reloaded any.
func (v View) reloadChangedHits(source *Source, hits []Hit) (changed bool) {
	v.catalog.mu.Lock()
	changeCount := source.file.info.ChangeCount
	v.catalog.mu.Unlock()
	if changeCount <= source.reloadedChangeCount {
		return false
	}
	source.reloadedChangeCount = changeCount
	source.addSiteChangeCaveat()
	_ = source.file.withIndex(func(x *index.Index) error { // after an error, the remaining hits keep their pages
		for i := range hits {
			hit := &hits[i]
			if hit.file != source.file || hit.Page == nil {
				continue
			}
			update, err := x.ReadUpdate(hit.match.PageMeta)
			if err != nil {
				return err
			}
			changed = hit.applyUpdate(update) || changed
		}
		return nil
	})
	return changed
}

// dropSource drops the hits of source, and replaces its caveat with reason.
func (r *Results) dropSource(source *Source, reason string) {
	source.isDropped = true
	source.Caveat = fmt.Sprintf("The index of %s was not used, because %s.", source.scope, reason)
	for i := range r.Hits {
		if r.Hits[i].file == source.file {
			r.Hits[i].Page = nil
		}
	}
	r.markUncovered(source.searchTarget)
}

type revalidationOutcome struct {
	hitsChanged, siteChanged bool
	unusableReason           string // set if the index no longer matches the requested site
}

// A revalidation is one conditional request and its result.
type revalidation struct {
	url  *url.URL
	meta index.PageMeta // the stored page that url is expected to resolve to
	hit  *Hit           // nil for an entry page that is not cited

	response access.Response
	err      error
}

// revalidateSource revalidates source's entry page, and the elements of hits that are due.
func (v View) revalidateSource(ctx context.Context, source *Source, hits []*Hit) (outcome revalidationOutcome) {
	c := v.catalog
	f := source.file
	ctx, cancel := context.WithTimeout(ctx, revalidationTimeout)
	defer cancel()
	isAllowListed := v.settings.IsAllowListed(ctx, source.scope.Root)
	isDue := func(checkedAt time.Time) bool { return isAllowListed || time.Since(checkedAt) > maxUncheckedAge }
	var checks []*revalidation
	for _, hit := range hits {
		needsCheck := isDue(hit.match.CheckedAt) || c.hasRejection(f, hit.match.Key)
		if u, err := url.Parse(hit.match.URL); err == nil && needsCheck {
			checks = append(checks, &revalidation{url: u, meta: hit.match.PageMeta, hit: hit})
		}
	}
	c.mu.Lock()
	isEntryDue := !source.wasChecked && isDue(source.info.StartedAt) && isDue(f.entryCheckedAt)
	isSuspended := !isAllowListed && time.Now().Before(f.unreachableUntil)
	c.mu.Unlock()
	if len(checks) == 0 && !isEntryDue {
		return outcome
	}
	source.wasChecked = true
	entry, checks := addEntryCheck(source.indexSnapshot, checks)
	v.runChecks(ctx, source.indexSnapshot, checks, isSuspended)

	if source.hasMoved(entry) {
		outcome.unusableReason = fmt.Sprintf("%s now redirects to %s; refresh the index", source.info.Entry, entry.response.URL)
		return outcome
	}
	if entry != nil && v.isForeign(source.scope, source.info) && isDifferentSite(entry.response.Page, source.info) {
		outcome.unusableReason = "another project created it, and a different site now uses its port"
		return outcome
	}
	probes := listProbes(source.indexSnapshot, checks)
	v.runChecks(ctx, source.indexSnapshot, probes, isSuspended)
	if err := detectOutage(entry, checks, probes); err != nil {
		if isAllowListed && source.info.Project != v.settings.Project {
			outcome.unusableReason = "another project created it, and " + err.Error()
			return outcome
		}
		for _, check := range checks {
			check.err = err
		}
	}
	var updates []index.Update
	for _, check := range checks {
		checkUpdates := source.buildUpdates(check)
		updates = append(updates, checkUpdates...)
		outcome.hitsChanged = check.applyToHit(checkUpdates) || outcome.hitsChanged
	}
	isForeignChange := v.recordUpdates(source.indexSnapshot, updates)

	c.mu.Lock()
	defer c.mu.Unlock()
	hasTimedOut := func(check *revalidation) bool { return errcode.CodeOf(check.err) == errcode.Timeout }
	if !isSuspended && slices.ContainsFunc(checks, hasTimedOut) {
		f.unreachableUntil = time.Now().Add(unreachableBackoff)
	}
	if entry != nil && entry.err == nil {
		f.entryCheckedAt = time.Now()
	}
	outcome.siteChanged = isForeignChange || f.info.ChangeCount > source.reloadedChangeCount ||
		outcome.hitsChanged && len(f.pendingUpdates) > 0
	return outcome
}

// hasMoved reports whether entry, the check of s's entry URL, was redirected to another directory of the requested
// site, such as a new version.
func (s *Source) hasMoved(entry *revalidation) bool {
	if entry == nil || entry.err != nil || s.scope.Contains(entry.response.URL) {
		return false
	}
	requestsOldDirectory := s.requestedSite != nil && s.scope.ContainsKey(s.requestedSite.Key)
	original, err := scope.ParseURL(s.info.Entry)
	return !requestsOldDirectory && err == nil && original.WidenToParent().Contains(entry.response.URL)
}

// addEntryCheck returns the check of s's entry URL, and checks with that check appended unless it is already present.
// The entry check detects a moved site and a reused port. entry is nil if the file cannot be read.
func addEntryCheck(s indexSnapshot, checks []*revalidation) (entry *revalidation, allChecks []*revalidation) {
	u := scope.ParsePageURL(s.info.Entry, nil)
	if u == nil {
		return nil, checks
	}
	if i := slices.IndexFunc(checks, func(c *revalidation) bool { return c.meta.Key == scope.ComputePageKey(u) }); i >= 0 {
		return checks[i], checks
	}
	entry = &revalidation{url: u}
	err := s.file.withIndex(func(x *index.Index) error {
		rawURL, err := x.FinalEntryURL()
		finalURL := scope.ParsePageURL(rawURL, nil)
		if err != nil || finalURL == nil {
			return err
		}
		if u.Host == finalURL.Host {
			u.Scheme = finalURL.Scheme // the https scheme of Info.Entry may be a default
		}
		meta, err := x.FindPage(scope.ComputePageKey(finalURL))
		if meta != nil {
			entry.meta = *meta
		}
		return err
	})
	if err != nil {
		return nil, checks
	}
	return entry, append(checks, entry)
}

// runChecks sends the requests of checks to the site of s. If isSuspended is true, it sets each one's err to a timeout
// instead.
func (v View) runChecks(ctx context.Context, s indexSnapshot, checks []*revalidation, isSuspended bool) {
	timeoutErr := errcode.Errorf(errcode.Timeout, "%s did not answer within %s", s.scope.Root.Host, revalidationTimeout)
	var group errgroup.Group
	group.SetLimit(maxParallelRevalidations)
	for _, check := range checks {
		if isSuspended {
			check.err = timeoutErr
			continue
		}
		group.Go(func() error {
			request := check.newRequest(s)
			request.Conversions = v.catalog.conversions
			check.response, check.err = panics.Call(func() (access.Response, error) {
				return v.settings.LoadPage(ctx, request)
			})
			if check.err != nil && ctx.Err() != nil {
				check.err = timeoutErr
			}
			return nil
		})
	}
	_ = group.Wait() // each check has its own error
}

func (c *revalidation) newRequest(s indexSnapshot) access.Request {
	request := access.Request{
		URL:        c.url,
		Validators: download.Validators{URL: c.meta.URL, ETag: c.meta.ETag, LastModified: c.meta.LastModified},
	}
	request.CheckRedirect = func(target *url.URL) error {
		if err := (scope.Filter{SignedIn: s.info.SignedIn}).CheckRedirect(c.url, target); err != nil {
			return err
		}
		if !s.scope.WidenToHost().Contains(target) {
			return &scope.SkipError{Reason: scope.SkipOutOfScope, URL: target}
		}
		return nil
	}
	return request
}

// buildUpdates converts the response of c to index updates. It returns nil if the request failed.
func (s indexSnapshot) buildUpdates(c *revalidation) []index.Update {
	response := c.response
	switch {
	case load.IsGone(c.err):
		return s.newUpdates(fetch.LoadEvent{URL: c.url})
	case c.err != nil, response.NeedsBrowser:
		return nil
	case response.Page == nil && (!response.NoStore || s.info.IsPrivate):
		return []index.Update{{Key: c.meta.Key, CheckedAt: time.Now()}}
	}
	updates := s.newUpdates(fetch.LoadEvent{
		URL:           c.url,
		Page:          response.Page,
		SignedIn:      s.info.SignedIn,
		NoStore:       response.NoStore,
		ConnectionLog: response.ConnectionLog,
	})
	if len(updates) > 0 {
		finalUpdate := &updates[len(updates)-1]
		finalUpdate.ETag = response.ETag
		finalUpdate.LastModified = response.LastModified
	}
	return updates
}

// applyToHit applies updates, the result of buildUpdates, to c's hit. It reports whether the hit's page changed.
func (c *revalidation) applyToHit(updates []index.Update) (changed bool) {
	switch {
	case c.hit == nil:
		return false
	case len(updates) > 0:
		c.hit.setAgeCaveat("")
		return c.hit.applyUpdate(updates[0])
	case access.IsSignInRequired(c.err) || c.err == nil && !c.response.NeedsBrowser:
		c.hit.setAgeCaveat("it could not be checked, because the site requires a sign-in")
	case c.err == nil:
		c.hit.setAgeCaveat("it could not be checked, because the page now needs a browser")
	default:
		c.hit.setAgeCaveat("it could not be checked: " + textutil.Truncate(errcode.AsError(c.err).Message, 160))
	}
	return false
}
