package load

import (
	"errors"
	"fmt"
	"net/http"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/download"
	"webagentd/internal/base/errcode"
)

// clientKind is the kind of client that received an interstitial.
type clientKind int

const (
	downloadClient clientKind = iota
	browserClient
)

// interstitialError is the cause of an error for a page that the server returned in place of the requested one.
type interstitialError struct {
	kind                 html.InterstitialKind
	isRetryableInBrowser bool
}

func (e *interstitialError) Error() string { return e.kind.Description() }

// newInterstitialError returns the error for resp, whose body is an interstitial of this kind.
func newInterstitialError(resp download.Response, kind html.InterstitialKind, client clientKind) *errcode.Error {
	// A browser would receive the same notice, so these errors do not trigger a render.
	newNoticeError := func(code errcode.Code) *errcode.Error {
		cause := &interstitialError{kind: kind}
		err := errcode.Errorf(code, "%s answered HTTP %d with %w instead of the page", resp.URL.Host, resp.Status, cause)
		err.Status = resp.Status
		return err
	}
	switch kind {
	case html.NotFound:
		return newNoticeError(errcode.HTTPStatus).
			WithHint("check the URL, or search for where the page has moved; raw shows the notice")
	case html.Maintenance:
		return newNoticeError(errcode.HTTPStatus).WithHint("try again later; raw shows the notice")
	case html.CaptivePortal:
		return newNoticeError(errcode.Blocked).WithHint("sign in to this network in a browser, then try again")
	}
	detail := ""
	if resp.Status != http.StatusOK {
		detail = fmt.Sprintf(" (HTTP %d)", resp.Status)
	}
	if client == browserClient {
		detail += ", even to the browser"
	}
	cause := &interstitialError{kind: kind, isRetryableInBrowser: client == downloadClient}
	return errcode.Errorf(errcode.Blocked, "%s showed %w instead of the page%s", resp.URL.Host, cause, detail).
		WithHint("look for the same content on another site")
}

// isChallenge reports whether resp has the header with which Cloudflare or AWS WAF marks a bot check.
func isChallenge(resp download.Response) bool {
	return resp.Header.Get("Cf-Mitigated") == "challenge" || resp.Header.Get("X-Amzn-Waf-Action") != ""
}

// isBotCheckStatus reports whether status is an error status that bot checks use.
func isBotCheckStatus(status int) bool {
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusTooManyRequests,
		http.StatusServiceUnavailable:
		return true
	}
	return false
}

func isInterstitial(err error, kind html.InterstitialKind) bool {
	interstitial, ok := errors.AsType[*interstitialError](err)
	return ok && interstitial.kind == kind
}

// NeedsBrowser reports whether err is a bot check or a sign-in form that no browser has tried to pass.
func NeedsBrowser(err error) bool {
	interstitial, ok := errors.AsType[*interstitialError](err)
	return ok && interstitial.isRetryableInBrowser
}

// RequiresSignIn reports whether err is a 401 or a sign-in form.
func RequiresSignIn(err error) bool {
	return download.GetStatus(err) == http.StatusUnauthorized || isInterstitial(err, html.SignInPage)
}

// IsGone reports whether err is a 404, a 410, or a "not found" notice with a success status.
func IsGone(err error) bool {
	status := download.GetStatus(err)
	return status == http.StatusNotFound || status == http.StatusGone || isInterstitial(err, html.NotFound)
}

// IsPermanent reports whether err satisfies IsGone, or is a 4xx status other than 408 and 429.
func IsPermanent(err error) bool {
	status := download.GetStatus(err)
	return IsGone(err) || status/100 == 4 && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout
}

// IsUnreachable reports whether err is a DNS, connection or timeout error, or a captive portal.
func IsUnreachable(err error) bool {
	code := errcode.CodeOf(err)
	return code == errcode.DNSFailed || code == errcode.ConnectFailed || code == errcode.Timeout ||
		isInterstitial(err, html.CaptivePortal)
}
