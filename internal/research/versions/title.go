package versions

import (
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
)

// A parsedTitle is the library and the version in a page's HTML title.
type parsedTitle struct {
	// manualVersion is the version in a title such as "Settings | Django 4.2 documentation".
	manualVersion Version
	// libraryKeys has the normalized name of the manual or of the site. The subject may name other libraries.
	libraryKeys []string
	// subjectMentions are the versions in the subject: the rest of the title, which names the page.
	subjectMentions []versionMention
}

const manualExpression = `(?:api |reference |user )?(?:documentation|docs|manual|reference)`

var (
	separatorPattern = textutil.LazyRegexp(` [|·•–—:»-]+ |: `)
	manualPattern    = textutil.LazyRegexp(`(?i)^(?:the )?(.*?)(?:` +
		` v?(` + versionExpression + `)(?:\.x|[.a-z+-][\w.+-]*)? ` + manualExpression + `|` + // Django 4.2 documentation
		`(?: ` + manualExpression + `,? \(?v?| version | v)(` + versionExpression + `)(?:\.x)?\)?|` + // Flask Documentation (3.0.x)
		` ` + manualExpression + `)$`)
)

func parseTitle(text string) parsedTitle {
	parts := separatorPattern().Split(text, -1)
	var t parsedTitle
	for i, part := range slices.Backward(parts) {
		if match := manualPattern().FindStringSubmatch(part); match != nil && (i > 0 || len(parts) == 1 || match[2] != "") {
			t.manualVersion = Version(match[2] + match[3])
			t.libraryKeys = []string{normalizeName(match[1])}
			t.subjectMentions = parseMentions(strings.Join(slices.Delete(parts, i, i+1), " and "))
			return t
		}
	}
	t.subjectMentions = parseMentions(text)
	if len(parts) > 1 {
		site := parts[len(parts)-1]
		if strings.EqualFold(parts[1], "documentation") { // PostgreSQL: Documentation: 15: ...
			site = parts[0]
		}
		if site != "Rust" { // every rustdoc title ends in "Rust"
			t.libraryKeys = []string{normalizeName(site)}
		}
	}
	return t
}

// parseMentions returns the versions that text mentions. Most titles have no digit, and are not parsed.
func parseMentions(text string) []versionMention {
	if !strings.ContainsAny(text, "0123456789") {
		return nil
	}
	return NewQuestion(text, "").mentions
}

// listSubjectVersions returns the versions that follow the library with key in the subject, as in "Django 4.2 release notes".
func (t parsedTitle) listSubjectVersions(key string) (versions []Version) {
	for _, m := range t.subjectMentions {
		if m.followsName(key) {
			versions = append(versions, m.version)
		}
	}
	return versions
}

// listSubjectLibraryKeys returns the normalized names in the subject that a version follows.
func (t parsedTitle) listSubjectLibraryKeys() (keys []string) {
	for _, m := range t.subjectMentions {
		for _, n := range m.precedingNames {
			keys = append(keys, n.key)
		}
	}
	return keys
}
