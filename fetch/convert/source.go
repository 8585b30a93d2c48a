package convert

import (
	"bytes"
	"cmp"
	"fmt"
	"net/url"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

// These size limits apply to the decompressed body.
const (
	// MaxBytes is the size limit for a binary document, which is the largest limit of any format.
	MaxBytes     = 64 << 20
	maxTextBytes = 32 << 20
	// HeadBytes is the length of the prefix from which a document's type is detected.
	HeadBytes = 4096
	// bytesPerTag is the size per tag of a typical page with dense markup.
	bytesPerTag = 32
)

// Source is a document's bytes with its metadata and the conversion options.
type Source struct {
	Body         []byte
	ContentType  string   // the Content-Type header, or ""
	Name         string   // the file name, whose extension is used in type detection
	URL          *url.URL // the base URL for links; may be nil
	RequestedURL *url.URL // the requested URL, if redirects may have led to URL
	Raw          bool     // return a text format's source instead of Markdown
	RenderPage   int      // if not 0, also render this page of a PDF, counted from 1
	InRepository bool     // Body is a file in a repository: HTML is treated as source code, and Markdown is detected only by Name
	// OnPrefix, if set, may be called during the conversion of a long PDF with its first pages. That page has no URL.
	OnPrefix func(*page.Page)

	isGunzipped bool // Body has been decompressed, but Name still ends in .gz
}

// SizeLimit returns the size limit for a document that starts with head.
func SizeLimit(head []byte) int {
	if f := findBinaryFormat(head); f != nil {
		return cmp.Or(f.maxBytes, MaxBytes)
	}
	return maxTextBytes
}

// EstimateWeight estimates the memory for converting s, expressed as the size of an HTML page that needs the same memory.
func (s Source) EstimateWeight() int {
	switch f := findBinaryFormat(s.Body); {
	case f != nil && f.estimateWeight != nil:
		return f.estimateWeight(s.Body)
	case isGzip(s.Body):
		return MaxBytes // the size is unknown until s.Body is decompressed
	case isZip(s.Body):
		return estimateZipWeight(s.Body)
	}
	// Parsing allocates memory for each tag or value, so their count can determine the weight.
	return max(len(s.Body), bytesPerTag*bytes.Count(s.Body, []byte("<")), estimateSpecWeight(s.Body))
}

// CheckHead returns an error if s.Body, the prefix of a document of totalBytes, has an unsupported format.
func (s Source) CheckHead(totalBytes int64) error {
	if isGzip(s.Body) {
		return s.decompressHead().checkDecompressedType(totalBytes)
	}
	in := s.detectType()
	if in.mayBeSupported() {
		return nil
	}
	// A body of unknown type above maxTextBytes is accepted here, and fails the size check instead.
	if in.mediaType == unknownMediaType && totalBytes > maxTextBytes {
		return nil
	}
	return s.newUnsupportedError(in.mediaType, totalBytes)
}

// displayName returns the name of s for an error message. It omits the query of s.URL, which may contain a secret.
func (s Source) displayName() string {
	switch {
	case s.Name != "":
		return textutil.SanitizeLine(s.Name)
	case s.URL != nil:
		return textutil.Truncate(s.URL.Host+s.URL.EscapedPath(), 200)
	}
	return "the input"
}

// NewTooLargeError returns the error for a document that exceeds limit.
func (s Source) NewTooLargeError(limit int) error {
	return errcode.Errorf(errcode.TooLarge, "%s is larger than the limit of %s", s.displayName(), textutil.FormatByteSize(int64(limit))).
		WithHint("look for a smaller version, such as a single chapter")
}

// newDamagedError returns the error for a document in the format formatName that is malformed because of cause.
func (s Source) newDamagedError(formatName string, cause error) error {
	return errcode.Errorf(errcode.UnsupportedContent, "%s is a damaged %s: %s", s.displayName(), formatName, textutil.SanitizeLine(textutil.Truncate(cause.Error(), 200))).
		WithHint("look for another copy, or for the same content in another format")
}

func (s Source) newUnsupportedError(mediaType string, size int64) error {
	if err := s.checkCompoundFile(); err != nil {
		return err
	}
	sizeDetail := ""
	if size >= 1<<10 {
		sizeDetail = fmt.Sprintf(", %d bytes", size)
	}
	return errcode.Errorf(errcode.UnsupportedContent, "%s is not text but %s (%s%s)", s.displayName(), mediaType, textutil.FormatByteSize(size), sizeDetail).
		WithHint("web pages, text, images (PNG, JPEG, GIF, WebP), PDF, Word, Excel, PowerPoint and EPUB can be read; download other files with `webagentd run -- curl -O URL`")
}
