package content

import (
	"strings"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// RemovePostControls removes the controls and signatures inside body, and reduces each link preview to its link.
func RemovePostControls(body *dom.Node) {
	body.Walk(func(n *dom.Node) bool {
		switch {
		case n.IsText() || n.Is(dom.Formula):
			return false
		case n.Tag == atom.Button, n.Is(dom.Signature) && !n.Has(dom.AnyCodeBlock),
			n.Is(dom.Control|dom.Navigation) && n.CharCount < dom.SentenceChars && !isInSentence(n) && !n.Has(dom.AnyCodeBlock),
			n.CharCount > 0 && n.CharCount < dom.SentenceChars && n.IsSmall() && (n.IsBlock || n.Class != "") && !n.Has(dom.AnyCodeBlock) && isForumControlText(n.VisibleText()):
			n.Remove(dom.RuleControl)
		case n.Is(dom.LinkPreview) && n.IsBlock && !n.Has(dom.AnyCodeBlock):
			if title := n.Find(func(c *dom.Node) bool { return c.HeadingLevel() > 0 && c.LinkCount > 0 }); title != nil {
				n.FirstChildNode = title
				title.Next = nil
				title.Prev = nil
				title.Tag = atom.P
			}
		}
		return !n.Removed && n.Tag != atom.Pre
	})
}

// TruncateRepeatedQuotes truncates each quotation of an earlier post in body to its first words. It adds the texts of
// body to earlierTexts.
func TruncateRepeatedQuotes(body *dom.Node, earlierTexts map[string]bool) {
	body.Walk(func(n *dom.Node) bool {
		if n.IsText() && n.CharCount > dom.PhraseChars {
			earlierTexts[strings.TrimSpace(n.Data)] = true
		}
		if n.Tag != atom.Blockquote && !n.Is(dom.Quotation) {
			return true
		}
		var repeatedQuotes []*dom.Node
		repeatedChars := 0
		n.Walk(func(c *dom.Node) bool {
			if c.IsText() && earlierTexts[strings.TrimSpace(c.Data)] {
				repeatedQuotes = append(repeatedQuotes, c)
				repeatedChars += c.CharCount
			}
			return true
		})
		if n.CharCount > dom.SentenceChars && dom.IsMajority(repeatedChars, n.CharCount) && !n.Has(dom.AnyCodeBlock) {
			firstQuote := repeatedQuotes[0]
			firstQuote.Data = truncateWords(firstQuote.Data)
			n.Walk(func(c *dom.Node) bool {
				c.RemoveIf(c.Index > firstQuote.Index, dom.RuleQuotedPost)
				return true
			})
		}
		return false
	})
}

func truncateWords(text string) string {
	const maxWords = 8
	words := strings.Fields(textutil.TakePrefix(strings.TrimSpace(text), dom.SentenceChars))
	return strings.Join(words[:min(len(words), maxWords)], " ") + "…"
}

// Header returns the heading values of p.
func (p Post) Header() markdown.PostHeader {
	header := markdown.PostHeader{Author: p.Author, Date: p.Date, IsAccepted: p.IsAccepted}
	if p.ReplyTo != "" {
		header.Details = []string{"to " + p.ReplyTo}
	}
	return header
}

// ListPostBodies returns the bodies of posts and of their comments.
func ListPostBodies(posts []Post) (bodies []*dom.Node) {
	for _, p := range posts {
		bodies = append(bodies, p.Body)
		bodies = append(bodies, p.ContinuationBlocks...)
		bodies = append(bodies, ListPostBodies(p.Comments)...)
	}
	return bodies
}
