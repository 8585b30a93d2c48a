package pdftext

import (
	"slices"
	"unicode"

	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/text/markdown"
)

const (
	// maxOverlineWidth is in points. The other constants are fractions of the height of a character.
	maxOverlineWidth  = 100
	minOverlineHeight = 0.75
	maxOverlineHeight = 1.4 // the box of a character in some fonts is only as high as a capital
	// overlineTolerance is the maximum distance between an end of an overline and that end of its text.
	overlineTolerance = 0.15
	// A rule is an underline if it is more than maxUnderlineInset above the bottom of a character.
	maxUnderlineInset = 0.04
	// maxNumeratorGap is the maximum distance between a fraction bar and its numerator.
	maxNumeratorGap = 0.6
)

// markOverlines encloses each upper-case name in index that has one of rules above it in the overline delimiters, as for
// an active-low signal in a datasheet. getIndex is called only if one of rules is short enough.
func markOverlines(rules []layout.Box, getIndex func() *charIndex) {
	for _, rule := range rules {
		if rule.Width() > maxOverlineWidth || rule.Width() <= 2*rule.Height() {
			continue
		}
		name := findOverlinedName(rule, getIndex())
		if name != nil && !name[0].startsOverline && !isBelowOwnText(rule, getIndex()) {
			name[0].startsOverline = true
			name[len(name)-1].suffix += markdown.OverlineCloser
		}
	}
}

// findOverlinedName returns the characters of index directly below rule, from left to right, if they have its width and
// are an upper-case name. Otherwise it returns nil.
func findOverlinedName(rule layout.Box, index *charIndex) (name []*char) {
	y := rule.CenterY()
	for _, c := range index.findCharsBetween(y-(maxOverlineHeight-0.5)*index.maxHeight, y) {
		height := y - c.Bottom
		if height < minOverlineHeight*c.Height() || height > maxOverlineHeight*c.Height() || c.Right < rule.Left-c.Height() {
			continue
		}
		if c.code == '√' && c.Left < rule.Right {
			return nil
		}
		if rule.Left < c.CenterX() && c.CenterX() < rule.Right {
			if unicode.IsLower(c.code) || c.code == '(' {
				return nil
			}
			name = append(name, c)
		}
	}
	slices.SortFunc(name, func(a, b *char) int { return a.index - b.index })
	if name == nil || !unicode.IsUpper(name[0].code) {
		return nil
	}
	left := name[0].Left - rule.Left
	right := name[len(name)-1].Right - rule.Right
	if max(left, -left, right, -right) > overlineTolerance*name[0].Height() {
		return nil
	}
	return name
}

// isBelowOwnText reports whether rule underlines characters of index, or is a fraction bar with a centered numerator.
func isBelowOwnText(rule layout.Box, index *charIndex) bool {
	y := rule.CenterY()
	var numerator layout.Box
	for _, c := range index.findCharsBetween(y, y+index.maxHeight) {
		if c.OverlapX(rule) < -c.Height()/2 || c.Bottom-y > maxNumeratorGap*c.Height() {
			continue
		}
		if c.OverlapX(rule) > 0 && y-c.Bottom > maxUnderlineInset*c.Height() {
			return true
		}
		if numerator == (layout.Box{}) {
			numerator = c.Box
		}
		numerator = numerator.Union(c.Box)
	}
	tolerance := overlineTolerance * numerator.Height()
	offset := numerator.CenterX() - rule.CenterX()
	return numerator.Width() < rule.Width()+tolerance && max(offset, -offset) < tolerance
}
