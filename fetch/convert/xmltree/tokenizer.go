package xmltree

import (
	"bufio"
	"bytes"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

const (
	initialBufferBytes = 8 << 10
	// maxCachedNames is the maximum size of tokenizer.names.
	maxCachedNames = 1000
	// maxEntityBytes is the maximum length of a character or entity reference.
	maxEntityBytes = 16
)

const cdataStart, cdataEnd = "<![CDATA[", "]]>"

var errTruncated = errors.New("its XML is truncated")

// tokenizer splits XML into tags and text. It accepts what a non-strict xml.Decoder accepts, and is several times
// faster, since it allocates only for attributes.
type tokenizer struct {
	*bufio.Scanner
	nameCache map[string]xml.Name // by qualified name
}

func newTokenizer(ctx context.Context, r io.Reader) *tokenizer {
	scanner := bufio.NewScanner(fullReader{ctx, r})
	scanner.Buffer(make([]byte, initialBufferBytes), maxTokenBytes)
	scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
		if length := measureToken(data); length > 0 {
			return length, data[:length], nil
		}
		return 0, nil, nil
	})
	return &tokenizer{Scanner: scanner, nameCache: map[string]xml.Name{}}
}

// readToken returns the next tag, text, comment or declaration. The result is valid until the next call.
func (t *tokenizer) readToken() ([]byte, error) {
	switch {
	case t.Scan():
		return t.Bytes(), nil
	case errors.Is(t.Err(), bufio.ErrTooLong):
		limit := textutil.FormatByteSize(maxTokenBytes)
		return nil, errcode.Errorf(errcode.TooLarge, "one tag or text in its XML is longer than %s", limit)
	case t.Err() != nil:
		return nil, t.Err()
	}
	return nil, errTruncated
}

// fullReader fills the whole buffer on each Read, so that a long token is scanned only when the buffer has doubled. It
// fails when ctx is done.
type fullReader struct {
	ctx    context.Context
	reader io.Reader
}

func (r fullReader) Read(buffer []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, errcode.AsError(err)
	}
	count, err := io.ReadFull(r.reader, buffer)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return count, err
}

// measureToken returns the length of the token that data starts with, or a value below 1 if that token is incomplete.
func measureToken(data []byte) int {
	measureUntil := func(start int, terminator string) int {
		if i := bytes.Index(data[start:], []byte(terminator)); i >= 0 {
			return start + i + len(terminator)
		}
		return 0
	}
	switch {
	case len(data) < 2 || data[0] != '<':
		return bytes.IndexByte(data, '<')
	case data[1] == '?':
		return measureUntil(len("<?"), "?>")
	case data[1] != '!':
		return measureTag(data)
	case bytes.HasPrefix(data, []byte("<!--")):
		return measureUntil(len("<!--"), "-->")
	case bytes.HasPrefix(data, []byte(cdataStart)):
		return measureUntil(len(cdataStart), cdataEnd)
	}
	return measureDeclaration(data)
}

// measureTag is measureToken for data that starts with a start tag or an end tag.
func measureTag(data []byte) int {
	for i := 1; i < len(data); i++ {
		switch c := data[i]; c {
		case '>':
			return i + 1
		case '"', '\'':
			length := bytes.IndexByte(data[i+1:], c)
			if length < 0 {
				return 0
			}
			i += length + 1
		}
	}
	return 0
}

// measureDeclaration is measureToken for data that starts with a declaration. A DOCTYPE ends at the start of its
// internal subset, whose declarations and comments are then separate tokens.
func measureDeclaration(data []byte) int {
	if i := bytes.IndexAny(data, "[>"); i >= 0 && data[i] == '[' && bytes.HasPrefix(data, []byte("<!DOCTYPE")) {
		return i + 1
	}
	return measureTag(data)
}

func isSpace(c byte) bool { return c <= ' ' }

func trimLeadingSpace(data []byte) []byte {
	for len(data) > 0 && isSpace(data[0]) {
		data = data[1:]
	}
	return data
}

