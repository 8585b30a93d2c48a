package sitemap

import (
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"

	"webagentd/fetch/page"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/scope"
)

// ResolvedEntry is an Entry whose URL is absolute and in the site's scope.
type ResolvedEntry struct {
	URL         *url.URL
	Key         string // the result of scope.ComputePageKey(URL)
	Title, Text string
}

// Reader downloads and parses the files in which a site lists its pages. All of them are optional.
type Reader struct {
	Scope scope.Scope
	// Download returns nil for a file that is missing or must not be requested. It is called concurrently.
	Download func(ctx context.Context, u *url.URL) []byte
	// SitemapURLs are the Sitemap lines of robots.txt.
	SitemapURLs []string
	// MaxSitemaps bounds the XML sitemaps that are downloaded, including those that a sitemap index lists.
	MaxSitemaps int
	// IncludeText enables reading the search indexes of Sphinx and MkDocs, which set ResolvedEntry.Text.
	IncludeText bool
	// IncludeMenus enables reading Doxygen's menu scripts.
	IncludeMenus bool
}

// ReadAll reads llms.txt, the XML sitemaps, and the documentation generator's files in the directory generatorRoot.
func (r Reader) ReadAll(ctx context.Context, generatorRoot *url.URL) []ResolvedEntry {
	sources := []func(context.Context) []ResolvedEntry{
		r.readLLMSText,
		r.readXMLSitemaps,
		func(ctx context.Context) []ResolvedEntry { return r.readGeneratorFiles(ctx, generatorRoot) },
	}
	results := make([][]ResolvedEntry, len(sources))
	var wg sync.WaitGroup
	for i, read := range sources {
		wg.Go(func() { results[i], _ = panics.Call(func() ([]ResolvedEntry, error) { return read(ctx), nil }) })
	}
	wg.Wait()
	return slices.Concat(results...)
}

// listCandidateURLs returns the URLs of the file called name in the site's root and in the host's root.
func (r Reader) listCandidateURLs(name string) []*url.URL {
	urls := []*url.URL{r.Scope.ResolvePath(name), r.Scope.ResolvePath("/" + name)}
	return slices.CompactFunc(urls, func(a, b *url.URL) bool { return a.Path == b.Path })
}

// resolveEntries resolves entries against base, and drops those outside r.Scope.
func (r Reader) resolveEntries(base *url.URL, entries []Entry) (resolved []ResolvedEntry) {
	byReference := map[string]ResolvedEntry{} // an inventory lists each page many times
	for _, entry := range entries {
		reference := weburl.StripSection(entry.URL)
		target, found := byReference[reference]
		if !found {
			if u := scope.ParsePageURL(reference, base); u != nil && r.Scope.Contains(u) {
				target = ResolvedEntry{URL: u, Key: scope.ComputePageKey(u)}
			}
			byReference[reference] = target
		}
		if target.URL != nil {
			target.Title = entry.Title
			target.Text = entry.Text
			resolved = append(resolved, target)
		}
	}
	return resolved
}

func (r Reader) readLLMSText(ctx context.Context) []ResolvedEntry {
	for _, u := range r.listCandidateURLs("llms.txt") {
		file := strings.TrimSpace(strings.TrimPrefix(string(r.Download(ctx, u)), "\ufeff"))
		if strings.HasPrefix(file, "<") {
			continue // a catch-all HTML page
		}
		var entries []Entry
		for line := range strings.Lines(file) {
			scope.VisitMarkdownLinks(line, func(label, target string) {
				entries = append(entries, Entry{URL: target, Title: label, Text: line})
			})
		}
		if resolved := r.resolveEntries(u, entries); len(resolved) > 0 {
			return resolved
		}
	}
	return nil
}

func (r Reader) readXMLSitemaps(ctx context.Context) (resolved []ResolvedEntry) {
	queue := r.resolveSitemapURLs(r.SitemapURLs, r.Scope.Root)
	fallbacks := r.listCandidateURLs("sitemap.xml")
	seenURLs := map[string]bool{}
	for len(seenURLs) < r.MaxSitemaps && len(resolved) < maxEntries {
		if len(queue) == 0 {
			if len(resolved) > 0 || len(fallbacks) == 0 {
				break
			}
			queue = append(queue, fallbacks[0])
			fallbacks = fallbacks[1:]
		}
		u := queue[0]
		queue = queue[1:]
		if seenURLs[u.String()] {
			continue
		}
		seenURLs[u.String()] = true
		pages, children := ParseXML(r.Download(ctx, u))
		resolved = append(resolved, r.resolveEntries(u, r.rebaseForeignEntries(u, pages))...)
		queue = append(queue, r.resolveSitemapURLs(children, u)...)
	}
	return resolved
}

