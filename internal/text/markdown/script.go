package markdown

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
)

const (
	// maxScriptBytes is the length from which superscript or subscript text gets no delimiters. After a digit,
	// maxExponentBytes applies instead.
	maxScriptBytes = 12
	// maxExponentBytes is the maximum length of a superscript or subscript after a digit that is written with
	// delimiters.
	maxExponentBytes = 40
)

// scriptRange is the position in the output of the last superscript or subscript that has no parentheses.
type scriptRange struct{ start, end int }

// OverlineOpener and OverlineCloser enclose overlined text, such as the name of an active-low signal.
const OverlineOpener, OverlineCloser = "overline(", ")"

// ChooseScriptDelimiters returns the delimiters of text, which has the style Superscript or Subscript and directly follows
// the byte previous: 2^32, x_i, e^(-x). Both are empty for an ordinal suffix, a chemical formula, a symbol or a long
// annotation. followedByWord is true if a letter or digit directly follows text.
func ChooseScriptDelimiters(style Style, previous byte, text string, followedByWord bool) (opener, closer string) {
	text = CleanLine(text)
	length := len(text) - strings.Count(text, " ")
	isAnnotation := length >= maxScriptBytes && (length > maxExponentBytes || !isDigit(previous))
	isChemical := style&Subscript != 0 && previous >= 'A' && previous <= 'Z' && strings.Trim(text, "0123456789 ") == ""
	isSymbol := !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
	if previous <= ' ' || isAnnotation || isChemical || isSymbol || slices.Contains([]string{"st", "nd", "rd", "th"}, text) {
		return "", ""
	}
	opener = "^"
	if style&Subscript != 0 {
		opener = "_"
	}
	if followedByWord || strings.ContainsAny(text[1:], " +-−*/,") {
		return opener + "(", ")"
	}
	return opener, ""
}

// WriteScript writes body as a Superscript or a Subscript. text is the plain text that body writes.
func (w *Writer) WriteScript(style Style, text string, body func()) {
	opener, closer := "", ""
	if w.pendingSeparator == NoSeparator {
		opener, closer = ChooseScriptDelimiters(style, w.LastByte(), text, false)
	}
	w.WriteMarkup(opener)
	start := len(w.output)
	body()
	w.WriteMarkup(closer)
	if opener != "" && closer == "" && start > w.textStart {
		w.lastScriptRange = scriptRange{start: start, end: len(w.output)}
	}
}

// terminateScript adds parentheses to the script that was just written if next, the first byte of the following text,
// would be read as part of it: x^(2)y.
func (w *Writer) terminateScript(next byte) {
	script := w.lastScriptRange
	if script.end == 0 {
		return
	}
	w.lastScriptRange = scriptRange{}
	if w.pendingSeparator != NoSeparator || !isLetter(next) && !isDigit(next) || script.end > len(w.output) ||
		len(bytes.Trim(w.output[script.end:], "*~")) > 0 {
		return
	}
	w.output = slices.Insert(slices.Insert(w.output, script.end, ')'), script.start, '(')
	if w.lastCloserEnd > script.end {
		w.lastCloserEnd += len("()")
	} else {
		w.lastCloserEnd = 0
	}
}
