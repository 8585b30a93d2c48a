package load

import (
	"net/url"

	"webagentd/fetch/download"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/weburl"
)

// Redactor masks the secrets of one request in what is returned or stored.
type Redactor struct {
	requestURL *url.URL
	secrets    []string
}

// NewRedactor returns a Redactor for the secrets in requestURL and those that authenticator, which may be nil, has sent.
func NewRedactor(requestURL *url.URL, authenticator *download.Authenticator) Redactor {
	return Redactor{requestURL: requestURL, secrets: append(secret.FindInURL(requestURL), authenticator.Secrets()...)}
}

func (t *loadTask) newRedactor() Redactor { return NewRedactor(t.URL, t.authenticator) }

// newPrefixHandler returns a function that passes a redacted prefix of the document at finalURL to t.OnPrefix, or nil
// if t.OnPrefix is nil.
func (t *loadTask) newPrefixHandler(finalURL *url.URL) func(*page.Page) {
	if t.OnPrefix == nil {
		return nil
	}
	return func(prefix *page.Page) {
		prefix.URL = finalURL.String()
		t.OnPrefix(t.newRedactor().RedactPage(prefix))
	}
}

// RedactText returns text with the secrets masked.
func (r Redactor) RedactText(text string) string { return secret.NewMask(r.secrets...).Apply(text) }

// RedactPage returns p with the secrets masked, including those in the URL that the request was redirected to.
func (r Redactor) RedactPage(p *page.Page) *page.Page {
	redacted := p.Redact(r.secrets...)
	if redacted.URL != p.URL && !weburl.HasSecret(r.requestURL) {
		redacted.URL = r.requestURL.String() // the request URL redirects to a new signed URL, whereas the redacted final URL is invalid
	}
	return redacted
}

// RedactError returns err with the secrets masked in its message and in the response body that it quotes.
func (r Redactor) RedactError(err error) error {
	if len(r.secrets) == 0 {
		return err
	}
	failure := *errcode.AsError(err)
	failure.Message = r.RedactText(failure.Message)
	failure.Body = r.RedactText(failure.Body)
	return &failure
}
