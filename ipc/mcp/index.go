package mcp

import (
	"context"
	"fmt"
	"slices"
	"sort"

	"webagentd/internal/present"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// indexWaitSeconds is the timeout of web_index with wait. It is below every client's call timeout.
const indexWaitSeconds = 20

func newIndexTool() toolDefinition {
	return toolDefinition{
		name: "web_index",
		description: "Index a documentation site, so that web_explore with sites searches all of it. " +
			"The crawl runs in the background: call again for its progress. With no url, lists the indexes.",
		parameters: []toolParameter{
			{name: "url", kind: kindString, description: "Pages under this URL are indexed"},
			{name: "maxPages", kind: kindInteger, description: "Default 5000"},
			{name: "wait", kind: kindBoolean, description: "Wait up to 20 seconds for the end"},
			{name: "refresh", kind: kindBoolean, description: "Check an indexed site for changes"},
		},
		writesData: true,
		run:        runIndex,
	}
}

func runIndex(ctx context.Context, c toolCall) (string, error) {
	request := api.IndexRequest{Common: c.common}
	if err := c.decodeRequest(&request); err != nil {
		return "", err
	}
	if request.URL == "" {
		reply, err := client.Call(ctx, c.daemon, api.Indexes, c.common)
		if err != nil {
			return "", err
		}
		return truncateResult(present.FormatIndexes(reply), maxResultBytes), nil
	}
	request.Timeout = indexWaitSeconds
	status, err := client.Call(ctx, c.daemon, api.Index, request)
	if err != nil {
		return "", err
	}
	return present.MarkUntrusted(present.FormatIndex(status)), nil // the caveats contain URLs from the site
}

// truncateLinksToLimit removes the last entries of reply.Links until the formatted reply fits maxBytes.
func truncateLinksToLimit(reply api.FetchReply, maxBytes int) *api.FetchReply {
	truncateLinks := func(count int) *api.FetchReply {
		truncatedReply := reply
		truncatedReply.Links = reply.Links[:count]
		if omittedCount := len(reply.Links) - count; omittedCount > 0 {
			truncatedReply.Caveats = append(slices.Clip(reply.Caveats),
				fmt.Sprintf("%d more links do not fit; pass find to list only those that contain its text", omittedCount))
		}
		return &truncatedReply
	}
	overflowCount := sort.Search(len(reply.Links)+1, func(count int) bool {
		return len(present.MarkUntrusted(present.FormatFetch(truncateLinks(count)))) > maxBytes
	})
	return truncateLinks(max(overflowCount-1, 0))
}
