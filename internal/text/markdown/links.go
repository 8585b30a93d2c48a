package markdown

import (
	"bytes"
	"strings"
)

// maxTargetBytes bounds the search for the end of a link's target, which keeps scanning linear.
const maxTargetBytes = 2000

// MeasureTarget returns the length of the "(target)" at the start of text, which follows a "]", or 0. The
// target must look like a URL, unlike the arguments in handlers[i](x).
func MeasureTarget(text string) int {
	if len(text) < 3 || text[0] != '(' {
		return 0
	}
	depth := 0
	isLikelyURL := false
	for i := range min(len(text), maxTargetBytes) {
		switch text[i] {
		case '(':
			depth++
		case ')':
			depth--
			if depth == 0 {
				if isLikelyURL || strings.HasSuffix(text[:i], ".md") || strings.HasSuffix(text[:i], ".html") {
					return i + 1
				}
				return 0
			}
		case '/', '#':
			isLikelyURL = true
		case ' ':
			if !isLikelyURL {
				return 0
			}
		case '\n', ']':
			return 0
		}
	}
	return 0
}

// RemoveLinks replaces each link in text for which shouldRemove returns true with its label. It does not change code
// spans.
func RemoveLinks(text string, shouldRemove func(labelStart, target string) bool) string {
	if !strings.Contains(text, "](") {
		return text
	}
	var output []byte
	copiedEnd := 0
	openBrackets := []int(nil)
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '`':
			i += MeasureCodeSpan(text[i:]) - 1
		case '[':
			openBrackets = append(openBrackets, i)
		case ']':
			if len(openBrackets) == 0 {
				continue
			}
			labelStart := openBrackets[len(openBrackets)-1]
			length := MeasureTarget(text[i+1:])
			openBrackets = openBrackets[:len(openBrackets)-1]
			if length > 0 && labelStart >= copiedEnd && shouldRemove(text[labelStart+1:i], text[i+2:i+length]) {
				if output == nil {
					output = make([]byte, 0, len(text))
				}
				output = appendMergingEmphasis(output, strings.TrimSuffix(text[copiedEnd:labelStart], "!"))
				output = appendMergingEmphasis(output, text[labelStart+1:i])
				copiedEnd = i + 1 + length
			}
			i += length
		}
	}
	if copiedEnd == 0 {
		return text
	}
	return string(appendMergingEmphasis(output, text[copiedEnd:]))
}

// appendMergingEmphasis appends next to output. If output ends with the emphasis that next starts with, it joins the
// two spans, because their delimiters would merge.
func appendMergingEmphasis(output []byte, next string) []byte {
	before := bytes.TrimRight(output, "*")
	closerLength := len(output) - len(before)
	openerLength := len(next) - len(strings.TrimLeft(next, "*"))
	isClosing := len(before) > 0 && !bytes.ContainsAny(before[len(before)-1:], " \n\\")
	if closerLength > 0 && closerLength == openerLength && isClosing && openerLength < len(next) &&
		!strings.ContainsAny(next[openerLength:openerLength+1], " \n") {
		return append(before, next[openerLength:]...)
	}
	return append(output, next...)
}

// MatchAnyLink is a predicate for RemoveLinks that matches every link.
func MatchAnyLink(_, _ string) bool { return true }

// maxSpanBytes bounds the search for the end of a code span.
const maxSpanBytes = 500

// MeasureCodeSpan returns the length of the code span at the start of text, or of its opening backticks if it is not closed
// within maxSpanBytes.
func MeasureCodeSpan(text string) int {
	return measureCodeSpan(text, maxSpanBytes)
}

// measureCodeSpan returns the length of the code span at the start of text, or of its opening backticks if no run of the
// same length starts within the next maxContentBytes.
func measureCodeSpan(text string, maxContentBytes int) int {
	openerLength := countBackticks(text)
	limit := min(len(text), openerLength+maxContentBytes)
	for offset := openerLength; offset < limit; {
		distance := strings.IndexByte(text[offset:limit], '`')
		if distance < 0 {
			break
		}
		runLength := countBackticks(text[offset+distance:])
		offset += distance + runLength
		if runLength == openerLength {
			return offset
		}
	}
	return openerLength
}

// countBackticks returns the number of backticks at the start of text.
func countBackticks(text string) int { return len(text) - len(strings.TrimLeft(text, "`")) }

// ToPlainText returns source, one line of Markdown, without link targets, delimiters, escapes or anchor tags.
func ToPlainText(source string) string {
	text := RemoveLinks(source, MatchAnyLink)
	if before, _, found := strings.Cut(text, "<a "); found && strings.HasSuffix(text, "</a>") {
		text = before
	}
	var output strings.Builder
	delimiters := findEmphasisDelimiters(text)
	for i := 0; i < len(text); i++ {
		switch {
		case text[i] == '`':
			span := text[i : i+MeasureCodeSpan(text[i:])]
			output.WriteString(strings.Trim(span, "`"))
			i += len(span) - 1
		case delimiters[i]:
		case text[i] == '\\' && i+1 < len(text) && strings.IndexByte(escapableCharacters, text[i+1]) >= 0:
			i++
			fallthrough
		default:
			output.WriteByte(text[i])
		}
	}
	return strings.Join(strings.Fields(output.String()), " ")
}

const escapableCharacters = "\\`*_{}[]()<>#+-.!|~&"

// EscapeTarget percent-encodes the characters of target that would end a link's target early. Balanced parentheses are kept.
func EscapeTarget(target string) string {
	target = CleanLine(target)
	if strings.ContainsAny(target, " <`\\") {
		target = strings.NewReplacer(" ", "%20", "<", "%3C", "`", "%60", `\`, "%5C").Replace(target)
	}
	if !IsBalanced(target, '(', ')') {
		target = strings.NewReplacer("(", "%28", ")", "%29").Replace(target)
	}
	return target
}
