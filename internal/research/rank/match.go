package rank

import (
	"math"
	"net/url"
	"path"
	"strings"
	"sync"

	"webagentd/internal/base/cpu"
	"webagentd/internal/research/model"
	"webagentd/internal/text/document"
	"webagentd/internal/text/terms"
)

// A MatchedDocument is a document's passages with the occurrences of a query's terms in them.
type MatchedDocument struct {
	*passageList
	// SearchRank is the document's index in the search results that listed it.
	SearchRank int
	// PriorOdds multiplies the odds of the document's passages, for its origin, genre and version. The default is 1.
	PriorOdds float64
	// IsRequired makes Select include the document's best passage even if others are better.
	IsRequired bool

	query         Query
	terms         []queryTerm
	isEnumeration bool             // IsEnumerationQuery of query.Text
	hintMatch     *MatchedDocument // the same passages matched with query.Hints, or nil

	// The postings and the flags below are indexed by term.
	stemPostings      []postingList
	synonymPostings   []postingList
	exactFormPostings []postingList // the postings of the unstemmed words
	inTitle           []bool
	inSiteName        []bool

	titleWordCount   int
	siteNameMatch    float32 // the feature inSiteName, which depends on the other documents of a ranking
	pairs            []termPair
	windows          []termWindow
	answerTypeCounts []uint8                  // the number of the question's answer types in each passage
	similarities     map[int]model.Similarity // the Scorer's cached results, keyed by passage index
}

// A passageList is the part of a MatchedDocument that does not depend on the query.
type passageList struct {
	Document *document.Document

	passages     []document.Passage
	attributes   []passageAttributes
	wordCounts   []int         // the number of words in each passage
	sectionSizes []sectionSize // indexed by section
	thread       thread
	pageName     string // normalizeName of the page's title

	// sectionNames and normalizedHeadings are caches, keyed by section index.
	sectionNames       map[int]string
	normalizedHeadings map[int]string

	mentions map[int][]mention // the cache of listMentions, keyed by passage index
}

type sectionSize struct {
	headingWords, bodyWords int // word counts, excluding subsections
}

// A postingList contains the occurrences of a term, in page order.
type postingList struct {
	bodyPostings    []posting // each posting's index is a passage index
	headingPostings []posting // each posting's index is a section index
}

// computeFrequency returns the number of passages and headings that contain the term, weighted by strength and rounded up.
func (l postingList) computeFrequency() int {
	sum := 0.0
	for _, postings := range [...][]posting{l.bodyPostings, l.headingPostings} {
		for _, p := range postings {
			sum += float64(p.strength)
		}
	}
	return int(math.Ceil(sum))
}

type posting struct {
	index    int32 // the index of a passage or a section
	count    float32
	strength float32 // 1, or less if only a spelling variant occurs
}

// Match finds query's terms in d. limit is the most characters that will be selected from d: a sentence or a code
// block that could not be shown whole within it is split.
func Match(query Query, d *document.Document, limit int) *MatchedDocument {
	defer cpu.Acquire(len(d.Text))()
	list := &passageList{
		Document: d, passages: d.Passages(limit), pageName: normalizeName(d.PageTitle),
		sectionNames: map[int]string{}, normalizedHeadings: map[int]string{}, mentions: map[int][]mention{},
	}
	list.attributes = list.computeAttributes()
	list.thread = list.parseThread()

	matchers := acquireMatchers(query)
	defer matcherPool.Put(matchers)
	scanners := []*passageScanner{list.newScanner(query, matchers.text)}
	m := scanners[0].MatchedDocument
	if len(query.Hints) > 0 {
		scanners = append(scanners, list.newScanner(Query{Text: query.HintText()}, matchers.hints))
		m.hintMatch = scanners[1].MatchedDocument
	}
	list.scanPassages(scanners)
	list.scanHeadings(scanners)
	for _, s := range scanners {
		s.scanTitleAndURL(s.matcher)
		s.countAnswerTypes(s.matcher.answerTypes)
		for t, term := range s.terms {
			if term.isSymbol {
				s.scanSymbol(t)
			}
		}
	}
	return m
}

// queryMatchers are the matchers for a query's text and for its hints.
type queryMatchers struct {
	queryText, hintText string
	text, hints         *termMatcher
}

// matcherPool contains recently used *queryMatchers, so that the documents of one query share the cached word matches.
var matcherPool sync.Pool

// acquireMatchers returns the matchers for query, which the caller owns until it returns them to matcherPool.
func acquireMatchers(query Query) *queryMatchers {
	hintText := query.HintText()
	if m, ok := matcherPool.Get().(*queryMatchers); ok && m.queryText == query.Text && m.hintText == hintText {
		return m
	}
	return &queryMatchers{query.Text, hintText, newPassageMatcher(query.Text), newPassageMatcher(hintText)}
}

// newPassageMatcher returns newTermMatcher of query, with the synonyms and the query attributes that only Match uses.
func newPassageMatcher(query string) *termMatcher {
	matcher := newTermMatcher(query)
	matcher.addSynonyms()
	matcher.answerTypes = findAnswerTypes(query)
	matcher.isEnumeration = IsEnumerationQuery(query)
	return matcher
}

