package pdftext

import (
	"cmp"
	"strconv"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/layout"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

const (
	maxAnnotationsPerPage     = 2000
	maxAnnotationChars        = 10_000
	maxStrikeOutQuads         = 200
	maxAnnotationBytesPerPage = 200_000
	maxFieldOptions           = 1000
)

// Comment is a note that is attached to a page.
type Comment struct{ Author, Text string }

// annotationValue is the text that an annotation displays in an area of the page: the value of a form field, or a text
// box.
type annotationValue struct {
	layout.Box
	text       string
	isCheckbox bool
}

// annotations is the content of a page's visible annotations.
type annotations struct {
	values     []annotationValue
	comments   []Comment
	strikeOuts []layout.Box
	// straightLines, inkLines and rectangles are the bounds of the Line, Ink and Square annotations.
	straightLines, inkLines, rectangles []layout.Box
	hiddenTexts                         []string     // the values that are too small or have no contrast
	areas                               []layout.Box // the bounds of every annotation other than a link
	appearanceFields                    []appearanceField
	textBytes                           int
	isIncomplete                        bool // set if a limit was reached before all annotations were read
}

func (p *pageExtractor) readAnnotations() (result annotations) {
	for i, annotation := range p.page.IterateAnnotations() {
		if i >= maxAnnotationsPerPage || result.textBytes > maxAnnotationBytesPerPage {
			result.isIncomplete = true
			break
		}
		p.readAnnotation(annotation, &result)
	}
	p.page.DetachFromForm()
	p.readAppearanceValues(&result)
	return result
}

func (p *pageExtractor) readAnnotation(annotation engine.Annotation, result *annotations) {
	kind := annotation.Subtype()
	if kind == enums.FPDF_ANNOT_SUBTYPE_LINK || kind == enums.FPDF_ANNOT_SUBTYPE_POPUP {
		return
	}
	area := p.toUpright.transformRect(annotation.Bounds())
	isHidden := annotation.Flags()&(enums.FPDF_ANNOT_FLAG_HIDDEN|enums.FPDF_ANNOT_FLAG_NOVIEW) != 0
	if isHidden || p.isOffPage(area) {
		return
	}
	switch kind {
	case enums.FPDF_ANNOT_SUBTYPE_LINE:
		result.straightLines = append(result.straightLines, area)
	case enums.FPDF_ANNOT_SUBTYPE_INK:
		result.inkLines = append(result.inkLines, area)
	case enums.FPDF_ANNOT_SUBTYPE_SQUARE:
		result.rectangles = append(result.rectangles, area)
	}
	if min(area.Width(), area.Height()) < minTextHeight {
		return
	}
	result.areas = append(result.areas, area)
	if kind == enums.FPDF_ANNOT_SUBTYPE_STRIKEOUT {
		result.strikeOuts = append(result.strikeOuts, p.readQuads(annotation, area)...)
	}
	displayedValue := annotationValue{Box: area}
	if kind == enums.FPDF_ANNOT_SUBTYPE_WIDGET {
		field := p.findField(annotation)
		displayedValue.text, displayedValue.isCheckbox = readField(field, annotation)
		if displayedValue.text == "" && hasValueInAppearance(field, annotation) {
			isListBox := field.Type() == enums.FPDF_FORMFIELD_TYPE_LISTBOX
			appearance := appearanceField{area: area, isComb: field.IsComb(), isListBox: isListBox}
			result.appearanceFields = append(result.appearanceFields, appearance)
		}
	} else {
		displayedValue.text = annotation.ReadString("Contents")
	}
	if kind == enums.FPDF_ANNOT_SUBTYPE_STAMP && displayedValue.text == "" {
		displayedValue.text = describeStamp(annotation.ReadString("Name"))
	}
	sanitized := textutil.Sanitize(strings.ReplaceAll(displayedValue.text, "\r", "\n"))
	displayedValue.text = textutil.Truncate(strings.TrimSpace(sanitized), maxAnnotationChars)
	result.textBytes += len(displayedValue.text)
	switch isValue := kind == enums.FPDF_ANNOT_SUBTYPE_WIDGET || kind == enums.FPDF_ANNOT_SUBTYPE_FREETEXT; {
	case displayedValue.text == "":
	case isValue && !displayedValue.isCheckbox && p.isIllegibleValue(annotation, area):
		result.hiddenTexts = append(result.hiddenTexts, displayedValue.text)
	case isValue:
		result.values = append(result.values, displayedValue)
	default:
		const maxAuthorChars = 100
		author := textutil.Truncate(annotation.ReadString("T"), maxAuthorChars)
		result.comments = append(result.comments, Comment{Author: author, Text: displayedValue.text})
	}
}

var (
	fontSizeOperatorPattern = textutil.LazyRegexp(`([\d.]+)\s+Tf\b`)
	// whiteFillOperatorPattern matches an operator that sets a white fill color in gray, RGB or CMYK.
	whiteFillOperatorPattern = textutil.LazyRegexp(`(?:^|\s)(?:1(?:\.0*)?\s+g|(?:1(?:\.0*)?\s+){3}rg|(?:0(?:\.0*)?\s+){4}k)\b`)
)

// isIllegibleValue reports whether the text of annotation, whose bounds are area, is tiny, or is white on white.
func (p *pageExtractor) isIllegibleValue(annotation engine.Annotation, area layout.Box) bool {
	defaultAppearance := annotation.ReadString("DA") // the font size 0 means automatic
	if match := fontSizeOperatorPattern().FindStringSubmatch(defaultAppearance); match != nil {
		if size, err := strconv.ParseFloat(match[1], 32); err == nil && size > 0 && size < minTextHeight {
			return true
		}
	}
	if !whiteFillOperatorPattern().MatchString(defaultAppearance) {
		return false
	}
	if annotation.Subtype() == enums.FPDF_ANNOT_SUBTYPE_WIDGET {
		p.page.AttachToForm(p.openForm())
	}
	return p.isWhiteArea(area.Expand(-borderWidthPoints))
}

// describeStamp returns the placeholder text for a stamp annotation. It includes name, the annotation's Name entry, if
// that is a word such as NotApproved and not a generated ID.
func describeStamp(name string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return "[A stamp, which is not read]"
	}
	return "[A stamp: " + strings.TrimPrefix(name, "SB") + "]" // Acrobat's standard stamps have that prefix
}

