package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestTermsFindParaphrasedAnswer(t *testing.T) {
	t.Parallel()
	const paraphrase = "swap out the credential"
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	for _, command := range [][]string{{"explore"}, {"fetch", r.manualURL, "--query"}, {"recall"}} {
		command = append(command, paraphrase)
		assertContainsNone(t, r.MustRun(command...), exploreAnswer)
		assertContainsAll(t, r.MustRun(append(command, "--term", "keyring roll", "--term", "rekey_all")...),
			exploreAnswer, `these terms: "rekey_all".`)
	}
	assertContainsAll(t, r.MustRun("explore", exploreQuestion, "--term", "Chapter", "--term", "Thanks for reading"),
		exploreAnswer)

	testkit.MustFail(r.Home, api.Fetch, api.FetchRequest{URL: r.manualURL, View: api.View{Terms: []string{"a"}}},
		api.InvalidRequest)
	testkit.MustFail(r.Home, api.Explore, api.ExploreRequest{Query: "a", Terms: make([]string, api.MaxTerms+1)},
		api.InvalidRequest)
}

func TestExploreAnswersSeveralQuestions(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	status, body := r.SendRaw(http.MethodPost, "/v1/explore", fmt.Sprintf(
		`{"questions": [%q, {"query": "do nodes trust each other", "terms": ["Nodes"]}, "kubernetes ingress"]}`,
		exploreQuestion))
	assertContainsInOrder(t, fmt.Sprint(status, body), "200", `"evidence":"thin"`, "keyring command", `"question":0`,
		"Nodes trust", `"question":1`, `"evidence":"good"`, `"query":"kubernetes ingress","evidence":"none"`,
		"Question 3: There is no usable evidence")

	numberedOutput := r.MustRun("explore", "1. "+exploreQuestion+" 2. Do nodes trust each other?")
	assertContainsInOrder(t, numberedOutput, "[Question 1, evidence good]", exploreAnswer, "[Question 2, ",
		"[1] > Security (#security)", "Nodes trust")
	assertContainsAll(t, r.MustRun("explore", "--question", exploreQuestion, "--question", "nodes trust"),
		exploreAnswer, "Nodes trust")

	for body, expected := range map[string]string{
		`{"query": "a", "questions": ["b"]}`:                    "cannot both be set",
		`{"questions": ["a", " "]}`:                             "questions[1] is empty",
		`{"questions": [{"question": "a"}]}`:                    "unknown field",
		`{"questions": [3]}`:                                    "not number",
		`{"questions": [` + strings.Repeat(`"a",`, 8) + `"a"]}`: "the limit is 8",
	} {
		status, reply := r.SendRaw(http.MethodPost, "/v1/explore", body)
		assertContainsAll(t, fmt.Sprint(status, reply), "400", expected)
	}
}

func TestExploreReportsWhatItOmits(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t, `{"ranking": {"model": "off"}}`)
	guide := "## Breaking changes\n\n"
	for i := range 20 {
		guide += fmt.Sprintf("### Option %d\n\nThe option number %d now takes an object in place of a list of names.\n\n", i, i)
	}
	guide += "## Flags\n\n" +
		strings.Repeat("- This flag is one of very many that nobody has any reason to set in a new deployment.\n", 50) +
		"- The verbose flag prints every request, and so it should stay off where passwords are sent.\n"
	r.setResults(r.site.handle("/guide.md", newResponseHandler(http.StatusOK, guide, "Content-Type", "text/markdown")))

	reply := testkit.MustCall(r.Home, api.Explore,
		api.ExploreRequest{Query: "What are the breaking changes?", MaxChars: new(1000)})
	assertContainsAll(t, strings.Join(reply.Caveats, "\n"), fmt.Sprintf("%d of its 20 parts", 20-len(reply.Findings)))
	if len(reply.More) != 10 {
		t.Fatalf("more is %+v", reply.More)
	}
	nextRequest := api.FetchRequest{URL: reply.More[0].URL, View: api.View{Section: reply.More[0].Section}}
	assertContainsAll(t, testkit.MustCall(r.Home, api.Fetch, nextRequest).Content,
		fmt.Sprintf("option number %d ", len(reply.Findings)))

	assertContainsInOrder(t, r.MustRun("explore", "what does the verbose flag print with log_level?"),
		`do not contain: "log_level".`, "prints every request", " list items left out]", "More to fetch:", `"Flags"`)
}
