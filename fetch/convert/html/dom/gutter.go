package dom

import (
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// isNumberedCodeTable reports whether the first cell of table is a gutter of line numbers.
func isNumberedCodeTable(table *Node) bool {
	cell := table.Find(func(c *Node) bool { return c.Tag == atom.Td || c.Tag == atom.Th })
	return cell != nil && cell.Tag == atom.Td && !cell.Has(AnyTable) && IsGutter(cell)
}

// IsGutter reports whether n is a line's number, or a column of them.
func IsGutter(n *Node) bool {
	const maxGutterRatio = 6 // the maximum ratio of gutter text to code text
	if n.Is(Gutter) || n.Tag == atom.Td && n.Has(AnyGutter) {
		return (n.CharCount > 0 || n.IsBlock && !n.Is(CodeLine)) && IsDigitsOnly(n.RawText())
	}
	// A gutter without a class has consecutive numbers, in a column before the code.
	if !n.IsBlock || n.CharCount == 0 || n.PreviousNonBlank() != nil {
		return false
	}
	code := n.NextNonBlank()
	if code == nil || !code.Has(AnyCodeBlock) || n.CharCount > maxGutterRatio*code.CharCount || !startsWithDigit(n) {
		return false
	}
	numbers := strings.Fields(n.ExtractTextExcluding(IsHidden))
	return areConsecutive(numbers) &&
		(len(numbers) > 1 || n.Tag == atom.Td && n.Has(AnyCodeBlock) && n.Parent.PreviousNonBlank() == nil && n.Parent.NextNonBlank() == nil)
}

func startsWithDigit(n *Node) bool {
	firstText := n.Find(func(c *Node) bool { return c.IsText() && c.CharCount > 0 })
	return firstText != nil && IsDigitsOnly(firstText.Data)
}

func areConsecutive(numbers []string) bool {
	previousNumber := 0
	for i, text := range numbers {
		number, err := strconv.Atoi(strings.TrimSpace(text))
		if err != nil || i > 0 && number != previousNumber+1 {
			return false
		}
		previousNumber = number
	}
	return len(numbers) > 0
}

// lineNumber is an element with a number at the start of a line of code.
type lineNumber struct {
	*Node
	endOffset int // the offset after the number in CodeText.Text
}

// HideLineNumbers hides the numbers at the start of the lines if they are line numbers, and reports whether it
// did. Styles separate line numbers from the code, so the first has no delimiter after it, unlike a number in
// a program's output.
func (l *CodeText) HideLineNumbers() bool {
	lines := strings.Count(strings.Trim(string(l.Text), "\n"), "\n") + 1
	if len(l.lineNumbers) < 2 || len(l.lineNumbers) != lines ||
		strings.ContainsAny(string(l.Text[l.lineNumbers[0].endOffset:][:1]), " \t\n.,:;)|") {
		return false
	}
	texts := make([]string, len(l.lineNumbers))
	for i, number := range l.lineNumbers {
		texts[i] = number.RawText()
	}
	if !areConsecutive(texts) {
		return false
	}
	for _, number := range l.lineNumbers {
		number.markHidden(RuleControl)
	}
	return true
}
