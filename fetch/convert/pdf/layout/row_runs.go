package layout

import (
	"slices"
	"strings"

	"webagentd/internal/base/numeric"
)

// These constants are the minimum gaps between two cells.
const (
	cellGapEm       = 0.85
	numberGapEm     = 0.45 // applies between two numbers
	monospacedGapEm = 1.1
	// maxSpaceRatio is the maximum ratio of a space after punctuation to the narrowest space of a justified line.
	maxSpaceRatio       = 2.2
	maxJustifiedSpaceEm = 1.5
	minJustifiedGaps    = 3
)

// These thresholds delimit a run of rows.
const (
	maxRowGapEm = 2.6
	// maxSingleSegmentRows is the maximum number of single-segment lines, such as a long label, between two rows.
	maxSingleSegmentRows = 5
	// maxFrameDistanceEm is the maximum distance between the text of a table and its frame.
	maxFrameDistanceEm = 6
	// A sentence has at least minSentenceWords, and covers more than minSentenceWidthFraction of the table's width.
	minSentenceWords         = 7
	minSentenceWidthFraction = 0.6
	// minCellSentenceOffset and minValueColumnOffset are the minimum offsets, as fractions of the table's width, of a
	// sentence in a cell and of a header above the value columns.
	minCellSentenceOffset = 1.0 / 8
	minValueColumnOffset  = 1.0 / 6
	// minRuleCoverage is the minimum fraction of a table's width that a full-width rule covers.
	minRuleCoverage      = 0.85
	maxTopRuleDistanceEm = 2.5
	maxHeaderGapEm       = 1.2
	maxHeaderSizeRatio   = 1.2
	maxWrappedLineGapEm  = 0.35
)

// These thresholds detect the start of the next column of a page.
const (
	minColumnRiseEm   = 2
	minProseLines     = 4
	minProseLineWords = 6
)

// ellipsisLength is the maximum number of consecutive dots that are not a dot leader.
const ellipsisLength = 3

// splitPageColumns splits the words of lines where the text continues at the top of another column.
func splitPageColumns(lines []line) (columns [][]Word) {
	var words []Word
	start := 0
	for i, l := range lines {
		if i > start && l.Bottom > lines[i-1].Top+minColumnRiseEm*l.Height() && isBesideProse(l, lines[start:i]) {
			columns = append(columns, words)
			words = nil
			start = i
		}
		words = append(words, l.words...)
	}
	return append(columns, words)
}

// isBesideProse reports whether l is next to a column of prose among the earlier lines.
func isBesideProse(l line, precedingLines []line) bool {
	proseCount := 0
	for _, other := range precedingLines {
		if other.Bottom > l.Top {
			continue
		}
		if other.OverlapX(l.Box) > 0 && other.Top > precedingLines[len(precedingLines)-1].Top {
			return false
		}
		proseCount += numeric.BoolToInt(len(other.words) >= minProseLineWords && !hasGutter(other))
	}
	return proseCount >= minProseLines
}

// row is a line that is split into segments at its gaps and at vertical rules.
type row struct {
	line
	segments     []line
	hasDotLeader bool // set if the line has a dot leader, which segments omit
}

func (r row) lastSegment() line { return r.segments[len(r.segments)-1] }

func segmentRows(lines []line, rules ruleSet) (rows []row) {
	endsInLeader := func(w Word) bool { return strings.Contains(w.Text, "....") }
	for _, l := range lines {
		words := removeLeaders(l.words)
		r := row{line: l, hasDotLeader: len(words) < len(l.words) || slices.ContainsFunc(l.words, endsInLeader)}
		spaceWidth := measureJustifiedSpace(words)
		start := 0
		for i := 1; i <= len(words); i++ {
			if i == len(words) || isCellBoundary(words[i-1], words[i], spaceWidth, rules) &&
				(i > start+1 || !isPrefixSymbol(words[start], words[i])) {
				r.segments = append(r.segments, newLine(words[start:i]))
				start = i
			}
		}
		if r.segments != nil {
			rows = append(rows, r)
		}
	}
	return rows
}

