package content

import (
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// addUnmarkedPosts returns posts with the posts in d that lack post markup: the question before posts[0], and each
// element between or after them that has the text and the form of a post.
func addUnmarkedPosts(d *dom.Document, headline *dom.Node, posts []Post) []Post {
	var allPosts []Post
	if blocks := findQuestionBlocks(d, headline, posts[0]); len(blocks) > 0 {
		question := newOpeningPost(blocks[0], posts[0].Container)
		question.addBlocks(blocks)
		allPosts = append(allPosts, question)
	}
	for i, p := range posts {
		allPosts = append(allPosts, p)
		next := p.Container.Parent // after the last post, only siblings are candidates
		end := next.End
		if i+1 < len(posts) {
			next = posts[i+1].Container
			end = next.Index
		}
		for index := p.Container.End; index < end; {
			n := &d.Nodes[index]
			if n.Contains(next) {
				index++
				continue
			}
			index = n.End
			if isUnmarkedPost(n, p.Container, next) {
				allPosts = append(allPosts, newUnmarkedPost(n))
			}
		}
	}
	return append(allPosts, findClosingPosts(allPosts[len(allPosts)-1])...)
}

// isUnmarkedPost reports whether n is a post without post markup. previous is the container of the post before n, and next
// is the container of the post after n, or the parent of previous if there is none.
func isUnmarkedPost(n, previous, next *dom.Node) bool {
	if n.Is(dom.Boilerplate) || n.CharCount < dom.LabelChars && !n.Has(dom.AnyByline) {
		return false
	}
	isBetweenSiblings := previous.Parent == next.Parent
	isSimilar := n.Tag == previous.Tag && n.Class != "" && dom.FirstClass(n) == dom.FirstClass(previous)
	hasAuthor := n.Has(dom.AnyByline) && findAuthor(n, nil) != ""
	hasPostForm := isBetweenSiblings && (n.Tag == previous.Tag || n.Tag == atom.Article) ||
		hasAuthor && (isSimilar || next != previous.Parent)
	isShortReply := isSimilar && hasAuthor && !n.Has(dom.AnyField) && n.FindRetained(isPhrase) != nil &&
		!hasPromotionWording(strings.ToLower(n.RetainedText()))
	return isShortReply || hasPostForm && hasPostText(n)
}

// findClosingPosts returns the titled sections, such as an official response, that follow lastPost or its list in the
// main region.
func findClosingPosts(lastPost Post) (posts []Post) {
	n := lastPost.Container
	if !n.IsWithin(dom.SectionDepth, dom.Landmark) {
		return nil
	}
	for depth := 0; depth <= dom.ParentDepth && !n.Is(dom.Landmark); depth++ {
		section := n.NextNonBlank()
		if section != nil && FindLeadingHeading(section) != nil && hasPlainText(section) && hasUserText(section) {
			posts = append(posts, newUnmarkedPost(section))
		}
		n = n.Parent
	}
	return posts
}

// newOpeningPost returns the post for question. If question is one of several bare blocks before the container
// firstReply, the post consists of all of them.
func newOpeningPost(question, firstReply *dom.Node) Post {
	isBareBlock := func(n *dom.Node) bool {
		return n != nil && !n.Removed && n.End <= firstReply.Index && !n.Is(dom.Boilerplate) && !n.Has(dom.AnyByline) &&
			slices.Contains([]atom.Atom{atom.P, atom.Pre, atom.Ul, atom.Ol, atom.Blockquote, atom.Table}, n.Tag)
	}
	if !isBareBlock(question) {
		return newUnmarkedPost(question)
	}
	for isBareBlock(question.PreviousNonBlank()) {
		question = question.PreviousNonBlank()
	}
	p := newUnmarkedPost(question)
	for n := question.NextNonBlank(); isBareBlock(n); n = n.NextNonBlank() {
		p.ContinuationBlocks = append(p.ContinuationBlocks, n)
	}
	return p
}

// addBlocks adds each of blocks that does not overlap the text of p, and puts that text in document order.
func (p *Post) addBlocks(blocks []*dom.Node) {
	parts := append([]*dom.Node{p.Body}, p.ContinuationBlocks...)
	for _, block := range blocks {
		if !slices.ContainsFunc(parts, func(part *dom.Node) bool { return part.Contains(block) || block.Contains(part) }) {
			parts = append(parts, block)
		}
	}
	slices.SortFunc(parts, func(a, b *dom.Node) int { return int(a.Index - b.Index) })
	p.Body = parts[0]
	p.ContinuationBlocks = parts[1:]
}

func newUnmarkedPost(n *dom.Node) Post {
	p := Post{Body: n, Container: n}
	if n.Has(dom.AnyByline) {
		p.Author = findAuthor(n, nil)
		p.Date = findDate(n, nil)
		p.normalizeByline()
	}
	return p
}

// hasPostText reports whether n contains user-written sentences or code, and no form or sign-in prompt.
func hasPostText(n *dom.Node) bool {
	return !n.Has(dom.AnyField) && hasUserText(n) && n.Find(isSignInLink) == nil
}

// hasUserText reports whether n contains user-written sentences, list items or code, and is not a notice or a control.
func hasUserText(n *dom.Node) bool {
	const maxLinkDensity = 0.3
	isAdvertisement := n.Has(dom.AnyTeaser) && !n.Has(dom.AnyByline)
	if n.Removed || n.IsText() || n.LinkDensity() > maxLinkDensity || isAdvertisement || isOutsideThread(n) ||
		n.Is(dom.Promotion|dom.Navigation|dom.Footer) || n.Is(dom.Callout) && !n.Has(dom.AnyByline) || n.HeadingLevel() > 0 {
		return false
	}
	excludedHints := dom.Promotion | dom.Overlay | dom.Navigation | dom.HintIf(!n.Is(dom.Callout), dom.Callout)
	isText := func(c *dom.Node) bool {
		isPlainItem := c.Tag == atom.Li && len(c.Attr)+len(c.Parent.Attr) == 0 && n.CharCount > dom.PhraseChars &&
			c.LinkCount == 0
		isProse := isPlainItem || isSentenceBlock(c) || isUnpunctuatedSentence(c)
		isForm := func(a *dom.Node) bool { return a.Tag == atom.Form && n.Contains(a) }
		return !c.Removed && (c.Tag == atom.Pre || isProse && !c.IsWithin(dom.WrapperDepth, excludedHints) &&
			c.Closest(dom.ContainerDepth, isForm) == nil && c.Find(isSignInLink) == nil)
	}
	return isText(n) || n.FindRetained(isText) != nil
}

// hasPlainText reports whether n has a phrase of several words, and nothing that marks it as a control or a list
// of links. It accepts text of any form, so it is only for positions where a post is expected.
func hasPlainText(n *dom.Node) bool {
	const maxLinkCount = 3
	if n.Removed || n.HeadingLevel() > 0 || n.LinkCount > maxLinkCount || n.LinkCharCount == n.CharCount ||
		n.Has(dom.AnyField|dom.AnyTeaser) || n.Hints&dom.Boilerplate&^dom.Sidebar != 0 {
		return false
	}
	isControl := func(c *dom.Node) bool {
		return c.Tag == atom.Button || c.Tag == atom.Form || c.Is(dom.Control) || isSignInLink(c)
	}
	isOwnPhrase := func(c *dom.Node) bool {
		return isPhrase(c) && !c.IsWithin(dom.WrapperDepth, dom.Byline|dom.Date|dom.Author|dom.Navigation)
	}
	return n.Find(isControl) == nil && n.FindRetained(isOwnPhrase) != nil && !isForumNotice(strings.ToLower(n.RetainedText()))
}

// isPhrase reports whether n is a text node with several words and no date.
func isPhrase(n *dom.Node) bool {
	const minSpaces = 2
	return n.IsText() && strings.Count(strings.TrimSpace(n.Data), " ") >= minSpaces && !datePattern().MatchString(n.Data)
}

// findQuestionBlocks returns, in document order, the blocks of text between headline and firstPost. If headline does
// not precede firstPost, it returns the largest block before firstPost in the main region, or without such a region the
// largest that is next to the list of posts.
func findQuestionBlocks(d *dom.Document, headline *dom.Node, firstPost Post) (blocks []*dom.Node) {
	const maxBlocks, minQuestionChars = 20, 15
	if isQuotedInDescription(d, firstPost) {
		return nil
	}
	startIndex := int32(0)
	maxDepth := dom.SectionDepth
	isQuestion := hasPostText
	if headline != nil && headline.End <= firstPost.Body.Index {
		startIndex = headline.End
		isQuestion = func(n *dom.Node) bool { return hasUserText(n) || hasPlainText(n) }
	} else if !firstPost.Body.IsWithin(dom.PageDepth, dom.Landmark) {
		maxDepth = dom.ParentDepth
		isQuestion = func(n *dom.Node) bool { return n.LinkCount == 0 && hasPostText(n) }
	}
	for n, depth := firstPost.Container, 0; n != d.Body && n.Parent != nil && depth <= maxDepth; n, depth = n.Parent, depth+1 {
		if n.Is(dom.Landmark) && (startIndex == 0 || n.Contains(headline) || headline.IsWithin(dom.SectionDepth, dom.Sidebar)) {
			break
		}
		for c := n.Prev; c != nil && c.End > startIndex && len(blocks) < maxBlocks; c = c.Prev {
			candidate := c
			if c.Contains(headline) {
				candidate = findLargestAfter(c, headline)
			}
			if candidate != nil && candidate.CharCount >= minQuestionChars && isQuestion(candidate) {
				blocks = append(blocks, candidate)
			}
		}
	}
	if startIndex > 0 && len(blocks) == 0 {
		return findBlocksBeforeHeadline(headline, firstPost)
	}
	if startIndex == 0 && len(blocks) > 1 {
		return []*dom.Node{slices.MaxFunc(blocks, func(a, b *dom.Node) int { return a.ProseCharCount - b.ProseCharCount })}
	}
	slices.Reverse(blocks)
	return blocks
}

// findBlocksBeforeHeadline returns, in document order, the consecutive blocks of user-written text that directly precede
// headline or its wrapper in the main region that contains firstPost.
func findBlocksBeforeHeadline(headline *dom.Node, firstPost Post) (blocks []*dom.Node) {
	const maxBlocks = 20
	region := headline.Closest(dom.SectionDepth, func(n *dom.Node) bool { return n.Is(dom.Landmark) })
	if region == nil || !region.Contains(firstPost.Body) || firstPost.Container.Contains(headline) {
		return nil
	}
	isQuestion := func(n *dom.Node) bool {
		return n != nil && !n.Is(dom.Boilerplate) && hasPostText(n) && !isForumNotice(strings.ToLower(n.RetainedText()))
	}
	for n := headline; n != region && len(blocks) == 0; n = n.Parent {
		for c := n.PreviousNonBlank(); len(blocks) < maxBlocks && isQuestion(c); c = c.PreviousNonBlank() {
			blocks = append(blocks, c)
		}
	}
	slices.Reverse(blocks)
	return blocks
}

// findLargestAfter returns the element in scope with the most prose among the later siblings of headline and of its
// ancestors, or nil.
func findLargestAfter(scope, headline *dom.Node) (largestBlock *dom.Node) {
	for n := headline; n != scope; n = n.Parent {
		for c := n.Next; c != nil; c = c.Next {
			if !c.Removed && (largestBlock == nil || c.ProseCharCount > largestBlock.ProseCharCount) {
				largestBlock = c
			}
		}
	}
	return largestBlock
}

// isQuotedInDescription reports whether the meta description of d quotes p. Forums use the opening post as the description.
func isQuotedInDescription(d *dom.Document, p Post) bool {
	const quotedWords = 4
	words := strings.Fields(dom.NormalizeWords(cmp.Or(d.Meta["og:description"], d.Meta["description"])))
	return len(words) >= quotedWords &&
		strings.Contains(dom.NormalizeWords(p.Body.VisibleText()), strings.Join(words[:quotedWords], " "))
}

// isSignInLink reports whether n is a link that a forum shows to anonymous users, in a notice that is not a post.
func isSignInLink(n *dom.Node) bool {
	return n.Tag == atom.A && n.CharCount < dom.PhraseChars && n.IsSmall() &&
		slices.Contains([]string{"log in", "login", "sign in", "sign up", "register"}, dom.NormalizeWords(n.VisibleText()))
}

// isUnpunctuatedSentence reports whether n is a block of plain text that is a sentence without final punctuation.
func isUnpunctuatedSentence(n *dom.Node) bool {
	const minWords = 8
	return (n.Tag == atom.P || n.Tag == atom.Div) && n.FirstChildNode != nil && n.FirstChildNode.IsText() &&
		n.FirstChildNode.Next == nil &&
		!n.IsWithin(dom.ParentDepth, dom.Boilerplate|dom.Date|dom.Author) &&
		len(strings.Fields(n.FirstChildNode.Data)) >= minWords
}
