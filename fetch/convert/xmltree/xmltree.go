// Package xmltree parses XML into a compact tree, within size limits. It does not resolve declared entities, so it
// opens no file. Names are compared without their namespace.
package xmltree

import (
	"bytes"
	"context"
	"encoding/xml"
	"io"
	"iter"
	"strconv"

	"webagentd/internal/base/errcode"
)

const (
	maxElementDepth = 256
	// maxNodes is the maximum number of elements and attributes in memory at one time.
	maxNodes = 1_000_000
	// maxTokenBytes is the maximum length of a tag or a text node.
	maxTokenBytes = 4 << 20
)

// Node is an element. Its methods treat a nil *Node as an empty element.
type Node struct {
	Name     string
	Prefix   string
	Parent   *Node
	Children []*Node
	// InnerStart and InnerEnd are the offsets of the source between its tags.
	InnerStart, InnerEnd int64

	attributes  []xml.Attr
	text        []byte
	childLookup *childIndex
}

// Stream parses r as UTF-8, regardless of its declared encoding, and returns the root element. If consume is not nil,
// it is called at the end tag of every other element, and a consumed element is omitted from the tree. An error that is
// not a *errcode.Error means that the document is malformed.
func Stream(ctx context.Context, r io.Reader, consume func(*Node) (isConsumed bool, err error)) (*Node, error) {
	if consume == nil {
		consume = func(*Node) (bool, error) { return false, nil }
	}
	b := treeBuilder{consume: consume}
	tokens := newTokenizer(ctx, r)
	for offset := int64(0); b.root == nil; {
		token, err := tokens.readToken()
		if err == nil {
			err = b.addToken(tokens, token, offset)
		}
		if err != nil {
			return nil, err
		}
		offset += int64(len(token))
	}
	return b.root, nil
}

type treeBuilder struct {
	consume           func(*Node) (bool, error)
	root, currentNode *Node
	nodeCount         int
	nodeCountStack    []int // the value of nodeCount before each open element
}

// addToken adds token, which tokens read at offset, to the tree.
func (b *treeBuilder) addToken(tokens *tokenizer, token []byte, offset int64) error {
	switch {
	case token[0] != '<':
		return b.addEncodedText(token, true)
	case token[1] == '/':
		name, _, err := tokens.cutName(token[len("</") : len(token)-1])
		if err != nil {
			return err
		}
		return b.closeElement(name, offset)
	case bytes.HasPrefix(token, []byte(cdataStart)):
		return b.addEncodedText(token[len(cdataStart):len(token)-len(cdataEnd)], false)
	case token[1] == '?' || token[1] == '!':
		return nil
	}
	end := offset + int64(len(token))
	content, isEmptyElement := bytes.CutSuffix(token[1:len(token)-1], []byte("/"))
	tag, err := tokens.parseStartTag(content)
	if err == nil {
		err = b.openElement(tag, end)
	}
	if err == nil && isEmptyElement {
		err = b.closeElement(tag.Name, end)
	}
	return err
}

func (b *treeBuilder) addEncodedText(text []byte, hasReferences bool) error {
	decoded, err := decodeText(text, hasReferences)
	b.addText(decoded)
	return err
}

// addText appends text to the current element, unless it is white space after a child element.
func (b *treeBuilder) addText(text []byte) {
	if b.currentNode != nil && (len(b.currentNode.Children) == 0 || len(bytes.TrimSpace(text)) > 0) {
		b.currentNode.text = append(b.currentNode.text, text...)
	}
}

func (b *treeBuilder) openElement(tag xml.StartElement, end int64) error {
	b.currentNode = &Node{
		Name:       tag.Name.Local,
		Prefix:     tag.Name.Space,
		Parent:     b.currentNode,
		attributes: tag.Attr,
		InnerStart: end,
	}
	b.nodeCountStack = append(b.nodeCountStack, b.nodeCount)
	b.nodeCount += 1 + len(tag.Attr)
	switch {
	case len(b.nodeCountStack) > maxElementDepth:
		return errcode.Errorf(errcode.TooLarge, "its XML is nested more than %d levels deep", maxElementDepth)
	case b.nodeCount > maxNodes:
		return errcode.Errorf(errcode.TooLarge, "one piece of its XML has more than %d elements and attributes", maxNodes)
	}
	return nil
}

