package api

import (
	"os"
	"path/filepath"
	"time"
)

// Health confirms that the daemon is running, and does no other work.
var Health = newGetEndpoint[HealthReply]("/v1/health", "Check that the daemon is running")

// Status describes the running daemon.
var Status = newGetEndpoint[StatusReply]("/v1/status", "Show uptime, clients, providers, cache, browser and refusals")

// Metrics returns Status and process statistics in the Prometheus text format.
var Metrics = newGetEndpoint[Text]("/metrics", "Show status in the Prometheus text format")

// Text is a reply that is sent as plain text instead of JSON.
type Text string

// Stop makes the daemon finish its running requests and exit.
var Stop = newPostEndpoint[Common, HealthReply]("/v1/stop", "Finish running requests, then exit")

// Owner identifies what started the daemon, which determines whether a client may replace it.
type Owner string

// The values of Owner.
const (
	OwnerClient  Owner = "client"
	OwnerService Owner = "service"
	OwnerUser    Owner = "user"
)

// HealthReply identifies the daemon by its version, PID, owner and build. Health and Stop return it.
type HealthReply struct {
	Version string `json:"version"`
	PID     int    `json:"pid"`
	Owner   Owner  `json:"owner" jsonschema:"who started the daemon: client, service or user"`
	Build   Build  `json:"build,omitzero"`
}

// Build distinguishes two builds of the same version.
type Build struct {
	Path     string    `json:"path" jsonschema:"the daemon's executable"`
	Modified time.Time `json:"modified" jsonschema:"that file's modification time when the daemon started"`
}

// BuildAt returns the Build of the executable at path, or the zero value if there is none.
func BuildAt(path string) Build {
	path, _ = filepath.EvalSymlinks(path)
	info, err := os.Stat(path)
	if err != nil || info.IsDir() {
		return Build{}
	}
	return Build{Path: path, Modified: info.ModTime().UTC()}
}

// StatusReply contains the state of the daemon's clients, providers, cache, indexes, browser and guard.
type StatusReply struct {
	HealthReply
	UptimeSeconds int64              `json:"uptimeSeconds"`
	Socket        string             `json:"socket"`
	Goroutines    int                `json:"goroutines"`
	Clients       List[ClientStatus] `json:"clients"`
	Providers     List[Engine]       `json:"providers"`
	Cache         CacheStatus        `json:"cache"`
	Indexes       List[IndexStatus]  `json:"indexes"`
	Browser       BrowserStatus      `json:"browser"`
	Guard         GuardStatus        `json:"guard"`
	Problems      List[Problem]      `json:"problems"`
}

// ClientStatus contains the name, PID and request counts of one connected process.
type ClientStatus struct {
	Name     string `json:"name"`
	PID      int    `json:"pid"`
	Running  int    `json:"running"`
	Waiting  int    `json:"waiting"`
	Requests uint64 `json:"requests"`
}
