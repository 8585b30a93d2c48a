package render

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/text/markdown"
)

// isRowOfFields reports whether the children of n are probably separate boxes although no known style rule declares that.
// Such children are numbers, or styled or numerous elements, with no white space at their edges, which running text would have.
func isRowOfFields(n *dom.Node) bool {
	const minUnstyledFields = 3
	if n.FirstChildNode == nil || n.FirstChildNode.Next == nil || n.CharCount > dom.TwoSentenceChars || !n.IsSmall() {
		return false
	}
	fieldCount := 0
	areStyled := n.Tag != atom.P
	areNumbers := true
	areFields := true
	for c := n.FirstChildNode; c != nil; c = c.Next {
		if c.CharCount == 0 || c.Hidden {
			continue
		}
		isField := c.Tag == atom.Span || c.Tag == atom.Label || (c.Tag == atom.Code || c.Tag == atom.A) && c.Prev == nil ||
			c.Tag == 0 && !c.IsText()
		// A single character is usually a drop cap or a letter of an animated word, unless it ends a row of longer fields.
		endsRow := c.Next == nil && c.Prev.Prev != nil && c.Prev.CharCount > 1 && c.Class == c.Prev.Class
		if c.IsText() || c.CharCount == 1 && !endsRow {
			return false
		}
		areFields = areFields && isField
		areNumbers = areNumbers && startsWithDigit(c)
		if !areFields && !areNumbers {
			return false
		}
		if text := c.RawText(); len(strings.TrimSpace(text)) < len(text) {
			return false
		}
		fieldCount++
		areStyled = areStyled && (n.Class != "" || len(c.Attr) > 0 || n.Tag == atom.Dt)
	}
	return areNumbers && !n.Is(dom.CodeLine) || areFields && (areStyled || fieldCount >= minUnstyledFields)
}

// separateByLayout adds a space before the inline node n if CSS separates it from its previous sibling: both are items of
// a flex or grid container, or one has a margin, padding or block display. isField is true if isRowOfFields is true for
// the parent of n.
func (r *Renderer) separateByLayout(n *dom.Node, isField bool) {
	previous := n.Prev
	for previous != nil && previous.CharCount == 0 && !previous.IsText() && n.Index-previous.Index < maxTabs {
		previous = previous.Prev // an icon
	}
	if previous == nil || previous.CharCount == 0 || n.CharCount == 0 || n.Tag == atom.Sup || n.Tag == atom.Sub {
		return
	}
	// Single characters in a flex container are usually the letters of an animated word, or a currency symbol.
	areItems := n.Parent.Is(dom.FlexContainer) &&
		(previous.CharCount > 1 || dom.IsDigit(r.LastByte()) && startsWithDigit(n))
	endsInMarkup := r.LastByte() == '*' || r.LastByte() == ')' && previous.LinkCount > 0
	areFields := isField && (isAlphanumeric(r.LastByte()) || endsInMarkup) && isAlphanumeric(findFirstByte(n))
	if !areItems && !areFields && !hasSpacing(n, dom.SpaceBefore) && !hasSpacing(previous, dom.SpaceAfter) {
		return
	}
	if !strings.ContainsRune(".,:;)%", rune(findFirstByte(n))) && !strings.ContainsRune("($", rune(r.LastByte())) {
		r.Separate(markdown.Space)
	}
}

// hasSpacing reports whether the style or a class of n gives it space on side, dom.SpaceBefore or dom.SpaceAfter.
func hasSpacing(n *dom.Node, side dom.StyleFlag) bool {
	if n.IsText() || n.CharCount < 2 || n.Tag == atom.Code || n.Tag == atom.Mark || n.Tag == atom.Kbd {
		return false
	}
	if n.Is(dom.DisplayBlock) || n.HasStyle(side) || n.Tag == 0 && isBadgeName(n.Data) {
		return true
	}
	for name := range strings.FieldsSeq(n.Class) {
		if isBadgeName(name) {
			return true
		}
	}
	return false
}

// isBadgeName reports whether name, a class or a custom element's name, is that of a badge in a component library.
func isBadgeName(name string) bool {
	return strings.HasSuffix(name, "badge") || strings.HasSuffix(name, "-chip") || strings.HasSuffix(name, "pill") ||
		slices.Contains([]string{"Label", "ant-tag", "el-tag", "sl-tag", "VPBadge", "MuiChip-root"}, name)
}

// findFirstByte returns the first non-space byte of the visible text in n, or 0.
func findFirstByte(n *dom.Node) byte {
	text := n
	if !n.IsText() {
		text = n.Find(func(c *dom.Node) bool { return c.IsText() && c.CharCount > 0 && !c.Parent.Hidden })
	}
	if text == nil || strings.TrimSpace(text.Data) == "" {
		return 0
	}
	return strings.TrimSpace(text.Data)[0]
}

func isAlphanumeric(c byte) bool { return dom.IsLetter(c) || dom.IsDigit(c) }

// isFractionText reports whether text is two numbers around a slash.
func isFractionText(text string) bool {
	numerator, denominator, hasSlash := strings.Cut(strings.Replace(text, "⁄", "/", 1), "/")
	return hasSlash && denominator != "" && dom.IsDigitsOnly(numerator+denominator)
}

func startsWithDigit(n *dom.Node) bool { return dom.IsDigit(findFirstByte(n)) }

// separateFraction writes the separator before n if it is part of a CSS-styled fraction: a space after a whole number,
// or a slash before a stacked denominator.
func (r *Renderer) separateFraction(n *dom.Node) {
	if !dom.IsDigit(r.LastByte()) || n.CharCount == 0 || n.CharCount > dom.PhraseChars || !startsWithDigit(n) {
		return
	}
	switch {
	case dom.IsDenominator(n):
		r.CancelSeparator()
		r.writeText("/")
	case dom.IsNumerator(n), dom.IsFractionWrapper(n), n.IsSmall() && isFractionText(n.VisibleText()):
		r.Separate(markdown.Space)
	case n.FirstChildNode != nil && !n.FirstChildNode.IsText() && n.FirstChildNode.Next != nil && dom.IsNumerator(n.FirstChildNode):
		r.Separate(markdown.Space)
	case n.Prev != nil && n.Prev.Hidden && n.Prev.CharCount > 0:
		r.Separate(markdown.Space) // a hidden "+" or "and" separates two numbers
	}
}
