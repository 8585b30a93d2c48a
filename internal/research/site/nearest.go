package site

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

const (
	maxSuggestions = 5
	// minSimilarity is the score below which a page is not suggested, and minSimilarityRatio the same as a fraction of
	// the best score.
	minSimilarity      = 0.4
	minSimilarityRatio = 0.75
	// titleWeight and directoryWeight are below 1, because a moved page usually retains its file name.
	titleWeight     = 0.9
	directoryWeight = 0.15
	maxTrigramBytes = 200
)

// SuggestURLs returns the known URLs that are most similar to missingURL by path or title, from the host's indexes and
// its cached sitemaps and links. It sends no request.
func (v View) SuggestURLs(missingURL string) (suggestions []string) {
	missing, err := scope.ParseURL(missingURL)
	if err != nil {
		return nil
	}
	host := missing.WidenToHost()
	matcher := newURLMatcher(missing.Entry.URL)
	filter := v.settings.NewFilter(missing)
	scores := map[string]float64{}
	urlsByKey := map[string]string{}
	addCandidate := func(u *url.URL, title string) {
		if u == nil || u.Path == missing.Entry.URL.Path {
			return
		}
		score := matcher.computeSimilarity(u, title)
		if score >= minSimilarity && host.Contains(u) && !scope.HasAssetExtension(u) &&
			filter.CheckListedURL(u) == scope.NotSkipped {
			key := scope.ComputePageKey(u)
			scores[key] = max(scores[key], score)
			urlsByKey[key] = u.String()
		}
	}
	v.VisitPages(host, func(meta index.PageMeta) {
		u, _ := url.Parse(meta.URL)
		addCandidate(u, meta.Title)
	})
	v.walkCache.VisitURLs(v.settings, missing.Root, addCandidate)
	keys := slices.SortedFunc(maps.Keys(scores), func(a, b string) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
	for _, key := range keys[:min(len(keys), maxSuggestions)] {
		if scores[key] >= minSimilarityRatio*scores[keys[0]] {
			suggestions = append(suggestions, urlsByKey[key])
		}
	}
	return suggestions
}

// A urlMatcher compares URLs with one URL, by the trigrams of their names and directories.
type urlMatcher struct{ name, directory trigramSet }

func newURLMatcher(u *url.URL) urlMatcher {
	directory, name := splitPageName(u)
	return urlMatcher{name: newTrigramSet(name), directory: newTrigramSet(directory)}
}

// computeSimilarity returns a score from 0 to 1 for the page at u that has title.
func (m urlMatcher) computeSimilarity(u *url.URL, title string) float64 {
	directory, name := splitPageName(u)
	nameScore := max(m.name.computeDiceCoefficient(name), titleWeight*m.name.computeDiceCoefficient(title))
	if nameScore < minSimilarity {
		return 0
	}
	return nameScore * (1 - directoryWeight + directoryWeight*m.directory.computeDiceCoefficient(directory))
}

// splitPageName returns u's directory, and its last segment without a page extension.
func splitPageName(u *url.URL) (directory, name string) {
	fullPath := strings.TrimSuffix(u.Path, "/index.html") + scope.GetHashRoute(u)
	directory, name = path.Split(strings.TrimSuffix(fullPath, "/"))
	if scope.HasPageExtension(name) {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return directory, name
}

type trigramSet []string // the trigrams are sorted

func newTrigramSet(text string) (trigrams trigramSet) {
	paddedText := "  " + strings.Join(scope.SplitWords(text[:min(len(text), maxTrigramBytes)]), "") + " "
	for i := 0; i+3 <= len(paddedText); i++ {
		trigrams = append(trigrams, paddedText[i:i+3])
	}
	slices.Sort(trigrams)
	return slices.Compact(trigrams)
}

func (t trigramSet) computeDiceCoefficient(text string) float64 {
	textTrigrams := newTrigramSet(text)
	sharedCount := 0
	for _, trigram := range textTrigrams {
		if _, found := slices.BinarySearch(t, trigram); found {
			sharedCount++
		}
	}
	return 2 * float64(sharedCount) / float64(len(t)+len(textTrigrams))
}
