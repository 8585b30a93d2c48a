package convert

import (
	"archive/zip"
	"bytes"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
)

func readGoldenInput(t testing.TB, name string) []byte {
	body, err := os.ReadFile("testdata/golden/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return body
}

func buildZip(parts map[string]string) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		part, _ := w.CreateHeader(&zip.FileHeader{Name: name}) // uncompressed, for faster fuzzing
		_, _ = part.Write([]byte(parts[name]))
	}
	w.Close()
	return file.Bytes()
}

// buildRelationships returns a relationships part. Each of kinds is the type, the ID and the file name of one target.
func buildRelationships(kinds ...string) string {
	list := "<Relationships>"
	for _, kind := range kinds {
		list += fmt.Sprintf(`<Relationship Id="%s" Type="http://a.example/%[1]s" Target="%[1]s.xml"/>`, kind)
	}
	return list + "</Relationships>"
}

func buildWordFile(body, numbering, footnotes string) Source {
	return Source{Body: buildZip(map[string]string{
		"word/document.xml":            "<w:document><w:body>" + body + "</w:body></w:document>",
		"word/_rels/document.xml.rels": buildRelationships("numbering", "footnotes"),
		"word/numbering.xml":           "<w:numbering>" + numbering + "</w:numbering>",
		"word/footnotes.xml":           "<w:footnotes>" + footnotes + "</w:footnotes>",
	})}
}

func buildExcelFile(sheet, sharedStrings string) Source {
	return Source{Body: buildZip(map[string]string{
		"xl/workbook.xml":            `<workbook><sheets><sheet name="S" r:id="sheet"/></sheets><calcPr fullCalcOnLoad="1"/></workbook>`,
		"xl/_rels/workbook.xml.rels": buildRelationships("sheet", "sharedStrings"),
		"xl/sheet.xml":               "<worksheet><sheetData>" + sheet + "</sheetData></worksheet>",
		"xl/sharedStrings.xml":       "<sst>" + sharedStrings + "</sst>",
	})}
}

func buildWordRun(text string) string { return "<w:r><w:t>" + text + "</w:t></w:r>" }

func TestWordListNumbering(t *testing.T) {
	t.Parallel()
	const numbering = `<w:abstractNum w:abstractNumId="1">
		<w:lvl w:ilvl="0"><w:numFmt w:val="decimal"/><w:lvlText w:val="%1."/></w:lvl>
		<w:lvl w:ilvl="1"><w:numFmt w:val="lowerLetter"/><w:lvlText w:val="(%2)"/></w:lvl>
		<w:lvl w:ilvl="2"><w:start w:val="4"/><w:numFmt w:val="upperRoman"/><w:lvlText w:val="%1.%2.%3"/></w:lvl></w:abstractNum>
		<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>
		<w:num w:numId="2"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="7"/></w:lvlOverride></w:num>`
	buildListItem := func(list, level int, style, content string) string {
		return fmt.Sprintf(
			`<w:p><w:pPr><w:pStyle w:val="%s"/><w:numPr><w:ilvl w:val="%d"/><w:numId w:val="%d"/></w:numPr></w:pPr>%s</w:p>`,
			style, level, list, content)
	}
	body := strings.Join([]string{
		buildListItem(1, 0, "", buildWordRun("one")),
		buildListItem(1, 1, "", buildWordRun("two")),
		buildListItem(1, 1, "", "<w:del>"+buildWordRun("DELETED")+"</w:del>"),
		buildListItem(1, 1, "", buildWordRun("three")),
		buildListItem(1, 2, "", buildWordRun("four")),
		buildParagraph(buildWordRun("Between.")),
		buildListItem(1, 0, "", buildWordRun("five")),
		buildListItem(1, 1, "", buildWordRun("six")),
		buildListItem(2, 0, "Heading2", buildWordRun("Seven")),
	}, "")
	assertContent(t, mustConvert(t, buildWordFile(body, numbering, "")), `
1. one
   - (a) two
   - (b) three
     - 1.b.IV four

Between.

2. five
   - (a) six

## 7. Seven`)
}

