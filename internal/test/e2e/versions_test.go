package e2e

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

const (
	storageQuestion = "how do I configure the default file storage backend?"
	storageDocsV32  = "Configure the default file storage backend with the DEFAULT_FILE_STORAGE setting."
	storageDocsV42  = "Configure the default file storage backend with the STORAGES setting, a dictionary of every file storage backend."
)

func serveManualPage(site *browserSite, path, tab, heading, text string) string {
	return site.handle(path, testkit.NewStaticHandler("text/html", fmt.Sprintf(
		`<!doctype html><title>%s</title><main><h1>Reference</h1><p>%s</p><h2 id="it">%s</h2><p>%s</p>`+
			`<h2>Uploads</h2><p>New in Django 3.2.18. Changed in Django 3.2: the default file limit.</p></main>`, tab, browserPageText, heading, text)))
}

func serveDjangoPage(r *exploreFixture, version, text string) string {
	return serveManualPage(r.site, "/en/"+version+"/ref/settings/", "Reference | Django documentation | Django",
		"File storage", text)
}

func startVersionsFixture(t *testing.T, objects ...string) *exploreFixture {
	t.Parallel()
	return startExploreFixture(t, append(objects, `{"backends": {"headless": {"provider": "off"}}}`)...)
}

// formatFindingsWithVersions returns each finding of reply after its version.
func formatFindingsWithVersions(reply *api.ExploreReply) (text string) {
	for _, f := range reply.Findings {
		text += "<" + f.Version + "> " + f.Text + "\n"
	}
	return text
}

func TestExploreAnswersForTheVersionInTheQuestion(t *testing.T) {
	r := startVersionsFixture(t)
	r.setResults(serveDjangoPage(r, "4.2", storageDocsV42))
	serveDjangoPage(r, "3.2", storageDocsV32)

	reply, caveats := r.explore("Django 3.2: " + storageQuestion)
	assertContainsAll(t, formatFindingsWithVersions(reply), "<3.2> "+storageDocsV32)
	assertContainsNone(t, formatFindingsWithVersions(reply)+caveats, "STORAGES", "<4.2>", "mismatch", "New in")
	assertContainsAll(t, r.MustRun("explore", "Django 3.2: "+storageQuestion), "/en/3.2/ref/settings/#it (http, version 3.2)")

	reply, caveats = r.explore("Django: " + storageQuestion)
	assertContainsAll(t, formatFindingsWithVersions(reply), "<4.2> "+storageDocsV42)
	assertContainsNone(t, caveats, "mismatch")

	// The site returns 404 for version 1.11, and redirects version 2.2 to its root page.
	r.site.handle("/en/2.2/ref/settings/",
		http.RedirectHandler(serveManualPage(r.site, "/en/2.2/", "Django documentation", "Welcome", "Hello."),
			http.StatusFound).ServeHTTP)
	for _, version := range []string{"1.11", "2.2"} {
		reply, caveats = r.explore("Django " + version + ": " + storageQuestion)
		assertContainsAll(t, formatFindingsWithVersions(reply), "<4.2> "+storageDocsV42)
		assertContainsAll(t, caveats,
			"Version mismatch: the question names Django "+version+", but "+r.site.url+"/en/4.2/ref/settings/ is for 4.2.")
		assertContainsNone(t, caveats+string(reply.Evidence), "could not be read", "good")
	}
}

func TestExploreFindsNodesManualForAMajorVersion(t *testing.T) {
	r := startVersionsFixture(t)
	const copyDescription = "fs.cp copies a whole directory. "
	r.setResults(serveManualPage(r.site, "/api/fs.html", "Reference | Node.js v22.3.0 Documentation", "fs.cp",
		copyDescription+"It is stable."))
	serveManualPage(r.site, "/docs/latest-v18.x/api/fs.html", "Reference | Node.js v18.20.4 Documentation", "fs.cp",
		copyDescription+"It is experimental, and not yet stable.")
	reply, _ := r.explore("Node 18: is fs.cp stable?")
	assertContainsAll(t, formatFindingsWithVersions(reply), "<18.20.4> "+copyDescription+"It is experimental")
	assertContainsNone(t, formatFindingsWithVersions(reply), "<22")
}

func TestExplorePrefersTheExpectedVersionAmongDifferentPages(t *testing.T) {
	r := startVersionsFixture(t)
	r.setResults(serveManualPage(r.site, "/new", "Storage in Django 4.2", "File storage", storageDocsV42),
		serveManualPage(r.site, "/old", "Storage in Django 3.2", "File storage", storageDocsV32))
	for _, version := range []string{"3.2", "4.2"} {
		reply, _ := r.explore("Django " + version + ": " + storageQuestion)
		if !strings.HasPrefix(formatFindingsWithVersions(reply), "<"+version+">") {
			t.Errorf("for %s, got:\n%s", version, formatFindingsWithVersions(reply))
		}
	}
}

