package numfmt

import (
	"fmt"
	"strconv"
	"strings"
)

// maxListNumber is the largest number that is written in a non-decimal format.
const maxListNumber = 9999

// maxLetterRepeats is the maximum number of repetitions of a letter in a label. After z, the labels are aa, bb and so
// on.
const maxLetterRepeats = 30

// alphabets lists the labels of items 1, 2, 3 and so on, by format.
var alphabets = map[string]string{
	"lowerLetter":     "abcdefghijklmnopqrstuvwxyz",
	"upperLetter":     "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
	"russianLower":    "абвгдежзиклмнопрстуфхцчшщыэюя",
	"russianUpper":    "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
	"α, β, γ, ...":    "αβγδεζηθικλμνξοπρστυφχψω",
	"Α, Β, Γ, ...":    "ΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ",
	"chicago":         "*†‡§",
	"hebrew2":         "אבגדהוזחטיכלמנסעפצקרשת",
	"arabicAlpha":     "أبتثجحخدذرزسشصضطظعغفقكلمنهوي",
	"arabicAbjad":     "أبجدهوزحطيكلمنسعفصقرشتثخذضظغ",
	"thaiLetters":     "กขคงจฉชซฌญฎฏฐฑฒณดตถทธนบปผฝพฟภมยรลวศษสหฬอฮ",
	"hindiVowels":     "कखगघङचछजझञटठडढणतथदधनऩपफबभमयरऱलळऴवशषसह",
	"hindiConsonants": "अआइईउऊऋऌऍऎएऐऑऒओऔ",
}

// labelSequences lists the labels of items 1, 2, 3 and so on, by format. Further items have decimal numbers.
var labelSequences = map[string]string{
	"decimalEnclosedCircle":        "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
	"decimalEnclosedCircleChinese": "①②③④⑤⑥⑦⑧⑨⑩",
	"decimalEnclosedParen":         "⑴⑵⑶⑷⑸⑹⑺⑻⑼⑽⑾⑿⒀⒁⒂⒃⒄⒅⒆⒇",
	"decimalEnclosedFullstop":      "⒈⒉⒊⒋⒌⒍⒎⒏⒐⒑⒒⒓⒔⒕⒖⒗⒘⒙⒚⒛",
	"ideographEnclosedCircle":      "㈠㈡㈢㈣㈤㈥㈦㈧㈨㈩",
	"ideographTraditional":         "甲乙丙丁戊己庚辛壬癸",
	"ideographZodiac":              "子丑寅卯辰巳午未申酉戌亥",
	"aiueo":                        "ｱｲｳｴｵｶｷｸｹｺｻｼｽｾｿﾀﾁﾂﾃﾄﾅﾆﾇﾈﾉﾊﾋﾌﾍﾎﾏﾐﾑﾒﾓﾔﾕﾖﾗﾘﾙﾚﾛﾜｦﾝ",
	"aiueoFullWidth":               "アイウエオカキクケコサシスセソタチツテトナニヌネノハヒフヘホマミムメモヤユヨラリルレロワヲン",
	"iroha":                        "ｲﾛﾊﾆﾎﾍﾄﾁﾘﾇﾙｦﾜｶﾖﾀﾚｿﾂﾈﾅﾗﾑｳヰﾉｵｸﾔﾏｹﾌｺｴﾃｱｻｷﾕﾒﾐｼヱﾋﾓｾｽﾝ",
	"irohaFullWidth":               "イロハニホヘトチリヌルヲワカヨタレソツネナラムウヰノオクヤマケフコエテアサキユメミシヱヒモセスン",
	"ganada":                       "가나다라마바사아자차카타파하",
	"chosung":                      "ㄱㄴㄷㄹㅁㅂㅅㅇㅈㅊㅋㅌㅍㅎ",
}

