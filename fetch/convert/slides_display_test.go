package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"webagentd/fetch/page"
)

const (
	whiteFill = `<solidFill><schemeClr val="bg1"/></solidFill>`
	blueFill  = `<solidFill><srgbClr val="003366"/></solidFill>`
)

// shapeArea is the x, y, width and height of a shape on a slide of 1000 by 1000 units.
type shapeArea [4]int

func (a shapeArea) format(offsetName, extentName string) string {
	return fmt.Sprintf(`<%s x="%d" y="%d"/><%s cx="%d" cy="%d"/>`, offsetName, a[0], a[1], extentName, a[2], a[3])
}

// buildShape returns a shape in area with the additional shape properties, and the content of its txBody element.
func buildShape(area shapeArea, properties, body string) string {
	return "<sp><spPr><xfrm>" + area.format("off", "ext") + "</xfrm>" + properties + "</spPr><txBody>" + body + "</txBody></sp>"
}

func buildSlideParagraph(runProperties, text string) string {
	return "<p><r>" + runProperties + "<t>" + text + "</t></r></p>"
}

func buildTextBox(x, y, width, height int, text string) string {
	return buildShape(shapeArea{x, y, width, height}, "", buildSlideParagraph("", text))
}

// buildGroup returns a group that maps the area inner of its members to outer, with the attributes of its transform.
func buildGroup(attributes string, outer, inner shapeArea, members ...string) string {
	transform := "<xfrm " + attributes + ">" + outer.format("off", "ext") + inner.format("chOff", "chExt") + "</xfrm>"
	return "<grpSp><grpSpPr>" + transform + "</grpSpPr>" + strings.Join(members, "") + "</grpSp>"
}

func buildShapeTree(shapes ...string) string {
	return "<cSld><spTree>" + strings.Join(shapes, "") + "</spTree></cSld>"
}

// buildPresentation returns a file with one slide, whose parts are the defaults unless they are in overrides.
func buildPresentation(overrides map[string]string) Source {
	parts := map[string]string{
		"slideLayout": "<sldLayout/>",
		"slideMaster": `<sldMaster><clrMap bg1="lt1"/></sldMaster>`,
		"theme":       `<theme><themeElements><clrScheme><lt1><sysClr lastClr="FFFFFF"/></lt1></clrScheme></themeElements></theme>`,
	}
	maps.Copy(parts, overrides)
	const main = `<p><sldIdLst><sldId r:id="slide"/></sldIdLst><sldSz cx="1000" cy="1000"/></p>`
	return buildOfficeFile("ppt/presentation.xml", main, parts)
}

func buildSlide(shapes ...string) Source {
	return buildPresentation(map[string]string{"slide": "<sld>" + buildShapeTree(shapes...) + "</sld>"})
}

func formatSlide(paragraphs ...string) string {
	return "## Slide 1\n\n" + strings.Join(paragraphs, "\n\n")
}

