package main

import (
	"bufio"
	"cmp"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
)

// The workload names that a worker reads from its standard input, one per line.
const (
	workloadNone    = "none"
	workloadTunnels = "tunnels"
	workloadDirect  = "direct"
	workloadBulk    = "bulk"
)

// runWorker runs inside the sandbox and sends each workload's requests to origin. It prints a line after each workload.
func runWorker(origin string) {
	proxy, err := url.Parse(cmp.Or(os.Getenv("HTTPS_PROXY"), os.Getenv("https_proxy")))
	if err != nil || proxy.Host == "" {
		log.Fatal("the sandbox set no proxy: ", err)
	}
	for input := bufio.NewScanner(os.Stdin); input.Scan(); fmt.Println("done") {
		switch input.Text() {
		case workloadTunnels:
			for range tunnelCount {
				downloadFile(proxy, origin, "/page.txt", pageBytes)
			}
		case workloadDirect:
			for range tunnelCount {
				downloadFile(nil, origin, "/page.txt", pageBytes)
			}
		case workloadBulk:
			downloadFile(proxy, origin, "/bulk.txt", bulkBytes)
		}
	}
}

// downloadFile reads path from origin on a new connection, which is a tunnel through proxy unless that is nil.
func downloadFile(proxy *url.URL, origin, path string, expectedBytes int64) {
	conn, err := net.Dial("tcp", cmp.Or(proxy, &url.URL{Host: origin}).Host)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	reader := bufio.NewReader(conn)
	sendRequest := func(method, target, headers string) *http.Response {
		fmt.Fprintf(conn, "%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\n", method, target, origin, headers)
		response, err := http.ReadResponse(reader, &http.Request{Method: method})
		if err != nil || response.StatusCode != http.StatusOK {
			log.Fatalf("%s %s: %v, %v", method, target, response, err)
		}
		return response
	}
	if proxy != nil {
		sendRequest(http.MethodConnect, origin, formatAuthorization(proxy.User)) //nolint:bodyclose // the body is the tunnel
	}
	response := sendRequest(http.MethodGet, path, "")
	defer response.Body.Close()
	// The struct hides the ReadFrom method of io.Discard, which uses a small buffer.
	byteCount, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, response.Body, make([]byte, min(expectedBytes, 1<<20)))
	if err != nil || byteCount != expectedBytes {
		log.Fatalf("%s: %d of %d bytes: %v", path, byteCount, expectedBytes, err)
	}
}

func formatAuthorization(user *url.Userinfo) string {
	if user == nil {
		return ""
	}
	password, _ := user.Password()
	return "Proxy-Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)) + "\r\n"
}
