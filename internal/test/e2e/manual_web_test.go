package e2e

import (
	"encoding/json"
	"fmt"
	"go/build"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// requestsDocs is Debian's copy of the site that most of the manual's examples read.
const requestsDocs = "/usr/share/doc/python-requests-doc/html"

// newManualHome returns a home for the manual's examples, with the files that they name in its project. Its upstream
// proxy, whose address is also returned, serves every host that they name, including localhost.
func newManualHome(t *testing.T) (home *testkit.Home, proxy string) {
	ca := testkit.NewCA(t)
	web := newManualHandler()
	httpsURL := ca.Serve(testkit.PublicIP, web.ServeHTTP,
		"requests.readthedocs.io", "notes.example", "raw.githubusercontent.com", "search.example", "example.com")
	httpURL := testkit.ServeSite(t, web.ServeHTTP)
	proxy = testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method != http.MethodConnect:
			web.ServeHTTP(w, r)
		case r.URL.Port() == "443":
			newTunnelHandler(w, strings.TrimPrefix(httpsURL, "https://"))
		default:
			newTunnelHandler(w, strings.TrimPrefix(httpURL, "http://"))
		}
	})
	home = testkit.NewHome(t, fmt.Sprintf(`{"backends": {
		"proxy": {"url": %q},
		"search": {"provider": "searxng", "baseUrl": "https://search.example"},
		"network": {"allowRanges": [], "trustProxyDns": true, "caFile": %q, "dnsServers": [%q]}}}`,
		proxy, ca.File, testkit.NewDNS(t).Addr))
	home.Env = append(home.Env, "PATH="+filepath.Dir(testkit.GetBinaryPath())+":"+os.Getenv("PATH"), "TMPDIR="+testkit.TempDir(t))
	testkit.RequireNoError(t, os.CopyFS(home.Project, os.DirFS("testdata/manual")))
	return home, strings.TrimPrefix(proxy, "http://")
}

func newManualHandler() *http.ServeMux {
	web := http.NewServeMux()
	dir := func(host, path, dir string) {
		web.Handle(host+path+"/", http.StripPrefix(path, http.FileServer(http.Dir(dir))))
	}
	dir("requests.readthedocs.io", "/en/latest", requestsDocs)
	dir("notes.example", "", "../demo/site")
	dir("raw.githubusercontent.com", "/golang/go/master", build.Default.GOROOT)
	web.Handle("example.com/", testkit.NewStaticHandler("text/html", "<title>Example</title><p>A page for examples.</p>"))
	web.HandleFunc("search.example/", func(w http.ResponseWriter, _ *http.Request) {
		var results []map[string]string
		for _, path := range []string{"user/quickstart", "user/advanced", "user/authentication", "community/faq"} {
			results = append(results,
				map[string]string{"url": "https://requests.readthedocs.io/en/latest/" + path + ".html", "title": path})
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(map[string]any{"results": results})
	})

	// A development server whose page does not handle a failed API call.
	web.Handle("localhost/orders",
		testkit.NewStaticHandler("text/html", `<title>Orders</title><div id="app"></div><script src="/app.js"></script>`))
	web.Handle("localhost/app.js", testkit.NewStaticHandler("text/javascript", `app.textContent = "You have 0 orders.";
fetch("/api/orders").then(reply => reply.json()).then(data => {
  app.textContent = "You have " + data.orders.length + " orders.";
});`))
	web.Handle("localhost/sign-in",
		testkit.NewStaticHandler("text/html", `<title>Sign in</title><h1>Sign in</h1><form action="/orders" method="post">
<p><label>Email <input></label><p><label>Password <input type="password"></label><p><button>Sign in</button></form>`))
	web.HandleFunc("localhost/api/orders", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnprocessableEntity)
		_, _ = io.WriteString(w, `{"detail": "customer is required"}`)
	})
	web.HandleFunc("localhost/favicon.ico", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	return web
}

// newTunnelHandler responds to a CONNECT request on w with a tunnel to origin, regardless of the requested host.
func newTunnelHandler(w http.ResponseWriter, origin string) {
	clientConn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer clientConn.Close()
	originConn, err := net.Dial("tcp", origin)
	if err != nil {
		return
	}
	defer originConn.Close()
	_, _ = io.WriteString(clientConn, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(clientConn, originConn)
		clientConn.Close()
	}()
	_, _ = io.Copy(originConn, clientConn)
}
