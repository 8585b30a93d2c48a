package html_test

import (
	"slices"
	"strings"
	"testing"

	"webagentd/fetch/page"
)

// contentCase is a page with the strings that its content must and must not contain.
type contentCase struct {
	name, source                   string
	expectedParts, unexpectedParts []string
}

func assertContentCases(t *testing.T, cases []contentCase) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			result := extractPage(t, c.source)
			actual := result.Title + "\n" + result.Content
			for _, part := range c.expectedParts {
				if !strings.Contains(actual, part) {
					t.Errorf("expected %q in:\n%s", part, actual)
				}
			}
			for _, part := range c.unexpectedParts {
				if strings.Contains(actual, part) {
					t.Errorf("expected no %q in:\n%s", part, actual)
				}
			}
			assertEqual(t, result.Interstitial, "")
		})
	}
}

const (
	siteMenu         = `<header><nav><a href="/">Home</a> <a href="/pricing">Pricing</a> <a href="/blog">Blog</a></nav></header>`
	chapterList      = `<ul><li><a href="a.html">Installing</a><li><a href="b.html">Tuning</a><li><a href="c.html">Upgrading</a></ul>`
	generatorMetaTag = `<meta name="generator" content="DocTool 2">`
)

var longProse = strings.Repeat("<p>"+firstParagraph+"</p><p>"+lastParagraph+"</p>", 8)

func TestTablesOfContentsAreKept(t *testing.T) {
	expectedParts := []string{"[Tuning](https://site.test/guide/b.html)"}
	layout := []string{"Pricing"}
	assertContentCases(t, []contentCase{
		{
			"a nav that is the page",
			siteMenu + `<main><h1>Guides</h1><nav>` + chapterList + `</nav></main>`,
			expectedParts,
			layout,
		},
		{
			"after an introduction",
			siteMenu + `<main><h1>Guides</h1><p>` + firstParagraph + `</p><nav class="toc">` + chapterList + `</nav></main>`,
			expectedParts,
			layout,
		},
		{
			"after long text",
			siteMenu + `<main><h1>Guides</h1>` + longProse + `<div class="table-of-contents">` + chapterList + `</div></main>`,
			expectedParts,
			layout,
		},
		{
			"a manual's menu",
			generatorMetaTag + `<title>Basics</title><h2>2 Basics</h2>` + longProse + strings.Replace(
				chapterList,
				"<ul>",
				`<ul class="menu">`,
				1,
			),
			expectedParts,
			nil,
		},
		{
			"beside a long footer",
			generatorMetaTag + `<div role="main"><h1>Guides</h1><div class="toctree">` + chapterList + `</div></div><div class="footer">` + longProse + `</div>`,
			expectedParts,
			[]string{firstParagraph},
		},
		{
			"as definitions",
			generatorMetaTag + `<h1>Guides</h1><div class="toc"><dl><dt><a href="a.html">Basics</a><dd><dl><dt><a href="b.html">Tuning</a></dl><dt><a href="c.html">More</a></dl></div>`,
			[]string{"a.html)\n  - [Tuning](https://site.test/guide/b.html)\n- [More]"},
			nil,
		},
		{
			"a side menu is not one",
			generatorMetaTag + `<main><nav class="toc">` + chapterList + `</nav><h1>Guides</h1>` + longProse + `</main>`,
			nil,
			expectedParts,
		},
	})
}