// In each case, the texts of the shapes are the digits from 1, in reading order.
func TestSlideReadingOrder(t *testing.T) {
	t.Parallel()
	buildBox := buildTextBox
	buildBoldBox := func(x, y int, text string) string {
		return buildShape(shapeArea{x, y, 400, 90}, "", buildSlideParagraph(`<rPr b="1"/>`, text))
	}
	buildRightToLeftBox := func(x int, text string) string {
		return buildShape(shapeArea{x, 0, 400, 90}, "", `<p><pPr rtl="1"/><r><t>`+text+"</t></r></p>")
	}
	buildUnscaledGroup := func(area shapeArea, members ...string) string { return buildGroup("", area, area, members...) }
	row := shapeArea{0, 0, 900, 90}
	for name, shapes := range map[string][]string{
		"row": {buildBox(600, 105, 200, 100, "3"), buildBox(0, 110, 200, 100, "1"), buildBox(300, 100, 200, 100, "2")},
		"headed columns": {
			buildBox(550, 200, 400, 500, "5"), buildBox(0, 0, 950, 80, "1"), buildBox(0, 100, 400, 90, "2"), buildBox(550, 100, 400, 90, "4"),
			buildBox(0, 200, 400, 500, "3"),
		},
		"headings drawn first": {
			buildBox(0, 0, 400, 90, "1"), buildBox(500, 0, 400, 90, "3"), buildBox(0, 100, 400, 500, "2"), buildBox(500, 100, 400, 500, "4"),
		},
		"bold headings above several rows": {
			buildBox(500, 100, 400, 90, "5"), buildBoldBox(0, 0, "1"), buildBox(500, 200, 400, 90, "6"), buildBox(0, 200, 400, 90, "3"),
			buildBoldBox(500, 0, "4"), buildBox(0, 100, 400, 90, "2"),
		},
		"two rows of cards": {
			buildBox(0, 0, 400, 50, "1"), buildBox(0, 55, 400, 200, "2"), buildBox(500, 0, 400, 50, "3"), buildBox(500, 55, 400, 200, "4"),
			buildBox(0, 400, 400, 50, "5"), buildBox(0, 455, 400, 200, "6"), buildBox(500, 400, 400, 50, "7"), buildBox(500, 455, 400, 200, "8"),
		},
		"labels and values": {
			buildBox(400, 200, 300, 100, "6"), buildBox(0, 0, 300, 100, "1"), buildBox(0, 200, 300, 100, "5"), buildBox(400, 0, 300, 100, "2"),
			buildBox(400, 100, 300, 100, "4"), buildBox(0, 100, 300, 100, "3"),
		},
		"labels drawn first": {
			buildBox(0, 0, 200, 90, "1"), buildBox(0, 100, 200, 90, "3"), buildBox(250, 0, 600, 90, "2"), buildBox(250, 100, 600, 90, "4"),
		},
		"a group of labels and a group of values": {
			buildUnscaledGroup(shapeArea{0, 0, 90, 190}, buildBox(0, 0, 90, 90, "1"), buildBox(0, 100, 90, 90, "3")),
			buildUnscaledGroup(shapeArea{100, 0, 600, 190}, buildBox(100, 0, 600, 90, "2"), buildBox(100, 100, 600, 90, "4")),
		},
		"one group for each column": {
			buildUnscaledGroup(shapeArea{500, 0, 400, 190}, buildBox(500, 100, 400, 90, "4"), buildBox(500, 0, 400, 90, "3")),
			buildUnscaledGroup(shapeArea{0, 0, 400, 190}, buildBox(0, 0, 400, 90, "1"), buildBox(0, 100, 400, 90, "2")),
		},
		"a shape between the members of a group": {
			buildUnscaledGroup(row, buildBox(0, 0, 200, 90, "1"), buildBox(700, 0, 200, 90, "3")), buildBox(350, 0, 200, 90, "2"),
		},
		"one box of labels and one of values": {
			buildShape(shapeArea{0, 0, 200, 300}, "", buildSlideParagraph("", "1")+buildSlideParagraph("", "3")),
			buildShape(shapeArea{250, 0, 600, 300}, "", buildSlideParagraph("", "2")+buildSlideParagraph("", "4")),
		},
		"two equal boxes of paragraphs": {
			buildShape(shapeArea{0, 0, 400, 300}, "", buildSlideParagraph("", "1")+buildSlideParagraph("", "2")),
			buildShape(shapeArea{500, 0, 400, 300}, "", buildSlideParagraph("", "3")+buildSlideParagraph("", "4")),
		},
		"ascending staircase": {buildBox(600, 0, 200, 90, "3"), buildBox(0, 400, 200, 90, "1"), buildBox(300, 200, 200, 90, "2")},
		"alternating timeline": {
			buildBox(0, 0, 200, 90, "1"), buildBox(500, 0, 200, 90, "3"), buildBox(250, 200, 200, 90, "2"), buildBox(750, 200, 200, 90, "4"),
		},
		"tree":          {buildBox(300, 0, 200, 90, "1"), buildBox(0, 200, 200, 90, "2"), buildBox(600, 200, 200, 90, "3")},
		"flipped group": {buildGroup(`flipH="1"`, row, row, buildBox(0, 0, 200, 90, "2"), buildBox(700, 0, 200, 90, "1"))},
		"right to left": {buildRightToLeftBox(0, "2"), buildRightToLeftBox(500, "1")},
	} {
		t.Run(name, func(t *testing.T) {
			content := strings.ReplaceAll(mustConvert(t, buildSlide(shapes...)).Content, "*", "")
			digits := strings.Split("123456789"[:strings.Count(strings.Join(shapes, ""), "<t>")], "")
			if expected := formatSlide(digits...); content != expected {
				t.Errorf("got %q, expected %q", content, expected)
			}
		})
	}
}

