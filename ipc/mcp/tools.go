package mcp

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"webagentd/internal/present"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// listTools returns the tool definitions. They are sent with every model request, so the encoded list is limited to
// 7,000 bytes.
func listTools() []toolDefinition {
	return []toolDefinition{newExploreTool(), newSearchTool(), newFetchTool(), newRecallTool(), newIndexTool(), newActTool()}
}

func newExploreTool() toolDefinition {
	return toolDefinition{
		name: "web_explore",
		description: "Research a question on the web: searches, reads the best pages, and returns the passages that answer, " +
			"word for word, with URLs and caveats. Start here for documentation, errors and current facts. " +
			"Links in the question are read first. If the answer is thin, try other terms, or fetch a section listed under More.",
		parameters: []toolParameter{
			{
				name:        "query",
				kind:        kindString,
				description: "One question (split several into questions), with product, version or exact error text",
			},
			{
				name:      "terms",
				kind:      kindArray,
				parseList: parseTerms,
				description: "Always give 2 to 6 guesses at what the answer says: API names, " +
					"options, config keys, or the docs' own wording. Wrong guesses cost little",
			},
			{
				name: "questions", kind: kindArray, itemSchema: buildQuestionSchema(), parseList: parseQuestions,
				description: "In place of query: up to 8 questions, each with its own terms",
			},
			{
				name:        "sites",
				kind:        kindArray,
				description: "Answer only from these sites: URLs or domains. Works on private docs too",
			},
			{
				name:        "packages",
				kind:        kindArray,
				description: "Read these packages' own files: a dependency's name, or npm:zod@4.1.0 (pypi: go: cargo: github:)",
			},
			{name: "maxChars", kind: kindInteger, description: "Most characters of findings. Default: what fits 8 KB"},
			{
				name:        "freshness",
				kind:        kindString,
				choices:     []string{"day", "week", "month", "year"},
				description: "Only pages this recent",
			},
			{name: "excludeSites", kind: kindArray, description: "Not these domains"},
		},
		alwaysLoad: true,
		run:        runExplore,
	}
}

func buildQuestionSchema() *jsonschema.Schema {
	keys := []string{"query", "terms"}
	return &jsonschema.Schema{
		Type: "object",
		Properties: map[string]*jsonschema.Schema{
			"query": {Type: "string"},
			"terms": toolParameter{kind: kindArray}.buildSchema(),
		},
		PropertyOrder: keys,
		Required:      keys,
	}
}

func newSearchTool() toolDefinition {
	return toolDefinition{
		name:        "web_search",
		description: "Search the web for titles, URLs and the engine's snippets, to choose pages yourself.",
		parameters: []toolParameter{
			{name: "query", kind: kindString, isRequired: true, description: "Keywords or a question"},
			{name: "count", kind: kindInteger, description: "Results, 1 to 20. Default 5"},
			{name: "read", kind: kindInteger, description: "Return the best passages of this many top results"},
			{
				name:        "freshness",
				kind:        kindString,
				choices:     []string{"day", "week", "month", "year"},
				description: "Only pages this recent",
			},
			{name: "sites", kind: kindArray, description: "Only these domains"},
			{name: "excludeSites", kind: kindArray, description: "Not these domains"},
			{name: engineParameter, kind: kindString, description: "Provider or plan. Usually omitted"},
			{name: "fallback", kind: kindBoolean, description: "If the engine fails, try the others"},
		},
		run: runSearch,
	}
}

