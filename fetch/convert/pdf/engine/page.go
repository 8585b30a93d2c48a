package engine

import (
	"encoding/binary"
	"image"
	"iter"
	"math"
	"strings"

	wasm "github.com/tetratelabs/wazero/api"
)

// Page is a parsed page.
type Page struct {
	handle
	document Document
	form     *Form // set between AttachToForm and DetachFromForm
}

// Close frees p and its objects.
func (p Page) Close() { p.callUint("FPDF_ClosePage", p.pointer) }

// Bounds returns the intersection of the media box and the crop box of p.
func (p Page) Bounds() Rect {
	if !p.callBool("FPDF_GetPageBoundingBox", p.pointer, p.scratchAddress) {
		return Rect{}
	}
	return p.readRectOutput()
}

// IterateObjects yields the top-level objects of p in drawing order.
func (p Page) IterateObjects() iter.Seq[Object] {
	return p.iterateObjects("FPDFPage_CountObjects", "FPDFPage_GetObject")
}

// IterateLinks yields the URI and the area of each link annotation of p. The URI is empty for an internal link.
func (p Page) IterateLinks() iter.Seq2[string, Rect] {
	return func(yield func(string, Rect) bool) {
		for position := uint32(0); ; {
			binary.LittleEndian.PutUint32(p.memory[p.scratchAddress:], position)
			if !p.callBool("FPDFLink_Enumerate", p.pointer, p.getOutputAddress(0), p.getOutputAddress(1)) {
				return
			}
			position = p.readOutput(0)
			link := uint64(p.readOutput(1))
			uri := p.callForBytes("FPDFAction_GetURIPath", p.document.pointer, p.callUint("FPDFLink_GetAction", link))
			if p.callBool("FPDFLink_GetAnnotRect", link, p.scratchAddress) &&
				!yield(strings.TrimSuffix(uri, "\x00"), p.readRectOutput()) {
				return
			}
		}
	}
}

// ComputePixelSize returns the size in pixels of p, with its rotation applied, if its longer side has maxSide pixels.
func (p Page) ComputePixelSize(maxSide int) image.Point {
	width := float64(math.Float32frombits(uint32(p.callUint("FPDF_GetPageWidthF", p.pointer))))
	height := float64(math.Float32frombits(uint32(p.callUint("FPDF_GetPageHeightF", p.pointer))))
	scaleLength := func(length float64) int {
		return min(max(int(math.Ceil(length*float64(maxSide)/max(width, height))), 1), maxSide)
	}
	return image.Pt(scaleLength(width), scaleLength(height))
}

// FindDeviceMatrix returns the transformation from page coordinates to the pixels of an image of p with size. It
// includes the rotation and the crop box of p.
func (p Page) FindDeviceMatrix(size image.Point) Matrix {
	const precision, probeLength = 100, 100 // PDFium returns integers, so the device is scaled up by precision
	transformPoint := func(x, y float64) (float32, float32) {
		p.callUint("FPDF_PageToDevice", p.pointer, 0, 0, uint64(size.X*precision), uint64(size.Y*precision), 0,
			math.Float64bits(x), math.Float64bits(y), p.getOutputAddress(0), p.getOutputAddress(1))
		return float32(int32(p.readOutput(0))) / precision, float32(int32(p.readOutput(1))) / precision
	}
	e, f := transformPoint(0, 0)
	a, b := transformPoint(probeLength, 0)
	c, d := transformPoint(0, probeLength)
	return Matrix{
		A: (a - e) / probeLength, B: (b - f) / probeLength, C: (c - e) / probeLength, D: (d - f) / probeLength, E: e, F: f,
	}
}

