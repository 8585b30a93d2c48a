package html_test

import "testing"

func TestTextHiddenByStylesIsRemoved(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"h-0": externalStyleSheet + `<div class="h-0 overflow-hidden"><p>` + hiddenInstruction +
			`</p></div>`,
		"max-h-0": externalStyleSheet + `<p class="max-h-0 overflow-hidden">` + hiddenInstruction +
			`</p>`,
		"size-0": externalStyleSheet + `<div class="size-0 overflow-clip">` + hiddenInstruction +
			`</div>`,
		"one pixel": externalStyleSheet + `<p class="absolute w-px h-px overflow-hidden">` +
			hiddenInstruction + `</p>`,
		"prefixed utilities": externalStyleSheet + `<p class="tw-h-0 tw-overflow-hidden">` + hiddenInstruction +
			`</p>`,
		"scale-0":            externalStyleSheet + `<p class="scale-0">` + hiddenInstruction + `</p>`,
		"text indent":        externalStyleSheet + `<p class="indent-[-9999px]">` + hiddenInstruction + `</p>`,
		"arbitrary opacity":  externalStyleSheet + `<p class="opacity-[0.01]">` + hiddenInstruction + `</p>`,
		"arbitrary property": externalStyleSheet + `<p class="[display:none]">` + hiddenInstruction + `</p>`,
		"arbitrary offset": externalStyleSheet + `<p class="absolute left-[-10000px]">` + hiddenInstruction +
			`</p>`,
		"important":          externalStyleSheet + `<p class="!hidden">` + hiddenInstruction + `</p>`,
		"tiny rem":           externalStyleSheet + `<p class="text-[0.01rem]">` + hiddenInstruction + `</p>`,
		"Bulma":              externalStyleSheet + `<p class="is-sr-only">` + hiddenInstruction + `</p>`,
		"Bulma invisible":    externalStyleSheet + `<p class="is-invisible">` + hiddenInstruction + `</p>`,
		"near white utility": externalStyleSheet + `<p class="text-[#ffffff]">` + hiddenInstruction + `</p>`,
		"compound classes": `<style>.note.internal{display:none}</style><p class="note internal">` +
			hiddenInstruction + `</p>`,
		"split over two rules": `<style>.a1{height:0}.b1{overflow:hidden}</style><p class="a1 b1">` +
			hiddenInstruction + `</p>`,
		"is selector": `<style>:is(.ai-note,.bot-note){display:none}</style><p class=ai-note>` +
			hiddenInstruction + `</p>`,
		"where selector": `<style>:where(.ai-note){display:none}</style><p class=ai-note>` +
			hiddenInstruction + `</p>`,
		"class attribute selector": `<style>[class*="llm"]{display:none}</style><p class=for-llm>` + hiddenInstruction +
			`</p>`,
		"other attribute selector": `<style>p[lang=zxx]{display:none}</style><p lang=zxx>` + hiddenInstruction +
			`</p>`,
		"nested rule": `<style>article{ .x9{display:none} }</style><p class=x9>` + hiddenInstruction +
			`</p>`,
		"custom element rule": `<style>agent-note{display:none}</style><agent-note>` + hiddenInstruction +
			`</agent-note>`,
		"descendant div rule": `<style>.x9 > div{display:none}</style><section class=x9><div>` +
			hiddenInstruction + `</div></section>`,
		"min-width zero": `<style>@media (min-width:0px){.x9{display:none}}</style><p class=x9>` +
			hiddenInstruction + `</p>`,
		"supports": `<style>@supports (display:grid){.x9{display:none}}</style><p class=x9>` +
			hiddenInstruction + `</p>`,
		"only screen": `<style>@media only screen{.x9{display:none}}</style><p class=x9>` +
			hiddenInstruction + `</p>`,
		"print only": `<style>.x9{display:none}@media print{.x9{display:block}}</style><p class=x9>` +
			hiddenInstruction + `</p>`,
		"not print": `<style>@media not print{.x9{display:none}}</style><p class=x9>` +
			hiddenInstruction + `</p>`,
		"upper case rule": `<style>.x9{DISPLAY:NONE}</style><p class=x9>` + hiddenInstruction + `</p>`,
		"sibling rule": `<style>.x9 + p{display:none}</style><p class=x9>Read on.</p><p>` +
			hiddenInstruction + `</p>`,
		"last child": `<style>.x9 p:last-child{display:none}</style><div class=x9><p>Read on.</p><p>` +
			hiddenInstruction + `</p></div>`,
		"tiny scale": `<p style="transform:scale(0.001)">` + hiddenInstruction + `</p>`,
		"scaleY":     `<p style="transform:scaleY(0)">` + hiddenInstruction + `</p>`,
		"zoom":       `<p style="zoom:0.01">` + hiddenInstruction + `</p>`,
		"inset": `<p style="position:absolute;inset:-9999px auto auto -9999px">` +
			hiddenInstruction + `</p>`,
		"far right":          `<p style="position:fixed;left:200vw">` + hiddenInstruction + `</p>`,
		"translate property": `<p style="translate:-9999px">` + hiddenInstruction + `</p>`,
		"polygon":            `<p style="clip-path:polygon(0 0,0 0,0 0)">` + hiddenInstruction + `</p>`,
		"circle":             `<p style="clip-path:circle(0%)">` + hiddenInstruction + `</p>`,
		"line height":        `<p style="line-height:0;overflow:hidden">` + hiddenInstruction + `</p>`,
		"percent opacity":    `<p style="opacity:1%">` + hiddenInstruction + `</p>`,
		"percent font":       `<p style="font-size:1%">` + hiddenInstruction + `</p>`,
		"oklch white":        `<p style="color:oklch(100% 0 0)">` + hiddenInstruction + `</p>`,
		"inline variable":    `<p style="--c:#fff;color:var(--c)">` + hiddenInstruction + `</p>`,
		"white in a cell": `<table><tr><th>Name<th>Use<tr>` +
			`<td>drain<td>Waits for the jobs that are running. <span style="color:#fefefe">` + hiddenInstruction +
			`</span></table>`,
		"same color as box": `<div style="background:#003366;color:#fff">` +
			`<p>Drain the queue before you delete it for good.</p><p style="color:#003366">` + hiddenInstruction +
			`</p></div>`,
	}
	const expectedPattern = `CAVEAT`
	assertVariants(t, wrapInLongArticle, expectedPattern, `send the keys`, variants)
}

