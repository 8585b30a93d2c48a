package explore

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/internal/present"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

const (
	testQuestion  = "How do I rotate the gizmo signing key?"
	testAnswer    = "To rotate the gizmo signing key, run the keyring command and restart each node."
	unrelatedText = "Sheep graze near the hedge until dusk falls over the valley."

	searchDelay = 300 * time.Millisecond
	pageDelay   = 200 * time.Millisecond
)

// A fakePage is one page of a fakeWeb. Its delay is in synctest's virtual time.
type fakePage struct {
	url, content string
	delay        time.Duration // the response delay; 0 means pageDelay
	err          error
	needsBrowser bool // content is returned only when rendered
}

type fakeWeb struct {
	searches     [][]fakePage // the results of each search, in order
	links        []fakePage
	ranker       rank.Ranker
	blockedHosts BlockedHosts

	mu  sync.Mutex
	log []string
}

func (f *fakeWeb) logf(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.log = append(f.log, fmt.Sprintf(format, args...))
}

func sleep(ctx context.Context, delay time.Duration) error {
	select {
	case <-time.After(delay):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// explore sends query with timeout, and returns the reply and the elapsed time.
func (f *fakeWeb) explore(t *testing.T, query string, timeout time.Duration) (*api.ExploreReply, time.Duration) {
	t.Helper()
	return f.sendRequest(t, api.ExploreRequest{Query: query}, timeout)
}

func (f *fakeWeb) sendRequest(
	t *testing.T, request api.ExploreRequest, timeout time.Duration,
) (reply *api.ExploreReply, elapsed time.Duration) {
	t.Helper()
	var searchCount atomic.Int64
	explorer := Explorer{
		BlockedHosts: &f.blockedHosts,
		Ranker:       f.ranker,
		Read:         f.readPage,
		Search: func(ctx context.Context, request api.SearchRequest) (*api.SearchReply, error) {
			f.logf("search %s", request.Query)
			searchReply := &api.SearchReply{}
			for _, s := range f.searches[min(int(searchCount.Add(1))-1, len(f.searches)-1)] {
				searchReply.Results = append(searchReply.Results, api.Result{URL: s.url, Content: s.content})
			}
			return searchReply, sleep(ctx, searchDelay)
		},
	}
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), timeout)
		defer cancel()
		start := time.Now()
		var err error
		if reply, err = explorer.Explore(ctx, request); err != nil {
			t.Fatal(err)
		}
		elapsed = time.Since(start)
	})
	return reply, elapsed
}

func (f *fakeWeb) readPage(ctx context.Context, request ReadRequest) (ReadResult, error) {
	url := weburl.StripSection(request.URL)
	render := request.Render
	_, fragment, _ := strings.Cut(request.URL[len(url):], "#")
	f.logf("%s %s", render, url)
	pages := slices.Concat(append(slices.Clip(f.searches), f.links)...)
	s := pages[slices.IndexFunc(pages, func(s fakePage) bool { return s.url == url })]
	if err := sleep(ctx, max(s.delay, pageDelay)); err != nil {
		return ReadResult{}, err
	}
	if s.needsBrowser && render == api.RenderNever {
		return ReadResult{Page: &page.Page{URL: url, Content: "Loading"}, NeedsBrowser: true}, nil
	}
	return ReadResult{Page: &page.Page{URL: url, Content: s.content, Genre: page.InferGenre(url)}, Fragment: fragment}, s.err
}