// closeElement closes, at offset, the innermost open element with name and any unclosed elements inside it, such as
// HTML tags in a feed.
func (b *treeBuilder) closeElement(name xml.Name, offset int64) error {
	matchingNode := b.currentNode
	for matchingNode != nil && (matchingNode.Name != name.Local || matchingNode.Prefix != name.Space) {
		matchingNode = matchingNode.Parent
	}
	for matchingNode != nil && b.currentNode != matchingNode.Parent {
		n := b.currentNode
		last := len(b.nodeCountStack) - 1
		n.InnerEnd = max(offset, n.InnerStart)
		b.currentNode = n.Parent
		if n.Parent == nil {
			b.root = n
			break
		}
		isConsumed, err := b.consume(n)
		if err != nil {
			return err
		}
		if isConsumed {
			b.nodeCount = b.nodeCountStack[last]
		} else {
			n.Parent.Children = append(n.Parent.Children, n)
		}
		b.nodeCountStack = b.nodeCountStack[:last]
	}
	return nil
}

// Text returns the character data directly inside n.
func (n *Node) Text() string {
	if n == nil {
		return ""
	}
	return string(n.text)
}

// Attr returns the value of the attribute name of n, with or without a namespace prefix.
func (n *Node) Attr(name string) string {
	return n.findAttribute(name, false)
}

// PrefixedAttr returns the value of the attribute name of n if it has a namespace prefix, which distinguishes r:id from
// id.
func (n *Node) PrefixedAttr(name string) string {
	return n.findAttribute(name, true)
}

func (n *Node) findAttribute(name string, requiresPrefix bool) string {
	if n == nil {
		return ""
	}
	for _, a := range n.attributes {
		if a.Name.Local == name && a.Name.Space != "xmlns" && (!requiresPrefix || a.Name.Space != "") {
			return a.Value
		}
	}
	return ""
}

// Int returns the attribute with name as an integer, or defaultValue if it is missing or invalid.
func (n *Node) Int(name string, defaultValue int) int {
	if text := n.Attr(name); text != "" {
		if value, err := strconv.ParseInt(text, 10, 32); err == nil {
			return int(value)
		}
	}
	return defaultValue
}

// Child returns the descendant of n at the path names, using the first match at each step, or nil.
func (n *Node) Child(names ...string) *Node {
	if n == nil || len(names) == 0 {
		return n
	}
	return n.findChild(names[0]).Child(names[1:]...)
}

// maxScannedChildren is the child count above which findChild uses an index, so that one lookup per child takes linear
// time in total.
const maxScannedChildren = 64

// childIndex maps each name to the first child that has it, among the first childCount children.
type childIndex struct {
	byName     map[string]*Node
	childCount int
}

func (n *Node) findChild(name string) *Node {
	if len(n.Children) <= maxScannedChildren {
		for _, child := range n.Children {
			if child.Name == name {
				return child
			}
		}
		return nil
	}
	if n.childLookup == nil {
		n.childLookup = &childIndex{byName: map[string]*Node{}}
	}
	for _, child := range n.Children[n.childLookup.childCount:] { // Stream may have added children since the last call
		if n.childLookup.byName[child.Name] == nil {
			n.childLookup.byName[child.Name] = child
		}
	}
	n.childLookup.childCount = len(n.Children)
	return n.childLookup.byName[name]
}

// All yields the children of n with name, or all children if name is "".
func (n *Node) All(name string) iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n == nil {
			return
		}
		for _, child := range n.Children {
			if (name == "" || child.Name == name) && !yield(child) {
				return
			}
		}
	}
}

// Find returns the first descendant of n with name, or nil.
func (n *Node) Find(name string) *Node {
	for child := range n.All("") {
		if child.Name == name {
			return child
		}
		if descendant := child.Find(name); descendant != nil {
			return descendant
		}
	}
	return nil
}
