package epub

import (
	"bytes"
	"net/url"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/convert/archive"
	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/convert/xmltree"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	maxStyleSheetBytes   = 64 << 10
	maxStyleSheets       = 4 // the limit for one chapter
	maxCachedStyleSheets = 100
	// maxHeadBytes is the length of the prefix of a chapter that is searched for style sheets.
	maxHeadBytes         = 4096
	maxAnchorPrefixChars = 60
	maxEntities          = 100
)

func (b *bookConverter) writeChapter(partName string) error {
	if b.encryptedParts[partName] {
		return archive.ErrEncrypted
	}
	source, err := b.archive.ReadPart(partName, page.MaxBytes)
	if err != nil {
		return err
	}
	source = applyInternalSubset(xmltree.DecodeCharset(source, "text/html"))
	source = xmltree.XHTMLToHTML(selectSwitchBranches(source))
	var chapterWriter markdown.Writer
	err = html.WriteFragment(&chapterWriter, b.inlineStyleSheets(partName, source), render.FragmentOptions{
		MapTarget: func(target string) string { return mapLinkTarget(partName, target) },
		MapAnchor: func(id string) string { return formatAnchor(partName, id) },
	})
	if err != nil {
		return err
	}
	chapter := chapterWriter.BuildPage(page.Page{})
	if chapter.Content != "" {
		b.writer.AddAnchor(formatAnchor(partName, ""))
		b.writeMissingTitle(b.titlesByPart[partName], chapter)
	}
	b.writer.WritePage(chapter)
	return nil
}

var internalSubsetPattern = textutil.LazyRegexp(`(?s)\A(?:\s*<\?[^>]*>)*\s*<!DOCTYPE[^\[>]*\[.*?\]\s*>`)

var entityPattern = textutil.LazyRegexp(`<!ENTITY\s+([\w.-]+)\s+(?:"([^"]*)"|'([^']*)')\s*>`)

// applyInternalSubset returns source without its DOCTYPE if that has declarations, which an HTML parser reads as text.
// It expands the first maxEntities declared entities, not recursively, as long as the result is within page.MaxBytes.
func applyInternalSubset(source []byte) []byte {
	doctype := internalSubsetPattern().Find(source)
	source = source[len(doctype):]
	var replacements []string
	size := len(source)
	for _, match := range entityPattern().FindAllStringSubmatch(string(doctype), maxEntities) {
		reference, value := "&"+match[1]+";", match[2]+match[3]
		size += len(value) * bytes.Count(source, []byte(reference))
		if size <= page.MaxBytes {
			replacements = append(replacements, reference, value)
		}
	}
	if replacements == nil {
		return source
	}
	return []byte(strings.NewReplacer(replacements...).Replace(string(source)))
}

// writeMissingTitle writes title as a heading if chapter has no heading. If the first paragraph of chapter equals
// title, it is removed.
func (b *bookConverter) writeMissingTitle(title string, chapter *page.Page) {
	if title == "" || slices.ContainsFunc(chapter.Blocks, func(block page.Block) bool { return block.Kind == page.Heading }) {
		return
	}
	if first, rest, found := strings.Cut(chapter.Content, "\n\n"); found && markdown.ToPlainText(first) == title {
		for i := range chapter.Anchors {
			chapter.Anchors[i].Offset = max(chapter.Anchors[i].Offset-(len(chapter.Content)-len(rest)), 0)
		}
		chapter.Content = rest
		chapter.Blocks = nil
	}
	b.writer.WriteHeading(1, func() { b.writer.WriteText(title, markdown.Plaintext) })
}

var styleSheetLinkPattern = textutil.LazyRegexp(`<(?:link|\?xml-stylesheet)\s[^<>]*href=["']([^"'<>]+\.css)["'][^<>]*>`)

// inlineStyleSheets replaces the style sheet links in source, the chapter in partName, with style elements, so that
// hidden text is detected.
func (b *bookConverter) inlineStyleSheets(partName string, source []byte) []byte {
	head := source[:min(len(source), maxHeadBytes)]
	for _, match := range slices.Backward(styleSheetLinkPattern().FindAllSubmatchIndex(head, maxStyleSheets)) {
		name := archive.ResolvePartName(partName, string(head[match[2]:match[3]]))
		if bytes.Contains(head[match[0]:match[1]], []byte("alternate")) {
			continue
		}
		if rules := b.readStyleSheet(name); rules != nil {
			source = slices.Concat(source[:match[0]], []byte("<style>"), rules, []byte("</style>"), source[match[1]:])
		}
	}
	return source
}

// readStyleSheet returns the style sheet in partName, or nil if it is missing, exceeds maxStyleSheetBytes or contains
// an end tag.
func (b *bookConverter) readStyleSheet(partName string) []byte {
	rules, isCached := b.styleSheetCache[partName]
	if !isCached {
		var err error
		rules, err = b.archive.ReadPart(partName, maxStyleSheetBytes)
		if err != nil || bytes.Contains(rules, []byte("</")) || len(b.styleSheetCache) >= maxCachedStyleSheets {
			rules = nil
		}
		b.styleSheetCache[partName] = nil // this entry terminates the recursion if the imports are cyclic
		rules = b.inlineImports(partName, rules)
		b.styleSheetCache[partName] = rules
	}
	return rules
}

var importPattern = textutil.LazyRegexp(`@import\s+(?:url\(\s*)?["']?([^"'()\s;]+)["']?\s*\)?\s*;`)

// inlineImports replaces the unconditional @import rules in rules, the style sheet in partName, with the style sheets
// that they refer to, as long as the result is within maxStyleSheetBytes.
func (b *bookConverter) inlineImports(partName string, rules []byte) []byte {
	for _, match := range slices.Backward(importPattern().FindAllSubmatchIndex(rules, maxStyleSheets)) {
		imported := b.readStyleSheet(archive.ResolvePartName(partName, string(rules[match[2]:match[3]])))
		if len(rules)+len(imported) <= maxStyleSheetBytes {
			rules = slices.Concat(rules[:match[0]], imported, rules[match[1]:])
		}
	}
	return rules
}

// formatAnchor returns an anchor for id in the chapter partName that is unique in the book. An empty id denotes the
// start of the chapter.
func formatAnchor(partName, id string) string {
	name := textutil.TakePrefix(strings.TrimSuffix(path.Base(partName), path.Ext(partName)), maxAnchorPrefixChars)
	if id == "" {
		return name
	}
	return name + "-" + id
}

// mapLinkTarget converts target, a link in the chapter partName, to a fragment if it refers to a chapter, and to "" if it
// refers to another part, such as an image.
func mapLinkTarget(partName, target string) string {
	parsed, err := url.Parse(target)
	switch {
	case err != nil || parsed.IsAbs():
		return target
	case parsed.Path != "":
		partName = archive.ResolvePartName(partName, target)
	}
	if !strings.Contains(path.Ext(partName), "htm") && path.Ext(partName) != ".xml" {
		return ""
	}
	return "#" + formatAnchor(partName, parsed.Fragment)
}
