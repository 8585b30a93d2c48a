package layout

import (
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
)

const (
	// Text is large if its font size exceeds the body size by largeSizeRatio, or by largeBoldSizeRatio if it is bold.
	largeSizeRatio     = 1.12
	largeBoldSizeRatio = 1.05
	// minLargeFraction is the fraction of large text above which a line is large.
	minLargeFraction = 0.7
	// A heading that is not large has minBoldFraction of bold text, at minBoldSizeRatio of the body size or more.
	minBoldFraction  = 0.95
	minBoldSizeRatio = 0.95

	maxHeadingLines   = 3
	minHeadingLetters = 3
	maxHeadingChars   = 160
	maxHeadingLevel   = 4
	// minLargeHeadings is the number of large headings from which unnumbered bold lines are no longer headings.
	minLargeHeadings = 3
)

var sectionNumberPattern = textutil.LazyRegexp(`^(\d{1,2}|[A-Z])((?:\.\d{1,2})*)\.? +\p{Lu}`)

func (s segmenter) hasLargeFont(l line) bool {
	return l.measureFraction(func(w Word) bool {
		return w.FontSize > largeSizeRatio*s.bodySize || w.Font.IsBold && w.FontSize > largeBoldSizeRatio*s.bodySize
	}) > minLargeFraction
}

// isHeadingCandidate reports whether lines are a short paragraph in a large or bold font. assignHeadingLevels may
// still reject it.
func (s segmenter) isHeadingCandidate(lines []line) bool {
	if len(lines) > maxHeadingLines {
		return false
	}
	var text string
	for _, l := range lines {
		if hasGutter(line{words: l.words[1:]}) || l.words[0].IsRotated {
			return false
		}
		isBoldLine := len(lines) == 1 && l.measureFraction(isBold) >= minBoldFraction &&
			l.fontSize() >= minBoldSizeRatio*s.bodySize
		if !s.hasLargeFont(l) && !isBoldLine {
			return false
		}
		text += l.String()
	}
	letterBytes := 0
	for _, r := range text {
		if unicode.IsLetter(r) {
			letterBytes += utf8.RuneLen(r)
		}
	}
	return letterBytes >= minHeadingLetters && isMajority(letterBytes, len(text)) &&
		utf8.RuneCountInString(text) <= maxHeadingChars && !strings.ContainsAny(text[len(text)-1:], ".,;") && !isCaption(text)
}

// assignHeadingLevels maps the font sizes of the headings in pages to levels. It changes a bold heading of bodySize to
// a paragraph if that has no section number and pages have at least minLargeHeadings large headings.
func assignHeadingLevels(pages [][]Block, bodySize float32) {
	var headings []*Block
	countBySize := map[float32]int{}
	largeCount := 0
	for _, blocks := range pages {
		for i := range blocks {
			if blocks[i].Kind != Heading {
				continue
			}
			headings = append(headings, &blocks[i])
			if size := blocks[i].fontSize; size > largeBoldSizeRatio*bodySize {
				countBySize[size]++
				largeCount++
			}
		}
	}
	sizes := slices.Sorted(maps.Keys(countBySize))
	slices.Reverse(sizes)
	// Sizes that occur only once, at the start of sizes, belong to a title page and get no level of their own.
	for len(sizes) > 2 && countBySize[sizes[0]] == 1 && countBySize[sizes[1]] == 1 {
		sizes = sizes[1:]
	}
	for _, heading := range headings {
		number := sectionNumberPattern().FindStringSubmatch(heading.Lines[0].String())
		switch {
		case heading.fontSize > largeBoldSizeRatio*bodySize:
			heading.Level = max(slices.Index(sizes, heading.fontSize), 0) + 1
		case number != nil && number[2] != "":
			heading.Level = max(len(sizes)+1, strings.Count(number[2], ".")+1)
		case number != nil || largeCount < minLargeHeadings:
			heading.Level = len(sizes) + 1
		default:
			heading.Kind = Paragraph
		}
		heading.Level = min(heading.Level, maxHeadingLevel)
	}
}