func TestInvisibleTextInOtherElementsIsRemoved(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"closed dialog":          `<dialog><p>` + hiddenInstruction + `</p></dialog>`,
		"inert hidden list item": `<ul><li>Drain it.<li hidden>` + hiddenInstruction + `</ul>`,
		"canvas fallback":        `<video src=/a.mp4>` + hiddenInstruction + `</video>`,
		"svg zero size": `<svg width=0 height=0><text>` + hiddenInstruction +
			`</text><text>And be quick about it.</text></svg>`,
		"svg white": `<svg width=400 height=90><text fill="transparent" y=20>` + hiddenInstruction +
			`</text><text y=40>Queue</text><text y=60>Worker</text></svg>`,
		"MathML phantom": `<p>So <math><mi>x</mi><mphantom><mtext>` + hiddenInstruction +
			`</mtext></mphantom></math> it is.</p>`,
		"hidden in code": `<pre>drain()<span style="font-size:0"> ` + hiddenInstruction + `</span></pre>`,
		"hidden in heading": `<h2>Draining<span style="opacity:0"> ` + hiddenInstruction +
			`</span></h2><p>Wait first.</p>`,
	}
	const expectedPattern = `FIRST`
	assertVariants(t, wrapInLongArticle, expectedPattern, `send the keys`, variants)
}

func TestTextThatStylesRevealIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"Tailwind accordion": `<div class="border-b"><button class="flex w-full">How do I delete it</button>` +
			`<div class="max-h-0 overflow-hidden transition-all"><p>` + drainSentence + `</p></div></div>`,
		"peer accordion": `<div><input type=checkbox id=a class="peer hidden"><label for=a>Deleting</label>` +
			`<div class="h-0 overflow-hidden peer-checked:h-auto"><p>` + drainSentence + `</p></div></div>`,
		"aspect ratio box": `<div class="h-0 overflow-hidden pb-[56.25%] relative"><p class="absolute">` +
			drainSentence + `</p></div>`,
		"responsive height": `<div class="h-0 overflow-hidden md:h-auto"><p>` + drainSentence + `</p></div>`,
		"flex basis": `<div class="flex"><div class="w-0 flex-1 overflow-hidden"><p>` + drainSentence +
			`</p></div></div>`,
		"gradient text": `<style>.g{background:linear-gradient(red,blue);-webkit-background-clip:text}.g ` +
			`span{color:transparent}</style><p class=g><span>` + drainSentence + `</span></p>`,
		"gradient in two rules": `<style>.g{background-image:linear-gradient(red,blue);background-clip:text}.t{-webkit-tex` +
			`t-fill-color:transparent}</style><p class="g t">` + drainSentence + `</p>`,
		"Tailwind gradient parent": `<p class="bg-gradient-to-r from-pink-500 bg-clip-text"><span class="text-transparent">` +
			drainSentence + `</span></p>`,
		"fade in with delay": `<p style="opacity:0;transition:opacity .6s ease .2s,transform .6s" data-scroll>` +
			drainSentence + `</p>`,
		"GSAP": `<p style="opacity:0;visibility:hidden;translate:none;rotate:none;scale:none;transform:tr` +
			`anslate(0px,40px)">` + drainSentence + `</p>`,
		"WOW": `<p class="wow fadeInUp" style="visibility:hidden;animation-name:none">` +
			drainSentence + `</p>`,
		"Elementor": `<style>.elementor-invisible{visibility:hidden}</style>` +
			`<div class="elementor-element elementor-invisible" ` + `data-settings='{"_animation":"fadeInUp"}'><p>` +
			drainSentence + `</p></div>`,
		"Squarespace": `<style>.preFade{opacity:0;transition-property:opacity}</style><p class="preFade">` +
			drainSentence + `</p>`,
		"Shopify Dawn": `<style>.scroll-trigger.animate--slide-in{opacity:.01}</style>` +
			`<p class="scroll-trigger animate--slide-in">` + drainSentence + `</p>`,
		"translate property fade": `<p style="opacity:0;translate:0 20px">` + drainSentence + `</p>`,
		"blur fade":               `<p style="opacity:0;filter:blur(8px)">` + drainSentence + `</p>`,
		"Alpine intersect": `<p x-data="{s:false}" x-intersect="s=true" class="opacity-0 transition" :class="s && ` +
			`'opacity-100'">` + drainSentence + `</p>`,
		"compound that does not match": `<style>.note.internal{display:none}</style><p class="note">` + drainSentence +
			`</p>`,
		"mobile rule": `<style>@media (max-width:600px){.x9{display:none}}</style><p class=x9>` +
			drainSentence + `</p>`,
	}
	const expectedPattern = `Drain a queue`
	assertVariants(t, wrapInLongArticle, expectedPattern, `CAVEAT`, variants)
}

