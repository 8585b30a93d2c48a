package office

import (
	"cmp"
	"slices"

	"webagentd/fetch/convert/xmltree"
)

// percentUnits is the DrawingML value for 100%.
const percentUnits = 100_000

// colorTheme resolves the colors that refer to a document's theme. Its zero value resolves only literal colors.
type colorTheme struct {
	colorScheme *xmltree.Node // the clrScheme element of the theme
	colorMap    *xmltree.Node // the element whose attributes map names such as bg1 to entries of colorScheme
}

// newColorTheme returns the colors of themeRoot, the root element of a theme part. Both arguments may be nil.
func newColorTheme(themeRoot, colorMap *xmltree.Node) colorTheme {
	return colorTheme{themeRoot.Child("themeElements", "clrScheme"), colorMap}
}

// lookupSchemeColor returns the color with name, such as accent1 or bg1, or unknownColor if t does not define it.
func (t colorTheme) lookupSchemeColor(name string) color {
	entry := t.colorScheme.Child(cmp.Or(t.colorMap.Attr(name), name))
	return parseHexColor(cmp.Or(entry.Child("sysClr").Attr("lastClr"), entry.Child("srgbClr").Attr("val")))
}

// parseFill returns the color of the fill element among the children of properties.
func (t colorTheme) parseFill(properties *xmltree.Node) color {
	for fill := range properties.All("") {
		switch fill.Name {
		case "solidFill":
			return t.parseColor(fill)
		case "gradFill", "blipFill", "pattFill", "grpFill":
			return unknownColor
		}
	}
	return color{}
}

// parseColor returns the color that is the only child of parent. It returns unknownColor if that element has a modifier
// other than lumMod and lumOff.
func (t colorTheme) parseColor(parent *xmltree.Node) color {
	if parent == nil || len(parent.Children) != 1 {
		return unknownColor
	}
	n := parent.Children[0]
	isUnsupported := func(modifier *xmltree.Node) bool { return modifier.Name != "lumMod" && modifier.Name != "lumOff" }
	if slices.ContainsFunc(n.Children, isUnsupported) {
		return unknownColor
	}
	var base color
	switch n.Name {
	case "prstClr":
		base = parseNamedColor(n.Attr("val"))
	case "schemeClr":
		base = t.lookupSchemeColor(n.Attr("val"))
	default:
		base = parseHexColor(cmp.Or(n.Attr("lastClr"), n.Attr("val")))
	}
	scale := float64(n.Child("lumMod").Int("val", percentUnits)) / percentUnits
	offset := float64(n.Child("lumOff").Int("val", 0)) / percentUnits
	return base.adjustLightness(scale, offset)
}
