package dom

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/symbols"
)

// maxInferredScriptBytes is the maximum length of a superscript or subscript whose style is also used for badges.
const maxInferredScriptBytes = 4

func (s *declaredStyle) addTypography(property, value string) {
	switch property {
	case "font-size":
		s.addFontSize(value)
	case "font":
		s.addFontShorthand(value)
	case "font-family":
		s.flags |= ownFontFamily
		s.addFlagsIf(strings.Contains(value, "monospace"), monospaceFont)
		s.symbolFont = findSymbolFont(value)
	case "vertical-align", "font-variant-position":
		s.addFlagsIf(value == "super", superscriptAlignment)
		s.addFlagsIf(value == "sub", subscriptAlignment)
		s.addFlagsIf(value == "top" || value == "text-top", topAlignment)
		s.addFlagsIf(parsePixels(value) >= minScriptPixels, raisedBaseline)
		s.addFlagsIf(parsePixels(value) <= -minScriptPixels, loweredBaseline)
	case "position":
		s.addFlagsIf(value == "relative", relativePosition)
	case "top", "bottom":
		downwardPixels := parsePixels(value)
		if property == "bottom" {
			downwardPixels = -downwardPixels
		}
		s.addFlagsIf(downwardPixels <= -minScriptPixels, upwardOffset)
		s.addFlagsIf(downwardPixels >= minScriptPixels, downwardOffset)
	case "text-decoration", "text-decoration-line":
		s.addFlagsIf(strings.Contains(value, "line-through"), lineThrough)
		s.addFlagsIf(ContainsAny(value, "underline", "overline"), horizontalLine)
		s.addFlagsIf(strings.Contains(value, "overline") && !strings.Contains(value, "underline"), overline)
	}
}

func (s *declaredStyle) addFontSize(size string) {
	pixels := parsePixels(size)
	s.setHidingFlag(tinyFont, pixels >= 0 && pixels <= maxInvisibleFontPixels && !strings.HasSuffix(size, "rem") ||
		IsNumberInRange(size, 0, maxInvisibleRems))
	s.addFlagsIf(pixels <= maxSmallFontPixels || strings.Contains(size, "small"), smallFont)
}

// addFontShorthand adds the size and the font family in value, such as "bold 12pt/1.2 symbol", to s.
func (s *declaredStyle) addFontShorthand(value string) {
	for rest := value; rest != ""; {
		var word string
		word, rest, _ = strings.Cut(rest, " ")
		size, _, _ := strings.Cut(word, "/")
		if number, unit := parseDimension(size); number == 0 || unit != "" {
			s.addFontSize(size)
			s.addDeclaration("font-family", rest)
			return
		}
	}
}

// findSymbolFont returns the first name in families, a lower-case comma-separated list, if it is a symbol font, or else "".
func findSymbolFont(families string) string {
	name, _, _ := strings.Cut(families, ",")
	name = strings.Trim(name, " \t\r\n\"'")
	if !HasAnyPrefix(name, "symbol", "wingdings", "webdings") || symbols.LookupFont(name) == nil {
		return ""
	}
	return name
}

// applyTypography changes the tag of n to sup or sub if its style raises or lowers it. If n sets a font, it sets
// d.symbolFont to symbolFont, which applies until addNode has created the descendants of n.
func (d *Document) applyTypography(n *Node, symbolFont string) {
	if n.HasStyle(ownFontFamily) && (symbolFont == "" || !n.IsBlock || n.Tag == atom.Td) {
		d.symbolFont = symbolFont
	}
	if n.Tag != atom.Span && n.Tag != atom.Small && n.Tag != atom.Font {
		return
	}
	isShort := hasOnlyText(n) && len(n.FirstChild.Data) <= maxInferredScriptBytes
	isRelative := n.HasStyle(relativePosition)
	isRaised := n.HasStyle(raisedBaseline) || isRelative && n.HasStyle(upwardOffset) ||
		n.HasStyle(topAlignment) && (n.HasStyle(smallFont) || n.Tag == atom.Small)
	isLowered := n.HasStyle(loweredBaseline) || isRelative && n.HasStyle(downwardOffset)
	switch {
	case n.HasStyle(superscriptAlignment), isShort && isRaised:
		n.Tag = atom.Sup
	case n.HasStyle(subscriptAlignment), isShort && isLowered:
		n.Tag = atom.Sub
	}
}

// decodeSymbols converts the text node n from d.symbolFont to Unicode, if that is set.
func (d *Document) decodeSymbols(n *Node) {
	if d.symbolFont != "" {
		n.Data = symbols.LookupFont(d.symbolFont).Decode(strings.ReplaceAll(n.Data, "\u00a0", " "))
	}
}

// isPageNumber reports whether n is the number of a printed page: it has the role of a page break, or a class that names
// a page number and is followed by text.
func isPageNumber(n *Node) bool {
	const maxLabelChars = len("[Pagexxxviii]")
	if n.CharCount == 0 || n.CharCount > maxLabelChars || len(n.Attr) == 0 { // an unclosed marker contains later text
		return false
	}
	if strings.HasSuffix(n.FirstAttribute("role", "epub:type"), "pagebreak") {
		return true
	}
	return n.Tag == atom.Span && n.Next != nil && n.Next.IsText() && n.Next.CharCount > 0 && strings.Contains(n.Class, "page") &&
		ContainsAny(normalizeWithoutSpaces(n.Class), "pagenum", "pageno", "pagebreak")
}
