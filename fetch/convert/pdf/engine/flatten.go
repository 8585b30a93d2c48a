package engine

import (
	"encoding/binary"
	"slices"
)

// ProcessFlattenedPage calls process with a temporary copy of the page at index, whose last object is a form object with
// the appearance streams of its annotations. It reports whether the copy was created and process returned true.
func (d Document) ProcessFlattenedPage(index int, process func(Page) bool) bool {
	const flattenForDisplay, flattenSuccess = 0, 1
	documentHandle, ok := d.callForHandle("FPDF_CreateNewDocument")
	if !ok {
		return false
	}
	defer d.callUint("FPDF_CloseDocument", documentHandle.pointer)
	binary.LittleEndian.PutUint32(d.memory[d.scratchAddress:], uint32(index))
	if !d.callBool("FPDF_ImportPagesByIndex", documentHandle.pointer, d.pointer, d.scratchAddress, 1, 0) {
		return false
	}
	documentCopy := Document{handle: documentHandle}
	page, ok := documentCopy.LoadPage(0)
	if !ok {
		return false
	}
	status := d.callInt("FPDFPage_Flatten", page.pointer, flattenForDisplay)
	page.Close()
	if status != flattenSuccess {
		return false
	}
	if page, ok = documentCopy.LoadPage(0); !ok { // only a reloaded page has the flattened content
		return false
	}
	defer page.Close()
	return process(page)
}

// RemoveAllButLastObject removes and frees each top-level object of p except the last.
func (p Page) RemoveAllButLastObject() {
	objects := slices.Collect(p.IterateObjects())
	for _, object := range objects[:max(len(objects)-1, 0)] {
		if p.callBool("FPDFPage_RemoveObject", p.pointer, object.pointer) {
			p.callUint("FPDFPageObj_Destroy", object.pointer)
		}
	}
}
