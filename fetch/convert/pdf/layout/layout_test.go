package layout

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

var regularFont, codeFont, boldFont = &Font{}, &Font{IsMonospaced: true}, &Font{IsBold: true}

// pageBuilder builds a page on which each character is half an em wide.
type pageBuilder struct {
	Page
	font *Font
	size float32
}

func newPageBuilder() *pageBuilder {
	return &pageBuilder{Page: Page{Box: Box{0, 612, 792, 0}}, font: regularFont, size: 10}
}

func (s *pageBuilder) addText(x, y float32, text string) {
	startsLine := len(s.Words) == 0 || s.Words[len(s.Words)-1].Bottom != y
	for word := range strings.SplitSeq(text, " ") {
		width := float32(utf8.RuneCountInString(word)) * s.size / 2
		if word != "" {
			s.Words = append(s.Words,
				Word{Box: Box{x, x + width, y + s.size, y}, Text: word, Font: s.font, FontSize: s.size, StartsLine: startsLine})
			startsLine = false
		}
		x += width + s.size/2
	}
}

// addRows adds lines from y downwards. "|" separates their cells, whose left edges are width apart.
func (s *pageBuilder) addRows(y, width float32, lines ...string) {
	for i, text := range lines {
		for column, cell := range strings.Split(text, "|") {
			s.addText(72+width*float32(column), y-12*float32(i), cell)
		}
	}
}

const sampleSentence = "The tide comes in twice a day, and the birds follow it up the shore to feed in the mud."

func formatLayout(pages ...Page) string {
	var parts []string
	for _, blocks := range AnalyzePages(pages) {
		for _, b := range blocks {
			var lines []string
			for _, l := range b.Lines {
				lines = append(lines, l.String())
			}
			text := []string{"", fmt.Sprint("h", b.Level, " "), "code ", "table "}[b.Kind] + strings.Join(lines, "/")
			for _, row := range b.Rows {
				text += formatRow(row)
			}
			parts = append(parts, text)
		}
	}
	return strings.Join(parts, "\n")
}

// formatRow returns the cells of row, with the span of a merged cell after its text as columns x rows.
func formatRow(row []Cell) string {
	var cells []string
	for _, c := range row {
		text := c.Text.String()
		if c.ColSpan*c.RowSpan > 1 {
			text += fmt.Sprintf(":%dx%d", c.ColSpan, c.RowSpan)
		}
		cells = append(cells, text)
	}
	return "[" + strings.Join(cells, "|") + "]"
}

func TestLineNumbersAreRemovedOnlyFromProse(t *testing.T) {
	t.Parallel()
	const wrappedLine = "and so the words of the draft run on from here"
	for name, c := range map[string]struct {
		text       string
		step, x    int
		isExpected bool
	}{
		"every line":    {wrappedLine, 1, 40, false},
		"every fifth":   {wrappedLine, 5, 40, false},
		"right margin":  {wrappedLine, 1, 500, false},
		"numbered list": {"Fill the kettle with cold water first", 1, 40, true},
		"table":         {"north|a region of the map|4.5", 1, 40, true},
	} {
		s := newPageBuilder()
		for i := range 20 {
			y := float32(600 - 12*i)
			if i%c.step == 0 {
				s.addText(float32(c.x), y, fmt.Sprint(100+i))
			}
			s.addRows(y, 150, c.text)
		}
		if actual := formatLayout(s.Page); strings.Contains(actual, "105") != c.isExpected {
			t.Errorf("%s: got %s", name, actual)
		}
	}
}

func TestLineNumbersAreRemovedFromShortTexts(t *testing.T) {
	t.Parallel()
	const wrappedLine = "and so the words of the draft run on from here"
	billLines := []string{
		"A BILL",
		"SECTION A.",
		"Short title.",
		"SECTION B.",
		"(a) And so the words of the draft run on",
		"to here.",
		"(b) End.",
	}
	for step, lines := range map[int][]string{1: billLines, 5: slices.Repeat([]string{wrappedLine}, 11)} {
		s := newPageBuilder()
		for i, text := range lines {
			if (i+1)%step == 0 {
				s.addText(40, float32(600-12*i), fmt.Sprint(i+1))
			}
			s.addRows(float32(600-12*i), 150, text)
		}
		if actual := formatLayout(s.Page); strings.Contains(actual, "5") {
			t.Errorf("step %d: got %s", step, actual)
		}
	}
}

