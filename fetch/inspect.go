package fetch

import (
	"context"

	"webagentd/fetch/load"
	"webagentd/internal/base/errcode"
)

// InspectOptions selects what Inspect returns in addition to a page's text.
type InspectOptions = load.CaptureOptions

// Inspect loads request.URL without the cache, and captures what inspection selects. ctx must have a deadline.
func (s *Service) Inspect(
	ctx context.Context, options Options, request Request, inspection InspectOptions,
) (_ Result, console []string, _ error) {
	r, err := s.resolveRequest(ctx, options, request)
	if err != nil {
		return Result{}, nil, err
	}
	if r.usesFirecrawl(ctx) && !r.Firecrawl.HasFallback && checkPolicy(ctx, r.Guard, r.link.URL) == nil {
		return Result{}, nil, errcode.Errorf(errcode.NoBackend,
			"a screenshot or the console needs this machine to contact the site, but the settings allow only Firecrawl").
			WithHint("set backends.fetch.fallback to http")
	}
	s.loader.Downloads().ClearOutage(ctx, r.Guard, r.link.URL)
	loadRequest := r.newLoadRequest()
	loadRequest.Render = request.Render // resolveRenderMode sets r.Render to never for a raw request, which Inspect still renders
	p, console, err := s.loader.Inspect(ctx, loadRequest, inspection)
	if err != nil {
		return Result{}, nil, r.addSignInHint(ctx, err)
	}
	return Result{Page: p, Fragment: r.link.Fragment}, console, nil
}
