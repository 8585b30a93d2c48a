package render

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/fetch/convert/numfmt"
	"webagentd/internal/text/markdown"
)

func (r *Renderer) writeList(n *dom.Node) {
	number := 1
	step := 1
	style := readNumberingStyle(n)
	if n.HasAttribute("reversed") {
		number = len(slices.Collect(n.Children()))
		step = -1
	}
	number = parseOrdinal(n.Attribute("start"), number)
	for c := n.FirstChildNode; c != nil; c = c.Next {
		_, isNote := r.Doc.Footnotes[c]
		switch {
		case (c.Tag == atom.Ul || c.Tag == atom.Ol) && !c.Removed: // a sublist that is a sibling of its item
			r.WriteIndented(func() { r.writeList(c) })
		case c.Tag != atom.Li || c.Removed || isNote:
			r.writeNode(c)
		case n.Tag == atom.Ol:
			number = parseOrdinal(c.Attribute("value"), number)
			r.writeItem(c, formatItemLabel(number, style))
			number = max(number+step, 0)
		default:
			r.writeItem(c, "")
		}
	}
}

// readNumberingStyle returns the type attribute of list, or its equivalent for the list's class or style: "a",
// "A", "i", "I" or "".
func readNumberingStyle(list *dom.Node) string {
	if list.Tag != atom.Ol {
		return ""
	}
	names := strings.ReplaceAll(list.Class+" "+list.Attribute("style"), "-", "")
	for _, entry := range [...][2]string{{"loweralpha", "a"}, {"upperalpha", "A"}, {"lowerroman", "i"}, {"upperroman", "I"}} {
		if strings.Contains(names, entry[0]) {
			return entry[1]
		}
	}
	return list.Attribute("type")
}

// formatItemLabel formats number in style, a result of readNumberingStyle. It does not convert letters and numerals to
// digits, because the text may refer to them.
func formatItemLabel(number int, style string) string {
	const maxLabeledNumber = 399
	label := ""
	switch {
	case number > maxLabeledNumber:
	case style == "a", style == "A":
		for n := number; n > 0; n = (n - 1) / 26 {
			label = string(rune('a'+(n-1)%26)) + label
		}
	case style == "i", style == "I":
		label = numfmt.FormatRoman(number)
	}
	if label == "" {
		return strconv.Itoa(number) + "."
	}
	if dom.IsUpper(style[0]) {
		label = strings.ToUpper(label)
	}
	return label + "."
}

// parseOrdinal parses value, a start or value attribute, or returns fallback.
func parseOrdinal(value string, fallback int) int {
	const maxOrdinal = 1e8
	if value == "" {
		return fallback
	}
	if number, err := strconv.Atoi(value); err == nil && number >= 0 && number <= maxOrdinal {
		return number
	}
	return fallback
}

func (r *Renderer) writeItem(n *dom.Node, marker string) {
	r.Separate(markdown.LineBreak)
	r.addAnchor(n.ID)
	if n.Has(dom.AnyHeading) && (n.Has(dom.AnyParagraph) || n.FindTag(atom.Section) != nil) &&
		marker == "" { // the item is structured as a section
		r.Separate(markdown.ParagraphBreak)
		r.writeChildren(n)
		r.Separate(markdown.ParagraphBreak)
		return
	}
	if isDone, isTask := findTaskState(n); isTask {
		marker = strings.TrimSpace(marker + " " + markdown.FormatCheckbox(isDone))
		r.itemCheckbox = findLeadingCheckbox(n)
	} else if n.CharCount > 0 && n.IsSmall() && !n.Has(dom.AnyHeading) {
		if checkMark := dom.FindLeadingCheckMark(n); checkMark != "" {
			marker = strings.TrimSpace(marker + " " + checkMark)
		}
	}
	r.WriteListItem(marker, func() {
		r.writeVariantPrefix(n)
		r.writeChildren(n)
	})
}
