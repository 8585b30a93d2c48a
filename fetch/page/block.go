package page

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"math"
)

// BlockKind is the type of a Block. The values are stored: append new kinds at the end.
type BlockKind uint8

// These constants are the values of BlockKind.
const (
	Paragraph BlockKind = iota
	Heading
	Term
	ListItem
	Code
	TableHeader
	TableRow
	Post
)

// Block is one structural element of a page's Content. A page's blocks are in order, cover whole lines without the
// last newline, and do not overlap: a ListItem is only the first paragraph of its item.
type Block struct {
	Kind  BlockKind
	Level uint8 // the heading level of a Heading or a Post
	Start int32 // byte offset in Content
	End   int32
	// Parent is the index of the first block of the enclosing list item, definition, table or post, or -1.
	Parent int32
	// SectionEnd is the offset at which the section of a Term, or of a Heading in a list item or quote, ends; else 0.
	SectionEnd int32
}

// Blocks is a page's blocks in document order. It is stored as base64 of unsigned varints, because a page can have
// thousands of blocks and each cache read decodes them.
type Blocks []Block

// MarshalText writes six varints for each block: Kind, Level, the distance from the previous End to Start, the length,
// the distance back to Parent, and SectionEnd.
func (blocks Blocks) MarshalText() ([]byte, error) {
	var data []byte
	previousEnd := int32(0)
	for i, b := range blocks {
		parentDistance := int32(0)
		if b.Parent >= 0 {
			parentDistance = int32(i) - b.Parent
		}
		for _, value := range [...]int32{int32(b.Kind), int32(b.Level), b.Start - previousEnd, b.End - b.Start,
			parentDistance, b.SectionEnd} {
			data = binary.AppendUvarint(data, uint64(value))
		}
		previousEnd = b.End
	}
	return base64.StdEncoding.AppendEncode(nil, data), nil
}

// UnmarshalText decodes text, the output of MarshalText.
func (blocks *Blocks) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return fmt.Errorf("decode blocks: %w", err)
	}
	*blocks = nil
	for previousEnd := int32(0); len(data) > 0; {
		index := int32(len(*blocks))
		var values [6]int32
		for i := range values {
			value, size := binary.Uvarint(data)
			if size <= 0 || value > math.MaxInt32 {
				return fmt.Errorf("decode blocks: field %d of block %d is not a 32-bit varint", i, index)
			}
			values[i] = int32(value)
			data = data[size:]
		}
		b := Block{Kind: BlockKind(values[0]), Level: uint8(values[1]), Start: previousEnd + values[2], Parent: -1,
			SectionEnd: values[5]}
		b.End = b.Start + values[3]
		if values[4] > 0 {
			b.Parent = index - values[4]
		}
		*blocks = append(*blocks, b)
		previousEnd = b.End
	}
	return nil
}
