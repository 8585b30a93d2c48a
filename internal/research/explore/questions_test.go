package explore

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"webagentd/ipc/api"
)

func TestSplitQuestionList(t *testing.T) {
	for query, expected := range map[string][]string{
		"1. What is A? 2. What is B?":                            {"What is A?", "What is B?"},
		"Two questions about Gizmo 2:\n1) Is A on?\n2) Why B":    {"Gizmo 2 Is A on?", "Gizmo 2 Why B"},
		"Gizmo: (1) default port (2) log format":                 {"Gizmo default port", "Gizmo log format"},
		"About https://a.example/about\n1. Is it free?\n2. Who?": {"https://a.example/about Is it free?", "https://a.example/about Who?"},
		"- How do I start?\n- How do I stop?":                    {"How do I start?", "How do I stop?"},
		"Steps to reproduce: 1. run gizmo 2. press enter":        nil,
		"1. Install it\n2. Run it\n3. It crashes. Why?":          nil,
		"Why does it hang?\n1. start the server\n2. send a line": nil,
		"It exits with code 1. Why? And with 2. What then?":      nil,
		"What changed from 1.2 to 2.0? Is it faster?":            nil,
		"I use:\n- gizmo\n- widget":                              nil,
	} {
		if expected == nil {
			expected = []string{query}
		}
		if actual := splitQuestionList(query); !slices.Equal(actual, expected) {
			t.Errorf("splitQuestionList(%q) = %q, expected %q", query, actual, expected)
		}
	}
}

func FuzzListQuestions(f *testing.F) {
	f.Add("About x: 1. What is a? Q2: why b\n- c", "--flag")
	f.Fuzz(func(t *testing.T, query, term string) {
		questions, _, err := listQuestions(api.ExploreRequest{Query: query, Terms: []string{term}})
		if err == nil && (len(questions) == 0 || len(questions) > api.MaxQuestions) {
			t.Errorf("%q has %d questions", query, len(questions))
		}
	})
}

func TestQuestionsShareReadsAndLimit(t *testing.T) {
	topics := []string{"cache", "socket", "journal", "quota"}
	var manual strings.Builder
	var questions []api.Question
	for _, topic := range topics {
		fmt.Fprintf(&manual, "## Reset the %s\n\nTo reset the %[1]s, run the wipe command twice. %s\n\n", topic, unrelatedText)
		questions = append(questions, api.Question{Query: "reset the " + topic})
	}
	rapid.Check(t, func(r *rapid.T) {
		limit := rapid.IntRange(1, 900).Draw(r, "limit")
		explorer := &fakeWeb{searches: [][]fakePage{{{url: "https://a.example/", content: manual.String()}}}}
		reply, _ := explorer.sendRequest(t, api.ExploreRequest{Questions: questions, MaxChars: &limit}, time.Minute)
		size := 0
		answeredIndexes := map[int]bool{}
		for _, f := range reply.Findings {
			size += utf8.RuneCountInString(f.Text)
			answeredIndexes[*f.Question] = answeredIndexes[*f.Question] ||
				strings.Contains(f.Text, "reset the "+topics[*f.Question])
		}
		if size > limit || len(explorer.filterLog("never")) != 1 || len(reply.Trace.Reads) != 1 {
			r.Fatalf("%d characters, after the requests %q", size, explorer.log)
		}
		for i := range topics {
			if limit >= 200 && !answeredIndexes[i] {
				r.Fatalf("question %d has no answer in %+v", i, reply.Findings)
			}
		}
	})
}

