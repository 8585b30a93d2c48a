package document

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
)

// Limits for recognizing a heading in text without markup.
const (
	minTitleBytes     = 3
	maxTitleBytes     = 50
	minUnderlineBytes = 3
	// The line after a title is body text if it has this many bytes and spaces.
	minBodyLineBytes  = 60
	minBodyLineSpaces = 8
	maxLookaheadBytes = 200
)

// plainTextScanner splits plain text into paragraphs and headings, based on its layout.
type plainTextScanner struct {
	text               string
	lineStart, lineEnd int
	blocks             []textBlock
	inParagraph        bool // the last block is a paragraph that the current line may continue
	isRFC              bool
}

func splitPlainText(text string) []textBlock {
	s := plainTextScanner{text: text, isRFC: rfcHeaderPattern().MatchString(textutil.TakePrefix(text, maxRFCHeaderBytes))}
	for line := range strings.Lines(text) {
		if len(s.blocks) == MaxBlocks {
			return append(s.blocks, textBlock{start: s.lineStart, end: len(text)})
		}
		content := strings.TrimSuffix(line, "\n")
		s.lineEnd = s.lineStart + len(content)
		s.scanLine(content)
		s.lineStart += len(line)
	}
	return s.blocks
}

func (s *plainTextScanner) scanLine(line string) {
	switch {
	case strings.TrimSpace(line) == "":
		s.inParagraph = false
	case s.isUnderline(line):
		title := s.lastBlock()
		title.kind = headingKind
		title.end = s.lineEnd
		title.level = 1
		if line[0] == '-' {
			title.level = 2
		}
		s.inParagraph = false
	case s.isRFC && !s.inParagraph && parseRFCHeadingLevel(line) > 0:
		s.addHeading(parseRFCHeadingLevel(line))
	case s.isTitle(line):
		s.addHeading(parseTitleLevel(line))
	case s.inParagraph:
		s.lastBlock().end = s.lineEnd
	default:
		s.blocks = append(s.blocks, textBlock{start: s.lineStart, end: s.lineEnd})
		s.inParagraph = true
	}
}

// addHeading adds the current line as a heading of level.
func (s *plainTextScanner) addHeading(level int) {
	s.blocks = append(s.blocks, textBlock{start: s.lineStart, end: s.lineEnd, kind: headingKind, level: level})
	s.inParagraph = false
}

func (s *plainTextScanner) lastBlock() *textBlock { return &s.blocks[len(s.blocks)-1] }

// isUnderline reports whether line is a row of "=" or "-" below a one-line paragraph.
func (s *plainTextScanner) isUnderline(line string) bool {
	line = strings.TrimRight(line, " \r")
	if !s.inParagraph || len(line) < minUnderlineBytes || line[0] != '=' && line[0] != '-' || strings.Trim(line, line[:1]) != "" {
		return false
	}
	title := s.text[s.lastBlock().start:s.lastBlock().end]
	return len(title) <= maxTermBytes && !strings.Contains(title, "\n")
}

// isTitle reports whether line is a short title after a finished sentence, and before body text or a deeper title.
func (s *plainTextScanner) isTitle(line string) bool {
	level := parseTitleLevel(line)
	if level == 0 || s.inParagraph && s.text[s.lastBlock().end-1] != '.' {
		return false
	}
	lookahead := s.text[s.lineEnd:min(s.lineEnd+maxLookaheadBytes, len(s.text))]
	nextLine, _, _ := strings.Cut(strings.TrimLeft(lookahead, "\n "), "\n")
	isBody := len(nextLine) >= minBodyLineBytes && strings.Count(nextLine, " ") >= minBodyLineSpaces &&
		!continuesSentence(nextLine)
	return isBody || parseTitleLevel(nextLine) > level
}

// parseTitleLevel returns the level of a line such as "Methods" (1) or "4.2. Retry limits" (2), or 0 if it is not a title.
func parseTitleLevel(line string) int {
	title := strings.TrimLeft(line, "0123456789.")
	number := strings.TrimSuffix(line[:len(line)-len(title)], ".")
	if number != "" {
		title = strings.TrimLeft(title, " ")
	}
	firstRune, _ := utf8.DecodeRuneInString(title)
	if len(title) < minTitleBytes || len(title) > maxTitleBytes || !unicode.IsUpper(firstRune) ||
		strings.ContainsAny(title, `.,:;!?=_"{}[]()<>|`) || strings.Contains(title, "  ") {
		return 0
	}
	return min(1+strings.Count(number, "."), TermLevel-1)
}
