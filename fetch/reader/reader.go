// Package reader reads sites through their APIs, and any page through Firecrawl. Each reader returns a page.Page,
// and each error is a *errcode.Error or a *FallbackError.
package reader

import (
	"context"
	"net/http"
	"net/url"

	"webagentd/fetch/page"
	"webagentd/internal/base/backend"
	"webagentd/ipc/api"
)

// Site reads the pages of one site, or of all sites that run one program, through an API.
type Site struct {
	Name   string // used in caveats
	Method api.Method
	// KeyVariable is the environment variable of the optional API key. Only requests with the same key share pages.
	// Clients send a variable named WEBSEARCH_NAME_KEY and treat it as a secret, with no further registration.
	KeyVariable string
	// ExampleURL is a well-known public URL, which `doctor --live` reads.
	ExampleURL string
	// LiveChecks are additional URLs for `doctor --live`, which cover the API routes that ExampleURL does not.
	LiveChecks []LiveCheck

	matchURL func(*url.URL) bool
	// readPage receives only URLs that matchURL accepts. If it returns a *FallbackError, the caller loads the web page
	// instead.
	readPage func(context.Context, *apiSession, *url.URL) (*page.Page, error)
	// hasLineFragments is set if a file's URL may have a line range, such as #L10-L20, as its fragment.
	hasLineFragments bool
}

// LiveCheck is a public URL, and a text that its page must contain.
type LiveCheck struct{ Name, URL, ExpectedText string }

// Sites lists the readers in the order in which they are matched. Those that match any host are last.
var Sites = []Site{gitHubSite, youTubeSite, stackExchangeSite, hackerNewsSite, goDocSite, gitLabSite, discourseSite}

// Env contains the dependencies of one Site.Read call.
type Env struct {
	Transport     http.RoundTripper // checks each connection with the guard
	TransportKey  string            // equal for transports with the same policy and saved headers
	Authenticated bool              // Transport adds saved headers to requests for the URL's origin
	APIKey        string            // the value of Site.KeyVariable
	Fresh         bool              // ignore what earlier reads detected about the host
	PreviousPage  *page.Page        // the cached copy that the result replaces, or nil
	Cooldowns     *backend.Tracker[backend.Health]
	Batches       *Batches
	// Convert converts a repository file.
	Convert func(ctx context.Context, body []byte, fileURL *url.URL) (*page.Page, error)
}

// Read returns the page at u, for which FindSite returned site.
func (site *Site) Read(ctx context.Context, env Env, u *url.URL) (*page.Page, error) {
	s := &apiSession{Env: env, serviceName: site.Name}
	result, err := site.readPage(ctx, s, u)
	if err != nil {
		return nil, err
	}
	if result.URL == "" {
		result.URL = stripUserAndFragment(u).String()
	}
	if result.Method != api.MethodPDF {
		result.Method = site.Method
	}
	result.Caveats = result.Caveats.Merge(s.caveats)
	return result, nil
}

// FindSite returns the Site that reads u, or nil.
func FindSite(u *url.URL) *Site {
	for i := range Sites {
		if Sites[i].matchURL(u) {
			return &Sites[i]
		}
	}
	return nil
}

// FallbackError reports that a reader cannot provide a page, but that the URL's web page may be loaded instead.
type FallbackError struct {
	// Reason is a caveat for the reply. It is empty if the host does not run the reader's program.
	Reason    string
	cause     error  // the API's error status, if it means that the page is gone or private
	onSuccess func() // called by NotifySuccess; may be nil
}

func (e *FallbackError) Error() string { return e.Reason }
func (e *FallbackError) Unwrap() error { return e.cause }

// NotifySuccess calls e.onSuccess, if set. Call it when the web page has loaded, which shows that the host is
// available.
func (e *FallbackError) NotifySuccess() {
	if e.onSuccess != nil {
		e.onSuccess()
	}
}
