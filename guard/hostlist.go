package guard

import "net/url"

// MatchesHostList reports whether the host and port of u match one of entries, which have the syntax of denyHosts.
// Invalid entries are ignored. It performs no DNS lookup.
func MatchesHostList(entries []string, u *url.URL) bool {
	t, err := parseURLTarget(u)
	if err != nil {
		return false
	}
	var patterns hostPatternList
	for _, entry := range entries {
		if pattern, err := parsePattern(entry); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	return patterns.matchesHost(t.key(), t.port)
}
