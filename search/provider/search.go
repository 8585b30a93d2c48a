package provider

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

// Size limits for the results of one page.
const (
	MaxTitleChars   = 300
	MaxSnippetChars = 700
	maxPageHits     = 100
)

// pageRequest is the request for one page of results.
type pageRequest struct {
	Query                       // Text is adapted to the service's syntax, and Count is at most its page size
	textWithoutOperators string // Text without the added site: operators
	offset               int    // the number of results to skip: 0 or the page size
}

// resultPage is one page of an adapter's results, with their text not yet cleaned.
type resultPage struct {
	hits    []rawHit
	caveats []string
}

// rawHit is a Hit before its URL is validated and its text is cleaned.
type rawHit struct {
	Hit
	isRedirect   bool     // URL is an opaque redirect, so it does not identify the result's site
	displayedURL *url.URL // the site of a redirect as the service displays it, or nil
}

// Search sends q through client and returns the hits that pass q's site filters. An empty result is not an error. Pass
// an error to backend.Classify: its Kind determines retry, fallback and cooldown.
func (s *Spec) Search(ctx context.Context, client Client, q Query) (ResultSet, error) {
	var resultSet ResultSet
	req, isTruncated := s.syntax.buildRequest(q)
	if isTruncated {
		resultSet.addCaveat("the query was truncated to the length limit of %s", s.Name)
	}
	if s.pageSize > 0 {
		req.Count = min(q.Count, s.pageSize)
	}
	firstPage, err := s.fetchResolvedPage(ctx, client, req)
	if err != nil {
		return ResultSet{}, s.classifyKeylessRefusal(client, err)
	}
	filteredCount := s.appendHits(&resultSet, firstPage, q)
	if len(firstPage.hits) > 0 && len(resultSet.Hits)+filteredCount == 0 {
		return ResultSet{}, backend.Failf(backend.BadResponse, "none of its results has an http or https URL")
	}
	if s.pageSize > 0 && q.Count > s.pageSize && len(firstPage.hits) >= s.pageSize && len(resultSet.Hits) < q.Count {
		req.offset = s.pageSize
		secondPage, err := s.fetchSecondPage(ctx, client, req)
		resultSet.SecondPageFailure = backend.Classify(err)
		if err != nil {
			resultSet.addCaveat("results may be incomplete: the second page from %s failed: %s", s.Name,
				resultSet.SecondPageFailure.Reason)
		}
		filteredCount += s.appendHits(&resultSet, secondPage, q)
	}
	if filteredCount > 0 && len(resultSet.Hits) < q.Count {
		resultSet.addCaveat("results may be incomplete: the site filters removed %d from %s", filteredCount, s.Name)
	}
	return resultSet, nil
}

// classifyKeylessRefusal converts err to a rate limit if it is a key or credit error and client uses a free tier.
// Otherwise the cooldown would last until the key changes, and there is no key.
func (s *Spec) classifyKeylessRefusal(client Client, err error) error {
	isFreeTier := client.Key == "" && (!s.IsKeyOptional || s.KeylessEndpoint != "")
	if kind := backend.Classify(err).Kind; isFreeTier && (kind == backend.InvalidKey || kind == backend.QuotaExceeded) {
		return &backend.Failure{Kind: backend.RateLimited, Reason: "keyless access was refused", RetryAfter: backend.MaxCooldown}
	}
	return err
}

// fetchSecondPage sends req through client with half of ctx's remaining time, so that the first page can be returned
// after a timeout.
func (s *Spec) fetchSecondPage(ctx context.Context, client Client, req pageRequest) (resultPage, error) {
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Until(deadline)/2)
		defer cancel()
	}
	return s.fetchResolvedPage(ctx, client, req)
}

// fetchResolvedPage sends req through client, and returns at most maxPageHits hits with their redirects resolved where
// possible.
func (s *Spec) fetchResolvedPage(ctx context.Context, client Client, req pageRequest) (resultPage, error) {
	results, err := s.fetchPage(ctx, client, req)
	if err != nil {
		return resultPage{}, err
	}
	results.hits = results.hits[:min(len(results.hits), maxPageHits)]
	resolveRedirects(ctx, client.RedirectTransport, results.hits)
	return results, nil
}

// appendHits appends the valid hits in results to resultSet, and returns how many q's site filters removed.
func (s *Spec) appendHits(resultSet *ResultSet, results resultPage, q Query) (filteredCount int) {
	for _, caveat := range results.caveats {
		resultSet.addCaveat("%s", caveat)
	}
	for _, hit := range results.hits {
		rawURL, u := parseResultURL(hit.URL)
		if u == nil {
			continue
		}
		title := cmp.Or(s.cleanText(hit.Title, MaxTitleChars), u.Hostname())
		matchesFilters := q.matchesSiteFilters(u)
		if hit.isRedirect {
			resultSet.addCaveat("%s returned Google redirect links that could not be resolved: "+
				"their sites are known only from the displayed link, if there is one", s.Name)
			matchesFilters = q.matchesDisplayedURL(hit.displayedURL)
			if hit.displayedURL != nil {
				title = textutil.Truncate(hit.displayedURL.Host+": "+title, MaxTitleChars)
			}
		}
		if !matchesFilters {
			filteredCount++
			continue
		}
		resultSet.Hits = append(resultSet.Hits,
			Hit{Title: title, URL: rawURL, Snippet: s.cleanText(hit.Snippet, MaxSnippetChars)})
	}
	return filteredCount
}

// parseResultURL parses raw as an http or https URL, and returns nil for anything else. The returned text is raw, or
// its normalized form if raw contains characters that need escaping.
func parseResultURL(raw string) (string, *url.URL) {
	scheme, _, _ := strings.Cut(strings.ToLower(strings.TrimSpace(raw)), "://")
	if scheme != "http" && scheme != "https" || len(raw) > api.MaxURLChars {
		return "", nil
	}
	u, err := weburl.Parse(raw, nil)
	if err != nil {
		return "", nil
	}
	if raw != textutil.SanitizeLine(raw) || strings.ContainsAny(raw, ` \<>"`) {
		return u.String(), u
	}
	return raw, u
}

func (s *Spec) cleanText(raw string, limit int) string {
	const maxRawCharsPerChar = 4 // allows for markup and white space that are removed below
	raw = textutil.Truncate(raw, limit*maxRawCharsPerChar)
	if s.stripMarkup != nil {
		raw = s.stripMarkup(raw)
	}
	return textutil.Truncate(textutil.SanitizeLine(raw), limit)
}

func (resultSet *ResultSet) addCaveat(format string, args ...any) {
	if caveat := fmt.Sprintf(format, args...); !slices.Contains(resultSet.Caveats, caveat) {
		resultSet.Caveats = append(resultSet.Caveats, caveat)
	}
}
