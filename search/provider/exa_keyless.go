package provider

import (
	"context"
	"encoding/json"
	"strings"
	"time"
)

// exaKeylessSpec describes Exa's MCP server, which accepts anonymous calls without a session.
var exaKeylessSpec = Spec{
	Name:              exaSpec.Name,
	Endpoint:          "https://mcp.exa.ai/mcp",
	RequestsPerSecond: 2,
	stripMarkup:       stripMarkdown,
	fetchPage:         fetchKeylessExaPage,
}

func fetchKeylessExaPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	tool := "web_search_exa"
	arguments := jsonObject{"query": req.Text, "numResults": req.Count}
	if includedDomains, excludedDomains := req.listIncludeOrExcludeDomains(); len(includedDomains)+len(excludedDomains) > 0 ||
		req.Freshness != "" {
		tool = "web_search_advanced_exa" // this tool supports filters, and is enabled by the "tools" query parameter
		c.Endpoint = appendQuery(c.Endpoint, map[string]string{"tools": tool})
		arguments["includeDomains"] = includedDomains
		arguments["excludeDomains"] = excludedDomains
		arguments["startPublishedDate"] = req.formatStartDate(time.RFC3339)
		arguments["enableHighlights"] = true
	}
	r, err := c.callTool(ctx, tool, arguments)
	if err != nil {
		return resultPage{}, err
	}
	if json.Valid(r.body) {
		return parseExaJSON(r, req.Query)
	}
	text, hasNotices := cutExaNotices(string(r.body))
	results, err := r.buildPage(parseExaText(text), strings.HasPrefix(text, "No search results found"))
	if hasNotices {
		results.caveats = append(results.caveats, describeExaNotices(req.Query))
	}
	return results, err
}

// cutExaNotices removes the leading "Note:" lines from text, and reports whether there were any.
func cutExaNotices(text string) (rest string, found bool) {
	rest = text
	for strings.HasPrefix(rest, "Note:") {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return strings.TrimSpace(rest), rest != text
}

// parseExaText parses text, whose results are "Name: value" lines separated by toolTextSeparator.
func parseExaText(text string) (list rawResultList) {
	for block := range strings.SplitSeq(text, toolTextSeparator) {
		// A block without a URL follows a separator that was part of a passage.
		if result := parseExaBlock(block); result.URL != "" {
			list = append(list, result)
		}
	}
	return list
}

func parseExaBlock(block string) (result rawResult) {
	for rest := strings.TrimSpace(block); rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\n")
		name, value, _ := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if value == "N/A" {
			value = ""
		}
		switch name {
		case "Title":
			result.Title = value
		case "URL":
			result.URL = value
		case "Highlights", "Text":
			result.Text = value + "\n" + rest
			return result
		}
	}
	return result
}
