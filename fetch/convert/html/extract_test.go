package html_test

import (
	"net/url"
	"strings"
	"testing"

	"webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/interstitial"
	"webagentd/fetch/page"
)

const (
	pageURL        = "https://site.test/guide/page.html"
	firstParagraph = "The scheduler hands each runnable task to the first idle worker, and parks the workers that find nothing left to do."
	lastParagraph  = "When every worker is parked, the last one to sleep polls the network, so that no event waits for longer than it must."
)

func extractPage(t testing.TB, source string) html.Result { return extractWithURL(t, pageURL, source) }

func extractWithURL(t testing.TB, rawURL, source string) html.Result {
	t.Helper()
	base, err := url.Parse(rawURL)
	if err != nil {
		t.Fatal(err)
	}
	result, err := html.Extract([]byte(source), base)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// wrapInArticle returns an article that has markup between two paragraphs.
func wrapInArticle(markup string) string {
	return "<title>Workers</title><article><h1>Workers</h1><p>" + firstParagraph + "</p>" + markup + "<p>" + lastParagraph + "</p></article>"
}

// conversionCase is a test case: markup inside an article, and the expected Markdown. In both, ´ represents a backtick.
type conversionCase struct{ name, markup, expected string }

func replaceBackticks(s string) string { return strings.ReplaceAll(s, "´", "`") }

func assertConversions(t *testing.T, cases []conversionCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			expected := strings.Replace(firstParagraph+"\n\n"+replaceBackticks(c.expected)+"\n\n"+lastParagraph,
				"\n\n\n\n", "\n\n", 1)
			assertEqual(t, extractPage(t, wrapInArticle(replaceBackticks(c.markup))).Content, expected)
		})
	}
}

func assertEqual[T comparable](t testing.TB, actual, expected T) {
	t.Helper()
	if actual != expected {
		t.Errorf("actual:\n%v\nexpected:\n%v", actual, expected)
	}
}

func TestBoilerplateIsDropped(t *testing.T) {
	body := "<p>" + firstParagraph + "</p><p>" + lastParagraph + "</p>"
	comment := `<li class="comment"><b class="author">Reader</b><div class="comment-body"><p>` +
		strings.Repeat("I have a long opinion on this. ", 20) +
		`</p></div></li>`
	card := `<div class="item"><h3><a href="/other">Another story</a></h3><p>What the other story is about.</p></div>`
	for name, source := range map[string]string{
		"landmarks": `<header><a href="/">Site</a></header><nav><a href="/a">A</a></nav><main><h1>Workers</h1>` + body +
			`</main><aside><p>About this site and those who make it.</p></aside><footer>© Site</footer>`,
		"class names": `<div class="topNav"><a href="/a">A</a></div><div class="has-sidebar"><h1>Workers</h1>` + body +
			`<div class="share-buttons">Share it</div></div><div id="cookie-notice"><p>We use cookies for many things.</p></div>`,
		"no names":        `<div><a href="/a">Home</a> <a href="/b">Shop</a> <a href="/c">Blog</a></div><div><h1>Workers</h1>` + body + `</div>`,
		"layout table":    `<table><tr><td><a href="/a">Home</a><br><a href="/b">Shop</a></td><td><h1>Workers</h1>` + body + `</td></tr></table>`,
		"longer comments": `<article><h1>Workers</h1>` + body + `</article><ol class="comments">` + strings.Repeat(comment, 4) + `</ol>`,
		"related stories": `<article><h1>Workers</h1>` + body + `<h2>You may also like</h2><div>` + strings.Repeat(card, 3) + `</div></article>`,
		"a block theme":   `<main><h1>Workers</h1><div class="wp-block-post-content">` + body + `</div></main><div class="comment-area"></div>`,
		"a form around":   `<form><input name="q"><div class="page-header-wrap"><h1>Workers</h1>` + body + `</div></form>`,
		"a copy a screen": `<main><h1>Workers</h1><div class="wide">` + body + `</div><div class="narrow">` + body + `</div></main>`,
	} {
		t.Run(name, func(t *testing.T) {
			result := extractPage(t, "<title>Workers | Site</title>"+source)
			assertEqual(t, result.Content, firstParagraph+"\n\n"+lastParagraph)
			assertEqual(t, result.Title, "Workers")
			assertEqual(t, result.Genre, "")
		})
	}
}

func TestSectionsNamedLikeBoilerplateAreKept(t *testing.T) {
	assertConversions(t, []conversionCase{
		{"cookies", `<section id="cookies"><h2>Cookies</h2><p>Set them.</p></section>`, "## Cookies\n\nSet them."},
		{
			"comments",
			`<div id="comments"><h2>Comments</h2><p>They start with a hash.</p></div>`,
			"## Comments\n\nThey start with a hash.",
		},
		{"loading", `<h2>Loading</h2><p>Load it.</p>`, "## Loading\n\nLoad it."},
		{
			"a word in a sentence",
			`<p>Then open the <span class="menu">File</span> menu again.</p>`,
			"Then open the File menu again.",
		},
		{
			"a picture's permalink",
			`<h2 id="a"><img alt="Gizmo" src="g.png"><a class="headerlink" href="#a">¶</a></h2>`,
			"## ![Gizmo](https://site.test/guide/g.png)",
		},
		{
			"a heading's link back",
			`<h2 id="a"><a class="toc-backref" href="#id1">Search</a><a class="headerlink" href="#a">¶</a></h2>`,
			"## Search",
		},
	})
}