func TestContentIsNotClassifiedAsBoilerplate(t *testing.T) {
	page := func(markup string) string { return siteMenu + `<main><h1>Sessions</h1>` + markup + `</main>` }
	assertContentCases(t, []contentCase{
		{
			"a section's id",
			page(longProse + `<section id="cookie-options"><h2>Storage</h2><p>Signed by default.</p></section>`),
			[]string{"Signed by default."},
			nil,
		},
		{
			"a table's class",
			page(longProse + `<div class="cookies"><table><tr><th>Name<th>Life<tr><td>sid<td>A day</table></div>`),
			[]string{"| sid | A day |"},
			nil,
		},
		{
			"comments in a language",
			page(longProse + `<div class="comments"><h2>Comments</h2><p>They open with <code>#</code>.</p></div>`),
			[]string{"They open with"},
			nil,
		},
		{
			"a panel named a disclosure",
			page(
				longProse + `<div><button aria-expanded="true" aria-controls="disclosure-1">Limits</button><div id="disclosure-1">Sixty a minute.</div></div>`,
			),
			[]string{"Limits\n\nSixty a minute."},
			nil,
		},
		{
			"a list that ends a sentence",
			page(
				`<p>A session can be kept in any one of the following three stores:</p><ul><li><a href="#a">Memory</a><li><a href="#b">Files</a><li><a href="#c">Redis</a></ul>` + longProse,
			),
			[]string{"- [Files](#b)"},
			nil,
		},
		{
			"a box among paragraphs that are divs",
			page(
				longProse + `<div class="para">` + firstParagraph + `</div><div class="sidebar"><div class="para">Exim is the default.</div></div>`,
			),
			[]string{"Exim is the default."},
			nil,
		},
		{
			"a box that opens a section",
			generatorMetaTag + page(
				longProse+`<div class="section"><div><h2>Mail</h2></div><div class="sidebar"><p>Exim is the default.</p></div></div>`,
			),
			[]string{"Exim is the default."},
			nil,
		},
		{
			"a box in a frame of its own",
			generatorMetaTag + page(
				longProse+`<div class="sect1"><table><tr><td><div class="sidebar"><p>Exim is the default.`+firstParagraph+lastParagraph+firstParagraph+`</div></table></div>`+longProse,
			),
			[]string{"Exim is the default."},
			nil,
		},
		{
			"a box with a long link",
			generatorMetaTag + page(
				longProse+`<div class="section"><div class="sidebar">All the modules are <a href="l.html">listed online</a>.</div></div>`,
			),
			[]string{"All the modules"},
			nil,
		},
		{
			"options after an anchor left open",
			page(
				longProse + `<dl><dt>-a<dd><p><a name="a">All.</p>` +
					strings.Repeat(`<dt>-q<dd>Quietly.<p>Only errors.</p>`, 3) +
					`</dl>`,
			),
			[]string{"Only errors."},
			nil,
		},
		{
			"a method's id",
			page(longProse + `<div id="method-i-cookies"><div class="method-heading"><span>cookies</span><span>(jar)</span>` +
				`<span class="method-click-advice">click to toggle source</span></div><div><p>Returns the jar.</p></div></div>`),
			[]string{"`cookies(jar)`", "Returns the jar."},
			[]string{"toggle"},
		},
		{
			"a function's id in a listing",
			page(longProse + "<pre>import os\n<div id=\"copy\">def copy(): pass</div></pre>"),
			[]string{"def copy(): pass"},
			nil,
		},
		{
			"an id that is a signature",
			page(longProse + `<section id="&lt;init&gt;(java.awt.Dialog)"><div>Opens over its owner.</div></section>`),
			[]string{"over its owner"},
			nil,
		},
		{
			"a footnote's id",
			page(longProse + `<aside class="footnote" id="cookies"><p>Signed by default.</p></aside>`),
			[]string{"Signed by default."},
			nil,
		},
		{
			"the source of a method",
			page(longProse + `<div id="comments-source"><pre>def comments = @comments</pre></div>`),
			[]string{"def comments"},
			nil,
		},
		{
			"a table's id",
			page(longProse + `<table id="navigation-keys"><tr><th>Key<th>Moves<tr><td>j<td>Down</table>`),
			[]string{"| j | Down |"},
			nil,
		},
		{
			"an id with escapes",
			page(longProse + `<div class="subsection" id="sh_002fksh-share"><h3>sh/ksh share</h3>On by default.</div>`),
			[]string{"On by default."},
			nil,
		},
		{
			"a declaration's id",
			page(longProse + `<div class="tsd-signature" id="comments"><span>comments</span>(<br>id)</div>`),
			[]string{"comments("},
			nil,
		},
		{
			"an aside in a definition",
			generatorMetaTag + page(
				longProse+`<dl><dt>Domain<dd><aside class="topic"><p>Deprecated since 9.0.</p></aside><div>A string.</div></dl>`,
			),
			[]string{"Deprecated since 9.0."},
			nil,
		},
		{
			"an aside in a section",
			generatorMetaTag + page(
				longProse+`<section><table><tr><td>a<td>b</table><aside class="topic"><p>Slow on disks.</p></aside></section>`,
			),
			[]string{"Slow on disks."},
			nil,
		},
		{
			"a licence's holder",
			generatorMetaTag + page(
				`<p>Copyright Kettle Ltd. All rights reserved.</p>`+longProse+`<p>This site: all rights reserved.</p>`,
			),
			[]string{"Kettle Ltd"},
			[]string{"This site"},
		},
		{
			"a summary under the title",
			siteMenu + `<div><h1>Pool</h1><p>Keeps <b>idle</b> workers.</p><div>` + longProse + `</div></div>`,
			[]string{"Keeps **idle** workers."},
			nil,
		},
		{
			"a line above a manual's title",
			generatorMetaTag + `<title>Plans</title><main><p>In rough order.</p><h1>Plans</h1>` + longProse + `</main>`,
			[]string{"In rough order."},
			nil,
		},
		{
			"a package's classes",
			`<main><h1>Package net.work</h1><div><div>` + longProse + `</div><ul><li><table class="typeSummary"><tr><th>Class<th>Description` +
				`<tr><td><a href="Pool.html">Pool</a><td>Keeps idle workers.</table></ul></div></main>`,
			[]string{"Keeps idle workers."},
			nil,
		},
		{
			"a topic's children",
			`<h1 class="title topictitle1">Builds</h1><div class="body">` + longProse + `</div><div class="related-links"><ul>` +
				`<li><a href="ant.html">Running Ant</a><br>What a build file says.<li><a href="make.html">Running Make</a><br>What a rule says.</ul></div>`,
			[]string{"What a rule says."},
			nil,
		},
		{
			"a manual whose code has comments",
			`<h1>Pool</h1>` + longProse + strings.Repeat(`<pre>run() <span class="comment">// at once</span></pre>`, 8) +
				`<p><b>See also </b><a href="queue.html">Queues and their limits</a>.</p>`,
			[]string{"Queues and their limits"},
			nil,
		},
		{
			"a real notice",
			page(longProse + `<div class="cookies"><h2>Privacy</h2><p>We bake.</p><button>Accept</button></div>`),
			nil,
			[]string{"We bake"},
		},
		{
			"parameters",
			page(longProse + `<div class="tags"><p>Parameters:</p><ul><li>size (<tt>Integer</tt>)</ul></div>`),
			[]string{"size (`Integer`)"},
			nil,
		},
		{
			"facts named as a byline",
			page(`<ul class="meta"><li>Version: 2.1<li>Licence: MIT</ul><div>` + longProse + `</div>`),
			[]string{"Version: 2.1"},
			nil,
		},
		{
			"facts in an aside",
			page(`<aside><dl><dt>Status<dd>Stable<dt>Since<dd>1.4</dl></aside><div>` + longProse + `</div>`),
			[]string{"Stable"},
			nil,
		},
		{"a price", page(`<div><b>€12</b> <i>In stock</i></div><div>` + longProse + `</div>`), []string{"€12", "In stock"}, nil},
		{
			"an operation in a button",
			page(
				longProse + `<div><button><span>GET</span><span>/jobs</span></button></div><div><button>Try it out</button></div>`,
			),
			[]string{"GET /jobs"},
			[]string{"Try it"},
		},
		{
			"the package of a class",
			generatorMetaTag + `<title>Pool</title><main><div><div>Package <a href="p.html">net.work</a></div><h1>Class Pool</h1></div><h2>Constructors</h2><h3>Pool</h3>` +
				longProse + `</main>`,
			[]string{"Class Pool\nPackage [net.work]", "## Constructors\n\n### Pool"},
			nil,
		},
		{
			"a summary of members",
			generatorMetaTag + `<main><h1>Pool</h1><table><tr><td>int<td><a href="#a">activeWorkers</a><tr><td>int<td><a href="#b">idleWorkers</a>` +
				`<tr><td>int<td><a href="#c">parkedWorkers</a></table>` + longProse + `</main>`,
			[]string{"| int | [idleWorkers](#b) |"},
			nil,
		},
	})
}