const wordFeaturesXML = `<w:p><w:bookmarkStart w:name="top"/><w:r><w:fldChar w:fldCharType="begin"/></w:r>
<w:r><w:instrText>HYPERLINK "https://a.example/" \l "b"</w:instrText></w:r><w:r><w:fldChar w:fldCharType="separate"/></w:r>
<w:r><w:t>a [field]</w:t></w:r><w:r><w:fldChar w:fldCharType="end"/></w:r><w:r><w:footnoteReference w:id="2"/><w:sym w:font="Wingdings" w:char="F0FC"/></w:r>
<w:fldSimple w:instr='HYPERLINK "file:///etc/hostname"'><w:r><w:t> local</w:t></w:r></w:fldSimple>
<w:moveFrom><w:r><w:t>DELETED</w:t><w:footnoteReference w:id="3"/></w:r></w:moveFrom>
<w:r><mc:AlternateContent><mc:Choice><w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent></mc:Choice>
<mc:Fallback><w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent></mc:Fallback></mc:AlternateContent></w:r></w:p>
<w:sdt><w:sdtContent><w:tbl><w:tr><w:tc><w:p><w:r><w:t>a</w:t></w:r></w:p></w:tc><w:tc><w:p/></w:tc></w:tr>
<w:tr><w:trPr><w:del/></w:trPr><w:tc><w:p><w:r><w:t>DELETED</w:t></w:r></w:p></w:tc></w:tr>
<w:tr><w:trPr><w:gridBefore w:val="1"/></w:trPr><w:tc><w:tbl><w:tr><w:tc><w:p><w:r><w:t>b</w:t></w:r></w:p></w:tc>
<w:tc><w:p><w:r><w:t>c</w:t></w:r></w:p></w:tc></w:tr></w:tbl></w:tc></w:tr></w:tbl></w:sdtContent></w:sdt>`

func TestWordConvertsFieldsFootnotesTextBoxesAndTables(t *testing.T) {
	t.Parallel()
	notes := `<w:footnote w:id="2">` + buildParagraph(buildWordRun("A note.")) + `</w:footnote>` +
		`<w:footnote w:id="3">` + buildParagraph(buildWordRun("DELETED")) + "</w:footnote>"
	p := mustConvert(t, buildWordFile(wordFeaturesXML, "", notes))
	assertContent(t, p, `
[a [field]](https://a.example/#b)[^1]✓ local

Boxed

| a | |
| --- | --- |
| | b; c |

[^1]: A note.`)
	if !slices.Equal(p.Anchors, []page.Anchor{{ID: "top"}}) {
		t.Errorf("the anchors are %v", p.Anchors)
	}
}

// TestUncomputedFormulasAreWrittenAsSource uses a file like those of XlsxWriter, which stores 0 as the result of every formula.
func TestUncomputedFormulasAreWrittenAsSource(t *testing.T) {
	t.Parallel()
	p := mustConvert(
		t,
		buildExcelFile(`<row><c><v>0</v></c><c><f>A1+1</f><v>0</v></c><c><f t="shared"/></c><c><f>A1+2</f><v>2</v></c>
		<c t="str"><f>HYPERLINK("https://a.example/","site")</f><v>site</v></c></row>`, ""),
	)
	const expected = "| 0 | =A1+1 | =[a copied formula] | 2 | [site](https://a.example/) |"
	if !strings.Contains(p.Content, expected) || len(p.Caveats) != 1 {
		t.Errorf("got %+v", p)
	}
}

func TestUnclosedFieldHidesOnlyItsParagraph(t *testing.T) {
	t.Parallel()
	assertContent(
		t,
		mustConvert(
			t,
			buildWordFile(`<w:p><w:r><w:fldChar w:fldCharType="begin"/></w:r></w:p><w:p>`+buildWordRun("Next")+"</w:p>", "", ""),
		),
		"Next",
	)
}

func buildEPUB(extraParts map[string]string) Source {
	parts := map[string]string{
		"META-INF/container.xml": `<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>`,
		"OPS/book.opf": `<package><metadata><dc:title>Kettles</dc:title></metadata><manifest><item id="a" href="z%20one.xhtml"/><item id="b" href="text/two.xhtml"/>
			<item id="n" href="toc.ncx" media-type="application/x-dtbncx+xml"/></manifest><spine><itemref idref="a"/><itemref idref="b"/></spine></package>`,
		"OPS/toc.ncx": `<ncx><navMap><navPoint><navLabel><text>First</text></navLabel><content src="z%20one.xhtml"/></navPoint></navMap></ncx>`,
		"OPS/z one.xhtml": `<?xml version="1.0"?><html><head><title/></head><body><p>See <a href="text/two.xhtml#care">care</a>.</p>
			<p hidden="">HIDDEN</p><img src="a.png" alt="A kettle"/></body></html>`,
		"OPS/text/two.xhtml": `<html><body><h1>Second</h1><p><a href="../z%20one.xhtml">Back</a> to it.</p><h2 id="care">Care</h2><ul><li>Descale</li></ul></body></html>`,
	}
	maps.Copy(parts, extraParts)
	return Source{Body: buildZip(parts)}
}