// rebaseForeignEntries rewrites entries to the site's origin if none of them is on its host, as when a generator was
// configured with localhost as the base URL. A path outside the directory of sitemapURL is then treated as relative to
// that directory.
func (r Reader) rebaseForeignEntries(sitemapURL *url.URL, entries []Entry) (rebased []Entry) {
	host := r.Scope.WidenToHost()
	directory := scope.NewPageScope(sitemapURL)
	for _, entry := range entries {
		u := scope.ParsePageURL(entry.URL, sitemapURL)
		if u == nil {
			continue
		}
		if host.Contains(u) {
			return entries
		}
		u = r.Scope.WithRootOrigin(u)
		if directory.Key == r.Scope.Key && !directory.Contains(u) {
			u.Path = directory.Root.Path + strings.TrimPrefix(u.Path, "/")
			u.RawPath = ""
		}
		rebased = append(rebased, Entry{URL: u.String()})
	}
	return rebased
}

// resolveSitemapURLs resolves references against base, and sorts those in r.Scope first. It rewrites a URL on another
// host to the site's origin, so that no other host is contacted.
func (r Reader) resolveSitemapURLs(references []string, base *url.URL) []*url.URL {
	var inScope, outOfScope []*url.URL
	for _, reference := range references {
		u := scope.ParsePageURL(reference, base)
		if u == nil {
			continue
		}
		if !r.Scope.WidenToHost().Contains(u) {
			u = r.Scope.WithRootOrigin(u)
		}
		if r.Scope.Contains(u) {
			inScope = append(inScope, u)
		} else {
			outOfScope = append(outOfScope, u)
		}
	}
	return append(inScope, outOfScope...)
}

// readGeneratorFiles reads the inventory, search index or menus that Sphinx, MkDocs or Doxygen wrote in root.
func (r Reader) readGeneratorFiles(ctx context.Context, root *url.URL) []ResolvedEntry {
	download := func(name string) []byte { return r.Download(ctx, root.ResolveReference(&url.URL{Path: name})) }
	inventory := ParseSphinxInventory(download("objects.inv"))
	entries := inventory.Entries
	if r.IncludeText && len(entries) > 0 {
		if withText := inventory.ParseSearchIndex(download("searchindex.js")); len(withText) > 0 {
			return r.resolveEntries(root, append(entries, withText...))
		}
	}
	if len(entries) == 0 || r.IncludeText { // mkdocstrings writes a Sphinx inventory too
		entries = append(entries, ParseMkDocsIndex(download("search/search_index.json"))...)
	}
	if len(entries) == 0 && r.IncludeMenus {
		return r.ReadDoxygenMenus(ctx, root)
	}
	return r.resolveEntries(root, entries)
}

// ReadDoxygenMenus reads the menu scripts in the directory of base.
func (r Reader) ReadDoxygenMenus(ctx context.Context, base *url.URL) []ResolvedEntry {
	for _, name := range [...]string{"menudata.js", "navtreedata.js"} {
		if entries := ParseDoxygenMenu(r.Download(ctx, base.ResolveReference(&url.URL{Path: name}))); len(entries) > 0 {
			return r.resolveEntries(base, entries)
		}
	}
	return nil
}

// IsDoxygenPage reports whether p contains the link to doxygen.org from Doxygen's footer.
func IsDoxygenPage(p *page.Page) bool { return strings.Contains(p.Links.Lines, "www.doxygen.") }

// FindGeneratorRoot returns the directory of the Sphinx index that entryPage links to, or else site.Root.
func FindGeneratorRoot(site scope.Scope, entryPage *page.Page) *url.URL {
	for link := range scope.GetPageLinks(entryPage).All() {
		if root, _, found := strings.Cut(link.URL, "/genindex"); found {
			if u := scope.ParsePageURL(root+"/", nil); u != nil && site.WidenToHost().Contains(u) {
				return u
			}
		}
	}
	return site.Root
}
