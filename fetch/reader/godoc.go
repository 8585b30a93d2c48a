package reader

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// goDocSite reads a Go package's documentation at a version.
var goDocSite = Site{
	Name:       goDocHost,
	Method:     "godoc",
	ExampleURL: "https://pkg.go.dev/errors",
	LiveChecks: []LiveCheck{
		{Name: "deprecations", URL: "https://pkg.go.dev/github.com/golang/protobuf/proto",
			ExpectedText: "module is deprecated"},
	},
	matchURL: func(u *url.URL) bool { return parseGoDocURL(u).importPath != "" },
	readPage: readGoDoc,
}

const (
	goDocHost = "pkg.go.dev"
	// goDocReservedNames are the first path segments of the site's own pages, which are not standard library packages.
	goDocReservedNames = "C about api badge cmd fetch files license-policy mod pkg play search search-help sitemap " +
		"static std third_party v1 v1beta vuln"
	maxReasonChars = 300
)

// goPackage identifies a package. version and modulePath may be empty.
type goPackage struct{ importPath, version, modulePath string }

// parseGoDocURL parses u's path as PATH, PATH@VERSION or MODULE@VERSION/SUBDIRECTORY. It returns the zero value for the
// site's other pages and tabs.
func parseGoDocURL(u *url.URL) goPackage {
	if u.Host != goDocHost {
		return goPackage{}
	}
	prefix, suffix, _ := strings.Cut(strings.Trim(u.Path, "/"), "@")
	firstSegment, _, hasSlash := strings.Cut(prefix, "/")
	isSiteFile := !hasSlash && slices.Contains([]string{".txt", ".ico", ".xml"}, path.Ext(firstSegment))
	isReserved := slices.Contains(strings.Fields(goDocReservedNames), firstSegment)
	if cmp.Or(u.Query().Get("tab"), "doc") != "doc" || isReserved || isSiteFile {
		return goPackage{}
	}
	version, subdirectory, _ := strings.Cut(suffix, "/")
	if subdirectory == "" {
		return goPackage{importPath: prefix, version: version}
	}
	return goPackage{importPath: prefix + "/" + subdirectory, version: version, modulePath: prefix}
}

type goPackageResponse struct {
	Docs, ModulePath, Version, ModuleVersion, GOOS string
	IsStandardLibrary                              bool
	IsLatest                                       *bool
	Candidates                                     []struct{ ModulePath string }
}

type goModuleResponse struct {
	Path, Version                       string
	Deprecated, Retracted               bool
	DeprecationReason, RetractionReason string
	Readme                              struct{ Filepath, Contents string }
}

// buildGoDocURL returns the API URL for importPath on route, with the parameters in query that are not empty.
func buildGoDocURL(route, importPath string, query url.Values) string {
	maps.DeleteFunc(query, func(_ string, values []string) bool { return values[0] == "" })
	apiURL := url.URL{Scheme: "https", Host: goDocHost, Path: "/v1/" + route + "/" + importPath, RawQuery: query.Encode()}
	return apiURL.String()
}

// getDocs requests p's documentation for the GOOS and GOARCH in pageQuery.
func (p goPackage) getDocs(ctx context.Context, s *apiSession, pageQuery url.Values) (result goPackageResponse, err error) {
	resp, err := s.callAPI(ctx, buildGoDocURL("package", p.importPath, url.Values{
		"doc": {"md"}, "examples": {"true"}, "version": {p.version}, "module": {p.modulePath},
		"goos": {pageQuery.Get("GOOS")}, "goarch": {pageQuery.Get("GOARCH")},
	}), nil)
	if err != nil {
		return result, err
	}
	err = s.decodeResponse(resp.body, &result)
	if p.modulePath == "" {
		// If several modules contain the import path, the go command chooses the longest module path.
		for _, candidate := range result.Candidates {
			if len(candidate.ModulePath) > len(p.modulePath) {
				p.modulePath = candidate.ModulePath
			}
		}
		if p.modulePath != "" {
			return p.getDocs(ctx, s, pageQuery)
		}
	}
	switch {
	case resp.status != http.StatusOK:
		err = s.newUnexpectedStatusError(resp)
	case err == nil && result.Docs == "":
		err = s.newFallbackError("gave no documentation")
	}
	return result, err
}

func readGoDoc(ctx context.Context, s *apiSession, u *url.URL) (*page.Page, error) {
	p := parseGoDocURL(u)
	docs, err := p.getDocs(ctx, s, u.Query())
	if err != nil {
		return nil, err
	}
	version := cmp.Or(docs.Version, docs.ModuleVersion, p.version)
	if docs.IsStandardLibrary && strings.HasPrefix(version, "v") {
		version = "go" + version[1:]
	}
	var module goModuleResponse
	if docs.ModulePath != "" && !docs.IsStandardLibrary {
		module = getGoModule(ctx, s, docs.ModulePath, version, docs.ModulePath == p.importPath)
	}
	var w pageWriter
	w.writeTextParagraph(joinFields(
		formatField("Import", p.importPath), formatField("Module", docs.ModulePath), formatField("Version", version),
		formatIf(docs.IsLatest != nil && !*docs.IsLatest, "not the latest"),
		formatIf(docs.GOOS != "all", formatField("System", docs.GOOS)),
	))
	// A notice is also a caveat, because a reply for one symbol or section does not include the start of the page.
	for _, notice := range module.formatNotices() {
		w.writeTextParagraph(notice)
		s.addCodedCaveat(page.CaveatDeprecated, notice)
	}
	w.writeGoDocs(docs.Docs, newLinkResolver(&url.URL{}, u))
	if module.Readme.Contents != "" {
		w.writeTextHeading(sectionLevel, "README", "section-readme")
		w.writeReadme(cmp.Or(module.Readme.Filepath, "README.md"), module.Readme.Contents, nil)
	}
	title := strings.TrimSuffix(p.importPath+" "+version, " ") + " (Go package)"
	return w.BuildPage(page.Page{Title: title, Genre: page.Documentation}), ctx.Err()
}

// getGoModule returns the metadata of modulePath at version, with its README if withReadme is set. On failure it adds a
// caveat to s.
func getGoModule(ctx context.Context, s *apiSession, modulePath, version string, withReadme bool) goModuleResponse {
	var module goModuleResponse
	query := url.Values{"version": {version}, "readme": {formatIf(withReadme, "true")}}
	err := s.getJSON(ctx, buildGoDocURL("module", modulePath, query), &module)
	if err != nil && (withReadme || !errors.Is(err, errNotFound)) {
		s.addCaveat("%s's API did not report whether this version is deprecated or retracted%s",
			goDocHost, formatIf(withReadme, ", and the module's README is left out"))
	}
	return module
}

// formatNotices returns a sentence each for a deprecation and a retraction of m.
func (m goModuleResponse) formatNotices() []string {
	formatReason := func(reason string) string {
		return formatIf(reason != "", `; its go.mod says "`+textutil.Truncate(textutil.SanitizeLine(reason), maxReasonChars)+`"`)
	}
	var notices []string
	if m.Deprecated {
		notices = append(notices, "this module is deprecated"+formatReason(m.DeprecationReason))
	}
	if m.Retracted {
		notices = append(notices, "this version is retracted"+formatReason(m.RetractionReason))
	}
	return notices
}
