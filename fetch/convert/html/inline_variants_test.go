package html_test

import "testing"

func TestUnnamedFootnotesAreConverted(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"bare wrapper": `50<span>1<span style="display:none">` + noteSentence + `</span></span>`,
		"hashed classes": `<style>.k2{display:none}.k1:hover ` +
			`.k2{display:block}.k1{vertical-align:super}</style>50<span class=k1 tabindex=0>1<span ` + `class=k2>` +
			noteSentence + `</span></span>`,
		"Tailwind group": externalStyleSheet +
			`50<span class="group relative"><span class="align-super text-xs">1</span>` +
			`<span class="hidden group-hover:block absolute">` + noteSentence + `</span></span>`,
		"Tailwind opacity": externalStyleSheet +
			`50<span class="group"><sup>1</sup><span class="opacity-0 group-hover:opacity-100">` + noteSentence +
			`</span></span>`,
		"Alpine": `50<span x-data="{o:false}"><a href="#" @click.prevent="o=!o">1</a>` +
			`<span x-show="o" style="display:none">` + noteSentence + `</span></span>`,
		"note inside sup": `50<sup>1<span hidden>` + noteSentence + `</span></sup>`,
		"note inside link": `50<a href="#" class=tip>1<span style="display:none">` + noteSentence +
			`</span></a>`,
		"note inside button": `50<button type=button>1<span hidden>` + noteSentence + `</span></button>`,
		"Distill":            `50<d-footnote>` + noteSentence + `</d-footnote>`,
		"template": `50<span class=fn><button>1</button><template>` + noteSentence +
			`</template></span>`,
		"details":    `50<details class=inline><summary>1</summary>` + noteSentence + `</details>`,
		"sup title":  `50<sup title="` + noteSentence + `">1</sup>`,
		"abbr title": `50<abbr title="` + noteSentence + `"><sup>1</sup></abbr>`,
		"Tippy":      `50<span data-tippy-content="` + noteSentence + `">1</span>`,
		"Bootstrap popover": `50<a tabindex=0 role=button data-bs-toggle=popover data-bs-content="` +
			noteSentence + `">1</a>`,
		"aria-label hint": `50<sup class="hint--top" aria-label="` + noteSentence + `">1</sup>`,
		"data-tip":        `50<span class="tooltip" data-tip="` + noteSentence + `">1</span>`,
		"describedby far away": `50<sup aria-describedby=n1>1</sup> in all.</p><div id=n1 role=tooltip hidden>` +
			noteSentence + `</div><p>Then`,
		"data reference": `50<span class=fn-ref data-footnote-id=n1>1</span> in all.</p>` +
			`<div id=n1 class=fn-body style="display:none">` + noteSentence + `</div><p>Then`,
		"plain link to list": `50<a href="#n1">1</a> in all.</p><ol hidden><li id=n1>` + noteSentence +
			`</ol><p>Then`,
		"Modern Footnotes": `50<sup class="modern-footnotes-footnote" data-mfn="1">` +
			`<a href="javascript:void(0)" role=button>1</a></sup>` +
			`<span class="modern-footnotes-footnote__note" data-mfn="1" style="display:none">` + noteSentence +
			`</span>`,
		"EPUB aside": `50<a epub:type="noteref" href="#n1">1</a> in all.</p>` +
			`<aside epub:type="footnote" id=n1 hidden><p>` + noteSentence + `</p></aside><p>Then`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `batches of 50[^\d].*ran out of memory|batches of 50[^\d].*CAVEAT`
	assertVariants(t, buildPage, expectedPattern, `501|50\^1`, variants)
}

