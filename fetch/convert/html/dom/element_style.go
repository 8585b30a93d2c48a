package dom

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// classInfo is the information that depends only on the value of a class attribute.
type classInfo struct {
	hints        Hint
	utilityStyle declaredStyle
	rules        []*styleRule // the rules whose key is one of the class names
}

// lookupClass returns the information about class, the value of a class attribute.
func (d *Document) lookupClass(class string) *classInfo {
	if info := d.classInfos[class]; info != nil {
		return info
	}
	isPdocDeclaration := class == "attr function" || class == "attr class" || class == "attr variable"
	info := &classInfo{hints: HintIf(isPdocDeclaration, Declaration)}
	for name := range strings.FieldsSeq(class) {
		nameInfo, isKnown := d.classNameInfos[name]
		if !isKnown {
			nameInfo = d.describeClassName(name)
			d.classNameInfos[name] = nameInfo
		}
		if nameInfo == nil {
			continue
		}
		info.hints |= nameInfo.hints
		info.utilityStyle.mergeStyle(&nameInfo.utilityStyle)
		info.utilityStyle.clearedFlags |= nameInfo.utilityStyle.clearedFlags
		if len(info.rules) < maxClassRules {
			info.rules = append(info.rules, nameInfo.rules...)
		}
	}
	info.utilityStyle.flags &^= info.utilityStyle.clearedFlags &^ zeroOpacity
	info.utilityStyle.colors.mergeColors(lookupUtilityColors(class))
	d.classInfos[class] = info
	return info
}

// describeClassName returns the information about one class name, or nil if it has no effect.
func (d *Document) describeClassName(name string) *classInfo {
	hints := lookupNameHints(name) | HintIf(name == "headerlink", Documentation) // Sphinx, MkDocs and their themes
	hints |= HintIf(strings.Contains(name, "_") && ContainsAny(name, "_visuallyHidden_", "_srOnly_"), HiddenByClass)
	var utilityStyle declaredStyle
	utilityStyle.addUtilityClass(name)
	rules := d.styleSheet.rulesByKey[ruleKey{'.', name}]
	if hints == 0 && utilityStyle == (declaredStyle{}) && rules == nil {
		return nil
	}
	return &classInfo{hints: hints, utilityStyle: utilityStyle, rules: rules}
}

// maxClassRules is the number of rules after which the further class names of an element are ignored.
const maxClassRules = 64

// computeStyle returns the style of the element n from its classes and from d.styleSheet, and separately from its
// attributes. class is nil if n has no class attribute.
func (d *Document) computeStyle(n *Node, class *classInfo) (ruleStyle, inlineStyle declaredStyle) {
	sheet := d.styleSheet
	if len(sheet.rulesByKey) > 0 && n.Tag != atom.A { // the many tag rules for links are skipped for speed
		sheet.applyRules(n, sheet.universalRules, &ruleStyle)
		sheet.applyRules(n, sheet.rulesByKey[ruleKey{tagKind, n.Data}], &ruleStyle)
	}
	if class != nil {
		ruleStyle.mergeStyle(&class.utilityStyle)
		sheet.applyRules(n, class.rules, &ruleStyle)
	}
	for _, a := range n.Attr {
		switch a.Key {
		case "style":
			inlineStyle = parseStyle(a.Val, &sheet.variables)
		case "id":
			sheet.applyRules(n, sheet.rulesByKey[ruleKey{'#', a.Val}], &ruleStyle)
		case "face":
			ruleStyle.addDeclaration("font-family", strings.ToLower(a.Val))
		case "color":
			if n.Tag == atom.Font {
				ruleStyle.addDeclaration("color", strings.ToLower(a.Val))
			}
		case "bgcolor", "background":
			ruleStyle.colors.mergeColors(colorPair{background: parseBackground(strings.ToLower(a.Val))})
		}
		if len(sheet.attributeRules) > 0 {
			sheet.applyRules(n, sheet.attributeRules[a.Key], &ruleStyle)
		}
	}
	return ruleStyle, inlineStyle
}

