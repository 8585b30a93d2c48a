package rank

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
)

var (
	errorPattern = textutil.LazyRegexp(
		`(?i:\b(?:error|exception|panic|fatal|warning|traceback)\b ?[:(\[])|[a-z](?:Error|Exception)\b|` +
			`\b(?:ERR_[A-Z_]+|E(?:CONN|ADDR|NO|ACC|PERM|PIPE|TIME)[A-Z]*|[A-Z]{1,2}\d{4})\b|` +
			`(?i:segmentation fault|segfault|\bexit (?:code|status) \d|\b(?:fails|failed|failing|crashes) with\b)|` +
			`(?i:["“\x60][^"”\x60]*\b(?:error|cannot|could not|failed|unable|not found|denied|refused|undefined|unexpected|` +
			`invalid)\b[^"”\x60]*["”\x60])`,
	)
	// errorMessagePattern matches an error's type or code, and up to 12 words of its message within one sentence.
	errorMessagePattern = textutil.LazyRegexp(`(?:(?i:[\w.]*(?:error|exception|warning|panic|fatal))|\b[A-Z]{1,4}\d{4,5}): +` +
		`((?:[^\s"“”\x60,;?]*[^\s"“”\x60,;?.!] ){1,11}[^\s"“”\x60,;?]+)`)
	quotationPattern = textutil.LazyRegexp(`"([^"]{2,200})"|“([^”]{2,200})”|\x60([^\x60]{2,200})\x60|(?:^|\s)'([^']{2,200})'`)
	// productNamePattern matches a product's name that has the form of an identifier, such as Node.js.
	productNamePattern = textutil.LazyRegexp(`^[A-Z][a-z]+\.js$`)
	// identifierPattern matches --flag, snake_case, dotted.name, a::b and camelCase.
	identifierPattern = textutil.LazyRegexp(`(?:^|\s)--[a-z][\w-]+|\b[A-Za-z_]\w+(?:(?:\.|::)[A-Za-z_]\w+)+|` +
		`\b\w*[A-Za-z]_\w+|\b[A-Za-z]*[a-z]{2}[A-Z][a-z]\w*`)
)

// QuotesError reports whether question contains an error message.
func QuotesError(question string) bool { return errorPattern().MatchString(question) }

// A literal is text that an answer is expected to contain verbatim, apart from case, spacing and markup.
type literal struct {
	text     string   // the original text, for caveats
	patterns []string // normalized alternatives; the literal occurs if any of them does
}

// newIdentifierLiteral returns the literal for the name in text, without its arguments or value. A qualified name also
// matches a call of its last component, since reference pages list methods without their class.
func newIdentifierLiteral(text string) literal {
	name := strings.TrimSpace(normalizeText(text))
	if end := strings.IndexAny(name, "(="); end > 1 {
		name = strings.TrimSpace(name[:end])
	}
	l := literal{text: text, patterns: []string{name}}
	if separator := strings.LastIndexAny(name, ".:"); separator > 0 && separator < len(name)-1 {
		l.patterns = append(l.patterns, name[separator+1:]+"(")
	}
	return l
}

// maxLiterals limits the literals of each kind in one question.
const maxLiterals = 12

// parseErrorMessages returns the error messages of question that follow an error's type or code.
func parseErrorMessages(question string) (literals []literal) {
	// The end of a message is unknown and often specific to the caller, so only its first words must occur.
	const messagePrefixWords = 3
	for _, match := range errorMessagePattern().FindAllStringSubmatch(question, maxLiterals) {
		words := strings.Fields(normalizeText(match[1]))
		prefix := strings.TrimRight(strings.Join(words[:min(len(words), messagePrefixWords)], " "), ".:!")
		literals = append(literals, literal{text: strings.TrimRight(match[0], " .:"), patterns: []string{prefix}})
	}
	return literals
}

// parseLiterals returns the error messages, quoted phrases and identifiers of question.
func parseLiterals(question string) []literal {
	literals := parseErrorMessages(question)
	rest := errorMessagePattern().ReplaceAllString(question, " ")
	for _, match := range quotationPattern().FindAllStringSubmatch(rest, maxLiterals) {
		literals = append(literals, newIdentifierLiteral(strings.Join(match[1:], "")))
	}
	rest = quotationPattern().ReplaceAllString(rest, " ")
	for _, match := range identifierPattern().FindAllString(rest, maxLiterals) {
		if !productNamePattern().MatchString(match) {
			literals = append(literals, newIdentifierLiteral(strings.TrimSpace(match)))
		}
	}
	return slices.DeleteFunc(literals, func(l literal) bool { return l.patterns[0] == "" })
}