// numberWords lists the labels of the first items, separated by spaces, by format. Further items have decimal numbers.
var numberWords = map[string]string{
	"koreanLegal":        "하나 둘 셋 넷 다섯 여섯 일곱 여덟 아홉 열",
	"thaiCounting":       "หนึ่ง สอง สาม สี่ ห้า หก เจ็ด แปด เก้า สิบ",
	"vietnameseCounting": "một hai ba bốn năm sáu bảy tám chín mười",
	"hindiCounting":      "एक दो तीन चार पाँच छः सात आठ नौ दस",
}

// positionalDigits lists the digits from 0 to 9, by format.
var positionalDigits = map[string]string{
	"decimalFullWidth":           "０１２３４５６７８９",
	"decimalFullWidth2":          "０１２３４５６７８９",
	"ideographDigital":           "〇一二三四五六七八九",
	"japaneseDigitalTenThousand": "〇一二三四五六七八九",
	"taiwaneseDigital":           "○一二三四五六七八九",
	"koreanDigital":              "영일이삼사오육칠팔구",
	"koreanDigital2":             "零一二三四五六七八九",
	"hindiNumbers":               "०१२३४५६७८९",
	"thaiNumbers":                "๐๑๒๓๔๕๖๗๘๙",
}

// countingSystem is a numeral system that writes each digit with its unit, as in 二十一.
type countingSystem struct {
	digits string // the characters for 0 to 9
	units  string // the characters for 10, 100 and 1000
	// omitsOne is set if the digit 1 before a unit and all zeros are omitted. Otherwise zeros between digits are
	// written.
	omitsOne bool
	// omitsLeadingTen is set if the digit 1 is omitted in the numbers from 10 to 19.
	omitsLeadingTen bool
}

var chineseCounting = countingSystem{digits: "零一二三四五六七八九", units: "十百千", omitsLeadingTen: true}

var countingSystems = map[string]countingSystem{
	"chineseCounting":           chineseCounting,
	"chineseCountingThousand":   chineseCounting,
	"taiwaneseCounting":         chineseCounting,
	"taiwaneseCountingThousand": chineseCounting,
	"chineseLegalSimplified":    {digits: "零壹贰叁肆伍陆柒捌玖", units: "拾佰仟"},
	"ideographLegalTraditional": {digits: "零壹貳參肆伍陸柒捌玖", units: "拾佰仟"},
	"japaneseCounting":          {digits: "〇一二三四五六七八九", units: "十百千", omitsOne: true},
	"japaneseLegal":             {digits: "〇壱弐参四伍六七八九", units: "拾百阡"},
	"koreanCounting":            {digits: "영일이삼사오육칠팔구", units: "십백천", omitsOne: true},
}

// FormatListNumber returns the label of list item number in format, which is a value of ST_NumberFormat (ECMA-376,
// part 1, 17.18.59) or a custom format of Word. An unknown format gives decimal digits.
func FormatListNumber(number int, format string) string {
	decimal := strconv.Itoa(number)
	if number < 0 || number > maxListNumber {
		return decimal
	}
	if digits := []rune(positionalDigits[format]); len(digits) > 0 {
		return strings.Map(func(digit rune) rune { return digits[digit-'0'] }, decimal)
	}
	firstLabel, _, _ := strings.Cut(format, ",")
	if strings.HasPrefix(firstLabel, "0") && len(firstLabel) < 10 { // a zero-padded format such as "001, 002, 003, ..."
		return fmt.Sprintf("%0*d", len(firstLabel), number)
	}
	if format == "decimalZero" {
		return fmt.Sprintf("%02d", number)
	}
	if number == 0 {
		return decimal
	}
	if letters := []rune(alphabets[format]); number <= maxLetterRepeats*len(letters) {
		return strings.Repeat(string(letters[(number-1)%len(letters)]), (number-1)/len(letters)+1)
	}
	if labels := []rune(labelSequences[format]); number <= len(labels) {
		return string(labels[number-1])
	}
	if words := strings.Fields(numberWords[format]); number <= len(words) {
		return words[number-1]
	}
	if system, ok := countingSystems[format]; ok {
		return system.formatNumeral(decimal)
	}
	switch {
	case format == "lowerRoman" && number <= maxRomanNumber:
		return FormatRoman(number)
	case format == "upperRoman" && number <= maxRomanNumber:
		return strings.ToUpper(FormatRoman(number))
	case format == "ideographZodiacTraditional":
		stems, branches := []rune(labelSequences["ideographTraditional"]), []rune(labelSequences["ideographZodiac"])
		return string(stems[(number-1)%len(stems)]) + string(branches[(number-1)%len(branches)])
	case format == "hebrew1" && number < 500:
		return formatHebrew(number)
	case format == "ordinal":
		return decimal + getOrdinalSuffix(number)
	case (format == "cardinalText" || format == "ordinalText") && number < 1000:
		words := formatEnglishWords(number, format == "ordinalText")
		return strings.ToUpper(words[:1]) + words[1:]
	case format == "hex":
		return fmt.Sprintf("%X", number)
	case format == "numberInDash":
		return "- " + decimal + " -"
	case format == "none":
		return ""
	}
	return decimal
}

