package reader

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// discourseSite reads a forum topic with all of its posts; the web page contains only the first 20. It matches any host.
var discourseSite = Site{
	Name:       "Discourse",
	Method:     "discourse",
	ExampleURL: "https://meta.discourse.org/t/22706",
	matchURL:   func(u *url.URL) bool { return parseDiscourseURL(u).topicID != "" },
	readPage:   readDiscourse,
}

const (
	postsPerCall = 20
	// maxTopicPosts limits the posts of one topic, so that reading it does not exceed Discourse's default rate limit of
	// 50 calls in 10 seconds.
	maxTopicPosts      = 600
	maxConcurrentCalls = 3
)

// discourseURL is a parsed URL of the form [/SUBDIRECTORY]/t[/SLUG]/TOPIC[/POST].
type discourseURL struct {
	baseURL             *url.URL // includes the subdirectory
	topicID, postNumber string
}

// parseDiscourseURL returns the zero value if u is not a topic's URL.
func parseDiscourseURL(u *url.URL) discourseURL {
	segments := splitPath(u)
	markerIndex := slices.Index(segments, "t")
	if markerIndex < 0 || markerIndex > 1 || u.User != nil {
		return discourseURL{}
	}
	numbers := segments[markerIndex+1:]
	if len(numbers) > 0 && !isNumericID(numbers[0]) {
		numbers = numbers[1:]
	}
	if len(numbers) == 0 || len(numbers) > 2 ||
		slices.ContainsFunc(numbers, func(n string) bool { return !isNumericID(n) }) {
		return discourseURL{}
	}
	d := discourseURL{baseURL: &url.URL{Scheme: u.Scheme, Host: u.Host}, topicID: numbers[0]}
	if markerIndex == 1 {
		d.baseURL.Path = "/" + joinUnescaped(segments[0])
	}
	if len(numbers) == 2 {
		d.postNumber = numbers[1]
	}
	return d
}

func (d discourseURL) topicURL() string { return d.baseURL.String() + "/t/" + d.topicID }

func (d discourseURL) isLinkedPost(post discoursePost) bool {
	return strconv.Itoa(post.Number) == d.postNumber
}

type discourseTopic struct {
	Title      string
	CreatedAt  string `json:"created_at"`
	PostCount  int    `json:"posts_count"`
	ErrorType  string `json:"error_type"`
	PostStream struct {
		Posts []discoursePost
		IDs   []int64 `json:"stream"`
	} `json:"post_stream"`
}

type discoursePost struct {
	ID            int64
	Username      string
	HTML          string `json:"cooked"`
	Number        int    `json:"post_number"`
	ReplyToNumber int    `json:"reply_to_post_number"`
	CreatedAt     string `json:"created_at"`
	IsAccepted    bool   `json:"accepted_answer"`
	IsStaff       bool   `json:"staff"`
}

func isDiscourseResponse(resp bufferedResponse) bool {
	var topic discourseTopic
	_, err := unmarshalLenient(resp.body, &topic)
	return err == nil && (topic.PostStream.Posts != nil || topic.ErrorType != "")
}

func readDiscourse(ctx context.Context, s *apiSession, u *url.URL) (*page.Page, error) {
	d := parseDiscourseURL(u)
	resp, err := s.probeAPI(ctx, d.baseURL, "/t/"+d.topicID+".json", isDiscourseResponse)
	if err != nil {
		return nil, err
	}
	if resp.status != http.StatusOK {
		return nil, s.newUnexpectedStatusError(resp)
	}
	var topic discourseTopic
	if err := s.decodeResponse(resp.body, &topic); err != nil {
		return nil, err
	}
	if len(topic.PostStream.Posts) == 0 {
		return nil, s.newFallbackError("returned no posts")
	}
	posts, err := d.listPosts(ctx, s, topic)
	if err != nil {
		return nil, err
	}
	var w pageWriter
	for _, post := range posts {
		if post.HTML != "" { // a system notice, such as for a closed topic, has no HTML
			d.writePost(s, &w, post, u)
		}
	}
	if d.postNumber != "1" && slices.ContainsFunc(posts, d.isLinkedPost) {
		s.addCaveat("the link is to one post; request section \"post_%s\" to read it alone", d.postNumber)
	}
	date := formatDate(cmp.Or(topic.CreatedAt, posts[0].CreatedAt))
	return w.BuildPage(page.Page{Title: topic.Title, Author: posts[0].Username, Date: date, Genre: page.Thread}), nil
}

