package render

import (
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

func (r *Renderer) writeEmphasis(n *dom.Node, style markdown.Style) {
	if block := n.EnclosingBlock(); block != nil && block.HasAsterisks {
		r.writeChildren(n)
		return
	}
	r.WriteStyled(style, func() { r.writeChildren(n) })
}
