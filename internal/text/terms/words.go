package terms

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/text/markdown"
)

// A Word is a token that may become a term. An identifier yields each of its parts, and then the whole identifier.
type Word struct {
	Text     string // the original substring
	Position int    // the index of its first part in the scanned text
	Form     Form
}

// Form is the structure of a word.
type Form uint8

// These are the values of Form.
const (
	SimpleForm   Form = iota
	CompoundForm      // several parts, as in keepAlive, max_idle or http.Transport
	LiteralForm       // matched as written: a one-letter flag, C++, or characters of a script without spaces
)

// Scan calls visit for each word of text, and skips the targets of Markdown links.
func Scan(text string, visit func(Word)) {
	s := wordScanner{text: text, visit: visit}
	for s.offset < len(text) {
		class, size := s.classifyAt(s.offset)
		switch {
		case class == unspacedClass:
			s.scanUnspacedRun()
		case class != otherClass:
			s.scanIdentifier()
		case text[s.offset] == ']':
			s.offset += 1 + markdown.MeasureTarget(text[s.offset+1:])
		default:
			s.offset += size
		}
	}
}

type charClass uint8

const (
	otherClass charClass = iota
	lowercaseClass
	uppercaseClass
	digitClass
	unspacedClass
)

type wordScanner struct {
	text             string
	offset, position int
	visit            func(Word)
}

func (s *wordScanner) classifyAt(i int) (charClass, int) {
	if i < len(s.text) && s.text[i]-'a' < 26 {
		return lowercaseClass, 1
	}
	return classifyFirstRune(s.text[i:])
}

func classifyFirstRune(text string) (charClass, int) {
	if text == "" {
		return otherClass, 0
	}
	switch c := text[0]; {
	case c-'A' < 26:
		return uppercaseClass, 1
	case c-'0' < 10:
		return digitClass, 1
	case c < utf8.RuneSelf:
		return otherClass, 1
	}
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case !unicode.IsLetter(r) && !unicode.IsMark(r) && !unicode.IsDigit(r):
		return otherClass, size
	case r >= 0xE00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)):
		return unspacedClass, size
	case unicode.IsUpper(r):
		return uppercaseClass, size
	}
	return lowercaseClass, size
}

// scanIdentifier scans names that are joined by dots or double colons.
func (s *wordScanner) scanIdentifier() {
	start := s.offset
	position := s.position
	s.scanName()
	last := start
	for s.skipSeparator('.', ':') {
		previous := last
		last = s.offset
		s.scanName()
		s.visit(Word{s.text[previous:s.offset], s.position - 1, CompoundForm})
	}
	if s.offset-start == 1 {
		s.visitSingleLetter(start, position)
	}
}

// visitSingleLetter visits the letter at offset with its punctuation, for forms such as -S, %d, C++ and C#.
func (s *wordScanner) visitSingleLetter(offset, position int) {
	before := s.text[:offset]
	after := s.text[offset+1:]
	switch {
	case strings.HasPrefix(after, "++"), strings.HasPrefix(after, "#"):
		s.visit(Word{strings.ToLower(s.text[offset:offset+1]) + after[:1], position, LiteralForm})
	case s.text[offset] >= 'A' && (strings.HasSuffix(before, "-") || strings.HasSuffix(before, "%")):
		s.visit(Word{s.text[offset-1 : offset+1], position, LiteralForm})
	}
}

// scanName reads parts joined by underscores, hyphens or a change of case.
func (s *wordScanner) scanName() {
	start := s.offset
	position := s.position
	for {
		from := s.offset
		endsAtCaseChange := s.scanPart()
		s.visit(Word{s.text[from:s.offset], s.position, SimpleForm})
		s.position++
		if !endsAtCaseChange && !s.skipSeparator('_', '-') {
			break
		}
	}
	if s.position-position > 1 {
		s.visit(Word{s.text[start:s.offset], position, CompoundForm})
	}
}

// scanPart reads letters and digits, and reports whether it stopped at a change of case.
func (s *wordScanner) scanPart() bool {
	for previous := otherClass; ; {
		from := s.offset
		for s.offset < len(s.text) && s.text[s.offset]-'a' < 26 {
			s.offset++
		}
		if s.offset > from {
			previous = lowercaseClass
		}
		current, size := s.classifyAt(s.offset)
		if current == otherClass || current == unspacedClass {
			return false
		}
		if current == uppercaseClass &&
			(previous == lowercaseClass || previous == uppercaseClass && s.startsWord(s.offset+size)) {
			return true
		}
		previous = current
		s.offset += size
	}
}

// startsWord reports whether two lowercase letters start at offset i, as in HTTPServer but not in URLs.
func (s *wordScanner) startsWord(i int) bool {
	return i+1 < len(s.text) && s.text[i]-'a' < 26 && s.text[i+1]-'a' < 26
}

// skipSeparator skips the separator a or b, possibly escaped or doubled, if more of the identifier follows.
func (s *wordScanner) skipSeparator(a, b byte) bool {
	i := s.offset
	if i < len(s.text) && s.text[i] == '\\' {
		i++
	}
	if i >= len(s.text) || s.text[i] != a && s.text[i] != b {
		return false
	}
	i++
	if i < len(s.text) && s.text[i] == s.text[i-1] && (s.text[i] == ':' || s.text[i] == '_') {
		i++
	}
	if next, _ := s.classifyAt(i); next == otherClass || next == unspacedClass {
		return false
	}
	s.offset = i
	return true
}

// scanUnspacedRun yields each character bigram, and each ideograph, which can be a word alone.
func (s *wordScanner) scanUnspacedRun() {
	for previous := -1; ; s.position++ {
		current, size := s.classifyAt(s.offset)
		if current != unspacedClass {
			return
		}
		if previous >= 0 {
			s.visit(Word{s.text[previous : s.offset+size], s.position, LiteralForm})
		}
		if r, _ := utf8.DecodeRuneInString(s.text[s.offset:]); unicode.Is(unicode.Han, r) {
			s.visit(Word{s.text[s.offset : s.offset+size], s.position, LiteralForm})
		}
		previous = s.offset
		s.offset += size
	}
}

// IsUnspaced reports whether text starts in a script that is written without spaces.
func IsUnspaced(text string) bool {
	class, _ := classifyFirstRune(text)
	return class == unspacedClass
}
