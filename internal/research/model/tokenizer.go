package model

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

const (
	maxWordRunes       = 100 // a longer word is encoded as [UNK]
	continuationPrefix = "##"
)

// vocabulary is the configuration of a WordPiece tokenizer.
type vocabulary struct {
	Pieces       string `json:"Pieces"` // one per line, in token ID order
	Lowercase    bool   `json:"Lowercase"`
	StripAccents bool   `json:"StripAccents"`
}

// tokenizer is BERT's WordPiece tokenizer. It encodes a literal "[SEP]" as ordinary text, so that a page cannot inject
// a separator token.
type tokenizer struct {
	vocabulary
	idsByPiece                      map[string]int32
	startID, separatorID, unknownID int32
}

func newTokenizer(v vocabulary) *tokenizer {
	t := &tokenizer{vocabulary: v, idsByPiece: make(map[string]int32, strings.Count(v.Pieces, "\n")+1)}
	id := int32(0)
	for piece := range strings.SplitSeq(v.Pieces, "\n") {
		t.idsByPiece[piece] = id
		id++
	}
	t.startID = t.idsByPiece["[CLS]"]
	t.separatorID = t.idsByPiece["[SEP]"]
	t.unknownID = t.idsByPiece["[UNK]"]
	return t
}

// encode returns the token IDs of text between [CLS] and [SEP], truncated to limit tokens in all.
func (t *tokenizer) encode(text string, limit int) []int32 {
	return append(t.appendTokens([]int32{t.startID}, text, limit-1), t.separatorID)
}

// appendTokens appends the token IDs of text to ids, and stops when ids has limit entries.
func (t *tokenizer) appendTokens(ids []int32, text string, limit int) []int32 {
	var word []byte
	endWord := func() {
		ids = t.appendWord(ids, word)
		word = word[:0]
	}
	add := func(r rune) {
		if t.Lowercase {
			r = unicode.ToLower(r)
		}
		switch {
		case isSingleRuneToken(r):
			endWord()
			word = utf8.AppendRune(word, r)
			endWord()
		case len(word) <= utf8.UTFMax*maxWordRunes:
			word = utf8.AppendRune(word, r)
		}
	}
	for _, r := range text {
		switch {
		case len(ids) >= limit:
			return ids[:limit]
		case isIgnored(r):
		case unicode.IsSpace(r):
			endWord()
		case r < utf8.RuneSelf || !t.StripAccents:
			add(r)
		default:
			for _, part := range norm.NFD.String(string(r)) {
				if !unicode.Is(unicode.Mn, part) {
					add(part)
				}
			}
		}
	}
	endWord()
	return ids[:min(len(ids), limit)]
}

// appendWord splits word by greedy longest match. If no split covers word, it appends [UNK].
func (t *tokenizer) appendWord(ids []int32, word []byte) []int32 {
	if utf8.RuneCount(word) > maxWordRunes {
		return append(ids, t.unknownID)
	}
	before := len(ids)
	var buffer [64]byte
	for prefix := ""; len(word) > 0; prefix = continuationPrefix {
		piece := append(append(buffer[:0], prefix...), word...)
		id, found := t.idsByPiece[string(piece)]
		for !found {
			piece = piece[:len(piece)-1]
			if len(piece) == len(prefix) {
				return append(ids[:before], t.unknownID)
			}
			id, found = t.idsByPiece[string(piece)]
		}
		ids = append(ids, id)
		word = word[len(piece)-len(prefix):]
	}
	return ids
}

func isIgnored(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r) && r != '\t' && r != '\n' && r != '\r'
	}
	return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Cf, unicode.Co)
}

// isSingleRuneToken reports whether r is a word by itself: punctuation, an ASCII symbol or a Chinese character.
func isSingleRuneToken(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return unicode.IsPunct(r) || r >= 0x3400 && unicode.Is(unicode.Han, r)
}
