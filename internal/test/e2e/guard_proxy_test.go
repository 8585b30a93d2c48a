package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// runShellScript runs script with args in the project and environment of h. webagentd in script is the binary under
// test.
func runShellScript(t *testing.T, h *testkit.Home, script string, args ...string) testkit.Output {
	command := exec.Command(
		"sh",
		append([]string{"-ec", `webagentd() { "$0" "$@"; }; ` + script, testkit.GetBinaryPath()}, args...)...)
	command.Dir = h.Project
	command.Env = h.Env
	return testkit.Run(t, command)
}

func TestGuardCurlWorksThroughProxy(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "curl")
	h := testkit.Start(t)
	ca := testkit.NewCA(t)
	h.Env = append(h.Env, "no_proxy=*") // `webagentd proxy` must clear this variable
	output := runShellScript(
		t,
		h,
		`eval "$(webagentd proxy)"; curl -qsS "$1"; curl -qsS --cacert "$2" "$3"
		curl -qsS "http://$4"; curl -qsS "https://$4"`,
		testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "plain ")),
		ca.File,
		ca.Serve(testkit.PublicIP, testkit.NewStaticHandler("text/plain", "secure ")),
		testkit.ListenForbidden(t),
	)
	assertContainsAll(t, output.Stdout+output.Stderr, "plain secure webagentd: refused 127.0.0.3", "403")
}

func TestGuardGitClonesUnderRun(t *testing.T) {
	t.Parallel()
	git := testkit.RequireProgram(t, "git")
	h := testkit.Start(t)
	ca := testkit.NewCA(t)
	backend := &cgi.Handler{
		Path: git,
		Args: []string{"http-backend"},
		Env:  []string{"GIT_PROJECT_ROOT=" + h.Project, "GIT_HTTP_EXPORT_ALL=1"},
	}
	output := runShellScript(
		t,
		h,
		`git init -q repo; echo hello >repo/file; git -C repo add file
		git -C repo -c user.name=t -c user.email=t@test commit -qm file
		webagentd run -- git clone -q "$1/repo" plain
		webagentd run git -c http.sslCAInfo="$2" clone -q "$3/repo" secure
		cat plain/file secure/file; webagentd log`,
		testkit.ServeSite(t, backend.ServeHTTP),
		ca.File,
		ca.Serve(testkit.PublicIP, backend.ServeHTTP),
	)
	assertContainsAll(t, output.Stdout+output.Stderr, "hello\nhello\n", "/repo/git-upload-pack", "CONNECT 127.0.0.2:",
		"[git/", h.Project)
}

func TestGuardRunPreservesArgumentsAndExitStatus(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	if output := h.Run("run", "sh", "-c", `echo "$1"; exit 7`, "sh", "--json"); output.Status != 7 ||
		output.Stdout != "--json\n" {
		t.Errorf("got %+v", output)
	}
	if output := h.Run("run", "--", "no-such-program"); output.Status != 1 ||
		!strings.Contains(output.Stderr, "no-such-program") {
		t.Errorf("got %+v", output)
	}
}

func TestGuardProxyURLRemainsValidAfterRestart(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
	proxy := getProxyURL(t, h, h.Project)
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		openProxyTunnel(t, proxy, site) // an open tunnel must not delay the exit or keep the port bound
		h.Signal(signal)
		h.Serve()
		h.SendRaw("GET", "/v1/health", "")
		if _, body := getThroughProxy(t, proxy, site); body != "page" {
			t.Errorf("after %v: %q", signal, body)
		}
	}
	if info, err := os.Stat(filepath.Join(h.Paths.State, "proxy.json")); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the secret's file: %v, %v", info, err)
	}
}

// openProxyTunnel opens a tunnel to site, and returns a function that reports whether a request through it succeeds.
func openProxyTunnel(t *testing.T, proxy *url.URL, site string) (isOpen func() bool) {
	conn, err := net.Dial("tcp", proxy.Host)
	testkit.RequireNoError(t, err)
	t.Cleanup(func() { conn.Close() })
	testkit.RequireNoError(t, conn.SetDeadline(time.Now().Add(2*testkit.Timeout)))
	reader := bufio.NewReader(conn)
	sendRequest := func(request string) bool {
		fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: site\r\nProxy-Authorization: Basic %s\r\n\r\n", request,
			base64.StdEncoding.EncodeToString([]byte(proxy.User.String())))
		resp, err := http.ReadResponse(reader, &http.Request{Method: http.MethodHead})
		return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
	}
	if !sendRequest("CONNECT " + strings.TrimPrefix(site, "http://")) {
		t.Fatalf("no tunnel to %s", site)
	}
	return func() bool { return sendRequest("HEAD /") }
}

func TestGuardReloadClosesOnlyRefusedConnections(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t, formatNetworkConfig(`"allowRanges": ["127.0.0.2", "127.0.0.4"]`))
	proxy := getProxyURL(t, h, h.Project)
	page := testkit.NewStaticHandler("text/plain", "page")
	isAllowedTunnelOpen := openProxyTunnel(t, proxy, testkit.ServeSite(t, page))
	isRefusedTunnelOpen := openProxyTunnel(t, proxy, testkit.Serve(t, "127.0.0.4", page))

	pooledListener := testkit.Listen(t, "127.0.0.4")
	poolClosed := make(chan struct{})
	go func() {
		_ = (&http.Server{Handler: page, ConnState: func(_ net.Conn, state http.ConnState) {
			if state == http.StateClosed {
				close(poolClosed)
			}
		}}).Serve(pooledListener)
	}()
	testkit.MustCall(h, api.Fetch, newUncachedFetch("http://"+pooledListener.Addr().String()))
	streamingSite := testkit.Serve(t, "127.0.0.4", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}))
	stream, err := (&http.Client{Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}}).Get(streamingSite)
	testkit.RequireNoError(t, err)
	defer stream.Body.Close()

	h.WriteConfig(testkit.BuildConfig(t))
	testkit.WaitUntil(t, "the forbidden tunnel to close", func() bool { return !isRefusedTunnelOpen() })
	if _, err := io.ReadAll(stream.Body); err == nil {
		t.Error("the refused stream ended without an error")
	}
	select {
	case <-poolClosed:
	case <-time.After(testkit.Timeout):
		t.Error("the pooled connection stayed open")
	}
	if !isAllowedTunnelOpen() {
		t.Error("a tunnel that is still allowed was closed")
	}

	h.WriteConfig(testkit.BuildConfig(t, formatProxyConfig(testkit.ReserveAddr(t, testkit.EndpointIP), "", "")))
	testkit.WaitUntil(t, "the direct tunnel to close once there is an upstream",
		func() bool { return !isAllowedTunnelOpen() })
}
