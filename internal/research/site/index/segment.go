package index

import (
	"cmp"
	"database/sql"
	"encoding/binary"
	"maps"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/text/document"
	"webagentd/internal/text/markdown"
	"webagentd/internal/text/terms"
)

const (
	// chunkBytes is the size at which a long section is split into chunks, which are then indexed as sections.
	chunkBytes = 1500

	// headingWeight, ancestorHeadingWeight and titleWeight are the BM25F field weights, relative to an occurrence in
	// the text.
	headingWeight         = 3
	ancestorHeadingWeight = 1
	titleWeight           = 1

	bm25K1              = 1.2
	bm25B               = 0.5
	averageSectionTerms = 80
	// linkPenalty is the weight reduction for a section that consists only of links, such as a table of contents.
	linkPenalty = 0.6

	// postingsPerTerm is the memory overhead of a new term, in units of one posting.
	postingsPerTerm = 12
)

// A segment is the in-memory inverted index of consecutive pages. Its sections are numbered from 0.
type segment struct {
	firstPageID  int
	pages        []pageSections
	sectionCount int
	postingCount int

	byWord, byTerm map[string]*postingList // nil for a stop word
	currentLists   []*postingList          // the posting lists of the terms in the current section
}

type pageSections struct {
	pageID, sectionCount int
	sizes                []byte // a varint for each section
}

// A postingList has two values for each section that contains its term: the varint delta from the previous such
// section, and a byte with the BM25F term weight.
type postingList struct {
	term                string
	encoded             []byte
	length, lastSection int
	// textCount and fieldWeight describe the term in the current section.
	textCount, fieldWeight float32
}

func newSegment(firstPageID int) *segment {
	return &segment{firstPageID: firstPageID, byWord: map[string]*postingList{}, byTerm: map[string]*postingList{}}
}

func (s *segment) nextPageID() int { return s.firstPageID + len(s.pages) }
func (s *segment) isFull() bool    { return s.postingCount >= maxSegmentPostings }

func (s *segment) addPage(p *page.Page) {
	d := document.Parse(p)
	record := pageSections{pageID: s.nextPageID(), sizes: []byte{}}
	titleLists := s.findLists(p.Title)
	headingLists := make([][]*postingList, len(d.Sections))
	for i, section := range d.Sections {
		end := len(d.Text)
		if i+1 < len(d.Sections) {
			end = d.Sections[i+1].Start
		}
		if i > 0 {
			headingLists[i] = s.findLists(d.Title(i))
		}
		for start := section.Start; start < end; {
			chunk := cutFirstChunk(d.Text[start:end])
			s.addField(titleLists, titleWeight)
			weight := float32(headingWeight)
			for ancestor := d.SectionAt(start); ancestor > 0; ancestor = d.Sections[ancestor].Parent {
				s.addField(headingLists[ancestor], weight)
				weight = ancestorHeadingWeight
			}
			s.addSection(chunk)
			record.sectionCount++
			record.sizes = binary.AppendUvarint(record.sizes, uint64(len(chunk)))
			start += len(chunk)
		}
	}
	s.pages = append(s.pages, record)
}

// cutFirstChunk returns a prefix of text of about chunkBytes that ends with a paragraph or a line, or all of a short text.
func cutFirstChunk(text string) string {
	if len(text) <= chunkBytes*3/2 {
		return text
	}
	if end := strings.LastIndex(text[:chunkBytes], "\n\n"); end > chunkBytes/2 {
		return text[:end+2]
	}
	if end := strings.IndexByte(text[chunkBytes:], '\n'); end >= 0 {
		return text[:chunkBytes+end+1]
	}
	return text
}

// findList returns the posting list of w's term, which it creates if necessary, or nil for a stop word.
func (s *segment) findList(w terms.Word) *postingList {
	list, isCached := s.byWord[w.Text]
	if isCached {
		return list
	}
	if folded := w.Normalize(); folded != "" && !terms.IsStopWord(folded) {
		term := w.Stem(folded)
		list = s.byTerm[term]
		if list == nil {
			list = &postingList{term: strings.Clone(term)}
			s.byTerm[list.term] = list
			s.postingCount += postingsPerTerm
		}
	}
	s.byWord[strings.Clone(w.Text)] = list // without the clone, the key would retain the page's text
	return list
}

func (s *segment) findLists(text string) (lists []*postingList) {
	terms.Scan(text, func(w terms.Word) {
		if list := s.findList(w); list != nil {
			lists = append(lists, list)
		}
	})
	return lists
}

// addCurrentList adds list to s.currentLists unless it is there.
func (s *segment) addCurrentList(list *postingList) {
	if list.textCount == 0 && list.fieldWeight == 0 {
		s.currentLists = append(s.currentLists, list)
	}
}

// addField records that the terms of lists occur in a heading or title of the current section, with weight.
func (s *segment) addField(lists []*postingList, weight float32) {
	for _, list := range lists {
		s.addCurrentList(list)
		list.fieldWeight = max(list.fieldWeight, weight)
	}
}

// addSection appends a posting for each term of text and of the fields that addField recorded.
func (s *segment) addSection(text string) {
	var termCount float32
	terms.Scan(text, func(w terms.Word) {
		if list := s.findList(w); list != nil {
			s.addCurrentList(list)
			list.textCount++
			termCount++
		}
	})
	lengthNorm := 1 - bm25B + bm25B*termCount/averageSectionTerms
	sectionWeight := 1 - linkPenalty*computeLinkDensity(text)
	for _, list := range s.currentLists {
		frequency := list.textCount/lengthNorm + list.fieldWeight
		weight := byte(1 + 254*sectionWeight*frequency/(frequency+bm25K1))
		list.encoded = append(binary.AppendUvarint(list.encoded, uint64(s.sectionCount-list.lastSection)), weight)
		list.length++
		list.lastSection = s.sectionCount
		list.textCount, list.fieldWeight = 0, 0
	}
	s.sectionCount++
	s.postingCount += len(s.currentLists)
	s.currentLists = s.currentLists[:0]
}

// computeLinkDensity returns the fraction of text's visible bytes that are link labels.
func computeLinkDensity(text string) float32 {
	labelBytes := 0
	visibleBytes := len(text)
	markdown.RemoveLinks(text, func(label, target string) bool {
		labelBytes += len(label)
		visibleBytes -= len(target) + len("[]()")
		return false
	})
	return min(float32(labelBytes)/float32(max(visibleBytes, 1)), 1)
}

// encodeSectionCounts returns a varint for each page of s: its number of sections.
func (s *segment) encodeSectionCounts() (counts []byte) {
	for _, p := range s.pages {
		counts = binary.AppendUvarint(counts, uint64(p.sectionCount))
	}
	return counts
}

func (s *segment) write(tx *sql.Tx) error {
	_, err := tx.Exec(`INSERT INTO segments VALUES (?, ?, ?)`, s.firstPageID, s.nextPageID()-1, s.encodeSectionCounts())
	if err != nil {
		return err
	}
	err = insertRows(tx, `REPLACE INTO sections VALUES`, s.pages, func(p pageSections) []any {
		return []any{p.pageID, p.sizes}
	})
	if err != nil {
		return err
	}
	// Inserting in key order appends to the B-tree.
	lists := slices.SortedFunc(maps.Values(s.byTerm), func(a, b *postingList) int { return cmp.Compare(a.term, b.term) })
	return insertRows(tx, `REPLACE INTO postings VALUES`, lists, func(list *postingList) []any {
		return []any{s.firstPageID, list.term, append(binary.AppendUvarint(nil, uint64(list.length)), list.encoded...)}
	})
}
