package office

import (
	"cmp"
	"strconv"
	"strings"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
)

// maxCellExcerptChars is the maximum length of the excerpt of a cell's value that identifies the cell in a comment.
const maxCellExcerptChars = 40

func (c sheetCell) formatExcerpt() string {
	return textutil.Truncate(textutil.SanitizeLine(textutil.TakePrefix(c.String(), 10*maxCellExcerptChars)), maxCellExcerptChars)
}

// readComments adds to output the threaded comments and the notes on visible cells. It skips the note that Excel stores as
// a copy of each thread.
func (s *sheet) readComments(output *blockList) {
	hasThread := map[string]bool{}
	for comment := range s.openRelatedPart("threadedComment").parseXML().All("threadedComment") {
		hasThread[comment.Attr("ref")] = true
		s.addCellComment(comment.Attr("ref"), s.authorsByID[comment.Attr("personId")], comment.Child("text").Text(), output)
	}
	for note := range s.openRelatedPart("comments").parseXML().Child("commentList").All("comment") {
		if !hasThread[note.Attr("ref")] {
			s.addCellComment(note.Attr("ref"), "", s.palette.readCellText(note.Child("text")).plainText, output)
		}
	}
}

// addCellComment adds text by author to output. It identifies the cell by reference and by its value, since the table has
// no row numbers.
func (s *sheet) addCellComment(reference, author, text string, output *blockList) {
	column, row := parseReference(reference)
	if _, isHidden := s.hiddenColumns[column]; isHidden || s.hiddenRows[row] {
		return
	}
	if cell := s.findCell(reference); cell != nil {
		reference += wrapIfNotEmpty(" (", cell.formatExcerpt(), ")")
	}
	output.addComment(reference, author, text)
}

// readCheckboxes adds to output the check boxes and option buttons of the worksheet root, each with its label and the
// first value of its row.
func (s *sheet) readCheckboxes(root *xmltree.Node, output *blockList) {
	if root.Find("controls") == nil {
		return
	}
	for shape := range s.openByID(root.Child("legacyDrawing").PrefixedAttr("id")).parseXML().All("shape") {
		data := shape.Child("ClientData")
		kind := data.Attr("ObjectType")
		if kind != "Checkbox" && kind != "Radio" || strings.Contains(shape.Attr("style"), "visibility:hidden") {
			continue
		}
		const topRowField = 2 // the index in the Anchor list: left column, offset, top row, ...
		topRow, _ := strconv.Atoi(
			strings.TrimSpace(getElementOrZero(strings.Split(data.Child("Anchor").Text(), ","), topRowField)),
		)
		if s.hiddenRows[topRow+1] {
			continue
		}
		label := shape.Child("textbox", "div")
		text := textutil.SanitizeLine(cmp.Or(label.Child("font"), label).Text()) + " (row " + strconv.Itoa(topRow+1) +
			wrapIfNotEmpty(": ", getElementOrZero(s.findRow(topRow+1).cells, 0).formatExcerpt(), "") + ")"
		isChecked := strings.TrimSpace(data.Child("Checked").Text()) == "1"
		runs := s.appendRun(nil, strconv.FormatBool(isChecked), runFormat{kind: checkboxRun})
		output.addBlock(block{kind: listItemBlock, runs: s.appendRun(runs, text, runFormat{})})
	}
}
