package rank

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/research/model"
	"webagentd/internal/text/terms"
)

// maxTerms is the capacity of a termSet. It also bounds the work for a query that is a pasted log.
const maxTerms = 64

// maxCachedWords bounds termMatcher.matchCache for a page whose words are all different.
const maxCachedWords = 50_000

// These are the weights of special query terms. An ordinary word has weight 1.
const (
	symbolWeight      = 0.8
	compoundWeight    = 0.6 // the weight of a compound word, in addition to those of its parts
	genericWordWeight = 0.5
	particleWeight    = 0.1 // the weight of hiragana, which are mostly grammatical particles
)

// These are the strengths of inexact matches. An exact match has strength 1.
const (
	variantStrength = 0.5
	prefixStrength  = 0.3 // "dictionary" for the term "dict"
)

// A termMatcher contains a query's terms, and matches a page's words with them.
type termMatcher struct {
	terms          []queryTerm
	wordCount      int              // the number of the query's words that are terms
	indexByStem    map[string]int   // maps a stem to its index in terms
	prefixFilter   [1024]bool       // indexed by hashPrefix of each stem; rejects most words without a lookup
	termsBySynonym map[string][]int // the terms of which a stem is a synonym; see addSynonyms
	matchCache     map[string]wordMatch
	answerTypes    []answerType // findAnswerTypes of the query
	isEnumeration  bool         // IsEnumerationQuery of the query
}

type queryTerm struct {
	stem      string
	text      string // the term's spelling in the query
	weight    float64
	isSymbol  bool  // matched as a substring, because its punctuation is significant
	isName    bool  // an identifier, a flag or a proper name, which has no synonyms
	positions []int // word indexes in the query; empty for a compound
}

func (t queryTerm) isWord() bool { return len(t.positions) > 0 }

func (t queryTerm) isUnspaced() bool { return terms.IsUnspaced(t.text) }

// A wordMatch is the query term that a word matches. If strength is 0 it matches none, but may be a synonym of some.
type wordMatch struct {
	term        int
	strength    float64
	isExactForm bool
	synonymOf   []int
}

func newTermMatcher(query string) *termMatcher {
	var words []terms.Word
	terms.Scan(removeQuantifier(query), func(w terms.Word) { words = append(words, w) })
	q := &termMatcher{indexByStem: map[string]int{}, matchCache: map[string]wordMatch{}}
	for _, w := range words {
		if !terms.IsStopWord(w.Normalize()) || isCodeKeyword(w.Text, query) {
			q.addWord(w)
		}
	}
	if len(q.terms) == 0 {
		for _, w := range words {
			q.addWord(w)
		}
	}
	q.markProperNames(query)
	q.addConcatenations(words)
	q.addSymbols(query)
	return q
}

// isCodeKeyword reports whether query writes the stop word word as code, such as IN or `with`.
func isCodeKeyword(word, query string) bool {
	return len(word) > 1 && word == strings.ToUpper(word) && query != strings.ToUpper(query) ||
		strings.Contains(query, "`"+word+"`")
}

func (q *termMatcher) addWord(w terms.Word) {
	const maxPositions = 4
	folded := w.Normalize()
	isHiragana := func(r rune) bool { return unicode.Is(unicode.Hiragana, r) }
	weight := 1.0
	switch {
	case w.Form == terms.CompoundForm:
		weight = compoundWeight
	case w.Form == terms.LiteralForm && strings.ContainsFunc(folded, isHiragana):
		weight = particleWeight
	case terms.IsGenericWord(folded), w.Form == terms.LiteralForm && utf8.RuneCountInString(folded) == 1:
		weight = genericWordWeight
	}
	term := q.addTerm(w.Stem(folded), weight)
	if term == nil {
		return
	}
	if isIdentifier(w) {
		term.isName = true
	}
	if w.Form == terms.CompoundForm {
		term.text = cmp.Or(term.text, w.Text)
	} else if len(term.positions) < maxPositions {
		term.text = w.Text
		term.positions = append(term.positions, w.Position)
		q.wordCount++
	}
}

// isIdentifier reports whether w is a compound such as max_idle or maxIdle, and not a hyphenated word.
func isIdentifier(w terms.Word) bool {
	return w.Form == terms.CompoundForm && (w.Text != strings.ToLower(w.Text) || strings.ContainsAny(w.Text, "_.:"))
}

// markProperNames marks the words that are capitalized inside a sentence, unless query is in title case or not English.
func (q *termMatcher) markProperNames(query string) {
	fields := strings.Fields(query)
	isLongLowercase := func(field string) bool { return len(field) > 3 && field == strings.ToLower(field) }
	if !slices.ContainsFunc(fields, isLongLowercase) || !model.IsEnglish(query) {
		return
	}
	for i := 1; i < len(fields); i++ {
		if previous := fields[i-1]; strings.ContainsAny(previous[len(previous)-1:], ".?!:") {
			continue
		}
		terms.Scan(fields[i], func(w terms.Word) {
			t, found := q.indexByStem[w.Stem(w.Normalize())]
			if found && q.terms[t].weight == 1 && len(w.Text) > 2 && w.Text != strings.ToLower(w.Text) {
				q.terms[t].isName = true
			}
		})
	}
}

// addConcatenations adds each adjacent pair of words as one term, so that "max buffer" matches "maxBuffer".
func (q *termMatcher) addConcatenations(words []terms.Word) {
	isPlainWord := func(w terms.Word) bool { return w.Form == terms.SimpleForm && !terms.IsStopWord(w.Normalize()) }
	for i := 1; i < len(words); i++ {
		if first, second := words[i-1], words[i]; isPlainWord(first) && isPlainWord(second) {
			q.addTerm(first.Stem(first.Normalize()+second.Normalize()), compoundWeight)
		}
	}
}

