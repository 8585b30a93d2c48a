package dom

import (
	"slices"
)

// listThreadTypes returns the schema.org types of a thread.
func listThreadTypes() []string { return []string{"DiscussionForumPosting", "QAPage"} }

// declaresThread reports whether the page's generator, URL or structured data mark it as a thread.
func (d *Document) declaresThread() bool {
	if d.Hints&ForumMarkup != 0 || ContainsAny(d.GeneratorNames, "discourse", "vbulletin", "phpbb", "mybb") {
		return true
	}
	hasMatchingURL := ContainsAny(d.URLs.BaseURL,
		"/threads/", "/thread-", "/topic/", "viewtopic", "showthread", "ShowTopic", "/comments/", "/discussion/",
		"/discussions/", "/issues/", "/questions/", "forum", "//discuss", "/boards/", "show_bug")
	isArticle := d.Meta["article:published_time"] != "" && d.Hints&ArticleBody != 0 && d.Hints&Comments != 0
	return hasMatchingURL && !isArticle || slices.ContainsFunc(d.Scripts, func(s Script) bool {
		return s.isJSONLD() && ContainsAny(string(s.Body), listThreadTypes()...)
	})
}
