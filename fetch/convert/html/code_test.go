package html_test

import "testing"

func TestCodeDiffMarkersArePreserved(t *testing.T) {
	const expected = "´´´diff\n a()\n-b()\n+c()\n´´´"
	assertConversions(t, []conversionCase{
		{
			"spans and line feeds",
			"<pre><span class=line>a()</span>\n<span class='line diff remove'>b()</span>\n<span class='line diff add'>c()</span></pre>",
			expected,
		},
		{
			"blocks",
			"<pre><div class=ec-line><div>a()</div></div><div class='ec-line del'><div>b()</div></div><div class='ec-line ins'><div>c()</div></div></pre>",
			expected,
		},
		{
			"spans with br",
			"<pre><span class=token-line>a()<br></span><span class='token-line code-block-diff-remove-line'>b()<br></span>" +
				"<span class='token-line code-block-diff-add-line'>c()<br></span></pre>",
			expected,
		},
		{"del and ins", "<pre>a()\n<del>b()\n</del><ins>c()</ins></pre>", expected},
		{
			"attributes",
			"<pre><span data-line>a()</span><span data-line data-diff=removed>b()</span><span data-line data-diff=+>c()</span></pre>",
			expected,
		},
		{
			"rows",
			"<table><tr><td class=blob-num><td>a()<tr><td class=blob-num><td class=blob-code-deletion>b()<tr><td class=blob-num><td class=blob-code-addition>c()</table>",
			expected,
		},
		{
			"part of a line",
			"<pre>f(<del>old</del><ins>new</ins>)\ng(<ins>x</ins>)</pre>",
			"´´´diff\n-f(old)\n+f(new)\n g(x)\n´´´",
		},
		{
			"marks in the text",
			"<pre class=language-diff> a()\n<span class='token deleted'>-b()\n</span><span class='token inserted'>+c()</span></pre>",
			expected,
		},
		{
			"an item of a list",
			"<pre data-lang=yaml><div class=line>on:</div><div class='line removed'>- push</div></pre>",
			"´´´diff\n on:\n-- push\n´´´",
		},
		{
			"a token's name",
			"<pre><span class='id rubyid_remove'>remove</span>\n<span class=kw-delete>delete</span> p</pre>",
			"´´´\nremove\ndelete p\n´´´",
		},
	})
}

func TestCodeHasNoNumbersOrTooltips(t *testing.T) {
	const expected = "´´´\na\n  b\n´´´"
	assertConversions(t, []conversionCase{
		{
			"a caption",
			`<div class=code-block-caption><span>a.py</span><a class=headerlink href=#id1>¶</a></div>` + "<pre>a\n  b</pre>",
			"a.py\n\n" + expected,
		},
		{"a column from 41", "<table><tr><td><pre>\n41\n42</pre><td><pre>a\n  b</pre></table>", expected},
		{"a block before it", "<div><div><div>7</div><div>8</div></div><pre>a\n  b</pre></div>", expected},
		{"a number on each line", "<pre><span class=x1>9</span>a\n<span class=x1>10</span>  b</pre>", expected},
		{"a tooltip by its role", "<pre><span>a<span role=tooltip>const a: number</span></span>\n  b</pre>", expected},
		{
			"a tooltip by its name",
			"<pre><span class=tooltip>a<span class=tooltip-text>The first</span></span>\n  b</pre>",
			expected,
		},
		{
			"a menu on a word",
			"<pre><span class=dropdown><a class=dropdown-toggle href=#>a</a><ul class=dropdown-menu><li><a href=#x>See a</a></ul></span>\n  b</pre>",
			expected,
		},
		{
			"numbers that are output",
			"<pre><span class=mi>1</span> one\n<span class=mi>2</span> two</pre>",
			"´´´\n1 one\n2 two\n´´´",
		},
		{"a column of results", "<pre><span class=mi>1</span>\n<span class=mi>2</span></pre>", "´´´\n1\n2\n´´´"},
	})
}

func TestObfuscatedEmailsAreRestored(t *testing.T) {
	const obfuscatedEmail = `data-cfemail="4223026f2c6c7a">[email&#160;protected]`
	assertConversions(t, []conversionCase{
		{
			"in code",
			`<pre>npm i <a href="/cdn-cgi/l/email-protection" class="__cf_email__" ` + obfuscatedEmail + `</a></pre>`,
			"´´´\nnpm i a@-n.8\n´´´",
		},
		{
			"a link",
			`<p>Please write to <a href="/cdn-cgi/l/email-protection#4223026f2c6c7a"><span ` + obfuscatedEmail + `</span></a> today.</p>`,
			"Please write to [a@-n.8](mailto:a@-n.8) today.",
		},
		{"damaged", `<p>See <span data-cfemail="zz">[email protected]</span></p>`, "See [email protected]"},
	})
}

