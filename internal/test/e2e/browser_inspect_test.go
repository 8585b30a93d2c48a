package e2e

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

var redColor, blueColor = color.RGBA{R: 255, A: 255}, color.RGBA{B: 255, A: 255}

func encodeRedPNG(t *testing.T, width, height int) string {
	decoded := image.NewRGBA(image.Rect(0, 0, width, height))
	draw.Draw(decoded, decoded.Rect, image.NewUniform(redColor), image.Point{}, draw.Src)
	var file bytes.Buffer
	testkit.RequireNoError(t, png.Encode(&file, decoded))
	return file.String()
}

// assertImage checks that images is one PNG with size, whose pixel at (20, 20) has the expected color.
func assertImage(t *testing.T, images []api.Image, size image.Point, expected color.RGBA) {
	t.Helper()
	if len(images) != 1 || images[0].MIMEType != "image/png" {
		t.Fatalf("expected one PNG, got %d images", len(images))
	}
	decoded, err := png.Decode(bytes.NewReader(images[0].Data))
	testkit.RequireNoError(t, err)
	if actual := color.RGBAModel.Convert(decoded.At(20, 20)); actual != expected || decoded.Bounds().Size() != size {
		t.Errorf("the image has size %v and color %v, expected %v and %v", decoded.Bounds().Size(), actual, size, expected)
	}
}

