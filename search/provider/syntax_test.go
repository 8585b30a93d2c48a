package provider

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"webagentd/internal/base/textutil"
)

func TestCommandWordsAreQuoted(t *testing.T) {
	twoSites := []Site{{Host: "a.dev"}, {Host: "b.dev", Path: "/docs"}}
	for _, c := range []struct {
		spec     *Spec
		q        Query
		expected string
	}{
		{&duckDuckGoSpec, Query{Text: `css !important w! \n a!b`}, `css "!important" "w!" "\n" a!b`},
		{&searXNGSpec, Query{Text: `!!g !go ?go :fr <3 a < b ?`}, `"!!g" "!go" "?go" ":fr" "<3" a < b ?`},
		{&braveSpec, Query{Text: "!important"}, "!important"},
		{&serperSpec, Query{Text: `a 5" disk`, Sites: twoSites}, `a 5' disk (site:a.dev OR site:b.dev/docs)`},
		{&tavilySpec, Query{Text: "q", Sites: twoSites}, "q"},
	} {
		if actual, isTruncated := c.spec.syntax.buildRequest(c.q); actual.Text != c.expected || isTruncated {
			t.Errorf("%s: got %s, expected %s", c.spec.Name, actual.Text, c.expected)
		}
	}
}

func TestQueryFitsServiceLimits(t *testing.T) {
	word := rapid.OneOf(rapid.StringMatching(`[a-z!:<"\\?]{1,12}`),
		rapid.Map(rapid.IntRange(1, 400), func(n int) string { return strings.Repeat("語😀", n) }))
	site := rapid.Map(rapid.IntRange(1, 60), func(n int) Site { return Site{Host: strings.Repeat("s", n) + ".dev"} })
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom(allSpecs).Draw(t, "service").syntax
		words := rapid.SliceOfN(word, 1, 80).Draw(t, "words")
		actual, isTruncated := s.buildRequest(Query{
			Text:         strings.Join(words, " "),
			Sites:        rapid.SliceOfN(site, 0, 30).Draw(t, "sites"),
			ExcludeSites: rapid.SliceOfN(site, 0, 30).Draw(t, "not"),
		})
		sentWords := strings.Fields(actual.Text)
		switch {
		case actual.textWithoutOperators == "" || !utf8.ValidString(actual.Text):
			t.Fatalf("sent %q", actual.Text)
		case s.maxChars > 0 && utf8.RuneCountInString(actual.Text) > s.maxChars, s.maxWords > 0 && len(sentWords) > s.maxWords:
			t.Fatalf("too long: %q", actual.Text)
		case s.isCommand != nil && slices.ContainsFunc(sentWords, s.isCommand):
			t.Fatalf("a command word remains in %q", actual.Text)
		case !isTruncated && len(strings.Fields(actual.textWithoutOperators)) != len(words):
			t.Fatalf("words were dropped without isTruncated: %q", actual.textWithoutOperators)
		}
	})
}

func TestParseSite(t *testing.T) {
	for input, expected := range map[string]string{
		"go.dev": "go.dev", " *.Go.dev ": "go.dev", "site:go.dev": "go.dev", "https://www.go.dev/": "go.dev", ".edu": "edu",
		"github.com/golang/": "github.com/golang", "bücher.de": "xn--bcher-kva.de", "localhost:8080": "localhost",
		"": "", "a.dev OR site:b.dev": "", `a.dev"`: "", "a.dev\n!g": "", "a.dev/x)": "", "me@a.dev": "", "ftp://a.dev": "", "a%22b.dev": "",
	} {
		if actual, err := ParseSite(input); actual.String() != expected || (err != nil) != (expected == "") {
			t.Errorf("ParseSite(%q) = %q, %v; expected %q", input, actual, err, expected)
		}
	}
}

type staticHTTPClient struct {
	status int
	body   string
}

func (c staticHTTPClient) Do(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: c.status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(c.body))}, nil
}

func FuzzResponses(f *testing.F) {
	f.Add(200,
		`{"results":[{"url":"https://a.example","title":"<b>t","content":"**x**"}],"organic":[{"link":"/url?q=http://b"}]}`)
	f.Add(200, `{"status_code":200,"body":"{\"organic\":[null]}","web":{"results":[]},"unresponsive_engines":[[]]}`)
	f.Add(202, `<a class="result__a" href="//duckduckgo.com/l/?uddg=http%3A%2F%2Fa">t</a><a class="result__snippet">s</a>`)
	f.Add(200, `data: {"result":{"content":[{"text":"Title: t\nURL: http://a\nText: s\n---\nURL: N/A"}]}}`)
	f.Add(429, `{"error":{"code":"RATE_LIMITED","retry_after_seconds":1e99},"status":1029}`)
	f.Fuzz(func(t *testing.T, status int, body string) {
		if status == http.StatusCreated {
			t.Skip("scrapeless would poll until its deadline")
		}
		for _, spec := range slices.Concat(allSpecs, ListKeylessSpecs()) {
			resultSet, _ := spec.Search(t.Context(),
				Client{HTTPClient: staticHTTPClient{status, body}, Endpoint: "http://127.0.0.1:9/"}, Query{Text: "q", Count: 20})
			for _, hit := range resultSet.Hits {
				if !strings.HasPrefix(strings.ToLower(hit.URL), "http") || hit.Title == "" ||
					slices.ContainsFunc([]string{hit.Title, hit.URL, hit.Snippet},
						func(text string) bool { return text != textutil.SanitizeLine(text) }) {
					t.Errorf("%s returned %q", spec.Name, hit)
				}
			}
		}
	})
}
