package doctor

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

const (
	renderTimeout = 25 * time.Second

	// The page contains probeResult only after its script has run.
	probePage = `<!doctype html><title>doctor</title><main></main>
<script>document.querySelector("main").textContent = "This sentence was written by a script, so the browser works: " + 6 * 7</script>`
	probeResult = "the browser works: 42"
)

func (s Dependencies) checkBrowser(ctx context.Context) []checkResult {
	const name = "headless backend"
	provider := s.Settings.Headless.Provider
	if provider == "off" {
		return newResultList(newResult(name, api.CheckInfo, "off"))
	}
	program, err := s.renderProbePage(ctx)
	switch {
	case errors.Is(err, headless.ErrNoBrowser): // a missing browser is only a warning, since plain downloads do not use it
		return newResultList(newErrorResult(name, provider, api.CheckWarning, err))
	case err != nil:
		return newResultList(newErrorResult(name, provider, api.CheckFailed, err))
	}
	return newResultList(newResult(name, api.CheckOK, "%s ok (%s)", provider, program))
}

// renderProbePage renders probePage under a policy that allows only its server, so that the check does not depend on
// the network.
func (s Dependencies) renderProbePage(ctx context.Context) (program string, err error) {
	ctx, cancel := context.WithTimeout(ctx, renderTimeout)
	defer cancel()
	address, stop, err := serveProbePage()
	if err != nil {
		return "", err
	}
	defer stop()
	allowedHosts := []string{address}
	g, err := guard.New(
		guard.Options{Policy: guard.Policy{AllowHosts: allowedHosts, Layers: []guard.HostLists{{OnlyHosts: allowedHosts}}}},
	)
	if err != nil {
		return "", err
	}
	defer g.CloseIdleConnections()
	renderedPage, err := s.Browser.Render(ctx, headless.Request{
		URL:     &url.URL{Scheme: "http", Host: address, Path: "/"},
		Guard:   g,
		Program: s.Settings.Headless.Path,
	})
	if err == nil && !bytes.Contains(renderedPage.HTML, []byte(probeResult)) {
		return "", errcode.Errorf(errcode.BackendFailed, "the browser loaded the test page but ran no script").
			WithHint("check for a policy that turns JavaScript off")
	}
	return renderedPage.Program, err
}

func serveProbePage() (address string, stop func(), err error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", nil, err
	}
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, probePage) }),
	}
	var serverGroup sync.WaitGroup
	serverGroup.Go(func() { _ = server.Serve(listener) })
	return listener.Addr().String(), func() {
		server.Close()
		serverGroup.Wait()
	}, nil
}
