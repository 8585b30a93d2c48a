// Package load turns a URL into a page without a cache or a reader: it downloads the URL, converts the body, and
// renders the page in the browser if necessary. Fetch, the site walk and the crawl all use it.
package load

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"webagentd/fetch/convert"
	"webagentd/fetch/download"
	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/secret"
	"webagentd/ipc/api"
)

// Loader loads pages for all clients, within shared per-host and memory limits. It is safe for concurrent use.
type Loader struct {
	downloadService *download.Service
	converter       *convert.Converter
	profileCache    profileCache
}

// New returns a Loader that stores the converter's compiled code in cacheDir.
func New(cacheDir string) *Loader {
	return &Loader{
		downloadService: download.New(download.Limits{HeadBytes: convert.HeadBytes, MaxBytes: convert.MaxBytes}),
		converter:       convert.New(cacheDir),
		profileCache:    newProfileCache(),
	}
}

// Close stops the converter's background work. Call it after the last load.
func (l *Loader) Close() { l.converter.Close() }

// Downloads returns the service that enforces l's limits.
func (l *Loader) Downloads() *download.Service { return l.downloadService }

// RenderFunc loads a page in the browser.
type RenderFunc func(context.Context, headless.Request) (headless.RenderResult, error)

// Request describes one load. Only URL and Guard are required.
type Request struct {
	URL          *url.URL
	GuessedHTTPS bool   // the https scheme of URL was assumed, so http is tried if the host does not accept TLS
	Fragment     string // the element at which a screenshot starts
	Guard        *guard.Guard
	Credential   secret.Credential // saved headers for URL's origin
	Browser      RenderFunc        // nil if the browser is disabled
	Render       api.Render        // auto if empty
	Raw          bool              // return a text format's source; only RenderAlways then uses the browser
	// AsCrawler sends webagentd's User-Agent, requests HTML in place of Markdown for its navigation links, and disables
	// the render after a bot check.
	AsCrawler  bool
	NoCache    bool // send Cache-Control: no-cache
	StoredCopy StoredCopy
	// Conversions, if set, supplies the conversion of a response that an earlier request with it received.
	Conversions *ConversionCache
	// Timeout is the caller's total timeout, which bounds a Retry-After and an optional render. If it is zero, no
	// Retry-After is waited for.
	Timeout time.Duration
	// Deadline, if set, is when the browser returns the page in its current state.
	Deadline      time.Time
	RequestBudget *download.RequestBudget
	// CheckRedirect, if set, is called before a download follows a redirect. Its error ends the load, and is in the
	// chain of the returned error.
	CheckRedirect func(target *url.URL) error
	// OnPrefix, if set, may be called with the first pages of a long PDF while the rest is converted.
	OnPrefix func(*page.Page)
	// BeforeRender, if set, is called before the browser is used, with the downloaded page or nil. release is called
	// after the render. If BeforeRender fails, the result is that of the download, or its error if there was no download.
	BeforeRender func(ctx context.Context, downloaded *page.Page) (release func(), err error)
}

// StoredCopy is the caller's earlier Result for the same request. The zero value means that there is none.
type StoredCopy struct {
	download.Validators
	Page             *page.Page // optional, unless NeedsBrowser or HasUnopenedParts is set
	NeedsBrowser     bool
	HasUnopenedParts bool
	// IsFresh skips the download if the copy only has to be rendered.
	IsFresh bool
}

// Result is a loaded page and the rules for storing it.
type Result struct {
	// Page has the request's secrets masked. If NotModified is set, it is StoredCopy.Page.
	Page *page.Page
	// URL is the final URL, in which no secret is masked.
	URL *url.URL
	// Header is the response header of the page. It has no ETag or Last-Modified if they do not cover all of the
	// content, as for a rendered page. It is nil if no request was sent because StoredCopy.IsFresh was set.
	Header      http.Header
	NotModified bool // the server confirmed that Request.StoredCopy is current
	// MaxLifetime is the upper bound that redirects, script data and API specs put on the lifetime in Header.
	MaxLifetime time.Duration
	// NoStore is set if the page or a document that it was built from forbids storing.
	NoStore bool
	// NoStoreRedirect forbids storing the page under Request.URL, but not under URL.
	NoStoreRedirect  bool
	NeedsBrowser     bool // Page is an app shell that was not rendered
	HasUnopenedParts bool // Page has parts that only a browser loads, and was not rendered
	ConnectionLog    guard.ConnectionLog
	Caveats          []string // caveats about this request; Page.Caveats has those about the content
}

// Validators returns the validators for a later conditional request.
func (r Result) Validators() download.Validators {
	v := download.Validators{ETag: r.Header.Get("ETag"), LastModified: r.Header.Get("Last-Modified")}
	if r.Page != nil {
		v.URL = r.Page.URL
	}
	return v
}

// loadTask is the state of one load.
type loadTask struct {
	Request
	loader         *Loader
	authenticator  *download.Authenticator
	captureOptions CaptureOptions
	// foundShellWith404 records that the download returned an app shell with status 404.
	foundShellWith404 bool
}

func (l *Loader) newTask(request Request) *loadTask {
	return &loadTask{Request: request, loader: l, authenticator: download.NewAuthenticator(request.URL, request.Credential)}
}

// Load returns the page at request.URL. An error status or an interstitial, such as a bot check, is an error.
func (l *Loader) Load(ctx context.Context, request Request) (Result, error) {
	t := l.newTask(request)
	load := t.downloadThenRender
	if request.Render == api.RenderAlways {
		load = t.renderThenDownload
	}
	recordingCtx, recorder := guard.WithRecorder(ctx)
	result, err := load(recordingCtx)
	result.ConnectionLog = recorder.Snapshot()
	guard.MergeConnectionLog(ctx, result.ConnectionLog)
	redactor := t.newRedactor()
	if err != nil {
		return Result{}, redactor.RedactError(err)
	}
	if result.Page != nil {
		result.Page = redactor.RedactPage(result.Page)
	}
	if etag := result.Header.Get("ETag"); redactor.RedactText(etag) != etag {
		result.Header = stripValidators(result.Header)
	}
	return result, nil
}

// File is an unconverted response.
type File struct {
	download.Response
	Body []byte // with the request's secrets masked; empty if Status is 304
}

// LoadFile returns the body at request.URL without converting it or using the browser.
func (l *Loader) LoadFile(ctx context.Context, request Request) (File, error) {
	t := l.newTask(request)
	options := t.newDownloadOptions()
	options.skipConversion = true
	doc, err := t.downloadDocument(ctx, options)
	redactor := t.newRedactor()
	if err != nil {
		return File{}, redactor.RedactError(err)
	}
	if len(redactor.secrets) > 0 {
		doc.body = []byte(redactor.RedactText(string(doc.body)))
	}
	return File{Response: doc.Response, Body: doc.body}, nil
}

// Convert converts source, which l did not download, within the memory limits that downloads share.
func (l *Loader) Convert(ctx context.Context, source convert.Source) (convert.Document, error) {
	reservation := l.downloadService.NewReservation()
	defer reservation.Release()
	return l.convertReserved(ctx, source, reservation)
}

func (l *Loader) convertReserved(
	ctx context.Context, source convert.Source, reservation *download.Reservation,
) (convert.Document, error) {
	if weight := source.EstimateWeight(); weight > 0 {
		if err := reservation.Reserve(ctx, weight); err != nil {
			return convert.Document{}, err
		}
	}
	return l.converter.Convert(ctx, source)
}
