package rank

import (
	"math"
	"slices"
)

// The weights of a term's occurrences in contextMatch. An occurrence in the passage itself has weight 1.
const (
	headingBoost  = 1.5
	titleBoost    = 0.3
	neighborBoost = 0.3
	sectionBoost  = 0.25
	synonymBoost  = 0.7
)

const (
	ancestorDecay       = 0.5 // factor for each heading level
	lengthNormalization = 0.3 // the parameter b of BM25
	typicalPassageWords = 45
	// A section's density is about 0.5 with one matching passage per halfDensityWords words, and a page's with one per
	// halfDensityPassages passages.
	halfDensityWords    = 500
	halfDensityPassages = 30
)

// A termDistribution is the occurrences of one term in a document, as dense vectors.
type termDistribution struct {
	frequency, strength, synonym             []float32 // indexed by passage
	heading, ancestorHeading, synonymHeading []float32 // indexed by section
	sectionDensity                           []float32 // indexed by section
	title, pageDensity                       float32
}

// computeFeatures returns the features of every passage. weights are the terms' weights in all documents.
func (m *MatchedDocument) computeFeatures(weights []float64) []Features {
	features := make([]Features, len(m.passages))
	localWeights := m.computeLocalWeights()
	fractions := normalizeSum(slices.Clone(weights))
	distribution := m.newTermDistribution()
	for t, weight := range weights {
		if localWeights[t] == 0 && !m.inTitle[t] && !m.inSiteName[t] {
			continue
		}
		m.fillDistribution(t, distribution)
		m.addTermFeatures(features, distribution, termWeight{
			globalWeight: float32(weight), localWeight: float32(localWeights[t]), fraction: float32(fractions[t]),
			isName: m.terms[t].isName, isInSiteName: m.inSiteName[t],
		})
		if body := m.stemPostings[t].bodyPostings; len(body) > 0 {
			features[body[0].index][firstOccurrence] += float32(localWeights[t]) * body[0].strength
		}
	}
	for _, pair := range m.pairs {
		features[pair.passage][pair.kind] += float32(weights[pair.firstTerm]+weights[pair.secondTerm]) / 2
	}
	for _, window := range m.windows {
		for t := range window.terms.all {
			features[window.passage][windowCoverage] += float32(fractions[t])
		}
	}
	m.addExactFormFeatures(features)
	m.addContextFeatures(features, weights)
	m.addAttributeFeatures(features)
	return features
}

func (m *MatchedDocument) newTermDistribution() *termDistribution {
	byPassage := func() []float32 { return make([]float32, len(m.passages)) }
	bySection := func() []float32 { return make([]float32, len(m.sectionSizes)) }
	return &termDistribution{
		frequency: byPassage(), strength: byPassage(), synonym: byPassage(),
		heading: bySection(), ancestorHeading: bySection(), synonymHeading: bySection(), sectionDensity: bySection(),
	}
}

// fillDistribution overwrites d with the distribution of term t.
func (m *MatchedDocument) fillDistribution(t int, d *termDistribution) {
	for _, vector := range [...][]float32{d.frequency, d.strength, d.synonym, d.heading, d.synonymHeading, d.sectionDensity} {
		clear(vector)
	}
	for _, p := range m.stemPostings[t].bodyPostings {
		relativeLength := max(float32(m.wordCounts[p.index])/typicalPassageWords, 0.5)
		d.frequency[p.index] = p.count / (1 - lengthNormalization + lengthNormalization*relativeLength)
		d.strength[p.index] = p.strength
		d.sectionDensity[m.passages[p.index].SectionIndex]++
	}
	for _, p := range m.stemPostings[t].headingPostings {
		d.heading[p.index] = p.strength
	}
	synonymWeight := m.computeSynonymWeight(t)
	for _, p := range m.synonymPostings[t].bodyPostings {
		d.synonym[p.index] = synonymWeight
	}
	for _, p := range m.synonymPostings[t].headingPostings {
		d.synonymHeading[p.index] = synonymWeight
	}
	for i, section := range m.Document.Sections {
		inherited := max(d.heading[section.Parent], d.ancestorHeading[section.Parent]*ancestorDecay)
		d.ancestorHeading[i] = boolToFloat(i > 0) * inherited
		d.sectionDensity[i] /= d.sectionDensity[i] + 0.2 + float32(m.sectionSizes[i].bodyWords)/halfDensityWords
	}
	frequency := float32(m.stemPostings[t].computeFrequency())
	d.title = boolToFloat(m.inTitle[t])
	d.pageDensity = frequency / (frequency + 1 + float32(len(m.passages))/halfDensityPassages)
}

type termWeight struct {
	globalWeight, localWeight float32
	fraction                  float32 // global divided by the sum over all terms
	isName                    bool
	isInSiteName              bool
}

