package office

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

// workbook contains the state that the sheets of one Excel file share.
type workbook struct {
	palette             cellPalette
	sharedStrings       []cellText
	cellStyles          []cellStyle
	richValues          map[int]richValue // by the vm attribute of the cell
	isStruckFormat      []bool            // for each differential format
	differentialFormats []differentialFormat
	authorsByID         map[string]string
	// struckRegionsByStyle has an entry for each custom table style that strikes text.
	struckRegionsByStyle map[string]tableRegions
	// isZeroUncomputed is set if the file requests recalculation on load. Generators of such files store 0 for every
	// formula.
	isZeroUncomputed bool

	hiddenRowCount, hiddenColumnCount, uncomputedCount int
}

// cellText is a shared or inline string of a workbook.
type cellText struct {
	plainText string
	richRuns  *[]richRun // nil if the cell's font applies to the whole string
}

// richRun is a part of a string with its own font. If font is nil, the cell's font applies.
type richRun struct {
	text string
	font *cellFont
}

// readWorkbook adds to output a section for each visible sheet of mainPart.
func readWorkbook(mainPart *part, output *blockList) {
	root := mainPart.parseXML()
	styles := mainPart.openRelatedPart("styles").parseXML()
	palette := newCellPalette(mainPart.openRelatedPart("theme").parseXML(), styles)
	w := &workbook{
		palette:          palette,
		isZeroUncomputed: isTrueAttribute(root.Child("calcPr").Attr("fullCalcOnLoad")),
		sharedStrings:    palette.readSharedStrings(mainPart.openRelatedPart("sharedStrings")),
		cellStyles:       palette.readCellStyles(styles, isTrueAttribute(root.Child("workbookPr").Attr("date1904"))),
		richValues:       readRichValues(mainPart),
		isStruckFormat:   listStruckFormats(styles),
		authorsByID:      readCommentAuthors(mainPart),
	}
	for n := range styles.Child("dxfs").All("dxf") {
		w.differentialFormats = append(w.differentialFormats, palette.parseDifferentialFormat(n))
	}
	w.struckRegionsByStyle = findStruckRegions(styles, w.isStruckFormat)
	hiddenSheetCount := 0
	for entry := range root.Child("sheets").All("sheet") {
		if cmp.Or(entry.Attr("state"), "visible") != "visible" {
			hiddenSheetCount++
			continue
		}
		output.addBlock(
			block{kind: headingBlock, level: 2, runs: mainPart.appendRun(nil, cmp.Or(entry.Attr("name"), "Sheet"), runFormat{})},
		)
		s := &sheet{workbook: w, part: mainPart.openByID(entry.PrefixedAttr("id"))}
		s.readSheet(output)
	}
	mainPart.reportHidden(hiddenSheetCount, "sheet")
	mainPart.reportHidden(w.hiddenRowCount, "row")
	mainPart.reportHidden(w.hiddenColumnCount, "column")
	if w.uncomputedCount > 0 {
		mainPart.addCaveat(
			fmt.Sprintf("the file stores no result for %d of its formulas, so their source is shown", w.uncomputedCount),
		)
	}
}

func (p cellPalette) readSharedStrings(source *part) (texts []cellText) {
	runCount := 0
	source.streamXML(func(n *xmltree.Node) bool {
		if n.Name != "si" {
			return false
		}
		texts = append(texts, p.readCellText(n))
		runCount += max(len(n.Children), 1)
		if runCount > maxTableCells {
			source.setError(errcode.Errorf(errcode.TooLarge, "it has more than %d strings", maxTableCells))
		}
		return true
	})
	return texts
}

// readCellText returns the text of n, which is a shared string, an inline string or a comment, without its phonetic
// guide.
func (p cellPalette) readCellText(n *xmltree.Node) cellText {
	leadingText := unescapeCellText(n.Child("t").Text())
	if n.Child("r") == nil {
		return cellText{plainText: leadingText}
	}
	runs := []richRun{{text: leadingText}}
	var fullText strings.Builder
	fullText.WriteString(leadingText)
	for element := range n.All("r") {
		r := richRun{text: unescapeCellText(element.Child("t").Text())}
		if properties := element.Child("rPr"); properties != nil {
			r.font = new(p.parseCellFont(properties))
		}
		fullText.WriteString(r.text)
		runs = append(runs, r)
	}
	return cellText{plainText: fullText.String(), richRuns: &runs}
}

var cellEscapePattern = textutil.LazyRegexp(`_x[0-9A-Fa-f]{4}_`)

