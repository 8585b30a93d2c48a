package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
)

// This file contains the code shared by the services that resell Google's results.

const (
	googlePageSize = 10

	redirectTimeout        = 3 * time.Second // the timeout for resolving all redirects of one page
	maxConcurrentRedirects = 4
)

var (
	googleSyntax = querySyntax{maxChars: 2000, supportsOperators: true}
	googleOrigin = &url.URL{Scheme: "https", Host: "www.google.com"}

	googleHostPattern = textutil.LazyRegexp(`^(www\.|consent\.)?google\.(com|(com?\.)?[a-z]{2})$`)

	errGoogleBlocked = errors.New("google responded with a CAPTCHA, a consent page or a rate limit")
)

// parseOrganicResults parses a response that lists its results in "organic_results".
func (r httpResponse) parseOrganicResults() (resultPage, error) {
	var body struct {
		Results     rawResultList `json:"organic_results"`
		Information any           `json:"search_information"`
		Parameters  any           `json:"search_parameters"`
	}
	if err := r.decodeBody(&body); err != nil {
		return resultPage{}, err
	}
	return r.parseGooglePage(body.Results, body.Information != nil || body.Parameters != nil)
}

// parseGooglePage calls buildPage with list and isValid, and decodes Google's redirect links. A hit whose target is not
// in its links retains the absolute redirect URL, with isRedirect set.
func (r httpResponse) parseGooglePage(list rawResultList, isValid bool) (resultPage, error) {
	results, err := r.buildPage(list, isValid)
	for i := range results.hits {
		hit := &results.hits[i]
		redirect := parseGoogleRedirect(hit.URL)
		if redirect == nil {
			continue
		}
		if target := findRedirectTarget(redirect, list[i].URL); target != "" {
			hit.URL = target
			continue
		}
		hit.URL = redirect.String()
		hit.isRedirect = true
		hit.displayedURL = parseDisplayedLink(list[i].displayedLink())
	}
	return results, err
}

// parseGoogleRedirect returns link as an absolute URL if it is a /url or /goto redirect of Google's, else nil.
func parseGoogleRedirect(link string) *url.URL {
	u, err := googleOrigin.Parse(link)
	if err != nil || !isGoogleHost(u) || u.Path != "/url" && u.Path != "/goto" {
		return nil
	}
	return u
}

func isGoogleHost(u *url.URL) bool {
	return googleHostPattern().MatchString(strings.ToLower(u.Hostname()))
}

// findRedirectTarget returns the unencrypted target URL in redirect's query or in alternateLink, or "".
func findRedirectTarget(redirect *url.URL, alternateLink string) string {
	for _, candidate := range []string{redirect.Query().Get("url"), redirect.Query().Get("q"), alternateLink} {
		if _, u := parseResultURL(candidate); u != nil && parseGoogleRedirect(candidate) == nil {
			return candidate
		}
	}
	return ""
}

// parseDisplayedLink converts a breadcrumb such as "https://go.dev › doc › faq" to a URL. It returns nil for other
// text that Google shows in that position, such as "20+ comments".
func parseDisplayedLink(text string) *url.URL {
	segments := strings.Split(text, "›")
	site, err := ParseSite(segments[0])
	if err != nil || !strings.Contains(site.Host, ".") {
		return nil
	}
	path := site.Path
	for _, segment := range segments[1:] {
		path += "/" + strings.TrimSpace(segment)
	}
	return &url.URL{Scheme: "https", Host: site.Host, Path: path}
}

// resolveRedirects requests through transport each of hits that has isRedirect set, and replaces its URL with the
// response's Location. It uses at most half of ctx's remaining time, and stops when Google blocks a request.
func resolveRedirects(ctx context.Context, transport http.RoundTripper, hits []rawHit) {
	if transport == nil {
		return
	}
	timeout := redirectTimeout
	if deadline, ok := ctx.Deadline(); ok {
		timeout = min(timeout, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxConcurrentRedirects)
	for i := range hits {
		if !hits[i].isRedirect {
			continue
		}
		group.Go(func() error {
			target, err := fetchRedirectTarget(ctx, transport, hits[i].URL)
			if err == nil {
				hits[i].URL = target
				hits[i].isRedirect = false
			} else if errors.Is(err, errGoogleBlocked) {
				return err
			}
			return nil
		})
	}
	_ = group.Wait() // an unresolved hit still has isRedirect set, and appendHits reports it
}

// fetchRedirectTarget requests redirectURL and returns its Location. It does not request the target.
func fetchRedirectTarget(ctx context.Context, transport http.RoundTripper, redirectURL string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, redirectURL, nil)
	if err != nil {
		return "", err
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	req.Header.Set("User-Agent", version.UserAgent())
	resp, err := transport.RoundTrip(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode == http.StatusForbidden || resp.StatusCode == http.StatusTooManyRequests {
		return "", errGoogleBlocked
	}
	target, err := req.URL.Parse(resp.Header.Get("Location"))
	switch {
	case err != nil || resp.StatusCode/100 != 3 || parseGoogleRedirect(target.String()) != nil:
		return "", fmt.Errorf("no redirect target in a response with status %d", resp.StatusCode)
	case isGoogleHost(target) && (strings.HasPrefix(target.Path, "/sorry") || strings.HasPrefix(target.Host, "consent.")):
		return "", errGoogleBlocked
	}
	withoutTextFragment, _, _ := strings.Cut(target.String(), ":~:")
	return strings.TrimSuffix(withoutTextFragment, "#"), nil
}
