package reader

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// gitHubSite reads files, directories, repositories, issues, pull requests, discussions, commits, releases and gists.
var gitHubSite = Site{
	Name:        "GitHub",
	Method:      api.MethodGitHub,
	KeyVariable: "GITHUB_TOKEN",
	ExampleURL:  "https://github.com/golang/go/issues/1",
	LiveChecks: []LiveCheck{
		{Name: "discussions", URL: "https://github.com/golang/go/discussions/47141", ExpectedText: " commented"},
	},
	matchURL:         func(u *url.URL) bool { return routeGitHubURL(u) != nil },
	readPage:         readGitHub,
	hasLineFragments: true,
}

func readGitHub(ctx context.Context, s *apiSession, u *url.URL) (*page.Page, error) {
	c := &gitHubClient{apiSession: s}
	if unchanged, err := c.revalidatePage(ctx); unchanged != nil || err != nil {
		return unchanged, err
	}
	result, err := routeGitHubURL(u)(ctx, c)
	if err != nil {
		return nil, err
	}
	result.Parts = c.getRevalidatableParts()
	return result, nil
}

// gitHubHandler reads the page at one GitHub URL.
type gitHubHandler func(context.Context, *gitHubClient) (*page.Page, error)

// repository is "owner/name", escaped for a URL.
type repository string

func (r repository) apiURL(path string) string { return gitHubAPIOrigin + "/repos/" + string(r) + path }

var (
	repositoryPattern = textutil.LazyRegexp(`^[\w-]+/[\w.-]+$`)
	gistIDPattern     = textutil.LazyRegexp(`^(\d+|[0-9a-f]{20,})$`)
)

// gitHubReservedNames are the first path segments of GitHub's own pages, which are not account names.
const gitHubReservedNames = "about account advisories apps codespaces collections contact copilot customer-stories " +
	"education enterprise enterprises events explore features issues login marketplace mcp models new notifications " +
	"organizations orgs pricing pulls readme resources search security sessions settings site solutions sponsors stars " +
	"team topics trending user-attachments users"

// routeGitHubURL returns the handler for u, or nil if there is none.
func routeGitHubURL(u *url.URL) gitHubHandler {
	switch strings.TrimPrefix(u.Host, "www.") {
	case "gist.github.com":
		segments := splitPath(u)
		if id := segments[len(segments)-1]; len(segments) <= 2 && gistIDPattern().MatchString(id) {
			return func(ctx context.Context, c *gitHubClient) (*page.Page, error) { return c.readGist(ctx, id) }
		}
	case "github.com":
		segments := splitPath(u)
		if len(segments) < 2 || slices.Contains(strings.Fields(gitHubReservedNames), strings.ToLower(segments[0])) {
			return nil
		}
		if name := segments[0] + "/" + strings.TrimSuffix(segments[1], ".git"); repositoryPattern().MatchString(name) {
			return routeRepositoryPath(repository(name), segments[2:])
		}
	}
	return nil
}

// routeRepositoryPath returns the handler for the path segments after repo, or nil if there is none.
func routeRepositoryPath(repo repository, segments []string) gitHubHandler {
	if len(segments) == 0 {
		return func(ctx context.Context, c *gitHubClient) (*page.Page, error) { return c.readRepository(ctx, repo) }
	}
	kind := segments[0]
	rest := segments[1:]
	tail := strings.Join(rest, "/")
	hasNumber := len(rest) > 0 && isNumericID(rest[0])
	switch {
	case (kind == "blob" || kind == "raw") && len(rest) >= 2:
		return bindHandler((*gitHubClient).readFileOrDirectory, repo, rest)
	case kind == "tree" && len(rest) >= 1:
		return bindHandler((*gitHubClient).readDirectory, repo, rest)
	case kind == "issues" && hasNumber && len(rest) == 1:
		return bindHandler((*gitHubClient).readIssue, repo, rest[0])
	case kind == "pull" && hasNumber && len(rest) == 1:
		return bindHandler((*gitHubClient).readPullRequest, repo, pullRequestView{number: rest[0]})
	case kind == "pull" && hasNumber && len(rest) == 2 && (rest[1] == "files" || rest[1] == "changes"):
		return bindHandler((*gitHubClient).readPullRequest, repo, pullRequestView{number: rest[0], withDiff: true})
	case kind == "discussions" && hasNumber && len(rest) == 1:
		return bindHandler((*gitHubClient).readDiscussion, repo, rest[0])
	case strings.HasSuffix(tail, ".diff") || strings.HasSuffix(tail, ".patch"):
		return nil // GitHub serves these as plain text
	case kind == "commit" && len(rest) == 1, kind == "pull" && hasNumber && len(rest) == 3 && rest[1] == "commits":
		return bindHandler((*gitHubClient).readCommit, repo, rest[len(rest)-1])
	case kind == "compare" && strings.Contains(tail, "..."):
		return bindHandler((*gitHubClient).readComparison, repo, tail)
	case kind == "releases" && tail == "":
		return func(ctx context.Context, c *gitHubClient) (*page.Page, error) { return c.readReleases(ctx, repo) }
	case kind == "releases" && (tail == "latest" || strings.HasPrefix(tail, "tag/")):
		return bindHandler((*gitHubClient).readRelease, repo, tail)
	}
	return nil
}

// bindHandler returns a handler that calls method with repo and argument.
func bindHandler[T any](
	method func(*gitHubClient, context.Context, repository, T) (*page.Page, error), repo repository, argument T,
) gitHubHandler {
	return func(ctx context.Context, c *gitHubClient) (*page.Page, error) { return method(c, ctx, repo, argument) }
}
