package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
)

// Style is a set of text styles.
type Style uint8

// Plaintext is the empty Style.
const Plaintext Style = 0

// The styles, which combine with |.
const (
	Bold Style = 1 << iota
	Italic
	Strikethrough
	Monospace   // a code span
	Superscript // 2^32
	Subscript   // x_i
)

// styleDelimiters lists the styles that WriteStyled applies, outermost first.
var styleDelimiters = [...]struct {
	style     Style
	delimiter string
}{{Strikethrough, "~~"}, {Bold, "**"}, {Italic, "*"}}

// inlineSpan is an inline markup element. Its opener is written only before text, and its closer at the end of each line, so
// it is never empty and never crosses a block boundary.
type inlineSpan struct {
	opener, closer string
	isOpen         bool
	isDisabled     bool // the span is not reopened; a link is written on its first line only
}

// WriteText writes text in style. Each run of white space, newlines included, becomes one space, invisible characters
// are removed, and characters that would be read as structure are escaped. Adjacent texts in one style share their
// delimiters, except in Monospace, Superscript and Subscript, where the caller joins them first.
func (w *Writer) WriteText(text string, style Style) {
	text = w.removeInvisible(text)
	switch {
	case style == Plaintext:
		w.writeEscaped(text)
	case style&(Superscript|Subscript) != 0:
		w.WriteScript(style, text, func() { w.WriteText(text, style&^(Superscript|Subscript)) })
	case style&Monospace != 0:
		w.WriteStyled(style&Strikethrough, func() { w.writeCodeSpan(text) })
	default:
		w.WriteStyled(style, func() { w.writeEscaped(text) })
	}
}

// WriteLines writes text in style as WriteText does, but preserves its line breaks and blank lines.
func (w *Writer) WriteLines(text string, style Style) {
	for line := range strings.Lines(text) {
		w.WriteText(line, style)
		if strings.HasSuffix(line, "\n") {
			w.WriteLineBreak()
		}
	}
}

// WriteStyled applies Bold, Italic and Strikethrough, where style has them, to what body writes.
func (w *Writer) WriteStyled(style Style, body func()) {
	depth := len(w.spans)
	for _, entry := range styleDelimiters {
		if style&entry.style != 0 {
			w.pushSpan(entry.delimiter, entry.delimiter)
		}
	}
	body()
	w.popSpans(depth)
}

// WriteWithoutBold ignores Bold in body, which is a title or a header cell.
func (w *Writer) WriteWithoutBold(body func()) {
	depth := len(w.spans)
	w.spans = append(w.spans, inlineSpan{opener: "**", isDisabled: true})
	body()
	w.popSpans(depth)
}

// WriteDelimited writes body between opener and closer, such as quotation marks, which are not escaped.
func (w *Writer) WriteDelimited(opener, closer string, body func()) {
	depth := len(w.spans)
	w.pushSpan(opener, closer)
	body()
	w.popSpans(depth)
}

// WriteLink writes body as the label of a link to target. If target is empty, or inside another link, it writes only body.
func (w *Writer) WriteLink(target string, body func()) {
	if target == "" {
		body()
		return
	}
	w.WriteDelimited("[", "]("+EscapeTarget(target)+")", body)
}

// WriteAutolink writes target, an absolute URL, as a link whose label is that URL.
func (w *Writer) WriteAutolink(target string) {
	if w.inSpan("[") || !strings.Contains(target, ":") || strings.Contains(target, ">") || !isLetter(target[0]) {
		w.WriteLink(target, func() { w.WriteText(target, Plaintext) })
		return
	}
	w.WriteMarkup("<" + EscapeTarget(target) + ">")
}

// WriteImage writes an image with the URL source, which may be empty. It writes nothing if description is blank.
func (w *Writer) WriteImage(description, source string) {
	w.WriteDelimited("![", "]("+EscapeTarget(source)+")", func() { w.WriteText(description, Plaintext) })
}

// WriteCheckbox writes "[x]" if checked is true and otherwise "[ ]", followed by a space.
func (w *Writer) WriteCheckbox(checked bool) {
	w.WriteMarkup(FormatCheckbox(checked))
	w.Separate(Space)
}

// FormatCheckbox returns "[x]" if checked is true, and otherwise "[ ]".
func FormatCheckbox(checked bool) string {
	if checked {
		return "[x]"
	}
	return "[ ]"
}

