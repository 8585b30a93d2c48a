package samples

import (
	"archive/zip"
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"io"
	"math"

	"webagentd/internal/test/testkit"
)

// GeneratePDF returns a file with FormatAnswer(setting) and pageCount pages, each with a paragraph and a table of
// twenty rows.
func GeneratePDF(setting string, pageCount int) []byte {
	p := newProseGenerator(0)
	file := testkit.PDFFile{Pages: make([]string, pageCount)}
	for i := range file.Pages {
		text := joinGenerated(8, "", func(line int) string {
			return testkit.FormatPDFText(72, 690-12*line, p.generateSentence())
		})
		table := joinGenerated(20, "", func(row int) string {
			y := 560 - 16*row
			noun := testkit.FormatPDFText(72, y, p.pickWord(nouns))
			number := testkit.FormatPDFText(220, y, fmt.Sprint(p.random.IntN(9000)))
			verb := testkit.FormatPDFText(360, y, p.pickWord(verbs))
			return noun + number + verb
		})
		file.Pages[i] = text + table
	}
	file.Pages[0] = testkit.FormatPDFText(72, 720, FormatAnswer(setting)) + file.Pages[0]
	return file.Bytes()
}

// GenerateOpenAPI returns a JSON spec with FormatAnswer(setting) and operationCount operations, each with its own
// schema.
func GenerateOpenAPI(setting string, operationCount int) []byte {
	p := newProseGenerator(0)
	paths := joinGenerated(operationCount, ",", func(n int) string {
		return fmt.Sprintf(`"/things%d/{id}": {"post": {"summary": %q, "description": %q,
			"parameters": [{"name": "id", "in": "path", "required": true, "schema": {"type": "string"}}],
			"requestBody": {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Thing%[1]d"}}}},
			"responses": {"200": {"description": "Done"}, "404": {"description": "No such thing"}}}}`, n, p.generateClause(), p.generateParagraph())
	})
	schemas := joinGenerated(operationCount, ",", func(n int) string {
		return fmt.Sprintf(`"Thing%d": {"type": "object", "properties": {%s}}`, n, joinGenerated(6, ",", func(field int) string {
			return fmt.Sprintf(`"field%d": {"type": "integer", "description": %q}`, field, p.generateSentence())
		}))
	})
	return fmt.Appendf(nil, `{"openapi": "3.0.3", "info": {"title": "Things", "version": "1", "description": %q},
		"paths": {%s}, "components": {"schemas": {%s}}}`, FormatAnswer(setting), paths, schemas)
}

// GenerateJSON returns a JSON file with recordCount records, followed by FormatAnswer(setting) at about.retries.
func GenerateJSON(setting string, recordCount int) []byte {
	p := newProseGenerator(0)
	return fmt.Appendf(nil, `{"records": [%s], "about": {"retries": %q}}`, joinGenerated(recordCount, ",", func(n int) string {
		return fmt.Sprintf(`{"id": %d, "tags": [%q, %q], "text": %q}`, n, p.pickWord(nouns), p.pickWord(nouns),
			p.generateSentence())
	}), FormatAnswer(setting))
}

// GenerateNotebook returns a notebook with FormatAnswer(setting) and stepCount steps, each a Markdown cell and a code
// cell with output.
func GenerateNotebook(setting string, stepCount int) []byte {
	p := newProseGenerator(0)
	return fmt.Appendf(nil, `{"nbformat": 4, "metadata": {}, "cells": [{"cell_type": "markdown", "source": %q}, %s]}`,
		FormatAnswer(setting), joinGenerated(stepCount, ",", func(n int) string {
			return fmt.Sprintf(`{"cell_type": "markdown", "source": %q},
				{"cell_type": "code", "source": ["step(%d)\n", "show()"], "outputs": [{"output_type": "stream", "name": "stdout", "text": [%q]}]}`,
				"## "+p.generateHeading(n)+"\n\n"+p.generateParagraph(), n, p.generateSentence())
		}))
}

// GenerateWord returns a .docx file with FormatAnswer(setting) and sectionCount sections, each with a small table.
func GenerateWord(t testkit.T, setting string, sectionCount int) []byte {
	const schemas = "http://schemas.openxmlformats.org/"
	p := newProseGenerator(0)
	paragraph := func(properties, text string) string {
		return "<w:p><w:pPr>" + properties + "</w:pPr><w:r><w:t>" + text + "</w:t></w:r></w:p>"
	}
	cell := func(int) string { return "<w:tc>" + paragraph("", p.pickWord(nouns)) + "</w:tc>" }
	row := func(int) string { return "<w:tr>" + joinGenerated(3, "", cell) + "</w:tr>" }
	body := paragraph("", FormatAnswer(setting)) + joinGenerated(sectionCount, "", func(n int) string {
		heading := paragraph(`<w:outlineLvl w:val="0"/>`, p.generateHeading(n))
		text := paragraph("", p.generateParagraph())
		return heading + text + "<w:tbl>" + joinGenerated(4, "", row) + "</w:tbl>"
	})
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, part := range [][2]string{
		{"[Content_Types].xml", `<Types xmlns="` + schemas + `package/2006/content-types"><Override PartName="/word/document.xml"
			ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`},
		{"_rels/.rels", `<Relationships xmlns="` + schemas + `package/2006/relationships"><Relationship Id="r1" Target="word/document.xml"
			Type="` + schemas + `officeDocument/2006/relationships/officeDocument"/></Relationships>`},
		{"word/document.xml", `<w:document xmlns:w="` + schemas + `wordprocessingml/2006/main"><w:body>` + body + `</w:body></w:document>`},
	} {
		entry, err := archive.Create(part[0])
		testkit.RequireNoError(t, err)
		_, err = io.WriteString(entry, part[1])
		testkit.RequireNoError(t, err)
	}
	testkit.RequireNoError(t, archive.Close())
	return file.Bytes()
}

// GeneratePNG returns a square image of about pixelCount pixels. Its top half is background, and its bottom half has
// stripes.
func GeneratePNG(t testkit.T, background color.RGBA, pixelCount int) []byte {
	sideLength := int(math.Sqrt(float64(pixelCount)))
	canvas := image.NewRGBA(image.Rect(0, 0, sideLength, sideLength))
	for y := range sideLength {
		for x := range sideLength {
			canvas.SetRGBA(x, y, background)
			if y > sideLength/2 && (x+y)/20%2 == 0 {
				canvas.SetRGBA(x, y, color.RGBA{uint8(x / 16), uint8(y / 16), 0, 255})
			}
		}
	}
	var file bytes.Buffer
	testkit.RequireNoError(t, png.Encode(&file, canvas))
	return file.Bytes()
}
