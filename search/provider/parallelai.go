package provider

import (
	"context"
	"crypto/rand"
	"sync"
	"time"
)

// parallelAISpec describes Parallel's search API, or its public MCP server when there is no key.
var parallelAISpec = Spec{
	Name:            ParallelAI,
	Endpoint:        "https://api.parallel.ai/v1/search",
	KeylessEndpoint: "https://search.parallel.ai/mcp",
	KeyVariables:    []string{"PARALLEL_API_KEY"},
	IsKeyOptional:   true,
	IsOptIn:         true, // without IsOptIn, a provider that needs no key would be in every plan
	stripMarkup:     stripMarkdown,
	fetchPage:       fetchParallelAIPage,
}

// parallelAISessionID identifies this process to the keyless service, which counts its free tier per session.
var parallelAISessionID = sync.OnceValue(rand.Text)

func fetchParallelAIPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	if c.Key == "" {
		return fetchKeylessParallelAIPage(ctx, c, req)
	}
	includedDomains, excludedDomains := req.listFilterDomains()
	sourcePolicy := jsonObject{
		"include_domains": includedDomains, "exclude_domains": excludedDomains, "after_date": req.formatStartDate(time.DateOnly),
	}
	r, err := c.postJSON(ctx, headerMap{"x-api-key": c.Key}, jsonObject{
		"objective": req.Text, "search_queries": []string{req.Text}, "mode": "fast",
		"advanced_settings": jsonObject{"max_results": req.Count, "source_policy": sourcePolicy.omitEmpty()},
	})
	if err != nil {
		return resultPage{}, err
	}
	return r.parseResultsField()
}

// fetchKeylessParallelAIPage sends req to the web_search tool at c.Endpoint. The tool has no filter parameters.
func fetchKeylessParallelAIPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	r, err := c.callTool(ctx, "web_search", jsonObject{
		"objective": req.Text, "search_queries": []string{req.Text}, "session_id": parallelAISessionID(),
	})
	if err != nil {
		return resultPage{}, err
	}
	results, err := r.parseResultsField()
	if req.Freshness != "" {
		results.caveats = append(results.caveats, "freshness was not applied: parallel-ai supports it only with a key")
	}
	return results, err
}