func TestSignaturesAreCode(t *testing.T) {
	assertConversions(t, []conversionCase{
		{
			"by name and text",
			`<div class="api-signature">open(path: <a href=/s>String</a>): <a href=/f>File</a></div>`,
			"´open(path: String): File´",
		},
		{
			"highlighted",
			`<div class="symbol monospace"><span class="token keyword">val </span><a href=/a>size</a>: <a href=/i>Int</a></div>`,
			"´val size: Int´",
		},
		{
			"several lines",
			`<div class=tsd-signature>interface A {<br>&nbsp;&nbsp;b: <a href=/b>B</a>;<br>}</div>`,
			"´´´\ninterface A {\n  b: B;\n}\n´´´",
		},
		{
			"in a cell",
			`<table><tr><th>Name<th>Use<tr><td class=src><a id=v class=def>f</a> :: <a href=/t>T</a> <a href=/src/A#f class=link>Source</a><td>Makes one.</table>`,
			"| Name | Use |\n| --- | --- |\n| ´f :: T´ | Makes one. |",
		},
		{
			"a heading",
			`<h3 class=signature>#<b>boil</b>(n) ⇒ <a href=/b>Boolean</a></h3><p>x</p>`,
			"### ´#boil(n) ⇒ Boolean´\n\nx",
		},
		{
			"one link that is most of it",
			`<p class=src><span class=keyword>module</span> <a href=/m>Data.Kettle</a></p>`,
			"[´module Data.Kettle´](https://site.test/m)",
		},
		{
			"a letter's",
			`<div class=signature>Yours, <a href=/me>A. Writer</a> (who wrote all of this down)</div>`,
			"Yours, [A. Writer](https://site.test/me) (who wrote all of this down)",
		},
	})
}

func TestAdjacentTextKeepsBoundariesAndStyles(t *testing.T) {
	assertConversions(t, []conversionCase{
		{
			"a parameter's type",
			`<dl><dt><strong>axis</strong><span class=classifier>int</span><dd>Which.</dl>`,
			"**axis: int**\n\nWhich.",
		},
		{
			"its own colon",
			`<dl><dt>axis <span class=classifier-delimiter>:</span> <span class=classifier>int</span><dd>Which.</dl>`,
			"**axis : int**\n\nWhich.",
		},
		{
			"a name and a type",
			`<div><span class=param-name>limit</span><span class=param-type>integer</span></div>`,
			"limit integer",
		},
		{"an option and its argument", `<div><code>-I</code><span class=arg>dir</span></div>`, "´-I´dir"},
		{
			"indices",
			`<p>1011<sub>2</sub>, a<sub>i</sub>b, x<sub>i+1</sub>, CO<sub>2</sub>, 10<span style="vertical-align: super">3</span></p>`,
			"1011_2, a_(i)b, x_(i+1), CO2, 10^3",
		},
		{
			"an exponent in code",
			`<p>Up to <code>2<sup>31</sup></code></p><pre>2<sup>63</sup></pre>`,
			"Up to ´2^31´\n\n´´´\n2^63\n´´´",
		},
		{
			"struck by a class",
			`<style>.was{text-decoration:line-through}</style><p><span class=was>9</span> <span class=line-through>8</span> 7</p>`,
			"~~9~~ ~~8~~ 7",
		},
		{"a struck item", `<ul><li style="text-decoration:line-through">a<li>b</ul>`, "- ~~a~~\n- b"},
		{"struck in code", `<p>Use <code>-<del>x</del>y</code></p>`, "Use ´-´~~´x´~~´y´"},
		{"a star in a term", `<dl><dt>char*<dd>Text.</dl><h2>void *</h2><p>x</p>`, "**char\\***\n\nText.\n\n## void \\*\n\nx"},
		{"a star beside emphasis", `<p>char*<b>p</b>, <i>int</i>* and a*b</p>`, `char*p, int* and a*b`},
		{
			"a manual page's synopsis",
			`<p><b>char *strdup(const char *</b><i>s</i><b>);</b></p><p>Copies <i>s</i>, as <code>*s</code> shows.</p>`,
			"char *strdup(const char *s);\n\nCopies *s*, as ´*s´ shows.",
		},
		{
			"a link back from source",
			"<pre>import os\n<div><a class=viewcode-back href=api.html#f>[docs]</a>def f(): pass</div></pre>",
			"´´´\nimport os\ndef f(): pass\n´´´",
		},
		{
			"a button that unfolds code",
			`<pre>proc f() {.<span><span class="Other pragmadots">...</span></span><span>raises: []</span>.}</pre>`,
			"´´´\nproc f() {.raises: [].}\n´´´",
		},
	})
}

func TestStyledBlockKeepsIndentation(t *testing.T) {
	const lines = "\n  <span>a</span>:\n    <span>b</span>\n</div>"
	const expected = "´´´\n  a:\n    b\n´´´"
	assertConversions(t, []conversionCase{
		{"style attribute", `<div style="white-space:pre">` + lines, expected},
		{"monospace rule", `<style>.x{white-space:pre;font-family:Menlo,monospace}</style><div class=x>` + lines, expected},
	})
}
