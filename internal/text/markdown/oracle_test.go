package markdown

import (
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/ast"
	"pgregory.net/rapid"
)

// The tests in this file compare the inline scanners with goldmark, which is too slow on some inputs to replace them.

// drawParagraph returns a random paragraph that consists of tokens.
func drawParagraph(t *rapid.T, tokens ...string) string {
	return "a " + strings.Join(rapid.SliceOfN(rapid.SampledFrom(tokens), 0, 12).Draw(t, "tokens"), "")
}

// listCodeSpans returns the content of each code span that goldmark finds in source.
func listCodeSpans(source string) []string {
	return listNodes(source, func(node ast.Node) string {
		if text, ok := node.(*ast.Text); ok && node.Parent().Kind() == ast.KindCodeSpan {
			return string(text.Value([]byte(source)))
		}
		return ""
	})
}

func TestRewriteMapsEveryLinkOutsideCode(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		source := drawParagraph(t, "[b](u)", "![b](u 't')", "[b]( u )", "[b](\nu)", "[b](<u v>)", "[b](u(v))", `[b](u\))`,
			"`", "``", `\`, " ", "\nb", "\n\n> [r]: u\n\n[r]", "\n\n[s]:\nu\n\n[s]")
		actual := RewriteOptions{MapTarget: func(string) string { return "mapped" }}.Apply(source)
		unmappedTargets := listNodes(actual, func(node ast.Node) string {
			switch node := node.(type) {
			case *ast.Link:
				return strings.TrimPrefix(string(node.Destination), "mapped")
			case *ast.Image:
				return strings.TrimPrefix(string(node.Destination), "mapped")
			}
			return ""
		})
		if len(unmappedTargets) > 0 || !slices.Equal(listCodeSpans(actual), listCodeSpans(source)) {
			t.Fatalf("%q became %q, with the unmapped targets %q", source, actual, unmappedTargets)
		}
	})
}

func TestRewriteDropsEveryCommentOutsideCode(t *testing.T) {
	t.Parallel()
	longText := strings.Repeat("b", 2*maxSpanBytes)
	rapid.Check(t, func(t *rapid.T) {
		source := drawParagraph(t, " <!-- secret --> ", " <!-- `secret\nb --> ", " <!--> ", "`", "``", `\`, " ", "\nb", longText)
		visibleTexts := listNodes(source, func(node ast.Node) string {
			if text, ok := node.(*ast.Text); ok {
				return string(text.Value([]byte(source)))
			}
			return ""
		})
		expectedCount := strings.Count(strings.Join(visibleTexts, ""), "secret")
		actual := RewriteOptions{MapTarget: RemoveDataURL, DropComments: true}.Apply(source)
		if strings.Count(actual, "secret") != expectedCount ||
			strings.Count(actual, longText) != strings.Count(source, longText) {
			t.Fatalf("%q became %q", source, actual)
		}
	})
}

func TestCodeSpanLengthMatchesGoldmark(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		opener := rapid.SampledFrom([]string{"`", "``"}).Draw(t, "opener")
		source := opener + drawParagraph(t, "`", "``", "b", `\`) + "b"
		expected := len(opener)
		listNodes(source, func(node ast.Node) string {
			if node.Kind() == ast.KindCodeSpan && node.PreviousSibling() == nil {
				expected = node.LastChild().(*ast.Text).Segment.Stop + len(opener)
			}
			return ""
		})
		if actual := MeasureCodeSpan(source); actual != expected {
			t.Fatalf("CodeSpanLength(%q) = %d, expected %d", source, actual, expected)
		}
	})
}

func TestFenceMatchesGoldmark(t *testing.T) {
	t.Parallel()
	lineGenerator := rapid.SliceOfN(rapid.SampledFrom([]string{"`", "```", "~~~", "~", "go", " b"}), 1, 3)
	rapid.Check(t, func(t *rapid.T) {
		opening := strings.Join(lineGenerator.Draw(t, "opening"), "")
		closing := strings.Join(lineGenerator.Draw(t, "closing"), "")
		hasKind := func(source string, kind ast.NodeKind) bool {
			return slices.Contains(listNodes(source, func(node ast.Node) string { return node.Kind().String() }), kind.String())
		}
		fence := ParseOpeningFence(opening)
		if isFence := fence.Delimiter != ""; isFence != hasKind(opening, ast.KindFencedCodeBlock) {
			t.Fatalf("ParseOpeningFence(%q) = %v", opening, fence)
		}
		if fence.Delimiter != "" && fence.IsClosedBy(closing) != hasKind(opening+"\n"+closing+"\n# b", ast.KindHeading) {
			t.Fatalf("IsClosedBy(%q) is wrong for the fence %q", closing, opening)
		}
	})
}
