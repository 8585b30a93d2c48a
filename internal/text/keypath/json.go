package keypath

import (
	"encoding/json"
	"strings"
)

func parseJSONRoot(text string) Node {
	start := skipJSONSeparators(text, 0)
	if start == len(text) {
		return Node{}
	}
	root := parseJSONNode(text, start)
	if next := skipJSONSeparators(text, root.end); next < len(text) && (text[next] == '{' || text[next] == '[') {
		return Node{source: text, span: span{0, len(text)}, isList: true, children: iterateJSONChildren(text, start, true)}
	}
	return root
}

func parseJSONNode(text string, start int) Node {
	n := Node{source: text, span: span{start, findJSONValueEnd(text, start)}}
	if c := text[start]; c == '{' || c == '[' {
		n.isList = c == '['
		n.children = iterateJSONChildren(text[:n.end], start+1, c == '[')
	} else {
		n.scalar = n.Text()
	}
	return n
}

func iterateJSONChildren(text string, startOffset int, isList bool) func(func(Node) bool) {
	return func(yield func(Node) bool) {
		for index, offset := 0, skipJSONSeparators(text, startOffset); offset < len(text) && text[offset] != '}' && text[offset] != ']'; index++ {
			key := ""
			if !isList {
				end := findJSONValueEnd(text, offset)
				key = Unquote(text[offset:end])
				offset = skipJSONSeparators(text, end)
				if offset == len(text) {
					return
				}
			}
			child := parseJSONNode(text, offset)
			child.Key = key
			child.Index = -1
			if isList {
				child.Index = index
			}
			if !yield(child) {
				return
			}
			offset = skipJSONSeparators(text, child.end)
		}
	}
}

// skipJSONSeparators returns the offset in text after the white space, separators and comments at offset.
func skipJSONSeparators(text string, offset int) int {
	for offset < len(text) {
		switch c := text[offset]; {
		case c <= ' ' || c == ',' || c == ':':
			offset++
		case c == '/' && strings.HasPrefix(text[offset:], "//"):
			offset = findLineEnd(text, offset)
		case c == '/' && strings.HasPrefix(text[offset:], "/*"):
			offset = findIndexAfter(text, offset+2, "*/")
		default:
			return offset
		}
	}
	return offset
}

// findJSONValueEnd returns the end offset of the value that starts at offset in text.
func findJSONValueEnd(text string, offset int) int {
	if c := text[offset]; c != '{' && c != '[' && c != '"' && c != '\'' {
		if i := strings.IndexAny(text[offset+1:], " \t\r\n,:]}/"); i >= 0 {
			return offset + 1 + i
		}
		return len(text)
	}
	for depth := 0; offset < len(text); {
		switch text[offset] {
		case '"', '\'':
			offset = findQuotedEnd(text, offset, text[offset:offset+1])
		case '/':
			offset = max(skipJSONSeparators(text, offset), offset+1)
		case '{', '[':
			offset = offset + 1
			depth = depth + 1
		case '}', ']':
			offset = offset + 1
			depth = depth - 1
		default:
			offset++
		}
		if depth == 0 {
			break
		}
	}
	return offset
}

// Unquote returns the value of source if it is a string in double or single quotes, or else source unchanged.
func Unquote(source string) string {
	if len(source) < 2 || source[0] != source[len(source)-1] || source[0] != '"' && source[0] != '\'' {
		return source
	}
	if source[0] == '"' && strings.Contains(source, `\`) {
		var value string
		if json.Unmarshal([]byte(source), &value) == nil {
			return value
		}
	}
	return source[1 : len(source)-1]
}
