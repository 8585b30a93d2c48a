package render

import (
	"cmp"
	"net/url"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// writeFormula writes n as TeX, and reports whether it could.
func (r *Renderer) writeFormula(n *dom.Node) bool {
	if n.Tag == atom.Script {
		r.writeTeX(n.RawText(), strings.Contains(n.Attribute("type"), "display"))
		return true
	}
	if isTypesetCopy(n) {
		return true
	}
	math := n
	if n.Tag != atom.Math {
		math = n.FindTag(atom.Math)
		if math == nil {
			math = n.Find(func(c *dom.Node) bool { return c.Data == "mjx-math" })
		}
	}
	tex := cmp.Or(n.Attribute("data-math"), n.Attribute("data-tex"), n.Attribute("data-latex"))
	isDisplayMath := n.Is(dom.DisplayBlock) || n.Attribute("display") == "true" || n.IsBlock
	if math != nil {
		isDisplayMath = n.Is(dom.DisplayBlock) || n.Attribute("display") == "true" || math.Attribute("display") == "block"
		tex = cmp.Or(tex, findTeX(math))
	}
	r.addAnchor(n.ID)
	r.writeTeX(tex, isDisplayMath)
	if n.Next != nil && n.Next.IsText() && len(tex) > 0 && strings.HasSuffix(strings.TrimRight(n.RawText(), " \t"), "\n") {
		r.Separate(markdown.Space)
	}
	return tex != ""
}

// isTypesetCopy reports whether n is MathJax 2's rendering of the script that follows it.
func isTypesetCopy(n *dom.Node) bool {
	for range 2 {
		n = n.NextNonBlank()
		if n == nil || !n.Is(dom.Formula) {
			return false
		}
		if n.Tag == atom.Script {
			return true
		}
	}
	return false
}

// findTeX returns the TeX source of the MathML element math, or else a translation of it.
func findTeX(math *dom.Node) string {
	annotation := math.Find(func(c *dom.Node) bool {
		return c.Tag == atom.Annotation && strings.Contains(c.Attribute("encoding"), "tex")
	})
	if annotation != nil {
		return annotation.RawText()
	}
	if tex := math.Attribute("alttext"); tex != "" {
		return tex
	}
	var t texTranslator
	t.writeChildren(math)
	return t.String()
}

func (r *Renderer) writeTeX(tex string, isDisplayMath bool) {
	r.WriteMath(stripTeXComments(tex), isDisplayMath)
}

// stripTeXComments removes the comments in tex, which would extend over the rest of a formula on one line.
func stripTeXComments(tex string) string {
	if !strings.Contains(tex, "%") || !strings.Contains(tex, "\n") {
		return tex
	}
	var output strings.Builder
	for line := range strings.Lines(tex) {
		if at := strings.IndexByte(line, '%'); at == 0 || at > 0 && line[at-1] != '\\' {
			line = line[:at]
		}
		output.WriteString(line)
	}
	return output.String()
}

// writeProse writes the text node n, and any TeX between \( \) or \[ \] in it as a formula.
func (r *Renderer) writeProse(n *dom.Node) {
	text := n.Data
	hasMathClass := strings.Contains(n.Parent.Class, "math")
	for searchOffset := 0; ; {
		start := searchOffset + strings.IndexByte(text[searchOffset:], '\\')
		if start < searchOffset || start+1 == len(text) {
			break
		}
		searchOffset = start + 2
		if text[start+1] != '(' && text[start+1] != '[' {
			continue
		}
		isDisplayMath := text[start+1] == '['
		closer := `\)`
		if isDisplayMath {
			closer = `\]`
		}
		tex, rest, hasCloser := strings.Cut(text[searchOffset:], closer)
		if !hasCloser {
			break
		}
		searchOffset += len(tex)
		if hasMathClass || isLikelyFormula(tex) {
			r.writeText(text[:start])
			r.writeTeX(tex, isDisplayMath)
			text = rest
			searchOffset = 0
		}
	}
	r.writeText(text)
}

// isLikelyFormula reports whether s is TeX, and not a regular expression's group, which has the same delimiters.
func isLikelyFormula(s string) bool {
	return len(s) <= 2 || strings.ContainsAny(s, `\=^_+<>(`) && !dom.ContainsAny(s, ".*", "[^")
}

// findImageTeX returns the TeX source of the formula in image, from its alt text or the URL of a rendering service, or
// "".
func findImageTeX(image *dom.Node) string {
	alt := image.Attribute("alt")
	source := image.Attribute("src")
	if isLikelyTeX(alt) || alt != "" && dom.ContainsAny(image.Class, "latex", "math") {
		return strings.Trim(alt, "$")
	}
	if !strings.Contains(source, "%5C") {
		return ""
	}
	for part := range strings.FieldsFuncSeq(source, func(r rune) bool { return r == '?' || r == '&' || r == '/' }) {
		if name, value, hasName := strings.Cut(part, "="); hasName && !strings.Contains(name, "%") {
			part = value
		}
		if tex, err := url.PathUnescape(part); err == nil && isLikelyTeX(tex) {
			return tex
		}
	}
	return ""
}

func isLikelyTeX(s string) bool {
	return strings.Contains(s, `\`) && !strings.Contains(s, `:\`) &&
		(strings.ContainsAny(s, "{^") || s[0] == '\\' && len(s) > 1 && dom.IsLetter(s[1]))
}
