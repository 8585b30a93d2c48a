package dom

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"
)

// IsCodeBlock reports whether n is one code block, in the markup of any common highlighter.
func IsCodeBlock(n *Node) bool {
	switch n.Tag {
	case atom.Pre:
		return n.CharCount > 0 || !n.Has(AnyEmbed) // a script may have replaced the source with a diagram
	case atom.Code:
		return !n.Has(AnyCodeBlock) && (n.Is(DisplayBlock) || n.Has(AnyBlock) || isOnlyContentOfBlock(n) && isMultiline(n))
	case atom.Table:
		return n.Has(AnyGutter|AnyCodeBlock) && isNumberedCodeTable(n) ||
			n.Is(CodeBlock) && !n.Has(AnyCodeBlock) && n.FindTag(atom.Th) == nil
	case atom.Div:
		if n.Class == "fragment" && n.Find(func(c *Node) bool { return c.Is(CodeLine) }) != nil { // Doxygen
			return true
		}
		return n.Is(CodeBlock|Preformatted) && !n.Has(AnyCodeBlock|AnyHeading|AnyTable|AnyEmbed) && n.CharCount > 0 &&
			!hasMisleadingCodeClass(n) &&
			n.Find(func(c *Node) bool { return c.Tag == atom.P || c.Tag == atom.Code || c.Is(CodeBlock) }) == nil &&
			(n.Is(CodeBlock) || isMultiline(n))
	}
	return false
}

// hasMisleadingCodeClass reports whether n has a code block class but is a title, a caption or a BBCode block.
func hasMisleadingCodeClass(n *Node) bool {
	return n.Is(CodeBlock) && ContainsAny(n.Class, "bbCode", "itle", "eader", "aption")
}

func isOnlyContentOfBlock(n *Node) bool { return n.Parent.IsBlock && n.Parent.CharCount == n.CharCount }

func isMultiline(n *Node) bool {
	if n.Parent.Tag == atom.Td || n.Parent.Tag == atom.Dt || n.Parent.HeadingLevel() > 0 {
		return false
	}
	return n.FindTag(atom.Br) != nil || n.Parent.Tag != atom.P && n.Parent.Tag != atom.Li && n.FindTag(atom.Wbr) == nil &&
		strings.Contains(strings.TrimSpace(n.RawText()), "\n")
}

// CodeID returns the ID of n, an element in a code block, unless it is one of the numbered IDs that
// highlighters give to lines.
func CodeID(n *Node) string {
	if id := cmp.Or(n.ID, n.Attribute("name")); id != "" && !IsDigit(id[len(id)-1]) {
		return id
	}
	return ""
}
