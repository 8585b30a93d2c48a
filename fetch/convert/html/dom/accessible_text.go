package dom

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// maxAriaHiddenSiblings is the maximum number of consecutive aria-hidden siblings that are treated as parts of one value.
const maxAriaHiddenSiblings = 6

// isScreenReaderOnly reports whether n is text that a class or a style hides only from sighted readers.
func isScreenReaderOnly(n *Node) bool {
	return n != nil && !n.IsText() && n.CharCount > 0 && n.IsSmall() && !n.Is(DisplayNone) &&
		(n.isAccessibleCopy || n.Is(HiddenByClass|OffScreen) || ContainsAny(n.Class, "offscreen", "off-screen", "a11y", "assistive"))
}

// findOutermostWrapper returns the outermost inline ancestor of n that has no other text, or n.
func findOutermostWrapper(n *Node) *Node {
	for range WrapperDepth {
		if n.Parent.IsBlock || n.Parent.Parent == nil || n.Parent.CharCount != n.CharCount {
			break
		}
		n = n.Parent
	}
	return n
}

// findAccessibleCopy returns the adjacent text for screen readers that replaces n, which is aria-hidden and has the
// normalized text letters, or nil. isPart is true if n is one of several aria-hidden siblings.
func findAccessibleCopy(n *Node, letters string) (accessibleCopy *Node, isPart bool) {
	for _, step := range [...]func(*Node) *Node{(*Node).PreviousNonBlank, (*Node).NextNonBlank} {
		sibling := step(findOutermostWrapper(n))
		for count := 0; sibling != nil && sibling.Is(AriaHidden) && count < maxAriaHiddenSiblings; count++ {
			isPart = isPart || sibling.CharCount > 0
			sibling = step(sibling)
		}
		if accessibleCopy != nil || sibling == nil || sibling.IsText() || !sibling.IsSmall() || sibling.Is(AriaHidden) {
			continue
		}
		for !isScreenReaderOnly(sibling) && sibling.FirstChildNode != nil && !sibling.FirstChildNode.IsText() && sibling.FirstChildNode.Next == nil {
			sibling = sibling.FirstChildNode
		}
		isEqual := letters != "" && !sibling.Is(DisplayNone|AriaHidden) && normalizeWithoutSpaces(sibling.RawText()) == letters
		if isEqual || isScreenReaderOnly(sibling) && !sibling.IsBlock {
			accessibleCopy = sibling
		}
	}
	return accessibleCopy, isPart
}

// resolveAriaHidden reports whether n, a small element with aria-hidden, is kept. Most such elements are icons, but n is
// the visible form of a value if it has an accessible copy or label, or is a number in a sentence. Of n and its
// accessible copy, only one stays visible.
func resolveAriaHidden(n *Node) bool {
	if !n.IsSmall() || n.CharCount == 0 || ContainsAny(n.Class, "icon", "material", "symbol") {
		return false
	}
	letters := normalizeWithoutSpaces(n.RawText())
	if accessibleCopy, isPart := findAccessibleCopy(n, letters); accessibleCopy != nil {
		// Prefer accessibleCopy if it has the same value: it contains the punctuation that CSS renders for n.
		accessibleLetters := normalizeWithoutSpaces(accessibleCopy.RawText())
		isOdometer := strings.Contains(letters, "0123456789") // an animated counter contains every digit
		isSameValue := accessibleLetters == letters ||
			accessibleCopy.CharCount < LabelChars && (isPart && strings.Contains(accessibleLetters, letters) || isOdometer)
		switch {
		case letters == "":
			return strings.ContainsAny(n.RawText(), "★☆✓✔✗✘●○")
		case isSameValue:
			accessibleCopy.clearHidden()
			accessibleCopy.isAccessibleCopy = true
			return false
		}
		accessibleCopy.markHidden(RuleHidden)
		return true
	}
	label := n.Parent.Attribute("aria-label")
	isLabeled := label != "" && n.Parent.Tag != atom.A && n.Parent.Tag != atom.Button
	labelLetters := normalizeWithoutSpaces(label)
	if isLabeled && labelLetters != "" && n.Parent.IsSmall() && normalizeWithoutSpaces(n.Parent.RawText()) == labelLetters {
		return n.Parent.replaceText(label) != nil
	}
	isText := func(c *Node) bool { return c != nil && c.IsText() }
	isNumberInText := strings.ContainsAny(letters, "0123456789") && !n.Is(Gutter) && !n.Parent.Is(CodeLine) &&
		(isText(n.PreviousNonBlank()) || isText(n.NextNonBlank()))
	return n.CharCount < LabelChars && (isLabeled && letters != "" && n.Parent.CharCount == n.CharCount || isNumberInText)
}

// replaceText makes text the only text in n. It returns the text node that contains it, or nil if n has no text.
func (n *Node) replaceText(text string) (textNode *Node) {
	n.Walk(func(c *Node) bool {
		c.Hints &^= AriaHidden
		if !c.IsText() {
			return true
		}
		isFirst := textNode == nil && c.CharCount > 0
		c.Data = ""
		if isFirst {
			textNode = c
			c.Data = text
		}
		c.CharCount = countNonSpaceBytes(c.Data)
		return false
	})
	return textNode
}

// clearHidden makes n visible and clears its HidingHints.
func (n *Node) clearHidden() {
	n.Hints &^= HidingHints
	n.Hidden = false
	n.UndoRemove()
}

// isScreenReaderOperator reports whether n is a symbol for screen readers between two numbers, such as the slash of a
// fraction that styles draw. Without it the numbers would merge.
func isScreenReaderOperator(n *Node) bool {
	if n.CharCount > len("⁄") || n.IsBlock || !isScreenReaderOnly(n) || !strings.ContainsAny(n.RawText(), "/⁄∕.,:×−-^") {
		return false
	}
	return isNumberNode(n.Prev) && isNumberNode(n.Next)
}

// isLabelOfGeneratedValue reports whether n is a number for screen readers in a sentence, next to an empty aria-hidden
// element whose text a style or a script generates.
func isLabelOfGeneratedValue(n *Node) bool {
	isEmptyCopy := func(c *Node) bool { return c != nil && c.Is(AriaHidden) && c.CharCount == 0 }
	return (isEmptyCopy(n.Prev) || isEmptyCopy(n.Next)) && isScreenReaderOnly(n) && isNumberNode(n) && isInRunningText(n)
}

func isNumberNode(n *Node) bool {
	return n != nil && n.CharCount > 0 && n.CharCount < PhraseChars && n.IsSmall() &&
		strings.ContainsAny(n.VisibleText(), "0123456789")
}