func TestEPUBReadsInOrderWithLinksBetweenChapters(t *testing.T) {
	t.Parallel()
	p := mustConvert(t, buildEPUB(nil))
	assertContent(t, p,
		"# First\n\nSee [care](#two-care).\n\n![A kettle]()\n\n# Second\n\n[Back](#z%20one) to it.\n\n## Care\n\n- Descale")
	expected := page.Anchor{ID: "two-care", Offset: strings.Index(p.Content, "## Care")}
	if !slices.Contains(p.Anchors, expected) || p.Title != "Kettles" {
		t.Errorf("%q has the anchors %v", p.Title, p.Anchors)
	}
}

// buildWordFileWithZipHeader returns a Word file whose only part has header and content, which may be inconsistent.
func buildWordFileWithZipHeader(header zip.FileHeader, content string) Source {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	header.Name = "word/document.xml"
	header.CompressedSize64 = uint64(len(content))
	header.CRC32 = crc32.ChecksumIEEE([]byte(content))
	part, _ := w.CreateRaw(&header)
	_, _ = part.Write([]byte(content))
	w.Close()
	return Source{Body: file.Bytes()}
}

func TestInvalidArchivesAreRejected(t *testing.T) {
	t.Parallel()
	var diagonalRows strings.Builder
	for i := range 2000 {
		fmt.Fprintf(&diagonalRows, `<row><c r="%c%c%c1"><v>1</v></c></row>`, 'A'+i/676, 'A'+i/26%26, 'A'+i%26)
	}
	const compoundFile = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00\x00\x00\x00\x00\x00"
	for name, c := range map[string]struct {
		source  Source
		code    errcode.Code
		message string
	}{
		"truncated":               {Source{Body: readGoldenInput(t, "python.docx")[:9000]}, errcode.UnsupportedContent, "damaged Office file"},
		"XML truncated":           {Source{Body: buildZip(map[string]string{"word/document.xml": "<w:document><w:body>"})}, errcode.UnsupportedContent, "truncated"},
		"a missing chapter":       {buildEPUB(map[string]string{"OPS/book.opf": `<package><manifest><item id="a" href="/etc/hostname"/></manifest><spine><itemref idref="a"/></spine></package>`}), errcode.UnsupportedContent, "lacks the part etc/hostname"},
		"another kind of zip":     {Source{Body: buildZip(map[string]string{"[Content_Types].xml": "<Types/>", "a.dll": "MZ"})}, errcode.UnsupportedContent, "no .docx"},
		"any zip":                 {Source{Body: buildZip(map[string]string{"a.txt": "a"})}, errcode.UnsupportedContent, "application/zip"},
		"a password":              {Source{Body: []byte(compoundFile + encodeUTF16LE("EncryptedPackage"))}, errcode.UnsupportedContent, "it is encrypted"},
		"an encrypted part":       {buildWordFileWithZipHeader(zip.FileHeader{Flags: 1, UncompressedSize64: 1}, "a"), errcode.UnsupportedContent, "it is encrypted"},
		"DRM encryption":          {buildEPUB(map[string]string{"META-INF/encryption.xml": `<e><EncryptedData><CipherReference URI="OPS/text/two.xhtml"/></EncryptedData></e>`}), errcode.UnsupportedContent, "it is encrypted"},
		"an old format":           {Source{Body: []byte(compoundFile), Name: "a.xls"}, errcode.UnsupportedContent, "before 2007"},
		"too large":               {buildWordFileWithZipHeader(zip.FileHeader{UncompressedSize64: 1 << 40}, "a"), errcode.TooLarge, "128 MB"},
		"zip bomb":                {buildWordFileWithZipHeader(zip.FileHeader{UncompressedSize64: 100 << 20}, "a"), errcode.TooLarge, "zip bomb"},
		"incorrect declared size": {buildWordFileWithZipHeader(zip.FileHeader{UncompressedSize64: 5}, "<w:document></w:document>"), errcode.UnsupportedContent, "damaged"},
		"repeated shared string":  {buildExcelFile(strings.Repeat(`<row><c t="s"><v>0</v></c></row>`, 40), "<si><t>"+strings.Repeat("a", 1<<20)+"</t></si>"), errcode.TooLarge, "32 MB"},
		"a sparse sheet":          {buildExcelFile(diagonalRows.String(), ""), errcode.TooLarge, "2000000 cells"},
	} {
		t.Run(name, func(t *testing.T) { assertError(t, c.source, c.code, c.message) })
	}
}

