// Package keypath finds the parts of JSON, YAML, TOML and XML text by path, and outlines its keys. It locates values
// lazily, one level at a time, so a part is the source text with its comments, a large file needs no tree in memory,
// and aliases and entities are never expanded.
package keypath

import (
	"iter"
	"strconv"
	"strings"
)

// These constants are the valid values of the syntax parameter of ParseRoot.
const (
	JSON = "json" // includes JSON with comments and JSON Lines
	YAML = "yaml"
	TOML = "toml"
	XML  = "xml"
)

// Node is a value in a source text. The zero Node is a missing value.
type Node struct {
	Key   string // the key, if the node is a member of a mapping
	Index int    // the index, if the node is an item of a list; otherwise -1

	source   string
	span                    // the range from the start of the first part to the end of the last part
	parts    iter.Seq[span] // nil if the node is contiguous
	scalar   string         // the source text of a scalar, or the attributes of an XML element
	isList   bool
	children iter.Seq[Node] // nil for a scalar
}

type span struct{ start, end int }

// ParseRoot returns the top-level node of text in syntax, and whether that node has children.
func ParseRoot(text, syntax string) (root Node, ok bool) {
	switch syntax {
	case JSON:
		root = parseJSONRoot(text)
	case YAML:
		root = parseYAMLRoot(text)
	case TOML:
		root = parseTOMLRoot(text)
	case XML:
		root = parseXMLRoot(text)
	}
	for range root.Children() {
		return root, true
	}
	return root, false
}

// Children yields the members of a mapping or the items of a list in source order. Each iteration scans n again.
func (n Node) Children() iter.Seq[Node] {
	if n.children == nil {
		return func(func(Node) bool) {}
	}
	return n.children
}

// Member returns the first member of n with key.
func (n Node) Member(key string) Node {
	for child := range n.Children() {
		if child.Index < 0 && child.Key == key {
			return child
		}
	}
	return Node{}
}

// Text returns the source text of n. Non-contiguous parts, such as those of a TOML table, are joined by newlines.
func (n Node) Text() string {
	if n.parts == nil {
		return n.source[n.start:n.end]
	}
	var text strings.Builder
	for part := range n.parts {
		if text.Len() > 0 {
			text.WriteByte('\n')
		}
		text.WriteString(n.source[part.start:part.end])
	}
	return text.String()
}

// Scalar returns the source text of n if it is a scalar, or else "".
func (n Node) Scalar() string { return n.scalar }

// Bounds returns the offsets of n. ok is false if n may not be contiguous.
func (n Node) Bounds() (start, end int, ok bool) { return n.start, n.end, n.parts == nil }

// joinPath returns the path of n, where parent is the path of its parent.
func joinPath(n Node, parent string) string {
	switch {
	case n.Index >= 0:
		return parent + "[" + strconv.Itoa(n.Index) + "]"
	case n.Key == "" || strings.ContainsFunc(n.Key, needsQuotes):
		return parent + "[" + strconv.Quote(n.Key) + "]"
	case parent == "":
		return n.Key
	}
	return parent + "." + n.Key
}

func needsQuotes(r rune) bool { return strings.ContainsRune(` .[]"'`, r) || !strconv.IsPrint(r) }

// findLineEnd returns the end offset of the line of text that contains offset.
func findLineEnd(text string, offset int) int {
	return findIndexAfter(text, offset, "\n")
}

// findIndexAfter returns the end offset of the first delimiter in text at or after offset, or len(text).
func findIndexAfter(text string, offset int, delimiter string) int {
	if i := strings.Index(text[offset:], delimiter); i >= 0 {
		return offset + i + len(delimiter)
	}
	return len(text)
}

// findQuotedEnd returns the end offset of the string that starts at offset in text and ends with quote. A backslash
// escapes quote.
func findQuotedEnd(text string, offset int, quote string) int {
	for end := offset + len(quote); end < len(text); {
		end = findIndexAfter(text, end, quote)
		content := strings.TrimSuffix(text[offset+len(quote):end], quote)
		if (len(content)-len(strings.TrimRight(content, `\`)))%2 == 0 {
			return end
		}
	}
	return len(text)
}

// trimRight returns s, a span of text, without trailing white space.
func (s span) trimRight(text string) span {
	return span{s.start, s.start + len(strings.TrimRight(text[s.start:s.end], " \t\r\n"))}
}
