package edition

import (
	"net/url"
	"slices"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

func TestPreferredPages(t *testing.T) {
	version1 := Preference{MatchesVersion: func(number string) bool { return number == "1.0" }}
	for _, c := range []struct {
		name, paths string
		preference  Preference
		expected    string
	}{
		{"highest number", "/1.9/a /1.10/a /next/a /about", Preference{}, "/1.10/a /about"},
		{"unversioned", "/docs/2.0/a /docs/next/a /docs/a /docs/2.0/b", Preference{}, "/docs/a"},
		{"stable", "/en/latest/a /en/stable/a /en/v3/a", Preference{}, "/en/stable/a"},
		{"requested version", "/docs/a /docs/b /docs/1.0/a /blog/c", version1, "/docs/1.0/a /blog/c"},
		{"two products", "/x/1.0/a /x/2.0/a /y/0.1/a /y/0.2/a", Preference{}, "/x/2.0/a /y/0.2/a"},
		{"release notes", "/releases/ /releases/1.0/ /releases/2.0/", Preference{}, "/releases/ /releases/1.0/ /releases/2.0/"},
		{"chapters", "/part/1/intro /part/2/intro", Preference{}, "/part/1/intro /part/2/intro"},
		{"not a language", "/ /it/ /it/laptops /hr/leave", Preference{}, "/ /it/ /it/laptops /hr/leave"},
		{"English by default", "/fr/a /de/a /en/a /faq", Preference{}, "/en/a /faq"},
		{"unmarked by default", "/ja/a /a", Preference{}, "/a"},
		{"requested language", "/en/a /pt-BR/a", Preference{Language: "pt"}, "/pt-BR/a"},
		{"missing language", "/fr/a /en/a", Preference{Language: "de"}, "/en/a"},
		{"file suffix", "/a.fr.html /a.en.html /a.html.de", Preference{}, "/a.en.html"},
		{"query parameter", "/a?hl=ja /a", Preference{Language: "ja"}, "/a?hl=ja"},
	} {
		set := NewSet()
		paths := strings.Fields(c.paths)
		locate := func(path string) Location {
			u, err := url.Parse("https://site.test" + path)
			testkit.RequireNoError(t, err)
			return ParseLocation(u)
		}
		for _, path := range paths {
			set.Add(locate(path))
		}
		set.Prune()
		ranker := set.NewRanker(c.preference)
		preferredPaths := slices.DeleteFunc(paths, func(path string) bool { return ranker.Rank(locate(path)) != Rank{} })
		if actual := strings.Join(preferredPaths, " "); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", c.name, actual, c.expected)
		}
	}
}

func TestDetectLanguage(t *testing.T) {
	for question, expected := range map[string]string{
		"KeepAliveTimeout": "", "how do I call die() in a script?": "", "de-duplicate la_times": "",
		"Wie setze ich das Zeitlimit?": "de", "Comment configurer le délai ?": "fr", "¿Cómo cambio el puerto?": "es",
		"Timeout の設定方法": "ja", "如何设置 Timeout": "zh", "как задать Timeout": "ru",
	} {
		if actual := DetectLanguage(question); actual != expected {
			t.Errorf("DetectLanguage(%q) = %q, expected %q", question, actual, expected)
		}
	}
}
