package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestBrowserReceivesRelayedResponsesUnmasked(t *testing.T) {
	t.Parallel()
	const token = "tenant_4471abcd"
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	saveHeaders(t, h, "X-Api-Key: "+token, site.url)
	url := site.handleHTML("/", buildScriptPage(`const keys = {`+token+`: "The script ran with `+token+`."}; show(keys.`+token+`);
		console.log("x".repeat(585), "`+token+`")`))
	request := newRenderRequest(url)
	request.Console = true
	reply := testkit.MustCall(h, api.Fetch, request)
	assertContainsAll(t, reply.Content, "The script ran with ***")
	assertContainsNone(t, fmt.Sprint(reply), token[:6])
}

func TestScreenshotMasksSavedSecrets(t *testing.T) {
	t.Parallel()
	const token = "tenant4471abcd"
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	saveHeaders(t, h, "X-Api-Key: "+token, site.url)
	takeScreenshot := func(text string) []byte {
		request := newRenderRequest(site.handleHTML("/", buildArticlePage(fmt.Sprintf(
			`<p><b>%s</b>%s <input value=%s><iframe width=150 height=50 srcdoc=%[3]s></iframe>`, text[:5], text[5:],
			text))))
		request.Screenshot = true
		return testkit.MustCall(h, api.Fetch, request).Images[0].Data
	}
	maskedScreenshot := takeScreenshot(strings.Repeat("*", len(token)))
	if !bytes.Equal(takeScreenshot(token), maskedScreenshot) {
		t.Error("the screenshot of a page with the secret differs from that of a page with asterisks")
	}
	if bytes.Equal(takeScreenshot("not-the-secret"), maskedScreenshot) {
		t.Error("text that is not secret was masked")
	}
}

func TestBrowserBoundsRelayedResponses(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	saveHeaders(t, h, "X-Api-Key: tenant4471abcd", site.url)
	// The responses never complete, so a handler finishes its writes only if the daemon buffers the body.
	chunk := strings.Repeat("x", 1<<20)
	var bufferedResponseCount atomic.Int64
	site.handle("/api/export", func(w http.ResponseWriter, r *http.Request) {
		for range 15 {
			if _, err := io.WriteString(w, chunk); err != nil {
				return
			}
		}
		bufferedResponseCount.Add(1)
		<-r.Context().Done()
	})
	mustRender(t, h,
		site.handleHTML("/", buildScriptPage(`show("Exporting."); for (let i = 0; i < 40; i++) fetch("/api/export?" + i)`)))
	if bufferedCount := bufferedResponseCount.Load(); bufferedCount > 2 {
		t.Errorf("the daemon buffered %d responses of 15 MB at once, expected at most 2", bufferedCount)
	}
}
