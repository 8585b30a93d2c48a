package headless

import (
	"net"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/net/publicsuffix"
)

// resourceTypeWorker marks a networkRequest that represents a running worker.
const resourceTypeWorker proto.NetworkResourceType = "Worker"

// networkRequest is the state of one HTTP or WebSocket request of a page.
type networkRequest struct {
	id             proto.NetworkRequestID
	resourceType   proto.NetworkResourceType
	method         string
	url            *url.URL
	isFromSubframe bool // the initiator is a subframe
	purpose        requestPurpose
	startTime      time.Time

	status           int
	hasContentLength bool   // the response has a Content-Length header
	errorText        string // Chromium's network error, or ""
}

// requestPurpose estimates how much a page's content depends on an XHR, fetch or WebSocket request.
type requestPurpose int

const (
	purposeTelemetry requestPurpose = iota // analytics and other third-party traffic
	purposeUnknown                         // relevant only if the page has little text
	purposeData
)

// These constants list the URL keywords that classifyPurpose and isLongLived match.
const (
	// telemetryKeywords apply only to a write or a cross-site request, because a dashboard may load its data from GET
	// /api/events.
	telemetryKeywords = "analytics track tracker tracking metric metrics log logs event events stat stats report " +
		"reports error errors sentry envelope ad ads consent vitals insights views impression"
	beaconKeywords  = "collect beacon pixel telemetry rum ping heartbeat pageview gif"
	queryKeywords   = "graphql gql query queries search rpc trpc"
	pollKeywords    = "poll polling longpoll socket sockjs subscribe stream sse hmr livereload comet watch"
	sessionKeywords = "me user session auth whoami viewer token login refresh profile account"
)

func (c networkRequest) isScripted() bool {
	return c.resourceType == proto.NetworkResourceTypeXHR || c.resourceType == proto.NetworkResourceTypeFetch ||
		c.resourceType == proto.NetworkResourceTypeWebSocket
}

// classifyPurpose classifies c by its URL, and by comparing the domain of pageURL with those of the scripts in
// initiator's stack.
func classifyPurpose(c networkRequest, pageURL string, initiator *proto.NetworkInitiator) requestPurpose {
	pageDomain, targetDomain := getRegistrableDomain(pageURL), getRegistrableDomain(c.url.String())
	callerDomains := listCallerDomains(initiator)
	isSameSite := targetDomain == pageDomain
	isReadOnly := isReadOnlyRequest(c.method, c.url)
	switch {
	case containsKeyword(c.url.Path, beaconKeywords),
		!isSameSite && containsKeyword(c.url.Host, beaconKeywords+" "+telemetryKeywords),
		(!isSameSite || !isReadOnly) && containsKeyword(c.url.Path, telemetryKeywords):
		return purposeTelemetry
	case isSameSite && c.resourceType != proto.NetworkResourceTypeWebSocket:
		return purposeData
	case !isSameSite && !slices.Contains(callerDomains, pageDomain) &&
		(c.isFromSubframe || slices.Contains(callerDomains, targetDomain)):
		return purposeTelemetry
	case isReadOnly && slices.Contains(callerDomains, pageDomain) && c.resourceType != proto.NetworkResourceTypeWebSocket:
		return purposeData
	}
	return purposeUnknown
}

// isReadOnlyRequest reports whether method is a safe HTTP method, or is POST and u is a query endpoint such as GraphQL.
func isReadOnlyRequest(method string, u *url.URL) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions ||
		method == http.MethodPost && containsKeyword(u.Path, queryKeywords)
}

// isPendingData reports whether c is a data request with no complete response. A response with a Content-Length is
// considered complete once its headers are received, because Chromium emits no loadingFinished event for an unread
// body.
func (c networkRequest) isPendingData() bool {
	isComplete := c.status != 0 && (c.hasContentLength || c.status != http.StatusOK)
	return c.purpose == purposeData && !isComplete && !c.isLongLived()
}

// isLongLived reports whether c is a WebSocket or a long poll.
func (c networkRequest) isLongLived() bool {
	return c.resourceType == proto.NetworkResourceTypeWebSocket || containsKeyword(c.url.Path, pollKeywords)
}

// mayCauseMissingContent reports whether the failure of c probably caused missing content in the document at pageURL.
// If isShortPage is true, scripts and requests of unknown purpose are included.
func (c networkRequest) mayCauseMissingContent(pageURL *url.URL, isShortPage bool) bool {
	isUnauthorized := c.status == http.StatusUnauthorized || c.status == http.StatusForbidden
	switch {
	case c.resourceType == proto.NetworkResourceTypeScript:
		return isShortPage && getRegistrableDomain(c.url.String()) == getRegistrableDomain(pageURL.String()) &&
			!containsKeyword(c.url.Path, beaconKeywords+" "+telemetryKeywords)
	case isShortPage:
		return c.purpose >= purposeUnknown
	// A 404 for an optional file and a 401 for the current user are common on complete pages.
	case c.status == http.StatusNotFound, isUnauthorized && containsKeyword(path.Base(c.url.Path), sessionKeywords):
		return false
	}
	return c.purpose == purposeData && !c.isLongLived()
}

// containsKeyword reports whether text contains one of the space-separated keywords as a word.
func containsKeyword(text, keywords string) bool {
	parts := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) })
	for keyword := range strings.FieldsSeq(keywords) {
		if slices.Contains(parts, keyword) {
			return true
		}
	}
	return false
}

// getRegistrableDomain returns the registrable domain of rawURL, or its host if it has none.
func getRegistrableDomain(rawURL string) string {
	u, err := url.Parse(rawURL)
	if err != nil {
		return ""
	}
	host := u.Hostname()
	if domain, err := publicsuffix.EffectiveTLDPlusOne(host); err == nil && net.ParseIP(host) == nil {
		return domain
	}
	return host
}

func listCallerDomains(initiator *proto.NetworkInitiator) (domains []string) {
	if initiator != nil && initiator.Stack != nil {
		for _, caller := range initiator.Stack.CallFrames {
			domains = append(domains, getRegistrableDomain(caller.URL))
		}
	}
	return domains
}
