// Package render writes the selected nodes of a parsed page as Markdown.
package render

import (
	"net/url"

	"webagentd/fetch/convert/html/content"
	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// Renderer writes the nodes of a document as Markdown.
type Renderer struct {
	*markdown.Writer
	Options       FragmentOptions
	Doc           *dom.Document
	Headline      *dom.Node       // the heading that is the page's title, or nil
	isTechnical   bool            // the page is documentation, or shows code
	cardLink      string          // the target of an enclosing block link, which is applied to its heading
	targetBytes   int             // total length of the link targets so far
	writtenImages map[string]bool // the images already written, by description and source
	checkboxLabel *dom.Node       // the label of a check box, which ends its line
	itemCheckbox  *dom.Node       // the checkbox whose state is in the marker of the current list item
	variantCounts map[string]int  // the result of countVariants, or nil before its first call
	memberHeading *dom.Node
	memberLevel   int // the level of the heading of the member being written, or 0
}

// FragmentOptions configures WriteFragment. The zero value leaves links and anchors as they are.
type FragmentOptions struct {
	Base      *url.URL                   // makes links absolute
	MapTarget func(target string) string // maps the target of each link and image; "" removes a link
	MapAnchor func(id string) string     // maps each anchor ID
}

func (o FragmentOptions) mapTarget(target string) string {
	if o.MapTarget == nil || target == "" {
		return target
	}
	return o.MapTarget(target)
}

func (o FragmentOptions) mapAnchor(id string) string {
	if o.MapAnchor == nil || id == "" {
		return id
	}
	return o.MapAnchor(id)
}

// WriteSelection writes the nodes of selection that are not removed.
func (r *Renderer) WriteSelection(selection content.Selection) {
	linkFootnotes(r.Doc, append([]*dom.Node{selection.Root}, selection.Footnotes...)...)
	r.addAnchor(selection.Root.ID)
	r.isTechnical = selection.IsDocumentation || selection.Root.Has(dom.AnyCodeBlock)
	startLength := r.Len()
	r.writeChildren(selection.Root)
	for _, n := range selection.Footnotes {
		r.writeNode(n)
	}
	if r.Len() == startLength { // the page consists only of what was classified as boilerplate
		selection.Root.RestoreDescendants()
		r.writeChildren(selection.Root)
	}
}
