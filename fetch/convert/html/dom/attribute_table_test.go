package dom

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// listAttributes returns one line for each element of tree, with its depth, its name and its sorted attributes.
func listAttributes(tree *html.Node) (lines []string) {
	for n := range tree.Descendants() {
		if n.Type != html.ElementNode {
			continue
		}
		attributes := slices.SortedFunc(slices.Values(n.Attr),
			func(a, b html.Attribute) int { return strings.Compare(a.Key, b.Key) })
		lines = append(lines, fmt.Sprintf("%d %s %q", len(slices.Collect(n.Ancestors())), n.Data, attributes))
	}
	return lines
}

// assertSameAttributes checks that parsing page with an attributeTable gives the elements that html.Parse gives.
func assertSameAttributes(t *testing.T, page []byte) {
	expectedTree, expectedErr := html.Parse(bytes.NewReader(page))
	src := splitSource(page)
	actualTree, actualErr := html.Parse(bytes.NewReader(src.Markup))
	if expectedErr != nil || actualErr != nil {
		t.Fatalf("parsing %q: %v, %v", page, expectedErr, actualErr)
	}
	src.attributes.restoreAttributes(actualTree)
	if actual, expected := listAttributes(actualTree), listAttributes(expectedTree); !slices.Equal(actual, expected) {
		t.Fatalf("%q has the elements %q, expected %q", page, actual, expected)
	}
}

func TestAttributeTableMatchesParser(t *testing.T) {
	t.Parallel()
	tags := []string{"<div", "<SPAN", "<img", "<i", "<p", "<b"}
	tokens := strings.Split(
		` a="1", a="2", B="x y", c='>', d=e, f, @0, g="&amp;", h="&copy=1", n=o/, q=?a&copy=1&b=2, r="&a=1&amp;", s="&nbsp;&copyx=",&, j='&#39;&lt;&#x', K, l = "m", i="",=,",', ,/,é,`+"\n,\r,\f,\x00",
		",",
	)
	random := rand.New(rand.NewPCG(1, 2))
	for range 10_000 {
		var page []byte
		for range 1 + random.IntN(3) {
			page = append(page, tags[random.IntN(len(tags))]+" "...)
			for range random.IntN(5) {
				page = append(page, tokens[random.IntN(len(tokens))]...)
			}
			page = append(page, ">x"...)
		}
		assertSameAttributes(t, page)
	}
}

func TestAttributeTableSkipsScriptState(t *testing.T) {
	t.Parallel()
	value := strings.Repeat("a&quot;", maxScriptStateBytes)
	d, err := Parse([]byte(`<div id=app data-props="`+value+`" data-preloaded="`+value+`">x</div>`), nil, MaxNodes)
	if err != nil {
		t.Fatal(err)
	}
	if actual := d.NodesByID["app"].Attribute("data-props"); actual != "" {
		t.Errorf("data-props has %d bytes, expected 0", len(actual))
	}
	if d.Meta["data-preloaded"] != strings.Repeat(`a"`, maxScriptStateBytes) {
		t.Errorf("data-preloaded was not decoded")
	}
}
