package document

import (
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/text/markdown"
	"webagentd/internal/text/terms"
)

// Passage sizes, in bytes without link targets.
const (
	minPassageBytes  = 80   // a shorter paragraph, item or row is joined with the next
	minPartBytes     = 130  // a long paragraph is divided between sentences, into parts of at least this size
	longLinesBytes   = 500  // text without a sentence end is split at the first line end after this
	maxSentenceBytes = 1500 // text without a sentence end is split at a word boundary after this length
)

// Passage is the unit that is ranked and returned: a paragraph or some of its sentences, table rows, or a code
// block.
type Passage struct {
	Start, End   int
	SectionIndex int
	ContextIndex int // the index of the context passage, such as a table header or an introduction, or -1
	// ParentIndex is the index of the passage that starts the enclosing list item, or -1. For a nested item that is the
	// outer item, and for a later part or block of an item it is that item.
	ParentIndex    int
	Kind           Kind
	IsItem         bool // the passage starts with a list item
	IsContinuation bool // the passage continues the paragraph or item of the previous passage
}

// Passages splits d into passages. It splits a sentence or a code block only if that is longer than maxChars
// characters.
func (d *Document) Passages(maxChars int) []Passage {
	const (
		typicalPassageBytes = 400
		maxSplitPassages    = 20_000
	)
	passages := make([]Passage, 0, len(d.blocks)+len(d.Text)/typicalPassageBytes)
	// The minimum grows with the page, which bounds the number of passages.
	maxChars = max(maxChars, minPassageBytes/2, len(d.Text)/maxSplitPassages)
	contextIndex := -1
	for _, b := range d.blocks {
		if b.kind == headingKind || b.kind == termKind {
			continue
		}
		section := d.SectionAt(b.start)
		contextIndex = d.findContextPassage(b, passages, section, contextIndex)
		lastIndex := len(passages) - 1
		if lastIndex >= 0 && passages[lastIndex].SectionIndex == section && passages[lastIndex].ContextIndex == contextIndex &&
			canJoin(passages[lastIndex], b) {
			passages[lastIndex].End = b.end
			continue
		}
		parent := findParentPassage(passages, b)
		for start := b.start; start < b.end; {
			length, gapLength := d.measureNextPassage(b, start, maxChars)
			passage := Passage{
				Start:          start,
				End:            start + length,
				SectionIndex:   section,
				ContextIndex:   contextIndex,
				ParentIndex:    parent,
				Kind:           b.kind,
				IsItem:         b.isItem && start == b.start,
				IsContinuation: b.kind == Prose && start > b.start,
			}
			if passage.IsItem {
				parent = len(passages)
			}
			passages = append(passages, passage)
			start += length + gapLength
		}
	}
	return passages
}

// findParentPassage returns the index in passages of the one that starts the list item that encloses b, or -1.
func findParentPassage(passages []Passage, b textBlock) int {
	if !b.inItem {
		return -1
	}
	i := sort.Search(len(passages), func(i int) bool { return passages[i].End > b.itemStart })
	if i == len(passages) || passages[i].Start > b.itemStart {
		return -1
	}
	return i
}

func canJoin(previous Passage, next textBlock) bool {
	isAdjacent := next.start-previous.End <= len("\n\n")
	areShort := previous.End-previous.Start < minPassageBytes && next.end-next.start < longLinesBytes
	return previous.Kind == next.kind && (next.kind == Prose || next.kind == TableRow) && isAdjacent && areShort
}

