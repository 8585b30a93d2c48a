package mcp

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// maxResultBytes is the default size limit of a result. VS Code replaces a result above 8 KB with a file path.
const maxResultBytes = 7900

// maxResultChars is the upper bound of maxChars. It approximates Claude Code's limit of 25,000 tokens.
const maxResultChars = 100_000

const (
	minSnippetChars = 60
	// guaranteedFitChars is a character count that fits maxResultBytes with the title and caveats, at four bytes per
	// character.
	guaranteedFitChars = 1500
)

// truncatePassagesToLimit calls sendRequest with requestedChars, or if that is nil with the largest size up to maxChars
// that fits 1/partCount of a result. The daemon counts characters and clients count bytes, so an oversized text is
// requested again with a lower limit: only the daemon can truncate at a block boundary and compute the next offset.
func truncatePassagesToLimit(
	requestedChars *int,
	maxChars, partCount int,
	sendRequest func(maxChars int) (string, error),
) (string, error) {
	if requestedChars != nil {
		return sendRequest(min(cmp.Or(*requestedChars, maxResultChars), maxResultChars/partCount))
	}
	maxBytes := (maxResultBytes - computeHeaderBytes(partCount)) / partCount
	minChars := guaranteedFitChars / partCount
	maxChars /= partCount
	text, err := sendRequest(maxChars)
	// The first two retries extrapolate from the last text's bytes per character, and the third uses minChars.
	for _, targetBytes := range []int{maxBytes - 300, maxBytes - 1000, 0} {
		if err != nil || len(text) <= maxBytes || maxChars <= minChars {
			break
		}
		usedChars := min(maxChars, utf8.RuneCountInString(text))
		maxChars = max(usedChars*targetBytes/len(text), minChars)
		shorterText, err := sendRequest(maxChars)
		if err != nil {
			break
		}
		text = shorterText
	}
	return truncateResult(text, maxBytes), err
}

// estimateExploreChars returns the default maxChars for request. It assumes that the findings have the question's bytes
// per character, and reserves space for citations and caveats.
func estimateExploreChars(request api.ExploreRequest) int {
	const bytesPerQuestion = 250 // the size of a question's heading, citation and section list
	findingBytes := 6400 - bytesPerQuestion*len(request.Questions[:min(len(request.Questions), api.MaxQuestions)])
	query := request.Query
	for _, question := range request.Questions {
		query += question.Query
	}
	return findingBytes * max(utf8.RuneCountInString(query), 1) / max(len(query), 1)
}

// truncateFindingsToLimit returns render's text for reply. Until that fits maxResultBytes, it removes the last entries of
// reply.More, and then the lowest-ranked findings, except one. It does not repeat the request, whose reads may be slow.
func truncateFindingsToLimit(reply api.ExploreReply, render func(*api.ExploreReply) string) string {
	text := render(&reply)
	const minMoreCount = 3
	for len(text) > maxResultBytes && len(reply.More) > minMoreCount {
		reply.More = reply.More[:len(reply.More)-1]
		text = render(&reply)
	}
	reply.Caveats = append(slices.Clip(reply.Caveats),
		"Lower-ranked findings were omitted to fit 8 KB; set maxChars to get them.")
	for len(text) > maxResultBytes && len(reply.Findings) > 1 {
		lowestIndex := findLowestRankedFinding(reply.Findings)
		reply.Findings = slices.Concat(reply.Findings[:lowestIndex], reply.Findings[lowestIndex+1:])
		text = render(&reply)
	}
	return text
}

// findLowestRankedFinding returns the index of the last finding of the question that has the most findings.
func findLowestRankedFinding(findings []api.Finding) (lowestIndex int) {
	countByQuestion := map[int]int{}
	maxCount := 0
	for i, finding := range findings {
		question := *cmp.Or(finding.Question, new(0))
		countByQuestion[question]++
		if countByQuestion[question] >= maxCount {
			lowestIndex = i
			maxCount = countByQuestion[question]
		}
	}
	return lowestIndex
}

// truncateResultsToLimit truncates the longest snippets of results until render's text fits maxResultBytes.
func truncateResultsToLimit(results []api.Result, render func([]api.Result) string) string {
	renderShortened := func(maxChars int) string {
		shortResults := slices.Clone(results)
		for i := range shortResults {
			shortResults[i].Content = textutil.Truncate(shortResults[i].Content, maxChars)
		}
		return render(shortResults)
	}
	if text := render(results); len(text) <= maxResultBytes {
		return text
	}
	overflowChars := sort.Search(maxResultBytes,
		func(maxChars int) bool { return len(renderShortened(maxChars)) > maxResultBytes })
	return truncateResult(renderShortened(max(overflowChars-1, minSnippetChars)), maxResultBytes)
}

// truncateResult truncates text to maxBytes. It is the fallback for text that cannot be requested shorter, such as long
// URLs.
func truncateResult(text string, maxBytes int) string {
	const truncationNote = "\n[Cut here to fit 8 KB. Ask for less at a time.]"
	if len(text) <= maxBytes {
		return text
	}
	return strings.ToValidUTF8(text[:maxBytes-len(truncationNote)], "") + truncationNote
}
