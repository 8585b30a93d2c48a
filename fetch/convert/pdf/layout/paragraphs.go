package layout

import "strings"

const (
	// paragraphSpacingRatio is the multiple of the line spacing that separates two paragraphs.
	paragraphSpacingRatio = 1.2
	// headingLineSpacingEm is the line spacing that is assumed for large text.
	headingLineSpacingEm = 1.3
	// headingSizePrecision is the step, in points, to which the font size of a heading is rounded.
	headingSizePrecision = 0.25
	// maxHeadingSizeDifference is the maximum difference, in points, between the font sizes of the lines of one
	// heading.
	maxHeadingSizeDifference = 0.5
)

// segmenter splits the lines of one page into paragraphs, headings and code blocks.
type segmenter struct {
	*documentState
	lineSpacing float32
	leftMargin  float32 // the left edge of most lines of prose
	rightMargin float32
}

func newSegmenter(d *documentState, lines []line) segmenter {
	s := segmenter{documentState: d, lineSpacing: findLineSpacing(lines)}
	wordsByLeft := map[float32]int{}
	for _, l := range lines {
		if !isCodeLine(l) {
			wordsByLeft[roundToStep(l.Left, 1)] += len(l.words)
			s.rightMargin = max(s.rightMargin, l.Right)
		}
	}
	s.leftMargin = findMostFrequent(wordsByLeft)
	return s
}

func (s segmenter) splitBlocks(lines []line) (blocks []Block) {
	for len(lines) > 0 {
		if end := s.countCodeLines(lines); end > 0 {
			blocks = append(blocks, s.buildCodeBlock(lines[:end]))
			lines = lines[end:]
			continue
		}
		s.lastCodeOrigin = nil
		end := s.countParagraphLines(lines)
		block := Block{Lines: dehyphenateLines(lines[:end])}
		if s.isHeadingCandidate(lines[:end]) {
			block.Kind = Heading
			block.fontSize = roundToStep(lines[0].fontSize(), headingSizePrecision)
		}
		blocks = append(blocks, block)
		lines = lines[end:]
	}
	return blocks
}

// countParagraphLines returns the length of the paragraph that starts at lines[0].
func (s segmenter) countParagraphLines(lines []line) int {
	for i := 1; i < len(lines); i++ {
		above, l := lines[i-1], lines[i]
		if strings.HasSuffix(above.lastWord().Text, string(LineEndHyphen)) {
			continue
		}
		changesSize := s.hasLargeFont(above) != s.hasLargeFont(l) ||
			s.hasLargeFont(l) && abs(above.fontSize()-l.fontSize()) > maxHeadingSizeDifference
		if changesSize || s.isParagraphBreak(above, l) || s.startsCodeBlock(above, lines[i:]) {
			return i
		}
	}
	return len(lines)
}

// isParagraphBreak reports whether the vertical distance from above to l separates two blocks.
func (s segmenter) isParagraphBreak(above, l line) bool {
	spacing := s.lineSpacing
	if s.hasLargeFont(above) && s.hasLargeFont(l) {
		spacing = headingLineSpacingEm * l.fontSize()
	}
	distance := above.measureBaselineDistance(l)
	return distance > paragraphSpacingRatio*spacing || distance < -l.Height()
}

// startsCodeBlock reports whether lines start a code block, as opposed to inline code that continues the line above.
func (s segmenter) startsCodeBlock(above line, lines []line) bool {
	l := lines[0]
	isAboveLineShort := above.Right+l.words[0].Width() < s.rightMargin-s.bodySize
	isIndented := l.Left > above.Left+l.fontSize()
	switch lineCount := s.countCodeLines(lines); lineCount {
	case 0:
		return false
	case 1:
		return isAboveLineShort && isIndented && s.isIndented(l) && len(l.words) > 1
	default:
		return isAboveLineShort && !isCodeLine(above) || isIndented
	}
}

// isIndented reports whether l starts more than one em to the right of the left margin.
func (s segmenter) isIndented(l line) bool { return l.Left > s.leftMargin+l.fontSize() }
