// Package versions finds the version of a library that a question is about, and the version that a page describes.
// Question is the entry point. The package sends no request, and reads a project's dependency files on demand.
package versions

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Version is one to three dot-separated numbers, such as 18 or 3.2.25. The empty string means unknown.
type Version string

// versionExpression matches a Version. Its digit limits exclude DOIs and arXiv IDs.
const versionExpression = `\d{1,4}(?:\.\d{1,3}){0,2}`

func (v Version) parts() []int {
	var parts []int
	for part := range strings.SplitSeq(string(v), ".") {
		n, _ := strconv.Atoi(part)
		parts = append(parts, n)
	}
	return parts
}

func (v Version) precision() int { return strings.Count(string(v), ".") + 1 }

// truncate returns the first n numbers of v.
func (v Version) truncate(n int) Version {
	parts := strings.Split(string(v), ".")
	return Version(strings.Join(parts[:min(n, len(parts))], "."))
}

// compareVersions compares a and b numerically. A missing component is treated as 0.
func compareVersions(a, b Version) int {
	return slices.Compare(append(a.parts(), 0, 0)[:3], append(b.parts(), 0, 0)[:3])
}

// compareSeries compares a and b without their patch numbers, at the lower of their precisions, so that 18 equals every
// 18.x.
func compareSeries(a, b Version) int {
	n := min(a.precision(), b.precision(), 2)
	return compareVersions(a.truncate(n), b.truncate(n))
}

// ExpectedVersion is the range of versions of one library that an answer should describe.
type ExpectedVersion struct {
	Library  string  // the library's spelling in the question
	From, To Version // the inclusive bounds of the range
	File     string  // the project's file that pins it; empty if the question states it

	key    string
	module string // the full name in the project's file
}

// Includes reports whether v is in the range, ignoring patch numbers.
func (expected ExpectedVersion) Includes(v Version) bool {
	return compareSeries(v, expected.From) >= 0 && compareSeries(v, expected.To) <= 0
}

// IsComparison reports whether expected spans several versions that the question states, as in a question about an upgrade.
func (expected ExpectedVersion) IsComparison() bool {
	return expected.File == "" && expected.From != expected.To
}

// String returns the library and its version, such as "Django 3.2".
func (expected ExpectedVersion) String() string {
	switch {
	case expected.From == expected.To:
		return expected.Library + " " + string(expected.From)
	case compareSeries(expected.From, expected.To) == 0:
		return expected.Library + " " + string(expected.To) + ".x"
	}
	return expected.Library + " " + string(expected.From) + " to " + string(expected.To)
}

// normalizeName returns one key for all spellings of name: Node, Node.js and nodejs, or Django and djangoproject.
func normalizeName(name string) string {
	key := strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
	for _, suffix := range []string{"js", "project", "lang", "css"} {
		if stem, found := strings.CutSuffix(key, suffix); found {
			key = cmp.Or(stem, key)
		}
	}
	switch key {
	case "postgres", "psql", "pg":
		return "postgresql"
	case "k8s":
		return "kubernetes"
	case "httpd", "apachehttpserver":
		return "apache"
	}
	return key
}
