package scope

import (
	"net/url"
	"path"
	"slices"
	"strings"

	"webagentd/fetch/page"
	"webagentd/internal/base/weburl"
	"webagentd/internal/research/site/action"
	"webagentd/internal/text/terms"
)

// SkipReason is why a URL is not requested. Indexes store these values.
type SkipReason string

// These are the values of SkipReason.
const (
	NotSkipped     SkipReason = ""
	SkipAsset      SkipReason = "unreadable"
	SkipView       SkipReason = "view"    // a print, source, search or sorted view of another page
	SkipTrap       SkipReason = "endless" // one of an unbounded series of URLs
	SkipSecret     SkipReason = "secret"
	SkipAction     SkipReason = "action"
	SkipDisallowed SkipReason = "disallowed" // robots.txt disallows the URL
	SkipOutOfScope SkipReason = "elsewhere"
	SkipSignIn     SkipReason = "sign-in" // a redirect to a sign-in page
)

// SkipError is the error for a request that was not sent, or a redirect that was not followed.
type SkipError struct {
	Reason SkipReason
	URL    *url.URL
}

func (e *SkipError) Error() string {
	return "skipped " + weburl.Redact(e.URL.String()) + " (" + string(e.Reason) + ")"
}

const (
	// MaxURLBytes is the length above which a URL is skipped.
	MaxURLBytes = 2000
	// maxSegmentRepeats is the maximum number of occurrences of one segment in a path. More repeats result from a
	// relative link on a catch-all route.
	maxSegmentRepeats = 3
)

// Filter selects the URLs of a site that may be requested.
type Filter struct {
	// SignedIn is true if requests carry a credential, so that an action link would take effect.
	SignedIn bool
}

// CheckLink returns the reason to skip u, the target of link.
func (f Filter) CheckLink(u *url.URL, link page.Link) SkipReason { return f.checkURL(u, link, false) }

// CheckListedURL returns the reason to skip u, which a sitemap or a search result lists.
func (f Filter) CheckListedURL(u *url.URL) SkipReason { return f.checkURL(u, page.Link{}, true) }

func (f Filter) checkURL(u *url.URL, link page.Link, isListed bool) SkipReason {
	segments := strings.Split(strings.ToLower(strings.Trim(u.Path, "/")), "/")
	// An API page such as archive.zip or Array.map has an asset extension, so only its response can identify it.
	mayBePage := (isListed || link.Text != "") && !mediaExtensions()[GetExtension(u.Path)]
	switch {
	case HasAssetExtension(u) && !mayBePage:
		return SkipAsset
	case f.SignedIn && action.IsLikelyAction(u, link):
		return SkipAction
	case isSourceView(segments), hasViewParameter(u), !isListed && isPrintView(segments, link.Text):
		return SkipView
	case len(u.String()) > MaxURLBytes, hasRepeatedSegment(segments):
		return SkipTrap
	case weburl.HasSecret(u):
		return SkipSecret
	}
	return NotSkipped
}

// CheckRedirect returns a *SkipError if a request for source must not follow a redirect to target.
func (f Filter) CheckRedirect(source, target *url.URL) error {
	switch {
	case ComputePageKey(source) == ComputePageKey(target):
		return nil
	case action.IsSignInRedirect(source, target, f.SignedIn):
		return &SkipError{Reason: SkipSignIn, URL: target}
	case f.SignedIn && action.IsLikelyAction(target, page.Link{}):
		return &SkipError{Reason: SkipAction, URL: target}
	}
	return nil
}

var (
	mediaExtensions = terms.NewLazySet(`.png .jpg .jpeg .gif .webp .avif .svgz .ico .bmp .tif .tiff .eps .woff .woff2 .ttf .otf
		.eot .mp3 .mp4 .m4a .ogg .wav .webm .mov .avi`)
	fileExtensions = terms.NewLazySet(`.svg .ps .css .mjs .map .wasm .zip .gz .tgz .bz2 .xz .zst .tar .7z .rar .jar .war .whl
		.deb .rpm .apk .dmg .pkg .msi .exe .dll .so .bin .iso .img .epub .mobi .chm .inv .asc .sig .rss .atom .ics`)
)

// HasAssetExtension reports whether u's path ends in the extension of a media file, an archive or another non-page.
func HasAssetExtension(u *url.URL) bool {
	extension := GetExtension(u.Path)
	return mediaExtensions()[extension] || fileExtensions()[extension]
}

// isSourceView reports whether segments are the path of a source listing from Sphinx, Javadoc, rustdoc or Doxygen.
func isSourceView(segments []string) bool {
	name := segments[len(segments)-1]
	isSourceDirectory := func(segment string) bool {
		return segment == "_sources" || segment == "_modules" || segment == "src-html"
	}
	return slices.ContainsFunc(segments, isSourceDirectory) || strings.HasSuffix(name, ".rs.html") ||
		strings.HasSuffix(name, "_source.html") && strings.Contains(name, "_8")
}

var printButtonPhrases = []string{
	"print this", "print page", "print view", "print version", "print all", "print entire", "printable", "friendly",
}

// isPrintView reports whether segments are the path of a printable copy. linkText distinguishes such a copy from a page
// about printing.
func isPrintView(segments []string, linkText string) bool {
	label := strings.ToLower(linkText)
	isButton := linkText == "" || linkText == "Print" ||
		slices.ContainsFunc(printButtonPhrases, func(phrase string) bool { return strings.Contains(label, phrase) })
	return slices.ContainsFunc(segments, func(segment string) bool {
		stem := strings.TrimSuffix(segment, path.Ext(segment))
		return stem == "_print" || stem == "print_page" ||
			isButton && (stem == "print" || stem == "printable" || strings.HasSuffix(stem, ".print"))
	})
}

var (
	// viewParameters select another view of a page, or a search, with any value.
	viewParameters = terms.NewLazySet(`print printable printview print_view highlight sort sortby sort_by order orderby order_by
		dir q query search filter oldid diff rev revision replytocom share returnto returnurl redirect redirect_to next raw
		source export download theme`)
	// modeParameters select another view if their value is one of viewModes.
	modeParameters = terms.NewLazySet(`action do view format mode output op`)
	viewModes      = terms.NewLazySet(`print printable source raw edit history diff revisions info delete login logout search
		backlink export pdf`)
)

func hasViewParameter(u *url.URL) bool {
	if u.RawQuery == "" {
		return false
	}
	for name, values := range u.Query() {
		name = strings.ToLower(name)
		if viewParameters()[name] || modeParameters()[name] && viewModes()[strings.ToLower(values[0])] {
			return true
		}
	}
	return false
}

func hasRepeatedSegment(segments []string) bool {
	counts := map[string]int{}
	return slices.ContainsFunc(segments, func(segment string) bool {
		counts[segment]++
		return counts[segment] > maxSegmentRepeats
	})
}
