package main

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"sync"
	"time"

	"webagentd/internal/test/testkit"
)

type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c *benchmarkTarget) dial() bufferedConn {
	conn, err := net.Dial("tcp", cmp.Or(c.proxy, c.origin))
	testkit.RequireNoError(c.t, err)
	testkit.RequireNoError(c.t, conn.SetDeadline(time.Now().Add(5*time.Minute)))
	return bufferedConn{conn, bufio.NewReader(conn)}
}

// openTunnel returns a connection to the origin, through a CONNECT tunnel if c has a proxy.
func (c *benchmarkTarget) openTunnel() bufferedConn {
	conn := c.dial()
	if c.proxy != "" {
		c.sendRequest(conn, http.MethodConnect, c.origin, c.headers, 0)
	}
	return conn
}

// sendRequest sends method, target and headers on conn, and requires a 200 response with a body of size bytes.
func (c *benchmarkTarget) sendRequest(conn bufferedConn, method, target, headers string, size int64) {
	_, err := fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %s\r\nUser-Agent: bench/1\r\n%s\r\n", method, target, c.origin,
		headers)
	testkit.RequireNoError(c.t, err)
	resp, err := http.ReadResponse(conn.reader, &http.Request{Method: method})
	testkit.RequireNoError(c.t, err)
	if resp.StatusCode != http.StatusOK {
		c.t.Fatalf("%s %s through %q: %s", method, target, c.proxy, resp.Status)
	}
	if method == http.MethodConnect {
		return
	}
	defer resp.Body.Close()
	// The struct hides the ReadFrom method of io.Discard, whose small buffer would make the client the bottleneck.
	n, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, resp.Body, make([]byte, min(size, 1<<20)))
	if err != nil || n != size {
		c.t.Fatalf("%s through %q: %d of %d bytes: %v", target, c.proxy, n, size, err)
	}
}

func runConcurrently(work func()) {
	var workers sync.WaitGroup
	for range clientCount {
		workers.Go(work)
	}
	workers.Wait()
}

func (c *benchmarkTarget) sendPlainRequests(countPerClient int) {
	target := "/page.txt"
	if c.proxy != "" {
		target = "http://" + c.origin + target
	}
	runConcurrently(func() {
		conn := c.dial()
		defer conn.Close()
		for range countPerClient {
			c.sendRequest(conn, http.MethodGet, target, c.headers, pageBytes)
		}
	})
}

func (c *benchmarkTarget) openTunnels(countPerClient, requests int) {
	runConcurrently(func() {
		for range countPerClient {
			conn := c.openTunnel()
			for range requests {
				c.sendRequest(conn, http.MethodGet, "/page.txt", "", pageBytes)
			}
			conn.Close()
		}
	})
}

func (c *benchmarkTarget) download(path string, times int) {
	conn := c.openTunnel()
	defer conn.Close()
	for range times {
		c.sendRequest(conn, http.MethodGet, path, "", bulkBytes)
	}
}

// measureIdleMemory returns the growth of the proxy's RSS after tunnelCount tunnels have each sent one request and
// remain open.
func (c *benchmarkTarget) measureIdleMemory(tunnelCount int) int64 {
	c.openTunnels(1, 1) // exclude one-time initialization from the measurement
	baseline := c.process.RSS()
	for range tunnelCount {
		conn := c.openTunnel()
		defer conn.Close()
		c.sendRequest(conn, http.MethodGet, "/page.txt", "", pageBytes)
	}
	time.Sleep(4 * time.Second) // allows the proxy to release unused memory
	return c.process.RSS() - baseline
}
