package pdftext

import (
	"math"
	"slices"
	"unicode"
	"unicode/utf8"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/base/textutil"
)

// narrowLetters and wideLetters differ in width in every proportional font.
const narrowLetters, wideLetters = "iljtrfI", "mwMWaeonudhpE"

const (
	// In a monospaced font, the median and the minimum width of narrowLetters are at least minMedianWidthRatio and
	// minWidthRatio times the median width of wideLetters.
	minMedianWidthRatio = 0.93
	minWidthRatio       = 0.8
	minWidthSamples     = 2
	// maxFontSizeRatio is the maximum ratio between a valid font size and the height of a character.
	maxFontSizeRatio = 4
)

// font is a typeface with the character widths that have been measured in the text.
type font struct {
	layout.Font
	widths [utf8.RuneSelf]float32 // the width of each ASCII character in ems, or 0 if it is unknown
}

var (
	monospacedNamePattern = textutil.LazyRegexp(`(?i)courier|mono(?:[^t]|$)|consol|menlo|monaco|typewriter|code` +
		`|(?:^|\+)(?:cm|sf|ec|tx|t1x)(?:sl|i|s|b)?tt`)
	boldNamePattern = textutil.LazyRegexp(`(?i)bold|black|heavy|demi|medi$|(?:^|\+)(?:cm|sf|ec)(?:ss)?bx?(?:ti|sl)?\d`)
)

// setStyle sets the Font, Size and Rotated fields of word, which consists of chars.
func (p *pageExtractor) setStyle(word *layout.Word, chars []char) {
	// A leading bracket or quotation mark is often in the font of the surrounding text.
	isLetterOrDigit := func(c char) bool { return unicode.IsLetter(c.code) || unicode.IsDigit(c.code) }
	chars = chars[max(slices.IndexFunc(chars, isLetterOrDigit), 0):]
	height := chars[0].Height()
	style := p.readObjectStyle(chars[0].index)
	size, isRotated := style.size, style.isRotated
	// A bitmap font has an arbitrary scale, so its size is taken from the character height.
	if !isRotated && (size <= height/maxFontSizeRatio || size >= height*maxFontSizeRatio) {
		size = height
	}
	word.FontSize = max(size, 1)
	word.IsRotated = isRotated
	if !isRotated && style.hasFontName {
		style.font.recordWidths(chars, word.FontSize)
	}
	word.Font = &style.font.Font
}

// objectStyle contains the properties that all characters of a text object share.
type objectStyle struct {
	object                 engine.Object
	font                   *font
	size                   float32
	isRotated, hasFontName bool
}

// readObjectStyle returns the style of the text object that draws the character at index.
func (p *pageExtractor) readObjectStyle(index int) objectStyle {
	object := p.text.FindObject(index)
	if object == p.lastStyle.object {
		return p.lastStyle
	}
	name := p.text.ReadFontName(index)
	f := p.fontsByName[name]
	if f == nil {
		f = &font{}
		f.IsBold = boldNamePattern().MatchString(name)
		f.IsMonospaced = monospacedNamePattern().MatchString(name)
		p.fontsByName[name] = f
	}
	size, isRotated := p.readFontSize(index)
	p.lastStyle = objectStyle{object: object, font: f, size: size, isRotated: isRotated, hasFontName: name != ""}
	return p.lastStyle
}

// readFontSize returns the font size of the character at index, scaled by its matrix.
func (p *pageExtractor) readFontSize(index int) (size float32, isRotated bool) {
	nominalSize, transform := p.text.ReadFontSize(index)
	m := matrix(transform).multiply(p.toUpright)
	size = float32(math.Abs(nominalSize) * math.Hypot(float64(m.C), float64(m.D)))
	return size, math.Abs(float64(m.B)) > math.Abs(float64(m.A))
}

func (f *font) recordWidths(chars []char, size float32) {
	for _, c := range chars {
		if c.code < utf8.RuneSelf && f.widths[c.code] == 0 && c.suffix == "" {
			f.widths[c.code] = c.Width() / size
		}
	}
}

// detectMonospaced sets f.Monospaced, regardless of the font's name, if narrowLetters are as wide as wideLetters.
func (f *font) detectMonospaced() {
	listSortedWidths := func(letters string) (widths []float32) {
		for _, r := range letters {
			if width := f.widths[r]; width != 0 {
				widths = append(widths, width)
			}
		}
		slices.Sort(widths)
		return widths
	}
	narrowWidths, wideWidths := listSortedWidths(narrowLetters), listSortedWidths(wideLetters)
	if min(len(narrowWidths), len(wideWidths)) < minWidthSamples {
		return
	}
	narrowMedian, wideMedian := narrowWidths[len(narrowWidths)/2], wideWidths[len(wideWidths)/2]
	if narrowMedian > minMedianWidthRatio*wideMedian && narrowWidths[0] > minWidthRatio*wideMedian {
		f.IsMonospaced = true
	}
}