func TestFractionsWithoutSlashAreConverted(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"br": `3<span style="display:inline-block;text-align:center;vertical-align:middle">1<br>4</span` +
			`>`,
		"br with class": `3<span class=frac><u>1</u><br>4</span>`,
		"br after a space": `3 <small style="display:inline-block"><span style="border-bottom:1px solid">1</span>` +
			`<br><span>4</span></small>`,
		"rule element": `3<span class=fraction><span>1</span><span class=bar></span><span>4</span></span>`,
		"Tailwind column": externalStyleSheet +
			`3<span class="inline-flex flex-col text-xs"><span>1</span><span>4</span></span>`,
		"inline column": `3<span style="display:inline-flex;flex-direction:column"><span>1</span><span>4</span>` +
			`</span>`,
		"inline grid": `3<span style="display:inline-grid"><span>1</span><span>4</span></span>`,
		"rule borders": `<style>.q{display:inline-block}.q span{display:block}.q span+span{border-top:1px ` +
			`solid}</style>3<span class=q><span>1</span><span>4</span></span>`,
		"sup and sub":        `3<sup>1</sup><span class=slash>/</span><sub>4</sub>`,
		"generated slash":    `<style>.n::after{content:"/"}</style>3<span class=n>1</span><span class=d>4</span>`,
		"diagonal fractions": `3<span class="diagonal-fractions">1/4</span>`,
		"table cells": `3<span style="display:inline-table"><span style="display:table-row">1</span>` +
			`<span style="display:table-row">4</span></span>`,
		"custom element": `3<x-frac><x-num>1</x-num><x-den>4</x-den></x-frac>`,
		"Math is fun":    `3<span class="intbl"><em>1</em><strong>4</strong></span>`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of 3 1/4 and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestFractionOperandsAreParenthesized(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"letters": `<span class=frac><span class=num>a + b</span><span class=den>2</span></span>`,
		"letters with hidden slash": `<span class=sfrac><span class=tion><span class=num>a+b</span>` +
			`<span class=sr-only>/</span><span class=den>2</span></span></span>`,
		"letters with br": `<span class=fraction><u>a+b</u><br>2</span>`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of \(a ?\+ ?b\)/2 and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestAlternativeBlocksAreLabeled(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"data-variant": `<div data-variant="v9"><p>` + shortTimeout +
			`</p></div><div data-variant="v6"><p>` + longTimeout + `</p></div>`,
		"data-variant words": `<div class=doc data-variant="cloud"><p>` + shortTimeout +
			`</p></div><div class=doc data-variant="self-hosted"><p>` + longTimeout + `</p></div>`,
		"paragraphs": `<p data-variant="9.0">` + shortTimeout + `</p><p data-variant="6.0">` +
			longTimeout + `</p>`,
		"data-when": `<div data-when="9.x"><p>` + shortTimeout + `</p></div><div data-when="6.x"><p>` +
			longTimeout + `</p></div>`,
		"data-release": `<section data-release="9"><p>` + shortTimeout +
			`</p></section><section data-release="6"><p>` + longTimeout + `</p></section>`,
		"data-plan": `<div data-plan="pro"><p>` + shortTimeout + `</p></div><div data-plan="free"><p>` +
			longTimeout + `</p></div>`,
		"data-deployment": `<p data-deployment="cloud">` + shortTimeout +
			`</p><p data-deployment="self-managed">` + longTimeout + `</p>`,
		"language paragraphs": `<p data-lang="python">` + shortTimeout + `</p><p data-lang="ruby">` + longTimeout +
			`</p>`,
		"only classes": `<div class="only-v9"><p>` + shortTimeout + `</p></div><div class="only-v6"><p>` +
			longTimeout + `</p></div>`,
		"language classes": `<div class="lang-specific python"><p>` + shortTimeout +
			`</p></div><div class="lang-specific ruby"><p>` + longTimeout + `</p></div>`,
		"if classes": `<p class="if-cloud">` + shortTimeout + `</p><p class="if-self-hosted">` +
			longTimeout + `</p>`,
		"custom element": `<doc-if when="v9"><p>` + shortTimeout + `</p></doc-if><doc-if when="v6"><p>` +
			longTimeout + `</p></doc-if>`,
		"ids": `<div class=variant id="v9"><p>` + shortTimeout +
			`</p></div><div class=variant id="v6"><p>` + longTimeout + `</p></div>`,
		"Vue": `<div v-show="version === 'v9'"><p>` + shortTimeout +
			`</p></div><div v-show="version === 'v6'"><p>` + longTimeout + `</p></div>`,
		"inline spans": `<p>The default timeout is <span data-variant="v9">30 seconds</span>` +
			`<span data-variant="v6">600 seconds</span>.</p>`,
		"DITA": `<p data-props="product(cloud)">` + shortTimeout +
			`</p><p data-props="product(self-hosted)">` + longTimeout + `</p>`,
		"GitHub tool": `<div class="ghd-tool python"><p>` + shortTimeout +
			`</p></div><div class="ghd-tool ruby"><p>` + longTimeout + `</p></div>`,
		"data-tab panels": `<div class=tabs><button data-tab=a>Cloud</button>` +
			`<button data-tab=b>Self-hosted</button></div><div class=pane data-tab=a><p>` + shortTimeout +
			`</p></div><div class=pane data-tab=b><p>` + longTimeout + `</p></div>`,
		"radio tabs": `<div class="tabbed-set"><input type=radio name=t id=t1 checked>` +
			`<input type=radio name=t id=t2><div class="tabbed-labels"><label for=t1>Cloud</label>` +
			`<label for=t2>Self-hosted</label></div><div class="tabbed-content">` + `<div class="tabbed-block"><p>` +
			shortTimeout + `</p></div><div class="tabbed-block"><p>` + longTimeout + `</p></div></div></div>`,
		"Bootstrap tabs": `<ul class="nav nav-tabs"><li><a href="#a" data-toggle=tab>Cloud</a><li>` +
			`<a href="#b" data-toggle=tab>Self-hosted</a></ul><div class=tab-content>` +
			`<div id=a class="tab-pane active"><p>` + shortTimeout + `</p></div><div id=b class=tab-pane><p>` +
			longTimeout + `</p></div></div>`,
		"aria-controls tabs": `<div><div role=tablist>` +
			`<button role=tab aria-controls=a aria-selected=true>Cloud</button>` +
			`<button role=tab aria-controls=b>Self-hosted</button></div><div role=tabpanel id=a><p>` + shortTimeout +
			`</p></div><div role=tabpanel id=b hidden><p>` + longTimeout + `</p></div></div>`,
		"titled panels": `<div class=tabs><div class=tab data-title="Cloud"><p>` + shortTimeout +
			`</p></div><div class=tab data-title="Self-hosted"><p>` + longTimeout + `</p></div></div>`,
		"Shoelace": `<sl-tab-group><sl-tab slot=nav panel=a>Cloud</sl-tab>` +
			`<sl-tab slot=nav panel=b>Self-hosted</sl-tab><sl-tab-panel name=a><p>` + shortTimeout +
			`</p></sl-tab-panel><sl-tab-panel name=b><p>` + longTimeout + `</p></sl-tab-panel></sl-tab-group>`,
	}
	const expectedPattern = `(?i)(v?9|new|cloud|python|pro)\b.*30 seconds.*(v?6|legacy|self|ruby|free).*600 seconds`
	assertVariants(t, wrapInLongArticle, expectedPattern, "", variants)
}

func TestSimilarBlocksAreNotLabeled(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"alerts": `<div data-variant="info"><p>` + shortTimeout +
			`</p></div><div data-variant="warning"><p>` + drainSentence + `</p></div>`,
		"block ids": `<p data-block-id="a81f3c">` + shortTimeout + `</p><p data-block-id="77be01">` +
			longTimeout + `</p>`,
		"positions": `<p data-start="10" data-end="52">` + shortTimeout +
			`</p><p data-start="54" data-end="97">` + longTimeout + `</p>`,
		"odd and even": `<p class="row odd">` + shortTimeout + `</p><p class="row even">` + longTimeout +
			`</p>`,
	}
	const expectedPattern = `30 seconds`
	assertVariants(t, wrapInLongArticle, expectedPattern, `Applies to|\[info`, variants)
}

