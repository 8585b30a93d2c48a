package dom

import (
	"math"
	"strings"
)

// widthSet is a set of window widths. Bit i represents minWindowPixels + i*windowStepPixels.
type widthSet uint64

const (
	allWidths        = ^widthSet(0)
	widthSampleCount = 64
	minWindowPixels  = 320
	windowStepPixels = 32
)

// parseMediaQueries returns the screen widths at which one of the comma-separated media queries in list may match.
// isExact is false if the result also depends on a condition other than the width.
func parseMediaQueries(list string) (widths widthSet, isExact bool) {
	isExact = true
	for query := range strings.SplitSeq(strings.ToLower(list), ",") {
		query = strings.TrimPrefix(strings.TrimSpace(query), "only ")
		if query == "not print" {
			return allWidths, true
		}
		if strings.HasPrefix(query, "not") || strings.Contains(query, " or ") {
			return allWidths, false
		}
		queryWidths := allWidths
		for term := range strings.SplitSeq(query, " and ") {
			termWidths, isKnown := parseMediaTerm(strings.ReplaceAll(strings.TrimSpace(term), " ", ""))
			queryWidths &= termWidths
			isExact = isExact && isKnown
		}
		widths |= queryWidths
	}
	return widths, isExact
}

// widthComparisons lists the prefixes of the media features that compare the window's width with a length.
var widthComparisons = [...]struct {
	prefix  string
	matches func(width, length float64) bool
}{
	{"(min-width:", func(width, length float64) bool { return width >= length }},
	{"(max-width:", func(width, length float64) bool { return width <= length }},
	{"(width>=", func(width, length float64) bool { return width >= length }},
	{"(width<=", func(width, length float64) bool { return width <= length }},
	{"(width>", func(width, length float64) bool { return width > length }},
	{"(width<", func(width, length float64) bool { return width < length }},
}

// parseMediaTerm returns the screen widths that match term, a media type or a media feature without spaces. For any
// other term than a type or a width comparison, it returns allWidths and isKnown is false.
func parseMediaTerm(term string) (widths widthSet, isKnown bool) {
	switch term {
	case "", "all", "screen":
		return allWidths, true
	case "print":
		return 0, true
	}
	for _, comparison := range widthComparisons {
		operand, hasPrefix := strings.CutPrefix(term, comparison.prefix)
		if !hasPrefix {
			continue
		}
		length := parsePixels(strings.TrimSuffix(operand, ")"))
		if math.IsNaN(length) {
			break
		}
		for i := range widthSampleCount {
			if comparison.matches(float64(minWindowPixels+i*windowStepPixels), length) {
				widths |= 1 << i
			}
		}
		return widths, true
	}
	return allWidths, false
}

// applyMediaAttribute returns sheet inside a media rule with the media attribute in startTag, the start tag of its style
// element. It returns sheet unchanged if there is no such attribute.
func applyMediaAttribute(startTag, sheet string) string {
	_, value, _ := strings.Cut(startTag, " media=")
	if value == "" {
		return sheet
	}
	terminators := " >"
	if value[0] == '"' || value[0] == '\'' {
		terminators = value[:1]
		value = value[1:]
	}
	if end := strings.IndexAny(value, terminators); end >= 0 {
		value = value[:end]
	}
	return "@media " + value + "{" + sheet + "}"
}
