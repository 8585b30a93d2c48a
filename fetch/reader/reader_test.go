package reader

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

func TestSitesMatchURLs(t *testing.T) {
	const noMethod, gitHub, youTube = "", api.MethodGitHub, api.MethodYouTube
	for address, expected := range map[string]api.Method{
		"github.com/o/r/":                            gitHub,
		"www.github.com/o/r.js/tree/main":            gitHub,
		"github.com/o/r/issues/1?x=1":                gitHub,
		"gist.github.com/o/aa5a315d61ae9438b18d":     gitHub,
		"github.com/o":                               noMethod,
		"github.com/topics/go":                       noMethod,
		"github.com/o/r/issues":                      noMethod,
		"github.com/o/r/issues/new":                  noMethod,
		"github.com/o/r/pull/1.diff":                 noMethod,
		"github.com/o/r/releases/download/v1/a.zip":  noMethod,
		"github.com/o/r/wiki":                        noMethod,
		"github.com/o%2f../r":                        noMethod,
		"github.com.example.org/o/r":                 noMethod,
		"github.com:8443/o/r":                        noMethod,
		"gist.github.com/o":                          noMethod,
		"www.youtube.com/watch?v=GJLlxj_dtq8":        youTube,
		"www.youtube-nocookie.com/embed/GJLlxj_dtq8": youTube,
		"youtube.com/live/GJLlxj_dtq8":               youTube,
		"youtube.com/embed/videoseries?list=1":       noMethod,
		"youtube.com/watch?v=short":                  noMethod,
		"youtube.com/@channel":                       noMethod,
		"notyoutube.com/watch?v=GJLlxj_dtq8":         noMethod,

		"github.com/o/r/discussions/1":       gitHub,
		"github.com/o/r/pull/1/commits/abc":  gitHub,
		"github.com/o/r/commit/abc.patch":    noMethod,
		"github.com/o/r/compare/a...b.diff":  noMethod,
		"github.com/o/r/compare/main":        noMethod,
		"github.com/o/r/blob/main/fix.patch": gitHub,

		"stackoverflow.com/questions/1/slug/2":    "stackexchange",
		"unix.meta.stackexchange.com/q/1/2":       "stackexchange",
		"mathoverflow.net/a/1":                    "stackexchange",
		"stackoverflow.com/questions/tagged/go":   noMethod,
		"stackoverflow.com/questions/0":           noMethod,
		"stackoverflow.com/questions/99999999999": noMethod,
		"stackoverflow.com/users/1":               noMethod,
		"api.stackexchange.com/questions/1":       noMethod,
		"notstackoverflow.com/questions/1":        noMethod,

		"news.ycombinator.com/item?id=1":    "hackernews",
		"news.ycombinator.com/item?id=../x": noMethod,
		"news.ycombinator.com/user?id=1":    noMethod,

		"pkg.go.dev/net/http@go1.22.0":     "godoc",
		"pkg.go.dev/example.com/m?tab=doc": "godoc",
		"pkg.go.dev/net/http?tab=versions": noMethod,
		"pkg.go.dev/search?q=x":            noMethod,
		"pkg.go.dev/v1/package/fmt":        noMethod,
		"pkg.go.dev/robots.txt":            noMethod,
		"pkg.go.dev/":                      noMethod,

		"gitlab.com/g/sub/p/-/blob/main/a.go":    "gitlab",
		"code.example/g/p/-/work_items/1":        "gitlab",
		"gitlab.com/g/p/-/issues":                noMethod,
		"gitlab.com/g/p/-/merge_requests/1.diff": noMethod,
		"gitlab.com/groups/g/-/work_items/1":     noMethod,
		"me:pw@gitlab.com/g/p/-/issues/1":        noMethod,

		"forum.example/t/slug/1/2":    "discourse",
		"example.com/forum/t/1":       "discourse",
		"forum.example/t/slug":        noMethod,
		"forum.example/t/slug/1.json": noMethod,
		"example.com/a/b/t/slug/1":    noMethod,
	} {
		u, err := url.Parse("https://" + address)
		if site := FindSite(u); err != nil || (site == nil) != (expected == noMethod) || site != nil && site.Method != expected {
			t.Errorf("%s: expected reader %q (%v)", address, expected, err)
		}
	}
}

func TestSiteExamplesAndKeyVariables(t *testing.T) {
	for _, site := range Sites {
		for _, check := range append([]LiveCheck{{URL: site.ExampleURL}}, site.LiveChecks...) {
			if u, err := url.Parse(check.URL); err != nil || FindSite(u) == nil || FindSite(u).Name != site.Name {
				t.Errorf("%s does not match %q", site.Name, check.URL)
			}
		}
		if name := site.KeyVariable; name != "" && !api.IsKey(name) {
			t.Errorf("clients would not send %s as a secret: call it WEBSEARCH_NAME_KEY", name)
		}
	}
}

