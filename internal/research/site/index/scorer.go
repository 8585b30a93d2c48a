package index

import (
	"context"
	"encoding/binary"
	"math"
	"slices"

	"webagentd/internal/research/rank"
)

const (
	// synonymWeight is the weight of a related term, relative to the query's own term.
	synonymWeight = 0.6
	// pageScoreWeight is the weight of the whole-page score in a page's final score. The best section's score has the
	// remaining weight.
	pageScoreWeight = 0.2
	// maxSections is the section count above which a file is treated as corrupt.
	maxSections = 20_000_000
)

// A scorer accumulates one query's BM25 scores. It numbers the pages and the sections of all segments from 0.
type scorer struct {
	index *Index
	// unindexedSegment is the in-memory segment of pages that have no stored postings. It may be empty.
	unindexedSegment *segment
	unsearchedCount  int

	segments   []segmentRange
	pageStarts []int // each page's first section, followed by the number of sections

	sectionScores []float32
	// pageScores sums each term's best score in a page. maxSectionScores is the score of each page's best section.
	pageScores, maxSectionScores []float32
	maxScore                     float32 // the score of a section that fully matches every term
}

// A segmentRange is the half-open range of page indexes in one segment.
type segmentRange struct {
	id                 int // the segment's first page ID, which is its key in the table postings
	firstPage, endPage int
}

func (x *Index) newScorer(scanUnindexed bool) (*scorer, error) {
	s := &scorer{index: x, pageStarts: []int{0}}
	var firstPageID int
	var counts []byte
	const query = `SELECT first_page, counts FROM segments ORDER BY first_page`
	if err := x.forEachRow(query, nil, []any{&firstPageID, &counts}, func() { s.addSegment(firstPageID, counts) }); err != nil {
		return nil, err
	}
	_, lastID, err := x.readLastIDs()
	if err != nil {
		return nil, err
	}
	s.unindexedSegment = newSegment(len(s.pageStarts))
	if scanUnindexed {
		if err := x.fillSegment(s.unindexedSegment, lastID); err != nil {
			return nil, err
		}
	}
	if len(s.unindexedSegment.pages) > 0 {
		s.addSegment(s.unindexedSegment.firstPageID, s.unindexedSegment.encodeSectionCounts())
	}
	pageCount := len(s.pageStarts) - 1
	sectionCount := s.pageStarts[pageCount]
	if sectionCount > maxSections {
		return nil, ErrCorrupt
	}
	s.unsearchedCount = max(lastID-pageCount, 0)
	s.sectionScores = make([]float32, sectionCount)
	s.pageScores = make([]float32, pageCount)
	s.maxSectionScores = make([]float32, pageCount)
	return s, nil
}

func (s *scorer) addSegment(firstPageID int, sectionCounts []byte) {
	firstPage := len(s.pageStarts) - 1
	total := s.pageStarts[firstPage]
	for _, count := range decodeVarints(sectionCounts) {
		total += count
		s.pageStarts = append(s.pageStarts, total)
	}
	s.segments = append(s.segments, segmentRange{id: firstPageID, firstPage: firstPage, endPage: len(s.pageStarts) - 1})
}

// decodeVarints returns the unsigned varints in encoded, up to the first invalid one.
func decodeVarints(encoded []byte) []int {
	values := make([]int, 0, len(encoded))
	for {
		value, size := binary.Uvarint(encoded)
		if size <= 0 || value > math.MaxInt32 {
			return values
		}
		values = append(values, int(value))
		encoded = encoded[size:]
	}
}

// A weightedStem is a query term's own stem or one of its synonyms.
type weightedStem struct {
	postings *stemPostings
	idf      float32
}

// scoreTerms computes the scores of all sections and pages for queryTerms. It scores one segment at a time, so that the
// intermediate scores fit in the CPU cache.
func (s *scorer) scoreTerms(ctx context.Context, queryTerms []rank.IndexTerm) error {
	postings, err := s.readPostings(queryTerms)
	if err != nil {
		return err
	}
	stemsByTerm := make([][]weightedStem, len(queryTerms))
	for i, term := range queryTerms {
		stemsByTerm[i] = s.weightStems(term, postings)
		s.maxScore += float32(term.Weight) * stemsByTerm[i][0].idf
	}
	var current segmentScorer
	for _, segment := range s.segments {
		if err := ctx.Err(); err != nil {
			return err
		}
		current.reset(s, segment)
		for i, term := range queryTerms {
			current.addTerm(stemsByTerm[i], float32(term.Weight))
		}
	}
	return nil
}

