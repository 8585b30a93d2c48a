package weburl

import (
	"slices"
	"strings"
)

// privateSuffixes are the domain suffixes that public DNS does not delegate and that local networks use.
var privateSuffixes = []string{
	".corp", ".home", ".home.arpa", ".internal", ".intranet", ".lan", ".local", ".localdomain", ".localhost", ".private",
}

// IsPrivateName reports whether host is a single-label name or ends in a private domain suffix such as .internal.
// It is false for an IP address.
func IsPrivateName(host string) bool {
	host = strings.TrimRight(strings.ToLower(host), ".")
	hasSuffix := func(suffix string) bool { return strings.HasSuffix(host, suffix) }
	return !strings.ContainsAny(host, ".:") || slices.ContainsFunc(privateSuffixes, hasSuffix)
}

// IsLocalhostName reports whether host is localhost or one of its subdomains (RFC 6761). host must be in lower case,
// with no trailing dot.
func IsLocalhostName(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
