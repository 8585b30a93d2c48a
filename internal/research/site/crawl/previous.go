package crawl

import (
	"net/url"

	"webagentd/fetch/download"
	"webagentd/internal/research/site/index"
	"webagentd/internal/research/site/scope"
)

// A previousIndex is the index that a refresh replaces.
type previousIndex struct {
	file *index.Index
	info index.Info
	urls []index.URLRecord // indexed by ID minus 1
	// edges maps an edge of the previous index to the same edge in the new one.
	edges map[index.Edge]index.Edge

	// redirectCounts counts the previous pages that now redirect, by the key of the redirect target. duplicateCounts
	// counts those that are now duplicates, by text hash. signInCount counts those that now require a sign-in.
	redirectCounts  map[string]int
	duplicateCounts map[int64]int
	signInCount     int
}

func openPreviousIndex(path string) (*previousIndex, error) {
	file, err := index.Open(path)
	if err != nil {
		return nil, err
	}
	p := &previousIndex{
		file: file, edges: map[index.Edge]index.Edge{}, redirectCounts: map[string]int{}, duplicateCounts: map[int64]int{},
	}
	if p.info, err = file.Info(); err == nil {
		err = file.VisitURLs(func(record index.URLRecord) { p.urls = append(p.urls, record) })
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return p, nil
}

// A cachedPage is a page of the previous index.
type cachedPage struct {
	meta  *index.PageMeta
	edges []index.Edge // nil if its links were not stored
}

// findPage returns the page with key, or nil. p may be nil.
func (p *previousIndex) findPage(key string) (*cachedPage, error) {
	if p == nil {
		return nil, nil
	}
	meta, err := p.file.FindPage(key)
	if err != nil || meta == nil {
		return nil, err
	}
	edges, err := p.file.ReadEdges(meta)
	return &cachedPage{meta, edges}, err
}

// validators returns p's ETag and Last-Modified. It returns the zero value if p or p.edges is nil, because an HTTP 304
// response would not supply the links.
func (p *cachedPage) validators() download.Validators {
	if p == nil || p.edges == nil {
		return download.Validators{}
	}
	return download.Validators{URL: p.meta.URL, ETag: p.meta.ETag, LastModified: p.meta.LastModified}
}

// addCachedLinks adds the targets of cachedEdges, the links of source in the previous index, to the frontier. It
// returns them as edges of the new index.
func (c *crawler) addCachedLinks(source *crawlTarget, cachedEdges []index.Edge) []index.Edge {
	edges := make([]index.Edge, 0, len(cachedEdges))
	for _, cachedEdge := range cachedEdges {
		edge, found := c.previousIndex.edges[cachedEdge]
		if !found {
			edge = c.addCachedLink(source, cachedEdge)
			c.previousIndex.edges[cachedEdge] = edge
		}
		if edge.Target != 0 {
			edges = append(edges, edge)
		}
	}
	return edges
}

func (c *crawler) addCachedLink(source *crawlTarget, cachedEdge index.Edge) index.Edge {
	if cachedEdge.Target < 1 || int(cachedEdge.Target) > len(c.previousIndex.urls) {
		return index.Edge{}
	}
	record := c.previousIndex.urls[cachedEdge.Target-1]
	u, err := url.Parse(record.URL)
	if err != nil || !c.scope.Contains(u) {
		return index.Edge{}
	}
	skip := scope.NotSkipped
	if cachedEdge.IsSkipped {
		skip = scope.SkipView
		if urlState(record.Outcome).isLinkSkip() {
			skip = scope.SkipReason(record.Outcome)
		}
	}
	return c.addEdge(source, u, skip)
}

// retainCachedPage stores cached, the previous copy of t, with its original timestamp. failure is the state of t's
// request.
func (c *crawler) retainCachedPage(t *crawlTarget, cached *cachedPage, failure urlState) error {
	p, err := c.previousIndex.file.ReadPage(cached.meta)
	if err != nil {
		return err
	}
	if failure == urlStateSignIn {
		c.previousIndex.signInCount++
	}
	c.connectionRecorder.Merge(c.previousIndex.info.ConnectionLog)
	c.textHashes[cached.meta.TextHash] = true
	c.frontier.setState(t, urlStateRetained)
	if c.info.OldestCopyAt.IsZero() || cached.meta.CheckedAt.Before(c.info.OldestCopyAt) {
		c.info.OldestCopyAt = cached.meta.CheckedAt
	}
	c.info.IsPrivate = c.info.IsPrivate || c.previousIndex.info.IsPrivate
	t.emptyDepth = 0
	var edges []index.Edge
	if cached.edges != nil {
		edges = c.addCachedLinks(t, cached.edges)
	} else {
		c.discovery.isIncomplete = true
	}
	return c.writer.AddPage(*cached.meta, p, edges)
}

// listUndiscoveredPages returns the URLs of the previous index's pages that are in the scope and were not discovered.
func (c *crawler) listUndiscoveredPages() (urls []*url.URL, err error) {
	if c.previousIndex == nil {
		return nil, nil
	}
	err = c.previousIndex.file.VisitPages(func(meta index.PageMeta) {
		if c.frontier.byKey[meta.Key] != nil || !c.scope.ContainsKey(meta.Key) {
			return
		}
		if u, err := url.Parse(meta.URL); err == nil {
			urls = append(urls, u)
		}
	})
	return urls, err
}
