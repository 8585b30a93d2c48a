package load

import (
	"context"
	"net/http"
	"net/url"

	"webagentd/fetch/convert"
	"webagentd/fetch/convert/html"
	"webagentd/fetch/download"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
)

// maxRedirects limits the total number of HTTP redirects and meta refreshes of one download.
const maxRedirects = 20

// downloadOptions describe one download of a task. A task may make several, such as for an API spec.
type downloadOptions struct {
	url            *url.URL
	guessedHTTPS   bool
	authenticator  *download.Authenticator
	validators     download.Validators
	isRaw          bool
	skipConversion bool // return the body as bytes
	noCache        bool
	checkRedirect  func(target *url.URL) error
}

// newDownloadOptions returns the options for downloading t.URL.
func (t *loadTask) newDownloadOptions() downloadOptions {
	return downloadOptions{
		url:           t.URL,
		guessedHTTPS:  t.GuessedHTTPS,
		authenticator: t.authenticator,
		validators:    t.StoredCopy.Validators,
		isRaw:         t.Raw,
		noCache:       t.NoCache,
		checkRedirect: t.CheckRedirect,
	}
}

// downloadedDocument is the last response of a download. If its Status is 304, it has no content.
type downloadedDocument struct {
	download.Response
	converted convert.Document
	body      []byte              // set instead of converted if downloadOptions.skipConversion is set
	redirects []download.Response // in request order
	caveats   []string            // caveats about the request, not the content
}

// redirectFollower is the state of one download as it follows redirects.
type redirectFollower struct {
	downloadOptions
	task       *loadTask
	session    *download.Session
	profile    requestProfile // the profile of the current request
	currentURL *url.URL
	caveats    []string
}

// attemptResult is the outcome of one request: a document, a redirect location or an error.
type attemptResult struct {
	downloadedDocument
	location string
	err      error
}

// downloadDocument requests options.url and follows its redirects. With an error, it also returns the converted error page.
func (t *loadTask) downloadDocument(ctx context.Context, options downloadOptions) (downloadedDocument, error) {
	session := t.loader.downloadService.NewSession(download.SessionOptions{
		Guard: t.Guard, Authenticator: options.authenticator, RequestBudget: t.RequestBudget, Timeout: t.Timeout,
	})
	n := &redirectFollower{downloadOptions: options, task: t, session: session, currentURL: options.url}
	var redirects []download.Response
	for range maxRedirects + 1 {
		result := n.requestWithRetries(ctx)
		if result.err != nil || result.location == "" {
			result.redirects = redirects
			result.caveats = n.caveats
			return result.downloadedDocument, result.err
		}
		redirects = append(redirects, result.Response)
		target, err := resolveRedirect(n.currentURL, result.location, options.checkRedirect)
		if err != nil {
			return downloadedDocument{}, err
		}
		n.currentURL = target
	}
	err := errcode.Errorf(errcode.HTTPStatus, "%s redirected more than %d times", options.url.Host, maxRedirects)
	err.Status = redirects[maxRedirects].Status
	return downloadedDocument{}, err.WithHint("the site is in a redirect loop, or requires a sign-in; try another source")
}

// resolveRedirect resolves location against from, and passes the result to check, which may be nil.
func resolveRedirect(from *url.URL, location string, check func(*url.URL) error) (*url.URL, error) {
	target, err := download.ResolveRedirect(from, location)
	if err == nil && check != nil {
		err = check(target)
	}
	return target, err
}

// sendRequest requests n.currentURL. If its https scheme was guessed and the host does not accept TLS, it retries over http.
func (n *redirectFollower) sendRequest(ctx context.Context) (*http.Response, error) {
	resp, err := n.session.Get(ctx, n.currentURL, n.buildHeader())
	if err == nil || !n.guessedHTTPS || n.currentURL != n.url || !download.IsTLSUnsupported(err) {
		return resp, err
	}
	httpURL := *n.currentURL
	httpURL.Scheme = "http"
	n.currentURL = &httpURL
	n.caveats = append(n.caveats, "the site does not offer https, so it was read over http")
	return n.session.Get(ctx, n.currentURL, n.buildHeader())
}