func FuzzOfficeParts(f *testing.F) {
	f.Add(wordFeaturesXML, `<w:abstractNum><w:lvl w:ilvl="8"><w:lvlText w:val="%9"/></w:lvl></w:abstractNum><w:num w:numId="1"/>`)
	f.Add(
		`<row r="2"><c r="B2" t="s"><v>0</v></c><c><f>A1</f></c></row><hyperlink ref="B2"/><col min="1" max="9" hidden="1"/>`,
		`<si><r><t>_x000D_</t></r></si>`,
	)
	f.Add(
		`<sp><txBody><p><pPr lvl="1"><buAutoNum/></pPr><r><t>a</t></r></p></txBody></sp><graphicFrame><graphic><graphicData><chart r:id="chart"/>`+
			`<tbl><tr><tc vMerge="1"/></tr></tbl></graphicData></graphic></graphicFrame>`,
		`<ser><cat><lvl><pt idx="1"><v>a</v></pt></lvl></cat><val><numCache><pt><v>1</v></pt></numCache></val></ser>`,
	)
	f.Fuzz(func(t *testing.T, main, secondaryPart string) {
		slides := Source{Body: buildZip(map[string]string{
			"ppt/presentation.xml":            `<p><sldIdLst><sldId r:id="slide"/></sldIdLst></p>`,
			"ppt/_rels/presentation.xml.rels": buildRelationships("slide"),
			"ppt/slide.xml":                   "<sld><cSld><spTree>" + main + "</spTree></cSld></sld>",
			"ppt/_rels/slide.xml.rels":        buildRelationships("chart"),
			"ppt/chart.xml":                   "<s><chart><plotArea><barChart>" + secondaryPart + "</barChart></plotArea></chart></s>",
		})}
		for _, source := range []Source{buildWordFile(main, secondaryPart, main), buildExcelFile(main, secondaryPart), slides, buildEPUB(map[string]string{"OPS/text/two.xhtml": main, "OPS/toc.ncx": secondaryPart})} {
			assertValidResult(t, source)
		}
	})
}

func FuzzEmbeddedRTF(f *testing.F) {
	f.Add(`{\fonttbl{\f1\fcharset128 Symbol;}}{\colortbl;\red9;}\cf1\f1\'93\u-10179?\bin2 ab\intbl a\cell\row\pard{\b b}}`)
	f.Fuzz(func(t *testing.T, content string) {
		assertValidResult(t, buildWordBody(`<w:altChunk r:id="chunk"/>`, map[string]string{"chunk": `{\rtf1` + content}))
	})
}

func FuzzTextFormats(f *testing.F) {
	f.Add(string(readGoldenInput(f, "feed.rss")))
	f.Add(string(readGoldenInput(f, "notebook.ipynb")))
	f.Fuzz(func(t *testing.T, body string) {
		if source := (Source{Body: []byte(body), URL: newTestURL("/a")}); source.detectType().isText {
			assertValidResult(t, source)
		}
	})
}

// assertValidResult fails t unless converting source returns a coded error, or sanitized text whose anchors are in
// range.
func assertValidResult(t *testing.T, source Source) {
	p, err := File(t.Context(), source, "")
	if errcode.CodeOf(err) == errcode.Internal {
		t.Fatal(err)
	}
	if err == nil && (!utf8.ValidString(p.Content) || strings.ContainsAny(p.Content, "\x1b\x00") ||
		slices.ContainsFunc(p.Anchors, func(a page.Anchor) bool { return a.Offset > len(p.Content) })) {
		t.Fatalf("got %+v", p)
	}
}

func TestSheetConvertsMergedCellsAndExponents(t *testing.T) {
	rows := `<row r="1"><c t="s"><v>0</v></c><c><v>1</v></c></row><row r="2"><c r="B2" t="s"><v>1</v></c></row><row r="3"><c r="B3"><v>3</v></c></row>`
	texts := `<si><t>Free</t></si><si><r><t>2</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>32</t></r></si>`
	assertContent(t, mustConvert(t, buildExcelFile(rows+`<mergeCell ref="A1:A2"/>`, texts)),
		"## S\n\n| Free | 1 |\n| --- | --- |\n| Free | 2^32 |\n| | 3 |")
}
