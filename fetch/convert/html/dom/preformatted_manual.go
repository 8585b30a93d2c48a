package dom

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// The indentation, in columns, of a formatted manual page.
const (
	subheadingIndent = 3
	bodyIndent       = 7
)

// structureManualPage converts the pre elements of a man7.org page in tree to headings, definitions, paragraphs and
// code blocks.
func structureManualPage(tree *html.Node) {
	var parent *html.Node // the parent of all sections; nested sections would be scanned once per level
	for _, link := range slices.Collect(tree.Descendants()) {
		if (&Node{Node: link}).Attribute("class") != "top-link" || link.Parent.Parent == nil ||
			link.Parent.Parent.DataAtom != atom.H2 {
			continue
		}
		heading := link.Parent.Parent
		parent = cmp.Or(parent, heading.Parent)
		if heading.Parent != parent {
			continue
		}
		heading.RemoveChild(link.Parent)
		body := heading.NextSibling
		if body == nil || body.DataAtom != atom.Pre ||
			HasAnyPrefix(strings.TrimSpace(collectVisibleText(heading)), "SYNOPSIS", "EXAMPLE") {
			continue
		}
		lines := extractLines(body)
		body.DataAtom = atom.Div
		body.Data = "div"
		body.Attr = []html.Attribute{{Key: "class", Val: "man-page"}}
		appendManualBlocks(body, lines)
	}
}

func (l preformattedLine) measureIndent() int {
	return len(l.text) - len(strings.TrimLeft(l.text, " "))
}

func appendManualBlocks(section *html.Node, lines []preformattedLine) {
	container := section
	proseIndent := bodyIndent
	for len(lines) > 0 {
		firstLine := lines[0]
		if firstLine.text == "" {
			lines = lines[1:]
			continue
		}
		if firstLine.measureIndent() <= bodyIndent {
			container = section
			proseIndent = bodyIndent
		}
		if firstLine.measureIndent() == subheadingIndent {
			appendPreformattedBlock(section, atom.H3, lines[:1])
			lines = lines[1:]
			continue
		}
		block := lines[:countBlockLines(lines)]
		if term, rest := splitTerm(block); term != nil {
			list := newElement(atom.Dl)
			section.AppendChild(list)
			appendPreformattedBlock(list, atom.Dt, term)
			container = newElement(atom.Dd)
			proseIndent = rest[0].measureIndent()
			list.AppendChild(container)
			appendPreformattedBlock(container, classifyManualBlock(rest, proseIndent), rest)
		} else {
			appendPreformattedBlock(container, classifyManualBlock(block, proseIndent), block)
		}
		lines = lines[len(block):]
	}
}

// splitTerm splits block into a term, such as an option, and the description that is indented below or next to
// it.
func splitTerm(block []preformattedLine) (term, rest []preformattedLine) {
	firstLine := block[0]
	if firstLine.measureIndent() != bodyIndent || len(firstLine.nodes) < 2 || firstLine.nodes[1].Type != html.ElementNode ||
		strings.TrimSpace(firstLine.nodes[0].Data) != "" {
		return nil, nil
	}
	hasHangingIndent := len(block) > 1 && block[1].measureIndent() > bodyIndent
	name := strings.TrimSpace(collectVisibleText(firstLine.nodes[1]))
	afterName, startsWithName := strings.CutPrefix(firstLine.text[bodyIndent:], name)
	column := len(firstLine.text) - len(strings.TrimLeft(afterName, " "))
	isOnSameLine := startsWithName && strings.HasPrefix(afterName, " ") && column < len(firstLine.text)
	switch {
	case isOnSameLine && (hasHangingIndent && block[1].measureIndent() == column || len(block) == 1 && strings.HasPrefix(afterName, "  ")):
		description := preformattedLine{firstLine.nodes[2:], strings.Repeat(" ", column) + firstLine.text[column:]}
		return []preformattedLine{{firstLine.nodes[:2], name}}, append([]preformattedLine{description}, block[1:]...)
	case hasHangingIndent:
		return block[:1], block[1:]
	}
	return nil, nil
}

// classifyManualBlock returns P if all lines have proseIndent and no columns or code, and else Pre.
func classifyManualBlock(lines []preformattedLine, proseIndent int) atom.Atom {
	if slices.ContainsFunc(lines, func(l preformattedLine) bool {
		return l.measureIndent() != proseIndent || ContainsAny(strings.TrimSpace(l.text), "     ", "│", "─") ||
			strings.ContainsAny(l.text[len(l.text)-1:], `{}\`)
	}) {
		return atom.Pre
	}
	return atom.P
}
