// Package symbols maps the character codes of the Symbol, Wingdings and Webdings fonts to Unicode. Documents store only
// the codes, so the μ of "10 μA" is stored as "m" or as a private-use character.
package symbols

import (
	"cmp"
	"strings"
	"sync"

	"golang.org/x/text/encoding/charmap"
)

// privateUseBase is the offset that Office adds to the code of a symbol font's character.
const privateUseBase = 0xF000

// undefinedCharacter marks a code without a character inside a codeRange.
const undefinedCharacter = '�'

// codeRange contains the characters of consecutive codes, starting at firstCode.
type codeRange struct {
	firstCode  rune
	characters string
}

var rangesByFont = map[string][]codeRange{
	"symbol": {
		{0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλμνοπθρστυϖωξψζ{|}∼"},
		{0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑⎛⎜⎝⎡⎢⎣⎧⎨⎩⎪�⟩∫⌠⎮⌡⎞⎟⎠⎤⎥⎦⎫⎬⎭"},
	},
	"wingdings": {
		{0x20, " ✏✂✁���☎✆✉✉"}, {0x36, "⌛⌨"}, {0x3F, "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐"}, {0x51, "✈☼"},
		{0x6C, "●❍■☐☐☐☐⬧⧫◆❖⬥☒"}, {0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"}, {0x9E, "·•▪○○○◉◎○▪☐✦✦★"},
		{0xD7, "⮘➢⮙⮛"}, {0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"}, {0xFB, "✗✓☒☑"},
	},
	"wingdings2": {
		{0x20, " "}, {0x2A, "☐"}, {0x30, "☐"}, {0x4F, "✗✓☒☑☒☒⊗⊗⦸⦸"}, {0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"},
		{0x95, "·••●○○○○◉◉▪▪■■☐☐☐☐"}, {0xCD, "✕✕✕✕✖✖✖"}, {0xE9, "★★"},
	},
	"wingdings3": {{0x20, " ←→↑↓"}, {0x66, "←→↑↓↖↗↙↘↔↕▲▼△▽◀▶◁▷"}, {0x7C, "◀▶▲"}, {0x80, "▼▲▼◀▶"}},
	"webdings":   {{0x20, " "}, {0x33, "◀▶▲▼"}, {0x3D, "●"}, {0x61, "✓�☐"}, {0x67, "■"}, {0x6E, "●"}, {0x72, "✕"}},
	"marlett":    {{0x20, " "}, {0x33, "◀▶▲▼"}, {0x61, "✓✓"}, {0x72, "✕"}},
	"zapfdingbats": {
		{0x20, " ✁✂✃✄☎✆✇✈✉☛☞✌✍✎✏✐✑✒✓✔✕✖✗✘"}, {0x48, "★"}, {0x6C, "●❍■☐☐☐☐▲▼◆❖"},
	},
}

// Font maps the codes of one symbol font to characters.
type Font map[rune]rune

var loadFonts = sync.OnceValue(func() map[string]Font {
	fontsByName := map[string]Font{}
	for name, ranges := range rangesByFont {
		font := Font{}
		for _, r := range ranges {
			for i, character := range []rune(r.characters) {
				if character != undefinedCharacter {
					font[r.firstCode+rune(i)] = character
				}
			}
		}
		fontsByName[name] = font
	}
	return fontsByName
})

// LookupFont returns the symbol font with name, or nil if name is an ordinary font. name may be a PDF font name such as
// ABCDEF+Wingdings-Regular.
func LookupFont(name string) Font {
	if name == "" {
		return nil
	}
	family, _, _ := strings.Cut(name[strings.IndexByte(name, '+')+1:], "-")
	family = strings.ToLower(strings.ReplaceAll(family, " ", ""))
	family = strings.TrimSuffix(family, "mt")
	return loadFonts()[cmp.Or(fontAliases[family], family)]
}

// fontAliases maps the names of other fonts with the same encoding to keys of rangesByFont.
var fontAliases = map[string]string{
	"standardsymbolsps": "symbol", "standardsymbolsl": "symbol", "standardsyml": "symbol", "symbolps": "symbol",
	"symbolstd": "symbol", "euclidsymbol": "symbol",
	"dingbats": "zapfdingbats", "itczapfdingbats": "zapfdingbats", "monotypesorts": "zapfdingbats", "d050000l": "zapfdingbats",
}

// IsPrivateUse reports whether r is in the range to which Office moves the codes of symbol fonts.
func IsPrivateUse(r rune) bool { return r&^0xFF == privateUseBase }

// LookupCharacter returns the character that f draws for code, which may be in the private-use range.
func (f Font) LookupCharacter(code rune) (character rune, ok bool) {
	if IsPrivateUse(code) {
		code -= privateUseBase
	}
	character, ok = f[code]
	return character, ok
}

// DecodePrivateUse replaces each private-use code in text that f defines with its character. A nil f returns text
// unchanged.
func (f Font) DecodePrivateUse(text string) string {
	if f == nil {
		return text
	}
	return strings.Map(func(code rune) rune {
		if character, ok := f.LookupCharacter(code); ok && IsPrivateUse(code) {
			return character
		}
		return code
	}, text)
}

// restoreCode returns the Windows-1252 code of character, which is how Office stores the codes 0x80 to 0x9F. It returns
// character if it has no such code, or if f has no glyphs in that range.
func (f Font) restoreCode(character rune) rune {
	code, isEncodable := charmap.Windows1252.EncodeRune(character)
	if isEncodable && (f[0x80] != 0 || f[0x9F] != 0) {
		return rune(code)
	}
	return character
}

// Decode replaces each code in text with its character in f, or with "[symbol]" if that is unknown. Other Unicode
// characters are unchanged. A nil f returns text unchanged.
func (f Font) Decode(text string) string {
	if f == nil {
		return text
	}
	var decoded strings.Builder
	for _, code := range text {
		code = f.restoreCode(code)
		character, ok := f.LookupCharacter(code)
		switch {
		case ok:
			decoded.WriteRune(character)
		case IsPrivateUse(code) || code > ' ' && code <= 0xFF:
			decoded.WriteString("[symbol]")
		default:
			decoded.WriteRune(code)
		}
	}
	return decoded.String()
}
