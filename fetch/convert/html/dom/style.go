package dom

import (
	"math"
	"strconv"
	"strings"
)

// StyleFlag is a set of the effects of CSS declarations that change whether or how text is read.
type StyleFlag uint64

const (
	// Effects that can hide text.
	noDisplay         StyleFlag = 1 << iota
	noDisplayAtWidths           // display: none at the hiddenWidths of the declaredStyle
	noVisibility
	zeroOpacity
	zeroScale
	zeroHeight
	zeroWidth
	offScreenPosition
	tinyFont
	transparentFill
	UncertainHiding // the text may be invisible, but the markup also occurs on visible text

	// Effects that determine whether the previous ones hide text.
	clippedOverflow
	zeroLineHeight   // has the effect of zeroHeight on an element that contains only text
	widePadding      // cancels a negative margin, as in a full-width background
	percentPadding   // gives a box with zeroHeight a height
	flexGrowth       // gives a box with zeroWidth a width
	entranceState    // an animation, a transform or a blur, with which zeroOpacity is the first frame of an entrance
	paintedGlyphs    // an outline or a clipped background, which makes transparentFill visible
	heightTransition // as in an accordion panel
	opacityTransition
	hiddenOnDesktop

	// Layout.
	SpaceBefore // a margin, padding or generated content separates the element from the text before it
	SpaceAfter
	blockDisplay
	inlineBox // display: inline-block and similar values
	flexDisplay
	stackedChildren
	horizontalLine // a top or bottom border, an underline or an overline
	slashBefore    // a slash in generated content
	slashAfter
	preservedWhitespace
	unselectable

	// Typography.
	lineThrough
	overline
	superscriptAlignment
	subscriptAlignment
	raisedBaseline // raised by a length, as icons and badges also are
	loweredBaseline
	upwardOffset // has an effect only with relativePosition
	downwardOffset
	relativePosition
	topAlignment
	smallFont
	ownFontFamily
	monospaceFont
)

// hidingFlags is the set of flags that can hide text.
const hidingFlags = noDisplay | noVisibility | zeroOpacity | zeroScale | zeroHeight | zeroWidth | offScreenPosition |
	tinyFont | transparentFill | noDisplayAtWidths | UncertainHiding

// inlineOnlyFlags is the set of flags that have no effect on how a block element is read.
const inlineOnlyFlags = SpaceBefore | SpaceAfter | blockDisplay | inlineBox | stackedChildren | horizontalLine | overline |
	relativePosition | upwardOffset | downwardOffset | topAlignment | smallFont | ownFontFamily | monospaceFont

// Values up to which text is invisible.
const (
	maxInvisibleFactor     = 0.02 // of opacity, scale or zoom
	maxInvisibleFontPixels = 2
	maxInvisibleRems       = 0.1
	maxOffScreenPixels     = -999
	maxOutsidePercent      = -100
	minOffScreenPixels     = 9000
	minOffScreenViewports  = 100 // in vw
)

const (
	pixelsPerEm = 16
	// maxJoiningPixels is the largest margin or padding that does not separate two words.
	maxJoiningPixels = 2.5
	// minScriptPixels is the smallest vertical offset of a superscript or subscript.
	minScriptPixels = 3
	// maxSmallFontPixels is the largest font size of a superscript or subscript.
	maxSmallFontPixels = 13.5
)

// pixelsByUnit gives the approximate size of each CSS unit on a desktop screen. A percentage is of the font size.
var pixelsByUnit = map[string]float64{
	"": 1, "pt": 4.0 / 3, "em": pixelsPerEm, "rem": pixelsPerEm, "ex": 8, "ch": 8, "%": pixelsPerEm / 100.0,
	"vw": 14, "vh": 10, "cm": 38, "mm": 3.8, "in": 96, spacingStepUnit: 4,
}

// declaredStyle is the effect of a list of CSS declarations.
type declaredStyle struct {
	flags        StyleFlag
	clearedFlags StyleFlag // the hidingFlags whose property has a value that does not hide text
	hiddenWidths widthSet  // valid only with noDisplayAtWidths
	colors       colorPair
	symbolFont   string // the font's name if it draws other characters than the codes in the text
}

