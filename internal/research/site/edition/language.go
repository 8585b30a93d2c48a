package edition

import (
	"strings"
	"unicode"

	"webagentd/internal/text/terms"
)

// scriptLanguages maps a Unicode script to its most common language. Hiragana and Katakana precede Han, because
// Japanese text also contains Han characters.
var scriptLanguages = []struct {
	script   *unicode.RangeTable
	language string
}{
	{unicode.Hiragana, "ja"}, {unicode.Katakana, "ja"}, {unicode.Hangul, "ko"}, {unicode.Han, "zh"},
	{unicode.Cyrillic, "ru"}, {unicode.Greek, "el"}, {unicode.Arabic, "ar"}, {unicode.Hebrew, "he"},
	{unicode.Thai, "th"}, {unicode.Devanagari, "hi"},
}

// functionWords lists the frequent function words of each language. English is first, because DetectLanguage resolves a
// tie by order.
var functionWords = []struct {
	language string
	words    func() map[string]bool
}{
	{"", terms.NewLazySet(`how what why which where when the is are do does can i a an to of in for with and my it on`)},
	{"de", terms.NewLazySet(`wie was warum welche welcher wo wann der die das den dem ist sind kann ich man ein eine einen mit
		für und von nicht bei`)},
	{"fr", terms.NewLazySet(`comment quoi pourquoi quel quelle où que le la les est sont je un une des du de dans avec pour et
		pas sur ce`)},
	{"es", terms.NewLazySet(`cómo como qué cuál dónde el la los las es son puedo se un una del de en con para y por que`)},
	{"pt", terms.NewLazySet(`como qual onde o os as é são posso eu um uma do da de em no na com para e não que`)},
	{"it", terms.NewLazySet(`come cosa perché quale dove il lo la gli è sono posso si un una del della di con per e non che`)},
	{"nl", terms.NewLazySet(`hoe wat waarom welke waar het de een zijn kan ik van met voor en niet`)},
	{"pl", terms.NewLazySet(`jak co dlaczego który gdzie jest są mogę się w z na dla nie czy`)},
	{"tr", terms.NewLazySet(`nasıl nedir neden hangi nerede bir ve için ile bu mi mı`)},
}

// minFunctionWords is the minimum number of function words that DetectLanguage requires to select a language.
const minFunctionWords = 2

// DetectLanguage returns the language tag of question, or "" if it is English or cannot be determined.
func DetectLanguage(question string) string {
	if strings.ContainsAny(question, "іїєґ") {
		return "uk"
	}
	for _, entry := range scriptLanguages {
		if strings.ContainsFunc(question, func(r rune) bool { return unicode.Is(entry.script, r) }) {
			return entry.language
		}
	}
	words := strings.Fields(strings.ToLower(question))
	language := ""
	maxCount := minFunctionWords - 1
	for _, entry := range functionWords {
		count := 0
		for _, word := range words {
			if entry.words()[strings.Trim(word, "¿?!,.:")] {
				count++
			}
		}
		if count > maxCount {
			language = entry.language
			maxCount = count
		}
	}
	return language
}
