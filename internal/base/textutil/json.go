package textutil

import (
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// EscapeJSON rewrites each control or invisible character in encoded JSON as a \u escape, so that the JSON is safe to
// print to a terminal and still decodes to the same value. encoding/json escapes only the controls below U+0020.
func EscapeJSON(encoded []byte) []byte {
	const del = 0x7F
	var escaped []byte
	copied := 0
	for index := 0; index < len(encoded); {
		if len(encoded)-index >= 8 && isBelowDEL(binary.LittleEndian.Uint64(encoded[index:])) {
			index += 8
			continue
		}
		if encoded[index] < del {
			index++
			continue
		}
		r, size := utf8.DecodeRune(encoded[index:])
		if IsControlOrInvisible(r) {
			escaped = append(escaped, encoded[copied:index]...)
			for _, unit := range utf16.AppendRune(nil, r) {
				escaped = fmt.Appendf(escaped, `\u%04x`, unit)
			}
			copied = index + size
		}
		index += size
	}
	if escaped == nil {
		return encoded
	}
	return append(escaped, encoded[copied:]...)
}

// isBelowDEL reports whether each of the eight bytes in word is less than 0x7F.
func isBelowDEL(word uint64) bool {
	const lowBits, highBits = 0x0101010101010101, 0x8080808080808080
	return (word|(word+lowBits))&highBits == 0
}
