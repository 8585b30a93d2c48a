package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/mod/sumdb/dirhash"

	"webagentd/internal/test/testkit"
)

func buildZip(t *testing.T, files map[string]string) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for name, content := range files {
		entry, err := archive.Create(name)
		testkit.RequireNoError(t, err)
		_, err = io.WriteString(entry, content)
		testkit.RequireNoError(t, err)
	}
	testkit.RequireNoError(t, archive.Close())
	return buffer.String()
}

// buildTarball returns a gzipped tar archive that contains files, followed by headers as entries without content.
func buildTarball(t *testing.T, files map[string]string, headers ...tar.Header) string {
	var buffer bytes.Buffer
	gzipWriter := gzip.NewWriter(&buffer)
	archive := tar.NewWriter(gzipWriter)
	for name, content := range files {
		testkit.RequireNoError(t, archive.WriteHeader(&tar.Header{Name: name, Size: int64(len(content)), Mode: 0o644}))
		_, err := io.WriteString(archive, content)
		testkit.RequireNoError(t, err)
	}
	for _, header := range headers {
		testkit.RequireNoError(t, archive.WriteHeader(&header))
	}
	testkit.RequireNoError(t, gzipWriter.Close())
	return buffer.String()
}

// A testRegistry serves bodies by path, and logs each request's path and Authorization header.
type testRegistry struct {
	url      string
	bodies   sync.Map
	requests testkit.Buffer
}

func startPackageRegistry(t *testing.T) *testRegistry {
	registry := &testRegistry{}
	registry.url = testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&registry.requests, r.URL.Path, r.Header.Get("Authorization"))
		body, isFound := registry.bodies.Load(r.URL.Path)
		if !isFound {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, body)
	})
	return registry
}

// publishNPM publishes version 1.2.3 of name in r, with tarball served from archiveHost.
func (r *testRegistry) publishNPM(name, tarball string, archiveHost *testRegistry) {
	r.bodies.Store("/"+name, fmt.Sprintf(
		`{"dist-tags": {"latest": "1.2.3"}, "versions": {"1.2.3": {"dist": {"tarball": "%s/%s.tgz"}}}}`,
		archiveHost.url, name))
	archiveHost.bodies.Store("/"+name+".tgz", tarball)
}

