package rank

import (
	"math"

	"webagentd/internal/base/numeric"
)

// A feature is one measure of a passage. A passage's score is the dot product of its features and fitted weights.
//
// Unless stated, a feature is a sum over the query's terms, each weighted by its IDF in all documents. A "Local"
// feature uses the IDF in the passage's own document.
type feature int

//go:generate go run golang.org/x/tools/cmd/stringer@v0.40.0 -type feature,signal -output feature_string.go

const (
	// Term occurrences.
	contextMatch      feature = iota // saturated frequency in the passage, its neighbors, its headings and the title
	contextMatchLocal                // contextMatch with local IDF
	inPassage                        // the term occurs in the passage
	inPassageLocal                   // inPassage with local IDF
	repeatedInPassage                // the term occurs more than once in the passage
	inHeading                        // the term occurs in the heading of the passage's section
	inHeadingLocal                   // inHeading with local IDF
	inAncestorHeading                // the term occurs in an ancestor's heading; multiplied by ancestorDecay per level
	inTitle                          // the term occurs in the page's title
	inSection                        // saturated density in the section
	inPage                           // saturated density in the page
	inSiteName                       // 1 if no other page has more terms in its URL's host and directories
	firstOccurrence                  // the passage is the page's first with the term
	synonymInPassage                 // a synonym occurs in the passage, and the term does not
	synonymInHeading                 // a synonym occurs in the heading, and the term does not
	nameInPassage                    // inPassage for the terms that are names
	nameInHeading                    // a name is in the heading, an ancestor's heading or the title

	// Term proximity.
	proximityPair  // two terms within maxPairDistance words
	phrasePair     // two terms at the same distance as in the query
	longPhrase     // most query terms occur consecutively, as in a quoted error message
	windowCoverage // the fraction of the query within windowWords words

	// The fraction of the query that is present.
	coverage           // the fraction in the passage, its headings and the title
	coverageSquared    // the square of coverage
	neighborCoverage   // coverage including the adjacent passages
	exactFormCoverage  // unweighted and unstemmed, in the passage, its introduction and its headings
	exactFormInPassage // unweighted and unstemmed, in the passage alone
	headingPrecision   // the heading consists of query terms
	headingEqualsQuery // the heading consists of all query terms
	titlePrecision     // the title consists of query terms

	// contextMatch of other passages.
	previousPassageMatch
	nextPassageMatch
	sectionMaxMatch
	pageMaxMatch

	// References from the best passages.
	sectionMentioned
	pageMentioned
	sectionLinked
	pageLinked

	// Attributes of the passage.
	startsSection
	startsDefinition
	startsParagraph
	depthInSection
	depthInPage
	passageLength
	inDefinition
	isCode
	isTableRow
	isListItem
	precedesCode
	linkDensity
	isBackMatter
	isInstruction        // the passage contains one of instructionPhrases
	isInstructionForTask // isInstruction, for a query without names
	startsWithAnaphor    // the passage starts with a back-reference, such as "This"
	hasAnswerType        // the passage contains the expected answerType, such as a number for "how many"

	// Attributes of the page.
	pageLength
	sectionLength
	searchRank
	isReleaseNotes // the page is release notes, and the query is not about releases
	isCodeListing

	// Set only for passages that the Scorer has scored.
	lexicalScore
	similarity           // cosine of the whole passage and the query
	meanTokenSimilarity  // mean cosine of each query token and its nearest passage token
	minTokenSimilarity   // minimum cosine of a query token and its nearest passage token
	tokenZScore          // mean z-score of the token cosines within the shortlist
	maxTokenZScore       // highest z-score of a token cosine within the shortlist, or 0 if that is negative
	previousTokenZScore  // tokenZScore of the previous passage in the section, or 0 if that is negative or not scored
	nextTokenZScore      // previousTokenZScore for the next passage
	lexicalRank          // logarithm of the rank by lexicalScore
	semanticRank         // logarithm of the rank by similarity
	sectionMaxSimilarity // the highest similarity in the section
	pageMaxSimilarity    // the highest similarity in the page

	// Set only for a query with hints; see mixRankings.
	textLogProbability        // log of the passage's probability in the text ranking
	hintLogProbability        // log of the passage's probability in the hint ranking
	flooredTextLogProbability // textLogProbability, bounded below by highProbabilityFloor
	flooredHintLogProbability // hintLogProbability, bounded below by highProbabilityFloor
	summedLogProbability      // log of the sum of the two probabilities
	textLogRank               // log of the passage's rank in the text ranking
	hintLogRank               // log of the passage's rank in the hint ranking
	sectionTextLogProbability // log of the section's total probability in the text ranking
	sectionHintLogProbability // log of the section's total probability in the hint ranking
	pageHintLogProbability    // log of the document's total probability in the hint ranking
	hintCoverage              // neighborCoverage for the hints
	hintsInPassage            // a hint occurs literally in the passage
	hintsInHeading            // hintsInPassage for the section's heading
	hintsInAncestorHeading    // hintsInPassage for the ancestors' headings and the title
	identifierHintInPassage   // hintsInPassage for the hints that are flags or identifiers
	firstHintOccurrence       // the passage is its page's first candidate that contains one of the hints
	hintPosterior             // log of the passage's share of the text probability among the passages with each hint
	hasFirstHint              // Query.Hints[0] occurs in the passage or its heading
	definesHint               // the section's heading, or the title, is a hint's name
	startsHintDefinition      // definesHint, for the first passage of the section or page
	startsFirstHintDefinition // the passage starts a section whose heading contains Query.Hints[0]

	featureCount
)

// Features are the measures of one passage, in the order of ListFeatureNames.
type Features [featureCount]float32

// Dot returns the dot product of f and weights.
func (f *Features) Dot(weights []float64) float64 { return computeDotProduct(f[:], weights) }

// ListFeatureNames lists the features by their keys in weights.json.
func ListFeatureNames() []string { return listNames(featureCount) }

func listNames[T interface {
	~int
	String() string
}](count T) (names []string) {
	for i := T(0); i < count; i++ {
		names = append(names, i.String())
	}
	return names
}

func computeDotProduct(values []float32, weights []float64) (sum float64) {
	for i, weight := range weights {
		sum += weight * float64(values[i])
	}
	return sum
}

// boolToFloat returns 1 if condition is true, and 0 otherwise.
func boolToFloat(condition bool) float32 { return float32(numeric.BoolToInt(condition)) }

func log1p(x float32) float32 { return float32(math.Log1p(float64(x))) }
