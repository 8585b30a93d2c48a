package convert

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
)

func mustConvert(t *testing.T, source Source) *page.Page {
	t.Helper()
	p, err := File(t.Context(), source, "")
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func assertContent(t *testing.T, p *page.Page, expected string) {
	t.Helper()
	expected = strings.ReplaceAll(strings.TrimSpace(expected), "´", "`")
	if p.Content != expected {
		t.Errorf("got:\n%s\n\nexpected:\n%s", p.Content, expected)
	}
}

func assertError(t *testing.T, source Source, code errcode.Code, message string) {
	t.Helper()
	_, err := File(t.Context(), source, "")
	if errcode.CodeOf(err) != code || !strings.Contains(err.Error(), message) || errcode.AsError(err).Hint == "" {
		t.Errorf("got %v (%s), expected %s with a hint and the message %q", err, errcode.CodeOf(err), code, message)
	}
}

func newTestURL(path string) *url.URL {
	return &url.URL{Scheme: "https", Host: "a.example", Path: path}
}

func TestOnlyNegotiatedMarkdownIsRewritten(t *testing.T) {
	t.Parallel()
	const body = "---\ntitle: Set up\nauthor: The team\n---\n\n<!-- draft -->\n\nSee [next](next) ![shot](data:image/png;base64,AAAA)."
	source := Source{
		Body:         []byte(body),
		ContentType:  "text/markdown",
		URL:          newTestURL("/docs/setup.md"),
		RequestedURL: newTestURL("/docs/setup"),
	}
	p := mustConvert(t, source)
	assertContent(t, p, "See [next](https://a.example/docs/next) ![shot]().")
	if p.Title != "Set up" || p.Author != "The team" {
		t.Errorf("the front matter returned %q by %q", p.Title, p.Author)
	}
	source.RequestedURL = source.URL
	if actual, expected := mustConvert(
		t,
		source,
	).Content, strings.NewReplacer("data:image/png;base64,AAAA", "", "<!-- draft -->\n\n", "").
		Replace(body); actual != expected {
		t.Errorf("the file became %q", actual)
	}
	const textBetweenRules = "---\n\nProse between two rules.\n\n---\n\nMore."
	assertContent(t,
		mustConvert(t, Source{Body: []byte(textBetweenRules), ContentType: "text/markdown", URL: newTestURL("/page")}),
		textBetweenRules)
}

func TestUnexpandedDirectiveAddsCaveat(t *testing.T) {
	t.Parallel()
	for body, hasDirective := range map[string]bool{
		"Options:\n\n<OptionsTable of=\"Client\" />":                        true,
		"Options:\n\n<Tabs>\n  <API.Props\n    name=\"a\"\n  />\n</Tabs>":   true,
		"Options:\n\n{% include options.md %}":                              true,
		"Options:\n\n{{< table \"options\" >}}":                             true,
		"Options:\n\n::: kettle.Client":                                     true,
		"Options:\n\n--8<-- \"options.md\"":                                 true,
		"Write:\n\n```jsx\n<OptionsTable of=\"Client\" />\n```":             false,
		"Write `<Button />` in a page.":                                     false,
		"<Note>\nIt is written here.\n</Note>\n\n::: tip\nSo is this.\n:::": false,
		"<Card title=\"Next\" href=\"/next\" />\n\n<br />":                  false,
	} {
		p := mustConvert(t, Source{Body: []byte(body), ContentType: "text/markdown", URL: newTestURL("/page")})
		if (len(p.Caveats) == 1) != hasDirective {
			t.Errorf("%q has the caveats %v", body, p.Caveats)
		}
	}
}

func TestNotebookResolvesLinksAndReturnsRawSource(t *testing.T) {
	t.Parallel()
	notebookFile := strings.TrimSpace(string(readGoldenInput(t, "notebook.ipynb")))
	assertContent(
		t,
		mustConvert(
			t,
			Source{
				URL:  newTestURL("/a/b"),
				Body: []byte(`{"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "$E[X](t)$ [c](c.ipynb)"}]}`),
			},
		),
		"$E[X](t)$ [c](https://a.example/a/c.ipynb)",
	)
	assertContent(t, mustConvert(t, Source{Body: []byte(notebookFile), Raw: true}), notebookFile)
}

func TestLongOutputIsTruncatedInTheMiddle(t *testing.T) {
	t.Parallel()
	var log strings.Builder
	for i := range 5000 {
		fmt.Fprintf(&log, "époque %d\n", i)
	}
	for _, text := range []string{log.String(), strings.ReplaceAll(log.String(), "\n", " ")} {
		actual := truncateCellOutput(text)
		if len(actual) > maxCellOutputChars || !strings.HasPrefix(actual, "époque 0") ||
			!strings.Contains(actual, "époque 4999") ||
			!strings.Contains(actual, "left out") {
			t.Errorf("got %q", actual)
		}
	}
}

func TestMalformedTextFormatFallsBackToSource(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{"a.ipynb": string(readGoldenInput(t, "notebook.ipynb")[:200]), "a.xml": `<rss><channel><item><title>Cut`} {
		p := mustConvert(t, Source{Body: []byte(body), Name: name})
		if p.Content != body || len(p.Caveats) != 1 || !strings.Contains(p.Caveats[0].Text, "damaged") {
			t.Errorf("%s: got %+v", name, p)
		}
	}
	assertError(t, Source{Body: []byte("<rss>" + strings.Repeat("<a>", 1000))}, errcode.TooLarge, "levels deep")
}

func compressGzip(parts ...[]byte) []byte {
	var compressed bytes.Buffer
	for _, part := range parts {
		w, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
		_, _ = w.Write(part)
		w.Close()
	}
	return compressed.Bytes()
}

func TestGzipIsDecompressed(t *testing.T) {
	t.Parallel()
	file := compressGzip([]byte("Title\n\n"), []byte("![a](data:image/png;base64,AAAA)"))
	assertContent(t, mustConvert(t, Source{Body: file, ContentType: "application/gzip", URL: newTestURL("/NEWS.md.gz")}),
		"Title\n\n![a]()")
	assertError(t, Source{Body: file[:len(file)-12]}, errcode.UnsupportedContent, "damaged gzip file")
	assertError(t, Source{Body: compressGzip(file)}, errcode.UnsupportedContent, "application/gzip in application/gzip")
	assertError(t, Source{Body: bytes.Repeat(compressGzip(bytes.Repeat([]byte("a"), 1<<20)), 4096)}, errcode.TooLarge, "32 MB")
}
