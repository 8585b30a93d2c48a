package headless

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/upstream"
)

// netErrAborted is a navigation's error if the response is a download, or if the renderer exits before the response.
const netErrAborted = "net::ERR_ABORTED"

const renderNeverHint = `set render to "never" to read the page without the browser`

func (t *tab) renderPage(ctx context.Context, r Request) (RenderResult, error) {
	renderCtx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	defer context.AfterFunc(renderCtx, t.cancel)()
	if deadline, ok := ctx.Deadline(); ok && (r.SoftDeadline.IsZero() || deadline.Before(r.SoftDeadline)) {
		r.SoftDeadline = deadline
	}
	t.softDeadline = r.SoftDeadline
	t.guard = r.Guard
	t.proxySession.Bind(renderCtx, r.Guard)
	t.runHandler(func() error { return t.process.ping(t.ctx) }) // distinguishes an unresponsive browser from a slow site
	rendered, err := t.loadPage(renderCtx, r)
	if errors.Is(err, errPipeClosed) {
		t.process.cancel()
	}
	switch _, hasCode := errors.AsType[*errcode.Error](err); {
	case err == nil || hasCode:
		return rendered, err
	case ctx.Err() != nil:
		return RenderResult{}, errcode.Errorf(errcode.Timeout, "the browser did not finish %s in time: %w", r.URL.Host, ctx.Err()).
			WithHint("try again with a longer timeout")
	case t.ctx.Err() == nil:
		return RenderResult{}, errcode.Errorf(errcode.BackendFailed, "the browser could not render the page: %s", textutil.SanitizeLine(err.Error())).
			WithHint(renderNeverHint)
	case t.networkTracker.getState().committedNavigation.requestID == "":
		return RenderResult{}, errBrowserExited
	default:
		return RenderResult{}, errBrowserCrashed
	}
}

func (t *tab) loadPage(ctx context.Context, r Request) (RenderResult, error) {
	if err := t.startRelay(ctx, r); err != nil {
		return RenderResult{}, err
	}
	if r.IsCrawler {
		t.isCrawler.Store(true)
		if err := t.sendCommands(t.mainFrame.sessionID, t.buildUserAgentOverride()); err != nil {
			return RenderResult{}, err
		}
	}
	if r.Console { // enabled before navigation, because buffered messages have no object previews
		if err := t.sendCommands(t.mainFrame.sessionID, enableConsoleCommands...); err != nil {
			return RenderResult{}, err
		}
	}
	navigateResult, err := proto.PageNavigate{URL: r.URL.String()}.Call(t.process.newSession(ctx, t.mainFrame.sessionID))
	if err != nil {
		return RenderResult{}, err
	}
	if navigateResult.ErrorText != "" {
		failed := t.networkTracker.getState().latestNavigation
		failed.errorText = navigateResult.ErrorText
		if failed.url == "" {
			failed.url = r.URL.String()
		}
		return t.describeResponse(failed)
	}
	return t.waitUntilStable(ctx, r)
}

// isUnrenderable reports whether nav failed or is not HTML, so that there is no content to wait for.
func (t *tab) isUnrenderable(nav navigation) bool {
	_, err := t.describeResponse(nav)
	return err != nil || nav.errorText != "" || nav.status >= http.StatusBadRequest && !nav.isHTML()
}

// isDownload reports whether nav's response is a download, in which case the previous document is still displayed.
func (nav navigation) isDownload() bool {
	return nav.errorText == netErrAborted && nav.status == http.StatusOK
}

func (nav navigation) isHTML() bool {
	return nav.mediaType == "text/html" || nav.mediaType == "application/xhtml+xml"
}

// describeResponse returns the URL, status and headers of nav, or the error that prevents rendering it.
func (t *tab) describeResponse(nav navigation) (RenderResult, error) {
	documentURL, err := weburl.Parse(nav.url, nil)
	if err != nil {
		return RenderResult{}, errcode.Errorf(errcode.UnsupportedContent, "the page navigated to a URL that is not http or https")
	}
	hasErrorStatus := nav.status >= http.StatusBadRequest
	if hasErrorStatus || nav.errorText != "" {
		if err := t.getGuardError(documentURL); err != nil {
			return RenderResult{}, err
		}
	}
	switch {
	case hasErrorStatus:
	case nav.errorText == netErrAborted && nav.status == 0:
		return RenderResult{}, errBrowserExited
	case nav.errorText == netErrAborted, nav.errorText == "" && !nav.isHTML():
		if nav.isClientRedirect {
			return RenderResult{URL: documentURL}, ErrNotPage
		}
		return RenderResult{}, ErrNotPage
	case nav.errorText != "":
		return RenderResult{}, newNetworkError(documentURL.Host, nav.errorText)
	}
	return RenderResult{URL: documentURL, Status: nav.status, Header: nav.header}, nil
}

// getGuardError returns the guard's error for the last connection to target, or nil. The browser receives that error as
// an ordinary HTTP response.
func (t *tab) getGuardError(target *url.URL) error {
	if relayErr := t.relay.Load().getLastError(target); relayErr != nil {
		return upstream.ExplainError(target.Host, relayErr)
	}
	return t.proxySession.LastError(net.JoinHostPort(target.Hostname(), upstream.GetPort(target)))
}

func newNetworkError(host, reason string) error {
	code, hint := errcode.ConnectFailed, renderNeverHint
	switch {
	case strings.Contains(reason, "TIMED_OUT"):
		code = errcode.Timeout
	case strings.Contains(reason, "TOO_MANY_REDIRECTS"):
		code = errcode.HTTPStatus
	case strings.Contains(reason, "ERR_CERT_"):
		hint = "if the site's certificate comes from your own authority, name that in backends.network.caFile"
	}
	return errcode.Errorf(code, "the browser could not load %s: %s", host, textutil.SanitizeLine(reason)).WithHint("%s", hint)
}