func TestPowerPointOutputMatchesDisplayedText(t *testing.T) {
	t.Parallel()
	visibleShape, area := buildTextBox(0, 0, 9, 9, "a"), shapeArea{100, 100, 90, 90}
	whiteText := buildSlideParagraph("<rPr>"+whiteFill+"</rPr>", hiddenSentence)
	plainText := buildSlideParagraph("", hiddenSentence)
	buildHiddenCase := func(shapes ...string) displayCase {
		return displayCase{buildSlide(append(shapes, visibleShape)...), formatSlide("a"), page.CaveatHiddenText}
	}
	buildListStyle := func(defaults string) string { return "<lstStyle><lvl1pPr>" + defaults + "</lvl1pPr></lstStyle>" }
	addNonVisual := func(shape, properties string) string {
		return strings.Replace(shape, "<sp>", "<sp><nvSpPr>"+properties+"</nvSpPr>", 1)
	}
	const titlePlaceholder = `<nvPr><ph type="title"/></nvPr>`
	title := addNonVisual(buildShape(area, "", plainText), titlePlaceholder)
	whiteTitleMaster := `<sldMaster><clrMap bg1="lt1"/><txStyles><titleStyle><lvl1pPr><defRPr>` + whiteFill +
		`</defRPr></lvl1pPr></titleStyle></txStyles></sldMaster>`
	banner := buildShape(shapeArea{50, 50, 900, 900}, `<prstGeom prst="rect"/>`+blueFill, "")
	draftLayout := "<sldLayout>" + buildShapeTree(buildTextBox(0, 900, 90, 90, "Draft")) + "</sldLayout>"
	runDisplayCases(t, map[string]displayCase{
		"off the slide": buildHiddenCase(buildTextBox(1200, 0, 90, 90, hiddenSentence)),
		"off the slide in a scaled group": buildHiddenCase(
			buildGroup("", shapeArea{0, 0, 2000, 100}, shapeArea{0, 0, 100, 100}, buildTextBox(90, 0, 9, 9, hiddenSentence))),
		"title off the slide":   buildHiddenCase(addNonVisual(buildTextBox(0, -200, 90, 90, hiddenSentence), titlePlaceholder)),
		"white text":            buildHiddenCase(buildShape(area, "", whiteText)),
		"white text in a group": buildHiddenCase(buildGroup("", area, area, buildShape(area, "", whiteText))),
		"white by its list style": buildHiddenCase(
			buildShape(area, "", buildListStyle(`<defRPr><solidFill><prstClr val="white"/></solidFill></defRPr>`)+plainText)),
		"tiny by its paragraph": buildHiddenCase(
			buildShape(area, "", strings.Replace(plainText, "<p>", `<p><pPr><defRPr sz="100"/></pPr>`, 1))),
		"white in a white cell": buildHiddenCase("<graphicFrame><graphic><graphicData><tbl><tr><tc><txBody>" + whiteText +
			"</txBody><tcPr>" + whiteFill + "</tcPr></tc></tr></tbl></graphicData></graphic></graphicFrame>"),
		"almost white": buildHiddenCase(buildShape(area, "", buildSlideParagraph(
			`<rPr><solidFill><schemeClr val="bg1"><lumMod val="98000"/></schemeClr></solidFill></rPr>`, hiddenSentence))),
		"tiny by its autofit scale": buildHiddenCase(
			buildShape(area, "", `<bodyPr><normAutofit fontScale="2000"/></bodyPr>`+plainText),
		),
		"covered": buildHiddenCase(buildShape(area, "", plainText), banner),
		"covered shape whose text overflows": {
			buildSlide(buildShape(shapeArea{100, 100, 1, 90}, "", plainText), banner), formatSlide(hiddenSentence), "",
		},
		"covered until an animation": {
			buildPresentation(map[string]string{
				"slide": "<sld>" + buildShapeTree(buildShape(area, "", plainText), banner) + "<timing><spTgt/></timing></sld>",
			}),
			formatSlide(hiddenSentence), "",
		},
		"white by its master": {
			buildPresentation(map[string]string{
				"slide": "<sld>" + buildShapeTree(title, visibleShape) + "</sld>", "slideMaster": whiteTitleMaster,
			}),
			formatSlide("a"), page.CaveatHiddenText,
		},
		"white by its master over a banner of the layout": {
			buildPresentation(map[string]string{
				"slide": "<sld>" + buildShapeTree(title) + "</sld>", "slideMaster": whiteTitleMaster,
				"slideLayout": "<sldLayout>" + buildShapeTree(banner) + "</sldLayout>",
			}),
			"## Slide 1: " + hiddenSentence, "",
		},
		"white on its fill":   {buildSlide(buildShape(area, blueFill, whiteText)), formatSlide(hiddenSentence), ""},
		"white over a banner": {buildSlide(banner, buildShape(area, "", whiteText)), formatSlide(hiddenSentence), ""},
		"struck by its list style": {
			buildSlide(buildShape(area, "", buildListStyle(`<defRPr strike="sngStrike"/>`)+buildSlideParagraph("", "30"))),
			formatSlide("~~30~~"), "",
		},
		"text of the layout": {
			buildPresentation(
				map[string]string{"slide": "<sld>" + buildShapeTree(visibleShape) + "</sld>", "slideLayout": draftLayout},
			),
			formatSlide("a", "Draft"),
			"",
		},
		"arrow": {
			buildSlide(
				addNonVisual(buildTextBox(0, 0, 90, 90, "Delete"), `<cNvPr id="2"/>`),
				addNonVisual(buildTextBox(500, 0, 90, 90, "Copy"), `<cNvPr id="3"/>`),
				`<cxnSp><nvCxnSpPr><cNvCxnSpPr><stCxn id="3"/><endCxn id="2"/></cNvCxnSpPr></nvCxnSpPr>`+
					`<spPr><ln><tailEnd type="triangle"/></ln></spPr></cxnSp>`,
			),
			formatSlide("Delete", "Copy", "- Arrow: Copy → Delete"), "",
		},
		"lettered list": {
			buildSlide(
				buildShape(area, "", `<p><pPr><buAutoNum type="alphaLcParenBoth" startAt="2"/></pPr><r><t>Pour</t></r></p>`),
			),
			formatSlide("- (b) Pour"),
			"",
		},
		"symbol font": {
			buildSlide(
				buildShape(area, "", buildSlideParagraph(`<rPr><latin typeface="Symbol"/></rPr>`, "W")),
			),
			formatSlide("Ω"),
			"",
		},
		"missing chart": {
			buildSlide(visibleShape,
				`<graphicFrame><graphic><graphicData><chart r:id="none"/></graphicData></graphic></graphicFrame>`),
			formatSlide("a", "[A chart, which could not be read]"),
			page.CaveatDamaged,
		},
	})
}

