package rank

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/weburl"
	"webagentd/internal/text/document"
)

const (
	// maxLinkCandidates is the number of candidates whose links are counted.
	maxLinkCandidates = 96
	// linkDensityBonus cancels the negative weight of linkDensity in link votes, so that the links of a table of
	// contents count.
	linkDensityBonus = 2
)

// A Link is a page that the best passages link to.
type Link struct {
	URL string
	// Votes is the weighted count of the links to URL. It is about 1 if the best passage consists of one such link.
	Votes float64
}

// An outlink is one link in one of the best passages.
type outlink struct {
	source        *Candidate
	url, fragment string
	votes         float64
}

// listOutlinks returns the same-site links of the best passages. It skips threads, which link mostly to user
// profiles and to themselves.
func (r *Ranking) listOutlinks() (outlinks []outlink) {
	for i := range min(len(r.Candidates), maxLinkCandidates) {
		c := &r.Candidates[i]
		d := c.Source.Document
		var targets []string
		for _, m := range c.listMentions() {
			target := m.target
			if strings.HasPrefix(target, "#") {
				target = weburl.StripSection(d.URL) + target
			}
			if d.IsSameOrigin(target) && d.Genre != page.Thread && !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
		probability := c.Probability * math.Exp(linkDensityBonus*float64(c.Features[linkDensity]))
		for _, target := range targets {
			url := weburl.StripSection(target)
			outlinks = append(outlinks, outlink{
				source: c, url: url, fragment: strings.TrimPrefix(target[len(url):], "#"),
				votes: math.Sqrt(probability / float64(len(targets))),
			})
		}
	}
	return outlinks
}

// countPageVotes sums the votes of outlinks by URL. A passage counts once per URL.
func countPageVotes(outlinks []outlink) map[string]float64 {
	votes := map[string]float64{}
	lastReferrer := map[string]*Candidate{}
	for _, link := range outlinks {
		if lastReferrer[link.url] != link.source && link.url != weburl.StripSection(link.source.Source.Document.URL) {
			votes[link.url] += link.votes
			lastReferrer[link.url] = link.source
		}
	}
	return votes
}

// ListLinks lists the other pages that the best passages link to, in descending order of votes.
func (r *Ranking) ListLinks() (links []Link) {
	votes := countPageVotes(r.listOutlinks())
	r.addHintLinkVotes(votes)
	r.addDefinitionLinkVotes(votes)
	for _, url := range slices.Sorted(maps.Keys(votes)) {
		links = append(links, Link{url, votes[url]})
	}
	slices.SortStableFunc(links, func(a, b Link) int { return cmp.Compare(b.Votes, a.Votes) })
	return links
}

// setLinkFeatures sets sectionLinked and pageLinked. The candidates must be sorted.
func (r *Ranking) setLinkFeatures() {
	const voteUnit = 0.15
	documentsByURL := map[string]*MatchedDocument{}
	for _, m := range r.documents {
		documentsByURL[weburl.StripSection(m.Document.URL)] = m
	}
	outlinks := r.listOutlinks()
	sectionVotes := map[SectionRef]float64{}
	for _, link := range outlinks {
		m := documentsByURL[link.url]
		if m == nil {
			continue
		}
		link.source.linksToRanked = true
		if target := (SectionRef{m, m.findAnchorSection(link.fragment)}); target != link.source.sectionRef() {
			sectionVotes[target] += link.votes
		}
	}
	pageVotes := map[*MatchedDocument]float64{}
	for url, votes := range countPageVotes(outlinks) {
		pageVotes[documentsByURL[url]] = votes
	}
	for i := range r.Candidates {
		c := &r.Candidates[i]
		c.Features[sectionLinked] = log1p(float32(sectionVotes[c.sectionRef()] / voteUnit))
		c.Features[pageLinked] = log1p(float32(pageVotes[c.Source] / voteUnit))
	}
}

// findAnchorSection returns the section of the first passage at or after the anchor fragment, or -1.
func (m *MatchedDocument) findAnchorSection(fragment string) int {
	offset := 0
	if fragment != "" {
		i := slices.IndexFunc(m.Document.Anchors, func(a page.Anchor) bool { return a.ID == fragment })
		if i < 0 {
			return -1
		}
		offset = m.Document.Anchors[i].Offset
	}
	first, _ := slices.BinarySearchFunc(m.passages, offset, func(p document.Passage, offset int) int {
		return p.End - offset - 1
	})
	if first == len(m.passages) {
		return -1
	}
	return m.passages[first].SectionIndex
}

// isOnlyLinks reports whether more than minLinkDensity of the candidate's text is link labels.
func (c *Candidate) isOnlyLinks() bool {
	const minLinkDensity = 0.8
	return c.Source.attributes[c.passage].linkDensity > minLinkDensity
}