// WriteFootnoteReference writes a reference to the footnote with label.
func (w *Writer) WriteFootnoteReference(label string) { w.WriteMarkup(formatFootnoteReference(label)) }

func formatFootnoteReference(label string) string {
	return "[^" + strings.Map(func(r rune) rune {
		if strings.ContainsRune(" []\\<`", r) {
			return '-'
		}
		return r
	}, CleanLine(label)) + "]"
}

// WriteMath writes tex between dollar signs, in its own paragraph if display is set.
func (w *Writer) WriteMath(tex string, display bool) {
	tex = CleanLine(tex)
	if tex == "" {
		return
	}
	// TeX ignores spaces, and these prevent a formula from being parsed as a link or a tag.
	tex = strings.ReplaceAll(strings.ReplaceAll(tex, "](", "] ("), "<", "< ")
	if !display || w.isSingleLine {
		w.WriteMarkup("$" + tex + "$")
		return
	}
	w.Separate(ParagraphBreak)
	w.WriteMarkup("$$" + tex + "$$")
	w.Separate(ParagraphBreak)
}

// WriteMarkup writes one line of inline Markdown without escaping it. markup must come from Capture or a constant.
func (w *Writer) WriteMarkup(markup string) {
	if markup == "" {
		return
	}
	w.beginInline()
	w.escapeTrailing('\\')
	if w.atBlockStart() && needsBlockEscape(markup[0], markup[1:]) {
		w.output = append(w.output, '\\')
	}
	w.output = append(w.output, markup...)
}

// writeCodeSpan writes text on one line as a code span, with a delimiter longer than any backtick run in text.
func (w *Writer) writeCodeSpan(text string) {
	if strings.TrimLeftFunc(text, unicode.IsSpace) != text {
		w.Separate(Space)
	}
	if code := CleanLine(text); code != "" {
		delimiter := "`"
		if strings.Contains(code, delimiter) {
			delimiter = "``"
			if strings.Contains(code, delimiter) {
				delimiter = textutil.BuildCodeFence(code)
			}
			code = " " + code + " "
		}
		w.beginInline()
		if w.LastByte() == '`' {
			w.Separate(Space) // adjacent delimiters would merge
		}
		w.WriteMarkup(delimiter + code + delimiter)
	}
	if strings.TrimRightFunc(text, unicode.IsSpace) != text {
		w.Separate(Space)
	}
}

func (w *Writer) pushSpan(opener, closer string) {
	if !w.inSpan(opener) {
		w.spans = append(w.spans, inlineSpan{opener: opener, closer: closer})
	}
}

func (w *Writer) popSpans(depth int) {
	w.closeSpans(depth)
	w.spans = w.spans[:depth]
}

func (w *Writer) inSpan(opener string) bool {
	return slices.ContainsFunc(w.spans, func(s inlineSpan) bool { return s.opener == opener })
}

// closeSpans writes the closer of each open span from the innermost to w.spans[depth].
func (w *Writer) closeSpans(depth int) {
	for i := len(w.spans) - 1; i >= depth; i-- {
		s := &w.spans[i]
		if !s.isOpen {
			continue
		}
		w.escapeTrailing('\\')
		w.output = append(w.output, s.closer...)
		s.isOpen = false
		s.isDisabled = s.opener == "["
		w.lastCloser = s.closer
		w.lastCloserEnd = len(w.output)
	}
}

// beginInline writes the pending separator and opens the spans that are not open.
func (w *Writer) beginInline() {
	w.flushSeparator()
	w.isTextLine = true
	afterDelimiter := w.lastCloserEnd == len(w.output)
	for i := range w.spans {
		s := &w.spans[i]
		if s.isOpen || s.isDisabled {
			continue
		}
		s.isOpen = true
		if w.lastCloserEnd == len(w.output) && w.lastCloser == s.opener { // continue the span that just closed
			w.output = w.output[:len(w.output)-len(s.opener)]
			w.lastCloser = ""
			continue
		}
		w.escapeTrailing('\\')
		switch firstByte := s.opener[0]; {
		case firstByte == '[':
			w.escapeTrailing('!')
		case firstByte == '(' && w.LastByte() == ']':
			w.output = append(w.output, '\\')
		case (firstByte == '*' || firstByte == '~') && !afterDelimiter && !bytes.HasSuffix(w.output, []byte{'\\', firstByte}):
			w.escapeTrailing(firstByte)
		}
		w.output = append(w.output, s.opener...)
		afterDelimiter = true
	}
}

