package office

import (
	"cmp"
	"slices"
	"strings"

	"webagentd/fetch/convert/numfmt"
	"webagentd/fetch/convert/xmltree"
)

const conditionalColorCaveat = "a conditional format could not be evaluated, so some values that Excel hides may be included"

// differentialFormat contains the properties of a dxf element that affect the visibility of a value.
type differentialFormat struct {
	fontColor, fill color
	hidesValue      bool // set for a number format such as ;;;
}

func (p cellPalette) parseDifferentialFormat(n *xmltree.Node) (format differentialFormat) {
	if fontColor := n.Child("font", "color"); fontColor != nil {
		format.fontColor = p.parseCellColor(fontColor)
	}
	pattern := n.Child("fill", "patternFill")
	switch patternType := cmp.Or(pattern.Attr("patternType"), "solid"); {
	case n.Child("fill") == nil:
	case patternType == "solid": // unlike a cell format, a dxf element stores a solid fill in bgColor
		format.fill = p.parseCellColor(pattern.Child("bgColor"))
	case patternType != "none":
		format.fill = unknownColor
	}
	numberFormat := numfmt.Parse(n.Child("numFmt").Attr("formatCode"), false)
	format.hidesValue = numberFormat.FormatNumber("1")+numberFormat.FormatNumber("-1")+numberFormat.FormatText("a") == ""
	return format
}

// inheritFrom returns f with its unspecified properties taken from base.
func (f differentialFormat) inheritFrom(base differentialFormat) differentialFormat {
	return differentialFormat{cmp.Or(f.fontColor, base.fontColor), cmp.Or(f.fill, base.fill), f.hidesValue || base.hidesValue}
}

func (f differentialFormat) isInvisible() bool {
	return f.hidesValue || f.fontColor.lacksContrastWith(cmp.Or(f.fill, white))
}

// colorRule is a conditional format that may change the colors of the cells in ranges.
type colorRule struct {
	ranges      []cellRange
	priority    int // a lower value takes precedence
	format      differentialFormat
	condition   cellCondition
	isSupported bool // set if condition is valid
	stopsIfTrue bool
}

// cellAppearance contains the properties of a cell before conditional formats are applied.
type cellAppearance struct {
	fontColor, fill color
	hasFormatColor  bool // set if fontColor is from the number format, which overrides a conditional color
	isSignOmitted   bool // set for a negative number that is displayed like its absolute value
}

// readAppearance returns the appearance of element, a c element that displays text.
func (s *sheet) readAppearance(element *xmltree.Node, text string) cellAppearance {
	style := getElementOrZero(s.cellStyles, element.Int("s", 0))
	fontColor := style.getFont(element, s.palette).color
	isNegative := parseNumericValue(element) < 0 && strings.ContainsAny(text, "123456789")
	return cellAppearance{
		fontColor: fontColor, fill: style.fill, hasFormatColor: fontColor != style.font.color,
		isSignOmitted: isNegative && text == style.format.FormatNumber(strings.TrimPrefix(element.Child("v").Text(), "-")),
	}
}

// addColorRule records n, a cfRule element for ranges, if it sets a color, hides a value or suppresses other rules.
func (s *sheet) addColorRule(n *xmltree.Node, ranges []cellRange) {
	rule := colorRule{
		ranges: ranges, priority: n.Int("priority", 0), stopsIfTrue: isTrueAttribute(n.Attr("stopIfTrue")),
		format: getElementOrZero(s.differentialFormats, n.Int("dxfId", -1)),
	}
	switch {
	case n.Child("dxf") != nil:
		rule.format = s.palette.parseDifferentialFormat(n.Child("dxf"))
	case cmp.Or(n.Child("colorScale"), n.Child("dataBar")) != nil:
		rule.format.fill = unknownColor
	}
	if rule.format == (differentialFormat{}) && !rule.stopsIfTrue {
		return
	}
	rule.condition, rule.isSupported = parseCondition(n, getElementOrZero(ranges, 0))
	s.colorCheckCount += max(len(ranges), 1) * max(s.cellCount, minChecksPerRule)
	if s.colorCheckCount <= maxConditionChecks {
		s.colorRules = append(s.colorRules, rule)
	} else if rule.format.isInvisible() {
		s.addCaveat(conditionalColorCaveat)
	}
}