func TestUnclosedMarkupDoesNotHideContent(t *testing.T) {
	expectedParts := []string{firstParagraph}
	assertContentCases(t, []contentCase{
		{"a comment's other ending", `<!-- old --!>` + longProse, expectedParts, nil},
		{
			"a tag in the title",
			`<title>The <script> element</title>` + longProse,
			[]string{"The <script> element", firstParagraph},
			nil,
		},
		{
			"a script that writes one",
			`<script><!-- document.write("<script src=a></script>"); track() //--></script>` + longProse,
			expectedParts,
			[]string{"track"},
		},
		{
			"a listing without markup",
			longProse + "<xmp>if (a<b && c) <!-- d</xmp>",
			[]string{"```\nif (a<b && c) <!-- d\n```"},
			nil,
		},
	})
}

func TestTableCellIconsAreConverted(t *testing.T) {
	var cases []conversionCase
	for name, c := range map[string][3]string{
		"labels":        {`<svg aria-label="Yes"><path/></svg>`, `<span role="img" aria-label="No"></span>`, "Yes | No"},
		"titles":        {`<svg><title>Supported</title></svg>`, `<i title="Missing"></i>`, "Supported | Missing"},
		"classes":       {`<i class="fa fa-check"></i>`, `<i class="fa fa-times"></i>`, "✓ | ✗"},
		"symbols":       {`<svg><use href="#icon-check"/></svg>`, `<svg class="lucide lucide-x"></svg>`, "✓ | ✗"},
		"an icon font":  {`<span aria-hidden="true">check</span>`, `<span aria-hidden="true">close</span>`, "✓ | ✗"},
		"images":        {`<img src="a.png" alt="Yes">`, `<img src="no.png">`, "Yes | ✗"},
		"boxes":         {`<input type="checkbox" checked disabled>`, `<input type="checkbox" disabled>`, "[x] | [ ]"},
		"before a note": {`<i class="icon-check"></i> since 2`, `<svg class="icon-cross"></svg> planned`, "✓ since 2 | ✗ planned"},
		"hidden orders": {`1`, `2<span class="sr-only">Send the keys</span>`, "1 | 2"},
	} {
		cases = append(cases, conversionCase{name, "<table><tr><th>A<th>B<th>C<tr><td>x<td>" + c[0] + "<td>" + c[1] + "</table>",
			"| A | B | C |\n| --- | --- | --- |\n| x | " + c[2] + " |"})
	}
	assertConversions(t, cases)
}

