// Package textutil sanitizes and formats untrusted text for a terminal, a log or Markdown.
package textutil

import (
	"strings"
	"unicode/utf8"
)

// IsControlOrInvisible reports whether r is invisible and can control a terminal or instruct a model: control codes
// other than tab and line feed, bidirectional overrides, and Unicode tag characters.
func IsControlOrInvisible(r rune) bool {
	if r < 0xA0 {
		return r >= 0x7F || r < ' ' && r != '\t' && r != '\n'
	}
	return r >= 0x202A && r <= 0x202E || r >= 0x2066 && r <= 0x2069 || r >= 0xE0000 && r <= 0xE007F
}

// Sanitize removes control and invisible characters from s, and replaces invalid UTF-8.
func Sanitize(s string) string {
	return strings.Map(func(r rune) rune {
		if IsControlOrInvisible(r) {
			return -1
		}
		return r
	}, s)
}

// SanitizeLine sanitizes s and collapses each run of white space, including line breaks, to one space.
func SanitizeLine(s string) string {
	return strings.Join(strings.Fields(Sanitize(s)), " ")
}

// TakePrefix returns the first n characters of s.
func TakePrefix(s string, n int) string {
	for i := range s {
		if n <= 0 {
			return s[:i]
		}
		n--
	}
	return s
}

// Truncate shortens s to at most n characters, ending with an ellipsis if it was longer.
func Truncate(s string, n int) string {
	if len(s) <= n || utf8.RuneCountInString(s) <= n {
		return s
	}
	return TakePrefix(s, n-1) + "…"
}

// BuildCodeFence returns a Markdown code fence that nothing in code can close.
func BuildCodeFence(code string) string {
	fence := "```"
	for rest := code; ; {
		start := strings.Index(rest, fence)
		if start < 0 {
			return fence
		}
		after := strings.TrimLeft(rest[start:], "`")
		fence = strings.Repeat("`", len(rest)-start-len(after)+1)
		rest = after
	}
}

// QuoteShellWord quotes s as one word of a shell command.
func QuoteShellWord(s string) string {
	if s != "" && strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,:/@%") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
