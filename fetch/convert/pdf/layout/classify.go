package layout

import (
	"slices"
	"strings"
	"unicode"

	"webagentd/internal/base/numeric"
)

// These thresholds define the features of a line.
const (
	minCodeRowFraction = 0.5 // the minimum monospaced fraction of a line of code
	// A line that overlaps the previous one by minFormulaOverlapEm is part of a formula.
	minFormulaOverlapEm = 0.4
	// These constants are the minimum word counts at which a cell is classified as prose.
	minSpanningLabelWords    = 7
	minSpanningSentenceWords = 8
	minProseCellWords        = 4
	// maxBorderDistanceEm is the maximum distance between the text of a table and its top or bottom border.
	maxBorderDistanceEm = 2
)

// These thresholds classify a table candidate. Fractions are of its lines, unless stated otherwise.
const (
	maxLeaderFraction             = 1.0 / 3
	maxSpanningFraction           = 1.0 / 4
	maxTextSpanningFraction       = 1.0 / 8 // applies if the values are not numeric
	maxFormulaFraction            = 1.0 / 3
	minFormulaTableNumberFraction = 3.0 / 4 // the numeric fraction of the values that is required above maxFormulaFraction
	minRuledDensity               = 1.0 / 3 // the minimum fraction of filled cells in data rows
	minUnruledDensity             = 0.6
	minDataRowFraction            = 0.5 // the minimum fraction of rows that are data rows
	maxWordsPerValue              = 7
	minUnruledDataRows            = 3

	minTwoColumnDataRows        = 4
	minTwoColumnDataRowFraction = 0.75
	maxTwoColumnWordsPerValue   = 4
)

// tableFeatures are the counts by which a table candidate is classified.
type tableFeatures struct {
	// A data row has at least two filled cells. Its values are the cells after the first.
	dataRowCount, filledCellCount, numericValueCount, valueWordCount, listMarkerCount int

	leaderLineCount, codeLineCount, formulaLineCount, rotatedLineCount, spanningLineCount, sentenceLineCount int
}

func (a *alignedRows) extractFeatures(t table) (f tableFeatures) {
	for _, r := range t.rows {
		if r.countFilledCells() < 2 {
			continue
		}
		f.dataRowCount++
		f.filledCellCount += r.countFilledCells()
		f.listMarkerCount += numeric.BoolToInt(
			listMarkerPattern().MatchString(r[0].String()) || strings.HasPrefix(r[len(r)-1].String(), "["),
		)
		for _, value := range r[1:] {
			f.valueWordCount += len(strings.Fields(value.String()))
			f.numericValueCount += numeric.BoolToInt(isNumber(value.String()))
		}
	}
	isRotatedLabel := func(w Word) bool { return w.IsRotated && w.Left < a.columns[0].Right }
	for i, r := range a.rows {
		overlapsPrevious := i > 0 && a.rows[i-1].OverlapY(r.Box) > minFormulaOverlapEm*r.fontSize()
		f.leaderLineCount += numeric.BoolToInt(r.hasDotLeader)
		f.codeLineCount += numeric.BoolToInt(
			r.measureFraction(isMonospaced) > minCodeRowFraction && r.lastSegment().words[0].Font.IsMonospaced,
		)
		f.formulaLineCount += numeric.BoolToInt(overlapsPrevious || slices.ContainsFunc(r.words, isOperator))
		f.rotatedLineCount += numeric.BoolToInt(slices.ContainsFunc(r.words, isRotatedLabel))
		for _, c := range a.splitCells(r) {
			if c.lastColumn > c.firstColumn {
				isHeader := i < t.headerLineCount
				f.spanningLineCount += numeric.BoolToInt(
					!isHeader && (len(r.segments) > 1 || c.firstColumn == 0 && len(c.words) >= minSpanningLabelWords),
				)
				f.sentenceLineCount += numeric.BoolToInt(
					(c.firstColumn == 0 || isHeader) && len(c.words) >= minSpanningSentenceWords,
				)
				break
			}
		}
	}
	return f
}

func isOperator(w Word) bool {
	return w.Text == "=" ||
		strings.ContainsFunc(w.Text, func(r rune) bool { return strings.ContainsRune("∂∑∏∫√", r) || unicode.Is(unicode.Co, r) })
}

