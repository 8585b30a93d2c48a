package html_test

import "testing"

func TestBlockStructureConversion(t *testing.T) {
	assertConversions(t, []conversionCase{
		{
			"headings",
			`<h2 id="a"><b>One</b> <a href="#a">#</a></h2><p>x</p><h4>Two <code>b</code></h4>`,
			"## One\n\nx\n\n#### Two ´b´",
		},
		{"emphasis", `<p>a<b> b </b>c <em></em><i>d</i><i>e</i> <del>f</del></p>`, "a **b** c *de* ~~f~~"},
		{"breaks", `<p>a<br>b<br><br><br>c</p><p>&nbsp;</p><div></div>`, "a\nb\n\nc"},
		{
			"nested lists",
			`<ol start="9"><li>a<ul><li>b<li><p>c</p></ul><li><p>d</p><p>e</p></ol>`,
			"9. a\n   - b\n   - c\n10. d\n\n    e",
		},
		{"a sublist beside its item", `<ul><li>a</li><ul><li>b</li></ul></ul>`, "- a\n  - b"},
		{"an item's own number", `<ol><li>a<li value=7>b<li>c</ol>`, "1. a\n7. b\n8. c"},
		{"a countdown", `<ol reversed><li>a<li>b<li>c</ol>`, "3. a\n2. b\n1. c"},
		{
			"items that text cites by letter",
			`<ol type=a start=26><li>x<li>y</ol><ol class="upperroman simple" start=9><li>z</ol><ol style="list-style-type: lower-alpha"><li>w</ol>`,
			"- z. x\n- aa. y\n\n- IX. z\n\n- a. w",
		},
		{
			"fractions",
			`<p>8<span class="frac"><span class="sr-only">+</span><span>1</span>⁄<span>2</span></span> in, 3<sup>1</sup>/<sub>4</sub> cups, x<sup>2</sup>/y</p>`,
			"8 1⁄2 in, 3 1/4 cups, x^2/y",
		},
		{
			"tasks in wrappers",
			`<ul><li><p><input type=checkbox disabled> a</p><li><label><input type=checkbox disabled checked><span></span></label> b</ul>`,
			"- [ ] a\n- [x] b",
		},
		{
			"features had and lacked",
			`<ul><li><i class="fa fa-check"></i> Batches<li><svg aria-label="Not supported"></svg> Streams<li><i class="fa fa-star"></i> More</ul>`,
			"- ✓ Batches\n- ✗ Streams\n- More",
		},
		{"a long exponent", `<p>up to 2<sup>bits per sample - 1</sup></p>`, "up to 2^(bits per sample - 1)"},
		{
			"a grammar",
			`<emu-production><emu-nt>Cup</emu-nt> :<emu-rhs><emu-t>mug</emu-t> <emu-nt>Lid<emu-opt>opt</emu-opt></emu-nt></emu-rhs><emu-rhs><emu-t>jar</emu-t></emu-rhs></emu-production>`,
			"Cup :\n\n´mug´ Lid_opt\n\n´jar´",
		},
		{"a quote that only indents", `<blockquote><pre>a</pre></blockquote>`, "´´´\na\n´´´"},
		{"tasks", `<ul><li><input type=checkbox checked> a<li><input type=checkbox> b</ul>`, "- [x] a\n- [ ] b"},
		{
			"definitions",
			`<dl><dt>-v<dt>--verbose<dd>Say more.<dt><code>x</code><dd>Y.</dl>`,
			"**-v**\n\n**--verbose**\n\nSay more.\n\n´x´\n\nY.",
		},
		{"quotes", `<blockquote><p>a</p><blockquote>b</blockquote></blockquote>`, "> a\n>\n> > b"},
		{
			"callout",
			`<div class="admonition warning"><p class="admonition-title">Warning</p><p>Hot.</p></div>`,
			"> [!WARNING]\n> Hot.",
		},
		{"callout as an aside", `<aside class="note"><p>Cold.</p></aside>`, "> [!NOTE]\n> Cold."},
		{"exponents", `<p>2<sup>32</sup>, x<sup>n+1</sup>, the 1<sup>st</sup> H<sub>2</sub>O</p>`, "2^32, x^(n+1), the 1st H2O"},
		{"no needless escapes", `<p>a_b * 2 < 3 & [c] #4 + 5. C:\dir | x</p>`, `a_b * 2 < 3 & [c] #4 + 5. C:\dir | x`},
		{
			"figure",
			`<figure><img src="a.png" alt="A graph"><figcaption>Load by hour</figcaption></figure>`,
			"![A graph](https://site.test/guide/a.png)\n\nLoad by hour",
		},
		{
			"images",
			`<p>x <img src="data:image/png;base64,AAAA" alt="Inline"> <img src="b.png"> <img alt="Lazy" src="data:," data-src="/c.png"></p>`,
			"x ![Inline]() ![Lazy](https://site.test/c.png)",
		},
	})
}

