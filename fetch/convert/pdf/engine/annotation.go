package engine

import (
	"iter"

	"github.com/klippa-app/go-pdfium/enums"
)

// Annotation is an annotation of a page.
type Annotation struct{ handle }

// IterateAnnotations yields each annotation of p with its index. An annotation is valid until the next one is yielded.
func (p Page) IterateAnnotations() iter.Seq2[int, Annotation] {
	return func(yield func(int, Annotation) bool) {
		for i := range p.callInt("FPDFPage_GetAnnotCount", p.pointer) {
			annotation, ok := p.callForHandle("FPDFPage_GetAnnot", p.pointer, uint64(i))
			shouldStop := ok && !yield(i, Annotation{annotation})
			p.callUint("FPDFPage_CloseAnnot", annotation.pointer)
			if shouldStop {
				return
			}
		}
	}
}

// Subtype returns the type of a.
func (a Annotation) Subtype() enums.FPDF_ANNOTATION_SUBTYPE {
	return enums.FPDF_ANNOTATION_SUBTYPE(a.callInt("FPDFAnnot_GetSubtype", a.pointer))
}

// Flags returns the annotation flags of a.
func (a Annotation) Flags() enums.FPDF_ANNOT_FLAG {
	return enums.FPDF_ANNOT_FLAG(a.callInt("FPDFAnnot_GetFlags", a.pointer))
}

// Bounds returns the area of a on its page.
func (a Annotation) Bounds() Rect {
	if !a.callBool("FPDFAnnot_GetRect", a.pointer, a.scratchAddress) {
		return Rect{}
	}
	return a.readRectOutput()
}

// ReadString returns the entry key of the dictionary of a, or "".
func (a Annotation) ReadString(key string) string {
	address := a.writeString(key)
	defer a.free(address)
	return a.callForText("FPDFAnnot_GetStringValue", a.pointer, address)
}

// ReadAppearanceStream returns the content of the normal appearance stream of a, or "".
func (a Annotation) ReadAppearanceStream() string {
	return a.callForText("FPDFAnnot_GetAP", a.pointer, uint64(enums.FPDF_ANNOT_APPEARANCEMODE_NORMAL))
}

// ReadQuadBounds returns the bounds of the quadrilateral at index of a text markup annotation, and whether it exists.
func (a Annotation) ReadQuadBounds(index int) (Rect, bool) {
	if !a.callBool("FPDFAnnot_GetAttachmentPoints", a.pointer, uint64(index), a.scratchAddress) {
		return Rect{}, false
	}
	readFloat := a.readFloatOutput
	return Rect{
		Left: min(
			readFloat(0),
			readFloat(2),
			readFloat(4),
			readFloat(6),
		),
		Right: max(readFloat(0), readFloat(2), readFloat(4), readFloat(6)),
		Bottom: min(
			readFloat(1),
			readFloat(3),
			readFloat(5),
			readFloat(7),
		),
		Top: max(readFloat(1), readFloat(3), readFloat(5), readFloat(7)),
	}, true
}

// Field is the form field of a widget annotation.
type Field struct {
	form   Form
	widget uint64
}

// GetField returns the field of widget in f.
func (f Form) GetField(widget Annotation) Field { return Field{f, widget.pointer} }

// Type returns the type of f. It is negative if the document's form does not list f.
func (f Field) Type() enums.FPDF_FORMFIELD_TYPE {
	return enums.FPDF_FORMFIELD_TYPE(f.form.callInt("FPDFAnnot_GetFormFieldType", f.form.pointer, f.widget))
}

// IsChecked reports whether f, a check box or a radio button, is selected.
func (f Field) IsChecked() bool {
	return f.form.callBool("FPDFAnnot_IsChecked", f.form.pointer, f.widget)
}

// IsPassword reports whether f, a text field, masks its value.
func (f Field) IsPassword() bool {
	const passwordFlag = 1 << 13
	return f.hasFlag(passwordFlag)
}

// IsComb reports whether f, a text field, displays each character in its own box.
func (f Field) IsComb() bool {
	const combFlag = 1 << 24
	return f.hasFlag(combFlag)
}

func (f Field) hasFlag(flag uint64) bool {
	return f.form.callUint("FPDFAnnot_GetFormFieldFlags", f.form.pointer, f.widget)&flag != 0
}

// Value returns the value of f.
func (f Field) Value() string {
	return f.form.callForText("FPDFAnnot_GetFormFieldValue", f.form.pointer, f.widget)
}

// ListSelectedOptions returns the labels of the selected options of f, a choice field, among its first maxOptions.
func (f Field) ListSelectedOptions(maxOptions int) (labels []string) {
	form := f.form
	for i := range min(form.callInt("FPDFAnnot_GetOptionCount", form.pointer, f.widget), maxOptions) {
		if form.callBool("FPDFAnnot_IsOptionSelected", form.pointer, f.widget, uint64(i)) {
			labels = append(labels, form.callForText("FPDFAnnot_GetOptionLabel", form.pointer, f.widget, uint64(i)))
		}
	}
	return labels
}
