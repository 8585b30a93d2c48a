package pdftext

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"webagentd/fetch/convert/pdf/layout"
)

const (
	// A strikethrough is between minStrikeHeight and maxStrikeHeight of a character's height. An underline is lower.
	minStrikeHeight = 0.3
	maxStrikeHeight = 0.68
	// maxStrikeThickness is the maximum thickness of a strikethrough, as a fraction of a character's height.
	maxStrikeThickness = 0.35
	// maxInkHeight and maxDiagonalHeight are that limit for the bounds of a freehand line and of a diagonal.
	maxInkHeight      = 0.7
	maxDiagonalHeight = 1.5
	// A line that strikes a table row starts within maxRowStrikeIndentEm of its text, and at least minRowStrikeSpan of
	// its length is between the first and the last character.
	maxRowStrikeIndentEm = 1.5
	minRowStrikeSpan     = 0.5
	// minStrikeCoverage is the minimum fraction of a strikethrough's length that overlaps characters. A grid line
	// overlaps less.
	minStrikeCoverage = 0.6
	// minOverstrikeChars is the minimum length of a run of one of overstrikeChars that strikes the text below it.
	minOverstrikeChars = 2
	overstrikeChars    = "/X-–—"
	// maxOverhangEm is how far an overstruck character may extend past that run, whose last character can overlap the next word.
	maxOverhangEm = 0.15
	// maxStrikeChecks is the maximum number of pairs of a rule and a character that are compared on one page.
	maxStrikeChecks = 20_000_000
)

// charIndex finds the characters of a page by their vertical position.
type charIndex struct {
	charsByCenter []*char // sorted by CenterY
	maxHeight     float32
	checkCount    int
}

func compareCenter(c *char, y float32) int { return cmp.Compare(c.CenterY(), y) }

func newCharIndex(chars []char) *charIndex {
	index := &charIndex{charsByCenter: make([]*char, 0, len(chars))}
	for i := range chars {
		if !unicode.IsSpace(chars[i].code) {
			index.charsByCenter = append(index.charsByCenter, &chars[i])
			index.maxHeight = max(index.maxHeight, chars[i].Height())
		}
	}
	slices.SortFunc(index.charsByCenter, func(a, b *char) int { return compareCenter(a, b.CenterY()) })
	return index
}

// findCharsBetween returns the characters whose center is between low and high. It returns nil after maxStrikeChecks results.
func (x *charIndex) findCharsBetween(low, high float32) []*char {
	start, _ := slices.BinarySearchFunc(x.charsByCenter, low, compareCenter)
	end, _ := slices.BinarySearchFunc(x.charsByCenter, high, compareCenter)
	x.checkCount += max(end-start, 0)
	if x.checkCount > maxStrikeChecks {
		return nil
	}
	return x.charsByCenter[start:max(start, end)]
}

// markStrikethrough sets isStruck on each of chars that a line of g or of pageAnnotations intersects, or that is
// overstruck with other characters. It removes the strikethroughs from g.Rules. getIndex returns the index of chars.
func markStrikethrough(chars []char, getIndex func() *charIndex, g *graphics, pageAnnotations annotations) {
	for _, area := range pageAnnotations.strikeOuts {
		for _, c := range getIndex().findCharsBetween(area.Bottom, area.Top) {
			c.isStruck = c.isStruck || area.ContainsCenter(c.Box)
		}
	}
	markLine := func(line layout.Box, maxHeight float32) bool {
		if line.Width() <= line.Height()/2 || line.Height() > maxHeight*getIndex().maxHeight {
			return false
		}
		tolerance := getIndex().maxHeight / 4
		candidates := getIndex().findCharsBetween(line.CenterY()-tolerance, line.CenterY()+tolerance)
		return markIfStrikethrough(line, maxHeight, candidates)
	}
	g.Rules = slices.DeleteFunc(g.Rules, func(rule layout.Box) bool { return markLine(rule, maxStrikeThickness) })
	for _, line := range slices.Concat(g.Fills, g.Drawings, g.dottedLines) { // a thick, wavy or dotted line
		if line.Width() >= minRuleLength {
			markLine(line, maxStrikeThickness)
		}
	}
	for _, line := range slices.Concat(g.diagonals, pageAnnotations.straightLines) {
		markLine(line, maxDiagonalHeight)
	}
	for _, line := range pageAnnotations.inkLines {
		markLine(line, maxInkHeight)
	}
	for start := 0; start < len(chars); {
		end := start + 1
		for end < len(chars) && chars[end].code == chars[start].code {
			end++
		}
		if end-start >= minOverstrikeChars && strings.ContainsRune(overstrikeChars, chars[start].code) {
			markOverstruckChars(chars[start:end], getIndex())
		}
		start = end
	}
}

// markOverstruckChars sets isStruck on the characters in index that overstrike is drawn over, and then replaces
// overstrike with spaces. It does nothing if less than minStrikeCoverage of overstrike is over other characters.
func markOverstruckChars(overstrike []char, index *charIndex) {
	bounds := unionBoxes(overstrike)
	var coveredChars []*char
	var coveredWidth float32
	for _, c := range index.findCharsBetween(bounds.Bottom, bounds.Top) {
		isOther := c.index < overstrike[0].index || c.index > overstrike[len(overstrike)-1].index
		isInside := bounds.ContainsCenter(c.Box) && c.Right <= bounds.Right+maxOverhangEm*c.Height()
		if isOther && isInside {
			coveredChars = append(coveredChars, c)
			coveredWidth += c.Width()
		}
	}
	if coveredChars == nil || coveredWidth < minStrikeCoverage*bounds.Width() {
		return
	}
	for _, c := range coveredChars {
		c.isStruck = true
	}
	for i := range overstrike {
		overstrike[i].code = ' '
	}
}

// markIfStrikethrough reports whether line is a strikethrough, and if so sets isStruck on the candidates that it
// intersects. maxHeight is the limit for the height of line, as a fraction of the height of a character.
func markIfStrikethrough(line layout.Box, maxHeight float32, candidates []*char) bool {
	var crossedChars []*char
	var coveredWidth float32
	textBounds := layout.Box{Left: line.Right, Right: line.Left, Top: line.Top, Bottom: line.Bottom}
	hasText := false
	for _, c := range candidates {
		position := (line.CenterY() - c.Bottom) / c.Height()
		if position >= minStrikeHeight && position <= maxStrikeHeight && line.Height() <= maxHeight*c.Height() &&
			line.Left <= c.CenterX() && c.CenterX() <= line.Right {
			crossedChars = append(crossedChars, c)
			coveredWidth += c.Width()
			textBounds = textBounds.Union(c.Box)
			hasText = hasText || isAlphanumeric(c.code)
		}
	}
	strikesRow := textBounds.Left-line.Left < maxRowStrikeIndentEm*textBounds.Height() &&
		textBounds.Width() >= minRowStrikeSpan*line.Width() && maxHeight == maxStrikeThickness
	if !hasText || coveredWidth < minStrikeCoverage*line.Width() && !strikesRow {
		return false
	}
	for _, c := range crossedChars {
		c.isStruck = true
	}
	return true
}