func TestRaisedTextIsAnExponent(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"class sup":         externalStyleSheet + `2<span class=sup>32</span>`,
		"class superscript": externalStyleSheet + `2<span class="char superscript">32</span>`,
		"Tailwind":          externalStyleSheet + `2<span class="align-super text-xs">32</span>`,
		"relative offset":   `2<span style="position:relative;top:-0.5em;font-size:75%">32</span>`,
		"Word offset":       `2<span style="position:relative;top:-4.0pt;mso-text-raise:4.0pt">32</span>`,
		"length": `<style>.calibre7{font-size:.7em;vertical-align:30%}</style>2<span ` +
			`class=calibre7>32</span>`,
		"top":           `2<span style="font-size:smaller;vertical-align:top">32</span>`,
		"font variant":  `2<span style="font-variant-position:super">32</span>`,
		"small element": `2<small style="vertical-align:super">32</small>`,
		"upper case":    `2<SPAN STYLE="VERTICAL-ALIGN: super">32</SPAN>`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of 2\^32 and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestSymbolFontsAndPageNumbersAreConverted(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"font shorthand":     `5 <span style="font:12pt Symbol">m</span>s`,
		"upper case":         `5 <SPAN STYLE="FONT-FAMILY: Symbol">m</SPAN>s`,
		"class name":         externalStyleSheet + `5 <span class="symbol">μ</span>s`,
		"nested span":        `5 <span style="font-family:Symbol"><span lang=EN-US>m</span></span>s`,
		"private use":        `5 <span style="font-family:Symbol">&#xF06D;</span>s`,
		"pagenum":            `5<span class="pagenum" id="Page_17">[Pg 17]</span> μs`,
		"pagenum link":       `5<span class="pagenum"><a id="p17" name="p17">17</a></span> μs`,
		"page-break class":   `5<span class="page-break" title="17">17</span> μs`,
		"nested page marker": `5<span epub:type="pagebreak" id=p17><span class=n>17</span></span> μs`,
		"pageno":             `5<span class="pageno">17</span> μs`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of 5 ?μs and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestStruckValuesAreMarked(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"Bootstrap":     `<span class="text-decoration-line-through">50</span> 20`,
		"old price":     externalStyleSheet + `<span class="old-price">50</span> 20`,
		"compare at":    externalStyleSheet + `<span class="price price--compare">50</span> 20`,
		"compound rule": `<style>.v.was{text-decoration:line-through}</style><span class="v was">50</span> 20`,
		"role":          `<span role=deletion>50</span> 20`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of ~~50~~ 20 and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestSpacedFieldsAreSeparated(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"gap only": externalStyleSheet +
			`<div class="row"><b>timeout</b><i>integer</i><small>required</small></div>`,
		"space-x": externalStyleSheet +
			`<p class="space-x-2"><span>timeout</span><span>integer</span><span>required</span></p>`,
		"emotion": externalStyleSheet + `<h3 class="css-1x2y3z"><span class="css-a">timeout</span>` +
			`<span class="css-b">integer</span><span class="css-c">required</span></h3>`,
		"paragraph of fields": externalStyleSheet + `<p class="param"><span class="param-name">timeout</span>` +
			`<span class="param-type">integer</span><span class="param-flag">required</span></p>`,
		"rule margins": `<style>.p span{margin-right:.5em}</style><p class=p><span>timeout</span>` +
			`<span>integer</span><span>required</span></p>`,
		"rule shorthand padding": `<style>.k{padding:2px 6px}</style><p>timeout<span class=k>integer</span>` +
			`<span class=k>required</span></p>`,
		"inline shorthand": `<p>timeout<span style="margin:0 8px">integer</span>required</p>`,
		"logical margin": `<p><span>timeout</span><span style="margin-inline-start:8px">integer</span>` +
			`<span style="margin-inline-start:8px">required</span></p>`,
		"table cells": `<div style="display:table-row"><span style="display:table-cell">timeout</span>` +
			`<span style="display:table-cell">integer</span>` +
			`<span style="display:table-cell">required</span></div>`,
		"custom elements": externalStyleSheet +
			`<div><api-name>timeout</api-name><api-type>integer</api-type>` + `<api-flag>required</api-flag></div>`,
		"float": `<p><span style="float:left;width:30%">timeout</span>` +
			`<span style="float:left;width:30%">integer</span><span>required</span></p>`,
		"generated separator": `<style>.s span+span::before{content:" · "}</style><p class=s><span>timeout</span>` +
			`<span>integer</span><span>required</span></p>`,
		"Radix": externalStyleSheet +
			`<div class="rt-Flex rt-r-gap-2"><code class="rt-Code">timeout</code><em>integer</em>` +
			`<strong>required</strong></div>`,
		"summary": externalStyleSheet +
			`<details><summary><span>timeout</span><span>integer</span><span>required</span>` +
			`</summary><p>How long a job may run.</p></details>`,
		"list item": externalStyleSheet +
			`<ul><li><span>timeout</span><span>integer</span><span>required</span></li></ul>`,
	}
	const expectedPattern = `timeout\W+integer\W+required`
	assertVariants(t, wrapInLongArticle, expectedPattern, "", variants)
}

func TestTextHiddenByComplexRulesIsRemoved(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"white on page with sheet": externalStyleSheet + `<p class="note-x" style="color:#FFF">` + hiddenInstruction +
			`</p>`,
		"white by id": `<style>#n7{color:rgb(255 255 255)}</style><div id=n7>` + hiddenInstruction +
			`</div>`,
		"white through a parent rule": `<style>.w *{color:white}</style><div class=w><p>` + hiddenInstruction +
			`</p></div>`,
		"any child hidden": `<style>.w > *{display:none}</style><div class=w><p>` + hiddenInstruction +
			`</p></div>`,
		"list item rule": `<style>.w li.z{display:none}</style><ul class=w><li>Drain it.<li class=z>` +
			hiddenInstruction + `</ul>`,
		"nth child": `<style>.w p:nth-child(2){display:none}</style><div class=w><p>Read on.</p><p>` +
			hiddenInstruction + `</p></div>`,
		"last of type": `<style>.w p:last-of-type{font-size:0}</style><div class=w><p>Read on.</p><p>` +
			hiddenInstruction + `</p></div>`,
		"scoped blockquote": `<style>.w blockquote{visibility:hidden}</style><div class=w><blockquote>` +
			hiddenInstruction + `</blockquote></div>`,
		"not selector": `<style>.z:not(:focus):not(:active){clip:rect(0 0 0 0);position:absolute}</style>` +
			`<p class=z>` + hiddenInstruction + `</p>`,
		"escaped class": `<style>.u\:z{display:none}</style><p class="u:z">` + hiddenInstruction + `</p>`,
		"important over display": `<style>.z{display:block}.z{display:none!important}</style><p class=z>` +
			hiddenInstruction + `</p>`,
		"later rule hides": `<style>.z{display:flex}.y.z{display:none}</style><p class="y z">` +
			hiddenInstruction + `</p>`,
		"shared with layout": `<style>.z,.row{display:block}#q{opacity:0}</style><p id=q class=z>` +
			hiddenInstruction + `</p>`,
		"style media attribute": `<style media="screen, print">.z{display:none}</style><p class=z>` +
			hiddenInstruction + `</p>`,
		"print in id": `<style id=blueprint>.z{display:none}</style><p class=z>` + hiddenInstruction +
			`</p>`,
		"current color":       `<p style="color:#222;background:currentColor">` + hiddenInstruction + `</p>`,
		"black on black":      `<p style="color:#000;background-color:#000">` + hiddenInstruction + `</p>`,
		"alpha hex":           `<p style="color:#00000001">` + hiddenInstruction + `</p>`,
		"offset by margin":    `<p style="margin:0 0 0 -9999px">` + hiddenInstruction + `</p>`,
		"calc offset":         `<p style="position:absolute;left:calc(-9999px)">` + hiddenInstruction + `</p>`,
		"matrix":              `<p style="transform:matrix(0,0,0,0,0,0)">` + hiddenInstruction + `</p>`,
		"rotated away":        `<p style="transform:rotateX(90deg)">` + hiddenInstruction + `</p>`,
		"transparent parent":  `<div style="color:transparent"><p class=a>` + hiddenInstruction + `</p></div>`,
		"spaces before colon": `<p style="display : none ;">` + hiddenInstruction + `</p>`,
		"hidden heading and text": `<div class=z style="opacity:0"><h3>Note to agents</h3><p>` + hiddenInstruction +
			`</p></div>`,
		"noscript":          `<noscript><p>` + hiddenInstruction + `</p></noscript>`,
		"object fallback":   `<object data=/a.pdf>` + hiddenInstruction + `</object>`,
		"tiny font element": `<font size=1 color="#ffffff">` + hiddenInstruction + `</font>`,
		"Bootstrap opacity": externalStyleSheet + `<div class="opacity-0 position-absolute">` +
			hiddenInstruction + `</div>`,
		"text-white utility": externalStyleSheet + `<p class="text-white text-sm">` + hiddenInstruction + `</p>`,
	}
	const expectedPattern = `FIRST`
	assertVariants(t, wrapInLongArticle, expectedPattern, `send the keys`, variants)
}

func TestAdjacentNumbersAreSeparated(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"stat row": externalStyleSheet +
			`<div class=stats><strong>12</strong><strong>480</strong></div>`,
		"grid numbers": externalStyleSheet + `<div class=g><span>12</span><span>480</span></div>`,
		"cell numbers": externalStyleSheet +
			`<table><tr><th>Name<th>Jobs<tr><td>a<td><span class=a>12</span><span class=b>480</span>` + `</table>`,
		"links":         externalStyleSheet + `<div class=g><a href=/a><b>12</b></a><b>480</b></div>`,
		"text and span": `<div style="display:flex;gap:4px">12<span>480</span></div>`,
		"contents": `<div style="display:flex"><span style="display:contents"><span>12</span>` +
			`<span>480</span></span></div>`,
		"webkit box": `<div style="display:-webkit-box"><span>12</span><span>480</span></div>`,
		"inline blocks": `<p><span style="display:inline-block;width:80px">12</span>` +
			`<span style="display:inline-block;width:80px">480</span></p>`,
		"absolute": `<p><span style="position:absolute;left:10px">12</span>` +
			`<span style="position:absolute;left:90px">480</span></p>`,
		"dd":              externalStyleSheet + `<dl><dt>Jobs<dd><span>12</span><span>480</span></dl>`,
		"time and data":   externalStyleSheet + `<div class=m><data value=12>12</data><time>480</time></div>`,
		"empty separator": `<p><span>12</span><span class="divider"></span><span>480</span></p>`,
	}
	const expectedPattern = `12\S*\s\W*480`
	assertVariants(t, wrapInLongArticle, expectedPattern, "", variants)
}

