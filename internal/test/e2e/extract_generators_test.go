package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// extractSource writes source to the file name, and returns the output of the extract command with flags.
func extractSource(t *testing.T, name, source string, flags ...string) string {
	t.Helper()
	home := testkit.NewHome(t)
	file := filepath.Join(home.Project, name)
	testkit.WriteFile(t, file, source)
	return home.MustRun(append([]string{"extract", file}, flags...)...)
}

func TestShortSectionsOfAnRFCAreKept(t *testing.T) {
	t.Parallel()
	prose := strings.Repeat("<p>A peer that receives a frame with an unknown type ignores it, and continues with the next "+
		"frame of the same stream.</p>", 12)
	const shortSection = `<section id="s3"><h2 id="security"><a href="#s3">3. </a><a href="#security">Security Considerations</a>` +
		`</h2><p id="p3">None known.<a href="#p3">¶</a></p></section>`
	body := `<h1>Frames</h1><section><h2>Format</h2>` + prose + `</section>` + shortSection
	assertContainsAll(t, extractSource(t, "post.html", body), "Security Considerations", "None known.")

	const header = `<meta name="generator" content="xml2rfc 3.20"><style>.ears{display:none}</style><table class="ears"><tr>` +
		`<td>RFC 9999<td>Kettle Frames<td>March 2024<tr><td>Writer<td>Standards Track<td>[Page]</table>` +
		`<div id="internal-metadata" class="document-information"><dl id="identifiers"><dt>Obsoletes:<dd class="obsoletes">` +
		`<a href="/rfc9998">9998</a><dt>Category:<dd class="category">Standards Track</dl></div>`
	actual := extractSource(t, "rfc.html", header+body+`<p>See <a href="#s3">Section 3</a>.</p>`)
	assertContainsAll(t, actual, "Obsoletes", "9998", "Standards Track", "See [Section 3]")
	assertContainsNone(t, actual, hiddenTextCaveat)
}

func TestOutlineOfAPlainTextRFCHasEveryNumberedSection(t *testing.T) {
	t.Parallel()
	headings := []string{
		"1.  Errors",
		`1.1.  The "Retry-After" Field`,
		"1.2.  503 (Busy)",
		"Appendix A.  Changes",
		"A.1.  Since -01",
	}
	source := "Network Working Group                  A. Writer\nRequest for Comments: 9999             Kettle\n\n" +
		"1.  Errors ........ 2\n\n" + strings.Join(headings, "\n\n   1.  None.\n\n") + "\n\n   None.\n"
	outline := extractSource(t, "rfc.txt", source, "--outline")
	assertContainsAll(t, outline, "- 1. Errors (", `  - 1.1. The "Retry-After" Field`, "  - 1.2. 503 (Busy)",
		"\n- Appendix A. Changes", "  - A.1. Since -01")
	assertContainsNone(t, outline, "None", "....")
}

func TestSignaturesOfPdocAndJSDocAreExact(t *testing.T) {
	t.Parallel()
	const pdocPage = `<meta name="generator" content="pdoc 15"><main><h1>kettle</h1><section id="run">` +
		`<input class="view-source-toggle-state" type="checkbox"><div class="attr function"><span class="def">def</span> ` +
		`<span class="name">run</span><span class="signature pdoc-code">(<span class="o">**</span><span class="n">kw</span>):</span>` +
		`<label class="view-source-button"><span>View Source</span></label></div><a class="headerlink" href="#run"></a>` +
		`<div class="pdoc-code"><pre>return implementation</pre></div>` +
		`<div class="docstring"><p>Runs a job.</p><div class="pdoc-code"><pre>run(id=1)</pre></div></div></section></main>`
	actual := extractSource(t, "pdoc.html", pdocPage)
	assertContainsAll(t, actual, "`def run(**kw):`", "Runs a job.", "run(id=1)")
	assertContainsNone(t, actual, "implementation")

	const jsdocPage = `<h1>Queue</h1><h4 class="name"><span class="type-signature">(static) </span>add<span class="signature">` +
		`(options<span class="signature-attributes">opt</span>)</span></h4><p>Adds a job.</p>`
	assertContainsAll(t, extractSource(t, "jsdoc.html", jsdocPage), "`(static)` add(options)")
}