func TestLinkConversion(t *testing.T) {
	assertConversions(t, []conversionCase{
		{
			"relative",
			`<p>See the pages <a href="../a b.html?x=1#y">one</a> and <a href="//cdn.test/f(1)">two [2]</a>, or go <a href="#z">down</a>.</p>`,
			"See the pages [one](https://site.test/a%20b.html?x=1#y) and [two [2]](https://cdn.test/f(1)), or go [down](#z).",
		},
		{
			"its own address",
			`<p>The project lives on at <a href="https://a.test/">https://a.test/</a> today.</p>`,
			"The project lives on at <https://a.test/> today.",
		},
		{"base element", `<base href="https://b.test/v2/"><p>Now see <a href="x">x</a></p>`, "Now see [x](https://b.test/v2/x)"},
		{
			"code",
			`<p>Now call <a href="/f"><code>f()</code></a> or <code><a href="/g">g</a></code></p>`,
			"Now call [´f()´](https://site.test/f) or [´g´](https://site.test/g)",
		},
	})
}

func TestCodeConversion(t *testing.T) {
	const expected = "´´´go\nif a {\n\n\n\tb()\n}\n´´´"
	assertConversions(t, []conversionCase{
		{"plain", "<pre><code class=\"language-go\">\nif a {\n\n\n\tb()\n}\n</code></pre>", expected},
		{
			"language on a wrapper",
			"<div class=\"highlight-go notranslate\"><div><pre>if a {\n\n\n\tb()\n}</pre></div></div>",
			expected,
		},
		{"br", "<pre lang=go>if a {<br><br><br>\tb()<br>}</pre>", expected},
		{
			"an element a line",
			"<pre data-lang=go><div>if a {</div><div></div><div><br></div><div>\tb()</div><div>}</div></pre>",
			expected,
		},
		{
			"elements and line feeds",
			"<pre data-lang=go><span class=line>if a {</span>\n<span class=line></span>\n<span class=line></span>\n<span class=line>\tb()</span>\n<span class=line>}</span></pre>",
			expected,
		},
		{
			"elements and br",
			"<pre data-lang=go><span class=token-line>if a {<br></span><span class=token-line><br></span><span class=token-line><br></span><span class=token-line>\tb()<br></span><span class=token-line>}<br></span></pre>",
			expected,
		},
		{
			"gutter column",
			"<div class=language-go><table><tr><td class=linenos><pre>1\n2\n3\n4\n5</pre></td>\n<td>\n<pre>if a {\n\n\n\tb()\n}</pre></td></tr></table></div>",
			expected,
		},
		{
			"a row a line",
			"<table data-lang=go>\n<tr><td class=blob-num></td>\n<td>if a {</td></tr><tr><td class=blob-num></td><td>\n</td></tr><tr><td class=blob-num></td><td></td></tr>" +
				"<tr><td class=blob-num></td><td>\tb()</td></tr><tr><td class=blob-num></td><td>}</td></tr></table>",
			expected,
		},
		{
			"numbers inside",
			"<pre class='line-numbers'><span class=lineno>1 </span>x = <span class=mi>1</span>\n<span style='user-select:none'>2</span>y</pre>",
			"´´´\nx = 1\ny\n´´´",
		},
		{"gutter without a name", "<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>", "´´´\na\nb\n´´´"},
		{
			"gutter beside it",
			"<div class=language-js><span>js</span><pre>a\nb</pre><div class=line-numbers-wrapper>1<br>2</div></div>",
			"´´´js\na\nb\n´´´",
		},
		{
			"Doxygen",
			"<div class=fragment><div class=line><span class=lineno> 1</span>a</div>\n<div class=line>  b</div></div>",
			"´´´\na\n  b\n´´´",
		},
		{
			"tabs by position",
			`<div class=tabbed-labels><label>Go</label><label>C</label></div><div><div class=tabbed-block>a</div><div class=tabbed-block>b</div></div>`,
			"**Go**\n\na\n\n**C**\n\nb",
		},
		{
			"buttons and labels",
			`<div><div><span>sh</span><button>Copy</button></div><pre class="language-sh"><button>Copy</button>ls <span class="comment"># all</span></pre></div>`,
			"´´´sh\nls # all\n´´´",
		},
		{"no pre", "<div><code>a<br>&nbsp;&nbsp;b</code></div>", "´´´\na\n  b\n´´´"},
		{"in a list", "<ol><li>Run:<pre>a\n\nb</pre><li>Done.</ol>", "1. Run:\n\n   ´´´\n   a\n\n   b\n   ´´´\n2. Done."},
		{"tabs", `<div role=tablist><button role=tab id=t1>npm</button><button role=tab id=t2>yarn</button></div>` +
			`<div role=tabpanel aria-labelledby=t1><pre>npm i</pre></div><div role=tabpanel aria-labelledby=t2 hidden><pre>yarn add</pre></div>`,
			"**npm**\n\n´´´\nnpm i\n´´´\n\n**yarn**\n\n´´´\nyarn add\n´´´"},
		{
			"tabs without roles",
			`<div><pre>a</pre></div><div style="display:none"><pre>b</pre></div>`,
			"´´´\na\n´´´\n\n´´´\nb\n´´´",
		},
		{
			"tabs with inputs",
			`<div class=code-group><div class=tabs><input type=radio><label>npm</label><input type=radio><label>yarn</label></div>` +
				`<div><div><pre>a</pre></div><div><pre>b</pre></div></div></div>`,
			"**npm**\n\n´´´\na\n´´´\n\n**yarn**\n\n´´´\nb\n´´´",
		},
		{
			"a label before each tab",
			`<div class=tabbed-set><label>Go</label><div class=tabbed-content>a</div><label>C</label><div class=tabbed-content>b</div></div>`,
			"**Go**\n\na\n\n**C**\n\nb",
		},
		{
			"a file's name",
			`<div class=codeBlockContainer><div class=codeBlockTitle>run.sh</div><pre>ls</pre></div>`,
			"run.sh\n\n´´´\nls\n´´´",
		},
		{
			"language in a title bar",
			`<pre><div class=bar><div>Python</div><button>Copy</button></div><div><div>pass</div></div></pre>`,
			"´´´python\npass\n´´´",
		},
		{"a forum's quotation", `<blockquote class=bbCodeBlock><div class=bbCodeBlock-content>a</div></blockquote>`, "> a"},
		{
			"a declaration",
			`<div class=memproto><table><tr><td>void f</td><td>(</td><td><a href=/t>T</a> x</td><td>)</td></table></div>`,
			"´void f ( T x )´",
		},
		{"collapsed", `<details><summary>Full log</summary><pre>a</pre></details>`, "**Full log**\n\n´´´\na\n´´´"},
	})
}

