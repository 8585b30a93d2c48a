package reader

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// hackerNewsSite reads a story or a comment with all of its replies, which Algolia's API returns in one call.
var hackerNewsSite = Site{
	Name:       "Hacker News",
	Method:     "hackernews",
	ExampleURL: "https://news.ycombinator.com/item?id=8863",
	matchURL: func(u *url.URL) bool {
		return u.Host == "news.ycombinator.com" && u.Path == "/item" && isNumericID(u.Query().Get("id"))
	},
	readPage: readHackerNews,
}

type newsItem struct {
	ID                       int64
	Author, Title, URL, Text string
	CreatedAt                string `json:"created_at"`
	Points                   int
	StoryID                  int64 `json:"story_id"`
	Children                 []newsItem
	Options                  []any // set only for a poll
}

func (item newsItem) authorName() string { return cmp.Or(item.Author, "a deleted comment") }

func readHackerNews(ctx context.Context, s *apiSession, u *url.URL) (*page.Page, error) {
	id := u.Query().Get("id")
	var root newsItem
	if err := s.getJSON(ctx, "https://hn.algolia.com/api/v1/items/"+id, &root); err != nil {
		return nil, err
	}
	if root.Title == "" && root.Text == "" && len(root.Children) == 0 {
		return nil, s.newFallbackError("has no text for this item")
	}
	if len(root.Options) > 0 {
		s.addCaveat("the poll's options are left out; render always shows them")
	}
	sortBySiteRank(ctx, s, id, root.Children)
	var w pageWriter
	w.writeNewsItem(root, formatCount(root.Points, "point"), func() {
		if root.URL != "" {
			w.WriteParagraph(func() { w.writeTextLink(cmp.Or(root.Title, root.URL), root.URL) })
		}
		if root.StoryID != 0 && root.StoryID != root.ID {
			w.writeTextParagraph(fmt.Sprint("A comment on https://news.ycombinator.com/item?id=", root.StoryID))
		}
		s.writeHTML(&w, root.Text, u)
	})
	var writeReplies func(parent newsItem, detail string)
	writeReplies = func(parent newsItem, detail string) {
		for _, item := range parent.Children {
			if item.Text != "" {
				w.writeNewsItem(item, detail, func() { s.writeHTML(&w, item.Text, u) })
			}
			writeReplies(item, "to "+item.authorName())
		}
	}
	writeReplies(root, "")
	title := cmp.Or(root.Title, "Comment by "+root.authorName())
	return w.BuildPage(page.Page{Title: title, Author: root.Author, Date: formatDate(root.CreatedAt),
		Genre: page.Thread}), ctx.Err()
}

func (w *pageWriter) writeNewsItem(item newsItem, detail string, writeBody func()) {
	w.AddAnchor(fmt.Sprint(item.ID))
	header := markdown.PostHeader{Author: item.authorName(), Date: formatDate(item.CreatedAt), Details: []string{detail}}
	w.WritePost(header, writeBody)
}

// sortBySiteRank sorts comments, the direct replies to the item with this id, in the site's order. That order is only
// in the official API. If the request fails, it adds a caveat and does not sort.
func sortBySiteRank(ctx context.Context, s *apiSession, id string, comments []newsItem) {
	isDeleted := func(item newsItem) bool { return item.Text == "" }
	if len(slices.DeleteFunc(slices.Clone(comments), isDeleted)) < 2 {
		return
	}
	var rankedItem struct{ Kids []int64 }
	if err := s.getJSON(ctx, "https://hacker-news.firebaseio.com/v0/item/"+id+".json", &rankedItem); err != nil {
		s.addCaveat("the comments are not in the site's order, so the first ones may not be the top ones")
		return
	}
	ranks := map[int64]int{} // negative, so that a comment without a rank is last
	for i, commentID := range rankedItem.Kids {
		ranks[commentID] = i - len(rankedItem.Kids)
	}
	slices.SortStableFunc(comments, func(a, b newsItem) int { return cmp.Compare(ranks[a.ID], ranks[b.ID]) })
}
