// Package numfmt formats numbers as Office does in English: cell values by their number format codes (ECMA-376, part 1,
// 18.8.31), and the numbers of list items. A date whose format depends on the locale is written year first.
package numfmt

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxCodeBytes is the length limit for a format code. It exceeds Excel's limit.
const maxCodeBytes = 600

// Format is a parsed number format code. A nil *Format is the General format.
type Format struct {
	numberSections []section // the sections for positive numbers, negative numbers and zero, unless they have conditions
	textSection    *section
	isDate1904     bool
}

type section struct {
	tokens      []token
	condition   func(float64) bool
	isDate      bool
	colorNumber int // the number in [ColorN], from 1, or 0 if the section has no color
}

// token is literal text, or else a symbol: one of 0#?.,%/@, "general", "e+", "e-", "am/pm", "a/p", a run of one of
// the letters ymdhs, or such a run in brackets.
type token struct{ symbol, literal string }

// LookupBuiltin returns the format code with the built-in id, or "" for General.
func LookupBuiltin(id int) string {
	switch {
	case id >= 27 && id <= 31, id == 36, id >= 50 && id <= 58: // the date formats of East Asian locales
		id = 14
	case id >= 32 && id <= 35:
		id = 21
	case id >= 5 && id <= 8: // the currency depends on the locale, which the file does not store
		id += 32
	case id >= 41 && id <= 44:
		id -= 4
	}
	codes := [...]string{
		1:  "0",
		2:  "0.00",
		3:  "#,##0",
		4:  "#,##0.00",
		9:  "0%",
		10: "0.00%",
		11: "0.00E+00",
		12: "# ?/?",
		13: "# ??/??",
		14: "yyyy-mm-dd",
		15: "d-mmm-yy",
		16: "d-mmm",
		17: "mmm-yy",
		18: "h:mm AM/PM",
		19: "h:mm:ss AM/PM",
		20: "h:mm",
		21: "h:mm:ss",
		22: "yyyy-mm-dd h:mm",
		37: "#,##0;(#,##0)",
		38: "#,##0;(#,##0)",
		39: "#,##0.00;(#,##0.00)",
		40: "#,##0.00;(#,##0.00)",
		45: "mm:ss",
		46: "[h]:mm:ss",
		47: "mm:ss.0",
		48: "##0.0E+0",
		49: "@",
	}
	if id < 0 || id >= len(codes) {
		return ""
	}
	return codes[id]
}

// Parse parses the number format code. Dates count from 1904 if isDate1904 is set, and otherwise from 1900.
func Parse(code string, isDate1904 bool) *Format {
	if code == "" || len(code) > maxCodeBytes {
		return nil
	}
	sections := []section{{}}
	for code != "" {
		if code[0] == ';' {
			sections = append(sections, section{})
			code = code[1:]
		} else {
			code = sections[len(sections)-1].parseToken(code)
		}
	}
	f := &Format{numberSections: sections, isDate1904: isDate1904}
	if last := len(sections) - 1; last >= 3 || sections[last].hasSymbol("@") {
		f.numberSections = sections[:min(last, 3)]
		f.textSection = &sections[last]
	}
	return f
}

// parseToken appends the first token of code to s, and returns the rest of code.
func (s *section) parseToken(code string) string {
	appendToken := func(t token, length int) string {
		s.tokens = append(s.tokens, t)
		return code[min(length, len(code)):]
	}
	for _, word := range [...]string{"general", "e+", "e-", "am/pm", "a/p"} {
		if len(code) >= len(word) && strings.EqualFold(code[:len(word)], word) {
			return appendToken(token{symbol: word}, len(word))
		}
	}
	_, firstRuneBytes := utf8.DecodeRuneInString(code)
	_, secondRuneBytes := utf8.DecodeRuneInString(code[firstRuneBytes:])
	switch c := code[0]; {
	case c == '"':
		quoted, _, _ := strings.Cut(code[1:], `"`)
		return appendToken(token{literal: quoted}, len(quoted)+2)
	case c == '\\':
		return appendToken(token{literal: code[1 : 1+secondRuneBytes]}, 1+secondRuneBytes)
	case c == '_' || c == '*': // a padding or fill directive
		return code[1+secondRuneBytes:]
	case c == '[':
		content, rest, _ := strings.Cut(code[1:], "]")
		s.parseBracket(content)
		return rest
	case strings.IndexByte("0#?.,%/@", c) >= 0:
		return appendToken(token{symbol: code[:1]}, 1)
	case strings.IndexByte("ymdhsYMDHS", c) >= 0:
		length := len(code) - len(strings.TrimLeft(code, string([]byte{c | 0x20, c &^ 0x20})))
		s.isDate = true
		return appendToken(token{symbol: strings.ToLower(code[:length])}, length)
	}
	return appendToken(token{literal: code[:firstRuneBytes]}, firstRuneBytes)
}

// colorNames lists the names of [Color1] to [Color8].
var colorNames = []string{"black", "white", "red", "green", "blue", "yellow", "magenta", "cyan"}

// hasNumberColor reports whether a number section of f sets a color.
func (f *Format) hasNumberColor() bool {
	return f != nil && slices.ContainsFunc(f.numberSections, func(s section) bool { return s.colorNumber != 0 })
}

// FindNumberColor returns the number N of the [ColorN] that f sets for storedValue, a decimal number, or 0 if it sets
// none.
func (f *Format) FindNumberColor(storedValue string) int {
	if !f.hasNumberColor() {
		return 0
	}
	value, err := strconv.ParseFloat(strings.TrimSpace(storedValue), 64)
	if err != nil {
		return 0
	}
	s, _ := f.selectSection(value)
	return s.colorNumber
}