func TestValueWithTwoCopiesIsWrittenOnce(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"spoken words": `<span aria-hidden=true>$12.50</span>` +
			`<span class="visually-hidden">12 dollars and 50 cents</span>`,
		"MUI": `<span style="border:0;clip:rect(0 0 0 ` +
			`0);height:1px;margin:-1px;overflow:hidden;position:absolute;width:1px">$12.50</span>` +
			`<span aria-hidden=true>$<b>12</b><sup>50</sup></span>`,
		"hashed class": externalStyleSheet +
			`<span class=x1a>$12.50</span><span aria-hidden=true>$12.50</span>`,
		"role text": `<span role=text aria-label="$12.50"><span aria-hidden=true>$</span>` +
			`<span aria-hidden=true>12</span><span aria-hidden=true>50</span></span>`,
		"role img": `<span role=img aria-label="$12.50"><span aria-hidden=true>$12<sup>50</sup></span></span>`,
		"split letters": `<span class=sr-only>$12.50</span><span aria-hidden=true><span>$</span><span>1</span>` +
			`<span>2</span><span>.</span><span>5</span><span>0</span></span>`,
		"with a label": `<span class=sr-only>Current price: $12.50</span><span aria-hidden=true>$12.50</span>`,
		"data element": `<data value=12.5 aria-hidden=true>$12.50</data>` +
			`<span class=screen-reader-text>$12.50</span>`,
		"empty visible copy": `<span class=sr-only>$12.50</span><span aria-hidden=true data-value="$12.50"></span>`,
		"nested copy": `<span aria-hidden=true><b>$12.50</b></span> <span>` +
			`<span class="u-visuallyHidden">$12.50</span></span>`,
		"responsive copies": externalStyleSheet +
			`<span class="sm:hidden">$12.50</span><span class="hidden sm:inline">$12.50</span>`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of \\?\$12\.50 and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestTaskStatesOfComponentLibrariesAreKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"Font Awesome squares": `<ul class=fa-ul><li><i class="fa-regular fa-square-check"></i> Tag the build<li>` +
			`<i class="fa-regular fa-square"></i> Rotate the keys</ul>`,
		"Lexical": `<ul><li role=checkbox aria-checked=true tabindex=-1><span>Tag the build</span>` +
			`<li role=checkbox aria-checked=false tabindex=-1><span>Rotate the keys</span></ul>`,
		"Radix": `<div class="flex gap-2">` +
			`<button role=checkbox aria-checked=true data-state=checked id=a></button>` +
			`<label for=a>Tag the build</label></div><div class="flex gap-2">` +
			`<button role=checkbox aria-checked=false data-state=unchecked id=b></button>` +
			`<label for=b>Rotate the keys</label></div>`,
		"Editor.js": `<div class=cdx-checklist><div class="cdx-checklist__item cdx-checklist__item--checked">` +
			`<span class=cdx-checklist__item-checkbox></span>` +
			`<div class=cdx-checklist__item-text>Tag the build</div></div>` +
			`<div class=cdx-checklist__item><span class=cdx-checklist__item-checkbox></span>` +
			`<div class=cdx-checklist__item-text>Rotate the keys</div></div></div>`,
		"BlockNote": `<div class=bn-block-content data-content-type=checkListItem data-checked=true>` +
			`<input type=checkbox checked><p>Tag the build</p></div>` +
			`<div class=bn-block-content data-content-type=checkListItem><input type=checkbox>` +
			`<p>Rotate the keys</p></div>`,
		"Vimwiki": `<ul><li class=done4>Tag the build<li class=done0>Rotate the keys</ul>`,
		"Asciidoctor": `<ul class=checklist><li><p><i class="fa fa-check-square-o"></i> Tag the build</p><li>` +
			`<p><i class="fa fa-square-o"></i> Rotate the keys</p></ul>`,
		"images": `<ul><li><img src="/i/checkbox_checked.png" alt=""> Tag the build<li>` +
			`<img src="/i/checkbox_unchecked.png" alt=""> Rotate the keys</ul>`,
		"state for screen readers": `<ol class=steps><li><span class=sr-only>Completed: </span>Tag the build<li>` +
			`<span class=sr-only>Not started: </span>Rotate the keys</ol>`,
		"plain classes": `<ul><li class=is-done>Tag the build<li>Rotate the keys</ul>`,
		"svg in a row": `<div class="flex"><svg class="lucide lucide-square-check"><path d="M1 1"/></svg>` +
			`<span>Tag the build</span></div><div class="flex"><svg class="lucide lucide-square">` +
			`<path d="M1 1"/></svg><span>Rotate the keys</span></div>`,
		"named inputs": `<ul class=checklist><li><label>` +
			`<input type=checkbox name=t1 checked> Tag the build</label><li><label>` +
			`<input type=checkbox name=t2> Rotate the keys</label></ul>`,
		"checkbox after the text": `<ul><li>Rotate the keys <input type=checkbox disabled><li>` +
			`<input type=checkbox disabled checked>Tag the build</ul>`,
		"MUI": `<ul><li><span class="MuiCheckbox-root Mui-checked">` +
			`<input type=checkbox checked class="PrivateSwitchBase-input">` +
			`<svg data-testid=CheckBoxIcon></svg></span><span>Tag the build</span><li>` +
			`<span class="MuiCheckbox-root"><input type=checkbox class="PrivateSwitchBase-input">` +
			`<svg data-testid=CheckBoxOutlineBlankIcon></svg></span><span>Rotate the keys</span></ul>`,
		"camel case": `<ul><li class="TodoItem_root__a1 TodoItem_isCompleted__b2">Tag the build<li ` +
			`class="TodoItem_root__a1">Rotate the keys</ul>`,
	}
	const expectedPattern = `(\[x\]|✓|☑|✅)[^\n]{0,12}Tag the build`
	assertVariants(t, wrapInLongArticle, expectedPattern, `(\[x\]|✓|☑|✅)[^\n]{0,12}Rotate`, variants)
}

