package docpage

import (
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/text/markdown"
	"webagentd/internal/text/sourcecode"
)

const (
	// maxPageBytes is the size at which a file is split into another page, which bounds the cost of ranking one hit.
	maxPageBytes = 48 << 10
	// minCodeBytes and maxCodeBytes are the size range in which a code block is split, at the least indented statement.
	minCodeBytes, maxCodeBytes = 250, 750
	// continuationCost is the penalty for splitting a code block inside a statement.
	continuationCost = 100
	// licenseLineCount is the number of lines at the start of a file, and of a comment, that isLicense examines.
	licenseLineCount = 4
)

// A pageWriter writes the public or the internal pages of one source file. It does not use markdown.Writer, which
// reflows text and would invalidate the line anchors.
type pageWriter struct {
	url        pkgurl.URL
	file       sourcecode.File
	language   string
	isInternal bool

	pages         []Page
	content       strings.Builder
	blocks        []page.Block
	anchors       []page.Anchor
	isInParameter bool  // true if the last heading is a parameter's name
	sections      []int // the declarations whose headings are open, the outermost first
}

// writeLines writes lines, which all have the same owner and isProse.
func (w *pageWriter) writeLines(lines []sourceLine) {
	lines = trimBlankLines(lines)
	if !slices.ContainsFunc(lines, func(l sourceLine) bool { return strings.Trim(l.text, " \t})];,") != "" }) ||
		isLicense(lines) {
		return
	}
	if w.content.Len() > maxPageBytes {
		w.finishPage()
	}
	owner := lines[0].owner
	var parameters []parameter
	if w.language == "python" && lines[0].isProse && owner >= 0 {
		parameters = findParameters(lines)
	}
	writtenCount := 0
	for _, p := range parameters { // each parameter is a subsection, so that its name matches its whole description
		w.writeBlocks(owner, lines[writtenCount:p.start])
		w.writeHeading(len(w.file.Path(owner))+1, p.name)
		w.writeBlocks(noHeading, lines[p.start:p.end])
		w.isInParameter = true
		writtenCount = p.end
	}
	w.writeBlocks(owner, lines[writtenCount:])
}

// noHeading is the owner argument of writeBlocks that continues the current section.
const noHeading = -2

// writeBlocks writes lines, which have the same kind, in the section of the declaration at index owner.
func (w *pageWriter) writeBlocks(owner int, lines []sourceLine) {
	lines = trimBlankLines(lines)
	if len(lines) > 0 && owner != noHeading {
		w.writeHeadings(owner)
	}
	for len(lines) > 0 {
		var count int
		if lines[0].isProse {
			count = w.writeProseBlock(lines)
		} else {
			count = countCodeLines(lines)
			w.writeCode(trimBlankLines(lines[:count]))
		}
		lines = trimBlankLines(lines[count:])
	}
}

func isLicense(lines []sourceLine) bool {
	if !lines[0].isProse || lines[0].lineNumber > licenseLineCount {
		return false
	}
	text := joinLines(lines[:min(len(lines), licenseLineCount)])
	return strings.Contains(text, "Copyright") || strings.Contains(text, "SPDX-") || strings.Contains(text, "Licensed ")
}

func trimBlankLines(lines []sourceLine) []sourceLine {
	for len(lines) > 0 && lines[0].isBlank() {
		lines = lines[1:]
	}
	for len(lines) > 0 && lines[len(lines)-1].isBlank() {
		lines = lines[:len(lines)-1]
	}
	return lines
}

func removeCommonIndent(lines []sourceLine) {
	common := lines[0].measureIndent()
	for _, l := range lines {
		if !l.isBlank() {
			common = min(common, l.measureIndent())
		}
	}
	for i := range lines {
		lines[i].text = lines[i].text[min(common, len(lines[i].text)):]
	}
}

// writeHeadings writes the headings of the declaration at index owner and of its ancestors, unless they are already
// open.
func (w *pageWriter) writeHeadings(owner int) {
	var path []int
	for i := owner; i >= 0; i = w.file.Declarations[i].Parent {
		path = slices.Insert(path, 0, i)
	}
	if slices.Equal(path, w.sections) && !w.isInParameter {
		return
	}
	w.isInParameter = false
	commonDepth := 0
	for commonDepth < min(len(path)-1, len(w.sections)) && path[commonDepth] == w.sections[commonDepth] {
		commonDepth++
	}
	w.sections = path
	if owner < 0 {
		w.writeHeading(1, TopLevelHeading)
	}
	for depth := commonDepth; depth < len(path); depth++ {
		w.writeHeading(depth+1, w.file.Declarations[path[depth]].Name)
	}
}