func TestIntroductionBeforeMainTextIsKept(t *testing.T) {
	intro := "<p>" + firstParagraph + "</p><p>" + lastParagraph + "</p><p>" + firstParagraph + "</p>"
	actual := extractPage(t, "<div>"+intro+"<div>"+strings.Repeat("<p>Later. "+lastParagraph+"</p>", 60)+"</div></div>").Content
	assertEqual(t, strings.Count(actual, firstParagraph), 2)
}

func TestListingKeepsCards(t *testing.T) {
	var items, expected []string
	for _, name := range []string{"Anvil", "Bellows", "Chisel", "Drill"} {
		items = append(items, `<div class="tile"><h3><a href="/`+name+`">`+name+`</a></h3><span>$12</span></div>`)
		expected = append(expected, "### ["+name+"](https://site.test/"+name+")\n\n$12")
	}
	actual := extractPage(t,
		`<main><div><h1>Tools</h1><p>All that we make.</p></div><div>`+strings.Join(items, "")+`</div></main>`)
	assertEqual(t, actual.Content, "All that we make.\n\n"+strings.Join(expected, "\n\n"))
}

func TestListingKeepsCardsAboveProse(t *testing.T) {
	items := strings.Repeat(`<div class="tile"><h3><a href="/a">A cast anvil for the smaller forge</a></h3></div>`, 30)
	for _, class := range []string{"grid", "grid-beside-sidebar"} {
		actual := extractPage(
			t,
			`<main><h1>Tools</h1><div class="`+class+`">`+items+`</div><div>`+
				strings.Repeat("<p>"+firstParagraph+"</p>", 12)+
				`</div></main>`,
		)
		assertEqual(t, strings.Contains(actual.Content, "A cast anvil"), true)
	}
}

func TestSiblingSectionsAreKept(t *testing.T) {
	actual := extractPage(t, `<h1>Jobs</h1><div class="section"><h2>One</h2>`+strings.Repeat("<p>"+firstParagraph+"</p>", 40)+
		`</div><div class="section"><h2>Two</h2><p>`+lastParagraph+`</p></div>`)
	assertEqual(t, strings.HasSuffix(actual.Content, "## Two\n\n"+lastParagraph), true)
}

func TestShortPagesAreContent(t *testing.T) {
	for source, expected := range map[string]string{
		`<p>Hello.</p><script src="/stats.js"></script>`:                                                                 "Hello.",
		`<h1>It works</h1><script src="/stats.js"></script>`:                                                             "# It works",
		`<nav><a href="/a">A</a></nav>`:                                                                                  "[A](https://site.test/a)",
		`<h1>Index</h1><ul><li><a href="a">a</a><li><a href="../b">b</a></ul>`:                                           "- [a](https://site.test/guide/a)\n- [b](https://site.test/b)",
		`<div id="root"><p>Version 2 is out.</p></div><script src=a.js></script>`:                                        "Version 2 is out.",
		`<h1>Menu</h1><p>Save</p><p>Updated 3 packages</p>`:                                                              "Save\n\nUpdated 3 packages",
		`<h1>Pool</h1><p>` + firstParagraph + `<p>` + lastParagraph + `<p>` + firstParagraph + `<p><a href=b>Part 2</a>`: firstParagraph + "\n\n" + lastParagraph + "\n\n" + firstParagraph + "\n\n[Part 2](https://site.test/guide/b)",
		``: "",
	} {
		result := extractPage(t, source)
		assertEqual(t, result.Content, expected)
		assertEqual(t, result.Interstitial, interstitial.NoInterstitial)
	}
}

func TestStreamedContentReplacesPlaceholders(t *testing.T) {
	source := wrapInArticle(`<div><template id="B:0"></template></div>`) + `<div hidden id="S:0"><pre>make</pre></div>`
	assertEqual(t, extractPage(t, source).Content, firstParagraph+"\n\n```\nmake\n```\n\n"+lastParagraph)
}

