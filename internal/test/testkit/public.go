package testkit

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"sync"
)

// PublicWeb simulates the public internet. An allow-listed site is not treated as a public one, so these sites have
// names that only a proxy on loopback resolves.
type PublicWeb struct {
	Config string // a config object for Start
	Proxy  string // the proxy's URL

	mu    sync.Mutex
	sites map[string]http.Handler
}

// NewPublicWeb starts the proxy. It supports plain HTTP only, and also forwards to servers on EndpointIP and PublicIP.
func NewPublicWeb(t T) *PublicWeb {
	web := &PublicWeb{sites: map[string]http.Handler{}}
	transport := &http.Transport{DisableKeepAlives: true, DisableCompression: true}
	onLoopback := &httputil.ReverseProxy{
		Rewrite:   func(*httputil.ProxyRequest) {},
		Transport: transport,
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	proxy := ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
		web.mu.Lock()
		site := web.sites[r.Host]
		web.mu.Unlock()
		switch host := r.URL.Hostname(); {
		case r.Method != http.MethodConnect && site != nil:
			site.ServeHTTP(w, r)
		case r.Method != http.MethodConnect && (host == EndpointIP || host == PublicIP):
			onLoopback.ServeHTTP(w, r)
		default:
			http.Error(w, "no such site", http.StatusBadGateway)
		}
	})
	web.Proxy = proxy
	web.Config = fmt.Sprintf(`{"backends": {"proxy": {"url": %q}, "network": {"trustProxyDns": true}}}`, proxy)
	return web
}

// ServeSite serves handler under a new host name, and returns its URL without a trailing slash.
func (w *PublicWeb) ServeSite(handler http.HandlerFunc) string {
	w.mu.Lock()
	defer w.mu.Unlock()
	host := fmt.Sprintf("site%d.test", len(w.sites)+1)
	w.sites[host] = handler
	return "http://" + host
}
