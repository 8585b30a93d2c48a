package dom

import (
	"strings"
	"unicode"
)

func IsLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }
func IsDigit(c byte) bool  { return c >= '0' && c <= '9' }
func IsUpper(c byte) bool  { return c >= 'A' && c <= 'Z' }

func toLowerByte(c byte) byte {
	if IsUpper(c) {
		return c | 0x20
	}
	return c
}

// countNonSpaceBytes counts the bytes of s other than white space. Counting bytes instead of runes weights CJK text
// approximately by its word count.
func countNonSpaceBytes(s string) (n int) {
	for i := 0; i < len(s); i++ {
		if c := s[i]; c == 0xC2 && i+1 < len(s) && s[i+1] == 0xA0 { // a no-break space
			i++
		} else if c > ' ' {
			n++
		}
	}
	return n
}

// NormalizeWords reduces s to its lower-case words, so that texts compare equal despite punctuation.
func NormalizeWords(s string) string {
	var words strings.Builder
	words.Grow(len(s))
	isAfterWord := false
	for _, r := range s {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			isAfterWord = words.Len() > 0
			continue
		}
		if isAfterWord {
			words.WriteByte(' ')
			isAfterWord = false
		}
		words.WriteRune(unicode.ToLower(r))
	}
	return words.String()
}

// IsDigitsOnly reports whether s has only digits and white space.
func IsDigitsOnly(s string) bool {
	return strings.TrimFunc(s, func(r rune) bool { return r >= '0' && r <= '9' || unicode.IsSpace(r) }) == ""
}

func ContainsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}

func HasAnyPrefix(s string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(s, prefix) {
			return true
		}
	}
	return false
}

// ComputeRatio returns part divided by total, or 0 if total is not positive.
func ComputeRatio(part, total int) float64 {
	if total <= 0 {
		return 0
	}
	return float64(part) / float64(total)
}

// IsMajority reports whether part is more than half of total.
func IsMajority(part, total int) bool { return 2*part > total }

// IsMinority reports whether part is less than half of total.
func IsMinority(part, total int) bool { return 2*part < total }

// removeDelimited returns s without each range from opening to closing.
func removeDelimited(s, opening, closing string) string {
	if !strings.Contains(s, opening) {
		return s
	}
	var output strings.Builder
	for s != "" {
		before, rest, _ := strings.Cut(s, opening)
		output.WriteString(before)
		_, s, _ = strings.Cut(rest, closing)
	}
	return output.String()
}
