package dom

import (
	"bytes"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// rawTag is a tag's name, length and attribute count.
type rawTag struct {
	name           atom.Atom
	isEndTag       bool
	isComplete     bool // the tag ends before the end of the page
	endOffset      int
	attributeCount int
}

// nameEnd returns the offset after the name of the start tag t, which must be a known element.
func (t rawTag) nameEnd() int { return len("<") + len(t.name.String()) }

// computeNextDepth returns the nesting depth after t, given the depth before it.
func (t rawTag) computeNextDepth(depth int) int {
	if t.isEndTag {
		return max(depth-1, 0)
	}
	return depth + 1
}

// findCommentEnd returns the length of the comment that opens rest.
func findCommentEnd(rest []byte) int {
	for end := len("<!--"); ; {
		next := bytes.IndexByte(rest[end:], '>')
		if next < 0 {
			return len(rest)
		}
		end += next + 1
		if bytes.HasSuffix(rest[:end], []byte("-->")) || bytes.HasSuffix(rest[len("<!--"):end], []byte("--!>")) {
			return end
		}
	}
}

// findBogusCommentEnd returns the length of the doctype or malformed tag at the start of rest, or 0.
func findBogusCommentEnd(rest []byte) int {
	if len(rest) < 3 || rest[1] != '!' && rest[1] != '?' && rest[1] != '/' {
		return 0
	}
	if end := bytes.IndexByte(rest, '>'); end >= 0 {
		return end + 1
	}
	return len(rest)
}

// isSpace reports whether c is white space in HTML. Other control characters are part of a name or a value.
func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f' }

func isNameTerminator(c byte) bool { return c <= '>' && (c == '>' || c == '/' || isSpace(c)) }

// scanTag parses the tag at the start of rest, and reports whether there is one.
func scanTag(rest []byte) (tag rawTag, ok bool) {
	i := 1
	tag.isEndTag = len(rest) > 1 && rest[1] == '/'
	if tag.isEndTag {
		i++
	}
	if i >= len(rest) || !IsLetter(rest[i]) {
		return tag, false
	}
	const maxNameBytes = 16
	name := make([]byte, 0, maxNameBytes)
	for ; i < len(rest) && !isNameTerminator(rest[i]); i++ {
		if len(name) < cap(name) {
			name = append(name, toLowerByte(rest[i]))
		}
	}
	tag.name = atom.Lookup(name)
	tag.endOffset, tag.attributeCount = findTagEnd(rest, i)
	tag.isComplete = tag.endOffset < len(rest)
	return tag, true
}

// findTagEnd returns the offset in rest after the tag whose name ends at offset i, and the number of its attributes.
func findTagEnd(rest []byte, i int) (end, attributeCount int) {
	for hasAttributeName, inName := false, false; i < len(rest); i++ {
		switch c := rest[i]; {
		case c == '>':
			return i + 1, attributeCount
		case c == '=' && hasAttributeName:
			i = findValueEnd(rest, i+1) - 1
			hasAttributeName, inName = false, false
		case isNameTerminator(c):
			hasAttributeName = hasAttributeName && c != '/'
			inName = false
		case !inName:
			hasAttributeName, inName = true, true
			attributeCount++
		}
	}
	return len(rest), attributeCount
}

// findValueEnd returns the offset in rest after the attribute value that follows the equals sign at offset i-1.
func findValueEnd(rest []byte, i int) int {
	for i < len(rest) && isSpace(rest[i]) {
		i++
	}
	if i < len(rest) && (rest[i] == '"' || rest[i] == '\'') {
		if length := bytes.IndexByte(rest[i+1:], rest[i]); length >= 0 {
			return i + length + len(`""`)
		}
		return len(rest)
	}
	for i < len(rest) && !isSpace(rest[i]) && rest[i] != '>' {
		i++
	}
	return i
}

// isRawTextElement reports whether everything up to the end tag of the element name is text.
func isRawTextElement(name atom.Atom) bool {
	switch name {
	case atom.Title, atom.Textarea, atom.Xmp, atom.Plaintext, atom.Iframe, atom.Noembed, atom.Noframes:
		return true
	}
	return false
}

// scanRawText returns the text of the raw text element at the start of rest, and the end of the element.
func scanRawText(rest []byte, startTag rawTag) (text []byte, end int) {
	if startTag.name == atom.Plaintext {
		return rest[startTag.endOffset:], len(rest)
	}
	text, end = scanToEndTag(rest, startTag, startTag.endOffset)
	if startTag.name == atom.Script && bytes.Contains(text, []byte("<!--")) {
		// A script tag inside an HTML comment in a script makes the tokenizer skip the first end tag.
		tokens := html.NewTokenizer(bytes.NewReader(rest))
		tokens.Next()
		tokens.Next()
		return scanToEndTag(rest, startTag, startTag.endOffset+len(tokens.Raw()))
	}
	return text, end
}

func scanToEndTag(rest []byte, startTag rawTag, searchOffset int) (text []byte, end int) {
	name := []byte(startTag.name.String())
	for {
		next := bytes.Index(rest[searchOffset:], []byte("</"))
		if next < 0 {
			return rest[startTag.endOffset:], len(rest)
		}
		start := searchOffset + next
		searchOffset = start + len("</")
		after := searchOffset + len(name)
		if after < len(rest) && bytes.EqualFold(rest[searchOffset:after], name) && isNameTerminator(rest[after]) {
			end, _ = findTagEnd(rest, after)
			return rest[startTag.endOffset:start], end
		}
	}
}

// findSVGEnd returns the end of the svg element at the start of rest. If it is nested or unclosed, it returns
// the end of its start tag.
func findSVGEnd(rest []byte, startTag rawTag) int {
	if rest[startTag.endOffset-2] == '/' {
		return startTag.endOffset
	}
	for searchOffset := startTag.endOffset; ; searchOffset += len("svg") {
		next := bytes.Index(rest[searchOffset:], []byte("svg"))
		if next < 0 || rest[1] != 's' || rest[2] != 'v' || rest[3] != 'g' {
			return startTag.endOffset
		}
		searchOffset += next
		if rest[searchOffset-1] == '<' {
			return startTag.endOffset
		}
		if rest[searchOffset-1] == '/' && rest[searchOffset-2] == '<' {
			end, _ := findTagEnd(rest, searchOffset+len("svg"))
			return end
		}
	}
}

func isVoidElement(name atom.Atom) bool {
	switch name {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Hr, atom.Img, atom.Input, atom.Link, atom.Meta,
		atom.Param, atom.Source, atom.Track, atom.Wbr:
		return true
	}
	return false
}
