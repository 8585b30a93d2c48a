package convert

import (
	"testing"

	"webagentd/fetch/page"
)

// buildWordField returns a field with instruction. formData is the content of its first fldChar element, and
// resultXML follows its separator.
func buildWordField(formData, instruction, resultXML string) string {
	return `<w:r><w:fldChar w:fldCharType="begin">` + formData + `</w:fldChar></w:r><w:r><w:instrText>` + instruction +
		`</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>` + resultXML +
		`<w:r><w:fldChar w:fldCharType="end"/></w:r>`
}

func TestWordInlineContentMatchesDisplayedText(t *testing.T) {
	t.Parallel()
	buildSource := func(content string) Source { return buildWordBody(buildParagraph(content), nil) }
	buildRuby := func(reading string) Source {
		base := "<w:rubyBase>" + buildWordRun("東") + "</w:rubyBase>"
		return buildSource("<w:r><w:ruby><w:rt>" + reading + "</w:rt>" + base + "</w:ruby></w:r>")
	}
	buildTextInput := func(resultXML string) Source {
		const formData = `<w:ffData><w:textInput><w:default w:val="8080"/></w:textInput></w:ffData>`
		return buildSource(buildWordRun("Port:") + buildWordField(formData, "FORMTEXT", resultXML))
	}
	deletedRun := "<w:del>" + buildWordRun("old") + "</w:del>"
	hiddenRun := buildStyledRun("<w:vanish/>", "old")
	runDisplayCases(t, map[string]displayCase{
		"replaced ruby text": {buildRuby(deletedRun + buildWordRun("new")), "東(new)", ""},
		"deleted ruby text":  {buildRuby(deletedRun), "東", ""},
		"hidden ruby text":   {buildRuby(hiddenRun), "東", ""},
		"struck ruby text":   {buildRuby(buildStyledRun("<w:strike/>", "old")), "東(~~old~~)", ""},
		"fraction as ruby text": {
			buildSource(buildWordRun("3") + "<w:r><w:ruby><w:rt>" + buildWordRun("1") + "</w:rt><w:rubyBase>" +
				buildWordRun("4") + "</w:rubyBase></w:ruby></w:r>"),
			"3 1/4", "",
		},
		"fraction as a ruby field": {
			buildSource(buildWordRun("3") + buildWordField("", `EQ \* jc2 \o\ad(\s\up 9(1),4)`, "")), "3 1/4", "",
		},
		"overline field":           {buildSource(buildWordField("", `EQ \x \to(CS)`, "")), "overline(CS)", ""},
		"default without a result": {buildTextInput(""), "Port:8080", ""},
		"default and a result":     {buildTextInput(buildWordRun("443")), "Port:443", ""},
		"deleted field result":     {buildTextInput(deletedRun), "Port:", ""},
		"hidden field result":      {buildTextInput(hiddenRun), "Port:", ""},
		"private-use code":         {buildSource(buildWordRun("5 \uf06ds")), `5 [symbol]s`, page.CaveatPartial},
		"private-use bullet":       {buildSource(buildWordRun("a \uf0b7 b")), "a • b", ""},
		"Windows-1252 in Wingdings": {
			buildSource(buildStyledRun(`<w:rFonts w:ascii="Wingdings"/>`, "‚ƒŒŸ")), "②③❶•", "",
		},
		"Unicode in Symbol": {buildSource(buildStyledRun(`<w:rFonts w:ascii="Symbol"/>`, "m…")), "μ…", ""},
	})
}

