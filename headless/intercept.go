package headless

import (
	"slices"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/weburl"
)

// listBlockedTypes returns the resource types that cannot affect the tab's output.
func (t *tab) listBlockedTypes() []proto.NetworkResourceType {
	if t.process.loadsImages {
		return []proto.NetworkResourceType{proto.NetworkResourceTypeMedia}
	}
	return []proto.NetworkResourceType{
		proto.NetworkResourceTypeImage,
		proto.NetworkResourceTypeFont,
		proto.NetworkResourceTypeMedia,
	}
}

// buildFetchEnable returns the command that intercepts blocked resource types, and documents for their authentication
// challenges. The response to the proxy's first challenge is cached for the whole browser context.
func (t *tab) buildFetchEnable() proto.FetchEnable {
	enable := proto.FetchEnable{
		HandleAuthRequests: true,
		Patterns:           []*proto.FetchRequestPattern{{URLPattern: t.proxySession.PrimeURL()}},
	}
	for _, resourceType := range append(t.listBlockedTypes(), proto.NetworkResourceTypeDocument) {
		enable.Patterns = append(enable.Patterns, &proto.FetchRequestPattern{ResourceType: resourceType})
	}
	if t.relay.Load() != nil || t.isReadOnly.Load() {
		enable.Patterns = append(enable.Patterns, &proto.FetchRequestPattern{URLPattern: "*"})
	}
	if t.session.Load() != nil {
		for _, resourceType := range []proto.NetworkResourceType{proto.NetworkResourceTypeXHR, proto.NetworkResourceTypeFetch} {
			pattern := proto.FetchRequestPattern{ResourceType: resourceType, RequestStage: proto.FetchRequestStageResponse}
			enable.Patterns = append(enable.Patterns, &pattern)
		}
	}
	return enable
}

// buildAuthResponse returns the response to challenge: the proxy credentials if its source is the proxy, and otherwise
// a cancellation.
func (t *tab) buildAuthResponse(challenge *proto.FetchAuthRequired) proto.Request {
	response := &proto.FetchAuthChallengeResponse{Response: proto.FetchAuthChallengeResponseResponseCancelAuth}
	if challenge.AuthChallenge.Source == proto.FetchAuthChallengeSourceProxy {
		response.Response = proto.FetchAuthChallengeResponseResponseProvideCredentials
		response.Username, response.Password = t.proxySession.Credentials()
	}
	return proto.FetchContinueWithAuth{RequestID: challenge.RequestID, AuthChallengeResponse: response}
}

// handlePausedRequest fails, relays or continues a request that the target with sessionID has paused.
func (t *tab) handlePausedRequest(sessionID proto.TargetSessionID, paused *proto.FetchRequestPaused) error {
	respond := func(command proto.Request) error { return t.sendCommands(sessionID, command) }
	if paused.ResponseStatusCode != nil || paused.ResponseErrorReason != "" {
		return t.session.Load().handlePausedResponse(sessionID, paused) // only a session intercepts responses
	}
	if !t.allowsRequest(paused) {
		// Any reason other than Aborted would replace the document with an error page.
		reason := proto.NetworkErrorReasonBlockedByClient
		if paused.ResourceType == proto.NetworkResourceTypeDocument {
			reason = proto.NetworkErrorReasonAborted
		}
		return respond(proto.FetchFailRequest{RequestID: paused.RequestID, ErrorReason: reason})
	}
	if r := t.relay.Load(); r != nil {
		return r.handlePausedRequest(paused, respond)
	}
	return respond(proto.FetchContinueRequest{RequestID: paused.RequestID})
}

func (t *tab) allowsRequest(paused *proto.FetchRequestPaused) bool {
	if session := t.session.Load(); session != nil && paused.ResourceType == proto.NetworkResourceTypeDocument {
		return session.allowsDocument(paused)
	}
	isBlockedType := slices.Contains(t.listBlockedTypes(), paused.ResourceType)
	return !isBlockedType && (!t.isReadOnly.Load() || t.isSideEffectFree(paused))
}

// isSideEffectFree reports whether paused neither modifies server state nor navigates the main frame.
func (t *tab) isSideEffectFree(paused *proto.FetchRequestPaused) bool {
	target, err := weburl.Parse(paused.Request.URL, nil)
	navigatesMainFrame := paused.ResourceType == proto.NetworkResourceTypeDocument && paused.FrameID == t.mainFrame.id
	isMutation := strings.Contains(paused.Request.PostData, `"mutation`) // a GraphQL mutation
	return err == nil && isReadOnlyRequest(paused.Request.Method, target) && !navigatesMainFrame && !isMutation
}
