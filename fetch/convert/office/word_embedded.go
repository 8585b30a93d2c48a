package office

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/mail"
	"path"
	"strings"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/render"
	"webagentd/fetch/convert/xmltree"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxEmbeddingDepth is the maximum nesting depth of embedded Word files, and of MIME parts.
const maxEmbeddingDepth = 3

var errUnsupportedEmbedding = errors.New("its format is not supported")

// readEmbeddedDocument adds to output the document that an altChunk element imports by the relationship id. Word displays
// it as part of the body. It may be HTML, MHTML, RTF, plain text or another Word file.
func (d *wordDocument) readEmbeddedDocument(id string, output *blockList) {
	name := d.openByID(id).name
	source, err := d.archive.ReadPart(name, page.MaxBytes)
	if err == nil && d.reserveOutput(len(source)/embeddedBytesPerOutputByte) {
		err = d.addEmbeddedSource(name, source, output)
	}
	if err != nil {
		d.recordError(cmp.Or(name, "an embedded document"), err)
		output.addPlaceholder("An embedded document, which is not read")
	}
}

// embeddedBytesPerOutputByte is the assumed ratio of an embedded document's size to that of its text.
const embeddedBytesPerOutputByte = 4

func (d *wordDocument) addEmbeddedSource(name string, source []byte, output *blockList) error {
	start := strings.ToLower(strings.TrimSpace(string(source[:min(len(source), 1024)])))
	switch {
	case strings.HasPrefix(start, "pk\x03\x04"):
		return d.readEmbeddedWordFile(source, output)
	case strings.HasPrefix(start, `{\rtf`):
		return readRTF(source, output)
	case strings.ContainsRune(start, 0):
		return errUnsupportedEmbedding
	case strings.Contains(start, "<pkg:package"):
		return d.readFlatPackage(source, output)
	case path.Ext(name) == ".txt" || d.findContentType(name) == "text/plain":
		d.hasContent = true
		output.addParagraph(d.appendRun(nil, textutil.Sanitize(string(xmltree.DecodeCharset(source, "text/plain"))), runFormat{}))
		return nil
	case !strings.HasPrefix(start, "<") && (strings.Contains(start, "mime-version:") || strings.Contains(start, "content-type:")):
		message, err := mail.ReadMessage(bytes.NewReader(bytes.TrimSpace(source)))
		if err != nil {
			return err
		}
		source, err = extractHTMLPart(message.Header.Get, message.Body, 0)
		if err != nil {
			return err
		}
	default:
		source = xmltree.DecodeCharset(source, "text/html")
	}
	d.hasContent = true
	output.addCustomBlock(func() {
		d.recordError(name, html.WriteFragment(&d.writer, source, render.FragmentOptions{MapTarget: filterEmbeddedTarget}))
		d.setError(page.CheckSize(d.writer.Len()))
	})
	return nil
}

// findContentType returns the media type that the package of d declares for the part with name, or "".
func (d *wordDocument) findContentType(name string) string {
	if d.contentTypes == nil {
		d.contentTypes = map[string]string{}
		root, _ := d.archive.ParsePart(d.ctx, "[Content_Types].xml") // without this part, the content determines the format
		for n := range root.All("") {
			d.contentTypes[strings.ToLower(cmp.Or(n.Attr("PartName"), "."+n.Attr("Extension")))] = n.Attr("ContentType")
		}
	}
	return cmp.Or(d.contentTypes["/"+name], d.contentTypes[path.Ext(name)])
}

// readFlatPackage adds the body of source, a Word file in the single-file XML format, to output. It uses the styles of d.
func (d *wordDocument) readFlatPackage(source []byte, output *blockList) error {
	root, err := xmltree.Stream(d.ctx, bytes.NewReader(source), nil)
	body := root.Find("body")
	if body.Find("altChunk") != nil { // it could refer to source again
		return errUnsupportedEmbedding
	}
	d.readContainer(body, output)
	return err
}

func filterEmbeddedTarget(target string) string { return filterLink(markdown.RemoveDataURL(target)) }

func (d *wordDocument) readEmbeddedWordFile(source []byte, output *blockList) error {
	if d.archive.NestingDepth() >= maxEmbeddingDepth {
		return errors.New("it is nested too deeply")
	}
	nested, err := d.archive.OpenNested(source)
	if err != nil {
		return err
	}
	mainPart := d.openPart(nested, "").findMainPart()
	if !isWordPart(mainPart.name) {
		return errUnsupportedEmbedding
	}
	embedded := newWordDocument(mainPart)
	embedded.isSingleLine = d.isSingleLine
	embedded.noteCounts = d.noteCounts
	embedded.readBody(output)
	return nil
}

// extractHTMLPart returns, as UTF-8, the first HTML part of the MIME entity with body and the headers of getHeader.
func extractHTMLPart(getHeader func(name string) string, body io.Reader, depth int) ([]byte, error) {
	contentType := getHeader("Content-Type")
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	if strings.HasPrefix(mediaType, "multipart/") && depth < maxEmbeddingDepth {
		parts := multipart.NewReader(body, parameters["boundary"])
		for {
			next, err := parts.NextRawPart()
			if err != nil {
				return nil, errors.New("its MIME message has no HTML part")
			}
			if source, err := extractHTMLPart(next.Header.Get, next, depth+1); err == nil {
				return source, nil
			}
		}
	}
	if mediaType != "text/html" && mediaType != "application/xhtml+xml" {
		return nil, errUnsupportedEmbedding
	}
	switch strings.ToLower(getHeader("Content-Transfer-Encoding")) {
	case "quoted-printable":
		body = quotedprintable.NewReader(body)
	case "base64":
		body = base64.NewDecoder(base64.StdEncoding, body)
	}
	source, err := io.ReadAll(body)
	if errors.Is(err, io.ErrUnexpectedEOF) && len(source) > 0 { // some generators omit the closing boundary
		err = nil
	}
	return xmltree.DecodeCharset(source, contentType), err
}

// describeEmbeddedObject returns the placeholder text for an OLE object with programID, which may be empty.
func describeEmbeddedObject(programID string) string {
	return "An embedded object" + wrapIfNotEmpty(" (", textutil.Truncate(programID, maxAuthorChars), ")") + ", which is not read"
}
