package api

// ExploreText is Explore with the reply formatted as text, for extensions.
var ExploreText = newPostEndpoint[ExploreRequest, ExploreTextReply]("/v1/explore/text",
	"Explore, as text for a model and for a transcript")

// EngineChoices returns the valid values of a search's engine field, and can wait until a reload changes them.
var EngineChoices = newPostEndpoint[ChoicesRequest, ChoicesReply]("/v1/engines/choices",
	"List the valid values of engine, or wait for them to change")

// OpenAPI describes every route.
var OpenAPI = newGetEndpoint[map[string]any]("/v1/openapi.json", "Describe the routes in OpenAPI 3.1")

// ExploreTextReply is an ExploreReply formatted as text, for a model and in two display modes.
type ExploreTextReply struct {
	Model      string `json:"model" jsonschema:"the findings and caveats, marked as untrusted"`
	Transcript string `json:"transcript" jsonschema:"the reply in the configured display mode"`
	Verbose    string `json:"verbose" jsonschema:"the reply in the verbose display mode"`
}

// ChoicesRequest is the request body of EngineChoices. If Wait is set, the reply is delayed until the choices differ
// from Known.
type ChoicesRequest struct {
	Common
	Known []string `json:"known,omitempty" jsonschema:"the choices in the last reply"`
	Wait  bool     `json:"wait,omitempty" jsonschema:"reply only when the choices differ from known, or at the timeout"`
}

// ChoicesReply lists the values that the project may send as SearchRequest.Engine.
type ChoicesReply struct {
	Choices List[string] `json:"choices" jsonschema:"empty while the project's settings are unusable"`
}
