package markdown

import "strings"

// Fence is the opening fence of a code block. The zero value means no code block.
type Fence struct {
	Delimiter string // the opening run of backticks or tildes
	prefix    string // the indentation and quote markers of its lines, if it is in a list item or a quote
}

// ParseOpeningFence returns the fence that line opens, or the zero Fence.
func ParseOpeningFence(line string) Fence {
	item := strings.TrimLeft(line, " \t>")
	marker := MeasureListMarker(item)
	rest := item[marker:]
	if !strings.HasPrefix(rest, "```") && !strings.HasPrefix(rest, "~~~") {
		return Fence{}
	}
	info := strings.TrimLeft(rest, rest[:1])
	if rest[0] == '`' && strings.Contains(info, "`") {
		return Fence{}
	}
	fence := Fence{Delimiter: rest[:len(rest)-len(info)]}
	if before := line[:len(line)-len(item)]; marker > 0 || strings.Contains(before, ">") {
		fence.prefix = before + strings.Repeat(" ", marker)
	}
	return fence
}

// IsClosedBy reports whether line closes f.
func (f Fence) IsClosedBy(line string) bool {
	if f.prefix != "" {
		line = strings.TrimLeft(line, " \t>")
	}
	line = strings.TrimSpace(line)
	return strings.HasPrefix(line, f.Delimiter) && strings.Trim(line, f.Delimiter[:1]) == ""
}

// EndsBefore reports whether line is outside the list item or quote that contains f, which ends the code
// block.
func (f Fence) EndsBefore(line string) bool {
	return f.prefix != "" && line != "" && !strings.ContainsAny(line[:1], " \t\r\n>")
}

// MeasureListMarker returns the length of the list marker at the start of line, with its space, or 0.
func MeasureListMarker[T string | []byte](line T) int {
	const maxDigits = 9
	digitCount := 0
	for digitCount < len(line) && digitCount < maxDigits && line[digitCount]-'0' < 10 {
		digitCount++
	}
	if len(line) < digitCount+2 || line[digitCount+1] != ' ' {
		return 0
	}
	if c := line[digitCount]; digitCount == 0 && (c == '-' || c == '*' || c == '+') || digitCount > 0 && (c == '.' || c == ')') {
		return digitCount + 2
	}
	return 0
}
