// Package markdown is the only code that writes or escapes Markdown. Writer writes a page and records its blocks.
// Parse, RewriteOptions.Apply and ToPlainText process external Markdown.
package markdown

import (
	"iter"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// FormatLink returns a link to target with the plain text label, or only the escaped label if target is empty.
func FormatLink(label, target string) string {
	var w Writer
	w.WriteLink(target, func() { w.WriteText(label, Plaintext) })
	return w.String()
}

// CloseFence returns source without control characters, and with a closing fence if it ends inside a code block.
func CloseFence(source string) string {
	source = textutil.Sanitize(source)
	blocks := Parse(source)
	if len(blocks) == 0 || blocks[len(blocks)-1].Kind != page.Code {
		return source
	}
	code := source[blocks[len(blocks)-1].Start:blocks[len(blocks)-1].End]
	firstLine, _, hasMoreLines := strings.Cut(code, "\n")
	fence := ParseOpeningFence(firstLine)
	if fence.Delimiter == "" || hasMoreLines && fence.IsClosedBy(code[findLineStart(code, len(code)):]) {
		return source
	}
	return source + "\n" + fence.prefix + fence.Delimiter
}

// LoadBlocks returns p.Blocks, or parses p.Content if no Writer recorded blocks that cover it.
func LoadBlocks(p *page.Page) []page.Block {
	if len(p.Blocks) > 0 && int(p.Blocks[len(p.Blocks)-1].End) == len(p.Content) {
		return p.Blocks
	}
	return Parse(p.Content)
}

// IterateProseLines yields each line of p that is in a block other than code, without its newline.
func IterateProseLines(p *page.Page) iter.Seq[string] {
	return func(yield func(string) bool) {
		for _, block := range LoadBlocks(p) {
			if block.Kind == page.Code {
				continue
			}
			for line := range strings.SplitSeq(p.Content[block.Start:block.End], "\n") {
				if !yield(line) {
					return
				}
			}
		}
	}
}

// IsFileName reports whether name ends in one of Markdown's file extensions.
func IsFileName(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".mdx", ".mdown"}, strings.ToLower(path.Ext(name)))
}