func TestFootnotesOfLibrariesAreConverted(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"Tufte": `50<label for=s1 class="margin-toggle sidenote-number"></label>` +
			`<input type=checkbox id=s1 class=margin-toggle><span class=sidenote>` + noteSentence + `</span>`,
		"Bigfoot": `50<span class="littlefoot">` +
			`<button class="littlefoot__button" aria-label="Footnote 1" data-footnote-content="<p>` + noteSentence +
			`</p>">1</button></span>`,
		"visible by sheet": externalStyleSheet + `50<span class=ref>1<span class=tipbox>` + noteSentence +
			`</span></span>`,
		"hashed external": externalStyleSheet + `50<span class=a7>1<span class=b7>` + noteSentence +
			`</span></span>`,
		"note without period": `50<span class=mark><span>1</span>` +
			`<span style="display:none">Larger ones ran out of memory</span></span>`,
		"sibling after sup": `50<sup class=ref tabindex=0>1</sup><span class=bubble hidden>` + noteSentence +
			`</span>`,
		"popover div": `50<button popovertarget=n1>1</button> in all.</p><div popover id=n1>` +
			noteSentence + `</div><p>Then`,
		"Radix": `50<button type=button aria-haspopup=dialog aria-controls=n1>1</button> in all.</p>` +
			`<div id=n1 role=dialog hidden>` + noteSentence + `</div><p>Then`,
		"space before": `50 <span class=inline-note><a href="#">1</a><span class=body style="display:none">` +
			noteSentence + `</span></span>`,
		"asterisk": `50<span class=tt>*<span class=tt-text style="visibility:hidden">` + noteSentence +
			`</span></span>`,
		"Substack": `50<a class="footnote-anchor" id=a1 href="#footnote-1">1</a> in all.</p>` +
			`<div class=footnote><a id=footnote-1 href="#a1" class=footnote-number>1</a>` +
			`<div class=footnote-content><p>` + noteSentence + `</p></div></div><p>Then`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `batches of 50[^\d].*ran out of memory|batches of 50[^\d].*CAVEAT`
	assertVariants(t, buildPage, expectedPattern, `501|50\^1`, variants)
}