// addTermFeatures adds one term, with distribution d and weight w, to the features of every passage.
func (m *MatchedDocument) addTermFeatures(features []Features, d *termDistribution, w termWeight) {
	siteName := boolToFloat(w.isInSiteName)
	for i, p := range m.passages {
		f := &features[i]
		body := d.strength[i]
		heading := d.heading[p.SectionIndex]
		ancestor := d.ancestorHeading[p.SectionIndex]
		synonym := d.synonym[i] * (1 - body)
		synonymHeading := d.synonymHeading[p.SectionIndex] * (1 - heading)
		var neighbors float32
		for _, neighbor := range [...]int{i - 1, i + 1} {
			if neighbor >= 0 && neighbor < len(features) && m.passages[neighbor].SectionIndex == p.SectionIndex {
				neighbors += d.strength[neighbor]
			}
		}
		frequency := d.frequency[i] + headingBoost*(heading+ancestorDecay*ancestor) + titleBoost*d.title +
			neighborBoost*neighbors + sectionBoost*d.sectionDensity[p.SectionIndex] + synonymBoost*(synonym+synonymHeading)
		f[contextMatch] += w.globalWeight * frequency / (frequency + 1)
		f[contextMatchLocal] += w.localWeight * frequency / (frequency + 1)
		f[inPassage] += w.globalWeight * body
		f[inPassageLocal] += w.localWeight * body
		f[repeatedInPassage] += w.globalWeight * max(d.frequency[i]-1, 0) / (d.frequency[i] + 1)
		f[inHeading] += w.globalWeight * heading
		f[inHeadingLocal] += w.localWeight * heading
		f[inAncestorHeading] += w.globalWeight * ancestor
		f[inTitle] += w.globalWeight * d.title
		f[inSection] += w.globalWeight * d.sectionDensity[p.SectionIndex]
		f[inPage] += w.globalWeight * d.pageDensity
		f[synonymInPassage] += w.globalWeight * synonym
		f[synonymInHeading] += w.globalWeight * synonymHeading
		if w.isName {
			f[nameInPassage] += w.globalWeight * body
			f[nameInHeading] += w.globalWeight * max(heading, ancestor, d.title)
		}
		strength := max(body, heading, min(2*ancestor, 1), d.title, siteName, synonym/2, synonymHeading/2)
		f[coverage] += w.fraction * strength
		f[neighborCoverage] += w.fraction * max(strength, min(neighbors, 1))
	}
}

// addExactFormFeatures sets exactFormCoverage and exactFormInPassage in features. They distinguish words with one stem,
// such as "listing" and "list".
func (m *MatchedDocument) addExactFormFeatures(features []Features) {
	var words []int
	for t, term := range m.terms {
		if term.isWord() {
			words = append(words, t)
		}
	}
	fraction := 1 / float32(max(len(words), 1))
	inBody := make([]bool, len(features))
	inPath := make([]bool, len(m.sectionSizes))
	for _, t := range words {
		clear(inBody)
		clear(inPath)
		for _, p := range m.exactFormPostings[t].bodyPostings {
			inBody[p.index] = true
		}
		for _, p := range m.exactFormPostings[t].headingPostings {
			inPath[p.index] = true
		}
		for i, section := range m.Document.Sections {
			inPath[i] = inPath[i] || inPath[section.Parent] || m.inTitle[t]
		}
		for i, p := range m.passages {
			inIntroduction := p.ContextIndex >= 0 && inBody[p.ContextIndex]
			features[i][exactFormCoverage] += fraction * boolToFloat(inBody[i] || inIntroduction || inPath[p.SectionIndex])
			features[i][exactFormInPassage] += fraction * boolToFloat(inBody[i])
		}
	}
}

// addContextFeatures sets the entries of features that depend on a passage's heading, neighbors, section and page.
// weights are the term weights.
func (m *MatchedDocument) addContextFeatures(features []Features, weights []float64) {
	headingPrecisions, titleScore := m.computeHeadingPrecisions(weights)
	var totalWeight float32 = 1e-6
	for _, weight := range weights {
		totalWeight += float32(weight)
	}
	sectionMax := make([]float32, len(m.sectionSizes))
	var pageMax float32
	for i, p := range m.passages {
		sectionMax[p.SectionIndex] = max(sectionMax[p.SectionIndex], features[i][contextMatch])
		pageMax = max(pageMax, features[i][contextMatch])
	}
	for i, p := range m.passages {
		f := &features[i]
		f[coverageSquared] = f[coverage] * f[coverage]
		f[headingPrecision] = headingPrecisions[p.SectionIndex]
		f[headingEqualsQuery] = float32(math.Pow(float64(f[headingPrecision]/totalWeight), 2))
		f[titlePrecision] = titleScore
		f[inSiteName] = m.siteNameMatch
		f[sectionMaxMatch] = sectionMax[p.SectionIndex]
		f[pageMaxMatch] = pageMax
		f[previousPassageMatch], f[nextPassageMatch] = f[contextMatch], f[contextMatch]
		if i > 0 && m.passages[i-1].SectionIndex == p.SectionIndex {
			f[previousPassageMatch] = features[i-1][contextMatch]
		}
		if i+1 < len(features) && m.passages[i+1].SectionIndex == p.SectionIndex {
			f[nextPassageMatch] = features[i+1][contextMatch]
		}
	}
}

// computeHeadingPrecisions returns, for each heading and for the title, the sum of weights over its query terms times
// the fraction of its words that are query terms.
func (m *MatchedDocument) computeHeadingPrecisions(weights []float64) (headings []float32, title float32) {
	headings = make([]float32, len(m.sectionSizes))
	headingMatches := make([]float32, len(m.sectionSizes))
	var titleMatches float32
	for t, term := range m.terms {
		for _, p := range m.stemPostings[t].headingPostings {
			headings[p.index] += float32(weights[t]) * p.strength
			headingMatches[p.index] += boolToFloat(term.isWord()) * p.count
		}
		title += boolToFloat(m.inTitle[t]) * float32(weights[t])
		titleMatches += boolToFloat(m.inTitle[t] && term.isWord())
	}
	for i, size := range m.sectionSizes {
		headings[i] *= min(headingMatches[i]/float32(max(size.headingWords, 1)), 1)
	}
	return headings, title * min(titleMatches/float32(max(m.titleWordCount, 1)), 1)
}
