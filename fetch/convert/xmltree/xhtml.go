package xmltree

import (
	"bytes"
	"html"
	"slices"

	"webagentd/internal/base/textutil"
)

// xhtmlPattern matches a CDATA section, or a tag in groups: the slash of an end tag, a namespace prefix, the local
// name, the attributes, and the slash of an empty-element tag.
var xhtmlPattern = textutil.LazyRegexp(
	`(?s)\A(?:<!\[CDATA\[(.*?)(?:\]\]>|\z)|<(/?)([A-Za-z][\w.-]*:)?([A-Za-z][\w.-]*)(\s[^<]*?)?(/?)>\z)`,
)

var voidElements = []string{"area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}

// XHTMLToHTML rewrites the XML syntax in source that an HTML parser does not support: namespace prefixes on elements,
// empty-element tags such as <title/>, and CDATA sections.
func XHTMLToHTML(source []byte) []byte {
	output := make([]byte, 0, len(source))
	isRawText := false // set inside a style or script element, whose text is not escaped
	for {
		start := bytes.IndexByte(source, '<')
		if start < 0 {
			return append(output, source...)
		}
		output = append(output, source[:start]...)
		source = source[start:]
		isRawText = isRawText && !bytes.HasPrefix(source, []byte("</"))
		match := matchXHTML(source)
		if match == nil {
			isRawText = isRawText || bytes.HasPrefix(source, []byte("<style")) || bytes.HasPrefix(source, []byte("<script"))
			output = append(output, '<')
			source = source[1:]
			continue
		}
		source = source[len(match[0]):]
		characterData, endSlash, name, attributes, emptySlash := match[1], match[2], match[4], match[5], match[6]
		switch {
		case len(endSlash) > 0 && string(name) == "br": // an HTML parser reads this end tag as another line break
		case name != nil:
			output = append(output, slices.Concat([]byte("<"), endSlash, name, attributes, []byte(">"))...)
			if len(emptySlash) > 0 && !slices.Contains(voidElements, string(name)) {
				output = append(output, "</"+string(name)+">"...)
			}
			isRawText = len(endSlash)+len(emptySlash) == 0 && (string(name) == "style" || string(name) == "script")
		case isRawText:
			output = append(output, characterData...)
		default:
			output = append(output, html.EscapeString(string(characterData))...)
		}
	}
}

// matchXHTML returns the submatches of xhtmlPattern in source, or nil if the first tag of source needs no change.
func matchXHTML(source []byte) [][]byte {
	if !bytes.HasPrefix(source, []byte("<![CDATA[")) {
		rest, _, _ := bytes.Cut(source[1:], []byte("<"))
		length := measureTag(source[:1+len(rest)])
		if length == 0 {
			return nil
		}
		source = source[:length]
		name, _, _ := bytes.Cut(source, []byte(" "))
		if source[length-2] != '/' && bytes.IndexByte(name, ':') < 0 && string(source) != "</br>" {
			return nil
		}
	}
	return xhtmlPattern().FindSubmatch(source)
}