func TestHiddenSlideIsOmittedAndCounted(t *testing.T) {
	t.Parallel()
	hiddenShapes := buildShapeTree(buildTextBox(0, 0, 90, 90, hiddenSentence))
	const presentation = `<p><sldIdLst><sldId r:id="hidden"/><sldId r:id="shown"/></sldIdLst></p>`
	p := mustConvert(t, buildOfficeFile("ppt/presentation.xml", presentation, map[string]string{
		"hidden": `<sld show="false">` + hiddenShapes + "</sld>",
		"shown":  "<sld>" + buildShapeTree(buildTextBox(0, 0, 90, 90, "a")) + "</sld>",
	}))
	assertContent(t, p, "## Slide 2\n\na")
	if expected := []string{"1 hidden slide is left out"}; !slices.Equal(p.Caveats.Texts(), expected) {
		t.Errorf("the caveats are %v, expected %q", p.Caveats, expected)
	}
}

func TestSmartArtIsOrderedByItsConnections(t *testing.T) {
	t.Parallel()
	buildPoint := func(id string, paragraphs ...string) string {
		var body string
		for _, text := range paragraphs {
			body += buildSlideParagraph("", text)
		}
		return `<pt modelId="` + id + `"><t>` + body + "</t></pt>"
	}
	points := buildPoint("root") + buildPoint("b", "Room 12", "3 chairs") + buildPoint("a", "Copy") + buildPoint("c", "Log") +
		buildPoint("toSibling", "if verified") + buildPoint("toChild", "always")
	const connections = `<cxn srcId="root" destId="b" srcOrd="1"/><cxn srcId="root" destId="a" sibTransId="toSibling"/>` +
		`<cxn srcId="a" destId="c" parTransId="toChild"/><cxn type="presOf" srcId="c" destId="b"/>`
	const frame = `<graphicFrame><graphic><graphicData><relIds r:dm="data"/></graphicData></graphic></graphicFrame>`
	p := mustConvert(t, buildPresentation(map[string]string{
		"slide": "<sld>" + buildShapeTree(frame) + "</sld>",
		"data":  "<dataModel><ptLst>" + points + "</ptLst><cxnLst>" + connections + "</cxnLst></dataModel>",
	}))
	assertContent(t, p, formatSlide("- Copy (if verified)\n  - (always) Log\n- Room 12\n  3 chairs"))
}

