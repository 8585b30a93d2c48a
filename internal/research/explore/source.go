package explore

import (
	"strings"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/packages"
	"webagentd/internal/research/rank"
	"webagentd/ipc/api"
)

// A sourceOrigin is the step that supplied a source.
type sourceOrigin uint8

const (
	fromSearch        sourceOrigin = iota
	fromQuestion                   // a link in the question
	fromLink                       // a link in one of the best passages
	fromOtherVersion               // another source's path with the expected version
	fromIndex                      // a hit in a site's index
	fromWalk                       // a page that a site's walk read
	fromRecall                     // the page cache, after a failed search
	fromOtherQuestion              // another question of the same request
	fromPackage                    // a hit in a package's files
)

// A source is one URL in a corpus, with the result of reading it.
type source struct {
	candidate
	origin     sourceOrigin
	isRendered bool // a read in the browser was started
	isPending  bool
	startTime  time.Time
	packageHit *packages.Hit // set if origin is fromPackage
	// oddsPenalty is the fraction by which the odds are reduced, because only a search with irrelevant hints found it.
	oddsPenalty float64
	sourceResult
}

// A sourceResult is the result of reading a source. It has a Page only if err is nil.
type sourceResult struct {
	ReadResult
	err      error
	match    *rank.MatchedDocument // nil for a page that is not ranked
	duration time.Duration
	versionInfo
}

// identity returns the identity key of s.url, which may lack its scheme.
func (s *source) identity() string {
	if u, err := weburl.ParsePasted(s.url); err == nil {
		return weburl.GetIdentityKey(u.String())
	}
	return s.url
}

// hasIdentity reports whether identity is that of the requested or the final URL.
func (s *source) hasIdentity(identity string) bool {
	return s.identity() == identity || s.Page != nil && weburl.GetIdentityKey(s.Page.URL) == identity
}

// finalURL returns the page's URL after redirects, without its fragment.
func (s *source) finalURL() string { return weburl.StripSection(s.Page.URL) }

// buildTraceEntry returns the api.Trace entry for the read of s.
func (s *source) buildTraceEntry() api.Read {
	entry := api.Read{URL: weburl.Redact(s.url), Outcome: api.ReadOK, Millis: s.duration.Milliseconds()}
	switch {
	case s.isPending && s.Page == nil:
		return api.Read{URL: entry.URL, Outcome: api.ReadAbandoned}
	case s.err != nil:
		entry.Outcome = string(errcode.CodeOf(s.err))
		entry.Detail = weburl.Redact(errcode.AsError(s.err).Message)
		return entry
	case s.origin == fromIndex:
		entry.Outcome = api.ReadIndexed
	case s.origin == fromRecall:
		entry.Outcome = api.ReadRecalled
	}
	entry.Method = s.Page.Method
	return entry
}

// maxStubBytes is the largest content that may be an error page or an empty app shell.
const maxStubBytes = 700

var errorHeadingPattern = textutil.LazyRegexp(`(?i)^[#\s]*(?:(?:error|http)\W*)?` +
	`(?:[45]\d\d\W*(?:$|not found|forbidden|error|page|bad gateway|service|internal)|` +
	`(?:oops\W*|sorry\W*)?(?:(?:this |the )?page )?` +
	`(?:not found|(?:does not|doesn.t) exist|(?:could not|can.?not|can.t) be found)|` +
	`access denied|forbidden$|service (?:temporarily )?unavailable|internal server error|something went wrong)`)

// checkContent returns an error if readResult is an empty app shell, or an error page that was served with status 200.
func checkContent(readResult ReadResult) error {
	p := readResult.Page
	firstLine, _, _ := strings.Cut(p.Content, "\n")
	switch {
	case readResult.NeedsBrowser && len(p.Content) <= maxStubBytes:
		return errcode.Errorf(errcode.UnsupportedContent, "it shows its content only in a browser")
	case strings.TrimSpace(p.Content) == "":
		return errcode.Errorf(errcode.UnsupportedContent, "it has no text")
	case len(p.Content) <= maxStubBytes && p.Genre != page.Thread &&
		(errorHeadingPattern().MatchString(p.Title) || errorHeadingPattern().MatchString(firstLine)):
		return errcode.Errorf(errcode.HTTPStatus, "it is an error page")
	}
	return nil
}
