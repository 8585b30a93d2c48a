package rank

import "webagentd/internal/text/terms"

// A shingleIndex detects near-duplicates of selected text: a mirror, another version of a manual, a quotation in a
// reply. It maps each shingle to the first document that supplied it.
type shingleIndex map[shingle]*selection

// A shingle is three consecutive words.
type shingle [3]string

const (
	// minShingles exempts short lines, such as "Default: true", which recur under different headings of one page.
	minShingles = 8
	// minDuplicatePercent is the percentage of a text's shingles that must be indexed for it to be a duplicate.
	minDuplicatePercent = 70
)

// isDuplicate reports whether text, from the document source, repeats indexed text. A text that differs in a number
// or a negation is no duplicate.
func (index shingleIndex) isDuplicate(source *selection, text string) bool {
	var totalCount, indexedCount int
	inOtherDocument := false
	for s := range extractShingles(text) {
		totalCount++
		if first := index[s]; first != nil {
			indexedCount++
			inOtherDocument = inOtherDocument || first != source
		} else if s[1][0]-'0' < 10 || s[1] == "not" || s[1] == "never" {
			return false
		}
	}
	return (inOtherDocument || totalCount >= minShingles) && indexedCount*100 >= totalCount*minDuplicatePercent
}

func (index shingleIndex) add(source *selection, text string) {
	for s := range extractShingles(text) {
		if index[s] == nil {
			index[s] = source
		}
	}
}

func extractShingles(text string) map[shingle]bool {
	shingles := map[shingle]bool{}
	var last shingle
	terms.Scan(text, func(w terms.Word) {
		if w.Form == terms.CompoundForm {
			return
		}
		last = shingle{last[1], last[2], w.Text}
		if last[0] != "" {
			shingles[last] = true
		}
	})
	return shingles
}