func TestTableConversion(t *testing.T) {
	assertConversions(t, []conversionCase{
		{"data", `<table><caption>Sizes</caption><tr><th>Type<th>Bytes<tr><td><code>int</code><td><p>4</p><p>or 8</p></table>`,
			"Sizes\n\n| Type | Bytes |\n| --- | --- |\n| ´int´ | 4; or 8 |"},
		{
			"a title across, and a span over nothing",
			`<table><tr><th>A<th colspan=3>B<tr><td colspan=4>Part<tr><td>1<td colspan=3>2</table>`,
			"| A | B |\n| --- | --- |\n| Part | |\n| 1 | 2 |",
		},
		{"spans", `<table><tr><th>A<th>B<th>C<tr><td rowspan=2>x<td colspan=2>y<tr><td>1<td>2</table>`,
			"| A | B | C |\n| --- | --- | --- |\n| x | y | y |\n| x | 1 | 2 |"},
		{
			"roles",
			`<div role=table><div role=row><span role=columnheader>A</span><span role=columnheader>B</span></div><div role=row><span role=cell>1</span><span role=cell>2</span></div></div>`,
			"| A | B |\n| --- | --- |\n| 1 | 2 |",
		},
		{
			"a grid",
			`<div><div class="table-header a">A</div><div class="table-header b">B</div><div>1</div><div>2</div></div>`,
			"| A | B |\n| --- | --- |\n| 1 | 2 |",
		},
		{"values named like furniture", `<table><tr><th>By<th>File<tr><td class=author>A<td><a class=btn href=/f>Get</a></table>`,
			"| By | File |\n| --- | --- |\n| A | [Get](https://site.test/f) |"},
		{
			"layout",
			`<table><tr><td><p>a</p><table><tr><td>k<td>v<tr><td>l<td>w</table></table>`,
			"a\n\n| k | v |\n| --- | --- |\n| l | w |",
		},
		{
			"rows keep their labels",
			"<table><tr><th>Type:<td>KeyError<tr><th>Path<td><pre>a\nb</pre></table>",
			"**Type:** KeyError\n\n**Path:**\n\n´´´\na\nb\n´´´",
		},
		{
			"a span ends with its group",
			`<table><tbody><tr><td rowspan=9>a<td>b<tbody><tr><td>c<td>d</table>`,
			"| a | b |\n| --- | --- |\n| c | d |",
		},
		{
			"code keeps its lines",
			"<table><tr><th>Bad<th>Good<tr><td><pre>a\nb</pre><td><pre>c</pre></table>",
			"**Bad:**\n\n´´´\na\nb\n´´´\n\n**Good:**\n\n´´´\nc\n´´´",
		},
	})
}