// writePost writes post with its links resolved against pageURL.
func (d discourseURL) writePost(s *apiSession, w *pageWriter, post discoursePost, pageURL *url.URL) {
	header := markdown.PostHeader{
		Author: post.Username + formatIf(post.IsStaff, " (staff)"),
		Date:   formatDate(post.CreatedAt),
		Details: []string{
			fmt.Sprint("post ", post.Number), formatIf(post.ReplyToNumber > 0, fmt.Sprint("to post ", post.ReplyToNumber)),
		},
		IsAccepted: post.IsAccepted,
	}
	w.AddAnchor(fmt.Sprint("post_", post.Number))
	w.WritePost(header, func() {
		start := w.Len()
		s.writeHTML(w, post.HTML, pageURL)
		if w.Len() == start {
			w.writeTextParagraph(fmt.Sprintf("This post has no text: see %s/%d", d.topicURL(), post.Number))
		}
	})
}

// listPosts returns topic's posts in order, including those for which topic has only an ID. Past maxTopicPosts, it
// returns the first posts, the last posts, and those around the linked post.
func (d discourseURL) listPosts(ctx context.Context, s *apiSession, topic discourseTopic) ([]discoursePost, error) {
	posts := topic.PostStream.Posts
	isLoaded := map[int64]bool{}
	for _, post := range posts {
		isLoaded[post.ID] = true
	}
	missingIDs := slices.DeleteFunc(topic.PostStream.IDs, func(id int64) bool { return isLoaded[id] })
	totalCount := len(posts) + len(missingIDs)
	if topic.PostStream.IDs == nil { // Discourse omits the IDs of very long topics
		totalCount = topic.PostCount
	}
	if capacity := max(maxTopicPosts-len(posts), 0); len(missingIDs) > capacity {
		headCount := capacity / 2
		missingIDs = slices.Delete(missingIDs, headCount, len(missingIDs)-(capacity-headCount))
	}
	for ids := range slices.Chunk(missingIDs, postsPerCall*maxConcurrentCalls) {
		loaded, err := d.getPostsByID(ctx, s, ids)
		posts = append(posts, loaded...)
		if err != nil {
			break // the caveat below reports the missing posts
		}
	}
	if len(posts) < totalCount && d.postNumber != "" && !slices.ContainsFunc(posts, d.isLinkedPost) {
		var neighbors discourseTopic
		_ = s.getJSON(ctx, d.topicURL()+"/"+d.postNumber+".json", &neighbors) // the caveat below reports a failure
		posts = append(posts, neighbors.PostStream.Posts...)
	}
	slices.SortStableFunc(posts, func(a, b discoursePost) int { return cmp.Compare(a.Number, b.Number) })
	posts = slices.CompactFunc(posts, func(a, b discoursePost) bool { return a.ID == b.ID })
	if len(posts) < totalCount {
		s.addCaveat("only %d of the %d posts are shown; for those around post N, fetch %s/N",
			len(posts), totalCount, d.topicURL())
	}
	return posts, ctx.Err()
}

// getPostsByID requests ids in at most maxConcurrentCalls calls. It returns the posts that it read, also with an error.
func (d discourseURL) getPostsByID(ctx context.Context, s *apiSession, ids []int64) ([]discoursePost, error) {
	var jobs []apiCall
	var results [maxConcurrentCalls]discourseTopic
	for chunk := range slices.Chunk(ids, postsPerCall) {
		query := url.Values{}
		for _, id := range chunk {
			query.Add("post_ids[]", fmt.Sprint(id))
		}
		result := &results[len(jobs)]
		jobs = append(jobs, func(ctx context.Context) error {
			return s.getJSON(ctx, d.topicURL()+"/posts.json?"+query.Encode(), result)
		})
	}
	err := runConcurrently(ctx, jobs...)
	var posts []discoursePost
	for _, result := range results {
		posts = append(posts, result.PostStream.Posts...)
	}
	return slices.DeleteFunc(posts, func(p discoursePost) bool { return !slices.Contains(ids, p.ID) }), err
}