func TestSuggestAlternative(t *testing.T) {
	for address, expected := range map[string]string{
		"www.reddit.com/r/golang/comments/a/b/?token=x": "/web/2/https://www.reddit.com/r/golang/comments/a/b/",
		"me.medium.com/post":                            "/web/2/https://me.medium.com/post",
		"npmjs.test/package/left-pad":                   "its source is",
		"crates.test/crates/serde/1.0.0":                "https://docs.rs/crate/serde/latest",
		"crates.corp.test/crates/secret":                "",
		"wiki.corp/page":                                "",
	} {
		u, _ := url.Parse("https://" + address)
		if actual := SuggestAlternative(u); !strings.HasSuffix(actual, expected) || (actual == "") != (expected == "") {
			t.Errorf("%s: got %q", address, actual)
		}
	}
}

// constantTransport returns one body for a bounded number of requests.
type constantTransport struct {
	body         string
	requestCount atomic.Int32
}

func (c *constantTransport) RoundTrip(*http.Request) (*http.Response, error) {
	if c.requestCount.Add(1) > 100 {
		return nil, errors.New("too many requests")
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

func FuzzSites(f *testing.F) {
	f.Add(`{"title": "a\n# b", "text": "<p>\u001b[2J", "children": [{"text": "<h1>x", "author": "\n## y"}],
		"docs": "# p\n### A {#a}", "candidates": [{}], "comments": 0}`)
	f.Add(`{"post_stream": {"posts": [{"cooked": "x", "username": "\r", "accepted_answer": true}], "stream": [1, 1, 2]},
		"labels": ["\n"], "title": "t"}`)
	f.Add(`{"items": [{"question_id": 11227809, "is_accepted": true, "title": "&#27;", "link": ":",
		"owner": {"display_name": "&#10;#"}}], "has_more": true}`)
	f.Fuzz(func(t *testing.T, body string) {
		synctest.Test(t, func(t *testing.T) {
			for _, site := range Sites {
				u, _ := url.Parse(site.ExampleURL)
				p, err := site.Read(t.Context(), newTestEnv(&constantTransport{body: body}), u)
				if err != nil {
					if !errors.As(err, new(*FallbackError)) && errcode.CodeOf(err) == errcode.Internal {
						t.Errorf("%s: %v", site.Name, err)
					}
					continue
				}
				if p.Content != textutil.Sanitize(p.Content) || p.Title != textutil.SanitizeLine(p.Title) {
					t.Errorf("%s wrote control characters in %q: %q", site.Name, p.Title, p.Content)
				}
				for _, offset := range p.AcceptedOffsets {
					if !strings.HasPrefix(p.Content[offset:], "## ") {
						t.Errorf("%s: accepted offset %d is not a post in %q", site.Name, offset, p.Content)
					}
				}
			}
		})
	})
}

func FuzzGoDocs(f *testing.F) {
	f.Add("# package p\n\n### A {#hdr-A}\n\n## Types\n\n```go\ntype T struct {\n\tA, B int\n}\n```\n" +
		"```go\nfunc (t *T[K]) M()\n```\n#### Example\n\n```go\n{}")
	f.Fuzz(func(t *testing.T, docs string) {
		var w pageWriter
		w.writeGoDocs(docs, nil)
		p := w.BuildPage(page.Page{})
		for _, anchor := range p.Anchors {
			if anchor.Offset >= len(p.Content) || anchor.Offset > 0 && p.Content[anchor.Offset-1] != '\n' {
				t.Errorf("%v is not at the start of a line of %q", anchor, p.Content)
			}
		}
	})
}

func TestParseCaptionsRemovesMarkup(t *testing.T) {
	cues, err := parseCaptions([]byte(`<?xml version="1.0" encoding="utf-8" ?><transcript>
		<text start="0.5" dur="1">&lt;i&gt;Hey&lt;/i&gt;, it&amp;#39;s
		me</text><text start="2"></text><text start="61.9">a &amp;lt; b</text></transcript>`))
	if expected := []captionCue{{0, "Hey, it's me"}, {61, "a < b"}}; err != nil || !slices.Equal(cues, expected) {
		t.Errorf("got %v, %v, expected %v", cues, err, expected)
	}
}

func TestChooseTrackPrefersSpokenLanguage(t *testing.T) {
	dutchTrack := captionTrack{LanguageCode: "nl-NL"}
	tracks := trackList{CaptionTracks: []captionTrack{{LanguageCode: "de"}, {LanguageCode: "nl", Kind: "asr"}, dutchTrack}}
	if actual, _ := tracks.chooseTrack(""); actual != dutchTrack {
		t.Errorf("got %v, expected %v", actual, dutchTrack)
	}
}

func FuzzCaptions(f *testing.F) {
	f.Add(`<transcript><text start="1e99">a&amp;#27;</text><text start="-4">b.</text></transcript>`)
	f.Add(`<timedtext><body><p t="5"><s>a</s><br/>b</p></body></timedtext>`)
	f.Fuzz(func(t *testing.T, file string) {
		cues, _ := parseCaptions([]byte(file))
		var w pageWriter
		w.writeTranscript(cues)
		text := w.String()
		if !utf8.ValidString(text) || strings.ContainsFunc(text, textutil.IsControlOrInvisible) || strings.Contains(text, "\n#") {
			t.Errorf("transcript = %q", text)
		}
	})
}
