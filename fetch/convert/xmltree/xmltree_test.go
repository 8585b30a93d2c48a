package xmltree

import (
	"encoding/xml"
	"fmt"
	"strings"
	"testing"
)

func TestChildFindsTheFirstOfManyWhileStreaming(t *testing.T) {
	t.Parallel()
	source := "<a>" + strings.Repeat("<b/>", 2*maxScannedChildren) + `<c id="1"/><c id="2"/></a>`
	root, err := Stream(t.Context(), strings.NewReader(source), func(n *Node) (bool, error) {
		n.Parent.Child("c") // builds the index before c has been added
		return false, nil
	})
	if id := root.Child("c").Attr("id"); err != nil || id != "1" || root.Child("d") != nil {
		t.Errorf("got the id %q, %v", id, err)
	}
}

func FuzzXHTMLToHTML(f *testing.F) {
	f.Add(`<h:style><![CDATA[a > b {}]]></h:style><h:p title="a:b"/><br/><![CDATA[<b>`)
	f.Fuzz(func(t *testing.T, source string) {
		converted := string(XHTMLToHTML([]byte(source)))
		needsChange := strings.Contains(source, ":") || strings.Contains(source, "/>") || strings.Contains(source, "<![") ||
			strings.Contains(source, "</br>")
		if len(converted) > 5*len(source) || !needsChange && converted != source {
			t.Errorf("got %q", converted)
		}
	})
}

// formatTree returns the name, the attributes, the text and the children of n.
func formatTree(n *Node) string {
	formatted := fmt.Sprintf("%s:%s%q%q", n.Prefix, n.Name, n.attributes, n.text)
	for _, child := range n.Children {
		formatted += "(" + formatTree(child) + ")"
	}
	return formatted
}

// parseWithDecoder returns the tree of source that a strict xml.Decoder parses, or nil.
func parseWithDecoder(source string) *Node {
	decoder := xml.NewDecoder(strings.NewReader(source))
	decoder.Entity = xml.HTMLEntity
	b := treeBuilder{consume: func(*Node) (bool, error) { return false, nil }}
	for b.root == nil {
		token, err := decoder.RawToken()
		switch token := token.(type) {
		case xml.StartElement:
			err = b.openElement(token, 0)
		case xml.EndElement:
			err = b.closeElement(token.Name, 0)
		case xml.CharData:
			b.addText(token)
		case xml.Directive:
			return nil // the decoder accepts any bytes in a declaration
		}
		if err != nil {
			return nil
		}
	}
	return b.root
}

func FuzzStreamMatchesTheStandardDecoder(f *testing.F) {
	f.Add(
		"<?xml version='1.0'?>\r\n<w:a b = '1>&lt;' w:c=\"'\"><!-- <x> --><d/>x&amp;&#65;&#x42;&eacute;\r\n<![CDATA[&lt;<]]></w:a >",
	)
	f.Fuzz(func(t *testing.T, source string) {
		actual, err := Stream(t.Context(), strings.NewReader(source), nil)
		expected := parseWithDecoder(source)
		if expected == nil || strings.Contains(source, "&#00") || strings.Contains(source, "&#x00") { // may exceed maxEntityBytes
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if formatTree(actual) != formatTree(expected) {
			t.Errorf("got %s, expected %s", formatTree(actual), formatTree(expected))
		}
	})
}

func TestStreamReadsTokensAcrossBufferBoundaries(t *testing.T) {
	t.Parallel()
	source := "<a>" + strings.Repeat("<b c='d'>é\r\n<!--x--><![CDATA[y]]></b>", initialBufferBytes) + "</a>"
	root, err := Stream(t.Context(), strings.NewReader(source), nil)
	if err != nil || root.Child("b").Text() != "é\ny" || len(root.Children) != initialBufferBytes {
		t.Fatalf("got the error %v, or the wrong children", err)
	}
	for i, child := range root.Children {
		if formatTree(child) != formatTree(root.Children[0]) {
			t.Fatalf("child %d is %s", i, formatTree(child))
		}
	}
}

func TestStreamAcceptsCommonSyntaxErrors(t *testing.T) {
	t.Parallel()
	const source = `<!DOCTYPE a [<!-- it's --><!ENTITY e "x>">]><a b=1 c>R&D &e; &copy=2` + "\x0b&#1;.</a>"
	const expected = `:a[{{"" "b"} "1"} {{"" "c"} "c"}]"R&D &e; &copy=2  ."`
	if root, err := Stream(t.Context(), strings.NewReader(source), nil); err != nil {
		t.Error(err)
	} else if formatTree(root) != expected {
		t.Errorf("got %s, expected %s", formatTree(root), expected)
	}
}
