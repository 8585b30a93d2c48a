package office

import (
	"cmp"
	"strconv"
	"strings"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/text/markdown"
)

// presentation contains the state that the slides of one file share.
type presentation struct {
	*part
	bounds           rectangle
	authorsByID      map[string]string // the names of comment authors, by ID
	templateCache    map[string]*slideTemplate
	defaultTextStyle *xmltree.Node
}

// readPresentation adds to output a section for each visible slide of mainPart, with PowerPoint's slide number.
func readPresentation(mainPart *part, output *blockList) {
	root := mainPart.parseXML()
	size := root.Child("sldSz")
	p := &presentation{
		part: mainPart, authorsByID: readCommentAuthors(mainPart), templateCache: map[string]*slideTemplate{},
		defaultTextStyle: root.Child("defaultTextStyle"),
		bounds:           rectangle{right: float64(size.Int("cx", 0)), bottom: float64(size.Int("cy", 0))},
	}
	var number, hiddenCount int
	for entry := range root.Child("sldIdLst").All("sldId") {
		number++
		slidePart := mainPart.openByID(entry.PrefixedAttr("id"))
		if slideRoot := slidePart.parseXML(); isTrueAttribute(cmp.Or(slideRoot.Attr("show"), "1")) {
			p.readSlide(slidePart, slideRoot, number, output)
		} else {
			hiddenCount++
		}
	}
	mainPart.reportHidden(hiddenCount, "slide")
}

func (p *presentation) readSlide(slidePart *part, root *xmltree.Node, number int, output *blockList) {
	r := drawingReader{part: slidePart, slide: p.newSlide(slidePart, root)}
	shapes := root.Child("cSld", "spTree")
	var title runList
	for shape := range shapes.All("sp") {
		if isTitleShape(shape) && !r.slide.isInvisible(shape) {
			title = r.readAsOneLine(title, shape.Child("txBody"))
		}
	}
	heading := "Slide " + strconv.Itoa(number)
	if !title.isBlank() {
		heading += ": "
	}
	if number == 1 {
		p.title = strings.TrimSpace(title.String())
	}
	output.pendingAnchors = []string{"slide-" + strconv.Itoa(number)}
	output.addBlock(block{kind: headingBlock, level: 2, runs: append(newTextRuns(heading, markdown.Plaintext), title...)})
	if root == nil {
		output.addPlaceholder("A slide, which could not be read")
	}
	r.readShapes(shapes, output)
	r.readArrows(output)
	slidePart.reportActiveXControls()
	r.slide.readTemplateText(output)
	readSpeakerNotes(slidePart.openRelatedPart("notesSlide"), output)
	p.readComments(slidePart, output)
}

// getPlaceholderType returns the type of the placeholder that shape fills, or "".
func getPlaceholderType(shape *xmltree.Node) string {
	if placeholder := findPlaceholder(shape); placeholder != nil {
		return cmp.Or(placeholder.Attr("type"), "body")
	}
	return ""
}

// getMasterPlaceholderType returns the type of the master's placeholder that shape inherits from, or "".
func getMasterPlaceholderType(shape *xmltree.Node) string {
	switch kind := getPlaceholderType(shape); kind {
	case "ctrTitle":
		return "title"
	case "subTitle", "obj":
		return "body"
	default:
		return kind
	}
}

func findPlaceholder(shape *xmltree.Node) *xmltree.Node {
	if shape == nil || len(shape.Children) == 0 {
		return nil
	}
	return shape.Children[0].Child("nvPr", "ph")
}

func isTitleShape(shape *xmltree.Node) bool {
	kind := getPlaceholderType(shape)
	return (kind == "title" || kind == "ctrTitle") && shape.Parent.Name == "spTree"
}

func readSpeakerNotes(notesPart *part, output *blockList) {
	notes := notesPart.newBlockList()
	for shape := range notesPart.parseXML().Child("cSld", "spTree").All("sp") {
		if kind := getPlaceholderType(shape); kind == "body" || kind == "" {
			drawingReader{part: notesPart}.readTextBody(shape.Child("txBody"), false, notes)
		}
	}
	if len(notes.blocks) > 0 {
		output.addParagraph(newTextRuns("Notes:", markdown.Bold))
		output.addCustomBlock(func() { output.writeBlocks(notes.blocks) })
	}
}

// readCommentAuthors returns the names of the authors of classic and threaded comments in mainPart, by ID.
func readCommentAuthors(mainPart *part) map[string]string {
	authors := map[string]string{}
	for _, kind := range []string{"commentAuthors", "authors", "person"} {
		for author := range mainPart.openRelatedPart(kind).parseXML().All("") {
			authors[author.Attr("id")] = cmp.Or(author.Attr("name"), author.Attr("displayName"))
		}
	}
	return authors
}

// readComments adds the classic and the threaded comments of slidePart, with their replies, to output.
func (p *presentation) readComments(slidePart *part, output *blockList) {
	addComment := func(n *xmltree.Node) {
		output.addComment("", p.authorsByID[n.Attr("authorId")], cmp.Or(n.Child("text").Text(), collectText(n.Child("txBody"))))
	}
	for _, r := range slidePart.relationships {
		if r.kind != "comments" {
			continue
		}
		for comment := range slidePart.openTarget(r).parseXML().All("cm") {
			addComment(comment)
			for reply := range comment.Child("replyLst").All("reply") {
				addComment(reply)
			}
		}
	}
}
