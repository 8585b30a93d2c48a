package reader

import (
	"context"
	"net/http"
	"slices"

	"webagentd/fetch/page"
)

// revalidatePage returns a copy of c.PreviousPage if none of the responses that it was built from has changed, and otherwise
// nil. With a token, a 304 does not count against the rate limit. The first response is checked before the others,
// because nearly every change affects it.
func (c *gitHubClient) revalidatePage(ctx context.Context) (*page.Page, error) {
	if c.PreviousPage == nil || len(c.PreviousPage.Parts) == 0 {
		return nil, nil
	}
	c.prefetchedByURL = map[string]bufferedResponse{}
	var checks []apiCall
	for _, part := range c.PreviousPage.Parts {
		checks = append(checks, func(ctx context.Context) error { return c.checkPart(ctx, part) })
	}
	for _, group := range [][]apiCall{checks[:1], checks[1:]} {
		if err := runConcurrently(ctx, group...); err != nil || len(c.prefetchedByURL) > 0 {
			return nil, err
		}
	}
	return new(*c.PreviousPage), nil
}

// checkPart requests part conditionally, and stores the response in c.prefetched if it has changed.
func (c *gitHubClient) checkPart(ctx context.Context, part page.APIResponsePart) error {
	resp, err := c.requestPart(ctx, part)
	if err != nil || resp.status == http.StatusNotModified || part.ETag == "" && resp.status == http.StatusNotFound {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.prefetchedByURL[part.URL] = resp
	return nil
}

func (c *gitHubClient) takePrefetched(address string) (bufferedResponse, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	resp, found := c.prefetchedByURL[address]
	delete(c.prefetchedByURL, address)
	return resp, found
}

// recordPart adds resp to c.parts. A response that cannot be revalidated is recorded as the zero Part.
func (c *gitHubClient) recordPart(address string, resp bufferedResponse) {
	var part page.APIResponsePart
	if etag := resp.header.Get("ETag"); resp.status == http.StatusOK && etag != "" {
		part = page.APIResponsePart{URL: address, ETag: etag}
	} else if resp.status == http.StatusNotFound {
		part = page.APIResponsePart{URL: address}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.responseParts = append(c.responseParts, part)
}

// getRevalidatableParts returns c.parts, or nil if any of them cannot be revalidated.
func (c *gitHubClient) getRevalidatableParts() []page.APIResponsePart {
	if slices.Contains(c.responseParts, page.APIResponsePart{}) {
		return nil
	}
	return c.responseParts
}
