package rank

import (
	"cmp"
	"slices"
)

// SortByRelevance reorders the result of Select. Excerpts are grouped by document and then by section, and the groups
// are sorted by probability per character. Each section's excerpts stay in page order.
func SortByRelevance(excerpts []Excerpt) (sorted []Excerpt) {
	for _, ofDocument := range groupByDensity(excerpts, func(e Excerpt) *MatchedDocument { return e.Source }) {
		sections := groupByDensity(ofDocument, func(e Excerpt) int { return e.sortSection })
		sorted = append(sorted, slices.Concat(sections...)...)
	}
	return sorted
}

// groupSmoothingChars is added to each group's size, which reduces the density advantage of short groups.
const groupSmoothingChars = 500

// groupByDensity groups excerpts by key, in descending order of probability per character.
func groupByDensity[K comparable](excerpts []Excerpt, key func(Excerpt) K) [][]Excerpt {
	var groups [][]Excerpt
	indexes := map[K]int{}
	for _, e := range excerpts {
		index, found := indexes[key(e)]
		if !found {
			index = len(groups)
			indexes[key(e)] = index
			groups = append(groups, nil)
		}
		groups[index] = append(groups[index], e)
	}
	density := func(group []Excerpt) float64 {
		probability := 0.0
		size := groupSmoothingChars
		for _, e := range group {
			probability += e.Probability
			size += len(e.Text)
		}
		return probability / float64(size)
	}
	slices.SortStableFunc(groups, func(a, b []Excerpt) int { return cmp.Compare(density(b), density(a)) })
	return groups
}
