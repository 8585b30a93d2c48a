package office

import (
	"cmp"
	"slices"
	"sort"
	"strconv"
	"strings"

	"webagentd/fetch/convert/xmltree"
)

// maxColumns and maxRows are Excel's limits on the size of a sheet.
const maxColumns, maxRows = 1 << 14, 1 << 20

// A row of at most maxHiddenRowPoints, or a column of at most maxHiddenColumnChars, displays no text.
const maxHiddenRowPoints, maxHiddenColumnChars = 1.5, 0.8

// maxRichCellRuns is the number of buffered runs from which the formats of the parts of a cell are ignored.
const maxRichCellRuns = maxBufferedItems * 3 / 4

var wholeSheetRange = cellRange{firstColumn: 1, firstRow: 1, lastColumn: maxColumns, lastRow: maxRows}

// sheet collects the visible, non-empty cells of a worksheet.
type sheet struct {
	*workbook
	*part
	rows          []sheetRow
	rowBuffer     []sheetCell // reused for each row, so that rows have no spare capacity
	lastRowNumber int
	cellCount     int
	mergedRanges  []cellRange
	hiddenRows    map[int]bool
	// hiddenColumns has an entry for each hidden column, which is true once a value has been found in it.
	hiddenColumns    map[int]bool
	lastHiddenColumn int
	// styledRanges are the areas in which a table style, a conditional format or an image may change the colors.
	styledRanges []cellRange
	// hasValuesHiddenByFormat is set if a number format such as ;;; displays nothing for a value.
	hasValuesHiddenByFormat bool
	conditionCheckCount     int
	colorRules              []colorRule
	colorCheckCount         int
	hasStyledBackground     bool // set if the sheet has a table or a background image
}

type sheetRow struct {
	number int
	cells  []sheetCell
	// numericValues has the stored number of each of cells, or NaN. It is nil if there are no differential formats.
	numericValues []float64
	appearances   []cellAppearance // for each of cells; nil if numericValues is nil
}

type sheetCell struct {
	column int
	text   string
	detail *cellDetail // nil for plain text
}

// cellDetail is the content of a cell that has formatting, a link or an image.
type cellDetail struct {
	runs runList
	// highContrastRuns omits the runs that have the color of the cell's fill. It is valid if hasLowContrastRuns
	// is set.
	highContrastRuns   runList
	hasLowContrastRuns bool
	lowContrastText    string
}

func (s *sheet) readSheet(output *blockList) {
	s.hiddenColumns = map[int]bool{}
	s.hiddenRows = map[int]bool{}
	root := s.streamXML(s.readElement)
	s.hasContent = s.hasContent || len(s.rows) > 0
	s.applyColorRules()
	s.removeLowContrastText()
	// The comments are read first, since they refer to s.rows, which addCells sets to nil.
	annotations := s.newBlockList()
	s.readComments(annotations)
	s.readCheckboxes(root, annotations)
	s.addCells(output)
	s.reportActiveXControls()
	if root == nil {
		output.addPlaceholder("The rest of this sheet could not be read")
	}
	output.addCustomBlock(func() { s.writeBlocks(annotations.blocks) })
	drawing := s.openByID(root.Child("drawing").PrefixedAttr("id"))
	drawingReader{part: drawing}.readShapes(drawing.parseXML(), output)
}

// readElement reads n, and reports whether n can be removed from the tree.
func (s *sheet) readElement(n *xmltree.Node) bool {
	switch n.Name {
	case "row":
		if n.Parent.Name != "sheetData" {
			return false
		}
		s.readRow(n)
	case "col":
		if isTrueAttribute(n.Attr("hidden")) || isAtMost(n.Attr("width"), maxHiddenColumnChars) {
			for column := max(n.Int("min", 1), s.lastHiddenColumn+1); column <= min(n.Int("max", 0), maxColumns); column++ {
				s.hiddenColumns[column] = false
				s.lastHiddenColumn = column
			}
		}
	case "hyperlink":
		if cell, url := s.findCell(n.Attr("ref")), s.getExternalURL(n.PrefixedAttr("id")); cell != nil && url != "" {
			s.setLink(cell, appendFragment(url, n.Attr("location")))
		}
	case "mergeCell":
		if s.checkTableSize(len(s.mergedRanges), 1) {
			s.mergedRanges = append(s.mergedRanges, parseRange(n.Attr("ref")))
		}
	case "conditionalFormatting":
		s.readConditionalFormat(n)
	case "tablePart":
		s.hasStyledBackground = true
		s.readTablePart(n)
	case "picture":
		s.hasStyledBackground = true
		s.addStyledRanges(wholeSheetRange)
	default:
		return false
	}
	return true
}

