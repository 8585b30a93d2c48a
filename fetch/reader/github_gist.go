package reader

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

type gist struct {
	Description  string
	HTMLURL      string `json:"html_url"`
	CreatedAt    string `json:"created_at"`
	Owner        gitHubAccount
	CommentCount *int `json:"comments"`
	Truncated    bool
	Files        map[string]gistFile
}

type gistFile struct {
	Content, Language string
	Truncated         bool
	RawURL            string `json:"raw_url"`
}

func (c *gitHubClient) readGist(ctx context.Context, id string) (*page.Page, error) {
	address := gitHubAPIOrigin + "/gists/" + id
	var g gist
	if err := c.getJSON(ctx, address, &g); err != nil {
		return nil, err
	}
	comments, err := c.listComments(ctx, address, g.CommentCount)
	if err != nil {
		return nil, err
	}
	if g.Truncated {
		c.addCaveat("GitHub lists only the first %d files of this gist", len(g.Files))
	}
	var w pageWriter
	for _, name := range slices.Sorted(maps.Keys(g.Files)) {
		file := g.Files[name]
		if file.Truncated {
			file.Content = c.getFullContent(ctx, file, w.Len())
		}
		w.writeTextHeading(sectionLevel, name, formatGistAnchor(name))
		switch {
		case markdown.IsFileName(name):
			w.writeNestedMarkdown(file.Content, nil)
		case strings.HasSuffix(name, ".ipynb"):
			c.writeNotebook(ctx, &w, file)
		default:
			w.WriteCodeBlock(file.Content, file.Language)
		}
	}
	w.writeComments(comments, "gistcomment-")
	title := cmp.Or(g.Description, "Gist "+id)
	return w.BuildPage(page.Page{URL: g.HTMLURL, Title: title, Author: g.Owner.Login, Date: formatDate(g.CreatedAt)}), ctx.Err()
}

// writeNotebook writes the cells of file, a Jupyter notebook, to w. If conversion fails, it writes the source.
func (c *gitHubClient) writeNotebook(ctx context.Context, w *pageWriter, file gistFile) {
	base, _ := url.Parse(file.RawURL) // base is used only for relative links, and may be nil
	notebook, err := c.Convert(ctx, []byte(file.Content), base)
	if err != nil || notebook.Genre == page.Verbatim {
		w.WriteCodeBlock(file.Content, "json")
		return
	}
	w.writeNestedMarkdown(notebook.Content, nil)
}

// getFullContent downloads file, which the API truncated. If that fails or pageBytes exceeds the size limit, it returns
// the truncated content and adds a caveat.
func (c *gitHubClient) getFullContent(ctx context.Context, file gistFile, pageBytes int) string {
	if pageBytes <= maxResponseBytes {
		if resp, err := c.get(ctx, file.RawURL); err == nil {
			return string(resp.body)
		}
	}
	c.addCaveat("a file is truncated; all of it is at %s", textutil.SanitizeLine(file.RawURL))
	return file.Content
}

// formatGistAnchor returns the fragment that GitHub uses for the file with this name.
func formatGistAnchor(name string) string {
	return "file-" + strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' {
			return unicode.ToLower(r)
		}
		return '-'
	}, name)
}
