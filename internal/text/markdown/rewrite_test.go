package markdown

import (
	"net/url"
	"strings"
	"testing"
)

func TestRewriteResolvesTargetsAndDropsComments(t *testing.T) {
	t.Parallel()
	base, _ := url.Parse("https://a.example/docs/page")
	const unchanged = ""
	for source, expected := range map[string]string{
		`[a](b "title") ![c](/d.png) [e](<f g>)`:     `[a](https://a.example/docs/b "title") ![c](https://a.example/d.png) [e](<https://a.example/docs/f%20g>)`,
		"[a](../Go_(game)) end":                      "[a](https://a.example/Go_(game)) end",
		"[a]: ../b\n[^1]: note\n[c]: is a word":      "[a]: https://a.example/b\n[^1]: note\n[c]: is a word",
		"<Card\n  href=\"/b\">\n\n    [c](d)":        "<Card\n  href=\"https://a.example/b\">\n\n    [c](https://a.example/docs/d)",
		"- item\n\n    [c](d)":                       "- item\n\n    [c](https://a.example/docs/d)",
		"![a](data:image/png;base64,AAAA) b":         "![a]() b",
		"[i]: <data:image/png;base64,AAAA>":          "[i]: <>",
		`<img src='data:image/svg+xml,<svg a="b">'>`: "<img src=''>",
		"a\n\n<!-- b\n```\n-->\n\nc {/* d */}[e](f)": "a\n\nc [e](https://a.example/docs/f)",
		"[//]: # (a)\n\n[comment]: <> (b)\n\nc<span hidden>d</span> <p style='display: none'>e</p>f": "c f",
		`<span aria-hidden="true">a</span> <p class="hidden-xs">b</p>`:                               unchanged,
		"[a](#b) [c](mailto:d@e) f[i](x, y)":                                                         unchanged,
		"`[a](b) <!-- c -->` \\<!-- d":                                                               unchanged,
		"```html\n<!-- a --><a href=\"b\">\n```":                                                     unchanged,
		"Code:\n\n    f[i](x) <!-- a -->":                                                            unchanged,

		"<div>\na `<!-- b -->` \\<!-- c -->\n</div>": "<div>\na `` \\\n</div>",
		"- <details>\n  `<!-- b -->`":                "- <details>\n  ``",
		"<div>\n\n`<!-- b -->`\n\n</div>":            unchanged,
		"<b>a</b> `<!-- b -->`":                      unchanged,
		"<Note>\n`<!-- b -->`\n</Note>":              unchanged,
	} {
		if expected == unchanged {
			expected = source
		}
		if actual := (RewriteOptions{MapTarget: NewTargetResolver(base), DropComments: true}).Apply(source); actual != expected {
			t.Errorf("%q\n got %q\nexpected %q", source, actual, expected)
		}
	}
}

func FuzzRewrite(f *testing.F) {
	f.Add("[a](<b> 'c')\n[d]: e\n<a href=\"f\"> <!-- g -->\n\n```\n`h` {/* i */}")
	f.Fuzz(func(t *testing.T, source string) {
		if actual := (RewriteOptions{MapTarget: func(target string) string { return target }}).Apply(source); actual != source {
			t.Fatalf("a rewrite that changes nothing gave %q", actual)
		}
		actual := RewriteOptions{MapTarget: RemoveDataURL, DropComments: true}.Apply(source)
		if len(actual) > len(source) || strings.Count(actual, "\n") > strings.Count(source, "\n") {
			t.Fatalf("dropping parts gave %q", actual)
		}
	})
}
