package scope

import (
	"hash/maphash"
	"iter"
	"net/url"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/weburl"
	"webagentd/internal/text/markdown"
)

// GetPageLinks returns p.Links if it is set, as it is for an HTML page, or else the links in p's Markdown.
func GetPageLinks(p *page.Page) page.Links {
	if p.Links.Lines != "" || p.Genre == page.Verbatim {
		return p.Links
	}
	var lines strings.Builder
	for line := range markdown.IterateProseLines(p) {
		VisitMarkdownLinks(line, func(label, target string) { lines.WriteString(target + "\t" + label + "\n") })
	}
	return page.Links{Base: p.URL, Lines: lines.String()}
}

// VisitMarkdownLinks calls visit for each Markdown link in line, except fragment-only links.
func VisitMarkdownLinks(line string, visit func(label, target string)) {
	markdown.RemoveLinks(line, func(label, target string) bool {
		target, _, _ = strings.Cut(strings.TrimSpace(target), ` "`)
		target = strings.Trim(target, "<>")
		if weburl.StripSection(target) != "" {
			visit(markdown.ToPlainText(label), target)
		}
		return false
	})
}

// maxCachedLinks is the size at which a LinkCache is cleared.
const maxCachedLinks = 50_000

// LinkCache memoizes a function of the links on one host, so that navigation links are resolved once and not once per
// page.
type LinkCache[V any] struct {
	compute func(u *url.URL, link page.Link) V
	// keyHasLabel includes a link's text and action markup in the cache key. Otherwise the key records only whether the
	// text is empty.
	keyHasLabel bool
	seed        maphash.Seed
	values      map[uint64]V
}

// NewLinkCache returns a cache of compute, whose u is nil for a link that is not an http or https URL. If keyHasLabel
// is false, links to one target share a value although their text differs.
func NewLinkCache[V any](keyHasLabel bool, compute func(u *url.URL, link page.Link) V) *LinkCache[V] {
	return &LinkCache[V]{compute: compute, keyHasLabel: keyHasLabel, seed: maphash.MakeSeed(), values: map[uint64]V{}}
}

// Values yields the value for each of links.
func (c *LinkCache[V]) Values(links page.Links) iter.Seq[V] {
	type cacheKey struct {
		base, target, text       string
		hasText, hasActionMarkup bool
	}
	return func(yield func(V) bool) {
		if len(c.values) > maxCachedLinks {
			clear(c.values)
		}
		baseURL, err := url.Parse(links.Base)
		if err != nil || !baseURL.IsAbs() {
			baseURL = nil
		}
		baseDirectory := trimToDirectory(links.Base)
		actionTargets := map[string]bool{}
		for line := range strings.Lines(links.ActionTargets) {
			actionTargets[weburl.StripSection(strings.TrimSuffix(line, "\n"))] = true
		}
		for line := range strings.Lines(links.Lines) {
			target, text, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			target = weburl.StripSection(target)
			key := cacheKey{base: baseDirectory, target: target, hasText: text != ""}
			switch {
			case target == "" || target[0] == '?' || target[0] == '#':
				key.base = links.Base
			case target[0] == '/' || strings.HasPrefix(target, "http://") || strings.HasPrefix(target, "https://"):
				key.base = ""
			}
			if c.keyHasLabel {
				key.text = text
				key.hasActionMarkup = actionTargets[target]
			}
			hash := maphash.Comparable(c.seed, key)
			value, found := c.values[hash]
			if !found {
				value = c.compute(ParsePageURL(target, baseURL), page.Link{Text: text, HasActionMarkup: actionTargets[target]})
				c.values[hash] = value
			}
			if !yield(value) {
				return
			}
		}
	}
}

// trimToDirectory returns rawURL up to and including the last slash of its path.
func trimToDirectory(rawURL string) string {
	rawURL, _, _ = strings.Cut(rawURL, "?")
	rawURL, _, _ = strings.Cut(rawURL, "#")
	return rawURL[:strings.LastIndexByte(rawURL, '/')+1]
}
