package convert

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"webagentd/fetch/convert/picture"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

// Format names a kind of document.
type Format string

// These constants are the values of Document.Format that other packages compare with.
const (
	Text     Format = "text"
	HTML     Format = "html"
	Markdown Format = "markdown"
	OpenAPI  Format = "openapi"
)

// formatHandler describes how one kind of document is detected and converted.
type formatHandler struct {
	name Format
	// hasSignature detects a binary format from its first HeadBytes. It is nil for a text format.
	hasSignature func(head []byte) bool
	matchesInput func(*input) bool
	convert      func(context.Context, *input, *Converter) (Document, error)
	// maxBytes and estimateWeight, if set, override SizeLimit and EstimateWeight for a document that matches
	// hasSignature.
	maxBytes       int
	estimateWeight func(body []byte) int
	// displayName is the name of the format in error messages. If it is empty, the errors of convert are returned
	// unwrapped.
	displayName string
}

// formats lists the supported formats in detection order. An entry without a signature applies only to text.
var formats = []formatHandler{
	{
		name:           "pdf",
		hasSignature:   hasPDFSignature,
		matchesInput:   isPDF,
		convert:        convertPDF,
		estimateWeight: estimateChildProcessWeight,
	},
	{
		name:           "image",
		hasSignature:   hasImageSignature,
		matchesInput:   isImage,
		convert:        convertImage,
		maxBytes:       picture.MaxBytes,
		estimateWeight: estimateImageWeight,
	},
	{
		name:         "office",
		hasSignature: hasOfficeSignature,
		matchesInput: isOffice,
		convert:      convertOffice,
		displayName:  "Office file",
	},
	{name: "epub", hasSignature: hasEPUBSignature, matchesInput: isEPUB, convert: convertEPUB, displayName: "EPUB"},
	{name: "raw", matchesInput: isRaw, convert: convertRaw},
	{name: "feed", matchesInput: isFeed, convert: convertFeed, displayName: "feed"},
	{name: "notebook", matchesInput: isNotebook, convert: convertNotebook, displayName: "notebook"},
	{name: OpenAPI, matchesInput: isOpenAPI, convert: convertOpenAPI, displayName: "OpenAPI spec"},
	{name: HTML, matchesInput: isHTML, convert: convertHTML},
	{name: Markdown, matchesInput: isMarkdown, convert: convertMarkdown},
	{name: Text, matchesInput: isAnyText, convert: convertText},
}

// estimateChildProcessWeight returns 0, the weight of a format that a child process parses under its own memory limit.
func estimateChildProcessWeight([]byte) int { return 0 }

// findBinaryFormat returns the format whose signature matches head, or nil.
func findBinaryFormat(head []byte) *formatHandler {
	return findFormat(func(f formatHandler) bool { return f.hasSignature != nil && f.hasSignature(head) })
}

// detectFormat returns the format of in, or nil if it is unsupported. If in.isText is set, decodeText must have been
// called.
func (in *input) detectFormat() *formatHandler {
	return findFormat(func(f formatHandler) bool { return in.isText == (f.hasSignature == nil) && f.matchesInput(in) })
}

func findFormat(matches func(formatHandler) bool) *formatHandler {
	if i := slices.IndexFunc(formats, matches); i >= 0 {
		return &formats[i]
	}
	return nil
}

// convertOrFallBack converts in. A malformed binary document is an error. A malformed text document is returned as its
// source, with a caveat.
func (f *formatHandler) convertOrFallBack(ctx context.Context, in *input, c *Converter) (Document, error) {
	doc, err := f.convert(ctx, in, c)
	codedErr, hasCode := errors.AsType[*errcode.Error](err)
	switch {
	case err == nil || f.displayName == "":
		doc.Format = f.name
		return doc, err
	case ctx.Err() != nil:
		return Document{}, errcode.AsError(ctx.Err())
	case hasCode:
		wrappedErr := errcode.Errorf(codedErr.Code, "the %s %s cannot be read: %w", f.displayName, in.displayName(), codedErr)
		if in.isText {
			return Document{}, wrappedErr.WithHint("read its source instead, with raw")
		}
		return Document{}, wrappedErr.WithHint(
			"look for another version of it, or download it with `webagentd run -- curl -O URL`",
		)
	case !in.isText:
		return Document{}, in.newDamagedError(f.displayName, err)
	}
	caveat := fmt.Sprintf("this is the source of a damaged %s: %s", f.displayName,
		textutil.SanitizeLine(textutil.Truncate(err.Error(), 200)))
	doc, err = convertText(ctx, in, c)
	doc.Format = Text
	doc.Caveats = doc.Caveats.With(page.CaveatDamaged, caveat)
	return doc, err
}