// mergeStyle adds the effects of overrides to s.
func (s *declaredStyle) mergeStyle(overrides *declaredStyle) {
	s.flags |= overrides.flags
	if overrides.flags&noDisplayAtWidths != 0 {
		s.hiddenWidths |= overrides.hiddenWidths
		s.addFlagsIf(s.hiddenWidths == allWidths, noDisplay)
	}
	s.colors.mergeColors(overrides.colors)
	if overrides.flags&ownFontFamily != 0 {
		s.symbolFont = overrides.symbolFont
	}
}

// parseStyle returns the effect of declarations, a list of CSS declarations. variables may be nil.
func parseStyle(declarations string, variables *styleVariables) (s declaredStyle) {
	for declaration := range strings.SplitSeq(removeDelimited(declarations, "/*", "*/"), ";") {
		property, value, _ := strings.Cut(decodeEscapedLetters(declaration), ":")
		property = strings.ToLower(strings.TrimSpace(property))
		value, _, _ = strings.Cut(value, "!")
		value = variables.resolveValue(property, strings.TrimSpace(value), declarations)
		s.addDeclaration(property, strings.ToLower(value))
	}
	if s.flags&widePadding != 0 {
		s.flags &^= offScreenPosition
	}
	return s
}

// addFlagsIf adds flags to s if condition is true.
func (s *declaredStyle) addFlagsIf(condition bool, flags StyleFlag) {
	if condition {
		s.flags |= flags
	}
}

// setHidingFlag adds flag to s.flags if isHiding is true, and otherwise to s.clearedFlags.
func (s *declaredStyle) setHidingFlag(flag StyleFlag, isHiding bool) {
	if isHiding {
		s.flags |= flag
	} else {
		s.clearedFlags |= flag
	}
}

// addDeclaration adds the effect of property with value, both in lower case, to s.
func (s *declaredStyle) addDeclaration(property, value string) {
	if value == "" {
		return
	}
	s.addVisibility(property, value)
	s.addColor(property, value)
	s.addLayout(property, value)
	s.addTypography(property, value)
}

func (s *declaredStyle) addVisibility(property, value string) {
	switch property {
	case "display":
		s.setHidingFlag(noDisplay, value == "none")
		s.addFlagsIf(strings.HasPrefix(value, "var(") && strings.HasSuffix(value, "none)"), UncertainHiding)
	case "visibility", "content-visibility":
		s.setHidingFlag(noVisibility, value == "hidden" || value == "collapse")
	case "opacity":
		s.setHidingFlag(zeroOpacity, isInvisibleFactor(value))
	case "scale", "zoom":
		s.setHidingFlag(zeroScale, isInvisibleFactor(value))
	case "height", "max-height":
		s.setHidingFlag(zeroHeight, IsNumberInRange(value, 0, 0) || value == "1px")
	case "min-height":
		if !IsNumberInRange(value, 0, 0) {
			s.clearedFlags |= zeroHeight
		}
	case "line-height":
		s.addFlagsIf(value == "0", zeroLineHeight)
	case "width", "max-width":
		s.setHidingFlag(zeroWidth, IsNumberInRange(value, 0, 0) || value == "1px")
	case "left", "top", "right", "bottom", "inset", "text-indent", "margin-top":
		isFarRight := property == "left" && (parsePixels(value) >= minOffScreenPixels ||
			strings.HasSuffix(value, "vw") && IsNumberInRange(value, minOffScreenViewports, math.MaxFloat64))
		s.addFlagsIf(isOffScreenOffset(value) || isFarRight, offScreenPosition)
		isOutsideParent := strings.HasSuffix(value, "%") && IsNumberInRange(value, -math.MaxFloat64, maxOutsidePercent)
		s.addFlagsIf(isOutsideParent, UncertainHiding)
	case "clip", "clip-path":
		isEmptyShape := HasAnyPrefix(value, "rect(0", "rect(1px", "inset(50%", "inset(100%") &&
			!strings.Contains(value, "auto") ||
			HasAnyPrefix(value, "circle(", "polygon(") && !strings.ContainsAny(value, "123456789")
		s.addFlagsIf(isEmptyShape, offScreenPosition)
	case "overflow", "overflow-y":
		s.addFlagsIf(value == "hidden" || value == "clip", clippedOverflow)
	case "padding", "padding-top", "padding-bottom":
		s.addFlagsIf(strings.Contains(value, "%"), percentPadding)
	case "flex", "flex-grow", "flex-basis", "min-width":
		s.addFlagsIf(value != "none" && !IsNumberInRange(value, 0, 0), flexGrowth)
	case "transform", "translate":
		s.addTransform(value)
	case "filter":
		s.addFlagsIf(ContainsAny(value, "opacity(0)", "opacity(0%)"), zeroOpacity)
		s.addFlagsIf(strings.Contains(value, "blur("), entranceState)
	case "transition", "transition-property":
		s.addFlagsIf(strings.Contains(value, "height"), heightTransition)
		s.addFlagsIf(ContainsAny(value, "opacity", "all") || IsDigit(value[0]) || value[0] == '.', opacityTransition)
	case "will-change":
		s.addFlagsIf(ContainsAny(value, "opacity", "transform"), entranceState)
	case "animation", "animation-name":
		s.addFlagsIf(value != "none", entranceState)
	}
}

