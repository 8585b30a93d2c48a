package dom

import (
	"strings"
	"testing"
)

// parseStyledElement parses a page with sheet and body, and returns its element with the ID "x".
func parseStyledElement(t *testing.T, sheet, body string) *Node {
	t.Helper()
	d, err := Parse([]byte("<style>"+sheet+"</style><p>Visible text.</p>"+body), nil, MaxNodes)
	if err != nil {
		t.Fatal(err)
	}
	return d.NodesByID["x"]
}

func TestVariableOverLengthLimitIsNotSubstituted(t *testing.T) {
	t.Parallel()
	for length, expected := range map[int]bool{maxVariableBytes: true, maxVariableBytes + 1: false} {
		zero := strings.Repeat("0", length)
		n := parseStyledElement(t, ":root{--v:"+zero+"}#x{opacity:var(--v)}", "<p id=x>Other text.</p>")
		if n.Hidden != expected {
			t.Errorf("with a value of %d bytes, Hidden = %v, expected %v", length, n.Hidden, expected)
		}
	}
}

func TestHidingRuleAppliesAfterStepLimit(t *testing.T) {
	t.Parallel()
	const depth = 400
	sheet := "main div div div div .a{display:none} section .b{display:none}"
	body := strings.Repeat("<div>", depth) + "<p class=a>A</p>" + strings.Repeat("</div>", depth)
	if n := parseStyledElement(t, sheet, body+"<section><p id=x class=b>B</p></section>"); !n.Hidden {
		t.Errorf("the element is visible after %d selector steps", maxSelectorSteps)
	}
}

func FuzzStyleSheet(f *testing.F) {
	f.Add(`@media screen{.a>p:first-child,[b^="c"]{display:var(--d)}}:root{--d:none}`, "a md:h-auto", "font:0/0 a")
	f.Add(`.a{&:is(.b,#c)~*::after{content:"/"}}}{{`, "-left-[9px] [top:", "transform:scale(;margin:0 1em")
	f.Fuzz(func(t *testing.T, sheet, class, style string) {
		page := "<style>" + sheet + `</style><div class="a b"><p b=c id=c class="` + class + `" style="` + style + `">x</p></div>`
		if _, err := Parse([]byte(page), nil, MaxNodes); err != nil {
			t.Skip(err)
		}
	})
}