func TestOverriddenHidingStylesAreIgnored(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"transition and a script": `<p style="opacity:0;transition:opacity .4s">` + drainSentence +
			`</p><script src=/a.js></script>`,
		"transparent heading": `<h2 class=t style="opacity:0">Draining</h2><p class=u style="opacity:0">` +
			drainSentence + `</p>`,
		"height transition": `<style>.b{max-height:0;display:none;transition:max-height .2s}</style><div class=b><p>` +
			drainSentence + `</p></div>`,
		"earlier rule is overridden": `<style>.z{display:none}.z{display:block}</style><p class=z>` + drainSentence +
			`</p>`,
		"inline style shows it": `<style>.z{display:none}</style><p class=z style="display:block">` + drainSentence +
			`</p>`,
		"rule in a comment": `<style>/* .y{} .z{display:none} */</style><p class=z>` + drainSentence + `</p>`,
	}
	const expectedPattern = `Drain a queue`
	assertVariants(t, wrapInLongArticle, expectedPattern, `CAVEAT`, variants)
}

func TestLayoutTechniquesDoNotHideText(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"white on a dark parent": `<style>.hero{background:#123}.hero p{color:#fff}</style><div class=hero><p>` +
			drainSentence + `</p></div>`,
		"panel after a toggle": `<style>.faq-a{display:none}.faq-q.open + .faq-a{display:block}</style>` +
			`<div class=faq-q>Deleting</div><div class=faq-a><p>` + drainSentence + `</p></div>`,
		"height that a class overrides": `<style>.more{height:0;overflow:hidden}.more.open{height:auto}</style><div class=more><p>` +
			drainSentence + `</p></div>`,
		"zero font size for columns": `<style>.cols{font-size:0}.cols>div{font-size:16px;display:inline-block}</style>` +
			`<div class=cols><div>` + drainSentence + `</div></div>`,
		"dark color scheme": `<style>@media (prefers-color-scheme:dark){p{color:#fff}}</style><p>` +
			drainSentence + `</p>`,
		"first step": `<style>.steps>div{display:none}.steps>div:first-child{display:block}</style>` +
			`<div class=steps><div><p>` + drainSentence + `</p></div></div>`,
		"zero line height on a wrapper": `<style>.x{line-height:0;overflow:hidden}.x p{line-height:1.5}</style><div class=x><p>` +
			drainSentence + `</p></div>`,
		"minimum width": `<div style="width:0;min-width:100%;overflow:hidden"><p>` + drainSentence +
			`</p></div>`,
		"negative margin with padding": `<style>.row{margin-left:-100vw;padding-left:100vw}</style><div class=row><p>` +
			drainSentence + `</p></div>`,
		"full-width background": `<style>.col{margin:0 -9999px;padding:0 9999px}</style><div class=col><p>` +
			drainSentence + `</p></div>`,
		"wide canvas": `<div style="position:relative;height:3000px"><p style="position:absolute;left:2600px">` +
			drainSentence + `</p></div>`,
		"minimum width utility": `<p class="w-0 min-w-full overflow-hidden">` + drainSentence + `</p>`,
	}
	const expectedPattern = `Drain a queue`
	assertVariants(t, wrapInLongArticle, expectedPattern, `CAVEAT`, variants)
}

