// Package version defines this build's version.
package version

// Current is a semantic version without the leading v. A release build sets it with -ldflags -X.
var Current = "0.3.0"

// UserAgent returns the User-Agent header that identifies webagentd.
func UserAgent() string { return "webagentd/" + Current }
