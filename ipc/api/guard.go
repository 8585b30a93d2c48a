package api

// Check returns the guard's verdict on a URL without connecting.
var Check = newPostEndpoint[CheckRequest, CheckReply]("/v1/check",
	"Return the guard's verdict on a URL, with a DNS lookup but no connection")

// Proxy returns the address and credentials of the guard's forward proxy.
var Proxy = newGetEndpoint[ProxyReply]("/v1/proxy", "Get the guard proxy's address with this project's credentials")

// CheckRequest contains the URL that Check evaluates against the project's policy.
type CheckRequest struct {
	Common
	URL string `json:"url"`
}

// The values of CheckReply.Verdict.
const (
	VerdictAllow   = "allow"
	VerdictRefuse  = "refuse"
	VerdictInvalid = "invalid"
)

// CheckReply contains the guard's verdict on a URL, its reason, and the resolved addresses of the host.
type CheckReply struct {
	Verdict   string       `json:"verdict" jsonschema:"allow, refuse or invalid"`
	Reason    string       `json:"reason"`
	Addresses List[string] `json:"addresses"`
}

// ProxyReply contains the URL of the guard's proxy, whose credentials select the policy of Project.
type ProxyReply struct {
	URL       string `json:"url"`
	Project   string `json:"project,omitempty" jsonschema:"the directory whose policy applies"`
	Sandboxed bool   `json:"sandboxed,omitempty" jsonschema:"the request came from a command that webagentd run confines"`
}

// GuardStatus counts the allowed and refused requests, and the open tunnels.
type GuardStatus struct {
	Allowed uint64 `json:"allowed"`
	Refused uint64 `json:"refused"`
	Tunnels int64  `json:"tunnels" jsonschema:"tunnels open now"`
}
