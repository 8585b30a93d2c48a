package html_test

import "testing"

func TestProseWithBoilerplateClassIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"author-note":    `<div class="author-note"><p>` + drainSentence + ` It cannot be undone.</p></div>`,
		"tags paragraph": `<p class="tags">` + drainSentence + ` Its tags go with it.</p>`,
		"meta-warning": `<div class="meta-info"><strong>Before you start:</strong> ` + drainSentence +
			`</div>`,
		"published": `<section class="published-events"><p>` + drainSentence +
			` Events are lost otherwise.</p></section>`,
		"contributors": `<div class="contributor-guide"><p>` + drainSentence +
			`</p><pre>drain()</pre></div>`,
		"categories table": `<div class="categories"><table><tr><th>Category<th>Use<tr><td>drain<td>` +
			drainSentence + `</table></div>`,
		"social paragraph": `<p class="social-impact">` + drainSentence + ` Other teams may use it.</p>`,
		"ad prefix": `<div class="ad-hoc-queries"><p>` + drainSentence +
			` Ad hoc jobs are lost otherwise.</p></div>`,
		"share": `<div class="market-share"><p>` + drainSentence +
			` Half of all users forget it.</p></div>`,
		"subscription list": `<ul class="subscription-steps"><li>` + drainSentence +
			`<li>Then remove its topic.</ul>`,
		"feedback": `<div class="feedback-loop"><p>` + drainSentence +
			` The loop ends then.</p></div>`,
		"credit": `<div class="credit-terms"><p>` + drainSentence +
			` Unused credit is refunded.</p></div>`,
		"recommended": `<div class="recommended-setup"><ol><li>` + drainSentence +
			`<li>Read <a href=/a>the limits</a>.</ol></div>`,
		"sidebar note": `<div class="sidebar-note"><h4>Tip</h4><p>` + drainSentence + `</p></div>`,
		"footer of a card": `<div class="card"><div class="card-body"><p>Queues are kept for a year.</p></div>` +
			`<div class="card-footer">` + drainSentence + `</div></div>`,
		"table footer note": `<table><tr><th>A<th>B<tr><td>1<td>2</table><div class="table-footer">* ` +
			drainSentence + `</div>`,
		"actions": `<div class="required-actions"><p>` + drainSentence + `</p></div>`,
		"filters": `<div class="filters-explained">` + drainSentence +
			` A filter does not do it.</div>`,
		"popup word": `<div class="popup-blocker-help"><p>` + drainSentence +
			` Then allow the window.</p></div>`,
		"menu path": `<div class="menu-path">` + drainSentence + ` Choose File, then Drain.</div>`,
		"dialog transcript": `<div class="dialog"><p>Ann: ` + drainSentence +
			`</p><p>Bob: I will do that now.</p></div>`,
		"toast recipe":          `<div class="french-toast"><p>` + drainSentence + `</p></div>`,
		"comment of the editor": `<div class="editor-comment"><p>` + drainSentence + `</p></div>`,
		"blockquote with class": `<blockquote class="author-quote"><p>` + drainSentence + `</p></blockquote>`,
		"figure with class": `<figure class="related-diagram"><img src=/a.png alt=Queue><figcaption>Figure 2. ` +
			drainSentence + `</figcaption></figure>`,
		"id": `<div id="disclosure"><p>` + drainSentence + ` This is required by law.</p></div>`,
	}
	const expectedPattern = `Drain a queue`
	assertVariants(t, wrapInLongArticle, expectedPattern, "", variants)
}

func TestClosingProseWithBoilerplateClassIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"author-note at the end": `<div class="author-note"><p>Update: ` + drainSentence + `</p></div>`,
		"correction":             `<p class="post-meta correction">Correction: ` + drainSentence + `</p>`,
		"social at the end": `<div class="social-login"><p>` + drainSentence +
			` Tokens are revoked with it.</p></div>`,
	}
	const expectedPattern = `Drain a queue|CAVEAT`
	assertVariants(t, appendToLongArticle, expectedPattern, "", variants)
}