// addTransform adds the effect of value, the value of the transform or translate property, to s.
func (s *declaredStyle) addTransform(value string) {
	arguments := strings.TrimSuffix(value[strings.IndexByte(value, '(')+1:], ")")
	isZeroScale := strings.HasPrefix(value, "scale") && isInvisibleFactor(arguments) ||
		HasAnyPrefix(value, "matrix(0,0,0,0", "matrix(0, 0, 0, 0", "rotatex(90deg", "rotatey(90deg")
	s.setHidingFlag(zeroScale, isZeroScale)
	s.addFlagsIf(isOffScreenOffset(arguments), offScreenPosition)
	s.addFlagsIf(value != "none" && !isZeroScale, entranceState)
}

func (s *declaredStyle) addColor(property, value string) {
	switch property {
	case "color", "-webkit-text-fill-color":
		textColor := parseColor(value)
		isTransparent := textColor.state == colorKnown && textColor.A == 0
		if isTransparent {
			textColor = unknownColor
		}
		s.setHidingFlag(transparentFill, isTransparent)
		s.colors.mergeColors(colorPair{text: textColor})
	case "background", "background-color", "background-image":
		if value == "currentcolor" {
			s.colors.background = s.colors.text
		} else if s.colors.background.state != colorUnknown { // an image covers a color
			s.colors.mergeColors(colorPair{background: parseBackground(value)})
		}
	case "text-shadow", "-webkit-text-stroke", "-webkit-text-stroke-width", "background-clip", "-webkit-background-clip",
		"mix-blend-mode":
		if value != "none" {
			s.flags |= paintedGlyphs
			s.colors.background = unknownColor
		}
	}
}

func (s *declaredStyle) addLayout(property, value string) {
	switch property {
	case "display":
		s.addFlagsIf(value == "block" || value == "table-row", blockDisplay)
		s.addFlagsIf(strings.HasSuffix(value, "flex") || strings.HasSuffix(value, "grid"), flexDisplay)
		s.addFlagsIf(strings.HasPrefix(value, "inline-"), inlineBox)
		s.addFlagsIf(value == "inline-grid", stackedChildren)
		s.addFlagsIf(value == "table-cell", SpaceBefore|SpaceAfter)
	case "flex-direction", "flex-flow":
		s.addFlagsIf(value == "column", stackedChildren)
	case "float":
		s.addFlagsIf(value == "left" || value == "right", SpaceBefore|SpaceAfter)
	case "margin-left", "padding-left", "margin-inline-start", "padding-inline-start":
		s.addLeftSpacing(value)
	case "margin-right", "padding-right", "margin-inline-end", "padding-inline-end":
		s.addFlagsIf(isWordGap(value), SpaceAfter)
	case "margin-inline", "padding-inline":
		s.addFlagsIf(isWordGap(value), SpaceBefore|SpaceAfter)
	case "margin", "padding":
		s.addBoxSpacing(value)
	case "border-top", "border-bottom":
		s.addFlagsIf(value != "none" && value != "0", horizontalLine)
	case "user-select", "-webkit-user-select":
		s.addFlagsIf(value == "none", unselectable)
	case "white-space":
		s.addFlagsIf(value == "pre", preservedWhitespace)
	}
}

