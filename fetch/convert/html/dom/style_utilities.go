package dom

import "strings"

// spacingStepUnit is the key in pixelsByUnit for the numbers in spacing utilities, such as ml-2.
const spacingStepUnit = "step"

// propertiesByUtility maps the name of a Tailwind or Bootstrap utility class, without its value, to the CSS property that
// it sets.
var propertiesByUtility = map[string]string{
	"h": "height", "max-h": "max-height", "min-h": "min-height", "size": "height", "w": "width", "max-w": "max-width",
	"min-w":    "min-width",
	"overflow": "overflow", "overflow-y": "overflow", "opacity": "opacity", "scale": "scale", "scale-x": "scale",
	"scale-y": "scale", "left": "left", "top": "top", "start": "left", "indent": "text-indent", "translate-x": "translate",
	"translate-y": "translate", "pt": "padding-top", "pb": "padding-bottom", "align": "vertical-align", "float": "float",
	"ml": "margin-left", "ms": "margin-left", "pl": "margin-left", "ps": "margin-left", "mx": "margin-inline",
	"mr": "margin-right", "me": "margin-right", "pr": "margin-right", "pe": "margin-right", "px": "margin-inline",
}

// flagsByClass lists the class names whose meaning is the same on most sites.
var flagsByClass = map[string]StyleFlag{
	"flex-1":           flexGrowth,
	"flex-auto":        flexGrowth,
	"grow":             flexGrowth,
	"flex-grow":        flexGrowth,
	"bg-clip-text":     paintedGlyphs,
	"flex-col":         stackedChildren,
	"flex-column":      stackedChildren,
	"inline-block":     inlineBox,
	"inline-flex":      inlineBox,
	"d-block":          SpaceBefore | SpaceAfter,
	"border-t":         horizontalLine,
	"border-b":         horizontalLine,
	"relative":         relativePosition,
	"text-transparent": transparentFill,
	"text-xs":          smallFont,
	"sup":              raisedBaseline,
	"super":            raisedBaseline,
	"superscript":      superscriptAlignment,
	"sub":              loweredBaseline,
	"subscript":        subscriptAlignment,
	"transition":       opacityTransition, "transition-all": opacityTransition, "transition-opacity": opacityTransition,
	"sm:hidden": hiddenOnDesktop,
	"md:hidden": hiddenOnDesktop,
	"lg:hidden": hiddenOnDesktop,
	"d-sm-none": hiddenOnDesktop,
	"d-md-none": hiddenOnDesktop,
	"d-lg-none": hiddenOnDesktop,
}

// addUtilityClass adds the effect of the class name to s, if it is a utility class. The style sheet that defines such a
// class is usually external, but the name specifies the declaration.
func (s *declaredStyle) addUtilityClass(name string) {
	name = strings.Trim(name, "!")
	s.flags |= flagsByClass[name]
	prefix, _, _ := strings.Cut(name, "[")
	if variantEnd := strings.LastIndexByte(name, ':'); variantEnd >= 0 && strings.ContainsAny(prefix, ":-") {
		// A class with a variant, such as md:h-auto, may show the element at another size or in another state.
		var variantStyle declaredStyle
		variantStyle.addDeclaration(parseUtilityClass(name[variantEnd+1:]))
		s.clearedFlags |= variantStyle.clearedFlags
		return
	}
	s.addDeclaration(parseUtilityClass(name))
	s.addFlagsIf(HasAnyPrefix(name, "space-x-", "divide-x"), flexDisplay)
	s.addFlagsIf(strings.HasPrefix(name, "aspect-"), percentPadding)
}

// parseUtilityClass returns the declaration of name, such as h-0, -left-[9999px] or [display:none], or two empty strings.
func parseUtilityClass(name string) (property, value string) {
	name, isNegative := strings.CutPrefix(name, "-")
	name = strings.TrimPrefix(name, "tw-")
	utility, value, isArbitrary := strings.Cut(strings.TrimSuffix(name, "]"), "[")
	if isArbitrary && utility == "" {
		property, value, _ = strings.Cut(value, ":")
		return property, value
	}
	valueStart := strings.LastIndexByte(utility, '-') + 1
	if !isArbitrary {
		value = utility[valueStart:]
	}
	utility = utility[:max(valueStart-1, 0)]
	property = propertiesByUtility[utility]
	switch {
	case isArbitrary && utility == "text" && HasAnyPrefix(value, "#", "rgb"):
		return "color", strings.ToLower(value)
	case isArbitrary && utility == "text":
		return "font-size", value
	case property == "" || value == "":
		return "", ""
	case isArbitrary:
	case value == "px":
		value = "1px"
	case property == "opacity" || property == "scale":
		value += "%"
	case IsDigit(value[0]):
		value += spacingStepUnit
	}
	if isNegative {
		value = "-" + value
	}
	return property, value
}
