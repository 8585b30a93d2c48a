package model

import (
	"slices"
	"strings"
	"testing"
)

func newTinyTokenizer(lowercase bool) *tokenizer {
	return newTokenizer(vocabulary{strings.ReplaceAll(tinyPieces, " ", "\n"), lowercase, lowercase})
}

func formatTokens(ids []int32) string {
	var pieces []string
	for _, id := range ids {
		pieces = append(pieces, strings.Fields(tinyPieces)[id])
	}
	return strings.Join(pieces, " ")
}

func TestTokenizerEncodesText(t *testing.T) {
	for text, expected := range map[string]string{
		"The CAT\tsat.":           "the cat sat .",
		"abcd abab":               "ab ##cd ab ##a ##b",
		"abc a":                   "[UNK] a",
		"cát ca\u0301t c\u200bat": "cat cat cat",
		"a東b$c\u00a0d":            "a [UNK] b [UNK] c d",
		"a [SEP] b":               "a [UNK] [UNK] [UNK] b",
		"a\xffb\x00":              "ab",
		strings.Repeat("a", 101):  "[UNK]",
	} {
		if actual := formatTokens(newTinyTokenizer(true).appendTokens(nil, text, 200)); actual != expected {
			t.Errorf("%q: got %s, expected %s", text, actual, expected)
		}
	}
	if actual := formatTokens(newTinyTokenizer(false).appendTokens(nil, "Cat cát cat", 9)); actual != "[UNK] [UNK] cat" {
		t.Errorf("a cased model got %s", actual)
	}
}

func TestEncodeTruncatesAndKeepsSpecialTokens(t *testing.T) {
	if actual := formatTokens(newTinyTokenizer(true).encode(strings.Repeat("a ", 99), 5)); actual != "[CLS] a a a [SEP]" {
		t.Errorf("got %s", actual)
	}
}

func FuzzTokens(f *testing.F) {
	f.Add("The cát sat? abcd 東 \xff", uint8(3))
	words := newTinyTokenizer(true)
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		allIDs := words.appendTokens(nil, text, 1<<30)
		if truncated := words.appendTokens(
			nil,
			text,
			int(limit),
		); !slices.Equal(
			truncated,
			allIDs[:min(len(allIDs), int(limit))],
		) {
			t.Errorf("cut at %d: %v of %v", limit, truncated, allIDs)
		}
		if slices.Contains(allIDs, words.startID) || slices.Contains(allIDs, words.separatorID) {
			t.Errorf("text forged a boundary: %v", allIDs)
		}
	})
}

func TestIsEnglish(t *testing.T) {
	for expected, texts := range map[bool][]string{
		true: {
			"how do I undo my last commit?", "kubectl kustomize configmap", "ECONNRESET fs.cp os.Exit", "",
			"how to use de-DE with Intl", "what is the résumé template in LaTeX", "how to convert 東京 to bytes with iconv",
			"python del vs pop", "es modules in node", "ls -la output", "perl die exit code",
		},
		false: {
			"Wie kann ich den letzten Commit rückgängig machen?", "comment annuler le dernier commit", "¿cómo deshacer un commit?",
			"como desfazer o commit", "как отменить commit в git", "git 如何撤销提交", "gitのコミットを取り消す", "hoe maak ik een commit ongedaan",
			"jak cofnąć commit", "come annullare il commit", "bagaimana cara membatalkan commit",
		},
	} {
		for _, text := range texts {
			if IsEnglish(text) != expected {
				t.Errorf("%q: got %v", text, !expected)
			}
		}
	}
}
