package testkit

import (
	"fmt"
	"strings"
)

// BuildPDF returns a PDF file with one page for each line of text in pages.
func BuildPDF(pages ...string) []byte {
	var file PDFFile
	for _, text := range pages {
		file.Pages = append(file.Pages, FormatPDFText(72, 720, text))
	}
	return file.Bytes()
}

// FormatPDFText returns the content stream that draws text at (x, y) in a 10-point font. The page is 612 by 792 points, with
// the origin at the bottom left.
func FormatPDFText(x, y int, text string) string {
	return fmt.Sprintf("BT /F1 10 Tf %d %d Td (%s) Tj ET\n", x, y,
		strings.NewReplacer(`\`, `\\`, "(", `\(`, ")", `\)`).Replace(text))
}

// PDFImage is the content stream for an image that fills the page, as in a scan.
const PDFImage = "q 612 0 0 792 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00ff00ff> EI Q\n"

// FormatPDFStream returns a stream object with data and the additional dictionary entries.
func FormatPDFStream(entries, data string) string {
	return fmt.Sprintf("<< %s /Length %d >>\nstream\n%s\nendstream", entries, len(data), data)
}

// PDFFile contains the parts of a PDF file, in PDF syntax.
type PDFFile struct {
	Pages       []string // one content stream for each page
	Objects     []string // indirect objects, numbered from 1
	Catalog     string   // additional dictionary entries, as are the following fields
	Resources   string
	Trailer     string
	PageEntries string // added to each page
}

// Bytes returns f serialized as a PDF file.
func (f PDFFile) Bytes() []byte {
	objects := append([]string(nil), f.Objects...)
	pageTreeID := len(objects) + 2*len(f.Pages) + 1
	var kids strings.Builder
	for _, contentStream := range f.Pages {
		objects = append(objects, FormatPDFStream("", contentStream),
			fmt.Sprintf("<< /Type /Page /Parent %d 0 R /Contents %d 0 R %s >>", pageTreeID, len(objects)+1, f.PageEntries))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects = append(objects,
		fmt.Sprintf("<< /Type /Pages /Count %d /Kids [%s] /MediaBox [0 0 612 792] /Resources << %s "+
			"/Font << /F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> >> >>", len(f.Pages), &kids, f.Resources),
		fmt.Sprintf("<< /Type /Catalog /Pages %d 0 R %s >>", pageTreeID, f.Catalog))
	file := []byte("%PDF-1.4\n")
	index := []byte("0000000000 65535 f \n")
	for i, object := range objects {
		index = fmt.Appendf(index, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	return fmt.Appendf(file, "xref\n0 %[1]d\n%[2]strailer\n<< /Size %[1]d /Root %[3]d 0 R %[4]s >>\nstartxref\n%[5]d\n%%%%EOF\n",
		len(objects)+1, index, len(objects), f.Trailer, len(file))
}
