package document

import (
	"strings"

	"webagentd/internal/base/textutil"
)

// maxRFCHeaderBytes is the length of the prefix of a text that is searched for rfcHeaderPattern.
const maxRFCHeaderBytes = 600

var (
	// rfcHeaderPattern matches the line that identifies an RFC or an Internet-Draft in the header of its first page.
	rfcHeaderPattern = textutil.LazyRegexp(`(?im)^(?:Request for Comments: +\d|Internet.Draft  )`)
	// rfcHeadingPattern matches a section number and the start of its title. Body text is indented, and headings are not.
	rfcHeadingPattern = textutil.LazyRegexp(`^(?:Appendix [A-Z]|\d{1,2}|[A-Z]\.\d+)(?:\.\d+)*\.? {1,3}\S`)
)

// parseRFCHeadingLevel returns the level of line if it is a numbered heading of an RFC, or else 0.
func parseRFCHeadingLevel(line string) int {
	isContentsEntry := strings.Contains(line, "....") || strings.Contains(line, ". . .")
	if line[0] == ' ' || isContentsEntry || !rfcHeadingPattern().MatchString(line) {
		return 0
	}
	number, _, _ := strings.Cut(strings.TrimPrefix(line, "Appendix "), " ")
	return min(1+strings.Count(strings.TrimSuffix(number, "."), "."), TermLevel-1)
}
