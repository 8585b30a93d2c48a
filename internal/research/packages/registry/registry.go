// Package registry downloads a package's archive from the registry in the user's package manager settings, and verifies
// its hash.
package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/httpbody"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/packages/locate"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/toolconfig"
	"webagentd/internal/research/packages/tree"
)

const (
	maxMetadataBytes = 64 << 20
	maxArchiveBytes  = 128 << 20
)

// errNotFound is wrapped in the error for HTTP 404 or 410 from a registry.
var errNotFound = errors.New("not found")

// installHints are the hints for a package that comes from a path or a repository and is not on disk.
var installHints = map[pkgurl.Scheme]string{
	pkgurl.NPM:   "install the project's dependencies, and omit the version",
	pkgurl.PyPI:  "install the project's dependencies, and omit the version",
	pkgurl.Go:    "omit the version, and check the directory in the replace or use directive",
	pkgurl.Cargo: "run `cargo fetch`, and omit the version",
}

// Client downloads one package.
type Client struct {
	pkg    locate.Package
	guard  *guard.Guard
	config toolconfig.Config
	// registries are tried in order until one has the package.
	registries []*url.URL
	// authorization is the Authorization header for the origin of the first registry, or empty.
	authorization string
}

// Artifact is a downloadable archive.
type Artifact struct {
	Version string

	url        string
	integrity  string // the hash that the registry reports; may be empty
	stripCount int    // the number of leading path elements that tree.ExtractArchive removes
}

// NewClient returns a Client for pkg, with the registries from config, that connects through g. It sends no request,
// and returns an error if pkg is private and a registry is public.
func NewClient(pkg locate.Package, config toolconfig.Config, g *guard.Guard) (*Client, error) {
	u := pkg.URL.Root()
	if pkg.IsUnpublished {
		return nil, errcode.Errorf(errcode.InvalidRequest,
			"%s is not installed, and it does not come from a registry, so it cannot be downloaded", u).
			WithHint("%s", installHints[u.Scheme])
	}
	c := &Client{pkg: pkg, guard: g, config: config}
	for _, address := range c.listRegistries() {
		if pkg.IsPrivate && (u.Scheme == pkgurl.Go || toolconfig.IsPublicRegistry(u.Scheme, address)) {
			return nil, errcode.Errorf(errcode.InvalidRequest,
				"%s is private and not installed, so it was not requested from a public registry", u).
				WithHint("install it, or name its registry in your package manager's settings")
		}
		registry, err := url.Parse(strings.TrimSuffix(address, "/"))
		if err != nil || registry.Scheme != "http" && registry.Scheme != "https" {
			return nil, errcode.Errorf(errcode.InvalidConfig,
				"%s is not installed, and its registry is not an HTTP URL or a sparse index", u).
				WithHint("install the project's dependencies")
		}
		c.registries = append(c.registries, registry)
	}
	if len(c.registries) == 0 {
		return nil, errcode.Errorf(errcode.InvalidConfig,
			"%s is not in the module cache, and GOPROXY lists no proxy; \"direct\" is not supported", u).
			WithHint("run `go mod download %s@%s`", u.Name, cmp.Or(u.Version, "latest"))
	}
	return c, nil
}

// listRegistries returns the registry URLs for c.pkg in order of precedence, and sets c.authorization.
func (c *Client) listRegistries() []string {
	u := c.pkg.URL
	source := c.pkg.LockEntry.Source
	if !strings.HasPrefix(source, "http") || toolconfig.IsPublicRegistry(u.Scheme, source) {
		source = ""
	}
	public := toolconfig.GetPublicRegistry(u.Scheme)
	switch u.Scheme {
	case pkgurl.NPM:
		configuredURL, _ := c.config.FindNPMRegistry(u.Name)
		locked, _, _ := strings.Cut(source, "/"+u.Name+"/-/")
		return []string{cmp.Or(configuredURL, locked, public)}
	case pkgurl.PyPI:
		if source != "" {
			return []string{source}
		}
		indexes, _ := c.config.ListPythonIndexes(u.Name)
		return indexes
	case pkgurl.Go:
		return c.config.ListGoProxies()
	case pkgurl.Cargo:
		var index string
		if index, c.authorization = c.config.FindCargoIndex(
			c.pkg.CargoRegistry,
		); index != "" &&
			!strings.HasPrefix(index, "sparse+") {
			return []string{"git+" + index}
		}
		return []string{cmp.Or(strings.TrimPrefix(index, "sparse+"), source, public)}
	}
	if token := c.config.Getenv("GITHUB_TOKEN"); token != "" {
		c.authorization = "Bearer " + token
		return []string{gitHubAPIOrigin}
	}
	return []string{public}
}

// DescribeSource returns a cache key component that identifies c's registries and credentials.
func (c *Client) DescribeSource() string {
	description := c.authorization
	for _, registry := range c.registries {
		description += " " + registry.String() + " " + c.findAuthorization(registry.JoinPath(c.pkg.URL.Name))
	}
	return description
}

