package numfmt

import "strings"

const maxRomanNumber = 3999

// FormatRoman returns number, which must be from 1 to 3999, in lowercase Roman numerals.
func FormatRoman(number int) string {
	formatDigit := func(value int, one, five, ten string) string {
		return [...]string{
			"", one, one + one, one + one + one, one + five, five, five + one, five + one + one, five + one + one + one, one + ten,
		}[value%10]
	}
	thousands := strings.Repeat("m", number/1000)
	hundreds := formatDigit(number/100, "c", "d", "m")
	return thousands + hundreds + formatDigit(number/10, "x", "l", "c") + formatDigit(number, "i", "v", "x")
}
