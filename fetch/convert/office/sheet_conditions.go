package office

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	// maxStyledRanges is the maximum number of ranges of conditional formats and tables that are tracked in one sheet.
	maxStyledRanges = 200
	// maxConditionChecks is the maximum number of cells that are compared with conditions in one sheet.
	maxConditionChecks = 10 * maxTableCells
	// minChecksPerRule is the minimum that a rule counts against maxConditionChecks, which limits the number of rules.
	minChecksPerRule = 100
)

// conditionPattern matches a formula such as $B2="Done", $B2=TRUE or $B2>=1. Its groups are the column's dollar
// sign, the column, the row's dollar sign, the row, the operator and the operand.
var conditionPattern = textutil.LazyRegexp(
	`^(\$?)([A-Z]{1,3})(\$?)(\d{1,7})\s*(=|<>|[<>]=?)\s*("[^"]*"|TRUE|FALSE|-?\d+(?:\.\d+)?)$`,
)

// comparisonOperators maps the operator attribute of a cellIs rule to the operator in a formula.
var comparisonOperators = map[string]string{
	"equal": "=", "notEqual": "<>", "lessThan": "<", "lessThanOrEqual": "<=", "greaterThan": ">", "greaterThanOrEqual": ">=",
}

// cellCondition compares the value of a cell with operand.
type cellCondition struct {
	// column and row are offsets from the formatted cell, unless the corresponding flag is set.
	column, row                     int
	isAbsoluteColumn, isAbsoluteRow bool
	operator                        string // a value of comparisonOperators, or "contains"
	operand                         string
	isNumeric                       bool // set if operand is a number
}

// matches reports whether c is true for a cell that displays text and stores number, which is NaN for other values.
func (c cellCondition) matches(text string, number float64) bool {
	order := strings.Compare(strings.ToLower(text), strings.ToLower(c.operand))
	switch {
	case c.operator == "contains":
		return strings.Contains(strings.ToLower(text), strings.ToLower(c.operand))
	case c.isNumeric && math.IsNaN(number): // Excel sorts text after all numbers
		order = 1
	case c.isNumeric:
		operand, _ := strconv.ParseFloat(c.operand, 64) // conditionPattern has validated it
		order = cmp.Compare(number, operand)
	}
	return strings.Contains(c.operator, [...]string{"<", "=", ">"}[order+1])
}

// parseNumericValue returns the number that cell, a c element, stores, or NaN if it has another type.
func parseNumericValue(cell *xmltree.Node) float64 {
	value, err := strconv.ParseFloat(cell.Child("v").Text(), 64)
	if err != nil || cmp.Or(cell.Attr("t"), "n") != "n" {
		return math.NaN()
	}
	return value
}

// parseCondition returns the condition of rule, a cfRule element whose references are relative to origin. It reports
// false unless rule compares one cell with a constant.
func parseCondition(rule *xmltree.Node, origin cellRange) (cellCondition, bool) {
	formula := strings.TrimSpace(rule.Child("formula").Text())
	switch rule.Attr("type") {
	case "containsText":
		return cellCondition{operator: "contains", operand: rule.Attr("text")}, !strings.ContainsAny(rule.Attr("text"), "*?~")
	case "cellIs":
		return parseConditionFormula("A1"+comparisonOperators[rule.Attr("operator")]+formula, parseRange("A1"))
	case "expression":
		return parseConditionFormula(formula, origin)
	}
	return cellCondition{}, false
}

func parseConditionFormula(formula string, origin cellRange) (cellCondition, bool) {
	match := conditionPattern().FindStringSubmatch(formula)
	if match == nil {
		return cellCondition{}, false
	}
	c := cellCondition{
		isAbsoluteColumn: match[1] != "", isAbsoluteRow: match[3] != "",
		operator: match[5], operand: strings.Trim(match[6], `"`),
		isNumeric: strings.IndexAny(match[6], "-0123456789") == 0,
	}
	c.column, c.row = parseReference(match[2] + match[4])
	if !c.isAbsoluteColumn {
		c.column -= origin.firstColumn
	}
	if !c.isAbsoluteRow {
		c.row -= origin.firstRow
	}
	return c, c.isNumeric || c.operator == "=" || c.operator == "<>"
}

