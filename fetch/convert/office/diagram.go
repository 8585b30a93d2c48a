package office

import (
	"cmp"
	"slices"

	"webagentd/fetch/convert/xmltree"
)

// diagramReader converts the data model of a SmartArt diagram to a nested list.
type diagramReader struct {
	drawingReader
	output *blockList
	// pointsByID contains the nodes of the diagram, and the labels of their connections.
	pointsByID          map[string]*xmltree.Node
	connectionsByParent map[string][]*xmltree.Node
	isVisited           map[*xmltree.Node]bool
}

// readDiagram adds the text of the SmartArt data in p to output as a list, nested and ordered by the connections of its
// nodes.
func (p *part) readDiagram(output *blockList) {
	root := p.parseXML()
	if root == nil {
		output.addPlaceholder("A diagram, which could not be read")
		return
	}
	r := diagramReader{
		drawingReader: drawingReader{part: p}, output: output, pointsByID: map[string]*xmltree.Node{},
		connectionsByParent: map[string][]*xmltree.Node{}, isVisited: map[*xmltree.Node]bool{nil: true},
	}
	hasParent := map[string]bool{}
	for connection := range root.Child("cxnLst").All("cxn") {
		if cmp.Or(connection.Attr("type"), "parOf") != "parOf" {
			continue
		}
		parentID := connection.Attr("srcId")
		r.connectionsByParent[parentID] = append(r.connectionsByParent[parentID], connection)
		for _, attribute := range []string{"destId", "parTransId", "sibTransId"} {
			hasParent[connection.Attr(attribute)] = true
		}
	}
	for point := range root.Child("ptLst").All("pt") {
		r.pointsByID[point.Attr("modelId")] = point
	}
	for _, includeChildren := range []bool{false, true} { // the second pass visits the nodes in a cycle or below maxListDepth
		for point := range root.Child("ptLst").All("pt") {
			if includeChildren || !hasParent[point.Attr("modelId")] {
				r.addPoint(point, nil, 0)
			}
		}
	}
	output.endGroup()
}

// addPoint adds point and its descendants as list items at depth. connection links point to its parent, and may be nil.
// The label of that link precedes the text of point, and the label of the link to the next sibling follows it.
func (r diagramReader) addPoint(point, connection *xmltree.Node, depth int) {
	if r.isVisited[point] || depth > maxListDepth {
		return
	}
	runs := r.appendPointText(nil, r.pointsByID[connection.Attr("parTransId")], "(", ") ")
	runs = r.appendPointText(runs, point, "", "")
	runs = r.appendPointText(runs, r.pointsByID[connection.Attr("sibTransId")], " (", ")")
	r.output.addBlock(block{kind: listItemBlock, level: depth, runs: runs})
	children := r.connectionsByParent[point.Attr("modelId")]
	delete(r.connectionsByParent, point.Attr("modelId"))
	slices.SortStableFunc(children, func(a, b *xmltree.Node) int { return a.Int("srcOrd", 0) - b.Int("srcOrd", 0) })
	for _, child := range children {
		r.addPoint(r.pointsByID[child.Attr("destId")], child, depth+1)
	}
}

// appendPointText appends the paragraphs of point to runs, one per line, between prefix and suffix. It appends nothing
// if point has no text or has been visited.
func (r diagramReader) appendPointText(runs runList, point *xmltree.Node, prefix, suffix string) runList {
	isVisited := r.isVisited[point]
	r.isVisited[point] = true
	if isVisited || point.Child("t").Find("t") == nil {
		return runs
	}
	separator := prefix
	for paragraph := range point.Child("t").All("p") {
		runs = r.readRuns(r.appendRun(runs, separator, runFormat{}), paragraph)
		separator = "\n"
	}
	return r.appendRun(runs, suffix, runFormat{})
}