func TestExploreUsesThePinWithoutSendingItToProviders(t *testing.T) {
	r := startVersionsFixture(t)
	testkit.WriteFile(t, filepath.Join(r.Project, "requirements.txt"), "secret-sauce==1.0\nDjango==3.2.25\n")
	r.setResults(serveDjangoPage(r, "4.2", storageDocsV42))
	serveDjangoPage(r, "3.2", storageDocsV32)

	output := r.MustRun("explore", "Django: "+storageQuestion)
	assertContainsAll(t, output, storageDocsV32, "Django 3.2.25 were preferred, since requirements.txt pins it")
	assertContainsNone(t, output, "STORAGES")
	assertContainsAll(t, r.MustRun("explore", "Django 4.2: "+storageQuestion), storageDocsV42)

	assertContainsNone(t, r.searchLog.String(), "3.2", "secret")

	// With Firecrawl, no versioned URL is requested, because it would disclose the pinned version.
	r.MustRun("set", "fetch.provider=firecrawl", "fetch.fallback=http", "fetch.baseUrl="+testkit.ServeEndpoint(t, http.NotFound))
	output = r.MustRun("explore", "--json", "Django: "+storageQuestion)
	assertContainsAll(t, output, "Version mismatch: requirements.txt pins Django 3.2.25")
	assertContainsNone(t, output, "/en/3.2/")
}

func TestExploreReturnsTheReleasesBetweenTwoVersions(t *testing.T) {
	r := startVersionsFixture(t)
	log := "# Changelog\n\n"
	for minor := 12; minor > 0; minor-- {
		log += fmt.Sprintf("## [1.%d.0] - 2024-03-%02[1]d\n\n### Fixed\n\n", minor)
		for entry := range 8 {
			log += fmt.Sprintf("- Entry %d of release %d mends a small fault in the parser.\n", entry, minor)
		}
		log += map[int]string{2: "- Retries wait for a fixed second.\n", 7: "- Retries now back off exponentially.\n"}[minor] + "\n"
	}
	address := r.site.handle("/widget/CHANGELOG.md", testkit.NewStaticHandler("text/markdown", log))
	r.setResults(r.manualURL, address)
	explore := func(question string, maxChars int) (reply *api.ExploreReply, labels string) {
		reply = testkit.MustCall(r.Home, api.Explore, api.ExploreRequest{Query: question, MaxChars: &maxChars})
		size := 0
		for _, f := range reply.Findings {
			labels += f.Version + " "
			size += utf8.RuneCountInString(f.Text)
		}
		if size > maxChars {
			t.Errorf("%q: %d characters", question, size)
		}
		return reply, labels
	}

	for _, question := range []string{"What changed in widget between 1.8 and 1.11?", "what changed from 1.8 to 1.11? " + address} {
		reply, labels := explore(question, 7000)
		assertContainsAll(t, formatFindingsWithVersions(reply), "Entry 0 of release 11", "Entry 7 of release 9")
		if labels != "1.11.0 1.10.0 1.9.0 " || reply.Evidence != api.EvidenceGood || len(reply.Caveats) > 0 {
			t.Errorf("%q: got %s with %s evidence and %q", question, labels, reply.Evidence, reply.Caveats)
		}
	}

	reply, labels := explore("What changed in widget between 1.8 and 1.11?", 900)
	var offset int
	_, caveatSuffix, _ := strings.Cut(strings.Join(reply.Caveats, " "), "3 of the 3 releases are cut short")
	_, _ = fmt.Sscan(caveatSuffix[strings.Index(caveatSuffix, "=")+1:], &offset)
	remainingContent := testkit.MustCall(r.Home, api.Fetch,
		api.FetchRequest{URL: address, View: api.View{Offset: offset}}).Content
	if labels != "1.11.0 1.10.0 1.9.0 " || !strings.HasPrefix(remainingContent, "## [1.11.0]") {
		t.Errorf("got %s and %q", labels, reply.Caveats)
	}

	reply, _ = explore("widget changelog 1.10 to 2.0", 7000)
	assertContainsAll(t, strings.Join(reply.Caveats, "\n"), "only the releases from 1.1.0 to 1.12.0")

	reply, _ = explore("What changed about retries in widget between 1.3 and 1.11?", 1500)
	assertContainsAll(t, formatFindingsWithVersions(reply), "back off exponentially")
	assertContainsNone(t, formatFindingsWithVersions(reply), "fixed second")
}

func TestExploreAppliesPinOrReportsInvalidManifest(t *testing.T) {
	r := startVersionsFixture(t)
	r.setResults(serveDjangoPage(r, "4.2", storageDocsV42))
	serveDjangoPage(r, "3.2", storageDocsV32)
	const hashedRequirement = "django==3.2.5 \\\n    --hash=sha256:ab\n"
	for _, c := range []struct {
		files              map[string]string // relative to a repository whose working directory is "service"
		question, expected string
	}{
		{map[string]string{"service/requirements.txt": hashedRequirement}, "Django: ", storageDocsV32},
		{
			map[string]string{"requirements.txt": "django==4.2\n", "service/uv.lock": "[[package]]\nname = \"django\"\nversion = \"3.2.5\"\n"},
			"Django: ", storageDocsV32,
		},
		{map[string]string{"service/requirements.txt": "django==3.2.5\n"}, "For the latest upload in Django, ", storageDocsV32},
		{
			map[string]string{"service/pyproject.toml": "[project]\ndependencies = [\"django==3.2.5\"\n"},
			"Django: ", "pyproject.toml could not be read",
		},
	} {
		root := testkit.TempDir(t)
		c.files[".git"] = ""
		for name, content := range c.files {
			testkit.WriteFile(t, filepath.Join(root, name), content)
		}
		assertContainsAll(t, r.MustRun("explore", "--project", filepath.Join(root, "service"), c.question+storageQuestion),
			c.expected)
	}
}
