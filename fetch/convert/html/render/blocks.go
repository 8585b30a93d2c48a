package render

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

func (r *Renderer) writeChildren(n *dom.Node) {
	if dom.IsDeclaration(n) {
		r.writeSignature(n)
		return
	}
	if n.Is(dom.Strikethrough) {
		r.WriteStyled(markdown.Strikethrough, func() { r.writeChildNodes(n) })
		return
	}
	r.writeChildNodes(n)
}

func (r *Renderer) writeChildNodes(n *dom.Node) {
	hasFields := isRowOfFields(n)
	for c := n.FirstChildNode; c != nil; c = c.Next {
		if !c.IsBlock && !c.Removed {
			r.separateByLayout(c, hasFields)
		}
		r.writeNode(c)
		if c == r.checkboxLabel {
			r.Separate(markdown.LineBreak)
		}
	}
}

func (r *Renderer) writeNode(n *dom.Node) {
	if n.IsText() {
		if !n.Removed {
			r.writeProse(n)
		}
		return
	}
	if n.Removed {
		if !n.Hidden && n.IsBlock {
			r.Separate(markdown.LineBreak)
		}
		// Any other heading was removed with its section, so its anchors would point at the wrong section.
		if n.Is(dom.Permalink) || n == r.Headline || n.Tag == atom.Dt {
			r.addAnchorsWithin(n)
		}
		return
	}
	if note, ok := r.Doc.Footnotes[n]; ok {
		r.writeFootnote(n, note)
		return
	}
	if variant := r.findVariant(n); variant != "" && n.Tag != atom.Li {
		r.writeVariant(n, variant, func() { r.writeElement(n) })
	} else {
		r.writeElement(n)
	}
}

func (r *Renderer) writeElement(n *dom.Node) {
	switch {
	case n.IsInlineNote:
		r.Separate(markdown.Space)
		r.WriteDelimited("(", ")", func() { r.WriteMarkup(r.Capture(func() { r.writeChildren(n) })) })
	case n.CharCount == 0 && n.IsBlock && isCheckbox(n):
		r.writeCheckbox(n)
	case n.CharCount == 0 && n.Attribute("role") == "img" && dom.IsRatingText(n.Attribute("aria-label")):
		r.Separate(markdown.Space)
		r.writeText(n.Attribute("aria-label"))
		r.Separate(markdown.Space)
	case n.Is(dom.Formula) && r.writeFormula(n):
	case n.Is(dom.Embed) && (n.Tag == atom.Svg || n.Tag == atom.Canvas):
		r.writeDiagram(n)
	case n.Is(dom.Embed):
		r.writeEmbed(n)
	case n.Is(dom.FormPart) && n.Tag != atom.Label:
		r.writeField(n)
	case n.Is(dom.Tooltip) && n.CharCount < n.Parent.CharCount && !n.IsBlock:
	case dom.IsCodeBlock(n):
		r.writeCodeBlock(n)
	case n.IsBlock:
		r.writeBlock(n)
	default:
		r.writeInline(n)
	}
}

func (r *Renderer) addAnchorsWithin(n *dom.Node) {
	addAnchors := func(c *dom.Node) bool {
		r.addAnchor(c.ID)
		if c.Tag == atom.A && c.Attribute("name") != c.ID {
			r.addAnchor(c.Attribute("name"))
		}
		return true
	}
	addAnchors(n)
	n.Walk(addAnchors)
}

func (r *Renderer) writeBlock(n *dom.Node) {
	if n.Tag == atom.Li || isTaskBlock(n) {
		r.writeItem(n, "")
		return
	}
	r.separateBlock(n)
	r.addAnchor(n.ID)
	switch {
	case n.HeadingLevel() > 0 && (n.CharCount < dom.MaxTitleChars || !n.Has(dom.AnyTable|dom.AnyCodeBlock) && n.FindTag(atom.Li) == nil): // a longer heading that contains blocks has a missing end tag
		r.writeHeading(n)
	case n.Tag == atom.Ul, n.Tag == atom.Ol, n.Tag == atom.Menu:
		r.writeList(n)
	case n.Is(dom.Callout) && !r.IsSingleLine() && isCallout(n):
		r.writeCallout(n)
	case n.Tag == atom.Dl, n.Tag == atom.Div && n.Parent.Tag == atom.Dl:
		r.writeDefinitionList(n)
	case dom.IsDeclaration(n):
		r.writeSignature(n)
	case n.Tag == atom.Table:
		r.writeTable(n)
	case n.Tag == atom.Blockquote && !n.Is(dom.PostBody) && !isIndentationQuote(n):
		r.WriteQuote(func() { r.writeChildren(n) })
	case (n.Tag == atom.Dt || n.Tag == atom.Summary) && !n.Has(dom.AnyHeading|dom.AnyCodeBlock|dom.AnyTable):
		r.writeTerm(n)
	case n.Tag == atom.Tr && hasRowLabel(n) && !r.IsSingleLine():
		r.writeLabeledRow(n)
	case countGridColumns(n) > 1 && !r.IsSingleLine():
		r.writeGridTable(n)
	default:
		r.writeTabLabel(n)
		r.writeRowCheckMark(n)
		r.writeSection(n)
	}
	r.separateBlock(n)
}

