// Package samples generates files of any size in each format that webagentd reads, for the stress run and the
// benchmarks. Its output is deterministic.
package samples

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// Question is answered by the sentence from FormatAnswer, which every text sample contains. Their lexical overlap is low, so
// that the ranking model runs if it is installed.
const Question = "how many attempts does a failed job get before its retry budget ends"

// FormatAnswer returns a sentence that contains setting.
func FormatAnswer(setting string) string {
	return "The setting " + setting + " controls the retry budget of a worker."
}

var (
	nouns = strings.Fields(`worker queue journal request reply socket header token session record index table column
		cursor buffer stream file folder lock timer signal process thread client server proxy route cache entry limit budget
		setting option flag field schema backup replica leader follower batch message topic offset deadline certificate`)
	verbs = strings.Fields(`opens closes reads writes moves copies drops keeps checks signs sorts merges splits counts
		renews expires rejects accepts controls resets`)
	conjunctions = strings.Fields("before after unless while because when until once")
)

// proseGenerator generates random English sentences, so that no two parts of a sample are duplicates.
type proseGenerator struct{ random *rand.Rand }

func newProseGenerator(seed int) proseGenerator {
	return proseGenerator{rand.New(rand.NewPCG(uint64(seed), 0))}
}

func (p proseGenerator) pickWord(words []string) string { return words[p.random.IntN(len(words))] }

func (p proseGenerator) generateHeading(n int) string {
	return fmt.Sprintf("Part %d: the %s and its %s", n, p.pickWord(nouns), p.pickWord(nouns))
}

func (p proseGenerator) generateClause() string {
	return fmt.Sprintf("%s %s the %s", p.pickWord(nouns), p.pickWord(verbs), p.pickWord(nouns))
}

func (p proseGenerator) generateSentence() string {
	return fmt.Sprintf("The %s %s a %s.", p.generateClause(), p.pickWord(conjunctions), p.generateClause())
}

func (p proseGenerator) generateParagraph() string {
	return p.generateSentence() + " " + p.generateSentence() + " " + p.generateSentence() + " " + p.generateSentence()
}

// joinGenerated joins generate(n) for each n below count with separator.
func joinGenerated(count int, separator string, generate func(n int) string) string {
	parts := make([]string, count)
	for n := range parts {
		parts[n] = generate(n)
	}
	return strings.Join(parts, separator)
}
