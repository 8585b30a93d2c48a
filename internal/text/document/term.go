package document

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/text/markdown"
	"webagentd/internal/text/terms"
)

const maxTermBytes = 600

// isTerm reports whether line looks like the term of a definition: entirely bold or code, or a synopsis.
func isTerm(line string) bool {
	if len(line) > maxTermBytes || len(line) < 3 {
		return false
	}
	if line[0] == '`' {
		return markdown.MeasureCodeSpan(line) == len(line)
	}
	if !strings.HasPrefix(line, "**") {
		return false
	}
	if !strings.HasSuffix(line, "*") {
		return isSynopsis(line)
	}
	return !strings.Contains(line, ". ") && !strings.HasSuffix(line, ".**") && !IsCalloutLabel(line)
}

// isSynopsis reports whether line is a bold name followed only by its arguments or type, as in "**retry**
// <count> [quiet]". A capital letter or a colon marks a label inside a definition, such as "**Default:** 3".
func isSynopsis(line string) bool {
	const maxBareWords = 2
	name, rest, _ := strings.Cut(line[len("**"):], "**")
	name = markdown.ToPlainText(name)
	hasSpace := strings.HasPrefix(rest, " ")
	rest = markdown.ToPlainText(rest)
	firstRune, _ := utf8.DecodeRuneInString(name)
	if !unicode.IsLower(firstRune) && firstRune != '-' || strings.HasSuffix(name, ":") || strings.HasSuffix(rest, ".") {
		return false
	}
	openers := "[{<(="
	if hasSpace && rest != "(deprecated)" {
		openers = "[{<:" // a parenthesis after a space starts a comment, not an argument list
	}
	if strings.IndexAny(rest, openers) != 0 ||
		len(rest) > 1 && rest[0] == '(' && unicode.IsDigit(rune(rest[1])) { // as in chmod(1)
		return false
	}
	return len(listUnbracketedWords(rest)) <= maxBareWords
}

func listUnbracketedWords(text string) []string {
	var unbracketed strings.Builder
	depth := 0
	for _, r := range text {
		switch {
		case strings.ContainsRune("[{<(", r):
			depth++
		case strings.ContainsRune("]}>)", r):
			depth--
		case depth != 0:
			continue
		}
		unbracketed.WriteRune(r)
	}
	return strings.FieldsFunc(unbracketed.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// IsCalloutLabel reports whether label, such as "**Note**", is a label inside a definition and not the next term.
func IsCalloutLabel(label string) bool {
	return calloutLabels()[strings.ToLower(strings.Trim(label, "*: "))] || strings.HasSuffix(label, ":**")
}

var calloutLabels = terms.NewLazySet(`note notes tip hint warning caution important danger attention example examples
	parameters returns raises history`)