func TestLineNumbersAreRemovedBetweenColumns(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	for i := range 26 {
		x, y := float32(20+i/20*290), float32(600-12*(i%20))
		s.addText(x, y, fmt.Sprint(100+i))
		s.addText(x+25, y, "and so the words run on from here")
	}
	if actual := formatLayout(s.Page); strings.ContainsAny(actual, "0123456789") {
		t.Errorf("got %s", actual)
	}
}

func TestParagraphNumbersAreNotRemoved(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	for i := range 21 {
		if i%3 == 0 {
			s.addText(40, float32(600-12*i), fmt.Sprint(100+i/3))
		}
		s.addRows(float32(600-12*i), 150, "and so the words of the judgment run on from here")
	}
	if actual := formatLayout(s.Page); !strings.Contains(actual, "105") {
		t.Errorf("got %s", actual)
	}
}

func TestSlideIsReadByPosition(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	s.Box = Box{0, 720, 540, 0}
	s.addText(100, 100, "third")
	s.addText(100, 400, "first")
	s.addText(100, 250, "second")
	actual := strings.Fields(strings.ReplaceAll(formatLayout(s.Page), "/", " "))
	if !slices.Equal(actual, []string{"first", "second", "third"}) {
		t.Errorf("got %q", actual)
	}
}

func TestSlideWithShuffledGridIsReadByPosition(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	s.Box = Box{0, 720, 540, 0}
	s.addText(400, 250, "d")
	s.addText(100, 400, "a")
	s.addText(400, 100, "f")
	s.addText(100, 250, "c")
	s.addText(400, 400, "b")
	s.addText(100, 100, "e")
	text := formatLayout(s.Page)
	for _, pair := range []string{"ab", "cd", "ef", "ac", "ce", "bd", "df"} {
		if !regexp.MustCompile("(?s)" + pair[:1] + ".*" + pair[1:]).MatchString(text) {
			t.Errorf("got %q, expected %c before %c", text, pair[0], pair[1])
		}
	}
}

func TestTableDetection(t *testing.T) {
	t.Parallel()
	const wrappedLine = "and so the words run on from here"
	for name, c := range map[string]struct {
		lines    []string
		expected string // empty if no table is expected
	}{
		"empty cells":      {[]string{"Model|Min|Max", "Mini|1|", "Office||4", "Urn|5|20"}, "[Model|Min|Max][Mini|1|][Office||4][Urn|5|20]"},
		"a wrapped label":  {[]string{"Bird|May|June", "Ringed and|3|4", "grey plover", "Dunlin|5|6"}, "[Bird|May|June][Ringed and grey plover|3|4][Dunlin|5|6]"},
		"a wrapped header": {[]string{"|Number|Share of", "Bird|seen|flock", "Knot|3|4", "Dunlin|5|6"}, "[Bird|Number seen|Share of flock][Knot|3|4][Dunlin|5|6]"},
		"a list":           {[]string{"1.|Fill it", "2.|Boil it", "3.|Pour it", "4.|Drink it"}, ""},
		"contents":         {[]string{"Tides ........|1", "Birds ........|4", "Mud ........|9", "Index ........|12"}, ""},
		"prose":            {slices.Repeat([]string{wrappedLine + "|" + wrappedLine + "|" + wrappedLine}, 5), ""},
		"formulas":         {[]string{"a|=|b + c", "d|=|e + f", "g|=|h + i"}, ""},
	} {
		s := newPageBuilder()
		s.addRows(600, 180, c.lines...)
		if _, actual, _ := strings.Cut(formatLayout(s.Page), "table "); actual != c.expected {
			t.Errorf("%s returned %q", name, formatLayout(s.Page))
		}
	}
}

func TestRuledTableHasSpans(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	s.addRows(600, 100, "Bird|Seen", "|May|June", "Grey plover|some|none", "In winter|at dusk")
	for _, y := range []float32{611, 587, 563} {
		s.Rules = append(s.Rules, Box{70, 370, y, y})
	}
	s.Rules = append(s.Rules, Box{170, 370, 599, 599}, Box{70, 70, 611, 563}, Box{170, 170, 611, 563},
		Box{270, 270, 599, 563}, Box{370, 370, 611, 563})
	if actual := formatLayout(s.Page); actual != "table [Bird:1x2|Seen:2x1][May|June][Grey plover In winter|some at dusk|none]" {
		t.Errorf("got %s", actual)
	}
}

