package weburl

import (
	"net/url"
	"slices"
	"strings"
)

var (
	trackingPrefixes = []string{"utm_", "mtm_", "hsa_", "_hs"}
	trackingNames    = []string{
		"fbclid", "gclid", "gclsrc", "gad_source", "gbraid", "wbraid", "dclid", "msclkid", "yclid", "twclid", "ttclid",
		"igshid", "srsltid", "pk_campaign", "pk_kwd", "mc_cid", "mc_eid", "mkt_tok", "ref_src", "_ga", "_gl",
	}
)

// StripTracking returns address without its tracking parameters, and otherwise unchanged.
func StripTracking(address string) string {
	address, fragment, hasFragment := strings.Cut(address, "#")
	address, query, _ := strings.Cut(address, "?")
	if parameters := listNonTrackingParameters(query); len(parameters) > 0 {
		address += "?" + strings.Join(parameters, "&")
	}
	if hasFragment {
		address += "#" + fragment
	}
	return address
}

func listNonTrackingParameters(query string) []string {
	return slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, _ := strings.Cut(strings.ToLower(parameter), "=")
		return parameter == "" || slices.Contains(trackingNames, name) ||
			slices.ContainsFunc(trackingPrefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// GetIdentityKey returns a key for address that is equal for URLs of the same page. It ignores the scheme, "www.", a
// default port, a trailing slash, a section fragment, tracking parameters and parameter order. The key is not a URL.
func GetIdentityKey(address string) string {
	page, fragment, _ := strings.Cut(address, "#")
	u, err := url.Parse(page)
	if err != nil || u.Host == "" {
		return StripSection(address)
	}
	host := strings.TrimPrefix(strings.ToLower(u.Host), "www.")
	host = strings.TrimSuffix(strings.TrimSuffix(host, ":443"), ":80")
	identity := host + (&url.URL{Path: strings.TrimRight(u.Path, "/")}).EscapedPath()
	if parameters := listNonTrackingParameters(u.RawQuery); len(parameters) > 0 {
		slices.Sort(parameters)
		identity += "?" + strings.Join(parameters, "&")
	}
	if route := strings.TrimRight(fragment, "/"); isRoute(route) {
		identity += "#" + route
	}
	return identity
}

// StripSection returns address without its fragment, unless that is a single-page app's route.
func StripSection(address string) string {
	if page, fragment, _ := strings.Cut(address, "#"); !isRoute(fragment) {
		return page
	}
	return address
}

// IsSameOrigin reports whether a and b have the same scheme, host and port.
func IsSameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && a.Host == b.Host }

// StripUserinfo returns a copy of u without its userinfo.
func StripUserinfo(u *url.URL) *url.URL {
	stripped := *u
	stripped.User = nil
	return &stripped
}

// GetOrigin returns u's scheme, host and port, such as https://example.com.
func GetOrigin(u *url.URL) string { return u.Scheme + "://" + u.Host }
