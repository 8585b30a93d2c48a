package dom

import (
	"bytes"
	"strings"

	"golang.org/x/net/html/atom"
)

// codeChange is a range of a code block that is marked as added or removed.
type codeChange struct {
	start, end    int
	sign          byte // + or -
	isUnambiguous bool // the markup is unambiguous, so it also applies to part of a line
}

// getChangeSign returns '+' if n is added code, '-' if it is removed code, and else 0.
func getChangeSign(n *Node) (sign byte, isUnambiguous bool) {
	switch {
	case n.Tag == atom.Ins:
		return '+', true
	case IsStrikethrough(n):
		return '-', true
	case !n.Is(DiffAdded|DiffRemoved) || n.Is(DiffAdded) && n.Is(DiffRemoved):
		return 0, false
	case !n.IsBlock && !n.Is(CodeLine) && strings.EqualFold(n.VisibleText(), "delete"):
		return 0, false
	case n.Is(DiffAdded):
		return '+', false
	}
	return '-', false
}

func IsStrikethrough(n *Node) bool {
	return n.Tag == atom.Del || n.Tag == atom.S || n.Tag == atom.Strike || n.Is(Strikethrough)
}

// diffLine is a line of a code block before and after its changes.
type diffLine struct {
	text, oldText, newText []byte
	sign                   byte // '+' or '-' if the whole line is changed, or else 0
}

// ConvertToDiff rewrites l.Text as a unified diff if only styles mark its changes, and reports whether it did. If
// language is YAML, a leading "-" is a list marker.
func (l *CodeText) ConvertToDiff(language string) bool {
	if len(l.changedRanges) == 0 {
		return false
	}
	var diff []byte
	needsDiffMarkers := false
	start := 0
	for text := range bytes.Lines(l.Text) {
		line := l.applyLineChanges(bytes.TrimSuffix(text, []byte("\n")), start)
		start += len(text)
		switch {
		case line.sign != 0:
			isItem := line.sign == '-' && (language == "yaml" || language == "yml")
			needsDiffMarkers = needsDiffMarkers || isItem || !bytes.HasPrefix(line.text, []byte{line.sign})
			diff = appendDiffLine(diff, line.sign, line.text)
		case len(line.newText) < len(line.text):
			needsDiffMarkers = true
			diff = appendDiffLine(appendDiffLine(diff, '-', line.oldText), '+', line.newText)
		default:
			diff = appendDiffLine(diff, ' ', line.text)
		}
	}
	if needsDiffMarkers {
		l.Text = diff
	}
	return needsDiffMarkers
}

func appendDiffLine(diff []byte, sign byte, text []byte) []byte {
	if sign == ' ' && len(text) == 0 {
		return append(diff, '\n')
	}
	return append(append(append(diff, sign), text...), '\n')
}

// applyLineChanges applies l.changedRanges to text, the line at offset start, and discards the ranges that end before
// start.
func (l *CodeText) applyLineChanges(text []byte, start int) diffLine {
	for len(l.changedRanges) > 0 && l.changedRanges[0].end <= start {
		l.changedRanges = l.changedRanges[1:]
	}
	line := diffLine{text: text}
	copiedEnd := 0
	for _, c := range l.changedRanges {
		if c.start > start+len(text) {
			break
		}
		from := max(c.start-start, 0)
		to := min(c.end-start, len(text))
		if (to > from || len(text) == 0) && copiedEnd == 0 &&
			len(bytes.TrimSpace(text[:from]))+len(bytes.TrimSpace(text[to:])) == 0 {
			return diffLine{text: text, sign: c.sign}
		}
		if !c.isUnambiguous {
			continue
		}
		line.oldText = append(line.oldText, text[copiedEnd:from]...)
		line.newText = append(line.newText, text[copiedEnd:from]...)
		copiedEnd = to
		if c.sign == '-' {
			line.oldText = append(line.oldText, text[from:to]...)
		} else {
			line.newText = append(line.newText, text[from:to]...)
		}
	}
	line.oldText = append(line.oldText, text[copiedEnd:]...)
	line.newText = append(line.newText, text[copiedEnd:]...)
	return line
}
