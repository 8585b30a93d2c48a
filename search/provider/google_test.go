package provider_test

import (
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/search/provider"
	"webagentd/upstream"
)

// fakeGoogle is a RoundTripper that redirects each /goto?url=TOKEN request to locations[TOKEN], or responds with status
// 400.
type fakeGoogle struct {
	locations    map[string]string
	requestCount atomic.Int32
}

func (g *fakeGoogle) RoundTrip(req *http.Request) (*http.Response, error) {
	g.requestCount.Add(1)
	resp := &http.Response{StatusCode: http.StatusBadRequest, Header: http.Header{}, Body: http.NoBody}
	if location := g.locations[req.URL.Query().Get("url")]; location != "" && req.URL.Host == "www.google.com" {
		resp.StatusCode = http.StatusFound
		resp.Header.Set("Location", location)
	}
	return resp, nil
}

func searchGoogleReseller(t *testing.T, name, results string, google http.RoundTripper, q provider.Query) searchOutcome {
	t.Helper()
	endpoint := testkit.ServeEndpoint(t, respondOK(strings.Replace(wireFormats[name].envelope, "%s", results, 1)))
	route, err := upstream.New(upstream.Options{})
	testkit.RequireNoError(t, err)
	defer route.CloseIdleConnections()
	client := provider.Client{HTTPClient: route, Endpoint: endpoint, Key: testAPIKey, RedirectTransport: google}
	resultSet, err := provider.LookupSpec(name).Search(t.Context(), client, q)
	testkit.RequireNoError(t, err)
	return searchOutcome{ResultSet: resultSet}
}

func TestGoogleRedirectsAreResolvedBeforeSiteFilters(t *testing.T) {
	t.Parallel()
	const results = `{"title": "Resolved", "link": "/goto?url=A", "displayed_link": "https://wrong.example"},
		{"title": "Displayed", "link": "https://www.google.com/goto?url=B", "displayed_link": "https://www.go.dev › doc › faq"},
		{"title": "Unknown", "link": "/goto?url=C", "displayed_link": "20+ comments · 2 years ago"},
		{"title": "Direct", "link": "https://other.example/"}`
	const resolvedURL, directURL = "https://go.dev/blog/#intro", "https://other.example/"
	const displayedURL, unknownURL = "https://www.google.com/goto?url=B", "https://www.google.com/goto?url=C"
	for _, name := range []string{"brightdata", "scavio", "scrapeless", "serper", "google-serp"} {
		for _, c := range []struct {
			query    provider.Query
			expected []string
		}{
			{provider.Query{}, []string{resolvedURL, displayedURL, unknownURL, directURL}},
			{provider.Query{Sites: []provider.Site{{Host: "go.dev"}}}, []string{resolvedURL, displayedURL}},
			{provider.Query{Sites: []provider.Site{{Host: "go.dev", Path: "/doc"}}}, []string{displayedURL}},
			{provider.Query{Sites: []provider.Site{{Host: "google.com"}}}, nil},
			{provider.Query{ExcludeSites: []provider.Site{{Host: "go.dev"}}}, []string{directURL}},
			{provider.Query{ExcludeSites: []provider.Site{{Host: "google.com"}}}, []string{resolvedURL, displayedURL, directURL}},
		} {
			c.query.Text, c.query.Count = "q", 5
			google := &fakeGoogle{locations: map[string]string{"A": resolvedURL + ":~:text=gophers"}}
			actual := searchGoogleReseller(t, name, results, google, c.query)
			if !slices.Equal(actual.hitURLs(), c.expected) {
				t.Errorf("%s with %+v returned %q, expected %q", name, c.query, actual.hitURLs(), c.expected)
			}
			assertContainsAll(t, strings.Join(actual.Caveats, "\n"), "could not be resolved")
		}
	}
}

func TestGoogleCaptchaStopsRedirectResolution(t *testing.T) {
	t.Parallel()
	results := strings.Repeat(`{"title": "FAQ", "link": "/goto?url=A", "display_link": "go.dev"},`, 19) + "{}"
	google := &fakeGoogle{locations: map[string]string{"A": "/sorry/index?continue=x"}}
	actual := searchGoogleReseller(t, "brightdata", results, google, sampleQuery)
	expected := newHit("go.dev: FAQ", "https://www.google.com/goto?url=A", "")
	if requestCount := google.requestCount.Load(); len(actual.Hits) != 19 || actual.Hits[0] != expected || requestCount > 4 {
		t.Errorf("after %d requests to Google, got %+v", requestCount, actual)
	}
}