func TestPackagesAreDownloadedAndVerified(t *testing.T) {
	t.Parallel()
	registry := startPackageRegistry(t)
	tarball := buildTarball(t, listNPMFiles("package", "poolkit"))
	registry.publishNPM("poolkit", tarball, registry)
	npmSum := sha512.Sum512([]byte(tarball))

	wheel := buildZip(t, map[string]string{"poolkit/__init__.py": poolPython})
	registry.bodies.Store("/simple/poolkit/",
		`<a href="../../poolkit-1.2.3-py3-none-any.whl">a</a><a href="poolkit-2.0.tar.gz">b</a>`)
	registry.bodies.Store("/poolkit-1.2.3-py3-none-any.whl", wheel)

	moduleZip := filepath.Join(t.TempDir(), "module.zip")
	moduleContent := buildZip(t, map[string]string{"example.com/poolkit@v1.2.3/pool.go": poolGo})
	testkit.WriteFile(t, moduleZip, moduleContent)
	registry.bodies.Store("/example.com/poolkit/@v/v1.2.3.zip", moduleContent)
	goSum, err := dirhash.HashZip(moduleZip, dirhash.Hash1)
	testkit.RequireNoError(t, err)

	crate := buildTarball(t, map[string]string{"poolkit-1.2.3/src/lib.rs": poolRust})
	crateSum := fmt.Sprintf("%x", sha256.Sum256([]byte(crate)))
	registry.bodies.Store("/config.json", fmt.Sprintf(`{"dl": "%s/crates"}`, registry.url))
	registry.bodies.Store("/po/ol/poolkit", fmt.Sprintf(`{"vers": "1.2.3", "cksum": %q}`, crateSum))
	registry.bodies.Store("/crates/poolkit/1.2.3/download", crate)

	r := startPackageFixture(t)
	parentDir := filepath.Dir(r.Project)
	for name, c := range map[string]struct {
		files          map[string]string
		lockName, lock string // lock has %s for the hash
		hash           string
	}{
		"npm:poolkit": {
			map[string]string{"package.json": `{"dependencies": {"poolkit": "^1"}}`, ".npmrc": "registry = " +
				registry.url + "/\r\n"},
			"package-lock.json",
			`{"lockfileVersion": 3, "packages": {"node_modules/poolkit": {"version": "1.2.3", "integrity": "sha512-%s"}}}`,
			base64.StdEncoding.EncodeToString(npmSum[:]),
		},
		"pypi:poolkit": {
			map[string]string{"../user/.config/pip/pip.conf": "[global]\nindex-url = " + registry.url + "/simple\n"},
			"requirements.txt", "poolkit==1.2.3 \\\n    --hash=sha256:%s\n", fmt.Sprintf("%x", sha256.Sum256([]byte(wheel))),
		},
		"go:example.com/poolkit": {
			map[string]string{"go.mod": "module app\nrequire example.com/poolkit v1.2.3\n",
				"../user/.config/go/env": "GOPROXY=" + registry.url + ",direct\n"},
			"go.sum", "example.com/poolkit v1.2.3 h1:%s\n", goSum[len("h1:"):],
		},
		"cargo:poolkit": {
			map[string]string{
				"Cargo.toml": "[dependencies]\npoolkit = \"1\"\n",
				".cargo/config.toml": "[source.crates-io]\nreplace-with = \"mirror\"\n[source.mirror]\n" +
					"registry = \"sparse+" + registry.url + "/\"\n",
			},
			"Cargo.lock", "[[package]]\nname = \"poolkit\"\nversion = \"1.2.3\"\nsource = \"sparse+" + registry.url +
				"/\"\nchecksum = \"%s\"\n", crateSum,
		},
	} {
		r.Project = filepath.Join(parentDir, c.lockName)
		r.writeFiles(c.files)
		r.writeFiles(map[string]string{c.lockName: fmt.Sprintf(c.lock, c.hash)})
		assertContainsAll(t, r.MustRun("explore", fmt.Sprintf(packageQuestion, "poolkit")), packageAnswer, name+"@")
		requests := registry.requests.String()
		assertContainsAll(t, r.MustRun("fetch", name, "--find", "45 seconds"), packageAnswer)
		if laterRequests := registry.requests.String(); laterRequests != requests {
			t.Errorf("%s was downloaded again:\n%s", name, laterRequests)
		}
		r.writeFiles(map[string]string{c.lockName: fmt.Sprintf(c.lock, strings.Repeat("a", 64))})
		assertContainsAll(t, r.mustFailFetch(name), "does not match the hash in "+c.lockName)
	}
	r.Project = filepath.Join(parentDir, "package-lock.json")
	assertContainsAll(t, r.mustFailFetch("npm:poolkit@1.2.4"), "no release npm:poolkit@1.2.4", "such as 1.2.3")
	assertContainsAll(t, r.mustFailFetch("npm:missing"), "npm:missing was not found")
	r.writeFiles(map[string]string{".npmrc": "registry=http://" + testkit.ListenForbidden(t)})
	assertContainsAll(t, r.mustFailFetch("npm:poolkit@1.2.4"), testkit.ForbiddenIP, "loopback")
}

func TestMaliciousArchiveIsConfinedOrRejected(t *testing.T) {
	t.Parallel()
	registry := startPackageRegistry(t)
	r := startPackageFixture(t)
	r.writeFiles(map[string]string{".npmrc": "registry=" + registry.url, "secret.md": "swordfish"})
	escapedPath := filepath.Join(r.Paths.Cache, "packages", "escaped.md")
	registry.publishNPM("hostile", buildTarball(t,
		map[string]string{"package/README.md": "Hello.", "package/.env": "swordfish",
			"package/../../../escaped.md": "x", escapedPath: "x"},
		tar.Header{Name: "package/link.md", Typeflag: tar.TypeSymlink, Linkname: filepath.Join(r.Project, "secret.md")},
	), registry)
	assertContainsAll(t, r.MustRun("fetch", "npm:hostile"), "```\nREADME.md\n```", "its latest, 1.2.3, was read")
	if _, err := os.Stat(escapedPath); err == nil {
		t.Errorf("the archive wrote %s", escapedPath)
	}
	registry.publishNPM("bomb", buildTarball(t, nil, tar.Header{Name: "package/large.js", Size: 1 << 40}), registry)
	assertContainsAll(t, r.mustFailFetch("npm:bomb"), "expands to more than 512")
	registry.publishNPM("invalid", "<html>", registry)
	assertContainsAll(t, r.mustFailFetch("npm:invalid"), "cannot extract the archive")
}

