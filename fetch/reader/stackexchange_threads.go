package reader

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"webagentd/fetch/page"
)

const (
	maxAnswerPages = 5
	maxAnswers     = maxAnswerPages * stackPageSize
)

// readThreads returns the threads of the questions with ids, keyed by ID. Threads of ordinary size require three calls
// in total: one each for the questions, the answers and the comments.
func (c *stackClient) readThreads(ctx context.Context, ids []string) (map[string]*stackThread, error) {
	questions, _, err := c.listPosts(ctx, questionsMethod, ids, 1)
	if err != nil {
		return nil, err
	}
	threadsByID := map[string]*stackThread{}
	var threads []*stackThread
	for _, question := range questions {
		t := &stackThread{question: question}
		threadsByID[fmt.Sprint(question.QuestionID)] = t
		threads = append(threads, t)
	}
	for _, group := range groupByPageSize(threads) {
		if err := c.readAnswers(ctx, group); err != nil {
			for _, t := range group {
				t.err = err
			}
			continue
		}
		c.readComments(ctx, group)
	}
	if c.keyRejected {
		c.addCodedCaveat(page.CaveatTransport, "Stack Exchange rejected "+stackKeyVariable+", so this was read without it")
	}
	return threadsByID, nil
}

// groupByPageSize splits threads into groups whose posts fit in one response, smallest threads first. A larger thread
// is a group by itself. The API sorts a response by score across threads, so a large thread in the same call would
// displace the answers and comments of the others.
func groupByPageSize(threads []*stackThread) [][]*stackThread {
	countPosts := func(t *stackThread) int { return 1 + *cmp.Or(t.question.AnswerCount, new(stackPageSize)) }
	slices.SortStableFunc(threads, func(a, b *stackThread) int { return cmp.Compare(countPosts(a), countPosts(b)) })
	var groups [][]*stackThread
	groupPostCount := 0
	for _, t := range threads {
		if len(groups) == 0 || groupPostCount+countPosts(t) > stackPageSize {
			groups = append(groups, nil)
			groupPostCount = 0
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], t)
		groupPostCount += countPosts(t)
	}
	return groups
}

// readAnswers sets the answers of each of threads, and adds a caveat to each thread whose answers are incomplete.
func (c *stackClient) readAnswers(ctx context.Context, threads []*stackThread) error {
	var answeredIDs []string
	for _, t := range threads {
		if count := t.question.AnswerCount; count == nil || *count > 0 {
			answeredIDs = append(answeredIDs, fmt.Sprint(t.question.QuestionID))
		}
	}
	answers, hasMore, err := c.listPosts(ctx, answersMethod, answeredIDs, maxAnswerPages)
	if err != nil {
		return err
	}
	for _, t := range threads {
		for _, answer := range answers {
			if answer.QuestionID == t.question.QuestionID {
				t.answers = append(t.answers, answer)
			}
		}
		if hasMore {
			c.addAcceptedAnswer(ctx, t)
			t.caveats = append(t.caveats, fmt.Sprintf("only the %d highest-scored answers are shown", len(t.answers)))
		} else if len(t.answers) < t.answerCount() {
			t.caveats = append(t.caveats,
				fmt.Sprintf("only %d of the %d answers are shown", len(t.answers), t.answerCount()))
		}
		slices.SortStableFunc(t.answers, compareAnswers)
	}
	return nil
}

// addAcceptedAnswer adds t's accepted answer if it is not among the maxAnswers with the highest scores.
func (c *stackClient) addAcceptedAnswer(ctx context.Context, t *stackThread) {
	id := t.question.AcceptedAnswerID
	if id == 0 || slices.ContainsFunc(t.answers, func(answer stackPost) bool { return answer.AnswerID == id }) {
		return
	}
	accepted, _, err := c.listPosts(ctx, answersByIDMethod, []string{fmt.Sprint(id)}, 1)
	if err != nil {
		t.caveats = append(t.caveats, "the accepted answer is left out")
	}
	t.answers = append(t.answers, accepted...)
}

// compareAnswers orders a before b if a is accepted, and otherwise by descending score.
func compareAnswers(a, b stackPost) int {
	switch {
	case a.IsAccepted == b.IsAccepted:
		return cmp.Compare(b.Score, a.Score)
	case a.IsAccepted:
		return -1
	}
	return 1
}

// readComments sets the comments of each of threads with one API call. If the call fails, it adds a caveat.
func (c *stackClient) readComments(ctx context.Context, threads []*stackThread) {
	var postIDs []string
	for _, t := range threads {
		for _, post := range slices.Concat([]stackPost{t.question}, t.answers) {
			postIDs = append(postIDs, fmt.Sprint(post.id()))
		}
	}
	commentsByPost, caveat := c.listComments(ctx, postIDs)
	for _, t := range threads {
		t.comments = commentsByPost
		if caveat != "" {
			t.caveats = append(t.caveats, caveat)
		}
	}
}

// listComments returns the highest-scored comments on postIDs in chronological order, and a caveat if some are missing.
func (c *stackClient) listComments(ctx context.Context, postIDs []string) (byPost map[int64][]stackPost, caveat string) {
	if c.isQuotaLow || c.getBackoff(commentsMethod).Cooldown() != nil {
		return nil, "comments are left out, to stay within Stack Exchange's limits"
	}
	comments, hasMore, err := c.listPosts(ctx, commentsMethod, postIDs[:min(len(postIDs), stackPageSize)], 1)
	if err != nil {
		return nil, "comments are left out: Stack Exchange's API did not return them"
	}
	slices.SortStableFunc(comments, func(a, b stackPost) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	byPost = map[int64][]stackPost{}
	for _, comment := range comments {
		byPost[comment.CommentedPostID] = append(byPost[comment.CommentedPostID], comment)
	}
	return byPost, formatIf(hasMore || len(postIDs) > stackPageSize, "comments with few votes may be left out")
}
