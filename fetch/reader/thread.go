package reader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// hunkContextLines is the number of diff lines quoted above a review comment. The last is the commented line.
const hunkContextLines = 6

// issueThread is an issue, a pull request or a discussion, in GitHub's format. GitLab's are converted to it.
type issueThread struct {
	Title, Body, State string
	StateReason        string `json:"state_reason"`
	HTMLURL            string `json:"html_url"`
	CreatedAt          string `json:"created_at"`
	MergedAt           string `json:"merged_at"`
	Draft              bool
	User               gitHubAccount
	Labels             []threadLabel
	Head, Base         struct{ Ref string }
	CommentCount       *int `json:"comments"`
	ReviewCommentCount *int `json:"review_comments"`
	ChangedFileCount   *int `json:"changed_files"`
	Category           struct{ Name string }
	AnswerURL          string    `json:"answer_html_url"`
	PullRequest        *struct{} `json:"pull_request"`
}

type threadLabel struct{ Name string }

// threadComment is a comment of any kind, or a review.
type threadComment struct {
	ID           int64
	Body         string
	User         gitHubAccount
	Association  string `json:"author_association"`
	CreatedAt    string `json:"created_at"`
	SubmittedAt  string `json:"submitted_at"`
	State        string // set only for a review
	Path         string
	Line         int
	OriginalLine int    `json:"original_line"`
	DiffHunk     string `json:"diff_hunk"`
	InReplyToID  int64  `json:"in_reply_to_id"`
	ParentID     int64  `json:"parent_id"` // set only in a discussion
	ReplyCount   int    `json:"child_comment_count"`

	isAccepted bool
}

func (c threadComment) timestamp() string { return cmp.Or(c.SubmittedAt, c.CreatedAt) }

// formatLocation returns the path and line that c refers to.
func (c threadComment) formatLocation() string {
	if line := cmp.Or(c.Line, c.OriginalLine); line > 0 {
		return fmt.Sprint(c.Path, ":", line)
	}
	return c.Path
}

// sortByConversation orders comments so that each reply follows the comment that it replies to.
func sortByConversation(comments []threadComment) {
	getRootID := func(c threadComment) int64 { return cmp.Or(c.InReplyToID, c.ParentID, c.ID) }
	slices.SortStableFunc(comments, func(a, b threadComment) int {
		return cmp.Or(cmp.Compare(getRootID(a), getRootID(b)), cmp.Compare(a.timestamp(), b.timestamp()))
	})
}

// newThreadPage returns what w has written as the page of t.
func (w *pageWriter) newThreadPage(t *issueThread) *page.Page {
	return w.BuildPage(page.Page{
		URL: t.HTMLURL, Title: t.Title, Author: t.User.name(), Date: formatDate(t.CreatedAt), Genre: page.Thread,
	})
}

// writeThreadStart writes t's metadata, starting with name, and its description.
func (w *pageWriter) writeThreadStart(t *issueThread, name string) {
	state := t.State
	switch {
	case t.MergedAt != "":
		state = "merged on " + formatDate(t.MergedAt)
	case t.Draft:
		state += " (draft)"
	case t.StateReason != "":
		state += " (" + strings.ReplaceAll(t.StateReason, "_", " ") + ")"
	}
	var labelNames []string
	for _, l := range t.Labels {
		labelNames = append(labelNames, l.Name)
	}
	w.writeTextParagraph(joinFields(
		name, formatField("State", state), formatField("Opened by", t.User.name()), formatDate(t.CreatedAt),
		formatField("From", t.Head.Ref), formatField("Into", t.Base.Ref), formatField("Category", t.Category.Name),
		formatField("Labels", strings.Join(labelNames, ", ")),
	))
	w.writeNestedMarkdown(t.Body, nil)
}

// writeComments writes comments and reviews in chronological order. A comment's anchor is anchorPrefix and its ID.
func (w *pageWriter) writeComments(comments []threadComment, anchorPrefix string) {
	slices.SortStableFunc(comments, func(a, b threadComment) int { return cmp.Compare(a.timestamp(), b.timestamp()) })
	for _, c := range comments {
		if c.State == "" {
			w.writeComment(c, "commented", anchorPrefix)
		} else {
			reviewState := strings.ToLower(strings.ReplaceAll(c.State, "_", " "))
			w.writeComment(c, "reviewed ("+reviewState+")", "pullrequestreview-")
		}
	}
}

// writeReviewComments writes the comments on lines of a diff, grouped by conversation.
func (w *pageWriter) writeReviewComments(comments []threadComment) {
	sortByConversation(comments)
	for _, c := range comments {
		action := "commented at "
		if c.InReplyToID != 0 {
			action = "replied at "
			c.DiffHunk = ""
		}
		w.writeComment(c, action+c.formatLocation(), "discussion_r")
	}
}

// writeComment writes c as a post whose heading is its author and action.
func (w *pageWriter) writeComment(c threadComment, action, anchorPrefix string) {
	author := c.User.name()
	if slices.Contains([]string{"OWNER", "MEMBER", "COLLABORATOR"}, c.Association) {
		author += " (" + strings.ToLower(c.Association) + ")"
	}
	w.AddAnchor(fmt.Sprint(anchorPrefix, c.ID))
	header := markdown.PostHeader{Author: author + " " + action, Date: formatDate(c.timestamp()), IsAccepted: c.isAccepted}
	w.WritePost(header, func() {
		lines := strings.Split(c.DiffHunk, "\n")
		w.WriteCodeBlock(strings.Join(lines[max(0, len(lines)-hunkContextLines):], "\n"), "diff")
		w.WriteMarkdown(c.Body, nil)
	})
}