// unescapeCellText decodes the escapes in text, such as _x000D_.
func unescapeCellText(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return cellEscapePattern().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // cellEscapePattern matches only hexadecimal digits
		return string(rune(code))
	})
}

// richValue is an image or a linked data type, such as a stock, that is the value of a cell.
type richValue struct {
	text    string // the description of an image, or the displayed text
	isImage bool
}

// readRichValues returns the rich values of the workbook mainPart. A cell with one stores #VALUE! for older programs, and
// refers to the value through two levels of metadata.
func readRichValues(mainPart *part) map[int]richValue {
	metadata := mainPart.openRelatedPart("sheetMetadata").parseXML()
	if metadata == nil {
		return nil
	}
	values := slices.Collect(mainPart.openRelatedPart("rdRichValue").parseXML().All("rv"))
	structures := slices.Collect(mainPart.openRelatedPart("rdRichValueStructure").parseXML().All("s"))
	types := slices.Collect(metadata.Child("metadataTypes").All("metadataType"))
	var richBlocks []*xmltree.Node
	for futureMetadata := range metadata.All("futureMetadata") {
		if futureMetadata.Attr("name") == "XLRICHVALUE" {
			richBlocks = slices.Collect(futureMetadata.All("bk"))
		}
	}
	richValues := map[int]richValue{}
	for i, entry := range slices.Collect(metadata.Child("valueMetadata").All("bk")) {
		record := entry.Child("rc")
		value := getElementOrZero(values,
			getElementOrZero(richBlocks, record.Int("v", -1)).Child("extLst", "ext", "rvb").Int("i", -1))
		structure := getElementOrZero(structures, value.Int("s", -1))
		isImage := strings.HasSuffix(strings.ToLower(structure.Attr("t")), "image")
		text := findRichValueField(structure, value, "_DisplayString")
		if isImage {
			text = findRichValueField(structure, value, "Text")
		}
		isRichValue := getElementOrZero(types, record.Int("t", 0)-1).Attr("name") == "XLRICHVALUE"
		if isRichValue && (isImage || text != "") {
			richValues[i+1] = richValue{text, isImage}
		}
	}
	return richValues
}

// findRichValueField returns the field of value that has the name key in structure, or "".
func findRichValueField(structure, value *xmltree.Node, key string) string {
	const maxSearchedKeys = 200
	if structure == nil || value == nil {
		return ""
	}
	keys := structure.Children[:min(len(structure.Children), maxSearchedKeys)]
	index := slices.IndexFunc(keys, func(n *xmltree.Node) bool { return n.Attr("n") == key })
	if index >= 0 && len(value.Children) > 0 && value.Children[0].Name == "fb" {
		index++ // skips the fallback value
	}
	return getElementOrZero(value.Children, index).Text()
}

// getElementOrZero returns elements[index], or the zero value if index is out of range.
func getElementOrZero[T any](elements []T, index int) (element T) {
	if index >= 0 && index < len(elements) {
		element = elements[index]
	}
	return element
}

// formatValue returns the value of cell, a c element, as Excel displays it in style.
func (w *workbook) formatValue(cell *xmltree.Node, style cellStyle) cellText {
	value, kind := cell.Child("v").Text(), cell.Attr("t")
	isUncomputed := value == "" && (kind != "str" || cell.Child("v") == nil) || value == "0" && w.isZeroUncomputed
	var text cellText
	switch formula := cell.Child("f"); {
	case kind == "inlineStr":
		text = w.palette.readCellText(cell.Child("is"))
	case formula != nil && isUncomputed:
		w.uncomputedCount++
		return cellText{plainText: "=" + cmp.Or(formula.Text(), "[a copied formula]")}
	case value == "" || kind == "e" || kind == "d":
		return cellText{plainText: value}
	case kind == "b":
		return cellText{plainText: strings.ToUpper(strconv.FormatBool(isTrueAttribute(value)))}
	case kind == "str":
		text.plainText = unescapeCellText(value)
	case kind == "s":
		index, err := strconv.Atoi(strings.TrimSpace(value))
		if err != nil || index < 0 || index >= len(w.sharedStrings) {
			return cellText{plainText: "[unreadable text]"}
		}
		text = w.sharedStrings[index]
	default:
		return cellText{plainText: style.format.FormatNumber(value)}
	}
	if formatted := style.format.FormatText(text.plainText); formatted != text.plainText {
		return cellText{plainText: formatted}
	}
	return text
}
