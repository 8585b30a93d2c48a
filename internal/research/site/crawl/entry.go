package crawl

import (
	"context"
	"errors"
	"time"

	"webagentd/fetch/download"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/scope"
)

// maxEntryDelay is the maximum delay that Crawl-delay or Retry-After adds to LoadEntryPage.
const maxEntryDelay = 5 * time.Second

// EntryPage is a site's loaded entry page.
type EntryPage struct {
	// Scope is the requested scope, resolved by the entry's redirects and links.
	Scope scope.Scope
	access.Response
}

// LoadEntryPage loads requested.Entry under the policy in a, with an unconditional request. Its error has a hint.
func (c *Client) LoadEntryPage(ctx context.Context, a access.Settings, requested scope.Scope) (*EntryPage, error) {
	u := *requested.Entry.URL
	u.Fragment = scope.GetHashRoute(&u)
	u.RawFragment = ""
	s := requestSession{Client: c, settings: a, scope: requested.WidenToParent(), maxCrawlDelay: maxEntryDelay}
	load := func() (access.Response, error) {
		if remaining := c.RemainingPause(); remaining > maxEntryDelay {
			return access.Response{}, errcode.Errorf(errcode.Busy, "%s is rate-limited by Retry-After", u.Host).
				WithHint("try again in %s", textutil.FormatDuration(remaining))
		}
		return s.loadPage(ctx, access.Request{URL: &u})
	}
	response, err := load()
	if requested.Entry.GuessedHTTPS && download.IsTLSUnsupported(err) {
		u.Scheme = "http"
		response, err = load()
	}
	if download.GetRetryDelay(err) > 0 {
		response, err = load()
	}
	if err != nil {
		return nil, a.AddSignInHint(ctx, requested.Entry.URL, ExplainEntryError(requested, err))
	}
	return &EntryPage{Scope: requested.Resolve(response.URL, response.Page), Response: response}, nil
}

// ExplainEntryError converts err, if it is a *scope.SkipError for site.Entry, to an error with a code and a hint.
func ExplainEntryError(site scope.Scope, err error) error {
	skip, ok := errors.AsType[*scope.SkipError](err)
	if !ok {
		return err
	}
	target := weburl.Redact(skip.URL.String())
	origin := weburl.GetOrigin(site.Root)
	switch skip.Reason {
	case scope.SkipDisallowed:
		return errcode.Errorf(errcode.Blocked, "the site's robots.txt forbids crawling %s", target).
			WithHint("fetch the pages that you need one by one")
	case scope.SkipOutOfScope:
		return errcode.Errorf(errcode.InvalidRequest, "%s redirects out of its directory, to %s", site.Entry.URL, target).
			WithHint("if that is the site, index it by that URL; if it is a sign-in, see `webagentd key set --help`")
	case scope.SkipSignIn, scope.SkipAction:
		return errcode.Errorf(errcode.Blocked, "%s redirects to a sign-in or sign-out page, %s", site.Entry.URL, target).
			WithHint("save or renew the site's sign-in with `webagentd key set %s`", origin)
	}
	return errcode.Errorf(errcode.InvalidRequest, "the URL contains a password, key or signature, which an index does not store").
		WithHint("save the site's sign-in with `webagentd key set %s`, and index it by its plain URL", origin)
}
