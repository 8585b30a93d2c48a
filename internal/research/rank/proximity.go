package rank

import (
	"math/bits"
	"slices"

	"webagentd/internal/text/terms"
)

// A termPair is two terms that occur close together in a passage.
type termPair struct {
	passage               int32
	firstTerm, secondTerm uint8
	kind                  feature // proximityPair, phrasePair or longPhrase, in ascending order of strength
}

// A termWindow is the terms within windowWords words of each other in a passage.
type termWindow struct {
	passage int32
	terms   termSet
}

// A termSet is a bit set of term indexes.
type termSet uint64

func (s termSet) all(yield func(int) bool) {
	for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
		s &= s - 1
	}
}

func (s termSet) size() int { return bits.OnesCount64(uint64(s)) }

const (
	maxPairDistance = 5 // the maximum word distance of a termPair
	windowWords     = 15
)

// A passageScanner records the postings, pairs and largest window of each passage in a MatchedDocument.
type passageScanner struct {
	*MatchedDocument
	matcher *termMatcher

	passage       int
	firstPair     int // the index in pairs of the passage's first pair
	previousTerm  int // -1 before the passage's first term
	phraseLength  int
	window        termSet
	lastPositions [maxTerms]int // each term's last word index; valid for the terms in window
}

// startPassage resets s for passage i.
func (s *passageScanner) startPassage(i int) {
	s.passage = i
	s.firstPair = len(s.pairs)
	s.previousTerm = -1
	s.window = 0
}

// addWord records w, the next word of the current passage.
func (s *passageScanner) addWord(w terms.Word) {
	match := s.matcher.matchWord(w)
	for _, t := range match.synonymOf {
		addPosting(&s.synonymPostings[t].bodyPostings, s.passage, 1)
	}
	if match.strength == 0 {
		return
	}
	addPosting(&s.stemPostings[match.term].bodyPostings, s.passage, match.strength)
	if match.isExactForm {
		addPosting(&s.exactFormPostings[match.term].bodyPostings, s.passage, 1)
	}
	if s.terms[match.term].isWord() {
		s.addProximity(match.term, w.Position)
	}
}

// addProximity records the pair and the window that end with term t at the word index position.
func (s *passageScanner) addProximity(t, position int) {
	pair := termPair{int32(s.passage), uint8(s.previousTerm), uint8(t), proximityPair}
	switch distance := position - s.lastPositions[max(s.previousTerm, 0)]; {
	case s.previousTerm < 0 || s.previousTerm == t || distance > maxPairDistance:
		s.phraseLength = 1
	case s.matcher.hasPair(s.previousTerm, t, distance):
		s.phraseLength++
		pair.kind = s.matcher.classifyPhrase(s.phraseLength)
		s.addPair(s.firstPair, pair)
	default:
		s.phraseLength = 1
		s.addPair(s.firstPair, pair)
	}
	s.previousTerm = t
	s.lastPositions[t] = position
	s.window |= 1 << t
	for otherTerm := range s.window.all {
		if position-s.lastPositions[otherTerm] > windowWords {
			s.window &^= 1 << otherTerm
		}
	}
	s.addWindow(termWindow{int32(s.passage), s.window})
}

// addPair appends pair to m.pairs, or raises the kind of an existing pair of the same terms at index first or later.
func (m *MatchedDocument) addPair(first int, pair termPair) {
	for i := first; i < len(m.pairs); i++ {
		existingPair := &m.pairs[i]
		if existingPair.firstTerm == pair.firstTerm && existingPair.secondTerm == pair.secondTerm ||
			existingPair.firstTerm == pair.secondTerm && existingPair.secondTerm == pair.firstTerm {
			existingPair.kind = max(existingPair.kind, pair.kind)
			return
		}
	}
	m.pairs = append(m.pairs, pair)
}

// addWindow records window if it has more terms than the previous window of its passage.
func (m *MatchedDocument) addWindow(window termWindow) {
	last := len(m.windows) - 1
	if last < 0 || m.windows[last].passage != window.passage {
		m.windows = append(m.windows, window)
	} else if window.terms.size() > m.windows[last].terms.size() {
		m.windows[last] = window
	}
}

// classifyPhrase returns the kind of the pair that ends a run of length terms at the query's distances.
func (q *termMatcher) classifyPhrase(length int) feature {
	if length >= 3 && length*3 >= q.wordCount*2 || length >= 6 {
		return longPhrase
	}
	return phrasePair
}

// hasPair reports whether the query has the term second at distance words after the term first.
func (q *termMatcher) hasPair(first, second, distance int) bool {
	return slices.ContainsFunc(q.terms[first].positions, func(position int) bool {
		return slices.Contains(q.terms[second].positions, position+distance)
	})
}