// FindMissingLiterals returns the error messages, quoted phrases and identifiers of question that text lacks.
func FindMissingLiterals(question, text string) []string {
	return formatLiterals(removeOccurringLiterals(parseLiterals(question), text))
}

// FindMissingNames returns the proper names of the query that text lacks and that are rare in r's documents. A frequent
// name, or one in a title or URL, is usually the product, which a passage need not repeat.
func (r *Ranking) FindMissingNames(text string) []string {
	const maxFrequency = 5
	if len(r.documents) == 0 || QuotesError(r.query().Text) {
		return nil
	}
	words := strings.FieldsFunc(r.query().Text, func(c rune) bool { return unicode.IsSpace(c) || c == '?' || c == ',' })
	var names []literal
	for t, term := range r.documents[0].terms {
		frequency := 0
		isProduct := false
		for _, m := range r.documents {
			frequency += m.stemPostings[t].computeFrequency()
			isProduct = isProduct || m.inTitle[t] || m.inSiteName[t]
		}
		if term.isName && term.isWord() && slices.Contains(words, term.text) && !isProduct && frequency <= maxFrequency {
			names = append(names, newIdentifierLiteral(term.text))
		}
	}
	return formatLiterals(removeOccurringLiterals(names, text))
}

// FindDocumentsWithPhrase returns the set of documents that have a top candidate which contains phrase, apart from case,
// spacing, markup and enclosing quotes.
func (r *Ranking) FindDocumentsWithPhrase(phrase string) map[*MatchedDocument]bool {
	const depth = 100
	pattern := strings.Trim(normalizeText(phrase), "' ")
	documents := map[*MatchedDocument]bool{}
	for i := range min(len(r.Candidates), depth) {
		if c := &r.Candidates[i]; containsToken(c.normalizeWithHeading(), pattern) {
			documents[c.Source] = true
		}
	}
	return documents
}

// removeOccurringLiterals deletes the literals that occur in text.
func removeOccurringLiterals(literals []literal, text string) []literal {
	normalized := normalizeText(text)
	return slices.DeleteFunc(literals, func(l literal) bool { return l.occursIn(normalized) })
}

// formatLiterals returns the distinct texts of literals.
func formatLiterals(literals []literal) (texts []string) {
	for _, l := range literals {
		texts = sliceutil.AppendUnique(texts, l.text)
	}
	return texts
}

func (l literal) occursIn(normalized string) bool {
	return slices.ContainsFunc(l.patterns, func(pattern string) bool { return containsToken(normalized, pattern) })
}

// containsToken reports whether pattern occurs in text other than inside a longer ASCII word. A plural s may follow.
func containsToken(text, pattern string) bool {
	isWordByte := func(i int) bool { return i >= 0 && i < len(text) && (text[i]-'a' < 26 || text[i]-'0' < 10) }
	for from := 0; pattern != ""; {
		index := strings.Index(text[from:], pattern)
		if index < 0 {
			break
		}
		start := from + index
		end := start + len(pattern)
		if len(pattern) > 3 && strings.HasPrefix(text[end:], "s") {
			end++
		}
		startsInsideWord := isWordByte(start-1) && isWordByte(start)
		endsInsideWord := isWordByte(end-1) && isWordByte(end)
		if !startsInsideWord && !endsInsideWord {
			return true
		}
		from = start + 1
	}
	return false
}

// normalizeText lowercases text, straightens its quotes, collapses white space, and drops Markdown's inline marks.
func normalizeText(text string) string {
	normalized := make([]byte, 0, len(text))
	for _, r := range text {
		switch r {
		case '\\', '`', '*':
		case ' ', '\n', '\t', '\u00a0':
			if len(normalized) > 0 && normalized[len(normalized)-1] != ' ' {
				normalized = append(normalized, ' ')
			}
		case '‘', '’', '“', '”', '"':
			normalized = append(normalized, '\'')
		default:
			if r < utf8.RuneSelf && (r < 'A' || r > 'Z') {
				normalized = append(normalized, byte(r)) // fast path for ASCII that is not uppercase
			} else {
				normalized = utf8.AppendRune(normalized, unicode.ToLower(r))
			}
		}
	}
	return string(normalized)
}