// readQuads returns the bounds of each line that annotation, a text markup annotation, covers. It returns area if
// annotation has no quadrilaterals.
func (p *pageExtractor) readQuads(annotation engine.Annotation, area layout.Box) (quads []layout.Box) {
	for i := range maxStrikeOutQuads {
		bounds, ok := annotation.ReadQuadBounds(i)
		if !ok {
			break
		}
		quads = append(quads, p.toUpright.transformRect(bounds))
	}
	if quads == nil {
		return []layout.Box{area}
	}
	return quads
}

// findField returns the field of widget. If the document's form does not list it, the widgets of p.page are added to that
// form, so that their inherited values are resolved.
func (p *pageExtractor) findField(widget engine.Annotation) engine.Field {
	field := p.openForm().GetField(widget)
	if field.Type() < 0 {
		p.page.AttachToForm(p.openForm())
	}
	return field
}

// readField returns the displayed value of field, whose annotation is widget.
func readField(field engine.Field, widget engine.Annotation) (text string, isCheckbox bool) {
	state := widget.ReadString("AS")
	kind := field.Type()
	if state == "" && kind == enums.FPDF_FORMFIELD_TYPE_CHECKBOX {
		state = widget.ReadString("V")
	}
	hasOnAppearance := state != "" && state != "Off"
	isUnlisted := kind < 0 // common in merged files
	switch {
	case isUnlisted && state != "":
		return markdown.FormatCheckbox(hasOnAppearance), true
	case isUnlisted:
		return widget.ReadString("V"), false
	case kind == enums.FPDF_FORMFIELD_TYPE_CHECKBOX, kind == enums.FPDF_FORMFIELD_TYPE_RADIOBUTTON:
		return markdown.FormatCheckbox(hasOnAppearance || field.IsChecked()), true
	case kind == enums.FPDF_FORMFIELD_TYPE_COMBOBOX, kind == enums.FPDF_FORMFIELD_TYPE_LISTBOX:
		return cmp.Or(strings.Join(field.ListSelectedOptions(maxFieldOptions), ", "), field.Value()), false
	case kind == enums.FPDF_FORMFIELD_TYPE_TEXTFIELD && !field.IsPassword():
		return field.Value(), false
	}
	return "", false
}
