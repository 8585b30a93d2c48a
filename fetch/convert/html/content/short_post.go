package content

import (
	"slices"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
)

// postClasses are the class names that blog engines and microformats put on a post.
var postClasses = []string{"post", "entry", "hentry", "h-entry", "post-body", "post-content", "entry-content"}

// isMarkedPost reports whether the tag or a class of n marks it as a post.
func isMarkedPost(n *dom.Node) bool {
	return n.Tag == atom.Article || n.IsBlock && slices.ContainsFunc(postClasses, n.HasClass)
}

// findUntitledPost returns an element in scope and outside root that is marked as a post and has a sentence but no
// heading. It returns nil if there is none, or if root has a heading or is part of a post itself.
func findUntitledPost(scope, root *dom.Node) *dom.Node {
	if root.Has(dom.AnyHeading) || root.Closest(dom.PageDepth, isMarkedPost) != nil {
		return nil
	}
	return scope.FindRetained(func(n *dom.Node) bool {
		return n.IsSmall() && isMarkedPost(n) && !n.IsCard && !n.Has(dom.AnyHeading|dom.AnyTeaser) && !root.Contains(n) &&
			(isSentenceBlock(n) || n.FindRetained(isSentenceBlock) != nil)
	})
}

// isPhotoPostText reports whether caption is the text of a post that consists of s.headline and one figure. A legal
// notice may follow the figure.
func (s *contentSelector) isPhotoPostText(caption *dom.Node) bool {
	figure := caption.Parent
	post := figure.Parent
	if figure.Tag != atom.Figure || !figure.IsSmall() || !post.Contains(s.headline) || post.Tag == atom.Header {
		return false
	}
	if !post.Is(dom.Landmark) && !isMarkedPost(post) {
		return false
	}
	otherProseChars := post.ProseCharCount - figure.ProseCharCount - s.headline.ProseCharCount
	next := figure.NextNonBlank()
	if otherProseChars >= dom.SentenceChars && next != nil && isLegalNotice(next) {
		otherProseChars -= next.ProseCharCount
	}
	return otherProseChars < dom.SentenceChars
}
