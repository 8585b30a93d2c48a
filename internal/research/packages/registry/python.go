package registry

import (
	"bytes"
	"context"
	"encoding/json"
	"net/url"
	"path"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// A pythonFile is a wheel or a source distribution in a simple index.
type pythonFile struct {
	URL    string
	Hashes struct{ SHA256 string }
}

// resolvePython selects a file from the simple index at index: the one with the lockfile's hash, or else a pure-Python
// wheel, or else the source distribution.
func (c *Client) resolvePython(ctx context.Context, index *url.URL) (Artifact, error) {
	address, _ := url.Parse(index.String() + "/" + c.pkg.URL.Name + "/") // both parts have been validated
	body, finalURL, err := c.getMetadata(ctx, address.String(), "application/vnd.pypi.simple.v1+json, text/html;q=0.5")
	if err != nil {
		return Artifact{}, err
	}
	var listing struct{ Files []pythonFile }
	if json.Unmarshal(body, &listing) != nil {
		listing.Files = parseSimpleIndex(body)
	}
	var artifacts []Artifact
	var availableVersions []string
	for _, file := range listing.Files {
		if resolved, err := address.ResolveReference(finalURL).Parse(file.URL); err == nil {
			if artifact, ok := newPythonArtifact(resolved, file.Hashes.SHA256); ok {
				artifacts = append(artifacts, artifact)
				availableVersions = append(availableVersions, artifact.Version)
			}
		}
	}
	availableVersions = sortVersions(availableVersions)
	version := c.selectVersion(availableVersions)
	artifacts = slices.DeleteFunc(artifacts, func(a Artifact) bool { return a.Version != version })
	if len(artifacts) == 0 {
		return Artifact{}, c.newVersionError(availableVersions)
	}
	getPriority := func(a Artifact) int {
		switch {
		case a.integrity != "" && a.integrity == c.pkg.GetIntegrity():
			return 3
		case strings.Contains(a.url, "-none-any.whl"):
			return 2
		}
		return a.stripCount
	}
	return slices.MaxFunc(artifacts, func(a, b Artifact) int { return getPriority(a) - getPriority(b) }), nil
}

// newPythonArtifact returns the Artifact at address, with the version from its file name. The hash is sha256, or else
// the one in address's fragment.
func newPythonArtifact(address *url.URL, sha256 string) (artifact Artifact, ok bool) {
	if digest, found := strings.CutPrefix(address.Fragment, "sha256="); found && sha256 == "" {
		sha256 = digest
	}
	if sha256 != "" {
		artifact.integrity = "sha256-" + sha256
	}
	artifact.url = address.String()
	name := path.Base(address.Path)
	parts := strings.Split(strings.TrimSuffix(strings.TrimSuffix(name, ".tar.gz"), ".zip"), "-")
	switch {
	case len(parts) < 2:
	case strings.HasSuffix(name, ".whl"):
		artifact.Version = parts[1]
	case strings.HasSuffix(name, ".tar.gz"), strings.HasSuffix(name, ".zip"):
		artifact.Version = parts[len(parts)-1]
		artifact.stripCount = 1
	}
	return artifact, artifact.Version != ""
}

func parseSimpleIndex(body []byte) (files []pythonFile) {
	tokenizer := html.NewTokenizer(bytes.NewReader(body))
	for tokenizer.Next() != html.ErrorToken {
		for _, attribute := range tokenizer.Token().Attr {
			if attribute.Key == "href" {
				files = append(files, pythonFile{URL: attribute.Val})
			}
		}
	}
	return files
}
