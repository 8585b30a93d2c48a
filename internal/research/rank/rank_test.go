package rank

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/text/document"
)

func TestScoresPreferRareWords(t *testing.T) {
	scores := ScoreBM25("python asyncio", []string{"Python tutorial", "asyncio loops", "Python books", "gardening"})
	if scores[1] <= scores[0] || scores[0] <= 0 || scores[3] != 0 {
		t.Errorf("scores are %v", scores)
	}
}

// buildFillerSections returns the given number of sections, which share no word with the test questions.
func buildFillerSections(sections int) string {
	var text strings.Builder
	for i := range sections {
		fmt.Fprintf(&text, "## Meadow %d\n\nSheep graze near hedge %d until dusk falls over the "+
			"valley. Rain rarely bothers flock %d.\n\n", i, i, i)
	}
	return text.String()
}

func selectExcerpts(limit int, documents ...*MatchedDocument) []Excerpt {
	return Ranker{}.RankLexical(documents...).Select(limit)
}

func selectTexts(question string, limit int, contents ...string) (texts []string) {
	var documents []*MatchedDocument
	for _, content := range contents {
		documents = append(documents,
			Match(Query{Text: question}, document.Parse(&page.Page{URL: "https://example.com/a", Content: content}), limit))
	}
	for _, e := range selectExcerpts(limit, documents...) {
		texts = append(texts, e.Text)
	}
	return texts
}

func TestAnswerOutranksDistractor(t *testing.T) {
	for _, c := range []struct{ name, question, distractor, answer string }{
		{"heading", "retry policy", "## Errors\n\nA failed call is logged, and a retry may follow under some policy.", "## Retry policy\n\nThree attempts are made, a second apart, before the call gives up."},
		{"term", "--depth", "**--quiet**\n\nPrints nothing at all, whatever the depth of the history is.", "**--depth**\n\nTruncates the history to the given number of commits."},
		{"split identifier", "max idle conns", "An idle worker sleeps until the max is reached, and then exits.", "Set `MaxIdleConns` to bound how many sockets stay open for reuse."},
		{"whole identifier", "read_timeout", "After a timeout the client will read the rest of the body anyway.", "The `read_timeout` setting bounds the wait for each chunk of a body."},
		{"error text", "connection reset by peer", "A peer may reset its own counters whenever a new connection opens.", "You will see connection reset by peer when a proxy drops the socket."},
		{"operator", "what does the ?? operator do", "The `||` operator yields its right side when the left is falsy.", "The `??` operator yields its right side when the left side is null."},
		{"flag's case", "what is -S", "Use `-s` to leave out the patch and print nothing but the headers.", "Use `-S` to look for changes in the occurrences of some string."},
		{"typo", "recevie buffer", "A buffer is flushed when it is full, or when the socket closes.", "The receive buffer grows until it reaches the kernel's ceiling."},
		{"other words", "delete a folder", "Entries are removed from the cache when they have not been read.", "`rmtree` removes a directory together with everything inside it."},
		{"own word over a related one", "delete", "`rmtree` removes a directory together with everything inside it.", "`rm` deletes a file, and fails if it is not there any more."},
		{"a number", "how many retries", "The client retries whenever the server is too busy to answer it.", "The client retries up to 3 times when the server fails to answer."},
		{"Chinese", "如何设置连接超时", "日志文件默认保存在用户目录中，可以通过环境变量设置位置。", "连接超时可以在配置文件里设置，默认值是三十秒。"},
		{"Japanese", "タイムアウトを変更するには", "ログの場所を確認するには、設定ファイルを開いてください。", "接続のタイムアウトは設定ファイルで変更できます。"},
		{"Russian", "настройка таймаута", "Журнал хранится в домашнем каталоге пользователя.", "Таймауты задаются в файле настройки, по умолчанию тридцать секунд."},
	} {
		content := buildFillerSections(
			10,
		) + "## One\n\n" + c.distractor + "\n\n## Two\n\n" + c.answer + "\n\n" + buildFillerSections(
			10,
		)
		m := Match(Query{Text: c.question}, document.Parse(&page.Page{Content: content}), 2000)
		var bestExcerpt Excerpt
		for _, e := range selectExcerpts(2000, m) {
			if e.Probability > bestExcerpt.Probability {
				bestExcerpt = e
			}
		}
		if bestExcerpt.Text == "" || !strings.HasSuffix(c.answer, bestExcerpt.Text) || m.ComputeCoverage().IsUnrelated() {
			t.Errorf("%s: the best excerpt is %q, with coverage %+v", c.name, bestExcerpt.Text, m.ComputeCoverage())
		}
	}
}

