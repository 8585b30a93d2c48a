package reader

import (
	"context"
	"errors"
	"slices"

	"webagentd/fetch/page"
)

func (c *gitHubClient) readIssue(ctx context.Context, repo repository, number string) (*page.Page, error) {
	address := repo.apiURL("/issues/" + number)
	var issue issueThread
	err := c.getJSON(ctx, address, &issue)
	if isMissing(err) {
		return c.readDiscussion(ctx, repo,
			number) // issues and discussions share one number sequence, and an issue can become a discussion
	}
	if err != nil {
		return nil, err
	}
	if issue.PullRequest != nil {
		return c.readPullRequest(ctx, repo, pullRequestView{number: number})
	}
	comments, err := c.listComments(ctx, address, issue.CommentCount)
	if err != nil {
		return nil, err
	}
	var w pageWriter
	w.writeThreadStart(&issue, "Issue "+string(repo)+"#"+number)
	w.writeComments(comments, "issuecomment-")
	return w.newThreadPage(&issue), nil
}

// listComments returns the comments on the resource at resourceURL. count is as for newListJob.
func (c *gitHubClient) listComments(ctx context.Context, resourceURL string, count *int) ([]threadComment, error) {
	var comments []threadComment
	err := newListJob(c, &comments, count, resourceURL+"/comments", "comments")(ctx)
	return comments, err
}

func isMissing(err error) bool { return errors.Is(err, errNotFound) || errors.Is(err, errGone) }

// fallBackIfMissing converts err to a FallbackError if it is a 404 or 410, because the web page redirects when the
// number identifies another kind of item.
func (c *gitHubClient) fallBackIfMissing(err error) error {
	if !isMissing(err) {
		return err
	}
	reason := "GitHub's API has no item with this number, so the web page was read instead; " + c.formatAccessHint()
	return &FallbackError{Reason: reason, cause: err}
}

// pullRequestView is the conversation of a pull request or, if withDiff is set, its "Files changed" tab.
type pullRequestView struct {
	number   string
	withDiff bool
}

func (c *gitHubClient) readPullRequest(ctx context.Context, repo repository, view pullRequestView) (*page.Page, error) {
	address := repo.apiURL("/pulls/" + view.number)
	var pull issueThread
	if err := c.getJSON(ctx, address, &pull); err != nil {
		return nil, c.fallBackIfMissing(err)
	}
	var comments, reviews, reviewComments []threadComment
	var files []changedFile
	err := runConcurrently(ctx,
		newListJob(c, &comments, pull.CommentCount, repo.apiURL("/issues/"+view.number+"/comments"), "comments"),
		newListJob(c, &reviews, nil, address+"/reviews", "reviews"),
		newListJob(c, &reviewComments, pull.ReviewCommentCount, address+"/comments", "review comments"),
		newListJob(c, &files, pull.ChangedFileCount, address+"/files", "changed files"),
	)
	if err != nil {
		return nil, err
	}
	// A review with no verdict and no body is only a container for review comments.
	reviews = slices.DeleteFunc(reviews, func(r threadComment) bool { return r.Body == "" && r.State == "COMMENTED" })
	var w pageWriter
	w.writeThreadStart(&pull, "Pull request "+string(repo)+"#"+view.number)
	if view.withDiff {
		w.writeDiff(files)
		pull.HTMLURL = ""
	}
	w.writeComments(append(comments, reviews...), "issuecomment-")
	w.writeReviewComments(reviewComments)
	if !view.withDiff {
		w.writeChangedFiles(files, "https://github.com/"+string(repo)+"/pull/"+view.number+"/files")
	}
	return w.newThreadPage(&pull), nil
}