// isAtMost reports whether text is a number that does not exceed limit.
func isAtMost(text string, limit float64) bool {
	if text == "" {
		return false
	}
	value, err := strconv.ParseFloat(text, 64)
	return err == nil && value <= limit
}

func (s *sheet) readRow(n *xmltree.Node) {
	s.lastRowNumber = n.Int("r", s.lastRowNumber+1)
	if isTrueAttribute(n.Attr("hidden")) || isAtMost(n.Attr("ht"), maxHiddenRowPoints) {
		if s.lastRowNumber > 0 && s.lastRowNumber <= maxRows {
			s.hiddenRows[s.lastRowNumber] = true
		}
		if n.Find("v") != nil || n.Find("is") != nil {
			s.hiddenRowCount++
		}
		return
	}
	cells := s.rowBuffer[:0]
	row := sheetRow{number: s.lastRowNumber}
	column := 0
	for element := range n.All("c") {
		explicitColumn, _ := parseReference(element.Attr("r"))
		column = max(explicitColumn, column+1)
		hasValue, isHidden := s.hiddenColumns[column]
		if isHidden && !hasValue && len(element.Children) > 0 {
			s.hiddenColumns[column] = true
			s.hiddenColumnCount++
		}
		if isHidden {
			continue
		}
		if cell := s.readCell(element); !cell.isEmpty() {
			cell.column = column
			cells = append(cells, cell)
			if len(s.differentialFormats) > 0 {
				row.numericValues = append(row.numericValues, parseNumericValue(element))
				row.appearances = append(row.appearances, s.readAppearance(element, cell.String()))
			}
		}
	}
	s.rowBuffer = cells
	s.cellCount += len(cells)
	if len(cells) > 0 && s.checkTableSize(s.cellCount, 1) {
		row.cells = slices.Clone(cells)
		s.rows = append(s.rows, row)
	}
}

// String returns the text of c without formatting.
func (c sheetCell) String() string {
	if c.detail != nil {
		return c.detail.runs.String()
	}
	return c.text
}

func (c sheetCell) isEmpty() bool {
	return c.text == "" && (c.detail == nil || c.detail.runs.isBlank())
}

func (s *sheet) readCell(element *xmltree.Node) (cell sheetCell) {
	value, isRichValue := s.richValues[element.Int("vm", 0)]
	formula := element.Child("f").Text()
	if value.isImage || strings.HasPrefix(formula, "_xlfn.DISPIMG(") { // WPS Office stores an in-cell image as that formula
		cell.detail = &cellDetail{runs: s.appendImage(nil, value.text, "")}
		s.releaseFirstRuns(cell.detail)
		return cell
	}
	style := getElementOrZero(s.cellStyles, element.Int("s", 0))
	text := cellText{plainText: value.text}
	if !isRichValue {
		text = s.formatValue(element, style)
	}
	if strings.TrimSpace(text.plainText) == "" {
		s.recordHiddenValue(element)
		return cell
	}
	background := cmp.Or(style.fill, white)
	font := style.getFont(element, s.palette)
	if text.richRuns == nil && !font.affectsText(background) {
		s.reserveOutput(len(text.plainText))
		cell.text = text.plainText
	} else {
		cell = s.readRichCell(text, font, background)
	}
	if url := parseHyperlinkFormula(formula); url != "" {
		s.setLink(&cell, url)
	}
	return cell
}

// recordHiddenValue records the value of element, a cell that displays nothing, as hidden text.
func (s *sheet) recordHiddenValue(element *xmltree.Node) {
	if element.Child("f") != nil && element.Child("v").Text() == "" {
		return
	}
	if value := strings.TrimSpace(s.formatValue(element, cellStyle{}).plainText); value != "" {
		s.hasValuesHiddenByFormat = true
		s.writer.OmitHiddenText(value)
	}
}

func (f cellFont) affectsText(background color) bool {
	return f.style != 0 || f.symbolFont != nil || f.isTiny || f.color.lacksContrastWith(background)
}

// readRichCell returns a cell with the runs of text on background. A run without a font uses defaultFont.
func (s *sheet) readRichCell(text cellText, defaultFont cellFont, background color) sheetCell {
	parts := []richRun{{text: text.plainText}}
	if text.richRuns != nil && s.bufferedCount < maxRichCellRuns {
		parts = *text.richRuns
	} else if text.richRuns != nil {
		s.addCaveat("a sheet has too many cells with mixed formats, so struck or hidden parts of its last ones are not detected")
	}
	detail := &cellDetail{}
	var tinyText, lowContrastText strings.Builder
	for _, r := range parts {
		font := cmp.Or(r.font, &defaultFont)
		if !s.reserveOutput(1) || font.isTiny {
			tinyText.WriteString(r.text)
			continue
		}
		decoded, format := font.symbolFont.Decode(r.text), runFormat{style: font.style}
		switch isLowContrast := font.color.lacksContrastWith(background); {
		case isLowContrast && !detail.hasLowContrastRuns:
			detail.hasLowContrastRuns = true
			detail.highContrastRuns = detail.runs.clone()
			fallthrough
		case isLowContrast:
			lowContrastText.WriteString(decoded)
		case detail.hasLowContrastRuns:
			detail.highContrastRuns = s.appendRun(detail.highContrastRuns, decoded, format)
		}
		detail.runs = s.appendRun(detail.runs, decoded, format)
	}
	s.writer.OmitHiddenText(tinyText.String())
	detail.lowContrastText = lowContrastText.String()
	s.releaseFirstRuns(detail)
	if detail.runs.isUnformatted() && !detail.hasLowContrastRuns {
		return sheetCell{text: strings.TrimSpace(detail.runs.String())}
	}
	return sheetCell{detail: detail}
}