// requestOnce requests n.currentURL with n.profile and reads the response.
func (n *redirectFollower) requestOnce(ctx context.Context) attemptResult {
	resp, err := n.sendRequest(ctx)
	if err != nil {
		return attemptResult{err: err}
	}
	defer resp.Body.Close()
	var result attemptResult
	result.Response = download.NewResponse(n.currentURL, resp)
	refreshTarget := html.ParseRefreshTarget(resp.Header.Get("Refresh"))
	switch {
	case result.IsRedirect():
		download.Drain(resp)
		result.location = resp.Header.Get("Location")
	case result.Status == http.StatusNotModified && n.validators.Match(n.currentURL):
	case !result.IsSuccess():
		result.converted, result.err = n.readErrorResponse(ctx, resp)
	case result.IsPartial():
		result.err = result.StatusError()
	case n.isOtherPage(refreshTarget):
		download.Drain(resp)
		result.location = refreshTarget
	case n.prefersMarkdown() && isMarkdown(resp.Header) && resp.Header.Get("X-Markdown-Tokens") != "":
		result.err = errConvertedByCDN
	case n.skipConversion:
		result.err = n.readBody(ctx, resp, func(source convert.Source, _ *download.Reservation) error {
			result.body = source.Body
			return nil
		})
	default:
		n.readDocument(ctx, resp, &result)
	}
	return result
}

// readDocument converts resp's body, and stores the document, its refresh target or an error in result.
func (n *redirectFollower) readDocument(ctx context.Context, resp *http.Response, result *attemptResult) {
	var doc convert.Document
	result.err = n.readBody(ctx, resp, func(source convert.Source, reservation *download.Reservation) (err error) {
		source.RequestedURL = n.url
		source.Raw = n.isRaw
		source.OnPrefix = n.task.newPrefixHandler(source.URL)
		doc, err = n.task.Conversions.getOrConvert(source, func() (convert.Document, error) {
			return n.task.loader.convertReserved(ctx, source, reservation)
		})
		return err
	})
	switch {
	case result.err != nil:
	case n.isOtherPage(doc.RefreshURL):
		result.location = doc.RefreshURL
	case doc.Interstitial.ReplacesContent() || isChallenge(result.Response):
		failure := newInterstitialError(result.Response, doc.Interstitial, downloadClient)
		result.err = n.task.attachBody(ctx, failure, n.currentURL, doc)
	default:
		result.converted = doc
	}
}

// readBody passes resp's body to process, within the converter's size limits.
func (n *redirectFollower) readBody(
	ctx context.Context, resp *http.Response, process func(convert.Source, *download.Reservation) error,
) error {
	policy := bodyPolicy{url: weburl.StripUserinfo(n.currentURL), contentType: resp.Header.Get("Content-Type")}
	return n.task.loader.downloadService.ReadBody(ctx, n.currentURL.Host, resp, policy,
		func(body []byte, reservation *download.Reservation) error {
			return process(policy.newSource(body), reservation)
		})
}

// isOtherPage reports whether refreshTarget is an http or https URL other than n.currentURL.
func (n *redirectFollower) isOtherPage(refreshTarget string) bool {
	if refreshTarget == "" {
		return false
	}
	target, err := weburl.Parse(refreshTarget, n.currentURL)
	return err == nil && (!weburl.IsSameOrigin(target, n.currentURL) || target.RequestURI() != n.currentURL.RequestURI())
}

// bodyPolicy is a download.BodyPolicy that accepts the formats and sizes that the converter supports.
type bodyPolicy struct {
	url         *url.URL
	contentType string
}

func (p bodyPolicy) newSource(body []byte) convert.Source {
	return convert.Source{Body: body, URL: p.url, ContentType: p.contentType}
}

func (p bodyPolicy) CheckHead(head []byte, totalBytes int64) error {
	return p.newSource(head).CheckHead(totalBytes)
}

func (p bodyPolicy) SizeLimit(head []byte) int { return convert.SizeLimit(head) }

func (p bodyPolicy) SizeError(head []byte, limit int) error {
	return p.newSource(head).NewTooLargeError(limit)
}
