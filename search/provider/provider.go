// Package provider implements the search service adapters, one per file. To add one, write its Spec and add it to
// allSpecs.
package provider

import (
	"context"
	"net/http"
	"slices"
	"time"

	"webagentd/internal/base/backend"
)

// The provider names that other packages refer to.
const (
	DuckDuckGo = "duckduckgo"
	SearXNG    = "searxng"
	GoogleSERP = "google-serp"
	BrightData = "brightdata"
	Degoog     = "degoog"
	ParallelAI = "parallel-ai"
)

// Spec describes one search service.
type Spec struct {
	Name          string
	Endpoint      string   // the default endpoint, or "" if the user must configure one
	KeyVariables  []string // the first variable that is set supplies the keys
	IsKeyOptional bool
	// KeylessEndpoint replaces Endpoint when IsKeyOptional is set and there is no key.
	KeylessEndpoint string
	// IsOptIn marks a service that is usable only when the config names it, whether or not its key is set.
	IsOptIn           bool
	RequestsPerSecond int  // the limit for each key, or 0 if unknown
	ReportsRateLimit  bool // responses may update RequestsPerSecond through Client.OnRateLimit
	RequestsPerMinute int  // the limit for each key, or 0 if unknown
	// BlocksBursts marks a service that blocks an IP address for an unspecified time after a burst. Its requests are
	// sequential, and a bot challenge starts an exponential backoff.
	BlocksBursts bool
	// HasAlternateRequest marks a service with a second request format, which Client.UseAlternateRequest selects.
	HasAlternateRequest bool

	syntax      querySyntax
	pageSize    int                 // 0 if the service has no pagination
	stripMarkup func(string) string // converts a snippet to plain text; nil if the service sends plain text
	fetchPage   func(context.Context, Client, pageRequest) (resultPage, error)
}

// ListSpecs returns the services in the default order of priority. Callers must not modify the slice.
func ListSpecs() []*Spec { return allSpecs }

var allSpecs = []*Spec{
	&tavilySpec,
	&braveSpec,
	&serperSpec,
	&brightDataSpec,
	&scrapelessSpec,
	&searXNGSpec,
	&exaSpec,
	&youComSpec,
	&googleSERPSpec,
	&scavioSpec,
	&degoogSpec,
	&keenableSpec,
	&contextDevSpec,
	&parallelAISpec,
	&firecrawlSpec,
	&duckDuckGoSpec,
}

// ListKeylessSpecs returns the free tiers that are fallbacks for DuckDuckGo, in the order in which they are tried.
func ListKeylessSpecs() []*Spec { return []*Spec{&tavilySpec, &exaKeylessSpec} }

// LookupSpec returns the Spec with the given name, or nil.
func LookupSpec(name string) *Spec {
	if i := slices.IndexFunc(allSpecs, func(s *Spec) bool { return s.Name == name }); i >= 0 {
		return allSpecs[i]
	}
	return nil
}

// HTTPDoer sends one HTTP request. It must not follow redirects, so that a key is sent only to its own origin.
type HTTPDoer interface {
	Do(*http.Request) (*http.Response, error)
}

// Client contains the transport, endpoint, key and options for requests to one service.
type Client struct {
	HTTPClient  HTTPDoer
	Endpoint    string
	Key         string
	KeyHeader   string // used only by google-serp
	Zone        string // used only by Bright Data
	SearXNG     SearXNGOptions
	OnRateLimit func(perSecond int) // called with the rate limit that a response reports, or with 0

	UseAlternateRequest bool
	// RedirectTransport requests the redirect URLs in results to find their targets. If it is nil, none is requested.
	RedirectTransport http.RoundTripper
}

// Query is a validated search request.
type Query struct {
	Text         string // a single line
	Count        int
	Freshness    string // "", day, week, month or year
	Sites        []Site
	ExcludeSites []Site
}

// Hit is one search result, in plain text.
type Hit struct {
	Title, URL, Snippet string
}

// ResultSet is one service's results, in the service's order.
type ResultSet struct {
	Hits              []Hit
	Caveats           []string         // reasons why Hits may be incomplete
	SecondPageFailure *backend.Failure // nil unless the request for the second page failed
}

// formatPeriod returns prefix followed by the first letter of q.Freshness, such as "qdr:w", or "" if q.Freshness is
// empty.
func (q Query) formatPeriod(prefix string) string {
	if q.Freshness == "" {
		return ""
	}
	return prefix + q.Freshness[:1]
}

var periodDays = map[string]int{"day": 1, "week": 7, "month": 31, "year": 365}

// formatStartDate formats the start of the q.Freshness period with layout. It returns "" if q.Freshness is empty.
func (q Query) formatStartDate(layout string) string {
	if q.Freshness == "" {
		return ""
	}
	return time.Now().UTC().AddDate(0, 0, -periodDays[q.Freshness]).Format(layout)
}