func TestMixedNumbersAreConverted(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"three parts": `<span class=mixed style="display:inline-flex"><span>3</span>` +
			`<span style="display:inline-flex;flex-direction:column">` +
			`<span style="border-bottom:1px solid">1</span><span>4</span></span></span>`,
		"external names": externalStyleSheet +
			`3<span class=st><span class=up>1</span><span class=dn>4</span></span>`,
		"over and under":    `3<span class=stack><span class=over>1</span><span class=under>4</span></span>`,
		"sup then sub":      `3<span class=f><sup>1</sup><sub>4</sub></span>`,
		"bare sup and sub":  `3<sup>1</sup><sub>4</sub>`,
		"aria-hidden slash": `3<span class=fraction><span>1</span><span aria-hidden=true>/</span><span>4</span></span>`,
		"spoken label": `3<span role=img aria-label="1/4"><span aria-hidden=true>1</span>` +
			`<span aria-hidden=true>4</span></span>`,
		"Wikipedia frac": `<span class=frac>3<span class=sr-only>+</span>` +
			`<span class=num>1</span>&frasl;<span class=den>4</span></span>`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of 3\W+1\s?[/⁄]\s?4\W* and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestDisplayedCopyOfValueIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"hidden inside": `<span><span aria-hidden=true>$12.50</span>` +
			`<span class="visually-hidden">$12.50 per seat</span></span>`,
		"both bare": `<span class=a-offscreen>$12.50</span><span aria-hidden=true><span>$</span>` +
			`<span>12<span>.</span></span><span>50</span></span>`,
		"far copy":          `<span aria-hidden=true>$12.50</span><i class=icon></i><span class=sr-only>$12.50</span>`,
		"aria-hidden alone": `<span aria-hidden=true>$12.50</span>`,
		"nested wrappers": `<span class=a><span class=b><span class=sr-only>$12.50</span></span></span>` +
			`<span class=c><span class=d aria-hidden=true>$12.50</span></span>`,
		"Shadow": `<span style="position:absolute;left:-10000px">$12.50</span>` +
			`<span aria-hidden=true>$12.50</span>`,
	}
	buildPage := wrapInSentence("We tried batches of ", " and kept them.")
	const expectedPattern = `of \\?\$12\.50 and`
	assertVariants(t, buildPage, expectedPattern, "", variants)
}

