// Package excerpt selects the part of a page that a fetch returns: its start, the text at an offset, one section, the
// outline, the matches of a text, or the passages that answer a query.
package excerpt

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/research/rank"
	"webagentd/internal/text/document"
	"webagentd/ipc/api"
)

// A viewResult is the result of applying an api.View to a page.
type viewResult struct {
	content    string
	nextOffset int
	caveats    []string
}

// BuildReply applies view to p. fragment, from the URL, selects a section unless view selects something else.
func BuildReply(p *page.Page, view api.View, fragment string) (*api.FetchReply, error) {
	return BuildRankedReply(context.Background(), rank.Ranker{}, p, view, fragment)
}

// BuildRankedReply is like BuildReply, but ranks the passages of p for view.Query with ranker.
func BuildRankedReply(
	ctx context.Context, ranker rank.Ranker, p *page.Page, view api.View, fragment string,
) (*api.FetchReply, error) {
	if err := ValidateView(view); err != nil {
		return nil, err
	}
	l := getLayout(p)
	result, err := l.applyView(ctx, ranker, p, view, fragment)
	if err != nil {
		return nil, err
	}
	return &api.FetchReply{
		URL: p.URL, Title: p.Title, Author: p.Author, Date: p.Date, Canonical: p.CanonicalURL, Language: p.Language,
		Content: result.content, TotalChars: l.charCount, NextOffset: result.nextOffset,
		Images: p.Images, Method: p.Method, Caveats: slices.Concat(p.Caveats.Texts(), result.caveats),
	}, nil
}

func (l *pageLayout) applyView(
	ctx context.Context, ranker rank.Ranker, p *page.Page, view api.View, fragment string,
) (viewResult, error) {
	if selectsByKeyPath(p, view) {
		return l.applyByKeys(ctx, ranker, p, view)
	}
	if selectsBySymbol(p, view) {
		return l.applyBySymbols(ctx, ranker, p, view)
	}
	if l.IsTruncated && (view.Outline || view.Section != "") {
		return viewResult{}, errcode.Errorf(errcode.TooLarge, "the page has more than %d headings, paragraphs and rows, too many for an outline or a section", document.MaxBlocks).
			WithHint("use query, find or offset")
	}
	limit := ResolveLimit(view.MaxChars)
	within := span{0, len(l.Text)}
	if view.Section != "" {
		var err error
		if within, err = l.findSection(view.Section); err != nil {
			return viewResult{}, err
		}
	}
	switch {
	case strings.TrimSpace(view.Query) != "":
		return l.selectPassages(ctx, ranker, p, within, NewQuery(view.Query, view.Terms), limit), nil
	case view.Find != "":
		return l.findText(within, view.Find, view.Offset, limit, l.findHeadingPaths)
	case view.Outline:
		return l.formatOutline(within, view.Offset, limit)
	case view.Section == "" && fragment != "":
		return l.readFragment(fragment, view.Offset, limit)
	case view.Section == "" && view.Offset == 0 && limit == api.DefaultMaxChars:
		return l.defaultResult()
	}
	return l.readSpan(within, view.Offset, limit)
}

// unlimitedChars is the limit for a maxChars of 0. It exceeds the size of any page.
const unlimitedChars = 1 << 28

// ResolveLimit returns the character limit for a request's maxChars.
func ResolveLimit(maxChars *int) int {
	switch {
	case maxChars == nil:
		return api.DefaultMaxChars
	case *maxChars == 0:
		return unlimitedChars
	}
	return min(*maxChars, unlimitedChars)
}

// ValidateView returns an error if view is invalid for every page, so that a caller can check before it downloads.
func ValidateView(view api.View) error {
	hasQuery := strings.TrimSpace(view.Query) != ""
	switch {
	case view.MaxChars != nil && *view.MaxChars < 0:
		return errcode.Errorf(errcode.InvalidRequest, "maxChars is %d, and cannot be negative", *view.MaxChars).
			WithHint("leave it out for %d characters, or send 0 for no limit", api.DefaultMaxChars)
	case view.Offset < 0:
		return errcode.Errorf(errcode.InvalidRequest, "offset is %d, and cannot be negative", view.Offset).
			WithHint("send the nextOffset of an earlier reply")
	case hasQuery && (view.Find != "" || view.Outline), view.Find != "" && view.Outline:
		return errcode.Errorf(errcode.InvalidRequest, "only one of query, find and outline may be given").
			WithHint("send one request for each; the page is downloaded once")
	case !hasQuery && len(view.Terms) > 0:
		return errcode.Errorf(errcode.InvalidRequest, "terms needs a query").
			WithHint("add the question as query, or use find to look for one exact text")
	case hasQuery && view.Offset > 0:
		return errcode.Errorf(errcode.InvalidRequest, "offset cannot be combined with query, which looks at the whole page").
			WithHint("raise maxChars for more passages, or narrow the query with section")
	case max(countChars(view.Query), countChars(view.Find), countChars(view.Section)) > api.MaxQueryChars:
		return errcode.Errorf(errcode.InvalidRequest, "query, find and section may each have at most %d characters", api.MaxQueryChars).
			WithHint("keep the part that matters")
	}
	return ValidateTerms(view.Terms)
}

func countChars(text string) int { return utf8.RuneCountInString(text) }
