package api

// Index starts indexing a site, or returns the status of its index.
var Index = newPostEndpoint[IndexRequest, IndexStatus]("/v1/index", "Index a site, or get the status of its index")

// Indexes lists the indexed sites that the project may access.
var Indexes = newGetEndpoint[IndexesReply]("/v1/index", "List the indexed sites")

// RemoveIndex deletes a site's index, and returns its last status.
var RemoveIndex = newPostEndpoint[RemoveIndexRequest, IndexStatus]("/v1/index/remove", "Delete a site's index")

// The default and the maximum of IndexRequest.MaxPages.
const (
	DefaultIndexPages = 5000
	MaxIndexPages     = 100_000
)

// IndexRequest is the request body of Index. The crawl covers the pages under the directory of URL.
type IndexRequest struct {
	Common
	URL      string `json:"url" jsonschema:"a page of the site; everything under its directory is indexed"`
	MaxPages int    `json:"maxPages,omitempty" jsonschema:"stop at this many pages: 5000 by default, at most 100000"`
	Wait     bool   `json:"wait,omitempty" jsonschema:"reply when the crawl has ended, or just before the timeout"`
	Refresh  bool   `json:"refresh,omitempty" jsonschema:"crawl an indexed site again, with conditional requests"`
}

// RemoveIndexRequest identifies the index to delete by a URL of its site.
type RemoveIndexRequest struct {
	Common
	URL string `json:"url"`
}

// IndexState is the state of a site's latest crawl.
type IndexState string

// The values of IndexState.
const (
	IndexRunning IndexState = "running"
	IndexDone    IndexState = "done"
	IndexStopped IndexState = "stopped" // the crawl reached its page limit or was interrupted
	IndexFailed  IndexState = "failed"
)

// IndexStatus contains the crawl state, page count, size and age of one site's index.
type IndexStatus struct {
	URL        string       `json:"url" jsonschema:"the URL prefix that the index covers"`
	State      IndexState   `json:"state" jsonschema:"of the latest crawl: running, done, stopped or failed"`
	Pages      int          `json:"pages"`
	Queued     int          `json:"queued" jsonschema:"URLs discovered and not yet read"`
	Bytes      int64        `json:"bytes"`
	AgeSeconds int64        `json:"ageSeconds" jsonschema:"since its oldest page was read or checked"`
	Caveats    List[string] `json:"caveats"`
}

// IndexesReply lists the indexes that the project may access, with the disk usage of all indexes.
type IndexesReply struct {
	Sites    List[IndexStatus] `json:"sites"`
	Bytes    int64             `json:"bytes" jsonschema:"of all indexes together"`
	MaxBytes int64             `json:"maxBytes"`
	Path     string            `json:"path" jsonschema:"the directory that contains them"`
	Running  int               `json:"running" jsonschema:"crawls, for any project"`
	Hidden   int               `json:"hidden" jsonschema:"the number of other indexes, which this project's policy or saved headers do not let it see"`
	Problems List[Problem]     `json:"problems" jsonschema:"files that cannot be read"`
}

// MaxLinks is the maximum number of links in a fetch reply.
const MaxLinks = 2000

// Link is the text and target URL of a hyperlink in a page.
type Link struct {
	Text string `json:"text"`
	URL  string `json:"url"`
}
