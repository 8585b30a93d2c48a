package content

import (
	"slices"
	"strconv"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// Post is one message of a thread.
type Post struct {
	Body, Container    *dom.Node // the text of the post, and its largest ancestor that contains no other post
	Author, Date       string
	IsAccepted         bool
	ReplyTo            string // the author of the parent post in a nested thread
	Comments           []Post
	ContinuationBlocks []*dom.Node // the siblings that continue Body, if the post has no element of its own
}

// FindPosts returns the posts in d, or nil if d is not a thread. An article with comments is not a thread. headline may
// be nil.
func FindPosts(d *dom.Document, headline *dom.Node) []Post {
	hasBylines := d.Hints&dom.Author != 0 && d.Hints&dom.Date != 0
	if d.Hints&dom.PostBody == 0 && !d.IsDiscussion && !hasBylines {
		return nil
	}
	posts := buildPosts(prependUnmarkedPost(d, filterCommonBodies(d, findPostBodies(d.Body), headline)))
	if len(posts) < 2 && (d.IsDiscussion || hasBylines && d.Hints&dom.ArticleBody == 0) {
		repeatedPosts := buildPosts(findRepeatedBodies(d.Body))
		if len(repeatedPosts) > 0 && !repeatedPosts[1].Body.Has(dom.AnyHeading) &&
			hasMostlyKnownAuthors(repeatedPosts) {
			posts = repeatedPosts
		}
	}
	if len(posts) == 0 || !isThread(d, headline, posts) {
		return nil
	}
	if openingPost := findOpeningPost(d, headline, posts[0]); openingPost != nil {
		question := newOpeningPost(openingPost, posts[0].Container)
		if headline != nil && openingPost.Index >= headline.End {
			question.addBlocks(findQuestionBlocks(d, headline, posts[0]))
		}
		posts = slices.Insert(posts, 0, question)
	} else {
		posts = addUnmarkedPosts(d, headline, posts)
	}
	posts[0].readThreadByline(posts[1:])
	return posts
}

// isThread reports whether posts are the main content of d. Unless d.IsDiscussion is set, posts must have authors and
// the same class, contain nearly all of the prose, and not follow an article.
func isThread(d *dom.Document, headline *dom.Node, posts []Post) bool {
	const minSinglePostShare = 1.0 / 3
	if d.IsDiscussion {
		return len(posts) > 1 || posts[0].Author != "" ||
			float64(posts[0].Body.ProseCharCount) >= minSinglePostShare*float64(d.Body.ProseCharCount)
	}
	proseChars := 0
	for _, p := range posts {
		proseChars += p.Container.ProseCharCount
	}
	otherProseChars := d.Body.ProseCharCount - proseChars
	return len(posts) > 1 && hasMostlyKnownAuthors(posts) && posts[0].Body.Class == posts[1].Body.Class &&
		posts[1].Date != "" && !posts[1].Container.Has(dom.AnyHeading) && otherProseChars < dom.LongTextChars && dom.IsMinority(otherProseChars, proseChars) &&
		(headline == nil || findTextBetween(d, headline, posts[0]) == nil)
}

func hasMostlyKnownAuthors(posts []Post) bool {
	const minAuthorShare = 2.0 / 3
	authorCount := 0
	for _, p := range posts {
		if p.Author != "" {
			authorCount++
		}
	}
	return dom.ComputeRatio(authorCount, len(posts)) >= minAuthorShare
}

// findPostBodies returns the innermost descendants of n that are marked as the text of a post.
func findPostBodies(n *dom.Node) (bodies []*dom.Node) {
	for c := range n.Children() {
		if c.Is(dom.Signature) || c.Is(dom.Quotation) && !c.Is(dom.PostBody) || isOutsideThread(c) {
			continue
		}
		previousCount := len(bodies)
		if c.Tag != atom.Pre {
			bodies = append(bodies, findPostBodies(c)...)
		}
		if len(bodies) == previousCount && isPostBody(c) {
			bodies = append(bodies, c)
		}
	}
	return bodies
}

func isPostBody(n *dom.Node) bool {
	// phpBB and SMF give the text a generic class, inside a container with a specific one.
	hasPostClass := n.Is(dom.PostBody) || n.Class == "content" && n.Parent.IsWithin(dom.GrandparentDepth, dom.PostContainer) ||
		n.Class == "post" && n.Parent.Is(dom.PostContainer)
	if !hasPostClass || n.Tag == atom.Li || n.CharCount == 0 && !n.Has(dom.AnyImage) ||
		!n.Has(dom.AnyBlock) && n.CharCount < n.Parent.CharCount {
		return false
	}
	return !n.IsSmall() || n.Find(func(c *dom.Node) bool { return c.Is(dom.PostComment) }) == nil
}

// prependUnmarkedPost returns bodies preceded by an opening post in d that has their class but no itemprop attribute.
func prependUnmarkedPost(d *dom.Document, bodies []*dom.Node) []*dom.Node {
	if len(bodies) == 0 || bodies[0].Class == "" || !bodies[0].HasAttribute("itemprop") {
		return bodies
	}
	firstWithClass := d.Body.Find(func(n *dom.Node) bool {
		return n.Class == bodies[0].Class && n.Tag == bodies[0].Tag && !n.Removed
	})
	if firstWithClass.End > bodies[0].Index || firstWithClass.ProseCharCount < dom.SentenceChars {
		return bodies
	}
	return slices.Insert(bodies, 0, firstWithClass)
}

func isOutsideThread(n *dom.Node) bool {
	if n.Has(dom.AnyLandmark) {
		return false
	}
	return n.Tag == atom.Aside || n.Tag == atom.Nav || n.Is(dom.PostComment) ||
		n.Is(dom.Overlay|dom.RelatedContent) && !n.Has(dom.AnyTopHeading) ||
		n.Is(dom.Sidebar) && dom.IsMinority(n.CharCount, n.Parent.CharCount)
}

// findRepeatedBodies returns the post bodies of an unknown forum engine: the descendants of body with one tag and class
// that together have the most prose.
func findRepeatedBodies(body *dom.Node) []*dom.Node {
	const minPosts = 3
	type groupKey struct {
		tag   atom.Atom
		class string
	}
	groups := map[groupKey][]*dom.Node{}
	var groupKeys []groupKey
	body.Walk(func(n *dom.Node) bool {
		if n.Removed || n.ProseCharCount == 0 || isOutsideThread(n) || n.Tag == atom.Footer {
			return false
		}
		k := groupKey{n.Tag, n.Class}
		if group := groups[k]; n.Class != "" && n.IsBlock && n.Tag != atom.P &&
			(group == nil || !group[len(group)-1].Contains(n)) {
			groups[k] = append(group, n)
			if group == nil {
				groupKeys = append(groupKeys, k)
			}
		}
		return true
	})
	var bestGroup []*dom.Node
	bestScore := 0
	for _, k := range groupKeys {
		proseChars, charCount := 0, 0
		for _, n := range groups[k] {
			proseChars += n.ProseCharCount
			charCount += n.CharCount
		}
		score := proseChars - (charCount - proseChars)
		if len(groups[k]) >= minPosts && dom.IsMajority(proseChars, body.ProseCharCount) && score >= bestScore {
			bestGroup = groups[k]
			bestScore = score
		}
	}
	return bestGroup
}

func buildPosts(bodies []*dom.Node) []Post {
	const maxContainerDepth = 10
	posts := make([]Post, len(bodies))
	for i, body := range bodies {
		container := body
		for range maxContainerDepth {
			if container.Parent.Parent == nil || container.Parent.Tag == atom.Body || container.Is(dom.Landmark) {
				break
			}
			if i > 0 && container.Parent.Contains(bodies[i-1]) || i+1 < len(bodies) && container.Parent.Contains(bodies[i+1]) {
				break
			}
			container = container.Parent
		}
		posts[i] = Post{Body: body, Container: container}
		posts[i].readMetadata()
	}
	linkReplies(posts)
	return posts
}

// filterCommonBodies returns the elements of bodies that have the most common class, and an opening post. Teasers and
// previews use the same class names as posts.
func filterCommonBodies(d *dom.Document, bodies []*dom.Node, headline *dom.Node) []*dom.Node {
	weightByClass := map[string]int{}
	mostCommonClass := ""
	for _, body := range bodies {
		className := dom.FirstClass(body)
		weightByClass[className] += min(body.CharCount, dom.TinyTextChars)
		if weightByClass[className] > weightByClass[mostCommonClass] {
			mostCommonClass = className
		}
	}
	var commonBodies []*dom.Node
	hasSeenCommon := false
	for _, body := range bodies {
		isCommon := dom.FirstClass(body) == mostCommonClass
		hasSeenCommon = hasSeenCommon || isCommon
		isPost := body.CharCount >= dom.PhraseChars || body.IsWithin(dom.ParentDepth, dom.Comments)
		isOpeningPost := d.IsDiscussion && !hasSeenCommon && headline != nil && headline.Parent.Contains(body) &&
			len(commonBodies) == 0
		if isCommon || isOpeningPost || isPost && (!hasSeenCommon || weightByClass[mostCommonClass] <= dom.TinyTextChars) {
			commonBodies = append(commonBodies, body)
		}
	}
	return commonBodies
}

// linkReplies sets the ReplyTo field of each of posts from its nesting depth or indent attribute.
func linkReplies(posts []Post) {
	type nestedPost struct {
		post  *Post
		depth int
	}
	var stack []nestedPost
	for i := range posts {
		p := &posts[i]
		depth := 0
		for n := p.Body; n != nil; n = n.Parent {
			depth++
		}
		indentElement := p.Container.Find(func(n *dom.Node) bool { return n.HasAttribute("indent") })
		if indentElement != nil {
			depth, _ = strconv.Atoi(indentElement.Attribute("indent"))
		}
		for len(stack) > 0 && stack[len(stack)-1].depth >= depth {
			stack = stack[:len(stack)-1]
		}
		if len(stack) > 0 && stack[len(stack)-1].post.Container.Parent.Contains(p.Body) {
			p.ReplyTo = stack[len(stack)-1].post.Author
		}
		// Answers are nested deeper than their question, which does not make them replies.
		if i > 0 || indentElement != nil || p.Container.Parent.Tag == 0 || p.Container.IsWithin(dom.ParentDepth, dom.Comments) {
			stack = append(stack, nestedPost{p, depth})
		}
	}
}
