package office

import (
	"cmp"
	"strings"
	"unicode/utf8"

	"webagentd/fetch/convert/symbols"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/text/markdown"
)

const (
	// maxStyleDepth is the maximum length of a chain of basedOn references, which may be cyclic.
	maxStyleDepth = 20
	// minScriptOffset is the distance from the baseline, in half points, from which text is a superscript or subscript.
	minScriptOffset = 4
	// maxSubscriptHalfPoints is the largest font size of lowered text that is a subscript. A drop cap is also lowered.
	maxSubscriptHalfPoints = 20
)

// wordStyle contains the effective properties of a paragraph or a run.
type wordStyle struct {
	textStyle                            markdown.Style
	isHidden, isTransparent, isCondensed bool
	asciiFont, nonASCIIFont              string
	privateUseFont                       string // a symbol font that is set only for East Asian or complex scripts
	sizeHalfPoints                       int    // the font size, or 0 if it is unspecified
	color                                color
	highlight, runShading                color

	id                       string
	headingLevel             int
	isTitle, isCode, isQuote bool
	numberingID              string
	listLevel                int // -1 if the numbering definition refers to the style
	leftIndent               int // in twips; 0 if it is unspecified
	paragraphShading         color
	isDropCap                bool

	table       *tableStyle // set for a table style
	cellShading color       // set in the result of tableStyle.resolveCell
}

// styleSheet maps the ID of each named style to its effective properties.
type styleSheet map[string]wordStyle

func readStyleSheet(root *xmltree.Node) styleSheet {
	elements := map[string]*xmltree.Node{}
	var defaultProperties *xmltree.Node
	for n := range root.All("style") {
		elements[n.Attr("styleId")] = n
		if n.Attr("type") == "paragraph" && isTrueAttribute(n.Attr("default")) {
			defaultProperties = n.Child("rPr")
		}
	}
	sheet := styleSheet{}
	defaultStyle := wordStyle{listLevel: -1}
	if textColor := parseWordColor(defaultProperties.Child("color")); textColor.lacksContrastWith(white) {
		defaultStyle.color = textColor
	}
	var resolveStyle func(id string, depth int) wordStyle
	resolveStyle = func(id string, depth int) wordStyle {
		if s, isResolved := sheet[id]; isResolved {
			return s
		}
		// The default style applies to all body text, so its bold or monospaced font is not emphasis or code.
		n := elements[id]
		if n == nil || depth > maxStyleDepth || isTrueAttribute(n.Attr("default")) && n.Attr("type") != "paragraph" {
			return wordStyle{listLevel: -1}
		}
		if isTrueAttribute(n.Attr("default")) {
			sheet[id] = defaultStyle
			return defaultStyle
		}
		s := resolveStyle(n.Child("basedOn").Attr("val"), depth+1)
		s.id = id
		if n.Attr("type") == "table" {
			s.table = newTableStyle(s.table, n, defaultProperties)
		}
		s.applyRunProperties(n.Child("rPr"))
		s.applyParagraphProperties(n.Child("pPr"))
		s.applyName(cmp.Or(n.Child("name").Attr("val"), id))
		sheet[id] = s
		return s
	}
	for n := range root.All("style") {
		resolveStyle(n.Attr("styleId"), 0)
	}
	sheet[""] = defaultStyle // applies to a paragraph without a pStyle element
	return sheet
}

// applyName sets the role of s from name, the name of a built-in style, which is English in every locale.
func (s *wordStyle) applyName(name string) {
	name = strings.ReplaceAll(strings.ToLower(name), " ", "")
	s.isTitle = name == "title"
	switch level, isHeading := strings.CutPrefix(name, "heading"); {
	case s.isTitle:
		s.headingLevel = 1
	case name == "subtitle" || name == "author" || name == "date": // often based on Title
		s.headingLevel = 0
	case isHeading && len(level) == 1 && level[0] >= '1' && level[0] <= '9':
		s.headingLevel = int(level[0] - '0')
	case strings.Contains(name, "quot") || name == "blocktext":
		s.isQuote = true
		s.textStyle &^= markdown.Bold | markdown.Italic
	case name == "code" || name == "sourcecode" || strings.Contains(name, "preformatted") || strings.HasPrefix(name, "verbatim"):
		s.isCode = true
		s.textStyle |= markdown.Monospace
	}
}

func (s *wordStyle) applyParagraphProperties(properties *xmltree.Node) {
	const bodyTextLevel = 9
	switch level := properties.Child("outlineLvl").Int("val", -1); {
	case level >= bodyTextLevel:
		s.headingLevel = 0
	case level >= 0:
		s.headingLevel = level + 1
	}
	if id := properties.Child("numPr", "numId"); id != nil {
		s.numberingID = id.Attr("val")
		s.leftIndent = 0
	}
	if shading := properties.Child("shd"); shading != nil {
		s.paragraphShading = parseShading(shading)
	}
	if dropCap := properties.Child("framePr").Attr("dropCap"); dropCap != "" {
		s.isDropCap = dropCap != "none"
	}
	s.listLevel = properties.Child("numPr", "ilvl").Int("val", s.listLevel)
	s.leftIndent = readLeftIndent(properties, s.leftIndent)
}

func readLeftIndent(properties *xmltree.Node, defaultIndent int) int {
	indent := properties.Child("ind")
	return indent.Int("left", indent.Int("start", defaultIndent))
}

