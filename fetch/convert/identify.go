package convert

import (
	"cmp"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/textutil"
)

const unknownMediaType = "application/octet-stream"

// input is a Source with its detected type and decoded text.
type input struct {
	Source
	mediaType        string // detected from Body
	isText           bool
	text             []byte // Body as UTF-8; set by decodeText
	charset          string // the detected charset; after decodeText, the one that was used
	isCharsetGuessed bool   // no charset was declared
}

// detectType detects the media type of s. The content takes precedence over the declared type.
func (s Source) detectType() *input {
	declaredType, declaredParams, _ := mime.ParseMediaType(s.ContentType)
	detectedType := mimetype.Detect(s.Body)
	mediaType, detectedParams, _ := mime.ParseMediaType(detectedType.String())
	isUTF16 := strings.HasPrefix(strings.ToLower(cmp.Or(detectedParams["charset"], declaredParams["charset"])), "utf-16")
	switch {
	case findBinaryFormat(s.Body) != nil:
	// The WHATWG sniffing rules accept text that starts with an executable's signature, and pages with invalid bytes.
	case isText(detectedType) || strings.HasPrefix(http.DetectContentType(s.Body), "text/") ||
		mediaType == unknownMediaType && (isUTF16 || hasFewControlCharacters(s.Body)):
		return &input{
			Source:    s,
			mediaType: mediaType,
			isText:    true,
			charset:   cmp.Or(detectedParams["charset"], xmltree.FindEncoding(s.Body), "utf-8"),
		}
	case mediaType == unknownMediaType && declaredType != "" && !strings.HasPrefix(declaredType, "text/"):
		mediaType = textutil.Truncate(declaredType, 100)
	}
	return &input{Source: s, mediaType: mediaType}
}

func isText(detectedType *mimetype.MIME) bool {
	for kind := detectedType; kind != nil; kind = kind.Parent() {
		if strings.HasPrefix(kind.String(), "text/plain") {
			return true
		}
	}
	return false
}

// hasFewControlCharacters reports whether less than 1/32 of the first HeadBytes of body are control characters. In
// binary data, at least a tenth are.
func hasFewControlCharacters(body []byte) bool {
	head := body[:min(len(body), HeadBytes)]
	controlCount := 0
	for _, c := range head {
		if c < '\t' || c > '\r' && c < ' ' {
			controlCount++
		}
	}
	return controlCount*32 < len(head)
}

// parseDeclaredTypeAndName returns the declared media type of s, or "", and its lowercase file name.
func (s Source) parseDeclaredTypeAndName() (declaredType, name string) {
	if declaredType, _, _ = mime.ParseMediaType(s.ContentType); declaredType == unknownMediaType {
		declaredType = ""
	}
	name = s.Name
	if name == "" && s.URL != nil {
		name = s.URL.Path
	}
	name = strings.ToLower(name)
	if s.isGunzipped {
		name = strings.TrimSuffix(name, ".gz")
	}
	return declaredType, name
}

// mayBeSupported reports whether in.Body, which may be only a prefix, can be the start of a supported format.
func (in *input) mayBeSupported() bool {
	return in.isText || findBinaryFormat(in.Body) != nil || in.detectFormat() != nil
}

// getHead returns the first HeadBytes of in.text.
func (in *input) getHead() []byte { return in.text[:min(len(in.text), HeadBytes)] }

// isUnlabeled reports whether s has neither a declared media type nor a file extension.
func (s Source) isUnlabeled() bool {
	declaredType, name := s.parseDeclaredTypeAndName()
	return declaredType == "" && path.Ext(name) == "" && !s.InRepository
}

func (s Source) isLabeledHTML() bool {
	declaredType, name := s.parseDeclaredTypeAndName()
	return declaredType == "text/html" || declaredType == "application/xhtml+xml" ||
		declaredType == "" && slices.Contains([]string{".html", ".htm", ".xhtml"}, path.Ext(name))
}
