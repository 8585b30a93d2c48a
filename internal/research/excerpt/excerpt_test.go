package excerpt

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

var markdownFragments = []string{
	"# Top\n",
	"## Needle heading\n\n",
	"### 見出し\n",
	"\n",
	"\n\n",
	" ",
	"```go\n",
	"```\n",
	"~~~~\n",
	"**term**\n\n",
	"`needle()`\n",
	"- item\n",
	"1. step:\n",
	"| a | needle |\n",
	"| --- | --- |\n",
	"A sentence with a needle in it, and then some more words. ",
	"This is another one, which goes on for a while. ",
	"[link](https://example.com/a) ",
	"[x](",
	"`",
	"針は干し草の中にあります。",
	"😀",
	"=====\n",
	"> ",
	"    ",
	strings.Repeat("x", 300),
	strings.Repeat("word ", 120),
}

func generatePage(t *rapid.T) *page.Page {
	p := &page.Page{
		URL:     "https://example.com/",
		Content: strings.Join(rapid.SliceOfN(rapid.SampledFrom(markdownFragments), 0, 120).Draw(t, "pieces"), ""),
		Genre:   rapid.SampledFrom([]page.Genre{"", "", page.Verbatim}).Draw(t, "genre"),
	}
	for start := range p.Content {
		if strings.HasPrefix(p.Content[start:], "**term**") && rapid.Bool().Draw(t, "bounded") {
			p.Definitions = append(p.Definitions,
				page.Span{Start: start, End: rapid.IntRange(start, len(p.Content)).Draw(t, "end")})
		}
	}
	return p.Freeze()
}

func generateLimit(t *rapid.T) int {
	return rapid.OneOf(rapid.IntRange(1, 80), rapid.IntRange(80, 2500)).Draw(t, "limit")
}

type fatalReporter interface{ Fatalf(string, ...any) }

// mustApplyView applies view to p, and fails t unless the content is valid UTF-8 of at most limit characters.
func mustApplyView(t fatalReporter, p *page.Page, view api.View, limit int) *api.FetchReply {
	view.MaxChars = &limit
	reply, err := BuildReply(p, view, "")
	if err != nil {
		t.Fatalf("%+v: %v", view, err)
	}
	if countChars(reply.Content) > limit || !utf8.ValidString(reply.Content) || reply.TotalChars != countChars(p.Content) {
		t.Fatalf("%+v: %d characters of %d for a limit of %d:\n%s", view, countChars(reply.Content), reply.TotalChars,
			limit, reply.Content)
	}
	return reply
}

// readAllParts applies view to p at each successive nextOffset, and concatenates the contents without their notes.
func readAllParts(t fatalReporter, p *page.Page, view api.View, limit int) string {
	var text strings.Builder
	for {
		reply := mustApplyView(t, p, view, limit)
		if reply.NextOffset == 0 {
			return text.String() + reply.Content
		}
		if reply.NextOffset <= view.Offset {
			t.Fatalf("offset %d leads to %d", view.Offset, reply.NextOffset)
		}
		text.WriteString(textutil.TakePrefix(reply.Content, reply.NextOffset-view.Offset))
		view.Offset = reply.NextOffset
	}
}

func TestOffsetPartsConcatenateToPage(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if p := generatePage(t); readAllParts(t, p, api.View{}, generateLimit(t)) != p.Content {
			t.Fatalf("the parts do not add up to the page")
		}
	})
}

func checkAllViews(t fatalReporter, p *page.Page, text string, limit int) {
	for _, view := range []api.View{{}, {Query: text}, {Query: "unrelated"}, {Find: text}, {Find: strings.ToUpper(text)}, {Outline: true}} {
		mustApplyView(t, p, view, limit)
	}
	if pageStart, _, _ := ReadStart(p, "", limit); countChars(pageStart) > limit {
		t.Fatalf("the opening has %d characters for a limit of %d", countChars(pageStart), limit)
	}
}

func TestNoViewExceedsMaxChars(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		checkAllViews(t, generatePage(t),
			rapid.SampledFrom([]string{"needle", "word", "針", "sentence words"}).Draw(t, "text"), generateLimit(t))
	})
}

func FuzzViews(f *testing.F) {
	f.Add(strings.Join(markdownFragments, ""), "needle", uint16(500), uint16(30), uint16(90))
	f.Fuzz(func(t *testing.T, content, text string, limit, from, to uint16) {
		p := &page.Page{Content: textutil.Sanitize(content), Definitions: []page.Span{{Start: int(from), End: int(to)}}}
		checkAllViews(t, p.Freeze(), textutil.TakePrefix(textutil.Sanitize(text), 100), int(limit)+1)
		_, _ = BuildReply(p, api.View{Section: text}, "")
	})
}

func TestFindPaginatesThroughAllMatches(t *testing.T) {
	var content strings.Builder
	for i := range 40 {
		fmt.Fprintf(&content, "## Part %d\n\n%sThe PIN-%d. %s\n\n", i, strings.Repeat("Ünrelated text. ", i), i,
			strings.Repeat("More. ", 40-i))
	}
	p := (&page.Page{Content: content.String()}).Freeze()
	combinedContent := ""
	for view := (api.View{Find: "PIN-"}); ; {
		reply := mustApplyView(t, p, view, 1000)
		combinedContent = combinedContent + reply.Content
		view.Offset = reply.NextOffset
		if view.Offset == 0 {
			break
		}
	}
	for i := range 40 {
		if !strings.Contains(combinedContent, fmt.Sprintf("PIN-%d.", i)) ||
			!strings.Contains(combinedContent, fmt.Sprintf("[Part %d, at offset", i)) {
			t.Errorf("match %d is missing from:\n%s", i, combinedContent)
		}
	}
}

