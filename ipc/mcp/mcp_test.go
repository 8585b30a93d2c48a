package mcp

import (
	"bufio"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"webagentd/internal/base/textutil"
	"webagentd/internal/present"
	"webagentd/ipc/api"
)

func TestReadArgumentsCoercesTypes(t *testing.T) {
	for arguments, expected := range map[string]api.SearchRequest{
		`{"query": 404, "count": " 3 ", "read": 2.0}`:                   {Query: "404", Count: 3, Read: 2},
		`{"query": "q", "count": null, "read": "", "fallback": "True"}`: {Query: "q", Fallback: true},
		`{"query": "q", "sites": "a.org, b.org"}`:                       {Query: "q", Sites: []string{"a.org", "b.org"}},
		`{"query": "q", "sites": "[\"a.org\"]", "excludeSites": ["b"]}`: {Query: "q", Sites: []string{"a.org"}, ExcludeSites: []string{"b"}},
	} {
		var got api.SearchRequest
		fields, err := newSearchTool().readArguments(json.RawMessage(arguments))
		if err != nil || (toolCall{fields: fields}).decodeRequest(&got) != nil || !reflect.DeepEqual(got, expected) {
			t.Errorf("%s returned %+v, %v", arguments, got, err)
		}
	}
	for _, invalidArgument := range []string{`"count": 1.5`, `"count": "NaN"`, `"count": 1e30`, `"fallback": "perhaps"`, `"sites": [1]`, `"timeout": 1`} {
		_, err := newSearchTool().readArguments(json.RawMessage(`{"query": "q", ` + invalidArgument + `}`))
		if api.CodeOf(err) != api.InvalidRequest {
			t.Errorf("%s returned %v", invalidArgument, err)
		}
	}
}

func TestParseQuestionsAcceptsTextAndObjects(t *testing.T) {
	withTerms := api.Question{Query: "a", Terms: []string{"b", "c d"}}
	for value, expected := range map[string][]api.Question{
		`"why?"`: {{Query: "why?"}},
		`["why?", {"query": "a", "terms": ["b", "c d"]}]`: {{Query: "why?"}, withTerms},
		`{"question": "a", "terms": "b,c d"}`:             {withTerms},
		`[{"terms": ["b"]}]`:                              nil,
		`[{"query": "a", "sites": ["b"]}]`:                nil,
	} {
		var request api.ExploreRequest
		fields, err := newExploreTool().readArguments(json.RawMessage(`{"questions": ` + value + `}`))
		if err == nil {
			err = toolCall{fields: fields}.decodeRequest(&request)
		}
		if (err == nil) != (expected != nil) || !reflect.DeepEqual(request.Questions, expected) {
			t.Errorf("questions %s returned %+v, %v", value, request.Questions, err)
		}
	}
}

func FuzzReadArguments(f *testing.F) {
	f.Add(`{"query": "q", "count": "3", "sites": "[\"a\"]", "fallback": 1}`)
	f.Fuzz(func(t *testing.T, arguments string) {
		if fields, err := newSearchTool().readArguments(json.RawMessage(arguments)); err == nil {
			if err := (toolCall{fields: fields}).decodeRequest(&api.SearchRequest{}); err != nil {
				t.Fatal(err)
			}
		}
	})
}

// newMultiByteTextGenerator returns a generator of text with runs of up to maxRun characters, of one to four bytes
// each.
func newMultiByteTextGenerator(maxRun int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) (text string) {
		for _, letter := range rapid.SliceOfN(rapid.SampledFrom([]string{"a", "я", "語", "🫖"}), 1, 4).Draw(t, "letters") {
			text += strings.Repeat(letter, rapid.IntRange(0, maxRun).Draw(t, "run"))
		}
		return text
	})
}

func TestFitPassagesKeepsContinuationHint(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := newMultiByteTextGenerator(6000).Draw(t, "page")
		title := newMultiByteTextGenerator(60).Draw(t, "title")
		text, err := truncatePassagesToLimit(nil, api.DefaultMaxChars, 1, func(maxChars int) (string, error) {
			return title + textutil.TakePrefix(page, maxChars) + "[read on]", nil
		})
		if err != nil || len(text) > maxResultBytes || !strings.HasSuffix(text, "[read on]") {
			t.Fatalf("%d bytes ending in %q, %v", len(text), text[max(len(text)-60, 0):], err)
		}
	})
}

func TestFitFindingsDropsLowestRanked(t *testing.T) {
	var reply api.ExploreReply
	for _, name := range []string{"best", "good", "weak"} {
		reply.Findings = append(reply.Findings, api.Finding{URL: name, Text: strings.Repeat("語", 1000)})
	}
	text := truncateFindingsToLimit(reply, present.FormatFindings)
	if len(text) > maxResultBytes || !strings.Contains(text, "good") || strings.Contains(text, "weak") ||
		!strings.Contains(text, "omitted") {
		t.Errorf("%d bytes: %s", len(text), text)
	}
}

func TestFitResultsKeepsEveryURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var results []api.Result
		for _, content := range rapid.SliceOfN(newMultiByteTextGenerator(500), 1, api.MaxCount).Draw(t, "snippets") {
			results = append(results, api.Result{Title: "Title", URL: "https://example.com/", Content: content})
		}
		text := truncateResultsToLimit(results, present.FormatResults)
		if len(text) > maxResultBytes || !utf8.ValidString(text) || strings.Count(text, "https://example.com/") != len(results) {
			t.Fatalf("%d bytes: %s", len(text), text)
		}
	})
}

func TestInvalidInputLinesGetParseErrors(t *testing.T) {
	const pingRequest = `{"jsonrpc":"2.0","id":1,"method":"ping"}`
	tooLong := `{"jsonrpc":"2.0","id":1,"method":"` + strings.Repeat("x", 2*api.MaxRequestBytes) + `"}`
	input := strings.Join(
		[]string{"hello", pingRequest + "\r", "", `{"id": 1}`, pingRequest + " and more", tooLong, pingRequest}, "\n")
	var replies strings.Builder
	forwardedInput, err := io.ReadAll(&stdioStream{input: bufio.NewReader(strings.NewReader(input)), output: &replies})
	if err != nil || string(forwardedInput) != pingRequest+"\n"+pingRequest+"\n" ||
		strings.Count(replies.String(), "-32700") != 4 {
		t.Errorf("forwarded %q, replied %q, %v", forwardedInput, replies.String(), err)
	}
}
