package api

import (
	"bytes"
	"encoding/json"
)

// Explore searches the web, reads the results, and returns the passages that answer a question.
var Explore = newPostEndpoint[ExploreRequest, ExploreReply]("/v1/explore", "Search, read, and return the passages that answer")

// Recall searches the cached and indexed pages, without network access.
var Recall = newPostEndpoint[RecallRequest, RecallReply]("/v1/recall", "Search the pages already read, with no network")

// Mode is the level of detail with which a transcript displays an ExploreReply.
type Mode string

// The values of Mode.
const (
	ModeCompact Mode = "compact"
	ModePreview Mode = "preview"
	ModeVerbose Mode = "verbose"
)

// ExploreRequest is the request body of Explore. It must set either Query or Questions.
type ExploreRequest struct {
	Common
	Query        string     `json:"query,omitempty" jsonschema:"the question; required unless questions is set"`
	Terms        []string   `json:"terms,omitempty" jsonschema:"guesses at names or phrases in the answer, or a rewording"`
	Questions    []Question `json:"questions,omitempty" jsonschema:"up to 8 questions in place of query; they share maxChars"`
	MaxChars     *int       `json:"maxChars,omitempty" jsonschema:"maximum number of characters in the findings: 7000 by default"`
	Sites        []string   `json:"sites,omitempty" jsonschema:"answer only from these sites: URLs, or domains with an optional path"`
	Packages     []string   `json:"packages,omitempty" jsonschema:"also search these: dependencies of the project by name, or package URLs such as npm:zod@4.1.0"`
	Freshness    string     `json:"freshness,omitempty" jsonschema:"search only the last day, week, month or year"`
	ExcludeSites []string   `json:"excludeSites,omitempty" jsonschema:"no results from these domains"`
}

// The limits on the number of questions and terms in a request, and on the length of a term.
const (
	MaxQuestions = 8
	MaxTerms     = 32
	MaxTermChars = 500
)

// Question is one of several questions in an ExploreRequest.
type Question struct {
	Query string   `json:"query"`
	Terms []string `json:"terms,omitempty"`
}

// UnmarshalJSON decodes data, which is an object or a string. A string sets q.Query.
func (q *Question) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &q.Query)
	}
	type fields Question
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode((*fields)(q))
}

// ExploreReply contains the findings of Explore, with their sources, caveats and trace.
type ExploreReply struct {
	Evidence     Evidence          `json:"evidence" jsonschema:"good, thin or none: how likely the findings are to answer"`
	Findings     List[Finding]     `json:"findings"`
	Questions    []QuestionResult  `json:"questions,omitempty" jsonschema:"present if there are several; evidence is thin if theirs differ"`
	More         List[SectionLink] `json:"more" jsonschema:"sections that the findings lack, the most useful first"`
	Sources      List[Source]      `json:"sources"`
	Caveats      List[string]      `json:"caveats"`
	WarningCount int               `json:"warningCount,omitempty" jsonschema:"how many of the first caveats affect whether the findings answer"`
	Trace        Trace             `json:"trace"`
	Mode         Mode              `json:"mode" jsonschema:"the display mode that the settings choose"`
}

// QuestionResult is the evidence for one of several questions.
type QuestionResult struct {
	Query    string   `json:"query"`
	Evidence Evidence `json:"evidence"`
}

// SectionLink is a section to read next. URL and Section are the url and section of a Fetch.
type SectionLink struct {
	URL      string `json:"url"`
	Section  string `json:"section" jsonschema:"its heading path; empty for the start of the page"`
	Title    string `json:"title" jsonschema:"of the page"`
	Question *int   `json:"question,omitempty" jsonschema:"its index in questions"`
}

// Evidence grades the probability that an explore's findings answer its question.
type Evidence string

// The values of Evidence. A reply with EvidenceNone has no findings.
const (
	EvidenceGood Evidence = "good"
	EvidenceThin Evidence = "thin"
	EvidenceNone Evidence = "none"
)

// ThinEvidence is the first caveat of a reply whose Evidence is EvidenceThin.
const ThinEvidence = "The evidence is thin: these are the nearest passages, and may not answer the question."

// Finding is a contiguous, verbatim passage with its source. "[…]" at either end of Text marks omitted text.
type Finding struct {
	Text     string `json:"text"`
	URL      string `json:"url" jsonschema:"the page, with the section's anchor if it has one"`
	Title    string `json:"title"`
	Section  string `json:"section,omitempty" jsonschema:"the headings above the passage"`
	Version  string `json:"version,omitempty" jsonschema:"of the software that the passage describes, where known"`
	Method   Method `json:"method"`
	Path     string `json:"path,omitempty" jsonschema:"for a package, the file on this machine"`
	Omitted  string `json:"omitted,omitempty" jsonschema:"what is omitted from the list, table or code at […], such as 4 list items"`
	Question *int   `json:"question,omitempty" jsonschema:"its index in questions"`
}

// Source is a page that was read and supplied evidence.
type Source struct {
	URL    string `json:"url"`
	Title  string `json:"title"`
	Method Method `json:"method"`
}

// Trace records the searches and reads of an explore.
type Trace struct {
	Queries  List[string]  `json:"queries" jsonschema:"one for each search"`
	Attempts List[Attempt] `json:"attempts" jsonschema:"the providers that those searches tried"`
	Reads    List[Read]    `json:"reads"`
	Millis   int64         `json:"ms"`
}

// Read is one page that an explore tried to read.
type Read struct {
	URL     string `json:"url"`
	Outcome string `json:"outcome" jsonschema:"ok, recalled, indexed, abandoned, or an error code"`
	Method  Method `json:"method,omitempty"`
	Detail  string `json:"detail,omitempty"`
	Millis  int64  `json:"ms,omitempty"`
}

// The outcomes of a Read that are not error codes.
const (
	ReadOK        = "ok"
	ReadRecalled  = "recalled"  // an earlier copy, from the cache
	ReadIndexed   = "indexed"   // from the site's index
	ReadAbandoned = "abandoned" // the read was pending when the explore ended
)

// RecallRequest is the request body of Recall. Sites, if set, restricts the search to those sites.
type RecallRequest struct {
	Common
	Query string   `json:"query"`
	Terms []string `json:"terms,omitempty" jsonschema:"guesses at names or phrases in the answer, or a rewording"`
	Count int      `json:"count,omitempty" jsonschema:"number of results: 5 by default, at most 20"`
	Sites []string `json:"sites,omitempty" jsonschema:"only these sites, from their indexes where they have one"`
}

// RecallReply lists the stored pages that match a RecallRequest, in rank order.
type RecallReply struct {
	Results List[Result] `json:"results"`
	Caveats List[string] `json:"caveats"`
}
