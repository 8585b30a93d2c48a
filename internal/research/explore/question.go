package explore

import (
	"net/url"
	"slices"
	"strings"
	"sync"

	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/rank"
	"webagentd/internal/text/terms"
	"webagentd/ipc/api"
	"webagentd/search"
)

// A question is a parsed api.Question. Its Text and Hints have no private links, and no secrets of other URLs.
type question struct {
	rank.Query
	keywords       []string // extractKeywords of Text
	links          []string // distinct, without tracking parameters
	isReadRequest  bool     // the question only requests the content of its links
	isEnumeration  bool     // the question satisfies rank.IsEnumerationQuery
	prefersThreads bool     // the question quotes an error or matches experiencePattern
}

var experiencePattern = textutil.LazyRegexp(`(?i)\b(?:experiences?|opinions?|anyone|anybody|people|real[- ]world|in practice|` +
	`worth it|pros and cons|complaints?|regrets?|lessons learned|workarounds?|forums?|discussions?|community|reddit|` +
	`hacker news|stack ?overflow|(?:users|developers|others) (?:say|think|report|feel))\b`)

func newQuestion(query rank.Query) question {
	return question{Query: query, keywords: extractKeywords(query.Text)}
}

// parseQuestion separates the links of input from its text. isPrivate reports the URLs that no search may contain.
func parseQuestion(input api.Question, isPrivate func(*url.URL) bool) question {
	links, rest := extractLinks(input.Query, isPrivate)
	var hints []string
	for _, term := range input.Terms {
		_, hint := extractLinks(term, func(*url.URL) bool { return true })
		hints = append(hints, weburl.Redact(hint))
	}
	q := newQuestion(excerpt.NewQuery(textutil.SanitizeLine(weburl.Redact(rest)), hints))
	q.links = links
	q.isEnumeration = rank.IsEnumerationQuery(q.Text)
	q.isReadRequest = len(links) > 0 && len(q.Hints) == 0 && isReadRequest(q.Text)
	q.prefersThreads = rank.QuotesError(q.Text) || experiencePattern().MatchString(q.Text)
	return q
}

// readRequestTerms are the only terms that a read request may contain: verbs such as "summarize" and nouns such as
// "page".
var readRequestTerms = sync.OnceValue(func() []string {
	return terms.Extract(`read open fetch get show give tell look check see view visit go over out up extract return print
		explain describe summarise summarize summary sum overview recap digest gist tl;dr tldr say cover main key point
		idea takeaway brief briefly short quick quickly full whole entire all please thanks following link url page
		webpage site website article post blog document doc content text paper pdf file readme repo repository video
		transcript thread issue section one two compare difference between`)
})

func isReadRequest(text string) bool {
	return !slices.ContainsFunc(terms.Extract(text), func(term string) bool { return !slices.Contains(readRequestTerms(), term) })
}

// maxSearchChars and maxSearchWords limit a search query, since providers reject or truncate longer ones.
const (
	maxSearchChars = 380
	maxSearchWords = 24
)

// buildSearchQuery returns q.Text, or its keywords if it exceeds maxSearchChars.
func (q question) buildSearchQuery() string {
	if textutil.TakePrefix(q.Text, maxSearchChars) != q.Text {
		return textutil.TakePrefix(strings.Join(q.keywords, " "), maxSearchChars)
	}
	return q.Text
}

// buildHintQuery returns the question's main keywords, which name the product, followed by the keywords of its hints.
func (q question) buildHintQuery() string {
	const maxQuestionKeywords = 8
	keywords := selectDistinctiveWords(q.keywords, maxQuestionKeywords)
	for _, keyword := range extractKeywords(q.HintText()) {
		keyword = strings.TrimLeft(keyword, "-") // a leading minus would exclude the word
		keywords = sliceutil.AppendUnique(keywords, keyword)
	}
	return textutil.TakePrefix(strings.Join(keywords, " "), maxSearchChars)
}

// A plannedSearch is a query with the number of results to request.
type plannedSearch struct {
	query         string
	resultCount   int
	maxConfidence float64 // a follow-up search is sent only while the confidence is below this
	omitsHints    bool    // the search repeats the first one without the hints
}

// buildFirstQuery returns the query of the first search, which includes the hints.
func (q question) buildFirstQuery() string {
	if len(q.Hints) > 0 {
		return q.buildHintQuery()
	}
	return q.buildSearchQuery()
}

// planFollowUps returns the searches to try after the first: the question without its hints, the keywords, and then
// fewer keywords with a page type. If the first search hasMoreResults, the keywords are sent even if they equal its
// query.
func (q question) planFollowUps(hasMoreResults bool, stopThreshold float64) (searches []plannedSearch) {
	if !strings.EqualFold(q.buildFirstQuery(), q.buildSearchQuery()) {
		searches = append(searches, plannedSearch{
			query: q.buildSearchQuery(), resultCount: searchResultCount, maxConfidence: stopThreshold, omitsHints: true,
		})
	}
	if len(q.keywords) == 0 {
		return searches
	}
	keywordQuery := textutil.TakePrefix(strings.Join(q.keywords, " "), maxSearchChars)
	if hasMoreResults {
		searches = append(searches, plannedSearch{query: keywordQuery, resultCount: api.MaxCount, maxConfidence: stopThreshold})
	} else if !strings.EqualFold(keywordQuery, q.buildSearchQuery()) {
		searches = append(searches,
			plannedSearch{query: keywordQuery, resultCount: searchResultCount, maxConfidence: goodEvidenceThreshold})
	}
	if len(q.Hints) > 0 {
		return searches
	}
	pageKind := " documentation"
	if q.prefersThreads {
		pageKind = " discussion"
	}
	broadQuery := textutil.TakePrefix(strings.Join(selectDistinctiveWords(q.keywords, 4), " ")+pageKind, maxSearchChars)
	if !strings.EqualFold(broadQuery, q.buildSearchQuery()) {
		searches = append(searches,
			plannedSearch{query: broadQuery, resultCount: searchResultCount, maxConfidence: minEvidenceThreshold})
	}
	return searches
}

// localValuePattern matches values of the caller's machine, which no page contains: paths, addresses, line numbers, ids.
var localValuePattern = textutil.LazyRegexp(
	`^(?:[~.]*/|[A-Za-z]:\\)|^0x[0-9a-fA-F]{6,}$|^[0-9a-f-]{16,}$|:\d+(?::\d+)?$|^\d{4}-\d\d-\d\d`,
)

// extractKeywords returns the distinct content words of text, as written.
func extractKeywords(text string) []string {
	var keywords []string
	for word := range strings.FieldsSeq(search.RemoveTokens(text)) { // a token may be recognizable only by its label
		word = strings.TrimRight(strings.Trim(word, "\"'`“”‘’()[]{}<>,;:!?？"), ".")
		if len(keywords) < maxSearchWords && terms.HasContentWord(word) && !localValuePattern().MatchString(word) &&
			!slices.Contains(keywords, word) {
			keywords = append(keywords, word)
		}
	}
	return keywords
}

// selectDistinctiveWords returns at most count of words, in their original order. It prefers names and identifiers, and then
// long words.
func selectDistinctiveWords(words []string, count int) []string {
	priority := func(word string) int {
		if word != strings.ToLower(word) || strings.ContainsAny(word, "._-:0123456789") {
			return 100 + len(word)
		}
		return len(word)
	}
	sorted := slices.SortedStableFunc(slices.Values(words), func(a, b string) int { return priority(b) - priority(a) })
	selectedWords := sorted[:min(count, len(sorted))]
	return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !slices.Contains(selectedWords, word) })
}
