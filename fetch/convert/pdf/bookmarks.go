package pdf

import (
	"strings"
	"unicode"

	"webagentd/fetch/convert/pdf/layout"
	"webagentd/fetch/convert/pdf/pdftext"
)

// applyBookmarks returns blocks with exactly one heading for each of bookmarks: the lines that match its title, or
// else a new heading after the previous heading.
func applyBookmarks(blocks []layout.Block, bookmarks []pdftext.Bookmark) (result []layout.Block) {
	for i, block := range blocks {
		if block.Kind == layout.Heading {
			blocks[i] = layout.Block{Lines: []layout.Text{layout.JoinLines(block.Lines)}}
		}
	}
	for _, bookmark := range bookmarks {
		heading := layout.Block{
			Kind:  layout.Heading,
			Level: bookmark.Depth + 1,
			Lines: []layout.Text{layout.NewPlainText(bookmark.Title)},
		}
		if blockIndex, start, end := findHeadingLines(blocks, normalizeHeading(bookmark.Title)); blockIndex >= 0 {
			lines := blocks[blockIndex].Lines
			result = append(result, blocks[:blockIndex]...)
			result = append(result, layout.Block{Lines: lines[:start]})
			heading.Lines = lines[start:end]
			blocks = blocks[blockIndex:]
			blocks[0].Lines = lines[end:]
		}
		result = append(result, heading)
	}
	return append(result, blocks...)
}

// findHeadingLines returns the first paragraph of blocks with a range of lines that normalizeHeading maps to key, and that
// range. blockIndex is -1 if there is none.
func findHeadingLines(blocks []layout.Block, key string) (blockIndex, start, end int) {
	for blockIndex, block := range blocks {
		if block.Kind != layout.Paragraph || key == "" {
			continue
		}
		for start := range block.Lines {
			if count := countMatchingLines(block.Lines[start:], key); count > 0 {
				return blockIndex, start, start + count
			}
		}
	}
	return -1, 0, 0
}

// countMatchingLines returns the number of leading elements of lines that normalizeHeading together maps to key, or 0.
func countMatchingLines(lines []layout.Text, key string) int {
	const maxHeadingLines = 4
	maxLineBytes := 4*len(key) + 40 // a longer line cannot match key
	for i, line := range lines[:min(len(lines), maxHeadingLines)] {
		text := line.String()
		if len(text) > maxLineBytes {
			break
		}
		rest, isPrefix := strings.CutPrefix(key, normalizeHeading(text))
		if !isPrefix || rest == key {
			break
		}
		if rest == "" {
			return i + 1
		}
		key = rest
	}
	return 0
}

// normalizeHeading returns the letters of text in lower case, since a bookmark and its heading often differ in
// numbering, spacing and case. If text has no letters, as a version number has, it returns its digits.
func normalizeHeading(text string) string {
	isSignificant := unicode.IsLetter
	if !strings.ContainsFunc(text, unicode.IsLetter) {
		isSignificant = unicode.IsDigit
	}
	return strings.Map(func(r rune) rune {
		if isSignificant(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}
