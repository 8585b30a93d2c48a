package edit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"webagentd/config"
	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/jsonedit"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

type valuesByPath = map[string]string

func (h *testHome) applyEdit(author Author, request api.EditRequest) (*api.EditReply, error) {
	request.Project = h.Project
	return Apply(h.Paths, author, request)
}

func (h *testHome) mustEdit(request api.EditRequest) *api.EditReply {
	h.Helper()
	reply, err := h.applyEdit(AuthorUser, request)
	testkit.RequireNoError(h, err)
	return reply
}

func TestEditsProduceExpectedValues(t *testing.T) {
	t.Parallel()
	const searxngConfig = `"search": {"provider": "searxng", "baseUrl": "http://a", "baseUrls": {"SearXNG": "http://b"}}`
	project := api.ScopeProject
	for _, c := range []struct {
		name, userConfig         string
		edit                     api.EditRequest
		expected, expectedInFile string
	}{
		{"command-line values", "", api.EditRequest{Set: valuesByPath{"search.priority": "Exa, brave", "network.trustProxyDns": "yes", "cache.maxMB": "5",
			"backends.search.options.categories": `["social media"]`, "proxy.username": "123"}},
			"search.options.categories=social media search.priority=exa, " +
				"brave proxy.username=123 network.trustProxyDns=true cache.maxMB=5", ""},
		{"a section", "", api.EditRequest{Set: valuesByPath{"search.fanout": `{"mode": "on", "providers": ["exa"]}`}},
			"search.fanout.mode=on search.fanout.providers=exa", ""},
		{"the file's own spelling", searxngConfig, api.EditRequest{Set: valuesByPath{"search.baseUrls.searxng": "http://z"}},
			"search.provider=searxng search.baseUrl=http://a search.baseUrls.searxng=http://z", `"SearXNG": "http://z"`},
		{"a new provider does not inherit baseUrl", searxngConfig, api.EditRequest{Set: valuesByPath{"search.provider": "google-serp"}},
			"search.provider=google-serp search.baseUrls.searxng=http://a", ""},
		{"the default provider does not inherit baseUrl", `"search": {"provider": "google-serp", "baseUrl": "http://g"}`, api.EditRequest{Unset: []string{"search.provider"}},
			"search.baseUrls.google-serp=http://g", ""},
		{"provider and baseUrl can be unset together", `"search": {"provider": "google-serp", "baseUrl": "http://g"}`, api.EditRequest{Unset: []string{"search.provider", "search.baseUrl"}}, "", ""},
		{"a section's comments are preserved", "\"proxy\": {\n\"url\": \"p:1\" // work\n}", api.EditRequest{Unset: []string{"proxy"}}, "", "// work"},
		{"a typo can be removed", `"networc": {"a": 1}, "search": {"fallback": "exa"}`, api.EditRequest{Unset: []string{"networc"}}, "search.fallback=exa", ""},
		{"a bad value can be replaced", `"search": {"provider": 1}`, api.EditRequest{Set: valuesByPath{"search.provider": "exa"}}, "search.provider=exa", ""},
		{"a broken file can be reset", `"search": {`, api.EditRequest{Reset: true}, "", "{}"},
		{"an inherited value is cleared", `"search": {"fallback": "exa"}`, api.EditRequest{Scope: project, Unset: []string{"search.fallback"}},
			"", `"cleared": ["search.fallback"]`},
		{"an inherited endpoint is cleared at every path", searxngConfig, api.EditRequest{Scope: project, Unset: []string{"search.baseUrl"}},
			"search.provider=searxng", `"cleared": ["search.endpoints.searxng"]`},
		{"adding keeps the inherited entries", `"network": {"allowHosts": ["a:1"]}`, api.EditRequest{Scope: project, Add: valuesByPath{"network.allowHosts": "b:2"}},
			"network.allowHosts=a:1, b:2", ""},
		{"form values are written only if they differ", `"search": {"fallback": "exa"}, "proxy": {"url": "p:1", "password": "w"}`,
			api.EditRequest{Scope: project, Answers: valuesByPath{"search.provider": "duckduckgo", "search.fallback": "exa", "proxy.url": ""}},
			"search.fallback=exa", "{\n  \"backends\": {\n    \"cleared\": [\"proxy.url\"]\n  }\n}"},
		{"a form value is kept when the provider changes", `"search": {"baseUrl": "http://a"}`,
			api.EditRequest{Scope: project, Answers: valuesByPath{"search.provider": "searxng", "search.endpoints.searxng": "http://a"}},
			"search.provider=searxng search.baseUrl=http://a", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := newTestHome(t, wrapBackends(c.userConfig), "")
			reply := h.mustEdit(c.edit)
			h.loadSettings()
			if h.formatEffectiveSettings() != c.expected {
				t.Errorf("\n got %s\nexpected %s", h.formatEffectiveSettings(), c.expected)
			}
			assertContainsAll(t, h.ReadFile(reply.File), c.expectedInFile)
		})
	}
}

