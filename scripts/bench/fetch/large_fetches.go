package main

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/andybalholm/brotli"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
	"webagentd/scripts/bench/measure"
)

// measureConcurrentLargeFetches measures many clients that fetch large responses concurrently, each from its own site
// so that no per-host limit applies.
func measureConcurrentLargeFetches(t testkit.T) {
	const clientCount = 32
	streamSpaces := func(w http.ResponseWriter, _ *http.Request) { writeSpaces(w, 256) }
	measure.PrintTableHeader(fmt.Sprint(clientCount, " clients at once"), "Each fetches", "Answer", "Peak resident",
		"Daemon CPU", "An ordinary page meanwhile")
	for _, c := range []struct {
		name     string
		handler  http.HandlerFunc
		expected api.Code
	}{
		{"a gzip bomb", newCompressionBombHandler("gzip", func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }), api.TooLarge},
		{"a brotli bomb", newCompressionBombHandler("br", func(w io.Writer) io.WriteCloser {
			return brotli.NewWriterOptions(w, brotli.WriterOptions{Quality: 2, LGWin: 24})
		}), api.TooLarge},
		{"256 MB of no stated length", streamSpaces, api.TooLarge},
		{"30 MB of text", newCacheableHandler(strings.Repeat("a line of a very long log file\n", 1_000_000)), ""},
		{"1 MB of bare tags", newCacheableHandler("<html>" + strings.Repeat("<p>a", 250_000)), ""},
		{"an 8 MB manual", newCacheableHandler(generateManualPage(8 << 20)), ""},
	} {
		h := testkit.Start(t)
		var group sync.WaitGroup
		for range clientCount {
			request := api.FetchRequest{URL: testkit.ServeSite(t, c.handler), Common: api.Common{Timeout: 300}}
			group.Go(func() {
				if _, err := client.Call(context.Background(), h.Client, api.Fetch, request); api.CodeOf(err) != c.expected {
					t.Errorf("%s: got %v, expected %q", c.name, err, c.expected)
				}
			})
		}
		time.Sleep(200 * time.Millisecond)
		smallRequest := api.FetchRequest{URL: testkit.ServeSite(t, newCacheableHandler(generateManualPage(30<<10))), Fresh: true}
		concurrentLatency := measure.TimeInterleaved(1, func() { testkit.MustCall(h, api.Fetch, smallRequest) })[0]
		group.Wait()
		daemon := testkit.Process(h.PID)
		measure.PrintRow(c.name, cmp.Or(c.expected, "the page"), measure.FormatMB(daemon.PeakRSS()), daemon.CPU(),
			concurrentLatency)
		h.MustRun("stop")
	}
}

func writeSpaces(w io.Writer, megabytes int) {
	megabyte := bytes.Repeat([]byte{' '}, 1<<20)
	for range megabytes {
		if _, err := w.Write(megabyte); err != nil {
			return
		}
	}
}

func newCompressionBombHandler(coding string, compress func(io.Writer) io.WriteCloser) http.HandlerFunc {
	var compressed bytes.Buffer
	compressor := compress(&compressed)
	writeSpaces(compressor, 256)
	compressor.Close()
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", coding)
		_, _ = w.Write(compressed.Bytes())
	}
}
