package office

import (
	"bytes"
	"iter"
	"strconv"
)

// rtfToken is a control word with its parameter, a brace, or text in the current code page.
type rtfToken struct {
	word      string // a control word or symbol without its backslash; "{" or "}" for a group delimiter
	parameter int    // 1 if the control word has none
	text      []byte
}

// iterateRTFTokens yields the tokens of source. It skips line breaks and binary data.
func iterateRTFTokens(source []byte) iter.Seq[rtfToken] {
	return func(yield func(rtfToken) bool) {
		for source = bytes.TrimLeft(source, "\r\n"); len(source) > 0; source = bytes.TrimLeft(source, "\r\n") {
			token, length := readRTFToken(source)
			if token.word == "bin" {
				length += max(token.parameter, 0)
			}
			source = source[min(length, len(source)):]
			if !yield(token) {
				return
			}
		}
	}
}

// readRTFToken returns the first token of source, which must not be empty, and its length in bytes.
func readRTFToken(source []byte) (token rtfToken, length int) {
	const hexEscapeBytes = len(`\'e9`)
	switch first := source[0]; {
	case first == '{' || first == '}':
		return rtfToken{word: string(first)}, 1
	case first != '\\' || len(source) == 1:
		length = 1 + countLeadingBytes(source[1:], func(c byte) bool { return !bytes.ContainsAny([]byte{c}, "\\{}\r\n") })
		return rtfToken{text: source[:length]}, length
	case source[1] == '\'' && len(source) >= hexEscapeBytes:
		code, _ := strconv.ParseUint(string(source[2:hexEscapeBytes]), 16, 8) // an invalid escape is a control character
		return rtfToken{text: []byte{byte(code)}}, hexEscapeBytes
	case source[1] == '\\' || source[1] == '{' || source[1] == '}':
		return rtfToken{text: source[1:2]}, 2
	}
	wordEnd := 1 + countLeadingBytes(source[1:], func(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' })
	if wordEnd == 1 {
		return rtfToken{word: string(source[1:2])}, 2
	}
	length = wordEnd
	if bytes.HasPrefix(source[length:], []byte("-")) {
		length++
	}
	length += countLeadingBytes(source[length:], func(c byte) bool { return c >= '0' && c <= '9' })
	token = rtfToken{word: string(source[1:wordEnd]), parameter: 1}
	if parameter, err := strconv.ParseInt(string(source[wordEnd:length]), 10, 32); err == nil {
		token.parameter = int(parameter)
	}
	if bytes.HasPrefix(source[length:], []byte(" ")) {
		length++
	}
	return token, length
}

func countLeadingBytes(source []byte, matches func(byte) bool) (count int) {
	for count < len(source) && matches(source[count]) {
		count++
	}
	return count
}
