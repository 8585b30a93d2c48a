package fetch

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"webagentd/fetch/cache"
	"webagentd/fetch/convert"
	"webagentd/fetch/load"
	"webagentd/fetch/page"
	"webagentd/fetch/reader"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

// source is a method of reading a request's URL: Firecrawl, a site's API, or the loader.
type source struct {
	method api.Method
	// identity is a digest of the API key and saved headers that the source uses. It is part of the cache key.
	identity string
	// timeout is set if the source's retry depends on it. Requests share a read only if their timeouts are equal.
	timeout time.Duration
	// readPage returns the page with its secrets masked. previous is the cache entry that the result replaces, or nil.
	readPage func(ctx context.Context, previous *cache.Entry) (readResult, error)
	// alwaysRevalidates passes previous to readPage even if Request.Fresh is set, because readPage revalidates every
	// part of the page.
	alwaysRevalidates bool
	// checkFallback returns nil if the next source must not be tried after err. It is nil for the last source.
	checkFallback func(err error) *fallbackDecision
}

// fallbackDecision is the decision to try the next source.
type fallbackDecision struct {
	caveat    string // the reason for the fallback; may be empty
	onSuccess func() // if not nil, it is called when a later source has succeeded
}

// readerRedirectError stops a download that was redirected to a URL for which there is a reader.
type readerRedirectError struct {
	target        *url.URL
	crossedOrigin bool // some redirect in the chain led to another origin
}

func (*readerRedirectError) Error() string { return "redirected to a site that has a reader" }

// newRedirectCheck returns the CheckRedirect function for one load of r.
func (r resolvedRequest) newRedirectCheck() func(target *url.URL) error {
	stopAtReader := r.usesReaders() && reader.FindSite(r.link.URL) == nil
	crossedOrigin := false
	return func(target *url.URL) error {
		if r.CheckRedirect != nil {
			if err := r.CheckRedirect(target); err != nil {
				return err
			}
		}
		crossedOrigin = crossedOrigin || !weburl.IsSameOrigin(target, r.link.URL)
		if stopAtReader && reader.FindSite(target) != nil {
			return &readerRedirectError{target: target, crossedOrigin: crossedOrigin}
		}
		return nil
	}
}

// readFromSources tries r's sources in order. It restarts once if a redirect leads to a URL for which there is a reader.
func (s *Service) readFromSources(ctx context.Context, r resolvedRequest) (readResult, error) {
	sources := s.listDirectSources(r)
	if r.usesFirecrawl(ctx) {
		sources = slices.Insert(sources, 0, newFirecrawlSource(r))
	}
	result, err := s.store.readWithFallback(ctx, r, sources)
	if redirect, ok := errors.AsType[*readerRedirectError](err); ok {
		r.link = weburl.Link{URL: redirect.target}
		if redirect.crossedOrigin {
			r.credential = nil
		}
		earlierCaveats := result.caveats
		result, err = s.store.readWithFallback(ctx, r, s.listDirectSources(r))
		result.caveats = slices.Concat(earlierCaveats, result.caveats)
	}
	if err != nil {
		return result, annotateError(err, r.link.URL, result.caveats)
	}
	if result.entry.NeedsBrowser {
		if suggestion := reader.SuggestAlternative(r.link.URL); suggestion != "" {
			result.caveats = append(slices.Clip(result.caveats), suggestion)
		}
	}
	return result, nil
}

// annotateError appends fallbackCaveats, the failures of earlier sources, to err's message. If u is blocked and its
// content is available elsewhere, it adds that location to the hint.
func annotateError(err error, u *url.URL, fallbackCaveats []string) error {
	failure := *errcode.AsError(err) // a copy, because concurrent requests share err
	if len(fallbackCaveats) > 0 {
		failure.Message += " (" + strings.Join(fallbackCaveats, "; ") + ")"
	}
	isBlocked := failure.Code == errcode.Blocked || failure.Status == http.StatusForbidden
	if suggestion := reader.SuggestAlternative(u); suggestion != "" && isBlocked {
		failure.Hint = suggestion + "; or " + failure.Hint
	}
	return &failure
}

