package office

import (
	"cmp"
	"slices"
	"strings"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/text/markdown"
)

// maxHeaderSections is the maximum number of sections whose headers and footers are read.
const maxHeaderSections = 1000

func (d *wordDocument) addSection(properties *xmltree.Node) {
	if properties != nil && len(d.sectionProperties) < maxHeaderSections {
		properties.Parent = nil // removes the last reference to the enclosing paragraph
		d.sectionProperties = append(d.sectionProperties, properties)
	}
}

// listDisplayedHeaders returns the relationship IDs of the headers and footers that some section displays.
func (d *wordDocument) listDisplayedHeaders() (ids []string) {
	hasEvenPages := isToggleEnabled(d.mainPart.openRelatedPart("settings").parseXML().Child("evenAndOddHeaders"))
	idsByKind := map[[2]string]string{} // relationship IDs by element name and type; a section inherits those that it does not set
	for _, section := range d.sectionProperties {
		for _, element := range []string{"headerReference", "footerReference"} {
			for reference := range section.All(element) {
				idsByKind[[2]string{element, cmp.Or(reference.Attr("type"), "default")}] = reference.PrefixedAttr("id")
			}
			for _, kind := range []string{"first", "default", "even"} {
				isDisplayed := kind == "default" || kind == "even" && hasEvenPages ||
					kind == "first" && isToggleEnabled(section.Child("titlePg"))
				if id := idsByKind[[2]string{element, kind}]; id != "" && isDisplayed && !slices.Contains(ids, id) {
					ids = append(ids, id)
				}
			}
		}
	}
	return ids
}

// readHeadersAndFooters adds each distinct header and footer to output once, unless it contains only a page number or an
// image.
func (d *wordDocument) readHeadersAndFooters(output *blockList) {
	isWritten := map[string]bool{}
	for _, id := range d.listDisplayedHeaders() {
		d.switchToPart(d.mainPart.openByID(id))
		content := d.newBlockList()
		d.readContainer(d.parseXML(), content)
		label := "Page " + d.mainPart.relationshipsByID[id].kind + ": "
		output.addCustomBlock(func() {
			w := &d.writer
			markup := w.Capture(func() { d.writeBlocks(content.blocks) })
			if strings.Trim(strings.ReplaceAll(markup, "![image]()", ""), "0123456789 -/*") == "" || isWritten[markup] {
				return
			}
			isWritten[markup] = true
			w.WriteParagraph(func() {
				w.WriteText(label, markdown.Plaintext)
				w.WriteMarkup(markup)
			})
		})
	}
}
