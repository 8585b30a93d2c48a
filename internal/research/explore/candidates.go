package explore

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

// A candidate is a URL that may be read.
type candidate struct {
	url         string
	searchRank  int  // the URL's index in the search results
	mayRender   bool // allows rendering if the page needs a browser and the evidence is not good
	isTopResult bool // the best result by rank and snippet; rendered immediately, with a longer timeout
}

// orderCandidates sorts results by rank, snippet and genre, and demotes source listings and further results of the
// same host.
func (q question) orderCandidates(results []api.Result) []candidate {
	const rankDecay, snippetWeight, sameHostFactor, sourceListingFactor = 0.15, 0.3, 0.7, 0.5
	snippets := make([]string, len(results))
	for i, result := range results {
		snippets[i] = result.Title + "\n" + result.Content
	}
	scores := rank.ScoreBM25(q.Text, snippets)
	maxScore := slices.Max(append(scores, 0))
	priorities := make([]float64, len(results))
	var remaining, orderedCandidates []candidate
	for i, result := range results {
		relativeScore := scores[i] / cmp.Or(maxScore, 1)
		priorities[i] = (1/(1+rankDecay*float64(i)) + snippetWeight*relativeScore) *
			q.computePreference(result.URL, page.InferGenre(result.URL))
		if sourceListingPattern().MatchString(result.URL) {
			priorities[i] *= sourceListingFactor
		}
		remaining = append(remaining, candidate{
			url: weburl.StripTracking(result.URL), searchRank: i,
			mayRender: relativeScore >= 0.5 || i < 3 && (relativeScore > 0 || maxScore == 0),
		})
	}
	for len(remaining) > 0 {
		next := slices.MaxFunc(remaining, func(a, b candidate) int {
			return cmp.Compare(priorities[a.searchRank], priorities[b.searchRank])
		})
		remaining = slices.DeleteFunc(remaining, func(c candidate) bool { return c.searchRank == next.searchRank })
		for _, other := range remaining {
			if extractHost(other.url) == extractHost(next.url) {
				priorities[other.searchRank] *= sameHostFactor
			}
		}
		next.isTopResult = len(orderedCandidates) == 0 && scores[next.searchRank] > 0.8*maxScore
		orderedCandidates = append(orderedCandidates, next)
	}
	return orderedCandidates
}

// sourceListingPattern matches the URL of a source file's listing from Sphinx, rustdoc, Doxygen or Javadoc. A search
// ranks such a page high, because it repeats the documentation's words.
var sourceListingPattern = textutil.LazyRegexp(`^https?://.*(?:/_modules/|\.rs\.html|_source\.html|/src-html/)`)

// computePreference returns a factor around 1 for how well a page at pageURL of this genre suits the question.
func (q question) computePreference(pageURL string, genre page.Genre) float64 {
	factor := 1.0
	switch {
	case sourceListingPattern().MatchString(pageURL):
		return 0.8
	case genre == page.Thread && q.prefersThreads:
		return 1.25
	case genre == page.Thread:
		return 0.85
	case genre == page.Documentation && !q.prefersThreads:
		factor = 1.15
	}
	if q.mentionsHost(pageURL) {
		factor *= 1.1
	}
	return factor
}

// mentionsHost reports whether the question contains a label of pageURL's host, which indicates a primary source.
func (q question) mentionsHost(pageURL string) bool {
	labels := strings.FieldsFunc(extractHost(pageURL), func(r rune) bool { return r == '.' || r == '-' })
	return len(labels) > 1 && slices.ContainsFunc(q.keywords, func(keyword string) bool {
		word := strings.ToLower(keyword)
		return slices.ContainsFunc(labels[:len(labels)-1], func(label string) bool {
			return label == word || len(word) >= 4 && strings.HasPrefix(label, word) && len(label) <= len(word)+7
		})
	})
}

// extractHost returns the host name of pageURL in lower case, without "www.".
func extractHost(pageURL string) string {
	u, err := url.Parse(pageURL)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(strings.ToLower(u.Hostname()), "www.")
}