func TestBlockWithTwoCopiesIsWrittenOnce(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"heading": `<h2><span class=sr-only>Ship faster</span><span aria-hidden=true>` +
			`<span>Ship</span> <span>faster</span></span></h2><p>` + drainSentence + `</p>`,
		"heading label": `<h2 aria-label="Ship faster">` +
			`<div aria-hidden=true>Ship</div> <div aria-hidden=true>faster</div></h2><p>` + drainSentence + `</p>`,
		"paragraph copies": `<p class=sr-only>Ship faster with queues that drain.</p>` +
			`<p aria-hidden=true>Ship faster with queues that drain.</p>`,
		"cell": `<table><tr><th>Plan<th>Motto<tr><td>Team<td><span class=sr-only>Ship faster</span>` +
			`<span aria-hidden=true>Ship faster</span></table>`,
		"link": `<p>See <a href=/a><span class=sr-only>Ship faster</span>` +
			`<span aria-hidden=true>Ship faster</span></a> now.</p>`,
	}
	const expectedPattern = `Ship faster`
	assertVariants(t, wrapInLongArticle, expectedPattern, `Ship faster.*Ship faster`, variants)
}

func TestTaskStatesInAttributesAreKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"Notion export": `<ul class=to-do-list><li><div class="checkbox checkbox-on">` +
			`</div> <span class=to-do-children-checked>Tag the build</span></ul>` +
			`<ul class=to-do-list><li><div class="checkbox checkbox-off">` +
			`</div> <span>Rotate the keys</span></ul>`,
		"Confluence": `<ul class=inline-task-list>` +
			`<li class=checked data-inline-task-id=1>Tag the build<li data-inline-task-id=2>Rotate ` +
			`the keys</ul>`,
		"Jira": `<div data-task-local-id=1 data-task-state=DONE><div><span>` +
			`<input type=checkbox name=a checked></span><div>Tag the build</div></div></div>` +
			`<div data-task-local-id=2 data-task-state=TODO><div><span><input type=checkbox name=b>` +
			`</span><div>Rotate the keys</div></div></div>`,
		"boolean attribute": `<ul><li data-done>Tag the build<li>Rotate the keys</ul>`,
		"checked attribute": `<ul class=todo><li checked>Tag the build<li>Rotate the keys</ul>`,
		"numeric state":     `<ul><li data-checked=1>Tag the build<li data-checked=0>Rotate the keys</ul>`,
		"child class": `<ul class=todos><li><span class="box is-checked"></span>Tag the build<li>` +
			`<span class=box></span>Rotate the keys</ul>`,
		"labelled icon": `<ul><li><svg role=img aria-label="Done"><path d="M1 1"/></svg>Tag the build<li>` +
			`<svg role=img aria-label="Not done"><path d="M1 1"/></svg>Rotate the keys</ul>`,
		"image alt": `<ul><li><img src=/1.png alt="[x]">Tag the build<li>` +
			`<img src=/0.png alt="[ ]">Rotate the keys</ul>`,
		"Google Docs": `<ul><li role=checkbox aria-checked=true><img src="data:," alt=checked>` +
			`<p>Tag the build</p><li role=checkbox aria-checked=false>` +
			`<img src="data:," alt=unchecked><p>Rotate the keys</p></ul>`,
		"paragraph inputs": `<p><label><input type=checkbox checked> Tag the build</label></p><p><label>` +
			`<input type=checkbox> Rotate the keys</label></p>`,
		"inputs with id": `<ul><li><input type=checkbox id=a checked><label for=a>Tag the build</label><li>` +
			`<input type=checkbox id=b><label for=b>Rotate the keys</label></ul>`,
		"modifier class": `<div class=tasks><div class="task task--done">Tag the build</div>` +
			`<div class="task">Rotate the keys</div></div>`,
	}
	const expectedPattern = `(\[x\]|✓|☑|✅)[^\n]{0,12}Tag the build`
	assertVariants(t, wrapInLongArticle, expectedPattern, `(\[x\]|✓|☑|✅)[^\n]{0,12}Rotate`, variants)
}

