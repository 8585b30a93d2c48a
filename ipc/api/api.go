// Package api defines the wire types of the daemon's socket: the endpoints, their requests and replies, and the error
// codes. Sizes and offsets count characters (Unicode code points).
package api

import "net/http"

// Endpoint associates a route with its request and reply types, for the server, the client and the OpenAPI document. A
// POST sends its request as a JSON body; a GET sends Common in the query string.
type Endpoint[Req Request, Reply any] struct {
	Method  string
	Path    string
	Summary string
}

// Request is any request type: each embeds Common.
type Request interface {
	CommonFields() Common
}

// Common contains the fields that every request accepts.
type Common struct {
	Project string  `json:"project,omitempty" jsonschema:"absolute path of the directory whose project settings apply"`
	Timeout float64 `json:"timeout,omitempty" jsonschema:"request timeout in seconds"`
}

// CommonFields returns c. It makes every type that embeds Common implement Request.
func (c Common) CommonFields() Common { return c }

// Headers that the daemon reads or writes. All are optional in a request.
const (
	// HeaderVariables contains the client's Variables, form-encoded. They apply to that request only.
	HeaderVariables = "Webagentd-Variables"
	// HeaderClient identifies the calling program in the status and the log.
	HeaderClient = "Webagentd-Client"
	// HeaderVersion is the daemon's version, on every reply.
	HeaderVersion = "Webagentd-Version"
)

// StreamType is the Accept header value that requests the reply as a stream of Event lines, with progress messages.
const StreamType = "application/x-ndjson"

// Event is one line of a streamed reply. The last line contains Result or Error.
type Event[Reply any] struct {
	Progress string `json:"progress,omitempty"`
	Result   *Reply `json:"result,omitempty"`
	Error    *Error `json:"error,omitempty"`
}

func newPostEndpoint[Req Request, Reply any](path, summary string) Endpoint[Req, Reply] {
	return Endpoint[Req, Reply]{Method: http.MethodPost, Path: path, Summary: summary}
}

func newGetEndpoint[Reply any](path, summary string) Endpoint[Common, Reply] {
	return Endpoint[Common, Reply]{Method: http.MethodGet, Path: path, Summary: summary}
}

// EditCommon returns c, so that the server can set these fields in a request of any type.
func (c *Common) EditCommon() *Common { return c }
