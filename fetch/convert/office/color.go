package office

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// minContrast is the minimum difference in a color channel, out of 255, at which text is visible on its background.
const minContrast = 20

// color is an RGB color. The zero value is unspecified, and inherits from the enclosing element.
type color struct {
	rgb   uint32
	state colorState
}

type colorState uint8

const (
	unspecifiedColor colorState = iota
	knownColor
	unresolvedColor // an automatic color, a gradient, a pattern or an image
)

var (
	white        = color{0xFFFFFF, knownColor}
	black        = color{0x000000, knownColor}
	unknownColor = color{state: unresolvedColor}
)

// parseHexColor parses hex as RRGGBB or AARRGGBB. It returns unknownColor for any other value.
func parseHexColor(hex string) color {
	value, err := strconv.ParseUint(hex, 16, 32)
	if err != nil || len(hex) < len("RRGGBB") {
		return unknownColor
	}
	return color{uint32(value) & 0xFFFFFF, knownColor}
}

// lacksContrastWith reports whether c and background are both known, and differ by less than minContrast in each
// channel.
func (c color) lacksContrastWith(background color) bool {
	if c.state != knownColor || background.state != knownColor {
		return false
	}
	for shift := 0; shift < 24; shift += 8 {
		a, b := uint8(c.rgb>>shift), uint8(background.rgb>>shift)
		if max(a, b)-min(a, b) >= minContrast {
			return false
		}
	}
	return true
}

// parseNamedColor returns the color for name if it is "white" or "black", or else unknownColor.
func parseNamedColor(name string) color {
	return cmp.Or(map[string]color{"white": white, "black": black}[name], unknownColor)
}

// adjustLightness returns c with its HSL lightness, from 0 to 1, multiplied by scale and increased by offset.
func (c color) adjustLightness(scale, offset float64) color {
	if c.state != knownColor || scale == 1 && offset == 0 {
		return c
	}
	channels := []float64{float64(c.rgb>>16) / 255, float64(c.rgb>>8&0xFF) / 255, float64(c.rgb&0xFF) / 255}
	lightness := (slices.Min(channels) + slices.Max(channels)) / 2
	newLightness := min(max(lightness*scale+offset, 0), 1)
	chromaScale := 0.0
	if lightness > 0 && lightness < 1 {
		chromaScale = min(newLightness, 1-newLightness) / min(lightness, 1-lightness)
	}
	adjusted := color{state: knownColor}
	for _, channel := range channels {
		adjusted.rgb = adjusted.rgb<<8 | uint32(math.Round(255*max(newLightness+(channel-lightness)*chromaScale, 0)))
	}
	return adjusted
}
