package layout

import (
	"cmp"
	"slices"
	"strings"

	"webagentd/internal/base/numeric"
)

const (
	minLineNumbers    = 3
	maxLineNumberStep = 10
	// minNumberedFraction is the minimum fraction of a column's lines that the numbered range covers.
	minNumberedFraction = 0.5
	// minCountedFraction is the minimum ratio of the range of line numbers to the number of lines beside them.
	minCountedFraction = 0.7
	// minRegularFraction is the fraction of adjacent line numbers that must differ by the same step.
	minRegularFraction = 0.8
	// A line is wrapped if it has minWrappedLineWords and fills minWrappedLineWidthFraction of the widest line's width.
	minWrappedLineWords         = 5
	minWrappedLineWidthFraction = 0.7
	// minContinuationFraction is the minimum fraction of lines that continue the sentence of a wrapped line.
	minContinuationFraction = 0.25
	// minWrappedContinuationFraction is the alternative minimum, as a fraction of the wrapped lines.
	minWrappedContinuationFraction = 0.5
	// Text is filled if it has minFilledLines, and minFilledFraction of them were broken for lack of space.
	minFilledLines    = 8
	minFilledFraction = 0.4
	// maxGappedFraction is the maximum fraction of lines that have a column gap. A table with row numbers exceeds it.
	maxGappedFraction = 0.25
)

// removeLineNumbers returns words without the line numbers beside each column of text, and the last column of numbers
// that it removed. previousNumbers is that result for the previous page.
func removeLineNumbers(words, previousNumbers []Word) (otherWords, numbers []Word) {
	for _, column := range findNumberColumns(words) {
		bounds := newLine(column).Box
		body := RemoveWords(words, func(w Word) bool { return bounds.ContainsCenter(w.Box) && hasSameFormat(w, column[0]) })
		if isNumberedProse(findNearestColumn(splitDrawnLines(body), bounds), column) {
			words, numbers = body, column
		}
	}
	if numbers == nil && previousNumbers != nil {
		return removeContinuedNumbers(words, previousNumbers)
	}
	return words, numbers
}

// removeContinuedNumbers returns words without the numbers that continue the sequence previousNumbers in the same
// margin, and those numbers. They are line numbers even on a page with a few lines or with a table.
func removeContinuedNumbers(words, previousNumbers []Word) (otherWords, numbers []Word) {
	if len(previousNumbers) < 2 {
		return words, nil
	}
	last := previousNumbers[len(previousNumbers)-1]
	step := parseLineNumber(last) - parseLineNumber(previousNumbers[len(previousNumbers)-2])
	otherWords = RemoveWords(words, func(w Word) bool {
		isNext := w.OverlapX(last.Box) > 0 && hasSameFormat(w, last) && parseLineNumber(w) == parseLineNumber(last)+step
		if isNext {
			numbers = append(numbers, w)
			last = w
		}
		return isNext
	})
	return otherWords, numbers
}

// findNumberColumns returns the columns of numbers in words that form arithmetic sequences, up to maxColumnCount.
func findNumberColumns(words []Word) (columns [][]Word) {
	numbersByFormat := map[numberFormat][]Word{}
	for _, w := range words {
		if _, format, ok := splitLineNumber(w.Text); ok {
			numbersByFormat[format] = append(numbersByFormat[format], w)
		}
	}
	for _, format := range lineNumberFormats {
		columns = appendNumberColumns(columns, numbersByFormat[format])
	}
	return columns
}

// appendNumberColumns appends each column of numbers that forms an arithmetic sequence to columns, up to maxColumnCount.
func appendNumberColumns(columns [][]Word, numbers []Word) [][]Word {
	slices.SortFunc(numbers, compareLeft)
	for len(numbers) > 0 && len(columns) < maxColumnCount {
		end := 1
		for end < len(numbers) && numbers[end].Left < numbers[0].Right {
			end++
		}
		column := numbers[:end]
		numbers = numbers[end:]
		slices.SortFunc(column, func(a, b Word) int { return cmp.Compare(b.Top, a.Top) })
		isSparsePair := len(column) == 2 && parseLineNumber(column[0]) == 5 && parseLineNumber(column[1]) == 10
		if isSparsePair || len(column) >= minLineNumbers && isArithmeticSequence(column) {
			columns = append(columns, column)
		}
	}
	return columns
}

func isArithmeticSequence(numbers []Word) bool {
	var countByStep [maxLineNumberStep + 1]int
	for i := 1; i < len(numbers); i++ {
		previous := parseLineNumber(numbers[i-1])
		current := parseLineNumber(numbers[i])
		if step := current - previous; step > 0 && step <= maxLineNumberStep {
			countByStep[step]++
		}
	}
	return computeRatio(slices.Max(countByStep[:]), len(numbers)-1) >= minRegularFraction
}