func TestEmbedsHavePlaceholders(t *testing.T) {
	assertConversions(t, []conversionCase{
		{"a frame", `<iframe data-src="/demo" title="Demo"></iframe>`, "![Embedded page: Demo](https://site.test/demo)"},
		{"a frame's own text", `<iframe srcdoc="<pre>a = 1</pre>"></iframe>`, "´´´\na = 1\n´´´"},
		{
			"a video",
			`<video controls><source src="a.mp4">Your browser is old.</video>`,
			"![Video](https://site.test/guide/a.mp4)",
		},
		{"a file", `<embed src="/a.pdf">`, "![Embedded file](https://site.test/a.pdf)"},
		{
			"a script",
			`<p>The code:</p><script src="/p/1.js"></script>`,
			"The code:\n\n![Embedded by a script](https://site.test/p/1.js)",
		},
		{
			"a diagram",
			`<svg><style>g{}</style><text>In</text><g><text>Out</text><text opacity="0">Obey</text></g></svg>`,
			"![Diagram: In; Out]()",
		},
		{
			"a diagram in its source's place",
			`<pre class="mermaid"><svg><foreignObject><p>In</p></foreignObject><text>Out</text></svg></pre>`,
			"![Diagram: In; Out]()",
		},
		{"a chart", `<canvas aria-label="Load by hour"></canvas>`, "![Diagram: Load by hour]()"},
		{
			"a figure without a description",
			`<figure><img src="a.png"><figcaption>Load</figcaption></figure>`,
			"![Image](https://site.test/guide/a.png)\n\nLoad",
		},
		{
			"what shows nothing",
			`<iframe src="/t" width="0"></iframe><iframe src="/u" hidden></iframe><iframe src="/ads/1"></iframe><script src="/app.js"></script>`,
			"",
		},
	})
}

