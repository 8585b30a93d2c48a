package layout

import (
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/numeric"
)

// These constants are thresholds for the monospaced fraction of a line's text.
const (
	minCodeFraction        = 0.85
	minCommentedFraction   = 0.6 // applies to a line that starts monospaced and may end in a comment
	mixedLineFraction      = 0.3 // separates code with placeholders from prose with inline code
	maxDescriptionFraction = 0.5
)

const (
	// maxBlankLines is the maximum number of consecutive blank lines in one code block.
	maxBlankLines = 2
	// maxCodeGapLines is the maximum baseline distance in a code block, in lines.
	maxCodeGapLines = maxBlankLines + 1.5
	// blankLineBias is subtracted from a baseline distance in lines, which is then truncated to a count of blank lines.
	blankLineBias        = 0.45
	maxCodeLineSpacingEm = 1.5
	// maxRightMarginGapEm is the maximum distance between the right margin and the end of a wrapped line of left-aligned prose.
	maxRightMarginGapEm = 4
	// maxTermLines is the maximum number of terms that share one description.
	maxTermLines = 8
	// minDescriptionWords is the word count from which a line is a description, regardless of its first word.
	minDescriptionWords = 7
	// alignmentTolerance is the distance, in points, below which two edges are aligned.
	alignmentTolerance = 1
	// A valid indentation is within indentTolerance of an integer number of characters, and below maxIndentChars.
	indentTolerance      = 0.1
	maxIndentChars       = 40
	maxConsecutiveSpaces = 200
)

// isCodeLine reports whether l is monospaced, apart from a trailing comment.
func isCodeLine(l line) bool {
	fraction := l.measureFraction(isMonospaced)
	return fraction > minCodeFraction || l.words[0].Font.IsMonospaced && fraction > minCommentedFraction
}

// isCodeOrSymbols reports whether l is code, or each of its proportional words is a single symbol such as an arrow.
func isCodeOrSymbols(l line) bool {
	isProportionalWord := func(w Word) bool { return !w.Font.IsMonospaced && utf8.RuneCountInString(w.Text) > 1 }
	return isCodeLine(l) || !slices.ContainsFunc(l.words, isProportionalWord)
}

// countCodeLines returns the length of the code block that starts at lines[0], or 0.
func (s segmenter) countCodeLines(lines []line) int {
	if !isCodeLine(lines[0]) && !s.startsWithMixedCode(lines) || s.hasLargeFont(lines[0]) || s.isDefinitionTerm(lines) {
		return 0
	}
	left, end := lines[0].Left, 1
	for ; end < len(lines) && s.continuesCode(lines[end-1], lines[end:], left); end++ {
		left = min(left, lines[end].Left)
	}
	if end == 1 && len(lines) > 1 && s.reachesRightMargin(lines[0]) && !s.isParagraphBreak(lines[0], lines[1]) {
		return 0
	}
	return end
}

// continuesCode reports whether lines[0] belongs to the code block that ends with above and has the left edge left.
func (s segmenter) continuesCode(above line, lines []line, left float32) bool {
	l, size := lines[0], lines[0].fontSize()
	distance := above.measureBaselineDistance(l)
	if distance < 0 || distance > maxCodeGapLines*max(s.lineSpacing, size) || s.hasLargeFont(l) {
		return false
	}
	isSeparated := s.isParagraphBreak(above, l)
	if isSeparated && (s.isDefinitionTerm(lines) || l.Left < left-size && l.Left < s.leftMargin+size) {
		return false
	}
	// Code may contain proportional words: a comment, a placeholder, or an arrow before a result.
	isMixedCode := l.Left > left-size/2 && s.isIndented(l) && !s.reachesRightMargin(l) &&
		(!isSeparated || l.measureFraction(isMonospaced) > mixedLineFraction)
	return isCodeLine(l) || isMixedCode || isCodeOrSymbols(l) && l.Left >= left-size/2
}

// startsWithMixedCode reports whether lines[0] is an indented line in mixed fonts with code directly below it.
func (s segmenter) startsWithMixedCode(lines []line) bool {
	l := lines[0]
	return len(lines) > 1 && l.words[0].Font.IsMonospaced && s.isIndented(l) && !s.reachesRightMargin(l) &&
		isCodeOrSymbols(lines[1]) && !s.isParagraphBreak(l, lines[1]) && lines[1].Left > l.Left-l.fontSize()/2
}