// readConditionalFormat applies those rules of n, a conditionalFormatting element, that strike text. It adds a caveat
// for such a rule that it cannot evaluate. It adds the rules that set colors to s.colorRules.
func (s *sheet) readConditionalFormat(n *xmltree.Node) {
	var ranges []cellRange
	for reference := range strings.FieldsSeq(n.Attr("sqref") + n.Child("sqref").Text()) {
		ranges = append(ranges, parseRange(reference))
	}
	s.addStyledRanges(ranges...)
	mayBeStopped := false // set after a rule that suppresses the following ones if it matches
	for rule := range n.All("cfRule") {
		s.addColorRule(rule, ranges)
		isStruck := getElementOrZero(s.isStruckFormat, rule.Int("dxfId", -1)) ||
			isToggleEnabled(rule.Child("dxf", "font", "strike"))
		if !isStruck {
			mayBeStopped = mayBeStopped || isTrueAttribute(rule.Attr("stopIfTrue"))
			continue
		}
		condition, isSupported := parseCondition(rule, getElementOrZero(ranges, 0))
		if !isSupported || mayBeStopped || s.hasValuesHiddenByFormat || !s.strikeMatchingCells(ranges, condition) {
			s.addCaveat("a conditional format could not be evaluated, so some cells that Excel shows as struck are not marked")
		}
	}
}

// strikeMatchingCells strikes each cell in ranges for which condition is true. It reports false if condition refers
// to a hidden cell, or if maxConditionChecks is exceeded.
func (s *sheet) strikeMatchingCells(ranges []cellRange, condition cellCondition) bool {
	areAllKnown := true
	isComplete := s.strikeCells(ranges, func(column, row int) bool {
		text, number, isKnown := s.findComparedValue(condition, column, row)
		areAllKnown = areAllKnown && isKnown
		return isKnown && condition.matches(text, number)
	})
	return isComplete && areAllKnown
}

// strikeCells strikes each cell in ranges for which isStruck is true. It does nothing and reports false if that would
// exceed maxConditionChecks.
func (s *sheet) strikeCells(ranges []cellRange, isStruck func(column, row int) bool) bool {
	s.conditionCheckCount += len(ranges) * s.cellCount
	if s.conditionCheckCount > maxConditionChecks {
		return false
	}
	for _, row := range s.rows {
		for i, cell := range row.cells {
			if containsCell(ranges, cell.column, row.number) && isStruck(cell.column, row.number) {
				s.updateRuns(&row.cells[i], func(r *run) { r.style |= markdown.Strikethrough })
			}
		}
	}
	return true
}

// findComparedValue returns the text and the number that condition compares for the cell at column and row. isKnown is
// false if that value is hidden, or is a formula without a result.
func (s *sheet) findComparedValue(condition cellCondition, column, row int) (text string, number float64, isKnown bool) {
	column, row = column+condition.column, row+condition.row
	if condition.isAbsoluteColumn {
		column = condition.column
	}
	if condition.isAbsoluteRow {
		row = condition.row
	}
	comparedRow := s.findRow(row)
	if i, exists := comparedRow.findColumn(column); exists {
		text, number = comparedRow.cells[i].String(), getElementOrZero(comparedRow.numericValues, i)
	}
	_, isHidden := s.hiddenColumns[column]
	isUncomputed := strings.HasPrefix(text, "=") || condition.isNumeric && len(s.differentialFormats) == 0
	return text, number, !isHidden && !s.hiddenRows[row] && !isUncomputed
}

// addStyledRanges records ranges as areas whose colors may differ from those of their cell formats. Above
// maxStyledRanges, it records the whole sheet.
func (s *sheet) addStyledRanges(ranges ...cellRange) {
	s.styledRanges = append(s.styledRanges, ranges...)
	if len(s.styledRanges) > maxStyledRanges {
		s.styledRanges = []cellRange{wholeSheetRange}
	}
}

func containsCell(ranges []cellRange, column, row int) bool {
	return slices.ContainsFunc(ranges, func(r cellRange) bool {
		return r.firstColumn <= column && column <= r.lastColumn && r.firstRow <= row && row <= r.lastRow
	})
}
