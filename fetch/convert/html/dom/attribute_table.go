package dom

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// referencePrefix starts the name of the attribute that refers to an entry of an attributeTable.
	referencePrefix = "@"
	// maxTableAttributeCount is the maximum number of attributes in an entry. Other tags are passed to the parser unchanged.
	maxTableAttributeCount = 32
	// maxScriptStateBytes is the length above which a data attribute is the state of a script, and is not decoded.
	maxScriptStateBytes = 4 << 10
)

// attributeTable stores the attributes of start tags outside the markup, so that the parser reads only a short reference.
// Attributes are 60% of typical markup, and the parser copies each one four times. Equal lists share one entry.
type attributeTable struct {
	entries     [][]html.Attribute
	indexByText map[string]int
}

// hasParserNeutralAttributes reports whether the attributes of the element name have no effect on tree construction.
func hasParserNeutralAttributes(name atom.Atom) bool {
	switch name {
	case atom.A, atom.Span, atom.Img, atom.Button, atom.Meta, atom.Link, atom.Source, atom.I, atom.Label, atom.Time, atom.Code,
		atom.Option, atom.Picture, atom.Strong:
		return true
	}
	return isBlockTag(name) && name != atom.Html && name != atom.Body
}

// appendTag appends text, the source of tag, to markup. It replaces the attributes with a reference if possible.
func (t *attributeTable) appendTag(markup, text []byte, tag rawTag) []byte {
	if tag.attributeCount == 0 || tag.attributeCount > maxTableAttributeCount || tag.isEndTag ||
		!tag.isComplete || !hasParserNeutralAttributes(tag.name) {
		return append(markup, text...)
	}
	index, isKnown := t.indexByText[string(text)]
	if !isKnown {
		index = len(t.entries)
		ownedText := string(text)
		t.indexByText[ownedText] = index
		t.entries = append(t.entries, parseAttributes(ownedText, tag))
	}
	markup = append(markup, text[:tag.nameEnd()]...)
	markup = append(markup, " "+referencePrefix...)
	markup = strconv.AppendInt(markup, int64(index), 10)
	if bytes.HasSuffix(text, []byte("/>")) { // significant inside svg and math
		markup = append(markup, '/')
	}
	return append(markup, '>')
}

// restoreAttributes replaces the reference in n and in each of its descendants with the attributes that it refers to. Elements can
// share one slice of attributes. It returns the number of nodes in the subtree of n.
func (t *attributeTable) restoreAttributes(n *html.Node) (nodeCount int) {
	if len(n.Attr) == 1 && strings.HasPrefix(n.Attr[0].Key, referencePrefix) && hasParserNeutralAttributes(n.DataAtom) {
		index, err := strconv.Atoi(n.Attr[0].Key[len(referencePrefix):])
		if err == nil && index >= 0 && index < len(t.entries) {
			n.Attr = t.entries[index]
		}
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		nodeCount += t.restoreAttributes(child)
	}
	return nodeCount + 1
}

// parseAttributes returns the attributes in text, the source of tag. Most keys and values are substrings of text.
func parseAttributes(text string, tag rawTag) []html.Attribute {
	if attributes, ok := parseCommonAttributes(text[tag.nameEnd():], tag.attributeCount); ok {
		return attributes
	}
	tokenizer := html.NewTokenizer(strings.NewReader(text))
	tokenizer.Next()
	return tokenizer.Token().Attr
}

// parseCommonAttributes parses rest, the part of a start tag after its name, which has attributeCount attributes. ok is
// false if rest has any syntax other than plain keys with optional values.
func parseCommonAttributes(rest string, attributeCount int) (attributes []html.Attribute, ok bool) {
	if strings.IndexByte(rest, 0) >= 0 {
		return nil, false
	}
	attributes = make([]html.Attribute, 0, attributeCount)
	for {
		for isSpace(rest[0]) {
			rest = rest[1:]
		}
		if rest == ">" || rest == "/>" {
			return attributes, true
		}
		keyEnd := 0
		for rest[keyEnd] != '=' && !isNameTerminator(rest[keyEnd]) && rest[keyEnd] < utf8.RuneSelf {
			keyEnd++
		}
		attribute := html.Attribute{Key: strings.ToLower(rest[:keyEnd])}
		rest = rest[keyEnd:]
		isValid := keyEnd > 0 && rest[0] < utf8.RuneSelf
		if isValid && rest[0] == '=' {
			attribute.Val, rest = cutValue(rest[len("="):])
			attribute.Val, isValid = decodeValue(attribute.Key, attribute.Val)
			isValid = isValid && rest != ""
		}
		if !isValid || slices.ContainsFunc(attributes, func(a html.Attribute) bool { return a.Key == attribute.Key }) {
			return nil, false
		}
		attributes = append(attributes, attribute)
	}
}

// cutValue returns the quoted or unquoted value that text starts with, and the text after it. rest is "" if the value
// is missing or unterminated.
func cutValue(text string) (value, rest string) {
	if text[0] == '"' || text[0] == '\'' {
		value, rest, _ = strings.Cut(text[1:], text[:1])
		return value, rest
	}
	if end := strings.IndexAny(text, " \t\r\n\f>"); end > 0 {
		return text[:end], text[end:]
	}
	return "", ""
}

// decodeValue returns value, the source of the attribute key, with its character references decoded. It returns "" for
// the state of a script. ok is false if value has a carriage return or an unusual character reference.
func decodeValue(key, value string) (decoded string, ok bool) {
	if len(value) > maxScriptStateBytes && strings.HasPrefix(key, "data-") &&
		!ContainsAny(key, "preloaded", "tex", "math", "note") {
		return "", true
	}
	if strings.IndexByte(value, '\r') >= 0 {
		return "", false
	}
	referenceCount := strings.Count(value, "&")
	if referenceCount == 0 || isQueryWithoutReferences(value) {
		return value, true
	}
	for _, reference := range [...]string{"&quot;", "&amp;", "&#", "&lt;", "&gt;", "&nbsp;"} {
		if referenceCount > 0 {
			referenceCount -= strings.Count(value, reference)
		}
	}
	return html.UnescapeString(value), referenceCount == 0
}

// isQueryWithoutReferences reports whether each ampersand in value is followed by letters and an equals sign. In an
// attribute, that is not a character reference.
func isQueryWithoutReferences(value string) bool {
	_, parameters, _ := strings.Cut(value, "&")
	for parameter := range strings.SplitSeq(parameters, "&") {
		nameEnd := strings.IndexFunc(parameter, func(r rune) bool { return r >= utf8.RuneSelf || !IsLetter(byte(r)) })
		if nameEnd < 0 || parameter[nameEnd] != '=' {
			return false
		}
	}
	return true
}
