package dom

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// FindCodeLanguage returns the language named on the code block n, inside it or on its wrappers, or "".
func FindCodeLanguage(n *Node) string {
	const maxWrappers = 5
	language := ""
	if codeElement := n.Find(func(c *Node) bool { return c.Tag == atom.Code && len(c.Attr) > 0 }); codeElement != nil {
		language = readLanguageAttribute(codeElement)
	}
	if language == "" && n.Has(AnyBlock) {
		language = findTitleBarLanguage(n)
	}
	for depth := 0; n != nil && depth < maxWrappers && language == ""; n, depth = n.Parent, depth+1 {
		language = readLanguageAttribute(n)
		if n.Tag == atom.Tr || n.Tag == atom.Tbody || n.Tag == atom.Td {
			depth-- // a table of a gutter and its code counts as one wrapper
		}
	}
	return sanitizeLanguage(language)
}

// findTitleBarLanguage returns the language named in a title bar inside the code block n, or "".
func findTitleBarLanguage(n *Node) string {
	firstText := n.Find(func(c *Node) bool { return c.IsText() && c.CharCount > 0 })
	if firstText == nil ||
		firstText.Parent.Closest(WrapperDepth, func(a *Node) bool { return a != n && n.Contains(a) && isTitleBar(a) }) == nil {
		return ""
	}
	if name := strings.ToLower(firstText.VisibleText()); isKnownLanguage(name) {
		return name
	}
	return ""
}

// sanitizeLanguage returns language in lower case if it is safe after a fence and is not a placeholder, and else
// "".
func sanitizeLanguage(language string) string {
	const maxLanguageBytes = 24
	language = strings.ToLower(language)
	isInvalid := func(r rune) bool {
		return r > 'z' || !IsLetter(byte(r)) && !IsDigit(byte(r)) && !strings.ContainsRune("+#-_.", r)
	}
	if len(language) > maxLanguageBytes || strings.ContainsFunc(language, isInvalid) ||
		slices.Contains([]string{"none", "default", "plain", "plaintext", "auto", "undefined"}, language) {
		return ""
	}
	return language
}

func readLanguageAttribute(n *Node) string {
	name := n.FirstAttribute("data-language", "data-lang", "data-code-language", "language")
	if name != "" && n.Tag != atom.Body && n.Tag != atom.Html {
		return name
	}
	class := strings.ReplaceAll(n.Class, "brush: ", "brush:")
	unprefixed := ""
	for name := range strings.FieldsSeq(class) {
		for _, prefix := range [...]string{"language-", "lang-", "lang:", "highlight-source-", "highlight-", "brush:", "src-"} {
			if language, ok := strings.CutPrefix(name, prefix); ok && isLanguageClass(n, prefix, language) {
				return strings.TrimSuffix(language, ";")
			}
		}
		if isKnownLanguage(name) {
			unprefixed = name
		}
	}
	if n.Tag == atom.Pre {
		return cmp.Or(unprefixed, n.Attribute("lang"))
	}
	return unprefixed
}

// isLanguageClass reports whether the class prefix+name on n specifies a programming language. It excludes classes such
// as highlight-wrap, and lang-en on a layout element.
func isLanguageClass(n *Node, prefix, name string) bool {
	if prefix == "highlight-" {
		return strings.Contains(n.Class, "notranslate") || isKnownLanguage(name)
	}
	return n.Tag == atom.Pre || n.Tag == atom.Code || len(name) > 2 && !n.Has(AnyHeading) || isKnownLanguage(name)
}

func isKnownLanguage(name string) bool {
	switch name {
	case "bash", "c", "clojure", "cmake", "console", "cpp", "csharp", "css", "dart", "diff", "dockerfile", "elixir", "erlang",
		"go", "graphql", "haskell", "html", "ini", "java", "javascript", "js", "json", "jsx", "julia", "kotlin", "lean",
		"lua", "makefile", "mermaid", "nginx", "ocaml", "perl", "php", "powershell", "py", "python", "r", "ruby", "rust", "scala", "sh",
		"shell", "sql", "swift", "toml", "ts", "tsx", "typescript", "xml", "yaml", "yml", "zig":
		return true
	}
	return false
}
