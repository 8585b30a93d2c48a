package render

import (
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

func (r *Renderer) writeInline(n *dom.Node) {
	if n.Tag == atom.A {
		r.writeLink(n)
		return
	}
	r.addAnchor(n.ID)
	write := func() { r.writeChildren(n) }
	if dom.IsOverlined(n) {
		write = func() {
			r.WriteDelimited(markdown.OverlineOpener, markdown.OverlineCloser, func() { r.writeChildren(n) })
		}
	}
	r.separateFraction(n)
	if n.CharCount == 0 {
		r.writeCheckbox(n)
	}
	if style := dom.EmphasisStyle(n.Node); style != markdown.Plaintext && !dom.IsFractionWrapper(n.Parent) {
		r.writeEmphasis(n, style)
		return
	}
	switch n.Tag {
	case atom.Br:
		r.WriteLineBreak()
	case atom.Img:
		if !isCheckbox(n) {
			r.writeImage(n)
		}
	case atom.Del, atom.S, atom.Strike:
		r.WriteStyled(markdown.Strikethrough, write)
	case atom.Q:
		r.WriteDelimited("“", "”", write)
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt:
		r.writeInlineCode(n)
	case atom.Sup, atom.Sub:
		r.writeScript(n)
	case atom.Button:
		if n.CharCount <= len("100") && n.HasAttribute("popovertarget") && dom.IsDigitsOnly(n.RawText()) { // a footnote marker
			r.WriteDelimited("[", "]", write)
		} else {
			r.separateFromSibling(n)
			write()
		}
	case atom.Rt:
		r.WriteDelimited("(", ")", write)
	case atom.Input:
		if r.isTechnical && dom.IsCopyField(n) {
			r.writeCodeSpan(markdown.CleanLine(n.Attribute("value")))
		}
	default:
		if n.HasClass("sidenote") || n.HasClass("marginnote") { // a margin note, which is written inline in parentheses
			r.Separate(markdown.Space)
			r.WriteDelimited("(", ")", write)
			return
		}
		if n.HasClass("classifier") && r.LastByte() != ':' { // a parameter's type, whose colon is in the style sheet
			r.CancelSeparator()
			r.writeText(": ")
		}
		if n.Tag == 0 && n.Has(dom.AnyBlock) {
			r.writeTabLabel(n)
		}
		r.separateFromSibling(n)
		write()
	}
}

// separateFromSibling adds a space between n and an adjacent element that styles probably separate, such as a
// label and its value, if no word could span their boundary.
func (r *Renderer) separateFromSibling(n *dom.Node) {
	if n.Prev == nil || n.Prev.IsText() || n.CharCount < 2 || n.Prev.CharCount == 0 || r.Len() == 0 {
		return
	}
	if isPartOfLabel(n) {
		r.Separate(markdown.Space)
		return
	}
	if n.Class == "" || n.Prev.CharCount < 2 {
		return
	}
	firstText := n.Find(func(c *dom.Node) bool { return c.IsText() })
	if lastByte := r.LastByte(); firstText != nil && firstText.Data != "" &&
		(dom.IsLetter(lastByte) || dom.IsDigit(lastByte) || lastByte == ')') &&
		(dom.IsUpper(firstText.Data[0]) || dom.IsDigit(firstText.Data[0]) != dom.IsDigit(lastByte) && !unicode.IsPunct(rune(firstText.Data[0]))) {
		r.Separate(markdown.Space)
	}
}

// isPartOfLabel reports whether n is a separate field after the previous element, such as a type or a badge
// after a name. In a paragraph, adjacent elements may be parts of one word.
func isPartOfLabel(n *dom.Node) bool {
	if n.Parent.Tag == atom.Button {
		return true
	}
	isName := n.Prev.Tag == atom.Strong || n.Prev.Tag == atom.B || n.Prev.Tag == atom.Code || n.Prev.Tag == atom.A ||
		n.Prev.Class != "" && n.Prev.Class != n.Class && dom.ContainsAny(n.Prev.Class, "name", "Name")
	isBadge := n.Prev.Tag == atom.Code && n.Prev.Class != "" && n.Parent.HeadingLevel() > 0
	if !isName || n.Class == "" && !isBadge || n.Parent.Tag == atom.P || n.Parent.CharCount > dom.TwoSentenceChars {
		return false
	}
	if strings.HasPrefix(n.Prev.VisibleText(), "-") { // an option may be directly followed by its argument
		return false
	}
	firstText := n.Find(func(c *dom.Node) bool { return c.IsText() })
	return firstText != nil && firstText.Data != "" && dom.IsLetter(firstText.Data[0])
}

// writeScript writes the sup or sub element n with its delimiters, as in 2^32.
func (r *Renderer) writeScript(n *dom.Node) {
	if style := dom.ScriptStyle(n); style != markdown.Plaintext {
		r.WriteScript(style, n.RawText(), func() { r.writeChildren(n) })
	} else {
		r.writeChildren(n)
	}
}
