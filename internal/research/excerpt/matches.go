package excerpt

import (
	"fmt"
	"slices"
	"sort"
	"strings"

	"webagentd/internal/base/textutil"
)

// maxMatches is the maximum number of matches that one reply counts.
const maxMatches = 10000

// maxVariants is the maximum number of inexact matches that are listed with the exact ones, if the search text has
// uppercase letters or markup. Above it, only exact matches are listed.
const maxVariants = 20

// findMatches returns the matches of searchText in the span within of text that start at the byte offset from or later,
// in page order. They include variants, which differ from searchText in case, spacing or markup.
func findMatches(text string, within span, from int, searchText string) (matches []span, caveats []string) {
	exactMatches, variants := findExactAndVariants(text, within, searchText)
	listsVariants := true
	switch normalized := normalizeText(searchText); {
	case len(variants) == 0:
	case len(exactMatches) == 0:
		caveats = []string{"No match is exact: these differ in case, spacing or markup."}
	case normalized != searchText && len(variants) > maxVariants:
		listsVariants = false
		caveats = []string{fmt.Sprintf("Only exact matches are listed. At least %d more differ in case, spacing or markup: "+
			"find %q to list all.", len(variants), textutil.Truncate(normalized, 100))}
	}
	if from > within.start {
		exactMatches, variants = findExactAndVariants(text, span{from, within.end}, searchText)
	}
	if !listsVariants {
		return exactMatches, caveats
	}
	matches = slices.Concat(exactMatches, variants)
	slices.SortFunc(matches, func(a, b span) int { return a.start - b.start })
	return matches[:min(len(matches), maxMatches)], caveats
}

// findExactAndVariants returns the exact matches of searchText in the span within of text, and the normalized matches
// that overlap none of them.
func findExactAndVariants(text string, within span, searchText string) (exactMatches, variants []span) {
	exactMatches = findExactMatches(text, within, searchText)
	variants = slices.DeleteFunc(findNormalizedMatches(text, within, searchText), func(variant span) bool {
		next := sort.Search(len(exactMatches), func(i int) bool { return exactMatches[i].end > variant.start })
		return next < len(exactMatches) && exactMatches[next].start < variant.end
	})
	return exactMatches, variants
}

func findExactMatches(text string, within span, searchText string) []span {
	var matches []span
	for at := within.start; len(matches) < maxMatches && searchText != ""; {
		i := strings.Index(text[at:within.end], searchText)
		if i < 0 {
			break
		}
		at += i + len(searchText)
		matches = append(matches, span{at - len(searchText), at})
	}
	return matches
}

// findNormalizedMatches compares searchText with the span within of text after normalizeText, and returns the matches
// as ranges of text.
func findNormalizedMatches(text string, within span, searchText string) []span {
	n := newNormalizer(text[within.start:within.end])
	normalizedText := n.readAll()
	matches := findExactMatches(normalizedText, span{0, len(normalizedText)}, normalizeSearchText(searchText))
	n.reset()
	for i, match := range matches {
		first := n.findSourceRune(match.start)
		last := n.findSourceRune(match.end - 1)
		matches[i] = span{within.start + first.start, within.start + last.end}
	}
	return matches
}

// normalizeSearchText applies normalizeText to searchText, but preserves its surrounding spaces, so that " id " matches
// a whole word. It returns "" if searchText contains only spaces and markup.
func normalizeSearchText(searchText string) string {
	if normalized := normalizeText(searchText); strings.TrimSpace(normalized) != "" {
		return normalized
	}
	return ""
}