// Resolve returns the Artifact for the package's version, or for the latest version if none is set.
func (c *Client) Resolve(ctx context.Context) (artifact Artifact, err error) {
	resolve := map[pkgurl.Scheme]func(context.Context, *url.URL) (Artifact, error){
		pkgurl.NPM: c.resolveNPM, pkgurl.PyPI: c.resolvePython, pkgurl.Go: c.resolveGo,
		pkgurl.Cargo: c.resolveCrate, pkgurl.GitHub: c.resolveRepository,
	}[c.pkg.URL.Scheme]
	for _, registry := range c.registries {
		if artifact, err = resolve(ctx, weburl.StripUserinfo(registry)); !errors.Is(err, errNotFound) {
			break
		}
	}
	resolved := pkgurl.URL{Scheme: c.pkg.URL.Scheme, Name: c.pkg.URL.Name, Version: artifact.Version}
	if err == nil && (resolved.Version == "" || !resolved.IsValid()) {
		return Artifact{}, c.newVersionError(nil)
	}
	return artifact, err
}

// newVersionError returns the error for a version that the registry lacks. Its hint lists the last elements of
// availableVersions.
func (c *Client) newVersionError(availableVersions []string) error {
	err := errcode.Errorf(errcode.HTTPStatus, "the registry has no release %s", c.pkg.URL.Root())
	if len(availableVersions) == 0 {
		return err
	}
	return err.WithHint("give an exact version, such as %s",
		textutil.SanitizeLine(textutil.Truncate(strings.Join(availableVersions[max(len(availableVersions)-5, 0):], ", "), 200)))
}

// Download extracts artifact into dir, which must be discarded after an error. The archive is buffered in tempDir.
func (c *Client) Download(ctx context.Context, artifact Artifact, dir, tempDir string) error {
	response, err := c.sendGetRequest(ctx, artifact.url, "*/*")
	if err != nil {
		return err
	}
	defer response.Body.Close()
	archive, err := os.CreateTemp(tempDir, "archive")
	if err != nil {
		return err
	}
	defer os.Remove(archive.Name())
	defer archive.Close()
	size := response.ContentLength
	if size <= maxArchiveBytes {
		if size, err = io.Copy(archive, io.LimitReader(response.Body, maxArchiveBytes+1)); err != nil {
			return errcode.Errorf(errcode.ConnectFailed, "the download of %s was interrupted: %w", c.pkg.URL.Root(), err)
		}
	}
	if size > maxArchiveBytes {
		return errcode.Errorf(errcode.TooLarge, "the archive of %s is larger than %s", c.pkg.URL.Root(),
			textutil.FormatByteSize(maxArchiveBytes))
	}
	// Extract precedes verify, because its limits bound the cost of a go.sum hash.
	if err := tree.ExtractArchive(ctx, archive, dir, artifact.stripCount); err != nil {
		return err
	}
	return c.verifyArchive(archive, artifact)
}

// RoundTrip sends request through the guard, with the credentials for request.URL, so that a redirect to another origin
// has none.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if authorization := c.findAuthorization(request.URL); authorization != "" {
		request.Header.Set("Authorization", authorization)
	}
	return c.guard.RoundTrip(request)
}

func (c *Client) findAuthorization(address *url.URL) string {
	for i, registry := range c.registries {
		switch {
		case !weburl.IsSameOrigin(registry, address):
		case registry.User != nil:
			request := http.Request{Header: http.Header{}}
			password, _ := registry.User.Password()
			request.SetBasicAuth(registry.User.Username(), password)
			return request.Header.Get("Authorization")
		case c.pkg.URL.Scheme == pkgurl.NPM:
			return c.config.FindNPMAuthorization(address)
		case i == 0:
			return c.authorization
		}
	}
	return ""
}

// sendGetRequest requests address with the Accept header accept. It returns an error unless the status is 200.
func (c *Client) sendGetRequest(ctx context.Context, address, accept string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, errcode.Errorf(errcode.BackendFailed, "the registry returned an invalid URL for %s", c.pkg.URL.Root())
	}
	request.Header.Set("Accept", accept)
	request.Header.Set("User-Agent", version.UserAgent())
	response, err := (&http.Client{Transport: c}).Do(request)
	if err != nil {
		return nil, errors.Unwrap(err) // unwrapping removes the URL, which may contain a signature
	}
	if response.StatusCode == http.StatusOK {
		return response, nil
	}
	response.Body.Close()
	if response.StatusCode == http.StatusNotFound || response.StatusCode == http.StatusGone {
		return nil, errcode.Errorf(errcode.HTTPStatus, "%s was %w at %s", c.pkg.URL.Root(), errNotFound, request.URL.Host).
			WithHint("check the name, and give an exact version")
	}
	statusErr := errcode.Errorf(errcode.HTTPStatus, "%s returned HTTP %d for %s", request.URL.Host, response.StatusCode,
		c.pkg.URL.Root())
	if response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden {
		return nil, statusErr.WithHint("install the package, or add the registry's credentials to your package manager's " +
			"user settings; those in a project's files are not used")
	}
	return nil, statusErr
}

// getMetadata requests address with the Accept header accept, and returns the body and the final URL.
func (c *Client) getMetadata(ctx context.Context, address, accept string) ([]byte, *url.URL, error) {
	response, err := c.sendGetRequest(ctx, address, accept)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := httpbody.Read(ctx, response, maxMetadataBytes)
	return body, cmp.Or(response.Request, &http.Request{URL: &url.URL{}}).URL, err
}

func (c *Client) getJSON(ctx context.Context, address, accept string, value any) error {
	body, _, err := c.getMetadata(ctx, address, accept)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(body, value); err != nil {
		return errcode.Errorf(errcode.BackendFailed, "the registry's metadata for %s is invalid: %w", c.pkg.URL.Root(), err)
	}
	return nil
}