func TestPrivatePackageNameIsNotSentToPublicServices(t *testing.T) {
	t.Parallel()
	publicRegistry, privateRegistry, storage := startPackageRegistry(t), startPackageRegistry(t), startPackageRegistry(t)
	privateRegistry.publishNPM("@corp/ledger", buildTarball(t, listNPMFiles("package", "@corp/ledger")), storage)
	r := startPackageFixture(t)
	r.writeFiles(listNPMFiles("billing", "billing"))
	r.writeFiles(map[string]string{
		"../user/.npmrc": fmt.Sprintf("registry=%s\n@corp:registry=%s\n%s/:_authToken=s3cret\n",
			publicRegistry.url, privateRegistry.url, strings.TrimPrefix(privateRegistry.url, "http:")),
		"package.json":           `{"dependencies": {"@corp/ledger": "1.2.3", "billing": "workspace:*"}}`,
		"node_modules/billing":   "-> ../billing",
		"go.mod":                 "module app\nrequire corp.example/payroll v1.0.0\n",
		"../user/.config/go/env": "GOPRIVATE=corp.example\nGOPROXY=" + publicRegistry.url,
	})
	assertContainsAll(t, r.MustRun("fetch", "npm:@corp/ledger"), "Add it to your project.")
	assertContainsAll(t, privateRegistry.requests.String(), "/@corp/ledger Bearer s3cret")
	assertContainsAll(t, fmt.Sprint(r.explore("Does @corp/ledger support Kerberos?").Caveats), "The web was not searched")
	r.explore("Does billing support Kerberos delegation?")
	assertContainsAll(t, r.queries.String(), "Kerberos delegation")
	assertContainsAll(t, r.mustFailFetch("npm:billing@2.0.0"), "does not come from a registry")
	assertContainsAll(t, r.mustFailFetch("go:corp.example/payroll"), "is private")
	assertContainsNone(t, r.queries.String()+publicRegistry.requests.String(), "ledger", "billing", "payroll")
	assertContainsNone(t, storage.requests.String(), "s3cret")
}

func TestFetchReadsRepositoryArchive(t *testing.T) {
	t.Parallel()
	h, site := startProxiedSite(t, "github.com")
	archive := buildTarball(t, map[string]string{"pool-2.0/src/lib.rs": poolRust})
	site.handle("github.com/acme/pool/archive/release/2.0.tar.gz", testkit.NewStaticHandler("application/gzip", archive))
	assertContainsAll(t, h.MustRun("fetch", "github:acme/pool@release%2F2.0", "--section", "IDLE_TIMEOUT"), packageAnswer,
		"/src/lib.rs")
	assertContainsAll(t, h.Run("fetch", "github:acme/pool@v9").Stderr, "github:acme/pool@v9 was not found")
}

func TestYarnSettingsSelectRegistryAndToken(t *testing.T) {
	t.Parallel()
	r := startPackageFixture(t)
	parentDir := filepath.Dir(r.Project)
	r.writeFiles(map[string]string{"../user/.npmrc": "registry=" + startPackageRegistry(t).url})
	for i, c := range []struct{ fileName, settings, userSettings, expectedHeader string }{
		{".yarnrc", "registry \"URL\"\n", "", "\n"},
		{".yarnrc", "\"@corp:registry\" \"URL\"\n", "", "\n"},
		{".yarnrc.yml", "npmRegistryServer: \"${MIRROR:-URL}\"\nnpmAuthToken: ${HOME}\n", "", "\n"},
		{".yarnrc.yml", "npmScopes:\n  corp:\n    npmRegistryServer: URL\n", "npmRegistries:\n  URL:\n    npmAuthToken: a1\n", "Bearer a1"},
		{".yarnrc.yml", "", "npmScopes:\n  corp:\n    npmRegistryServer: URL\n    npmAuthToken: b2\n", "Bearer b2"},
	} {
		registry := startPackageRegistry(t)
		registry.publishNPM("@corp/ledger", buildTarball(t, listNPMFiles("package", "@corp/ledger")), registry)
		r.Project = filepath.Join(parentDir, fmt.Sprint("project", i))
		r.writeFiles(map[string]string{
			c.fileName:            strings.ReplaceAll(c.settings, "URL", registry.url),
			"../user/.yarnrc.yml": strings.ReplaceAll(c.userSettings, "URL", registry.url),
		})
		assertContainsAll(t, r.MustRun("fetch", "npm:@corp/ledger"), "Add it to your project.")
		assertContainsAll(t, registry.requests.String(), "/@corp/ledger "+c.expectedHeader)
	}
}

func TestUnsupportedPackageSourceIsReported(t *testing.T) {
	t.Parallel()
	r := startPackageFixture(t)
	repository := startPackageRegistry(t)
	r.writeFiles(map[string]string{
		"go.mod": "module app\nrequire example.com/ledger v1.0.0\n", "../user/.config/go/env": "GOPROXY=direct\n",
		"Cargo.toml": "[dependencies]\nledger = { git = \"" + repository.url + "\" }\n",
		"poetry.lock": "[[package]]\nname = \"ledger\"\nversion = \"1.0\"\n[package.source]\ntype = \"git\"\nurl = \"" +
			repository.url + "\"\n",
	})
	assertContainsAll(t, r.mustFailFetch("go:example.com/ledger"), `"direct" is not supported`,
		"go mod download example.com/ledger@v1.0.0")
	assertContainsAll(t, r.mustFailFetch("cargo:ledger"), "does not come from a registry", "cargo fetch")
	assertContainsAll(t, r.mustFailFetch("pypi:ledger"), "does not come from a registry")
}
