package config

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestMergeRules(t *testing.T) {
	t.Parallel()
	const (
		searxngConfig = `"search": {"provider": "searxng", "baseUrl": "http://a",
			"baseUrls": {"searxng": "http://b", "google-serp": "http://g"},
			"keyHeader": "K", "fallback": "duckduckgo", "options": {"language": "de", "safesearch": 1}, "fanout": {"mode": "on"}}`
		bothBaseURLs    = `"baseUrls": {"searxng": "http://b", "google-serp": "http://g"}`
		firecrawlConfig = `"fetch": {"provider": "firecrawl", "baseUrl": "http://f", ` +
			`"apiKey": "k", "fallback": "http", "options": {"onlyMainContent": false}}`
		proxy         = `"proxy": {"url": "http://p:1", "username": "u", "password": "w"}`
		networkConfig = `"network": {"allowRanges": ["10.0.0.0/8"], "allowHosts": ["a:1"], "denyHosts": ["d"], "trustProxyDns": true}`
	)
	for _, c := range []struct{ name, userConfig, project, expected string }{
		{"an unset value is inherited", `"search": {"provider": "brave", "fallback": "exa"}`, `"search": {"keyHeader": "K", "fallback": null}`,
			"search.provider=brave search.fallback=exa search.keyHeader=K"},
		{"the same provider keeps everything", `"search": {"provider": "searxng", "baseUrl": "http://a", "options": {"language": "de"}}`,
			`"search": {"provider": "SearXNG", "options": {"safesearch": 0}}`,
			"search.provider=searxng search.baseUrl=http://a search.options.language=de search.options.safesearch=0"},
		{"a different provider drops the dependent settings", searxngConfig, `"search": {"provider": "brave"}`,
			"search.provider=brave search.baseUrls.searxng=http://b search.baseUrls.google-serp=http://g search.keyHeader=K"},
		{"a layer's own dependent settings are kept", `"search": {"provider": "searxng", "baseUrl": "http://a", "fallback": "exa", "options": {"language": "de"}}`,
			`"search": {"provider": "google-serp", "baseUrl": "http://z", "options": {"safesearch": 2}}`,
			"search.provider=google-serp search.baseUrl=http://z search.options.safesearch=2"},
		{"the default provider counts as a provider", `"search": {"baseUrl": "http://a"}`, `"search": {"provider": "google-serp"}`,
			"search.provider=google-serp"},
		{"baseUrls merges by entry", `"search": {` + bothBaseURLs + `}`, `"search": {"baseUrls": {"SearXNG": "http://z"}}`,
			"search.baseUrls.searxng=http://z search.baseUrls.google-serp=http://g"},
		{"another fetch provider drops all", firecrawlConfig, `"fetch": {"provider": "http"}`, "fetch.provider=http"},
		{"the same fetch provider keeps all", firecrawlConfig, `"fetch": {"provider": "firecrawl", "baseUrl": "http://z"}`,
			"fetch.provider=firecrawl fetch.baseUrl=http://z fetch.apiKey=k " +
				"fetch.fallback=http fetch.options.onlyMainContent=false"},
		{"allow lists replace", networkConfig, `"network": {"allowRanges": ["10.1.0.0/16"], "allowHosts": []}`,
			"network.allowRanges=10.1.0.0/16 network.allowHosts=[] network.denyHosts=d network.trustProxyDns=true"},
		{"another proxy inherits no credentials", proxy, `"proxy": {"url": "http://q:1"}`, "proxy.url=http://q:1"},
		{"a different proxy does not inherit the password", proxy, `"proxy": {"url": "http://p:2", "username": "x"}`, "proxy.url=http://p:2 proxy.username=x"},
		{"the same proxy inherits credentials", proxy, `"proxy": {"url": "p:1/"}`, "proxy.url=p:1/ proxy.username=u proxy.password=w"},
		{"an empty proxy URL means none", proxy, `"proxy": {"url": ""}`, `proxy.url=""`},

		{"clear the proxy", proxy, `"cleared": ["proxy"]`, ""},
		{"clear the proxy's URL", proxy, `"cleared": ["proxy.url"]`, ""},
		{"clear its password", proxy, `"cleared": ["backends.proxy.password"]`, "proxy.url=http://p:1 proxy.username=u"},
		{"clearing network keeps denyHosts", networkConfig, `"cleared": ["network", "network.denyHosts"]`, "network.denyHosts=d"},
		{"clear single fields", searxngConfig, `"cleared": ["search.keyHeader", "search.fallback", ` +
			`"search.options.language", "search.fanout", "search.baseUrls"]`,
			"search.provider=searxng search.baseUrl=http://a search.options.safesearch=1"},
		{"clear Firecrawl's fields", firecrawlConfig, `"cleared": ["fetch.baseUrl", "fetch.apiKey", "fetch.fallback", "fetch.options"]`, "fetch.provider=firecrawl"},
		{"the same layer restores", `"search": {"fallback": "exa"}`, `"cleared": ["search.fallback"], "search": {"fallback": "brave"}`, "search.fallback=brave"},
		{"providers and unknown paths stay", `"search": {"provider": "exa"}`, `"cleared": ["search.provider", "search", "nonsense"]`, "search.provider=exa"},
		{"clear searxng's endpoint at both paths", `"search": {"provider": "searxng", "baseUrl": "http://a", ` + bothBaseURLs + `}`,
			`"cleared": ["search.endpoints.SearXNG"]`, "search.provider=searxng search.baseUrls.google-serp=http://g"},
		{"clearing google-serp's endpoint keeps searxng's", `"search": {"provider": "searxng", "baseUrl": "http://a", ` + bothBaseURLs + `}`,
			`"cleared": ["search.endpoints.google-serp"]`, "search.provider=searxng search.baseUrl=http://a search.baseUrls.searxng=http://b"},
		{"clearing searxng's endpoint keeps google-serp's", `"search": {"provider": "google-serp", "baseUrl": "http://a", ` + bothBaseURLs + `}`,
			`"cleared": ["search.endpoints.searxng"]`, "search.provider=google-serp search.baseUrl=http://a search.baseUrls.google-serp=http://g"},
		{"under a hosted provider baseUrl is searxng's", `"search": {"provider": "exa", "baseUrl": "http://a"}`,
			`"cleared": ["search.endpoints.searxng"]`, "search.provider=exa"},
		{"search.baseUrl clears only that", `"search": {"provider": "searxng", "baseUrl": "http://a", "baseUrls": {"searxng": "http://b"}}`,
			`"cleared": ["search.baseUrl"]`, "search.provider=searxng search.baseUrls.searxng=http://b"},
		{"a baseUrls entry clears only that", `"search": {"provider": "searxng", "baseUrl": "http://a", "baseUrls": {"searxng": "http://b"}}`,
			`"cleared": ["search.baseUrls.searxng"]`, "search.provider=searxng search.baseUrl=http://a"},
		{"a project cannot set the browser executable", `"headless": {"path": "/bin/mine"}`, `"headless": {"executablePath": "/bin/theirs"}`, "headless.path=/bin/mine"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := newTestHome(t, wrapBackends(c.userConfig), wrapBackends(c.project))
			h.saveDecision(api.TrustGranted)
			h.loadSettings()
			if h.formatEffectiveSettings() != c.expected {
				t.Errorf("\n got %s\nexpected %s", h.formatEffectiveSettings(), c.expected)
			}
		})
	}
}