// addBoxSpacing adds the effect of value, the one to four lengths of the margin or padding property, to s.
func (s *declaredStyle) addBoxSpacing(value string) {
	const rightIndex, leftIndex = 1, 3
	var right, left string
	index := 0
	for length := range strings.FieldsSeq(value) {
		if index <= rightIndex {
			right = length
		}
		if index <= rightIndex || index == leftIndex {
			left = length
		}
		index++
	}
	s.addLeftSpacing(left)
	s.addFlagsIf(isWordGap(right), SpaceAfter)
}

// addLeftSpacing adds the effect of length, the left margin or padding, to s.
func (s *declaredStyle) addLeftSpacing(length string) {
	s.addFlagsIf(isWordGap(length), SpaceBefore)
	s.addFlagsIf(isOffScreenOffset(length), offScreenPosition)
	s.addFlagsIf(parsePixels(length) >= -maxOffScreenPixels, widePadding)
}

// isWordGap reports whether length, a margin or a padding, separates two words.
func isWordGap(length string) bool { return parsePixels(length) > maxJoiningPixels }

// isInvisibleFactor reports whether factor, a number or a percentage, makes text invisible as its opacity or scale.
func isInvisibleFactor(factor string) bool {
	if strings.HasSuffix(factor, "%") {
		return IsNumberInRange(factor, 0, 100*maxInvisibleFactor)
	}
	return IsNumberInRange(factor, 0, maxInvisibleFactor)
}

// isOffScreenOffset reports whether the first length in offsets moves an element off any screen.
func isOffScreenOffset(offsets string) bool {
	offset, _, _ := strings.Cut(strings.TrimPrefix(offsets, "calc("), " ")
	return parsePixels(strings.TrimRight(offset, ",)")) <= maxOffScreenPixels
}

// parsePixels converts the CSS value length to pixels. It returns NaN if length is not a number with a known unit.
func parsePixels(length string) float64 {
	number, unit := parseDimension(length)
	if math.IsNaN(number) || unit == "px" {
		return number
	}
	if pixels, isKnown := pixelsByUnit[unit]; isKnown {
		return number * pixels
	}
	return math.NaN()
}

// parseDimension splits value, such as "1.5em", into its number and its unit. number is NaN if value has none.
func parseDimension(value string) (number float64, unit string) {
	unitStart := 0
	for unitStart < len(value) && (IsDigit(value[unitStart]) || value[unitStart] == '.' || value[unitStart] == '-') {
		unitStart++
	}
	unit = value[unitStart:]
	if unitStart == 0 || strings.ContainsFunc(unit, func(r rune) bool { return r != '%' && (r < 'a' || r > 'z') }) {
		return math.NaN(), ""
	}
	number, err := strconv.ParseFloat(value[:unitStart], 64)
	if err != nil {
		return math.NaN(), ""
	}
	return number, unit
}

// IsNumberInRange reports whether value is a number from low to high, in any unit.
func IsNumberInRange(value string, low, high float64) bool {
	number, _ := parseDimension(value)
	return number >= low && number <= high
}

// hidesBox reports whether the flags f give an element no visible box, other than by its position.
func (f StyleFlag) hidesBox() bool {
	hasZeroSize := f&(zeroHeight|percentPadding) == zeroHeight || f&(zeroWidth|flexGrowth) == zeroWidth
	isCollapsed := hasZeroSize && f&(clippedOverflow|offScreenPosition) == clippedOverflow
	return f&(noDisplay|zeroScale) != 0 || isCollapsed
}
