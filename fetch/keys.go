package fetch

import (
	"net/url"
	"slices"
	"strconv"

	"webagentd/fetch/cache"
	"webagentd/fetch/reader"
	"webagentd/internal/base/digest"
	"webagentd/internal/base/weburl"
)

// A cache key is a digest of the inputs that determine a page's content: the network route, the source, its identity
// and the URL. It excludes the network policy, which isVisible checks against each entry's ConnectionLog.

// getCacheKey returns the cache key of the page at u, as read by pageSource.
func (r resolvedRequest) getCacheKey(pageSource source, u *url.URL) cache.Key {
	return r.buildCacheKey(r.Guard.RouteKey(), pageSource, u)
}

func (r resolvedRequest) buildCacheKey(networkKey string, pageSource source, u *url.URL) cache.Key {
	return digest.Of(networkKey, string(pageSource.method), pageSource.identity, strconv.FormatBool(r.Raw), u.String())
}

// getTransientKey returns the key of the memory-only copy that requests with Options.Transient share.
func getTransientKey(key cache.Key) cache.Key { return digest.Of("transient", string(key[:])) }

// getContinuationKey returns the key of the memory-only copy of a no-store page. Only a request with an Offset reads it.
func getContinuationKey(key cache.Key) cache.Key { return digest.Of("continuation", string(key[:])) }

// getProjectKey returns key scoped to o.Project. Without a project it returns the zero Key, which matches nothing.
func (o Options) getProjectKey(key cache.Key) cache.Key {
	if o.Project == "" {
		return cache.Key{}
	}
	return digest.Of("project", o.Project, string(key[:]))
}

// getNamespace returns the search namespace of the pages that sources with this identity read.
func (o Options) getNamespace(identity string) cache.Key {
	return digest.Of(o.Guard.RouteKey(), identity)
}

// listNamespaces returns the search namespaces of all pages in c that a request with o could have read.
func (o Options) listNamespaces(c *cache.Cache) []cache.Key {
	apiIdentities := []string{""}
	for _, site := range reader.Sites {
		apiIdentities = append(apiIdentities, o.APIKeysByVariable[site.KeyVariable])
	}
	if o.Firecrawl != nil {
		apiIdentities = append(apiIdentities, o.Firecrawl.Identity())
	}
	slices.Sort(apiIdentities)
	apiIdentities = slices.Compact(apiIdentities)
	identities := slices.Clone(apiIdentities)
	for _, identity := range apiIdentities {
		for origin, credential := range o.Credentials {
			identities = append(identities, identity+formatCredentialID(origin, credential))
		}
	}
	namespaces := c.ListFormatOneNamespaces(o.Guard, apiIdentities)
	for _, identity := range identities {
		namespace := o.getNamespace(identity)
		namespaces = append(namespaces, namespace, o.getProjectKey(namespace))
	}
	return slices.DeleteFunc(namespaces, func(key cache.Key) bool { return key == cache.Key{} })
}

// isVisible reports whether entry is not nil and o's policy allows the servers that supplied it.
func (o Options) isVisible(entry *cache.Entry) bool {
	return entry != nil && cache.IsVisible(o.Guard, entry.Page.URL, entry.ConnectionLog)
}

// setSecondaryKeys sets the keys by which entry is found other than the requested URL: its final URL and its namespace.
func (r resolvedRequest) setSecondaryKeys(entry *cache.Entry, pageSource source) {
	entry.FinalKey = cache.Key{}
	entry.Namespace = cache.Key{}
	finalURL, err := url.Parse(entry.Page.URL)
	if err != nil || r.link.URL.User != nil {
		return // a page that was read with a password is found only by the URL with that password
	}
	finalKey := r.getCacheKey(pageSource, finalURL)
	namespace := r.getNamespace(pageSource.identity)
	if weburl.HasSecret(r.link.URL) || entry.IsUserSpecific(r.link.URL.RawQuery) {
		// The final URL alone may not authorize access to this page.
		finalKey = r.getProjectKey(finalKey)
		namespace = r.getProjectKey(namespace)
	}
	entry.FinalKey = finalKey
	if !r.Raw && !entry.NeedsBrowser && !r.Transient {
		entry.Namespace = namespace
	}
}