func TestMetadataIsExtracted(t *testing.T) {
	type metadata struct{ title, author, date, canonical, language string }
	for name, c := range map[string]struct {
		source   string
		expected metadata
	}{
		"meta tags": {`<html lang="de-AT"><title>Workers - Site</title><meta name="author" content="A. Writer">
			<meta property="article:published_time" content="2024-03-05T10:00:00Z"><link rel="canonical" href="/workers"><h1>Workers</h1>`,
			metadata{"Workers", "A. Writer", "2024-03-05", "https://site.test/workers", "de-AT"}},
		"JSON-LD": {`<script type="application/ld+json">{"@graph":[{"@type":"Article","headline":"Workers","datePublished":"2023-01-02",
			"author":[{"name":"One"},{"name":"Two"}]}]}</script>`, metadata{"Workers", "One, Two", "2023-01-02", "", ""}},
		"byline": {`<h1>Workers</h1><p>By <a rel="author" href="/w">Writer</a>, <time datetime="2022-12-01">1 Dec</time></p>`,
			metadata{"Workers", "Writer", "2022-12-01", "", ""}},
		"the site's h1":               {`<title>Workers — Site 2.0</title><header><h1><a href="/">Site 2.0</a></h1></header><h2>Workers</h2>`, metadata{title: "Workers"}},
		"a link around the site's h1": {`<title>Workers — Site 2.0</title><a href="/"><h1>Site 2.0</h1></a>`, metadata{title: "Workers — Site 2.0"}},
		"a link for an h1":            {`<title>Workers</title><h1><a href="https://project.test/">Project</a></h1>`, metadata{title: "Workers"}},
		"a banner's h1":               {`<title>Workers — The long name of a site</title><h1><a href="../index.html">The long name of a site</a></h1><h1>Workers</h1>`, metadata{title: "Workers"}},
		"no heading":                  {`<title>Workers | Site</title><meta property="og:site_name" content="Site">`, metadata{title: "Workers"}},
		"control codes":               {"<title>A\x1b[2J\nB\U000E0041</title><link rel=canonical href=javascript:x>", metadata{title: "A[2J B"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := extractPage(t, c.source+"<p>"+firstParagraph+"</p>")
			assertEqual(t, metadata{r.Title, r.Author, r.Date, r.CanonicalURL, r.Language}, c.expected)
		})
	}
}

func TestRefreshURLIsExtracted(t *testing.T) {
	for head, expected := range map[string]string{
		`<meta http-equiv="Refresh" content="0; URL='next.html'">`:                "https://site.test/guide/next.html",
		`<meta http-equiv="refresh" content="1;/new?a=b">`:                        "https://site.test/new?a=b",
		`<meta http-equiv="refresh" content="300; url=/new">`:                     "",
		`<meta http-equiv="refresh" content="0">`:                                 "",
		`<meta http-equiv="refresh" content="0; url=page.html">`:                  "",
		`<meta http-equiv="refresh" content="0; url=javascript:x">`:               "",
		`<noscript><meta http-equiv="refresh" content="0; url=/nojs"></noscript>`: "",
	} {
		assertEqual(t, extractPage(t, head).RefreshURL, expected)
	}
}

func TestAnchorsAndDefinitionsPointIntoTheContent(t *testing.T) {
	result := extractPage(t, wrapInArticle(`<section id="pool"><span id="old-name"></span><h2>Pool</h2>
		<dl><dt id="Pool" class="sig sig-object">class Pool(<em>n</em>)<a class="headerlink" href="#Pool">¶</a></dt>
		<dd><p>A pool.</p><dl><dt id="Pool.close"><code>close()</code></dt><dd>Ends it.</dd></dl></dd></dl>
		<h3><a name="limits"></a>Limits</h3><table><tr><th>A<th>B<tr id="row"><td>1<td>2</table></section>`))
	lines := map[string]string{}
	for _, anchor := range result.Anchors {
		lines[anchor.ID], _, _ = strings.Cut(result.Content[anchor.Offset:], "\n")
	}
	for id, expected := range map[string]string{
		"pool": "## Pool", "old-name": "## Pool", "Pool": "`class Pool(n)`", "Pool.close": "`close()`", "limits": "### Limits", "row": "| 1 | 2 |",
	} {
		assertEqual(t, lines[id], expected)
	}
	var definitions []string
	for _, block := range result.Blocks {
		if block.Kind == page.Term {
			definitions = append(definitions, result.Content[block.Start:block.SectionEnd])
		}
	}
	assertEqual(t, strings.Join(definitions, "|"), "`class Pool(n)`\n\nA pool.\n\n`close()`\n\nEnds it.|`close()`\n\nEnds it.")
	assertEqual(t, result.Genre, page.Documentation)
}

func TestLinksStayRelativeWithoutBaseURL(t *testing.T) {
	result, err := html.Extract([]byte(`<p><a href="a/b.html">one</a>, <a href="/c">two</a></p>`), nil)
	assertEqual(t, err, nil)
	assertEqual(t, result.Content, "[one](a/b.html), [two](/c)")
}

func TestSelfClosingAnchorsPointAtHeadings(t *testing.T) {
	result := extractPage(t, `<html xmlns="http://www.w3.org/1999/xhtml"><script src="a.js"/>`+wrapInArticle(
		`<div><h2><a id="one"/>One</h2></div><p>First.</p><div class="menu"/><div><h2><a id="two"/>Two</h2></div><p>See <a href=/b/>b</a> too.</p>`,
	))
	var actual []string
	for _, anchor := range result.Anchors {
		line, _, _ := strings.Cut(result.Content[anchor.Offset:], "\n")
		actual = append(actual, anchor.ID+" "+line)
	}
	assertEqual(t, strings.Join(actual, ", "), "one ## One, two ## Two")
	assertEqual(t, strings.Contains(result.Content, "See [b](https://site.test/b/) too."), true)
}