// The areas in this test are in points. The text has 18 points, so the first baseline of a box at y = 100 is near 121.
func TestSlideTextIsStruckByALineShape(t *testing.T) {
	t.Parallel()
	const emusPerPoint = 12_700
	toEMUs := func(x, y, width, height int) shapeArea {
		return shapeArea{x * emusPerPoint, y * emusPerPoint, width * emusPerPoint, height * emusPerPoint}
	}
	buildLine := func(area shapeArea, properties string) string {
		return `<cxnSp><spPr><xfrm>` + area.format(
			"off",
			"ext",
		) + `</xfrm><prstGeom prst="line"/>` + properties + "</spPr></cxnSp>"
	}
	buildCase := func(expected string, caveat page.CaveatCode, shapes ...string) displayCase {
		parts := map[string]string{"slide": "<sld>" + buildShapeTree(shapes...) + "</sld>"}
		source := buildOfficeFile("ppt/presentation.xml", `<p><sldIdLst><sldId r:id="slide"/></sldIdLst></p>`, parts)
		return displayCase{source, formatSlide(expected), caveat}
	}
	const text = "Price 300 euros 250"
	area, paragraph := toEMUs(100, 100, 300, 100), buildSlideParagraph("", text)
	box, firstLine := buildShape(area, "", paragraph), toEMUs(100, 116, 300, 0)
	buildRow := func(left, right string) string {
		return `<tr h="381000"><tc><txBody>` + buildSlideParagraph("", left) + "</txBody></tc><tc><txBody>" +
			buildSlideParagraph("", right) + "</txBody></tc></tr>"
	}
	table := "<graphicFrame><xfrm>" + area.format("off", "ext") + "</xfrm><graphic><graphicData><tbl><tblGrid>" +
		strings.Repeat(`<gridCol w="1905000"/>`, 2) + "</tblGrid>" + buildRow("ssh", "22") + buildRow("telnet", "23") +
		"</tbl></graphicData></graphic></graphicFrame>"
	runDisplayCases(t, map[string]displayCase{
		"whole line":     buildCase("~~"+text+"~~", "", box, buildLine(firstLine, "")),
		"two words":      buildCase("Price ~~300 euros~~ 250", "", box, buildLine(toEMUs(148, 116, 78, 0), "")),
		"thin rectangle": buildCase("~~"+text+"~~", "", box, buildShape(toEMUs(100, 115, 300, 2), blueFill, "")),
		"diagonal":       buildCase("~~"+text+"~~", "", box, buildLine(toEMUs(100, 100, 200, 30), "")),
		"second paragraph": buildCase(text+"\n\n~~"+text+"~~", "",
			buildShape(area, "", paragraph+paragraph), buildLine(toEMUs(100, 138, 300, 0), "")),
		"centered": buildCase("~~"+text+"~~", "",
			buildShape(area, "", `<bodyPr anchor="ctr"/>`+paragraph), buildLine(toEMUs(100, 151, 300, 0), "")),
		"table row": buildCase("| ssh | 22 |\n| --- | --- |\n| ~~telnet~~ | ~~23~~ |", "",
			table, buildLine(toEMUs(100, 146, 300, 0), "")),
		"end that depends on the font": buildCase("~~Price 300 euros~~ 250", page.CaveatPartial,
			box, buildLine(toEMUs(100, 116, 143, 0), "")),
		"underline":     buildCase(text, "", box, buildLine(toEMUs(100, 125, 300, 0), "")),
		"arrow":         buildCase(text, "", box, buildLine(firstLine, `<ln><tailEnd type="arrow"/></ln>`)),
		"behind a fill": buildCase(text, "", buildLine(firstLine, ""), buildShape(area, blueFill, paragraph)),
		"long diagonal": buildCase(text, "", box, buildLine(toEMUs(0, 0, 700, 500), "")),
	})
}
