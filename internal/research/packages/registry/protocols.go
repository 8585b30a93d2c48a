package registry

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"webagentd/internal/base/errcode"
	"webagentd/internal/research/packages/pkgurl"
	"webagentd/internal/research/packages/toolconfig"
)

const gitHubAPIOrigin = "https://api.github.com"

// sortVersions sorts and deduplicates versions, which have no "v" prefix. Prereleases and invalid versions sort first.
func sortVersions(versions []string) []string {
	toStable := func(version string) string {
		if semver.Prerelease("v"+version) != "" {
			return ""
		}
		return "v" + version
	}
	slices.SortFunc(versions, func(a, b string) int {
		return cmp.Or(semver.Compare(toStable(a), toStable(b)), cmp.Compare(a, b))
	})
	return slices.Compact(versions)
}

func (c *Client) resolveNPM(ctx context.Context, registry *url.URL) (Artifact, error) {
	var packument struct {
		Tags     map[string]string `json:"dist-tags"`
		Versions map[string]struct {
			Dist struct{ Tarball, Integrity, Shasum string }
		}
	}
	address := registry.String() + "/" + strings.Replace(c.pkg.URL.Name, "/", "%2f", 1)
	if err := c.getJSON(ctx, address, "application/vnd.npm.install-v1+json, application/json;q=0.8", &packument); err != nil {
		return Artifact{}, err
	}
	version := cmp.Or(packument.Tags[cmp.Or(c.pkg.URL.Version, "latest")], c.pkg.URL.Version)
	release, found := packument.Versions[version]
	if !found {
		return Artifact{}, c.newVersionError(sortVersions(slices.Collect(maps.Keys(packument.Versions))))
	}
	artifact := Artifact{Version: version, url: release.Dist.Tarball, integrity: release.Dist.Integrity, stripCount: 1}
	if artifact.integrity == "" && release.Dist.Shasum != "" {
		artifact.integrity = "sha1-" + release.Dist.Shasum
	}
	// A mirror may return tarball URLs on the public registry. npm rewrites those to the mirror.
	if path, isPublic := strings.CutPrefix(artifact.url, toolconfig.GetPublicRegistry(pkgurl.NPM)+"/"); isPublic {
		artifact.url = registry.String() + "/" + path
	}
	return artifact, nil
}

func (c *Client) resolveGo(ctx context.Context, proxy *url.URL) (Artifact, error) {
	u := c.pkg.URL
	escapedPath, err := module.EscapePath(u.Name)
	if err != nil {
		return Artifact{}, errcode.Errorf(errcode.InvalidRequest, "%s is not in the standard library, and not a module: %w",
			u.Root(), err)
	}
	base := proxy.String() + "/" + escapedPath
	info := struct{ Version string }{u.Version}
	if u.Version == "" || u.Version == "latest" {
		err = c.getJSON(ctx, base+"/@latest", "application/json", &info)
	} else if len(c.registries) > 1 { // the .info request selects the proxy that has the version
		escaped, _ := module.EscapeVersion(u.Version)
		err = c.getJSON(ctx, base+"/@v/"+escaped+".info", "application/json", &info)
	}
	escaped, _ := module.EscapeVersion(info.Version) // the proxy rejects an invalid version
	return Artifact{Version: info.Version, url: base + "/@v/" + escaped + ".zip", stripCount: strings.Count(u.Name, "/") + 1}, err
}

func (c *Client) resolveCrate(ctx context.Context, index *url.URL) (Artifact, error) {
	u := c.pkg.URL
	if index.String() != toolconfig.GetPublicRegistry(pkgurl.Cargo) {
		return c.resolveSparseCrate(ctx, index)
	}
	base := index.String() + "/api/v1/crates/" + u.Name
	var info struct {
		Crate struct {
			Version string `json:"max_stable_version"`
		}
	}
	var err error
	if u.Version == "" {
		err = c.getJSON(ctx, base, "application/json", &info)
	}
	version := cmp.Or(u.Version, info.Crate.Version)
	return Artifact{Version: version, url: base + "/" + version + "/download", stripCount: 1}, err
}

// resolveSparseCrate resolves the crate in the registry at index, with Cargo's sparse index protocol.
func (c *Client) resolveSparseCrate(ctx context.Context, index *url.URL) (Artifact, error) {
	name := c.pkg.URL.Name
	var config struct {
		Template string `json:"dl"`
	}
	if err := c.getJSON(ctx, index.String()+"/config.json", "application/json", &config); err != nil {
		return Artifact{}, err
	}
	lines, _, err := c.getMetadata(ctx, index.String()+"/"+strings.ToLower(getIndexPrefix(name)+"/"+name), "text/plain")
	if err != nil {
		return Artifact{}, err
	}
	checksums := map[string]string{}
	for line := range strings.Lines(string(lines)) {
		var release struct {
			Vers, Cksum string
			Yanked      bool
		}
		if json.Unmarshal([]byte(line), &release) == nil && (!release.Yanked || c.pkg.URL.Version != "") {
			checksums[release.Vers] = release.Cksum
		}
	}
	availableVersions := sortVersions(slices.Collect(maps.Keys(checksums)))
	version := c.selectVersion(availableVersions)
	if checksums[version] == "" {
		return Artifact{}, c.newVersionError(availableVersions)
	}
	if !strings.Contains(config.Template, "{") {
		config.Template = strings.TrimSuffix(config.Template, "/") + "/{crate}/{version}/download"
	}
	address := strings.NewReplacer("{crate}", name, "{version}", version, "{prefix}", getIndexPrefix(name),
		"{lowerprefix}", strings.ToLower(getIndexPrefix(name)), "{sha256-checksum}", checksums[version]).Replace(config.Template)
	return Artifact{Version: version, url: address, integrity: "sha256-" + checksums[version], stripCount: 1}, nil
}

// selectVersion returns the requested version, or else the last of availableVersions.
func (c *Client) selectVersion(availableVersions []string) string {
	if c.pkg.URL.Version != "" || len(availableVersions) == 0 {
		return c.pkg.URL.Version
	}
	return availableVersions[len(availableVersions)-1]
}

// getIndexPrefix returns the directory of the crate called name in a Cargo index.
func getIndexPrefix(name string) string {
	switch len(name) {
	case 1:
		return "1"
	case 2:
		return "2"
	case 3:
		return "3/" + name[:1]
	}
	return name[:2] + "/" + name[2:4]
}

func (c *Client) resolveRepository(_ context.Context, origin *url.URL) (Artifact, error) {
	ref := cmp.Or(c.pkg.URL.Version, "HEAD")
	path := strings.NewReplacer("%2F", "/", "%2f", "/").Replace(ref)
	address := origin.String() + "/" + c.pkg.URL.Name + "/archive/" + path + ".tar.gz"
	if c.authorization != "" {
		address = origin.String() + "/repos/" + c.pkg.URL.Name + "/tarball/" + path
	}
	return Artifact{Version: ref, url: address, stripCount: 1}, nil
}
