package api

// Search sends a query to the configured providers.
var Search = newPostEndpoint[SearchRequest, SearchReply]("/v1/search", "Search the web")

// Engines lists the providers and the valid values of SearchRequest.Engine.
var Engines = newGetEndpoint[EnginesReply]("/v1/engines", "List the search providers and their state")

// The routes of toolregistry-hub's web search, for its clients.
var (
	HubSearch = newPostEndpoint[HubSearchRequest, List[HubResult]]("/tools/web/websearch/search",
		"Search the web, as toolregistry-hub does")
	HubEngines = newPostEndpoint[Common, map[string]bool]("/tools/web/websearch/list_engines",
		"List the valid values of engine, as toolregistry-hub does")
)

// MaxSites is the maximum length of SearchRequest.Sites and of ExcludeSites.
const MaxSites = 100

// The default and the maximum of SearchRequest.Count.
const (
	DefaultCount = 5
	MaxCount     = 20
)

// SearchRequest is the request body of Search. Only Query is required.
type SearchRequest struct {
	Common
	Query        string   `json:"query"`
	Count        int      `json:"count,omitempty" jsonschema:"number of results: 5 by default, at most 20"`
	Engine       string   `json:"engine,omitempty" jsonschema:"a provider, or auto, hedged, race or parallel"`
	Fallback     bool     `json:"fallback,omitempty" jsonschema:"after a failure, continue with the other providers"`
	Freshness    string   `json:"freshness,omitempty" jsonschema:"day, week, month or year"`
	Sites        []string `json:"sites,omitempty" jsonschema:"only results from these domains"`
	ExcludeSites []string `json:"excludeSites,omitempty" jsonschema:"no results from these domains"`
	Read         int      `json:"read,omitempty" jsonschema:"replace this many top snippets with passages from the pages"`
}

// SearchReply contains the results of Search in rank order, and an Attempt for each provider that was tried.
type SearchReply struct {
	Results  List[Result]  `json:"results"`
	Attempts List[Attempt] `json:"attempts"`
	Caveats  List[string]  `json:"caveats"`
	Cached   bool          `json:"cached" jsonschema:"the results are from the cache of recent searches"`
}

// Result is one hit of a search or a recall.
type Result struct {
	Title     string       `json:"title"`
	URL       string       `json:"url"`
	Content   string       `json:"content"`
	Score     float64      `json:"score"`
	Providers List[string] `json:"providers"`
	Method    Method       `json:"method,omitempty" jsonschema:"how the page was read; absent when content is a provider's snippet"`
}

// The outcomes of an Attempt other than a final failure, whose outcome is its error kind.
const (
	OutcomeOK        = "ok"
	OutcomeEmpty     = "empty"
	OutcomeCached    = "cached"
	OutcomeRetried   = "retried"
	OutcomeSkipped   = "skipped"
	OutcomeCancelled = "cancelled"
)

// Attempt is one provider that was tried, retried or skipped.
type Attempt struct {
	Provider string `json:"provider"`
	Outcome  string `json:"outcome" jsonschema:"ok, empty, cached, retried, skipped, cancelled, or the kind of failure, such as rate_limited"`
	Detail   string `json:"detail,omitempty"`
	Millis   int64  `json:"ms,omitempty"`
}

// EnginesReply contains the state of each provider, and the values that the project may send as SearchRequest.Engine.
type EnginesReply struct {
	Default string       `json:"default" jsonschema:"the provider or plan that a search uses unless it names one"`
	Choices List[string] `json:"choices" jsonschema:"every value that this project may send as engine"`
	Engines List[Engine] `json:"engines"`
}

// The values of Engine.State.
const (
	EngineReady        = "ready"
	EngineResting      = "resting"
	EngineUnconfigured = "unconfigured"
	EngineExcluded     = "excluded"
)

// Engine is one provider's state.
type Engine struct {
	Name     string `json:"name"`
	State    string `json:"state" jsonschema:"ready, resting, unconfigured, or excluded by the config's choice of provider"`
	Detail   string `json:"detail,omitempty" jsonschema:"why it is in a cooldown and when that ends, or why it is excluded"`
	InUse    bool   `json:"inUse" jsonschema:"a search without engine may call it"`
	Lacks    string `json:"lacks,omitempty" jsonschema:"the key or endpoint that would make it usable"`
	Calls    uint64 `json:"calls"`
	Failures uint64 `json:"failures"`
}

// HubSearchRequest is the request body of HubSearch, in toolregistry-hub's format.
type HubSearchRequest struct {
	Common
	Query    string `json:"query"`
	Count    int    `json:"count,omitempty" jsonschema:"number of results: 5 by default; more than 20 counts as 20"`
	Engine   string `json:"engine,omitempty" jsonschema:"auto by default, unless the config selects a provider"`
	Fallback bool   `json:"fallback,omitempty" jsonschema:"after a failure, continue with the other providers"`
}

// HubResult is one search result in toolregistry-hub's format.
type HubResult struct {
	Title   string  `json:"title"`
	URL     string  `json:"url"`
	Content string  `json:"content"`
	Score   float64 `json:"score"`
}
