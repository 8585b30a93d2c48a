package rank

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"webagentd/internal/text/terms"
)

// An answerType is a type of value that a question expects: a year, a number or a proper name.
type answerType struct {
	questionPattern *regexp.Regexp
	occursIn        func(text string) bool
}

var answerTypes = sync.OnceValue(func() []answerType {
	yearQuestion := regexp.MustCompile(`(?i)^when (?:was|were|did)\b|\b(?:what|which) year\b`)
	numberQuestion := regexp.MustCompile(`(?i)^when (?:was|were|did)\b|\bhow (?:many|much|long|old|big|large|often|far)\b|` +
		`\b(?:what|which) (?:is |was |are |were )?(?:the )?` +
		`(?:year|date|version|port|percent\w*|proportion|number|size|rate|maximum|minimum)\b`)
	return []answerType{
		{yearQuestion, regexp.MustCompile(`\b(?:1\d|20)\d\d\b`).MatchString},
		{numberQuestion, containsNumber},
		{regexp.MustCompile(`(?i)^(?:who|where)\b`), regexp.MustCompile(`[a-z,] [A-Z][a-z]`).MatchString},
	}
})

// findAnswerTypes returns the answer types whose questionPattern matches question.
func findAnswerTypes(question string) []answerType {
	return slices.DeleteFunc(slices.Clone(answerTypes()), func(t answerType) bool {
		return !t.questionPattern.MatchString(question)
	})
}

// containsNumber reports whether text has a number that is neither a citation nor part of a name.
func containsNumber(text string) bool {
	for word := range strings.FieldsSeq(text) {
		word = strings.TrimLeft(word, "(`*$~")
		if word != "" && word[0]-'0' < 10 || numberWords()[word] {
			return true
		}
	}
	return false
}

var numberWords = terms.NewLazySet(`two three four five six seven eight nine ten eleven twelve twenty hundred thousand million`)