// findNearestColumn returns the lines of the column of text that is nearest beside bounds.
func findNearestColumn(lines []line, bounds Box) []line {
	adjacentLines := filterVerticallyOverlapping(lines, bounds)
	if len(adjacentLines) == 0 {
		return nil
	}
	nearest := slices.MaxFunc(adjacentLines, func(a, b line) int { return cmp.Compare(a.OverlapX(bounds), b.OverlapX(bounds)) })
	extent := nearest.Box
	for _, l := range adjacentLines {
		if l.OverlapX(nearest.Box) > 0 {
			extent = extent.Union(l.Box)
		}
	}
	return slices.DeleteFunc(lines, func(l line) bool { return l.OverlapX(extent) <= 0 })
}

// filterVerticallyOverlapping returns the lines that overlap bounds vertically.
func filterVerticallyOverlapping(lines []line, bounds Box) []line {
	return slices.DeleteFunc(slices.Clone(lines), func(l line) bool { return l.OverlapY(bounds) <= 0 })
}

// isNumberedProse reports whether numbers are in the margin of lines and count them, and sentences continue across
// those lines. It is false for a numbered list, numbered paragraphs and a table.
func isNumberedProse(lines []line, numbers []Word) bool {
	bounds := newLine(numbers).Box
	adjacentLines := filterVerticallyOverlapping(lines, bounds)
	if computeRatio(len(adjacentLines), len(lines)) < minNumberedFraction ||
		computeBoundingBox(adjacentLines).OverlapX(bounds) > 0 {
		return false
	}
	firstNumber := parseLineNumber(numbers[0])
	lastNumber := parseLineNumber(numbers[len(numbers)-1])
	if computeRatio(max(lastNumber-firstNumber+1, len(numbers)), len(adjacentLines)) < minCountedFraction &&
		!isPrintedScale(adjacentLines, numbers) {
		return false
	}
	gappedCount := 0
	for _, l := range adjacentLines {
		gappedCount += numeric.BoolToInt(hasGutter(l))
	}
	// A list can have the same markers as line numbers such as "1.", and its items can start in lower case.
	mayBeList := !isInteger(numbers[0]) && lastNumber-firstNumber < 2*len(numbers)
	isProse := isFilledText(adjacentLines) || !mayBeList && hasLowercaseContinuations(adjacentLines)
	return isProse && computeRatio(gappedCount, len(adjacentLines)) <= maxGappedFraction
}

// isFilledText reports whether lines has at least minFilledLines elements, and minFilledFraction of them end in the middle
// of a sentence because the first word of the next line does not fit.
func isFilledText(lines []line) bool {
	right := computeBoundingBox(lines).Right
	filledCount := 0
	for i, l := range lines[:len(lines)-1] {
		nextWord := lines[i+1].words[0]
		isFull := len(l.words) >= minWrappedLineWords && l.Right+nextWord.Width()+nextWord.FontSize > right
		endsClause := strings.TrimRight(l.lastWord().Text, ".,;:!?") != l.lastWord().Text
		nextText := lines[i+1].String()
		isContinued := startsWithLowercase(nextText) || startsWithUppercase(nextText) && nextText == strings.ToUpper(nextText)
		filledCount += numeric.BoolToInt(isFull && !endsClause && isContinued)
	}
	return len(lines) >= minFilledLines && computeRatio(filledCount, len(lines)) >= minFilledFraction
}

// hasLowercaseContinuations reports whether enough of lines start in lower case after a wrapped line.
func hasLowercaseContinuations(lines []line) bool {
	maxWidth := slices.MaxFunc(lines, func(a, b line) int { return cmp.Compare(a.Width(), b.Width()) }).Width()
	var wrappedCount, continuationCount int
	for i, l := range lines {
		isWrapped := len(l.words) >= minWrappedLineWords && l.Width() >= minWrappedLineWidthFraction*maxWidth
		wrappedCount += numeric.BoolToInt(isWrapped)
		isContinued := i+1 < len(lines) && startsWithLowercase(lines[i+1].words[0].Text)
		continuationCount += numeric.BoolToInt(isWrapped && isContinued)
	}
	// A bill or a transcript has many short lines, so only its wrapped lines are counted.
	return computeRatio(continuationCount, len(lines)) >= minContinuationFraction ||
		computeRatio(continuationCount, wrappedCount) >= minWrappedContinuationFraction
}

// isPrintedScale reports whether numbers are the fixed line numbers of pleading paper: there are at least
// minScaleNumbers, and most of them are not on the baseline of one of lines.
func isPrintedScale(lines []line, numbers []Word) bool {
	const minScaleNumbers = 20
	alignedCount := 0
	for _, number := range numbers {
		isAligned := func(l line) bool { return abs(l.Bottom-number.Bottom) < snapTolerance }
		alignedCount += numeric.BoolToInt(slices.ContainsFunc(lines, isAligned))
	}
	return len(numbers) >= minScaleNumbers && !isMajority(alignedCount, len(numbers))
}
