package explore

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

// buildReply merges answers, one for each of questions. If isIndexed, each finding has its question's index.
func buildReply(questions []api.Question, answers []questionAnswer, isIndexed bool) *api.ExploreReply {
	warnings := mergeCaveats(answers, (*questionAnswer).listWarnings)
	caveats := slices.Concat(warnings, mergeCaveats(answers, (*questionAnswer).listOtherCaveats))
	reply := &api.ExploreReply{Evidence: answers[0].evidence, Caveats: caveats, WarningCount: len(warnings)}
	var results []*researchResult
	for i, a := range answers {
		var index *int
		if isIndexed {
			index = new(i)
			reply.Questions = append(reply.Questions,
				api.QuestionResult{Query: redactLine(questions[i].Query), Evidence: a.evidence})
		}
		if a.evidence != reply.Evidence {
			reply.Evidence = api.EvidenceThin
		}
		for _, f := range a.findings {
			f.Question = index
			reply.Findings = append(reply.Findings, f.Finding)
			cited := api.Source{URL: f.source.finalURL(), Title: f.Title, Method: f.Method}
			reply.Sources = sliceutil.AppendUnique(reply.Sources, cited)
		}
		for _, link := range a.moreSections {
			link.Question = index
			reply.More = append(reply.More, link)
		}
		reply.Trace.Queries = append(reply.Trace.Queries, a.trace.Queries...)
		reply.Trace.Attempts = append(reply.Trace.Attempts, a.trace.Attempts...)
		results = append(results, a.researchResult)
	}
	for _, s := range listDistinctSources(results) {
		reply.Trace.Reads = append(reply.Trace.Reads, s.buildTraceEntry())
	}
	return reply
}

func redactLine(query string) string { return textutil.SanitizeLine(weburl.Redact(query)) }

// mergeCaveats returns the distinct results of listCaveats for answers. A caveat that does not apply to all answers gets
// its questions' numbers.
func mergeCaveats(answers []questionAnswer, listCaveats func(*questionAnswer) []string) (merged []string) {
	var distinctCaveats []string
	numbers := map[string][]string{}
	for i := range answers {
		number := strconv.Itoa(i + 1)
		for _, caveat := range listCaveats(&answers[i]) {
			caveat = redactLine(caveat)
			if numbers[caveat] == nil {
				distinctCaveats = append(distinctCaveats, caveat)
			}
			numbers[caveat] = sliceutil.AppendUnique(numbers[caveat], number)
		}
	}
	for _, caveat := range distinctCaveats {
		if len(numbers[caveat]) < len(answers) {
			caveat = fmt.Sprintf("Question %s: %s", strings.Join(numbers[caveat], ", "), caveat)
		}
		merged = append(merged, caveat)
	}
	return merged
}
