package versions

import (
	"strings"

	"webagentd/internal/base/textutil"
)

// libraryPlaceholder replaces the library's name in a question before otherVersionsPattern is applied.
const libraryPlaceholder = "_library_"

var (
	otherVersionsPattern = textutil.LazyRegexp(`(?i)\b(?:` + strings.Join([]string{
		`changelog|release notes|what.?s new|what is new`,
		`(?:latest|newest) (?:\w+ )?(?:versions?|releases?|lts|docs|documentation)`,
		`(?:latest|newest) (?:stable |major )?_library_`,
		`_library_[ @](?:latest|newest)(?:$|[?,:;.] |[?.]$)`,
		`(?:upgrad\w+|updat\w+|migrat\w+) (?:\w+ ){0,2}to (?:the )?(?:v?\d+\.\d|version|_library_ v?\d)`,
		`upgrad\w+ (?:(?:my|our|the|from|to) )*(?:_library_|latest|newest|v?\d)`,
		`_library_ upgrad\w+(?:$|[?,:;.])|upgrade (?:guide|notes|path)|(?:before|after|when) (?:I |we )?upgrad\w+(?:$|[?,:;.])`,
		`(?:which|what) (?:_library_ )?version(?: of _library_| (?:is|was|did|does|do|should|added|introduced|has)|\?|$)`,
	}, "|") + `)`)
	// latestRecordPattern matches a phrase such as "get the latest Django model instance", where "latest" refers to
	// data and not to the library.
	latestRecordPattern = textutil.LazyRegexp(`(?i)\b(?:get|fetch|select|find|retrieve|query|return|show)\w* (?:the )?` +
		`(?:latest|newest) _library_ (\w+)`)
	versionNounPattern = textutil.LazyRegexp(`(?i)^(?:versions?|releases?|docs|documentation|from|with|for|on|in)$`)
)

// isAboutOtherVersions reports whether the question is about upgrading library or about its releases, in which case
// the project's pin does not apply. "Latest" and "upgrade" match only if they refer to library or to a version.
func (q *Question) isAboutOtherVersions(library libraryName) bool {
	text := strings.ReplaceAll(strings.TrimSpace(q.text), library.text, libraryPlaceholder)
	if match := latestRecordPattern().FindStringSubmatch(text); match != nil && !versionNounPattern().MatchString(match[1]) {
		text = strings.Replace(text, match[0], libraryPlaceholder, 1)
	}
	return otherVersionsPattern().MatchString(text)
}
