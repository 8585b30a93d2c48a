package office

import (
	"testing"

	"webagentd/internal/text/markdown"
)

// A table may have maxTableCells cells, which is more than maxBufferedItems.
func TestFormattedCellsDoNotCountAsBuffered(t *testing.T) {
	t.Parallel()
	c := &converter{}
	content := c.newBlockList()
	content.addParagraph(c.appendRun(c.appendRun(nil, "a ", runFormat{style: markdown.Bold}), "b", runFormat{}))
	content.toCell()
	if c.bufferedCount != 0 {
		t.Errorf("bufferedCount is %d after a table cell, expected 0", c.bufferedCount)
	}
	s := &sheet{part: &part{converter: c}}
	s.readRichCell(cellText{plainText: "struck"}, cellFont{style: markdown.Strikethrough}, white)
	s.setLink(&sheetCell{text: "link"}, "https://example.com")
	if c.bufferedCount != 0 {
		t.Errorf("bufferedCount is %d after two sheet cells, expected 0", c.bufferedCount)
	}
}