// newScanner returns a scanner for matcher, which has the terms of query.Text, with an empty MatchedDocument.
func (l *passageList) newScanner(query Query, matcher *termMatcher) *passageScanner {
	termCount := len(matcher.terms)
	return &passageScanner{matcher: matcher, MatchedDocument: &MatchedDocument{
		passageList: l, PriorOdds: 1, query: query, terms: matcher.terms, isEnumeration: matcher.isEnumeration,
		stemPostings:      make([]postingList, termCount),
		synonymPostings:   make([]postingList, termCount),
		exactFormPostings: make([]postingList, termCount),
		inTitle:           make([]bool, termCount),
		inSiteName:        make([]bool, termCount),
		answerTypeCounts:  make([]uint8, len(l.passages)),
		similarities:      map[int]model.Similarity{},
	}}
}

// scanPassages tokenizes each passage once for all scanners, and sets l.wordCounts and the sections' bodyWords.
func (l *passageList) scanPassages(scanners []*passageScanner) {
	l.wordCounts = make([]int, len(l.passages))
	l.sectionSizes = make([]sectionSize, len(l.Document.Sections))
	for i, p := range l.passages {
		for _, s := range scanners {
			s.startPassage(i)
		}
		wordCount := 0
		terms.Scan(l.Document.Text[p.Start:p.End], func(w terms.Word) {
			wordCount = max(wordCount, w.Position+1)
			for _, s := range scanners {
				if s.matcher.mayMatch(w) {
					s.addWord(w)
				}
			}
		})
		l.wordCounts[i] = wordCount
		l.sectionSizes[p.SectionIndex].bodyWords += wordCount
	}
}

// scanHeadings tokenizes each heading once for all scanners, and sets the sections' headingWords.
func (l *passageList) scanHeadings(scanners []*passageScanner) {
	for i, section := range l.Document.Sections {
		terms.Scan(l.Document.Text[section.Start:section.BodyStart], func(w terms.Word) {
			l.sectionSizes[i].headingWords = max(l.sectionSizes[i].headingWords, w.Position+1)
			for _, s := range scanners {
				s.addHeadingMatch(i, s.matcher.matchWord(w))
			}
		})
	}
}

func (m *MatchedDocument) addHeadingMatch(section int, match wordMatch) {
	for _, t := range match.synonymOf {
		addPosting(&m.synonymPostings[t].headingPostings, section, 1)
	}
	if match.strength > 0 {
		addPosting(&m.stemPostings[match.term].headingPostings, section, match.strength)
	}
	if match.isExactForm {
		addPosting(&m.exactFormPostings[match.term].headingPostings, section, 1)
	}
}

func (m *MatchedDocument) countAnswerTypes(expectedTypes []answerType) {
	for _, expected := range expectedTypes {
		for i, p := range m.passages {
			m.answerTypeCounts[i] += uint8(boolToFloat(expected.occursIn(m.Document.Text[p.Start:p.End])))
		}
	}
}

func (m *MatchedDocument) scanSymbol(t int) {
	d := m.Document
	symbol := m.terms[t].stem
	for i, p := range m.passages {
		if strings.Contains(d.Text[p.Start:p.End], symbol) {
			addPosting(&m.stemPostings[t].bodyPostings, i, 1)
		}
	}
	for i, s := range d.Sections {
		if strings.Contains(d.Text[s.Start:s.BodyStart], symbol) {
			addPosting(&m.stemPostings[t].headingPostings, i, 1)
		}
	}
}

// scanTitleAndURL sets m.inTitle and m.inSiteName for the terms of matcher. The URL's host and directories often
// contain the product name when the page's text does not.
func (m *MatchedDocument) scanTitleAndURL(matcher *termMatcher) {
	terms.Scan(m.Document.PageTitle, func(w terms.Word) {
		m.titleWordCount = max(m.titleWordCount, w.Position+1)
		if match := matcher.matchWord(w); match.strength > 0 {
			m.inTitle[match.term] = true
		}
	})
	u, err := url.Parse(m.Document.URL)
	if err != nil {
		return
	}
	hostWithoutSuffix := strings.TrimSuffix(u.Hostname(), path.Ext(u.Hostname()))
	terms.Scan(hostWithoutSuffix+path.Dir(strings.TrimSuffix(u.Path, "/")), func(w terms.Word) {
		if match := matcher.matchWord(w); match.strength >= variantStrength {
			m.inSiteName[match.term] = true
		}
	})
}

// addPosting records one occurrence at index, which must not be below that of the last posting.
func addPosting(postings *[]posting, index int, strength float64) {
	if count := len(*postings); count > 0 && (*postings)[count-1].index == int32(index) {
		last := &(*postings)[count-1]
		last.count += float32(strength)
		last.strength = max(last.strength, float32(strength))
		return
	}
	*postings = append(*postings, posting{int32(index), float32(strength), float32(strength)})
}

func (l *passageList) getNormalizedHeading(section int) string {
	heading, isCached := l.normalizedHeadings[section]
	if !isCached && section > 0 {
		heading = normalizeText(l.Document.Title(section))
		l.normalizedHeadings[section] = heading
	}
	return heading
}