func TestQuestionIsSearchedWithoutTermsOnlyWhenEvidenceIsWeak(t *testing.T) {
	request := api.ExploreRequest{Query: testQuestion, Terms: []string{"keyring", "--roll-keys"}}
	manual := "## Rotate the gizmo signing key\n\n" + testAnswer + "\n\n## keyring\n\nRotates the gizmo signing key."
	explorer := &fakeWeb{searches: [][]fakePage{{{url: "https://a.example/", content: manual}}}}
	reply, _ := explorer.sendRequest(t, request, time.Minute)
	assertCaveatsContain(t, reply, `contains these terms: "--roll-keys".`)

	manual = "## Rotate the gizmo signing key\n\nTo rotate the gizmo signing key, run `keyring --roll-keys`.\n\n" +
		"## keyring --roll-keys\n\nRotates the gizmo signing key."
	explorer = &fakeWeb{searches: [][]fakePage{{{url: "https://a.example/", content: manual}}}}
	explorer.sendRequest(t, request, time.Minute)
	if searches := explorer.filterLog("search"); len(searches) != 1 {
		t.Errorf("with the answer in the first results, the searches were %q", searches)
	}

	explorer = &fakeWeb{
		searches: [][]fakePage{buildUnrelatedPages("a.example", 10), {{url: "https://b.example/", content: manual}}},
	}
	reply, elapsed := explorer.sendRequest(t, request, time.Minute)
	expected := []string{"search rotate gizmo signing key keyring roll-keys", "search " + testQuestion}
	if reply.Evidence != api.EvidenceGood || !slices.Equal(explorer.filterLog("search"), expected) ||
		elapsed != 2*(searchDelay+pageDelay) {
		t.Errorf("the requests %q took %v", explorer.log, elapsed)
	}
}

func TestIrrelevantTermsDoNotReplaceTheQuestionsResults(t *testing.T) {
	otherSubject := "## Gizmo key\n\nTo rotate the gizmo signing key, ask your administrator.\n\n" +
		strings.Repeat(unrelatedText+"\n\n", 20) + "## max_upload_size\n\nThe `max_upload_size` option limits uploads."
	explorer := &fakeWeb{searches: [][]fakePage{
		{{url: "https://a.example/", content: otherSubject}},
		{{url: "https://b.example/", content: "## Rotate the gizmo signing key\n\n" + testAnswer}},
	}}
	reply, _ := explorer.sendRequest(t, api.ExploreRequest{Query: testQuestion, Terms: []string{"max_upload_size"}}, time.Minute)
	if len(reply.Findings) == 0 || !strings.Contains(reply.Findings[0].Text, testAnswer) {
		t.Errorf("the requests %q returned %+v", explorer.log, reply.Findings)
	}
}

func TestMissingPartOfQuestionIsSearched(t *testing.T) {
	manual := "## Rotate the gizmo signing key\n\nTo rotate the gizmo signing key, run `keyring`. It expires.\n\n" +
		"## keyring\n\nRotates the gizmo signing key when it expires."
	explorer := &fakeWeb{searches: [][]fakePage{
		{{url: "https://a.example/", content: manual}},
		{{url: "https://b.example/", content: "## key_lifetime\n\nThe default is 90 days."}},
	}}
	request := api.ExploreRequest{
		Query: "How do I rotate the gizmo signing key, and when does it expire?", Terms: []string{"keyring", "key_lifetime"},
	}
	reply, _ := explorer.sendRequest(t, request, time.Minute)
	if !slices.ContainsFunc(reply.Findings, func(f api.Finding) bool { return strings.Contains(f.Text, "90 days") }) {
		t.Errorf("the requests %q returned %+v", explorer.log, reply.Findings)
	}
}

func TestTermsAloneAreNotGoodEvidence(t *testing.T) {
	explorer := &fakeWeb{searches: [][]fakePage{{{url: "https://a.example/", content: "## keyring command\n\n" + testAnswer}}}}
	reply, _ := explorer.sendRequest(t, api.ExploreRequest{Query: "muzzle chatty daemons", Terms: []string{"keyring command"}},
		time.Minute)
	if reply.Evidence != api.EvidenceThin {
		t.Errorf("got %+v", reply)
	}
}

func TestTermsSendNoLinkOrSecretToSearch(t *testing.T) {
	explorer := &fakeWeb{searches: [][]fakePage{nil}}
	terms := []string{"https://wiki.example/SEKRET", "wiki.acme.com/SEKRET", "postgres://admin:SEKRET@db/app"}
	explorer.sendRequest(t, api.ExploreRequest{Query: testQuestion, Terms: terms}, time.Minute)
	if log := strings.Join(explorer.log, "\n"); strings.Contains(log, "SEKRET") || !strings.Contains(log, "postgres") {
		t.Errorf("the requests were %q", explorer.log)
	}
}
