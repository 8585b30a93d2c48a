package present

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"webagentd/internal/base/textutil"
)

// horizontalSpace is the whitespace within a line. This file avoids regular expressions, because it processes every
// printed line.
const horizontalSpace = " \t"

func isReservedLabel(line string) bool {
	label, rest, hasColon := strings.Cut(line, ":")
	switch strings.Trim(label, horizontalSpace+"*_") {
	case "Caveat", "Caveats", "CAVEAT", "CAVEATS", "Console":
		return hasColon
	}
	return hasColon && (label == "Sources" || label == "Searches" || label == "Reads" || label == moreLabel) &&
		strings.Trim(rest, horizontalSpace) == ""
}

func isReservedNote(line string) bool {
	line = strings.TrimLeft(line, horizontalSpace)
	return slices.ContainsFunc(
		[]string{"[Cut ", "[Cut:", "[Question ", "[Untrusted web content", "The evidence is thin:", "No usable evidence"},
		func(note string) bool { return strings.HasPrefix(line, note) })
}

// isNumbered reports whether line starts with a citation number such as "[1] ".
func isNumbered(line string) bool {
	bracketContent, hasBracket := strings.CutPrefix(strings.TrimLeft(line, horizontalSpace), "[")
	afterDigits := strings.TrimLeft(bracketContent, "0123456789")
	return hasBracket && afterDigits != bracketContent &&
		(strings.HasPrefix(afterDigits, "] ") || strings.HasPrefix(afterDigits, "]\t"))
}

func startsWithURL(line string) bool {
	line = strings.ToLower(strings.TrimLeft(line, horizontalSpace))
	return strings.HasPrefix(line, "http://") || strings.HasPrefix(line, "https://")
}

// escapeReservedLines prefixes a backslash to each line of text that has the form of a generated label, note, citation
// or page header. Markdown does not display the backslash.
func escapeReservedLines(text string) string {
	lines := strings.Split(normalizeLineBreaks(text), "\n")
	for i, line := range lines {
		switch normalizedLine := normalizeLine(line); {
		case isReservedLabel(normalizedLine):
			lines[i] = strings.Replace(normalizedLine, ":", `\:`, 1)
		case isReservedNote(normalizedLine),
			isNumbered(normalizedLine) && (nextLineIsURL(lines[i+1:]) || isRepeatCitation(normalizedLine)),
			normalizedLine == "---" && startsWithPageHeader(lines[i+1:]):
			lines[i] = `\` + strings.TrimSpace(normalizedLine)
		}
	}
	return strings.Join(lines, "\n")
}

// normalizeLineBreaks sanitizes text and converts Unicode line separators to line feeds.
func normalizeLineBreaks(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(textutil.Sanitize(text), "\u2028", "\n"), "\u2029", "\n")
}

// normalizeLine applies NFKC to line and removes format characters, which could disguise it.
func normalizeLine(line string) string {
	return strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, norm.NFKC.String(line))
}

func nextLineIsURL(followingLines []string) bool {
	return len(followingLines) > 0 && startsWithURL(normalizeLine(followingLines[0]))
}

// isRepeatCitation reports whether the numbered line has the form "[1] > Section".
func isRepeatCitation(line string) bool {
	_, rest, _ := strings.Cut(line, "]")
	return strings.HasPrefix(strings.TrimLeft(rest, horizontalSpace), ">")
}

// startsWithPageHeader reports whether lines start like FormatFetch's output: a URL, optionally after a title.
func startsWithPageHeader(lines []string) bool {
	for _, isSkipped := range []func(string) bool{
		func(line string) bool { return strings.TrimSpace(line) == "" },
		func(line string) bool { return strings.HasPrefix(line, "# ") },
	} {
		if len(lines) > 0 && isSkipped(lines[0]) {
			lines = lines[1:]
		}
	}
	return nextLineIsURL(lines)
}
