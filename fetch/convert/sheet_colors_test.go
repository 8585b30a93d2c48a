package convert

import (
	"fmt"
	"testing"

	"webagentd/fetch/page"
)

func TestExcelConditionalColorsAreApplied(t *testing.T) {
	t.Parallel()
	const styles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0;0"/></numFmts>
		<fonts><font><color theme="1"/></font><font><color theme="0"/></font></fonts>
		<fills><fill><patternFill/></fill><fill><patternFill patternType="solid"><fgColor rgb="FF003366"/></patternFill></fill></fills>
		<cellXfs><xf/><xf fillId="1"/><xf numFmtId="164"/><xf fontId="1"/></cellXfs>
		<dxfs><dxf><font><color theme="0"/></font></dxf><dxf><font><color rgb="FFFF0000"/></font></dxf>
		<dxf><fill><patternFill><bgColor rgb="FF000000"/></patternFill></fill></dxf>
		<dxf><numFmt numFmtId="165" formatCode=";;;"/></dxf></dxfs></styleSheet>`
	const defaultStyle, filledStyle, unsignedStyle, whiteStyle = 0, 1, 2, 3
	const whiteFont, redFont, blackFill, emptyFormat = 0, 1, 2, 3
	buildRule := func(formatID, priority int, formula string) string {
		return fmt.Sprintf(`<conditionalFormatting sqref="B1"><cfRule type="expression" dxfId="%d" priority="%d">`+
			"<formula>%s</formula></cfRule></conditionalFormatting>", formatID, priority, formula)
	}
	const isNegative, isPositive, unsupportedFormula = "B1&lt;0", "B1>0", "ISODD(B1)"
	whiteRule := buildRule(whiteFont, 2, isNegative)
	cases := map[string]displayCase{}
	for name, c := range map[string]struct {
		style           int
		rules, expected string
		caveat          page.CaveatCode
	}{
		"white font":                {defaultStyle, whiteRule, "", ""},
		"false condition":           {defaultStyle, buildRule(whiteFont, 1, isPositive), "-7", ""},
		"white font on a cell fill": {filledStyle, whiteRule, "-7", ""},
		"white font on a rule fill": {defaultStyle, whiteRule + buildRule(blackFill, 3, isNegative), "-7", ""},
		"higher priority":           {defaultStyle, whiteRule + buildRule(redFont, 1, isNegative), "-7", ""},
		"lower priority":            {defaultStyle, whiteRule + buildRule(redFont, 3, isNegative), "", ""},
		"fill of the font color":    {defaultStyle, buildRule(blackFill, 1, isNegative), "", ""},
		"empty number format":       {defaultStyle, buildRule(emptyFormat, 1, isNegative), "", ""},
		"white unless positive":     {whiteStyle, buildRule(redFont, 1, isPositive), "", ""},
		"white unless negative":     {whiteStyle, buildRule(redFont, 1, isNegative), "-7", ""},
		"unsupported white rule":    {defaultStyle, buildRule(whiteFont, 1, unsupportedFormula), "-7", page.CaveatPartial},
		"unsupported fill rule":     {defaultStyle, whiteRule + buildRule(blackFill, 3, unsupportedFormula), "-7", page.CaveatPartial},
		"unsupported red rule":      {defaultStyle, buildRule(redFont, 1, unsupportedFormula), "-7", ""},
		"white font in a table":     {defaultStyle, whiteRule + "<tablePart/>", "-7", page.CaveatPartial},
		"sign by a font color":      {unsignedStyle, buildRule(redFont, 1, isNegative), "-7", ""},
		"sign by a positive color":  {unsignedStyle, buildRule(redFont, 1, isPositive), "-7", ""},
		"no sign and no rule":       {unsignedStyle, "", "7", ""},
	} {
		sheet := fmt.Sprintf(`<worksheet><sheetData><row><c><v>1</v></c><c s="%d"><v>-7</v></c></row></sheetData>%s</worksheet>`,
			c.style, c.rules)
		const workbook = `<workbook><sheets><sheet name="S" r:id="sheet"/></sheets></workbook>`
		source := buildOfficeFile("xl/workbook.xml", workbook, map[string]string{"styles": styles, "sheet": sheet})
		expected := "## S\n\n| 1 |\n| --- |"
		if c.expected != "" {
			expected = "## S\n\n| 1 | " + c.expected + " |\n| --- | --- |"
		}
		cases[name] = displayCase{source, expected, c.caveat}
	}
	runDisplayCases(t, cases)
}
