package versions

import (
	"fmt"
	"strings"

	"webagentd/internal/base/textutil"
)

var clausePattern = textutil.LazyRegexp(`^\s*,?\s*(\^|~=|~|===?|=|>=|<=|>|<|!=|)\s*v?(` + versionExpression + `)([^\s,]*)`)

// parseRequirement returns the inclusive version range of an npm, pip, Cargo or Go requirement. An unbounded end is
// empty, and both are empty if requirement is invalid. bareIsCaret applies Cargo's rule that "1.2" means "^1.2".
func parseRequirement(requirement string, bareIsCaret bool) (from, to Version) {
	requirement, _, _ = strings.Cut(requirement, ";") // pip's environment markers
	for strings.TrimSpace(requirement) != "" {
		clause := clausePattern().FindStringSubmatch(requirement)
		if clause == nil || strings.HasPrefix(clause[2]+clause[3], "0.0.0") { // a Go pseudo-version
			return "", ""
		}
		requirement = requirement[len(clause[0]):]
		operator := clause[1]
		version := Version(clause[2])
		if operator == "" && bareIsCaret && clause[3] == "" {
			operator = "^"
		}
		switch operator {
		case "!=":
		case ">=", ">":
			from = version
		case "<=":
			to = version
		case "<":
			to = getPreviousSeries(version)
		case "^":
			from = version
			to = version.truncate(1)
			if to == "0" {
				to = version.truncate(2)
			}
		case "~":
			from = version
			to = version.truncate(2)
		case "~=":
			from = version
			to = version.truncate(max(1, version.precision()-1))
		default:
			from, to = version, version
		}
	}
	return from, to
}

// getPreviousSeries returns the highest series below v: 3 for 4.0, and 3.2 for 3.3.
func getPreviousSeries(v Version) Version {
	switch parts := append(v.parts(), 0, 0); {
	case parts[2] > 0:
		return v.truncate(2)
	case parts[1] > 0:
		return Version(fmt.Sprint(parts[0], ".", parts[1]-1))
	case parts[0] > 0:
		return Version(fmt.Sprint(parts[0] - 1))
	}
	return ""
}