// reachesRightMargin reports whether l ends at s.rightMargin, within the tolerance for a wrapped line of a paragraph.
func (s segmenter) reachesRightMargin(l line) bool {
	return abs(l.Right-s.rightMargin) < l.fontSize()/2 ||
		l.Right > s.rightMargin-maxRightMarginGapEm*l.fontSize() && l.measureFraction(isMonospaced) < mixedLineFraction
}

// isDefinitionTerm reports whether lines start with names, such as options, that the indented prose below describes.
func (s segmenter) isDefinitionTerm(lines []line) bool {
	for i := 1; i < min(len(lines), maxTermLines+1) && !s.isParagraphBreak(lines[i-1], lines[i]); i++ {
		l := lines[i]
		isAligned := abs(l.Left-lines[0].Left) < alignmentTolerance
		if !isCodeOrSymbols(l) {
			startsSentence := !l.words[0].Font.IsMonospaced && startsWithUppercase(l.words[0].Text)
			return l.measureFraction(isMonospaced) < maxDescriptionFraction &&
				(len(l.words) >= minDescriptionWords || startsSentence) &&
				l.Left > lines[0].Left-alignmentTolerance && (!isAligned || lines[0].Left < s.leftMargin)
		}
		if !isAligned {
			break
		}
	}
	return false
}

// buildCodeBlock reconstructs the spaces and blank lines of lines from their positions.
func (s segmenter) buildCodeBlock(lines []line) Block {
	var charWidths []float32
	spacing := maxCodeLineSpacingEm * lines[0].fontSize()
	for i, l := range lines {
		for _, w := range l.words {
			if w.Font.IsMonospaced {
				charWidths = append(charWidths, w.Width()/float32(utf8.RuneCountInString(w.Text)))
			}
		}
		if i > 0 && lines[i-1].measureBaselineDistance(l) > minLineSpacingEm*l.fontSize() {
			spacing = min(spacing, lines[i-1].measureBaselineDistance(l))
		}
	}
	charWidth := max(computeMedian(charWidths), 1)
	left := computeBoundingBox(lines).Left
	if s.lastCodeOrigin != nil {
		left = s.lastCodeOrigin.findContinuationOrigin(s.leftMargin, left, charWidth)
	}
	s.lastCodeOrigin = &codeOrigin{left: left, margin: s.leftMargin}
	block := Block{Kind: Code}
	for i, l := range lines {
		if i > 0 {
			blankCount := int(lines[i-1].measureBaselineDistance(l)/max(spacing, 1) - blankLineBias)
			block.Lines = append(block.Lines, make([]Text, min(max(blankCount, 0), maxBlankLines))...)
		}
		block.Lines = append(block.Lines, NewPlainText(formatCodeLine(l, left, charWidth)))
	}
	return block
}

// codeOrigin is the x coordinate of column 0 of a code block, with the left margin of its page.
type codeOrigin struct{ left, margin float32 }

// findContinuationOrigin returns the x coordinate of column 0 for a code block that continues on a page with margin,
// and whose leftmost text is at start. Facing pages can have different margins, so it tries both. A candidate is valid
// if its distance from start is a multiple of charWidth.
func (o codeOrigin) findContinuationOrigin(margin, start, charWidth float32) float32 {
	for _, left := range []float32{o.left, o.left - o.margin + margin} {
		indent := (start - left) / charWidth
		if indent > -indentTolerance && indent < maxIndentChars && abs(indent-roundToStep(indent, 1)) < indentTolerance {
			return left
		}
	}
	return start
}

// formatCodeLine returns the text of l with one space for each charWidth of distance, starting at left.
func formatCodeLine(l line, left, charWidth float32) string {
	var text strings.Builder
	for i, w := range l.words {
		spaceCount := max(int(roundToStep((w.Left-left)/charWidth, 1)), numeric.BoolToInt(i > 0 && !w.IsJoinedToPrevious))
		text.WriteString(strings.Repeat(" ", min(spaceCount, maxConsecutiveSpaces)))
		if w.IsStruck { // struck code needs a marker, although a code block has no markup
			w.Text = "~~" + w.Text + "~~"
		}
		text.WriteString(restoreHyphens(w.Text))
		left = w.Right
	}
	return text.String()
}
