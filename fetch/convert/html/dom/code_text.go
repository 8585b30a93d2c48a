package dom

import (
	"bytes"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// CodeText collects the text of a code block. Highlighters end lines with newlines, br elements, one element
// per line, or several of these.
type CodeText struct {
	Text           []byte
	PendingNewline bool // a line element has closed, and no newline has followed yet
	openLineCount  int

	changedRanges []codeChange
	inChange      bool // the current text is inside an added or removed element
	lineNumbers   []lineNumber
	anchors       []page.Anchor // with offsets into Text
}

// AnchorsByLine returns the anchor IDs by line index, where the first non-blank line is 0, as in String.
func (l *CodeText) AnchorsByLine() (ids map[int][]string) {
	line := 0
	from := len(l.Text) - len(bytes.TrimLeft(l.Text, " \t\n"))
	for _, a := range l.anchors {
		if to := min(a.Offset, len(l.Text)); to > from {
			line += bytes.Count(l.Text[from:to], []byte("\n"))
			from = to
		}
		if ids == nil {
			ids = map[int][]string{}
		}
		ids[line] = append(ids[line], a.ID)
	}
	return ids
}

func (l *CodeText) ReadChildren(n *Node, preservesWhitespace bool) {
	for c := n.FirstChildNode; c != nil; c = c.Next {
		if id := CodeID(c); id != "" {
			l.anchors = append(l.anchors, page.Anchor{ID: id, Offset: l.nextOffset()})
		}
		switch {
		case c.IsText():
			if preservesWhitespace || c.CharCount > 0 || !n.IsBlock {
				l.appendText(c.Data)
			}
		case c.Tag == atom.Br:
			l.appendText("\n")
		case c.Hidden || c.Removed && !c.IsBlock || isCodeDecoration(c):
		default:
			l.readDiffLine(c, preservesWhitespace)
		}
	}
}

// readDiffLine reads n, and records its range if it is marked as added or removed.
func (l *CodeText) readDiffLine(n *Node, preservesWhitespace bool) {
	sign, isUnambiguous := getChangeSign(n)
	if sign == 0 || l.inChange {
		l.readElement(n, preservesWhitespace)
		return
	}
	start := l.nextOffset()
	l.inChange = true
	l.readElement(n, preservesWhitespace)
	l.inChange = false
	if len(l.Text) > start {
		l.changedRanges = append(l.changedRanges, codeChange{start, len(l.Text), sign, isUnambiguous})
	}
}

func (l *CodeText) readElement(n *Node, preservesWhitespace bool) {
	switch {
	case n.Tag == atom.Td:
		l.ReadChildren(n, !n.Has(AnyCodeBlock) && !HasBlockChild(n))
	case n.Tag == atom.Table, n.Tag == atom.Tbody:
		l.ReadChildren(n, false)
	case n.IsBlock || n.Is(CodeLine):
		l.readLine(n, n.Tag != atom.Tr && (preservesWhitespace || n.Tag == atom.Pre || !HasBlockChild(n)))
	case n.Tag == atom.Sup && n.LinkCount == 0 && len(l.Text) > 0 && IsDigit(l.Text[len(l.Text)-1]):
		l.appendText("^") // otherwise 2^32 becomes 232
		l.ReadChildren(n, preservesWhitespace)
	default:
		opensLine := l.PendingNewline || l.AtLineStart()
		l.ReadChildren(n, preservesWhitespace)
		if opensLine && n.CharCount > 0 && n.FirstChildNode.IsText() && n.FirstChildNode.Next == nil &&
			IsDigitsOnly(n.FirstChildNode.Data) {
			l.lineNumbers = append(l.lineNumbers, lineNumber{n, len(l.Text)})
		}
	}
}

func HasBlockChild(n *Node) bool {
	for c := range n.Children() {
		if c.IsBlock {
			return true
		}
	}
	return false
}

func (l *CodeText) readLine(n *Node, preservesWhitespace bool) {
	if l.PendingNewline || l.openLineCount == 0 && n.IsBlock && !l.AtLineStart() {
		l.appendText("\n")
	}
	start := len(l.Text)
	l.openLineCount++
	l.ReadChildren(n, preservesWhitespace)
	l.openLineCount--
	l.PendingNewline = !l.AtLineStart() || len(l.Text) == start && (n.Is(CodeLine) || n.Tag == atom.Tr || l.openLineCount == 0)
}

// nextOffset returns the offset of the next text, after any pending newline.
func (l *CodeText) nextOffset() int {
	if l.PendingNewline {
		return len(l.Text) + 1
	}
	return len(l.Text)
}

func (l *CodeText) AtLineStart() bool { return len(l.Text) == 0 || l.Text[len(l.Text)-1] == '\n' }

func (l *CodeText) appendText(s string) {
	if l.PendingNewline && !strings.HasPrefix(s, "\n") {
		l.Text = append(l.Text, '\n')
	}
	l.Text = append(l.Text, s...)
	l.PendingNewline = false
}

// String returns l.Text without invisible characters and without leading and trailing blank lines.
func (l *CodeText) String() string {
	code := strings.Map(func(r rune) rune {
		switch {
		case r == '\u00a0':
			return ' '
		case markdown.IsInvisible(r):
			return -1
		}
		return r
	}, string(l.Text))
	code = strings.TrimRight(code, " \t\n")
	leadingSpaceBytes := len(code) - len(strings.TrimLeft(code, " \t\n"))
	return code[strings.LastIndexByte(code[:leadingSpaceBytes], '\n')+1:]
}

// isCodeDecoration reports whether n, inside a code block, is a line number, a button or a tooltip.
func isCodeDecoration(n *Node) bool {
	switch {
	case n.Tag == atom.Button,
		n.Is(CodeWidget) && !n.Has(AnyCodeBlock) && !n.Is(CodeLine) && n.CharCount < n.Parent.CharCount && IsCodeControl(n):
		return true
	case IsGutter(n),
		isTitleBar(n),
		n.Is(Tooltip) && n.Closest(GrandparentDepth, func(a *Node) bool { return a.CharCount > n.CharCount }) != nil:
		return true
	}
	// n is a line number if it has only digits and precedes the block element of the line.
	return n.Tag == atom.Span && n.Prev == nil && n.Next != nil && n.Next.IsBlock && n.CharCount > 0 && IsDigitsOnly(n.RawText())
}

func isTitleBar(n *Node) bool {
	return n.IsBlock && n.CharCount < LabelChars && n.Next != nil && n.Next.IsBlock && n.Next.CharCount > 0 && !n.Is(CodeLine) &&
		n.Next.Has(AnyBlock) && n.Class != n.Next.Class && n.FindTag(atom.Button) != nil
}

// IsCodeControl reports whether n is a tooltip or a button, and not a token that has one.
func IsCodeControl(n *Node) bool {
	return n.IsBlock || n.Tag == atom.A || ContainsAny(n.Class, "hover-", "popup") ||
		strings.HasPrefix(NormalizeWords(n.VisibleText()), "cop")
}
