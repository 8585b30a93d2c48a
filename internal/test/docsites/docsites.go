// Package docsites serves documentation from Debian's packages behind a plain BM25 search, with questions whose
// answers are known. The ranking is fitted, measured and tested on them.
package docsites

import (
	"bytes"
	"embed"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// A Package is a documentation site in a Debian package.
type Package struct {
	Site, Name string
	Dir        string // the path relative to usr/share/doc
}

// Packages lists the sites that have questions.
var Packages = []Package{
	{"python", "python3.11-doc", "python3.11/html"},
	{"postgres", "postgresql-doc-15", "postgresql-doc-15/html"},
	{"git", "git-doc", "git-doc"},
	{"sqlite", "sqlite3-doc", "sqlite3"},
	{"cmake", "cmake-doc", "cmake-data/html"},
	{"flask", "python-flask-doc", "python-flask-doc/html"},
	{"django", "python-django-doc", "python-django-doc/html"},
	{"node", "nodejs-doc", "nodejs/api"},
	{"apache", "apache2-doc", "apache2-doc/manual/en"},
	{"pytest", "python-pytest-doc", "python-pytest-doc/html"},
	{"postfix", "postfix-doc", "postfix/html"},
	{"celery", "python-celery-doc", "python-celery-doc/html"},
}

// A Question was written by a language model, and is model-labelled.
type Question struct {
	ID       string
	Set      string // the Package.Site that the question is about
	Kind     string
	Question string
	Gold     []string // the answer strings, of which one suffices; empty if the site has no answer
	// Terms are guessed names, and Rewording restates the question without them. Both were written from the question
	// alone, without the pages or Gold.
	Terms     []string
	Rewording string
}

//go:embed questions/*.jsonl
var questionFiles embed.FS

// LoadQuestions reads the file questions/<name>.jsonl. The sets "first" and "second" cover six sites each, and "pages"
// covers single pages of them.
func LoadQuestions(t testkit.T, name string) []Question {
	lines, err := questionFiles.ReadFile("questions/" + name + ".jsonl")
	testkit.RequireNoError(t, err)
	return DecodeLines[Question](t, lines)
}

// DecodeLines decodes each line of lines as a JSON value of type T.
func DecodeLines[T any](t testkit.T, lines []byte) (values []T) {
	for line := range bytes.Lines(lines) {
		var value T
		testkit.RequireNoError(t, json.Unmarshal(line, &value))
		values = append(values, value)
	}
	return values
}

// IsUnanswerable reports whether the site has no answer.
func (q Question) IsUnanswerable() bool { return len(q.Gold) == 0 }

// IsAnsweredBy reports whether the Markdown text contains a gold string, ignoring markup, spacing and case.
func (q Question) IsAnsweredBy(text string) bool { return q.NewGoldMatcher()(NormalizeMarkdown(text)) }

// NewGoldMatcher returns a predicate that reports whether a result of NormalizeMarkdown contains one of q.Gold.
func (q Question) NewGoldMatcher() func(normalized string) bool {
	var patterns []string
	for _, gold := range q.Gold {
		patterns = append(patterns, normalizeText(gold))
	}
	return func(normalized string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool { return strings.Contains(normalized, pattern) })
	}
}

// NormalizeMarkdown returns the normalized text, followed by a copy without link targets if it has links.
func NormalizeMarkdown(text string) string {
	normalized := normalizeText(text)
	if strings.Contains(text, "](") {
		normalized += " " + normalizeText(linkTargetPattern.ReplaceAllString(text, "]"))
	}
	return normalized
}

var (
	linkTargetPattern  = regexp.MustCompile(`\]\((?:\\.|[^\s()\\]|\([^\s()]*\))*(?:\s+"[^"\n]*")?\)`)
	typographyReplacer = strings.NewReplacer("‘", "'", "’", "'", "“", `"`, "”", `"`, "‐", "-", "‑", "-", "–", "-", "—",
		"-", "−", "-")
)

// normalizeText lowercases text, and removes the white space, markup and typography that conversion to Markdown may
// change.
func normalizeText(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) || strings.ContainsRune("`*_\\|#>[]¶", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, typographyReplacer.Replace(norm.NFKC.String(text)))
}

// JoinFindings returns the text of reply's findings, without their citations.
func JoinFindings(reply *api.ExploreReply) string {
	var texts []string
	for _, finding := range reply.Findings {
		texts = append(texts, finding.Text)
	}
	return strings.Join(texts, "\n")
}
