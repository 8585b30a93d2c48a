package xmltree

import (
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"webagentd/internal/base/textutil"
)

var declarationPattern = textutil.LazyRegexp(`\A\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)`)

// FindEncoding returns the charset in the XML declaration of source, or "".
func FindEncoding(source []byte) string {
	const maxDeclarationBytes = 200
	if match := declarationPattern().FindSubmatch(source[:min(len(source), maxDeclarationBytes)]); match != nil {
		return string(match[1])
	}
	return ""
}

// DecodeCharset converts source to UTF-8 by its XML declaration, contentType or a meta element, unless it is valid
// UTF-8 already.
func DecodeCharset(source []byte, contentType string) []byte {
	if utf8.Valid(source) {
		return source
	}
	if declaredCharset := FindEncoding(source); declaredCharset != "" {
		contentType = "text/html; charset=" + declaredCharset
	}
	encoding, _, _ := charset.DetermineEncoding(source, contentType)
	decoded, _ := encoding.NewDecoder().Bytes(source) // decoders replace invalid bytes
	return decoded
}
