package weburl

import (
	"testing"

	"webagentd/internal/base/errcode"
)

func TestParsePasted(t *testing.T) {
	t.Parallel()
	for pasted, expected := range map[string]string{
		"example.com":                          "https://example.com/",
		"//example.com/a":                      "https://example.com/a",
		"example.com:8080/a?b=c:d":             "https://example.com:8080/a?b=c:d",
		"example.com:80":                       "http://example.com/",
		"example.com/?next=http://other.test":  "https://example.com/?next=http://other.test",
		"localhost:3000/app":                   "http://localhost:3000/app",
		"[::1]:8080":                           "http://[::1]:8080/",
		"127.0.0.2:443":                        "https://127.0.0.2/",
		"HTTPS://Example.COM/A b#C":            "https://example.com/A%20b#C",
		" < https://example.com/a >. ":         "https://example.com/a",
		`"https://example.com/a"`:              "https://example.com/a",
		"`example.com/a`":                      "https://example.com/a",
		"[Go](https://example.com/Go_(game))":  "https://example.com/Go_(game)",
		"(https://example.com/Go_(game))":      "https://example.com/Go_(game)",
		"https://example.com/long/\n  wrapped": "https://example.com/long/%20%20wrapped",
		"\u200b例え.テスト/道":                       "https://xn--r8jz45g.xn--zckzah/%E9%81%93",
		"mailto:ann@example.com":               "",
		"javascript:alert(1)":                  "",
		"view-source:https://example.com":      "",
		"git+ssh://example.com/repo":           "",
		"iris.beep://example.com":              "",
		"/etc/passwd":                          "",
		`C:\notes.html`:                        "",
		"<>":                                   "",
	} {
		actual := ""
		u, err := ParsePasted(pasted)
		if err == nil {
			actual = u.String()
		}
		if actual != expected || err != nil && errcode.CodeOf(err) != errcode.InvalidRequest {
			t.Errorf("%q produced %q, %v; expected %q", pasted, actual, err, expected)
		}
	}
}

func TestParseLinkKeepsAppRoute(t *testing.T) {
	t.Parallel()
	for pasted, expected := range map[string][2]string{
		"https://example.com/#/guide": {"https://example.com/#/guide", ""},
		"https://example.com/#usage":  {"https://example.com/", "usage"},
	} {
		if match, err := ParseLink(pasted); err != nil || [2]string{match.URL.String(), match.Fragment} != expected {
			t.Errorf("%s produced %+v, %v", pasted, match, err)
		}
	}
}

func FuzzParsePasted(f *testing.F) {
	for _, seed := range []string{"<example.com/a b>", "[x](http://a.test)", "localhost:1", "“a”."} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pasted string) {
		u, err := ParsePasted(pasted)
		if err != nil && errcode.CodeOf(err) != errcode.InvalidRequest {
			t.Fatal(err)
		}
		if err == nil && (u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "") {
			t.Fatalf("got %s", u)
		}
	})
}
