package guard

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/textproto"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// startScriptedServer starts a server that reports each request head on receivedHead, writes response and calls
// afterResponse.
func startScriptedServer(
	t *testing.T, response string, afterResponse func(*net.TCPConn),
) (url string, receivedHead <-chan string) {
	requestHeads := make(chan string, 1)
	return "http://" + startTCPServer(t, func(conn *net.TCPConn) {
		var requestHead string
		lines := textproto.NewReader(bufio.NewReader(conn))
		for line, _ := lines.ReadLine(); line != ""; line, _ = lines.ReadLine() {
			requestHead += line + "\n"
		}
		requestHeads <- requestHead
		_, _ = io.WriteString(conn, response)
		afterResponse(conn)
	}), requestHeads
}

func closeImmediately(*net.TCPConn) {}

func TestProxyRemovesOnlyHopByHopHeaders(t *testing.T) {
	t.Setenv("HTTP_PROXY", "http://"+testkit.ListenForbidden(t)) // goproxy's constructor would use this proxy
	p := startProxy(t, "")
	site, receivedHead := startScriptedServer(
		t,
		"HTTP/1.1 200 OK\r\nConnection: X-Hop\r\nX-Hop: 1\r\nKeep-Alive: timeout=5\r\nUpgrade: h2c\r\n"+
			"Proxy-Authenticate: Basic\r\nContent-Encoding: gzip\r\nContent-Length: 6\r\n\r\n<html>",
		closeImmediately,
	)
	actual := p.sendRaw(p.formatRequestHead("GET", site+"/a%2Fb|?q=%zz") +
		"Connection: X-Hop, TE\r\nX-Hop: 1\r\nTE: trailers\r\nKeep-Alive: 5\r\n" +
		"Proxy-Connection: keep-alive\r\nUpgrade: h2c\r\nAccept-Encoding: br\r\n\r\n").
		expectStatus(http.StatusOK)

	expected := "GET /a%2Fb%7C?q=%zz HTTP/1.1\nHost: " + strings.TrimPrefix(site, "http://") + "\nAccept-Encoding: br\n"
	if requestHead := <-receivedHead; requestHead != expected {
		t.Errorf("the server received %q, expected %q", requestHead, expected)
	}
	actual.header.Del("Date")
	if body := readAll(t, actual.body); body != "<html>" || len(actual.header) != 2 ||
		actual.header.Get("Content-Encoding") != "gzip" {
		t.Errorf("the client got %v and %q", actual.header, body)
	}
}

func TestTruncatedBodyAbortsResponse(t *testing.T) {
	p := startProxy(t, "")
	for _, responseTail := range []string{
		"Transfer-Encoding: chunked\r\n\r\n4\r\npart\r\n",
		"Transfer-Encoding: chunked\r\nContent-Type: text/event-stream\r\n\r\n4\r\npart\r\n",
		"Content-Length: 100\r\n\r\npart",
	} {
		for _, version := range []string{"HTTP/1.1", "HTTP/1.0"} {
			truncateSignal := make(chan struct{})
			site, _ := startScriptedServer(t, "HTTP/1.1 200 OK\r\n"+responseTail, func(*net.TCPConn) { <-truncateSignal })
			body := p.sendRaw(strings.Replace(p.formatRequestHead("GET", site), "HTTP/1.1", version, 1) + "\r\n").
				expectStatus(http.StatusOK).
				body
			// This read also verifies that the proxy does not buffer the stream.
			_, err := io.ReadFull(body, make([]byte, len("part")))
			testkit.RequireNoError(t, err)
			close(truncateSignal)
			if _, err := io.ReadAll(body); err == nil {
				t.Errorf("%s: the body with tail %q ended without an error", version, responseTail)
			}
		}
	}
}

func TestProxyForwardsUploadsAndTrailers(t *testing.T) {
	p := startProxy(t, "")
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Trailer", "X-Sum")
		_, _ = w.Write(body)
		w.Header().Set("X-Sum", "7")
	})
	transport := &http.Transport{Proxy: http.ProxyURL(p.address)}
	defer transport.CloseIdleConnections()
	uploadBody := strings.Repeat("upload ", 100_000)
	// The first body is sent with Content-Length, and the second is chunked.
	for _, body := range []io.Reader{strings.NewReader(uploadBody), io.MultiReader(strings.NewReader(uploadBody))} {
		resp, err := (&http.Client{Transport: transport}).Post(site, "text/plain", body)
		testkit.RequireNoError(t, err)
		if actual := readAll(t, resp.Body); actual != uploadBody || resp.Trailer.Get("X-Sum") != "7" {
			t.Errorf("got %d bytes and %v", len(actual), resp.Trailer)
		}
		resp.Body.Close()
	}
}

func TestWebSocketPreservesEarlyDataAndHalfClose(t *testing.T) {
	const upgradeHeaders = "Connection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
	p := startProxy(t, "")
	site, receivedHead := startScriptedServer(t, "HTTP/1.1 101 Switching Protocols\r\n"+upgradeHeaders+"hello ",
		func(conn *net.TCPConn) {
			request, _ := io.ReadAll(conn)
			_, _ = conn.Write(request)
		})
	w := p.sendRaw(p.formatRequestHead("GET", site) + upgradeHeaders + "early ")
	if actual := w.expectStatus(http.StatusSwitchingProtocols).header; !isWebSocket(actual) ||
		!strings.Contains(<-receivedHead, "Upgrade: websocket") {
		t.Errorf("the request or the response lost its Upgrade header; response headers: %v", actual)
	}
	testkit.RequireNoError(t, w.send("late").CloseWrite())
	if actual := readAll(t, w.reader); actual != "hello early late" {
		t.Errorf("got %q", actual)
	}
}

func TestOriginCannotSendProxyStatuses(t *testing.T) {
	p := startProxy(t, "")
	for _, response := range []string{
		"407 No\r\nProxy-Authenticate: Basic\r\nContent-Length: 0",
		"101 Unasked\r\nConnection: Upgrade\r\nUpgrade: websocket",
	} {
		site, _ := startScriptedServer(t, "HTTP/1.1 "+response+"\r\n\r\n", closeImmediately)
		p.sendGet(site, http.StatusBadGateway)
	}
}

func TestClientDisconnectCancelsRequest(t *testing.T) {
	p := startProxy(t, "")
	originClosed := make(chan struct{})
	site, receivedHead := startScriptedServer(t, "", func(conn *net.TCPConn) {
		_, _ = io.ReadAll(conn)
		close(originClosed)
	})
	w := p.sendRaw(p.formatRequestHead("GET", site) + "\r\n")
	<-receivedHead
	w.Close()
	<-originClosed
}
