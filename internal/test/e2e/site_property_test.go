package e2e

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"webagentd/internal/research/site/index"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// modelPageCount is at most 10, so that a refresh that retains only the entry page is not rejected as an outage.
const modelPageCount = 10

// A siteModel is a signed-in site whose pages, sitemap, version and availability a test changes at random. Page 0 is the
// entry, to which /docs/ redirects.
type siteModel struct {
	mu      sync.Mutex
	pages   [modelPageCount]modelPage
	version int
	session string // the only valid cookie value
	// statusByPath overrides the HTTP status to simulate an outage. The key "" applies to all paths.
	statusByPath map[string]int
	// requestsUntilStall, if positive, is the number of requests until one blocks without a response. That request
	// closes stallSignal.
	requestsUntilStall int
	stallSignal        chan struct{}
}

type modelPage struct {
	revision                       int
	linksTo                        [modelPageCount]bool
	isDeleted, isListed, isNoStore bool
}

func (m *siteModel) formatPagePath(i int) string {
	if i == 0 {
		return fmt.Sprintf("/docs/%d.0/", m.version)
	}
	return fmt.Sprintf("/docs/%d.0/page%d.html", m.version, i)
}

func (m *siteModel) formatPageToken(i int) string {
	return fmt.Sprintf("token%dx%dx%d", m.version, i, m.pages[i].revision)
}

func (m *siteModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	m.requestsUntilStall--
	if m.requestsUntilStall == 0 {
		close(m.stallSignal)
		m.mu.Unlock()
		<-r.Context().Done()
		return
	}
	defer m.mu.Unlock()
	path := r.URL.Path
	switch status := max(m.statusByPath[""], m.statusByPath[path]); {
	case status != 0:
		w.WriteHeader(status)
	case path == "/sitemap.xml":
		urls := []string{m.formatPagePath(0)}
		for i, p := range m.pages {
			if p.isListed {
				urls = append(urls, m.formatPagePath(i))
			}
		}
		newSitemapHandler(urls...)(w, r)
	case path == "/docs/":
		http.Redirect(w, r, m.formatPagePath(0), http.StatusFound)
	default:
		m.servePage(w, r)
	}
}

func (m *siteModel) servePage(w http.ResponseWriter, r *http.Request) {
	for i, p := range m.pages {
		if m.formatPagePath(i) != r.URL.Path || p.isDeleted {
			continue
		}
		if i > 0 && r.Header.Get("Cookie") != "session="+m.session {
			http.Redirect(w, r, "/login", http.StatusFound)
			return
		}
		var links []string
		for target, isLinked := range p.linksTo {
			if isLinked {
				links = append(links, m.formatPagePath(target)+" Next")
			}
		}
		html := formatDocsPage(fmt.Sprint("Page ", i), "It is about the "+m.formatPageToken(i)+".", links...)
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256([]byte(html))))
		if p.isNoStore {
			w.Header().Set("Cache-Control", "no-store")
		}
		http.ServeContent(w, r, "page.html", time.Time{}, strings.NewReader(html))
		return
	}
	http.NotFound(w, r)
}

// listExpectedTokens returns, by path, the token of each storable page that is reachable from the entry page or the
// sitemap.
func (m *siteModel) listExpectedTokens() map[string]string {
	tokens := map[string]string{}
	var isVisited [modelPageCount]bool
	var visit func(int)
	visit = func(i int) {
		if isVisited[i] || m.pages[i].isDeleted {
			return
		}
		isVisited[i] = true
		if !m.pages[i].isNoStore {
			tokens[m.formatPagePath(i)] = m.formatPageToken(i)
		}
		for target, isLinked := range m.pages[i].linksTo {
			if isLinked {
				visit(target)
			}
		}
	}
	for i, p := range m.pages {
		if i == 0 || p.isListed {
			visit(i)
		}
	}
	return tokens
}

// mutate applies one change, selected with the generator random, to the site, and returns its description.
func (m *siteModel) mutate(random *rand.Rand) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	anyPage := random.IntN(modelPageCount)
	innerPage := 1 + random.IntN(modelPageCount-1)
	toggle := func(name string, flag *bool) string {
		*flag = !*flag
		return fmt.Sprintf("set %s of page %d to %v", name, innerPage, *flag)
	}
	switch random.IntN(12) {
	case 0, 1:
		m.pages[anyPage].revision++
		return fmt.Sprint("edit page ", anyPage)
	case 2, 3:
		return toggle(fmt.Sprintf("the link from page %d", anyPage), &m.pages[anyPage].linksTo[innerPage])
	case 4:
		return toggle("isDeleted", &m.pages[innerPage].isDeleted)
	case 5:
		return toggle("isListed", &m.pages[innerPage].isListed)
	case 6:
		return toggle("isNoStore", &m.pages[innerPage].isNoStore)
	case 7:
		m.version++
		return "publish a new version"
	case 8:
		m.session = fmt.Sprintf("s%016x", random.Uint64())
		return "expire the session"
	case 9:
		clear(m.statusByPath)
		return "end all outages"
	}
	paths := []string{"", "/sitemap.xml", m.formatPagePath(anyPage), m.formatPagePath(innerPage), m.formatPagePath(innerPage)}
	statuses := []int{http.StatusForbidden, http.StatusNotFound, http.StatusServiceUnavailable}
	path := paths[random.IntN(len(paths))]
	status := statuses[random.IntN(len(statuses))]
	m.statusByPath[path] = status
	return fmt.Sprintf("answer %q with %d", path, status)
}

// A modelClient runs commands against the site of a siteModel.
type modelClient struct {
	t      *testing.T
	home   *testkit.Home
	model  *siteModel
	origin string
}

