package dom

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// hideInvisible hides each element that remains invisible when all tabs and disclosures are open.
func (d *Document) hideInvisible() {
	var invisibleNodes []*Node
	markIfInvisible := func(n *Node) bool {
		if n.Tag == atom.Template && n.Hidden {
			n.MeasureSubtree(false)
			if mayBePopupNote(n) {
				markPopupNote(n)
			}
		}
		if n.Hidden || n.IsText() {
			return false
		}
		if isPageNumber(n) || isMobileCopy(n) {
			n.markHidden(RuleRewritten)
			return false
		}
		if mayBeFraction(n) {
			convertStackedFraction(n)
		}
		if mayBePopupNote(n) || isAttachedNote(n) {
			markPopupNote(n)
		} else if mayBeNoteMarker(n) {
			d.expandAttributeNote(n)
		}
		if rule := d.classifyVisibility(n); rule != RuleNone {
			n.markHidden(rule)
			invisibleNodes = append(invisibleNodes, n)
		} else if d.hasUncertainVisibility(n) {
			n.styleFlags |= UncertainHiding
		}
		return !n.Hidden
	}
	d.Body.Walk(markIfInvisible)
	inherited := inheritedColors{colorPair: colorPair{background: whiteColor}}
	if d.Body.Parent != nil {
		inherited.mergeColors(d.colorsByNode[d.Body.Parent])
	}
	d.hideIndistinctText(d.Body, inherited)
	d.Body.MeasureSubtree(false)
	hasUnhiddenNode := false
	for _, n := range invisibleNodes {
		if d.isHiddenPageBody(n) {
			n.Hidden = false
			n.UndoRemove()
			hasUnhiddenNode = true
			n.Walk(markIfInvisible)
		}
	}
	if hasUnhiddenNode {
		d.Body.MeasureSubtree(false)
	}
}

// classifyVisibility returns the rule by which n is invisible, or RuleNone.
func (d *Document) classifyVisibility(n *Node) Rule {
	const minWholePageShare = 0.8
	switch {
	case n.Hints&HidingHints == 0 && n.Tag != atom.Noscript, isFormulaPart(n), isScreenReaderOperator(n), isRatingLabel(n),
		isLabelOfGeneratedValue(n):
	case n.Is(OffScreen):
		return RuleOffScreen
	case n.Is(IllegibleText|TransparentText) && !hasRestyledChildren(n),
		n.Is(ZeroOpacity) && !d.hasEntranceAnimation(n) && !d.isPanel(n):
		return RuleIllegible
	case n.Tag == atom.Noscript:
		return RuleNotRendered
	case n.Is(DisplayNone), n.Is(HiddenByClass) && !n.Is(ResponsiveDisplay):
		if !d.isPanel(n) {
			return RuleHidden
		}
	case n.Is(AriaHidden):
		// Pages also set aria-hidden on everything behind a dialog, and on highlighted copies of code.
		isCodeCopy := n.Parent.Tag == atom.Pre && n.CharCount == n.Parent.CharCount
		hasSignificantContent := n.Has(AnyHeading|AnyCodeBlock|AnyImage) || n.ProseCharCount >= ShortTextChars || isCodeCopy
		isWholePage := n.ProseCharCount > TinyTextChars &&
			ComputeRatio(n.ProseCharCount, d.Body.ProseCharCount) > minWholePageShare
		if !hasSignificantContent && !isWholePage && !d.isPanel(n) && !resolveAriaHidden(n) {
			return RuleAriaHidden
		}
	}
	return RuleNone
}

// hasUncertainVisibility reports whether n has hiding markup and is retained only on weak evidence: a plain paragraph as
// its label, or children whose font size no external style sheet or attribute can set.
func (d *Document) hasUncertainVisibility(n *Node) bool {
	if n.Is(DisplayNone) && !n.Is(Panel) {
		label := d.NodesByID[n.Attribute("aria-labelledby")]
		return label != nil && label.Tag == atom.P && len(label.Attr) == 1
	}
	hasInlineStyle := func(c *Node) bool { return c.HasAttribute("style") }
	return n.Is(IllegibleText) && !d.hasExternalStyles && n.IsSmall() && n.Find(hasInlineStyle) == nil
}

// isMobileCopy reports whether n is hidden on a desktop screen, and an adjacent element is shown only there.
func isMobileCopy(n *Node) bool {
	isDesktopCopy := func(c *Node) bool {
		return c != nil && c.Is(HiddenByClass) && c.Is(ResponsiveDisplay) && !c.Is(DisplayNone)
	}
	if !n.HasStyle(hiddenOnDesktop) || n.CharCount == 0 {
		return false
	}
	return slices.ContainsFunc([]*Node{n.PreviousNonBlank(), n.NextNonBlank()}, func(c *Node) bool {
		return isDesktopCopy(c) && !IsMinority(c.CharCount, n.CharCount)
	})
}

// isFormulaPart reports whether n is a formula's source or its typeset copy, one of which is always invisible.
func isFormulaPart(n *Node) bool {
	if n.IsWithin(WrapperDepth, Formula) && (n.Is(AriaHidden) || n.Tag == atom.Script || n.Tag == atom.Math) {
		return true
	}
	return n.Has(AnyFormula) && n.IsWithin(WrapperDepth, Formula) && n.FindTag(atom.Math) != nil
}

// hasRestyledChildren reports whether the text of n is in children that may set their own size or color, as in layouts
// that set font-size to 0 to remove gaps.
func hasRestyledChildren(n *Node) bool {
	return !IsMajority(CountOwnParagraphChars(n), n.CharCount-n.LinkCharCount) &&
		n.Find(func(c *Node) bool { return c.Class != "" || c.HasAttribute("style") || c.Tag == atom.Li }) != nil
}