// listDirectSources returns the sources for r that connect to the site from this machine, in fallback order.
func (s *Service) listDirectSources(r resolvedRequest) []source {
	// The raw form of a repository file is the file itself, not the HTML page that displays it.
	isRawFile := r.Raw && r.Render != api.RenderAlways && reader.IsFileURL(r.link.URL.Path)
	if site := reader.FindSite(r.link.URL); site != nil && (r.usesReaders() || isRawFile) {
		return []source{s.newReaderSource(r, site), s.newLoaderSource(r)}
	}
	return []source{s.newLoaderSource(r)}
}

func (s *Service) newLoaderSource(r resolvedRequest) source {
	method := api.MethodHTTP
	if r.Render == api.RenderAlways {
		method = api.MethodHeadless
	}
	read := func(ctx context.Context, previous *cache.Entry) (readResult, error) {
		request := r.newLoadRequest()
		request.StoredCopy = newStoredCopy(previous)
		request.CheckRedirect = r.newRedirectCheck()
		if r.allowsPrefix(previous) {
			request.OnPrefix = r.sendPrefix
		}
		loaded, err := s.loader.Load(ctx, request)
		r.notifyLoad(ctx, loaded, err)
		if err != nil {
			return readResult{}, err
		}
		return newReadResult(ctx, r.Guard, loaded, previous), nil
	}
	return source{method: method, identity: r.getCredentialID(), readPage: read}
}

func (s *Service) newReaderSource(r resolvedRequest, site *reader.Site) source {
	apiKey := r.APIKeysByVariable[site.KeyVariable]
	read := func(ctx context.Context, previous *cache.Entry) (readResult, error) {
		// The policy must allow the URL's own host, even if the reader contacts only an API host.
		if err := checkPolicy(ctx, r.Guard, r.link.URL); err != nil {
			return readResult{}, err
		}
		authenticator := r.newAuthenticator()
		env := reader.Env{
			Transport:     authenticator.Wrap(s.loader.Downloads().Transport(r.Guard)),
			TransportKey:  r.Guard.Key() + r.getCredentialID(),
			Authenticated: r.credential != nil,
			APIKey:        apiKey,
			Fresh:         r.Fresh,
			Cooldowns:     &s.cooldowns,
			Batches:       &s.batches,
			Convert: func(ctx context.Context, body []byte, fileURL *url.URL) (*page.Page, error) {
				return s.convertRepositoryFile(ctx, convert.Source{Body: body, URL: fileURL, Raw: r.Raw})
			},
		}
		if previous != nil {
			env.PreviousPage = previous.Page
		}
		p, err := site.Read(ctx, env, r.link.URL)
		if err != nil {
			return readResult{}, err
		}
		return r.newAPIResult(ctx, load.NewRedactor(r.link.URL, authenticator).RedactPage(p)), nil
	}
	return source{
		method: site.Method, identity: apiKey + r.getCredentialID(),
		readPage: read, alwaysRevalidates: true, checkFallback: checkReaderFallback,
	}
}

func checkReaderFallback(err error) *fallbackDecision {
	if cause, ok := errors.AsType[*reader.FallbackError](err); ok {
		return &fallbackDecision{caveat: cause.Reason, onSuccess: cause.NotifySuccess}
	}
	return nil
}

func (s *Service) convertRepositoryFile(ctx context.Context, file convert.Source) (*page.Page, error) {
	file.InRepository = true
	if utf8.Valid(file.Body) {
		file.ContentType = "text/plain; charset=utf-8"
	}
	doc, err := s.loader.Convert(ctx, file)
	return &doc.Page, err
}

// checkPolicy returns g's refusal of u, if any. It ignores DNS errors, because this machine will not connect to u.
func checkPolicy(ctx context.Context, g *guard.Guard, u *url.URL) error {
	if err := g.CheckURL(ctx, u); errcode.CodeOf(err) == errcode.AddressRefused {
		return err
	}
	return nil
}
