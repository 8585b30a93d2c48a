package office

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"webagentd/fetch/convert/xmltree"
)

const (

	// maxInvisibleAlpha is the opacity up to which text is invisible, in thousandths of a percent.
	maxInvisibleAlpha = 5000
)

// isInvisible reports whether shape is hidden, entirely outside s.bounds, or covered. An animation may reveal a shape
// in the last two cases.
func (s *slide) isInvisible(shape *xmltree.Node) bool {
	if isHidden := isHiddenShape(shape); isHidden || s == nil {
		return isHidden
	}
	bounds, ok := s.findBounds(shape)
	isOffSlide := s.bounds.right > 0 && !bounds.overlaps(s.bounds) && !s.hasMotionPath
	return ok && (isOffSlide || !s.hasAnimation && shape.Name != "grpSp" && s.isCovered(shape, bounds))
}

// isCovered reports whether an opaque rectangle that is drawn after shape contains bounds, the area of shape.
func (s *slide) isCovered(shape *xmltree.Node, bounds rectangle) bool {
	shapes, _ := s.listLeafShapes(s.root)
	index := slices.Index(shapes, shape)
	isCover := func(other *xmltree.Node) bool {
		properties := other.Child("spPr")
		isRectangle := properties.Child("prstGeom").Attr("prst") == "rect" && properties.Child("xfrm").Int("rot", 0) == 0
		otherBounds, _ := s.findBounds(other)
		return isRectangle && otherBounds.contains(bounds) && s.isOpaque(other)
	}
	return index >= 0 && slices.ContainsFunc(shapes[index+1:], isCover) && s.canContainText(shape, bounds)
}

// isOpaque reports whether shape has a solid fill, or is a JPEG image without an effect such as transparency.
func (s *slide) isOpaque(shape *xmltree.Node) bool {
	image := shape.Child("blipFill", "blip")
	extension := strings.ToLower(path.Ext(s.slidePart.relationshipsByID[image.PrefixedAttr("embed")].target))
	if extension == ".jpg" || extension == ".jpeg" {
		return !slices.ContainsFunc(image.Children, func(effect *xmltree.Node) bool { return effect.Name != "extLst" })
	}
	return s.parseFill(shape.Child("spPr")).state == knownColor
}

// canContainText reports whether bounds, the area of shape, is large enough for its text at a typical font size. Text that
// does not fit is drawn outside its shape.
func (s *slide) canContainText(shape *xmltree.Node, bounds rectangle) bool {
	const charsPerSlideWidth, lineHeightInChars = 100, 2
	charWidth := s.bounds.width() / charsPerSlideWidth
	lineCount := bounds.height() / (lineHeightInChars * charWidth)
	if shape.Child("txBody", "bodyPr").Attr("wrap") == "none" {
		lineCount = min(lineCount, 1)
	}
	capacity := math.Floor(bounds.width()/charWidth) * lineCount
	return capacity >= float64(max(utf8.RuneCountInString(collectText(shape)), 1))
}

// isIllegible reports whether the text of run, which has properties, is at most maxIllegiblePoints, is transparent, or
// has the color of its background.
func (s *slide) isIllegible(run *xmltree.Node, properties propertyChain) bool {
	if size := findFontPoints(run, properties); size > 0 && size <= maxIllegiblePoints {
		return true
	}
	isDecorated := cmp.Or(properties.findChild("ln").Child("solidFill"), properties.findChild("effectLst").Child("outerShdw"),
		properties.findChild("highlight"), properties.findChild("hlinkClick")) != nil
	if s == nil || isDecorated {
		return false
	}
	var textColor color
	for _, n := range properties {
		alpha := n.Child("solidFill").Find("alpha").Int("val", maxInvisibleAlpha+1)
		if n.Child("noFill") != nil || alpha <= maxInvisibleAlpha {
			return true
		}
		if textColor = s.parseFill(n); n.Name == "fontRef" && len(n.Children) > 0 {
			textColor = s.parseColor(n)
		}
		if textColor.state != unspecifiedColor {
			break
		}
	}
	return textColor.state == knownColor && textColor.lacksContrastWith(s.findBackground(findAncestor(run, "sp", "tc")))
}

// findBackground returns the color behind the text of container, which is a shape, a table cell or nil.
func (s *slide) findBackground(container *xmltree.Node) color {
	background, isCached := s.backgroundsByShape[container]
	switch {
	case isCached:
	case container == nil || len(s.backgroundsByShape) >= maxSlideShapes:
		background = unknownColor
	case container.Name == "tc":
		background = cmp.Or(s.parseFill(container.Child("tcPr")), unknownColor)
	default:
		background = cmp.Or(s.findShapeFill(container), s.findSlideColorBehind(container))
		s.backgroundsByShape[container] = background
	}
	return background
}

func (s *slide) findShapeFill(shape *xmltree.Node) color {
	for _, n := range append([]*xmltree.Node{shape}, s.findInheritedShapes(shape)...) {
		if fill := s.parseFill(n.Child("spPr")); fill.state != unspecifiedColor || n.Child("spPr", "noFill") != nil {
			return fill
		}
		if n.Child("style", "fillRef").Int("idx", 0) != 0 {
			return unknownColor
		}
	}
	return color{}
}

// findSlideColorBehind returns the slide's background color, or unknownColor if anything may be drawn behind shape.
func (s *slide) findSlideColorBehind(shape *xmltree.Node) color {
	bounds, ok := s.findBounds(shape)
	mayBeBehind := func(other *xmltree.Node) bool {
		otherBounds, hasBounds := s.findBounds(other)
		if other == shape || other.Name == "cxnSp" || hasBounds && !otherBounds.overlaps(bounds) {
			return false
		}
		return other.Name != "sp" || s.findShapeFill(other).state != unspecifiedColor
	}
	var background *xmltree.Node
	for _, root := range []*xmltree.Node{s.root, s.layout, s.master} {
		background = cmp.Or(background, root.Child("cSld", "bg"))
		otherShapes, isComplete := s.listLeafShapes(root)
		if !ok || root == nil || !isComplete || slices.ContainsFunc(otherShapes, mayBeBehind) {
			return unknownColor
		}
	}
	const firstBackgroundIndex = 1001 // the index of the first element of the theme's bgFillStyleLst
	switch reference := background.Child("bgRef"); {
	case background == nil:
		return white
	case reference.Int("idx", 0) == firstBackgroundIndex && s.hasPlainThemeBackground():
		return s.parseColor(reference)
	default:
		return cmp.Or(s.parseFill(background.Child("bgPr")), unknownColor)
	}
}

// hasPlainThemeBackground reports whether the first background fill of s.theme is the unmodified color of its reference.
func (s *slide) hasPlainThemeBackground() bool {
	for fill := range s.theme.Child("themeElements", "fmtScheme", "bgFillStyleLst").All("") {
		fillColor := fill.Child("schemeClr")
		return fill.Name == "solidFill" && fillColor.Attr("val") == "phClr" && len(fillColor.Children) == 0
	}
	return false
}
