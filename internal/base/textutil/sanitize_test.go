package textutil

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestSanitizeLineRemovesControlCharacters(t *testing.T) {
	actual := SanitizeLine("a\x1b[2Jb\r\n\tc\u202ed\U000E0041\u009b é\xff")
	if expected := "a[2Jb cd é\ufffd"; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestFenceIsMinimalAndSafe(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		code := rapid.StringOf(rapid.SampledFrom([]rune("```a\n"))).Draw(t, "code")
		fence := BuildCodeFence(code)
		if strings.Contains(code, fence) || len(fence) > 3 && !strings.Contains(code, fence[1:]) {
			t.Fatalf("fence %q", fence)
		}
	})
}

func TestTruncateCountsCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.String().Draw(t, "s")
		n := rapid.IntRange(1, 20).Draw(t, "n")
		if actual, expected := utf8.RuneCountInString(Truncate(s, n)), min(n, utf8.RuneCountInString(s)); actual != expected {
			t.Fatalf("got %d characters, expected %d", actual, expected)
		}
	})
}
