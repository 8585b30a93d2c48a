package render

import (
	"strings"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
)

// writeDiagram writes the diagram n as an image without a URL, whose description lists its labels.
func (r *Renderer) writeDiagram(n *dom.Node) {
	labels := textutil.Truncate(strings.Join(dom.DescribeDrawing(n), "; "), dom.MaxLabelChars)
	r.addAnchor(n.ID)
	r.writeMedia("Diagram: "+labels, "")
}
