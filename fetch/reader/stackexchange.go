package reader

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"net/url"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/text/markdown"
)

// stackExchangeSite reads questions on Stack Overflow and the other Stack Exchange sites, whose web pages block
// automated clients.
var stackExchangeSite = Site{
	Name:        "Stack Exchange",
	Method:      "stackexchange",
	KeyVariable: stackKeyVariable,
	ExampleURL:  "https://stackoverflow.com/questions/11227809",
	matchURL:    func(u *url.URL) bool { return getStackSiteName(u.Host) != "" && getStackPostID(u) != "" },
	readPage:    readStackExchange,
}

const (
	stackKeyVariable = "WEBSEARCH_STACKEXCHANGE_KEY"
	// maxStackIDDigits limits an ID to the API's 32-bit range. A larger ID would make the whole batch fail.
	maxStackIDDigits = 9
)

var (
	stackDomains = []string{
		"stackoverflow.com", "serverfault.com", "superuser.com", "askubuntu.com", "stackapps.com", "mathoverflow.net",
	}
	// stackServiceSubdomains are not question-and-answer sites.
	stackServiceSubdomains = []string{"api", "area51", "chat", "data", "discuss"}
)

// getStackSiteName returns the API's site parameter for host, or "" if host is not a Stack Exchange site.
func getStackSiteName(host string) string {
	host = strings.TrimPrefix(host, "www.")
	if subdomain, _, _ := strings.Cut(host, "."); slices.Contains(stackServiceSubdomains, subdomain) {
		return ""
	}
	if name, found := strings.CutSuffix(host, ".stackexchange.com"); found {
		return name
	}
	isInDomain := func(domain string) bool {
		prefix, hasSuffix := strings.CutSuffix(host, domain)
		return hasSuffix && (prefix == "" || strings.HasSuffix(prefix, "."))
	}
	if slices.ContainsFunc(stackDomains, isInDomain) {
		return strings.TrimSuffix(host, ".com")
	}
	return ""
}

// getStackPostID returns the ID in /questions/ID, /q/ID or, for an answer, /a/ID. It returns "" if u has no valid ID.
func getStackPostID(u *url.URL) string {
	segments := splitPath(u)
	if len(segments) < 2 || !slices.Contains([]string{"questions", "q", "a"}, segments[0]) ||
		!isNumericID(segments[1]) || len(segments[1]) > maxStackIDDigits {
		return ""
	}
	return strings.TrimLeft(segments[1], "0")
}

// stackPost is a question, an answer or a comment.
type stackPost struct {
	QuestionID       int64 `json:"question_id"`
	AnswerID         int64 `json:"answer_id"`
	CommentedPostID  int64 `json:"post_id"`
	AcceptedAnswerID int64 `json:"accepted_answer_id"`
	Title, Body      string
	Link             string
	Tags             []string
	Score            int
	AnswerCount      *int   `json:"answer_count"`
	IsAccepted       bool   `json:"is_accepted"`
	CreatedAt        int64  `json:"creation_date"`
	EditedAt         int64  `json:"last_edit_date"`
	ClosedReason     string `json:"closed_reason"`
	License          string `json:"content_license"`
	Owner            struct {
		Name string `json:"display_name"`
		Link string
	}
}

func (p stackPost) id() int64 { return cmp.Or(p.AnswerID, p.QuestionID) }

func (p stackPost) authorName() string {
	return cmp.Or(html.UnescapeString(p.Owner.Name), "a deleted user")
}

// stackThread is a question with its answers, of which the accepted one is first.
type stackThread struct {
	question stackPost
	answers  []stackPost
	comments map[int64][]stackPost // by post ID
	caveats  []string
	err      error // set if the answers could not be read
}

// answerCount returns the number of answers that the question has, which may exceed len(t.answers).
func (t *stackThread) answerCount() int {
	return max(len(t.answers), *cmp.Or(t.question.AnswerCount, new(0)))
}