func TestCodeIndentationContinuesOnNextPage(t *testing.T) {
	t.Parallel()
	first, second := newPageBuilder(), newPageBuilder()
	first.addRows(400, 0, sampleSentence, sampleSentence, "It goes like this:")
	first.font, second.font = codeFont, codeFont
	first.addText(92, 360, "if tide.high:")
	first.addText(92, 348, "    wait(1)   # an hour")
	second.addText(92, 600, "    feed()")
	second.addText(92, 588, "    preen()")
	second.addText(92, 564, "    rest()")
	const expected = "this:\ncode if tide.high:/    wait(1)   # an hour\ncode     feed()/    preen()//    rest()"
	if actual := formatLayout(first.Page, second.Page); !strings.HasSuffix(actual, expected) {
		t.Errorf("got %s", actual)
	}
}

func TestHeaderRemovalAndHeadingLevels(t *testing.T) {
	t.Parallel()
	var pages []Page
	for i := range 4 {
		s := newPageBuilder()
		s.addText(72, 750, "Field Guide")
		s.size = []float32{18, 14, 18, 14}[i]
		s.addText(72, 690, fmt.Sprint("Part number ", i))
		s.size, s.font = 10, boldFont
		s.addText(72, 660, "A bold term")
		s.font = regularFont
		s.addRows(630, 0, sampleSentence, sampleSentence, sampleSentence)
		s.addText(290, 40, fmt.Sprint("Page ", i+7, " of 20"))
		pages = append(pages, s.Page)
	}
	actual := formatLayout(pages...)
	if strings.Count(actual, "Field Guide") != 1 || strings.Contains(actual, "of 20") ||
		strings.Count(actual, "\nA bold term") != 4 ||
		!strings.Contains(actual, "h1 Part number 2") ||
		!strings.Contains(actual, "h2 Part number 3") {
		t.Errorf("got %s", actual)
	}
}

func TestRightToLeftTextIsInReadingOrder(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	s.addText(72, 600, "עובדים 4 Quill run המאגר גודל")
	s.addText(72, 588, "The words עולם שלום mean hello")
	if actual := formatLayout(s.Page); actual != "גודל המאגר Quill run 4 עובדים/The words שלום עולם mean hello" {
		t.Errorf("got %s", actual)
	}
}

func TestAnalysisPanicFallsBackToLines(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	s.font = nil
	s.addRows(400, 0, "first line", "second line")
	if actual := formatLayout(s.Page); actual != "first line/second line" {
		t.Errorf("got %s", actual)
	}
}

// assertAllWordsInBlocks analyzes a page of random words and rules, and fails t unless each word is in a block.
func assertAllWordsInBlocks(t *rapid.T) {
	s := newPageBuilder()
	coordinate := rapid.IntRange(0, 9)
	for i := range rapid.IntRange(1, 60).Draw(t, "words") {
		s.font = rapid.SampledFrom([]*Font{regularFont, regularFont, codeFont, boldFont}).Draw(t, "font")
		s.size = rapid.SampledFrom([]float32{10, 10, 10, 6, 16}).Draw(t, "size")
		text := rapid.SampledFrom([]string{"%d.5", "w%dx", "Long_enough_for_prose_%dx"}).Draw(t, "text")
		s.addText(float32(72+50*coordinate.Draw(t, "x")), float32(600-12*coordinate.Draw(t, "y")), fmt.Sprintf(text, 100+i))
	}
	for range rapid.IntRange(0, 12).Draw(t, "rules") {
		x, y, length := float32(
			70+50*coordinate.Draw(t, "x"),
		), float32(
			611-12*coordinate.Draw(t, "y"),
		), float32(
			coordinate.Draw(t, "length"),
		)
		s.Rules = append(s.Rules, Box{x, x + 50*length, y, y}, Box{x, x, y, y - 12*length})
	}
	actual := fmt.Sprint((&documentState{bodySize: 10}).analyzePage(s.Page))
	for _, w := range s.Words {
		if !strings.Contains(actual, w.Text) {
			t.Fatalf("%s is missing from %s", w.Text, actual)
		}
	}
}

func TestLayoutOutputsEveryWord(t *testing.T) { rapid.Check(t, assertAllWordsInBlocks) }
func FuzzLayout(f *testing.F)                 { f.Fuzz(rapid.MakeFuzz(assertAllWordsInBlocks)) }

