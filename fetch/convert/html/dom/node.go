package dom

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"webagentd/internal/text/markdown"
)

func IsHidden(n *Node) bool { return n.Hidden }

func (n *Node) EnclosingBlock() *Node {
	return n.Closest(ContainerDepth, func(a *Node) bool { return a.IsBlock })
}

// Node is an element or a text of the page, with the results of each analysis.
type Node struct {
	*html.Node
	Parent, FirstChildNode, Next, Prev *Node

	Class, ID        string
	Tag              atom.Atom // 0 for a text or a custom element
	Index, End       int32     // the node's index in document order, and the index after its last descendant
	Hints            Hint
	styleFlags       StyleFlag
	features         Feature // the union over the node and its descendants
	IsBlock          bool
	Hidden           bool // the node is invisible in a browser
	IsCard           bool // the node is one of several teasers that each link to another page
	IsChapterList    bool // the node is a table of contents that links to other pages
	HasAsterisks     bool // the node is a block whose asterisks would merge with emphasis delimiters
	IsInlineNote     bool // the node is a footnote located at its reference
	isAccessibleCopy bool // the node is screen reader text that replaces aria-hidden siblings
	declaresColor    bool // Document.colors has an entry for the node
	Removed          bool // the node is excluded from the content; all hidden nodes are removed
	RemovedBy        Rule
	TextSize
}

// Feature is a set of element kinds that occur in a subtree.
type Feature uint32

const (
	AnyBlock Feature = 1 << iota
	AnyHeading
	AnyTopHeading
	AnyLandmark // a main element, or an article's declared body
	AnyCodeBlock
	AnyTable
	AnyImage
	AnyFormula
	AnyField // a text input
	AnyGutter
	AnyParagraph
	AnyByline // an author or a date
	AnyEmbed
	AnyCodeSpan
	AnyTeaser // a heading or an image that is a link
	anyColor  // an element that declares a text color or a background
)

func (n *Node) Is(h Hint) bool     { return n.Hints&h != 0 }
func (n *Node) Has(f Feature) bool { return n.features&f != 0 }
func (n *Node) IsText() bool       { return n.Type == html.TextNode }

// Contains reports whether candidate is n or a descendant of n.
func (n *Node) Contains(candidate *Node) bool {
	return candidate != nil && n.Index <= candidate.Index && candidate.Index < n.End
}

func (n *Node) Attribute(key string) string {
	value, _ := n.LookupAttribute(key)
	return value
}

// FirstAttribute returns the first non-empty value of the attributes keys, or "".
func (n *Node) FirstAttribute(keys ...string) string {
	for _, key := range keys {
		if value := n.Attribute(key); value != "" {
			return value
		}
	}
	return ""
}

// JoinAttributes returns the non-empty values of the attributes keys, each followed by a space.
func (n *Node) JoinAttributes(keys ...string) (joined string) {
	for _, key := range keys {
		if value := n.Attribute(key); value != "" {
			joined += value + " "
		}
	}
	return joined
}

func (n *Node) HasAttribute(key string) bool {
	_, ok := n.LookupAttribute(key)
	return ok
}

func (n *Node) HasClass(name string) bool { return containsWord(n.Class, name) }

func (n *Node) LookupAttribute(key string) (string, bool) {
	for i := range n.Attr {
		if n.Attr[i].Key == key {
			return n.Attr[i].Val, true
		}
	}
	return "", false
}

// HeadingLevel returns the level of a heading element, or 0.
func (n *Node) HeadingLevel() int {
	switch n.Tag {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}

// Children yields the child elements that are not removed.
func (n *Node) Children() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		for c := n.FirstChildNode; c != nil; c = c.Next {
			if !c.IsText() && !c.Removed && !yield(c) {
				return
			}
		}
	}
}

// Walk calls visit for the descendants of n in document order. It skips the children of a node for which visit returns
// false.
func (n *Node) Walk(visit func(*Node) bool) {
	for c := n.FirstChildNode; c != nil; c = c.Next {
		if visit(c) && c.FirstChildNode != nil {
			c.Walk(visit)
		}
	}
}

// Find returns the first descendant of n for which matches is true, including removed ones, or nil.
func (n *Node) Find(matches func(*Node) bool) *Node {
	for c := n.FirstChildNode; c != nil; c = c.Next {
		if matches(c) {
			return c
		}
		if descendant := c.Find(matches); descendant != nil {
			return descendant
		}
	}
	return nil
}

