package reader

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"webagentd/fetch/convert/html"
	"webagentd/internal/base/backend"
)

const (
	// apiAbsentTTL is how long a host that does not have the API is not probed again.
	apiAbsentTTL = time.Hour
	// apiPresentTTL is how long a host that responded as the API is assumed to have it.
	apiPresentTTL = 24 * time.Hour
	// maxInterstitialBytes is the size above which a response is not checked for being a maintenance page.
	maxInterstitialBytes = 512 << 10
)

// probeAPI makes the first API call to a host that was matched only by the form of its URL. isAPIResponse recognizes the
// API's responses, including its errors. Any other response is a FallbackError, which has no Reason if the host
// appears to run a different program.
//
// A host is recorded as not having the API only if that call returns 404 and the web page then loads. A maintenance
// page or an outage therefore affects only the request that receives it.
func (s *apiSession) probeAPI(ctx context.Context, base *url.URL, path string,
	isAPIResponse func(bufferedResponse) bool) (bufferedResponse, error) {
	absentKey := []string{s.serviceName, "absent", s.TransportKey, base.String()}
	presentKey := []string{s.serviceName, "present", s.TransportKey, base.String()}
	isKnownPresent := s.Cooldowns.Find(presentKey...).Cooldown() != nil
	if !s.Fresh && !isKnownPresent && s.Cooldowns.Find(absentKey...).Cooldown() != nil {
		return bufferedResponse{}, &FallbackError{}
	}
	resp, err := s.callAPI(ctx, base.String()+path, nil)
	if err != nil {
		return bufferedResponse{}, err
	}
	if isAPIResponse(resp) {
		s.Cooldowns.GetOrCreate(presentKey...).Pause(backend.Failf(backend.BadResponse, "the API is present"), apiPresentTTL)
		return resp, nil
	}
	switch interstitial := findInterstitial(resp); {
	case interstitial != html.NoInterstitial:
		return bufferedResponse{}, s.newFallbackError("showed " + interstitial.Description())
	case resp.status == http.StatusNotFound && !isKnownPresent:
		return bufferedResponse{}, &FallbackError{onSuccess: func() {
			s.Cooldowns.GetOrCreate(absentKey...).Pause(backend.Failf(backend.BadResponse, "the API is absent"), apiAbsentTTL)
		}}
	case resp.status != http.StatusOK:
		return bufferedResponse{}, s.newUnexpectedStatusError(resp)
	case isKnownPresent || !resp.isHTML() && !json.Valid(resp.body):
		return bufferedResponse{}, s.newMalformedError()
	}
	return bufferedResponse{}, &FallbackError{}
}

// findInterstitial returns the interstitial kind of resp, such as a maintenance notice or a bot check. It ignores an
// ordinary "not found" page.
func findInterstitial(resp bufferedResponse) html.InterstitialKind {
	if !resp.isHTML() || len(resp.body) > maxInterstitialBytes {
		return html.NoInterstitial
	}
	result, err := html.Extract(resp.body, nil)
	if err != nil || !result.Interstitial.ReplacesContent() || result.Interstitial == html.NotFound {
		return html.NoInterstitial
	}
	return result.Interstitial
}
