package engine

import (
	"bytes"
	"io"
	"iter"

	"webagentd/internal/base/errcode"
)

// Document is an open PDF file. It is valid until the function that Run passed it to returns.
type Document struct {
	handle
	// Source is the content of the file in the memory of the instance.
	Source []byte
}

// File is a PDF file of Size bytes. Run reads it from Reader directly into the memory of an instance.
type File struct {
	Reader io.Reader
	Size   int
}

// NewFile returns a File that reads content.
func NewFile(content []byte) File { return File{bytes.NewReader(content), len(content)} }

// readInto fills buffer, which must have f.Size bytes, with the content of f.
func (f File) readInto(buffer []byte) error {
	if _, err := io.ReadFull(f.Reader, buffer); err != nil {
		return errcode.Errorf(errcode.Internal, "receiving the PDF: %w", err)
	}
	return nil
}

// NewCorruptError returns the error for a file that cannot be parsed.
func NewCorruptError() error {
	return errcode.Errorf(errcode.UnsupportedContent, "the PDF is broken: it is corrupt or truncated").
		WithHint("look for another copy")
}

func (in *instance) openDocument(file File) (Document, error) {
	const passwordError, securityError = 4, 5
	address := in.allocateBytes(max(file.Size, 1))
	source := in.memory[address:][:file.Size]
	if err := file.readInto(source); err != nil {
		return Document{}, err
	}
	documentHandle, ok := in.callForHandle("FPDF_LoadMemDocument", address, uint64(file.Size), 0)
	if document := (Document{documentHandle, source}); ok && document.PageCount() > 0 {
		return document, nil
	}
	if code := in.callUint("FPDF_GetLastError"); !ok && (code == passwordError || code == securityError) {
		return Document{}, errcode.Errorf(errcode.UnsupportedContent, "the PDF is encrypted and needs a password").
			WithHint("look for an unprotected copy")
	}
	return Document{}, NewCorruptError()
}

// PageCount returns the number of pages of d.
func (d Document) PageCount() int { return d.callInt("FPDF_GetPageCount", d.pointer) }

// ReadMetadata returns the entry key of the document information dictionary, or "".
func (d Document) ReadMetadata(key string) string {
	address := d.writeString(key)
	defer d.free(address)
	return d.callForText("FPDF_GetMetaText", d.pointer, address)
}

// LoadPage parses the page at index. The caller must close it.
func (d Document) LoadPage(index int) (Page, bool) {
	pageHandle, ok := d.callForHandle("FPDF_LoadPage", d.pointer, uint64(index))
	return Page{handle: pageHandle, document: d}, ok
}

// Bookmark is an entry of the document outline.
type Bookmark struct{ handle }

// IterateBookmarks yields the children of parent, or the top-level entries for the zero Bookmark. The sequence is
// infinite if the outline is cyclic.
func (d Document) IterateBookmarks(parent Bookmark) iter.Seq[Bookmark] {
	return func(yield func(Bookmark) bool) {
		entry, ok := d.callForHandle("FPDFBookmark_GetFirstChild", d.pointer, parent.pointer)
		for ok && yield(Bookmark{entry}) {
			entry, ok = d.callForHandle("FPDFBookmark_GetNextSibling", d.pointer, entry.pointer)
		}
	}
}

// Title returns the label of b.
func (b Bookmark) Title() string { return b.callForText("FPDFBookmark_GetTitle", b.pointer) }

// FindBookmarkPage returns the index of the page that b refers to, or -1.
func (d Document) FindBookmarkPage(b Bookmark) int {
	destination := d.callUint("FPDFBookmark_GetDest", d.pointer, b.pointer)
	return d.callInt("FPDFDest_GetDestPageIndex", d.pointer, destination)
}

// Form is the form-fill environment of a document, which resolves the values that widgets inherit.
type Form struct{ handle }

// OpenForm returns a new Form for d. It has no callbacks, so it runs no scripts.
func (d Document) OpenForm() Form {
	const formFillInfoBytes, formFillInfoVersion = 512, 1
	info := d.allocateBytes(formFillInfoBytes)
	clear(d.memory[info:][:formFillInfoBytes])
	d.memory[info] = formFillInfoVersion
	form, _ := d.callForHandle("FPDFDOC_InitFormFillEnvironment", d.pointer, info) // PDFium's getters accept null
	return Form{form}
}

// AttachToForm adds to form the fields of the widgets of p that the document's form does not list, and generates their
// missing appearance streams. It does nothing if p is already attached. The caller must call DetachFromForm before it
// closes p.
func (p *Page) AttachToForm(form Form) {
	if p.form == nil {
		p.form = &form
		p.callUint("FORM_OnAfterLoadPage", p.pointer, form.pointer)
	}
}

// DetachFromForm releases the state of AttachToForm, if there is any.
func (p *Page) DetachFromForm() {
	if p.form != nil {
		p.callUint("FORM_OnBeforeClosePage", p.pointer, p.form.pointer)
		p.form = nil
	}
}

// HasDynamicXFAForm reports whether the content of d is an XFA form, and its pages are only a fallback.
func (d Document) HasDynamicXFAForm() bool {
	const fullXFAFormType = 2
	return d.callInt("FPDF_GetFormType", d.pointer) == fullXFAFormType
}