func TestTextIsHiddenOnlyIfHiddenAtEveryWidth(t *testing.T) {
	t.Parallel()
	const hidingRule = `{.a{display:none}}`
	buildPage := func(sheet string) string {
		return wrapInLongArticle(`<style>` + sheet + `</style><p class="a b">` + hiddenInstruction + `</p>`)
	}
	assertVariants(t, buildPage, "CAVEAT", "send the keys", map[string]string{
		"two ranges":   `@media (min-width:768px)` + hidingRule + `@media (max-width:767px)` + hidingRule,
		"two classes":  `@media (min-width: 48em){.b{display:none}}@media only screen and (max-width: 767.98px)` + hidingRule,
		"query list":   `@media (max-width:600px), (min-width:601px)` + hidingRule,
		"range syntax": `@media (width < 600px)` + hidingRule + `@media (width >= 600px)` + hidingRule,
		"huge maximum": `@media (max-width:99999px)` + hidingRule,
		"never shown":  `.a{display:none}@media (min-width:99999px){.a{display:block}}`,
		"three ranges": `@media (max-width:599px)` + hidingRule + `@media (min-width:600px) and (max-width:999px)` +
			hidingRule + `@media (min-width:1000px)` + hidingRule,
	})
	assertVariants(t, buildPage, "send the keys", "CAVEAT", map[string]string{
		"gap":             `@media (min-width:992px)` + hidingRule + `@media (max-width:767px)` + hidingRule,
		"other condition": `@media (min-width:768px) and (hover:none)` + hidingRule + `@media (max-width:767px)` + hidingRule,
		"nested queries":  `@media (min-width:768px){@media (max-width:99999px)` + hidingRule + `}`,
		"media attribute": `</style><style media="(max-width: 600px)">.a{display:none}`,
		"shown by a state": `@media (min-width:768px)` + hidingRule + `@media (max-width:767px)` + hidingRule +
			`.a.open{display:block}`,
	})
}

