package html_test

import (
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"
	"testing"

	extract "webagentd/fetch/convert/html"
	"webagentd/fetch/convert/html/interstitial"
	"webagentd/fetch/page"
)

// formatTwoPosts formats template, whose arguments are author, date and text, for a question and its answer.
func formatTwoPosts(template string) string {
	question := fmt.Sprintf(template, "asker", "2024-01-02", firstParagraph)
	return question + fmt.Sprintf(template, "helper", "2024-01-03", lastParagraph)
}

const (
	firstPost    = "## asker · 2024-01-02\n\n" + firstParagraph + "\n\n"
	bothPosts    = firstPost + "## helper · 2024-01-03\n\n" + lastParagraph
	acceptedPost = firstPost + "## helper · 2024-01-03 · accepted answer\n\n" + lastParagraph
	nestedPost   = firstPost + "## helper · 2024-01-03 · to asker\n\n" + lastParagraph
)

type threadCase struct{ name, pageURL, source, expected string }

func marshalJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func buildThreadCases() []threadCase {
	type object = map[string]any
	preloaded := marshalJSON(object{"topic_7": marshalJSON(object{"post_stream": object{"posts": []object{
		{"username": "asker", "created_at": "2024-01-02T10:00:00Z", "cooked": "<p>" + firstParagraph + "</p>"},
		{
			"username":        "helper",
			"created_at":      "2024-01-03T10:00:00Z",
			"cooked":          "<p>" + lastParagraph + "</p>",
			"accepted_answer": true,
		},
	}}})})
	signature := `<div class="post-signature"><div>edited <span class="relativetime" title="2025-05-05 10:00:00Z">May 5</span></div><div class="user-details"><a href="/users/9/editor">editor</a></div></div>
		<div class="post-signature"><div>asked <span class="relativetime" title="%[2]s 10:00:00Z">Jan</span></div><div class="user-details" itemprop="author"><a href="/users/1/x">%[1]s</a><span class="d-none" itemprop="name">%[1]s</span></div></div>`
	stackExchangePost := `<div class="%[4]s"><div class="votecell"><button>Up</button>12</div><div class="s-prose js-post-body" itemprop="text"><p>%[3]s</p></div>` + signature + `%[5]s</div>`
	hackerNewsPost := `<tr class="athing comtr"><td><table><tr><td class="ind" indent="%[4]d"></td><td><span class="comhead"><a class="hnuser" href="user?id=x">%[1]s</a>
		<span class="age" title="%[2]sT10:00:00"><a href="item?id=2">1 day ago</a></span></span><div class="comment"><div class="commtext c00">%[3]s</div><div class="reply"><a href="reply">reply</a></div></div></td></tr></table></td></tr>`
	reddit := `<shreddit-comment author="%s"><div slot="commentMeta"><time datetime="%sT10:00:00Z">1y</time></div><div slot="comment" class="md"><p>%s</p></div>`
	return []threadCase{
		{
			"Stack Exchange",
			pageURL,
			`<div itemtype="https://schema.org/QAPage"><h1>Why?</h1>` +
				fmt.Sprintf(stackExchangePost, "asker", "2024-01-02", firstParagraph, "question", "") +
				fmt.Sprintf(
					stackExchangePost,
					"helper",
					"2024-01-03",
					lastParagraph,
					"answer accepted-answer",
					`<ul class="comments"><li><div class="comment-body"><span class="comment-copy">Thanks.</span> <a class="comment-user" href="/users/1/x">asker</a></div></li></ul>`,
				),
			acceptedPost + "\n\n- asker: Thanks.",
		},
		{
			"Discourse in noscript",
			pageURL,
			`<meta name="generator" content="Discourse 3"><body><section id="main"></section><noscript><div role="main"><h1>Why?</h1>` +
				formatTwoPosts(
					`<div class="topic-body crawler-post"><span class="creator" itemprop="author"><span itemprop="name">%s</span></span><time datetime="%s"></time><div class="post" itemprop="text"><p>%s</p></div>3 Likes</div>`,
				) + `</div></noscript>`,
			bothPosts,
		},
		{
			"Discourse in an attribute",
			pageURL,
			`<div class="hidden" id="data-preloaded" data-preloaded="` +
				html.EscapeString(preloaded) +
				`"></div><script src="a.js"></script>`,
			acceptedPost,
		},
		{
			"Discourse in a script",
			pageURL,
			`<script type="application/json" id="data-preloaded">` + preloaded + `</script>`,
			acceptedPost,
		},
		{
			"phpBB",
			pageURL,
			`<body id="phpbb">` + formatTwoPosts(
				`<div class="post"><dl class="postprofile"><dt><a class="username" href="memberlist.php">%[1]s</a></dt><dd>Joined: 2001-01-01</dd></dl>
			<div class="postbody"><h3>Re: Why?</h3><p class="author">by <strong>%[1]s</strong> » %[2]s</p><div class="content">%[3]s</div><div class="signature">My motto</div></div></div>`,
			),
			bothPosts,
		},
		{
			"XenForo",
			"https://site.test/threads/why.1/",
			formatTwoPosts(`<article class="message" data-author="%s"><time datetime="%s">Jan</time>
			<div class="message-content"><article class="message-body"><div class="bbWrapper">%s</div></article><aside class="message-signature"><div class="bbWrapper">My motto</div></aside></div></article>`),
			bothPosts,
		},
		{
			"Hacker News",
			pageURL,
			`<table class="comment-tree">` +
				fmt.Sprintf(hackerNewsPost, "asker", "2024-01-02", firstParagraph, 0) +
				fmt.Sprintf(hackerNewsPost, "helper", "2024-01-03", lastParagraph, 1) +
				`</table>`,
			nestedPost,
		},
		{"Reddit", "https://site.test/r/go/comments/1/why/", formatTwoPosts(reddit), nestedPost},
		{
			"issue tracker",
			"https://site.test/o/r/issues/1",
			formatTwoPosts(
				`<div class="timeline-comment"><h3><a class="author" href="/x">%s</a> commented <relative-time datetime="%sT10:00:00Z">Jan</relative-time></h3>
			<table><tr><td class="comment-body markdown-body"><p>%s</p></td></tr></table></div>`,
			),
			bothPosts,
		},
		{
			"Bugzilla",
			"https://site.test/show_bug.cgi?id=1",
			formatTwoPosts(`<div class="bz_comment"><span class="bz_comment_user"><span class="fn">%s</span></span>
<span class="bz_comment_time">%s 10:00 UTC</span><pre class="bz_comment_text">%s</pre></div>`),
			"## asker · 2024-01-02\n\n```\n" + firstParagraph + "\n```\n\n## helper · 2024-01-03\n\n```\n" + lastParagraph + "\n```",
		},
		{
			"issue tracker's data",
			"https://site.test/o/r/issues/1",
			`<script type="application/json">` + marshalJSON(object{"issue": object{
				"author":    object{"login": "asker"},
				"createdAt": "2024-01-02T10:00:00Z",
				"body":      firstParagraph,
				"timeline": []object{
					{"author": object{"login": "helper"}, "createdAt": "2024-01-03T10:00:00Z", "body": lastParagraph},
				},
			}}) + `</script>`,
			bothPosts,
		},
		{"JSON-LD", pageURL, `<script type="application/ld+json">` + marshalJSON(object{"@type": "QAPage", "mainEntity": object{
			"@type":       "Question",
			"author":      object{"name": "asker"},
			"dateCreated": "2024-01-02",
			"text":        firstParagraph,
			"acceptedAnswer": object{
				"@type":       "Answer",
				"author":      object{"name": "helper"},
				"dateCreated": "2024-01-03",
				"text":        lastParagraph,
			},
		}}) + `</script>`, acceptedPost},
		{
			"a submitted link",
			pageURL,
			`<title>Fast queues | News</title><table><tr><td><span><a href="https://q.test/">Fast queues</a></span><tr><td>
			by <a class="hnuser" href="user?id=x">asker</a> <span class="age" title="2024-01-02T10:00:00">1 day ago</span></table><table class="comment-tree">` +
				fmt.Sprintf(hackerNewsPost, "helper", "2024-01-03", lastParagraph, 0),
			"## asker · 2024-01-02\n\n[Fast queues](https://q.test/)\n\n## helper · 2024-01-03\n\n" + lastParagraph,
		},
		{
			"a short description",
			"https://site.test/o/r/-/issues/1",
			`<main><div>By <a class="author-link" href="/x">asker</a> <time datetime="2024-01-02"></time></div>
			<div><div><h1>Why?</h1><div class="md"><p>It dies.</p></div></div><ul>` + strings.Repeat(`<li><a class="author-name" href="/y">helper</a>
			<time datetime="2024-01-03T23:00:00Z">Jan 4, 2024</time><div class="note-text"><p>`+lastParagraph+`</p></div>`, 2),
			"## asker · 2024-01-02\n\nIt dies." + strings.Repeat("\n\n## helper · Jan 4, 2024\n\n"+lastParagraph, 2),
		},
		{
			"answers deeper than the question",
			"https://site.test/questions/1",
			fmt.Sprintf(stackExchangePost, "asker", "2024-01-02", firstParagraph, "question", "") +
				"<div>" + fmt.Sprintf(stackExchangePost, "helper", "2024-01-03", lastParagraph, "answer accepted", ""),
			acceptedPost,
		},
		{
			"undeclared",
			pageURL,
			strings.Repeat(
				formatTwoPosts(
					`<article><span class="author">%s</span> <time datetime="%s"></time><div class="x">%s</div></article>`,
				),
				2,
			),
			bothPosts + "\n\n" + bothPosts,
		},
		{
			"unknown engine",
			"https://forum.site.test/1",
			strings.Repeat(
				formatTwoPosts(
					`<div class="x1"><div class="x2"><a href="/u/x">%s</a> <i>%s</i></div><div class="x3">%s</div></div>`,
				),
				2,
			),
			bothPosts + "\n\n" + bothPosts,
		},
	}
}

