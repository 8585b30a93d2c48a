package office

import (
	"cmp"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

var (
	// rubyFieldPattern matches the reading and the base text in an instruction such as EQ \o\ad(\s\up 9(reading),base).
	rubyFieldPattern = textutil.LazyRegexp(`(?i)\\o(?:\s*\\a\w)?\s*\(\s*\\s\s*\\(?:up|do)\s*-?\d+\s*\((.*)\)\s*[,;](.*)\)`)
	// overlineFieldPattern matches the text in an instruction such as EQ \x \to(RESET).
	overlineFieldPattern = textutil.LazyRegexp(`(?i)^\s*\\x\s*\\to\s*\(([^()\\]+)\)\s*$`)
	// fractionFieldPattern matches the numerator and the denominator in an instruction such as EQ \f(1,4).
	fractionFieldPattern = textutil.LazyRegexp(`(?i)^\s*\\f\s*\(([^(),;\\]+)[,;]([^(),;\\]+)\)\s*$`)
)

// evaluateInstruction returns the text that Word displays for a field that has instruction and no stored result: a
// number, a symbol, the label of a button, ruby text or an equation. It returns "" for any other field. runFont is the
// font of the field. A number field increments its counter.
func (p *paragraphReader) evaluateInstruction(instruction, runFont string) string {
	name, arguments, _ := strings.Cut(strings.TrimSpace(instruction), " ")
	switch name = strings.ToUpper(name); name {
	case "LISTNUM":
		return p.generateListNumber(arguments)
	case "AUTONUM", "AUTONUMLGL", "AUTONUMOUT":
		return p.generateParagraphNumber(name, arguments)
	case "SYMBOL":
		return formatSymbolField(arguments, runFont)
	case "MACROBUTTON", "GOTOBUTTON":
		_, label, _ := strings.Cut(strings.TrimSpace(arguments), " ")
		return label
	case "EQ":
		return formatEquationField(arguments)
	}
	return ""
}

// formatEquationField returns the text of an EQ field with arguments. For unsupported switches, it returns their source.
func formatEquationField(arguments string) string {
	if match := rubyFieldPattern().FindStringSubmatch(arguments); match != nil {
		return cmp.Or(formatRubyFraction(match[1], match[2]), match[2]+"("+match[1]+")")
	}
	if match := fractionFieldPattern().FindStringSubmatch(arguments); match != nil {
		return " " + formatFractionTerm(match[1]) + "/" + formatFractionTerm(match[2])
	}
	if match := overlineFieldPattern().FindStringSubmatch(arguments); match != nil {
		return markdown.OverlineOpener + match[1] + markdown.OverlineCloser
	}
	return "[equation: " + strings.TrimSpace(arguments) + "]"
}

// formatFractionTerm returns term, a numerator or a denominator, in parentheses if it contains an operator.
func formatFractionTerm(term string) string {
	term = strings.TrimSpace(term)
	if strings.ContainsAny(term, " +-−*×/") {
		return "(" + term + ")"
	}
	return term
}

// formatRubyFraction returns annotation and base as a fraction with a leading space if both are integers, or else "".
func formatRubyFraction(annotation, base string) string {
	if annotation == "" || base == "" || strings.Trim(annotation+base, "0123456789") != "" {
		return ""
	}
	return " " + annotation + "/" + base
}
