package pdftext

import (
	"image"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/internal/base/errcode"
)

// Render returns an image of page pageNumber, counted from 1, of file. Its longer side has maxSide pixels. Errors are
// *errcode.Error.
func Render(runtime *engine.Runtime, file engine.File, pageNumber, maxSide int) (image.Image, error) {
	return engine.Run(runtime, file, func(document engine.Document) (image.Image, error) {
		if pageCount := document.PageCount(); pageNumber < 1 || pageNumber > pageCount {
			return nil, errcode.Errorf(errcode.InvalidRequest, "the PDF has no page %d", pageNumber).
				WithHint("end the URL with #page=N, from 1 to %d", pageCount)
		}
		page, ok := document.LoadPage(pageNumber - 1)
		if !ok {
			return nil, engine.NewCorruptError()
		}
		page.AttachToForm(document.OpenForm())
		size := page.ComputePixelSize(maxSide)
		if rendered := page.Render(size, image.Rectangle{Max: size}, true); rendered != nil {
			return rendered, nil
		}
		return nil, errcode.Errorf(errcode.TooLarge, "page %d of the PDF is too complex to render", pageNumber)
	})
}