func (c modelClient) signIn() {
	c.model.mu.Lock()
	defer c.model.mu.Unlock()
	saveHeaders(c.t, c.home, "Cookie: session="+c.model.session, c.origin)
}

func (c modelClient) refresh(wait bool) *api.IndexStatus {
	return testkit.MustCall(c.home, api.Index, api.IndexRequest{URL: c.origin + "/docs/", Refresh: true, Wait: wait})
}

// runRandomCommand runs one command, selected with the generator random, and returns its description. It ignores
// errors, which are expected during outages.
func (c modelClient) runRandomCommand(random *rand.Rand) string {
	m := c.model
	ctx := c.t.Context()
	m.mu.Lock()
	pageNumber := random.IntN(modelPageCount)
	pageURL := c.origin + m.formatPagePath(pageNumber)
	token := m.formatPageToken(pageNumber)
	m.mu.Unlock()
	switch random.IntN(7) {
	case 0:
		c.signIn()
		return "sign in"
	case 1:
		_, _ = client.Call(ctx, c.home.Client, api.Fetch, api.FetchRequest{URL: pageURL, Fresh: true})
		return "fetch " + pageURL
	case 2:
		_, _ = client.Call(ctx, c.home.Client, api.Explore,
			api.ExploreRequest{Query: token + " tide", Sites: []string{c.origin + "/docs/"}})
		return "explore " + token
	case 3:
		c.killDuringRefresh(1 + random.IntN(16))
		return "kill the daemon during a refresh"
	}
	return fmt.Sprintf("refresh: %+v", c.refresh(true))
}

// killDuringRefresh kills the daemon when a refresh sends its request number requestCount, or when that refresh ends.
func (c modelClient) killDuringRefresh(requestCount int) {
	m := c.model
	stallSignal := make(chan struct{})
	m.mu.Lock()
	m.requestsUntilStall = requestCount
	m.stallSignal = stallSignal
	m.mu.Unlock()
	c.refresh(false)
	testkit.WaitUntil(c.t, "the refresh to stall or end", func() bool {
		select {
		case <-stallSignal:
			return true
		default:
			return listIndexes(c.home, "").Running == 0
		}
	})
	c.home.Signal(syscall.SIGKILL)
	m.mu.Lock()
	m.requestsUntilStall = 0
	m.mu.Unlock()
	c.home.Serve()
}

// An indexDump is the stored pages and search results of an index, without timestamps.
type indexDump struct {
	URL           string
	State         api.IndexState
	PageCount     int
	ContentByPath map[string]string
	RecallByToken map[string]string
}

func (c modelClient) dumpIndex(status *api.IndexStatus, tokens map[string]string) indexDump {
	t := c.t
	dump := indexDump{
		URL: status.URL, State: status.State, PageCount: status.Pages,
		ContentByPath: map[string]string{}, RecallByToken: map[string]string{},
	}
	paths, err := filepath.Glob(filepath.Join(listIndexes(c.home, "").Path, "*"))
	if err != nil || len(paths) != 1 {
		t.Fatalf("the index files are %q, %v", paths, err)
	}
	file, err := index.Open(paths[0])
	testkit.RequireNoError(t, err)
	defer file.Close()
	var metas []index.PageMeta
	testkit.RequireNoError(t, file.VisitPages(func(meta index.PageMeta) { metas = append(metas, meta) }))
	for _, meta := range metas {
		p, err := file.ReadPage(&meta)
		testkit.RequireNoError(t, err)
		dump.ContentByPath[strings.TrimPrefix(meta.URL, c.origin)] = p.Content
	}
	for path, token := range tokens {
		results := testkit.MustCall(c.home, api.Recall,
			api.RecallRequest{Query: token, Sites: []string{status.URL}, Count: 1}).Results
		if len(results) != 1 || results[0].URL != c.origin+path || !strings.Contains(results[0].Content, token) {
			t.Fatalf("%s: a recall of %s returned %+v from %+v", path, token, results, status)
		}
		dump.RecallByToken[token] = results[0].Content
	}
	return dump
}

func TestSuccessfulRefreshEqualsNewIndex(t *testing.T) {
	const seedCount, stepCount = 12, 24
	t.Parallel()
	for seed := range uint64(seedCount) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			m := &siteModel{version: 1, session: "s0123456789abcdef", statusByPath: map[string]int{}}
			for i := 1; i < modelPageCount; i++ {
				m.pages[random.IntN(i)].linksTo[i] = true
			}
			c := modelClient{t: t, home: testkit.Start(t), model: m, origin: testkit.ServeSite(t, m.ServeHTTP)}
			c.signIn()
			c.refresh(true)
			for range stepCount {
				if random.IntN(5) < 3 {
					t.Log(m.mutate(random))
				} else {
					t.Log(c.runRandomCommand(random))
				}
			}

			m.mu.Lock()
			clear(m.statusByPath)
			tokens := m.listExpectedTokens()
			m.mu.Unlock()
			c.signIn()
			refreshedDump := c.dumpIndex(c.refresh(true), tokens)
			actual := slices.Sorted(maps.Keys(refreshedDump.ContentByPath))
			expected := slices.Sorted(maps.Keys(tokens))
			if !slices.Equal(actual, expected) {
				t.Errorf("the refreshed index has %q, expected %q", actual, expected)
			}
			testkit.MustCall(c.home, api.RemoveIndex, api.RemoveIndexRequest{URL: c.origin + "/docs/"})
			if diff := cmp.Diff(c.dumpIndex(c.refresh(true), tokens), refreshedDump); diff != "" {
				t.Errorf("the new index (-) differs from the refreshed one (+):\n%s", diff)
			}
		})
	}
}
