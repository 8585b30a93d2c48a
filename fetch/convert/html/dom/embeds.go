package dom

import (
	"bytes"
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"
)

// isEmbedScript reports whether the script with the start tag tag inserts content at its position, as a gist's script
// does. precedingMarkup is the markup before tag.
func isEmbedScript(tag, precedingMarkup []byte) bool {
	if !bytes.Contains(tag, []byte("src=")) {
		return false
	}
	text := string(tag)
	if ContainsAny(text, "//gist.", "/gist/", "/gists/", "asciicast", "/snippets/") {
		return true
	}
	isIntroduced := bytes.HasSuffix(bytes.TrimSpace(precedingMarkup), []byte(":</p>"))
	return isIntroduced && !ContainsAny(text, " async", " defer", "module")
}

// markEmbed marks the frame, player or object n as an embed if it has a source, and else hides it. Its
// children are only fallback content.
func (d *Document) markEmbed(n *Node) {
	const maxPixelSize = 2
	isTrackingPixel := IsNumberInRange(n.Attribute("width"), 0, maxPixelSize) ||
		IsNumberInRange(n.Attribute("height"), 0, maxPixelSize)
	source := strings.ToLower(EmbedSource(n))
	isAdOrWidget := ContainsAny(source,
		"/ads/", "//ads.", "doubleclick", "syndication", "/plugins/", "/widgets/", "captcha", "/ns.html", "/comment")
	if isTrackingPixel || isAdOrWidget || n.HasAttribute("autoplay") && n.HasAttribute("loop") ||
		d.URLs.Resolve(source) == "" && n.Attribute("srcdoc") == "" {
		n.markHidden(RuleNotRendered)
		return
	}
	n.Hints |= Embed
}

func EmbedSource(n *Node) string {
	source := cmp.Or(n.Attribute("data-src"), n.Attribute("data-lazy-src"), n.Attribute("src"), n.Attribute("data"))
	for c := n.FirstChild; c != nil && source == ""; c = c.NextSibling {
		if c.DataAtom == atom.Source {
			source = (&Node{Node: c}).Attribute("src")
		}
	}
	return source
}