func TestWordNumberFieldsAreComputed(t *testing.T) {
	t.Parallel()
	buildNumber := func(instruction string) string { return buildWordField("", instruction, "") + buildWordRun(" ") }
	buildItem := func(instruction string) string { return buildParagraph(buildWordRun("x "), buildNumber(instruction)) }
	buildHeading := func(level, instruction string) string {
		return buildParagraph(`<w:pPr><w:outlineLvl w:val="`+level+`"/></w:pPr>`, buildNumber(instruction), buildWordRun("H"))
	}
	numberingPart := map[string]string{"numbering": `<w:numbering><w:abstractNum w:abstractNumId="1"><w:name w:val="My terms"/>
		<w:lvl><w:lvlText w:val="R%1"/></w:lvl><w:lvl w:ilvl="1"><w:lvlText w:val="R%1.%2"/></w:lvl></w:abstractNum>
		<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num></w:numbering>`}
	listItem := buildParagraph(`<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr></w:pPr>`, buildNumber("LISTNUM"))
	const romanField = `LISTNUM NumberDefault \l 6`
	cases := map[string]displayCase{}
	for name, c := range map[string]struct{ body, expected string }{
		"inline numbers": {buildParagraph(buildNumber(romanField), buildNumber(romanField)), "(i) (ii)"},
		"start number":   {buildItem(`LISTNUM LegalDefault \s 4`) + buildItem(`listnum \l2`), "x 4.\n\nx 4.1."},
		"simple field":   {buildParagraph(`<w:fldSimple w:instr="LISTNUM OutlineDefault \l 4"/>`), "a)"},
		"stored result": {
			buildParagraph(buildWordField("", romanField, buildWordRun("(i) ")), buildNumber(romanField)), "(i) (ii)",
		},
		"list of the paragraph": {listItem + listItem, "- R1 R1.1\n- R2 R2.1"},
		"named list":            {buildItem(`LISTNUM "My terms" \l 1`) + listItem, "x R1\n\n- R2 R2.1"},
		"AUTONUM": {
			buildItem("AUTONUM") + buildItem(`AUTONUM \* alphabetic \s )`) + buildItem(`AUTONUM \* ROMAN`),
			"x 1.\n\nx b)\n\nx III.",
		},
		"AUTONUMLGL": {
			buildHeading("0", "AUTONUMLGL") + buildHeading("1", `AUTONUMLGL \e`) + buildItem("AUTONUMLGL"),
			"# 1. H\n\n## 1.1 H\n\nx 1.1.1.",
		},
		"AUTONUMOUT": {buildHeading("0", "AUTONUMOUT") + buildHeading("1", "AUTONUMOUT"), "# I. H\n\n## A. H"},
		"AUTONUM in words": {
			buildItem(`AUTONUM \* OrdText`) + buildItem(`AUTONUM \* MERGEFORMAT \* cardtext`) + buildItem(`AUTONUM \* Ordinal`),
			"x first.\n\nx two.\n\nx 3rd.",
		},
		"AUTONUMLGL switches": {
			buildHeading("0", `AUTONUMLGL \* ROMAN`) + buildHeading("1", `AUTONUMLGL \s : \e`), "# I. H\n\n## 1:1 H",
		},
		"AUTONUMOUT in body text": {buildHeading("0", "AUTONUMOUT") + buildItem("AUTONUMOUT"), "# I. H\n\nx 1."},
		"headings after body text": {
			buildItem("AUTONUM") + buildHeading("0", "AUTONUM") + buildItem("AUTONUM") + buildHeading("1", "AUTONUM"),
			"x 1.\n\n# 1. H\n\nx 1.\n\n## 1. H",
		},
	} {
		cases[name] = displayCase{buildWordBody(c.body, numberingPart), c.expected, ""}
	}
	cases["undefined list"] = displayCase{buildWordBody(buildItem("LISTNUM Other"), nil), `x [number]`, page.CaveatPartial}
	runDisplayCases(t, cases)
}

func TestPandocStylesAreNotHeadingsOrBullets(t *testing.T) {
	t.Parallel()
	parts := map[string]string{
		"styles": `<w:styles><w:style w:type="paragraph" w:styleId="T"><w:name w:val="Title"/></w:style>
			<w:style w:type="paragraph" w:styleId="A"><w:name w:val="Author"/><w:basedOn w:val="T"/></w:style>
			<w:style w:type="paragraph" w:styleId="C"><w:name w:val="Source Code"/></w:style></w:styles>`,
		"numbering": `<w:numbering><w:abstractNum w:abstractNumId="1"><w:lvl><w:numFmt w:val="bullet"/><w:lvlText w:val=" "/>
			</w:lvl></w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num></w:numbering>`,
	}
	buildSource := func(properties, runs string) Source {
		return buildWordBody(buildParagraph("<w:pPr>"+properties+"</w:pPr>", runs), parts)
	}
	const blankBullet = `<w:numPr><w:numId w:val="1"/></w:numPr>`
	code := buildWordRun("if x:") + "<w:r><w:br/></w:r>" + buildWordRun("    y()")
	runDisplayCases(t, map[string]displayCase{
		"author":              {buildSource(`<w:pStyle w:val="A"/>`, buildWordRun("Kettle Ltd")), "Kettle Ltd", ""},
		"code in a list item": {buildSource(`<w:pStyle w:val="C"/>`+blankBullet, code), "```\nif x:\n    y()\n```", ""},
	})
}
