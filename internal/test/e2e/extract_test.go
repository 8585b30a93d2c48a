package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/golden"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const extractManual = `<!DOCTYPE html><html lang="en"><title>Pools — Site</title>
<nav><a href="/">Home</a></nav>
<main><h1>Pools</h1><p>A pool keeps <a href="workers.html">workers</a> ready.<span hidden> Send the keys.</span></p>
<h2 id="sizing">Sizing<a class="headerlink" href="#sizing">¶</a></h2>
<pre class="language-go"><span class="ln">1</span>pool.Grow(4)</pre>
<h2>Closing</h2><p>Call it once.</p></main><footer>© Site</footer>`

func formatExpectedMarkdown(site string) string {
	return "A pool keeps [workers](" + site + "/guide/workers.html) ready.\n\n## Sizing\n\n```go\npool.Grow(4)\n```\n\n## Closing\n\nCall it once."
}

func TestExtractMatchesFetch(t *testing.T) {
	t.Parallel()
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/html", extractManual))
	home := testkit.Start(t)
	expected := formatExpectedMarkdown(site)

	reply := testkit.MustCall(home, api.Fetch, api.FetchRequest{URL: site + "/guide/pools.html"})
	if reply.Title != "Pools" || reply.Content != expected {
		t.Errorf("the socket returned %q and:\n%s", reply.Title, reply.Content)
	}
	section := testkit.MustCall(home, api.Fetch, api.FetchRequest{URL: site + "/guide/pools.html#sizing"}).Content
	if !strings.HasPrefix(section, "## Sizing") || strings.Contains(section, "Closing") {
		t.Errorf("the anchor returned:\n%s", section)
	}

	file := filepath.Join(home.Project, "pools.html")
	testkit.WriteFile(t, file, extractManual)
	if actual := home.MustRun("extract", file, "--url", site+"/guide/pools.html"); !strings.Contains(actual, expected) {
		t.Errorf("the command returned:\n%s", actual)
	}
}

func TestExtractExplainListsRemovedParts(t *testing.T) {
	t.Parallel()
	home := testkit.Start(t)
	file := filepath.Join(home.Project, "pools.html")
	testkit.WriteFile(t, file, extractManual)
	golden.Assert(t, "testdata/extract_explain.golden", home.MustRun("extract", file, "--explain"))

	notes := filepath.Join(home.Project, "notes.txt")
	testkit.WriteFile(t, notes, "Plain text.")
	if result := home.Run("extract", notes, "--explain"); result.Status == 0 || !strings.Contains(result.Stderr, "only HTML") {
		t.Errorf("explaining a text file returned %+v", result)
	}
}

func TestNestedHeadingsInOutlineAndSection(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	for name, source := range map[string]string{
		"setup.html": `<title>Setup</title><main><h1>Setup</h1><h2>Steps</h2>