// FindTextColor returns the number N of the [ColorN] that f sets for a string value, or 0 if it sets none.
func (f *Format) FindTextColor() int {
	switch {
	case f == nil:
		return 0
	case f.textSection != nil:
		return f.textSection.colorNumber
	case len(f.numberSections) == 1 && f.numberSections[0].hasSymbol("general"):
		return f.numberSections[0].colorNumber
	}
	return 0
}

// joinLiterals returns the literal text of s without spaces.
func (s *section) joinLiterals() string {
	var text strings.Builder
	for _, t := range s.tokens {
		text.WriteString(strings.TrimSpace(t.literal))
	}
	return text.String()
}

// isSignShownByColor reports whether value is negative, and its section s differs from the positive section only in
// color.
func (f *Format) isSignShownByColor(s *section, value float64) bool {
	positiveSection, _ := f.selectSection(-value)
	return f.hasNumberColor() && s.joinLiterals() == positiveSection.joinLiterals()
}

// parseBracket applies content, the text of a bracketed token, to s: a currency, a duration, a color or a condition. It
// ignores a locale.
func (s *section) parseBracket(content string) {
	lower := strings.ToLower(content)
	operand := strings.TrimLeft(content, "<>=")
	switch operator := content[:len(content)-len(operand)]; {
	case strings.HasPrefix(content, "$"):
		currency, _, _ := strings.Cut(content[1:], "-")
		s.tokens = append(s.tokens, token{literal: currency})
	case lower != "" && strings.Contains("hms", lower[:1]) && strings.Trim(lower, lower[:1]) == "":
		s.tokens = append(s.tokens, token{symbol: "[" + lower + "]"})
		s.isDate = true
	case strings.HasPrefix(lower, "color"):
		s.colorNumber, _ = strconv.Atoi(strings.TrimSpace(lower[len("color"):])) // an invalid number sets no color
	case slices.Contains(colorNames, lower):
		s.colorNumber = slices.Index(colorNames, lower) + 1
	case operator != "":
		bound, _ := strconv.ParseFloat(strings.TrimSpace(operand), 64)
		s.condition = func(value float64) bool {
			return value < bound && strings.Contains(operator, "<") || value > bound && strings.Contains(operator, ">") ||
				value == bound && strings.Contains(operator, "=")
		}
	}
}

func (s *section) hasSymbol(symbol string) bool { return s.findTokenIndex(symbol) < len(s.tokens) }

// findTokenIndex returns the index of the first token with one of symbols, or len(s.tokens).
func (s *section) findTokenIndex(symbols ...string) int {
	for i, t := range s.tokens {
		if slices.Contains(symbols, t.symbol) {
			return i
		}
	}
	return len(s.tokens)
}

// FormatText returns value, a string, formatted by the text section of f.
func (f *Format) FormatText(value string) string {
	if f == nil || f.textSection == nil {
		return value
	}
	var output strings.Builder
	for _, t := range f.textSection.tokens {
		output.WriteString(t.literal)
		if t.symbol == "@" {
			output.WriteString(value)
			value = ""
		}
	}
	return output.String()
}

// FormatNumber returns storedValue, a decimal number in the notation of the file, formatted by f.
func (f *Format) FormatNumber(storedValue string) string {
	value, err := strconv.ParseFloat(strings.TrimSpace(storedValue), 64)
	if err != nil || math.IsInf(value, 0) || math.IsNaN(value) {
		return storedValue
	}
	if f == nil || len(f.numberSections) == 0 {
		return formatGeneral(value)
	}
	s, needsSign := f.selectSection(value)
	needsSign = needsSign || value < 0 && f.isSignShownByColor(s, value)
	if s.isDate && !needsSign {
		value = math.Abs(value)
	}
	if s.isDate {
		return s.formatDate(value, f.isDate1904)
	}
	output := strings.TrimSpace(s.formatNumber(math.Abs(value)))
	if value < 0 && needsSign && strings.ContainsAny(output, "123456789") {
		return "-" + output
	}
	return output
}

// selectSection returns the section for value. needsSign is false if that section applies only to negative numbers, and
// so contains the sign.
func (f *Format) selectSection(value float64) (s *section, needsSign bool) {
	for i := range f.numberSections {
		s = &f.numberSections[i]
		switch isLast := i == len(f.numberSections)-1; {
		case s.condition != nil:
			if s.condition(value) {
				return s, s.condition(0) || s.condition(math.MaxFloat64)
			}
		case i == 0 && (isLast || value > 0 || value == 0 && len(f.numberSections) == 2):
			return s, true
		case i == 1 && (isLast || value < 0):
			return s, isLast && f.numberSections[0].condition != nil
		case i == 2:
			return s, true
		}
	}
	return &section{tokens: []token{{symbol: "general"}}}, true
}

// roundToSignificantDigits rounds value to 15 significant digits, the precision of a spreadsheet.
func roundToSignificantDigits(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'e', 14, 64), 64)
	return rounded
}

func formatGeneral(value float64) string {
	if size := math.Abs(value); size != 0 && (size < 1e-9 || size >= 1e21) {
		return strconv.FormatFloat(value, 'G', 15, 64)
	}
	if value != math.Trunc(value) {
		value = roundToSignificantDigits(value)
	}
	return strconv.FormatFloat(value, 'f', -1, 64)
}
