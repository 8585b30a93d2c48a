package textutil

import "strings"

// FindClosest returns the element of names that word is most likely a misspelling of, or "".
func FindClosest(word string, names []string) string {
	word = strings.ToLower(word)
	best := ""
	minDistance := max(len(word)/3, 2) + 1
	for _, name := range names {
		if len(word) > 2*len(name) {
			continue
		}
		if edits := computeEditDistance(word, strings.ToLower(name)); edits < minDistance {
			best = name
			minDistance = edits
		}
	}
	return best
}

func computeEditDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
