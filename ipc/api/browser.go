package api

// BrowserStatus reports whether the headless browser is running, and how many pages it has rendered.
type BrowserStatus struct {
	Running bool   `json:"running"`
	Renders uint64 `json:"renders"`
}

// InstallBrowser downloads a browser. No other endpoint does.
var InstallBrowser = newPostEndpoint[Common, InstallBrowserReply]("/v1/browser/install",
	"Download the current stable headless shell")

// InstallBrowserReply contains the version and path of the installed browser. Downloaded is false if it was already up
// to date.
type InstallBrowserReply struct {
	Version    string `json:"version"`
	Path       string `json:"path"`
	Downloaded bool   `json:"downloaded" jsonschema:"false when this version was installed already"`
}
