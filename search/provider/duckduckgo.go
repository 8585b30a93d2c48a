package provider

import (
	"bytes"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"webagentd/internal/base/backend"
)

// duckDuckGoSpec reads the pages for browsers without JavaScript, in the HTML or the Lite layout. DuckDuckGo publishes
// no rate limits. Users report a bot challenge at five concurrent requests, and other clients send at most 30 per
// minute.
var duckDuckGoSpec = Spec{
	Name:                DuckDuckGo,
	Endpoint:            duckDuckGoHTMLEndpoint,
	IsKeyOptional:       true,
	syntax:              querySyntax{maxChars: 499, supportsOperators: true, isCommand: isBang},
	RequestsPerSecond:   1,
	RequestsPerMinute:   30,
	BlocksBursts:        true,
	HasAlternateRequest: true,
	fetchPage:           fetchDuckDuckGoPage,
}

const duckDuckGoHTMLEndpoint = "https://html.duckduckgo.com/html/"

const duckDuckGoLiteEndpoint = "https://lite.duckduckgo.com/lite/"

// duckDuckGoUserAgent is Chrome's: DuckDuckGo is reported to block Firefox's when the TLS fingerprint differs from it.
const duckDuckGoUserAgent = "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) " +
	"Chrome/150.0.0.0 Safari/537.36"

const duckDuckGoPageSize = 10

// isBang reports whether word would redirect to another site (!w or w!) or to the first result (! or \word).
func isBang(word string) bool {
	return word[0] == '\\' || word[0] == '!' || word[len(word)-1] == '!'
}

// sendDuckDuckGoRequest posts the search form to c.Endpoint. With c.UseAlternateRequest it sends a GET instead, to the
// Lite page unless the user has configured an endpoint.
func sendDuckDuckGoRequest(ctx context.Context, c Client, req pageRequest) (httpResponse, error) {
	endpoint, err := url.Parse(c.Endpoint)
	if err != nil {
		return httpResponse{}, newEndpointError()
	}
	fields := map[string]string{"q": req.Text, "kl": "wt-wt", "df": req.formatPeriod("")}
	headers := headerMap{
		"User-Agent": duckDuckGoUserAgent, "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
		"Accept-Language": "en-US,en;q=0.5", "Sec-Fetch-Dest": "document", "Sec-Fetch-Mode": "navigate",
		"Sec-Fetch-Site": "none", "Sec-Fetch-User": "?1",
	}
	if c.UseAlternateRequest {
		if c.Endpoint == duckDuckGoHTMLEndpoint {
			c.Endpoint = duckDuckGoLiteEndpoint
		}
		return c.sendGet(ctx, appendQuery(c.Endpoint, fields), headers)
	}
	headers["Referer"] = endpoint.Scheme + "://" + endpoint.Host + "/"
	headers["Sec-Fetch-Site"] = "same-origin"
	values := buildForm(fields)
	values.Set("b", "") // the submit button of the HTML page's form
	return c.postForm(ctx, c.Endpoint, headers, values)
}

func fetchDuckDuckGoPage(ctx context.Context, c Client, req pageRequest) (resultPage, error) {
	r, err := sendDuckDuckGoRequest(ctx, c, req)
	if err != nil {
		return resultPage{}, err
	}
	switch r.status {
	case http.StatusOK, http.StatusAccepted:
		return parseDuckDuckGoPage(r, req.Count)
	case http.StatusMovedPermanently,
		http.StatusBadRequest,
		http.StatusUnauthorized,
		http.StatusPaymentRequired,
		http.StatusForbidden,
		http.StatusTeapot:
		return resultPage{}, r.newFailure(backend.Blocked) // no key is sent and the query is valid, so this is a block
	default:
		return resultPage{}, r.classifyFailure()
	}
}