// removeLeaders removes dot leaders from words, including those that are attached to the end of a word.
func removeLeaders(words []Word) []Word {
	filtered := make([]Word, 0, len(words))
	for i, w := range words {
		isInRun := i > 0 && isDotLeader(words[i-1]) || i+1 < len(words) && isDotLeader(words[i+1])
		if isDotLeader(w) && (isInRun || len(w.Text) > ellipsisLength) {
			continue
		}
		if text := strings.TrimRight(w.Text, "."); len(text) < len(w.Text)-ellipsisLength && text != "" {
			w.Right = w.Left + min(w.Width(), float32(len(text))*w.FontSize/2)
			w.Text = text
		}
		filtered = append(filtered, w)
	}
	return filtered
}

// measureJustifiedSpace returns the width of a space if words are a line of prose, or else 0.
func measureJustifiedSpace(words []Word) float32 {
	var gaps []float32
	for i := 1; i < len(words); i++ {
		if startsWithLowercase(words[i].Text) && !words[i].Font.IsMonospaced {
			gaps = append(gaps, words[i].Left-words[i-1].Right)
		}
	}
	if len(gaps) < minJustifiedGaps || slices.Min(gaps) > maxJustifiedSpaceEm*words[0].FontSize {
		return 0
	}
	return slices.Min(gaps)
}

// maxLabelGapEm is the maximum gap between a check box and a label in the same cell.
const maxLabelGapEm = 1.2

func isCellBoundary(left, right Word, spaceWidth float32, rules ruleSet) bool {
	gapEm := (right.Left - left.Right) / max(left.FontSize, right.FontSize)
	switch {
	case left.IsCheckbox && gapEm < cellGapEm: // its border does not separate it from its label
		return false
	case hasRuleBetween(rules.vertical, left.Right-alignmentTolerance, right.Left+alignmentTolerance, right.CenterY()):
		return true
	case right.Left-left.Right < maxSpaceRatio*spaceWidth, left.IsCheckbox && !right.IsCheckbox && gapEm < maxLabelGapEm:
		return false
	case left.Font.IsMonospaced && right.Font.IsMonospaced:
		return gapEm > monospacedGapEm
	}
	return gapEm > cellGapEm || gapEm > numberGapEm && isNumber(left.Text) && isNumber(right.Text)
}

// isPrefixSymbol reports whether w is a currency sign or a bullet, which is in the same cell as next at any distance.
func isPrefixSymbol(w, next Word) bool {
	const minItemBytes = 4
	return strings.Contains("$€£", w.Text) ||
		strings.Contains("•◦▪‣■●❖➢\uf0b7\uf0a7", w.Text) && !isNumber(next.Text) && len(next.Text) >= minItemBytes
}

// findRowRuns returns the table candidates in rows: runs in which most rows have several segments and none is prose.
func findRowRuns(rows []row, rules ruleSet) (runs [][]row) {
	previousEnd := 0
	for start := 0; start < len(rows); start++ {
		if len(rows[start].segments) < 2 || isCaption(rows[start].String()) {
			continue
		}
		end, bounds := start+1, rows[start].Box
		for i := end; i < len(rows) && i-end <= maxSingleSegmentRows && continuesRun(rows[start:i], rows[i], bounds, rules); i++ {
			if len(rows[i].segments) > 1 {
				end = i + 1
				bounds = bounds.Union(rows[i].Box)
			}
		}
		if end-start < 2 {
			continue
		}
		first := previousEnd + findHeaderStart(rows[previousEnd:end], start-previousEnd, bounds, rules)
		previousEnd = findRunEnd(rows, end, bounds, rules)
		runs = append(runs, rows[first:previousEnd])
		start = previousEnd - 1
	}
	return runs
}

