package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// maxSignatureNodes is the maximum subtree size of an element that is classified as a declaration by its class and
// text.
const maxSignatureNodes = 2000

// classifyDeclaration adds the declaration hint if n, whose children are added, declares a function or a type.
// The class "signature" is also used in letters and posts, so the text must look like code.
func (d *Document) classifyDeclaration(n *Node) {
	containsCodeLike := d.lastCodeLikeIndex > n.Index
	d.lastCodeLikeIndex = max(d.lastCodeLikeIndex, n.Index)
	if n.Is(Declaration) || containsCodeLike || !n.IsBlock && n.Tag != atom.Dfn || n.End-n.Index > maxSignatureNodes ||
		d.Hints&ForumMarkup != 0 {
		return
	}
	isProse := n.Find(func(c *Node) bool {
		return c.Tag == atom.P || c.Tag == atom.Img || c.Tag == atom.Pre || c.Tag == atom.Table || c.HeadingLevel() > 0
	}) != nil
	isHighlighted := n.Find(func(c *Node) bool {
		return ContainsAny(c.Class, "keyword", "token", "selflink") || c.Class == "def"
	}) != nil
	hasTypeLinks := n.HeadingLevel() > 0 && n.FindTag(atom.A) != nil
	if !isProse && (isHighlighted || hasTypeLinks || isLikelyCode(n.RawText())) {
		n.Hints |= Declaration
	}
}

func isLikelyCode(text string) bool {
	if ContainsAny(text, "::", "->", "=>", "⇒", "()") {
		return true
	}
	parenthesisIndex := strings.IndexByte(text, '(') // in prose, a space precedes the parenthesis
	return parenthesisIndex > 0 &&
		(IsLetter(text[parenthesisIndex-1]) || IsDigit(text[parenthesisIndex-1]) || text[parenthesisIndex-1] == '>')
}

func IsDeclaration(n *Node) bool {
	return n.Is(Declaration) && !n.Has(AnyCodeBlock) && (n.HeadingLevel() > 0 || !n.Has(AnyHeading))
}