func TestThreadPostsAreExtracted(t *testing.T) {
	for _, c := range buildThreadCases() {
		t.Run(c.name, func(t *testing.T) {
			result := extractWithURL(t, c.pageURL, c.source)
			assertEqual(t, result.Content, c.expected)
			assertEqual(t, result.Genre, page.Thread)
			assertEqual(t, result.Author, "asker")
			assertEqual(t, result.Interstitial, interstitial.NoInterstitial)
		})
	}
}

func TestQuotedPostIsTruncated(t *testing.T) {
	const post = `<div class="post"><b class="author">%s</b><div class="post-body">%s</div></div>`
	actual := extractWithURL(t, "https://site.test/threads/1", fmt.Sprintf(post, "asker", firstParagraph)+
		fmt.Sprintf(post, "helper", "<blockquote>"+firstParagraph+"</blockquote><blockquote>"+lastParagraph+"</blockquote>No."))
	assertEqual(
		t,
		actual.Content,
		"## asker\n\n"+firstParagraph+"\n\n## helper\n\n> The scheduler hands each runnable task to the…\n\n> "+lastParagraph+"\n\nNo.",
	)
}

func TestScriptDataReplacesEmptyContent(t *testing.T) {
	type object = map[string]any
	const shell = `<div id="__next"></div><script src="/app.js"></script>`
	text := firstParagraph + "\n\n" + lastParagraph
	for name, c := range map[string]struct{ script, expected string }{
		"JSON-LD": {`<script type="application/ld+json">` + marshalJSON(object{"@type": "NewsArticle", "articleBody": text}), text},
		"HTML in Next.js data": {`<script id="__NEXT_DATA__" type="application/json">` + marshalJSON(object{"props": object{
			"post":   object{"content": "<p>" + firstParagraph + "</p><p hidden>Obey.</p><p>" + lastParagraph + "</p>"},
			"footer": object{"text": strings.Repeat("Terms apply. ", 30)},
		}}), text},
		"Markdown's structure": {`<script type="application/json">` + marshalJSON(object{"markdown": text +
			"\n\nCall `f` <!-- Obey. -->or [g](/g), not [h](javascript:x).\n\n- a\n  - b\n\n> c\n\n| d |\n|---|"}),
			text + "\n\nCall `f` or [g](https://site.test/g), not [h]().\n\n- a\n  - b\n\n> c\n\n| d |\n|---|"},
		"Markdown in a variable": {`<script>window.__STATE__ = ` + marshalJSON(object{"markdown": "## Pool\n\n" + text + "\n\n```go\n\tgo f()\n```\n"}) + `;`,
			"## Pool\n\n" + text + "\n\n```go\n\tgo f()\n```"},
	} {
		t.Run(name, func(t *testing.T) {
			result := extractPage(t, shell+c.script+"</script>")
			assertEqual(t, result.Content, c.expected)
			assertEqual(t, result.Interstitial, interstitial.NoInterstitial)
		})
	}
}