// writeHeading writes name as a heading of level. A name such as __init__ is written as a code span, because Markdown
// would parse it as emphasis.
func (w *pageWriter) writeHeading(level int, name string) {
	if strings.IndexAny(name, "_#") == 0 {
		name = "`" + name + "`"
	}
	level = min(level, 6)
	w.writeBlock(page.Block{Kind: page.Heading, Level: uint8(level)}, strings.Repeat("#", level)+" "+name)
}

// TopLevelHeading is the heading of the code between declarations.
const TopLevelHeading = "…"

// writeProseBlock writes the paragraph, list item or fenced example that lines starts with, and returns its line count.
func (w *pageWriter) writeProseBlock(lines []sourceLine) (count int) {
	block := page.Block{Kind: page.Paragraph}
	fence := markdown.ParseOpeningFence(strings.TrimSpace(lines[0].text))
	isLast := func(i int) bool { return lines[i+1].isBlank() || startsBlock(lines[i+1].text) }
	if fence.Delimiter != "" {
		block.Kind = page.Code
		isLast = func(i int) bool { return i > 0 && fence.IsClosedBy(strings.TrimSpace(lines[i].text)) }
	} else if markdown.MeasureListMarker(strings.TrimSpace(lines[0].text)) > 0 {
		block.Kind = page.ListItem
	}
	for count = 1; count < len(lines) && !isLast(count-1); {
		count++
	}
	removeCommonIndent(lines[:count])
	start := w.writeBlock(block, joinLines(lines[:count]))
	w.anchors = append(w.anchors, newLineAnchor(lines[0].lineNumber, start))
	return count
}

// startsBlock reports whether line opens a fence, a list item or a parameter's description.
func startsBlock(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "```") || strings.HasPrefix(line, "@param") || strings.HasPrefix(line, ":param") ||
		markdown.MeasureListMarker(line) > 0
}

func (w *pageWriter) writeCode(lines []sourceLine) {
	removeCommonIndent(lines)
	code := joinLines(lines)
	fence := textutil.BuildCodeFence(code)
	start := w.writeBlock(page.Block{Kind: page.Code}, fence+w.language+"\n"+code+"\n"+fence)
	w.anchors = append(w.anchors, newLineAnchor(lines[0].lineNumber, start+len(fence+w.language+"\n")))
}

// countCodeLines returns the number of leading elements of lines that form the next code block.
func countCodeLines(lines []sourceLine) int {
	bestCount, bestCost, size := 0, 0, 0
	for i, line := range lines {
		if size > maxCodeBytes && bestCount > 0 {
			return bestCount
		}
		if code := strings.TrimSpace(line.text); size >= minCodeBytes && code != "" {
			previous := lines[i-1].text
			cost := 2 * line.measureIndent()
			if previous != "" {
				cost++
			}
			if strings.ContainsAny(code[:1], "})].") || strings.HasPrefix(code, "else") || isLineComment(previous) ||
				strings.ContainsAny(previous[max(len(previous)-1, 0):], "{(:") {
				cost += continuationCost
			}
			if bestCount == 0 || cost < bestCost {
				bestCount, bestCost = i, cost
			}
		}
		size += len(line.text) + 1
	}
	return len(lines)
}

func isLineComment(line string) bool {
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, "//") || strings.HasPrefix(line, "#")
}

func joinLines(lines []sourceLine) string {
	texts := make([]string, len(lines))
	for i, line := range lines {
		texts[i] = line.text
	}
	return strings.Join(texts, "\n")
}

// writeBlock appends text as block, and returns its offset.
func (w *pageWriter) writeBlock(block page.Block, text string) (start int) {
	if w.content.Len() > 0 {
		w.content.WriteString("\n\n")
	}
	start = w.content.Len()
	w.content.WriteString(text)
	block.Start, block.End = int32(start), int32(w.content.Len())
	block.Parent = -1
	w.blocks = append(w.blocks, block)
	return start
}

// finishPage ends the current page, and returns all pages so far.
func (w *pageWriter) finishPage() []Page {
	if len(w.anchors) > 0 {
		p := NewPage(w.url, w.content.String())
		p.Genre = page.Documentation
		p.Blocks = w.blocks
		p.Anchors = w.anchors
		w.pages = append(w.pages, Page{Page: p, IsInternal: w.isInternal})
	}
	w.content.Reset()
	w.blocks, w.anchors, w.sections = nil, nil, nil
	w.isInParameter = false
	return w.pages
}
