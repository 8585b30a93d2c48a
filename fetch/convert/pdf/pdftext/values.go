package pdftext

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/fetch/convert/pdf/layout"
)

const (
	defaultValueSize = 10 // the font size, in points, of a value with no adjacent text
	valueCharWidthEm = 0.5
	// A field that is taller than minMultilineFieldHeight points has top-aligned text.
	minMultilineFieldHeight = 3 * defaultValueSize
	// maxFlattenedFieldHeight is the maximum height, in points, of a form XObject that counts as a single-line field.
	maxFlattenedFieldHeight = 36
)

var valueFont = &layout.Font{}

// insertValues inserts the text of values into words, which are in drawing order, next to the words that label them.
func insertValues(words []layout.Word, values []annotationValue) []layout.Word {
	slices.SortStableFunc(values, func(a, b annotationValue) int { return cmp.Compare(a.Left, b.Left) })
	for _, v := range values {
		if v.Height() > minMultilineFieldHeight {
			v.Bottom = v.Top - minMultilineFieldHeight/2
		}
		labelIndex := findLabelIndex(words, v)
		if labelIndex < 0 {
			lineBox := layout.Box{Top: v.CenterY() + defaultValueSize/2, Bottom: v.CenterY() - defaultValueSize/2}
			valueWords := v.toWords(lineBox, defaultValueSize)
			valueWords[0].StartsLine = true
			words = slices.Insert(words, findIndexBelow(words, v.Box), valueWords...)
			continue
		}
		valueWords := v.toWords(words[labelIndex].Box, words[labelIndex].FontSize)
		if words[labelIndex].CenterX() < v.Left {
			labelIndex++
		} else {
			valueWords[0].StartsLine = words[labelIndex].StartsLine
			words[labelIndex].StartsLine = false
		}
		words = slices.Insert(words, labelIndex, valueWords...)
	}
	return words
}

// splitFlattenedValues splits words into the values of flattened form fields and the other words. A flattened field is a
// form XObject in one of fieldAreas, which is drawn after all other text and has a label on its line.
func splitFlattenedValues(words []layout.Word, fieldAreas []layout.Box) (values []annotationValue, otherWords []layout.Word) {
	end := len(words)
	var unlabeledWords []layout.Word
	for _, area := range slices.Backward(fieldAreas[max(len(fieldAreas)-maxAnnotationsPerPage, 0):]) {
		start := end
		for start > 0 && isPlainWordIn(words[start-1], area) {
			start--
		}
		if start == end {
			continue
		}
		texts := make([]string, end-start)
		for i, w := range words[start:end] {
			texts[i] = w.Text
		}
		value := annotationValue{Box: area, text: strings.Join(texts, " ")}
		if findLabelIndex(words[:start], value) >= 0 {
			values = append(values, value)
		} else {
			unlabeledWords = slices.Concat(words[start:end], unlabeledWords)
		}
		end = start
	}
	return values, append(words[:end], unlabeledWords...)
}

// isPlainWordIn reports whether w is in area, and has no formatting that an annotationValue would lose.
func isPlainWordIn(w layout.Word, area layout.Box) bool {
	return area.ContainsCenter(w.Box) && w.Link == nil && !w.IsStruck && !w.IsJoinedToPrevious && !w.IsRotated
}

// findLabelIndex returns the index in words of the label of v on the same line, or -1. The label of a text field is the
// nearest word to its left, if there is one. The label of a check box is the nearest word on either side.
func findLabelIndex(words []layout.Word, v annotationValue) int {
	left, right := -1, -1
	for i, w := range words {
		switch {
		case w.CenterY() < v.Bottom || w.CenterY() > v.Top:
		case w.CenterX() < v.Left:
			if left < 0 || w.Right > words[left].Right {
				left = i
			}
		case right < 0 || w.Left < words[right].Left:
			right = i
		}
	}
	if left < 0 || v.isCheckbox && right >= 0 && words[right].OverlapX(v.Box) > words[left].OverlapX(v.Box) {
		return right
	}
	return left
}

// findIndexBelow returns the index in words after the nearest line above area. Lines that overlap area horizontally are
// preferred.
func findIndexBelow(words []layout.Word, area layout.Box) int {
	nearest := -1
	measureDistance := func(w layout.Word) float32 { return w.Bottom - area.Top + max(0, -w.OverlapX(area)) }
	for i, w := range words {
		if w.CenterY() > area.CenterY() && (nearest < 0 || measureDistance(w) < measureDistance(words[nearest])) {
			nearest = i
		}
	}
	index := nearest + 1
	for index < len(words) && !words[index].StartsLine {
		index++
	}
	return index
}

// toWords lays out the text of v across its width, at the height of lineBox and in fontSize.
func (v annotationValue) toWords(lineBox layout.Box, fontSize float32) (words []layout.Word) {
	texts := strings.Fields(v.text)
	if v.isCheckbox {
		texts = []string{v.text}
	}
	charWidth := min(valueCharWidthEm*fontSize, v.Width()/float32(utf8.RuneCountInString(v.text)))
	lineBox.Left = v.Left
	for _, text := range texts {
		lineBox.Right = lineBox.Left + charWidth*float32(utf8.RuneCountInString(text))
		words = append(
			words,
			layout.Word{Box: lineBox, Text: text, Font: valueFont, FontSize: fontSize, IsCheckbox: v.isCheckbox},
		)
		lineBox.Left = lineBox.Right + charWidth/2
	}
	return words
}
