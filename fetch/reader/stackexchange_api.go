package reader

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/textutil"
)

const (
	stackAPIBase = "https://api.stackexchange.com/2.3/"
	// stackPageSize is the maximum number of items in a response, and of IDs in a request.
	stackPageSize = 100
	// maxBackoffDelay is the longest backoff that a request waits for, and equals the API's usual value. A request
	// waits in place of falling back because the web page is usually blocked.
	maxBackoffDelay = 10 * time.Second
	// minQuotaForComments is the remaining daily quota below which comments are not requested. The quota is 300 without a key.
	minQuotaForComments = 100
	// throttleErrorID is the error_id for an exhausted quota.
	throttleErrorID = 502
)

// These constants are the paths of the API methods, with %s in place of the IDs.
const (
	questionsMethod   = "questions/%s"
	answersMethod     = "questions/%s/answers"
	answersByIDMethod = "answers/%s"
	commentsMethod    = "posts/%s/comments"
)

// stackClient makes a sequence of calls to one site. It is not safe for concurrent use.
type stackClient struct {
	*apiSession
	siteName    string
	keyRejected bool
	isQuotaLow  bool
}

type stackResponse struct {
	Items          []stackPost
	HasMore        bool `json:"has_more"`
	QuotaRemaining *int `json:"quota_remaining"`
	Backoff        float64
	ErrorID        int    `json:"error_id"`
	ErrorMessage   string `json:"error_message"`
}

// listPosts returns up to maxPages pages of method for ids, by descending score.
func (c *stackClient) listPosts(
	ctx context.Context, method string, ids []string, maxPages int,
) (posts []stackPost, hasMore bool, err error) {
	hasMore = len(ids) > 0
	for pageNumber := 1; hasMore && pageNumber <= maxPages; pageNumber++ {
		query := url.Values{
			"site": {c.siteName}, "filter": {"withbody"}, "sort": {"votes"}, "order": {"desc"},
			"pagesize": {fmt.Sprint(stackPageSize)}, "page": {fmt.Sprint(pageNumber)},
		}
		result, err := c.callMethod(ctx, method, stackAPIBase+fmt.Sprintf(method, strings.Join(ids, ";"))+"?"+query.Encode())
		if err != nil {
			return nil, false, err
		}
		posts = append(posts, result.Items...)
		hasMore = result.HasMore
	}
	return posts, hasMore, nil
}

// getBackoff returns the delay that the API requires before the next call of method.
func (c *stackClient) getBackoff(method string) *backend.Health {
	return c.Cooldowns.GetOrCreate(c.serviceName, "backoff", method)
}

// callMethod calls address, a URL of method. If the API rejects the key, it retries without it.
func (c *stackClient) callMethod(ctx context.Context, method, address string) (stackResponse, error) {
	key := formatIf(!c.keyRejected, c.APIKey)
	quota := c.Cooldowns.GetOrCreate(c.serviceName, "quota", key)
	if err := c.waitForLimits(ctx, quota, method); err != nil {
		return stackResponse{}, err
	}
	resp, err := c.callAPI(ctx, address+formatIf(key != "", "&key="+url.QueryEscape(key)), nil)
	if err != nil {
		return stackResponse{}, err
	}
	var result stackResponse
	err = c.decodeResponse(resp.body, &result)
	c.recordLimits(result, quota, method)
	switch {
	case result.ErrorID == throttleErrorID:
		return stackResponse{}, c.newQuotaError(quota.Cooldown())
	case key != "" && strings.Contains(result.ErrorMessage, "key"):
		c.keyRejected = true
		return c.callMethod(ctx, method, address)
	case resp.status != http.StatusOK:
		return stackResponse{}, c.newUnexpectedStatusError(resp)
	case err != nil || result.Items == nil:
		return stackResponse{}, c.newMalformedError()
	}
	return result, nil
}

// waitForLimits sleeps for method's backoff if it is at most maxBackoffDelay. An exhausted quota or a longer backoff is
// an error.
func (c *stackClient) waitForLimits(ctx context.Context, quota *backend.Health, method string) error {
	if cooldown := quota.Cooldown(); cooldown != nil {
		return c.newQuotaError(cooldown)
	}
	cooldown := c.getBackoff(method).Cooldown()
	if cooldown == nil {
		return nil
	}
	delay := time.Until(cooldown.Until)
	if delay > maxBackoffDelay {
		return c.newFallbackError("asked for a wait of " + textutil.FormatDuration(delay))
	}
	return backend.Sleep(ctx, delay)
}

// recordLimits stores the backoff and the remaining quota that result, a response of method, reports.
func (c *stackClient) recordLimits(result stackResponse, quota *backend.Health, method string) {
	cause := backend.Failf(backend.RateLimited, "rate limit reached")
	if result.Backoff > 0 {
		c.getBackoff(method).Pause(cause, backend.ParseDelay(result.Backoff))
	}
	c.isQuotaLow = result.QuotaRemaining != nil && *result.QuotaRemaining <= minQuotaForComments
	switch {
	case result.ErrorID == throttleErrorID:
		seconds := backend.DefaultCooldown.Seconds()
		_, delayText, _ := strings.Cut(result.ErrorMessage, "available in ")
		_, _ = fmt.Sscan(delayText, &seconds) // seconds is unchanged if delayText is not a number
		quota.Pause(cause, backend.ParseDelay(seconds))
	case result.QuotaRemaining != nil && *result.QuotaRemaining <= 0:
		// This response has no reset time. The error response to the first call after the pause has one.
		quota.Pause(cause, time.Hour)
	}
}

func (c *stackClient) newQuotaError(cooldown *backend.Cooldown) error {
	reason := "Stack Exchange's API quota is exhausted"
	if cooldown != nil {
		reason += " for the next " + textutil.FormatDuration(time.Until(cooldown.Until))
	}
	reason += ", so the web page was read instead"
	if c.APIKey == "" {
		reason += "; a free key raises it (`webagentd key set stackexchange`)"
	}
	return &FallbackError{Reason: reason}
}
