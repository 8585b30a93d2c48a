// This file is excluded from race builds, because the race detector multiplies memory use.
//go:build !race

package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// The page is a few dozen kilobytes compressed, and just below the size limit after decompression.
func TestDensePageStaysWithinMemoryLimit(t *testing.T) {
	t.Parallel()
	const repeatedLine = "# ab\n"
	r := startExploreFixture(t)
	var compressedData bytes.Buffer
	compressor := gzip.NewWriter(&compressedData)
	fmt.Fprint(compressor, strings.Repeat(repeatedLine, 30<<20/len(repeatedLine)), "\n", exploreAnswer)
	testkit.RequireNoError(t, compressor.Close())
	address := r.site.handle("/dense.md", newResponseHandler(http.StatusOK, compressedData.String(),
		"Content-Type", "text/markdown", "Content-Encoding", "gzip", "Cache-Control", "max-age=600"))
	request := func(view api.View) api.FetchRequest {
		return api.FetchRequest{URL: address, View: view, Common: api.Common{Timeout: testkit.Timeout.Seconds()}}
	}
	assertContainsAll(t,
		testkit.MustCall(r.Home, api.Fetch, request(api.View{Query: "ab signing key keyring"})).Content,
		"keyring command")
	testkit.MustFail(r.Home, api.Fetch, request(api.View{Outline: true}), api.TooLarge)
	if peakRSS := testkit.Process(r.PID).PeakRSS(); peakRSS > 512<<20 {
		t.Errorf("the daemon's peak RSS was %d MB", peakRSS>>20)
	}
}