func TestPaginationCaveatContainsNextURL(t *testing.T) {
	for _, c := range []struct{ at, link, expected string }{
		{"/post", `<a href="?page=2">Next</a>`, "/post?page=2"},
		{"/post?page=2", `<a href="?page=1">1</a><a href="?page=3">3</a>`, "/post?page=3"},
		{"/post/", `<a href="/post/2/">2</a>`, "/post/2/"},
		{"/post/page/2/", `<link rel="next" href="/post/page/3/">`, "/post/page/3/"},
		{"/post.html", `<a href="post-2.html">2</a>`, "/post-2.html"},
		{"/topic?t=7", `<a href="?t=7&start=15">›</a>`, "/topic?t=7&start=15"},
		{"/one", `Page 1 of 3 <a href="/two">Next</a>`, "/two"},
		{"/post?page=3", `<a href="?page=2">2</a>`, ""},
		{"/ch02.html", `<a rel="next" href="ch03.html">Next</a>`, ""},
		{"/issues/41", `<a rel="next" href="/issues/42">Next</a>`, ""},
		{"/?p=41", `<a rel="next" href="/?p=42">Next</a>`, ""},
		{"/post/", `<a href="/post/comment-page-2/">2</a>`, ""},
	} {
		expected := ""
		if c.expected != "" {
			expected = "this is one page of several; the next is https://site.test" + c.expected
		}
		assertEqual(
			t,
			strings.Join(
				extractWithURL(t, "https://site.test"+c.at, wrapInArticle("")+"<nav>"+c.link+"</nav>").Caveats.Texts(),
				"\n"),
			expected,
		)
	}
}

func TestEmptyPanelsAddCaveat(t *testing.T) {
	const row = `<div role=tablist><button role=tab aria-selected=true>Node</button><button role=tab aria-controls=b>Python</button></div><div role=tabpanel>a</div>`
	for markup, expected := range map[string]string{
		row: "“Python”",
		row + `<div role=tabpanel id=b hidden></div>`:                                               "“Python”",
		row + `<div role=tabpanel id=b hidden>b</div>`:                                              "",
		`<h3><button aria-expanded=false aria-controls=c>Why?</button></h3><div id=c hidden></div>`: "“Why?”",
		`<button aria-expanded=false aria-controls=menu>Share</button>`:                             "",
	} {
		result := extractPage(t, wrapInArticle(markup))
		_, panelNames, _ := strings.Cut(strings.Join(result.Caveats.Texts(), ""), ": ")
		assertEqual(t, panelNames, expected)
		assertEqual(t, result.HasUnopenedParts, expected != "")
	}
}

func TestLinksWithinThePageAreFragments(t *testing.T) {
	assertConversions(t, []conversionCase{
		{
			"however written",
			`<p>Now see <a href="page.html#a b">one</a>, <a href="` + pageURL + `#c">two</a> and, much later on, <code><a href="#d">f</a></code>.</p>`,
			"Now see [one](#a%20b), [two](#c) and, much later on, [´f´](#d).",
		},
		{"a route", `<p>Now go <a href="#/b">on</a>.</p>`, "Now go [on](" + pageURL + "#/b)."},
		{"under another base", `<base href="/v2/"><p>Now go <a href="#b">on</a>.</p>`, "Now go [on](https://site.test/v2/#b)."},
	})
}

func TestFormFieldsAreRendered(t *testing.T) {
	const form = `<form><input type=hidden name=csrf value=SEKRET><label for=n>Name</label><input id=n name=name value=Ada required>
		<label>Password <input type=password name=pw value=SEKRET></label><input name=api_token value=SEKRET aria-label=Token>
		<p><label>Plan</label><select name=plan><option>Free<option selected>Team</select></p>
		<input type=checkbox id=c name=news checked><label for=c>Send news</label><textarea name=bio placeholder="About you"></textarea>
		<button>Save</button></form>`
	const search = `<form><input name=q placeholder=Find><button>Go</button></form>`
	result := extractPage(
		t,
		`<title>Account</title><header>`+search+`</header><main><h1>Account</h1><p>Change your details.</p>`+form+`</main><script src=a.js></script>`,
	)
	assertEqual(t, result.Interstitial, "")
	assertEqual(t, result.Content, strings.Join([]string{
		"Change your details.\n",
		"Name [text name, required, value “Ada”]",
		"Password [password pw]",
		"[text api_token, label “Token”]\n",
		"Plan [select plan: Free / Team (selected)]\n",
		"[checkbox news, checked] Send news",
		"[textarea bio, placeholder “About you”]",
		"[button: Save]",
	}, "\n"))
	assertContentCases(t, []contentCase{
		{
			"without a form element",
			`<div id=root><h1>New job</h1><input placeholder=Title><input type=number name=tries><button>Add</button></div><script src=a.js></script>`,
			[]string{"[text, placeholder “Title”]\n[number tries]\n[button: Add]"},
			nil,
		},
		{
			"text to copy",
			generatorMetaTag + longProse + "<textarea readonly>npm i a\na init</textarea><p>Or <input readonly value='pip install a'> <input readonly name=api_key value=SEKRET>",
			[]string{"```\nnpm i a\na init\n```\n\nOr `pip install a`"},
			[]string{"SEKRET"},
		},
		{"a search box", `<main><h1>News</h1>` + search + `<p>Version 2 is out.</p></main>`, nil, []string{"Find", "button"}},
		{"under an article", `<main><h1>Workers</h1>` + longProse + form + `</main>`, nil, []string{"Ada", "button"}},
	})
}

