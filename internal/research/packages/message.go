package packages

import (
	"iter"
	"strings"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/text/sourcecode"
)

const (
	// minMessageWords is the minimum number of words, excluding placeholders, in a literal that matchesTemplate matches.
	minMessageWords = 4
	// errorMessageOdds is the Hit.PriorOdds of the code that contains an error message from the question.
	errorMessageOdds = 30
	// errorContextBytes is the length of the code before a string literal in which errorPattern must match.
	errorContextBytes = 120
)

var (
	errorPattern = textutil.LazyRegexp(`(?i)throw|raise|err|exception|panic|bail|fail|fatal|assert|warn|invariant|message|msg`)
	// placeholderPattern matches ${name}, {name}, a printf verb or an escape sequence.
	placeholderPattern = textutil.LazyRegexp(`\$?\{[^}]*\}|%(?:\(\w+\))?[-+#\d.\[\]]*[a-zA-Z]|\\.`)
)

// boostErrorMessage raises h.PriorOdds and narrows h.Sections if h is source code with a string literal that matches an error
// message in question.
func (h *Hit) boostErrorMessage(question string) {
	if sourcecode.DetectLanguage(h.URL.Path) == "" {
		return
	}
	question = normalizeMessage(question)
	var matchingSections []page.Span
	for _, section := range h.Sections {
		if containsMessage(h.Page.Content[section.Start:section.End], question) {
			matchingSections = append(matchingSections, section)
		}
	}
	if len(matchingSections) > 0 {
		h.Sections = matchingSections
		h.PriorOdds = errorMessageOdds
		h.SearchRank = 0
	}
}

// containsMessage reports whether a string literal in code is an error message that matches a part of question, a result
// of normalizeMessage.
func containsMessage(code, question string) bool {
	offset := 0
	for line := range strings.Lines(code) {
		lineStart := offset
		offset += len(line)
		for column, literal := range scanStringLiterals(line) {
			start := lineStart + column
			if strings.Count(literal, " ") >= minMessageWords-1 && matchesTemplate(literal, question) &&
				errorPattern().MatchString(code[max(start-errorContextBytes, 0):start]) {
				return true
			}
		}
	}
	return false
}

// scanStringLiterals yields the byte offset and the text of each part of line that is enclosed in equal quotes.
func scanStringLiterals(line string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for start := 0; start < len(line); start++ {
			quote := line[start]
			if quote != '"' && quote != '\'' && quote != '`' {
				continue
			}
			length := strings.IndexByte(line[start+1:], quote)
			if length < 0 {
				continue
			}
			end := start + length + 2
			if !yield(start, line[start:end]) {
				return
			}
			start = end - 1
		}
	}
}

// matchesTemplate reports whether question contains, in order, the parts of template between its placeholders.
func matchesTemplate(template, question string) bool {
	wordCount := 0
	for _, part := range placeholderPattern().Split(template, -1) {
		part = normalizeMessage(part)
		var found bool
		if _, question, found = strings.Cut(question, part); !found {
			return false
		}
		wordCount += len(strings.Fields(part))
	}
	return wordCount >= minMessageWords
}

// normalizeMessage returns the lowercase words of text, separated by single spaces.
func normalizeMessage(text string) string { return strings.Join(scope.SplitWords(text), " ") }