func TestLabelColumnIsJoinedWithItsValues(t *testing.T) {
	t.Parallel()
	const longValues = "The platform team in Lyon|The third of May this year"
	for name, c := range map[string]struct {
		left, right string // lines, separated by "|"
		isSlide     bool
		expected    string
	}{
		"short labels": {"Owner|Due", longValues, true, "Owner The platform team in Lyon/Due The third of May this year"},
		"numbers":      {"Requests served|Errors logged", "8140|12", true, "Requests served 8140/Errors logged 12"},
		"colons":       {"Owner:|Due:", "Lyon|May", false, "Owner: Lyon/Due: May"},
		"wrapped value": {
			"Owner||Due", "The platform team|in Lyon|The third of May", true, "Owner The platform team/in Lyon/Due The third of May",
		},
		"two lists":     {"Cheap|Small", "Noisy|Rigid", true, "Cheap/Small/Noisy/Rigid"},
		"bullet lists":  {"• Cheap|• Small", "• Needs a license key|• Has no support", true, "• Cheap/• Small/• Needs a license key/• Has no support"},
		"beside prose":  {"Tides|Birds", "The tide comes in twice a|day, and the birds follow", true, "Tides/Birds/The tide comes in twice a/day, and the birds follow"},
		"portrait page": {"Owner|Due", longValues, false, "Owner/Due/The platform team in Lyon/The third of May this year"},
	} {
		s := newPageBuilder()
		if c.isSlide {
			s.Box = Box{0, 720, 540, 0}
		}
		for column, text := range []string{c.left, c.right} {
			for row, line := range strings.Split(text, "|") {
				s.addText(float32(72+150*column), float32(400-12*row), line)
			}
		}
		if actual := strings.ReplaceAll(formatLayout(s.Page), "\n", "/"); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestLineNumbersOfPleadingPaperAreRemoved(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	for i := range 28 {
		s.addText(40, float32(740-24*i), fmt.Sprint(i+1))
	}
	for i := range 46 {
		s.addText(90, float32(740-14*i), "and so the words of the motion run on from here")
	}
	if actual := formatLayout(s.Page); strings.ContainsAny(actual, "0123456789") {
		t.Errorf("got %s", actual)
	}
}

func TestValuesDrawnOverBlanksJoinTheirLabels(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	s.addText(72, 700, "Host name")
	s.addText(72, 670, "Signed by ____________, in Lyon")
	s.addText(72, 640, "Return this form.")
	s.Rules = []Box{{150, 400, 698, 698}}
	s.addText(155, 701, "ledger")
	s.addText(125, 671, "ops")
	const expected = "Host name ledger\nSigned by ops, in Lyon\nReturn this form."
	if actual := formatLayout(s.Page); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestLineNumbersAreRemovedFromAShortLastPage(t *testing.T) {
	t.Parallel()
	pages := []*pageBuilder{newPageBuilder(), newPageBuilder()}
	for i := range 22 {
		y := float32(600 - 12*(i%20))
		pages[i/20].addText(40, y, fmt.Sprint(100+i))
		pages[i/20].addText(72, y, "and so the words of the draft run on from here")
	}
	if actual := formatLayout(pages[0].Page, pages[1].Page); strings.ContainsAny(actual, "0123456789") {
		t.Errorf("got %s", actual)
	}
}

func TestAdjacentTablesWithDifferentColumnsAreSplit(t *testing.T) {
	t.Parallel()
	s := newPageBuilder()
	s.addRows(700, 60, "Name|Min|Typ|Max|Unit", "Supply|2.7||5.5|V", "Current||330|420|mA", "Offset||10||mV")
	s.addRows(
		640,
		95,
		"Bits of it|Field of the bit|Description of the field",
		"15 of all 16|Reset and restart|Resets all the registers",
		"14 of all 16|Mode and range|Selects the conversion",
	)
	for _, y := range []float32{699, 663, 639, 615} {
		s.Rules = append(s.Rules, Box{70, 400, y, y})
	}
	actual := formatLayout(s.Page)
	if !strings.Contains(actual, "[Supply|2.7||5.5|V]") || !strings.Contains(actual, "\ntable [Bits of it|Field of the bit|") {
		t.Errorf("got %s", actual)
	}
}