// findContextPassage returns the index in previousPassages of the passage that b depends on, or -1. currentContextIndex
// is the result for the block before b.
func (d *Document) findContextPassage(b textBlock, previousPassages []Passage, section, currentContextIndex int) int {
	lastIndex := len(previousPassages) - 1
	if lastIndex < 0 || previousPassages[lastIndex].SectionIndex != section {
		return -1
	}
	previous := previousPassages[lastIndex]
	isItem := b.kind == Prose && markdown.MeasureListMarker(strings.TrimLeft(d.Text[b.start:b.end], " ")) > 0
	switch {
	case b.kind == Code && previous.Kind == Prose, b.kind == TableRow && previous.Kind == TableHeader:
		return lastIndex
	case b.kind == Prose && previous.Kind == Code && continuesSentence(d.Text[b.start:b.end]):
		if previous.ContextIndex >= 0 && previousPassages[previous.ContextIndex].ContextIndex >= 0 {
			return -1 // otherwise examples separated by "or" would form one chain
		}
		return lastIndex
	case b.kind == TableRow && previous.Kind == TableRow,
		isItem && currentContextIndex >= 0 && previous.Kind == Prose && previousPassages[currentContextIndex].Kind != Code:
		return currentContextIndex
	case isItem && previous.Kind == Prose && d.IntroducesNext(previous, Prose):
		return lastIndex
	}
	return -1
}

// IntroducesNext reports whether p introduces the following block of kind next: it ends with a colon, or in the
// middle of a sentence before code.
func (d *Document) IntroducesNext(p Passage, next Kind) bool {
	lastRune, _ := utf8.DecodeLastRuneInString(strings.TrimRight(d.Text[p.Start:p.End], " *\r"))
	return lastRune == ':' || lastRune == '：' || p.Kind == Prose && next == Code && unicode.IsLetter(lastRune)
}

// measureNextPassage returns the length of the passage of b that begins at start, and of the white space after it.
func (d *Document) measureNextPassage(b textBlock, start, maxChars int) (length, gapLength int) {
	const (
		reservedChars     = 300
		maxFenceLineBytes = 20
	)
	text := d.Text[start:b.end]
	switch {
	case b.kind == Code && b.end-b.start > max(maxChars*3/4, maxChars-reservedChars):
		length = measureLines(text, min(maxChars/4, longLinesBytes))
		if rest := text[length:]; len(rest) < maxFenceLineBytes && strings.Count(rest, "\n") == 1 { // only the closing fence
			length = len(text)
		}
	case d.isVerbatim && isLikelyCode(d.Text[b.start:b.end]):
		length = measureLines(text, min(maxChars/2, 2*longLinesBytes))
	case b.kind == Code,
		b.kind != Prose && len(text) <= min(maxChars, maxSentenceBytes),
		len(text) <= min(maxChars, minPassageBytes):
		return len(text), 0
	default:
		length = measureSentences(text, min(maxChars, maxSentenceBytes))
	}
	if rest := text[length:]; strings.HasPrefix(rest, "\n") {
		return length, 1 // the indentation of the next line is part of the next passage
	}
	return length, len(text[length:]) - len(strings.TrimLeft(text[length:], " \t\r\n"))
}

// isLikelyCode reports whether block is source code or data, which is split between lines and not between
// sentences.
func isLikelyCode(block string) bool {
	prefix := block[:min(len(block), longLinesBytes)]
	return strings.HasPrefix(strings.TrimSpace(prefix), "//") || strings.Contains(prefix, "\n\t") ||
		strings.Contains(prefix, "{\n") || strings.Contains(prefix, ";\n") || strings.Contains(prefix, ":\n ")
}

// measureLines returns the length of the whole lines at the start of text that total about size bytes.
func measureLines(text string, size int) int {
	if len(text) <= size {
		return len(text)
	}
	if end := strings.IndexByte(text[size:min(len(text), 3*size)], '\n'); end >= 0 {
		return size + end
	}
	return measureWords(text, size)
}

// measureWords returns a length near size at which to split text: at a space if there is one, or else between
// characters.
func measureWords(text string, size int) int {
	if space := strings.LastIndexByte(text[:size], ' '); space > size/2 {
		return space
	}
	for size < len(text) && !utf8.RuneStart(text[size]) {
		size++
	}
	return size
}