// applyStyle sets the style flags, hints, colors and font of the element n. class is nil if n has no class attribute.
func (d *Document) applyStyle(n *Node, class *classInfo) {
	style, inlineStyle := d.computeStyle(n, class)
	style.flags &^= inlineStyle.clearedFlags
	style.mergeStyle(&inlineStyle)
	style.addFlagsIf(style.flags&zeroLineHeight != 0 && hasOnlyText(n), zeroHeight)
	d.setColors(n, style.colors)
	n.styleFlags = style.flags
	if style.flags == 0 {
		return
	}
	n.Hints |= findVisibilityHints(n, &style, inlineStyle.flags)
	d.hasTransparentHeading = d.hasTransparentHeading || n.HasStyle(zeroOpacity) && (n.Tag == atom.H1 || n.Tag == atom.H2)
	n.Hints |= HintIf(n.HasStyle(heightTransition) && n.HasStyle(zeroHeight) && n.Tag == atom.Div, Panel)
	isBlockDisplay := inlineStyle.flags&blockDisplay != 0 || n.Tag == atom.Span && n.HasStyle(blockDisplay)
	n.Hints |= HintIf(isBlockDisplay, DisplayBlock) | HintIf(n.HasStyle(flexDisplay), FlexContainer) |
		HintIf(n.HasStyle(lineThrough), Strikethrough) | HintIf(n.HasStyle(unselectable), Gutter) |
		HintIf(n.HasStyle(preservedWhitespace), Preformatted)
	d.applyTypography(n, style.symbolFont)
}

// findVisibilityHints returns the HidingHints of n, which has style. inlineFlags are the flags of its style attribute.
func findVisibilityHints(n *Node, style *declaredStyle, inlineFlags StyleFlag) Hint {
	if !n.HasStyle(hidingFlags) {
		return 0
	}
	isInvisible := n.HasStyle(noVisibility) && !n.HasStyle(entranceState) && !hasAnimationMarkup(n)
	isHidden := isInvisible || style.flags.hidesBox() && (n.HasStyle(noDisplay) || !isCollapsedPanel(n))
	isHiddenInline := isHidden && (inlineFlags&noVisibility != 0 || inlineFlags.hidesBox())
	isPainted := func(a *Node) bool { return a.HasStyle(paintedGlyphs) }
	isTransparent := n.HasStyle(transparentFill) && style.colors.background.state == colorUnset &&
		n.Closest(WrapperDepth, isPainted) == nil
	return HintIf(isHiddenInline, DisplayNone) | HintIf(inlineFlags&offScreenPosition != 0, OffScreen) |
		HintIf(isHidden && !isHiddenInline || (style.flags&^inlineFlags)&offScreenPosition != 0, HiddenByClass) |
		HintIf(n.HasStyle(tinyFont), IllegibleText) | HintIf(isTransparent, TransparentText) |
		HintIf(n.HasStyle(zeroOpacity) && !n.HasStyle(entranceState), ZeroOpacity)
}

// isCollapsedPanel reports whether n, whose box has no size, has the markup of an accordion panel: a transition class, or
// a control before it.
func isCollapsedPanel(n *Node) bool {
	const maxToggleDepth = 3
	toggle := findRelative(n.Node, '+')
	for range maxToggleDepth {
		if toggle == nil {
			break
		}
		if toggle.DataAtom == atom.Button || toggle.DataAtom == atom.Label {
			return true
		}
		toggle = toggle.FirstChild
	}
	return strings.Contains(n.Class, "transition") && n.Parent.Class != "" && n.Tag != atom.P
}

// hasOnlyText reports whether the only child of n in the parsed tree is a text.
func hasOnlyText(n *Node) bool {
	return n.FirstChild != nil && n.FirstChild == n.LastChild && n.FirstChild.Type == html.TextNode
}

// HasStyle reports whether the style of n has one of flags.
func (n *Node) HasStyle(flags StyleFlag) bool { return n.styleFlags&flags != 0 }