// continuesRun reports whether next belongs to run, whose multi-segment rows have bounds.
func continuesRun(run []row, next row, bounds Box, rules ruleSet) bool {
	last, size := run[len(run)-1], next.fontSize()
	if isCaption(next.String()) || next.OverlapX(bounds) < 0 {
		return false
	}
	padding := maxFrameDistanceEm * size
	isFramed := hasRuleBetween(rules.vertical, bounds.Left-padding, bounds.Right+padding, (last.Bottom+next.Top)/2)
	if last.Bottom-next.Top > maxRowGapEm*size && !isFramed {
		return false
	}
	if len(next.segments) > 1 {
		segment := next.lastSegment()
		return !isSentence(segment, bounds) || segment.Left > bounds.Left+minCellSentenceOffset*bounds.Width()
	}
	// A sentence that starts in the first column and extends into the others is prose.
	for _, r := range slices.Backward(run) {
		if len(r.segments) > 1 {
			secondColumn := r.segments[1].Left
			return !isSentence(next.line, bounds) || next.Left > secondColumn-size || next.Right < secondColumn
		}
	}
	return true
}

func isSentence(l line, bounds Box) bool {
	return len(l.words) >= minSentenceWords && l.Width() > minSentenceWidthFraction*bounds.Width()
}

// hasFullWidthRule reports whether the horizontal rules between low and high cover most of the width of bounds.
func (rules ruleSet) hasFullWidthRule(low, high float32, bounds Box) bool {
	var coveredWidth float32
	for _, r := range sliceRules(rules.horizontal, low, high) {
		coveredWidth += max(0, bounds.OverlapX(Box{Left: r.start, Right: r.end}))
	}
	return coveredWidth > minRuleCoverage*bounds.Width()
}

// findHeaderStart returns the index of the first single-segment header line above rows[start].
func findHeaderStart(rows []row, start int, bounds Box, rules ruleSet) int {
	valueColumnsLeft := min(rows[start].segments[0].Right, bounds.Left+minValueColumnOffset*bounds.Width())
	for first := start; first > 0 && start-first < maxSingleSegmentRows; first-- {
		above, r := rows[first-1], rows[first]
		if above.Bottom-r.Top > maxHeaderGapEm*r.fontSize() || above.fontSize() > maxHeaderSizeRatio*r.fontSize() ||
			isCaption(above.String()) || isSentence(above.line, bounds) {
			return first
		}
		hasRuleBelow := rules.hasFullWidthRule(r.CenterY(), above.CenterY(), bounds)
		hasRuleAbove := rules.hasFullWidthRule(above.CenterY(), above.Top+maxTopRuleDistanceEm*above.fontSize(), bounds)
		isOverValues := above.Left > valueColumnsLeft && above.Right < bounds.Right+above.fontSize()
		if hasRuleBelow && (!hasRuleAbove || !isOverValues) || !hasRuleAbove && !isOverValues {
			return first
		}
	}
	return max(0, start-maxSingleSegmentRows)
}

// findRunEnd returns end, advanced past the rows that contain wrapped text of the cells of rows[end-1]. A full-width
// rule across bounds ends the run.
func findRunEnd(rows []row, end int, bounds Box, rules ruleSet) int {
	segments := rows[end-1].segments
	for ; end < len(rows); end++ {
		last, next := rows[end-1], rows[end]
		isInFirstColumn := next.Right < segments[1].Left
		isBelowText := slices.ContainsFunc(segments,
			func(s line) bool { return next.OverlapX(s.Box) > 0 && !isNumber(s.String()) })
		isWrapped := len(next.segments) == 1 && isBelowText && (isInFirstColumn || next.Left > segments[0].Right) &&
			last.Bottom-next.Top <= maxWrappedLineGapEm*next.fontSize()
		if !isWrapped || isCaption(next.String()) || isInFirstColumn && startsWithUppercase(next.String()) ||
			rules.hasFullWidthRule(next.CenterY(), last.CenterY(), bounds) {
			break
		}
	}
	return end
}
