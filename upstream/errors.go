package upstream

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

const maxSummaryChars = 300

const caFileHint = "if your network signs certificates with its own root, name that root in backends.network.caFile"

const localNetworkHint = "if the host is on your local network, macOS may be blocking it: allow webagentd, or the app " +
	"that started it, in System Settings > Privacy & Security > Local Network"

// RejectionError is the cause of a proxy_failed error when the proxy responded but did not connect to the target.
type RejectionError struct{ Reason string }

func (r *RejectionError) Error() string { return r.Reason }

// ErrCredentials is the cause of a proxy_failed error when the proxy requires or rejects credentials.
var ErrCredentials = errors.New("proxy authentication failed")

// ErrIncompleteChain is the cause of a connect_failed error when a site omits an intermediate certificate whose URL is
// in the Authority Information Access extension. Browsers download it, and Go does not.
var ErrIncompleteChain = errors.New("the site did not send the intermediate certificate that signed it")

// ExplainError converts err, a failure to reach host, into a coded error with a hint. A *errcode.Error is returned unchanged.
func ExplainError(host string, err error) *errcode.Error {
	if codedErr, ok := errors.AsType[*errcode.Error](err); ok {
		return codedErr
	}
	if isOutOfDescriptors(err) {
		return newOutOfDescriptorsError(err)
	}
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok && !errors.Is(err, context.Canceled) {
		return errcode.Errorf(errcode.DNSFailed, "cannot resolve %s: %w", host, summarizedError{dnsErr, dnsErr.Err}).
			WithHint("%s", getLookupHint(runtime.GOOS, host))
	}
	if isTimeout(err) {
		return errcode.Errorf(errcode.Timeout, "%s %w", host, summarizedError{err, "did not respond in time"}).
			WithHint("try again later, or with a longer timeout")
	}
	if verifyErr, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return explainCertificateError(host, verifyErr)
	}
	return errcode.Errorf(errcode.ConnectFailed, "cannot connect to %s: %w", host, summarizeError(err)).
		WithHint("%s", getConnectHint(runtime.GOOS, err))
}

// getLookupHint returns the hint for a failed DNS lookup of host, which may have a port, on the system goos.
func getLookupHint(goos, host string) string {
	name, _, _ := strings.Cut(host, ":")
	if goos == "linux" && strings.HasSuffix(strings.TrimSuffix(name, "."), ".local") {
		return "webagentd reads DNS and /etc/hosts, but not mDNS (Avahi) or other NSS modules; use the address that " +
			"`getent hosts " + textutil.QuoteShellWord(name) + "` prints, or add the name to /etc/hosts"
	}
	return "check the name's spelling, and that this machine is online"
}

// getConnectHint returns the hint for the dial error err on the system goos.
func getConnectHint(goos string, err error) string {
	if goos == "darwin" && errors.Is(err, syscall.EHOSTUNREACH) {
		return localNetworkHint
	}
	return "check the URL's scheme and port, and that the server is up"
}

func explainCertificateError(host string, verifyErr *tls.CertificateVerificationError) *errcode.Error {
	newCertificateError := func(reason error) *errcode.Error {
		return errcode.Errorf(errcode.ConnectFailed, "the TLS certificate of %s is not valid: %w", host, reason)
	}
	certificateErr := newCertificateError(summarizedError{verifyErr, verifyErr.Err.Error()})
	if !errors.As(verifyErr, new(x509.UnknownAuthorityError)) {
		return certificateErr.WithHint("the site must correct its certificate; verification cannot be disabled")
	}
	chain := verifyErr.UnverifiedCertificates
	switch {
	case slices.ContainsFunc(chain, func(c *x509.Certificate) bool {
		return bytes.Equal(c.RawSubject, chain[0].RawIssuer)
	}):
		return certificateErr.WithHint(caFileHint)
	case slices.ContainsFunc(chain[0].IssuingCertificateURL, func(url string) bool {
		return strings.HasPrefix(url, "http")
	}):
		return newCertificateError(ErrIncompleteChain).
			WithHint("its owner should serve the full chain; until then only a browser, which downloads the " +
				"missing intermediate, can read it")
	}
	return certificateErr.WithHint("the site did not send its issuer's certificate: if that is an intermediate, its owner " +
		"should serve the full chain; " + caFileHint)
}

