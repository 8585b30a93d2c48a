package layout

import (
	"slices"
	"strconv"
	"strings"

	"webagentd/internal/base/textutil"
)

const (
	// marginFraction is the fraction of a page's height, at the top and at the bottom, that may contain a header or
	// footer.
	marginFraction     = 0.14
	maxMarginLines     = 3
	maxMarginLineWords = 30
	maxMarginSizeRatio = 1.3 // the maximum font size, relative to the body size
	// minBodyGapEm is the minimum gap between a header or footer and the body.
	minBodyGapEm = 0.7
	// marginPositionPrecision is the step, in points, to which positions are rounded to be compared across pages.
	marginPositionPrecision = 6
	// A line is a header or footer if it recurs on minHeaderOccurrences pages, or on both pages of a two-page document.
	minHeaderOccurrences = 3
	// In a document of more than longDocumentPages, even the first occurrence of a numbered header is removed.
	longDocumentPages = 12
	// maxPageLabelWords is the word count of a label such as "Page 3 of 20".
	maxPageLabelWords = 4
	pageNumberBits    = 13
)

// marginLine is a line near the top or the bottom of a page that is separated from the body.
type marginLine struct {
	line
	pageIndex          int
	distanceFromBottom float32 // the rounded distance from the bottom of the page
	// pageOffsets contains, for each number at the start or the end of the line, that number minus pageIndex.
	pageOffsets        []int
	textWithoutNumbers string
}

// removeHeadersAndFooters removes running headers, footers and page numbers from pages, whose body font size is
// bodySize. It does not remove the first occurrence of each text.
func removeHeadersAndFooters(pages []Page, bodySize float32) {
	var lines []marginLine
	for i, page := range pages {
		lines = append(lines, findMarginLines(page, i, bodySize)...)
	}
	type offsetKey struct {
		height float32
		offset int
	}
	type textKey struct {
		height float32
		text   string
	}
	countByOffset, countByText := map[offsetKey]int{}, map[textKey]int{}
	for _, l := range lines {
		countByText[textKey{l.distanceFromBottom, l.String()}]++
		for _, offset := range slices.Compact(l.pageOffsets) {
			countByOffset[offsetKey{l.distanceFromBottom, offset}]++
		}
	}
	minCount := min(max(len(pages), 2), minHeaderOccurrences)
	isSeenText := map[string]bool{}
	for _, l := range lines {
		page, key := &pages[l.pageIndex], l.String()
		isRepeated := countByText[textKey{l.distanceFromBottom, key}] >= minCount
		followsPageIndex := func(offset int) bool { return countByOffset[offsetKey{l.distanceFromBottom, offset}] >= minCount }
		// An entry of a table of contents also ends in a number, and caption numbers may increase with the pages.
		isNumbered := slices.ContainsFunc(l.pageOffsets, followsPageIndex) && !isCaption(key) &&
			!slices.ContainsFunc(l.words, isDotLeader)
		if isNumbered {
			key = l.textWithoutNumbers
		}
		isPageNumber := l.textWithoutNumbers == "" && len(l.words) <= maxPageLabelWords &&
			(isNumbered || len(l.pageOffsets) == 1 && l.Bottom < page.CenterY())
		if isPageNumber || isNumbered && len(pages) > longDocumentPages || (isNumbered || isRepeated) && isSeenText[key] {
			page.Words = RemoveWords(page.Words, func(w Word) bool { return l.ContainsCenter(w.Box) })
		}
		isSeenText[key] = true
	}
}

func findMarginLines(page Page, pageIndex int, bodySize float32) (marginLines []marginLine) {
	margin := marginFraction * page.Height()
	// wordsNearEdge contains the words within twice the margin, which is enough to measure the gap to the body.
	var wordsNearEdge []Word
	for _, w := range page.Words {
		if !w.IsRotated && (w.Top >= page.Top-2*margin || w.Bottom <= page.Bottom+2*margin) {
			wordsNearEdge = append(wordsNearEdge, w)
		}
	}
	lines := groupByBaseline(wordsNearEdge)
	for range 2 { // first the top margin, then the bottom margin
		separatedCount := 0
		for i, l := range lines[:min(len(lines), maxMarginLines)] {
			isInMargin := (l.Bottom > page.Top-margin || l.Top < page.Bottom+margin) && l.OverlapY(lines[0].Box) >= -margin
			if !isInMargin || l.fontSize() > maxMarginSizeRatio*bodySize || len(l.words) > maxMarginLineWords {
				break
			}
			if i+1 == len(lines) || l.OverlapY(lines[i+1].Box) < -minBodyGapEm*l.fontSize() {
				separatedCount = i + 1
			}
		}
		for _, l := range lines[:separatedCount] {
			marginLines = append(marginLines, newMarginLine(l, page, pageIndex))
		}
		lines = lines[separatedCount:]
		slices.Reverse(lines)
	}
	return marginLines
}

var (
	pageLabelPattern    = textutil.LazyRegexp(`(?i)^(page|p\.|of|[-–—|/]+)$`)
	romanNumeralPattern = textutil.LazyRegexp(`^(x{0,3})(ix|iv|v?i{0,3})$`)
)

func newMarginLine(l line, page Page, pageIndex int) marginLine {
	result := marginLine{
		line:               l,
		pageIndex:          pageIndex,
		distanceFromBottom: roundToStep(l.Bottom-page.Bottom, marginPositionPrecision),
	}
	words := slices.DeleteFunc(slices.Clone(l.words), func(w Word) bool { return pageLabelPattern().MatchString(w.Text) })
	for i, w := range words {
		isIsolated := i == 0 || i >= len(words)-2 || isGutter(words[i-1], w) && isGutter(w, words[i+1])
		if number, ok := parsePageNumber(w.Text); ok && isIsolated {
			result.pageOffsets = append(result.pageOffsets, number-pageIndex)
		} else {
			result.textWithoutNumbers += w.Text
		}
	}
	return result
}

// parsePageNumber parses text as a page number in one of the forms 12, -12-, 3-12, 12/40 and xii.
func parsePageNumber(text string) (int, bool) {
	if parts := romanNumeralPattern().FindStringSubmatch(text); parts != nil && text != "" {
		units := []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}
		return 10*len(parts[1]) + slices.Index(units, parts[2]), true
	}
	text, _, _ = strings.Cut(strings.Trim(text, "-–"), "/")
	number, err := strconv.ParseUint(text[strings.LastIndex(text, "-")+1:], 10, pageNumberBits)
	return int(number), err == nil
}
