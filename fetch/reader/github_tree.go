package reader

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
)

// maxDirectoryEntries is the number of entries at which GitHub truncates a directory listing.
const maxDirectoryEntries = 1000

type directoryEntry struct {
	Name, Type string
	Size       int64
	HTMLURL    string `json:"html_url"`
	Content    []byte // set only for a README
}

type repositoryMetadata struct {
	FullName                        string `json:"full_name"`
	HTMLURL                         string `json:"html_url"`
	Description, Homepage, Language string
	DefaultBranch                   string `json:"default_branch"`
	StarCount                       int    `json:"stargazers_count"`
	PushedAt                        string `json:"pushed_at"`
	Archived                        bool
	Topics                          []string
	License                         struct{ Name string }
}

func (c *gitHubClient) readRepository(ctx context.Context, repo repository) (*page.Page, error) {
	var metadata repositoryMetadata
	var entries []directoryEntry
	err := runConcurrently(ctx,
		func(ctx context.Context) error { return c.getJSON(ctx, repo.apiURL(""), &metadata) },
		func(ctx context.Context) error {
			return ignoreNotFound(c.getJSON(ctx, repo.apiURL("/contents/"), &entries))
		},
	)
	if err != nil {
		return nil, err
	}
	readme, err := c.findReadme(ctx, repo, "", "", entries)
	if err != nil {
		return nil, err
	}
	var w pageWriter
	w.writeTextParagraph(formatIf(metadata.Archived, "This repository is archived."))
	w.writeTextParagraph(metadata.Description)
	w.writeTextParagraph(joinFields(
		formatField("Language", metadata.Language), formatField("Licence", metadata.License.Name),
		fmt.Sprint("Stars: ", metadata.StarCount), formatField("Default branch", metadata.DefaultBranch),
		formatField("Last push", formatDate(metadata.PushedAt)), formatField("Topics", strings.Join(metadata.Topics, ", ")),
		formatField("Website", metadata.Homepage),
	))
	w.writeReadmeSection(repo, cmp.Or(metadata.DefaultBranch, "HEAD"), readme)
	c.writeListing(&w, entries)
	title := cmp.Or(metadata.FullName, string(repo))
	return w.BuildPage(page.Page{URL: metadata.HTMLURL, Title: title, Genre: page.Documentation}), nil
}

// readFileOrDirectory reads refAndPath in repo as a file, or else as a directory. GitHub accepts a blob URL for both.
func (c *gitHubClient) readFileOrDirectory(ctx context.Context, repo repository, refAndPath []string) (*page.Page, error) {
	file, err := c.readFile(ctx, repo, refAndPath)
	if errors.Is(err, errNotFound) {
		if directory, err := c.readDirectory(ctx, repo, refAndPath); err == nil {
			return directory, nil
		}
	}
	return file, err
}

// readFile reads refAndPath in repo from the raw host, which has no API rate limit and resolves a ref that contains
// slashes.
func (c *gitHubClient) readFile(ctx context.Context, repo repository, refAndPath []string) (*page.Page, error) {
	rawURL, err := url.Parse(gitHubRawOrigin + "/" + string(repo) + "/" + strings.Join(refAndPath, "/"))
	if err != nil {
		return nil, errcode.Errorf(errcode.InvalidRequest, "not a valid file URL: %w", err)
	}
	resp, err := c.get(ctx, rawURL.String())
	if err != nil {
		return nil, err
	}
	return c.newFilePage(ctx, resp.body, rawURL, string(repo)+": "+joinUnescaped(refAndPath[1:]...))
}

func (c *gitHubClient) readDirectory(ctx context.Context, repo repository, refAndPath []string) (*page.Page, error) {
	result, err := c.readDirectoryAtRef(ctx, repo, refAndPath, 1)
	if !errors.Is(err, errNotFound) || len(refAndPath) == 1 {
		return result, err
	}
	refSegmentCount, refErr := c.countRefSegments(ctx, repo, refAndPath)
	if refSegmentCount == 0 {
		return nil, cmp.Or(refErr, err)
	}
	return c.readDirectoryAtRef(ctx, repo, refAndPath, refSegmentCount)
}

// countRefSegments returns how many leading segments of refAndPath form a branch or tag whose name contains a slash,
// or 0 if there is no such ref.
func (c *gitHubClient) countRefSegments(ctx context.Context, repo repository, refAndPath []string) (int, error) {
	for _, namespace := range []string{"heads/", "tags/"} {
		var refs []struct{ Ref string }
		err := c.getJSON(ctx, repo.apiURL("/git/matching-refs/"+namespace+refAndPath[0]), &refs)
		if ignoreNotFound(err) != nil {
			return 0, err
		}
		for _, ref := range refs {
			name := strings.TrimPrefix(ref.Ref, "refs/"+namespace)
			count := strings.Count(name, "/") + 1
			if count > 1 && count <= len(refAndPath) && joinUnescaped(refAndPath[:count]...) == name {
				return count, nil
			}
		}
	}
	return 0, nil
}