func newFetchTool() toolDefinition {
	return toolDefinition{
		name: "web_fetch",
		description: "Read URLs as Markdown: web pages, PDFs, Office files, images, YouTube transcripts, " +
			"GitHub, GitLab, Stack Overflow, Discourse, Hacker News, pkg.go.dev. " +
			"For a long page, pass query to get only the passages that answer, or outline and then section. " +
			"section with outline lists what a section defines, such as every option of a command.",
		parameters: []toolParameter{
			{
				name:        "url",
				kind:        kindString,
				description: "Web URL, or package URL such as npm:zod/PATH. A #fragment selects that section",
			},
			{name: "urls", kind: kindArray, description: "Up to 10 URLs at once, in place of url"},
			{name: "query", alias: "prompt", kind: kindString, description: "Return the passages that answer this question"},
			{
				name:        "terms",
				kind:        kindArray,
				parseList:   parseTerms,
				description: "With query: guesses at names or wording in the answer",
			},
			{name: "outline", kind: kindBoolean, description: "List the headings and their sizes"},
			{name: "section", kind: kindString, description: "Return the section with this heading or anchor"},
			{name: "find", kind: kindString, description: "Return matches of this text, in context"},
			{name: "offset", kind: kindInteger, description: "Continue a cut result from here"},
			{name: "maxChars", kind: kindInteger, description: "Most characters; 0 is 100000, the most. Default: what fits 8 KB"},
			{name: "links", kind: kindBoolean, description: "List its links, navigation too"},
			{name: "raw", kind: kindBoolean, description: "Return the source, not Markdown"},
			{
				name:        "render",
				kind:        kindString,
				choices:     []string{"auto", "never", "always"},
				description: "When to use a browser",
			},
			{name: "fresh", kind: kindBoolean, description: "Skip the cache"},
			{name: "screenshot", kind: kindBoolean, description: "Also return an image of the page, or a PDF's #page=N"},
			{name: "console", kind: kindBoolean, description: "List console messages, exceptions and failed requests"},
		},
		run: runFetch,
	}
}

func newRecallTool() toolDefinition {
	return toolDefinition{
		name:        "web_recall",
		description: "Search only the pages that this user's agents have already read or indexed. Instant and offline; may be out of date.",
		parameters: []toolParameter{
			{name: "query", kind: kindString, isRequired: true, description: "Words on the page"},
			{name: "terms", kind: kindArray, parseList: parseTerms, description: "Guesses at names or wording in the answer"},
			{name: "sites", kind: kindArray, description: "Only these sites, with their indexes"},
			{name: "count", kind: kindInteger, description: "Results, 1 to 20. Default 5"},
		},
		isOffline: true,
		run:       runRecall,
	}
}

// toolCall is one invocation of a tool. The parameter names match the request's JSON fields.
type toolCall struct {
	daemon *client.Client
	common api.Common
	fields map[string]any
	images *imageList // appended to the result after the text
}

func (c toolCall) decodeRequest(request any) error {
	encoded, err := json.Marshal(c.fields)
	if err != nil {
		return err
	}
	return json.Unmarshal(encoded, request)
}

func runExplore(ctx context.Context, c toolCall) (string, error) {
	request := api.ExploreRequest{Common: c.common}
	if err := c.decodeRequest(&request); err != nil {
		return "", err
	}
	if request.Query == "" && len(request.Questions) == 0 {
		return "", newExploreTool().newArgumentError("query is required")
	}
	hasMaxChars := request.MaxChars != nil
	return truncatePassagesToLimit(request.MaxChars, estimateExploreChars(request), 1, func(maxChars int) (string, error) {
		request.MaxChars = &maxChars
		reply, err := c.daemon.Explore(ctx, request)
		if err != nil {
			return "", err
		}
		render := func(reply *api.ExploreReply) string { return present.MarkUntrusted(present.FormatFindings(reply)) }
		if hasMaxChars {
			return render(reply), nil
		}
		return truncateFindingsToLimit(*reply, render), nil
	})
}

func runSearch(ctx context.Context, c toolCall) (string, error) {
	request := api.SearchRequest{Common: c.common}
	if err := c.decodeRequest(&request); err != nil {
		return "", err
	}
	reply, err := c.daemon.Search(ctx, request)
	if err != nil {
		return "", err
	}
	return truncateResultsToLimit(reply.Results, func(results []api.Result) string {
		return present.MarkUntrusted(
			present.FormatSearch(&api.SearchReply{Results: results, Attempts: reply.Attempts, Caveats: reply.Caveats}),
		)
	}), nil
}

func runRecall(ctx context.Context, c toolCall) (string, error) {
	request := api.RecallRequest{Common: c.common}
	if err := c.decodeRequest(&request); err != nil {
		return "", err
	}
	reply, err := c.daemon.Recall(ctx, request)
	if err != nil {
		return "", err
	}
	if len(reply.Results) == 0 {
		return strings.Join(
			append([]string{"No page that was already read matches. Search the web instead."}, reply.Caveats...),
			"\n"), nil
	}
	return truncateResultsToLimit(reply.Results, func(results []api.Result) string {
		return present.MarkUntrusted(present.FormatRecall(&api.RecallReply{Results: results, Caveats: reply.Caveats}))
	}), nil
}
