package page

import (
	"iter"
	"net/url"
	"strings"

	"webagentd/internal/base/weburl"
)

// Link is a link to another web page.
type Link struct {
	Text, URL string
	// HasActionMarkup is true if the link's attributes, such as data-method, suggest that following it changes state.
	HasActionMarkup bool
}

// Links are all links of an HTML page, including navigation. They are stored unresolved, because few requests read
// them; All resolves them.
type Links struct {
	Base  string `json:"Base"`  // URL that relative targets resolve against
	Lines string `json:"Lines"` // Each link is its target, a tab, its text and a line feed.
	// ActionTargets lists the targets in Lines that have action markup, each followed by a line feed.
	ActionTargets string `json:"ActionTargets,omitempty"`
	// HasScripts is true if the page runs scripts, which may add links that are not in Lines.
	HasScripts bool `json:"HasScripts,omitempty"`
}

// All yields each http or https link once, in document order and including its fragment.
func (l Links) All() iter.Seq[Link] {
	return func(yield func(Link) bool) {
		base, err := url.Parse(l.Base)
		if err != nil || !base.IsAbs() {
			base = nil
		}
		actionURLs := map[string]bool{}
		for line := range strings.Lines(l.ActionTargets) {
			actionURLs[resolveTarget(strings.TrimSuffix(line, "\n"), base)] = true
		}
		seenURLs := map[string]bool{}
		for line := range strings.Lines(l.Lines) {
			target, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			address := resolveTarget(target, base)
			if address == "" || seenURLs[address] {
				continue
			}
			seenURLs[address] = true
			if !yield(Link{Text: text, URL: address, HasActionMarkup: actionURLs[address]}) {
				return
			}
		}
	}
}

// resolveTarget returns target as an absolute URL without userinfo, or "" if it is not an http or https URL.
func resolveTarget(target string, base *url.URL) string {
	resolved, err := weburl.Parse(target, base)
	if err != nil {
		return ""
	}
	return weburl.StripUserinfo(resolved).String()
}
