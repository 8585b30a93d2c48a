package keypath

import (
	"iter"
	"strings"
)

// parseXMLRoot returns the root node of text, whose members are its elements. Siblings with the same name form a list.
func parseXMLRoot(text string) Node {
	return Node{source: text, span: span{0, len(text)}, children: iterateXMLMembers(text, span{0, len(text)})}
}

type xmlElement struct {
	name, attributes     string
	outerSpan, innerSpan span
}

func (e xmlElement) toNode(text string) Node {
	n := Node{Key: e.name, Index: -1, source: text, span: e.outerSpan, scalar: e.attributes}
	inner := strings.TrimSpace(text[e.innerSpan.start:e.innerSpan.end])
	if strings.Contains(inner, "<") && !strings.HasPrefix(inner, "<![CDATA[") {
		n.children = iterateXMLMembers(text, e.innerSpan)
	} else if inner != "" {
		n.scalar = inner
	}
	return n
}

// xmlGroup is the elements of one name under one parent.
type xmlGroup struct {
	name         string
	startOffsets []uint32
	end          int
}

func iterateXMLMembers(text string, inner span) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		var groups []*xmlGroup
		byName := map[string]*xmlGroup{}
		for e := range iterateXMLElements(text, inner) {
			group := byName[e.name]
			if group == nil && len(groups) == maxIndexEntries {
				break
			}
			if group == nil {
				group = &xmlGroup{name: e.name}
				groups = append(groups, group)
				byName[e.name] = group
			}
			group.startOffsets = append(group.startOffsets, uint32(e.outerSpan.start))
			group.end = e.outerSpan.end
		}
		for _, group := range groups {
			if !yield(group.toNode(text)) {
				return
			}
		}
	}
}

func (g *xmlGroup) parseElementAt(text string, start uint32) Node {
	for e := range iterateXMLElements(text, span{int(start), g.end}) {
		return e.toNode(text)
	}
	return Node{}
}

func (g *xmlGroup) toNode(text string) Node {
	if len(g.startOffsets) == 1 {
		return g.parseElementAt(text, g.startOffsets[0])
	}
	list := Node{Key: g.name, Index: -1, source: text, span: span{int(g.startOffsets[0]), g.end}, isList: true}
	list.children = func(yield func(Node) bool) {
		for i, start := range g.startOffsets {
			item := g.parseElementAt(text, start)
			item.Key = ""
			item.Index = i
			if !yield(item) {
				return
			}
		}
	}
	list.parts = func(yield func(span) bool) {
		for item := range list.children {
			if !yield(item.span) {
				return
			}
		}
	}
	return list
}

// iterateXMLElements yields the outermost elements of text that are inside bounds.
func iterateXMLElements(text string, bounds span) iter.Seq[xmlElement] {
	text = text[:bounds.end]
	return func(yield func(xmlElement) bool) {
		var current xmlElement
		depth := 0
		for start, end := findXMLTag(text, bounds.start); start < len(text); start, end = findXMLTag(text, end) {
			tag := text[start:end]
			switch {
			case strings.HasPrefix(tag, "</") && depth == 0:
				continue
			case strings.HasPrefix(tag, "</"):
				depth = depth - 1
				current.innerSpan.end = start
			default:
				if depth == 0 {
					tagContent := strings.Trim(tag, "</>")
					name := tagContent[:strings.IndexAny(tagContent+" ", " \t\r\n")]
					current = xmlElement{name, strings.TrimSpace(tagContent[len(name):]), span{start, end}, span{end, end}}
				}
				if !strings.HasSuffix(tag, "/>") {
					depth++
				}
			}
			current.outerSpan.end = end
			if depth == 0 && !yield(current) {
				return
			}
		}
		if depth > 0 { // text is truncated
			current.outerSpan.end, current.innerSpan.end = len(text), len(text)
			yield(current)
		}
	}
}

// findXMLTag returns the bounds of the first start or end tag in text at or after offset. start is len(text) if there
// is none.
func findXMLTag(text string, offset int) (start, end int) {
	for {
		next := strings.IndexByte(text[offset:], '<')
		if next < 0 {
			return len(text), len(text)
		}
		switch offset += next; {
		case strings.HasPrefix(text[offset:], "<!--"):
			offset = findIndexAfter(text, offset, "-->")
		case strings.HasPrefix(text[offset:], "<![CDATA["):
			offset = findIndexAfter(text, offset, "]]>")
		case strings.HasPrefix(text[offset:], "<!"), strings.HasPrefix(text[offset:], "<?"):
			offset = findXMLTagEnd(text, offset)
		default:
			return offset, findXMLTagEnd(text, offset)
		}
	}
}

func findXMLTagEnd(text string, offset int) int {
	for offset++; offset < len(text); {
		switch text[offset] {
		case '>':
			return offset + 1
		case '<': // a declaration inside a doctype
			return offset
		case '"', '\'':
			offset = findIndexAfter(text, offset+1, text[offset:offset+1])
		default:
			offset++
		}
	}
	return offset
}
