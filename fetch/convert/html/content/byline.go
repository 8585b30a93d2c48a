package content

import (
	"cmp"
	"strings"
	"time"
	"unicode"

	"golang.org/x/net/html/atom"

	"webagentd/fetch/convert/html/dom"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/markdown"
)

// maxAuthorChars is the maximum length of an author name.
const maxAuthorChars = 40

const monthExpression = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\.?`

var datePattern = textutil.LazyRegexp(`\b(?:\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}\b|` +
	monthExpression + ` \d\d?(?:st|nd|rd|th)?,? \d{4}|` +
	`\d\d?(?:st|nd|rd|th|\.)? ` + monthExpression + `,? \d{4}|\d+ (?:minute|hour|day|week|month|year)s? ago)`)

// readMetadata sets the author, date, accepted flag and comments of p.
func (p *Post) readMetadata() {
	outermostElement := p.Container
	if outermostElement.Parent.Tag == 0 { // a custom element, which also contains the replies
		outermostElement = outermostElement.Parent
	}
	for n := p.Body; outermostElement.Contains(n); n = n.Parent {
		p.Author = cmp.Or(p.Author, n.Attribute("data-author"), n.Attribute("author"), n.Attribute("data-username"))
		p.Date = cmp.Or(p.Date, n.Attribute("created-timestamp"))
		p.IsAccepted = p.IsAccepted || n.Is(dom.AcceptedAnswer)
	}
	p.readByline(p.Container)
	if previousSibling := p.Container.PreviousNonBlank(); previousSibling != nil &&
		p.Container.CharCount-p.Body.CharCount < dom.TinyTextChars &&
		previousSibling.CharCount < dom.TinyTextChars {
		p.readByline(previousSibling) // the byline may be a separate table row
	}
	p.normalizeByline()
	p.Container.Walk(func(n *dom.Node) bool {
		if n.Is(dom.PostComment) && !n.Removed {
			comment := Post{Body: n}
			if n.Parent.IsSmall() {
				comment.Author = findAuthor(n.Parent, n)
			}
			p.Comments = append(p.Comments, comment)
		}
		return n != p.Body && !n.Is(dom.PostComment) && !n.Removed
	})
}

func (p *Post) normalizeByline() {
	p.Author = textutil.Truncate(markdown.CleanLine(p.Author), dom.MaxNameChars)
	p.Date = normalizeDate(p.Date)
}

func (p *Post) readByline(scope *dom.Node) {
	if p.Author == "" {
		p.Author = findAuthor(scope, p.Body)
	}
	if p.Date == "" {
		p.Date = findDate(scope, p.Body)
	}
}

// findHighestRanked calls readRankedText for each descendant of container, and returns the text with the highest rank.
// It skips body, which is the body of a post, or nil for an article.
func findHighestRanked(container, body *dom.Node, readRankedText func(*dom.Node) (text string, rank int)) (bestText string) {
	bestRank := 0
	container.Walk(func(n *dom.Node) bool {
		isUnrelated := n.Tag == atom.Nav || n.Is(dom.Control) && n.CharCount < dom.SentenceChars ||
			body == nil && n.Is(dom.Comments|dom.RelatedContent) && !n.Has(dom.AnyTopHeading)
		if n == body || n.IsText() || n.Hidden || isUnrelated {
			return false
		}
		// The container of an opening post also contains the thread heading, so on equal rank the match nearest to body
		// is used.
		isNearer := body != nil && n.End <= body.Index && container.Has(dom.AnyTopHeading)
		if text, rank := readRankedText(n); text != "" && (rank > bestRank || rank == bestRank && isNearer) {
			bestText = text
			bestRank = rank
		}
		return true
	})
	return bestText
}

func findAuthor(container, body *dom.Node) string {
	return findHighestRanked(container, body, func(n *dom.Node) (string, int) {
		if name := parseNameBeforeDate(n); name != "" && body != nil && n.End <= body.Index {
			return name, rankPosition
		}
		rank := rankAuthorEvidence(n, body)
		if rank == rankNone {
			return "", 0
		}
		name := strings.TrimPrefix(strings.TrimPrefix(cmp.Or(n.VisibleText(), n.Attribute("content")), "By "), "by ")
		if dom.IsDigitsOnly(strings.TrimPrefix(name, "#")) || strings.HasPrefix(name, "Posted") || strings.Contains(name, ":") {
			return "", 0
		}
		return name, rank
	})
}

// The ranks of the evidence that an element is an author name, from weakest to strongest.
const (
	rankNone = iota
	rankPosition
	rankAuthorBlock
	rankProfileLink
	rankAuthorLink
	rankMicrodataLink
	rankMicrodataName
)

// rankAuthorEvidence ranks the evidence that n is an author name. body is the body of the post, or nil for an article.
func rankAuthorEvidence(n, body *dom.Node) int {
	inMicrodata := func() bool {
		return n.Closest(dom.WrapperDepth, func(a *dom.Node) bool { return a.Attribute("itemprop") == "author" }) != nil
	}
	switch {
	case n.CharCount > maxAuthorChars, n.Is(dom.Date) && !n.Is(dom.Author):
		return rankNone
	case n.Attribute("itemprop") == "name" && inMicrodata():
		return rankMicrodataName
	case n.CharCount <= 1:
		return rankNone
	case n.Tag == atom.A && inMicrodata():
		return rankMicrodataLink
	case n.Tag == atom.A && n.IsWithin(dom.GrandparentDepth, dom.Author):
		return rankAuthorLink
	case n.Tag == atom.A && body != nil && isProfileURL(n.Attribute("href")), n.Is(dom.Author) && n.LinkCount == 0 && !n.IsBlock:
		return rankProfileLink
	case n.Is(dom.Author) && n.LinkCount == 0:
		return rankAuthorBlock
	case body != nil && n.Index < body.Index && !n.Parent.Contains(body) &&
		(n.Tag == atom.Dt || n.Tag == atom.Strong || n.Tag == atom.B):
		return rankPosition
	}
	return rankNone
}

func isProfileURL(href string) bool {
	return dom.ContainsAny(strings.ToLower(href), "/user", "user?", "/u/", "/member", "member.php", "profile", "/~", "/people/")
}

// findDate returns a date under container. It prefers a machine-readable one to one in the text.
func findDate(container, body *dom.Node) string {
	if value := findHighestRanked(container, body, readTimestamp); value != "" {
		return value
	}
	isLine := func(n *dom.Node) bool {
		return n != container && n.CharCount <= dom.TwoSentenceChars && !n.Contains(body)
	}
	return findHighestRanked(container, body, func(n *dom.Node) (string, int) {
		if n.CharCount < len("1/1/24") || !isLine(n) || isLine(n.Parent) {
			return "", 0
		}
		text := n.VisibleText()
		if !strings.ContainsAny(text, "0123456789") || dom.ContainsAny(text, "Join", "Regist", "since", "Since", "edited") {
			return "", 0
		}
		return datePattern().FindString(text), 1
	})
}

func readTimestamp(n *dom.Node) (value string, rank int) {
	value = cmp.Or(n.Attribute("datetime"), n.Attribute("ts"))
	if value == "" && n.IsWithin(dom.ParentDepth, dom.Date) {
		value = cmp.Or(n.Attribute("content"), n.Attribute("title"))
		if len(value) < len(time.DateOnly) || value[4] != '-' {
			return "", 0
		}
	}
	if line := n.Parent; value == "" ||
		line.CharCount < dom.SentenceChars && line.IsSmall() && strings.Contains(strings.ToLower(line.VisibleText()), "edited") {
		return "", 0
	}
	value = cmp.Or(findDisplayedDate(n), value)
	if property := n.Attribute("itemprop"); property == "datePublished" || property == "dateCreated" {
		return value, 2
	}
	return value, 1
}

// findDisplayedDate returns the date in the text of n if it has a month name, or else "". That local date may differ from
// the UTC date in the attribute, and other posts refer to it.
func findDisplayedDate(n *dom.Node) string {
	if n.CharCount > maxAuthorChars || !n.IsSmall() {
		return ""
	}
	if displayedDate := datePattern().FindString(n.VisibleText()); strings.ContainsFunc(displayedDate, unicode.IsUpper) {
		return displayedDate
	}
	return ""
}

// parseNameBeforeDate returns the author name if the text of n has the form "name · 2 May 2024", or else "".
func parseNameBeforeDate(n *dom.Node) string {
	if n.CharCount > dom.SentenceChars || n.FirstChildNode == nil || !n.FirstChildNode.IsText() ||
		!strings.Contains(n.FirstChildNode.Data, "·") {
		return ""
	}
	name, rest, _ := strings.Cut(n.VisibleText(), " · ")
	if !datePattern().MatchString(rest) {
		return ""
	}
	return name
}