func (s countingSystem) formatNumeral(decimal string) string {
	digits := []rune(s.digits)
	units := []rune(s.units)
	var label strings.Builder
	for i, digit := range decimal {
		power := len(decimal) - 1 - i
		if digit == '0' {
			continue
		}
		if i > 0 && decimal[i-1] == '0' && !s.omitsOne {
			label.WriteRune(digits[0])
		}
		if digit != '1' || power == 0 || !s.omitsOne && (!s.omitsLeadingTen || len(decimal) != 2) {
			label.WriteRune(digits[digit-'0'])
		}
		if power > 0 {
			label.WriteRune(units[power-1])
		}
	}
	return label.String()
}

// formatHebrew returns number, which must be below 500, as a Hebrew numeral.
func formatHebrew(number int) (numeral string) {
	tens := []rune("יכלמנסעפצ")
	ones := []rune("אבגדהוזחט")
	if number >= 100 {
		return string([]rune("קרשת")[number/100-1]) + formatHebrew(number%100)
	}
	if number == 15 || number == 16 { // these numbers are written as 9+6 and 9+7
		return string(ones[8]) + string(ones[number-10])
	}
	if number >= 10 {
		numeral = string(tens[number/10-1])
	}
	if number%10 > 0 {
		numeral += string(ones[number%10-1])
	}
	return numeral
}

func getOrdinalSuffix(number int) string {
	if lastDigit := number % 10; lastDigit >= 1 && lastDigit <= 3 && number/10%10 != 1 {
		return [...]string{"st", "nd", "rd"}[lastDigit-1]
	}
	return "th"
}

// formatEnglishWords returns number, from 1 to 999, in English words. It returns the ordinal if isOrdinal is set.
func formatEnglishWords(number int, isOrdinal bool) string {
	words := strings.Fields("one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen " +
		"sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety")
	switch {
	case number > 100 && number%100 > 0:
		return words[number/100-1] + " hundred " + formatEnglishWords(number%100, isOrdinal)
	case number >= 100 && isOrdinal:
		return words[number/100-1] + " hundredth"
	case number >= 100:
		return words[number/100-1] + " hundred"
	}
	index := number - 1
	if number >= 20 {
		index = 17 + number/10
		if number%10 > 0 {
			return words[index] + "-" + formatEnglishWords(number%10, isOrdinal)
		}
	}
	irregularOrdinals := map[int]string{1: "first", 2: "second", 3: "third", 5: "fifth", 8: "eighth", 9: "ninth", 12: "twelfth"}
	switch stem, endsInY := strings.CutSuffix(words[index], "y"); {
	case !isOrdinal:
		return words[index]
	case irregularOrdinals[number] != "":
		return irregularOrdinals[number]
	case endsInY:
		return stem + "ieth"
	}
	return words[index] + "th"
}
