package index

import (
	"encoding/binary"
	"math"

	"webagentd/internal/base/sliceutil"
)

// A segmentScorer adds query terms to a scorer's scores for one segment. It numbers the segment's pages and sections
// from 0, and reuses its buffers for the next segment.
type segmentScorer struct {
	segmentID int
	// sectionScores, pageScores and maxSectionScores are the segment's ranges of the scorer's slices.
	sectionScores, pageScores, maxSectionScores []float32

	sectionPages []int32 // the page index of each section
	// termScores and termPageScores are the current term's scores, by section and by page.
	termScores, termPageScores []float32
}

// reset selects segment, which is an element of parent.segments.
func (s *segmentScorer) reset(parent *scorer, segment segmentRange) {
	pageStarts := parent.pageStarts[segment.firstPage : segment.endPage+1]
	s.segmentID = segment.id
	s.sectionScores = parent.sectionScores[pageStarts[0]:pageStarts[len(pageStarts)-1]]
	s.pageScores = parent.pageScores[segment.firstPage:segment.endPage]
	s.maxSectionScores = parent.maxSectionScores[segment.firstPage:segment.endPage]
	s.termScores = sliceutil.Resize(s.termScores, len(s.sectionScores))
	s.termPageScores = sliceutil.Resize(s.termPageScores, len(s.pageScores))
	s.sectionPages = sliceutil.Resize(s.sectionPages, len(s.sectionScores))
	for pageIndex := range s.pageScores {
		pageSections := s.sectionPages[pageStarts[pageIndex]-pageStarts[0] : pageStarts[pageIndex+1]-pageStarts[0]]
		for i := range pageSections {
			pageSections[i] = int32(pageIndex)
		}
	}
}

// addTerm adds weight times the score of the best of stems to each section's score and each page's score.
func (s *segmentScorer) addTerm(stems []weightedStem, weight float32) {
	clear(s.termScores)
	clear(s.termPageScores)
	for _, stem := range stems {
		s.addPostings(stem.postings.lists[s.segmentID], weight*stem.idf/math.MaxUint8)
	}
	for pageIndex, score := range s.termPageScores {
		s.pageScores[pageIndex] += score
	}
}

// addPostings raises the current term's score, in each section of the encoded list, to the posting's weight times
// scale. It stops at the first invalid posting.
func (s *segmentScorer) addPostings(list []byte, scale float32) {
	for section := uint64(0); ; {
		distance, size := binary.Uvarint(list)
		section += distance
		if size <= 0 || size >= len(list) || section >= uint64(len(s.termScores)) {
			return
		}
		score := scale * float32(list[size])
		list = list[size+1:]
		if score <= s.termScores[section] {
			continue
		}
		s.sectionScores[section] += score - s.termScores[section]
		s.termScores[section] = score
		pageIndex := s.sectionPages[section]
		s.termPageScores[pageIndex] = max(s.termPageScores[pageIndex], score)
		s.maxSectionScores[pageIndex] = max(s.maxSectionScores[pageIndex], s.sectionScores[section])
	}
}
