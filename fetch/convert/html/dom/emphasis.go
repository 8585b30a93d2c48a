package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"webagentd/internal/text/markdown"
)

// EmphasisStyle returns Bold or Italic if n is emphasis, and else Plaintext.
func EmphasisStyle(n *html.Node) markdown.Style {
	if n == nil {
		return markdown.Plaintext
	}
	switch n.DataAtom {
	case atom.B, atom.Strong:
		return markdown.Bold
	case atom.I, atom.Em, atom.Var, atom.Dfn:
		return markdown.Italic
	}
	return markdown.Plaintext
}

// markAsterisks sets HasAsterisks on the block of the node text if an asterisk in text is adjacent to emphasis, as in
// "const char *" before an italic name. That block is written without emphasis delimiters, which would be read as
// pointer operators.
func markAsterisks(text *Node) {
	if !strings.Contains(text.Data, "*") {
		return
	}
	trimmed := strings.TrimSpace(text.Data)
	isAdjacentToEmphasis := EmphasisStyle(text.Node.Parent) != 0 ||
		strings.HasPrefix(trimmed, "*") && EmphasisStyle(text.PrevSibling) != 0 ||
		strings.HasSuffix(trimmed, "*") && EmphasisStyle(text.NextSibling) != 0
	if block := text.EnclosingBlock(); isAdjacentToEmphasis && block != nil {
		block.HasAsterisks = true
	}
}
