package layout

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	maxLineNumberDigits = 5
	maxLineNumberBytes  = maxLineNumberDigits + len("[]")
)

// numberFormat is the text before and after the digits of a line number.
type numberFormat struct{ prefix, suffix string }

var lineNumberFormats = []numberFormat{
	{"", ""}, {"", "."}, {"", ":"}, {"", ")"}, {"", "|"}, {"(", ")"}, {"[", "]"}, {"L", ""}, {"L", ":"}, {"L.", ""}, {"l.", ""},
}

// splitLineNumber returns the value and the format of text. ok is false unless text has one of lineNumberFormats.
func splitLineNumber(text string) (value int, format numberFormat, ok bool) {
	if len(text) > maxLineNumberBytes {
		return 0, format, false
	}
	start := strings.IndexFunc(text, unicode.IsDigit)
	if start < 0 {
		return 0, format, false
	}
	format = numberFormat{prefix: text[:start], suffix: strings.TrimLeft(text[start:], "0123456789")}
	digits := text[start : len(text)-len(format.suffix)]
	value, err := strconv.Atoi(digits)
	return value, format, err == nil && len(digits) <= maxLineNumberDigits && slices.Contains(lineNumberFormats, format)
}

// parseLineNumber returns the value of w, which must have one of lineNumberFormats.
func parseLineNumber(w Word) int {
	value, _, _ := splitLineNumber(w.Text)
	return value
}

// hasSameFormat reports whether w is a number in the format of lineNumber.
func hasSameFormat(w, lineNumber Word) bool {
	_, format, ok := splitLineNumber(w.Text)
	_, expectedFormat, _ := splitLineNumber(lineNumber.Text)
	return ok && format == expectedFormat
}

// isInteger reports whether w consists of at most maxLineNumberDigits digits.
func isInteger(w Word) bool {
	_, format, ok := splitLineNumber(w.Text)
	return ok && format == numberFormat{}
}
