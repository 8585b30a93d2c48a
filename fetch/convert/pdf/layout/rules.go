package layout

import (
	"cmp"
	"slices"
)

const (
	// snapTolerance is the distance, in points, within which two rules are merged or count as intersecting.
	snapTolerance = 2.5
	// maxRulesPerPage is the maximum number of rules on a page that is searched for tables. A page with more is a drawing.
	maxRulesPerPage = 1500
	// maxCellPadding is the maximum difference, in points, between the width of a shaded cell and the shading of one of
	// its lines.
	maxCellPadding = 8 * snapTolerance
)

// rule is a horizontal or vertical line. position is its coordinate on the other axis.
type rule struct{ position, start, end float32 }

func (r rule) length() float32 { return r.end - r.start }

// containsCoordinate reports whether coordinate lies between the ends of r, within snapTolerance.
func (r rule) containsCoordinate(coordinate float32) bool {
	return coordinate >= r.start-snapTolerance && coordinate <= r.end+snapTolerance
}

// ruleSet contains the horizontal and the vertical rules of a page, each sorted by position.
type ruleSet struct{ horizontal, vertical []rule }

// collectRules merges the line segments of page into rules. The edges of shaded rectangles count as rules.
func collectRules(page Page) (rules ruleSet) {
	for _, b := range page.Rules {
		if b.Width() >= b.Height() {
			rules.horizontal = append(rules.horizontal, rule{b.CenterY(), b.Left, b.Right})
		} else {
			rules.vertical = append(rules.vertical, rule{b.CenterX(), b.Bottom, b.Top})
		}
	}
	for _, b := range filterOutermostFills(page.Fills) {
		rules.horizontal = append(rules.horizontal, rule{b.Top, b.Left, b.Right}, rule{b.Bottom, b.Left, b.Right})
		rules.vertical = append(rules.vertical, rule{b.Left, b.Bottom, b.Top}, rule{b.Right, b.Bottom, b.Top})
	}
	rules = ruleSet{mergeSegments(rules.horizontal), mergeSegments(rules.vertical)}
	if len(rules.horizontal)+len(rules.vertical) > maxRulesPerPage {
		return ruleSet{}
	}
	return rules
}

// filterOutermostFills returns the fills that are not nested in another. Word processors shade both a cell and each of its
// lines.
func filterOutermostFills(fills []Box) (outermost []Box) {
	if len(fills) > maxRulesPerPage {
		return nil
	}
	for i, b := range fills {
		isNested := slices.ContainsFunc(fills[:i], func(outer Box) bool {
			return outer.OverlapX(b) > b.Width()-alignmentTolerance && outer.OverlapY(b) > b.Height()-alignmentTolerance &&
				b.Width() > outer.Width()-maxCellPadding
		})
		if !isNested {
			outermost = append(outermost, b)
		}
	}
	return outermost
}

func comparePosition(a, b rule) int { return cmp.Compare(a.position, b.position) }

// mergeSegments merges the collinear elements of segments that touch, and removes results shorter than twice
// snapTolerance.
func mergeSegments(segments []rule) (merged []rule) {
	slices.SortFunc(segments, comparePosition)
	for len(segments) > 0 {
		end := 1
		for end < len(segments) && segments[end].position-segments[0].position <= snapTolerance {
			end++
		}
		collinear := segments[:end]
		slices.SortFunc(collinear, func(a, b rule) int { return cmp.Compare(a.start, b.start) })
		first := len(merged)
		for _, segment := range collinear {
			if last := len(merged) - 1; last >= first && segment.start <= merged[last].end+snapTolerance {
				merged[last].end = max(merged[last].end, segment.end)
			} else {
				merged = append(merged, segment)
			}
		}
		segments = segments[end:]
	}
	merged = slices.DeleteFunc(merged, func(r rule) bool { return r.length() < 2*snapTolerance })
	slices.SortStableFunc(merged, comparePosition)
	return merged
}

// sliceRules returns the part of rules whose position is in [low, high).
func sliceRules(rules []rule, low, high float32) []rule {
	start, _ := slices.BinarySearchFunc(rules, rule{position: low}, comparePosition)
	end, _ := slices.BinarySearchFunc(rules, rule{position: high}, comparePosition)
	return rules[start:max(start, end)]
}

// hasRuleBetween reports whether one of rules has a position in [low, high) and passes through coordinate.
func hasRuleBetween(rules []rule, low, high, coordinate float32) bool {
	return slices.ContainsFunc(sliceRules(rules, low, high), func(r rule) bool {
		return r.start <= coordinate && coordinate <= r.end
	})
}

// grid is a connected set of rules.
type grid struct {
	Box
	ruleSet
}

// findGrids returns each connected set of rules that has both orientations, smallest area first.
func (rules ruleSet) findGrids() (grids []grid) {
	verticalOffset := len(rules.horizontal)
	sets := newUnionFind(verticalOffset + len(rules.vertical))
	for i, horizontal := range rules.horizontal {
		for j, vertical := range rules.vertical {
			if horizontal.containsCoordinate(vertical.position) && vertical.containsCoordinate(horizontal.position) {
				sets.union(i, verticalOffset+j)
			}
		}
	}
	components := make([]grid, len(sets))
	for i, horizontal := range rules.horizontal {
		g := &components[sets.find(i)]
		g.horizontal = append(g.horizontal, horizontal)
	}
	for j, vertical := range rules.vertical {
		g := &components[sets.find(verticalOffset+j)]
		g.vertical = append(g.vertical, vertical)
	}
	for _, g := range components {
		if g.horizontal == nil || g.vertical == nil {
			continue
		}
		first := g.horizontal[0]
		g.Box = Box{first.start, first.end, first.position, first.position}
		for _, r := range g.horizontal {
			g.Box = g.Union(Box{r.start, r.end, r.position, r.position})
		}
		for _, r := range g.vertical {
			g.Box = g.Union(Box{r.position, r.position, r.end, r.start})
		}
		grids = append(grids, g)
	}
	slices.SortStableFunc(grids, func(a, b grid) int { return cmp.Compare(a.Area(), b.Area()) })
	return grids
}

// unionFind partitions the integers from 0 into disjoint sets. The smallest member represents a set.
type unionFind []int

func newUnionFind(size int) unionFind {
	parents := make(unionFind, size)
	for i := range parents {
		parents[i] = i
	}
	return parents
}

func (u unionFind) find(i int) int {
	for u[i] != i {
		u[i] = u[u[i]]
		i = u[i]
	}
	return i
}

func (u unionFind) union(a, b int) {
	a, b = u.find(a), u.find(b)
	u[max(a, b)] = min(a, b)
}