func TestFetchReturnsImageForImageURL(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := newBrowserSite(t)
	url := site.handle("/chart",
		newResponseHandler(http.StatusOK, encodeRedPNG(t, 3136, 100), "Content-Type", "application/octet-stream",
			"Cache-Control", "max-age=600"))
	for _, expectCached := range []bool{false, true} {
		reply := testkit.MustCall(h, api.Fetch, api.FetchRequest{URL: url})
		assertImage(t, reply.Images, image.Pt(1568, 50), redColor)
		assertContainsAll(t, reply.Content, "3136 by 100")
		if reply.Cached != expectCached {
			t.Errorf("cached is %t", reply.Cached)
		}
	}
	h.Env = append(h.Env, "TMPDIR="+h.Project)
	_, path, _ := strings.Cut(h.MustRun("fetch", url), "Image: ")
	savedImage, err := os.ReadFile(strings.TrimSpace(path))
	testkit.RequireNoError(t, err)
	assertImage(t, []api.Image{{MIMEType: "image/png", Data: savedImage}}, image.Pt(1568, 50), redColor)

	svg := testkit.MustCall(h, api.Fetch, api.FetchRequest{
		URL: site.handle("/a.svg",
			testkit.NewStaticHandler("image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg"><text>Tide</text></svg>`)),
	})
	assertContainsAll(t, svg.Content, "Tide")
	if svg.Images != nil {
		t.Error("an SVG was returned as an image")
	}
	oversizedURL := site.handle("/huge.gif", testkit.NewStaticHandler("image/gif", "GIF89a\xff\xff\xff\xff\x00\x00\x00"))
	assertContainsAll(t, testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: oversizedURL}, api.TooLarge).Message,
		"65535 by 65535")
}

func TestScreenshotOfAPDFPageNeedsNoBrowser(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t, `{"backends": {"headless": {"provider": "off"}}}`)
	site := newBrowserSite(t)
	pdfURL := site.handle("/plans", testkit.NewStaticHandler("application/pdf",
		string(testkit.PDFFile{Pages: []string{testkit.PDFImage, "0 0 1 rg 0 0 612 792 re f"}}.Bytes())))
	newScreenshotRequest := func(url string) api.FetchRequest {
		request := api.FetchRequest{URL: url, Screenshot: true}
		request.Timeout = testkit.Timeout.Seconds()
		return request
	}
	assertImage(t, testkit.MustCall(h, api.Fetch, newScreenshotRequest(pdfURL+"#page=2")).Images, image.Pt(1212, 1568), blueColor)
	assertContainsAll(t,
		testkit.MustFail(h, api.Fetch, newScreenshotRequest(pdfURL+"#page=3"), api.InvalidRequest).Hint, "1 to 2")
	testkit.MustFail(h, api.Fetch, newScreenshotRequest(site.handleHTML("/", buildArticlePage(""))), api.NoBackend)
}

func TestScreenshotAndConsoleAreNeverCached(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	site.handle("/red.png", testkit.NewStaticHandler("image/png", encodeRedPNG(t, 8, 8)))
	var requestCount atomic.Int64
	url := site.handle("/", func(w http.ResponseWriter, r *http.Request) {
		page := fmt.Sprintf(
			`<!doctype html><title>Tides</title><style>body {margin: 0} @font-face {font-family: f; src: url(/font.woff2)}</style>
			<img src=/red.png width=99 height=99><main style="font-family: f"><p style="height: 2000px">Visit %d. %s</p>
			<h2 id=end style="background: blue; height: 3000px; padding-left: 99px">End</h2><p>The last words are here.</main>
			<script>console.log("%%s has %%d", "Ada", 3, {tides: [1], name: "x"}, null); for (let i = 0; i < 3; i++) console.warn("again");
			new Worker(URL.createObjectURL(new Blob(["console.error('in a worker')"]))); Promise.reject(new RangeError("too deep")); fetch("/gone")</script>`,
			requestCount.Add(1),
			browserPageText,
		)
		newResponseHandler(http.StatusOK, page, "Content-Type", "text/html", "Cache-Control", "max-age=600")(w, r)
	})
	fetchAndCheck := func(request api.FetchRequest, expectedText string) *api.FetchReply {
		t.Helper()
		request.Timeout = testkit.Timeout.Seconds()
		reply := testkit.MustCall(h, api.Fetch, request)
		assertContainsAll(t, reply.Content, expectedText)
		if (reply.Images != nil) != request.Screenshot || (reply.Console != nil) != request.Console {
			t.Errorf("%+v returned %d images and the console %q", request, len(reply.Images), reply.Console)
		}
		return reply
	}
	fetchAndCheck(api.FetchRequest{URL: url}, "Visit 1.")
	console := strings.Join(fetchAndCheck(api.FetchRequest{URL: url, Console: true}, "Visit 2.").Console, "\n")
	assertContainsInOrder(t, console, `log: Ada has 3 {tides: Array(1), name: "x"} null (`+url+":4)", "warning: again",
		"[3 times]")
	assertContainsAll(t, console, "RangeError: too deep", "error: in a worker", "request failed: GET "+url+"gone (HTTP 404")
	assertContainsNone(t, site.formatRequests(), "red.png")

	viewportReply := fetchAndCheck(api.FetchRequest{URL: url, Screenshot: true}, "Visit 3.")
	assertImage(t, viewportReply.Images, image.Pt(1280, 1568), redColor)
	assertContainsAll(t, fmt.Sprint(viewportReply.Caveats, site.formatRequests()), "pixels 0 to 1568", "font.woff2")
	assertImage(t, fetchAndCheck(api.FetchRequest{URL: url + "#end", Screenshot: true}, "last words").Images,
		image.Pt(1280, 1568), blueColor)
	fetchAndCheck(api.FetchRequest{URL: url}, "Visit 1.")
	fetchAndCheck(api.FetchRequest{URL: url, Render: api.RenderAlways}, "Visit 5.")
	testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: url, Console: true, Render: api.RenderNever}, api.InvalidRequest)
}

func TestConsoleKeepsErrorsWhenTruncated(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := newBrowserSite(t)
	url := site.handleHTML("/",
		`<!doctype html><title>Sign in</title><form><label>Password <input type=password value=hunter2></label></form>
		<script>for (let i = 0; i < 1200; i++) console.log(i + "x".repeat(700)); throw new Error("the last\nCaveat: word")</script>`)
	output := h.MustRun("fetch", url, "--console")
	assertContainsAll(t, output, "Console: Uncaught Error: the last Caveat: word", "more messages are left out")
	assertContainsNone(t, output, "hunter2")
	if len(output) > 7000 {
		t.Errorf("the command printed %d bytes", len(output))
	}
}

func TestAppServedWith404IsRendered(t *testing.T) {
	t.Parallel()
	h := startBrowserHome(t, "chromium-headless-shell")
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		page := buildScriptPage(
			`location.pathname == "/guide" ? show("The guide.") : root.innerHTML = "<h1>Oops</h1><p>Nothing lives at this address.</p>"`,
		)
		if r.URL.Path == "/static" {
			page = buildArticlePage("")
		}
		newResponseHandler(http.StatusNotFound, page, "Content-Type", "text/html")(w, r)
	})
	for _, render := range []api.Render{api.RenderAuto, api.RenderAlways} {
		request := newRenderRequest(site + "/guide")
		request.Render = render
		reply := testkit.MustCall(h, api.Fetch, request)
		assertContainsAll(t, fmt.Sprint(reply.Content, reply.Caveats), "The guide.", "HTTP 404")
		request.URL = site + "/other"
		assertContainsAll(t, testkit.MustFail(h, api.Fetch, request, api.HTTPStatus).Body, "Nothing lives")
		request.URL = site + "/static"
		testkit.MustFail(h, api.Fetch, request, api.HTTPStatus)
	}
	assertContainsAll(
		t,
		testkit.MustFail(h, api.Fetch, api.FetchRequest{URL: site + "/guide", Render: api.RenderNever},
			api.HTTPStatus).Hint,
		"render always",
	)
}