// applyColorRules removes the cells that s.colorRules make invisible. It also adds a minus sign to a negative number
// that a rule covers and whose number format omits the sign.
func (s *sheet) applyColorRules() {
	if len(s.colorRules) == 0 {
		return
	}
	slices.SortStableFunc(s.colorRules, func(a, b colorRule) int { return cmp.Compare(a.priority, b.priority) })
	var invisibleCells []*sheetCell // cleared last, since a condition may refer to them
	for _, row := range s.rows {
		for i := range row.cells {
			cell, appearance := &row.cells[i], getElementOrZero(row.appearances, i)
			outcome := s.evaluateColorRules(cell.column, row.number, appearance)
			if outcome.isCovered && appearance.isSignOmitted {
				s.prependMinusSign(cell)
			}
			if s.isCellInvisible(*cell, appearance, outcome) {
				invisibleCells = append(invisibleCells, cell)
			}
		}
	}
	for _, cell := range invisibleCells {
		s.writer.OmitHiddenText(cell.String())
		*cell = sheetCell{column: cell.column}
	}
}

func (s *sheet) prependMinusSign(cell *sheetCell) {
	sign := "-"
	s.updateRuns(cell, func(r *run) {
		r.text = append([]byte(sign), r.text...)
		sign = ""
	})
}

// colorOutcome is the result of the color rules for one cell.
type colorOutcome struct {
	format    differentialFormat // the combined format of the rules that match
	isCovered bool               // set if the cell is in the range of any rule
	// hasUnknownRule is set if a rule could not be evaluated, and mayBeInvisible if such a rule would hide the cell.
	hasUnknownRule, mayBeInvisible bool
}

// evaluateColorRules evaluates s.colorRules for the cell at column and row, which has appearance.
func (s *sheet) evaluateColorRules(column, row int, appearance cellAppearance) (outcome colorOutcome) {
	for _, rule := range s.colorRules {
		if !containsCell(rule.ranges, column, row) {
			continue
		}
		outcome.isCovered = true
		if appearance.hasFormatColor {
			rule.format.fontColor = color{}
		}
		format := outcome.format.inheritFrom(rule.format)
		text, number, isKnown := s.findComparedValue(rule.condition, column, row)
		if !rule.isSupported || !isKnown || text == "" && s.hasValuesHiddenByFormat {
			outcome.hasUnknownRule = true
			outcome.mayBeInvisible = outcome.mayBeInvisible || appearance.applyFormat(format).isInvisible()
		} else if rule.condition.matches(text, number) {
			outcome.format = format
			if rule.stopsIfTrue {
				break
			}
		}
	}
	return outcome
}

// applyFormat returns the effective format of a cell with the appearance a and the conditional format.
func (a cellAppearance) applyFormat(format differentialFormat) differentialFormat {
	return format.inheritFrom(differentialFormat{fontColor: a.fontColor, fill: a.fill})
}

// isCellInvisible reports whether cell, with appearance and outcome, is certain to be invisible. It adds a caveat if a
// rule may hide cell.
func (s *sheet) isCellInvisible(cell sheetCell, appearance cellAppearance, outcome colorOutcome) bool {
	format := appearance.applyFormat(outcome.format)
	isInvisible := outcome.isCovered && format.isInvisible()
	isChangedByRule := outcome.format != differentialFormat{}
	if !isChangedByRule { // the runs of cell may override the font color of its style
		isInvisible = isInvisible && cell.detail != nil && cell.detail.hasLowContrastRuns &&
			cell.detail.highContrastRuns.isBlank()
	}
	hasUnknownFill := s.hasStyledBackground && format.fill == color{} && !format.hidesValue
	if isInvisible && !outcome.hasUnknownRule && !hasUnknownFill {
		return true
	}
	if outcome.mayBeInvisible || isInvisible && isChangedByRule {
		s.addCaveat(conditionalColorCaveat)
	}
	return false
}