// addSymbols adds a term for each operator or symbolic form in query, such as +=, ->>, --force, [L] and %23.
func (q *termMatcher) addSymbols(query string) {
	const maxSymbolBytes = 29
	for text := range strings.FieldsSeq(query) {
		text = strings.Trim(text, "`\"'“”‘’,;")
		if strings.ContainsFunc(text, unicode.IsLetter) {
			text = strings.TrimRight(strings.TrimSuffix(text, "()"), ".?!:")
		}
		if _, found := q.indexByStem[text]; found || len(text) < 2 || len(text) > maxSymbolBytes || !isSymbol(text) {
			continue
		}
		if term := q.addTerm(text, symbolWeight); term != nil {
			term.text = text
			term.isSymbol = true
			term.isName = strings.HasPrefix(text, "--") || isProtocolVersion(text)
		}
	}
}

// isProtocolVersion reports whether text is a protocol name with a version, such as HTTP/2.
func isProtocolVersion(text string) bool {
	name, version, _ := strings.Cut(text, "/")
	return name != "" && strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" &&
		version != "" && strings.Trim(version, "0123456789.") == ""
}

func isSymbol(text string) bool {
	return isProtocolVersion(text) || strings.ContainsAny(text, `=<>[]{}|&^%$@*+~\`) || strings.HasPrefix(text, "--") ||
		strings.Trim(text, "?!:./") == ""
}

// addTerm returns the term for stem, which it adds with weight if it is new. It returns nil beyond maxTerms.
func (q *termMatcher) addTerm(stem string, weight float64) *queryTerm {
	i, found := q.indexByStem[stem]
	if !found {
		if stem == "" || len(q.terms) == maxTerms {
			return nil
		}
		i = len(q.terms)
		q.indexByStem[stem] = i
		q.prefixFilter[hashPrefix(stem)] = true
		q.terms = append(q.terms, queryTerm{stem: stem, weight: weight})
	}
	return &q.terms[i]
}

// hashPrefix is a case-insensitive 10-bit hash of the first two bytes of word.
func hashPrefix(word string) int {
	if len(word) == 1 {
		return int(word[0]&31) << 5
	}
	return int(word[0]&31)<<5 | int(word[1]&31)
}

// mayMatch is a fast filter: it is false only if w matches no term and no synonym.
func (q *termMatcher) mayMatch(w terms.Word) bool {
	// Folding can change the first two bytes of a compound, or of a word with an accent there.
	return q.prefixFilter[hashPrefix(w.Text)] || w.Form == terms.CompoundForm ||
		w.Text[0]|w.Text[min(1, len(w.Text)-1)] >= utf8.RuneSelf
}

func (q *termMatcher) matchWord(w terms.Word) wordMatch {
	if !q.mayMatch(w) {
		return wordMatch{}
	}
	result, isCached := q.matchCache[w.Text]
	if !isCached {
		result = q.matchUncached(w)
		if len(q.matchCache) < maxCachedWords {
			q.matchCache[strings.Clone(w.Text)] = result // without the clone, the key would retain the page's text
		}
	}
	return result
}

func (q *termMatcher) matchUncached(w terms.Word) wordMatch {
	folded := w.Normalize()
	if folded == "" || !q.prefixFilter[hashPrefix(folded)] {
		return wordMatch{}
	}
	stem := w.Stem(folded)
	if i, found := q.indexByStem[stem]; found {
		return wordMatch{term: i, strength: 1, isExactForm: strings.EqualFold(w.Text, q.terms[i].text)}
	}
	if w.Form != terms.SimpleForm || terms.IsStopWord(folded) {
		return wordMatch{}
	}
	for i, t := range q.terms {
		switch {
		case !t.isWord():
		case differOnlyInSuffix(stem, t.stem), differByOneEdit(folded, strings.ToLower(t.text)):
			return wordMatch{term: i, strength: variantStrength}
		case t.weight == 1 && len(t.stem) >= 3 && len(folded) >= len(t.stem)+3 && strings.HasPrefix(folded, t.stem):
			return wordMatch{term: i, strength: prefixStrength}
		}
	}
	return wordMatch{synonymOf: q.termsBySynonym[stem]}
}

// differByOneEdit reports whether the words a and b, of six bytes or more, differ by one insertion, substitution or
// transposition, as "behaviour" and "behavior" do.
func differByOneEdit(a, b string) bool {
	if min(len(a), len(b)) < 6 || a[0] <= '9' {
		return false
	}
	for a != "" && b != "" && a[0] == b[0] {
		a = a[1:]
		b = b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a = a[:len(a)-1]
		b = b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

// differOnlyInSuffix reports whether the stems a and b differ only in a short suffix, as "config" and "configur" do.
func differOnlyInSuffix(a, b string) bool {
	prefixBytes := 0
	for prefixBytes < len(a) && prefixBytes < len(b) && a[prefixBytes] == b[prefixBytes] {
		prefixBytes++
	}
	prefixChars := utf8.RuneCountInString(strings.ToValidUTF8(a[:prefixBytes], ""))
	if prefixChars < 4 || a[0] <= '9' {
		return false
	}
	suffixA := utf8.RuneCountInString(a[prefixBytes:])
	suffixB := utf8.RuneCountInString(b[prefixBytes:])
	shorter := min(suffixA, suffixB)
	longer := max(suffixA, suffixB)
	return shorter == 0 && longer < prefixChars || (prefixChars >= 6 || prefixChars < prefixBytes) && longer <= 3
}
