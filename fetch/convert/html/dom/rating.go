package dom

import (
	"strings"

	"webagentd/internal/base/textutil"
)

var ratingPattern = textutil.LazyRegexp(`^\s*(?i:rated |rating:? )?\d+(?:[.,]\d+)? out of \d+(?: stars?)?\.?\s*$`)

// IsRatingText reports whether text is the accessible form of a row of stars, such as "4.5 out of 5 stars".
func IsRatingText(text string) bool {
	return strings.Contains(text, " out of ") && ratingPattern().MatchString(text)
}

// isRatingLabel reports whether n is text for screen readers that gives the value of a row of stars.
func isRatingLabel(n *Node) bool {
	return n.CharCount >= len("4outof5") && n.CharCount < LabelChars && !n.Is(DisplayNone) && n.IsSmall() &&
		IsRatingText(n.RawText())
}
