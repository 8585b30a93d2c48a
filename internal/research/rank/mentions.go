package rank

import (
	"strings"

	"webagentd/internal/base/textutil"
	"webagentd/internal/text/document"
	"webagentd/internal/text/markdown"
)

// The features sectionMentioned and pageMentioned boost the sections and pages whose names occur in the top candidates.
// A tutorial that matches the query often names a function whose reference entry does not match it.
const (
	maxMentionCandidates = 24   // the number of top candidates whose mentions are counted
	mentionVoteUnit      = 0.02 // divides the total probability of the mentioning candidates
)

var mentionPattern = textutil.LazyRegexp("\\[([^\\]\n]{2,80})\\]\\(([^)\\s]+)|`([^`\n]{2,80})`")

// A mention is a code span or a link in a passage.
type mention struct {
	name   string // normalizeName of the code or the link's label
	target string // the link's URL; empty for a code span
}

// listMentions returns the first maxMentions mentions in the candidate's passage. A code block has none.
func (c *Candidate) listMentions() []mention {
	const maxMentions = 20
	p := c.Source.passages[c.passage]
	text := c.Source.Document.Text[p.Start:p.End]
	mentions, isCached := c.Source.mentions[c.passage]
	first := strings.IndexAny(text, "[`")
	if isCached || first < 0 || p.Kind == document.Code {
		return mentions
	}
	for _, match := range mentionPattern().FindAllStringSubmatch(text[first:], maxMentions) {
		mentions = append(mentions, mention{normalizeName(markdown.ToPlainText(match[1] + match[3])), match[2]})
	}
	c.Source.mentions[c.passage] = mentions
	return mentions
}

// normalizeName returns the lowercase unqualified name in title, which is a heading, a signature or a link label.
func normalizeName(title string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(title, "0123456789. "), "(")
	name, _, _ = strings.Cut(name, "=")
	name, _, _ = strings.Cut(name, " — ")
	if flagStart := strings.Index(name, "--"); flagStart >= 0 {
		name, _, _ = strings.Cut(name[flagStart:], " ")
	}
	name = strings.TrimSuffix(strings.TrimPrefix(strings.TrimSpace(name), "class "), " Directive")
	return strings.ToLower(name[strings.LastIndexByte(name, '.')+1:])
}

// referenceFeatures are the features that depend on the top candidates of a ranking.
var referenceFeatures = [...]feature{sectionMentioned, pageMentioned, sectionLinked, pageLinked}

// updateMentionFeatures sets the referenceFeatures from the current top candidates, and replaces their contribution to
// each score, according to weights. r.Candidates must be sorted.
func (r *Ranking) updateMentionFeatures(weights []float64) {
	r.addReferenceScores(weights, -1)
	r.setLinkFeatures()
	r.setMentionFeatures()
	r.addReferenceScores(weights, 1)
}

// addReferenceScores adds factor times the dot product of the referenceFeatures and weights to each candidate's score.
func (r *Ranking) addReferenceScores(weights []float64, factor float64) {
	for i := range r.Candidates {
		c := &r.Candidates[i]
		for _, f := range referenceFeatures {
			c.score += factor * weights[f] * float64(c.Features[f])
		}
	}
}

// setMentionFeatures sets sectionMentioned and pageMentioned. r.Candidates must be sorted.
func (r *Ranking) setMentionFeatures() {
	referrersByName := map[string][]*Candidate{}
	for i := range min(len(r.Candidates), maxMentionCandidates) {
		c := &r.Candidates[i]
		for _, m := range c.listMentions() {
			referrers := referrersByName[m.name]
			if m.name != "" && (len(referrers) == 0 || referrers[len(referrers)-1] != c) {
				referrersByName[m.name] = append(referrers, c)
			}
		}
	}
	for i := range r.Candidates {
		c := &r.Candidates[i]
		var sectionVotes, pageVotes float32
		for _, referrer := range referrersByName[c.Source.getSectionName(c.section())] {
			sectionVotes += float32(referrer.Probability) * boolToFloat(referrer.sectionRef() != c.sectionRef())
		}
		for _, referrer := range referrersByName[c.Source.pageName] {
			pageVotes += float32(referrer.Probability) * boolToFloat(referrer.Source != c.Source)
		}
		c.Features[sectionMentioned] = log1p(sectionVotes / mentionVoteUnit)
		c.Features[pageMentioned] = log1p(pageVotes / mentionVoteUnit)
	}
}

func (l *passageList) getSectionName(section int) string {
	name, isCached := l.sectionNames[section]
	if !isCached && section > 0 {
		name = normalizeName(l.Document.Title(section))
		l.sectionNames[section] = name
	}
	return name
}
