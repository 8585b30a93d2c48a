// Command browser compares the latency of a warm render with that of a cold launch, and counts the corpus pages that
// use the browser.
package main

import (
	"context"
	"flag"
	"os/exec"
	"strings"
	"time"

	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/weburl"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

var roundCount = flag.Int("rounds", 11, "renders for each figure")

const expectedText = "The tide comes in"

var scriptPageHTML = `<!doctype html><title>Tides</title><div id=root></div><script>root.innerHTML = "<p>" + "` + expectedText +
	` twice a day, and the birds follow it up the shore. ".repeat(12)</script>`

func main() {
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		measure.PrintTableHeader("One script-built page; both render times exclude the stability wait",
			"Browser", "Launch and render", "Warm render", "Warm / launch (target: 0.25x)", "Stability wait", "--dump-dom")
		for _, name := range []string{"chromium-headless-shell", "chromium"} {
			compareRenders(t, name, testkit.RequireProgram(t, name))
		}
		countRenders(t)
	})
}

func compareRenders(t testkit.T, name, program string) {
	g, err := guard.New(guard.Options{Policy: guard.Policy{AllowRanges: []string{testkit.PublicIP}}})
	testkit.RequireNoError(t, err)
	proxy := guard.NewProxy(guard.ProxyOptions{})
	defer proxy.Close()
	pageURL, err := weburl.Parse(testkit.ServeSite(t, testkit.NewStaticHandler("text/html", scriptPageHTML)), nil)
	testkit.RequireNoError(t, err)
	newBrowser := func() *headless.Browser {
		return headless.New(headless.Options{Proxy: proxy, CacheDir: testkit.TempDir(t)})
	}
	measureRender := func(browser *headless.Browser) (renderTime, stabilityWait time.Duration) {
		time.Sleep(time.Second) // the browser preloads its next tab during this interval
		startTime := time.Now()
		page, err := browser.Render(context.Background(), headless.Request{URL: pageURL, Guard: g, Program: program})
		elapsed := time.Since(startTime)
		if err != nil || strings.Count(string(page.HTML), expectedText) != 12 {
			t.Fatalf("%s rendered %q: %v", name, page.HTML, err)
		}
		return elapsed - page.StabilityWait, page.StabilityWait
	}

	warmBrowser := newBrowser()
	defer warmBrowser.Close()
	measureRender(warmBrowser)
	var coldTimes, warmTimes, stabilityWaits []time.Duration
	for range *roundCount {
		coldBrowser := newBrowser()
		renderTime, _ := measureRender(coldBrowser)
		coldBrowser.Close()
		coldTimes = append(coldTimes, renderTime)
		renderTime, stabilityWait := measureRender(warmBrowser)
		warmTimes = append(warmTimes, renderTime)
		stabilityWaits = append(stabilityWaits, stabilityWait)
	}
	dumpDOMTimes := measure.TimeInterleaved(*roundCount, func() {
		command := exec.Command(program, "--headless", "--no-sandbox", "--no-proxy-server",
			"--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE "+testkit.PublicIP, "--user-data-dir="+testkit.TempDir(t),
			"--dump-dom", pageURL.String())
		if output := testkit.Run(t, command); strings.Count(output.Stdout, expectedText) < 12 {
			t.Fatalf("%s dumped %+v", name, output)
		}
	})
	coldMedian := measure.Median(coldTimes)
	warmMedian := measure.Median(warmTimes)
	measure.PrintRow(name, coldMedian, warmMedian, measure.FormatRatio(warmMedian, coldMedian),
		measure.Median(stabilityWaits), dumpDOMTimes[0])
}
