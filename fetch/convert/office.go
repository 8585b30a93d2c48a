package convert

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/convert/archive"
	"webagentd/fetch/convert/epub"
	"webagentd/fetch/convert/office"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
)

func isZip(body []byte) bool { return bytes.HasPrefix(body, []byte("PK\x03\x04")) }

// hasFirstEntry reports whether head starts a zip file whose first entry has a name with one of prefixes.
func hasFirstEntry(head []byte, prefixes ...string) bool {
	const nameOffset = 30
	return isZip(head) && len(head) > nameOffset &&
		slices.ContainsFunc(prefixes, func(prefix string) bool { return bytes.HasPrefix(head[nameOffset:], []byte(prefix)) })
}

func hasOfficeSignature(head []byte) bool {
	return hasFirstEntry(head, "[Content_Types].xml", "_rels/", "docProps/", "word/", "xl/", "ppt/", "customXml/")
}

func isOffice(in *input) bool {
	declaredType, name := in.parseDeclaredTypeAndName()
	return hasOfficeSignature(in.Body) || isZip(in.Body) && (strings.Contains(declaredType, "openxmlformats") ||
		slices.Contains([]string{".docx", ".xlsx", ".pptx"}, path.Ext(name)) || bytes.Contains(in.Body, []byte("[Content_Types].xml")))
}

func hasEPUBSignature(head []byte) bool {
	return hasFirstEntry(head, "mimetype") && bytes.Contains(head[:min(len(head), 200)], []byte("application/epub+zip"))
}

func isEPUB(in *input) bool {
	declaredType, name := in.parseDeclaredTypeAndName()
	return hasEPUBSignature(in.Body) || isZip(in.Body) && (declaredType == "application/epub+zip" || path.Ext(name) == ".epub" ||
		bytes.Contains(in.Body, []byte("META-INF/container.xml")))
}

func convertOffice(ctx context.Context, in *input, _ *Converter) (Document, error) {
	return readArchive(ctx, in, office.Read)
}

func convertEPUB(ctx context.Context, in *input, _ *Converter) (Document, error) {
	return readArchive(ctx, in, epub.Read)
}

func readArchive(
	ctx context.Context, in *input, read func(context.Context, *archive.Archive) (*page.Page, error),
) (Document, error) {
	a, err := archive.Open(in.Body)
	if err != nil {
		return Document{}, err
	}
	p, err := read(ctx, a)
	if err != nil {
		return Document{}, err
	}
	if in.Raw {
		p.Caveats = p.Caveats.With(page.CaveatNotApplicable, "this file's source is not text, so this is its content as Markdown")
	}
	return newDocument(p), nil
}

// estimateZipWeight returns the weight of the zip file in body.
func estimateZipWeight(body []byte) int {
	a, err := archive.Open(body)
	if err != nil {
		return len(body)
	}
	return len(body) + a.SumMarkupBytes()
}

// checkCompoundFile returns a specific error if s.Body is an OLE compound file, the format of Office files from before
// 2007 and of encrypted ones. Otherwise it returns nil.
func (s Source) checkCompoundFile() error {
	if !bytes.HasPrefix(s.Body, []byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1")) {
		return nil
	}
	_, name := s.parseDeclaredTypeAndName()
	switch extension := path.Ext(name); {
	case bytes.Contains(s.Body, []byte("E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00a\x00c\x00k")):
		return errcode.Errorf(errcode.UnsupportedContent, "the Office file %s cannot be read: %w", s.displayName(), archive.ErrEncrypted).
			WithHint("look for a copy without a password")
	case slices.Contains([]string{".doc", ".xls", ".ppt", ".docx", ".xlsx", ".pptx"}, extension):
		return errcode.Errorf(errcode.UnsupportedContent, "%s is encrypted, or in Office's binary format from before 2007", s.displayName()).
			WithHint("look for a %sx or a PDF of it that needs no password", extension[:4])
	}
	return nil
}
