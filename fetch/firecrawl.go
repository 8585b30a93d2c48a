package fetch

import (
	"context"
	"fmt"

	"webagentd/fetch/cache"
	"webagentd/fetch/reader"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

// usesFirecrawl reports whether r is sent to Firecrawl. It is false for a private host or a URL that needs a secret.
func (r resolvedRequest) usesFirecrawl(ctx context.Context) bool {
	if r.Firecrawl == nil || r.credential != nil || weburl.HasSecret(r.link.URL) {
		return false
	}
	return !weburl.IsPrivateName(r.link.URL.Hostname()) && !r.Guard.MayBeAllowListed(ctx, r.link.URL)
}

func newFirecrawlSource(r resolvedRequest) source {
	firecrawl := *r.Firecrawl
	firecrawl.Raw = r.Raw
	timeout := r.timeout
	if firecrawl.HasFallback {
		timeout = timeout * 2 / 3 // the last third of the timeout is reserved for the fallback
	}
	read := func(ctx context.Context, _ *cache.Entry) (readResult, error) {
		if err := r.Guard.CheckURL(ctx, r.link.URL); err != nil {
			return readResult{}, err
		}
		scrapeCtx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		p, err := firecrawl.Read(scrapeCtx, r.link.URL)
		if err != nil {
			return readResult{}, err
		}
		// Firecrawl follows redirects itself, so the final URL may be one that the policy refuses.
		if finalURL, err := weburl.Parse(p.URL, nil); err == nil && !weburl.IsSameOrigin(finalURL, r.link.URL) {
			if err := checkPolicy(ctx, r.Guard, finalURL); err != nil {
				return readResult{}, err
			}
		}
		return r.newAPIResult(ctx, r.newRedactor().RedactPage(p)), nil
	}
	checkFallback := func(err error) *fallbackDecision {
		if !firecrawl.HasFallback || !reader.AllowsFallback(err) {
			return nil
		}
		return &fallbackDecision{caveat: fmt.Sprintf("Firecrawl failed, so the page was read directly: %v", err)}
	}
	return source{
		method: api.MethodFirecrawl, identity: r.Firecrawl.Identity(), timeout: timeout,
		readPage: read, checkFallback: checkFallback,
	}
}
