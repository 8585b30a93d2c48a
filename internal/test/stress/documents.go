package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	_ "image/jpeg" // registers the decoders for a reply's images
	_ "image/png"
	"net/http"
	"strings"

	"webagentd/internal/test/samples"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// getTopicColor returns the color that identifies topic n. Adjacent topics differ by far more than JPEG's error.
func getTopicColor(n int) color.RGBA {
	return color.RGBA{R: uint8(n % 8 * 32), G: uint8(n / 8 % 8 * 32), B: uint8(n / 64 % 8 * 32), A: 255}
}

// serveDocument writes a document of kind for topic n to out, and reports whether kind is a document format. Most
// responses have no Content-Type, so the daemon must detect the format.
func serveDocument(t testkit.T, out http.ResponseWriter, kind string, n int) bool {
	var body []byte
	switch background := getTopicColor(n); kind {
	case "pdf":
		body = samples.GeneratePDF(formatTopicMarker(n), 1+n%3)
	case "word":
		body = samples.GenerateWord(t, formatTopicMarker(n), 1+n%50)
	case "notebook":
		body = samples.GenerateNotebook(formatTopicMarker(n), 1+n%50)
	case "openapi":
		body = samples.GenerateOpenAPI(formatTopicMarker(n), 1+n%50)
	case "data":
		out.Header().Set("Content-Type", "application/json")
		body = samples.GenerateJSON(formatTopicMarker(n), 1+n%500)
	case "image":
		body = samples.GeneratePNG(t, background, 10_000*(1+n%40))
	case "colored":
		body = fmt.Appendf(samples.GenerateApp(formatTopicMarker(n), 3),
			"<style>html { background: rgb(%d, %d, %d) } main { background: white }</style>", background.R,
			background.G, background.B)
	default:
		return false
	}
	_, _ = out.Write(body)
	return true
}

// newDocumentJobs returns jobs that use daemon to fetch every document format of w, images, the console, and a page
// with a query.
func newDocumentJobs(w *testNetwork, daemon *client.Client) []clientJob {
	read := func(kind string, request api.FetchRequest, check func(reply *api.FetchReply, n int) error) func(context.Context, int) (any, error) {
		return func(ctx context.Context, n int) (any, error) {
			request.URL = w.buildPageURL(kind, n)
			request.Timeout = 60
			reply, err := daemon.Fetch(ctx, request)
			if err != nil {
				return nil, err
			}
			if err := check(reply, n); err != nil || kind == "image" {
				return formatTopicMarker(n), err
			}
			reply.Images = nil // base64 image data may contain a marker by coincidence
			return reply, nil
		}
	}
	assertContains := func(structure string) func(*api.FetchReply, int) error {
		return func(reply *api.FetchReply, n int) error {
			if !strings.Contains(reply.Content, structure) ||
				!strings.Contains(reply.Content, samples.FormatAnswer(formatTopicMarker(n))) {
				return newWrongReplyError("%s lacks %q or its answer: %.300s", reply.URL, structure, reply.Content)
			}
			return nil
		}
	}
	fullPage := api.FetchRequest{}
	successOnly := []api.Code{""}
	return []clientJob{
		{"pdf", 1, read("pdf", fullPage, assertContains("| --- |")), childKilledCodes},
		{"word", 4, read("word", fullPage, assertContains("| --- |")), successOnly},
		{"notebook", 4, read("notebook", fullPage, assertContains("step(0)\nshow()")), successOnly},
		{"openapi", 4, read("openapi", fullPage, assertContains("POST /things0/{id}")), successOnly},
		{
			"data path",
			4,
			read("data", api.FetchRequest{View: api.View{Section: "about"}}, assertContains(`{"retries":`)),
			successOnly,
		},
		{
			"query",
			10,
			read("page", api.FetchRequest{View: api.View{Query: samples.Question, MaxChars: new(1000)}}, assertContains("")),
			successOnly,
		},
		{"image", 2, read("image", fullPage, checkColor), successOnly},
		{"screenshot", 1, read("colored", api.FetchRequest{Screenshot: true}, checkColor), childKilledCodes},
		{"console", 1, read("colored", api.FetchRequest{Console: true}, checkConsole), childKilledCodes},
	}
}

func checkColor(reply *api.FetchReply, n int) error {
	if len(reply.Images) != 1 {
		return newWrongReplyError("%s gave %d images, with the caveats %q", reply.URL, len(reply.Images), reply.Caveats)
	}
	decoded, _, err := image.Decode(bytes.NewReader(reply.Images[0].Data))
	if err != nil {
		return newWrongReplyError("the image of %s: %v", reply.URL, err)
	}
	isNear := func(a, b uint8) bool { return max(a, b)-min(a, b) < 10 }
	actual := color.RGBAModel.Convert(decoded.At(1, 1)).(color.RGBA)
	expected := getTopicColor(n)
	if !isNear(actual.R, expected.R) || !isNear(actual.G, expected.G) || !isNear(actual.B, expected.B) {
		return newWrongReplyError("the image of %s has the color %v, not %v", reply.URL, actual, expected)
	}
	return nil
}

func checkConsole(reply *api.FetchReply, n int) error {
	if strings.Count(fmt.Sprint(reply.Console), formatTopicMarker(n)) != 3 {
		return newWrongReplyError("the console of %s is %q", reply.URL, reply.Console)
	}
	return nil
}
