package walk

import (
	"maps"
	"math"
	"math/bits"
	"net/url"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/site/scope"
	"webagentd/internal/research/site/sitemap"
	"webagentd/internal/text/markdown"
	"webagentd/internal/text/terms"
)

const (
	// maxCandidates bounds the URLs that one walk tracks, and maxLabels the descriptions of one URL.
	maxCandidates = 50_000
	maxLabels     = 200
	// maxTerms is the width of a termMatch's bit sets.
	maxTerms = 64

	// averageLabelTerms, averagePageTerms and lengthExponent parameterize the length normalization in matchText.
	averageLabelTerms = 8
	averagePageTerms  = 1500
	lengthExponent    = 0.3
	// contextWeight is the weight of the line around a link, relative to the link's text.
	contextWeight = 0.7
	// maxContentsLinkWords is the maximum word count of a link text that classifyContentsLink matches.
	maxContentsLinkWords = 4
)

// A urlRanker scores a site's unread pages for a question by their URLs, link texts and sitemap entries.
type urlRanker struct {
	scope       scope.Scope
	filter      scope.Filter
	termWeights []float64            // the weight of each of the question's terms
	byStem      map[string]termMatch // the question's terms that each stem matches
	stemmer     terms.Stemmer

	candidates []*candidate
	byKey      map[string]*candidate
	byRawURL   map[string]*candidate // nil for a URL that is skipped
	// actionURLs are the URLs that were skipped as action links, by key.
	actionURLs map[string]string
}

// A termMatch has a bit for each of the question's terms that a text contains.
type termMatch struct {
	exactTerms, relatedTerms uint64
	weight                   float64
}

func (m termMatch) union(other termMatch) termMatch {
	return termMatch{
		exactTerms:   m.exactTerms | other.exactTerms,
		relatedTerms: m.relatedTerms | other.relatedTerms,
		weight:       m.weight,
	}
}

// A candidate is a page that the walk may read.
type candidate struct {
	url       *url.URL
	isVisited bool
	// contentsLevel is the maximum classifyContentsLink result of the links to the page, from 0 to 2.
	contentsLevel int

	labelMatches []termMatch // matches in the page's URL, titles, link texts and link contexts
	textMatch    termMatch   // the match in the page's text, from the site's search index
	parent       *candidate  // the highest-scoring page that links to it
	score        float64
}

func newURLRanker(site scope.Scope, filter scope.Filter, question string) *urlRanker {
	r := &urlRanker{
		scope: site, filter: filter, byStem: map[string]termMatch{}, stemmer: terms.Stemmer{},
		byKey: map[string]*candidate{}, byRawURL: map[string]*candidate{}, actionURLs: map[string]string{},
	}
	questionTerms := rank.ListIndexTerms(question)
	for i, term := range questionTerms[:min(len(questionTerms), maxTerms)] {
		r.termWeights = append(r.termWeights, term.Weight)
		r.byStem[term.Stem] = r.byStem[term.Stem].union(termMatch{exactTerms: 1 << i})
		for _, stem := range term.Synonyms {
			r.byStem[stem] = r.byStem[stem].union(termMatch{relatedTerms: 1 << i})
		}
	}
	return r
}

// matchText returns the question's terms that occur in text, with a weight that is normalized by averageTerms.
func (r *urlRanker) matchText(text string, averageTerms float64) (match termMatch) {
	termCount := 0.0
	r.stemmer.Visit(text, func(stem string) {
		match = match.union(r.byStem[stem])
		termCount++
	})
	match.weight = math.Pow(1+termCount/averageTerms, -lengthExponent)
	return match
}

// addURL returns the candidate for u, which it creates if necessary. It returns nil if u is nil or outside the scope.
func (r *urlRanker) addURL(u *url.URL) *candidate {
	return r.addUnlessSkipped(u, func() scope.SkipReason { return scope.NotSkipped })
}

// addListedURL is like addURL, but applies r.filter to u, which is from a sitemap or a search result.
func (r *urlRanker) addListedURL(u *url.URL) *candidate {
	return r.addUnlessSkipped(u, func() scope.SkipReason { return r.filter.CheckListedURL(u) })
}

func (r *urlRanker) addUnlessSkipped(u *url.URL, check func() scope.SkipReason) *candidate {
	if u == nil || !r.scope.Contains(u) {
		return nil
	}
	key := scope.ComputePageKey(u)
	if existing := r.byKey[key]; existing != nil {
		return existing
	}
	reason := check()
	if reason == scope.SkipAction {
		r.recordAction(u)
	}
	if reason != scope.NotSkipped || r.actionURLs[key] != "" || len(r.candidates) == maxCandidates {
		return nil
	}
	c := &candidate{url: u}
	name := strings.TrimPrefix(u.Path, r.scope.Root.Path)
	c.addLabel(r.matchText(strings.TrimSuffix(name, path.Ext(name))+" "+scope.GetHashRoute(u), averageLabelTerms))
	r.candidates = append(r.candidates, c)
	r.byKey[key] = c
	return c
}