func TestMathConversion(t *testing.T) {
	assertConversions(t, []conversionCase{
		{
			"KaTeX",
			`<p>So <span class="katex"><math><semantics><mi>x</mi><annotation encoding="application/x-tex">x^2</annotation></semantics></math><span aria-hidden="true">x2</span></span>.</p>`,
			"So $x^2$.",
		},
		{
			"MathJax 2",
			`<div class="MathJax_Display"><span>ab</span></div><script type="math/tex; mode=display">a<b</script>`,
			"$$a< b$$",
		},
		{
			"MathML",
			`<math display="block"><mfrac><mi>α</mi><msqrt><msub><mi>x</mi><mn>1</mn></msub></msqrt></mfrac></math>`,
			`$$\frac{\alpha }{\sqrt{x_{1}}}$$`,
		},
		{"left for a script", `<p>Let \(a_i = 1\), for $5.</p>`, "Let $a_i = 1$, for $5."},
		{"declared", `<p>So <span class=math>\(abc\)</span>.</p>`, "So $abc$."},
		{
			"brackets and letters",
			`<math><mfenced open="{" close="]"><mi mathvariant=double-struck>R</mi></mfenced></math>`,
			`$\{\mathbb{R}]$`,
		},
		{"after another backslash", `<p>Unlike \n or \(a.*\), \(b+c\).</p>`, `Unlike \n or \(a.*\), $b+c$.`},
		{"image", `<p>So <img src="/tex?%5Cfrac%7Ba%7D%7Bb%7D">.</p>`, `So $\frac{a}{b}$.`},
	})
}

func TestFootnoteConversion(t *testing.T) {
	assertConversions(t, []conversionCase{
		{
			"linked",
			`<p>Claim<sup><a id="r" href="#n">[1]</a></sup>.</p><ol class="footnotes"><li id="n"><p>Proof. <a href="#r">↩</a></p></li></ol>`,
			"Claim[^1].\n\n[^1]: Proof.",
		},
		{"unlinked", `<p>Claim<sup>1</sup></p><p><sup>1</sup> Proof.</p>`, "Claim[^1]\n\n[^1]: Proof."},
		{
			"in brackets",
			`<p>Claim<sup class=footnote>[<a id=r href=#n>1</a>]</sup></p><div id=n><a href=#r>1</a>. Proof.</div>`,
			"Claim[^1]\n\n[^1]: Proof.",
		},
		{
			"named",
			`<p>Claim<sup class=footnote-reference><a href=#n>why</a></sup></p><div id=n><sup class=footnote-label>1</sup><p>Proof.</p></div>`,
			"Claim[^why]\n\n[^why]: Proof.",
		},
		{"a dagger", `<p>Claim<sup><a href=#n>†</a></sup></p><p id=n><sup>†</sup> Proof.</p>`, "Claim[^†]\n\n[^†]: Proof."},
		{"in the margin", `<p>Claim<span class=sidenote>Proof.</span> More.</p>`, "Claim (Proof.) More."},
		{"a cross-reference", `<p>By rule <a href="#r">2</a>.</p><p id="r">Rule.</p>`, "By rule [2](#r).\n\nRule."},
	})
}
