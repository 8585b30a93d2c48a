package api

// Fetch downloads one URL, or reads it from the cache, and returns it as Markdown.
var Fetch = newPostEndpoint[FetchRequest, FetchReply]("/v1/fetch", "Read a page as Markdown")

// FetchText is Fetch with the reply formatted as text, for extensions.
var FetchText = newPostEndpoint[FetchRequest, FetchTextReply]("/v1/fetch/text", "Fetch, as text and images for a model")

// Cache describes the page cache.
var Cache = newGetEndpoint[CacheStatus]("/v1/cache", "Show the page cache's size and use")

// ClearCache empties the page cache, and returns its status before clearing.
var ClearCache = newPostEndpoint[Common, CacheStatus]("/v1/cache/clear", "Empty the page cache")

// DefaultMaxChars is the default of MaxChars in a fetch or an explore.
const DefaultMaxChars = 7000

// Method identifies the source that read a page.
type Method string

// The values of Method.
const (
	MethodHTTP      Method = "http"
	MethodHeadless  Method = "headless"
	MethodFirecrawl Method = "firecrawl"
	MethodGitHub    Method = "github"
	MethodPDF       Method = "pdf"
	MethodYouTube   Method = "youtube"
)

// Render selects when a fetch uses the browser.
type Render string

// The values of Render. The empty value means RenderAuto.
const (
	RenderAuto   Render = "auto"
	RenderNever  Render = "never"
	RenderAlways Render = "always"
)

// View selects the part of a page that is returned.
type View struct {
	Query    string   `json:"query,omitempty" jsonschema:"return the passages that answer this question"`
	Terms    []string `json:"terms,omitempty" jsonschema:"with query: guesses at names or phrases in the answer, or a rewording"`
	MaxChars *int     `json:"maxChars,omitempty" jsonschema:"maximum characters to return: 7000 by default, 0 for the whole page"`
	Offset   int      `json:"offset,omitempty" jsonschema:"continue from an earlier reply's nextOffset"`
	Section  string   `json:"section,omitempty" jsonschema:"return the section with this heading or anchor, or the part of a data file at this path"`
	Outline  bool     `json:"outline,omitempty" jsonschema:"list the headings, or a data file's keys, with their sizes"`
	Find     string   `json:"find,omitempty" jsonschema:"return exact matches of this text in context"`
}

// FetchRequest is the request body of Fetch: a URL, the View to return, and options for loading the page.
type FetchRequest struct {
	Common
	URL string `json:"url"`
	View
	Raw    bool   `json:"raw,omitempty" jsonschema:"return the source instead of Markdown"`
	Render Render `json:"render,omitempty" jsonschema:"when to use the browser: auto, never or always"`
	Links  bool   `json:"links,omitempty" jsonschema:"also list the page's links, including navigation; with find, those that contain its text"`
	Fresh  bool   `json:"fresh,omitempty" jsonschema:"skip the cache"`

	Screenshot bool `json:"screenshot,omitempty" jsonschema:"also return a screenshot of the rendered page, or of the PDF page that #page=N names"`
	Console    bool `json:"console,omitempty" jsonschema:"render the page, and list its messages, exceptions and failed requests"`
}

// FetchReply contains a page's metadata, and the part of its content that the request's View selects.
type FetchReply struct {
	URL        string       `json:"url" jsonschema:"the final URL, after redirects"`
	Title      string       `json:"title"`
	Author     string       `json:"author,omitempty"`
	Date       string       `json:"date,omitempty"`
	Canonical  string       `json:"canonical,omitempty"`
	Language   string       `json:"language,omitempty"`
	Content    string       `json:"content" jsonschema:"Markdown, at most maxChars, without the title"`
	TotalChars int          `json:"totalChars"`
	NextOffset int          `json:"nextOffset,omitempty" jsonschema:"the offset of the next part; absent at the end"`
	Method     Method       `json:"method"`
	Cached     bool         `json:"cached"`
	Caveats    List[string] `json:"caveats"`
	Links      []Link       `json:"links,omitzero"`
	Images     []Image      `json:"images,omitempty" jsonschema:"the image that the URL names, or the screenshot"`
	Console    []string     `json:"console,omitzero" jsonschema:"in chronological order; present if console was set and the URL is a web page"`
}

// FetchTextReply is a FetchReply formatted as text for a model, with its images.
type FetchTextReply struct {
	Model  string  `json:"model" jsonschema:"the page and its caveats, marked as untrusted"`
	Images []Image `json:"images,omitempty"`
}

// Image is an image that is scaled to the size that models accept.
type Image struct {
	MIMEType string `json:"mimeType"`
	Data     []byte `json:"data" jsonschema:"base64"`
}

// CacheStatus contains the size, location and hit counts of the page cache.
type CacheStatus struct {
	Pages    int64  `json:"pages"`
	Bytes    int64  `json:"bytes" jsonschema:"the size of the file"`
	MaxBytes int64  `json:"maxBytes" jsonschema:"0 when the disk cache is disabled"`
	Path     string `json:"path"`
	Hits     uint64 `json:"hits" jsonschema:"fetches served from the cache since the daemon started"`
	Misses   uint64 `json:"misses"`
	Problem  string `json:"problem,omitempty" jsonschema:"why pages cannot be stored now"`
}
