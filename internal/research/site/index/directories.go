package index

import (
	"slices"
	"strings"

	"webagentd/internal/research/rank"
	"webagentd/internal/text/terms"
)

// otherDirectoryWeight multiplies the score of a page outside the directories that the query names. A site with several
// products has a directory for each.
const otherDirectoryWeight = 0.7

// newDirectoryWeight returns a function that computes a page's score multiplier. It compares queryTerms with the names
// of the subdirectories of the common ancestor of topMatches.
func newDirectoryWeight(topMatches []Match, queryTerms []rank.IndexTerm) func(PageMeta) float64 {
	var urls []string
	for _, match := range topMatches {
		urls = append(urls, match.URL)
	}
	root := findCommonDirectory(urls)
	matchCounts := map[string]int{}
	countMatches := func(pageURL string) int {
		relative, isBelowRoot := strings.CutPrefix(pageURL, root)
		directory, _, hasDirectory := strings.Cut(relative, "/")
		if !isBelowRoot || !hasDirectory {
			return 0
		}
		if _, isCached := matchCounts[directory]; !isCached {
			matchCounts[directory] = countQueryTerms(directory, queryTerms)
		}
		return matchCounts[directory]
	}
	maxCount := 0
	for _, pageURL := range urls {
		maxCount = max(maxCount, countMatches(pageURL))
	}
	return func(meta PageMeta) float64 {
		if countMatches(meta.URL) < maxCount {
			return otherDirectoryWeight
		}
		return 1
	}
}

// findCommonDirectory returns the longest common prefix of urls that ends with a slash.
func findCommonDirectory(urls []string) string {
	if len(urls) == 0 {
		return ""
	}
	first, last := slices.Min(urls), slices.Max(urls)
	length := 0
	for length < min(len(first), len(last)) && first[length] == last[length] {
		length++
	}
	return first[:strings.LastIndexByte(first[:length], '/')+1]
}

// countQueryTerms returns the number of queryTerms whose stem occurs in directory.
func countQueryTerms(directory string, queryTerms []rank.IndexTerm) (count int) {
	stems := terms.Extract(directory)
	for _, term := range queryTerms {
		if slices.Contains(stems, term.Stem) {
			count++
		}
	}
	return count
}
