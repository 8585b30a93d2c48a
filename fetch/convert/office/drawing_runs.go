package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/convert/symbols"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/text/markdown"
)

// propertyChain lists the elements that set the properties of a DrawingML run, paragraph or text body, in order of
// precedence.
type propertyChain []*xmltree.Node

func (p propertyChain) appendIfPresent(elements ...*xmltree.Node) propertyChain {
	return slices.DeleteFunc(append(p, elements...), func(n *xmltree.Node) bool { return n == nil })
}

// findWithAttribute returns the first element of p that has the attribute name, or nil.
func (p propertyChain) findWithAttribute(name string) *xmltree.Node {
	return getElementOrZero(p, slices.IndexFunc(p, func(n *xmltree.Node) bool { return n.Attr(name) != "" }))
}

// getAttribute returns the effective value of the attribute name.
func (p propertyChain) getAttribute(name string) string { return p.findWithAttribute(name).Attr(name) }

// getInt returns the effective value of the attribute name, or defaultValue if no element of p has it.
func (p propertyChain) getInt(name string, defaultValue int) int {
	return p.findWithAttribute(name).Int(name, defaultValue)
}

// findChild returns the effective child element with name, or nil.
func (p propertyChain) findChild(name string) *xmltree.Node {
	return getElementOrZero(p, slices.IndexFunc(p, func(n *xmltree.Node) bool { return n.Child(name) != nil })).Child(name)
}

func getLevelElementName(paragraph *xmltree.Node) string {
	return "lvl" + strconv.Itoa(clampListLevel(paragraph.Child("pPr").Int("lvl", 0))+1) + "pPr"
}

// listShapeDefaults returns the default run properties that paragraph and its text body set.
func listShapeDefaults(paragraph *xmltree.Node) propertyChain {
	listStyle := paragraph.Parent.Child("lstStyle", getLevelElementName(paragraph), "defRPr")
	return propertyChain{}.appendIfPresent(paragraph.Child("pPr", "defRPr"), listStyle)
}

// listInheritedDefaults returns the default run properties of paragraph from the style of its shape and from the
// templates of s. A table cell has none, since its table style is not read.
func (s *slide) listInheritedDefaults(paragraph *xmltree.Node) (defaults propertyChain) {
	shape, levelName := paragraph.Parent.Parent, getLevelElementName(paragraph)
	if s == nil || shape.Name != "sp" {
		return nil
	}
	defaults = defaults.appendIfPresent(shape.Child("style", "fontRef"))
	for _, placeholder := range s.findInheritedShapes(shape) {
		listStyle := placeholder.Child("txBody", "lstStyle", levelName, "defRPr")
		defaults = defaults.appendIfPresent(listStyle, placeholder.Child("style", "fontRef"))
	}
	return defaults.appendIfPresent(s.findTextStyle(shape).Child(levelName, "defRPr"))
}

// findTextStyle returns the list style of the master or the presentation from which shape inherits last.
func (s *slide) findTextStyle(shape *xmltree.Node) *xmltree.Node {
	if kind := getMasterPlaceholderType(shape); kind != "" {
		return s.master.Child("txStyles", kind+"Style")
	}
	return s.defaultTextStyle
}

// listParagraphProperties returns the properties of paragraph, and those for its level in its shape and in the
// placeholders that the shape inherits from.
func (s *slide) listParagraphProperties(paragraph *xmltree.Node) propertyChain {
	body, levelName := paragraph.Parent, getLevelElementName(paragraph)
	properties := propertyChain{}.appendIfPresent(paragraph.Child("pPr"), body.Child("lstStyle", levelName))
	for _, placeholder := range s.findInheritedShapes(body.Parent) {
		properties = properties.appendIfPresent(placeholder.Child("txBody", "lstStyle", levelName))
	}
	return properties
}

