package reader

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"webagentd/internal/base/textutil"
)

const youTubeOrigin = "https://www.youtube.com"

// youTubeApp is a client name and version of YouTube's internal API.
type youTubeApp struct{ name, version string }

// youTubeApps are the clients whose caption URLs need no proof-of-origin token. YouTube periodically retires old
// versions.
var youTubeApps = []youTubeApp{{"ANDROID", "20.10.38"}, {"ANDROID", "21.26.364"}, {"IOS", "20.10.3"}}

var (
	playerKeyPattern    = textutil.LazyRegexp(`"INNERTUBE_API_KEY":\s*"([\w-]+)"`)
	consentValuePattern = textutil.LazyRegexp(`(?s)action="https://consent\.youtube\.com/s.*?name="v" value="([^"]*)"`)
)

// youTubeClient makes the requests for one video.
type youTubeClient struct {
	*apiSession
	videoID       string
	consentCookie string
	playerKey     string
}

func (c *youTubeClient) watchURL() string { return youTubeOrigin + "/watch?v=" + c.videoID }

// getPlayer tries each of youTubeApps until YouTube accepts one. A bot check or a required sign-in is not retried.
func (c *youTubeClient) getPlayer(ctx context.Context) (player *playerResponse, err error) {
	for _, app := range youTubeApps {
		player, err = c.getPlayerAsApp(ctx, app)
		if !isRequestRejected(err) && (err != nil || !player.requiresOtherApp()) {
			break
		}
	}
	return player, err
}

// isRequestRejected reports whether err is an error status or a malformed response.
func isRequestRejected(err error) bool { return errors.As(err, new(*FallbackError)) }

func (p *playerResponse) requiresOtherApp() bool {
	reason := strings.ToLower(p.PlayabilityStatus.Reason)
	return strings.Contains(reason, "no longer supported") || strings.Contains(reason, "this app") ||
		strings.Contains(reason, "update")
}

// getPlayerAsApp requests the player response as app. It first tries without an API key, to avoid downloading the watch
// page.
func (c *youTubeClient) getPlayerAsApp(ctx context.Context, app youTubeApp) (*playerResponse, error) {
	if c.playerKey == "" {
		player, err := c.requestPlayer(ctx, app, "prettyPrint=false")
		if !isRequestRejected(err) {
			return player, err
		}
		if c.playerKey, err = c.getPlayerKey(ctx); err != nil {
			return nil, err
		}
	}
	return c.requestPlayer(ctx, app, "key="+c.playerKey)
}

func (c *youTubeClient) requestPlayer(ctx context.Context, app youTubeApp, query string) (*playerResponse, error) {
	requestBody := fmt.Appendf(nil, `{"context":{"client":{"clientName":%q,"clientVersion":%q}},"videoId":%q}`,
		app.name, app.version, c.videoID)
	body, err := c.sendRequest(ctx, http.MethodPost, youTubeOrigin+"/youtubei/v1/player?"+query, requestBody)
	if err != nil {
		return nil, err
	}
	var player playerResponse
	if c.decodeResponse(body, &player) != nil || player.PlayabilityStatus.Status == "" {
		return nil, c.newMalformedError()
	}
	return &player, nil
}

// getPlayerKey returns the API key in the watch page. It accepts the consent form once, if YouTube shows it.
func (c *youTubeClient) getPlayerKey(ctx context.Context) (string, error) {
	body, err := c.sendRequest(ctx, http.MethodGet, c.watchURL(), nil)
	if err != nil {
		return "", err
	}
	if consent := consentValuePattern().FindSubmatch(body); consent != nil {
		if c.consentCookie != "" {
			return "", newYouTubeBlockedError("it returned its consent form repeatedly")
		}
		c.consentCookie = "CONSENT=YES+" + textutil.SanitizeLine(string(consent[1]))
		return c.getPlayerKey(ctx)
	}
	if key := playerKeyPattern().FindSubmatch(body); key != nil {
		return string(key[1]), nil
	}
	if bytes.Contains(body, []byte(`class="g-recaptcha"`)) {
		return "", newYouTubeBlockedError("it shows a CAPTCHA")
	}
	return "", c.newFallbackError("key is not in the watch page")
}

// sendRequest returns the body of a response with status 200. jsonBody may be nil. A network error does not fall back, since
// the web page is on the same host.
func (c *youTubeClient) sendRequest(ctx context.Context, method, address string, jsonBody []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(jsonBody))
	if err != nil {
		return nil, c.newFallbackError("returned a malformed link")
	}
	request.Header.Set("Accept-Language", "en-US") // checkPlayable matches the English text of a reason
	if jsonBody != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if c.consentCookie != "" {
		request.Header.Set("Cookie", c.consentCookie)
	}
	resp, err := sendRequest(c.Transport, request)
	switch {
	case err != nil:
		return nil, err
	case resp.status == http.StatusTooManyRequests:
		return nil, newYouTubeBlockedError("too many requests come from this address (HTTP 429)")
	case resp.status != http.StatusOK:
		return nil, c.newFallbackError(fmt.Sprintf("answered HTTP %d", resp.status))
	}
	return resp.body, nil
}