// releaseFirstRuns subtracts the first run of each list of detail from s.bufferedCount, since maxTableCells limits those.
func (s *sheet) releaseFirstRuns(detail *cellDetail) {
	s.bufferedCount -= min(len(detail.runs), 1) + min(len(detail.highContrastRuns), 1)
}

// removeLowContrastText removes the text that has the color of its cell's fill, except in s.styledRanges.
func (s *sheet) removeLowContrastText() {
	for i := range s.rows {
		for _, cell := range s.rows[i].cells {
			if cell.detail != nil && cell.detail.hasLowContrastRuns &&
				!containsCell(s.styledRanges, cell.column, s.rows[i].number) {
				s.writer.OmitHiddenText(cell.detail.lowContrastText)
				cell.detail.runs = cell.detail.highContrastRuns
			}
		}
		s.rows[i].cells = slices.DeleteFunc(s.rows[i].cells, sheetCell.isEmpty)
	}
	s.rows = slices.DeleteFunc(s.rows, func(row sheetRow) bool { return len(row.cells) == 0 })
}

func (s *sheet) setLink(cell *sheetCell, url string) {
	s.updateRuns(cell, func(r *run) {
		if s.reserveOutput(len(url)) {
			r.link = url
		}
	})
}

// updateRuns calls update for each run of cell. It first converts plain text to a run.
func (s *sheet) updateRuns(cell *sheetCell, update func(*run)) {
	if cell.detail == nil {
		cell.detail = &cellDetail{runs: s.appendRun(nil, cell.text, runFormat{})}
		cell.text = ""
		s.releaseFirstRuns(cell.detail)
	}
	for _, runs := range []runList{cell.detail.runs, cell.detail.highContrastRuns} {
		for i := 0; i < len(runs) && s.reserveOutput(1); i++ {
			update(&runs[i])
		}
	}
}

// parseHyperlinkFormula returns the URL in formula if it has the form HYPERLINK("url", "text"), or else "".
func parseHyperlinkFormula(formula string) string {
	arguments, isHyperlink := strings.CutPrefix(formula, `HYPERLINK("`)
	if url, _, hasLabel := strings.Cut(arguments, `",`); isHyperlink && hasLabel && !strings.Contains(url, `"`) {
		return url
	}
	return ""
}

// cellRange is an inclusive range of columns and rows, which start at 1.
type cellRange struct{ firstColumn, firstRow, lastColumn, lastRow int }

func parseRange(reference string) (r cellRange) {
	first, last, _ := strings.Cut(reference, ":")
	r.firstColumn, r.firstRow = parseReference(first)
	r.lastColumn, r.lastRow = parseReference(cmp.Or(last, first))
	return r
}

// parseReference returns the column and the row of reference, which is a cell such as B7 or a range that starts with
// one.
func parseReference(reference string) (column, row int) {
	reference, _, _ = strings.Cut(reference, ":")
	for reference != "" && reference[0] >= 'A' && reference[0] <= 'Z' && column <= maxColumns {
		column = 26*column + int(reference[0]-'A') + 1
		reference = reference[1:]
	}
	row, _ = strconv.Atoi(reference) // an invalid reference matches no row
	return column, row
}

// findRow returns the row with number, which is empty if it has no visible cells.
func (s *sheet) findRow(number int) sheetRow {
	if i, exists := sort.Find(len(s.rows), func(i int) int { return number - s.rows[i].number }); exists {
		return s.rows[i]
	}
	return sheetRow{}
}

// findColumn returns the index in r.cells of the cell in column.
func (r sheetRow) findColumn(column int) (index int, exists bool) {
	return sort.Find(len(r.cells), func(i int) int { return column - r.cells[i].column })
}

func (s *sheet) findCell(reference string) *sheetCell {
	column, number := parseReference(reference)
	row := s.findRow(number)
	if i, exists := row.findColumn(column); exists {
		return &row.cells[i]
	}
	return nil
}