func (s *wordStyle) applyRunProperties(properties *xmltree.Node) {
	for n := range properties.All("") {
		switch n.Name {
		case "b":
			s.textStyle = setStyle(s.textStyle, markdown.Bold, isToggleEnabled(n))
		case "i":
			s.textStyle = setStyle(s.textStyle, markdown.Italic, isToggleEnabled(n))
		case "strike", "dstrike":
			s.textStyle = setStyle(s.textStyle, markdown.Strikethrough,
				isToggleEnabled(properties.Child("strike")) || isToggleEnabled(properties.Child("dstrike")))
		case "vanish":
			s.isHidden = isToggleEnabled(n)
		case "rFonts":
			s.applyFonts(n)
		case "vertAlign":
			s.textStyle = s.textStyle&^scriptStyles | parseVerticalAlignment(n.Attr("val"))
		case "position":
			if offset := n.Int("val", 0); offset >= minScriptOffset {
				s.textStyle = s.textStyle&^scriptStyles | markdown.Superscript
			} else if size := properties.Child("sz"); offset <= -minScriptOffset && size != nil && size.Int("val", 0) <= maxSubscriptHalfPoints {
				s.textStyle = s.textStyle&^scriptStyles | markdown.Subscript
			}
		case "w":
			s.isCondensed = n.Int("val", 100) <= maxIllegibleWidthPercent
		case "textFill":
			s.isTransparent = n.Child("noFill") != nil ||
				n.Child("solidFill").Find("alpha").Int("val", 0) >= minInvisibleTransparency
		case "sz":
			s.sizeHalfPoints = n.Int("val", 0)
		case "color":
			s.color = parseWordColor(n)
		case "highlight":
			s.highlight = parseHighlight(n.Attr("val"))
		case "shd":
			s.runShading = parseShading(n)
		}
	}
	if cmp.Or(properties.Child("outline"), properties.Child("shadow"), properties.Child("textOutline", "solidFill")) != nil {
		s.color = unknownColor // an outline or a shadow is visible on any background
		s.isTransparent = false
	}
}

func (s *wordStyle) applyFonts(fonts *xmltree.Node) {
	// The theme font attribute overrides the explicit font name.
	if name := cmp.Or(fonts.Attr("asciiTheme"), fonts.Attr("ascii")); name != "" {
		s.asciiFont = name
		s.textStyle = setStyle(s.textStyle, markdown.Monospace, isMonospacedFont(name))
	}
	s.nonASCIIFont = cmp.Or(fonts.Attr("hAnsiTheme"), fonts.Attr("hAnsi"), s.nonASCIIFont)
	if name := fonts.Attr("eastAsia"); fonts.Attr("hint") == "eastAsia" && symbols.LookupFont(name) != nil {
		s.nonASCIIFont = name
	}
	for _, name := range []string{fonts.Attr("eastAsia"), fonts.Attr("cs")} {
		if name != "" && symbols.LookupFont(name) != nil {
			s.privateUseFont = name
		}
	}
}

// decodeSymbols returns the characters that Word displays for text in s. They differ from text if s has a symbol font.
func (s *wordStyle) decodeSymbols(text string) string {
	font := symbols.LookupFont(s.asciiFont)
	if font == nil && !strings.ContainsFunc(text, func(r rune) bool { return r > ' ' && r < utf8.RuneSelf }) {
		font = symbols.LookupFont(s.nonASCIIFont)
	}
	if font == nil {
		text = symbols.LookupFont(s.nonASCIIFont).DecodePrivateUse(text)
		return symbols.LookupFont(s.privateUseFont).DecodePrivateUse(text)
	}
	return font.Decode(text)
}

// resolveParagraph returns the style of a paragraph with properties.
func (sheet styleSheet) resolveParagraph(properties *xmltree.Node) wordStyle {
	id := properties.Child("pStyle").Attr("val")
	s, isDefined := sheet[id]
	if !isDefined {
		s.listLevel = -1
		s.applyName(id)
	}
	s.applyParagraphProperties(properties)
	return s
}

// resolveRun returns the style of a run with properties in a paragraph of style s.
func (sheet styleSheet) resolveRun(s wordStyle, properties *xmltree.Node) wordStyle {
	if id := properties.Child("rStyle").Attr("val"); id != "" {
		s.mergeRunStyle(s, sheet[id])
	}
	s.applyRunProperties(properties)
	return s
}

// mergeRunStyle sets the run properties of s to those of inner, which inherits from outer. As in Word, strikethrough
// and hidden text are toggles, so they are off if both styles set them.
func (s *wordStyle) mergeRunStyle(outer, inner wordStyle) {
	if inner.textStyle&scriptStyles != 0 {
		outer.textStyle &^= scriptStyles
	}
	s.textStyle = (outer.textStyle | inner.textStyle) &^ (outer.textStyle & inner.textStyle & markdown.Strikethrough)
	s.isHidden = outer.isHidden != inner.isHidden
	s.isTransparent = outer.isTransparent || inner.isTransparent
	s.isCondensed = outer.isCondensed || inner.isCondensed
	s.asciiFont = cmp.Or(inner.asciiFont, outer.asciiFont)
	s.nonASCIIFont = cmp.Or(inner.nonASCIIFont, outer.nonASCIIFont)
	s.privateUseFont = cmp.Or(inner.privateUseFont, outer.privateUseFont)
	s.sizeHalfPoints = cmp.Or(inner.sizeHalfPoints, outer.sizeHalfPoints)
	s.color = cmp.Or(inner.color, outer.color)
	s.runShading = cmp.Or(inner.runShading, outer.runShading)
}