// findFontPoints returns the font size of run, which has properties, after the autofit scale of its text body.
func findFontPoints(run *xmltree.Node, properties propertyChain) float64 {
	const defaultCentipoints = 1800
	scale := findAncestor(run, "txBody").Child("bodyPr", "normAutofit").Int("fontScale", percentUnits)
	return float64(properties.getInt("sz", defaultCentipoints)) / 100 * float64(scale) / percentUnits
}

// readAsOneLine appends the paragraphs of body to runs, each followed by a space.
func (r drawingReader) readAsOneLine(runs runList, body *xmltree.Node) runList {
	for paragraph := range body.All("p") {
		runs = r.appendRun(r.readRuns(runs, paragraph), " ", runFormat{})
	}
	return runs
}

// readRuns appends the visible content of paragraph to runs.
func (r drawingReader) readRuns(runs runList, paragraph *xmltree.Node) runList {
	var hiddenText strings.Builder
	shapeDefaults, inheritedDefaults := listShapeDefaults(paragraph), r.slide.listInheritedDefaults(paragraph)
	for _, n := range listParagraphContent(paragraph) {
		switch n.Name {
		case "r", "fld":

			localProperties := propertyChain{n.Child("rPr")}.appendIfPresent(shapeDefaults...)
			properties := slices.Concat(localProperties, inheritedDefaults)
			if r.slide.isIllegible(n, properties) {
				hiddenText.WriteString(n.Child("t").Text())
				runs = r.appendRun(runs, " ", runFormat{})
				continue
			}
			format := runFormat{
				style: parseDrawingStyle(localProperties, properties),
				link:  r.getExternalURL(n.Child("rPr", "hlinkClick").PrefixedAttr("id")),
			}
			for part, isStruck := range r.slide.splitAtDrawnStrikes(n) {
				partFormat := format
				if isStruck {
					partFormat.style |= markdown.Strikethrough
				}
				runs = r.appendRun(runs, decodeDrawingText(part, properties), partFormat)
			}
		case "br":
			runs = r.appendRun(runs, "\n", runFormat{})
		case "m":
			runs = r.appendRun(runs, strings.TrimSpace(formatTeX(n.Find("oMath"))), runFormat{kind: mathRun})
		}
	}
	r.writer.OmitHiddenText(hiddenText.String())
	r.hasContent = r.hasContent || len(runs) > 0
	return runs
}

// listParagraphContent returns the children of parent, with each AlternateContent element replaced by its content.
func listParagraphContent(parent *xmltree.Node) (content []*xmltree.Node) {
	for n := range parent.All("") {
		if n.Name == "AlternateContent" {
			content = append(content, listParagraphContent(selectAlternative(n))...)
		} else {
			content = append(content, n)
		}
	}
	return content
}

// parseDrawingStyle returns the style of a run with properties. Emphasis and code are read only from localProperties, the
// elements in its own shape, since those of a template apply to all of its text.
func parseDrawingStyle(localProperties, properties propertyChain) (style markdown.Style) {
	baseline := properties.getInt("baseline", 0)
	isStruck := cmp.Or(properties.getAttribute("strike"), "noStrike") != "noStrike"
	style = setStyle(style, markdown.Bold, isTrueAttribute(localProperties.getAttribute("b")))
	style = setStyle(style, markdown.Italic, isTrueAttribute(localProperties.getAttribute("i")))
	style = setStyle(style, markdown.Monospace, isMonospacedFont(localProperties.findChild("latin").Attr("typeface")))
	style = setStyle(style, markdown.Strikethrough, isStruck)
	style = setStyle(style, markdown.Superscript, baseline > 0)
	return setStyle(style, markdown.Subscript, baseline < 0)
}

// decodeDrawingText maps the symbol font codes in text, a run with properties, to Unicode. The sym font applies only to
// private-use characters.
func decodeDrawingText(text string, properties propertyChain) string {
	text = symbols.LookupFont(properties.findChild("sym").Attr("typeface")).DecodePrivateUse(text)
	return symbols.LookupFont(properties.findChild("latin").Attr("typeface")).Decode(text)
}
