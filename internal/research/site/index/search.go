package index

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"webagentd/fetch/page"
	"webagentd/internal/research/rank"
)

const (
	// sectionsPerPage is the maximum length of Match.Sections, excluding ties.
	sectionsPerPage = 24
	// minSectionRatio is the fraction of its page's best section score below which a section is omitted.
	minSectionRatio = 0.25
	// maxCandidates bounds the pages whose metadata one search reads.
	maxCandidates = 2000
	// candidateBatchSize is the number of candidates whose metadata one SQL query reads. The first batch is also the
	// sample for newDirectoryWeight.
	candidateBatchSize = 40
)

// Query is the parameters of Index.Search.
type Query struct {
	Terms []rank.IndexTerm
	// Prefix, if set, restricts the search to the directory with this key.
	Prefix string
	Limit  int
	// GetWeight, if set, returns a factor of at most 1 for a page's score.
	GetWeight func(PageMeta) float64
	// ScanUnindexed also searches pages that have no postings, by reading them.
	ScanUnindexed bool
}

// Match is a page that matches a Query.
type Match struct {
	PageMeta
	Sections  []page.Span // the best sections, in page order
	ByteCount int         // the size of the page's Markdown
	// Score is the weighted fraction of the query that the page matches. It is comparable between indexes.
	Score float64
}

// Search returns up to q.Limit matches, best first, and the number of pages that were not searched because they have no
// postings yet.
func (x *Index) Search(ctx context.Context, q Query) (matches []Match, unsearchedCount int, err error) {
	s, err := x.newScorer(q.ScanUnindexed)
	if err != nil {
		return nil, 0, err
	}
	if err := s.scoreTerms(ctx, q.Terms); err != nil {
		return nil, 0, err
	}
	candidates, err := s.collectCandidates(q.Prefix)
	if err != nil {
		return nil, 0, err
	}
	if matches, err = x.selectMatches(candidates, q); err != nil {
		return nil, 0, err
	}
	for i := range matches {
		if err := s.selectSections(&matches[i]); err != nil {
			return nil, 0, err
		}
	}
	return matches, s.unsearchedCount, nil
}

type candidate struct {
	pageID int32
	score  float32
}

// candidateHeap is a max-heap by score, and then by the lowest page ID.
type candidateHeap []candidate

func (h candidateHeap) Len() int      { return len(h) }
func (h candidateHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h candidateHeap) Less(i, j int) bool {
	return h[i].score > h[j].score || h[i].score == h[j].score && h[i].pageID < h[j].pageID
}
func (h *candidateHeap) Push(c any) { *h = append(*h, c.(candidate)) }
func (h *candidateHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// selectMatches returns the q.Limit best of candidates after q.GetWeight and the directory weight are applied. It reads
// their metadata in descending order of score, and stops when no remaining candidate can qualify.
func (x *Index) selectMatches(candidates candidateHeap, q Query) (matches []Match, err error) {
	heap.Init(&candidates)
	var getDirectoryWeight func(PageMeta) float64
	for readCount := 0; readCount < maxCandidates && len(candidates) > 0; readCount += candidateBatchSize {
		if len(matches) >= q.Limit && (q.Limit == 0 || float64(candidates[0].score) <= matches[q.Limit-1].Score) {
			break
		}
		batch, err := x.popMatches(&candidates)
		if err != nil {
			return nil, err
		}
		if getDirectoryWeight == nil {
			getDirectoryWeight = newDirectoryWeight(batch, q.Terms)
		}
		for _, match := range batch {
			match.Score *= getDirectoryWeight(match.PageMeta)
			if q.GetWeight != nil {
				match.Score *= q.GetWeight(match.PageMeta)
			}
			matches = append(matches, match)
		}
		slices.SortStableFunc(matches, func(a, b Match) int { return cmp.Compare(b.Score, a.Score) })
		matches = matches[:min(len(matches), q.Limit)]
	}
	return matches, nil
}

// popMatches pops up to candidateBatchSize of candidates, and returns those whose page is not deleted, in order and
// with their metadata.
func (x *Index) popMatches(candidates *candidateHeap) (matches []Match, err error) {
	var batch []candidate
	var pageIDs []any
	for range min(len(*candidates), candidateBatchSize) {
		next := heap.Pop(candidates).(candidate)
		batch = append(batch, next)
		pageIDs = append(pageIDs, next.pageID)
	}
	metaByID := map[int]PageMeta{}
	clause := `WHERE NOT deleted AND id IN ` + formatPlaceholders(len(pageIDs))
	err = x.visitMeta(clause, pageIDs, func(meta PageMeta) { metaByID[meta.id] = meta })
	for _, c := range batch {
		if meta, found := metaByID[int(c.pageID)]; found {
			matches = append(matches, Match{PageMeta: meta, Score: float64(c.score)})
		}
	}
	return matches, err
}

// selectSections sets match.Sections and match.ByteCount.
func (s *scorer) selectSections(match *Match) error {
	sizes, err := s.readSectionSizes(match.id)
	if err != nil {
		return err
	}
	scores := s.getSectionScores(match.id - 1)
	if len(sizes) != len(scores) {
		return ErrCorrupt
	}
	sorted := slices.Sorted(slices.Values(scores))
	threshold := max(sorted[max(len(sorted)-sectionsPerPage, 0)], minSectionRatio*sorted[len(sorted)-1])
	for i, size := range sizes {
		if scores[i] >= threshold && len(match.Sections) < 2*sectionsPerPage {
			match.Sections = append(match.Sections, page.Span{Start: match.ByteCount, End: match.ByteCount + size})
		}
		match.ByteCount += size
	}
	return nil
}

// ReadMatch reads the current page for match, which may be from a file that x has replaced. It updates match if the
// page has changed, and returns nil if the page was deleted.
func (x *Index) ReadMatch(match *Match) (*page.Page, error) {
	meta, err := x.FindPage(match.Key)
	if err != nil || meta == nil {
		return nil, err
	}
	p, err := x.ReadPage(meta)
	if err != nil {
		return nil, err
	}
	if meta.TextHash != match.TextHash || len(p.Content) != match.ByteCount {
		match.Sections = nil
	}
	match.PageMeta = *meta
	return p, nil
}