func TestRejectedEditsWriteNothing(t *testing.T) {
	t.Parallel()
	user := wrapBackends(`"search": {"provider": "exa"}, "network": {"denyHosts": ["d"]}`)
	for expected, edit := range map[string]api.EditRequest{
		`did you mean "search.provider"`:  {Set: valuesByPath{"search.provder": "exa"}},
		`did you mean "brave"`:            {Set: valuesByPath{"search.fallback": "exa", "search.provider": "brav"}},
		"from 0 to 2":                     {Set: valuesByPath{"search.options.safesearch": "9"}},
		"cover every address":             {Set: valuesByPath{"network.allowRanges": "0.0.0.0/0"}},
		"is a secret":                     {Set: valuesByPath{"proxy": `{"password": "hunter2"}`}},
		"never sent":                      {Set: valuesByPath{"proxy.url": "http://u:hunter2@p:1"}},
		"writes no secret":                {Answers: valuesByPath{"search.endpoints.searxng": "http://u:hunter2@s"}},
		"never name a program":            {Set: valuesByPath{"headless.path": "/bin/sh"}},
		"is a section":                    {Set: valuesByPath{"search": "exa"}},
		"cannot be cleared":               {Set: valuesByPath{"cleared": "search.provider"}},
		"is not a setting":                {Unset: []string{"nonsense"}},
		"search.provider comes from your": {Unset: []string{"search.provider"}},
		"denyHosts comes from your":       {Unset: []string{"network.denyHosts"}},
	} {
		h := newTestHome(t, user, "")
		edit.Scope = api.ScopeProject
		_, err := h.applyEdit(AuthorUser, edit)
		if errcode.CodeOf(err) != errcode.InvalidRequest || !strings.Contains(err.Error(), expected) ||
			strings.Contains(err.Error(), "hunter2") {
			t.Errorf("expected %q, got %v", expected, err)
		}
		if entries, _ := os.ReadDir(h.Project); len(entries) > 0 {
			t.Errorf("%s: the rejected edit created %v", expected, entries)
		}
	}

	h := newTestHome(t, wrapBackends(`"typo": 1`), "")
	_, err := h.applyEdit(AuthorUser, api.EditRequest{Set: valuesByPath{"search.provider": "exa"}})
	if errcode.CodeOf(err) != errcode.InvalidConfig {
		t.Errorf("an edit that cannot take effect: %v", err)
	}
	testkit.RequireNoError(t, os.Symlink(h.Paths.Config, filepath.Dir(h.ProjectFile())))
	_, err = h.applyEdit(AuthorUser, api.EditRequest{Scope: api.ScopeProject, Reset: true})
	if err == nil || h.ReadFile(config.BuildUserFilePath(h.Paths)) == "{}\n" {
		t.Errorf("a project's link to the user's file: %v", err)
	}
}

func TestUserEditTransfersOnlyExistingTrust(t *testing.T) {
	t.Parallel()
	allowRangesConfig := wrapBackends(`"network": {"allowRanges": ["10.0.0.0/8"]}`)
	for _, c := range []struct {
		name, file   string
		initialTrust api.Trust
		expected     api.Trust
	}{
		{"a new file", "", "", api.TrustGranted},
		{"a file that needs no trust", `{"presentation": {}}`, "", api.TrustGranted},
		{"a trusted file", allowRangesConfig, api.TrustGranted, api.TrustGranted},
		{"an undecided file", allowRangesConfig, "", api.TrustUndecided},
		{"an ignored file", allowRangesConfig, api.TrustIgnored, api.TrustUndecided},
	} {
		h := newTestHome(t, "", c.file)
		if c.initialTrust != "" {
			h.saveDecision(c.initialTrust)
		}
		reply, err := h.applyEdit(AuthorUser,
			api.EditRequest{Scope: api.ScopeProject, Set: valuesByPath{"search.provider": "exa"}})
		if err != nil || reply.Trust != c.expected {
			t.Errorf("%s: got %+v, %v", c.name, reply, err)
		}
		testkit.WriteFile(t, h.ProjectFile(), allowRangesConfig)
		if config.Load(h.Paths, h.Project).Describe(nil).Trust != api.TrustUndecided {
			t.Errorf("%s: replaced settings must need trust again when they are restored", c.name)
		}
	}
}