func TestSelectIncludesDependentPassages(t *testing.T) {
	const (
		snippet = "Start the worker like this, from the top folder of the " +
			"project:\n\n```sh\nfrobnicate --now\n\n# then\nwait\n```"
		head = "| Name | Default |\n| --- | --- |"
		row  = "| gizmo | the first device that the kernel reports at boot time |"
		list = "The upgrade has these steps, which must be done in this order:\n\n1. Stop every " +
			"worker and wait for the queue to become empty.\n2. Copy the files."
	)
	rows := "\n" + strings.Repeat("| other | something else entirely, which takes up a whole row |\n", 12)
	content := buildFillerSections(20) + "## A\n\n" + snippet + "\n\n## B\n\n" + head + rows + row + rows +
		"\n## C\n\n" + list + "\n\n" + buildFillerSections(20)
	for question, expectedParts := range map[string][]string{"frobnicate": {snippet}, "gizmo": {head, row}, "default name": {head + "\n| other"}, "upgrade order": {list}} {
		actual := strings.Join(selectTexts(question, 1000, content), "\n")
		for _, expected := range expectedParts {
			if !strings.Contains(actual, expected) || strings.Contains(actual, "Sheep") {
				t.Errorf("%q returned:\n%s", question, actual)
			}
		}
	}
}

func TestSelectSkipsLabels(t *testing.T) {
	actual := selectTexts("gizmo", 1000, "## Gizmo\n\n**History**\n\n## Gizmo parts\n\nIt has two.")
	if !slices.Equal(actual, []string{"It has two."}) {
		t.Errorf("got %q", actual)
	}
}

func TestLongCodeIsSplitAndFenced(t *testing.T) {
	lines := strings.Repeat("total += step(1)\n", 200)
	actual := selectTexts("needle", 600, "```go\n"+lines+"needle := find()\n"+lines+"```")
	if len(actual) != 1 || !strings.HasPrefix(actual[0], "```go\n") || !strings.HasSuffix(actual[0], "\n```") ||
		!strings.Contains(actual[0], "\nneedle := find()\n") {
		t.Errorf("got %q", actual)
	}
}

func TestSourceCodeIsCutBetweenLines(t *testing.T) {
	const function = "// Close stops the pool and waits for every one of its workers. It may be " +
		"called twice.\nfunc Close() {\n\tstop()\n}"
	d := document.Parse(
		&page.Page{Content: buildFillerSections(20) + function + "\n\n" + buildFillerSections(20), Genre: page.Verbatim},
	)
	actual := selectExcerpts(1000, Match(Query{Text: "called twice"}, d, 1000))
	if len(actual) != 1 ||
		!strings.Contains(actual[0].Text, function) {
		t.Errorf("got %+v", actual)
	}
}

func TestSelectStripsOnlyCrossReferenceTargets(t *testing.T) {
	actual := selectTexts("gizmo", 1000, "A gizmo has [parts](https://example.com/parts), a "+
		"[maker](https://maker.example/) and `a[i](b/c)`.")
	if expected := []string{
		"A gizmo has parts, a [maker](https://maker.example/) and `a[i](b/c)`.",
	}; !slices.Equal(
		actual,
		expected,
	) {
		t.Errorf("got %q", actual)
	}
}

func TestSelectDropsNearDuplicates(t *testing.T) {
	const text = "The gizmo waits for %s seconds before it gives up on a peer that has stopped answering its %s."
	original := fmt.Sprintf(text, "30", "calls")
	for other, expected := range map[string]int{original: 1, fmt.Sprintf(text, "30", "requests"): 1, fmt.Sprintf(text, "60", "calls"): 2} {
		if actual := selectTexts("gizmo waits", 1000, original, other); len(actual) != expected {
			t.Errorf("beside %q: got %q", other, actual)
		}
	}
}

func TestSelectIncludesThreadAnswers(t *testing.T) {
	content := "## ann\n\nMy gizmo hangs on boot.\n\n## bob\n\nTry another cable.\n\n" + buildFillerSections(10) +
		"## cy · accepted answer\n\nFlash the firmware.\n\n" + buildFillerSections(10)
	var actual string
	for _, e := range selectExcerpts(1000, Match(Query{Text: "gizmo hangs on boot"}, document.Parse(&page.Page{Content: content, Genre: page.Thread, AcceptedOffsets: []int{strings.Index(content, "## cy")}}), 1000)) {
		actual += e.Text
	}
	if !strings.Contains(actual, "another cable") || !strings.Contains(actual, "Flash the firmware") ||
		strings.Contains(actual, "hedge 5") {
		t.Errorf("got %q", actual)
	}
}

func TestCoverageSeparatesRelatedAndUnrelatedPages(t *testing.T) {
	d := document.Parse(&page.Page{Content: buildFillerSections(5) + "## Shearing\n\nWool is cut in spring."})
	measureCoverage := func(question string) Coverage { return Match(Query{Text: question}, d, 1000).ComputeCoverage() }
	if f := measureCoverage("when is wool cut?"); f.IsWeak() {
		t.Errorf("an answered question has %+v", f)
	}
	if f := measureCoverage("wool prices"); f.IsUnrelated() || !f.IsWeak() || !slices.Equal(f.MissingWords, []string{"prices"}) {
		t.Errorf("a half-answered question has %+v", f)
	}
	if f := measureCoverage("sprint vallet"); !f.IsWeak() {
		t.Errorf("words that only look like the page's have %+v", f)
	}
	if f := measureCoverage("how to use the kubernetes ingress in spring"); !f.IsUnrelated() {
		t.Errorf("a question about something else has %+v", f)
	}
}
