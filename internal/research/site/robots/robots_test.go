package robots

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func isAllowed(file, path string) bool {
	u, _ := url.Parse("https://site.test" + path)
	return Parse([]byte(file), "webagentd").Allows(u)
}

func TestAllowsAppliesRulePrecedence(t *testing.T) {
	const all = "User-agent: *\n"
	for _, c := range []struct {
		name, file, path string
		expected         bool
	}{
		{"no file", "", "/a", true},
		{"a prefix", all + "Disallow: /a", "/about", false},
		{"case sensitivity", all + "Disallow: /a", "/A", true},
		{"an empty rule", all + "Disallow:", "/a", true},
		{"the longest match", all + "Allow: /a/b\nDisallow: /a", "/a/b/c", true},
		{"the longest match is Disallow", all + "Allow: /a\nDisallow: /a/b", "/a/b/c", false},
		{"a tie", all + "Disallow: /a\nAllow: /a", "/a", true},
		{"a tie in reverse order", all + "Allow: /a\nDisallow: /a", "/a", true},
		{"a wildcard and an end anchor", all + "Disallow: /*.pdf$", "/x/y.pdf", false},
		{"a suffix after the end anchor", all + "Disallow: /*.pdf$", "/x/y.pdf?z", true},
		{"the query", all + "Disallow: /*?sort=", "/list?sort=up", false},
		{"our group replaces the general one", all + "Disallow: /\n\nUser-agent: WebAgentD/1.0\nDisallow: /b", "/a", true},
		{"our empty group", all + "Disallow: /\nUser-agent: webagentd", "/a", true},
		{"our groups are merged", "User-agent: webagentd\nDisallow: /a\nUser-agent: x\nDisallow: /c\nUser-agent: webagentd\nDisallow: /b", "/b", false},
		{"a shared group", "User-agent: webagentd\n\nSitemap: /s\nUser-agent: other\nDisallow: /a", "/a", false},
		{"another agent's group", "User-agent: webagentd-x\nUser-agent: web\nDisallow: /", "/a", true},
		{"a rule before any group", "Disallow: /", "/a", true},
		{"a BOM, CR and comments", "\ufeffuser-AGENT : * # all\rDISALLOW : /a # no\r", "/a", false},
		{"an escaped letter", all + "Disallow: /%62az", "/baz", false},
		{"UTF-8", all + "Disallow: /ツ", "/%e3%83%84", false},
		{"an escaped slash", all + "Disallow: /a%2Fb", "/a/b", true},
		{"an escaped wildcard", all + "Disallow: /a%2A", "/a*", false},
		{"the file itself", all + "Disallow: /", "/robots.txt", true},
		{"a rule truncated by maxBytes", all + strings.Repeat("#", maxFileBytes-len(all)-12) + "\nDisallow: /private", "/a", true},
	} {
		if actual := isAllowed(c.file, c.path); actual != c.expected {
			t.Errorf("%s: got %v", c.name, actual)
		}
	}
}

func TestDelayAndSitemaps(t *testing.T) {
	rules := Parse(
		[]byte(
			"Sitemap: https://site.test/a.xml\nUser-agent: other\nCrawl-delay: 9\nUser-agent: *\nCrawl-delay: 0.5\nCrawl-delay: NaN",
		),
		"webagentd",
	)
	if rules.CrawlDelay != 500*time.Millisecond || !slices.Equal(rules.Sitemaps, []string{"https://site.test/a.xml"}) {
		t.Errorf("got %+v", rules)
	}
}

func TestMatchPatternAgreesWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`/[ab*]{0,6}\$?`).Draw(t, "pattern")
		path := rapid.StringMatching(`/[ab]{0,8}`).Draw(t, "path")
		expected := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*")).MatchString(path)
		if matchPattern(pattern, path) != expected {
			t.Fatalf("expected %v", expected)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /a*%2$\nCrawl-delay: 1e99")
	f.Fuzz(func(t *testing.T, file string) {
		if !isAllowed(file, "/robots.txt") || Parse([]byte(file), "webagentd").CrawlDelay < 0 {
			t.Fail()
		}
	})
}
