package reader

import (
	"context"
	"fmt"
	"strings"

	"webagentd/fetch/page"
)

// readDiscussion reads the discussion with this number in repo. It uses undocumented REST routes, because the GraphQL
// API requires a token.
func (c *gitHubClient) readDiscussion(ctx context.Context, repo repository, number string) (*page.Page, error) {
	const anchorPrefix = "discussioncomment-"
	address := repo.apiURL("/discussions/" + number)
	var discussion issueThread
	if err := c.getJSON(ctx, address, &discussion); err != nil {
		return nil, c.fallBackIfMissing(err)
	}
	comments, err := c.listComments(ctx, address, discussion.CommentCount)
	if err != nil {
		return nil, err
	}
	var w pageWriter
	w.writeThreadStart(&discussion, "Discussion "+string(repo)+"#"+number)
	sortByConversation(comments)
	missingReplyCount := 0
	for _, post := range comments {
		post.isAccepted = strings.HasSuffix(discussion.AnswerURL, fmt.Sprint("#", anchorPrefix, post.ID))
		if post.ParentID == 0 {
			missingReplyCount += post.ReplyCount
			w.writeComment(post, "commented", anchorPrefix)
		} else {
			missingReplyCount--
			w.writeComment(post, "replied", anchorPrefix)
		}
	}
	if missingReplyCount > 0 {
		c.addCaveat("GitHub's API left out %d of the replies to comments", missingReplyCount)
	}
	return w.newThreadPage(&discussion), nil
}