// escapeTrailing escapes c if the line ends with it, where it would change the meaning of the next delimiter.
func (w *Writer) escapeTrailing(c byte) {
	line := w.output[w.textStart:]
	runLength := 0
	for runLength < len(line) && line[len(line)-1-runLength] == c {
		runLength++
	}
	if runLength%2 == 1 || runLength > 0 && c != '\\' {
		w.output = append(w.output[:len(w.output)-1], '\\', c)
	}
}

// writeEscaped writes text with white space collapsed, and only the escapes that prevent it from becoming markup.
func (w *Writer) writeEscaped(text string) {
	escapeBrackets := (w.inSpan("[") || w.inSpan("![")) && (!IsBalanced(text, '[', ']') || w.LastByte() == '\\')
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == ' ' || unicode.IsSpace(r) {
			w.Separate(Space)
			i += size
			continue
		}
		if i == 0 {
			w.terminateScript(text[0])
		}
		w.beginInline()
		if w.needsEscape(text[i], text[i+1:]) || escapeBrackets && (r == '[' || r == ']') {
			w.escapeTrailing('\\')
			w.output = append(w.output, '\\')
		}
		end := i + size
		for end < len(text) && isLiteralByte(text, end) {
			end++
		}
		w.output = append(w.output, text[i:end]...)
		i = end
	}
}

// isLiteralByte reports whether text[i] needs no escape or separator in the middle of a line.
func isLiteralByte(text string, i int) bool {
	c := text[i]
	return isLetter(c) || c >= ',' && c <= '9' || c == ' ' && i+1 < len(text) && isLetter(text[i+1])
}

// needsEscape reports whether c, followed by rest, would be read as a heading, quote, fence, table, tag or link.
// Asterisks and underscores are mostly not escaped: at worst they are read as emphasis, and identifiers contain them.
func (w *Writer) needsEscape(c byte, rest string) bool {
	line := w.output[w.textStart:]
	switch c {
	case '#', '>', '|':
		return w.atBlockStart() && needsBlockEscape(c, rest)
	case ':':
		return bytes.HasSuffix(line, []byte("]")) && w.startsWithLinkLabel()
	case '`':
		return true
	case '*': // next to an emphasis delimiter, it would be read as part of that delimiter
		return w.inSpan("**") || w.inSpan("*") || w.lastCloserEnd == len(w.output) && strings.HasSuffix(w.lastCloser, "*")
	case '~':
		return w.inSpan("~~") || bytes.HasSuffix(line, []byte("~")) && !bytes.HasSuffix(line, []byte(`\~`))
	case '<':
		return rest == "" || isLetter(rest[0]) || strings.IndexByte("/!?", rest[0]) >= 0
	case '(':
		return bytes.HasSuffix(line, []byte("]"))
	}
	return false
}

// needsBlockEscape reports whether c, followed by rest at the start of a line, could open a heading, a quote or a row.
func needsBlockEscape(c byte, rest string) bool {
	switch c {
	case '#':
		after := strings.TrimLeft(rest[:min(len(rest), maxHeadingLevel+2)], "#")
		return after == "" || after[0] <= ' ' || after[0] >= utf8.RuneSelf
	case '>', '|':
		return true
	}
	return false
}

// atBlockStart reports whether the current line has no text except list markers, so that a block could start here.
func (w *Writer) atBlockStart() bool {
	return !w.isSingleLine && len(w.getTextAfterMarkers()) == 0
}

// startsWithLinkLabel reports whether the current line starts as a link reference definition does.
func (w *Writer) startsWithLinkLabel() bool {
	text := w.getTextAfterMarkers()
	return bytes.HasPrefix(text, []byte("[")) && !bytes.HasPrefix(text, []byte("[^"))
}

func (w *Writer) getTextAfterMarkers() []byte {
	w.markersEnd = min(w.markersEnd, len(w.output))
	for {
		length := MeasureListMarker(w.output[w.markersEnd:])
		if length == 0 {
			return w.output[w.markersEnd:]
		}
		w.markersEnd += length
	}
}

// IsBalanced reports whether each opener in text has its closer, with no nesting and no backslash before either.
func IsBalanced(text string, opener, closer byte) bool {
	isOpen := false
	for i := range len(text) {
		if c := text[i]; c == opener || c == closer {
			if isOpen == (c == opener) || i > 0 && text[i-1] == '\\' {
				return false
			}
			isOpen = !isOpen
		}
	}
	return !isOpen
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return c >= '0' && c <= '9' }