func TestUndisplayedPageBodyIsKeptOrReported(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"template": `<div id=page></div><template id=letter><h1>A letter</h1>` +
			`<p>The free plan ends on 30 June.</p>` + recordParagraph + recordParagraph +
			`</template><script>page.append(letter.content.cloneNode(true))</script>`,
		"template next to a banner": `<p>We are hiring engineers in three offices, and would like to hear from you very soon ` +
			`indeed.</p><template><article><p>The free plan ends on 30 June.</p>` + recordParagraph +
			recordParagraph + `</article></template>` +
			`<script>document.body.append(document.querySelector("template").content)</script>`,
		"script template": `<p>We are hiring engineers in three offices, and would like to hear from you very soon ` +
			`indeed.</p><script type="text/template" id=t><p>The free plan ends on 30 June.</p>` + recordParagraph +
			recordParagraph +
			`</script><script>document.body.insertAdjacentHTML("beforeend",t.textContent)</script>`,
		"Alpine template": `<div x-data="{o:true}"><h1>Notice</h1><template x-if="o"><div>` +
			`<p>The free plan ends on 30 June.</p>` + recordParagraph + recordParagraph +
			`</div></template></div><script src=/alpine.js></script>`,
		"textarea": `<h1>Notice</h1><textarea id=src style="display:none">The free plan ends on 30 June. ` +
			recordText + ` ` + recordText + ` ` + recordText + `</textarea><script src=/md.js></script>`,
		"drawer": `<h1>Notice</h1><aside class="drawer" inert><p>The free plan ends on 30 June.</p>` +
			recordParagraph + recordParagraph + `</aside><script src=/a.js></script>`,
		"offcanvas": `<h1>Notice</h1><div class="offcanvas offcanvas-end" tabindex=-1>` +
			`<div class=offcanvas-body><p>The free plan ends on 30 June.</p>` + recordParagraph + recordParagraph +
			`</div></div><script src=/a.js></script>`,
		"short dialog": `<dialog id=d><p>The free plan ends on 30 June.</p>` +
			`<p>Export your jobs before that day.</p></dialog><script>d.showModal()</script>`,
		"hidden plain lines": `<div id=c style="display:none"><h2>Plans</h2><ul>` +
			`<li>The free plan ends on 30 June.<li>The team plan costs more from July.<li>Exports ` +
			`stay open until September.<li>Support answers within two days.<li>Invoices are sent by ` +
			`mail.<li>Nothing else changes for now.</ul></div><script>c.style.display=""</script>`,
		"zero height": `<div class="h-0 overflow-hidden" id=c><p>The free plan ends on 30 June.</p>` +
			recordParagraph + recordParagraph + `</div><script src=/a.js></script>`,
	}
	const expectedPattern = `ends on 30 June|CAVEAT|APP SHELL`
	assertVariants(t, wrapInSite, expectedPattern, "", variants)
}

func TestLeadPostAndPostListAreKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"unlinked lead": `<main><h1>Blog</h1><article><h2>Why we rewrote the queue</h2>` + recordParagraph +
			`</article><h2>Recent posts</h2><ul><li><a href=/b>Living with clock drift</a><li>` +
			`<a href=/c>Testing with a fake network</a></ul></main>`,
		"unlinked lead with cards": `<main><h1>Blog</h1><section class=hero><h2>Why we rewrote the queue</h2>` +
			recordParagraph + `<a href=/a class=btn>Read more</a></section><section class=more-posts>` +
			`<h2>More stories</h2>` + postCards + `</section></main>`,
		"unlinked lead without main": `<div><h1>Blog</h1><div class=lead><h2>Why we rewrote the queue</h2>` +
			recordParagraph + recordParagraph + `</div><div class=latest-posts>` + postCards + `</div></div>`,
		"lead before the headline": `<main><div class=featured><h2>Why we rewrote the queue</h2>` +
			`<p>It served us for six years.</p></div><h1>All posts</h1>` + postCards + `</main>`,
		"lead is h1": `<main><section><h1>Why we rewrote the queue</h1>` + recordParagraph +
			`<a href=/a>Continue reading</a></section><section>` + `<h2>Why we rewrote the queue, and more</h2>` +
			postCards + `</section></main>`,
		"lead outside main": `<section class=hero><h2>Why we rewrote the queue</h2>` + recordParagraph +
			`</section><main><h1>Posts</h1>` + postCards + `</main>`,
		"lead in header": `<main><header><h1>Blog</h1><h2>Why we rewrote the queue</h2>` + recordParagraph +
			`</header><div class=popular>` + postCards + `</div></main>`,
		"cards in aside": `<main><h1>Blog</h1><article><h2><a href=/a>Why we rewrote the queue</a></h2>` +
			recordParagraph + recordParagraph + `</article><aside>` + postCards + `</aside></main>`,
		"cards in nav": `<main><h1>Blog</h1><article><h2><a href=/a>Why we rewrote the queue</a></h2>` +
			recordParagraph + `</article><nav aria-label=Posts>` + postCards + `</nav></main>`,
		"overlay links": `<main><h1>Blog</h1><div class=top><h2>Why we rewrote the queue</h2>` +
			recordParagraph +
			`<a class="absolute inset-0" href=/a></a></div><h2>Latest articles</h2><div class=grid>` +
			`<div class=c><h3>Living with clock drift</h3><p>What happens to leases.</p>` +
			`<a class="absolute inset-0" href=/b></a></div><div class=c>` +
			`<h3>Testing with a fake network</h3><p>We replay a rare partition.</p>` +
			`<a class="absolute inset-0" href=/c></a></div></div></main>`,
		"dated lead": `<main><h1>News</h1><article><h2>Why we rewrote the queue</h2>` +
			`<time datetime=2024-03-03>3 March</time>` + recordParagraph + recordParagraph + recordParagraph +
			recordParagraph + `</article><section><h2>Latest posts</h2>` + postCards + `</section></main>`,
		"archive table": `<main><h1>Blog</h1><article><h2><a href=/a>Why we rewrote the queue</a></h2>` +
			recordParagraph + `</article><h2>More articles</h2><table><tr><td>2024<td>` +
			`<a href=/b>Living with clock drift</a><tr><td>2023<td>` +
			`<a href=/c>Testing with a fake network</a></table></main>`,
	}
	const expectedPattern = `rewrote the queue.*clock drift.*fake network`
	assertVariants(t, wrapInSite, expectedPattern, "", variants)
}

func TestShortPostOfAnyFormIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"unnamed small print": `<div><div class=a1><h1>Our fee</h1><p>From April the fee falls to 0.4 percent.</p>` +
			`</div><div class=a2>` + legalNotice + `</div></div>`,
		"other language": `<div><div class=a1><h2>Gebühr</h2><p>From April the fee falls to 0.4 percent.</p></div>` +
			`</div><div><div class=a2>` + recordParagraph + recordParagraph + recordParagraph + recordParagraph +
			recordParagraph + recordParagraph + recordParagraph + `</div></div>`,
		"post as list": `<main><div><h2>Our fee</h2><ul>` +
			`<li>The fee falls to 0.4 percent<li>Nothing else changes</ul></div>` + `<section class=text-xs>` +
			legalNotice + `</section></main>`,
		"post as table": `<main><div><table><tr><th>Plan<th>Change<tr><td>Basic<td>falls to 0.4 percent</table>` +
			`</div><div class=terms>` + legalNotice + `</div></main>`,
		"small print in article": `<section><h1>Our fee</h1><div>From April the fee falls to 0.4 percent.</div></section>` +
			`<article class=page>` + legalNotice + `</article>`,
		"small print first": `<div class=a2>` + legalNotice +
			`</div><div class=a1><h1>Our fee</h1><p>From April the fee falls to 0.4 percent.</p>` + `</div>`,
		"boilerplate about": `<main><div class=release><h1>Our fee</h1><time datetime=2024-03-03>3 March</time>` +
			`<p>From April the fee falls to 0.4 percent.</p></div><div class=entry-content>` +
			`<h2>About Larch</h2>` + recordParagraph + recordParagraph + recordParagraph + recordParagraph +
			recordParagraph + recordParagraph + recordParagraph + `</div></main>`,
		"post in header": `<main><header><h1>Our fee</h1>` +
			`<p class=lead>From April the fee falls to 0.4 percent.</p></header><div class=prose>` + legalNotice +
			`</div></main>`,
		"post as quote": `<main><h1>Our fee</h1><blockquote>From April the fee falls to 0.4 percent</blockquote>` +
			`<div>` + legalNotice + `</div></main>`,
		"small print in main": `<div class=hero><h2>Our fee</h2><p>From April the fee falls to 0.4 percent.</p></div>` +
			`<main>` + legalNotice + `</main>`,
	}
	const expectedPattern = `falls to 0.4 percent`
	assertVariants(t, wrapInSite, expectedPattern, "", variants)
}

func TestQuestionOfAnyFormIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"question as pre": `<h1>Worker exits</h1><pre>worker exits with status 3</pre><div>` + threadReplies +
			`</div>`,
		"question in header": `<header><h1>Worker exits</h1>` +
			`<div class=desc>The worker exits with status 3 at start.</div></header><div>` + threadReplies +
			`</div>`,
		"question in details": `<h1>Worker exits</h1><details open>` +
			`<summary>Description</summary>The worker exits with status 3 at start.</details><div>` + threadReplies +
			`</div>`,
		"question as table": `<h1>Worker exits</h1><table><tr><th>Version<td>9.1<tr>` +
			`<th>Result<td>exits with status 3</table><div>` + threadReplies + `</div>`,
		"question with link": `<h1>Worker exits</h1><div class=op>` +
			`<p>It <a href=/log>exits with status 3 in this log</a>.</p></div><div>` + threadReplies + `</div>`,
		"question as callout": `<h1>Worker exits</h1><div class="alert">The worker exits with status 3 at start.</div>` +
			`<div>` + threadReplies + `</div>`,
		"question without punctuation": `<h1>Worker exits</h1><div class=op><span>worker exits with status 3</span><br>` +
			`<span>any ideas</span></div><div>` + threadReplies + `</div>`,
		"question in a custom element": `<h1>Worker exits</h1><issue-body>` +
			`<span slot=text>The worker exits with status 3 at start.</span></issue-body><div>` + threadReplies +
			`</div>`,
		"question in aside": `<h1>Worker exits</h1><aside class=original-post>` +
			`<p>The worker exits with status 3 at start.</p></aside><div>` + threadReplies + `</div>`,
		"question with headings": `<h1>Worker exits</h1><div class=issue><h3>Actual</h3><p>exits with status 3</p>` +
			`<h3>Expected</h3><p>keeps running</p></div><div>` + threadReplies + `</div>`,
	}
	const expectedPattern = `exits with status 3.*As a stopgap`
	assertVariants(t, wrapInThread, expectedPattern, "", variants)
}

func TestClosingReplyOfAnyFormIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"staff reply last": `<h1>Worker exits</h1><div>` + threadReplies +
			`<section class=official><h3>Official response</h3>` +
			`<p>Fixed in 9.2, which is out today.</p></section></div>`,
		"answer after the list": `<h1>Worker exits</h1><div>` + threadReplies +
			`</div><div class=resolution><h2>Resolution</h2><p>Fixed in 9.2, which is out today.</p>` + `</div>`,
		"short reply": `<h1>Worker exits</h1><div>` + threadReplies +
			`<div class=reply><b class=author>kim</b><p>Fixed in 9.2</p></div></div>`,
	}
	const expectedPattern = `As a stopgap.*Fixed in 9\.2`
	assertVariants(t, wrapInThread, expectedPattern, "", variants)
}

func TestMislabeledBlockOfAnyFormIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"with an image": `<div class="social-graph"><img src=/g.png alt=Graph><p>` + drainSentence +
			`</p></div>`,
		"nested wrapper": `<div class=block><div class="share-of-voice"><p>` + drainSentence +
			`</p></div></div>`,
		"without period": `<div class="promo-rules"><ul>` +
			`<li>Drain a queue before you delete it<li>Keep the code for a week</ul></div>`,
		"code with button": `<div class="related-code"><p>` + drainSentence +
			`</p><button>Copy</button></div>`,
		"article element": `<article class="comment-policy"><h2>Policy</h2><p>` + drainSentence +
			`</p></article>`,
		"span block":      `<span class="ad-note" style="display:block">` + drainSentence + `</span>`,
		"definition list": `<dl class="metadata"><dt>drain<dd>` + drainSentence + `</dl>`,
		"with a date": `<section class="changelog-meta"><h2>Changes</h2><p><time>3 March</time>: ` +
			drainSentence + `</p></section>`,
		"newsletter topic": `<section class="newsletter-api"><h2>Newsletter API</h2><p>` + drainSentence +
			` A newsletter is sent from it.</p></section>`,
		"two in a row": `<div class="related-a"><p>Queues are cheap to keep.</p></div><div class="related-b"><p>` +
			drainSentence + `</p></div><div class="related-c"><p>Topics are not cheap at all.</p></div>`,
		"between divs": `<div class=text><p>Queues are cheap to keep.</p></div><div class="text sponsor-roles">` +
			`<p>` + drainSentence + `</p></div><div class=text><p>Topics are not.</p></div>`,
		"after a list": `<ul><li>One<li>Two</ul><div class="tags-help"><p>` + drainSentence +
			`</p></div><ul><li>Three<li>Four</ul>`,
	}
	const expectedPattern = `Drain a queue`
	assertVariants(t, wrapInLongArticle, expectedPattern, "", variants)
}

func TestClosedPageBodyIsKeptOrReported(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"modal with heading": `<div class="modal fade" style="display:none" role=dialog><div class=modal-body>` +
			`<h2>Letter</h2><p>The free plan ends on 30 June.</p>` + recordParagraph +
			`</div></div><script src=/a.js></script>`,
		"popover": `<button popovertarget=p>Read the letter</button><div popover id=p>` +
			`<p>The free plan ends on 30 June.</p>` + recordParagraph + recordParagraph + `</div>`,
		"details": `<details><summary>Read</summary><p>The free plan ends on 30 June.</p>` +
			recordParagraph + recordParagraph + `</details>`,
		"beside a long banner": `<div class=intro>` + recordParagraph + recordParagraph +
			`</div><div class=lightbox hidden><p>The free plan ends on 30 June.</p>` + recordParagraph +
			recordParagraph + recordParagraph + recordParagraph + recordParagraph + recordParagraph +
			`</div><script src=/a.js></script>`,
		"translated": `<div class=sheet style="transform:translateY(100%)" aria-hidden=true>` +
			`<p>The free plan ends on 30 June.</p>` + recordParagraph + recordParagraph + `</div>`,
		"mentions cookies": `<div class=modal aria-hidden=true>` +
			`<p>The free plan ends on 30 June, and so do the cookies.</p>` + recordParagraph + recordParagraph +
			`</div><script src=/a.js></script>`,
		"split in sections": `<div class=step hidden><p>The free plan ends on 30 June.</p>` + recordParagraph +
			`</div><div class=step hidden>` + recordParagraph + `</div><div class=step hidden>` + recordParagraph +
			`</div><script src=/a.js></script>`,
	}
	const expectedPattern = `ends on 30 June|CAVEAT`
	assertVariants(t, wrapInSite, expectedPattern, "", variants)
}

func TestFeaturedPostAndPostListAreKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"full first post": `<main><h1>Journal</h1><article><h2><a href=/a>Why we rewrote the queue</a></h2>` + longProse +
			longProse + `</article><h2>More articles</h2><div>` + postCards + `</div></main>`,
		"editors picks": `<main><h1>Kettle engineering</h1><section class=featured><article><h2>` +
			`<a href=/a>Why we rewrote the queue</a></h2>` + recordParagraph + recordParagraph + recordParagraph +
			`</article></section><section class=trending><h2>Trending</h2>` + postCards + `</section></main>`,
		"link cards": `<div><h1>Writing</h1><a href=/a class=hero><h2>Why we rewrote the queue</h2>` +
			recordParagraph + `</a><h2>Keep reading</h2><div>` + postCards + `</div></div>`,
		"og article": `<meta property="og:type" content=article><main><h1>Blog</h1><article><h2>` +
			`<a href=/a>Why we rewrote the queue</a></h2>` + recordParagraph + recordParagraph +
			`</article><h2>Recent posts</h2><div>` + postCards + `</div></main>`,
		"no headline": `<main><article><h2><a href=/a>Why we rewrote the queue</a></h2>` +
			recordParagraph + recordParagraph + `</article><section class=recent-posts>` + postCards +
			`</section></main>`,
		"title in div": `<main><h1>Changelog</h1><div class=lead>` +
			`<a class=title href=/a>Why we rewrote the queue</a>` + recordParagraph + recordParagraph +
			`</div><h2>Latest posts</h2><div>` + postCards + `</div></main>`,
		"podcast": `<main><h1>Episodes</h1><div class=latest><h2>Why we rewrote the queue</h2>` +
			recordParagraph + recordParagraph + recordParagraph + recordParagraph + recordParagraph +
			recordParagraph + `</div><div class=recommended>` + postCards + `</div></main>`,
	}
	const expectedPattern = `rewrote the queue.*clock drift.*fake network`
	assertVariants(t, wrapInSite, expectedPattern, "", variants)
}

func TestShortPostInAnyPositionIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"one line": `<main><article><h1>Our fee</h1><div class=body>It falls to 0.4 percent</div></article>` +
			`<section>` + legalNotice + `</section></main>`,
		"h1 is the site": `<h1><a href=/>Larch</a></h1><div><div class=post><h3>Our fee</h3>` +
			`<p>From April the fee falls to 0.4 percent.</p></div></div><div class=about>` + recordParagraph +
			recordParagraph + recordParagraph + recordParagraph + recordParagraph + recordParagraph +
			recordParagraph + recordParagraph + recordParagraph + `</div>`,
		"notice has headings": `<main><div><p>From April the fee falls to 0.4 percent.</p></div><article>` +
			`<h2>Important information</h2>` + legalNotice + `</article></main>`,
		"two columns": `<table><tr><td><b>Our fee</b><br>From April the fee falls to 0.4 percent.<td>` +
			legalNotice + `</table>`,
		"post after notice": `<main><section>` + legalNotice +
			`</section><section><h2>Our fee</h2><p>From April the fee falls to 0.4 percent.</p>` +
			`</section></main>`,
	}
	const expectedPattern = `falls to 0.4 percent`
	assertVariants(t, wrapInSite, expectedPattern, "", variants)
}

