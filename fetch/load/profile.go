package load

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"runtime"
	"slices"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/net/http/httpguts"

	"webagentd/fetch/convert/html"
	"webagentd/internal/base/version"
)

const (
	maxProfiles = 1024
	profileTTL  = 24 * time.Hour

	acceptMarkdown = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,application/xml;q=0.8,*/*;q=0.7"
	acceptHTML     = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
)

// errConvertedByCDN rejects Markdown that a CDN generated from the page, because it lacks the page's anchors.
var errConvertedByCDN = errors.New("a CDN converted the page to Markdown")

// requestProfile selects the request headers for a host. The zero value sends Chrome's headers and prefers Markdown.
type requestProfile struct {
	usesProductUserAgent bool
	// htmlOnly is set for a host that responds to a request for Markdown with an error or errConvertedByCDN.
	htmlOnly bool
	// errorsIgnoreAccept is set once a retry for HTML returned the same error status, so later errors are not retried.
	errorsIgnoreAccept bool
}

// profileCache stores the requestProfile of the last successful request to each host.
type profileCache struct {
	byHost *lru.Cache[string, cachedProfile]
}

type cachedProfile struct {
	profile   requestProfile
	expiresAt time.Time
}

func newProfileCache() profileCache {
	byHost, _ := lru.New[string, cachedProfile](maxProfiles) // lru.New fails only for a size of 0
	return profileCache{byHost: byHost}
}

func (c profileCache) get(u *url.URL) requestProfile {
	if cached, ok := c.byHost.Get(u.Host); ok && time.Now().Before(cached.expiresAt) {
		return cached.profile
	}
	return requestProfile{usesProductUserAgent: requiresProductUserAgent(u)}
}

func (c profileCache) put(u *url.URL, profile requestProfile) {
	c.byHost.Add(u.Host, cachedProfile{profile: profile, expiresAt: time.Now().Add(profileTTL)})
}

// wikimediaDomains require automated clients to send an identifying User-Agent.
var wikimediaDomains = []string{
	"wikipedia.org", "wikimedia.org", "wikidata.org", "wiktionary.org", "wikibooks.org", "wikisource.org",
	"wikiquote.org", "wikiversity.org", "wikivoyage.org", "wikinews.org", "wikifunctions.org", "mediawiki.org",
}

// requiresProductUserAgent reports whether u's host must never receive a browser's User-Agent.
func requiresProductUserAgent(u *url.URL) bool {
	host := "." + u.Hostname()
	return strings.Contains(host, ".api.") ||
		slices.ContainsFunc(wikimediaDomains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) })
}

// buildHeader returns the request header for n.currentURL under n.profile.
func (n *redirectFollower) buildHeader() http.Header {
	header := http.Header{"User-Agent": {version.UserAgent()}}
	if !n.task.AsCrawler && !n.profile.usesProductUserAgent {
		header = newChromeHeader()
	}
	header.Set("Accept-Encoding", "gzip, deflate, br, zstd")
	header.Set("Accept", acceptHTML)
	if n.prefersMarkdown() {
		header.Set("Accept", acceptMarkdown)
	}
	if n.noCache {
		header.Set("Cache-Control", "no-cache")
	}
	if n.validators.Match(n.currentURL) {
		if n.validators.ETag != "" {
			header.Set("If-None-Match", n.validators.ETag)
		}
		if n.validators.LastModified != "" {
			header.Set("If-Modified-Since", n.validators.LastModified)
		}
	}
	return header
}

// newChromeHeader returns the fields that Chrome sends for a URL typed into its address bar.
func newChromeHeader() http.Header {
	platform := "X11; Linux x86_64"
	if runtime.GOOS == "darwin" {
		platform = "Macintosh; Intel Mac OS X 10_15_7"
	}
	userAgent := "Mozilla/5.0 (" + platform + ") AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"
	return http.Header{
		"User-Agent":                {userAgent},
		"Accept-Language":           {"en-US,en;q=0.9"},
		"Upgrade-Insecure-Requests": {"1"},
		"Sec-Fetch-Dest":            {"document"},
		"Sec-Fetch-Mode":            {"navigate"},
		"Sec-Fetch-Site":            {"none"},
		"Sec-Fetch-User":            {"?1"},
	}
}

func (n *redirectFollower) prefersMarkdown() bool {
	return !n.isRaw && !n.task.AsCrawler && !n.skipConversion && !n.profile.htmlOnly
}

func isMarkdown(header http.Header) bool {
	return strings.Contains(header.Get("Content-Type"), "markdown")
}

func variesByAccept(header http.Header) bool {
	return httpguts.HeaderValuesContainsToken(header.Values("Vary"), "Accept")
}

// requestWithRetries requests n.currentURL, and retries with another profile if the response indicates that the
// User-Agent or Accept header caused a failure.
func (n *redirectFollower) requestWithRetries(ctx context.Context) attemptResult {
	profiles := n.task.loader.profileCache
	initialProfile := profiles.get(n.currentURL)
	n.profile = initialProfile
	result := n.requestOnce(ctx)
	if n.mayBeUserAgentBlock(result) {
		result = n.retryWithOtherUserAgent(ctx, result)
	}
	if n.prefersMarkdown() && n.mayBeAcceptFailure(result) {
		result = n.retryForHTML(ctx, result)
	}
	if n.profile != initialProfile {
		profiles.put(n.currentURL, n.profile)
	}
	return result
}

func (n *redirectFollower) mayBeUserAgentBlock(result attemptResult) bool {
	if n.task.AsCrawler || requiresProductUserAgent(n.currentURL) {
		return false
	}
	// A 403 for an authenticated request concerns the credential, and a retry could lock the account.
	isAnonymous := n.currentURL.User == nil && n.authenticator == nil
	return isInterstitial(result.err, html.BotChallenge) || result.Status == http.StatusForbidden && isAnonymous
}

// retryWithOtherUserAgent repeats firstAttempt, which was blocked, with the other of Chrome's and webagentd's
// User-Agent, because some bot checks apply only to one. It restores n.profile if the retry is also blocked.
func (n *redirectFollower) retryWithOtherUserAgent(ctx context.Context, firstAttempt attemptResult) attemptResult {
	n.profile.usesProductUserAgent = !n.profile.usesProductUserAgent
	secondAttempt := n.requestOnce(ctx)
	if secondAttempt.Status != 0 && !n.mayBeUserAgentBlock(secondAttempt) {
		return secondAttempt
	}
	n.profile.usesProductUserAgent = !n.profile.usesProductUserAgent
	if NeedsBrowser(secondAttempt.err) && !NeedsBrowser(firstAttempt.err) {
		return secondAttempt
	}
	return firstAttempt
}

// mayBeAcceptFailure reports whether the preference for Markdown in the Accept header may have caused result.
func (n *redirectFollower) mayBeAcceptFailure(result attemptResult) bool {
	switch result.Status {
	case http.StatusOK:
		isEmptyMarkdown := result.err == nil && isMarkdown(result.Header) && result.converted.Content == ""
		return errors.Is(result.err, errConvertedByCDN) || result.converted.HasUnexpandedDirectives ||
			isEmptyMarkdown && variesByAccept(result.Header)
	case http.StatusNotAcceptable, http.StatusUnsupportedMediaType:
		return true
	case http.StatusBadRequest, http.StatusNotFound, http.StatusInternalServerError, http.StatusNotImplemented,
		http.StatusBadGateway:
		return !n.profile.errorsIgnoreAccept || isMarkdown(result.Header) || variesByAccept(result.Header)
	}
	return false
}

// retryForHTML repeats the request without the preference for Markdown. If that fails with the same status, it returns
// firstAttempt, whose body may be Markdown.
func (n *redirectFollower) retryForHTML(ctx context.Context, firstAttempt attemptResult) attemptResult {
	n.profile.htmlOnly = true
	secondAttempt := n.requestOnce(ctx)
	hasSameError := secondAttempt.Status == firstAttempt.Status && firstAttempt.Status != http.StatusOK
	if hasSameError || secondAttempt.Status == 0 && !errors.Is(firstAttempt.err, errConvertedByCDN) {
		n.profile.htmlOnly = false
		n.profile.errorsIgnoreAccept = secondAttempt.Status != 0
		return firstAttempt
	}
	return secondAttempt
}
