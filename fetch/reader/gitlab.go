package reader

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

// gitLabSite reads files, issues and merge requests on any host. It has no KeyVariable, because a token is valid for one
// server only; use saved headers to authenticate.
var gitLabSite = Site{
	Name:       "GitLab",
	Method:     "gitlab",
	ExampleURL: "https://gitlab.com/gitlab-org/gitlab-runner/-/issues/1552",
	LiveChecks: []LiveCheck{
		{Name: "merge requests", URL: "https://gitlab.com/gitlab-org/gitlab-runner/-/merge_requests/1261",
			ExpectedText: "Changed files"},
	},
	matchURL:         func(u *url.URL) bool { return parseGitLabURL(u) != nil },
	readPage:         readGitLab,
	hasLineFragments: true,
}

const mergeRequestsKind = "merge_requests"

// gitLabURL is a parsed URL of the form ORIGIN/PROJECT/-/KIND/REST.
type gitLabURL struct {
	origin        *url.URL
	project       string // path-escaped
	kind          string // blob, issues or merge_requests
	remainingPath []string
}

// parseGitLabURL returns nil if u is not the URL of a file, an issue or a merge request.
func parseGitLabURL(u *url.URL) *gitLabURL {
	segments := splitPath(u)
	dashIndex := slices.Index(segments, "-")
	if dashIndex < 2 || len(segments) < dashIndex+3 || segments[0] == "groups" || u.User != nil {
		return nil
	}
	g := &gitLabURL{
		origin:        &url.URL{Scheme: u.Scheme, Host: u.Host},
		project:       strings.Join(segments[:dashIndex], "/"),
		kind:          segments[dashIndex+1],
		remainingPath: segments[dashIndex+2:],
	}
	if g.kind == "work_items" {
		g.kind = "issues"
	}
	hasNumber := isNumericID(g.remainingPath[0])
	isDiffTab := len(g.remainingPath) == 2 && g.remainingPath[1] == "diffs"
	switch {
	case g.kind == "blob" && len(g.remainingPath) >= 2,
		g.kind == "issues" && hasNumber && len(g.remainingPath) == 1,
		g.kind == mergeRequestsKind && hasNumber && (len(g.remainingPath) == 1 || isDiffTab):
		return g
	}
	return nil
}

func (g *gitLabURL) projectName() string { return joinUnescaped(g.project) }

// apiPath returns the path of resource within the project's REST API.
func (g *gitLabURL) apiPath(resource string) string {
	return "/api/v4/projects/" + url.PathEscape(g.projectName()) + "/" + resource
}

// isGitLabResponse reports whether resp is a GitLab file, issue, merge request, or error such as "404 Project Not
// Found".
func isGitLabResponse(resp bufferedResponse) bool {
	var body struct{ Message, Encoding, Title string }
	if _, err := unmarshalLenient(resp.body, &body); err != nil {
		return false
	}
	return strings.HasPrefix(body.Message, "40") || resp.status == http.StatusOK && body.Encoding+body.Title != ""
}

func readGitLab(ctx context.Context, s *apiSession, u *url.URL) (*page.Page, error) {
	g := parseGitLabURL(u)
	if !s.Authenticated {
		s.accessHint = "a token raises the rate limit and allows private projects: save the header " +
			"`PRIVATE-TOKEN: TOKEN` with `webagentd key set " + textutil.QuoteShellWord(g.origin.String()) + "`"
	}
	if g.kind == "blob" {
		return g.readFile(ctx, s)
	}
	resp, err := s.probeAPI(ctx, g.origin, g.apiPath(g.kind+"/"+g.remainingPath[0]), isGitLabResponse)
	if err != nil {
		return nil, err
	}
	if resp.status != http.StatusOK {
		return nil, s.newUnexpectedStatusError(resp)
	}
	var item gitLabItem
	if err := s.decodeResponse(resp.body, &item); err != nil {
		return nil, err
	}
	return g.readThread(ctx, s, item)
}

func (g *gitLabURL) readFile(ctx context.Context, s *apiSession) (*page.Page, error) {
	ref := joinUnescaped(g.remainingPath[0])
	filePath := joinUnescaped(g.remainingPath[1:]...)
	resource := "repository/files/" + url.PathEscape(filePath) + "?ref=" + url.QueryEscape(ref)
	resp, err := s.probeAPI(ctx, g.origin, g.apiPath(resource), isGitLabResponse)
	if err != nil {
		return nil, err
	}
	rawURL := g.origin.JoinPath(g.project, "-", "raw", strings.Join(g.remainingPath, "/"))
	var file struct{ Content []byte }
	switch {
	case resp.status == http.StatusOK:
		err = s.decodeResponse(resp.body, &file)
	case resp.status == http.StatusNotFound && len(g.remainingPath) > 2:
		// The ref may contain a slash, which the raw route resolves. An HTML response from it is a sign-in page.
		raw, rawErr := s.get(ctx, rawURL.String())
		file.Content = raw.body
		if rawErr != nil || raw.isHTML() {
			err = cmp.Or(ctx.Err(), s.newUnexpectedStatusError(resp))
		}
	default:
		err = s.newUnexpectedStatusError(resp)
	}
	if err != nil {
		return nil, err
	}
	return s.newFilePage(ctx, file.Content, rawURL, g.projectName()+": "+filePath)
}
