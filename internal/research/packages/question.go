package packages

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/locate"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/tree"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

const (
	// maxMentionedPackages is the maximum number of dependencies that are searched because a question mentions them.
	maxMentionedPackages = 4
	// mentionTimeout is the timeout for searching a package that is mentioned in the question but not listed in the
	// request.
	mentionTimeout = 8 * time.Second
)

// Target is a package to search.
type Target struct {
	pkg locate.Package
	// mentionText is the package's name as it occurs in the question. It is empty for a package that the request lists.
	mentionText string
}

// SearchResult is the result of View.Search.
type SearchResult struct {
	Hits []*Hit
	// SupplementaryHits are from the mentioned packages whose manual is online only. Their code often matches a question
	// without explaining it, so they do not replace a web search.
	SupplementaryHits []*Hit
	Caveats           []string
	// Err is the first error from a requested package, or nil.
	Err error
	// PrivateNames are the names of the private packages, which must not be sent to a search provider.
	PrivateNames []string
}

// ParseTargets resolves entries, each a package URL or the name of one of the project's dependencies.
func (v *View) ParseTargets(entries []string) (targets []Target, err error) {
	if len(entries) > api.MaxPackages {
		return nil, errcode.Errorf(errcode.InvalidRequest, "packages has %d entries; the limit is %d", len(entries),
			api.MaxPackages)
	}
	for _, entry := range entries {
		urls, err := v.parseEntry(strings.TrimSpace(entry))
		if err != nil {
			return nil, err
		}
		for _, u := range urls {
			targets = v.appendTarget(targets, Target{pkg: v.getProject().Locate(u)})
		}
	}
	return targets, nil
}

func (v *View) parseEntry(entry string) ([]pkgurl.URL, error) {
	if strings.Contains(entry, ":") {
		u, err := pkgurl.Parse(entry)
		return []pkgurl.URL{u}, err
	}
	if urls := v.getProject().FindByName(entry); len(urls) > 0 {
		return urls, nil
	}
	name := textutil.Truncate(entry, 100)
	hint := "for any other package, start with npm:, pypi:, go:, cargo: or github:"
	if closest := textutil.FindClosest(name, v.getProject().ListDirectDependencyNames()); closest != "" {
		hint = fmt.Sprintf("it depends on %q; %s", closest, hint)
	}
	return nil, errcode.Errorf(errcode.InvalidRequest, "the project has no dependency %q", name).WithHint("%s", hint)
}

// appendTarget appends target and its installed @types package to targets, unless target is a duplicate.
func (v *View) appendTarget(targets []Target, target Target) []Target {
	u := target.pkg.URL
	if slices.ContainsFunc(targets, func(other Target) bool { return other.pkg.URL == u }) {
		return targets
	}
	targets = append(targets, target)
	if u.Scheme == pkgurl.NPM && u.Path == "" && target.pkg.IsInstalled() {
		types := v.getProject().Locate(pkgurl.URL{Scheme: pkgurl.NPM, Name: locate.GetTypesPackageName(u.Name)})
		if types.IsInstalled() {
			targets = append(targets, Target{pkg: types, mentionText: target.mentionText})
		}
	}
	return targets
}

// listMentionedTargets returns the dependencies that question mentions, at the version in question or else the
// project's. It includes an uninstalled package only if the lockfile has its hash.
func (v *View) listMentionedTargets(question string) (targets []Target, privateNames []string) {
	for _, mention := range v.getProject().FindMentions(question) {
		pkg := v.getProject().Locate(mention.URL)
		if pkg.IsPrivate {
			privateNames = append(privateNames, mention.Text)
		}
		isAvailable := pkg.IsInstalled() || pkg.GetIntegrity() != ""
		statedVersion := string(mention.Version)
		if statedVersion != "" && !strings.HasPrefix(strings.TrimLeft(pkg.URL.Version, "gov")+".", statedVersion+".") {
			mention.URL.Version = statedVersion
			isAvailable = isAvailable && strings.Count(statedVersion, ".") == 2
			pkg = v.getProject().Locate(mention.URL)
		}
		if isAvailable && !mention.IsAboutOtherVersions && len(targets) < maxMentionedPackages {
			targets = v.appendTarget(targets, Target{pkg: pkg, mentionText: mention.Text})
		}
	}
	return targets, privateNames
}

