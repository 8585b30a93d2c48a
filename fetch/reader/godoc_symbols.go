package reader

import (
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// declarationLevel is the heading level of a function, a method or a type.
const declarationLevel = sectionLevel + 1

var (
	goDeclarationPattern = textutil.LazyRegexp(`(?m)^(func|type|const|var) (?:\((?:\w+ )?(\*?)([\pL\w]+)[^)\n]*\) )?([\pL\w]*)`)
	goMemberPattern      = textutil.LazyRegexp(`(?m)^\t(\p{Lu}[\pL\w]*(?:, [\pL\w]+)*)`)
)

// writeGoDocs writes docs, the API's Markdown, with the heading and anchors that each declaration has on the web page.
// mapTarget rewrites link targets. In docs, a declaration is a Go code block that does not directly follow an Example
// heading.
func (w *pageWriter) writeGoDocs(docs string, mapTarget func(string) string) {
	w.OmitHiddenText(markdown.DecodeTagCharacters(docs))
	docs = textutil.Sanitize(docs)
	w.writeTextHeading(sectionLevel, "Overview", "pkg-overview", "section-documentation")
	proseStart := int32(0)
	expectsExample := false
	for _, block := range markdown.Parse(docs) {
		source := docs[block.Start:block.End]
		code, isGoCode := strings.CutPrefix(source, "```go\n")
		isHeading := block.Kind == page.Heading && strings.HasPrefix(source, "#")
		if !isHeading && (block.Kind != page.Code || !isGoCode) {
			continue
		}
		w.WriteMarkdown(docs[proseStart:block.Start], mapTarget)
		proseStart = block.End
		switch {
		case isHeading && block.Level == 1 && block.Start == 0: // the package clause, which the title replaces
		case isHeading:
			w.writeGoHeading(source, mapTarget)
		default:
			code = strings.TrimSuffix(code, "```")
			if !expectsExample {
				w.writeDeclarationHeading(code)
			}
			w.WriteCodeBlock(code, "go")
		}
		expectsExample = strings.HasPrefix(source, "#### Example")
	}
	w.WriteMarkdown(docs[proseStart:], mapTarget)
}

// writeGoHeading writes a heading line. Its {#id} suffix, or else the name of a top-level section, becomes its anchor.
func (w *pageWriter) writeGoHeading(line string, mapTarget func(string) string) {
	if heading, id, hasID := strings.Cut(strings.TrimSuffix(line, "}"), " {#"); hasID {
		line = heading
		w.AddAnchor(id)
	} else if section, isSection := strings.CutPrefix(line, "## "); isSection {
		w.AddAnchor("pkg-" + strings.ToLower(section))
	}
	w.WriteMarkdown(line, mapTarget)
}

// writeDeclarationHeading writes the heading of the function, method or type that code declares. It adds anchors for
// the next block for each constant, variable, field and interface method in code.
func (w *pageWriter) writeDeclarationHeading(code string) {
	match := goDeclarationPattern().FindStringSubmatch(code)
	if match == nil {
		return
	}
	keyword := match[1]
	pointer := match[2]
	receiver := match[3]
	name := match[4]
	switch {
	case receiver != "":
		w.writeTextHeading(declarationLevel, "func ("+pointer+receiver+") "+name, receiver+"."+name)
	case keyword == "func":
		w.writeTextHeading(declarationLevel, "func "+name, name)
	case keyword == "type":
		w.writeTextHeading(declarationLevel, "type "+name, name)
		w.addMemberAnchors(code, name+".")
	case name != "":
		w.AddAnchor(name)
	default:
		w.addMemberAnchors(code, "")
	}
}

// addMemberAnchors adds an anchor, with prefix, for each exported name in the body of the declaration in code.
func (w *pageWriter) addMemberAnchors(code, prefix string) {
	for _, match := range goMemberPattern().FindAllStringSubmatch(code, -1) {
		for name := range strings.SplitSeq(match[1], ", ") {
			w.AddAnchor(prefix + name)
		}
	}
}