// measureSentences returns the length of the whole sentences at the start of text that form one passage of at
// most maxBytes.
func measureSentences(text string, maxBytes int) int {
	targetBytes := 0
	minBytes := min(minPartBytes, maxBytes/5)
	for i := 0; i < len(text); i++ {
		c := text[i]
		if i-targetBytes >= maxBytes {
			return measureWords(text, i)
		}
		if c-'a' < 26 || c == ' ' {
			continue
		}
		switch c {
		case '`':
			i += markdown.MeasureCodeSpan(text[i:]) - 1
		case ']':
			length := markdown.MeasureTarget(text[i+1:])
			i += length
			targetBytes += length
		case '\n':
			if i-targetBytes > longLinesBytes && (i-targetBytes > maxSentenceBytes/2 || !continuesSentence(text[i+1:])) {
				return i
			}
		case '.', '?', '!', 0xE0, 0xE3, 0xEF:
			if i-targetBytes < minBytes {
				continue
			}
			end := findSentenceEnd(text, i)
			if end > 0 && len(text)-end > minBytes*3/4 &&
				(i-targetBytes > 2*minBytes || !StartsWithBackReference(strings.TrimSpace(text[end:]))) {
				return end
			}
		}
	}
	return len(text)
}

// findSentenceEnd returns the end of the sentence if text[index] is its final punctuation, or else 0.
func findSentenceEnd(text string, index int) int {
	punctuation, size := utf8.DecodeRuneInString(text[index:])
	rest := strings.TrimLeft(text[index+size:], `)"'*_”’」』）`)
	end := len(text) - len(rest)
	if size > 1 {
		if strings.ContainsRune("。！？।", punctuation) {
			return end
		}
		return 0
	}
	if rest == "" || rest[0] > ' ' || continuesSentence(rest) || punctuation == '.' && endsWithAbbreviation(text[:index]) {
		return 0
	}
	return end
}

func continuesSentence(rest string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " \t\r\n"))
	return unicode.IsLower(next) || next == ',' || next == ')'
}

// endsWithAbbreviation reports whether a period after text belongs to an initial or an abbreviation.
func endsWithAbbreviation(text string) bool {
	text = strings.TrimSuffix(text, `\`)
	lastWord := text[strings.LastIndexAny(text, " \n(.")+1:]
	return len(lastWord) == 1 && lastWord[0] >= 'A' || abbreviations()[lastWord]
}

var abbreviations = terms.NewLazySet(`al approx cf vs Dr Fig Inc Jr Mr Mrs Ms No Prof St`)

// StartsWithBackReference reports whether text starts with a word that refers to the previous sentence, such as "This".
func StartsWithBackReference(text string) bool {
	const maxWordBytes = 16
	firstWord, _, _ := strings.Cut(text[:min(len(text), maxWordBytes)], " ")
	return backReferences()[strings.TrimSuffix(firstWord, ",")]
}

var backReferences = terms.NewLazySet(
	`This That These Those It Its They Their He She Such Otherwise However But Instead Thus Therefore Hence So Then`,
)

// ContinuesAfterCode reports whether p continues a sentence that a code block interrupted.
func (d *Document) ContinuesAfterCode(p Passage) bool {
	return p.Kind == Prose && continuesSentence(d.Text[p.Start:p.End])
}

// StartsSection reports whether p directly follows the heading of its section.
func (d *Document) StartsSection(p Passage) bool {
	return p.Start-d.Sections[p.SectionIndex].BodyStart <= len("\n\n")
}

// FormatPassage returns the text of p without the targets of cross-references, which can be longer than their
// sentences. Those are links within the site and links on code. A link that is a whole list item is kept.
func (d *Document) FormatPassage(p Passage) string {
	text := d.Text[p.Start:p.End]
	itemText := strings.TrimSpace(text)
	itemText = itemText[markdown.MeasureListMarker(itemText):]
	if p.Kind == Code || d.isVerbatim ||
		strings.HasPrefix(itemText, "[") && strings.HasSuffix(itemText, ")") && strings.Count(itemText, "](") == 1 {
		return text
	}
	return markdown.RemoveLinks(text, func(label, target string) bool {
		return strings.HasPrefix(label, "`") || strings.HasPrefix(label, `\<`) || !strings.Contains(target, "://") ||
			d.IsSameOrigin(target)
	})
}
