package rank

import (
	_ "embed" // enables the go:embed directive for synonyms.txt
	"slices"
	"strings"
	"sync"

	"webagentd/internal/text/terms"
)

// synonymsFile has one line for each group of words that are interchangeable in software documentation: synonyms,
// abbreviations, and irregular forms that stemming misses. A word may be in several groups.
//
//go:embed synonyms.txt
var synonymsFile string

// synonymStems maps a stem to the other stems in its groups.
var synonymStems = sync.OnceValue(func() map[string][]string {
	synonyms := map[string][]string{}
	for line := range strings.Lines(synonymsFile) {
		group := terms.Extract(line)
		for _, stem := range group {
			for _, other := range group {
				if other != stem && !slices.Contains(synonyms[stem], other) {
					synonyms[stem] = append(synonyms[stem], other)
				}
			}
		}
	}
	return synonyms
})

// addSynonyms makes q match the synonyms of its terms, such as "remove a directory" for "delete a folder".
func (q *termMatcher) addSynonyms() {
	q.termsBySynonym = map[string][]int{}
	for t, term := range q.terms {
		for _, stem := range synonymStems()[term.stem] {
			if _, isTerm := q.indexByStem[stem]; term.isWord() && !isTerm {
				q.termsBySynonym[stem] = append(q.termsBySynonym[stem], t)
				q.prefixFilter[hashPrefix(stem)] = true
			}
		}
	}
}

// An IndexTerm is a key to look up in an index that was built with terms.Extract.
type IndexTerm struct {
	Stem     string
	Weight   float64  // 1 for an ordinary word
	Synonyms []string // the stems of its synonyms
}

// ListIndexTerms lists the distinct terms of query.
func ListIndexTerms(query string) []IndexTerm {
	var indexTerms []IndexTerm
	for _, term := range newTermMatcher(query).terms {
		if !term.isSymbol {
			indexTerms = append(indexTerms, IndexTerm{term.stem, term.weight, synonymStems()[term.stem]})
		}
	}
	return indexTerms
}
