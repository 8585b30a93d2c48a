package symbols

import "testing"

func TestDecode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ font, text, expected string }{
		{"Symbol", "5 mW\uf0a3\uf0b3\uf0b1\uf0e5\uf0f2", "5 μΩ≤≥±∑∫"},
		{"ABCDEF+SymbolMT", "D~\uf0fe", "Δ∼⎭"},
		{"Wingdings-Regular", "JLoxü\uf0fe\uf0a8\uf0e0\uf0f0\uf0ab", "☺☹☐☒✓☑☐→⇨★"},
		{"Wingdings 2", "PR£\uf06a", "✓☑☐①"},
		{"Webdings", "ar!μ", "✓✕[symbol]μ"},
		{"Segoe UI Symbol", "ms", "ms"},
	} {
		if actual := LookupFont(c.font).Decode(c.text); actual != c.expected {
			t.Errorf("%q in %s: got %q, expected %q", c.text, c.font, actual, c.expected)
		}
	}
}
