// Package docpage turns a package's files into pages that can be ranked as documentation. In a page of source code each
// declaration is a section, doc comments are prose and the rest is fenced code. Anchors record the file's line numbers.
package docpage

import (
	"fmt"
	"path"
	"sort"
	"strconv"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/text/markdown"
	"webagentd/internal/text/sourcecode"
	"webagentd/ipc/api"
)

// Page is the public or the internal declarations in a range of one file, or a whole documentation file.
type Page struct {
	*page.Page
	// IsInternal is true if the page contains the file's non-public declarations.
	IsInternal bool
}

// maxAverageLineBytes is the average line length above which a file is treated as minified.
const maxAverageLineBytes = 300

// BuildPages returns the pages of the file at u, whose content is text. It returns nil for minified code.
func BuildPages(u pkgurl.URL, text string) []Page {
	language := sourcecode.DetectLanguage(u.Path)
	switch {
	case language == "":
		return []Page{{Page: BuildProsePage(u, text)}}
	case len(text) > maxAverageLineBytes*(strings.Count(text, "\n")+10):
		return nil
	}
	return buildSourcePages(u, text, language)
}

// NewPage returns the page of the file at u, with its text unchanged.
func NewPage(u pkgurl.URL, text string) *page.Page {
	u.Fragment = ""
	return &page.Page{
		URL: u.String(), Title: strings.TrimSpace(u.Name + " " + u.Path), Content: text, Genre: page.Verbatim,
		Method: api.MethodPackage,
	}
}

// BuildProsePage returns the page of the documentation file at u, whose content is text, without HTML comments and badges.
// For a
// Python METADATA file, the page contains only the description.
func BuildProsePage(u pkgurl.URL, text string) *page.Page {
	p := NewPage(u, text)
	firstLine := 1
	isMarkdown := markdown.IsFileName(strings.ToLower(u.Path))
	if headers, description, found := strings.Cut(text, "\n\n"); found && path.Base(u.Path) == "METADATA" {
		p.Title = u.Name
		p.Content = description
		firstLine += strings.Count(headers, "\n") + 2
		isMarkdown = strings.Contains(headers, "text/markdown")
	}
	p.Anchors = []page.Anchor{newLineAnchor(firstLine, 0)}
	if isMarkdown {
		original := p.Content
		p.Genre = page.Documentation
		p.Content = markdown.RewriteOptions{MapTarget: markdown.RemoveDataURL, DropComments: true}.Apply(original)
		p.Content = removeDecoration(p.Content)
		p.Anchors = alignLines(original, p.Content, firstLine)
	}
	return p
}

// decorationPattern matches a line that contains only layout tags, HTML images and linked Markdown images.
var decorationPattern = textutil.LazyRegexp(`^(?:\s|&nbsp;|</?(?:a|p|br|div|img|picture|source|center)\b[^>]*>|` +
	`\[!\[[^\]]*\][(\[][^)\]]*[)\]]\][(\[][^)\]]*[)\]])+$`)

// removeDecoration returns the Markdown text without the lines, outside code blocks, that decorationPattern matches.
func removeDecoration(text string) string {
	var result strings.Builder
	var fence markdown.Fence
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch {
		case fence.Delimiter != "":
			if fence.IsClosedBy(trimmed) {
				fence = markdown.Fence{}
			}
		case strings.HasPrefix(line, "    "), strings.HasPrefix(line, "\t"): // may be an indented code block
			fence = markdown.ParseOpeningFence(trimmed)
		case (strings.HasPrefix(trimmed, "<") || strings.HasPrefix(trimmed, "[!")) && decorationPattern().MatchString(trimmed):
			continue
		default:
			fence = markdown.ParseOpeningFence(trimmed)
		}
		result.WriteString(line)
	}
	return result.String()
}

// alignLines returns the line anchors of edited, which is original with some lines changed or removed. firstLine is the
// line number at which original starts.
func alignLines(original, edited string, firstLine int) []page.Anchor {
	anchors := []page.Anchor{newLineAnchor(firstLine, 0)}
	lines := strings.SplitAfter(original, "\n")
	// removedCount is the number of removed lines that have not been located yet.
	removedCount := strings.Count(original, "\n") - strings.Count(edited, "\n")
	index, offset := 0, 0
	for line := range strings.Lines(edited) {
		const maxSkipped = 500
		for skippedCount := 0; skippedCount <= min(removedCount, maxSkipped) && index+skippedCount < len(lines) && len(line) > 1; skippedCount++ {
			if lines[index+skippedCount] == line {
				if skippedCount > 0 {
					index += skippedCount
					removedCount -= skippedCount
					anchors = append(anchors, newLineAnchor(firstLine+index, offset))
				}
				break
			}
		}
		index++
		offset += len(line)
	}
	return anchors
}

// newLineAnchor returns the anchor that maps the page's byte offset offset to the file's line number number.
func newLineAnchor(number, offset int) page.Anchor {
	return page.Anchor{ID: "L" + strconv.Itoa(number), Offset: offset}
}

// FormatLines returns the URL fragment, such as L10-L20, of the source lines that correspond to p.Content[start:end].
func FormatLines(p *page.Page, start, end int) string {
	text := p.Content[start:end]
	if fence := markdown.ParseOpeningFence(text[:strings.IndexByte(text+"\n", '\n')]); fence.Delimiter != "" {
		start = min(start+strings.IndexByte(text+"\n", '\n')+1, end)
	}
	if last := text[strings.LastIndexByte(text, '\n')+1:]; strings.HasPrefix(last, "```") {
		end -= len(last) + 1
	}
	first, last := findLine(p, start), findLine(p, max(start, end-1))
	if first >= last {
		return fmt.Sprintf("L%d", first)
	}
	return fmt.Sprintf("L%d-L%d", first, last)
}

func findLine(p *page.Page, offset int) int {
	anchor := p.Anchors[max(sort.Search(len(p.Anchors), func(i int) bool { return p.Anchors[i].Offset > offset })-1, 0)]
	number, _ := strconv.Atoi(anchor.ID[1:])
	return number + strings.Count(p.Content[anchor.Offset:max(offset, anchor.Offset)], "\n")
}
