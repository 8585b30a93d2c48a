// Package explore answers questions from the web: it reads the links in a question, searches, reads the top results,
// and returns the passages that answer. It also reads the results of a search, and ranks those of a recall. Each
// question has a corpus (corpus.go), which stores and ranks its pages. The steps that supply pages are a loader
// (loader.go), a searcher (searcher.go), site indexes (index.go), site walks (walk.go) and dependencies (packages.go);
// research.go runs them. answer.go converts a corpus to findings, and reply.go merges the answers of all questions.
package explore

import (
	"cmp"
	"context"
	"net/url"
	"sync"
	"time"

	"webagentd/fetch/page"
	"webagentd/internal/base/panics"
	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/packages"
	"webagentd/internal/research/rank"
	"webagentd/internal/research/site"
	"webagentd/ipc/api"
)

// An Explorer contains the services that explore uses, under one request's settings. Each function must return when its
// context is done.
type Explorer struct {
	rank.Ranker
	Search SearchFunc
	Read   ReadFunc
	Recall RecallFunc
	// IsPrivate reports whether a URL is read with credentials or on a private network. It may be nil.
	IsPrivate func(ctx context.Context, u *url.URL) bool

	Sites        *site.View     // nil if site indexes and walks are unavailable
	Packages     *packages.View // nil if packages are unavailable
	Project      Project
	BlockedHosts *BlockedHosts
	RouteKey     string // identifies the upstream proxy and DNS settings
}

type (
	// SearchFunc sends a query to the search providers.
	SearchFunc func(ctx context.Context, request api.SearchRequest) (*api.SearchReply, error)
	// ReadFunc fetches one page.
	ReadFunc func(ctx context.Context, request ReadRequest) (ReadResult, error)
	// RecallFunc returns up to count stored pages for query, the best first.
	RecallFunc func(ctx context.Context, query string, count int) (pages []ReadResult, caveats []string, err error)
)

// ReadRequest is the argument of a ReadFunc.
type ReadRequest struct {
	URL    string
	Render api.Render
	// IsFromCaller allows saved headers to be sent. It is false for a URL from a search result or a page.
	IsFromCaller bool
}

// ReadResult is the result of a ReadFunc. NeedsBrowser is set, with or without an error, if rendering might succeed.
type ReadResult struct {
	Page         *page.Page
	Fragment     string      // the URL's fragment, unless the reader has already applied it
	Within       []page.Span // if set, only these parts of the page are ranked
	Version      string      // the page's version label in its site's index, such as "next"
	Caveats      []string
	NeedsBrowser bool
}

// Project is the caller's working directory, whose manifests determine the expected versions.
type Project struct {
	Dir string // the absolute path, or "" if the caller has no project
	// ReadsThroughProvider is true if a third party fetches the pages. URLs then contain no versions from the
	// manifests.
	ReadsThroughProvider bool
}

// maxConcurrentQuestions limits the concurrent searches of one request to the providers' concurrency limits.
const maxConcurrentQuestions = 4

// Explore answers request. It fails only if request is invalid, or if the search fails and no other source has
// findings. Shortly before ctx's deadline it returns a partial reply.
func (w Explorer) Explore(ctx context.Context, request api.ExploreRequest) (*api.ExploreReply, error) {
	start := time.Now()
	questions, requestCaveats, err := listQuestions(request)
	if err != nil {
		return nil, err
	}
	if err := excerpt.ValidateView(api.View{MaxChars: request.MaxChars}); err != nil {
		return nil, err
	}
	sites, err := site.Parse(request.Sites...)
	if err != nil {
		return nil, err
	}
	limit := excerpt.ResolveLimit(request.MaxChars)
	scope := requestScope{
		sites: sites, excludedSites: request.ExcludeSites, freshness: request.Freshness,
		questionCount: len(questions), passageLimit: max(limit/len(questions), 1),
	}
	if w.Packages != nil {
		if scope.packages, err = w.Packages.ParseTargets(request.Packages); err != nil {
			return nil, err
		}
	}
	results, err := w.researchAll(ctx, questions, scope)
	if err != nil {
		return nil, err
	}
	sharePages(results)
	for _, result := range results {
		result.corpus.rerank(ctx)
	}
	reply := buildReply(questions, buildAnswers(results, limit), len(request.Questions) > 0 || len(questions) > 1)
	reply.Caveats = append(reply.Caveats, requestCaveats...)
	for _, result := range results {
		if result.err != nil && len(reply.Findings) == 0 {
			return nil, result.err
		}
	}
	reply.Trace.Millis = time.Since(start).Milliseconds()
	return reply, nil
}

// researchAll collects the pages for questions concurrently, and returns after all reads have ended.
func (w Explorer) researchAll(ctx context.Context, questions []api.Question, scope requestScope) ([]*researchResult, error) {
	if len(questions) > 1 {
		w.Read = deduplicateReads(w.Read)
	}
	researchCtx, cancel := withReplyMargin(ctx)
	results := make([]*researchResult, len(questions))
	errs := make([]error, len(questions))
	slots := make(chan struct{}, maxConcurrentQuestions)
	var researchers, readers sync.WaitGroup
	for i, q := range questions {
		slots <- struct{}{}
		researchers.Go(func() {
			defer func() { <-slots }()
			results[i], errs[i] = panics.Call(func() (*researchResult, error) {
				return w.researchQuestion(researchCtx, q, scope, &readers), nil
			})
		})
	}
	researchers.Wait()
	cancel()
	readers.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	w.BlockedHosts.recordReads(w.RouteKey, listDistinctSources(results))
	for _, result := range results {
		if result.searchErr != nil && !result.corpus.reachesConfidence(goodEvidenceThreshold) {
			result.searchCaveats = append(
				result.searchCaveats,
				addRecalledPages(ctx, w.Recall, result.corpus, result.searchErr)...)
		}
	}
	return results, nil
}

// withReplyMargin returns a context that ends early enough before ctx's deadline to build a reply.
func withReplyMargin(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, hasDeadline := ctx.Deadline()
	if !hasDeadline {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/10, 500*time.Millisecond)))
}
