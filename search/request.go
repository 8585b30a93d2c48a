package search

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
	"webagentd/search/provider"
)

// ListPeriods returns the valid values of SearchRequest.Freshness.
func ListPeriods() []string { return []string{"day", "week", "month", "year"} }

// ValidateRequest validates req independently of any settings.
func ValidateRequest(req api.SearchRequest) error {
	_, err := parseQuery(req)
	return err
}

// parseQuery validates req and normalizes it, so that equivalent searches have the same cache key.
func parseQuery(req api.SearchRequest) (q provider.Query, err error) {
	if utf8.RuneCountInString(req.Query) > api.MaxQueryChars {
		return q, newRequestError("shorten it to its keywords", "the query is longer than %d characters", api.MaxQueryChars)
	}
	q = provider.Query{
		Text:      textutil.SanitizeLine(strings.Join(strings.Fields(req.Query), " ")),
		Count:     cmp.Or(req.Count, api.DefaultCount),
		Freshness: strings.ToLower(strings.TrimSpace(req.Freshness)),
	}
	switch {
	case q.Text == "":
		return q, newRequestError("pass the search terms in query", "the query is empty")
	case q.Count < 1 || q.Count > api.MaxCount:
		return q, newRequestError("omit it to use the default", "count is %d, and must be from 1 to %d", q.Count, api.MaxCount)
	case req.Read < 0 || req.Read > api.MaxCount:
		return q, newRequestError("omit it to get the providers' snippets", "read is %d, and must be from 0 to %d",
			req.Read, api.MaxCount)
	case q.Freshness != "" && !slices.Contains(ListPeriods(), q.Freshness):
		return q, newRequestError("use day, week, month or year", "freshness cannot be %q", textutil.Truncate(req.Freshness, 40))
	}
	if q.Sites, err = parseSites("sites", req.Sites); err != nil {
		return q, err
	}
	q.ExcludeSites, err = parseSites("excludeSites", req.ExcludeSites)
	return q, err
}

func parseSites(field string, inputs []string) ([]provider.Site, error) {
	if len(inputs) > api.MaxSites {
		return nil, newRequestError("a domain includes its subdomains", "%s lists more than %d sites", field, api.MaxSites)
	}
	var sites []provider.Site
	for _, text := range inputs {
		site, err := provider.ParseSite(text)
		if err != nil {
			return nil, newRequestError("give one site per entry, such as go.dev or github.com/golang", "%s: %w", field, err)
		}
		sites = sliceutil.AppendUnique(sites, site)
	}
	return sites, nil
}

func newRequestError(hint, format string, args ...any) error {
	return errcode.Errorf(errcode.InvalidRequest, format, args...).WithHint("%s", hint)
}
