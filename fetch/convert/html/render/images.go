package render

import (
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxDescriptionChars is the length to which an image's description is truncated.
const maxDescriptionChars = 300

// writeImage writes the img element n if it has a description or is a figure. Other images have no text equivalent.
func (r *Renderer) writeImage(n *dom.Node) {
	if tex := findImageTeX(n); tex != "" {
		r.writeTeX(tex, n.Parent.IsBlock && n.Parent.CharCount == 0)
		return
	}
	alt := textutil.Truncate(markdown.CleanLine(n.Attribute("alt")), maxDescriptionChars)
	if alt == "" && r.isFigure(n) {
		alt = "Image"
	}
	switch {
	case dom.ContainsAny(n.Class, "emoji", "smilie", "smiley"),
		r.InTableCell() && findEnclosingBlock(n).CharCount == 0 && dom.IsYesNoDescription(alt):
		r.writeText(alt)
	case alt == "" || r.isDecorativeImage(n, alt):
	case (alt == "checked" || alt == "unchecked") && n.Parent.HasAttribute("aria-checked"): // the item's marker has the state
	default:
		firstSrcsetURL, _, _ := strings.Cut(n.Attribute("srcset"), " ")
		source := cmp.Or(r.Doc.URLs.Resolve(cmp.Or(n.Attribute("data-src"), n.Attribute("data-lazy-src"))),
			r.Doc.URLs.Resolve(n.Attribute("src")), r.Doc.URLs.Resolve(firstSrcsetURL))
		r.writeMedia(alt, source)
	}
}

// writeMedia writes a Markdown image with the alternative text description and the URL source.
func (r *Renderer) writeMedia(description, source string) {
	if !r.reserveTargetBytes(source) {
		source = ""
	}
	r.WriteImage(description, r.Options.mapTarget(source))
}

// isFigure reports whether image illustrates the text: it has a caption that is kept, or is alone in its block
// on a technical page.
func (r *Renderer) isFigure(image *dom.Node) bool {
	const maxIconWidth = 64
	if r.IsSingleLine() || dom.IsNumberInRange(image.Attribute("width"), 0, maxIconWidth) ||
		image.Attribute("role") == "presentation" ||
		image.Is(dom.AriaHidden) ||
		r.Doc.URLs.Resolve(cmp.Or(image.Attribute("data-src"), image.Attribute("src"))) == "" {
		return false
	}
	figure := image.Closest(dom.ComponentDepth, func(n *dom.Node) bool { return n.Tag == atom.Figure })
	if figure != nil && figure.CharCount > 0 {
		return true
	}
	return r.isTechnical && findEnclosingBlock(image).CharCount == 0
}

// isDecorativeImage reports whether image, with the description alt, is a tracking pixel, an avatar, a teaser's
// thumbnail or a duplicate. In a table cell, an icon may be the value.
func (r *Renderer) isDecorativeImage(image *dom.Node, alt string) bool {
	const maxPixelWidth = 2
	if dom.IsNumberInRange(image.Attribute("width"), 0, maxPixelWidth) {
		return true
	}
	if r.InTableCell() {
		return false
	}
	if r.writtenImages == nil {
		r.writtenImages = map[string]bool{}
	}
	imageKey := alt + " " + image.Attribute("src")
	isDuplicate := r.writtenImages[imageKey]
	r.writtenImages[imageKey] = true
	return isDuplicate || strings.Contains(image.Class, "avatar") || isImageURL(alt) ||
		image.Closest(dom.ContainerDepth, func(n *dom.Node) bool { return n.IsCard }) != nil
}

func isImageURL(rawURL string) bool {
	return dom.ContainsAny(rawURL, ".png", ".jpg", ".jpeg", ".gif", ".webp")
}
