package excerpt

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestNormalizedMatchesMapToSourceRanges(t *testing.T) {
	// The lowercase form of İ is shorter in UTF-8, and that of Ⱥ is longer.
	fragments := []string{"a", "B", "İ", "Ⱥ", "針", "’", "“", " ", "\n\n", "\u00a0", "**", "`", "\\_", "[a](https://b.test/a)"}
	generateText := func(t *rapid.T, maxCount int, label string) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 1, maxCount).Draw(t, label), "")
	}
	rapid.Check(t, func(t *rapid.T) {
		searchText := generateText(t, 3, "searchText")
		text := generateText(t, 30, "prefix") + searchText + generateText(t, 30, "suffix")
		expected := normalizeSearchText(searchText)
		matches := findNormalizedMatches(text, span{0, len(text)}, searchText)
		if len(matches) == 0 && expected != "" {
			t.Fatalf("%q has no match in %q", searchText, text)
		}
		for _, match := range matches {
			if actual := normalizeText(text[match.start:match.end]); actual != expected {
				t.Fatalf("the match %v in %q normalizes to %q, expected %q", match, text, actual, expected)
			}
		}
	})
}
