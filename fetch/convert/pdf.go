package convert

import (
	"bytes"
	"context"
	"net/http"

	"webagentd/fetch/page"

	"github.com/gabriel-vasile/mimetype"
)

func hasPDFSignature(body []byte) bool {
	head := body[:min(len(body), 1024)]
	// The signature may follow other bytes, but a text file may also quote it, so the detected type must be PDF too.
	before, _, hasSignature := bytes.Cut(head, []byte("%PDF-"))
	return hasSignature &&
		(len(bytes.TrimSpace(before)) == 0 || http.DetectContentType(body) == unknownMediaType && mimetype.Detect(body).Is("application/pdf"))
}

// isPDF reports whether in has a PDF signature or is declared as a PDF. Without a signature, the PDF reader reports the
// error.
func isPDF(in *input) bool { return hasPDFSignature(in.Body) || in.mediaType == "application/pdf" }

func convertPDF(ctx context.Context, in *input, c *Converter) (Document, error) {
	if in.RenderPage != 0 {
		return renderPDFPage(ctx, in, c)
	}
	p, err := c.pdf.Read(ctx, in.Body, in.OnPrefix)
	if err != nil {
		return Document{}, err
	}
	if in.Raw {
		p.Caveats = p.Caveats.With(page.CaveatNotApplicable, "a PDF's source is not text, so this is the text of its pages")
	}
	return newDocument(p), nil
}
