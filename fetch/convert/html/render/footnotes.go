package render

import (
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// linkFootnotes pairs the footnote references under roots with their definitions.
func linkFootnotes(d *dom.Document, roots ...*dom.Node) {
	d.Footnotes = map[*dom.Node]dom.Footnote{}
	usedLabels := map[string]bool{}
	unlinkedByLabel := map[string][]*dom.Node{} // superscript numbers, by label
	visit := func(n *dom.Node) bool {
		if n.Removed || n.Tag == atom.Pre || n.Is(dom.Formula) {
			return false
		}
		if n.Tag != atom.A && n.Tag != atom.Sup || n.CharCount == 0 || n.CharCount > len("[note100]") {
			return true
		}
		label := parseReferenceLabel(n.VisibleText())
		if label == "" && n.Tag == atom.A && n.Parent.Tag == atom.Sup && n.IsWithin(dom.ParentDepth, dom.FootnoteArea) {
			label = strings.ReplaceAll(dom.NormalizeWords(n.VisibleText()), " ", "-")
		}
		switch {
		case n.Tag == atom.Sup && (n.LinkCount > 0 || n.LinkCharCount > 0):
			return true
		case label == "":
		case n.Tag == atom.A:
			linkFootnote(d, n, label, usedLabels)
		case !startsBlock(n):
			unlinkedByLabel[label] = append(unlinkedByLabel[label], n)
		case len(unlinkedByLabel[label]) > 0 && !usedLabels[label]:
			markDefinition(d, findEnclosingBlock(n), label)
			for _, reference := range unlinkedByLabel[label] {
				d.Footnotes[reference] = dom.Footnote{Label: label}
			}
			usedLabels[label] = true
		}
		return false
	}
	for _, root := range roots {
		root.Walk(visit)
	}
}

// parseReferenceLabel returns the label if text is a footnote reference such as 1, [2] or (a), or else "".
func parseReferenceLabel(text string) string {
	label := strings.Trim(text, "[](). ")
	if len(label) > 0 && len(label) <= len("100") && dom.IsDigitsOnly(label) && !strings.Contains(label, " ") ||
		len(label) == 1 && dom.IsLetter(label[0]) && len(text) > 1 || label == "*" || label == "†" || label == "‡" {
		return label
	}
	return ""
}

func linkFootnote(d *dom.Document, reference *dom.Node, label string, usedLabels map[string]bool) {
	target := d.NodesByID[d.URLs.LocalID(reference.Attribute("href"))]
	if target == nil || target.Index < reference.End || !isFootnoteReference(reference, target) {
		return
	}
	body := findFootnoteBody(target)
	if body == nil || body.Contains(reference) {
		return
	}
	if existingFootnote, ok := d.Footnotes[body]; ok {
		label = existingFootnote.Label
	} else {
		displayedLabel := label
		if usedLabels[label] { // footnote numbers may restart in each chapter or post
			label += "-" + strconv.Itoa(len(usedLabels))
		}
		usedLabels[label] = true
		markDefinition(d, body, displayedLabel)
		d.Footnotes[body] = dom.Footnote{Label: label, IsDefinition: true}
	}
	if sup := reference.Parent; sup.Tag == atom.Sup && sup.CharCount == reference.CharCount+len("[]") && sup.LinkCount == 1 &&
		strings.HasPrefix(sup.VisibleText(), "[") {
		reference = sup
	}
	d.Footnotes[reference] = dom.Footnote{Label: label}
}

// isFootnoteReference reports whether the link reference to target is a footnote reference, and not a numbered
// cross-reference.
func isFootnoteReference(reference, target *dom.Node) bool {
	return reference.Parent.Tag == atom.Sup || reference.FindTag(atom.Sup) != nil ||
		reference.IsWithin(dom.ParentDepth, dom.FootnoteArea) ||
		target.IsWithin(dom.WrapperDepth, dom.FootnoteArea) ||
		dom.ContainsAny(strings.ToLower(reference.Attribute("href")), "#fn", "#footnote", "#ftn")
}

// findFootnoteBody returns the block that target starts, or nil if several footnotes share one block.
func findFootnoteBody(target *dom.Node) *dom.Node {
	if !target.IsBlock && !startsBlock(target) {
		return nil
	}
	body := findEnclosingBlock(target)
	numberBlock := body
	if body.CharCount <= len("(100)") { // the block has only the number, so the footnote is the next block
		body = body.NextNonBlank()
	}
	if body == nil || !body.IsBlock || body.HeadingLevel() > 0 || body.Tag == atom.Td || body.Has(dom.AnyHeading) ||
		hasMultipleFootnotes(target, body) {
		return nil
	}
	if numberBlock != body {
		numberBlock.Remove(dom.RuleRewritten)
	}
	if body.Tag == atom.P && body.Parent.Tag == atom.Li && body.PreviousNonBlank() == nil {
		return body.Parent
	}
	return body
}

func hasMultipleFootnotes(target, body *dom.Node) bool {
	const maxFootnoteNodes = 1000
	return target.HasAttribute("name") && (body.End-body.Index > maxFootnoteNodes ||
		body.Find(func(c *dom.Node) bool { return c != target && c.Tag == atom.A && c.HasAttribute("name") }) != nil)
}

func findEnclosingBlock(n *dom.Node) *dom.Node {
	for !n.IsBlock && n.Parent != nil {
		n = n.Parent
	}
	return n
}

// startsBlock reports whether no text precedes n in its block.
func startsBlock(n *dom.Node) bool {
	const maxEmptySiblings = 4
	for ; !n.IsBlock && n.Parent != nil; n = n.Parent {
		for previousSibling, seenCount := n.Prev, 0; previousSibling != nil; previousSibling, seenCount = previousSibling.Prev, seenCount+1 {
			if previousSibling.CharCount > 0 || seenCount > maxEmptySiblings {
				return false
			}
		}
	}
	return true
}

// markDefinition marks body as the definition of the footnote label, and removes its number and its back links.
func markDefinition(d *dom.Document, body *dom.Node, label string) {
	d.Footnotes[body] = dom.Footnote{Label: label, IsDefinition: true}
	isAtStart := true
	body.Walk(func(n *dom.Node) bool {
		if n.IsText() {
			if isAtStart && n.Prev != nil && n.Prev.Removed {
				n.Data = strings.TrimPrefix(n.Data, ". ") // the punctuation after the removed number
			}
			isAtStart = isAtStart && n.CharCount == 0
			return false
		}
		isShort := n.CharCount > 0 && n.CharCount <= len("[100].")
		if strings.Contains(n.Class, "backlink") || strings.Contains(n.Class, "backref") ||
			isShort && isAtStart &&
				(parseReferenceLabel(n.VisibleText()) == label || n.Tag == atom.Sup && n.Is(dom.FootnoteArea)) ||
			isShort && n.Tag == atom.A && strings.HasPrefix(n.Attribute("href"), "#") &&
				strings.ContainsAny(n.VisibleText(), "↩↑^") {
			n.Remove(dom.RuleRewritten)
		}
		return !n.Removed
	})
}

func (r *Renderer) writeFootnote(n *dom.Node, note dom.Footnote) {
	if !note.IsDefinition {
		r.addAnchorsWithin(n)
		r.WriteFootnoteReference(note.Label)
		return
	}
	r.Separate(markdown.LineBreak)
	if n.Tag != atom.Li {
		r.Separate(markdown.ParagraphBreak)
	}
	r.addAnchor(n.ID)
	if n.FirstChildNode != nil && n.FirstChildNode.Removed { // the removed number is the target of the references
		r.addAnchorsWithin(n.FirstChildNode)
	}
	r.WriteFootnote(note.Label, func() { r.writeChildren(n) })
}
