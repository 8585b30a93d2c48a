// Package edition finds the version and the language in the URLs of a site that publishes several under one root, and
// orders them by preference.
package edition

import (
	"net/url"
	"slices"
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/text/terms"
)

// Edition is the version and the language in a URL. Either may be empty.
type Edition struct {
	// Product is the path before the version segment. It distinguishes /a/1.0/ from /b/2.0/.
	Product  string
	Version  string // the path segment, such as "v2.1" or "next"
	Language string // lowercase, with any region, such as "pt-br"
}

// Location is a URL split into its Edition and its remaining path.
type Location struct {
	Edition
	// Path is equal for the URLs of one page in all editions.
	Path string
	// isRoot is true if no page name follows the edition's segments, as in /releases/1.0/.
	isRoot bool
}

var (
	// releaseAliases are the path segments for a released version, in order of preference. "" denotes the unversioned
	// copy. "latest" is last because Read the Docs uses it for the development branch.
	releaseAliases    = []string{"stable", "current", "", "latest"}
	prereleaseAliases = []string{"next", "beta", "main", "master", "dev", "devel", "nightly", "canary", "unreleased"}
	manualDirectories = terms.NewLazySet(`docs doc documentation manual`)
	// numberPattern matches 4.2, v1.2.3, 3.0.x, v2, 15 and version-2.0. The groups are the prefix, the number and ".x".
	numberPattern = textutil.LazyRegexp(`^(v|version-)?(\d{1,4}(?:\.\d{1,3}){0,2})(\.x)?$`)
	languageCodes = terms.NewLazySet(`ar bg bn ca cs da de el en es et fa fi fr he hi hr hu id it ja ko lt lv nb nl no pl pt ro
		ru sk sl sr sv th tr uk vi zh`)
	languageParameters = []string{"hl", "lang", "locale", "language"}
)

// ParseLocation returns the Location of u, from its first version segment and its first language segment. The language may also
// be a file name suffix, as in ch01.fr.html, or a query parameter.
func ParseLocation(u *url.URL) (location Location) {
	segments := strings.Split(strings.TrimPrefix(u.Path+scope.GetHashRoute(u), "/"), "/")
	directories := segments[:len(segments)-1]
	name := segments[len(segments)-1]
	var rest []string
	for _, segment := range directories {
		switch {
		case location.Version == "" && isVersion(segment, rest):
			location.Version = segment
			location.Product = strings.Join(rest, "/")
			location.isRoot = true
		case location.Language == "" && parseLanguage(segment) != "":
			location.Language = parseLanguage(segment)
			location.isRoot = true
		case segment != "":
			rest = append(rest, segment)
			location.isRoot = false
		}
	}
	name, query := location.extractLanguage(name, u)
	if name != "" && name != "index.html" {
		rest = append(rest, name)
		location.isRoot = false
	}
	location.Path = strings.Join(rest, "/") + "?" + query
	return location
}

// extractLanguage sets l.Language from a suffix of fileName or from u's query, unless it is set. It returns the file
// name and the query without the language.
func (l *Location) extractLanguage(fileName string, u *url.URL) (_, query string) {
	if l.Language != "" {
		return fileName, u.RawQuery
	}
	if parts := strings.Split(fileName, "."); len(parts) > 2 {
		for i := len(parts) - 2; i < len(parts); i++ {
			if language := parseLanguage(parts[i]); language != "" {
				l.Language = language
				return strings.Join(slices.Delete(parts, i, i+1), "."), u.RawQuery
			}
		}
	}
	if u.RawQuery == "" {
		return fileName, ""
	}
	parameters := u.Query()
	for _, name := range languageParameters {
		if language := parseLanguage(parameters.Get(name)); language != "" {
			l.Language = language
			parameters.Del(name)
		}
	}
	return fileName, parameters.Encode()
}

// isVersion reports whether segment, which follows the segments in parents, is a version. A bare integer matches only
// directly below the root or one of manualDirectories, because elsewhere it is usually an ID, a chapter or a date.
func isVersion(segment string, parents []string) bool {
	if segment == "" {
		return false
	}
	if slices.Contains(releaseAliases, segment) || slices.Contains(prereleaseAliases, segment) {
		return true
	}
	if segment[0] != 'v' && segment[0] > '9' {
		return false
	}
	match := numberPattern().FindStringSubmatch(segment)
	if match == nil {
		return false
	}
	if match[2] != segment || strings.Contains(segment, ".") {
		return true
	}
	return len(segment) <= 2 && segment[0] != '0' && (len(parents) == 0 || manualDirectories()[parents[len(parents)-1]])
}

// parseLanguage returns text as a lowercase language tag, or "" if it is not one. It accepts zh-CN, pt_BR and zh-Hans.
func parseLanguage(text string) string {
	if len(text) != len("en") && len(text) != len("pt-br") && len(text) != len("zh-hans") {
		return ""
	}
	tag := strings.ReplaceAll(strings.ToLower(text), "_", "-")
	base, subtag, _ := strings.Cut(tag, "-")
	if !languageCodes()[base] || len(subtag) > 2 && subtag != "hans" && subtag != "hant" {
		return ""
	}
	return tag
}

// Number returns the version number in e.Version, or "" for an alias.
func (e Edition) Number() string { return parseNumber(e.Version) }

func parseNumber(version string) string {
	if match := numberPattern().FindStringSubmatch(version); match != nil {
		return match[2]
	}
	return ""
}

// IsPrerelease reports whether e.Version is an alias for unreleased documentation, such as "next".
func (e Edition) IsPrerelease() bool { return slices.Contains(prereleaseAliases, e.Version) }