// FindRetained returns the first descendant for which matches is true, skipping removed subtrees.
func (n *Node) FindRetained(matches func(*Node) bool) (descendant *Node) {
	n.Walk(func(c *Node) bool {
		if descendant == nil && !c.Removed && matches(c) {
			descendant = c
		}
		return descendant == nil && !c.Removed
	})
	return descendant
}

func (n *Node) FindTag(tag atom.Atom) *Node {
	return n.Find(func(c *Node) bool { return c.Tag == tag })
}

// Values of maxDepth for Closest and IsWithin. A bounded search keeps the cost per node constant.
const (
	ParentDepth      = 1
	GrandparentDepth = 2
	WrapperDepth     = 3  // from an element to its outermost wrapper
	ComponentDepth   = 4  // from a heading or label to its component, such as a callout or a header
	WidgetDepth      = 6  // from a link or byline to its menu or card
	ContainerDepth   = 8  // from an element to its block, form or article
	SectionDepth     = 16 // from a heading or list to the main region
	PageDepth        = 64 // from any element to the page layout
)

// Closest returns the nearest of n and its first maxDepth ancestors for which matches is true.
func (n *Node) Closest(maxDepth int, matches func(*Node) bool) *Node {
	for ; n != nil && maxDepth >= 0; n, maxDepth = n.Parent, maxDepth-1 {
		if matches(n) {
			return n
		}
	}
	return nil
}

// IsWithin reports whether n or one of its first maxDepth ancestors has one of the hints in h.
func (n *Node) IsWithin(maxDepth int, h Hint) bool {
	return n.Closest(maxDepth, func(a *Node) bool { return a.Is(h) }) != nil
}

// PreviousNonBlank returns the nearest previous sibling that is an element or non-blank text.
func (n *Node) PreviousNonBlank() *Node {
	for n = n.Prev; n != nil && n.IsText() && n.CharCount == 0; {
		n = n.Prev
	}
	return n
}

func (n *Node) NextNonBlank() *Node {
	for n = n.Next; n != nil && n.IsText() && n.CharCount == 0; {
		n = n.Next
	}
	return n
}

// VisibleText returns the text of n that is not hidden, on one line.
func (n *Node) VisibleText() string {
	return n.ExtractTextExcluding(func(c *Node) bool { return c.Hidden || IsTitleDecoration(c) })
}

func (n *Node) ExtractTextExcluding(skip func(*Node) bool) string {
	if n.IsText() {
		return markdown.CleanLine(n.Data)
	}
	var text strings.Builder
	n.Walk(func(c *Node) bool {
		if c.IsBlock || c.Tag == atom.Br || c.Prev != nil && c.Prev.IsBlock || c.FirstChildNode == nil && c.Class == "sep" {
			text.WriteByte(' ')
		}
		switch {
		case skip(c):
			return false
		case c.IsText():
			text.WriteString(c.Data)
		case c.Tag == atom.Sup, c.Tag == atom.Sub:
			if opening, closing := findScriptDelimiters(c, text.String()); opening != "" {
				text.WriteString(opening + c.VisibleText() + closing)
				return false
			}
		}
		return true
	})
	return markdown.CleanLine(text.String())
}

// RawText returns all text inside n, hidden or not, with its original white space.
func (n *Node) RawText() string {
	var text strings.Builder
	n.Walk(func(c *Node) bool {
		if c.IsText() {
			text.WriteString(c.Data)
		}
		return true
	})
	return text.String()
}

func isBlockTag(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer,
		atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr, atom.Html,
		atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary,
		atom.Table, atom.Tbody, atom.Td, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return false
}

// IsTitleDecoration reports whether n is a permalink symbol, a tooltip or a source link, which are not part of a title.
func IsTitleDecoration(n *Node) bool {
	return n.Is(SourceLink|Tooltip) || n.Is(Permalink) && n.CharCount <= len("🔗") && NormalizeWords(n.RawText()) == ""
}

// smallSubtreeNodes is the subtree size below which a repeated traversal has negligible cost.
const smallSubtreeNodes = 64

func (n *Node) IsSmall() bool { return n.End-n.Index < smallSubtreeNodes }

// RetainedText returns the text of n that is not removed, on one line.
func (n *Node) RetainedText() string {
	return n.ExtractTextExcluding(func(c *Node) bool { return c.Removed || IsTitleDecoration(c) })
}