// weightStems returns the stem of term followed by its synonyms, with their entries of postings. A synonym's IDF is
// capped at term's, so that a rare synonym cannot outscore an exact match.
func (s *scorer) weightStems(term rank.IndexTerm, postings map[string]*stemPostings) []weightedStem {
	idf := s.computeIDF(postings[term.Stem].sectionCount)
	stems := []weightedStem{{postings[term.Stem], idf}}
	for _, synonym := range term.Synonyms {
		synonymIDF := synonymWeight * min(idf, s.computeIDF(postings[synonym].sectionCount))
		stems = append(stems, weightedStem{postings[synonym], synonymIDF})
	}
	return stems
}

// stemPostings are one stem's encoded posting lists.
type stemPostings struct {
	lists        map[int][]byte // keyed by segmentRange.id
	sectionCount int
}

// readPostings returns the postings of each stem and synonym of queryTerms.
func (s *scorer) readPostings(queryTerms []rank.IndexTerm) (map[string]*stemPostings, error) {
	postings := map[string]*stemPostings{}
	var args []any
	for _, term := range queryTerms {
		for _, stem := range slices.Concat([]string{term.Stem}, term.Synonyms) {
			postings[stem] = &stemPostings{lists: map[int][]byte{}}
			args = append(args, stem)
			if list := s.unindexedSegment.byTerm[stem]; list != nil {
				postings[stem].lists[s.unindexedSegment.firstPageID] = list.encoded
				postings[stem].sectionCount = list.length
			}
		}
	}
	var firstPageID int
	var stem string
	var list []byte
	query := `SELECT segment, term, list FROM postings WHERE segment IN (SELECT first_page FROM segments) AND term IN ` +
		formatPlaceholders(len(args))
	err := s.index.forEachRow(query, args, []any{&firstPageID, &stem, &list}, func() {
		length, size := binary.Uvarint(list)
		// A writer may have added a segment since the search began.
		if p := postings[stem]; p != nil && firstPageID < s.unindexedSegment.firstPageID && size > 0 {
			p.lists[firstPageID] = list[size:]
			p.sectionCount += int(min(length, uint64(len(list))))
		}
	})
	return postings, err
}

// computeIDF returns BM25's inverse document frequency of a term that matchCount sections contain.
func (s *scorer) computeIDF(matchCount int) float32 {
	otherCount := max(len(s.sectionScores)-matchCount, 0)
	return float32(math.Log(1 + (float64(otherCount)+0.5)/(float64(matchCount)+0.5)))
}

func (s *scorer) getSectionScores(pageIndex int) []float32 {
	return s.sectionScores[s.pageStarts[pageIndex]:s.pageStarts[pageIndex+1]]
}

// collectCandidates returns the final score of each matching page, in the directory with key prefix if that is set.
func (s *scorer) collectCandidates(prefix string) (candidates []candidate, err error) {
	add := func(pageIndex int) {
		if pageIndex < 0 || pageIndex >= len(s.pageScores) || s.pageScores[pageIndex] == 0 {
			return
		}
		score := pageScoreWeight*s.pageScores[pageIndex] + (1-pageScoreWeight)*s.maxSectionScores[pageIndex]
		candidates = append(candidates, candidate{pageID: int32(pageIndex + 1), score: score / s.maxScore})
	}
	if prefix == "" {
		candidates = make([]candidate, 0, len(s.pageScores))
		for pageIndex := range s.pageScores {
			add(pageIndex)
		}
		return candidates, nil
	}
	var id int
	err = s.index.forEachRow(`SELECT id FROM pages WHERE `+prefixCondition, []any{prefix}, []any{&id}, func() { add(id - 1) })
	return candidates, err
}

func (s *scorer) readSectionSizes(pageID int) ([]int, error) {
	if offset := pageID - s.unindexedSegment.firstPageID; offset >= 0 {
		return decodeVarints(s.unindexedSegment.pages[offset].sizes), nil
	}
	var encoded []byte
	err := s.index.scanRow(`SELECT sizes FROM sections WHERE page = ?`, []any{pageID}, &encoded)
	return decodeVarints(encoded), err
}
