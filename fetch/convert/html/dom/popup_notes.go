package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// maxMarkerBytes is the maximum length of a footnote marker.
const maxMarkerBytes = len("[100]")

// mayBePopupNote reports whether n meets the inexpensive preconditions of markPopupNote.
func mayBePopupNote(n *Node) bool {
	return (n.Is(HidingHints|FootnoteArea|Tooltip|Overlay) || n.Tag == atom.Template) && n.Tag != atom.A &&
		n.CharCount > maxMarkerBytes &&
		(len(n.Attr) > 0 || n.Tag == atom.Template) &&
		(!n.Parent.IsBlock || !n.IsBlock && n.Prev != nil)
}

// markPopupNote marks n as an inline note if it is the text of a footnote that opens at the marker before it, and
// removes that marker.
func markPopupNote(n *Node) {
	marker := findNoteMarker(n)
	if marker == nil {
		return
	}
	text := marker.VisibleText()
	isWrapped := !n.Parent.IsBlock &&
		(n.Parent.CharCount == marker.CharCount+n.CharCount || n.Hidden && n.Parent.CharCount == marker.CharCount)
	if !isWrapped && (marker.CharCount == 0 || marker.Index > n.Index) || !isMarkerText(text) ||
		marker.IsText() && (!isWrapped || marker.PreviousNonBlank() != nil) {
		return
	}
	opensNote := n.ID != "" && marker.FirstAttribute("popovertarget", "aria-controls", "aria-describedby") == n.ID ||
		isWrapped && (marker.Tag == atom.Button || marker.Tag == atom.Sup || strings.HasPrefix(text, "[")) ||
		isWrapped && isAttachedNote(n) || marker.Tag == atom.Sup && marker.HasAttribute("tabindex")
	isTooltip := marker.Tag == atom.Sup && n.IsWithin(ParentDepth, Tooltip|Overlay|CodeWidget)
	isNumbered := strings.ContainsAny(text, "0123456789*†‡")
	if !hasFootnoteKeyword(n) && !hasFootnoteKeyword(marker) && !isTooltip && (!opensNote || !isNumbered) {
		return
	}
	n.clearHidden()
	n.IsInlineNote = true
	n.Hints &^= Boilerplate | Tooltip
	if isWrapped {
		n.Parent.Hints &^= Boilerplate | Tooltip
		n.Parent.Tag = atom.Span
	}
	marker.Remove(RuleRewritten)
}

// findNoteMarker returns the short inline sibling that could open note, or nil. Only a button can be without text.
func findNoteMarker(note *Node) *Node {
	marker := note.PreviousNonBlank()
	if marker != nil && marker.Tag == atom.Input { // the checkbox of a note that opens without a script
		marker = marker.PreviousNonBlank()
	}
	if next := note.NextNonBlank(); marker == nil && next != nil && next.Tag == atom.Sup {
		marker = next
	}
	if marker == nil || marker.IsBlock || !marker.IsSmall() {
		return nil
	}
	isIconButton := marker.Tag == atom.Button && marker.CharCount <= len("•••")
	if isIconButton || marker.CharCount > 0 && marker.CharCount <= maxMarkerBytes {
		return marker
	}
	return nil
}

// isMarkerText reports whether text is a number, a Roman numeral, a letter or a symbol, with optional brackets.
func isMarkerText(text string) bool {
	label := strings.Trim(text, "[]()*†‡•… ")
	return len(label) <= 1 || IsDigitsOnly(label) || strings.Trim(label, "ivx") == ""
}

// hasFootnoteKeyword reports whether the tag, class or role of n or its parent names a footnote.
func hasFootnoteKeyword(n *Node) bool {
	names := n.JoinAttributes("class", "role") + n.Parent.Class + " " + n.Parent.Data
	if !n.IsText() {
		names += " " + n.Data
	}
	return ContainsAny(strings.ToLower(names), "note", "fn-", "fnref", "-fn", "annotation", "citation")
}

// mayBeNoteMarker reports whether n meets the inexpensive preconditions of expandAttributeNote.
func mayBeNoteMarker(n *Node) bool {
	return n.CharCount > 0 && n.CharCount <= maxMarkerBytes && !n.IsBlock && len(n.Attr) > 0 && !n.Is(HidingHints) && n.IsSmall()
}