func TestConcurrentEditsAreAllApplied(t *testing.T) {
	t.Parallel()
	h := newTestHome(t, "", "")
	store := h.newStore(nil)
	var writers sync.WaitGroup
	for i := range 12 {
		writers.Go(func() {
			host := fmt.Sprintf("host%d", i)
			_, err := h.applyEdit(AuthorUser,
				api.EditRequest{Scope: api.ScopeProject, Add: valuesByPath{"network.allowHosts": host}})
			if err != nil {
				t.Error(err)
			}
			settings, err := store.GetSettings(h.Project, nil)
			if err != nil || !slices.Contains(settings.Network.AllowHosts, host) {
				t.Errorf("%s did not take effect immediately: %v", host, err)
			}
		})
	}
	writers.Wait()
	if hosts := h.loadSettings().Network.AllowHosts; len(hosts) != 12 {
		t.Errorf("got %v", hosts)
	}
}

func TestSetRoundTrip(t *testing.T) {
	t.Parallel()
	settableFields := slices.DeleteFunc(slices.Clone(format.ListFields()), func(f format.Field) bool {
		return f.SecretVariable != "" || f.UserOnlyReason != "" ||
			slices.Contains([]string{format.PathCAFile, format.PathCleared, format.PathDenyHosts, format.PathOnlyHosts}, f.Path)
	})
	user := format.ParseFile("", "",
		[]byte(wrapBackends(`"search": {"provider": "searxng", "baseUrl": "http://a"}, "proxy": {"url": "p:1"}`))).Content
	rapid.Check(t, func(t *rapid.T) {
		text := []byte("// mine\r\n" + wrapBackends(
			`"cleared": ["proxy", "network", "search.endpoints.searxng", "search.options"], /* kept */`,
		))
		for range 6 {
			doc, err := jsonedit.Parse(text)
			if err != nil {
				t.Fatalf("%v in %s", err, text)
			}
			d := &configDraft{
				doc:         doc,
				scope:       api.ScopeProject,
				author:      AuthorUser,
				lowerLayers: []format.Layer{{Scope: api.ScopeUser, Values: user}},
			}
			f := rapid.SampledFrom(settableFields).Draw(t, "field")
			expected := drawValue(t, f)
			err = d.apply(api.EditRequest{Set: valuesByPath{format.ShortenPath(f.Path): api.Setting{Value: expected}.Text()}})
			text = doc.Bytes()
			if err != nil || !format.AreValuesEqual(d.mergeLayers().GetValue(f.Path), expected) ||
				!strings.Contains(string(text), "/* kept */") {
				t.Fatalf("%s = %#v returned %v and %s", f.Path, expected, err, text)
			}
		}
	})
}

func drawValue(t *rapid.T, f format.Field) any {
	entry := rapid.StringMatching(`[a1é<\\/*{:'=-]([a1 "<\\/*}]{0,6}[a1é"\\])?`)
	switch {
	case f.Kind == format.KindBool:
		return rapid.Bool().Draw(t, "switch")
	case f.Kind == format.KindNumber:
		return rapid.IntRange(0, f.MaxValue).Draw(t, "number")
	case f.Choices != nil:
		entry = rapid.SampledFrom(f.Choices)
	case f.Path == format.PathProxyURL:
		entry = rapid.SampledFrom([]string{"q:1", "socks5://[::1]:1080"})
	case format.IsURLPath(f.Path):
		entry = rapid.SampledFrom([]string{"http://b/searx/", "https://[::1]:8/a,b?c=d&e=%20"})
	case f.Validate != nil && f.Kind == format.KindList:
		entry = rapid.SampledFrom([]string{"127.0.0.2", "127.0.0.3"})
	case f.Validate != nil:
		entry = rapid.SampledFrom([]string{"Authorization", "123", "true", "null"})
	}
	if f.Kind == format.KindList {
		return rapid.SliceOfNDistinct(entry, 1, 2, rapid.ID).Draw(t, "list")
	}
	return entry.Draw(t, "text")
}

