package load

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"webagentd/fetch/convert"
	"webagentd/fetch/convert/html"
	"webagentd/fetch/download"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/textutil"
)

// maxErrorBodyBytes and errorBodyTimeout limit the read of an error response's body. They are small because the body
// normally arrives with the header.
const (
	maxErrorBodyBytes = 1 << 20
	errorBodyTimeout  = 2 * time.Second
)

// readErrorResponse returns the converted body of resp, whose status is not 2xx, and the error for it.
func (n *redirectFollower) readErrorResponse(ctx context.Context, resp *http.Response) (convert.Document, error) {
	head := download.NewResponse(n.currentURL, resp)
	// A response with a Retry-After is never treated as a bot check, which would be retried in the browser.
	mayBeBotCheck := head.RetryDelay() == 0 && isBotCheckStatus(head.Status)
	if mayBeBotCheck && isChallenge(head) {
		return convert.Document{}, newInterstitialError(head, html.BotChallenge, downloadClient)
	}
	doc := n.convertErrorBody(ctx, resp)
	if mayBeBotCheck && doc.Interstitial == html.BotChallenge {
		return doc, newInterstitialError(head, html.BotChallenge, downloadClient)
	}
	return doc, n.task.attachBody(ctx, head.StatusError(), n.currentURL, doc)
}

// convertErrorBody converts up to maxErrorBodyBytes of resp's body. It returns an empty document on failure.
func (n *redirectFollower) convertErrorBody(ctx context.Context, resp *http.Response) convert.Document {
	timer := time.AfterFunc(errorBodyTimeout, func() { resp.Body.Close() })
	defer timer.Stop()
	truncated := *resp
	truncated.Body = io.NopCloser(io.LimitReader(resp.Body, maxErrorBodyBytes))
	truncated.ContentLength = -1
	var doc convert.Document
	_ = n.readBody(ctx, &truncated, func(source convert.Source, reservation *download.Reservation) (err error) {
		source.Raw = n.isRaw && !isBotCheckStatus(resp.StatusCode)
		doc, err = n.task.loader.convertReserved(ctx, source, reservation)
		// A development server such as Vite puts the error message in a script, which only the source contains.
		isEmptyServerError := err == nil && doc.Content == "" && resp.StatusCode == http.StatusInternalServerError
		if isEmptyServerError && n.task.Guard.IsAllowListed(ctx, n.currentURL) {
			source.Raw = true
			doc, err = n.task.loader.convertReserved(ctx, source, reservation)
		}
		return err
	})
	return doc
}

// attachBody returns failure with doc, the error page that u returned, as its Body. It changes only http_status errors.
func (t *loadTask) attachBody(ctx context.Context, failure *errcode.Error, u *url.URL, doc convert.Document) *errcode.Error {
	if failure.Code != errcode.HTTPStatus {
		return failure
	}
	text := strings.TrimSpace(doc.Content)
	if doc.Title != "" && !strings.Contains(textutil.TakePrefix(text, 2*len(doc.Title)), doc.Title) {
		text = strings.TrimSpace("# " + doc.Title + "\n\n" + text)
	}
	withBody := *failure
	// Masking precedes truncation, which could otherwise leave the first part of a secret.
	withBody.Body = secret.NewMask(slices.Concat(t.newRedactor().secrets, secret.FindInURL(u))...).Apply(text)
	if len(text) > errcode.PublicBodyChars && !t.Guard.IsAllowListed(ctx, u) {
		withBody.Body = textutil.Truncate(withBody.Body, errcode.PublicBodyChars)
	}
	return &withBody
}