// hasEntranceAnimation reports whether n, which has zero opacity, is probably faded in or expanded by a script.
func (d *Document) hasEntranceAnimation(n *Node) bool {
	hasSeveralParts := n.Has(AnyTable) || n.IsBlock && HasBlockChild(n) && hasSeveralBlocks(n)
	if n.HasStyle(opacityTransition) && (d.HasScripts() || hasSeveralParts) || d.hasTransparentHeading && n.Class != "" {
		return true
	}
	isSection := n.Has(AnyHeading|AnyImage) || n.ProseCharCount > ShortTextChars && hasSeveralBlocks(n)
	mayBeAnimated := d.HasScripts() || d.hasExternalStyles || n.ProseCharCount > ShortTextChars
	if n.Class != "" && (isSection && mayBeAnimated || followsToggle(n)) {
		return true
	}
	return hasAnimationMarkup(n) || ContainsAny(n.Class, "translate-", "scale-", "opacity-100", "grid-rows-", "max-h-0", "slide")
}

// animationWords are parts of the class and attribute names that libraries for entrance animations use.
var animationWords = []string{"animat", "fade", "reveal", "appear", "intersect", "scroll", "inview", "in-view"}

// hasAnimationMarkup reports whether a class or an attribute of n indicates that a script reveals it.
func hasAnimationMarkup(n *Node) bool {
	return ContainsAny(strings.ToLower(n.Class), animationWords...) || n.HasClass("wow") || n.HasClass("elementor-invisible") ||
		slices.ContainsFunc(n.Attr, func(a html.Attribute) bool { return isAnimationAttribute(a.Key) })
}

// isAnimationAttribute reports whether name is an attribute of a library for entrance animations.
func isAnimationAttribute(name string) bool {
	return name == "data-w-id" || name == "data-aos" || name == "data-sal" || ContainsAny(name, animationWords...)
}

// hasSeveralBlocks reports whether n has no paragraph or text node with most of its text.
func hasSeveralBlocks(n *Node) bool {
	return n.Find(func(c *Node) bool { return (c.IsText() || c.Tag == atom.P) && IsMajority(c.CharCount, n.CharCount) }) == nil
}

// followsToggle reports whether the only sibling of n precedes it and is or contains a button, as in an accordion.
func followsToggle(n *Node) bool {
	toggle := n.PreviousNonBlank()
	if toggle == nil || n.NextNonBlank() != nil || toggle.PreviousNonBlank() != nil || !toggle.IsSmall() {
		return false
	}
	return toggle.Tag == atom.Button || toggle.FindTag(atom.Button) != nil
}

// isPanel reports whether a reader can reveal n with a control.
func (d *Document) isPanel(n *Node) bool {
	if n.Is(Overlay) || !n.IsBlock && !n.Has(AnyBlock) && !n.Is(Panel) {
		return false
	}
	previousSibling := n.PreviousNonBlank()
	inGroup := n.Parent.Is(Panel) && n.Parent.Attribute("role") != "tabpanel" && n.Tag != atom.P &&
		(n.Class != "" || previousSibling == nil || previousSibling.Tag != atom.P)
	if n.Is(Panel) || inGroup || n.ID != "" && d.ControlledIDs[n.ID] || isReachableNote(n) || d.isVariantPanel(n) {
		return true
	}
	if label := d.NodesByID[n.Attribute("aria-labelledby")]; label != nil && !n.Contains(label) {
		return true
	}
	if previousSibling == nil {
		return n.Has(AnyCodeBlock) && n.IsWithin(WrapperDepth, Panel)
	}
	isDetails := previousSibling.Tag == atom.Summary && n.NextNonBlank() == nil && n.Has(AnyBlock) && n.Tag != atom.P
	return isDetails || isAnswerPanel(n, previousSibling) || previousSibling.HasAttribute("aria-expanded") ||
		n.Has(AnyCodeBlock) &&
			(previousSibling.Has(AnyCodeBlock) && previousSibling.Tag == n.Tag || n.IsWithin(WrapperDepth, Panel))
}

// isAnswerPanel reports whether n and its previous sibling question are the two parts of an item in an FAQ accordion.
func isAnswerPanel(n, question *Node) bool {
	return n.Class != "" && n.Parent.Class != "" && question.PreviousNonBlank() == nil && n.NextNonBlank() == nil &&
		question.CharCount < TwoSentenceChars && question.IsSmall() && strings.HasSuffix(question.VisibleText(), "?")
}

// isReachableNote reports whether n contains footnotes that a reference could link to.
func isReachableNote(n *Node) bool {
	return n.Is(FootnoteArea) && (n.ID != "" || n.Find(func(c *Node) bool { return c.ID != "" || c.Tag == atom.Li }) != nil)
}

// isHiddenPageBody reports whether the invisible element n is the page's whole content: a noscript copy, or
// content that a script reveals on load.
func (d *Document) isHiddenPageBody(n *Node) bool {
	const minPageLinks = 10
	if n.Tag == atom.Noscript {
		return n.ProseCharCount > TinyTextChars && n.ProseCharCount > d.Body.ProseCharCount && n.Has(AnyHeading) ||
			n.Has(AnyLandmark) && n.CharCount > d.Body.CharCount
	}
	isPage := n.Has(AnyLandmark|AnyTopHeading) || n.Has(AnyHeading) && n.LinkCount >= minPageLinks && !n.Is(Overlay|Navigation)
	hasVisibleContent := d.Body.Has(AnyTopHeading) && d.Body.Has(AnyParagraph)
	return isPage && !hasVisibleContent && n.ProseCharCount > TinyTextChars && IsMinority(d.Body.ProseCharCount, n.ProseCharCount)
}
