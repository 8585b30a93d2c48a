// Package terms splits text into words, and reduces them to the terms that are matched and indexed.
package terms

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"golang.org/x/text/unicode/norm"
)

// maxWordBytes is the longest word that can be a term. Longer ones are usually encoded data.
const maxWordBytes = 120

// Extract returns the terms of text in order: stems without stop words, identifiers both split and whole, and
// character bigrams for scripts without spaces. A term contains no space or quote.
// The page cache's index stores them.
func Extract(text string) []string {
	var terms []string
	Stemmer{}.Visit(text, func(term string) { terms = append(terms, term) })
	return terms
}

// A Stemmer caches the term of each word. Its keys are substrings, so it retains the visited texts in memory.
type Stemmer map[string]string

// Visit calls visit for each term of text, as Extract returns them.
func (cache Stemmer) Visit(text string, visit func(term string)) {
	Scan(text, func(w Word) {
		term, isCached := cache[w.Text]
		if !isCached {
			if folded := w.Normalize(); !IsStopWord(folded) {
				term = w.Stem(folded)
			}
			cache[w.Text] = term
		}
		if term != "" {
			visit(term)
		}
	})
}

// HasContentWord reports whether text contains a content word: one that is neither a stop word nor a generic word.
func HasContentWord(text string) bool {
	hasContentWord := false
	Scan(text, func(w Word) {
		folded := w.Normalize()
		hasContentWord = hasContentWord || w.Form == LiteralForm ||
			w.Form == SimpleForm && folded != "" && !IsStopWord(folded) && !IsGenericWord(folded)
	})
	return hasContentWord
}

// Normalize returns w.Text without case, accents or separators, so that "keepAlive", "keep-alive" and "KEEP_ALIVE" are
// equal.
func (w Word) Normalize() string {
	switch {
	case len(w.Text) > maxWordBytes:
		return ""
	case w.Form == LiteralForm:
		return w.Text
	}
	return strings.Map(func(r rune) rune {
		if r == '.' && w.Text[0] <= '9' { // 1.26 is not 126
			return r
		}
		if r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r) || r >= 0x300 && r <= 0x36F {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKD.String(w.Text))
}

// Stem returns the term of w. folded must be w.Normalize().
func (w Word) Stem(folded string) string {
	if w.Form == LiteralForm || len(folded) < 3 {
		return folded
	}
	env := snowballstem.NewEnv(folded)
	english.Stem(env)
	return env.Current()
}

// IsStopWord reports whether folded is an English function word.
func IsStopWord(folded string) bool { return stopWords()[folded] }

var stopWords = NewLazySet(`
	a about again also am an and any are as at be because been being both but by can cannot could d did didn do does
	doesn doing don each either else even for from had has have having he her here hers him his how however i if in
	into is isn it its itself just ll m may me might much must my myself no nor not of on onto or our ours re s
	shall she should so some such t than that the their theirs them then there these they this those though through
	thus to too upon us ve very via was wasn we were what whatever when whenever where whether which while who whom
	whose why will with won would you your yours`)

// NewLazySet returns a getter for the set of the space-separated words. The set is built on first use.
func NewLazySet(words string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(words) {
			set[word] = true
		}
		return set
	})
}

// IsGenericWord reports whether folded is a common English verb or filler word. Such a word has a high IDF in reference
// text, but does not identify a query's subject.
func IsGenericWord(folded string) bool { return genericWords()[folded] }

var genericWords = NewLazySet(`actually already always anybody anyone anything come comes ever everything get gets getting
	give gives go goes going got happen happens know let lets like look make makes making many mean means need needs one
	please possible put really say see seem something still take takes tell thanks thing things try trying use used uses
	using want way ways work works`)