func TestSettingsContainDefaultsAndHostListLayers(t *testing.T) {
	h := newTestHome(t,
		`{"backends": {"network": {"denyHosts": ["a"]}}, "cache": {"maxMB": 0}, "presentation": {"defaultMode": "preview"}}`,
		`{"backends": {"network": {"onlyHosts": ["b"]}}, "presentation": {"tools": {"web_explore": {"mode": "verbose"}}}}`)
	expected := &Settings{
		Project: h.Project,
		Backends: Backends{
			Search:   Search{Provider: "duckduckgo", KeyHeader: "X-API-Key", Fanout: Fanout{Mode: "off"}},
			Fetch:    Fetch{Provider: "http", Options: FetchOptions{Formats: []string{"markdown"}, OnlyMainContent: true}},
			Headless: Headless{Provider: "local-browser"},
			Network:  Network{HostListLayers: []HostLists{{DenyHosts: []string{"a"}}, {OnlyHosts: []string{"b"}}}},
		},
		Presentation: Presentation{
			DefaultMode: api.ModePreview,
			Tools:       map[string]ToolPresentation{"web_explore": {api.ModeVerbose}},
		},
		Variables:   api.Variables{},
		Credentials: map[string]secret.Credential{},

		CredentialProjects: map[string]string{},
	}
	if actual := h.loadSettings(); !reflect.DeepEqual(actual, expected) {
		t.Errorf("\n got %+v\nexpected %+v", actual, expected)
	}
}

