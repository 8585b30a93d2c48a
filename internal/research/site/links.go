package site

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

const (
	maxLinkTextChars = 200
	// minInternalLinks is the minimum number of links to its own directory that a site's root page must have.
	minInternalLinks = 2
)

// ListLinks returns up to api.MaxLinks links of p, which was requested as rawURL, including its navigation links. If
// find is not empty, it returns only those whose text or URL contains find. caveats reports any truncation.
func (v View) ListLinks(ctx context.Context, rawURL string, p *page.Page, find string) (links []api.Link, caveats []string) {
	if requested, err := weburl.ParseLink(rawURL); err == nil {
		p = v.settings.AddNavigation(ctx, p, requested.URL)
	}
	links = []api.Link{}
	find = strings.ToLower(find)
	total := 0
	for link := range scope.GetPageLinks(p).All() {
		if !strings.Contains(strings.ToLower(link.Text+"\n"+link.URL), find) {
			continue
		}
		total++
		if total <= api.MaxLinks {
			links = append(links,
				api.Link{Text: textutil.Truncate(textutil.SanitizeLine(link.Text), maxLinkTextChars), URL: link.URL})
		}
	}
	if total > api.MaxLinks {
		caveats = []string{
			fmt.Sprintf("only the first %d of its %d links are listed; use find to filter them", api.MaxLinks, total),
		}
	}
	return links, caveats
}

// NewSiteFromRootPage returns the site whose root URL is link, given its fetched page p. It returns false if p is an article,
// a thread or a repository.
func NewSiteFromRootPage(link string, p *page.Page) (Site, bool) {
	site, isDirectory := parseDirectoryURL(link)
	finalURL := scope.ParsePageURL(p.URL, nil)
	isWebPage := slices.Contains([]api.Method{api.MethodHTTP, api.MethodHeadless, api.MethodFirecrawl}, p.Method)
	if !isDirectory || finalURL == nil || p.Genre == page.Thread || !isWebPage {
		return Site{}, false
	}
	finalSite := site
	if !site.Contains(finalURL) { // link is a short URL, or the site has moved
		finalSite, isDirectory = parseDirectoryURL(p.URL)
		if !isDirectory {
			return Site{}, false
		}
	}
	return site, finalSite.CountInternalLinks(p, minInternalLinks) == minInternalLinks
}

// MayBeRootURL reports whether NewSiteFromRootPage could accept link.
func MayBeRootURL(link string) bool {
	_, isDirectory := parseDirectoryURL(link)
	return isDirectory
}

func parseDirectoryURL(link string) (site Site, isDirectory bool) {
	site, err := scope.ParseURL(link)
	return site, err == nil && site.Entry.Fragment == "" && scope.ComputePageKey(site.Entry.URL) == site.Key
}
