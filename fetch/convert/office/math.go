package office

import (
	"cmp"
	"strings"

	"webagentd/fetch/convert/symbols"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
)

var texEscaper = strings.NewReplacer("\n", " ", "`", "'", "$", `\$`)

// findRunProperty returns the property name of the math run n, which has one rPr element for math and one for text.
func findRunProperty(n *xmltree.Node, name string) (property *xmltree.Node) {
	for properties := range n.All("rPr") {
		property = cmp.Or(property, properties.Child(name))
	}
	return property
}

// formatTeX converts the Office Math element n to TeX. For an unknown element it returns the text of its children.
func formatTeX(n *xmltree.Node) string {
	if n == nil {
		return ""
	}
	formatChild := func(name string) string { return formatTeX(n.Child(name)) }
	formatGroup := func(prefix, name string) string { return wrapIfNotEmpty(prefix+"{", formatChild(name), "}") }
	getProperty := func(name, defaultValue string) string {
		if value := n.Child(n.Name+"Pr", name); value != nil {
			return textutil.TakePrefix(textutil.SanitizeLine(value.Attr("val")), 1)
		}
		return defaultValue
	}
	joinChildren := func(name, separator string) string {
		var parts []string
		for element := range n.All(name) {
			parts = append(parts, formatTeX(element))
		}
		return strings.Join(parts, separator)
	}
	switch n.Name {
	case "del", "moveFrom":
		return ""
	case "r":
		if isToggleEnabled(findRunProperty(n, "vanish")) {
			return ""
		}
		if isToggleEnabled(findRunProperty(n, "strike")) || isToggleEnabled(findRunProperty(n, "dstrike")) {
			return `\cancel{` + joinChildren("t", "") + "}"
		}
	case "phant":
		if show := n.Child("phantPr", "show"); show != nil && !isToggleEnabled(show) {
			return ""
		}
	case "borderBox":
		for _, name := range []string{"strikeH", "strikeV", "strikeBLTR", "strikeTLBR"} {
			if isToggleEnabled(n.Child("borderBoxPr", name)) {
				return formatGroup(`\cancel`, "e")
			}
		}
	case "t":
		font := symbols.LookupFont(findRunProperty(n.Parent, "rFonts").Attr("ascii"))
		return texEscaper.Replace(font.Decode(n.Text()))
	case "sym":
		return texEscaper.Replace(decodeSymbolElement(n))
	case "f":
		if n.Child("fPr", "type").Attr("val") == "noBar" {
			return "{" + formatChild("num") + ` \atop ` + formatChild("den") + "}"
		}
		return `\frac{` + formatChild("num") + "}{" + formatChild("den") + "}"
	case "sSub", "sSup", "sSubSup":
		return formatChild("e") + formatGroup("_", "sub") + formatGroup("^", "sup")
	case "sPre":
		return "{}" + formatGroup("_", "sub") + formatGroup("^", "sup") + formatChild("e")
	case "limLow":
		return formatChild("e") + formatGroup("_", "lim")
	case "limUpp":
		return formatChild("e") + formatGroup("^", "lim")
	case "rad":
		return `\sqrt` + wrapIfNotEmpty("[", formatChild("deg"), "]") + formatGroup("", "e")
	case "nary":
		return cmp.Or(getProperty("chr", ""), "∫") + formatGroup("_", "sub") + formatGroup("^", "sup") + " " + formatChild("e")
	case "d":
		return getProperty("begChr", "(") + joinChildren("e", getProperty("sepChr", "|")) + getProperty("endChr", ")")
	case "acc":
		return formatChild("e") + getProperty("chr", "\u0302")
	case "bar":
		return formatGroup(`\overline`, "e")
	case "func":
		return formatChild("fName") + " " + formatChild("e")
	case "m":
		return `\begin{matrix}` + joinChildren("mr", ` \\ `) + `\end{matrix}`
	case "mr":
		return joinChildren("e", " & ")
	case "eqArr":
		return joinChildren("e", ` \\ `)
	}
	return joinChildren("", "")
}
