package numfmt

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

func (t token) isDigit() bool { return t.symbol == "0" || t.symbol == "#" || t.symbol == "?" }

func countDigits(tokens []token) (count int) {
	for _, t := range tokens {
		if t.isDigit() {
			count++
		}
	}
	return count
}

// getOutputText returns the literal output of t, which is not a digit placeholder.
func (t token) getOutputText() string {
	if t.symbol == "%" || t.symbol == "/" || t.symbol == "." {
		return t.symbol
	}
	return t.literal
}

// formatNumber formats value, which must not be negative.
func (s *section) formatNumber(value float64) string {
	if index := s.findTokenIndex("general"); index < len(s.tokens) {
		prefix, suffix := formatIntegerPart(s.tokens[:index], "", false), formatIntegerPart(s.tokens[index+1:], "", false)
		return prefix + formatGeneral(value) + suffix
	}
	if index := s.findTokenIndex("/"); index > 0 && index < len(s.tokens) && s.tokens[index-1].isDigit() {
		return s.formatFraction(value, index)
	}
	end := s.findTokenIndex("e+", "e-")
	pointIndex := min(s.findTokenIndex("."), end)
	usesGrouping := false
	for i, t := range s.tokens[:end] {
		switch {
		case t.symbol == "%":
			value *= 100
		case t.symbol != "," || countDigits(s.tokens[:i]) == 0:
		case i < pointIndex && countDigits(s.tokens[i:pointIndex]) > 0:
			usesGrouping = true
		default:
			value /= 1000
		}
	}
	if math.IsInf(value, 0) {
		return formatGeneral(value)
	}
	decimalCount := countDigits(s.tokens[pointIndex:end])
	suffix := ""
	if end < len(s.tokens) {
		value, suffix = s.formatExponent(value, pointIndex, end, decimalCount)
	}
	integer, decimals := splitRounded(value, decimalCount)
	if countDigits(s.tokens) == 0 {
		integer = ""
	}
	integerPart := formatIntegerPart(s.tokens[:pointIndex], integer, usesGrouping)
	fractionalPart := formatFractionalPart(s.tokens[pointIndex:end], decimals)
	return integerPart + fractionalPart + suffix
}

// formatExponent returns the mantissa of value, and the formatted exponent for the tokens from index end.
func (s *section) formatExponent(value float64, pointIndex, end, decimalCount int) (float64, string) {
	power := 0
	step := max(countDigits(s.tokens[:pointIndex]), 1)
	if value != 0 {
		_, exponentText, _ := strings.Cut(strconv.FormatFloat(value, 'e', decimalCount+step-1, 64), "e")
		power, _ = strconv.Atoi(exponentText)
		power -= (power%step + step) % step
	}
	sign := ""
	if power < 0 {
		sign = "-"
	} else if s.tokens[end].symbol == "e+" {
		sign = "+"
	}
	return value / math.Pow10(
		max(power, -323),
	), "E" + sign + formatIntegerPart(s.tokens[end+1:], strconv.Itoa(max(power, -power)), false)
}

// splitRounded returns the digits of value before and after the decimal point, rounded half up to decimalCount digits.
func splitRounded(value float64, decimalCount int) (integer, decimals string) {
	var digits string
	if scaled := value * math.Pow10(decimalCount); scaled < 1e15 {
		digits = strconv.FormatFloat(math.Round(roundToSignificantDigits(scaled)), 'f', 0, 64)
	} else {
		integer, decimals, _ = strings.Cut(strconv.FormatFloat(value, 'f', -1, 64), ".")
		digits = integer + (decimals + strings.Repeat("0", decimalCount))[:decimalCount]
	}
	digits = strings.Repeat("0", max(decimalCount-len(digits), 0)) + digits
	return strings.TrimLeft(digits[:len(digits)-decimalCount], "0"), digits[len(digits)-decimalCount:]
}

// formatIntegerPart fills the digit placeholders in tokens with digits, from the right. The first placeholder receives
// all remaining digits. If usesGrouping is set, it adds thousands separators.
func formatIntegerPart(tokens []token, digits string, usesGrouping bool) string {
	var reversedOutput []string
	digitCount := 0
	firstDigitIndex := slices.IndexFunc(tokens, token.isDigit)
	appendDigit := func(digit string) {
		if usesGrouping && digitCount > 0 && digitCount%3 == 0 {
			reversedOutput = append(reversedOutput, ",")
		}
		reversedOutput = append(reversedOutput, digit)
		digitCount = digitCount + 1
	}
	if firstDigitIndex < 0 {
		reversedOutput = append(reversedOutput, digits)
	}
	for i, t := range slices.Backward(tokens) {
		if !t.isDigit() {
			reversedOutput = append(reversedOutput, t.getOutputText())
			continue
		}
		if digits == "" && t.symbol == "0" {
			appendDigit("0")
		}
		for digits != "" {
			appendDigit(digits[len(digits)-1:])
			digits = digits[:len(digits)-1]
			if i != firstDigitIndex {
				break
			}
		}
	}
	slices.Reverse(reversedOutput)
	return strings.Join(reversedOutput, "")
}

// formatFractionalPart fills the digit placeholders in tokens with digits, from the left. A trailing zero is written
// only for a 0 placeholder.
func formatFractionalPart(tokens []token, digits string) string {
	var output strings.Builder
	for _, t := range tokens {
		if !t.isDigit() {
			output.WriteString(t.getOutputText())
			continue
		}
		if t.symbol == "0" || strings.Trim(digits, "0") != "" {
			output.WriteByte(digits[0])
		}
		digits = digits[1:]
	}
	return output.String()
}

// formatFraction formats value by a code such as "# ?/?" or "0/8", whose slash is token slashIndex.
func (s *section) formatFraction(value float64, slashIndex int) string {
	start := slashIndex
	end := slashIndex + 1
	fixedDenominator := ""
	for start > 0 && s.tokens[start-1].isDigit() {
		start--
	}
	for ; end < len(s.tokens) && (s.tokens[end].isDigit() || strings.ContainsAny(s.tokens[end].literal, "123456789")); end++ {
		fixedDenominator += s.tokens[end].symbol + s.tokens[end].literal
	}
	integer := 0.0
	if countDigits(s.tokens[:start]) > 0 {
		integer, value = math.Modf(value)
	}
	denominator, _ := strconv.ParseFloat(fixedDenominator, 64)
	if denominator < 1 {
		computeError := func(d float64) float64 { return math.Abs(value - math.Round(value*d)/d) }
		denominator = 1
		for d := 2.0; d < math.Pow10(min(len(fixedDenominator), 3)); d++ {
			if computeError(d) < computeError(denominator)-1e-12 {
				denominator = d
			}
		}
	}
	numerator := math.Round(value * denominator)
	suffix := formatIntegerPart(s.tokens[end:], "", false)
	if countDigits(s.tokens[:start]) > 0 && (numerator == 0 || numerator == denominator) {
		wholeNumber := formatIntegerPart(s.tokens[:start], formatGeneral(integer+numerator/denominator), false)
		return strings.TrimSpace(wholeNumber) + suffix
	}
	integerPart := formatIntegerPart(s.tokens[:start], strings.TrimLeft(formatGeneral(integer), "0"), false)
	return integerPart + formatGeneral(numerator) + "/" + formatGeneral(denominator) + suffix
}