func TestPiWebAgentFilesAreFallbacks(t *testing.T) {
	h := newTestHome(t, "", "")
	t.Setenv("HOME", filepath.Dir(h.Project))
	piUser := filepath.Join(filepath.Dir(h.Project), ".pi/agent/extensions/pi-web-agent/config.json")
	const originalText = "{\n  // mine\n  \"backends\": {\"fetch\": {\"apiKey\": \"k\"}}\n}\n"
	testkit.WriteFile(t, piUser, originalText)
	testkit.WriteFile(t, format.ListProjectFiles(h.Project)[1], `{"presentation": {"defaultMode": "verbose"}}`)
	if actual := h.formatEffectiveSettings(); actual != "presentation.defaultMode=verbose" {
		t.Errorf("under WEBAGENTD_HOME: %s", actual)
	}
	h.Paths.Home = ""
	h.mustEdit(api.EditRequest{Set: map[string]string{"search.fallback": "exa"}})
	if actual := h.formatEffectiveSettings(); actual != "search.fallback=exa fetch.apiKey=******** presentation.defaultMode=verbose" ||
		h.ReadFile(piUser) != originalText {
		t.Errorf("after the first write: %s, and %s", actual, h.ReadFile(piUser))
	}
	assertContainsAll(t, h.ReadFile(config.BuildUserFilePath(h.Paths)), "// mine")
	h.mustEdit(api.EditRequest{Scope: api.ScopeProject, Reset: true})
	if actual := h.formatEffectiveSettings(); actual != "search.fallback=exa fetch.apiKey=********" {
		t.Errorf("after a reset: %s", actual)
	}
}

func TestEditsOfFileWithCAFile(t *testing.T) {
	t.Parallel()
	text := wrapBackends(`"network": {"caFile": "ca.pem"}`)
	h := newTestHome(t, "", text)
	roots := h.ReadFile(testkit.NewCA(t).File)
	testkit.WriteFile(t, filepath.Join(h.Project, "ca.pem"), roots)
	h.saveDecision(api.TrustGranted)
	for _, invalidPath := range []string{"absent.pem", ".webagentd/config.json", os.DevNull} {
		_, err := h.applyEdit(AuthorUser,
			api.EditRequest{Scope: api.ScopeProject, Set: valuesByPath{"network.caFile": invalidPath}})
		if errcode.CodeOf(err) != errcode.InvalidConfig || h.ReadFile(h.ProjectFile()) != text {
			t.Errorf("setting %s: %v", invalidPath, err)
		}
	}
	h.mustEdit(api.EditRequest{Scope: api.ScopeProject, Set: valuesByPath{"search.provider": "exa"}})
	if h.loadSettings().Network.RootCertificates != roots {
		t.Error("the user's own edit lost the trusted certificates")
	}
}

func TestRelativeFilePathIsFoundInWorkingDirectory(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name, path, input string
		scope             api.Scope
		expected          string // $PROJECT is the project directory
	}{
		{"the user scope stores an absolute path", "network.caFile", "ca.pem", api.ScopeUser, "$PROJECT/src/ca.pem"},
		{"the project scope stores a relative path", "network.caFile", "./ca.pem", api.ScopeProject, "src/ca.pem"},
		{"the config directory takes precedence", "network.caFile", "both.pem", api.ScopeUser, "both.pem"},
		{"an executable", "headless.path", "./chromium", api.ScopeUser, "$PROJECT/src/chromium"},
		{"a bare executable name is looked up in PATH", "headless.path", "chromium", api.ScopeUser, "chromium"},
		{"a model directory", "ranking.model", "../src", api.ScopeUser, "$PROJECT/src"},
		{"off is not a path", "ranking.model", "off", api.ScopeUser, "off"},
		{"another setting is not a path", "proxy.username", "chromium", api.ScopeUser, "chromium"},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			h := newTestHome(t, "{}", "{}")
			workingDir := filepath.Join(h.Project, "src")
			roots := h.ReadFile(testkit.NewCA(t).File)
			for _, name := range []string{"ca.pem", "both.pem", "chromium", "off"} {
				testkit.WriteFile(t, filepath.Join(workingDir, name), roots)
			}
			testkit.WriteFile(t, filepath.Join(h.Paths.Config, "both.pem"), roots)

			request := api.EditRequest{Scope: c.scope, Set: valuesByPath{c.path: c.input}}
			request.Project = workingDir
			reply, err := Apply(h.Paths, AuthorUser, request)
			testkit.RequireNoError(t, err)
			expected := strings.ReplaceAll(c.expected, "$PROJECT", jsonedit.ResolveSymlinks(h.Project))
			assertContainsAll(t, h.ReadFile(reply.File), fmt.Sprintf("%q", expected))
		})
	}
}
