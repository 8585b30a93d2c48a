package docpage

import (
	"fmt"
	"strings"
	"testing"

	"webagentd/internal/research/packages/pkgurl"
)

// FuzzBlocksCiteTheirLines checks that each anchor's line number refers to the source line that contains its text.
func FuzzBlocksCiteTheirLines(f *testing.F) {
	longBody := strings.Repeat("    if (a) {\n      throw new Error('b')\n    }\n\n", 60)
	f.Add("a.ts", "/**\n * Opens.\n *\n * ```js\n * open()\n * ```\n * - one\n */\n"+
		"export function open() {\n"+longBody+"}\nconst x = 1\n")
	f.Add("a.py", "\"\"\"Module.\"\"\"\n\nclass A:\n    r'''First.\n\n    Second.\n    '''\n    def _b(self):\n        pass\n")
	f.Add("a.rs", "//! Crate.\n\n/// Doc.\npub struct A {\n    /// Field.\n    pub b: u8,\n    c: u8,\n}\n")
	f.Add("a.go", "// Package a.\npackage a\n\n// B does.\nfunc B() {\n\t// Inside.\n}\n")
	f.Fuzz(func(t *testing.T, name, text string) {
		lines := strings.Split(text, "\n")
		for _, p := range BuildPages(pkgurl.URL{Scheme: pkgurl.NPM, Name: "a", Path: name}, text) {
			if p.Blocks == nil {
				continue
			}
			for _, anchor := range p.Anchors {
				firstLine, _, _ := strings.Cut(p.Content[anchor.Offset:], "\n")
				var number int
				if _, err := fmt.Sscanf(FormatLines(p.Page, anchor.Offset, anchor.Offset), "L%d", &number); err != nil {
					t.Fatal(err)
				}
				if !strings.Contains(lines[number-1], strings.TrimSpace(firstLine)) {
					t.Errorf("%q cites line %d, which is %q", firstLine, number, lines[number-1])
				}
			}
		}
	})
}

func TestDocstringParametersAreSubsections(t *testing.T) {
	const text = "def open(size, mode):\n    \"\"\"Opens.\n\n    Args:\n        size (int):\n            In bytes.\n\n" +
		"            Or 0.\n" +
		"        mode: How.\n\n    Returns:\n        It.\n    \"\"\"\n"
	const expected = "Args:\n\n## size\n\nsize (int):\n    In bytes.\n\nOr 0.\n\n## mode\n\nmode: How.\n\n# open\n\nReturns:"
	content := BuildPages(pkgurl.URL{Scheme: pkgurl.PyPI, Name: "a", Path: "a.py"}, text)[0].Content
	if !strings.Contains(content, expected) {
		t.Errorf("the page is:\n%s", content)
	}
}

func TestInternalDeclarationsAreOnSeparatePage(t *testing.T) {
	const text = "package a\n\n// Open opens.\nfunc Open() {}\n\n// dial dials.\nfunc dial() {}\n"
	pages := BuildPages(pkgurl.URL{Scheme: pkgurl.Go, Name: "a", Path: "a.go"}, text)
	const expected = "# dial\n\ndial dials.\n\n```go\nfunc dial() {}\n```"
	if len(pages) != 2 || pages[0].IsInternal || !pages[1].IsInternal || pages[1].Content != expected {
		t.Fatalf("the last of %d pages is %+v", len(pages), pages[len(pages)-1].Page)
	}
	if lines := FormatLines(pages[1].Page, len("# dial\n\n"), len(expected)); lines != "L6-L7" {
		t.Errorf("the line range is %s, expected L6-L7", lines)
	}
}
