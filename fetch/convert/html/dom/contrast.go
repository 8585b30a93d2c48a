package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// inheritedColors is the text color and the background in effect at a node.
type inheritedColors struct {
	colorPair
	backgroundOwner *Node // the element that declares the background, or nil for the default of white
}

// setColors records the colors that the attributes and style rules of the element n declare.
func (d *Document) setColors(n *Node, colors colorPair) {
	if colors != (colorPair{}) {
		d.colorsByNode[n] = colors
		n.declaresColor = true
	}
}

// lookupUtilityColors returns the colors that the utility classes of Bootstrap or Tailwind in class set.
func lookupUtilityColors(class string) (colors colorPair) {
	if !ContainsAny(class, "white", "bg", "background", "dark", "inver") {
		return colors
	}
	for name := range strings.FieldsSeq(class) {
		switch {
		case name == "text-white", name == "has-white-color", name == "white-text":
			colors.text = whiteColor
		case name == "bg-white" && colors.background.state == colorUnset:
			colors.background = whiteColor
		case ContainsAny(name, "bg-", "-bg", "background", "dark", "invert", "inverse"):
			colors.background = unknownColor
		}
	}
	return colors
}

// hideIndistinctText hides the text in n and its descendants that has the color of its background.
func (d *Document) hideIndistinctText(n *Node, inherited inheritedColors) {
	if n.declaresColor {
		declaredColors := d.colorsByNode[n]
		inherited.mergeColors(declaredColors)
		if declaredColors.background.state != colorUnset {
			inherited.backgroundOwner = n
		}
		if n.CharCount > 0 && d.isIndistinct(n, inherited) {
			d.hideInheritedColor(n)
		} else if d.hasDefaultColorOnBlack(n, inherited) {
			n.styleFlags |= UncertainHiding
		}
	}
	for c := n.FirstChildNode; c != nil && !n.Hidden; c = c.Next {
		if c.Has(anyColor) && !c.Hidden && !c.Is(Formula) {
			d.hideIndistinctText(c, inherited)
		}
	}
}

// hasDefaultColorOnBlack reports whether n declares a black background in colors, and no evaluated rule sets a text color
// for n or its descendants.
func (d *Document) hasDefaultColorOnBlack(n *Node, colors inheritedColors) bool {
	if d.hasExternalStyles || colors.backgroundOwner != n || colors.text.state != colorUnset || !n.IsSmall() {
		return false
	}
	defaultColor := parseColor("black")
	return defaultColor.isIndistinct(colors.background) && n.Find(func(c *Node) bool { return c.declaresColor }) == nil
}

// isIndistinct reports whether the text of n is certainly unreadable in colors. An external style sheet or a positioned
// image could add a darker background, so the siblings of n must rule that out.
func (d *Document) isIndistinct(n *Node, colors inheritedColors) bool {
	if !colors.text.isIndistinct(colors.background) || n.Has(AnyCodeBlock|AnyImage|anyTopLevelContent) || n.Tag == atom.Body {
		return false
	}
	if colors.backgroundOwner == n && d.colorsByNode[n].text.state == colorKnown {
		return true
	}
	mayHaveOwnBackground := n.Is(Control|Callout|Overlay|Caption) || n.Tag == atom.A || n.Tag == atom.Button ||
		n.Tag == atom.Th ||
		n.CharCount < PhraseChars ||
		ContainsAny(n.Class, "badge", "label", "banner", "hero")
	if d.hasExternalStyles && n.Class != "" && mayHaveOwnBackground {
		return false
	}
	return d.hasReadableSibling(n, colors)
}

// anyTopLevelContent marks an element that is too prominent to be deliberately hidden text.
const anyTopLevelContent = AnyTopHeading | AnyLandmark

// hasReadableSibling reports whether a sibling of n has text in another color on the same background. If so, the actual
// background is colors.background.
func (d *Document) hasReadableSibling(n *Node, colors inheritedColors) bool {
	const (
		maxWrappers = 3
		maxSiblings = 8
	)
	isReadable := func(sibling *Node) bool {
		isPlain := sibling.IsText() || sibling.Class == "" || sibling.Tag == atom.P || !d.hasExternalStyles
		return isPlain && !sibling.Hidden && !sibling.declaresColor && sibling.CharCount-sibling.LinkCharCount >= PhraseChars &&
			(!sibling.Has(anyColor) || CountOwnParagraphChars(sibling) >= PhraseChars && sibling.Tag == atom.P)
	}
	if d.colorsByNode[n].text.state == colorUnset { // n only sets the background, so its siblings have the same text color
		return !d.hasExternalStyles
	}
	for range maxWrappers + 1 {
		previous, next := n.PreviousNonBlank(), n.NextNonBlank()
		for range maxSiblings {
			if previous != nil && isReadable(previous) || next != nil && isReadable(next) {
				return true
			}
			if previous != nil {
				previous = previous.PreviousNonBlank()
			}
			if next != nil {
				next = next.NextNonBlank()
			}
		}
		n = n.Parent
		if n == colors.backgroundOwner || n.Tag == atom.Body || n.Parent == nil {
			return !d.hasExternalStyles && !n.Has(AnyImage|AnyEmbed)
		}
		if n.Has(AnyImage|AnyEmbed) || d.hasExternalStyles && n.Class != "" && n.Tag != atom.P {
			return false
		}
	}
	return false
}

// hideInheritedColor hides the text in n that inherits the color of n. Descendants that declare their own colors remain
// visible.
func (d *Document) hideInheritedColor(n *Node) {
	keepsOwnColor := func(c *Node) bool { return c.declaresColor || d.hasExternalStyles && c.Class != "" && c.IsBlock }
	hasOwnColors := false
	for c := range n.Children() {
		hasOwnColors = hasOwnColors || c.Has(anyColor) || keepsOwnColor(c)
	}
	if !hasOwnColors {
		n.markHidden(RuleIllegible)
		return
	}
	for c := n.FirstChildNode; c != nil; c = c.Next {
		if !c.Hidden && c.CharCount > 0 && !keepsOwnColor(c) {
			d.hideInheritedColor(c)
		}
	}
}
