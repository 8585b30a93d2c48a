package dom

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/internal/text/markdown"
)

// ScriptStyle returns the style of a sup or sub element, or Plaintext if n is a link or a part of a fraction.
func ScriptStyle(n *Node) markdown.Style {
	switch {
	case n.LinkCount > 0 || n.LinkCharCount > 0 || n.CharCount == 0 || !n.IsSmall():
		return markdown.Plaintext
	case IsNumerator(n) || IsDenominator(n) || n.Prev != nil && n.Prev.Prev != nil && IsNumerator(n.Prev.Prev):
		return markdown.Plaintext
	case n.Tag == atom.Sub:
		return markdown.Subscript
	}
	return markdown.Superscript
}

// findScriptDelimiters returns the delimiters of the sup or sub element n after precedingText, if it has any.
func findScriptDelimiters(n *Node, precedingText string) (opener, closer string) {
	style := ScriptStyle(n)
	if style == markdown.Plaintext || precedingText == "" {
		return "", ""
	}
	next := n.Next
	followedByWord := next != nil && next.IsText() && next.Data != "" && (IsLetter(next.Data[0]) || IsDigit(next.Data[0]))
	return markdown.ChooseScriptDelimiters(style, precedingText[len(precedingText)-1], n.RawText(), followedByWord)
}

// IsNumerator reports whether n is the numerator of a fraction that is typeset with a slash.
func IsNumerator(n *Node) bool {
	next := n.NextNonBlank()
	if next != nil && next.Hidden {
		next = next.NextNonBlank()
	}
	if next != nil && IsDenominator(next) {
		return true
	}
	slash := n.Next
	if slash == nil || slash.Next == nil || n.CharCount == 0 || slash.CharCount > len("⁄") || !slash.IsSmall() {
		return false
	}
	slashText := slash.VisibleText()
	return slashText == "⁄" || slashText == "/" && n.Tag == atom.Sup && slash.Next.Tag == atom.Sub
}

// IsDenominator reports whether n is a number that CSS stacks directly below the previous element, with no visible slash.
func IsDenominator(n *Node) bool {
	if n.IsText() || n.CharCount == 0 || n.CharCount > PhraseChars ||
		len(n.Attr)+len(n.Parent.Attr) == 0 && n.styleFlags == 0 && n.Tag != atom.Sub {
		return false
	}
	numerator := n.PreviousNonBlank()
	hasHiddenSlash := numerator != nil && numerator.Hidden && numerator.IsSmall() &&
		ContainsAny(numerator.RawText(), "/", "⁄", "over")
	if hasHiddenSlash {
		numerator = numerator.PreviousNonBlank()
	}
	if numerator == nil || numerator.IsText() || numerator.CharCount == 0 || !numerator.IsSmall() || !n.IsSmall() {
		return false
	}
	next := n.NextNonBlank()
	isLast := next == nil || next.IsSmall() && next.NextNonBlank() == nil && !next.IsText() && next.VisibleText() == ""
	hasGeneratedSlash := numerator.HasStyle(slashAfter) || n.HasStyle(slashBefore)
	isMixedNumber := numerator.Tag == atom.Sup && n.Tag == atom.Sub && followsDigit(numerator)
	isStacked := hasHiddenSlash || hasGeneratedSlash || isMixedNumber || n.HasClass("den") ||
		strings.Contains(n.Class, "denom") ||
		isLast && (IsFractionWrapper(n.Parent) || !n.Parent.IsBlock && hasFractionLayout(numerator, n))
	return isStacked && IsDigitsOnly(numerator.RawText()) && IsDigitsOnly(n.RawText()) &&
		(numerator.PreviousNonBlank() != nil || isLast)
}

// hasFractionLayout reports whether the classes or styles of numerator and denominator stack them, or draw a line between
// them.
func hasFractionLayout(numerator, denominator *Node) bool {
	numeratorStyle := numerator.JoinAttributes("class", "style")
	denominatorStyle := denominator.JoinAttributes("class", "style")
	return ContainsAny(numeratorStyle, "border-b", "underline") || ContainsAny(denominatorStyle, "border-t", "overline") ||
		strings.Contains(numeratorStyle, "top") && strings.Contains(denominatorStyle, "bot") ||
		numerator.Is(DisplayBlock) && denominator.Is(DisplayBlock) || ContainsAny(numerator.Parent.Class, "divide-y")
}

// IsFractionWrapper reports whether the class of n marks it as a fraction.
func IsFractionWrapper(n *Node) bool {
	return ContainsAny(n.Class, "frac", "intbl") && n.CharCount <= PhraseChars
}

// IsOverlined reports whether the inline element n is a short name or number with a line above it, and is not a denominator.
func IsOverlined(n *Node) bool {
	return n.HasStyle(overline) && n.CharCount > 0 && n.CharCount <= PhraseChars && !IsDenominator(n)
}