// readDirectoryAtRef reads refAndPath, whose first refSegmentCount segments are the ref.
func (c *gitHubClient) readDirectoryAtRef(
	ctx context.Context, repo repository, refAndPath []string, refSegmentCount int,
) (*page.Page, error) {
	ref := joinUnescaped(refAndPath[:refSegmentCount]...)
	directory := strings.Join(refAndPath[refSegmentCount:], "/")
	resp, err := c.get(ctx, repo.apiURL("/contents/"+directory+"?ref="+url.QueryEscape(ref)))
	if err != nil {
		return nil, err
	}
	var entries []directoryEntry
	if isObject := bytes.HasPrefix(bytes.TrimSpace(resp.body), []byte("{")); isObject {
		if err := c.decodeResponse(resp.body, new(struct{ Name, Type string })); err != nil {
			return nil, err
		}
		return c.readFile(ctx, repo, refAndPath)
	}
	if err := c.decodeResponse(resp.body, &entries); err != nil {
		return nil, err
	}
	readme, err := c.findReadme(ctx, repo, strings.TrimSuffix("/"+directory, "/"), ref, entries)
	if err != nil {
		return nil, err
	}
	var w pageWriter
	c.writeListing(&w, entries)
	w.writeReadmeSection(repo, ref, readme)
	title := fmt.Sprintf("%s: %s/ at %s", repo, joinUnescaped(directory), ref)
	return w.BuildPage(page.Page{Title: title, Genre: page.Documentation}), nil
}

// findReadme returns the README of the directory that has entries, or the zero value. It tries the raw host first,
// which does not count against the API's rate limit. directory and ref are empty for the repository's main page,
// whose README may also be in .github or docs.
func (c *gitHubClient) findReadme(
	ctx context.Context, repo repository, directory, ref string, entries []directoryEntry,
) (readme directoryEntry, err error) {
	isMarkdownReadme := func(e directoryEntry) bool { return strings.EqualFold(e.Name, "README.md") && e.Type == "file" }
	if i := slices.IndexFunc(entries, isMarkdownReadme); i >= 0 {
		escapedRef := (&url.URL{Path: cmp.Or(ref, "HEAD")}).EscapedPath()
		rawURL := gitHubRawOrigin + "/" + string(repo) + "/" + escapedRef + directory + "/" + entries[i].Name
		if resp, err := c.get(ctx, rawURL); err == nil {
			readme = entries[i]
			readme.Content = resp.body
			return readme, nil
		}
	}
	isReadme := func(e directoryEntry) bool { return strings.HasPrefix(strings.ToLower(e.Name), "readme") }
	mayContainReadme := func(e directoryEntry) bool { return ref == "" && (e.Name == ".github" || e.Name == "docs") }
	isListed := slices.ContainsFunc(entries, isReadme)
	if !isListed && !slices.ContainsFunc(entries, mayContainReadme) {
		return directoryEntry{}, nil
	}
	err = c.getJSON(ctx, repo.apiURL("/readme"+directory+formatIf(ref != "", "?ref="+url.QueryEscape(ref))), &readme)
	if isListed && errors.Is(err, errNotFound) {
		c.addCaveat("GitHub did not return the README")
	}
	return readme, ignoreNotFound(err)
}

// writeListing writes entries as a list, with the directories first.
func (c *gitHubClient) writeListing(w *pageWriter, entries []directoryEntry) {
	w.writeTextHeading(sectionLevel, "Files", "files")
	if len(entries) == 0 {
		w.writeTextParagraph("There are no files.")
	}
	if len(entries) >= maxDirectoryEntries {
		c.addCaveat("GitHub lists only the first %d entries of a directory", maxDirectoryEntries)
	}
	var directories, files []directoryEntry
	for _, entry := range entries {
		if entry.Type == "dir" {
			directories = append(directories, entry)
		} else {
			files = append(files, entry)
		}
	}
	writeList(w, append(directories, files...), func(entry directoryEntry) {
		w.writeTextLink(entry.Name+formatIf(entry.Type == "dir", "/"), entry.HTMLURL)
		switch entry.Type {
		case "dir":
		case "submodule":
			w.writeText(" (submodule)")
		default:
			w.writeText(fmt.Sprintf(" (%d bytes)", entry.Size))
		}
	})
}

// writeReadmeSection writes readme, if it has content, with its relative links resolved in repo at ref.
func (w *pageWriter) writeReadmeSection(repo repository, ref string, readme directoryEntry) {
	if len(readme.Content) == 0 {
		return
	}
	name := cmp.Or(readme.Name, "README.md")
	root := &url.URL{Scheme: "https", Host: "github.com", Path: "/" + string(repo) + "/blob/" + ref}
	fileURL, err := url.Parse(readme.HTMLURL)
	if err != nil || !fileURL.IsAbs() {
		fileURL = root.JoinPath(name)
	}
	w.writeTextHeading(sectionLevel, name, "readme", "readme-ov-file")
	w.writeReadme(name, string(readme.Content), newLinkResolver(root, fileURL))
}
