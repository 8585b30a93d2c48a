package access

import (
	"context"
	"net/url"
	"slices"

	"webagentd/fetch/page"
	"webagentd/internal/base/secret"
	"webagentd/internal/research/site/scope"
	"webagentd/ipc/api"
)

// AddNavigation returns a copy of p with the links of the HTML page at u if p.Links is empty, as it is for a Markdown
// response or an old cache entry. Otherwise, and after any error, it returns p.
func (a Settings) AddNavigation(ctx context.Context, p *page.Page, u *url.URL) *page.Page {
	finalURL, err := url.Parse(p.URL)
	if err != nil || p.Links != (page.Links{}) || p.Method != api.MethodHTTP || !a.CanContactSites() ||
		slices.Contains([]string{".md", ".txt", ".json"}, scope.GetExtension(finalURL.Path)) {
		return p
	}
	response, err := a.LoadPage(ctx, Request{URL: u, Render: api.RenderNever})
	if err != nil {
		return p
	}
	withLinks := *p
	withLinks.Links = response.Page.Redact(secret.FindInURL(u)...).Links
	return &withLinks
}
