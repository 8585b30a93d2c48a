package versions

import (
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/terms"
)

// maxNameWords is the maximum word count of a library name, such as "Django REST framework".
const maxNameWords = 3

// Question is the library names and the versions in a question. It is not safe for concurrent use.
type Question struct {
	text           string
	names          []libraryName    // each sequence of words that may name a library, longest first
	mentions       []versionMention // in the order of the question
	project        *project         // nil without a working directory
	isAboutChanges bool
}

type libraryName struct{ text, key string }

// A versionMention is a version in the question.
type versionMention struct {
	version        Version
	precedingNames []libraryName // nil if it follows a preposition such as "in"
}

func (m versionMention) followsName(key string) bool {
	return slices.ContainsFunc(m.precedingNames, func(n libraryName) bool { return n.key == key })
}

var (
	wordPattern  = textutil.LazyRegexp(`[\pL\d@][\pL\d.+#@/_=-]*`)
	rangePattern = textutil.LazyRegexp(`(\d) ?(?:\.{2,3}|[-=]>|→) ?(v?\d)`)
	// joinedPattern matches a name that is joined to its version, as in react@18, Django==3.2 and python3.11.
	joinedPattern    = textutil.LazyRegexp(`^(@?\pL[\pL./_-]*?)(?:@|==|-)?(v?` + versionExpression + `(?:\.x)?)$`)
	versionPattern   = textutil.LazyRegexp(`^(?i)(v?)(` + versionExpression + `)(\.x)?\+?$`)
	changelogPattern = textutil.LazyRegexp(
		`(?i)\b(?:chang(?:e[sd]?|elog)|releases?|released|new|differences?|breaking|fix(?:e[sd])?|upgrad\w+|updat\w+|bump\w*)\b`,
	)

	versionPrepositions = terms.NewLazySet(
		`in on with for from to since between and or vs versus under until before after than through of`,
	)
	locativePrepositions = terms.NewLazySet(`in on under since`)
	unitWords            = terms.NewLazySet(
		`ns ms s sec secs second seconds minute minutes min hour hours day days week weeks month months year years
		b kb mb gb tb kib mib gib byte bytes bit bits k m thousand million billion times percent px rem rows columns items
		instances replicas nodes workers threads cores connections requests decimal decimals digits characters ways different`,
	)
)

// NewQuestion parses text. dir is the working directory whose dependency files apply, or "".
func NewQuestion(text, dir string) *Question {
	q := &Question{text: text, isAboutChanges: changelogPattern().MatchString(text)}
	if dir != "" {
		q.project = &project{workingDir: dir}
	}
	words := splitWords(text)
	for i, word := range words {
		q.names = append(q.names, listNamesAtEnd(words[:i+1])...)
		parts := versionPattern().FindStringSubmatch(word)
		rest := words[i+1:]
		if parts == nil || len(rest) > 0 && unitWords()[strings.ToLower(rest[0])] {
			continue
		}
		startsRange := q.isAboutChanges && len(rest) > 1 && versionPrepositions()[rest[0]] &&
			versionPattern().MatchString(rest[1]) // "from 17 to 18"
		q.addMention(words[:i], Version(parts[2]), parts[1]+parts[3] != "" || startsRange)
	}
	slices.SortStableFunc(q.names, func(a, b libraryName) int { return len(b.key) - len(a.key) })
	return q
}

func splitWords(text string) (words []string) {
	for _, word := range wordPattern().FindAllString(rangePattern().ReplaceAllString(text, "$1 to $2"), -1) {
		word = strings.TrimRight(word, ".-/=")
		parts := joinedPattern().FindStringSubmatch(word)
		// Digits are part of the name unless they follow ".", "@" or "=", as in utf8 and s3.
		if parts != nil && !versionPattern().MatchString(word) && strings.ContainsAny(word[len(parts[1]):], "@=.") {
			words = append(words, parts[1], parts[2])
		} else {
			words = append(words, word)
		}
	}
	return words
}

// listNamesAtEnd returns each suffix of words, up to maxNameWords long, that may be a library name.
func listNamesAtEnd(words []string) (names []libraryName) {
	for start := len(words) - 1; start >= max(0, len(words)-maxNameWords); start-- {
		word := words[start]
		if versionPattern().MatchString(word) || versionPrepositions()[strings.ToLower(word)] {
			break
		}
		text := strings.Join(words[start:], " ")
		if key := normalizeName(text); key != "" && !terms.IsStopWord(key) {
			names = append(names, libraryName{text, key})
		}
	}
	return names
}

