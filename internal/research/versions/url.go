package versions

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"webagentd/internal/base/textutil"
)

// A versionedURL is a URL and the position of a version in its path.
type versionedURL struct {
	url      *url.URL
	segments []string

	segmentIndex   int     // the index of the segment with the version, or -1
	version        Version // empty where the segment is an alias such as "latest"
	prefix, suffix string  // the text of the segment around the version
	omitsDot       bool    // the segment writes 1.4 as 14
}

var (
	// segmentPattern matches 4.2, v1.2.3, 3.0.x, latest-v18.x, hadoop-3.3 and gin@v1.9.0.
	segmentPattern    = textutil.LazyRegexp(`^((?:[^@]+@|[A-Za-z][\w-]*-)?v?)(` + versionExpression + `)(\.x)?$`)
	hostPattern       = textutil.LazyRegexp(`^v(\d{1,2})\.`)
	versionAliases    = []string{"latest", "stable", "current", "dev", "devel"}
	manualDirectories = []string{"docs", "doc", "documentation", "manual"}
)

// parseVersionedURL finds the first version in rawURL. titleVersion is the version in the page's title, or empty.
func parseVersionedURL(rawURL string, titleVersion Version) versionedURL {
	u, err := url.Parse(rawURL)
	if err != nil {
		u = &url.URL{}
	}
	location := versionedURL{url: u, segments: strings.Split(u.EscapedPath(), "/"), segmentIndex: -1}
	for i, segment := range location.segments {
		if parts := segmentPattern().FindStringSubmatch(segment); parts != nil {
			candidate := location
			candidate.segmentIndex = i
			candidate.prefix = parts[1]
			candidate.version = Version(parts[2])
			candidate.suffix = parts[3]
			series := titleVersion.truncate(2)
			if series.precision() == 2 && segment == strings.ReplaceAll(string(series), ".", "") {
				candidate.version = series
				candidate.omitsDot = true
			}
			if candidate.isVersion(titleVersion) {
				return candidate
			}
		}
		if location.segmentIndex < 0 && slices.Contains(versionAliases, segment) {
			location.segmentIndex = i
		}
	}
	if parts := hostPattern().FindStringSubmatch(u.Host); parts != nil {
		location.segmentIndex = -1
		location.version = Version(parts[1])
	}
	return location
}

// isVersion reports whether location.version is a version, and not a question ID, a chapter, a month or an API revision.
// titleVersion is the version in the page's title, or empty.
func (location versionedURL) isVersion(titleVersion Version) bool {
	before := location.getSegment(location.segmentIndex - 1)
	after := location.getSegment(location.segmentIndex + 1)
	hasDot := location.version.precision() > 1 || location.suffix != ""
	switch {
	case strings.Contains(location.prefix, "@"), titleVersion != "" && compareSeries(location.version, titleVersion) == 0:
		return true
	case hasDot:
		return !strings.HasSuffix(location.prefix, "-") ||
			location.segmentIndex < len(location.segments)-1 // the last segment may be a file or a section
	case len(location.version) > 2,
		location.segmentIndex == len(location.segments)-1,
		strings.HasSuffix(location.prefix, "-"),
		before == "api":
		return false
	}
	return slices.Contains(manualDirectories, before) || slices.Contains(manualDirectories, after) ||
		location.segmentIndex == 1 && strings.HasPrefix(location.url.Host, "docs.")
}

func (location versionedURL) getSegment(i int) string {
	if i < 0 || i >= len(location.segments) {
		return ""
	}
	return location.segments[i]
}

// listLibraryKeys returns the normalized names of the libraries that location.version may belong to: the site's name,
// and the path segment next to the version.
func (location versionedURL) listLibraryKeys() []string {
	var keys []string
	if site, err := publicsuffix.EffectiveTLDPlusOne(location.url.Hostname()); err == nil {
		label, _, _ := strings.Cut(site, ".")
		keys = append(keys, normalizeName(label))
	}
	if location.url.Host == "pkg.go.dev" { // the module path may end at any segment
		for _, segment := range location.segments {
			name, _, _ := strings.Cut(segment, "@")
			keys = append(keys, normalizeName(name))
		}
	}
	adjacentKey := normalizeName(strings.TrimSuffix(location.prefix, "v"))
	if before := location.getSegment(location.segmentIndex - 1); adjacentKey == "" && before != "v" {
		adjacentKey = normalizeName(before)
	} else if adjacentKey == "" {
		adjacentKey = normalizeName(location.getSegment(location.segmentIndex - 2)) // as in /package/NAME/v/1.2.3
	}
	return append(keys, adjacentKey)
}

// withVersion returns the URL of the same page for the version in expected, in the site's own format, or "" if it has none.
func (location versionedURL) withVersion(expected ExpectedVersion) string {
	segments := slices.Clone(location.segments)
	nodeDirectory := "latest-v" + string(expected.From.truncate(1)) + ".x"
	switch {
	// Node's default URL has no version. Each major version has a directory such as latest-v18.x.
	case expected.key == "node" && location.segmentIndex < 0 && slices.Contains(segments, "api"):
		segments = slices.Insert(segments, slices.Index(segments, "api"), "docs", nodeDirectory)
	case expected.key == "node" && location.url.Host == "nodejs.org" && location.getSegment(location.segmentIndex+1) == "api":
		segments[location.segmentIndex] = nodeDirectory
	case location.url.Host == "pkg.go.dev" && location.version == "":
		rest, found := strings.CutPrefix(location.url.EscapedPath(), "/"+expected.module)
		if !found || expected.module == "" || rest != "" && rest[0] != '/' {
			return ""
		}
		segments = []string{"", expected.module + "@v" + string(expected.From) + rest}
	case location.segmentIndex >= 0:
		segments[location.segmentIndex] = location.prefix + location.formatVersion(expected) + location.suffix
	default:
		return ""
	}
	return location.url.Scheme + "://" + location.url.Host + strings.Join(segments, "/") + location.formatQuery()
}

func (location versionedURL) formatQuery() string {
	if location.url.RawQuery == "" {
		return ""
	}
	return "?" + location.url.RawQuery
}

func (location versionedURL) formatVersion(expected ExpectedVersion) string {
	precision := location.version.precision()
	switch {
	case location.omitsDot:
		return strings.ReplaceAll(string(expected.From.truncate(2)), ".", "")
	case location.version == "" && expected.key == "postgresql" && expected.From.parts()[0] >= 10:
		precision = 1
	case location.version == "" && location.url.Host == "docs.rs":
		precision = 3
	case location.version == "", location.version == expected.From.truncate(1): // an alias, or Python's /3/
		precision = 2
	case precision == 3 && expected.From.precision() == 2:
		return string(expected.From) + ".0"
	}
	return string(expected.From.truncate(precision))
}
