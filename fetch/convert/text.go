package convert

import (
	"bytes"
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/charset"

	"webagentd/fetch/convert/xmltree"
	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// decodeText converts in.Body to UTF-8, and stores the result in in.text.
func (in *input) decodeText() error {
	encoding, name, isCertain := charset.DetermineEncoding(in.Body, in.ContentType)
	// DetermineEncoding defaults to windows-1252, and applies a <meta> tag even if non-HTML text only quotes it.
	if !isCertain && (name == "windows-1252" || !in.isLabeledHTML()) {
		encoding, name, _ = charset.DetermineEncoding(in.Body, "text/plain; charset="+in.charset)
	}
	text := in.Body
	var err error
	if name != "utf-8" || !utf8.Valid(text) { // decoding valid UTF-8 would only copy it
		text, err = encoding.NewDecoder().Bytes(in.Body)
	}
	in.text = bytes.TrimPrefix(text, []byte("\ufeff"))
	in.charset = name
	isDeclared := name != "utf-8" && (xmltree.FindEncoding(in.Body) != "" || metaCharsetPattern().Match(in.getHead()))
	in.isCharsetGuessed = !isCertain && name != "utf-8" && !isDeclared
	return err
}

var metaCharsetPattern = textutil.LazyRegexp(`(?i)<meta\s[^>]*charset\s*=`)

// listCharsetCaveats returns the caveats for characters in content, the converted text, that may have been decoded wrongly.
func (in *input) listCharsetCaveats(content string) []string {
	if in.isCharsetGuessed && strings.ContainsFunc(content, func(r rune) bool { return r > unicode.MaxASCII }) &&
		!utf8.Valid(in.Body) {
		return []string{
			"the text is not UTF-8 and declares no charset; it was read as " + in.charset + ", so letters outside ASCII may be wrong",
		}
	}
	if strings.Contains(content, "\ufffd") && !bytes.Contains(in.Body, []byte("\ufffd")) {
		return []string{"some characters are not valid " + in.charset + ", and show as \ufffd"}
	}
	return nil
}

func isRaw(in *input) bool  { return in.Raw }
func isAnyText(*input) bool { return true }

func convertRaw(_ context.Context, in *input, _ *Converter) (doc Document, err error) {
	doc.Content = string(in.text)
	doc.Genre = page.Verbatim
	doc.Syntax = in.detectSyntax()
	return doc, nil
}

func convertText(_ context.Context, in *input, _ *Converter) (doc Document, err error) {
	doc.Content = cleanText(in.text)
	doc.Genre = page.Verbatim
	doc.Syntax = in.detectSyntax()
	return doc, nil
}

// ansiColorPattern matches ANSI color sequences, which are common in build logs.
var ansiColorPattern = textutil.LazyRegexp(`\x1b\[[0-9;]*[mK]`)

// cleanText returns text with LF line endings, and without color sequences, control characters and invisible
// characters.
func cleanText(text []byte) string {
	if bytes.IndexByte(text, '\x1b') >= 0 {
		text = ansiColorPattern().ReplaceAll(text, nil)
	}
	return textutil.Sanitize(strings.ReplaceAll(strings.ReplaceAll(string(text), "\r\n", "\n"), "\r", "\n"))
}
