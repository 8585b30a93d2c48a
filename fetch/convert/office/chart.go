package office

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"webagentd/fetch/convert/numfmt"
	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// chartSeries is one data series of a chart. Its maps are keyed by point index.
type chartSeries struct {
	name               string
	categories, values map[int]string
}

// chartReader reads the data that is cached in a chart part.
type chartReader struct {
	*part
	isDate1904 bool
	series     []chartSeries
	axisTitles []string
	// uncachedRanges are the cell ranges of the series that have no cached values.
	uncachedRanges []string
}

// readChart adds to output the title of the chart in p, and its data as tables.
func (p *part) readChart(output *blockList) {
	root := p.parseXML()
	if root == nil {
		output.addPlaceholder("A chart, which could not be read")
		return
	}
	p.hasContent = true
	r := &chartReader{part: p, isDate1904: isToggleEnabled(root.Child("date1904"))}
	for plot := range root.Child("chart", "plotArea").All("") {
		if title := collectText(plot.Child("title")); title != "" {
			r.axisTitles = append(r.axisTitles, title)
		}
		for n := range plot.All("ser") {
			r.readSeries(n)
		}
	}
	for data := range root.Child("chartData").All("data") { // the chartEx format of Office 2016
		r.series = append(r.series,
			chartSeries{r.getSeriesName(nil), r.readPoints(data.Child("strDim")), r.readPoints(data.Child("numDim"))})
	}
	output.addParagraph(r.formatCaption(collectText(root.Child("chart", "title"))))
	for remainingSeries := r.series; len(remainingSeries) > 0; {
		end := 1
		for end < len(remainingSeries) && maps.Equal(remainingSeries[end].categories, remainingSeries[0].categories) {
			end++
		}
		output.addTable(r.buildTable(remainingSeries[:end]))
		remainingSeries = remainingSeries[end:]
	}
}

func (r *chartReader) getSeriesName(n *xmltree.Node) string {
	return cmp.Or(collectText(n.Child("tx")), "Series "+strconv.Itoa(len(r.series)+1))
}

func (r *chartReader) readSeries(n *xmltree.Node) {
	values := cmp.Or(n.Child("val"), n.Child("yVal"))
	s := chartSeries{
		name:       r.getSeriesName(n),
		categories: r.readPoints(cmp.Or(n.Child("cat"), n.Child("xVal"))),
		values:     r.readPoints(values),
	}
	if len(s.values) == 0 {
		r.uncachedRanges = append(r.uncachedRanges, values.Find("f").Text())
		return
	}
	r.series = append(r.series, s)
	if sizes := n.Child("bubbleSize"); sizes != nil {
		r.series = append(r.series, chartSeries{s.name + " (size)", s.categories, r.readPoints(sizes)})
	}
}

func (r *chartReader) formatCaption(title string) runList {
	runs := r.appendRun(nil, "Chart:", runFormat{style: markdown.Bold})
	runs = r.appendRun(runs, " "+title+wrapIfNotEmpty(" (axes: ", strings.Join(r.axisTitles, ", "), ")"), runFormat{})
	separator := " (data: "
	for _, reference := range r.uncachedRanges {
		runs = r.appendRun(runs, separator, runFormat{})
		runs = r.appendRun(runs, reference, runFormat{style: markdown.Monospace})
		separator = ", "
	}
	if len(r.uncachedRanges) > 0 {
		runs = r.appendRun(runs, ")", runFormat{})
	}
	return runs
}

// buildTable returns a table with one column for each of columns, which have the same categories.
func (r *chartReader) buildTable(columns []chartSeries) [][]markdown.Cell {
	header := []markdown.Cell{{}}
	indexes := map[int]bool{}
	for _, s := range columns {
		header = append(header, markdown.Cell{Text: s.name})
		for i := range s.values {
			indexes[i] = true
		}
	}
	if !r.checkTableSize(len(indexes), len(header)) {
		return nil
	}
	rows := [][]markdown.Cell{header}
	for _, i := range slices.Sorted(maps.Keys(indexes)) {
		row := []markdown.Cell{{Text: cmp.Or(columns[0].categories[i], strconv.Itoa(i+1))}}
		for _, s := range columns {
			row = append(row, markdown.Cell{Text: s.values[i]})
		}
		rows = append(rows, row)
	}
	return rows
}

// readPoints returns the cached values or categories below n. Multi-level categories are joined, outermost first.
func (r *chartReader) readPoints(n *xmltree.Node) map[int]string {
	points := map[int]string{}
	firstPoint := n.Find("pt")
	if firstPoint == nil {
		return points
	}
	levels := []*xmltree.Node{firstPoint.Parent}
	if firstPoint.Parent.Name == "lvl" {
		levels = slices.Collect(firstPoint.Parent.Parent.All("lvl"))
	}
	format := numfmt.Parse(cmp.Or(n.Find("formatCode").Text(), firstPoint.Parent.Attr("formatCode")), r.isDate1904)
	for _, level := range levels {
		for point := range level.All("pt") {
			text, i := cmp.Or(point.Child("v"), point).Text(), point.Int("idx", 0)
			if strings.HasPrefix(level.Name, "num") || n.Name == "numDim" {
				text = format.FormatNumber(text)
			}
			text = textutil.SanitizeLine(text) + wrapIfNotEmpty(" / ", points[i], "")
			if r.reserveOutput(len(text)) {
				points[i] = text
			}
		}
	}
	return points
}