func readStackExchange(ctx context.Context, s *apiSession, u *url.URL) (*page.Page, error) {
	siteName := getStackSiteName(u.Host)
	questionID := getStackPostID(u)
	linkedAnswerID := ""
	if splitPath(u)[0] == "a" {
		linkedAnswerID = questionID
		client := &stackClient{apiSession: s, siteName: siteName}
		answers, _, err := client.listPosts(ctx, answersByIDMethod, []string{linkedAnswerID}, 1)
		if err != nil {
			return nil, err
		}
		if len(answers) == 0 {
			return nil, s.newFallbackError("has no such answer, which may have been deleted")
		}
		questionID = fmt.Sprint(answers[0].QuestionID)
	}
	threads, err := readBatched(ctx, s, siteName, questionID,
		func(ctx context.Context, s *apiSession, ids []string) (map[string]*stackThread, error) {
			return (&stackClient{apiSession: s, siteName: siteName}).readThreads(ctx, ids)
		})
	if err != nil {
		return nil, err
	}
	t := threads[questionID]
	if t == nil {
		return nil, s.newFallbackError("has no such question, which may have been deleted or moved")
	}
	if t.err != nil {
		return nil, t.err
	}
	if linkedAnswerID != "" && len(t.answers) > 1 {
		s.addCaveat("the link is to one answer; request section %q to read it alone", linkedAnswerID)
	}
	return t.toPage(s, u.Host), nil
}

func (t *stackThread) toPage(s *apiSession, host string) *page.Page {
	question := t.question
	pageURL := &url.URL{Scheme: "https", Host: host, Path: fmt.Sprint("/questions/", question.QuestionID)}
	var w pageWriter
	w.WriteParagraph(func() {
		w.writeText("From ")
		w.writeTextLink(host, pageURL.String())
		w.writeText(fieldSeparator + joinFields(
			formatField("Tags", strings.Join(question.Tags, ", ")),
			cmp.Or(formatCount(t.answerCount(), "answer"), "No answers"),
			formatField("Closed", html.UnescapeString(question.ClosedReason)),
			formatField("Licence", cmp.Or(question.License, "CC BY-SA")),
		))
	})
	posts := slices.Concat([]stackPost{question}, t.answers)
	for _, post := range posts {
		t.writePost(s, &w, post, pageURL)
	}
	w.writeTextHeading(sectionLevel, "Authors and licences")
	writeList(&w, posts, func(post stackPost) {
		w.writeTextLink(post.authorName(), post.Owner.Link)
		w.writeText(formatIf(post.License != "", fieldSeparator+post.License))
	})
	canonicalURL, err := url.Parse(question.Link)
	if err == nil && canonicalURL.Scheme == "https" && getStackSiteName(canonicalURL.Host) == getStackSiteName(host) {
		pageURL = canonicalURL
	}
	return w.BuildPage(page.Page{
		URL:     pageURL.String(),
		Title:   html.UnescapeString(question.Title),
		Author:  question.authorName(),
		Date:    formatUnixDate(question.CreatedAt),
		Genre:   page.Thread,
		Caveats: page.NewCaveats(page.CaveatPartial, t.caveats...),
	})
}

// writePost writes a question or an answer with its comments. Links are resolved against base.
func (t *stackThread) writePost(s *apiSession, w *pageWriter, post stackPost, base *url.URL) {
	action := "asked"
	if post.AnswerID == 0 {
		w.AddAnchor("question")
	} else {
		action = "answered"
		w.AddAnchor(fmt.Sprint(post.AnswerID), fmt.Sprint("answer-", post.AnswerID))
	}
	header := markdown.PostHeader{
		Author:     post.authorName() + " " + action,
		Date:       formatUnixDate(post.CreatedAt),
		Details:    []string{formatField("edited", formatUnixDate(post.EditedAt)), fmt.Sprint("score ", post.Score)},
		IsAccepted: post.IsAccepted,
	}
	w.WritePost(header, func() {
		s.writeHTML(w, post.Body, base)
		writeList(w, t.comments[post.id()], func(c stackPost) {
			w.writeText(fmt.Sprintf("%s commented (%s, score %d): ", c.authorName(), formatUnixDate(c.CreatedAt), c.Score))
			w.WriteMarkup(w.Capture(func() { s.writeHTML(w, c.Body, base) }))
		})
	})
}