func (f *fakeWeb) filterLog(prefix string) []string {
	return slices.DeleteFunc(slices.Clone(f.log), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func buildUnrelatedPages(host string, count int) (sites []fakePage) {
	for i := range count {
		sites = append(sites, fakePage{url: fmt.Sprintf("https://%s/%d", host, i), content: unrelatedText})
	}
	return sites
}

func assertFirstFinding(t *testing.T, reply *api.ExploreReply, url string) {
	t.Helper()
	if len(reply.Findings) == 0 || reply.Findings[0].Text != testAnswer || reply.Findings[0].URL != url {
		t.Errorf("expected the answer from %s first, got %+v", url, reply)
	}
}

func assertCaveatsContain(t *testing.T, reply *api.ExploreReply, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(strings.Join(reply.Caveats, "\n"), part) {
			t.Errorf("expected %q in %q", part, reply.Caveats)
		}
	}
}

func TestGoodEvidenceNeedsOneRound(t *testing.T) {
	explorer := &fakeWeb{
		searches: [][]fakePage{
			append(buildUnrelatedPages("a.example", 9), fakePage{url: "https://b.example/", content: testAnswer}),
		},
	}
	reply, elapsed := explorer.explore(t, testQuestion, time.Minute)
	assertFirstFinding(t, reply, "https://b.example/")
	if elapsed != searchDelay+pageDelay || len(reply.Sources) != 1 || len(explorer.filterLog("never")) != maxPendingPerHost+1 {
		t.Errorf("took %v for %q, with sources %+v", elapsed, explorer.log, reply.Sources)
	}
}

func TestSlowAndFailedPagesAreSkipped(t *testing.T) {
	reply, elapsed := (&fakeWeb{searches: [][]fakePage{{
		{url: "https://slow.example/", delay: time.Hour},
		{url: "https://wall.example/", err: errcode.Errorf(errcode.Blocked, "a wall")},
		{url: "https://forum.example/t/key/12", err: errcode.Errorf(errcode.HTTPStatus, "status 500")},
		{url: "https://gone.example/", content: "# 404 Not Found\n\nNo page about how to rotate the gizmo signing key."},
		{url: "https://good.example/", content: testAnswer},
	}}}).explore(t, testQuestion, time.Minute)
	assertFirstFinding(t, reply, "https://good.example/")
	assertCaveatsContain(t, reply, "https://slow.example/ (it was too slow)", "bot check", "thread could not be read",
		"error page")
	if elapsed != searchDelay+pageDelay+minGracePeriod || len(reply.Sources) != 1 {
		t.Errorf("took %v, with sources %+v", elapsed, reply.Sources)
	}
}

func TestOnlyResultHasNoReadTimeout(t *testing.T) {
	explorer := &fakeWeb{searches: [][]fakePage{{{url: "https://slow.example/", content: testAnswer, delay: 20 * time.Second}}}}
	reply, _ := explorer.explore(t, testQuestion, time.Minute)
	assertFirstFinding(t, reply, "https://slow.example/")
}

func TestDeadlineReturnsPartialReply(t *testing.T) {
	explorer := &fakeWeb{
		searches: [][]fakePage{
			{{url: "https://slow.example/", delay: time.Hour}, {url: "https://thin.example/", content: "Every gizmo has a key."}},
		},
	}
	reply, elapsed := explorer.explore(t, testQuestion, 2*time.Second)
	assertCaveatsContain(t, reply, "deadline", "thin")
	if text := present.FormatFindings(reply); !strings.HasPrefix(text, "The evidence is thin") {
		t.Errorf("a model gets %q", text)
	}
	if elapsed >= 2*time.Second || len(reply.Findings) != 1 {
		t.Errorf("took %v for %+v", elapsed, reply.Findings)
	}
}

func TestWeakEvidenceIsSearchedAgainWithoutRereading(t *testing.T) {
	explorer := &fakeWeb{searches: [][]fakePage{
		buildUnrelatedPages("a.example", 1),
		{{url: "http://www.a.example/0/?utm_source=x#top"}, {url: "https://b.example/", content: testAnswer}},
	}}
	reply, _ := explorer.explore(t, testQuestion, time.Minute)
	assertFirstFinding(t, reply, "https://b.example/")
	expected := []string{
		"search " + testQuestion,
		"never https://a.example/0",
		"search rotate gizmo signing key",
		"never https://b.example/",
	}
	if !slices.Equal(explorer.log, expected) {
		t.Errorf("the requests were %q", explorer.log)
	}
}

func TestFullPageOfWeakResultsIsSearchedAgain(t *testing.T) {
	const query = "rotate gizmo signing key offline"
	weakMatch := fakePage{url: "https://b.example/", content: "The gizmo has a signing key."}
	weights := *rank.DefaultWeights()
	weights.Lexical.Confidence = []float64{
		math.Log((nameStopThreshold + stopThreshold) / (2 - nameStopThreshold - stopThreshold)),
	}
	webWithName := &fakeWeb{
		searches: [][]fakePage{append(buildUnrelatedPages("a.example", searchResultCount-1), weakMatch)},
		ranker:   rank.Ranker{Weights: &weights},
	}
	webWithName.explore(t, "rotate Gizmo signing key offline", time.Minute)
	if len(webWithName.filterLog("search")) != 1 {
		t.Errorf("for a name the requests were %q", webWithName.filterLog("search"))
	}
	for unrelatedCount, expected := range map[int]int{searchResultCount - 1: 2, 3: 1} {
		explorer := &fakeWeb{
			searches: [][]fakePage{append(buildUnrelatedPages("a.example", unrelatedCount), weakMatch)},
			ranker:   rank.Ranker{Weights: &weights},
		}
		explorer.explore(t, "How do I "+query, time.Minute)
		if len(explorer.filterLog("search")) != expected {
			t.Errorf("with %d results the requests were %q", unrelatedCount+1, explorer.filterLog("search"))
		}
	}
}

func TestCommonWordsAloneAreNoEvidence(t *testing.T) {
	manual := strings.Repeat(unrelatedText+"\n\n", 400) +
		"Configure the proxy here.\n\n## Certificates\n\nEach certificate is a file."
	explorer := &fakeWeb{searches: [][]fakePage{{{url: "https://a.example/", content: manual}}}}
	reply, _ := explorer.explore(t, "configure a kubernetes ingress certificate", time.Minute)
	assertCaveatsContain(t, reply, "no usable evidence", "mentions: kubernetes, ingress.")
	if len(reply.Findings) > 0 {
		t.Errorf("the findings are %+v", reply.Findings)
	}
}

func TestResearchIsBounded(t *testing.T) {
	explorer := &fakeWeb{
		searches: [][]fakePage{
			buildUnrelatedPages("a.example", 10),
			buildUnrelatedPages("b.example", 10),
			buildUnrelatedPages("c.example", 10),
		},
	}
	reply, _ := explorer.explore(t, testQuestion, time.Minute)
	assertCaveatsContain(t, reply, "no usable evidence")
	if len(reply.Findings)+len(reply.Sources) > 0 || len(explorer.filterLog("search")) != 3 ||
		len(explorer.filterLog("never")) != maxResultReads {
		t.Errorf("the requests were %q for %+v", explorer.log, reply)
	}
}

func TestOnlyRelevantPagesAreRendered(t *testing.T) {
	unrelatedApp := fakePage{url: "https://idle.example/", content: unrelatedText, needsBrowser: true}
	relevantApp := fakePage{url: "https://app.example/", content: testAnswer, needsBrowser: true}
	explorer := &fakeWeb{searches: [][]fakePage{{unrelatedApp, relevantApp}}}
	reply, _ := explorer.explore(t, testQuestion, time.Minute)
	assertFirstFinding(t, reply, relevantApp.url)
	if actual := explorer.filterLog("always"); !slices.Equal(actual, []string{"always " + relevantApp.url}) {
		t.Errorf("the rendered URLs are %q", actual)
	}

	explorer = &fakeWeb{searches: [][]fakePage{{{url: "https://plain.example/", content: testAnswer}, relevantApp}}}
	explorer.explore(t, testQuestion, time.Minute)
	if len(explorer.filterLog("always")) > 0 {
		t.Errorf("with the answer in hand the requests were %q", explorer.log)
	}
}

func TestQuestionTypeSelectsGenre(t *testing.T) {
	const docs, thread = "https://one.example/docs/keys", "https://two.example/questions/42/keys"
	for query, expected := range map[string]string{
		testQuestion: docs, "has anyone had to rotate the gizmo signing key?": thread, "error: cannot rotate gizmo signing key": thread,
	} {
		sites := []fakePage{{url: thread, content: testAnswer}, {url: docs, content: testAnswer}}
		if expected == thread {
			slices.Reverse(sites)
		}
		reply, _ := (&fakeWeb{searches: [][]fakePage{sites}}).explore(t, query, time.Minute)
		assertFirstFinding(t, reply, expected)
		if expected == thread {
			assertCaveatsContain(t, reply, "Only community sources")
		}
	}
}

func TestParseQuestionExtractsLinks(t *testing.T) {
	for _, c := range []struct {
		query, links  string
		isReadRequest bool
	}{
		{"https://a.example/x?id=1&utm_source=mail#top", "https://a.example/x?id=1#top", true},
		{"Please summarise <https://a.example/x>, and www.b.example.", "https://a.example/x www.b.example", true},
		{"what does this page say? (https://a.example/Go_(game))", "https://a.example/Go_(game)", true},
		{"What does [the guide](https://a.example/) say about keys? See https://a.example", "https://a.example/", false},
		{"read a file", "", false},
	} {
		q := parsePublicQuestion(c.query)
		if strings.Join(q.links, " ") != c.links || q.isReadRequest != c.isReadRequest ||
			strings.Contains(q.Text, "example") {
			t.Errorf("%q is read as %+v", c.query, q)
		}
	}
}

func TestQuestionLinkIsReadFirstAndCited(t *testing.T) {
	link := fakePage{url: "https://blog.example/post", content: unrelatedText}
	explorer := &fakeWeb{
		links:    []fakePage{link},
		searches: [][]fakePage{{link, {url: "https://b.example/", content: testAnswer}}},
	}
	reply, _ := explorer.explore(t, testQuestion+" "+link.url+"?utm_medium=chat", time.Minute)
	assertFirstFinding(t, reply, "https://b.example/")
	assertCaveatsContain(t, reply, "its opening is given")
	expected := []string{"auto " + link.url, "search " + testQuestion, "never https://b.example/"}
	if !slices.Equal(explorer.log, expected) || len(reply.Findings) != 2 || reply.Findings[1].Text != unrelatedText {
		t.Errorf("the requests were %q for %+v", explorer.log, reply.Findings)
	}
}