// addMention appends version to q.mentions if the preceding words in before identify it as a version. isExplicit is
// true if its syntax does, as in v18 and 18.x.
func (q *Question) addMention(before []string, version Version, isExplicit bool) {
	if n := len(before); n > 0 && slices.Contains([]string{"version", "versions", "release"}, strings.ToLower(before[n-1])) {
		before = before[:n-1]
		isExplicit = true
	}
	hasDot := version.precision() > 1
	if !isExplicit && !hasDot && len(version) > 2 { // an HTTP status, a port or a year
		return
	}
	m := versionMention{version, listNamesAtEnd(before)}
	isChangeWord := func(n libraryName) bool { return changelogPattern().MatchString(n.key) }
	if slices.ContainsFunc(m.precedingNames, isChangeWord) { // as in "widget changes 1.2"
		m.precedingNames = nil
	}
	switch {
	case m.precedingNames != nil:
	case q.continuesLastMention(before):
		m.precedingNames = q.mentions[len(q.mentions)-1].precedingNames
	case isExplicit:
	case hasDot && version[0] != '0' && len(before) > 0 && locativePrepositions()[strings.ToLower(before[len(before)-1])]:
	default:
		return
	}
	q.mentions = append(q.mentions, m)
}

// continuesLastMention reports whether before ends with the last mention and one more word, as "17 to" does before 18.
func (q *Question) continuesLastMention(before []string) bool {
	if len(before) < 2 || len(q.mentions) == 0 {
		return false
	}
	parts := versionPattern().FindStringSubmatch(before[len(before)-2])
	return parts != nil && Version(parts[2]) == q.mentions[len(q.mentions)-1].version
}

// findStatedVersions returns the range of the versions that follow library's name, or else of those that follow no
// name.
func (q *Question) findStatedVersions(library libraryName) (ExpectedVersion, bool) {
	var attributed, unattributed []Version
	for _, m := range q.mentions {
		if m.precedingNames == nil {
			unattributed = append(unattributed, m.version)
		} else if m.followsName(library.key) {
			attributed = append(attributed, m.version)
		}
	}
	if len(attributed) == 0 {
		attributed = unattributed
	}
	if len(attributed) == 0 {
		return ExpectedVersion{}, false
	}
	return ExpectedVersion{
		Library: library.text,
		key:     library.key,
		From:    slices.MinFunc(attributed, compareVersions),
		To:      slices.MaxFunc(attributed, compareVersions),
	}, true
}

var (
	// historyPattern matches a question about a library's history, for which the version is a search term.
	historyPattern = textutil.LazyRegexp(
		`(?i)\b(?:new|added|introduced|removed|dropped|deprecat\w+|chang(?:ed|es|elog)|released?|since|end.of.life|eol)\b`,
	)
	versionPhrasePattern = textutil.LazyRegexp(
		`(?i)(?:\s+(?:in|on|from|to|between|and)\b)?(?:\s+version\b)?(?:\s+|@|==|\b)v?(` + versionExpression + `)(?:\.x)?\b`,
	)
)

// RemoveVersions returns the question's text without the versions in expected. It is used to rank pages that were already
// selected by version, in which "3.2" would match only notes such as "New in 3.2".
func (q *Question) RemoveVersions(expected ExpectedVersion) string {
	if expected.File != "" || !expected.IsComparison() && historyPattern().MatchString(q.text) {
		return q.text
	}
	return strings.TrimSpace(versionPhrasePattern().ReplaceAllStringFunc(q.text, func(text string) string {
		version := Version(versionPhrasePattern().FindStringSubmatch(text)[1])
		if version == expected.From || version == expected.To {
			return ""
		}
		return text
	}))
}

// findExpectedVersion returns the stated or pinned version of the first library in the question that has one of keys.
func (q *Question) findExpectedVersion(keys []string) (ExpectedVersion, bool) {
	for _, library := range q.names {
		if !slices.Contains(keys, library.key) {
			continue
		}
		if expected, found := q.findStatedVersions(library); found {
			return expected, true
		}
		if expected, found := q.findApplicablePin(library); found {
			return expected, true
		}
	}
	return ExpectedVersion{}, false
}

// Caveats returns one caveat for each dependency file that failed to load and may pin a library that was looked up.
func (q *Question) Caveats() []string {
	if q.project == nil {
		return nil
	}
	return q.project.caveats
}

// FindSiteVersion returns the version to prefer on a site that documents one of the libraries in siteNames: the one
// that the question states, or else the project's pin. The question need not name the library.
func (q *Question) FindSiteVersion(siteNames []string) (ExpectedVersion, bool) {
	for _, text := range siteNames {
		if expected, found := q.findStatedVersions(libraryName{text, normalizeName(text)}); found {
			return expected, true
		}
	}
	for _, text := range siteNames {
		library := libraryName{text, normalizeName(text)}
		if i := slices.IndexFunc(q.names, func(n libraryName) bool { return n.key == library.key }); i >= 0 {
			library = q.names[i]
		}
		if expected, found := q.findApplicablePin(library); found {
			return expected, true
		}
	}
	return ExpectedVersion{}, false
}

// findApplicablePin returns the project's version of library, unless the question is about other versions.
func (q *Question) findApplicablePin(library libraryName) (ExpectedVersion, bool) {
	if q.project == nil || q.isAboutOtherVersions(library) {
		return ExpectedVersion{}, false
	}
	return q.project.findPin(library)
}