// isOutOfDescriptors reports whether err is EMFILE or ENFILE. For a net.DNSError, which does not wrap its cause, it
// compares the text.
func isOutOfDescriptors(err error) bool {
	if dnsErr, ok := errors.AsType[*net.DNSError](err); ok {
		return strings.Contains(dnsErr.Err, syscall.EMFILE.Error()) // the text of ENFILE has the same prefix
	}
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

func newOutOfDescriptorsError(err error) *errcode.Error {
	return errcode.Errorf(errcode.Busy, "the daemon has run out of file descriptors: %w",
		summarizedError{err, syscall.EMFILE.Error()}).
		WithHint("try again when fewer requests and tunnels are open, or raise its limit (ulimit -n) and " +
			"run: webagentd stop")
}

func isTimeout(err error) bool {
	netErr, ok := errors.AsType[net.Error](err)
	return ok && netErr.Timeout() || errors.Is(err, context.Canceled)
}

// summarizedError wraps err with the shorter message text. Error sanitizes text, which may contain data from the peer.
type summarizedError struct {
	err  error
	text string
}

func (c summarizedError) Error() string {
	return textutil.Truncate(textutil.SanitizeLine(c.text), maxSummaryChars)
}
func (c summarizedError) Unwrap() error { return c.err }

func summarizeError(err error) summarizedError {
	switch {
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return summarizedError{err, "it closed the connection"}
	case isTimeout(err):
		return summarizedError{err, "timed out"}
	case strings.Contains(err.Error(), "malformed"):
		// net/http quotes the malformed line, which could contain the request's query string if the server echoes it.
		return summarizedError{err, "its reply is not valid HTTP"}
	}
	return summarizedError{err, findRootCause(err).Error()}
}

func findRootCause(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

func (p *Proxy) newProxyError(problem string, err error) *errcode.Error {
	if isOutOfDescriptors(err) {
		return newOutOfDescriptorsError(err)
	}
	hint := "check that the proxy is running, and its address in backends.proxy.url or the proxy " +
		"variables; no request bypasses the proxy"
	if errors.As(err, new(x509.UnknownAuthorityError)) {
		hint = caFileHint
	} else if getConnectHint(runtime.GOOS, err) == localNetworkHint {
		hint = localNetworkHint
	} else if errors.As(err, new(*RejectionError)) {
		hint = "the target may be down, or the proxy's rules forbid it"
	}
	return errcode.Errorf(errcode.ProxyFailed, "the proxy %s %s: %w", p, problem, summarizeError(err)).WithHint("%s", hint)
}

func (p *Proxy) newRejectionError(target string, status int) *errcode.Error {
	reason := strings.TrimSpace(fmt.Sprintf("%d %s", status, http.StatusText(status)))
	// tinyproxy responds to a wrong password with 401.
	if status == http.StatusProxyAuthRequired || status == http.StatusUnauthorized {
		return p.newAuthenticationError(reason)
	}
	return p.newProxyError("did not connect to "+target, &RejectionError{Reason: reason})
}

// ExplainLocalTarget adds a hint to err, the proxy's rejection of a request for host, which is on this machine.
func (r *Route) ExplainLocalTarget(host string, err error) *errcode.Error {
	return errcode.AsError(err).WithHint("%s is on this machine, but the request went to the proxy; "+
		"to connect directly, run: webagentd set --add backends.proxy.noProxy %s", host, textutil.QuoteShellWord(host))
}

func (p *Proxy) newAuthenticationError(reason string) *errcode.Error {
	problem := "requires a user name and password"
	if p.credentials != nil {
		problem = "did not accept the user name and password"
	}
	return errcode.Errorf(errcode.ProxyFailed, "the proxy %s %s (%w)", p, problem, summarizedError{ErrCredentials, reason}).
		WithHint("set backends.proxy.username and backends.proxy.password, or %s and %s", UsernameVariable, PasswordVariable)
}