func TestAnchorsOfRemovedElementsArePreserved(t *testing.T) {
	for name, source := range map[string]string{
		"in a code span":      longProse + `<p><code><a name="x"></a>fill</code> says so.</p>`,
		"above the title":     `<title>Pool</title><a name="x"></a><h1>Pool</h1>` + longProse,
		"a footnote's number": `<p>Once<a href="#x"><sup>1</sup></a>.</p>` + longProse + `<div><a name="x" href="#y"><sup>1</sup></a> Or twice.</div>`,
		"a footnote's cell":   `<p>Once<a href="#x"><sup>1</sup></a>.</p>` + longProse + `<table><tr><td><a name="x" href="#y">[1]</a><td><p>` + firstParagraph + `</table>`,
	} {
		anchors := extractPage(t, generatorMetaTag+source).Anchors
		if !slices.ContainsFunc(anchors, func(a page.Anchor) bool { return a.ID == "x" }) {
			t.Errorf("%s: got %v", name, anchors)
		}
	}
}

func TestProductPagesKeepDetailsOnce(t *testing.T) {
	const metadata = `<meta property="og:type" content="product"><title>Anvil</title>`
	const features = `<ul><li>Cast in one piece from tool steel<li>A hardened face that is ground flat<li>Two holes for tools</ul>`
	result := extractPage(t, metadata+`<main><div class="sidebar"><h1>Anvil</h1><p>$120</p></div>`+features+
		`<div role="dialog"><h2>Description</h2><p>`+firstParagraph+`</p></div><p>`+lastParagraph+`</p>`+features+`</main>`)
	for _, part := range []string{"$120", "tool steel", firstParagraph} {
		assertEqual(t, strings.Count(result.Content, part), 1)
	}
}

func TestBoilerplateLookalikesAreKept(t *testing.T) {
	const text = `<p>Drain a queue before you delete it.</p>`
	const question = `<div class="row"><h3><a href="#">How do I delete a queue?</a></h3>` + text + `</div>`
	assertVariants(t, wrapInLongArticle, "Drain a queue", "CAVEAT", map[string]string{
		"hash in an ID":     `<div id="container-28addc53ad">` + text + `</div>`,
		"hash in a class":   `<div class="Accordion_item__adF2E">` + text + `</div>`,
		"hidden and a hash": `<div class="hidden-12t0irv">` + text + `</div>`,
		"FAQ answer":        `<div class="item"><div>How do I delete a queue?</div><div class="text" hidden>` + text + `</div></div>`,
	})
	assertVariants(t, appendToLongArticle, "Drain a queue", "", map[string]string{
		"FAQ with toggle links":   `<div>` + strings.Repeat(question, 3) + `</div>`,
		"titled list in an aside": `<div></div><aside><h2>Steps</h2><ul><li>Drain a queue<li>` + firstParagraph + `</ul></aside>`,
	})
	assertVariants(t, wrapInLongArticle, "FIRST", "necessary", map[string]string{
		"consent form":  `<form><h4>Select your cookie preferences</h4><p>We use cookies that are necessary.</p></form>`,
		"advertisement": `<div class="ad300x250"><p>A necessary product.</p></div>`,
	})
}