// isTable reports whether t is a table, and not a list, a table of contents, columns of prose, code, a formula, or the
// labels of a chart in drawings.
func (a *alignedRows) isTable(t table, drawings []Box) bool {
	if len(t.rows) < 2 || len(t.rows[0]) < 2 || isFigure(a.Box, drawings) || a.hasProseColumns() {
		return false
	}
	f := a.extractFeatures(t)
	lineCount := len(a.rows)
	if f.dataRowCount < 2 || f.rotatedLineCount > 0 || computeRatio(f.spanningLineCount, lineCount) > maxSpanningFraction {
		return false
	}
	valueCount := f.filledCellCount - f.dataRowCount
	isNumeric := isMajority(f.numericValueCount, valueCount)
	columnCount := len(t.rows[0]) - numeric.BoolToInt(isMajority(f.listMarkerCount, f.dataRowCount))
	density := computeRatio(f.filledCellCount, f.dataRowCount*len(t.rows[0]))
	if a.isRuled() {
		return density > minRuledDensity && (f.dataRowCount > 2 || columnCount > 2) && (columnCount > 1 || isNumeric)
	}
	dataRowFraction, wordsPerValue := computeRatio(f.dataRowCount, len(t.rows)), computeRatio(f.valueWordCount, valueCount)
	isTableOfContents := computeRatio(f.leaderLineCount, lineCount) > maxLeaderFraction &&
		f.numericValueCount <= f.dataRowCount+f.listMarkerCount
	isCodeBlock := isMajority(f.codeLineCount, lineCount) && (2*f.leaderLineCount < lineCount || !isNumeric)
	isText := !isNumeric &&
		(f.sentenceLineCount > 0 || wordsPerValue > maxWordsPerValue || computeRatio(f.spanningLineCount, lineCount) > maxTextSpanningFraction)
	isFormula := computeRatio(f.formulaLineCount, lineCount) > maxFormulaFraction &&
		computeRatio(f.numericValueCount, valueCount) < minFormulaTableNumberFraction
	switch {
	case isTableOfContents || isCodeBlock || isText || isFormula || density <= minUnruledDensity || dataRowFraction < minDataRowFraction:
		return false
	case columnCount == 2:
		return f.dataRowCount >= minTwoColumnDataRows && dataRowFraction >= minTwoColumnDataRowFraction &&
			t.rows[0].countFilledCells() > 1 && (isNumeric || wordsPerValue < maxTwoColumnWordsPerValue)
	}
	return columnCount > 2 && f.dataRowCount >= minUnruledDataRows
}

// isRuled reports whether a has a full-width rule between two rows, and a top or bottom border. A frame alone does not
// indicate a table.
func (a *alignedRows) isRuled() bool {
	hasInnerRule := false
	for i := 1; i < len(a.rows) && !hasInnerRule; i++ {
		hasInnerRule = a.hasRuleAbove(i)
	}
	distance := maxBorderDistanceEm * a.rows[0].fontSize()
	return hasInnerRule && (a.rules.hasFullWidthRule(a.rows[0].CenterY(), a.Top+distance, a.Box) ||
		a.rules.hasFullWidthRule(a.Bottom-distance, a.rows[len(a.rows)-1].CenterY(), a.Box))
}

// hasProseColumns reports whether the columns of a are wrapped text side by side.
func (a *alignedRows) hasProseColumns() bool {
	columns := make([][]line, len(a.columns))
	for _, r := range a.rows {
		for _, c := range a.splitCells(r) {
			columns[c.firstColumn] = append(columns[c.firstColumn], newLine(c.words))
		}
	}
	proseCount := 0
	for _, lines := range columns {
		wrappedCount := 0
		for _, l := range lines {
			wrappedCount += numeric.BoolToInt(len(l.words) >= minProseCellWords && !startsWithUppercase(l.words[0].Text))
		}
		proseCount += numeric.BoolToInt(isProseColumn(lines) && isMajority(wrappedCount, len(lines)))
	}
	return proseCount > 1 && !a.isRuled() || proseCount == len(columns)
}
