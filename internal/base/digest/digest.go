// Package digest hashes lists of strings, so that secrets can be used in keys without being stored.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
)

// Sum is a SHA-256 digest. Sums are stored on disk, so the result of Of must never change.
type Sum [sha256.Size]byte

// Of hashes parts. Each part is length-prefixed, so lists with the same concatenation have different sums.
func Of(parts ...string) Sum {
	text := make([]byte, 0, 512)
	for _, part := range parts {
		text = append(binary.AppendUvarint(text, uint64(len(part))), part...)
	}
	return sha256.Sum256(text)
}
