package dom

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxFractionNodes is the maximum subtree size of a stacked fraction.
const maxFractionNodes = 32

// mayBeFraction reports whether the element n meets the inexpensive preconditions of convertStackedFraction.
func mayBeFraction(n *Node) bool {
	isShort := n.CharCount > 1 && n.CharCount <= LabelChars && n.End-n.Index <= maxFractionNodes
	return isShort && !n.IsBlock && n.FirstChildNode.Next != nil && n.LinkCount == 0 && !n.Has(AnyFormula) &&
		!n.Is(HidingHints|CodeLine) && !n.IsWithin(PageDepth, Formula)
}

// convertStackedFraction replaces the content of n with a text such as "1/4" or "(a+b)/2", if n consists of a numerator
// above a denominator.
func convertStackedFraction(n *Node) {
	var parts [2]*Node
	partCount := 0
	isStacked := n.HasStyle(stackedChildren) || n.Tag == atom.Ruby
	hasBar := false
	for c := n.FirstChildNode; c != nil; c = c.Next {
		isHiddenSlash := c.Is(HidingHints) && ContainsAny(c.RawText(), "/", "⁄", "over")
		switch {
		case c.Tag == atom.Br:
			isStacked = isStacked || partCount == 1
		case isHiddenSlash:
			hasBar = true
			isStacked = true
		case c.CharCount == 0, c.Tag == atom.Rp, c.Is(HidingHints) && strings.Trim(c.RawText(), "()") == "":
		case partCount == len(parts) || c.Is(HidingHints):
			return
		default:
			parts[partCount] = c
			partCount++
			hasBar = hasBar || c.Tag == atom.U || c.HasStyle(horizontalLine)
			isStacked = isStacked || c.HasStyle(blockDisplay) && n.HasStyle(inlineBox)
		}
	}
	if partCount < len(parts) {
		return
	}
	if parts[1].Tag == atom.Rt && !strings.Contains(n.JoinAttributes("style", "class"), "under") {
		slices.Reverse(parts[:]) // the annotation is displayed above its base text
	}
	isNamed := strings.Contains(n.Class, "frac") || n.Tag == 0 && strings.Contains(n.Data, "frac")
	hasNamedParts := strings.Contains(parts[0].Class, "num") && strings.Contains(parts[1].Class, "den")
	// Two elements in a wrapper directly after a whole number are a fraction if its denominator is a common one.
	isMixedNumber := !parts[0].IsText() && !parts[1].IsText() && followsDigit(n)
	if !isStacked && !isNamed && !hasNamedParts && !isMixedNumber {
		return
	}
	numerator, denominator := parts[0].VisibleText(), parts[1].VisibleText()
	isProper := isProperFraction(numerator, denominator)
	isMixedNumber = isMixedNumber && isProper && containsWord(commonDenominators, denominator)
	isFraction := hasNamedParts || isMixedNumber || isNamed && isStacked || isProper && isNamed && !parts[0].IsText() ||
		isStacked && (hasBar || isProper) && isInRunningText(n)
	if isFraction && !strings.ContainsAny(numerator+denominator, "/⁄") {
		n.replaceChildren(formatFractionOperand(numerator) + "/" + formatFractionOperand(denominator))
	}
}

// commonDenominators lists the denominators of usual measurements.
const commonDenominators = "2 3 4 8 16 32 64"

// followsDigit reports whether a text node that ends with a digit directly precedes n.
func followsDigit(n *Node) bool {
	return isAttachedToWord(n) && IsDigit(n.Prev.Data[len(n.Prev.Data)-1])
}

// isProperFraction reports whether numerator and denominator are short numbers and numerator is the smaller one.
func isProperFraction(numerator, denominator string) bool {
	const maxDenominator = 1000
	upper, upperErr := strconv.Atoi(numerator)
	lower, lowerErr := strconv.Atoi(denominator)
	return upperErr == nil && lowerErr == nil && upper < lower && lower <= maxDenominator
}

// formatFractionOperand returns operand, in parentheses if it has several terms.
func formatFractionOperand(operand string) string {
	if strings.ContainsAny(operand, " +-−×·⋅*") {
		return "(" + operand + ")"
	}
	return operand
}

// replaceChildren makes a text node with text the only child of n, which must contain some text.
func (n *Node) replaceChildren(text string) {
	textNode := n.replaceText(text)
	textNode.Parent = n
	textNode.Prev = nil
	textNode.Next = nil
	n.FirstChildNode = textNode
}

// isInRunningText reports whether text precedes or follows the inline element n or its wrappers.
func isInRunningText(n *Node) bool {
	n = findOutermostWrapper(n)
	isText := func(c *Node) bool { return c != nil && c.IsText() }
	return isText(n.PreviousNonBlank()) || isText(n.NextNonBlank())
}
