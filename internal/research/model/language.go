package model

import (
	"strings"
	"sync"
	"unicode"
)

// englishWords and nonEnglishWords are stop words for language detection. Both exclude words that are common in the
// other languages or in code, such as "a", "in", "do", "die", "del", "os" and "com".
var (
	englishWords = newLazyWordSet(`the of and or to how what why when where which who does did are was were can should would will
		with without from for that this it its my your not into between have has be there you using use get`)
	nonEnglishWords = newLazyWordSet(
		`der das dem ein eine einen einem einer ich wie warum wann welche welcher welches ist sind nicht
		und oder mit von für kann wird werden bei beim auf aus zu zum zur nach ohne mein meine sich wenn gibt macht
		le les une des du je est sont pas avec pour dans sur quel quelle quels quelles pourquoi quoi que qui peut
		faire mon entre sans aux ce cette de la el los las una cómo como qué cuál cual por para puedo hacer usar
		cuando cuándo al um uma não qual posso fazer em dos na ao il gli della di che cosa perché sono
		si nel è het een hoe wat waarom ik niet van voor jak czy się nie jest dla co jaki hur och att jag vad
		hvordan jeg og ikke hvad hva nasıl nedir bir için ile ve bagaimana cara apa yang untuk dengan dan
		cách làm của không và miten kuinka mikä hogyan egy cum`,
	)
)

// IsEnglish reports whether text is English, which the default model requires. Text without stop words, such as a list
// of identifiers, counts as English.
func IsEnglish(text string) bool {
	var englishCount, nonEnglishCount int
	for field := range strings.FieldsSeq(text) {
		word := strings.ToLower(strings.TrimFunc(field, isSentencePunctuation))
		switch {
		case strings.ContainsFunc(word, isOtherScript):
			nonEnglishCount += 2
		case nonEnglishWords()[word] || strings.ContainsFunc(word, isAccented):
			nonEnglishCount++
		case englishWords()[word]:
			englishCount++
		}
	}
	return nonEnglishCount == 0 || englishCount > nonEnglishCount
}

func newLazyWordSet(list string) func() map[string]bool {
	return sync.OnceValue(func() map[string]bool {
		set := map[string]bool{}
		for word := range strings.FieldsSeq(list) {
			set[word] = true
		}
		return set
	})
}

func isSentencePunctuation(r rune) bool { return strings.ContainsRune("¿¡?!,.:;", r) }
func isAccented(r rune) bool            { return r > unicode.MaxASCII && unicode.In(r, unicode.Latin, unicode.Mn) }
func isOtherScript(r rune) bool         { return unicode.IsLetter(r) && !unicode.Is(unicode.Latin, r) }
