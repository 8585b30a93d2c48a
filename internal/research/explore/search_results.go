package explore

import (
	"context"
	"fmt"
	"sync"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/progress"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

// computeResultChars returns the limit for each of count results, so that together they are about one fetch's size.
func computeResultChars(count int) int {
	return min(max(api.DefaultMaxChars/count, 500), 2000)
}

// ReadResults replaces the snippets of reply's first count results with passages from their pages. A result whose
// page fails or times out keeps its snippet, with a caveat.
func (w Explorer) ReadResults(ctx context.Context, query string, reply *api.SearchReply, count int) {
	count = min(count, len(reply.Results))
	if count <= 0 {
		return
	}
	ctx, cancel := withReplyMargin(ctx)
	defer cancel()
	readCtx, cancelReads := context.WithTimeout(ctx, lastReadTimeout)
	defer cancelReads()

	limit := computeResultChars(count)
	results := make([]sourceResult, count)
	var readers sync.WaitGroup
	for i, result := range reply.Results[:count] {
		readers.Go(func() {
			var err error
			results[i], err = panics.Call(
				func() (sourceResult, error) { return w.readSearchResult(readCtx, query, result.URL, limit) },
			)
			results[i].err = err
		})
	}
	readers.Wait()
	var documents []*rank.MatchedDocument
	for i, result := range results {
		if result.match != nil {
			result.match.SearchRank = i
			documents = append(documents, result.match)
		}
	}
	ranking := w.Rank(ctx, documents...)
	for i, result := range results {
		if result.err != nil {
			reply.Caveats = append(reply.Caveats,
				fmt.Sprintf("Result %d keeps its snippet: %s", i+1, errcode.AsError(result.err).Message))
			continue
		}
		reply.Results[i].Content = excerpt.FormatPassages(result.Page, ranking.FilterDocument(result.match), limit)
		reply.Results[i].Method = result.Page.Method
		reply.Caveats = append(reply.Caveats, prefixResultNumber(i, result.Caveats)...)
	}
	reply.Caveats = append(reply.Caveats, ranking.Caveats()...)
}

func (w Explorer) readSearchResult(ctx context.Context, query, pageURL string, limit int) (sourceResult, error) {
	progress.Report(ctx, "Reading %s", weburl.Redact(pageURL))
	readResult, err := w.Read(ctx, ReadRequest{URL: pageURL, Render: api.RenderAuto})
	if err == nil {
		err = checkContent(readResult)
	}
	if err != nil {
		return sourceResult{}, fmt.Errorf("its page could not be read: %s", errcode.AsError(err).Message)
	}
	return sourceResult{
		ReadResult: readResult,
		match:      excerpt.Match(readResult.Page, rank.Query{Text: weburl.Redact(query)}, limit),
	}, nil
}

// prefixResultNumber labels caveats with the number of the result at index.
func prefixResultNumber(index int, caveats []string) (labeled []string) {
	for _, caveat := range caveats {
		labeled = append(labeled, fmt.Sprintf("Result %d: %s", index+1, caveat))
	}
	return labeled
}
