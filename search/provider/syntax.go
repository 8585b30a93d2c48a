package provider

import (
	"strings"
	"unicode/utf16"

	"webagentd/internal/base/textutil"
)

// querySyntax describes the queries that a service accepts.
type querySyntax struct {
	maxChars          int                    // 0 if there is no known limit
	maxWords          int                    // 0 if there is no known limit
	supportsOperators bool                   // site filters are sent in the query as site: and -site:
	isCommand         func(word string) bool // reports whether the service would interpret word as a command
}

// buildRequest adapts q to the syntax, and reports whether q.Text was truncated. Site operators may use half of the
// length limit. Those that do not fit are omitted, because the filters are also applied to the results.
func (s querySyntax) buildRequest(q Query) (req pageRequest, isTruncated bool) {
	words := strings.Fields(q.Text)
	for i, word := range words {
		if s.isCommand != nil && s.isCommand(word) {
			words[i] = `"` + word + `"`
		}
	}
	var operators []string
	if s.supportsOperators {
		operators = s.buildSiteOperators(q, words)
	}
	leadingWords, isTruncated := s.truncateWords(words, operators)
	req = pageRequest{Query: q, textWithoutOperators: strings.Join(leadingWords, " ")}
	req.Text = req.textWithoutOperators
	if len(operators) > 0 {
		req.Text = neutralizeUnpairedQuote(req.textWithoutOperators) + " " + strings.Join(operators, " ")
	}
	return req, isTruncated
}

func (s querySyntax) buildSiteOperators(q Query, words []string) []string {
	var groups [][]string
	if len(q.Sites) > 0 {
		var alternatives []string
		for _, site := range q.Sites {
			alternatives = append(alternatives, "site:"+site.String())
		}
		text := strings.Join(alternatives, " OR ")
		if len(alternatives) > 1 {
			text = "(" + text + ")"
		}
		groups = append(groups, strings.Fields(text))
	}
	for _, site := range q.ExcludeSites {
		groups = append(groups, []string{"-site:" + site.String()})
	}
	queryChars := min(countChars(words...), s.maxChars/2)
	queryWords := min(len(words), s.maxWords/2)
	var operators []string
	for _, group := range groups {
		if s.isWithinLimits(queryChars+countChars(operators...)+countChars(group...), queryWords+len(operators)+len(group)) {
			operators = append(operators, group...)
		}
	}
	return operators
}

// truncateWords returns the leading words that fit within the limits together with operators.
func (s querySyntax) truncateWords(words, operators []string) (leadingWords []string, isTruncated bool) {
	chars := countChars(operators...)
	for i, word := range words {
		if s.isWithinLimits(chars+countChars(word), len(operators)+i+1) {
			chars += countChars(word)
			continue
		}
		// Text in a script without spaces is one long word, so it is truncated rather than dropped.
		if remainingChars := s.maxChars - chars; remainingChars > s.maxChars/4 && s.isWithinLimits(chars, len(operators)+i+1) {
			prefix := textutil.TakePrefix(word, remainingChars)
			for !s.isWithinLimits(chars+countChars(prefix), 0) {
				prefix = textutil.TakePrefix(prefix, len([]rune(prefix))-1)
			}
			return append(words[:i:i], prefix), true
		}
		return words[:i], true
	}
	return words, false
}

// isWithinLimits reports whether a query is short enough. chars is a result of countChars.
func (s querySyntax) isWithinLimits(chars, words int) bool {
	return (s.maxChars == 0 || chars-1 <= s.maxChars) && (s.maxWords == 0 || words <= s.maxWords)
}

// countChars returns the length of words, each followed by a space, in UTF-16 code units. That is the strictest count
// that a service uses.
func countChars(words ...string) int {
	wordCount := len(words)
	for _, word := range words {
		for _, r := range word {
			wordCount += utf16.RuneLen(r)
		}
	}
	return wordCount
}

// neutralizeUnpairedQuote replaces an unpaired quotation mark in text with an apostrophe, so that it does not enclose
// the operators that follow. Deleting it could expose a command word.
func neutralizeUnpairedQuote(text string) string {
	if strings.Count(text, `"`)%2 == 0 {
		return text
	}
	lastQuoteIndex := strings.LastIndex(text, `"`)
	return text[:lastQuoteIndex] + "'" + text[lastQuoteIndex+1:]
}
