package pdftext

import (
	"slices"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/base/textutil"
)

const (
	// maxFlattenedPages is the maximum number of pages of one file whose appearance streams are read.
	maxFlattenedPages         = 150
	maxAppearanceCharsPerPage = 20_000
	borderWidthPoints         = 3
)

// textOperatorPattern matches an operator that draws a non-empty string or an external object.
var textOperatorPattern = textutil.LazyRegexp(`(?:[^(]\)|[^<]>|\])\s*(?:Tj|TJ|'|")|\sDo\b`)

// appearanceField is a form field that has no stored value, but whose appearance stream may draw one.
type appearanceField struct {
	area              layout.Box
	isComb, isListBox bool
	highlights        []layout.Box // the backgrounds of the selected options of a list box
	lastChar          layout.Box   // the bounds of the last visible character in text
	text, tinyText    []rune
}

// hasValueInAppearance reports whether field is an unmasked text field or a choice field, and the appearance stream
// of its widget may draw text.
func hasValueInAppearance(field engine.Field, widget engine.Annotation) bool {
	kind := field.Type()
	isText := kind == enums.FPDF_FORMFIELD_TYPE_TEXTFIELD && !field.IsPassword()
	isChoice := kind == enums.FPDF_FORMFIELD_TYPE_COMBOBOX || kind == enums.FPDF_FORMFIELD_TYPE_LISTBOX
	return (isText || isChoice) && textOperatorPattern().MatchString(widget.ReadAppearanceStream())
}

// readAppearanceValues adds the text that result.appearanceFields display to result. PDFium extracts text only from page
// content, so a flattened copy of p.page is read.
func (p *pageExtractor) readAppearanceValues(result *annotations) {
	if len(result.appearanceFields) == 0 {
		return
	}
	p.flattenCount++
	readCopy := func(page engine.Page) bool {
		extractor := &pageExtractor{documentExtractor: p.documentExtractor, page: page, toUpright: p.toUpright}
		return extractor.readFlattenedFields(result)
	}
	if p.flattenCount > maxFlattenedPages || !p.document.ProcessFlattenedPage(p.pageIndex, readCopy) {
		result.isIncomplete = true
	}
}

// readFlattenedFields adds the text of result.appearanceFields on p.page, a flattened page, to result. It reports whether
// all of that text was read.
func (p *pageExtractor) readFlattenedFields(result *annotations) bool {
	fields := result.appearanceFields
	interiors := make([]layout.Box, len(fields))
	for i, field := range fields {
		interiors[i] = field.area.Expand(-borderWidthPoints)
	}
	isUniformByField := p.findUniformAreas(interiors, false)
	p.page.RemoveAllButLastObject()
	appearances := p.readGraphics()
	for i, field := range fields {
		if field.isListBox {
			fields[i].highlights = appearances.findOptionHighlights(field.area)
		}
	}
	text, ok := p.page.LoadText()
	if !ok {
		return false
	}
	defer text.Close()
	isComplete := p.assignAppearanceChars(text, fields)
	for i, isUniform := range isUniformByField {
		separator := " "
		if fields[i].isComb {
			separator = ""
		}
		value := strings.Join(strings.Fields(textutil.Sanitize(string(fields[i].text))), separator)
		hiddenText := string(fields[i].tinyText)
		if isUniform {
			hiddenText = value + " " + hiddenText
		} else if value != "" {
			result.values = append(result.values, annotationValue{Box: fields[i].area, text: value})
		}
		if strings.TrimSpace(hiddenText) != "" {
			result.hiddenTexts = append(result.hiddenTexts, hiddenText)
		}
	}
	return isComplete
}

// assignAppearanceChars appends each character of text to the element of fields that contains it. It reports false if
// text exceeds maxAppearanceCharsPerPage.
func (p *pageExtractor) assignAppearanceChars(text engine.TextPage, fields []appearanceField) bool {
	fieldIndex := -1
	for i := range min(text.CharCount(), maxAppearanceCharsPerPage) {
		code := text.ReadCode(i)
		box := p.toUpright.transformRect(text.ReadBox(i))
		isSpace := unicode.IsSpace(code) // a generated space has no box, so it belongs to the previous field
		if !isSpace {
			fieldIndex = slices.IndexFunc(fields, func(f appearanceField) bool { return f.area.ContainsCenter(box) })
		}
		if fieldIndex < 0 {
			continue
		}
		fields[fieldIndex].appendChar(code, box)
	}
	return text.CharCount() <= maxAppearanceCharsPerPage
}

// appendChar appends code, whose bounds are box, to the text of f. It omits the unselected options of a list box, and
// separates the selected ones with commas.
func (f *appearanceField) appendChar(code rune, box layout.Box) {
	switch {
	case unicode.IsSpace(code):
		f.tinyText = append(f.tinyText, code)
		f.text = append(f.text, code)
	case box.Height() < minTextHeight:
		f.tinyText = append(f.tinyText, code)
	case !f.isListBox:
		f.text = append(f.text, code)
	case containsCenter(f.highlights, box):
		if f.lastChar != (layout.Box{}) && box.CenterY() < f.lastChar.Bottom {
			f.text = []rune(strings.TrimSpace(string(f.text)) + ", ")
		}
		f.text = append(f.text, code)
		f.lastChar = box
	}
}
