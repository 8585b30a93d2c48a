package sitemap

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"io"
	"slices"
	"testing"
)

func compressText[W io.WriteCloser](prefix, text string, newWriter func(io.Writer) W) []byte {
	out := bytes.NewBufferString(prefix)
	w := newWriter(out)
	_, _ = io.WriteString(w, text)
	w.Close()
	return out.Bytes()
}

const testURLSet = "\ufeff" + `<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="i">
<url><loc> https://site.test/a?x=1&amp;y=2&z=3 </loc><image:image><image:loc>https://site.test/a.png</image:loc></image:image></url>
<url><lastmod>2026-01-01</lastmod><loc><![CDATA[https://site.test/b]]></loc></url></urlset>`

func TestParseXML(t *testing.T) {
	expected := []Entry{{URL: "https://site.test/a?x=1&y=2&z=3"}, {URL: "https://site.test/b"}}
	for name, file := range map[string][]byte{
		"plain": []byte(testURLSet), "gzipped": compressText("", testURLSet, gzip.NewWriter), "truncated": []byte(testURLSet[:len(testURLSet)-12]),
	} {
		if pages, childSitemaps := ParseXML(file); !slices.Equal(pages, expected) || childSitemaps != nil {
			t.Errorf("%s: got %v and %v", name, pages, childSitemaps)
		}
	}
	pages, childSitemaps := ParseXML([]byte(`<sitemapindex><sitemap><loc>/one.xml</loc></sitemap></sitemapindex>`))
	if pages != nil || !slices.Equal(childSitemaps, []string{"/one.xml"}) {
		t.Errorf("an index returned %v and %v", pages, childSitemaps)
	}
}

var testInventory = compressText(
	"# Sphinx inventory version 2\n# Project: P\n# Version: 1\n# zlib\n",
	"pool.Pool py:class 1 api/#$ -\nidle timeout std:term -1 terms/#term-idle -\napi std:doc -1 api/ The API\nindex std:doc -1  Welcome\n",
	zlib.NewWriter,
)

const searchIndex = `Search.setIndex({"docnames": ["api", "index", "orphan"], "terms": {"drain": 0, "lost": [2, 7, -1]}, "titleterms": {"welcom": [1]}})`

const unquotedSearchIndex = `Search.setIndex({docnames:["api","index"],titles:["a,b:\\","\",c:"],terms:{"0":[],drain:0},titleterms:{welcom:[1]}});`

func TestParseSphinxFiles(t *testing.T) {
	inv := ParseSphinxInventory(testInventory)
	expected := []Entry{
		{URL: "api/#pool.Pool", Title: "pool.Pool"},
		{URL: "terms/#term-idle", Title: "idle timeout"},
		{URL: "api/", Title: "The API"},
		{Title: "Welcome"},
	}
	if !slices.Equal(inv.Entries, expected) {
		t.Errorf("got %q", inv.Entries)
	}
	for _, file := range []string{searchIndex, unquotedSearchIndex} {
		actual := inv.ParseSearchIndex([]byte(file))
		if !slices.Equal(actual, []Entry{{URL: "api/", Text: "drain "}, {Title: "welcom "}}) {
			t.Errorf("got %q", actual)
		}
	}
}

const mkdocsIndex = `{"config": {}, "docs": [{"location": "guide/#setup", "title": "Setup", "text": "Run it."}]}`

func TestParseMkDocsIndex(t *testing.T) {
	if actual := ParseMkDocsIndex([]byte(mkdocsIndex)); !slices.Equal(actual, []Entry{{"guide/#setup", "Setup", "Run it."}}) {
		t.Errorf("got %q", actual)
	}
}

const doxygenTree = `var NAVTREE = [ [ "The \"pool\"", "index.html", [ [ "Classes", "annotated.html#a", "annotated" ] ] ] ];
var NAVTREEINDEX = [ "a.html", "b.html" ];`

func TestParseDoxygenMenu(t *testing.T) {
	actual := ParseDoxygenMenu([]byte(doxygenTree))
	if !slices.Equal(actual, []Entry{{"index.html", `The \"pool\"`, ""}, {"annotated.html#a", "Classes", ""}}) {
		t.Errorf("got %q", actual)
	}
}

func countEntries(file []byte) int {
	pages, childSitemaps := ParseXML(file)
	return len(pages) + len(childSitemaps) + len(ParseMkDocsIndex(file)) + len(ParseDoxygenMenu(file)) +
		len(ParseSphinxInventory(file).Entries) + len(ParseSphinxInventory(testInventory).ParseSearchIndex(file))
}

func TestHTMLPageYieldsNoEntries(t *testing.T) {
	if n := countEntries([]byte("<!doctype html>\n<html>\n<body>\n</p>\n<url><loc>x</loc></url>")); n != 0 {
		t.Errorf("got %d entries", n)
	}
}

func FuzzParsers(f *testing.F) {
	for _, seed := range []string{testURLSet, string(testInventory), searchIndex, unquotedSearchIndex, mkdocsIndex, doxygenTree} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		if n := countEntries(file); n > maxEntries {
			t.Errorf("got %d entries", n)
		}
	})
}
