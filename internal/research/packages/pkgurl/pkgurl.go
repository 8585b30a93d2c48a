// Package pkgurl parses and formats package URLs, such as npm:zod@4.1.0/v4/core/api.d.ts#L10-L20.
package pkgurl

import (
	"io/fs"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

// Scheme names an ecosystem.
type Scheme string

// These are the supported values of Scheme.
const (
	NPM    Scheme = "npm"
	PyPI   Scheme = "pypi"
	Go     Scheme = "go"
	Cargo  Scheme = "cargo"
	GitHub Scheme = "github"
)

// URL identifies a package, or a file or directory in it. Only Scheme and Name are required.
type URL struct {
	Scheme Scheme
	// Name also includes the path in a Go URL without a version, because go.mod is needed to find the end of the module
	// path.
	Name     string
	Version  string
	Path     string // slash-separated and relative
	Fragment string
}

const maxURLBytes = 1000

// HasScheme reports whether text starts with the scheme of a package URL.
func HasScheme(text string) bool {
	switch scheme, _, found := strings.Cut(strings.TrimSpace(text), ":"); Scheme(scheme) {
	case NPM, PyPI, Go, Cargo, GitHub:
		return found
	}
	return false
}

var namePatterns = sync.OnceValue(func() map[Scheme]*regexp.Regexp {
	const segment = `\w[\w.~-]*`
	compiled := map[Scheme]*regexp.Regexp{}
	for scheme, name := range map[Scheme]string{
		NPM: `(?:@` + segment + `/)?` + segment, PyPI: segment, Cargo: segment,
		Go: segment + `(?:/` + segment + `)*`, GitHub: segment + `/` + segment,
	} {
		compiled[scheme] = regexp.MustCompile(`^(` + name + `)(?:@(\w(?:[\w.+!-]|%2[Ff])*))?(?:/([^#]*))?(?:#(.*))?$`)
	}
	return compiled
})

// Parse parses text as a package URL. It rejects a path that escapes the package or contains a dotfile.
func Parse(text string) (URL, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), ":")
	var parts []string
	if HasScheme(text) && len(text) <= maxURLBytes {
		parts = namePatterns()[Scheme(scheme)].FindStringSubmatch(rest)
	}
	if parts == nil || strings.Contains(parts[2], "..") {
		return URL{}, errcode.Errorf(errcode.InvalidRequest, "%q is not a package URL", textutil.Truncate(text, 200)).
			WithHint("write npm:, pypi:, go: or cargo: and NAME[@VERSION][/PATH] with an exact version, or " +
				"github:OWNER/REPO[@REF][/PATH]")
	}
	path, err := url.PathUnescape(strings.TrimSuffix(parts[3], "/"))
	if err != nil || path != "" && !IsVisiblePath(path) {
		return URL{}, errcode.Errorf(errcode.InvalidRequest,
			"the path %q is invalid, leaves the package or names a dotfile", parts[3]).
			WithHint("fetch %s:%s to list the package's files", scheme, parts[1])
	}
	return URL{Scheme: Scheme(scheme), Name: parts[1], Version: parts[2], Path: path, Fragment: parts[4]}, nil
}

// IsVisiblePath reports whether path is relative and clean, and has no element that starts with a dot.
func IsVisiblePath(path string) bool {
	return fs.ValidPath(path) && !strings.Contains("/"+path, "/.") && textutil.SanitizeLine(path) == path &&
		!strings.Contains(path, `\`)
}

// IsValid reports whether Parse(u.String()) equals u. It validates fields from an untrusted manifest.
func (u URL) IsValid() bool {
	parsed, err := Parse(u.String())
	return err == nil && parsed == u
}

// Root returns u without its path and fragment.
func (u URL) Root() URL { return u.WithPath("") }

// WithPath returns the URL of path in u's package.
func (u URL) WithPath(path string) URL {
	return URL{Scheme: u.Scheme, Name: u.Name, Version: u.Version, Path: path}
}

func (u URL) String() string {
	text := string(u.Scheme) + ":" + u.Name
	if u.Version != "" {
		text += "@" + u.Version
	}
	if u.Path != "" {
		text += (&url.URL{Path: "/" + u.Path}).EscapedPath()
	}
	if u.Fragment != "" {
		text += "#" + u.Fragment
	}
	return text
}

// NormalizeName returns the form of name that is equal for all spellings that scheme's registry accepts.
func NormalizeName(scheme Scheme, name string) string {
	if scheme != PyPI && scheme != Cargo {
		return name
	}
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return strings.ContainsRune("-_.", r)
	}), "-")
}
