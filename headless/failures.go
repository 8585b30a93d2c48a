package headless

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

const (
	// maxListedItems is the maximum number of requests or labels in one caveat.
	maxListedItems       = 3
	maxEndpointChars     = 160
	maxNetworkErrorChars = 150
)

// findContentFailures returns one failed request per endpoint that probably caused missing content in the document at
// pageURL. If isShortPage is true, requests of unknown purpose are included.
func (h requestHistory) findContentFailures(pageURL *url.URL, isShortPage bool) (failures []networkRequest) {
	for _, c := range h.failedRequests {
		succeededOnRetry := slices.ContainsFunc(h.dataResponses, func(r Response) bool {
			isOtherRequest := r.URL != c.url // compares pointers, to exclude the response of c itself
			return r.Status < http.StatusBadRequest && r.Method == http.MethodGet && *r.URL == *c.url && isOtherRequest
		})
		isDuplicate := slices.ContainsFunc(failures,
			func(earlier networkRequest) bool { return earlier.formatEndpoint() == c.formatEndpoint() })
		if c.mayCauseMissingContent(pageURL, isShortPage) && !succeededOnRetry && !isDuplicate {
			failures = append(failures, c)
		}
	}
	return failures
}

// formatEndpoint returns the method and URL of c without the query, which may contain a secret.
func (c networkRequest) formatEndpoint() string {
	return c.method + " " + formatOrigin(c.url) + c.url.EscapedPath()
}

// describeRequest returns the method and URL of c for a caveat or a console line, masked and then truncated.
func (t *tab) describeRequest(c networkRequest) string {
	return textutil.Truncate(t.maskSecrets(c.formatEndpoint()), maxEndpointChars)
}

// describeFailure returns the cause of c's failure: the guard's error if there is one, and otherwise the browser's
// error or the HTTP status.
func (t *tab) describeFailure(c networkRequest) string {
	// The guard's own error pages have these statuses.
	if c.status == 0 || c.status == http.StatusForbidden || c.status >= http.StatusInternalServerError {
		if err := t.getGuardError(c.url); err != nil {
			failure := errcode.AsError(err)
			if failure.Code == errcode.AddressRefused && failure.Hint != "" {
				return failure.Message + "; " + failure.Hint
			}
			return failure.Message
		}
	}
	if c.errorText != "" {
		return textutil.Truncate(textutil.SanitizeLine(c.errorText), maxNetworkErrorChars)
	}
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", c.status, http.StatusText(c.status)))
}

func (t *tab) formatFailureCaveat(failed []networkRequest) string {
	return "what the page shows may be wrong or incomplete, because requests that it made failed: " +
		textutil.FormatList(failed, maxListedItems, ", ", func(c networkRequest) string {
			return fmt.Sprintf("%s (%s)", t.describeRequest(c), t.describeFailure(c))
		})
}

func (t *tab) formatPendingCaveat(pending []networkRequest) string {
	return "part of the page may be missing, because requests that it made were still unanswered: " +
		textutil.FormatList(pending, maxListedItems, ", ", t.describeRequest)
}

// excludeEndpoints returns the requests whose method and path match no request in excluded.
func excludeEndpoints(requests, excluded []networkRequest) []networkRequest {
	return slices.DeleteFunc(slices.Clone(requests), func(c networkRequest) bool {
		return slices.ContainsFunc(excluded,
			func(other networkRequest) bool { return other.formatEndpoint() == c.formatEndpoint() })
	})
}