func TestVersionsInAnyAttributeAreLabeled(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"lists": `<div data-version="9"><ul><li>` + shortTimeout +
			`</ul></div><div data-version="6"><ul><li>` + longTimeout + `</ul></div>`,
		"variant lists": `<div data-variant="9.0"><ul><li>` + shortTimeout +
			`</ul></div><div data-variant="6.0"><ul><li>` + longTimeout + `</ul></div>`,
		"bare text": `<div data-variant="v9">` + shortTimeout + `</div><div data-variant="v6">` +
			longTimeout + `</div>`,
		"code": `<div data-env="cloud"><pre>` + shortTimeout +
			`</pre></div><div data-env="self-hosted"><pre>` + longTimeout + `</pre></div>`,
		"unknown key": `<div data-doc-set="kettle-9"><p>` + shortTimeout +
			`</p></div><div data-doc-set="kettle-6"><p>` + longTimeout + `</p></div>`,
		"ver key": `<div data-ver="9.0"><p>` + shortTimeout + `</p></div><div data-ver="6.0"><p>` +
			longTimeout + `</p></div>`,
		"far apart": `<div data-variant="v9"><p>` + shortTimeout + `</p></div><h2>Old</h2><p>` +
			drainSentence + `</p><p>` + drainSentence + `</p><p>` + drainSentence + `</p><p>` + drainSentence +
			`</p><div data-variant="v6"><p>` + longTimeout + `</p></div>`,
		"platform class": `<p class="platform-linux">` + shortTimeout + `</p><p class="platform-windows">` +
			longTimeout + `</p>`,
		"aria-label": `<section aria-label="Version 9"><p>` + shortTimeout +
			`</p></section><section aria-label="Version 6"><p>` + longTimeout + `</p></section>`,
		"MUI tabs": `<div><div role=tablist><button role=tab>Linux</button><button role=tab>Windows</button>` +
			`</div></div><div role=tabpanel><p>` + shortTimeout + `</p></div><div role=tabpanel hidden><p>` +
			longTimeout + `</p></div>`,
	}
	const expectedPattern = `(?i)(v?9|cloud|python|linux|pro)\b.*30 seconds.*(v?6|self|ruby|windows|free).*600 seconds`
	assertVariants(t, wrapInLongArticle, expectedPattern, "", variants)
}

