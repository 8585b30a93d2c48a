package convert

import "testing"

func TestEPUBSwitchReturnsOneBranch(t *testing.T) {
	t.Parallel()
	buildCase := func(namespace, content string) string {
		return `<epub:case required-namespace="` + namespace + `">` + content + "</epub:case>"
	}
	buildSwitch := func(branches, fallback string) string {
		return `<epub:switch id="s">` + branches + "<epub:default>" + fallback + "</epub:default></epub:switch>"
	}
	unsupportedCase := buildCase("http://www.xml-cml.org/schema", "molecule")
	mathCase := buildCase("http://www.w3.org/1998/Math/MathML", "<math><mi>x</mi></math>")
	cases := map[string]displayCase{}
	for name, c := range map[string]struct{ content, expected string }{
		"unsupported case":     {buildSwitch(unsupportedCase, "water"), "water"},
		"first supported case": {buildSwitch(unsupportedCase+mathCase+mathCase, "formula"), "$x$"},
		"nested switches":      {buildSwitch(buildCase("urn:a", buildSwitch(mathCase, "b")), buildSwitch(unsupportedCase, "c")), "c"},
		"empty case":           {buildSwitch(`<epub:case required-namespace="urn:a"/>`, "water"), "water"},
		"tags in a comment":    {buildSwitch("<!-- <epub:case> -->"+unsupportedCase, "water"), "water"},
		"no prefix":            {`<switch><case required-namespace='urn:a'>a</case><default>b</default></switch>`, "b"},
	} {
		book := buildEPUB(map[string]string{
			"OPS/book.opf": `<package><manifest><item id="a" href="a.xhtml"/></manifest><spine><itemref idref="a"/></spine></package>`,
			"OPS/a.xhtml":  "<p>See " + c.content + " here.</p>",
		})
		cases[name] = displayCase{book, "See " + c.expected + " here.", ""}
	}
	runDisplayCases(t, cases)
}
