package content

import (
	"slices"
	"strings"
	"unicode"

	"webagentd/fetch/convert/html/dom"
)

// isControlLabel reports whether the normalized line is a control or a notice that is removed even from
// documentation.
func isControlLabel(line string) bool {
	switch line {
	case "copy", "copy code", "copied", "copy to clipboard", "copy link", "copy page", "advertisement", "advertisements",
		"advert", "sponsored", "share", "share this", "tweet", "loading", "back to top", "skip to content",
		"skip to main content", "table of contents", "table of content", "on this page", "in this article", "edit this page",
		"edit on github":
		return true
	}
	return dom.HasAnyPrefix(line, "was this page helpful", "was this helpful", "was this article helpful", "last updated on",
		"last modified on", "this site uses akismet") || strings.HasSuffix(line, "all rights reserved")
}

// isBoilerplateLine reports whether the normalized line is a standard phrase around articles, such as "Read more".
// hasLink is true if line contains a link.
func isBoilerplateLine(line string, hasLink bool) bool {
	const (
		maxDateLineWords = 12
		maxBylineWords   = 8
		minLinkLineWords = 3
	)
	switch line {
	case "read more", "learn more", "see more", "show more", "view all", "see all", "load more", "print", "email", "save",
		"subscribe", "sign up", "comments", "next", "previous", "close", "add to cart", "quick view", "ad", "contents",
		"caption", "tags", "read full article", "next prev", "prev next", "previous next":
		return true
	}
	wordCount := strings.Count(line, " ") + 1
	isDateLine := dom.ContainsAny(line, "min read", "minute read", "mins read", "reading time") ||
		dom.HasAnyPrefix(line, "published ", "first published ", "updated ", "posted ", "last updated", "copyright ")
	isCreditOrContinuation := dom.HasAnyPrefix(line, "image credit", "photo credit", "photo by ", "image source",
		"story continues", "article continues")
	isNotice := dom.HasAnyPrefix(line, "media playback is", "your browser does not support",
		"your browser doesn t support")
	isPlayerNotice := isNotice && dom.ContainsAny(line, "playback", "video", "audio")
	isSharePrompt := dom.HasAnyPrefix(line, "like this ", "liked this ", "enjoyed this ") && strings.Contains(line, " share ")
	return isDateLine && wordCount < maxDateLineWords && strings.ContainsFunc(line, unicode.IsDigit) ||
		wordCount < maxBylineWords &&
			dom.HasAnyPrefix(line, "written by ", "posted by ", "posted in ", "filed under ", "share this ", "share on ") ||
		isCreditOrContinuation || isPlayerNotice || isSharePrompt ||
		hasLink && wordCount > minLinkLineWords &&
			dom.HasAnyPrefix(line, "follow us on", "sign up for our", "subscribe to our", "read more ",
				"read also ", "also read ", "also on ", "see related ", "related ", "tags ")
}

// isRelatedSectionLabel reports whether the normalized label introduces content about other pages.
func isRelatedSectionLabel(label string) bool {
	const maxLabelWords = 5
	isMoreStories := strings.HasPrefix(label, "more ") && strings.HasSuffix(label, " stories") &&
		strings.Count(label, " ") < maxLabelWords
	return isMoreStories || label == "related" || label == "recommended" || label == "trending" || dom.HasAnyPrefix(label,
		"related articles", "related posts", "related stories", "related content", "related news",
		"related products", "related reading", "related resources", "related blog", "related topics", "recent posts",
		"recent articles", "latest posts", "latest articles", "popular posts", "most popular", "most read",
		"similar posts", "similar articles", "similar products", "more from ", "more stories", "more articles",
		"more like this", "you may also", "you might also", "you may like", "you might like", "recommended for you",
		"recommended articles", "recommended reading", "read next", "up next", "explore more", "similar items",
		"keep reading", "continue reading", "customers also", "recently viewed", "about the author", "leave a reply",
		"leave a comment", "join our newsletter",
		"frequently bought", "customers who", "people also", "others also", "complete the look", "complete your look",
		"shop the look", "pairs well with", "goes well with", "compare with similar", "similar styles", "recommended products",
		"sponsored products", "products related to", "seller s other items", "we also recommend", "we think you ll")
}

// teaserLabels introduce either links to other articles of a site or references to sources.
var teaserLabels = []string{
	"more", "read more", "see more", "read next", "read also", "also read", "also", "don t miss", "must read", "more on this",
	"more coverage",
}

// isTeaserLabel reports whether the normalized label is one of teaserLabels.
func isTeaserLabel(label string) bool { return slices.Contains(teaserLabels, label) }

// parseLeadingLabel returns the normalized words of text before its first colon, or "" if it has no colon.
func parseLeadingLabel(text string) string {
	label, _, hasColon := strings.Cut(text, ":")
	if !hasColon {
		return ""
	}
	return dom.NormalizeWords(label)
}

// isSubscriptionPrompt reports whether the lower-case text is a prompt to subscribe or follow, or an affiliate
// disclosure.
func isSubscriptionPrompt(text string) bool {
	return dom.ContainsAny(text,
		"subscribe to", "our newsletter", "sign up for", "sign up here", "follow us", "follow me", "follow him",
		"follow her", "affiliate link", "earn a commission", "small commission")
}

// hasPromotionWording reports whether the lower-case text has a word that is typical of an advertisement or an appeal.
func hasPromotionWording(text string) bool {
	return dom.ContainsAny(text,
		"newsletter", "sponsor", "we use cookies", "donat", "share this", "advertis", "inbox", //nolint:misspell // a word stem
		"affiliate", "commission", "support us", "subscriber", "free trial", "click here", "was this",
		"let us know", "javascript")
}

// hasBylineWording reports whether the lower-case text has a phrase that is typical of a byline or an author's biography.
func hasBylineWording(text string) bool {
	return strings.HasPrefix(text, "by ") ||
		dom.ContainsAny(text, " is a ", " is an ", " is the ", " he ", " she ", " his ", " her ",
			"writer", "writes", "written by", "reporter", "journalist", "contribut", "about the author", "posted ", "published ",
			"filed under", "tagged ", "min read")
}

// IsLoadingText reports whether text is a placeholder such as "Loading…".
func IsLoadingText(text string) bool {
	text = strings.ToLower(strings.TrimSpace(text))
	trimmed := strings.TrimRight(text, ".… ")
	return trimmed == "loading" || trimmed == "please wait" ||
		strings.HasPrefix(trimmed, "loading") && EndsWithEllipsis(text)
}

func EndsWithEllipsis(text string) bool {
	return strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…")
}

// isForumNotice reports whether the lower-case text has a phrase of a notice or a counter that a forum engine adds.
func isForumNotice(text string) bool {
	return dom.ContainsAny(text, "this topic", "this thread", "this discussion", "logged in", "sign in", "log in", "replies",
		" views", "started by", "posts", "comments", "answers", "newsletter")
}

// isForumControlText reports whether text, inside a post, was added by the forum engine.
func isForumControlText(text string) bool {
	return text == "Code: Select all" || text == "Quote" || text == "Quote:" || text == "Expand" || text == "Code:" ||
		dom.HasAnyPrefix(text, "Click to expand..", "Click to shrink..") ||
		dom.HasAnyPrefix(text, "Edited ", "Last edited ") && strings.Contains(text, " by ")
}