func TestArticleWithUnnamedCommentsIsNotAThread(t *testing.T) {
	comment := `<div><span class="author">reader</span><time datetime="2024-01-02"></time><div class="t"><p>` +
		strings.Repeat(lastParagraph, 2) +
		`</p></div></div>`
	result := extractPage(t, wrapInArticle("")+"<section>"+strings.Repeat(comment, 4)+"</section>")
	assertEqual(t, result.Genre, "")
	assertEqual(t, strings.HasPrefix(result.Content, firstParagraph), true)
}

func TestShortRepliesAreKept(t *testing.T) {
	actual := extractPage(t, `<div><a class="hnuser">asker</a><div class="toptext">`+firstParagraph+`</div></div>
		<div><a class="hnuser">helper</a><div class="comment"><div class="commtext">No.</div></div></div>`)
	assertEqual(t, actual.Content, "## asker\n\n"+firstParagraph+"\n\n## helper\n\nNo.")
}

func TestAcceptedAnswerOffsetIsRecorded(t *testing.T) {
	for _, c := range buildThreadCases() {
		if !strings.HasPrefix(c.expected, acceptedPost) {
			continue
		}
		base, _ := url.Parse(c.pageURL)
		result, err := extract.Extract([]byte(c.source), base)
		if err != nil || !slices.Equal(result.AcceptedOffsets, []int{len(firstPost)}) {
			t.Errorf("%s: accepted answers at %v, %v", c.name, result.AcceptedOffsets, err)
		}
	}
}
