package mcp

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
	"webagentd/internal/present"
	"webagentd/ipc/api"
)

const (
	maxURLs = 10
	// inspectionChars is the default maxChars with console or screenshot, which reserves space for the console output.
	inspectionChars = 2500
	// contentCharsWithLinks is the default maxChars with links, which reserves most of the result for them.
	contentCharsWithLinks = 1000
)

// imageList contains the image blocks of a tool result.
type imageList []sdk.Content

func (a *imageList) add(images []api.Image) {
	for _, image := range images {
		*a = append(*a, &sdk.ImageContent{MIMEType: image.MIMEType, Data: image.Data})
	}
}

func runFetch(ctx context.Context, c toolCall) (string, error) {
	request := api.FetchRequest{Common: c.common}
	if err := c.decodeRequest(&request); err != nil {
		return "", err
	}
	urls, err := c.collectURLs()
	switch {
	case err != nil:
		return "", err
	case len(urls) == 1:
		request.URL = urls[0]
		text, images, err := c.fetchPage(ctx, request, 1)
		c.images.add(images)
		return text, err
	case request.Offset != 0:
		return "", newFetchTool().newArgumentError("offset applies to one page, so pass exactly one url")
	}
	return c.fetchPages(ctx, request, urls)
}

// collectURLs returns the distinct URLs in the url and urls arguments. url may also be a JSON array.
func (c toolCall) collectURLs() ([]string, error) {
	var suppliedURLs []string
	if url, _ := c.fields["url"].(string); url != "" && json.Unmarshal([]byte(url), &suppliedURLs) != nil {
		suppliedURLs = []string{url}
	}
	additionalURLs, _ := c.fields["urls"].([]string)
	var urls []string
	for _, url := range append(suppliedURLs, additionalURLs...) {
		urls = sliceutil.AppendUnique(urls, url)
		if len(urls) > maxURLs {
			return nil, newFetchTool().newArgumentError("at most %d URLs fit in one call", maxURLs)
		}
	}
	if len(urls) == 0 {
		return nil, newFetchTool().newArgumentError("url is required")
	}
	return urls, nil
}

// fetchPage sends request, with 1/pageCount of a result's size limit.
func (c toolCall) fetchPage(
	ctx context.Context, request api.FetchRequest, pageCount int,
) (text string, images []api.Image, err error) {
	initialMaxChars := api.DefaultMaxChars
	if request.Console || request.Screenshot { // a retry with a lower limit would render the page again
		initialMaxChars = inspectionChars
	}
	linkBudgetBytes := maxResultChars / pageCount
	if request.Links && request.MaxChars == nil {
		initialMaxChars = contentCharsWithLinks
		linkBudgetBytes = (maxResultBytes - computeHeaderBytes(pageCount)) / pageCount
	}
	text, err = truncatePassagesToLimit(request.MaxChars, initialMaxChars, pageCount, func(maxChars int) (string, error) {
		request.MaxChars = &maxChars
		reply, err := c.daemon.Fetch(ctx, request)
		if err != nil {
			return "", err
		}
		images = reply.Images
		if request.Links {
			reply = truncateLinksToLimit(*reply, linkBudgetBytes)
		}
		request.Fresh = false // a retry can use the cached download
		if pageCount > 1 {
			return present.FormatFetch(reply), nil
		}
		return present.MarkUntrusted(present.FormatFetch(reply)), nil
	})
	return text, images, err
}

// fetchPages sends request for each of urls concurrently. A failed page's text is its error message, and the call fails
// only if all pages fail.
func (c toolCall) fetchPages(ctx context.Context, request api.FetchRequest, urls []string) (string, error) {
	texts := make([]string, len(urls))
	failures := make([]error, len(urls))
	images := make([][]api.Image, len(urls))
	var workers sync.WaitGroup
	for i, url := range urls {
		request := request
		request.URL = url
		workers.Go(func() { texts[i], images[i], failures[i] = c.fetchPage(ctx, request, len(urls)) })
	}
	workers.Wait()
	c.images.add(slices.Concat(images...))

	separatorTag := rand.Text()[:6] // random, so that a page cannot forge the next page's separator
	combinedText := fmt.Sprintf("Each page starts at a line that contains %s.\n", separatorTag)
	for i, text := range texts {
		if failures[i] != nil {
			text = fmt.Sprintf("%s\nFailed: %s", textutil.Truncate(textutil.SanitizeLine(urls[i]), 200), formatError(failures[i]))
			text = truncateResult(text, (maxResultBytes-computeHeaderBytes(len(urls)))/len(urls))
		}
		combinedText += fmt.Sprintf("\n=== %s page %d of %d ===\n%s\n", separatorTag, i+1, len(urls),
			strings.TrimRight(text, "\n"))
	}
	if !slices.Contains(failures, nil) {
		return present.MarkUntrusted(combinedText), failures[0]
	}
	return present.MarkUntrusted(combinedText), nil
}

// computeHeaderBytes returns the size of the separators that fetchPages writes for pageCount pages.
func computeHeaderBytes(pageCount int) int {
	if pageCount == 1 {
		return 0
	}
	return 150 + 32*pageCount
}