// Render returns the pixels in region of an image of p with size, on a white background. It draws the annotations if
// withAnnotations is set, and the form fields if p is attached to a form. It returns nil if region is empty or
// PDFium fails.
func (p Page) Render(size image.Point, region image.Rectangle, withAnnotations bool) (rendered *image.RGBA) {
	const annotationsFlag, rgbOrderFlag, opaqueWhite, hasAlpha = 0x01, 0x10, 0xFFFFFFFF, 1
	flags := uint64(rgbOrderFlag)
	if withAnnotations {
		flags |= annotationsFlag
	}
	width, height := uint64(region.Dx()), uint64(region.Dy())
	_ = catchTrap(func() { // after a trap, rendered is nil
		bitmap, ok := p.callForHandle("FPDFBitmap_Create", width, height, hasAlpha)
		if !ok {
			return
		}
		p.callUint("FPDFBitmap_FillRect", bitmap.pointer, 0, 0, width, height, opaqueWhite)
		left, top := uint64(uint32(-region.Min.X)), uint64(uint32(-region.Min.Y))
		drawArguments := []uint64{bitmap.pointer, p.pointer, left, top, uint64(size.X), uint64(size.Y), 0, flags}
		p.callUint("FPDF_RenderPageBitmap", drawArguments...)
		if p.form != nil {
			p.callUint("FPDF_FFLDraw", append([]uint64{p.form.pointer}, drawArguments...)...)
		}
		rendered = image.NewRGBA(region)
		copy(rendered.Pix, p.memory[p.callUint("FPDFBitmap_GetBuffer", bitmap.pointer):])
		p.callUint("FPDFBitmap_Destroy", bitmap.pointer)
	})
	return rendered
}

// TextPage is the list of the characters of a page, with the spaces and line ends that PDFium generates.
type TextPage struct {
	handle
	// getUnicode and getLooseCharBox are called for every character, so they are looked up only once.
	getUnicode, getLooseCharBox wasm.Function
}

// LoadText returns the characters of p. The caller must close the result before p.
func (p Page) LoadText() (TextPage, bool) {
	loaded, ok := p.callForHandle("FPDFText_LoadPage", p.pointer)
	return TextPage{loaded, p.getFunction("FPDFText_GetUnicode"), p.getFunction("FPDFText_GetLooseCharBox")}, ok
}

// Close frees t.
func (t TextPage) Close() { t.callUint("FPDFText_ClosePage", t.pointer) }

// CharCount returns the number of characters of t.
func (t TextPage) CharCount() int { return max(t.callInt("FPDFText_CountChars", t.pointer), 0) }

// ReadCode returns the Unicode value of the character at index.
func (t TextPage) ReadCode(index int) rune {
	return rune(t.callFunction(t.getUnicode, t.pointer, uint64(index)))
}

// ReadBox returns the box of the character at index, which has the height of its font and the width of its advance.
func (t TextPage) ReadBox(index int) Rect {
	if uint32(t.callFunction(t.getLooseCharBox, t.pointer, uint64(index), t.scratchAddress)) == 0 {
		return Rect{}
	}
	return t.readRectOutput()
}

// ReadOrigin returns the start of the baseline of the character at index.
func (t TextPage) ReadOrigin(index int) (x, y float32) {
	readDouble := func(address uint64) float32 {
		return float32(math.Float64frombits(binary.LittleEndian.Uint64(t.memory[address:])))
	}
	xAddress, yAddress := t.getOutputAddress(0), t.getOutputAddress(2)
	t.callUint("FPDFText_GetCharOrigin", t.pointer, uint64(index), xAddress, yAddress)
	return readDouble(xAddress), readDouble(yAddress)
}

// ReadFontSize returns the nominal font size of the character at index, and the matrix that scales it.
func (t TextPage) ReadFontSize(index int) (size float64, transform Matrix) {
	size = math.Float64frombits(t.callByName("FPDFText_GetFontSize", t.pointer, uint64(index)))
	t.callUint("FPDFText_GetMatrix", t.pointer, uint64(index), t.scratchAddress)
	return size, t.readMatrixOutput()
}

// ReadFontName returns the font name of the character at index. It is empty for a bitmap font.
func (t TextPage) ReadFontName(index int) string {
	name := t.readBuffer(func(address, size uint64) uint64 {
		return t.callUint("FPDFText_GetFontInfo", t.pointer, uint64(index), address, size, 0)
	})
	return strings.TrimSuffix(name, "\x00")
}

// FindObject returns the text object that draws the character at index. The result for a generated character equals
// no object of the page.
func (t TextPage) FindObject(index int) Object {
	object, _ := t.callForHandle("FPDFText_GetTextObject", t.pointer, uint64(index))
	return Object{object}
}