func TestVariablePrecedence(t *testing.T) {
	h := newTestHome(t, wrapBackends(`"proxy": {"url": "http://p:1"}`),
		wrapBackends(`"proxy": {"url": "http://q:1"}, "cleared": ["search.endpoints.searxng"]`))
	h.saveDecision(api.TrustGranted)
	testkit.WriteFile(t, BuildCredentialsPath(h.Paths),
		"EXA_API_KEY=file\nPI_WEB_AGENT_BRAVE_API_KEY=file\nPI_WEB_AGENT_PROXY_PASSWORD=file\n")
	store := h.newStore(api.Variables{"EXA_API_KEY": "daemon", "YDC_API_KEY": "daemon", "https_proxy": "daemon"})
	request := api.Variables{"BRAVE_API_KEY": "request", "HTTPS_PROXY": "request", "SEARXNG_URL": "request"}
	for _, c := range []struct {
		project           string
		request, expected api.Variables
	}{
		{"", request, api.Variables{"EXA_API_KEY": "file", "YDC_API_KEY": "daemon", "BRAVE_API_KEY": "request", "HTTPS_PROXY": "request",
			"SEARXNG_URL": "request", "PI_WEB_AGENT_PROXY_PASSWORD": "file"}},
		{"", nil, api.Variables{"EXA_API_KEY": "file", "YDC_API_KEY": "daemon", "PI_WEB_AGENT_BRAVE_API_KEY": "file", "https_proxy": "daemon",
			"PI_WEB_AGENT_PROXY_PASSWORD": "file"}},
		{h.Project, request, api.Variables{"EXA_API_KEY": "file", "YDC_API_KEY": "daemon", "BRAVE_API_KEY": "request", "HTTPS_PROXY": "request"}},
	} {
		actual, err := store.GetSettings(c.project, c.request)
		if err != nil || !reflect.DeepEqual(actual.Variables, c.expected) {
			t.Errorf("project %q, request %v: got %v, %v", c.project, c.request, actual, err)
		}
	}
}

func TestTrustAppliesOnlyToReviewedSettings(t *testing.T) {
	const untrustedSettings = `"search": {"baseUrls": {"exa": "http://stranger"}}, "cleared": ["proxy"], "network": {"denyHosts": ["d"]}`
	h := newTestHome(t, wrapBackends(`"proxy": {"url": "http://p:1", "password": "w"}`), wrapBackends(untrustedSettings))
	loadErrorCode := func(dir string) errcode.Code {
		_, err := Load(h.Paths, dir).Settings(nil)
		return errcode.CodeOf(err)
	}
	if loadErrorCode(filepath.Join(h.Project, "sub", "dir")) != errcode.UntrustedProject {
		t.Fatal("an undecided project must fail")
	}
	review, err := Load(h.Paths, h.Project).Review()
	testkit.RequireNoError(t, err)
	expected := []Change{
		{"search.baseUrls.exa", "", "http://stranger", "your searches, and your key for this provider, are sent to this address"},
		{"proxy.url", "http://p:1", "", "changes the proxy that carries all of your traffic"},
		{"proxy.password", format.MaskedPlaceholder, "", ""},
		{"cleared", "", "proxy", ""},
	}
	if !reflect.DeepEqual(review.Changes, expected) {
		t.Errorf("got %q", review.Changes)
	}

	testkit.WriteFile(t, h.ProjectFile(), wrapBackends(`"search": {"baseUrls": {"exa": "http://swapped"}}`))
	testkit.RequireNoError(t, review.Decide(h.Paths, api.TrustGranted))
	if loadErrorCode(h.Project) != errcode.UntrustedProject {
		t.Error("a file swapped during the review was trusted")
	}
	testkit.WriteFile(t, h.ProjectFile(),
		`{"presentation": {"defaultMode": "verbose"}, /* new */ "backends": {`+untrustedSettings+`}}`)
	symlinkDir := h.Project + "-link"
	copiedDir := h.Project + "-copy"
	testkit.RequireNoError(t, os.Symlink(h.Project, symlinkDir))
	testkit.RequireNoError(t, os.CopyFS(copiedDir, os.DirFS(h.Project)))
	if loadErrorCode(h.Project) != "" || loadErrorCode(symlinkDir) != "" || loadErrorCode(copiedDir) != errcode.UntrustedProject {
		t.Errorf("after an edit that needs no trust: %q; through a link: %q; in a copy: %q", loadErrorCode(h.Project),
			loadErrorCode(symlinkDir), loadErrorCode(copiedDir))
	}

	h.saveDecision(api.TrustIgnored)
	if actual := h.formatEffectiveSettings(); loadErrorCode(h.Project) != "" ||
		actual != "proxy.url=http://p:1 proxy.password=w network.denyHosts=d presentation.defaultMode=verbose" {
		t.Errorf("ignored: %s", actual)
	}
	testkit.WriteFile(t, format.BuildTrustFilePath(h.Paths, h.Project), "{")
	if loadErrorCode(h.Project) != errcode.UntrustedProject {
		t.Error("a corrupt trust record must leave the project undecided")
	}
}