// writeSection writes the children of n. If n documents one API member, its inner headings get deeper levels than
// its own.
func (r *Renderer) writeSection(n *dom.Node) {
	outerMemberLevel := r.memberLevel
	if n.Tag == atom.Article || n.Tag == atom.Section || n.Is(dom.DocSection) {
		title := content.FindLeadingHeading(n)
		if title != nil && (title.Parent == n || title.Parent.CharCount == title.CharCount) && title.ID+n.ID != "" &&
			!title.Removed {
			r.memberLevel = max(title.HeadingLevel(), outerMemberLevel)
			r.memberHeading = title
		}
	}
	r.writeChildren(n)
	r.memberLevel = outerMemberLevel
}

func isIndentationQuote(quote *dom.Node) bool {
	if !quote.Has(dom.AnyCodeBlock|dom.AnyTable) || quote.Is(dom.Quotation) {
		return false
	}
	code := quote.Find(func(n *dom.Node) bool { return n.Tag == atom.Pre || n.Tag == atom.Table && n.Is(dom.CodeBlock) })
	return code != nil && code.CharCount == quote.CharCount
}

// separateBlock requests the separator between the block n and its neighbors. A list inside an item needs no blank
// line.
func (r *Renderer) separateBlock(n *dom.Node) {
	isList := n.Tag == atom.Ul || n.Tag == atom.Ol
	if isList && n.Parent.Tag == atom.Li && n.NextNonBlank() == nil {
		r.Separate(markdown.LineBreak)
	} else {
		r.SeparateBlock()
	}
}

func (r *Renderer) writeHeading(n *dom.Node) {
	cardLink := r.cardLink
	writeTitle := func() { r.writeAsLink(cardLink, func() { r.writeTitle(n) }) }
	level := n.HeadingLevel()
	if level < r.memberLevel &&
		n.PreviousNonBlank() != r.memberHeading { // a heading directly after a smaller one is the real title
		level = r.memberLevel + 1
	} else if level < r.memberLevel {
		r.memberLevel = level
	}
	r.cardLink = ""
	if n.Parent.Tag == atom.Li && n.LinkCharCount == n.Parent.CharCount {
		r.WriteMarkup(r.Capture(writeTitle))
	} else {
		r.WriteHeading(level, writeTitle)
	}
}

// writeTitle writes the children of the heading, term or header cell n without bold.
func (r *Renderer) writeTitle(n *dom.Node) {
	r.WriteWithoutBold(func() { r.writeChildren(n) })
}

// isCallout reports whether n is a callout, and not a callout's title or body, which often share its class.
func isCallout(n *dom.Node) bool {
	return n.CharCount > 0 && n.HeadingLevel() == 0 && n.Tag != atom.Td && !n.Has(dom.AnyTopHeading) &&
		!n.Parent.IsWithin(dom.GrandparentDepth, dom.Callout)
}

func (r *Renderer) writeCallout(n *dom.Node) {
	kind := classifyCallout(n.Class + " " + n.Attribute("data-callout") + " " + n.Attribute("data-type"))
	// A title that only names the kind would repeat the alert marker.
	title := n.Find(func(c *dom.Node) bool {
		return c.CharCount > 0 && c.CharCount < n.CharCount && !c.Removed && !c.IsText()
	})
	if title != nil && title.CharCount <= len("important:") && dom.NormalizeWords(title.VisibleText()) == strings.ToLower(kind) {
		title.Remove(dom.RuleRewritten)
	}
	r.WriteCallout(kind, func() { r.writeChildren(n) })
}

func classifyCallout(names string) string {
	names = strings.ToLower(names)
	for _, kind := range [...]struct{ name, synonym string }{
		{"WARNING", "attention"}, {"CAUTION", "danger"}, {"IMPORTANT", "error"}, {"TIP", "hint"},
	} {
		if dom.ContainsAny(names, strings.ToLower(kind.name), kind.synonym) {
			return kind.name
		}
	}
	return "NOTE"
}

// addAnchor marks the line of the next text as the target of id.
func (r *Renderer) addAnchor(id string) { r.AddAnchor(r.Options.mapAnchor(id)) }

func (r *Renderer) writeText(text string) { r.WriteText(text, markdown.Plaintext) }

func (r *Renderer) writeCodeSpan(code string) { r.WriteText(code, markdown.Monospace) }
