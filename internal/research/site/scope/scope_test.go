package scope

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"webagentd/fetch/page"
	"webagentd/internal/test/testkit"
)

func TestScopeContainsOnlyItsSubtree(t *testing.T) {
	for _, c := range []struct{ site, inside, outside string }{
		{
			"https://d.test/3/", "https://d.test/3 http://www.d.test/3/a/b.html?x=1",
			"https://d.test/3.9/ https://d.test/ https://d.test:8443/3/ https://a.d.test/3/",
		},
		{"https://d.test/3/library.html", "https://d.test/3/tutorial/", "https://d.test/2/"},
		{
			"https://d.test/a%20b/#/guide", "https://d.test/a%20b/#/other",
			"https://d.test/a%20b/../c https://d.test/a%20b/%2e%2e/c",
		},
		{
			"d.test", "https://docs.d.test/a http://d.test:8080/",
			"https://bad.test/ https://d.test.evil.test/ https://evil.test/d.test/",
		},
		{"site:*.D.test/doc", "https://d.test/doc/a", "https://d.test/docs https://d.test/"},
		{"localhost:3000/docs/", "http://localhost:3000/docs/a", "http://localhost:3001/docs/a"},
	} {
		s, err := ParseSite(c.site)
		testkit.RequireNoError(t, err)
		for expected, rawURLs := range map[bool]string{true: c.inside, false: c.outside} {
			for rawURL := range strings.FieldsSeq(rawURLs) {
				if s.Contains(ParsePageURL(rawURL, nil)) != expected {
					t.Errorf("%s contains %s: expected %v", c.site, rawURL, expected)
				}
			}
		}
	}
}

func TestCheckLink(t *testing.T) {
	// Each link is a target, optionally followed by a space and its text.
	for expected, links := range map[SkipReason][]string{
		NotSkipped: {
			"/functions/print.html print", "/printing/ Print", "/page?id=7&lang=en", "/std/std/index.html", "/guide.pdf",
			"/open_source.html", "/wiki?action=view", "/api/logout logout", "/api/archive.zip archive.zip",
		},
		SkipView: {
			"/print.html", "/a/print/ Printer-friendly version", "/_print/ Click here", "/wiki?title=A&action=Edit",
			"/list?sort=up", "/_modules/flask/app.html", "/src/lib.rs.html", "/a_8h_source.html",
		},
		SkipTrap:   {"/a/b/a/b/a/b/a/b", "/" + strings.Repeat("x", MaxURLBytes)},
		SkipAsset:  {"/docs.ZIP", "/logo.png The logo"},
		SkipSecret: {"/f?access_token=0123456789abcdef"},
	} {
		for _, link := range links {
			target, text, _ := strings.Cut(link, " ")
			actual := (Filter{}).CheckLink(ParsePageURL("https://d.test"+target, nil), page.Link{Text: text})
			if actual != expected {
				t.Errorf("%.60s: got %q, expected %q", link, actual, expected)
			}
		}
	}
}

func TestLinkCacheResolvesEachTargetOncePerBase(t *testing.T) {
	var resolved []string
	cache := NewLinkCache(false, func(u *url.URL, _ page.Link) string {
		resolved = append(resolved, u.RequestURI())
		return u.RequestURI()
	})
	var values []string
	for _, base := range []string{"https://d.test/a/1", "https://d.test/a/2?from=/x/", "https://d.test/b/1"} {
		values = slices.Collect(cache.Values(page.Links{Base: base, Lines: "/top\t\nnext#one\t\nnext#two\t\n?p=2\t\n"}))
	}
	if expected := strings.Fields("/top /a/next /a/1?p=2 /a/2?p=2 /b/next /b/1?p=2"); !slices.Equal(resolved, expected) {
		t.Errorf("resolved %q, expected %q", resolved, expected)
	}
	if expected := strings.Fields("/top /b/next /b/next /b/1?p=2"); !slices.Equal(values, expected) {
		t.Errorf("the last page yielded %q, expected %q", values, expected)
	}
}

func TestPlainPathsResolveAsInABrowser(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		segments := rapid.StringMatching(`((\.\.|\.|a|B_1|\.\.\.)?/){0,4}(a\.html|\.\.|\.)?`)
		base := parseWithWHATWG("https://d.test/"+segments.Draw(t, "base")+"?q=1#/route", nil)
		reference := segments.Draw(t, "reference")
		actual, expected := ParsePageURL(reference, base), parseWithWHATWG(reference, base)
		if fmt.Sprint(actual) != fmt.Sprint(expected) {
			t.Fatalf("got %s, expected %s", actual, expected)
		}
	})
}
