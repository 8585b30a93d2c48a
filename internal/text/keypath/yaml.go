package keypath

import "strings"

// parseYAMLRoot parses text by its indentation, so it also accepts a template. Several documents form a list. A flow
// collection is one scalar, unless it is the whole document.
func parseYAMLRoot(text string) Node {
	iterateDocuments := func(yield func(Node) bool) {
		index := 0
		start := 0
		hasContent := false
		for offset := 0; offset <= len(text); offset = max(findLineEnd(text, offset), offset+1) {
			line := text[offset:findLineEnd(text, offset)]
			if content := strings.TrimSpace(line); offset < len(text) && !hasTokenPrefix(line, "---") {
				hasContent = hasContent || content != "" && content[0] != '#' && line[0] != '%'
				continue
			}
			if hasContent {
				document := parseYAMLNode(text, span{start, offset}.trimRight(text), start, 0)
				document.Index = index
				if !yield(document) {
					return
				}
				index++
			}
			start = offset + len(line)
			hasContent = false
		}
	}
	var root Node
	for document := range iterateDocuments {
		root = document
		if document.Index > 0 {
			return Node{source: text, span: span{0, len(text)}, isList: true, children: iterateDocuments}
		}
	}
	if strings.IndexAny(root.scalar, "{[") == 0 {
		return parseJSONRoot(text)
	}
	return root
}

// parseYAMLNode returns the node that has nodeSpan in text, and whose value starts at the offset bodyStart in column.
func parseYAMLNode(text string, nodeSpan span, bodyStart, column int) Node {
	n := Node{source: text, span: nodeSpan}
	text = text[:nodeSpan.end]
	for offset := bodyStart; offset < len(text); offset, column = findLineEnd(text, offset), 0 {
		line := text[offset:findLineEnd(text, offset)]
		content := strings.TrimLeft(line, " ")
		if hasNoYAMLValue(content) {
			continue
		}
		_, _, hasKey := cutYAMLKey(content)
		n.isList = hasTokenPrefix(content, "-")
		if n.isList || hasKey {
			n.children = yamlBlock{text, bodyStart, offset, column, column + len(line) - len(content), n.isList}.iterateEntries
		} else if content[0] != '|' && content[0] != '>' {
			n.scalar = strings.TrimSpace(content)
		}
		break
	}
	return n
}

// hasNoYAMLValue reports whether content has no value: it is blank, a comment, a template action, an anchor or a tag.
func hasNoYAMLValue(content string) bool {
	content, _, _ = strings.Cut(content, " #")
	content = strings.TrimSpace(content)
	return content == "" || content[0] == '#' || strings.HasPrefix(content, "{{") ||
		(content[0] == '&' || content[0] == '!') && !strings.Contains(content, " ")
}

// yamlBlock is a block mapping or a block sequence.
type yamlBlock struct {
	text                       string
	bodyStart, firstEntryStart int // the offsets of the block and of its first entry
	firstColumn                int // the column of the first entry, which may follow a dash
	indent                     int
	isList                     bool
}

func (e yamlBlock) iterateEntries(yield func(Node) bool) {
	var current yamlEntry
	index, commentStart := -1, -1 // commentStart is the offset of the comments above the current line
	for offset := e.bodyStart; offset < len(e.text); {
		end := findLineEnd(e.text, offset)
		content := strings.TrimLeft(e.text[offset:end], " ")
		column := end - offset - len(content)
		if offset == e.firstEntryStart {
			column += e.firstColumn
		}
		if column <= e.indent && strings.HasPrefix(content, "#") {
			if commentStart < 0 {
				commentStart = offset
			}
			offset = end
			continue
		}
		if next, ok := e.parseEntry(content, end); ok && column == e.indent {
			next.start = offset
			if commentStart >= 0 {
				next.start = commentStart
			}
			if index >= 0 && !yield(e.toNode(current, index, next.start)) {
				return
			}
			current = next
			index = index + 1
		}
		offset = end
		commentStart = -1
	}
	if index >= 0 {
		yield(e.toNode(current, index, len(e.text)))
	}
}

type yamlEntry struct {
	key              string
	start, bodyStart int
	inlineValue      string // the rest of the line after the key
}

// parseEntry parses content, a line that ends at offset end, as the first line of an entry.
func (e yamlBlock) parseEntry(content string, end int) (yamlEntry, bool) {
	if isItem := hasTokenPrefix(content, "-"); isItem || e.isList {
		return yamlEntry{bodyStart: end - len(content) + 1}, isItem && e.isList
	}
	key, rest, ok := cutYAMLKey(content)
	return yamlEntry{key: key, bodyStart: end, inlineValue: strings.TrimSpace(rest)}, ok
}

func (e yamlBlock) toNode(entry yamlEntry, index, end int) (n Node) {
	nodeSpan := span{entry.start, end}.trimRight(e.text)
	switch {
	case e.isList:
		n = parseYAMLNode(e.text, nodeSpan, entry.bodyStart, e.indent+1)
		n.Index = index
		return n
	case hasNoYAMLValue(entry.inlineValue):
		n = parseYAMLNode(e.text, nodeSpan, entry.bodyStart, 0)
	case entry.bodyStart < nodeSpan.end && !strings.HasPrefix(strings.TrimSpace(e.text[entry.bodyStart:nodeSpan.end]), "#"):
		n = Node{source: e.text, span: nodeSpan} // a multi-line scalar
	default:
		n = Node{source: e.text, span: nodeSpan, scalar: entry.inlineValue}
	}
	n.Key = entry.key
	n.Index = -1
	return n
}

// cutYAMLKey splits content, one line, at the colon after its key.
func cutYAMLKey(content string) (key, rest string, ok bool) {
	if content == "" || strings.Contains("#{[|>", content[:1]) {
		return "", "", false
	}
	offset := 0
	switch content[0] {
	case '"':
		offset = findQuotedEnd(content, 0, `"`)
	case '\'':
		offset = findIndexAfter(content, 1, "'")
	}
	for ; offset < len(content) && !strings.HasPrefix(content[offset:], " #"); offset++ {
		if content[offset] == ':' && hasTokenPrefix(content[offset:], ":") {
			return Unquote(strings.TrimSpace(content[:offset])), content[offset+1:], true
		}
	}
	return "", "", false
}

// hasTokenPrefix reports whether text starts with token, followed by white space or the end of text.
func hasTokenPrefix(text, token string) bool {
	rest, ok := strings.CutPrefix(text, token)
	return ok && (rest == "" || rest[0] <= ' ')
}
