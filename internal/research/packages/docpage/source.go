package docpage

import (
	"slices"
	"strings"

	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/text/sourcecode"
)

// A sourceLine is one line of a source file.
type sourceLine struct {
	text       string // the line's text; a doc comment's markers are removed
	lineNumber int
	owner      int // the index of the declaration whose section contains the line, or -1
	isProse    bool
}

func (l sourceLine) isBlank() bool { return strings.TrimSpace(l.text) == "" }

func (l sourceLine) measureIndent() int { return len(l.text) - len(strings.TrimLeft(l.text, " \t")) }

// maxInlineBytes is the maximum size of an undocumented member that is written in its parent's section.
const maxInlineBytes = 160

func buildSourcePages(u pkgurl.URL, text, language string) []Page {
	file := sourcecode.Parse(text, language)
	public := &pageWriter{url: u, file: file, language: language}
	internal := &pageWriter{url: u, file: file, language: language, isInternal: true}
	lines := classifyLines(text, file)
	for len(lines) > 0 {
		first := lines[0]
		count := slices.IndexFunc(lines, func(l sourceLine) bool { return l.owner != first.owner || l.isProse != first.isProse })
		if count < 0 {
			count = len(lines)
		}
		if first.owner >= 0 && !file.Declarations[first.owner].IsPublic {
			internal.writeLines(lines[:count])
		} else {
			public.writeLines(lines[:count])
		}
		lines = lines[count:]
	}
	return append(public.finishPage(), internal.finishPage()...)
}

// classifyLines splits text into lines, and sets each line's owner and isProse from file. A comment is prose unless it
// is inside a declaration's code.
func classifyLines(text string, file sourcecode.File) []sourceLine {
	lines := make([]sourceLine, 0, strings.Count(text, "\n")+1)
	comments, docstrings := file.Comments, file.Docstrings
	offset := 0
	for content := range strings.Lines(text) {
		line := sourceLine{text: strings.TrimRight(content, " \t\n"), lineNumber: len(lines) + 1}
		start, end := offset+line.measureIndent(), offset+len(line.text)
		offset += len(content)
		enclosing := file.FindEnclosing(start)
		line.owner = findSectionOwner(text, file, enclosing)
		switch {
		case isCovered(&docstrings, start, end):
			line.isProse = true
			line.text = stripQuotes(line.text, start <= docstrings[0].Start, end >= docstrings[0].End)
		case isCovered(&comments, start, end) && (enclosing < 0 || start < file.Declarations[enclosing].CodeStart):
			line.isProse = true
			line.text = stripCommentMarkers(line.text, text[comments[0].Start:])
		case line.isBlank() && len(lines) > 0 && !lines[len(lines)-1].isProse:
			line.owner = lines[len(lines)-1].owner
		}
		lines = append(lines, line)
	}
	return lines
}

// findSectionOwner returns index if that declaration of file has its own section, or else the index of its nearest
// ancestor that does.
func findSectionOwner(text string, file sourcecode.File, index int) int {
	for index >= 0 {
		d := file.Declarations[index]
		if d.End-d.Start > maxInlineBytes || d.Start < d.CodeStart ||
			d.Parent < 0 && strings.Contains(text[d.Start:d.End], "\n") {
			break
		}
		index = d.Parent
	}
	return index
}

// isCovered reports whether one of spans contains the bytes from start to end. It removes the spans before start.
func isCovered(spans *[]sourcecode.Span, start, end int) bool {
	for len(*spans) > 0 && (*spans)[0].End <= start {
		*spans = (*spans)[1:]
	}
	return len(*spans) > 0 && (*spans)[0].Start <= start && end <= (*spans)[0].End
}

func stripQuotes(line string, isFirst, isLast bool) string {
	if content := strings.TrimLeft(line, " \t"); isFirst {
		line = line[:len(line)-len(content)] + strings.TrimPrefix(content, "r")[3:]
	}
	if isLast {
		line = strings.TrimSuffix(strings.TrimSuffix(line, `"""`), "'''")
	}
	return line
}

// stripCommentMarkers returns line without comment markers. comment is the source text from the start of the comment
// that contains line.
func stripCommentMarkers(line, comment string) string {
	content := strings.TrimLeft(line, " \t")
	markers := []string{"///", "//!", "//", "#:", "#"}
	if strings.HasPrefix(comment, "/*") {
		line = strings.TrimRight(strings.TrimSuffix(line, "*/"), " ")
		content = strings.TrimLeft(line, " \t")
		markers = []string{"/**", "/*!", "/*", "*"}
	}
	for _, marker := range markers {
		if rest, found := strings.CutPrefix(content, marker); found {
			return strings.TrimPrefix(rest, " ")
		}
	}
	return line
}