func TestBlocksChosenBySelectAreLabeled(t *testing.T) {
	t.Parallel()
	const (
		selector    = `<select><option value=a>Version 9<option value=b>Version 6</select>`
		firstBlock  = `<p>` + shortTimeout + `</p></div>`
		secondBlock = `<p>` + longTimeout + `</p></div>`
	)
	assertVariants(t, wrapInLongArticle, `to: Version 9\].*30 seconds.*to: Version 6\].*600 seconds`, "CAVEAT", map[string]string{
		"data attribute": selector + `<div data-value=a>` + firstBlock + `<div data-value=b>` + secondBlock,
		"hidden by ID":   selector + `<div id=a>` + firstBlock + `<div id=b style="display:none">` + secondBlock,
		"in a form": `<form><label>Version ` + selector + `</label></form><div><div data-for=a hidden>` + firstBlock +
			`<div data-for=b>` + secondBlock + `</div>`,
		"options without values": `<select><option>Version 9<option>Version 6</select>` +
			`<div data-for="Version 9">` + firstBlock + `<div data-for="Version 6" hidden>` + secondBlock,
	})
	assertVariants(t, wrapInLongArticle, `30 seconds.*600 seconds`, "Applies to", map[string]string{
		"one matching block": selector + `<div id=a>` + firstBlock + `<div id=c>` + secondBlock,
		"color swatches": selector + `<div data-value=a>Version 9</div><div data-value=b>Version 6</div>` +
			`<div>` + firstBlock + `<div>` + secondBlock,
		"positions": `<select><option value=1>Newest<option value=2>Oldest</select>` +
			`<div data-index=1>` + firstBlock + `<div data-index=2>` + secondBlock,
	})
}

func TestHiddenVariantIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{}
	for _, key := range []string{"data-pivot", "data-os", "data-platform"} {
		variants[key] = `<div ` + key + `=linux><p>` + shortTimeout + `</p></div>` +
			`<div ` + key + `=windows hidden><p>` + longTimeout + `</p></div>`
	}
	assertVariants(t, wrapInLongArticle, `linux\].*30 seconds.*windows\].*600 seconds`, "CAVEAT", variants)
}

func TestVersionRangeHasBothBounds(t *testing.T) {
	t.Parallel()
	const newBlock = `<div data-since=9.0><p>` + shortTimeout + `</p></div>`
	const expectedPattern = `9.0 and later\].*30 seconds.*6.0 and later, (before 9.0|8.2 and earlier)\].*600 seconds`
	assertVariants(t, wrapInLongArticle, expectedPattern, "", map[string]string{
		"exclusive": newBlock + `<div data-before=9.0 data-from=6.0><p>` + longTimeout + `</p></div>`,
		"inclusive": newBlock + `<div data-since=6.0 data-until=8.2><p>` + longTimeout + `</p></div>`,
	})
}

func TestTaskStateInToggleOrOrgClassIsKept(t *testing.T) {
	t.Parallel()
	assertVariants(t, wrapInLongArticle, `\[x\] Tag the build\n- \[ \] Rotate`, "", map[string]string{
		"Org mode": `<ul class=org-ul><li class=on>Tag the build<li class=off>Rotate the keys</ul>`,
		"toggle button": `<ul><li><button aria-pressed=true aria-label=Done></button>Tag the build` +
			`<li><button aria-pressed=false aria-label=Done></button>Rotate the keys</ul>`,
	})
	assertVariants(t, wrapInLongArticle, `\[X\]`, `\[x\]`, map[string]string{
		"Org mode with a text marker": `<ul class=org-ul><li class=on><code>[X]</code> Tag the build</ul>`,
	})
}
