// Package access contains one request's network settings, and sends the HTTP requests that walks, crawls and
// revalidation have in common.
package access

import (
	"context"
	"net/url"

	"webagentd/fetch"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/scope"
)

// Settings is one request's settings and the fetch service that applies them.
type Settings struct {
	fetch.Options
	Fetcher *fetch.Service
	// CredentialProjects maps each origin in Credentials to the project that its headers were saved for, or to "".
	CredentialProjects map[string]string
	// WorkingDir is the directory whose manifests and lockfiles select one of a site's versions, or "".
	WorkingDir string
	// IsSandboxed is true if the request is from a sandboxed command, whose policy may be narrower than its project's.
	IsSandboxed bool
	Renew       RenewFunc
	// OnFetch, if not nil, is called with each result that a walk gets from Fetcher, including a cache hit.
	OnFetch func(context.Context, fetch.Result)
}

// RenewFunc returns the same caller's current Settings, for work that outlives its request. If err is nil, call release
// when done.
type RenewFunc func(ctx context.Context) (_ context.Context, current Settings, release func(), err error)

// CanContactSites reports whether a permits direct requests. It is false if Firecrawl is the only fetch backend.
func (a Settings) CanContactSites() bool { return a.Firecrawl == nil || a.Firecrawl.HasFallback }

// IsAllowListed reports whether the user allow-listed u's host, which is then probably a development server.
func (a Settings) IsAllowListed(ctx context.Context, u *url.URL) bool {
	return a.Guard.CheckURL(ctx, u) == nil && a.Guard.IsAllowListed(ctx, u)
}

// Identity is the network route and the saved-headers entry that a site is requested with. It excludes the header
// values, so it is unchanged when a cookie is renewed.
type Identity struct {
	Route             string `json:"route"` // the result of guard.Guard.RouteKey
	SignedIn          bool   `json:"signedIn,omitempty"`
	CredentialProject string `json:"credentialProject,omitempty"` // the origin's entry in Settings.CredentialProjects
}

// Identity returns the identity with which a requests pages from u's origin.
func (a Settings) Identity(u *url.URL) Identity {
	origin := weburl.GetOrigin(u)
	return Identity{
		Route:             a.Guard.RouteKey(),
		SignedIn:          len(a.Credentials[origin]) > 0,
		CredentialProject: a.CredentialProjects[origin],
	}
}

// CredentialDigest returns a digest of the saved headers for u's origin, or "" if there are none.
func (a Settings) CredentialDigest(u *url.URL) string { return a.Credentials[weburl.GetOrigin(u)].ID() }

// NewFilter returns the link filter for site, which depends on whether its requests carry a credential.
func (a Settings) NewFilter(site scope.Scope) scope.Filter {
	return scope.Filter{SignedIn: a.Identity(site.Root).SignedIn || site.Entry.URL.User != nil}
}
