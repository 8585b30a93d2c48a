package excerpt

import (
	"math"
	"unicode"
	"unicode/utf8"

	"webagentd/internal/text/markdown"
)

// normalizeText returns text in lower case, with straight quotes and collapsed white space, and without Markdown's
// inline marks and link targets.
func normalizeText(text string) string { return newNormalizer(text).readAll() }

// A normalizer computes normalizeText of source incrementally, so that offsets in the output can be mapped to source.
type normalizer struct {
	source string
	offset int // the number of bytes of source that output covers
	output []byte
}

func newNormalizer(source string) *normalizer {
	return &normalizer{source: source, output: make([]byte, 0, len(source))}
}

// reset restarts n at the start of its source.
func (n *normalizer) reset() {
	n.offset = 0
	n.output = n.output[:0]
}

// readAll returns the whole output.
func (n *normalizer) readAll() string {
	n.advancePast(math.MaxInt)
	return string(n.output)
}

// findSourceRune returns the range in n.source of the character at outputOffset. Between resets, outputOffset must not
// decrease.
func (n *normalizer) findSourceRune(outputOffset int) span {
	n.advancePast(outputOffset)
	_, size := utf8.DecodeLastRuneInString(n.source[:n.offset])
	return span{n.offset - size, n.offset}
}

// advancePast normalizes n.source until n.output contains the byte at outputOffset, or the source ends.
func (n *normalizer) advancePast(outputOffset int) {
	source, offset, output := n.source, n.offset, n.output // local variables stay in registers
	for offset < len(source) && len(output) <= outputOffset {
		r, size := utf8.DecodeRuneInString(source[offset:])
		offset += size
		switch {
		case 'a' <= r && r <= 'z':
			output = append(output, byte(r))
		case r == ']':
			offset += markdown.MeasureTarget(source[offset:])
		case r == '[', r == '`', r == '*', r == '\\':
		case unicode.IsSpace(r):
			if len(output) == 0 || output[len(output)-1] != ' ' {
				output = append(output, ' ')
			}
		case r == '‘', r == '’':
			output = append(output, '\'')
		case r == '“', r == '”':
			output = append(output, '"')
		default:
			output = utf8.AppendRune(output, unicode.ToLower(r))
		}
	}
	n.offset = offset
	n.output = output
}
