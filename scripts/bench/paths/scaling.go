package main

import (
	"encoding/json"
	"fmt"
	"image/color"
	"path/filepath"
	"strings"
	"time"

	"webagentd/internal/test/samples"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

// baseScale and largeScale multiply the size of each sample.
const baseScale, largeScale = 1, 10

const browserConfig = `{"backends": {"headless": {"provider": "local-browser"}}}`

// answerMarker is the word that identifies a correct reply.
const answerMarker = "zqretriesqz"

// sampleSite serves a sample of each format at two origins, one of which requires a saved header.
type sampleSite struct {
	publicURL, privateURL string
	packageName           string // an npm package of the same scale, for prepareHome
	packageFiles          map[string][]byte
}

const savedHeaderToken = "sesame-0123456789"

func (s sampleSite) buildURL(name string) string { return s.publicURL + "/" + name }

func (s sampleSite) buildManualURL() string { return s.buildURL("manual/") }

// newManualURLGenerator returns a generator of unique URLs that contain prefix and all serve the manual.
func (s sampleSite) newManualURLGenerator(prefix string) func() string {
	return newUniqueGenerator(s.buildURL("copy-" + prefix + "%d/"))
}

// prepareHome indexes the site's manual in h, installs its package in h's project, and saves the header for s.privateURL.
func (s sampleSite) prepareHome(t testkit.T, h *testkit.Home) {
	h.MustRun("index", s.buildManualURL())
	for path, content := range s.packageFiles {
		testkit.WriteFile(t, filepath.Join(h.Project, "node_modules", s.packageName, path), string(content))
	}
	saveHeader := h.Command("key", "set", s.privateURL)
	saveHeader.Stdin = strings.NewReader("X-Token: " + savedHeaderToken)
	mustRunCommand(t, saveHeader)
}

func (r *benchmarkEnv) serveSamples(scale int) sampleSite {
	files := map[string][]byte{
		"article.html": samples.GenerateArticle(answerMarker, 50*scale),
		"app.html":     samples.GenerateApp(answerMarker, 10*scale),
		"t/1.json":     samples.GenerateTopic(answerMarker, 20*scale),
		"tables.pdf":   samples.GeneratePDF(answerMarker, 10*scale),
		"openapi.json": samples.GenerateOpenAPI(answerMarker, 100*scale),
		"data.json":    samples.GenerateJSON(answerMarker, 2000*scale),
		"steps.ipynb":  samples.GenerateNotebook(answerMarker, 50*scale),
		"report.docx":  samples.GenerateWord(r.t, answerMarker, 50*scale),
		"picture.png":  samples.GeneratePNG(r.t, color.RGBA{A: 255}, 3e6*scale),
	}
	for name, page := range samples.GenerateManual(answerMarker, 50*scale) {
		files["manual/"+name] = page
	}
	dir := testkit.TempDir(r.t)
	for name, content := range files {
		testkit.WriteFile(r.t, filepath.Join(dir, name), string(content))
	}
	// With no validators, a fresh request downloads and converts again.
	const commonDirectives = "expires 1h; etag off; if_modified_since off; default_type application/octet-stream;"
	site := sampleSite{packageName: fmt.Sprint("workerkit", scale)}
	site.packageFiles = samples.GeneratePackage(site.packageName, answerMarker, 30*scale)
	site.publicURL, _ = testkit.StartNginx(r.t, dir,
		commonDirectives+`rewrite ^/copy-\w+/(.*) /manual/$1; error_page 500 /article.html; location = /broken { return 500; }`)
	tokenCheck := `if ($http_x_token != "` + savedHeaderToken + `") { return 401; }`
	site.privateURL, _ = testkit.StartNginx(r.t, dir, commonDirectives+tokenCheck)
	return site
}

// scalableFeature is a feature whose cost depends on the size of its input.
type scalableFeature struct {
	featureRequest
	expected       string // a substring of the socket's reply
	usesModel      bool
	expectsFailure bool
}

func (f scalableFeature) withExpected(expected string) scalableFeature {
	f.expected = expected
	return f
}

func (f scalableFeature) withModel() scalableFeature {
	f.usesModel = true
	return f
}

func newScalableFeatures(site sampleSite) []scalableFeature {
	newFeature := func(name, route string, subject func() string, fields options) scalableFeature {
		return scalableFeature{featureRequest: featureRequest{name, route, subject, fields}, expected: answerMarker}
	}
	newFetch := func(name, url string, fields options) scalableFeature {
		return newFeature(name, "fetch", newConstantGenerator(url), fields)
	}
	newUncachedFetch := func(name, file string, fields options) scalableFeature {
		fields["fresh"] = true
		return newFetch(name, site.buildURL(file), fields)
	}
	// The lexical ranking must find the answer in a site, which it does not for samples.Question.
	const lexicalQuestion = "which setting controls the retry budget of a worker"
	nextQuery := newUniqueGenerator(lexicalQuestion + " %d")
	nextVagueQuery := newUniqueGenerator("which setting limits attempts in the retry budget %d")
	article := site.buildURL("article.html")
	nextArticleQuery := newUniqueGenerator(samples.Question + " %d " + article)
	nextWalkURL := site.newManualURLGenerator("walk")
	nextWalkSites := func() []string { return []string{nextWalkURL()} }
	indexedSites := []string{site.buildManualURL()}
	terms := []string{"retry budget", "worker", "setting"}
	questions := []string{lexicalQuestion, "when does a lock expire", "what signs a certificate", "how is a batch split"}
	packageURL := "npm:" + site.packageName
	clickSteps := json.RawMessage(`[{"action": "click", "target": "Guide"}]`)
	errorBody := newUncachedFetch("an error's body, 50 sections", "broken", options{})
	errorBody.expectsFailure = true
	return []scalableFeature{
		newUncachedFetch("HTML, 50 sections", "article.html", options{}),
		newFetch("the same with saved headers", site.privateURL+"/article.html", options{"fresh": true}),
		newUncachedFetch("the same with its links", "article.html", options{"links": true}).withExpected(`"links":[`),
		errorBody,
		newUncachedFetch("a reader: Discourse, 20 posts", "t/1", options{}),
		newUncachedFetch("PDF, 10 pages with tables", "tables.pdf", options{}).withExpected("| --- |"),
		newUncachedFetch("OpenAPI, 100 operations", "openapi.json", options{}).withExpected("POST /things0"),
		newUncachedFetch("a path in JSON, 2,000 records", "data.json", options{"section": "about.retries"}),
		newUncachedFetch("notebook, 50 steps", "steps.ipynb", options{}).withExpected("```"),
		newUncachedFetch("Word, 50 sections with tables", "report.docx", options{}),
		newUncachedFetch("image to scale down, 3 megapixels", "picture.png", options{}).withExpected(`"images":[`),
		newUncachedFetch("browser render, 10 sections", "app.html", options{"render": "always"}),
		newUncachedFetch("browser render, 50 sections of HTML", "article.html", options{"render": "always"}),
		newUncachedFetch("screenshot, 10 sections", "app.html", options{"screenshot": true}).withExpected(`"images":[`),
		newUncachedFetch("console, 10 messages", "app.html", options{"console": true}).withExpected(`"console":[`),
		newFeature("act: open, click and close, 10 sections", "act", newConstantGenerator(site.buildURL("app.html")),
			options{"steps": clickSteps, "close": true}),
		newFetch("query on a cached page, 50 sections", article, options{"query": samples.Question}),
		newFetch("the same with the model", article, options{"query": samples.Question}).withModel(),
		newFeature("explore of that page and three results, with the model", "explore", nextArticleQuery, nil).withModel(),
		newFeature("walk of a new site, 50 pages", "explore", nextQuery, options{"sites": nextWalkSites}),
		newFeature("index, 50 pages", "index", site.newManualURLGenerator("index"), options{"wait": true}).
			withExpected(`"state":"done"`),
		newFeature("refresh of that index", "index", newConstantGenerator(site.buildManualURL()),
			options{"wait": true, "refresh": true}).withExpected(`"state":"done"`),
		newFeature("explore in the index", "explore", nextQuery, options{"sites": indexedSites}),
		newFeature("the same with terms", "explore", nextQuery, options{"sites": indexedSites, "terms": terms}),
		newFeature("four questions in the index", "explore", nil, options{"sites": indexedSites, "questions": questions}),
		newFeature("a vaguer question there, with the model", "explore", nextVagueQuery, options{"sites": indexedSites}).
			withModel(),
		newFeature("explore in an indexed package, 500 KB", "explore", nextQuery, options{"packages": []string{packageURL}}),
		newFetch("find in that package", packageURL, options{"find": answerMarker}),
		newFetch("a declaration in that package", packageURL, options{"section": "step20x7"}).withExpected("step20x7"),
	}
}

// measureScaling times each feature on a usual input and on one ten times larger.
func (r *benchmarkEnv) measureScaling() {
	sites := []sampleSite{r.serveSamples(baseScale), r.serveSamples(largeScale)}
	withModel := map[bool]*daemonClients{
		false: r.connect(r.startDaemon(browserConfig)),
		true:  r.connect(r.startDaemon(r.buildModelConfig())),
	}
	for _, site := range sites {
		for _, clients := range withModel {
			site.prepareHome(r.t, clients.home)
		}
	}
	measure.PrintTableHeader("A usual input, and one ten times larger (median wall time; target: cost grows at most 10x)",
		"Feature, uncached unless it says so", "Socket", "MCP", "Command", "Larger: socket", "MCP", "Command", "Growth")
	small := newScalableFeatures(sites[0])
	large := newScalableFeatures(sites[1])
	for i, f := range small {
		if !r.rowPattern.MatchString(f.name) {
			continue
		}
		clients := withModel[f.usesModel]
		elapsed := r.verifyFeature(clients, f) + r.verifyFeature(clients, large[i])
		rounds := min(max(int(time.Second/elapsed), 3), 15) | 1
		times := measure.TimeInterleaved(
			rounds,
			append(clients.buildCalls(f.featureRequest, f.expectsFailure),
				clients.buildCalls(large[i].featureRequest, f.expectsFailure)...)...)
		measure.PrintRow(f.name, times[0], times[1], times[2], times[3], times[4], times[5],
			measure.FormatRatio(times[3], times[0]))
	}
}

// verifyFeature sends f through clients once as a warm-up, and returns the duration. A wrong reply aborts the run.
func (r *benchmarkEnv) verifyFeature(clients *daemonClients, f scalableFeature) time.Duration {
	startTime := time.Now()
	testkit.RequireNoError(r.t, f.checkReply(clients))
	return time.Since(startTime)
}

// checkReply sends f through the socket of clients, and returns an error unless the reply is as f expects.
func (f scalableFeature) checkReply(clients *daemonClients) error {
	var reply strings.Builder
	succeeded := clients.sendRequest(f.featureRequest, &reply)
	if succeeded == f.expectsFailure || !strings.Contains(reply.String(), f.expected) {
		return fmt.Errorf("%s: the reply has the wrong status or lacks %q: %.1000s", f.name, f.expected, reply.String())
	}
	if f.usesModel && !testkit.Process(clients.home.PID).HasMapping(".int8") {
		return fmt.Errorf("%s: the model was not used", f.name)
	}
	return nil
}
