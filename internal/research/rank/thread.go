package rank

import (
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/textutil"
	"webagentd/internal/text/document"
)

// These constants raise the probability of a thread's answers to at least a fraction of that of its best passage, and
// cap that of its opening post. A query matches the opening post best, while the answer may repeat none of its words.
const (
	acceptedAnswerBoost    = 1.0
	replyBoost             = 0.5
	boostDecay             = 0.6 // factor for each further passage of a post
	maxQuestionPostRatio   = 0.5 // caps an opening post at this fraction of the best other passage's probability
	boostedReplyCount      = 2
	maxBoostedPassages     = 5 // the number of boosted passages per post
	maxStandalonePostBytes = 1500
)

// A thread describes a document's posts. It is zero for other documents.
type thread struct {
	questionEnd       int // the byte offset at which the opening post ends
	hasAcceptedAnswer bool
	boosts            map[int]float64 // maps a passage index to its fraction of the best passage's probability
}

func (l *passageList) parseThread() thread {
	d := l.Document
	var posts []document.Section
	for _, s := range d.Sections[1:] {
		if s.Level < document.TermLevel && (len(posts) == 0 || s.Level <= posts[0].Level) {
			posts = append(posts, s)
		}
	}
	if d.Genre != page.Thread || len(posts) < 2 {
		if d.Genre == page.Thread && len(posts) == 1 || isStandaloneQuestion(d) {
			return thread{questionEnd: len(d.Text)}
		}
		return thread{}
	}
	t := thread{questionEnd: posts[1].Start, boosts: map[int]float64{}}
	for replyIndex, post := range posts[1:] {
		boost := replyBoost
		if slices.Contains(d.AcceptedOffsets, post.Start) {
			boost = acceptedAnswerBoost
			t.hasAcceptedAnswer = true
		} else if replyIndex >= boostedReplyCount {
			continue
		}
		first, end := l.findPassageRange(post)
		for i := first; i < min(first+maxBoostedPassages, end); i++ {
			t.boosts[i] = boost
			boost *= boostDecay
		}
	}
	return t
}

// findPassageRange returns the half-open range of the passages in section and its subsections.
func (l *passageList) findPassageRange(section document.Section) (first, end int) {
	compareStart := func(p document.Passage, offset int) int { return p.Start - offset }
	first, _ = slices.BinarySearchFunc(l.passages, section.Start, compareStart)
	end, _ = slices.BinarySearchFunc(l.passages, section.End, compareStart)
	return first, end
}

var helpRequestPattern = textutil.LazyRegexp(`(?i)\b(?:any (?:ideas?|help|suggestions?|advice)|` +
	`(?:does|has|can) (?:any|some)(?:one|body)|please help|thanks in advance)\b`)

// isStandaloneQuestion reports whether d, whose posts are not marked, is a question without replies.
func isStandaloneQuestion(d *document.Document) bool {
	return len(d.Text) <= maxStandalonePostBytes && d.Genre != page.Documentation &&
		(d.Genre == page.Thread && strings.Contains(d.Text, "?") || helpRequestPattern().MatchString(d.Text))
}

func (l *passageList) endsWithQuestionMark(i int) bool {
	p := l.passages[i]
	return p.Kind == document.Prose && strings.HasSuffix(strings.TrimRight(l.Document.Text[p.Start:p.End], "* \r"), "?")
}

func (c *Candidate) isInQuestionPost() bool {
	return c.Source.passages[c.passage].Start < c.Source.thread.questionEnd
}

// boostAnswers moves probability from the opening posts of threads to their answers, and reports whether any document
// is a thread. The candidates must be sorted.
func (r *Ranking) boostAnswers() bool {
	questionCap := 1.0
	isAnswer := func(c Candidate) bool { return !c.isInQuestionPost() && c.matchesQuery() }
	if i := slices.IndexFunc(r.Candidates, isAnswer); i >= 0 {
		questionCap = r.Candidates[i].Probability * maxQuestionPostRatio
	}
	maxProbabilities := map[*MatchedDocument]float64{}
	for i := range r.Candidates {
		c := &r.Candidates[i]
		t := c.Source.thread
		if t.questionEnd == 0 {
			continue
		}
		uncappedProbability := c.Probability
		if c.isInQuestionPost() {
			c.Probability = min(c.Probability, questionCap)
		}
		if t.hasAcceptedAnswer {
			maxProbabilities[c.Source] = max(maxProbabilities[c.Source], uncappedProbability)
		} else {
			maxProbabilities[c.Source] = max(maxProbabilities[c.Source], c.Probability)
		}
		c.Probability = max(c.Probability, maxProbabilities[c.Source]*t.boosts[c.passage])
	}
	return len(maxProbabilities) > 0
}