// Search searches the packages in requested for query. If includesMentioned is true, it also searches the other
// dependencies that query.Text mentions.
func (v *View) Search(
	ctx context.Context,
	query rank.Query,
	requested []Target,
	includesMentioned bool,
) (mergedResult SearchResult) {
	mentioned, privateNames := v.listMentionedTargets(query.Text)
	mergedResult.PrivateNames = privateNames
	targets := slices.Clone(requested)
	for _, target := range mentioned {
		isRequested := slices.ContainsFunc(requested, func(other Target) bool {
			return other.pkg.URL.Name == target.pkg.URL.Name
		})
		if includesMentioned && !isRequested {
			targets = append(targets, target)
		}
	}
	results := make([]SearchResult, len(targets))
	var searches sync.WaitGroup
	for i, target := range targets {
		searches.Go(func() { results[i] = v.searchTarget(ctx, query, target) })
	}
	searches.Wait()
	for i, result := range results {
		mergedResult.Hits = append(mergedResult.Hits, result.Hits...)
		mergedResult.SupplementaryHits = append(mergedResult.SupplementaryHits, result.SupplementaryHits...)
		mergedResult.Caveats = append(mergedResult.Caveats, result.Caveats...)
		if i < len(requested) && mergedResult.Err == nil {
			mergedResult.Err = result.Err
		}
		if targets[i].pkg.IsPrivate {
			mergedResult.PrivateNames = append(mergedResult.PrivateNames, targets[i].pkg.URL.Name)
		}
	}
	return mergedResult
}

func (v *View) searchTarget(ctx context.Context, query rank.Query, target Target) SearchResult {
	if target.mentionText != "" {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, mentionTimeout)
		defer cancel()
	}
	result, err := panics.Call(func() (result SearchResult, err error) {
		p, err := v.openPackage(ctx, target.pkg)
		if err != nil {
			return result, err
		}
		result.Hits, result.Caveats, err = v.store.search(ctx, p, query)
		result.Caveats = append(result.Caveats, p.Caveats...)
		if target.mentionText != "" && !p.IsPrivate && p.hasOnlineManual() {
			result.SupplementaryHits = result.Hits
			result.Hits = nil
		}
		return result, err
	})
	switch u := target.pkg.URL.Root(); {
	case errors.Is(err, context.DeadlineExceeded):
		result.Caveats = []string{
			fmt.Sprintf("%s is still being downloaded or indexed, so it was not searched: ask again shortly.", u),
		}
	case err != nil:
		result.Caveats = []string{fmt.Sprintf("%s could not be searched: %s", u, errcode.AsError(err).Message)}
		result.Err = err
	}
	return result
}

// manualLinkPattern matches a header of a Python METADATA file that links to documentation.
var manualLinkPattern = textutil.LazyRegexp(
	`(?im)^(?:Project-URL: doc|(?:Project-URL|Home-page):.*(?://docs\.|\.readthedocs\.)).*`,
)

// hasOnlineManual reports whether p is a Python wheel that links to a manual other than its repository's README. A
// wheel does not contain its manual, whereas the reference of a Go module or a crate is generated from its source.
func (p *openPackage) hasOnlineManual() bool {
	i := slices.IndexFunc(p.files.Files, func(f tree.File) bool { return strings.HasSuffix(f.Path, ".dist-info/METADATA") })
	if i < 0 {
		return false
	}
	metadata, _ := p.files.ReadText(p.files.Files[i]) // empty after an error
	headers, _, _ := strings.Cut(metadata, "\n\n")
	return slices.ContainsFunc(manualLinkPattern().FindAllString(headers, -1), func(header string) bool {
		return !strings.Contains(header, "//github.com/")
	})
}
