package dom

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// formattingTracker tracks unclosed formatting elements such as b, a and font. The parser copies each into every
// later paragraph, so a small page could create a huge tree.
type formattingTracker struct {
	openTags    []rawTag
	copiedBytes int // approximate total size of the copies in bytes
}

// trackTag records tag, the last tag in markup. If the copies would exceed maxGrowthFactor times markupBytes, it appends end
// tags for all open elements. It returns the new markup.
func (f *formattingTracker) trackTag(markup []byte, tag rawTag, markupBytes int) []byte {
	const (
		maxGrowthFactor   = 16
		nodeOverheadBytes = 100
		baseBytes         = 1 << 20
		headroomBytes     = 10 * nodeOverheadBytes // lets a few later elements stay open
	)
	for _, open := range f.openTags {
		f.copiedBytes += open.endOffset + nodeOverheadBytes
	}
	if isFormattingElement(tag.name) {
		i := slices.IndexFunc(f.openTags, func(open rawTag) bool { return open.name == tag.name })
		if i >= 0 && (tag.isEndTag || tag.name == atom.A) {
			f.openTags = slices.Delete(f.openTags, i, i+1)
		}
		if !tag.isEndTag {
			f.openTags = append(f.openTags, tag)
		}
	}
	if f.copiedBytes > maxGrowthFactor*markupBytes+baseBytes {
		for _, open := range slices.Backward(f.openTags) {
			markup = append(markup, "</"+open.name.String()+">"...)
		}
		f.openTags = f.openTags[:0]
		f.copiedBytes = maxGrowthFactor*markupBytes + baseBytes - headroomBytes
	}
	return markup
}

func isFormattingElement(name atom.Atom) bool {
	switch name {
	case atom.A, atom.B, atom.Big, atom.Code, atom.Em, atom.Font, atom.I, atom.Nobr, atom.S, atom.Small, atom.Strike,
		atom.Strong, atom.Tt, atom.U:
		return true
	}
	return false
}

// flattenNesting returns markup without the tags that are nested more than maxDepth times in elements of the same name. It is
// for pages that exceed the parser's nesting limit.
func flattenNesting(markup []byte) []byte {
	const maxDepth = 32
	flattened := make([]byte, 0, len(markup))
	depthByTag := map[atom.Atom]int{}
	for {
		start := bytes.IndexByte(markup, '<')
		if start < 0 {
			return append(flattened, markup...)
		}
		flattened = append(flattened, markup[:start]...)
		markup = markup[start:]
		tag, ok := scanTag(markup)
		depth := 0
		switch {
		case !ok:
			tag.endOffset = 1
		case hasOptionalEndTag(tag.name):
		case tag.isEndTag:
			depth = depthByTag[tag.name]
			depthByTag[tag.name] = max(depth-1, 0)
		default:
			depthByTag[tag.name]++
			depth = depthByTag[tag.name]
		}
		if depth <= maxDepth {
			flattened = append(flattened, markup[:tag.endOffset]...)
		} else if isBlockTag(tag.name) {
			flattened = append(flattened, "<br>"...)
		}
		markup = markup[tag.endOffset:]
	}
}

// hasOptionalEndTag reports whether the element name needs no end tag.
func hasOptionalEndTag(name atom.Atom) bool {
	switch name {
	case atom.P, atom.Li, atom.Dt, atom.Dd, atom.Tr, atom.Td, atom.Th, atom.Option, atom.A:
		return true
	}
	return isVoidElement(name)
}

// generatorMarkers records whether a page has the attributes of a generator whose output needs restructuring.
type generatorMarkers struct{ isRFC, isManualPage, hasStreamedContent bool }

// findGeneratorMarkers returns the markers in attributeLists, the attributes of a page's elements.
func findGeneratorMarkers(attributeLists [][]html.Attribute) (markers generatorMarkers) {
	for _, attributes := range attributeLists {
		for _, a := range attributes {
			switch a.Key {
			case "class":
				markers.isRFC = markers.isRFC || a.Val == "selflink"
				markers.isManualPage = markers.isManualPage || a.Val == "top-link"
			case "id":
				markers.hasStreamedContent = markers.hasStreamedContent || strings.HasPrefix(a.Val, "S:")
			}
		}
	}
	return markers
}

// insertStreamedContent moves React's streamed elements in tree to their placeholders. React sends slow parts of a page
// last, hidden and with the ID S:n, and an inline script moves them to the placeholder B:n or P:n.
func insertStreamedContent(tree *html.Node) {
	placeholders := map[string]*html.Node{}
	var parts [][2]*html.Node // pairs of a streamed element and its earlier placeholder
	id := func(n *html.Node) string { return (&Node{Node: n}).Attribute("id") }
	for n := range tree.Descendants() {
		if name := id(n); strings.HasPrefix(name, "S:") && placeholders[name[1:]] != nil {
			parts = append(parts, [2]*html.Node{n, placeholders[name[1:]]})
		} else if n.DataAtom == atom.Template && HasAnyPrefix(name, "B:", "P:") {
			placeholders[name[1:]] = n
		}
	}
	for _, pair := range parts {
		part := pair[0]
		placeholder := pair[1]
		if !canMoveTo(part, placeholder) {
			continue
		}
		for c := part.FirstChild; c != nil; c = part.FirstChild {
			part.RemoveChild(c)
			placeholder.Parent.InsertBefore(c, placeholder)
		}
	}
}

// canMoveTo reports whether part can move to placeholder without containing itself or exceeding the depth
// limit.
func canMoveTo(part, placeholder *html.Node) bool {
	const maxDepth = 128
	depth := 0
	for ancestor := range placeholder.Ancestors() {
		depth++
		if ancestor == part || depth > maxDepth {
			return false
		}
	}
	return true
}
