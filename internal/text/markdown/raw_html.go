package markdown

import (
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
)

// rawHTMLLines is the lines of the CommonMark HTML blocks in a source, in order. Backticks and backslashes have no special
// meaning in them.
type rawHTMLLines []text.Segment

// findRawHTMLLines returns the lines of the HTML blocks in source. It skips blocks that start with an MDX component,
// whose content is Markdown.
func findRawHTMLLines(source string) (lines rawHTMLLines) {
	root, _ := parseBlockTree([]byte(source), commonMark)
	_ = ast.Walk(root, func(node ast.Node, isEntering bool) (ast.WalkStatus, error) {
		if isEntering && node.Kind() == ast.KindHTMLBlock && !startsWithComponent(source[node.Pos():]) {
			lines = append(lines, node.Lines().Sliced(0, node.Lines().Len())...)
		}
		return ast.WalkContinue, nil
	})
	return lines
}

// startsWithComponent reports whether source starts with the tag of an MDX component, whose name is capitalized.
func startsWithComponent(source string) bool {
	name := strings.TrimLeft(source, " \t</")
	return len(name) > 1 && unicode.IsUpper(rune(name[0])) && unicode.IsLower(rune(name[1]))
}

// contains reports whether one of lines contains offset.
func (lines rawHTMLLines) contains(offset int) bool {
	index, _ := slices.BinarySearchFunc(lines, offset+1, func(line text.Segment, end int) int { return line.Stop - end })
	return index < len(lines) && lines[index].Start <= offset
}