func TestQuestionInAnyPositionIsKept(t *testing.T) {
	t.Parallel()
	variants := map[string]string{
		"nested question": `<div><h1>Worker exits</h1></div><div><div><div>` +
			`<span>exits with status 3 on start</span></div></div></div><div>` + threadReplies + `</div>`,
		"question with buttons": `<h1>Worker exits</h1><div class=op><div>The worker exits with status 3 at start</div>` +
			`<button>Like</button></div><div>` + threadReplies + `</div>`,
		"question with author": `<h1>Worker exits</h1><div class=op><a class=author href=/u/z>zed</a>` +
			`<div>exits with status 3</div></div><div>` + threadReplies + `</div>`,
		"question with many links": `<h1>Worker exits</h1><div class=op>` +
			`<p>It <a href=/a>exits with status 3</a>, see <a href=/b>the log file</a> and <a ` +
			`href=/c>the settings</a>.</p></div><div>` + threadReplies + `</div>`,
		"question is a sibling": `<h1>Worker exits</h1><div><div class=first>worker exits with status 3<br>any ideas</div>` +
			threadReplies + `</div>`,
		"question in code": `<h1>Worker exits</h1><div class=op><code>exits with status 3</code></div><div>` +
			threadReplies + `</div>`,
		"question with a task list": `<h1>Worker exits</h1><div class=op><ul class=contains-task-list><li>` +
			`<input type=checkbox disabled checked> exits with status 3</ul></div><div>` + threadReplies + `</div>`,
		"question in sidebar class": `<h1>Worker exits</h1><div class="topic-meta">` +
			`<p>The worker exits with status 3 at start.</p></div><div>` + threadReplies + `</div>`,
	}
	const expectedPattern = `exits with status 3.*As a stopgap`
	assertVariants(t, wrapInThread, expectedPattern, "", variants)
}

func TestQuestionBeforeHeadlineIsKept(t *testing.T) {
	t.Parallel()
	const (
		question = `<p>The worker exits with status 3 at start.</p>`
		headline = `<h1>Worker exits</h1>`
		replies  = `<div>` + threadReplies + `</div>`
	)
	assertVariants(t, wrapInThread, `exits with status 3.*As a stopgap`, "", map[string]string{
		"sibling":          `<div class=op>` + question + `</div>` + headline + replies,
		"same wrapper":     `<div>` + question + headline + `</div>` + replies,
		"wrapped headline": `<div>` + question + `</div><div>` + headline + `</div>` + replies,
		"several blocks":   question + `<p>It did not do that before the upgrade of last week.</p>` + headline + replies,
	})
}

func TestShortPostWithoutHeadingIsKept(t *testing.T) {
	t.Parallel()
	const (
		sentence  = `From April the fee falls to 0.4 percent.`
		otherText = `<div class=x>` + recordParagraph + recordParagraph + recordParagraph + recordParagraph + recordParagraph +
			recordParagraph + recordParagraph + recordParagraph + recordParagraph + `</div>`
		photoPost = `<main><h1>Our fee</h1><time datetime=2024-03-03>3 March</time><figure><img src=/a.png alt=Chart>` +
			`<figcaption>` + sentence + `</figcaption></figure>`
	)
	assertVariants(t, wrapInSite, sentence, "", map[string]string{
		"post class":           `<div class=post><p>` + sentence + `</p></div>` + otherText,
		"article element":      `<article><p>` + sentence + `</p></article>` + otherText,
		"after the other text": otherText + `<div class="h-entry"><p>` + sentence + `</p></div>`,
		"caption and notice":   photoPost + `<div>` + legalNotice + `</div></main>`,
		"caption alone":        photoPost + `</main>`,
	})
}

func TestPostListInFooterOfIndexIsKept(t *testing.T) {
	t.Parallel()
	assertVariants(t, wrapInSite, `rewrote the queue.*clock drift.*fake network`, "Kettle Ltd", map[string]string{
		"footer element": `<main><h1>Blog</h1><article><h2><a href=/a>Why we rewrote the queue</a></h2>` + recordParagraph +
			`</article><footer><h2>Older</h2>` + postCards + `</footer></main>`,
	})
}

func TestLinkedSentenceWithRelatedClassIsKept(t *testing.T) {
	t.Parallel()
	assertVariants(t, wrapInLongArticle, `Drain a queue`, "", map[string]string{
		"two links": `<div class="related-concept"><p><a href=/q>Drain a queue before you delete it</a>, as ` +
			`<a href=/g>the guide</a> says.</p></div>`,
		"one link": `<p class=related><a href=/q>Drain a queue before you delete it</a>, or jobs are lost.</p>`,
	})
	assertVariants(t, wrapInLongArticle, `FIRST`, "clock drift", map[string]string{
		"labeled teaser": `<p class=related>Related: <a href=/q>Living with clock drift in a large cluster</a>.</p>`,
	})
}