// recordAction adds u to r.actionURLs, which excludes it even if another link to it has no action markup.
func (r *urlRanker) recordAction(u *url.URL) {
	if len(r.actionURLs) < maxCandidates {
		r.actionURLs[scope.ComputePageKey(u)] = u.String()
	}
}

func (r *urlRanker) listSkippedActions() []string { return slices.Sorted(maps.Values(r.actionURLs)) }

// hasVisitedHTMLVariant reports whether c is a copy, in another format, of a page that was visited.
func (r *urlRanker) hasVisitedHTMLVariant(c *candidate) bool {
	return slices.ContainsFunc(scope.ListHTMLVariantKeys(scope.ComputePageKey(c.url)), func(key string) bool {
		return r.byKey[key] != nil && r.byKey[key].isVisited
	})
}

func (c *candidate) addLabel(match termMatch) {
	if match.exactTerms|match.relatedTerms != 0 && !slices.Contains(c.labelMatches, match) && len(c.labelMatches) < maxLabels {
		c.labelMatches = append(c.labelMatches, match)
	}
}

func (r *urlRanker) addSitemapEntries(entries []sitemap.ResolvedEntry) {
	for _, entry := range entries {
		c := r.byKey[entry.Key]
		if c == nil {
			c = r.addListedURL(entry.URL)
		}
		if c == nil {
			continue
		}
		c.addLabel(r.matchText(entry.Title, averageLabelTerms))
		if entry.Text == "" {
			continue
		}
		if match := r.matchText(
			entry.Text,
			averagePageTerms,
		); bits.OnesCount64(
			match.exactTerms,
		) >= bits.OnesCount64(
			c.textMatch.exactTerms,
		) {
			c.textMatch = match
		}
	}
}

// addLink returns the candidate for link, which is resolved against base, or nil if it is skipped.
func (r *urlRanker) addLink(link page.Link, base *url.URL) *candidate {
	rawURL := weburl.StripSection(link.URL)
	c, cached := r.byRawURL[rawURL]
	if !cached {
		u := scope.ParsePageURL(rawURL, base)
		c = r.addUnlessSkipped(u, func() scope.SkipReason { return r.filter.CheckLink(u, link) })
		if strings.Contains(rawURL, "://") {
			r.byRawURL[rawURL] = c
		}
	}
	return c
}

// addLinks records the links of p, a page that was read. source is p's candidate, or nil.
func (r *urlRanker) addLinks(p *page.Page, source *candidate) {
	base, _ := url.Parse(p.URL)
	for link := range scope.GetPageLinks(p).All() {
		if c := r.addLink(link, base); c != nil {
			c.addLabel(r.matchText(link.Text, averageLabelTerms))
			c.contentsLevel = max(c.contentsLevel, classifyContentsLink(link.Text))
		}
	}
	const maxMarkerBytes = 4         // the maximum size of a list marker or punctuation around the links
	var linkOnlyTargets []*candidate // the link targets of the previous line, if it had only links
	for line := range strings.Lines(p.Content) {
		if strings.TrimSpace(line) == "" {
			continue
		}
		var targets []*candidate
		labelBytes := 0
		scope.VisitMarkdownLinks(line, func(label, target string) {
			if c := r.addLink(page.Link{Text: label, URL: target}, base); c != nil {
				targets = append(targets, c)
				labelBytes += len(label)
			}
		})
		if len(targets) == 0 {
			r.addContext(linkOnlyTargets, line, source) // line is the description of the preceding link, as in a definition list
		} else {
			r.addContext(targets, line, source)
		}
		linkOnlyTargets = nil
		if len(targets) > 0 && len(markdown.ToPlainText(line)) <= labelBytes+maxMarkerBytes {
			linkOnlyTargets = targets
		}
	}
}

// addContext records line, which is on the page of source, as a description of targets.
func (r *urlRanker) addContext(targets []*candidate, line string, source *candidate) {
	if len(targets) == 0 {
		return
	}
	match := r.matchText(line, averageLabelTerms)
	match.weight *= contextWeight
	for _, c := range targets {
		c.addLabel(match)
		if source != nil && (c.parent == nil || source.score > c.parent.score) {
			c.parent = source
		}
	}
}

var (
	contentsWords = terms.NewLazySet(`contents toc sitemap map index list`)
	sectionWords  = terms.NewLazySet(`documentation docs reference manual guide guides handbook faq faqs questions api library
		tutorial howto howtos`)
)

// classifyContentsLink returns 2 if linkText names a table of contents, 1 if it names a part of a manual, and else 0.
func classifyContentsLink(linkText string) int {
	switch words := scope.SplitWords(linkText); {
	case len(words) == 0 || len(words) > maxContentsLinkWords:
		return 0
	case contentsWords()[words[len(words)-1]]:
		return 2
	case sectionWords()[words[len(words)-1]]:
		return 1
	}
	return 0
}