// cutName parses the element or attribute name that data starts with, and returns the rest without leading space.
func (t *tokenizer) cutName(data []byte) (name xml.Name, rest []byte, err error) {
	length := 0
	for length < len(data) && !isSpace(data[length]) && data[length] != '=' {
		length++
	}
	qualifiedName, rest := data[:length], trimLeadingSpace(data[length:])
	name, isCached := t.nameCache[string(qualifiedName)]
	if isCached {
		return name, rest, nil
	}
	if length == 0 || bytes.ContainsAny(qualifiedName, `<>"'&/`) || !utf8.Valid(qualifiedName) {
		return name, nil, fmt.Errorf("its XML has the invalid name %q", textutil.Truncate(string(qualifiedName), 40))
	}
	name.Local = string(qualifiedName)
	if colon := bytes.IndexByte(qualifiedName, ':'); colon > 0 && colon < length-1 {
		name = xml.Name{Space: name.Local[:colon], Local: name.Local[colon+1:]}
	}
	if len(t.nameCache) < maxCachedNames {
		t.nameCache[string(qualifiedName)] = name
	}
	return name, rest, nil
}

// parseStartTag parses content, the text of a tag without its delimiters. As in HTML, an attribute may be unquoted, and
// the value of an attribute without one is its name.
func (t *tokenizer) parseStartTag(content []byte) (tag xml.StartElement, err error) {
	tag.Name, content, err = t.cutName(content)
	for err == nil && len(content) > 0 && len(tag.Attr) <= maxNodes {
		var attribute xml.Attr
		attribute.Name, content, err = t.cutName(content)
		attribute.Value = attribute.Name.Local
		if len(content) > 0 && content[0] == '=' {
			var value []byte
			value, content = cutAttributeValue(trimLeadingSpace(content[1:]))
			value, err = decodeText(value, true)
			attribute.Value = string(value)
		}
		tag.Attr = append(tag.Attr, attribute)
	}
	return tag, err
}

// cutAttributeValue returns the value that data starts with, without its quotes, and the rest without leading space.
func cutAttributeValue(data []byte) (value, rest []byte) {
	if len(data) > 0 && (data[0] == '"' || data[0] == '\'') {
		value, rest, _ = bytes.Cut(data[1:], data[:1])
		return value, trimLeadingSpace(rest)
	}
	length := 0
	for length < len(data) && !isSpace(data[length]) {
		length++
	}
	return data[:length], trimLeadingSpace(data[length:])
}

func isControl(c rune) bool { return c < ' ' && c != '\t' && c != '\n' }

// decodeText returns text with LF line endings, and with a space for each other control character. If hasReferences
// is set, it also expands character references and the entities of HTML. The result may be text itself.
func decodeText(text []byte, hasReferences bool) ([]byte, error) {
	if !utf8.Valid(text) {
		return nil, errors.New("its XML is not valid UTF-8")
	}
	var decoded []byte
	copiedEnd := 0
	for i := 0; i < len(text); i++ {
		replacement, length := " ", 1
		switch c := text[i]; {
		case c == '&' && hasReferences:
			replacement, length = expandReference(text[i:])
		case c == '\r' && bytes.HasPrefix(text[i+1:], []byte("\n")):
			replacement = ""
		case c == '\r':
			replacement = "\n"
		case !isControl(rune(c)):
			continue
		}
		decoded = append(append(decoded, text[copiedEnd:i]...), replacement...)
		copiedEnd = i + length
		i = copiedEnd - 1
	}
	if copiedEnd == 0 {
		return text, nil
	}
	return append(decoded, text[copiedEnd:]...), nil
}

var predefinedEntities = map[string]string{"lt": "<", "gt": ">", "amp": "&", "apos": "'", "quot": `"`}

// expandReference returns the value and the length of the reference that text starts with. If text does not start with
// a known reference, it returns the ampersand itself.
func expandReference(text []byte) (value string, length int) {
	name, _, isTerminated := bytes.Cut(text[1:min(len(text), maxEntityBytes)], []byte(";"))
	if digits, isNumeric := bytes.CutPrefix(name, []byte("#")); isNumeric {
		value = decodeCharacterReference(digits)
	} else if value = predefinedEntities[string(name)]; value == "" {
		value = xml.HTMLEntity[string(name)]
	}
	if !isTerminated || value == "" {
		return "&", 1
	}
	return value, len("&;") + len(name)
}

// decodeCharacterReference returns the character whose code is digits, which are hexadecimal after an "x", or "".
func decodeCharacterReference(digits []byte) string {
	base := 10
	digits, isHexadecimal := bytes.CutPrefix(digits, []byte("x"))
	if isHexadecimal {
		base = 16
	}
	code, err := strconv.ParseUint(string(digits), base, 21)
	switch {
	case err != nil || code > utf8.MaxRune:
		return ""
	case isControl(rune(code)) && code != '\r':
		return " "
	}
	return string(rune(code))
}