// parseDuckDuckGoPage parses r.body. It detects a bot challenge by its elements and not by text, because the page
// echoes the query. count is the number of results requested.
func parseDuckDuckGoPage(r httpResponse, count int) (resultPage, error) {
	root, err := html.Parse(bytes.NewReader(r.body))
	if err != nil {
		return resultPage{}, backend.Failf(backend.BadResponse, "malformed response: the body is not HTML")
	}
	var p duckDuckGoParser
	p.walkNode(root)
	switch {
	case p.hasNextPage && len(p.hits) > 0 && count > max(len(p.hits), duckDuckGoPageSize):
		return resultPage{
			hits:    p.hits,
			caveats: []string{"duckduckgo has more results, but only its first page is requested"},
		}, nil
	case len(p.hits) > 0:
		return resultPage{hits: p.hits}, nil
	case p.hasBotChallenge || r.status == http.StatusAccepted && !p.hasNoResultsMessage:
		return resultPage{}, r.newFailure(backend.Blocked)
	case p.hasNoResultsMessage:
		return resultPage{}, nil
	default:
		return resultPage{}, backend.Failf(backend.BadResponse,
			"malformed response: the page has neither results nor a no-results message")
	}
}

// duckDuckGoParser parses both layouts in document order: a result link starts a hit, and the next snippet completes
// it.
type duckDuckGoParser struct {
	hits                                              []rawHit
	expectsSnippet                                    bool
	hasBotChallenge, hasNoResultsMessage, hasNextPage bool
}

func (p *duckDuckGoParser) walkNode(n *html.Node) {
	classes := strings.Fields(getAttribute(n, "class"))
	hasClass := func(names ...string) bool {
		return slices.ContainsFunc(classes, func(class string) bool { return slices.Contains(names, class) })
	}
	switch {
	case hasClass("result--ad", "result-sponsored"):
		p.expectsSnippet = false
		return
	case hasClass("result__a", "result-link"):
		target := unwrapDuckDuckGoLink(getAttribute(n, "href"))
		p.expectsSnippet = target != ""
		if p.expectsSnippet {
			p.hits = append(p.hits, rawHit{Hit: Hit{Title: extractText(n), URL: target}})
		}
	case hasClass("result__snippet", "result-snippet") && p.expectsSnippet:
		p.hits[len(p.hits)-1].Snippet = extractText(n)
		p.expectsSnippet = false
		return
	case hasClass("result--no-result", "no-results", "no-results__message"),
		n.Type == html.TextNode && isNoResultsMessage(n.Data):
		p.hasNoResultsMessage = true
	case hasClass("anomaly-modal__modal", "anomaly-modal__title"), getAttribute(n, "id") == "challenge-form":
		p.hasBotChallenge = true
	case getAttribute(n, "type") == "hidden" && getAttribute(n, "name") == "s": // the offset field of the next-page form
		p.hasNextPage = true
	}
	for child := range n.ChildNodes() {
		p.walkNode(child)
	}
}

func isNoResultsMessage(text string) bool {
	text = strings.Join(strings.Fields(text), " ")
	return text == "No results." || text == "No more results."
}

// unwrapDuckDuckGoLink returns the target of link, decoded exactly once, or "" for an advertisement or a relative link.
func unwrapDuckDuckGoLink(link string) string {
	if u, isInternal := parseDuckDuckGoLink(link); isInternal && strings.TrimSuffix(u.Path, "/") == "/l" {
		link = u.Query().Get("uddg")
	}
	if u, isInternal := parseDuckDuckGoLink(link); isInternal && (u.Path == "/y.js" || u.Host == "") {
		return ""
	}
	return link
}

func parseDuckDuckGoLink(link string) (*url.URL, bool) {
	u, err := url.Parse(link)
	return u, err == nil && (u.Host == "" || strings.HasSuffix("."+u.Host, ".duckduckgo.com"))
}

func getAttribute(n *html.Node, name string) string {
	if i := slices.IndexFunc(n.Attr, func(c html.Attribute) bool { return c.Key == name }); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

func extractText(element *html.Node) string {
	var text strings.Builder
	for n := range element.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		}
	}
	return text.String()
}
