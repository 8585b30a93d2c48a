package reader

import (
	"net/url"
	"strings"
)

// SuggestAlternative returns a hint with another source of u's content, if u's site is known to block automated clients
// or to need a browser, and otherwise "". It sends no request.
func SuggestAlternative(u *url.URL) string {
	segments := splitPath(u)
	labels := strings.Split(strings.TrimPrefix(u.Hostname(), "www."), ".")
	siteName := labels[max(len(labels)-2, 0)]
	switch {
	case siteName == "npmjs" && segments[0] == "package":
		return "`npm view NAME readme` prints a package's README, and `npm view NAME repository.url` where its source is"
	case siteName == "crates" && segments[0] == "crates" && len(segments) >= 2:
		return "this crate's README and documentation are at https://docs.rs/crate/" + segments[1] + "/latest"
	case siteName == "reddit", siteName == "medium", getStackSiteName(u.Host) != "":
		archived := stripUserAndFragment(u)
		archived.RawQuery = ""
		return "an archived copy, if there is one, is at https://web.archive.org/web/2/" + archived.String()
	}
	return ""
}
