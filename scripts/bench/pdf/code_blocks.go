package main

import (
	"html"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

// htmlByPDF maps the PDF manuals of Debian's bash-doc and octave-doc to their HTML versions.
var htmlByPDF = map[string]string{
	"/usr/share/doc/bash/bashref.pdf":  "/usr/share/doc/bash/bashref.html",
	"/usr/share/doc/octave/octave.pdf": "/usr/share/doc/octave/octave.html/*.html",
}

var (
	examplePattern = regexp.MustCompile(`(?s)<pre class="(?:small)?(?:example|verbatim)[^"]*">(.*?)</pre>`)
	tagPattern     = regexp.MustCompile(`<[^>]*>`)
	// TeX's symbol for printed output is extracted as an "a".
	nonAlphanumericPattern = regexp.MustCompile(`^\s*a( |$)|[^A-Za-z0-9]`)
)

// codeBlock contains the non-blank lines of a code block: the letters and digits of each, and its indentation.
type codeBlock struct {
	alphanumericLines []string
	indents           []int
}

func parseCodeBlock(text string) (l codeBlock) {
	for line := range strings.Lines(strings.ReplaceAll(text, "\t", "        ")) {
		line = strings.TrimRight(line, " \n")
		if line != "" && line != "```" && !strings.HasPrefix(line, "[Page ") {
			l.alphanumericLines = append(l.alphanumericLines, nonAlphanumericPattern.ReplaceAllString(line, ""))
			l.indents = append(l.indents, len(line)-len(strings.TrimLeft(line, " ")))
		}
	}
	return l
}

func normalizeIndents(indents []int) (normalized []int) {
	for _, indent := range indents {
		normalized = append(normalized, indent-slices.Min(indents))
	}
	return normalized
}

// containsLines reports whether l contains the lines of part, and whether they have the same relative indentation.
func (l codeBlock) containsLines(part codeBlock) (isFound, isSameIndent bool) {
	for i := range len(l.alphanumericLines) - len(part.alphanumericLines) + 1 {
		if end := i + len(part.alphanumericLines); slices.Equal(l.alphanumericLines[i:end], part.alphanumericLines) {
			isFound = true
			isSameIndent = isSameIndent || slices.Equal(normalizeIndents(l.indents[i:end]), normalizeIndents(part.indents))
		}
	}
	return isFound, isSameIndent
}

func checkCodeBlocks(t testkit.T, h *testkit.Home) {
	measure.PrintTableHeader("Indented listings of the HTML manual", "File", "Listings",
		"With the same lines in the PDF", "Of those, indented alike")
	for _, file := range slices.Sorted(maps.Keys(htmlByPDF)) {
		pages, _ := filepath.Glob(htmlByPDF[file])
		if pages == nil {
			continue
		}
		ownOutput := parseCodeBlock(h.MustRun("extract", "--max-chars=0", file))
		var listingCount, foundCount, sameIndentCount int
		for _, page := range pages {
			source, err := os.ReadFile(page)
			testkit.RequireNoError(t, err)
			for _, match := range examplePattern.FindAllStringSubmatch(string(source), -1) {
				expected := parseCodeBlock(html.UnescapeString(tagPattern.ReplaceAllString(match[1], "")))
				if expected.indents == nil || slices.Max(expected.indents) == slices.Min(expected.indents) {
					continue
				}
				listingCount++
				if isFound, isSameIndent := ownOutput.containsLines(expected); isSameIndent {
					foundCount = foundCount + 1
					sameIndentCount = sameIndentCount + 1
				} else if isFound {
					foundCount++
				}
			}
		}
		measure.PrintRow(filepath.Base(file), listingCount, foundCount, sameIndentCount)
	}
}
