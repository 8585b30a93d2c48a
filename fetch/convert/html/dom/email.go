package dom

import (
	"encoding/hex"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// ObfuscatedEmailPath is the link target that Cloudflare's email obfuscation inserts. It replaces anything that
// looks like an email address, such as pkg@4.2.1 in a command, with "[email protected]", and a script restores
// it.
const ObfuscatedEmailPath = "/cdn-cgi/l/email-protection#"

// restoreEmail replaces the text of n, whose children are not yet added, with the decoded value of obfuscated.
func (n *Node) restoreEmail(obfuscated string) {
	if text := decodeObfuscatedEmail(obfuscated); text != "" && n.FirstChild != nil && n.FirstChild.Type == html.TextNode {
		n.FirstChild.Data = text
		n.Tag = atom.Span
		n.IsBlock = false
	}
}

// decodeObfuscatedEmail decodes obfuscated, a hexadecimal string in which each byte is XORed with the first byte.
func decodeObfuscatedEmail(obfuscated string) string {
	text, err := hex.DecodeString(obfuscated)
	if err != nil || len(text) < 2 {
		return ""
	}
	for i := 1; i < len(text); i++ {
		text[i] ^= text[0]
	}
	return strings.ToValidUTF8(string(text[1:]), "")
}
