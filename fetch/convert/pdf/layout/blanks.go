package layout

import (
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
)

const (

	// maxBlankDistanceEm is the maximum distance between a value and the rule below it.
	maxBlankDistanceEm = 0.7
	// maxBlankIndentEm is the maximum distance between the start of that rule and the value.
	maxBlankIndentEm = 3
	// maxBlankLabelGapEm is the maximum distance between the label and the value.
	maxBlankLabelGapEm = 14
)

// fillBlanks returns lines with each value of a filled form moved into the line of its label. A value is a line that is
// drawn after its label, over underscores or over one of horizontalRules.
func fillBlanks(lines []line, horizontalRules []rule) []line {
	if len(lines) > maxLabelPageLines {
		return lines
	}
	filled := make([]line, 0, len(lines))
	for _, value := range lines {
		if !fillUnderscores(filled, value) && !appendToLabel(filled, value, horizontalRules) {
			filled = append(filled, value)
		}
	}
	return filled
}

// fillUnderscores replaces the underscores in lines that value is drawn over with value, and reports whether there are
// any.
func fillUnderscores(lines []line, value line) bool {
	isBlank := func(w Word) bool {
		return w.OverlapX(value.words[0].Box) > value.words[0].Width()/2 && blankPattern().MatchString(w.Text)
	}
	for i, l := range lines {
		if !sharesBaseline(l.Box, value.Box) {
			continue
		}
		if index := slices.IndexFunc(l.words, isBlank); index >= 0 {
			blank := l.words[index]
			match := blankPattern().FindStringSubmatch(blank.Text)
			prefix, suffix := replaceText(blank, match[1]), replaceText(blank, match[2])
			if suffix != nil {
				suffix[0].IsJoinedToPrevious = true
			}
			lines[i] = newLine(slices.Concat(l.words[:index], prefix, value.words, suffix, l.words[index+1:]))
			return true
		}
	}
	return false
}

// blankPattern matches a word with one run of underscores. Its groups are the text before and after that run.
var blankPattern = textutil.LazyRegexp(`^([^_]*)_{4,}([^_]*)$`)

// replaceText returns w with text as the only element, or nil if text is empty.
func replaceText(w Word, text string) []Word {
	if text == "" {
		return nil
	}
	w.Text = text
	return []Word{w}
}

// appendToLabel appends value to the nearest of lines at its left, and reports whether it did. It requires that value is
// over one of horizontalRules, and that the other line is a short label without a rule.
func appendToLabel(lines []line, value line, horizontalRules []rule) bool {
	size := value.fontSize()
	rulesBelow := sliceRules(horizontalRules, value.Bottom-maxBlankDistanceEm*size, value.CenterY())
	isBlank := func(r rule) bool {
		return r.start <= value.Left+alignmentTolerance && r.start > value.Left-maxBlankIndentEm*size && r.end > value.Right+size
	}
	if !slices.ContainsFunc(rulesBelow, isBlank) {
		return false
	}
	index := -1
	for i, l := range lines {
		if l.Right < value.Left && sharesBaseline(l.Box, value.Box) && (index < 0 || l.Right > lines[index].Right) {
			index = i
		}
	}
	if index < 0 {
		return false
	}
	label := lines[index]
	isLabel := endsWithColon(label) || startsWithUppercase(label.words[0].Text) && !strings.HasSuffix(label.lastWord().Text, ".")
	hasRule := slices.ContainsFunc(rulesBelow, func(r rule) bool { return r.containsCoordinate(label.Left + size) })
	if !isLabel || hasRule || len(label.words) > maxLabelWords || value.Left-label.Right > maxBlankLabelGapEm*size {
		return false
	}
	lines[index] = newLine(slices.Concat(label.words, value.words))
	return true
}
