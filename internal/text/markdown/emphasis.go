package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// findEmphasisDelimiters returns the offsets of the asterisks in line that pair up. Any other asterisk is text, as in
// char* or *args.
func findEmphasisDelimiters(line string) map[int]bool {
	if !strings.Contains(line, "*") {
		return nil
	}
	delimiters := map[int]bool{}
	var openOffsets []int
	for i := 0; i < len(line); i++ {
		switch line[i] {
		case '\\':
			i++
		case '`':
			i += MeasureCodeSpan(line[i:]) - 1
		case '*':
			end := len(line) - len(strings.TrimLeft(line[i:], "*"))
			canOpen, canClose := classifyDelimiterRun(line[:i], line[end:], end-i)
			for offset := i; offset < end; offset++ {
				if lastIndex := len(openOffsets) - 1; canClose && lastIndex >= 0 && openOffsets[lastIndex] < i {
					delimiters[openOffsets[lastIndex]] = true
					delimiters[offset] = true
					openOffsets = openOffsets[:lastIndex]
				} else if canOpen {
					openOffsets = append(openOffsets, offset)
				}
			}
			i = end - 1
		}
	}
	return delimiters
}

// classifyDelimiterRun reports whether a run of runLength asterisks between before and after can open emphasis, and whether
// it can close it.
func classifyDelimiterRun(before, after string, runLength int) (canOpen, canClose bool) {
	previous, _ := utf8.DecodeLastRuneInString(" " + before[max(len(before)-utf8.UTFMax, 0):])
	next, _ := utf8.DecodeRuneInString(after)
	isWordCharacter := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	canOpen = after != "" && !unicode.IsSpace(next) && (isWordCharacter(next) || !isWordCharacter(previous))
	// After an opening bracket or a comma, one asterisk before a word cannot close emphasis, as in f(*args).
	isPrefix := runLength == 1 && strings.ContainsRune("([{<,=|", previous) && isWordCharacter(next)
	canClose = !unicode.IsSpace(previous) && !isPrefix
	return canOpen, canClose
}