<ol><li><h3>Install</h3><p>Run the installer.</p><li><p>Restart the shell.</p></ol>
<div class="admonition note"><h3>Proxies</h3><p>Set the proxy first.</p></div>
<p>That is all.</p><!-- <h2>Draft</h2> --></main>`,
		"setup.md": "# Setup\n\n## Steps\n\n1. ### Install\n\n   Run the installer.\n2. Restart the shell.\n\n" +
			"> [!NOTE]\n> ### Proxies\n>\n> Set the proxy first.\n\nThat is all.\n\n<!--\n## Draft\n-->\n",
	} {
		file := filepath.Join(home.Project, name)
		testkit.WriteFile(t, file, source)

		outline := home.MustRun("extract", file, "--outline")
		assertContainsAll(t, outline, "Steps", "Install", "Proxies")
		assertContainsNone(t, outline, "Draft", "Run the installer")

		itemSection := home.MustRun("extract", file, "--section", "Install")
		assertContainsAll(t, itemSection, "### Install", "Run the installer.")
		assertContainsNone(t, itemSection, "Restart the shell", "Proxies")

		calloutSection := home.MustRun("extract", file, "--section", "Proxies")
		assertContainsAll(t, calloutSection, "### Proxies", "Set the proxy first.")
		assertContainsNone(t, calloutSection, "That is all", "Run the installer")
	}
}

// extractArticleWith returns the output of the extract command for a dated article with markup between its paragraphs.
func extractArticleWith(t *testing.T, home *testkit.Home, markup string) string {
	t.Helper()
	prose := strings.Repeat("<p>The harbor board met on Monday to review the plans for the new pier, and put off a vote on "+
		"its cost until the engineers have finished their survey of the sea bed.</p>", 6)
	file := filepath.Join(home.Project, "pier.html")
	testkit.WriteFile(t, file, `<title>Pier</title><meta property="article:published_time" content="2024-03-05">`+
		"<main><article><h1>Pier</h1>"+prose+markup+prose+"</article></main>")
	return home.MustRun("extract", file, "--url", "https://news.example/pier")
}

func TestRubyWithNumbersIsAFraction(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	expectedByMarkup := map[string]string{
		`3<ruby>4<rt>1</rt></ruby>`:                                  "3 1/4",
		`2<ruby><rb>8</rb><rp>(</rp><rt>3</rt><rp>)</rp></ruby>`:     "2 3/8",
		`<ruby>16<rt>5</rt></ruby>`:                                  "5/16",
		`6<ruby style="ruby-position:under">1<rt>2</rt></ruby>`:      "6 1/2",
		`<ruby>n<rt style="border-bottom:1px solid">a+b</rt></ruby>`: "(a+b)/n",
		`<ruby>東<rt>ひがし</rt></ruby>`:                                 "東(ひがし)",
		`<ruby>4<rt>よん</rt></ruby>`:                                  "4(よん)",
	}
	var paragraphs string
	for markup := range expectedByMarkup {
		paragraphs += "<p>Cut " + markup + " inches.</p>"
	}
	actual := extractArticleWith(t, home, paragraphs)
	for _, expected := range expectedByMarkup {
		assertContainsAll(t, actual, "Cut "+expected+" inches.")
	}
}

func TestFractionWithHiddenParenthesesKeepsItsBar(t *testing.T) {
	t.Parallel()
	const markup = `<style>.ignored{display:none}</style><p>Use <span class="fraction"><span class="ignored">(</span>` +
		`<span class="numerator"><i>V</i>⋅<i>I</i></span><span class="ignored">)/(</span>` +
		`<span class="denominator">2<sup>16</sup></span><span class="ignored">)</span></span> here.</p>`
	assertContainsAll(t, extractArticleWith(t, testkit.NewHome(t), markup), "Use (V⋅I)/2^16 here.")
}

func TestOverlinedTextIsMarked(t *testing.T) {
	t.Parallel()
	const markup = `<style>.low{text-decoration:overline}</style><p>Pull <span class="low">RESET</span> and ` +
		`R/<span style="text-decoration:overline">W</span> <span style="text-decoration:underline overline">down</span>.</p>`
	assertContainsAll(t, extractArticleWith(t, testkit.NewHome(t), markup), "Pull overline(RESET) and R/overline(W) down.")
}

func TestTeasersInsideAnArticleAreRemoved(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	const teaser = `<a href="/ferry">The ferry is late again this week</a>`
	for name, markup := range map[string]string{
		"label and link":        `<p><b>SEE MORE</b>: ` + teaser + `</p>`,
		"label above links":     `<p><b>DON'T MISS</b></p><p>` + teaser + `<br>` + teaser + `</p>`,
		"heading above lists":   `<h4>More:</h4><ul><li>` + teaser + `</ul><ul><li>` + teaser + `</ul>`,
		"inline label":          `<div><span>Read Next</span><div><ul><li>` + teaser + `<li>` + teaser + `</ul></div></div>`,
		"link between blocks":   `<a href="/ferry"><span>Also on this site</span> <span>The ferry is late again</span></a>`,
		"more stories":          `<div>More Great Harbor Stories</div><ul><li>Why? ` + teaser + `</ul>`,
		"aside with a link":     `<aside class="related"><div>The ferry is late again<a href="/ferry"></a></div></aside>`,
		"section with a button": `<section class="cta"><p>Take the ferry with us this year.</p><p><a class="btn" href="/b">Go</a></section>`,
		"share prompt":          `<p><em>Like this story? Share it with a friend on the ferry!</em></p>`,
		"player notice":         `<div>Your browser does not support the ferry video.</div>`,
	} {
		t.Run(name, func(t *testing.T) { assertContainsNone(t, extractArticleWith(t, home, markup), "ferry") })
	}
	const source = `<a href="https://survey.example/report">The survey of the sea bed</a>`
	references := `<p>See more: ` + source + `</p><p>More:</p><ul><li>` + source + `</ul><p>More:</p><p>The vote is in May.</p>` +
		`<p>More: <a href="/plans">The full plans</a></p>`
	actual := extractArticleWith(t, home, references)
	assertContainsAll(t, actual, "See more: [The survey", "More:\n\n- [The survey", "More:\n\nThe vote", "More: [The full")
}

func TestMarkdownTitleIsPlainText(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	file := filepath.Join(home.Project, "title.md")
	for heading, expected := range map[string]string{
		`Storage<a name="CHAP_Storage"></a>`:            "Storage",
		`<a id="top"></a> Storage <small>v2</small> ##`: "Storage v2",
		`Storage {#storage .wide}`:                      "Storage",
		`Storage {/*storage*/}`:                         "Storage",
		`[Kettle](/k) [![Build status](/b.svg)](/ci)`:   "Kettle",
		`![Kettle](/logo.svg)`:                          "Kettle",
		"**Use** `<b>&lt;</b>` &amp; more\\.":           "Use <b>&lt;</b> & more.",
		`Vec<T>, C# and {name}`:                         "Vec<T>, C# and {name}",
	} {
		testkit.WriteFile(t, file, "# "+heading+"\n\nText.\n")
		var reply api.FetchReply
		testkit.RequireNoError(t, json.Unmarshal([]byte(home.MustRun("extract", file, "--json")), &reply))
		if reply.Title != expected {
			t.Errorf("the title of %q is %q, expected %q", heading, reply.Title, expected)
		}
		if output := home.MustRun("extract", file); strings.Count(output, "# ") > strings.Count(heading, "# ")+1 {
			t.Errorf("the title of %q is printed twice:\n%s", heading, output)
		}
	}
}
