package reader

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
)

const (
	// maxDiffFiles is the number of files at which GitHub truncates a commit or a comparison.
	maxDiffFiles   = 300
	shortSHALength = 10
)

type gitHubCommit struct {
	SHA     string
	HTMLURL string `json:"html_url"`
	Commit  struct {
		Message      string
		Author       struct{ Name, Date string }
		CommentCount *int `json:"comment_count"`
	}
	Parents []struct{ SHA string }
	Files   []changedFile
}

func abbreviateSHA(sha string) string { return textutil.TakePrefix(sha, shortSHALength) }

func (c *gitHubClient) readCommit(ctx context.Context, repo repository, ref string) (*page.Page, error) {
	address := repo.apiURL("/commits/" + ref)
	var result gitHubCommit
	if err := c.getJSON(ctx, address, &result); err != nil {
		return nil, err
	}
	comments, err := c.listComments(ctx, address, cmp.Or(result.Commit.CommentCount, new(0)))
	if err != nil {
		return nil, err
	}
	var parents []string
	for _, parent := range result.Parents {
		parents = append(parents, abbreviateSHA(parent.SHA))
	}
	author := result.Commit.Author
	subject, body, _ := strings.Cut(result.Commit.Message, "\n")
	var w pageWriter
	w.writeTextParagraph(joinFields(
		"Commit "+string(repo)+"@"+abbreviateSHA(result.SHA), formatField("Author", author.Name), formatDate(author.Date),
		formatField("Parents", strings.Join(parents, ", ")),
	))
	w.writePlainText(body)
	c.checkDiffComplete(result.Files)
	w.writeDiff(result.Files)
	w.writeComments(comments, "commitcomment-")
	return w.BuildPage(page.Page{URL: result.HTMLURL, Title: subject, Author: author.Name, Date: formatDate(author.Date)}), nil
}

// readComparison reads refRange, which is BASE...HEAD. Either ref may contain slashes.
func (c *gitHubClient) readComparison(ctx context.Context, repo repository, refRange string) (*page.Page, error) {
	var comparison struct {
		Status       string
		BehindBy     int `json:"behind_by"`
		TotalCommits int `json:"total_commits"`
		Commits      []gitHubCommit
		Files        []changedFile
	}
	if err := c.getJSON(ctx, repo.apiURL("/compare/"+refRange), &comparison); err != nil {
		return nil, err
	}
	var w pageWriter
	w.writeTextParagraph(joinFields(
		formatField("Status", comparison.Status),
		fmt.Sprintf("%d ahead, %d behind", comparison.TotalCommits, comparison.BehindBy),
	))
	if len(comparison.Commits) > 0 {
		w.writeTextHeading(sectionLevel, "Commits", "commits_bucket")
		writeList(&w, comparison.Commits, func(item gitHubCommit) {
			subject, _, _ := strings.Cut(item.Commit.Message, "\n")
			author := item.Commit.Author
			w.writeText(joinFields(abbreviateSHA(item.SHA)+" "+subject, author.Name, formatDate(author.Date)))
		})
	}
	if len(comparison.Commits) < comparison.TotalCommits {
		c.addCaveat("GitHub lists only %d of the %d commits; compare a shorter range for the others",
			len(comparison.Commits), comparison.TotalCommits)
	}
	c.checkDiffComplete(comparison.Files)
	w.writeDiff(comparison.Files)
	return w.BuildPage(page.Page{Title: string(repo) + ": " + joinUnescaped(refRange)}), nil
}

// checkDiffComplete adds a caveat if GitHub may have truncated files.
func (c *gitHubClient) checkDiffComplete(files []changedFile) {
	if len(files) >= maxDiffFiles {
		c.addCaveat("GitHub lists only the first %d changed files; add .diff to the URL for all of them", maxDiffFiles)
	}
}
