package dom

import (
	"encoding/hex"
	"image/color"
	"strconv"
	"strings"

	"golang.org/x/image/colornames"
)

// colorState indicates whether a color is set and whether its value is known.
type colorState uint8

const (
	colorUnset   colorState = iota // no declaration sets it
	colorKnown                     // cssColor.NRGBA is its value
	colorUnknown                   // it is an image, a gradient or a variable, or is set by a rule that is not evaluated
)

// maxIndistinctDifference is the largest difference in each of red, green and blue at which text cannot be read.
const maxIndistinctDifference = 18

// cssColor is the value of a color or background property.
type cssColor struct {
	color.NRGBA
	state colorState
}

// colorPair is the text color and the background of an element or a rule.
type colorPair struct{ text, background cssColor }

var (
	whiteColor       = cssColor{NRGBA: color.NRGBA{R: 255, G: 255, B: 255, A: 255}, state: colorKnown}
	transparentColor = cssColor{state: colorKnown}
	unknownColor     = cssColor{state: colorUnknown}
)

// mergeColors replaces each color of p that is set in overrides.
func (p *colorPair) mergeColors(overrides colorPair) {
	if overrides.text.state != colorUnset {
		p.text = overrides.text
	}
	if overrides.background.state != colorUnset {
		p.background = overrides.background
	}
}

// parseColor parses value, a lower-case CSS color: a name, #hex, rgb(), or an hsl() that is a shade of gray.
func parseColor(value string) cssColor {
	if namedColor, ok := colornames.Map[value]; ok {
		return cssColor{NRGBA: color.NRGBA(namedColor), state: colorKnown}
	}
	switch {
	case value == "transparent":
		return transparentColor
	case value == "", value == "inherit", value == "unset", value == "none", value == "currentcolor":
		return cssColor{}
	case value[0] == '#':
		return parseHexColor(value[1:])
	case HasAnyPrefix(value, "oklch(1 ", "oklch(100% ", "oklab(1 ", "oklab(100% ", "lab(100", "lch(100") &&
		!strings.Contains(value, "/"):
		return whiteColor
	case HasAnyPrefix(value, "rgb", "hsl") && strings.HasSuffix(value, ")"):
		return parseColorFunction(value)
	}
	return unknownColor
}

func parseHexColor(digits string) cssColor {
	if len(digits) <= len("rgba") {
		var expandedDigits []byte
		for i := range len(digits) {
			expandedDigits = append(expandedDigits, digits[i], digits[i])
		}
		digits = string(expandedDigits)
	}
	if len(digits) == len("rrggbb") {
		digits += "ff"
	}
	channels, err := hex.DecodeString(digits)
	if err != nil || len(channels) != len("rgba") {
		return unknownColor
	}
	return cssColor{NRGBA: color.NRGBA{R: channels[0], G: channels[1], B: channels[2], A: channels[3]}, state: colorKnown}
}

func parseColorFunction(value string) cssColor {
	name, argumentList, _ := strings.Cut(strings.TrimSuffix(value, ")"), "(")
	arguments := strings.FieldsFunc(argumentList, func(r rune) bool { return r == ',' || r == ' ' || r == '/' })
	if len(arguments) != len("rgb") && len(arguments) != len("rgba") {
		return unknownColor
	}
	channels := [...]uint8{3: 255}
	for i, argument := range arguments {
		digits, isPercentage := strings.CutSuffix(argument, "%")
		number, err := strconv.ParseFloat(strings.TrimSuffix(digits, "deg"), 64)
		switch {
		case err != nil:
			return unknownColor
		case isPercentage:
			number *= 255.0 / 100
		case i == 3:
			number *= 255
		}
		channels[i] = uint8(min(max(number, 0), 255) + 0.5)
	}
	if name[0] == 'h' {
		saturation, lightness := channels[1], channels[2]
		if saturation != 0 && lightness != 0 && lightness != 255 && channels[3] != 0 {
			return unknownColor
		}
		channels = [...]uint8{lightness, lightness, lightness, channels[3]}
	}
	return cssColor{NRGBA: color.NRGBA{R: channels[0], G: channels[1], B: channels[2], A: channels[3]}, state: colorKnown}
}

// parseBackground parses value as a background color. The result is unset for a transparent color, and unknown for a
// translucent one.
func parseBackground(value string) cssColor {
	switch background := parseColor(value); {
	case background.state != colorKnown || background.A == 255:
		return background
	case background.A == 0:
		return cssColor{}
	}
	return unknownColor
}

// isIndistinct reports whether text in the color c cannot be read on background.
func (c cssColor) isIndistinct(background cssColor) bool {
	if c.state != colorKnown || background.state != colorKnown {
		return false
	}
	difference := func(a, b uint8) int { return int(max(a, b)-min(a, b)) * int(c.A) / 255 }
	maxDifference := max(difference(c.R, background.R), difference(c.G, background.G), difference(c.B, background.B))
	return maxDifference <= maxIndistinctDifference
}