// expandAttributeNote replaces the footnote marker n with an inline note, if the text of the note is in an attribute of n
// and n does not link to a footnote in d.
func (d *Document) expandAttributeNote(n *Node) {
	note := ""
	var source html.Attribute
	for _, a := range n.Attr {
		if text := d.readNoteAttribute(a); len(text) > max(len(note), PhraseChars) && strings.Contains(text, " ") {
			note = text
			source = a
		}
	}
	if note == "" {
		return
	}
	isNamed := hasFootnoteKeyword(n) || n.Tag == atom.Sup && n.Attribute("title") != note
	if strings.HasPrefix(note, "<") {
		note = html.UnescapeString(removeDelimited(note, "<", ">"))
	}
	isReference := strings.HasSuffix(note, ".") && isNoteSentence(note) && isNumberText(n.RawText()) &&
		isAttachedToWord(findOutermostWrapper(n))
	if !isNamed && !isReference || !isMarkerText(n.RawText()) {
		return
	}
	href := n.Attribute("href")
	if href != "" && !HasAnyPrefix(href, "#", "javascript:") || d.NodesByID[d.URLs.LocalID(href)] != nil ||
		n.FindTag(atom.A) != nil {
		return
	}
	n = findOutermostWrapper(n)
	if next := n.NextNonBlank(); next != nil && mayBePopupNote(next) { // the attribute is a copy of that note
		return
	}
	for c := n.replaceText(note); c != nil && c != n; c = c.Parent {
		c.Parent.Tag = atom.Span
		c.Parent.Hints &^= Boilerplate | Tooltip
	}
	n.Tag = atom.Span
	n.IsInlineNote = true
	if source.Val != note && d.NodesByID[source.Val] != nil {
		d.NodesByID[source.Val].markHidden(RuleRewritten)
	}
}

// readNoteAttribute returns the text that the attribute a of a footnote marker may supply: its value, or the text of the
// hidden element whose ID is its value.
func (d *Document) readNoteAttribute(a html.Attribute) string {
	isData := strings.HasPrefix(a.Key, "data-")
	if isData || a.Key == "aria-describedby" || a.Key == "aria-controls" {
		target := d.NodesByID[a.Val]
		isUnusedNote := target != nil && target.Is(HidingHints) && target.RemovedBy != RuleRewritten
		if isUnusedNote && target.IsSmall() && target.CharCount < ShortPageChars {
			return target.VisibleText()
		}
	}
	isText := a.Key == "title" || a.Key == "aria-label" && strings.HasSuffix(a.Val, ".") ||
		isData && ContainsAny(a.Key, "note", "content", "tip", "title", "text")
	if isText {
		return a.Val
	}
	return ""
}

// isAttachedNote reports whether n is a sentence that ends an inline wrapper, in which only a short marker precedes it,
// and that wrapper directly follows a word. The style that hides such a note may be external.
func isAttachedNote(n *Node) bool {
	wrapper := n.Parent
	markerChars := wrapper.CharCount - n.CharCount
	if n.Hidden {
		markerChars = wrapper.CharCount
	}
	return !wrapper.IsBlock && markerChars > 0 && markerChars <= maxMarkerBytes && n.CharCount > PhraseChars && n.IsSmall() &&
		n.NextNonBlank() == nil && isAttachedToWord(wrapper) && isNoteSentence(n.RawText())
}

// isAttachedToWord reports whether n directly follows text, without white space, as a footnote marker does.
func isAttachedToWord(n *Node) bool {
	return n.Prev != nil && n.Prev.IsText() && n.Prev.CharCount > 0 &&
		!strings.ContainsAny(n.Prev.Data[len(n.Prev.Data)-1:], " \t\n($")
}

// isNoteSentence reports whether text has several words and starts with a capital letter or ends with a period.
func isNoteSentence(text string) bool {
	const minSpaces = 3
	text = strings.TrimSpace(text)
	return strings.Count(text, " ") >= minSpaces && (strings.HasSuffix(text, ".") || IsUpper(text[0]))
}

// isNumberText reports whether text is a number with optional white space, as a footnote marker is.
func isNumberText(text string) bool { return strings.TrimSpace(text) != "" && IsDigitsOnly(text) }
