package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
	"golang.org/x/net/http/httpguts"

	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/fileutil"
	"webagentd/internal/base/jsonedit"
	"webagentd/internal/base/paths"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/weburl"
)

const maxHeaderBytes = 16 << 10

// BuildHeadersPath returns the path of the file in p.Config that stores site headers. No daemon route returns or changes its
// content.
func BuildHeadersPath(p paths.Paths) string { return filepath.Join(p.Config, "headers.json") }

// SiteHeaders are the headers saved for one origin.
type SiteHeaders struct {
	Origin  string            `json:"origin"`
	Project string            `json:"project,omitempty"` // the only directory that may use Headers; "" allows any
	Headers map[string]string `json:"headers"`
}

type headersDocument struct {
	Sites []SiteHeaders `json:"sites"`
}

// reservedHeaders are the transport-level header names that cannot be saved.
var reservedHeaders = []string{
	"Host", "Connection", "Keep-Alive", "Content-Length", "Transfer-Encoding", "Te", "Trailer", "Upgrade", "Expect",
	"Accept-Encoding", "Range", "If-None-Match", "If-Modified-Since", "Proxy-Authorization", "Proxy-Connection",
}

// ParseOrigin parses input, a URL or a bare host, and returns its scheme, host and port.
func ParseOrigin(input string) (string, error) {
	u, err := weburl.ParsePasted(input)
	if err != nil {
		return "", err
	}
	if strings.Contains(u.Host, "*") {
		return "", weburl.NewInvalidError("headers are saved for one exact host, so wildcards are not allowed")
	}
	return weburl.GetOrigin(u), nil
}

// ParseHeaders parses the "Name: value" lines in text. Its errors never quote a value.
func ParseHeaders(text string) (map[string]string, error) {
	headers := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, hasColon := strings.Cut(line, ":")
		name = http.CanonicalHeaderKey(strings.TrimSpace(name))
		value = normalizeSpaces(value)
		err := checkHeader(name, value)
		switch previousValue := headers[name]; {
		case !hasColon:
			err = errors.New("expected Name: value")
		case previousValue != "" && name == "Cookie":
			value = previousValue + "; " + value
		case previousValue != "":
			err = errors.New("duplicate header")
		}
		if err != nil {
			return nil, errcode.Errorf(errcode.InvalidRequest, "line %d: %w", i+1, err).
				WithHint("give lines such as: Authorization: Bearer TOKEN")
		}
		headers[name] = value
	}
	return headers, nil
}

// normalizeSpaces trims value and replaces no-break spaces, which text copied from a web page may contain.
func normalizeSpaces(value string) string {
	return strings.TrimSpace(strings.ReplaceAll(value, "\u00a0", " "))
}

func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New("a header name may contain only letters, digits and hyphens")
	case slices.Contains(reservedHeaders, name):
		return fmt.Errorf("%s cannot be saved, because webagentd sets it", name)
	case value == "" || len(value) > maxHeaderBytes || !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("a header value must be one line of at most %d bytes", maxHeaderBytes)
	}
	return nil
}

func parseHeadersFile(file string, data []byte) format.ParseResult[[]SiteHeaders] {
	sites, isBlank, err := decodeHeaders(data)
	if err != nil {
		return format.NewFailedResult[[]SiteHeaders](file, err)
	}
	return format.ParseResult[[]SiteHeaders]{Content: sites, IsBlank: isBlank}
}

func decodeHeaders(data []byte) (sites []SiteHeaders, isBlank bool, err error) {
	text, err := jsonedit.DecodeText(data)
	if err != nil || len(bytes.TrimSpace(text)) == 0 {
		return nil, true, err
	}
	var document headersDocument
	// Unknown fields are errors, because a misspelled "project" would expose the headers to every project. The
	// decoder's error is not returned, because it may quote a secret.
	if text, err = hujson.Standardize(bytes.Clone(text)); err == nil {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&document)
	}
	if err != nil {
		return nil, false, errors.New(`expected the form {"sites": [{"origin", "project", "headers"}]}`)
	}
	for i := range document.Sites {
		if err := document.Sites[i].normalize(); err != nil {
			return nil, false, fmt.Errorf("site %d: %w", i+1, err)
		}
	}
	return document.Sites, false, nil
}

func (s *SiteHeaders) normalize() (err error) {
	if s.Origin, err = ParseOrigin(s.Origin); err != nil {
		return err
	}
	if s.Project != "" && !filepath.IsAbs(s.Project) {
		return errors.New("project must be an absolute path")
	}
	headers := map[string]string{}
	for name, value := range s.Headers {
		name = http.CanonicalHeaderKey(name)
		value = normalizeSpaces(value)
		if err := checkHeader(name, value); err != nil {
			return err
		}
		headers[name] = value
	}
	s.Headers = headers
	return nil
}

func newHeadersSource(p paths.Paths) *fileSource[[]SiteHeaders] {
	return &fileSource[[]SiteHeaders]{candidatePaths: []string{BuildHeadersPath(p)}, parse: parseHeadersFile, emptyContent: "{}"}
}

// selectCredentials returns, by origin, the headers that project may use and the Project of the entry that they come
// from. For each origin, the entry with the longest Project takes precedence.
func selectCredentials(
	sites []SiteHeaders, project string,
) (credentials map[string]secret.Credential, entryProjects map[string]string) {
	credentials = map[string]secret.Credential{}
	entryProjects = map[string]string{}
	byProjectLength := func(a, b SiteHeaders) int { return len(a.Project) - len(b.Project) }
	for _, site := range slices.SortedFunc(slices.Values(sites), byProjectLength) {
		if site.appliesTo(project) && len(site.Headers) > 0 {
			credentials[site.Origin] = site.buildCredential()
			entryProjects[site.Origin] = site.Project
		}
	}
	return credentials, entryProjects
}

// appliesTo reports whether the directory project may use s.Headers.
func (s *SiteHeaders) appliesTo(project string) bool {
	return s.Project == "" || fileutil.IsWithin(project, s.Project)
}

func (s *SiteHeaders) buildCredential() secret.Credential {
	credential := secret.Credential{}
	for name, value := range s.Headers {
		credential[name] = []string{value}
	}
	return credential
}

// ReadSavedHeaders reads the headers file in p.Config. A missing file has no entries.
func ReadSavedHeaders(p paths.Paths) ([]SiteHeaders, error) {
	savedSource := newHeadersSource(p)
	savedSource.refresh()
	if savedSource.isUnusable {
		return nil, format.NewInvalidConfigError(savedSource.problems).WithHint("edit the file, or delete it")
	}
	return savedSource.lastValid, nil
}

// EditHeaders replaces the saved entries with the result of edit.
func EditHeaders(p paths.Paths, edit func([]SiteHeaders) ([]SiteHeaders, error)) error {
	return rewriteSecretFile(BuildHeadersPath(p), func(oldContent []byte) ([]byte, error) {
		sites, _, err := decodeHeaders(oldContent)
		if err != nil {
			return nil, errcode.Errorf(errcode.InvalidConfig, "%s: %w", BuildHeadersPath(p), err).
				WithHint("edit the file, or delete it")
		}
		if sites, err = edit(sites); err != nil {
			return nil, err
		}
		text, err := json.MarshalIndent(headersDocument{Sites: append([]SiteHeaders{}, sites...)}, "", "  ")
		return append(text, '\n'), err
	})
}
