package keypath

import (
	"iter"
	"slices"
	"strings"
)

// maxIndexEntries is the size limit of the index that groups non-contiguous parts: the tables of a TOML file, or the
// names of an XML element's children.
const maxIndexEntries = 200_000

// tomlTable is a table or an array of tables. A table that is only implied by a longer header has no text.
type tomlTable struct {
	key           string
	isArray       bool
	ownSpan       span // the table's header and key-value lines
	bodyStart     int
	childTables   []*tomlTable
	childrenByKey map[string]*tomlTable
}

func parseTOMLRoot(text string) Node {
	root := &tomlTable{}
	current := root
	keyCount := 0
	for s := range iterateTOMLStatements(text, 0) {
		if text[s.keyOffset] != '[' {
			continue
		}
		current.ownSpan.end, current = s.start, root
		header := text[s.keyOffset:s.end]
		keys, _ := parseTOMLKeys(strings.TrimLeft(header, "["))
		keyCount += len(keys)
		if keyCount > maxIndexEntries || len(keys) > maxPathDepth {
			return Node{}
		}
		for _, key := range keys {
			current = current.getOrCreateChild(key)
		}
		if strings.HasPrefix(header, "[[") {
			current.isArray = true
			current.childTables = append(current.childTables, &tomlTable{})
			current = current.childTables[len(current.childTables)-1]
		}
		current.ownSpan.start = s.start
		current.bodyStart = s.end
	}
	current.ownSpan.end = len(text)
	return root.toNode(text)
}

// getOrCreateChild returns the child table of t with key, and creates it if needed. For an array it uses the last item.
func (t *tomlTable) getOrCreateChild(key string) *tomlTable {
	if t.isArray {
		t = t.childTables[len(t.childTables)-1]
	}
	if t.childrenByKey == nil {
		t.childrenByKey = map[string]*tomlTable{}
	}
	if t.childrenByKey[key] == nil {
		t.childrenByKey[key] = &tomlTable{key: key}
		t.childTables = append(t.childTables, t.childrenByKey[key])
	}
	return t.childrenByKey[key]
}

func (t *tomlTable) appendSpans(result []span) []span {
	if t.ownSpan.end > t.ownSpan.start {
		result = append(result, t.ownSpan)
	}
	for _, inner := range t.childTables {
		result = inner.appendSpans(result)
	}
	return result
}

func (t *tomlTable) toNode(text string) Node {
	n := Node{Key: t.key, Index: -1, source: text, isList: t.isArray}
	spans := t.appendSpans(nil)
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var parts []span
	for _, s := range spans {
		if len(parts) > 0 && n.end == s.start {
			parts[len(parts)-1].end = s.trimRight(text).end
		} else {
			parts = append(parts, s.trimRight(text))
		}
		n.span = span{parts[0].start, s.end}
	}
	n.parts = slices.Values(parts)
	n.children = func(yield func(Node) bool) {
		for s := range iterateTOMLStatements(text[:t.ownSpan.end], t.bodyStart) {
			keys, value := parseTOMLKeys(text[s.keyOffset:s.end])
			member := Node{
				Key:    strings.Join(keys, "."),
				Index:  -1,
				source: text,
				span:   s.trimRight(text),
				scalar: strings.TrimSpace(value),
			}
			if !yield(member) {
				return
			}
		}
		for i, inner := range t.childTables {
			child := inner.toNode(text)
			if t.isArray {
				child.Index = i
			}
			if !yield(child) {
				return
			}
		}
	}
	return n
}

// tomlStatement is a header or a key with its value.
type tomlStatement struct {
	span          // the statement and the comments above it
	keyOffset int // the start offset after those comments
}

func iterateTOMLStatements(text string, startOffset int) iter.Seq[tomlStatement] {
	return func(yield func(tomlStatement) bool) {
		for start, offset := startOffset, startOffset; offset < len(text); {
			switch text[offset] {
			case ' ', '\t', '\r':
				offset++
			case '\n':
				start, offset = offset+1, offset+1
			case '#':
				offset = findLineEnd(text, offset)
			default:
				end := findTOMLStatementEnd(text, offset)
				if !yield(tomlStatement{span{start, end}, offset}) {
					return
				}
				start, offset = end, end
			}
		}
	}
}

// findTOMLStatementEnd returns the end offset of the last line of the statement that starts at offset in text.
func findTOMLStatementEnd(text string, offset int) int {
	for depth := 0; offset < len(text); {
		switch rest := text[offset:]; {
		case strings.HasPrefix(rest, `"""`):
			offset = len(text) - len(strings.TrimLeft(text[findQuotedEnd(text, offset, `"""`):], `"`))
		case strings.HasPrefix(rest, "'''"):
			offset = len(text) - len(strings.TrimLeft(text[findIndexAfter(text, offset+3, "'''"):], "'"))
		case rest[0] == '"':
			offset = findQuotedEnd(text, offset, `"`)
		case rest[0] == '\'':
			offset = findIndexAfter(text, offset+1, "'")
		case rest[0] == '#' || rest[0] == '\n':
			offset = findLineEnd(text, offset)
			if depth <= 0 {
				return offset
			}
		case rest[0] == '[' || rest[0] == '{':
			offset = offset + 1
			depth = depth + 1
		case rest[0] == ']' || rest[0] == '}':
			offset = offset + 1
			depth = depth - 1
		default:
			offset++
		}
	}
	return offset
}

// parseTOMLKeys parses the dotted key at the start of text, and returns the text after its terminator.
func parseTOMLKeys(text string) (keys []string, rest string) {
	for start, offset := 0, 0; offset < len(text) && len(keys) <= maxPathDepth; {
		switch c := text[offset]; c {
		case '"':
			offset = findQuotedEnd(text, offset, `"`)
		case '\'':
			offset = findIndexAfter(text, offset+1, "'")
		case '.', '=', ']', '\n':
			keys = append(keys, Unquote(strings.TrimSpace(text[start:offset])))
			start, offset = offset+1, offset+1
			if c != '.' {
				return keys, text[offset:]
			}
		default:
			offset++
		}
	}
	return keys, ""
}
