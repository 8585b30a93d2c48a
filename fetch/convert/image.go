package convert

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"webagentd/fetch/convert/picture"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/text/markdown"
	"webagentd/ipc/api"
)

// hasImageSignature reports whether head has the signature of a raster image. SVG is read as text.
func hasImageSignature(head []byte) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, http.DetectContentType(head))
}

func isImage(in *input) bool { return hasImageSignature(in.Body) }

func convertImage(_ context.Context, in *input, _ *Converter) (Document, error) {
	resized, err := picture.ResizeToLimits(in.Body)
	if errcode.CodeOf(err) == errcode.UnsupportedContent {
		return Document{}, in.newDamagedError(fmt.Sprintf("%s of %d bytes", in.mediaType, len(in.Body)), err)
	}
	if err != nil {
		return Document{}, err
	}
	text := fmt.Sprintf(
		"A %s image of %d by %d pixels",
		strings.ToUpper(resized.Format),
		resized.OriginalSize.X,
		resized.OriginalSize.Y,
	)
	if resized.Size != resized.OriginalSize {
		text += fmt.Sprintf(", scaled to %d by %d", resized.Size.X, resized.Size.Y)
	}
	if resized.Format == "gif" {
		text += "; if it is animated, this is its first frame"
	}
	return newDocument(&page.Page{Content: text + ".", Images: []api.Image{resized.Image}}), nil
}

// estimateImageWeight converts the memory for decoding file to a weight. Parsing a page allocates about parsingFactor
// times its size.
func estimateImageWeight(file []byte) int {
	const parsingFactor = 16
	return max(len(file), picture.EstimateMemory(file)/parsingFactor)
}

// renderPDFPage returns the text of the PDF in with an image of page in.RenderPage. The result for a scanned PDF has
// only the image.
func renderPDFPage(ctx context.Context, in *input, c *Converter) (Document, error) {
	rendered, err := c.pdf.Render(ctx, in.Body, in.RenderPage)
	if err != nil {
		return Document{}, err
	}
	p, err := c.pdf.Read(ctx, in.Body, nil)
	if code := errcode.CodeOf(err); code == errcode.UnsupportedContent || code == errcode.TooLarge {
		var w markdown.Writer
		w.AddAnchor(fmt.Sprint("page=", in.RenderPage))
		w.WriteText(fmt.Sprintf("A picture of page %d.", in.RenderPage), markdown.Plaintext)
		p = w.BuildPage(page.Page{Method: api.MethodPDF, Caveats: page.NewCaveats(page.CaveatEmpty, err.Error())})
		err = nil
	}
	if err != nil {
		return Document{}, err
	}
	p.Images = []api.Image{rendered}
	return newDocument(p), nil
}
