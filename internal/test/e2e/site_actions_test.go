package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestSignedInWalkAndCrawlSkipActionLinks(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	actionLinks := map[string]string{ // actionLinks maps each link's target to its attributes and text.
		"/logout": ">Log out alice", "/signout": ">Abmelden", "/logout.html": ">Bye", "/wiki/Special:UserLogout": ">Bye",
		"/?logout=1": ">Bye", "/session/destroy": ">Bye", "/orders/3/delete": ">Order 3", "/unsubscribe": ">Mail",
		"/a1": ">Sign out", "/a2": ` data-method="delete">Order 4`, "/a3": ` data-confirm="Sure?">Order 5`,
		"/a4": ` rel="nofollow">Order 6`,
	}
	links := `<a href="/keys.html">Keys</a> <a href="/detour">More</a>`
	for target, attributesAndText := range actionLinks {
		links += fmt.Sprintf(` <a href="%s"%s</a>`, target, attributesAndText)
	}
	s.servePage("/", "Shop", links)
	s.servePage("/keys.html", "Keys", exploreAnswer)
	s.handle("/detour", newResponseHandler(http.StatusFound, "", "Location", "/logout"))
	s.handle("/sitemap.xml", testkit.NewStaticHandler("text/xml", "<urlset><url><loc>"+s.url+"/unsubscribe</loc></url></urlset>"))
	saveHeaders(t, h, "Cookie: session="+savedToken, s.url)

	_, walkCaveats := exploreSites(h, "", "how long do emperor penguins incubate?", s.url+"/")
	crawlCaveats := indexSite(t, h, api.IndexRequest{URL: s.url + "/"}, api.IndexDone, 2)
	refreshCaveats := indexSite(t, h, api.IndexRequest{URL: s.url + "/", Refresh: true}, api.IndexDone, 2)
	for _, caveats := range []string{walkCaveats, crawlCaveats, refreshCaveats} {
		assertContainsAll(t, caveats, "the link may perform an action", fmt.Sprintf("and %d more", len(actionLinks)))
	}
	paths := s.takePaths()
	for target := range actionLinks {
		assertContainsNone(t, paths, " "+target+" ")
	}
}

func TestSignedOutPagesNamedLikeActionsOrFilesAreRead(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	s := newAllowListedDocsSite(t)
	links := []string{"logout logout", "archive.zip archive.zip"}
	for i := range 20 {
		links = append(links, fmt.Sprintf("release%d.tgz Release %[1]d", i))
		s.handle(fmt.Sprintf("/api/release%d.tgz", i), testkit.NewStaticHandler("application/octet-stream", "\x00\x01\x02"))
	}
	s.servePage("/api/", "API", "Its functions.", links...)
	s.servePage("/api/logout", "logout", "The logout function clears the session.")
	s.servePage("/api/archive.zip", "archive.zip", "The archive.zip function compresses a directory.")
	assertAnswers := func() {
		logout, _ := exploreSites(h, "", "what does the logout function do?", s.url+"/api/")
		zip, _ := exploreSites(h, "", "what does archive.zip do?", s.url+"/api/")
		assertContainsAll(t, logout+zip, "clears the session", "compresses a directory")
	}
	assertAnswers()
	s.takeRequests()
	indexSite(t, h, api.IndexRequest{URL: s.url + "/api/"}, api.IndexDone, 3)
	if archiveCount := strings.Count(s.takePaths(), ".tgz"); archiveCount > 8 {
		t.Errorf("the crawl requested %d of 20 archives", archiveCount)
	}
	assertAnswers()
}

func TestExploreDoesNotFollowActionLinkOfSignedInSite(t *testing.T) {
	t.Parallel()
	s := newAllowListedDocsSite(t)
	s.servePage("/keys.html", "Signing keys",
		`To rotate the signing key, see <a href="/rotation.html">signing key rotation</a>, `+
			`or <a href="/keys/7" data-method="post">rotate the signing key</a>.`)
	s.servePage("/rotation.html", "Rotation", exploreAnswer)
	provider, _ := newLoggingProvider(t, s.url+"/keys.html")
	h := testkit.Start(t, provider)
	saveHeaders(t, h, "Cookie: session="+savedToken, s.url)

	_, caveats := exploreSites(h, "", exploreQuestion+" "+s.url+"/keys.html")
	paths := s.takePaths()
	assertContainsAll(t, paths+caveats, "/rotation.html", "may perform an action: "+s.url+"/keys/7")
	assertContainsNone(t, paths, "/keys/7")
}
