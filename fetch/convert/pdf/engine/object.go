package engine

import (
	"iter"

	"github.com/klippa-app/go-pdfium/enums"
)

// Object is a text, path, image, shading or form object of a page. Two values are equal if they are the same object.
type Object struct{ handle }

// iterateObjects yields the objects of h, which the C functions countName and getName count and return.
func (h handle) iterateObjects(countName, getName string) iter.Seq[Object] {
	return func(yield func(Object) bool) {
		for i := range h.callInt(countName, h.pointer) {
			if object, ok := h.callForHandle(getName, h.pointer, uint64(i)); ok && !yield(Object{object}) {
				return
			}
		}
	}
}

// IterateChildren yields the objects of o, a form object, in drawing order.
func (o Object) IterateChildren() iter.Seq[Object] {
	return o.iterateObjects("FPDFFormObj_CountObjects", "FPDFFormObj_GetObject")
}

// Type returns the type of o.
func (o Object) Type() enums.FPDF_PAGEOBJ {
	return enums.FPDF_PAGEOBJ(o.callInt("FPDFPageObj_GetType", o.pointer))
}

// callForFourOutputs calls the C function name, which has four 32-bit output parameters, and reports its success.
func (o Object) callForFourOutputs(name string) bool {
	output := o.getOutputAddress
	return o.callBool(name, o.pointer, output(0), output(1), output(2), output(3))
}

// Bounds returns the bounds of o in the coordinates of the page or form that contains it.
func (o Object) Bounds() Rect {
	o.callForFourOutputs("FPDFPageObj_GetBounds")
	return Rect{Left: o.readFloatOutput(0), Bottom: o.readFloatOutput(1), Right: o.readFloatOutput(2), Top: o.readFloatOutput(3)}
}

// Matrix returns the transformation of o, which must be a path or a form object.
func (o Object) Matrix() Matrix {
	o.callUint("FPDFPageObj_GetMatrix", o.pointer, o.scratchAddress)
	return o.readMatrixOutput()
}

// FillColor returns the fill color of o, and whether it has one.
func (o Object) FillColor() (Color, bool) { return o.callForColor("FPDFPageObj_GetFillColor") }

// StrokeColor returns the stroke color of o, and whether it has one.
func (o Object) StrokeColor() (Color, bool) { return o.callForColor("FPDFPageObj_GetStrokeColor") }

// callForColor returns the color that the C function name outputs for o, and whether the call succeeded.
func (o Object) callForColor(name string) (Color, bool) {
	if !o.callForFourOutputs(name) {
		return Color{}, false
	}
	return Color{R: o.readOutput(0), G: o.readOutput(1), B: o.readOutput(2), A: o.readOutput(3)}, true
}

// RenderMode returns the text rendering mode of o, a text object.
func (o Object) RenderMode() enums.FPDF_TEXT_RENDERMODE {
	return enums.FPDF_TEXT_RENDERMODE(o.callInt("FPDFTextObj_GetTextRenderMode", o.pointer))
}

// HasContentMarks reports whether o is in a marked-content sequence.
func (o Object) HasContentMarks() bool { return o.callInt("FPDFPageObj_CountMarks", o.pointer) > 0 }

// IsFieldText reports whether the innermost marked-content sequence of o is Tx, which encloses the text of a form field.
func (o Object) IsFieldText() bool {
	markCount := o.callInt("FPDFPageObj_CountMarks", o.pointer)
	mark, ok := o.callForHandle("FPDFPageObj_GetMark", o.pointer, uint64(max(markCount-1, 0)))
	const expectedName = "T\x00x\x00\x00\x00" // in UTF-16LE, with its terminator
	nameAddress := o.getOutputAddress(1)
	nameBytes := uint64(len(expectedName))
	return ok && o.callBool("FPDFPageObjMark_GetName", mark.pointer, nameAddress, nameBytes, o.getOutputAddress(0)) &&
		uint64(o.readOutput(0)) == nameBytes && string(o.memory[nameAddress:][:nameBytes]) == expectedName
}

// DrawMode reports how o, a path object, is painted.
func (o Object) DrawMode() (isFilled, isStroked bool) {
	ok := o.callBool("FPDFPath_GetDrawMode", o.pointer, o.getOutputAddress(0), o.getOutputAddress(1))
	return ok && o.readOutput(0) != 0, ok && o.readOutput(1) != 0
}

// Path is the outline of a path object, or one of the clipping paths of an object.
type Path struct {
	handle
	clipIndex    int // the index among the clipping paths, or -1 for an outline
	SegmentCount int
}

// Path returns the outline of o, a path object.
func (o Object) Path() Path {
	return Path{handle: o.handle, clipIndex: -1, SegmentCount: o.callInt("FPDFPath_CountSegments", o.pointer)}
}

// IterateClipPaths yields the clipping paths of o, in the coordinates of the page or form that contains it. PDFium
// omits a single rectangle that contains all of o.
func (o Object) IterateClipPaths() iter.Seq[Path] {
	return func(yield func(Path) bool) {
		clip, _ := o.callForHandle("FPDFPageObj_GetClipPath", o.pointer)
		for i := range o.callInt("FPDFClipPath_CountPaths", clip.pointer) {
			segmentCount := o.callInt("FPDFClipPath_CountPathSegments", clip.pointer, uint64(i))
			if !yield(Path{handle: clip, clipIndex: i, SegmentCount: segmentCount}) {
				return
			}
		}
	}
}

// ID returns a value that is equal for the paths of one page that share their segments.
func (p Path) ID() uint64 { return p.getSegmentAddress(0) }

func (p Path) getSegmentAddress(index int) uint64 {
	if p.clipIndex < 0 {
		return p.callUint("FPDFPath_GetPathSegment", p.pointer, uint64(index))
	}
	return p.callUint("FPDFClipPath_GetPathSegment", p.pointer, uint64(p.clipIndex), uint64(index))
}

// ReadSegment returns the type and the point of the segment at index.
func (p Path) ReadSegment(index int) (kind enums.FPDF_SEGMENT, x, y float32) {
	segment := p.getSegmentAddress(index)
	kind = enums.FPDF_SEGMENT(p.callInt("FPDFPathSegment_GetType", segment))
	p.callUint("FPDFPathSegment_GetPoint", segment, p.getOutputAddress(0), p.getOutputAddress(1))
	return kind, p.readFloatOutput(0), p.readFloatOutput(1)
}
