package dom

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// TestSplitSourcePreservesVisibleText uses html.Parse as the oracle for where a comment, a script or a tag ends.
func TestSplitSourcePreservesVisibleText(t *testing.T) {
	tokens := strings.Split(`<!--,-->,--!>,<!-->,<!--->,--,-,!,>,<,</,<!x,<?x,<![CDATA[,]]>,<!doctype html>,`+
		`<script>,</script>,</SCRIPT ,</script-x>,<script-x>,<style>,</style>,</style2>,<title>,</title>,<textarea>,</textarea>,<xmp>,</xmp>,`+
		`<iframe>,</iframe>,<noframes>,</noframes>,<noembed>,</noembed>,<noscript>,</noscript>,<plaintext>,`+
		`<p>,</p>,<b>,<i ,a=,a=b,=,",',/, ,one,two`, ",")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		page := []byte("<body>")
		for range random.IntN(12) {
			page = append(page, tokens[random.IntN(len(tokens))]...)
		}
		page = append(page, " end"...)
		if actual, expected := parseVisibleText(t, splitSource(page).Markup), parseVisibleText(t, page); actual != expected {
			t.Fatalf("%s has the text %q, expected %q", page, actual, expected)
		}
	}
}

func parseVisibleText(t *testing.T, page []byte) (text string) {
	tree, err := html.ParseWithOptions(bytes.NewReader(page), html.ParseOptionEnableScripting(false))
	if err != nil {
		t.Fatal(err)
	}
	invisibleText := []atom.Atom{atom.Script, atom.Style, atom.Iframe, atom.Noembed, atom.Noframes}
	for n := range tree.Descendants() {
		if n.Type == html.TextNode && !slices.Contains(invisibleText, n.Parent.DataAtom) {
			text += strings.ReplaceAll(n.Data, " ", "")
		}
	}
	return text
}
