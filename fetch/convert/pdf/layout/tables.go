package layout

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
)

const (
	// maxTableWords is the maximum number of words on a page that is searched for tables.
	maxTableWords = 20000
	// tableTopPrecision is the step, in points, to which the top edges of tables are rounded for sorting.
	tableTopPrecision = 10
	// A region is a chart or a diagram if drawings cover maxDrawingFraction of it, or number more than maxDrawingCount.
	maxDrawingFraction = 0.08
	maxDrawingCount    = 150
	// minTypedRuleBytes is the minimum length of a run of hyphens, underscores or equals signs that counts as a rule.
	minTypedRuleBytes = 6
)

type table struct {
	Box
	rows            cellMatrix
	headerLineCount int // the number of text lines in the header
	lineIndex       int // the number of the page's other lines that precede the table
}

// findTables returns the tables of page, which has rules, from top to bottom, and the words that are in none of them.
func findTables(page Page, rules ruleSet) (tables []table, otherWords []Word) {
	otherWords = page.Words
	if len(otherWords) > maxTableWords {
		return nil, otherWords
	}

	isInTable := make([]bool, len(otherWords))
	for i := range otherWords {
		otherWords[i].index = i
	}
	addTable := func(t table, words []Word) {
		for _, w := range words {
			isInTable[w.index] = true
		}
		tables = append(tables, t)
		otherWords = RemoveWords(otherWords, func(w Word) bool { return isInTable[w.index] })
	}
	for _, g := range rules.findGrids() {
		var gridWords []Word
		for _, w := range otherWords {
			if g.ContainsCenter(w.Box) {
				gridWords = append(gridWords, w)
			}
		}
		if t, words := g.buildTable(gridWords, page.Drawings); words != nil {
			addTable(t, words)
		}
	}
	for _, words := range splitPageColumns(splitDrawnLines(otherWords)) {
		for _, run := range findRowRuns(segmentRows(groupByBaseline(words), rules), rules) {
			whole := newAlignedRows(run, rules)
			for _, candidate := range whole.splitAdjacentTables(page.Drawings) {
				if t := candidate.buildTable(); candidate.isTable(t, page.Drawings) {
					addTable(t, candidate.collectWords())
				}
			}
		}
	}
	slices.SortStableFunc(tables, func(a, b table) int {
		return cmp.Compare(roundToStep(b.Top, tableTopPrecision), roundToStep(a.Top, tableTopPrecision))
	})
	return tables, otherWords
}

// isFigure reports whether the drawings in region exceed maxDrawingFraction or maxDrawingCount.
func isFigure(region Box, drawings []Box) bool {
	var area float32
	count := 0
	for _, d := range drawings {
		// A drawing that is larger than region is a frame or a background.
		if region.ContainsCenter(d) && (d.Width() < region.Width() || d.Height() < region.Height()) {
			area += d.Area()
			count++
		}
	}
	return area > maxDrawingFraction*region.Area() || count > maxDrawingCount
}

var (
	captionPattern = textutil.LazyRegexp(`(?i)^((table|tab\.|figure|fig\.|exhibit|chart|graph|tabelle|tableau|tabla|abbildung)` +
		` *[A-Z]{0,3}[-.]?[\dIVX]+\b|(sources?|notes?) ?[:.])`)
	numberPattern = textutil.LazyRegexp(`^[-–−+±<>≤≥~(\[$€£¥ ]*[.,]?\d[\d.,: ]*[-–%)\]*†‡!]*\pL?\)?$` +
		`|^[-–—†‡#*]{1,3}$|^(?i:n\.?/?a\.?)$`)
	listMarkerPattern = textutil.LazyRegexp(`^(\(?(\d{1,3}|[a-zA-Z]|[ivx]{1,4})[.)]|\[[^\]]{1,12}\]` +
		`|\d{1,2}(\.\d{1,2})*\.?|[^\pL\pN]{1,2}|o)$`)
)

func isCaption(text string) bool { return captionPattern().MatchString(text) }

func isNumber(text string) bool {
	// The only match that starts with a letter is "n/a", so most words need no regular expression.
	if startsWithUppercase(text) || startsWithLowercase(text) {
		return len(text) <= len("n./a.") && numberPattern().MatchString(text)
	}
	return isGroupedNumber(text) || numberPattern().MatchString(text)
}

// isGroupedNumber reports whether text is a digit followed only by digits, periods and commas.
func isGroupedNumber(text string) bool {
	return text != "" && text[0] >= '0' && text[0] <= '9' && strings.TrimLeft(text, "0123456789.,") == ""
}

// isDotLeader reports whether w is a dot leader or a rule that is typed as text.
func isDotLeader(w Word) bool {
	if w.Text != "" && w.Text[0] < utf8.RuneSelf && strings.IndexByte(".-_=", w.Text[0]) < 0 {
		return false
	}
	return strings.Trim(w.Text, ".…·") == "" && w.Text != "..." ||
		len(w.Text) >= minTypedRuleBytes && strings.Trim(w.Text, "-_=") == ""
}