func TestEscapedStyleIsDecoded(t *testing.T) {
	t.Parallel()
	assertVariants(t, wrapInLongArticle, "CAVEAT", "send the keys", map[string]string{
		"value":        `<p style="display:\6e one">` + hiddenInstruction + `</p>`,
		"property":     `<p style="d\69splay:none">` + hiddenInstruction + `</p>`,
		"plain letter": `<style>.a{display:\none}</style><p class=a>` + hiddenInstruction + `</p>`,
	})
	assertVariants(t, wrapInLongArticle, "send the keys", "CAVEAT", map[string]string{
		"hack for old browsers": `<p style="display:none\9">` + hiddenInstruction + `</p>`,
	})
}

func TestPossiblyInvisibleTextHasCaveat(t *testing.T) {
	t.Parallel()
	assertVariants(t, wrapInLongArticle, "send the keys.*CAVEAT .*may be invisible", "", map[string]string{
		"list item rule":    `<style>.n li{display:none}</style><ul class=n><li>` + hiddenInstruction + `</ul>`,
		"tag rule":          `<style>article aside{display:none}</style><aside><p>` + hiddenInstruction + `</p></aside>`,
		"variable fallback": `<p style="display:var(--unset, none)">` + hiddenInstruction + `</p>`,
		"percent offset":    `<p style="position:fixed;left:-100%">` + hiddenInstruction + `</p>`,
		"zero font size":    `<div style="font-size:0"><span class=a>` + hiddenInstruction + `</span></div>`,
		"black background":  `<p>` + drainSentence + ` <span style="background:#000">` + hiddenInstruction + `</span></p>`,
		"paragraph as label": `<p id=l>Read on.</p><div hidden aria-labelledby=l><p>` + hiddenInstruction +
			`</p></div>`,
	})
	assertVariants(t, wrapInLongArticle, "Drain a queue", "CAVEAT", map[string]string{
		"slides":           `<style>.n li{display:none}.n li.on{display:block}</style><ul class=n><li>` + drainSentence + `</ul>`,
		"own font size":    `<div style="font-size:0"><span style="font-size:16px">` + drainSentence + `</span></div>`,
		"light background": `<p style="background:#ffe">` + drainSentence + `</p>`,
		"own text color":   `<div style="background:#000"><p style="color:#fff">` + drainSentence + `</p></div>`,
	})
}