func TestFindListsVariants(t *testing.T) {
	p := &page.Page{
		Content: "Call [`Close`](https://example.com/c) on max\\_idle.\n\n" +
			strings.Repeat("Filler. ", 50) + "\n\nThen close it.",
	}
	reply := mustApplyView(t, p, api.View{Find: "Close"}, 1000)
	if !strings.Contains(reply.Content, "close it") ||
		len(reply.Caveats) > 0 {
		t.Errorf("an exact find returned %+v", reply)
	}
	reply = mustApplyView(t, p, api.View{Find: "call close on max_idle"}, 1000)
	if !strings.Contains(reply.Content, "Call [") ||
		len(reply.Caveats) != 1 {
		t.Errorf("a loose find returned %+v", reply)
	}
	log := &page.Page{Content: strings.Repeat("no error here\n\n", 100) + "ERROR in step 3"}
	if reply := mustApplyView(t, log, api.View{Find: "ERROR"}, 400); !strings.Contains(reply.Content, "step 3") ||
		len(reply.Caveats) != 1 || !strings.Contains(reply.Caveats[0], "100 more") {
		t.Errorf("a search text with many variants returned %+v", reply)
	}
	if reply := mustApplyView(t, p, api.View{Find: "a.*b"}, 1000); !strings.Contains(reply.Content, "No matches") {
		t.Errorf("a failed find returned %+v", reply)
	}
}

func TestFindInHeadingIncludesBody(t *testing.T) {
	description := "It is the lifetime of a connection" + strings.Repeat(", in seconds", 20) + "."
	p := &page.Page{Content: "## MAX_AGE\n\nDefault: 0\n\n" + description + "\n\n## PORT\n\nWhere to connect."}
	if actual := mustApplyView(t, p, api.View{Find: "MAX_AGE"}, 7000).Content; !strings.HasSuffix(actual, description) {
		t.Errorf("got %q", actual)
	}
}

func TestSectionLookup(t *testing.T) {
	const (
		clientOptions = "### Options\n\nOf the client.\n\n"
		client        = "## 1. The `Client`\n\nIt calls.\n\n" + clientOptions
		split         = "`split(sep)`\n\nDivides.\n\n"
		serverOptions = "### Options\n\nOf the server.\n\n" + split
		server        = "## Sérver<a name=\"srv\"></a>\n\n" + serverOptions
	)
	p := &page.Page{
		Content: "Intro.\n\n" + client + server + "## End",
		Anchors: []page.Anchor{{ID: "c", Offset: len("Intro.\n\n")}},
	}
	for name, expected := range map[string]string{
		"#c": client, "1. The Client": client, "the client": client, "## Options": clientOptions, "options-1": serverOptions,
		"Sérver > Options": serverOptions, "s%C3%A9rver": server, "srv": server, "split": split,
	} {
		if actual := readAllParts(t, p, api.View{Section: name}, 30); actual != expected {
			t.Errorf("section %q is %q, expected %q", name, actual, expected)
		}
	}
}

func TestTruncationDoesNotSplitCodeOrHeadings(t *testing.T) {
	intro := strings.Repeat("Some words. ", 50) + "\n\n"
	code := "```\n" + strings.Repeat("line of code\n", 200) + "```\n"
	p := &page.Page{Content: intro + "## Code\n\n" + code}
	first := mustApplyView(t, p, api.View{}, 1000)
	if first.NextOffset != len(intro) {
		t.Errorf("the first part is:\n%s", first.Content)
	}
	second := mustApplyView(t, p, api.View{Offset: first.NextOffset}, 1000)
	if !strings.Contains(second.Content, "line of code\n```\n\n[Cut at") {
		t.Errorf("the second part is:\n%s", second.Content)
	}
}

func TestHeadingIsRepeatedAfterDefinition(t *testing.T) {
	const heading, definition, after = "## Modes\n\n", "**FAST**\n\nThe gizmo skips its checks.", "\n\nEvery gizmo mode is safe."
	p := &page.Page{
		Content:     heading + definition + after + "\n\n## Other\n\n" + strings.Repeat("Some words. ", 200),
		Definitions: []page.Span{{Start: len(heading), End: len(heading + definition)}},
	}
	expected := "## Modes\n" + definition + "\n\n## Modes\n\n[…] Every gizmo mode is safe. […]"
	if actual := mustApplyView(t, p, api.View{Query: "gizmo"}, 1000).Content; actual != expected {
		t.Errorf("got:\n%s", actual)
	}
}

func BenchmarkLongPage(b *testing.B) {
	p := (&page.Page{Content: strings.Repeat(strings.Join(markdownFragments[:4], "")+strings.Repeat(markdownFragments[15]+markdownFragments[16], 8)+"\n\n", 300)}).Freeze()
	for name, view := range map[string]api.View{"cut": {}, "query": {Query: "how long does a sentence go on"}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				if _, err := BuildReply(p, view, ""); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
