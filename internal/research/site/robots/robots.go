// Package robots reads robots.txt as RFC 9309 defines it, with the customary Crawl-delay and Sitemap lines.
package robots

import (
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"webagentd/internal/base/sliceutil"
)

// maxFileBytes is the size of the prefix of a file that RFC 9309 requires a crawler to parse.
const maxFileBytes = 500 << 10

// Rules are the directives for one crawler. The zero value allows every URL.
type Rules struct {
	CrawlDelay time.Duration // the minimum interval between requests
	Sitemaps   []string

	rules []rule
}

type rule struct {
	pattern string
	allow   bool
}

// Parse returns the rules in file for the product token agent: those of the groups that match agent, or else those of
// "*".
func Parse(file []byte, agent string) *Rules {
	var ownRules, wildcardRules Rules
	var sitemaps []string
	var group []*Rules
	hasOwnGroup, inAgentLines := false, false
	for _, line := range splitLines(file) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch key {
		case "user-agent":
			if !inAgentLines {
				group = nil
				inAgentLines = true
			}
			if strings.EqualFold(parseProductToken(value), agent) {
				group = sliceutil.AppendUnique(group, &ownRules)
				hasOwnGroup = true
			} else if value == "*" {
				group = sliceutil.AppendUnique(group, &wildcardRules)
			}
		case "allow", "disallow", "crawl-delay":
			inAgentLines = false
			for _, rules := range group {
				rules.addDirective(key, value)
			}
		case "sitemap":
			sitemaps = append(sitemaps, value)
		}
	}
	if !hasOwnGroup {
		ownRules = wildcardRules
	}
	ownRules.Sitemaps = sitemaps
	return &ownRules
}

// splitLines returns the lines in the first maxFileBytes of file. It drops a truncated last line, because a truncated
// pattern matches more URLs.
func splitLines(file []byte) []string {
	text := string(file[:min(len(file), maxFileBytes)])
	if len(file) > maxFileBytes {
		text = text[:strings.LastIndexAny(text, "\r\n")+1]
	}
	return strings.FieldsFunc(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' })
}

// parseProductToken returns the lowercase product token at the start of value, a User-agent value such as
// "webagentd/1.0".
func parseProductToken(value string) string {
	rest := strings.TrimLeft(strings.ToLower(value), "abcdefghijklmnopqrstuvwxyz_-")
	return strings.TrimSuffix(strings.ToLower(value), rest)
}

func (r *Rules) addDirective(key, value string) {
	if key != "crawl-delay" {
		if value != "" {
			r.rules = append(r.rules, rule{normalizeEscapes(value), key == "allow"})
		}
		return
	}
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		r.CrawlDelay = time.Duration(min(seconds, (24*time.Hour).Seconds()) * float64(time.Second))
	}
}

// Allows reports whether u may be crawled. The longest matching pattern applies, and Allow takes precedence over an
// equally long Disallow.
func (r *Rules) Allows(u *url.URL) bool {
	path := strings.NewReplacer("*", "%2A", "$", "%24").Replace(normalizeEscapes(u.RequestURI()))
	bestRule := rule{allow: true}
	for _, next := range r.rules {
		takesPrecedence := len(next.pattern) > len(bestRule.pattern) || len(next.pattern) == len(bestRule.pattern) && next.allow
		if takesPrecedence && matchPattern(next.pattern, path) {
			bestRule = next
		}
	}
	return bestRule.allow || path == "/robots.txt"
}

// matchPattern reports whether path matches pattern. It takes the first occurrence of each part between wildcards,
// which needs no backtracking.
func matchPattern(pattern, path string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	part, pattern, hasWildcard := strings.Cut(strings.ReplaceAll(pattern, "$", "%24"), "*")
	rest, found := strings.CutPrefix(path, part)
	for found && hasWildcard {
		part, pattern, hasWildcard = strings.Cut(pattern, "*")
		if anchored && !hasWildcard {
			return strings.HasSuffix(rest, part)
		}
		_, rest, found = strings.Cut(rest, part)
	}
	return found && (!anchored || rest == "")
}

// normalizeEscapes decodes the unreserved characters in s, and percent-encodes other escaped or non-ASCII bytes in
// upper case.
func normalizeEscapes(s string) string {
	var out strings.Builder
	for i := 0; i < len(s); i++ {
		c := s[i]
		escape := s[i] <= ' ' || s[i] >= 0x7F
		if c == '%' && i+2 < len(s) {
			if decoded, err := strconv.ParseUint(s[i+1:i+3], 16, 8); err == nil {
				c = byte(decoded)
				escape = !isUnreserved(byte(decoded))
				i += 2
			}
		}
		if escape {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

func isUnreserved(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || strings.IndexByte("-._~", c) >= 0
}
