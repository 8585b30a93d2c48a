package config

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"

	"github.com/google/jsonschema-go/jsonschema"
	"pgregory.net/rapid"

	"webagentd/config/internal/format"
	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestConfigEncodingVariants(t *testing.T) {
	const canonicalConfig = `{"backends": {"search": {"provider": "exa"}}}`
	utf16Text := []byte{0xFF, 0xFE}
	for _, codeUnit := range utf16.Encode([]rune(canonicalConfig)) {
		utf16Text = append(utf16Text, byte(codeUnit), byte(codeUnit>>8))
	}
	for _, text := range []string{
		"\ufeff" + canonicalConfig, string(utf16Text), canonicalConfig + " // no newline", "// old Mac\r" + canonicalConfig, "/* caf\xe9 */" + canonicalConfig,
		"{\r\n\"$schema\": \"x\", // why\r\n\"backends\": {\"search\": " +
			"{\"provider\": \" EXA \", \"baseUrl\": \"\",}, \"proxy\": null,},\r\n}\r\n",
	} {
		r := format.ParseFile("", "f", []byte(text))
		if !reflect.DeepEqual(r.Content, format.Values{format.PathSearchProvider: "exa"}) || r.Problems != nil {
			t.Errorf("%q: got %+v", text, r)
		}
	}
	for _, text := range []string{"", " \r\n", "\ufeff", "// later"} {
		if r := format.ParseFile("", "f", []byte(text)); !r.IsBlank || r.Problems != nil {
			t.Errorf("%q: got %+v", text, r)
		}
	}
}

func TestProblemMessages(t *testing.T) {
	for _, c := range []struct {
		text       string
		isRejected bool
		expected   string
	}{
		{"{\n\"backend\": {}}", true, `f:2: backend: unknown key; did you mean "backends"?`},
		{`{"proxy": {}}`, true, `proxy: unknown key; did you mean "backends.proxy"?`},
		{wrapBackends(`"networc": {}`), true, `backends.networc: unknown key; did you mean "network"?`},
		{wrapBackends(`"network": {"denyhosts": []}`), true, `did you mean "denyHosts"?`},
		{wrapBackends(`"proxy": {"address": "secret"}`), true, `backends.proxy.address: unknown key; expected one of noProxy, password, url, username`},
		{wrapBackends(`"proxy": "http://u:secret@p"`), true, `backends.proxy: expected an object with noProxy, password, url, username, not a string`},
		{wrapBackends(`"proxy": {"url": "ftp://u:secret@p"}`), true, `backends.proxy.url: a proxy URL starts with`},
		{wrapBackends(`"proxy": {"password": ["secret"]}`), true, `backends.proxy.password: expected a string, in double quotes, not a list`},
		{wrapBackends("\"proxy\": {\"password\": \"secret\xe9\"}"), true, `backends.proxy.password: expected one line of UTF-8`},
		{wrapBackends(`"network": {}, "network": {}`), true, `backends.network: duplicate key`},
		{wrapBackends(`"network": {"allowRanges": ["0.0.0.0/1", "128.0.0.0/1"]}`), true, `backends.network.allowRanges: these ranges cover every address`},
		{wrapBackends(`"network": {"allowRanges": "10.0.0.0/8"}`), true, `expected a list of strings`},
		{wrapBackends(`"network": {"denyHosts": [null]}`), true, `denyHosts: expected no empty entry`},
		{wrapBackends(`"network": {"trustProxyDns": "true"}`), true, `expected true or false, not "true"`},
		{wrapBackends(`"search": {"provider": "brav"}`), true, `not "brav"; did you mean "brave"?`},
		{wrapBackends(`"search": {"baseUrl": "u:secret@host/?key=secret"}`), true, `expected a URL that starts with http`},
		{wrapBackends(`"search": {"keyHeader": "X-Key: secret"}`), true, `expected the name of an HTTP header`},
		{`{"cache": {"maxMB": -1}}`, true, `cache.maxMB: expected an integer from 0`},
		{wrapBackends(`"search": {"options": {"safesearch": 9}}`), false, `ignored backends.search.options.safesearch: expected an integer from 0 to 2, not 9`},
		{wrapBackends(`"search": {"options": []}`), false, `ignored backends.search.options: expected an object`},
		{wrapBackends(`"fetch": {"options": {"formats": [1]}}`), false, `ignored backends.fetch.options.formats`},
		{wrapBackends(`"search": {"falback": "exa"}`), false, `did you mean "fallback"?`},
		{wrapBackends(`"proxy": {"url": "http://u:secret@p:1"}`), false, `move them to backends.proxy.username`},
		{wrapBackends(`"cleared": ["search.provider"]`), false, `"search.provider" cannot be cleared`},
		{wrapBackends(`"cleared": ["search.falback"]`), false, `is not a known path; did you mean "search.fallback"?`},
		{`{"presentation": {"defaultMode": "loud\u001b[2J"}}`, false, `expected one of compact, preview, verbose, not "loud\x1b[2J"`},
	} {
		r := format.ParseFile("", "f", []byte(c.text))
		assertContainsAll(t, formatProblems(r.Problems), c.expected)
		output := formatProblems(r.Problems) + r.Content.ComputeDigest() + r.Content.GetText(format.PathProxyURL)
		if r.IsRejected() != c.isRejected || strings.Contains(output, "secret") {
			t.Errorf("%s: rejected is %v, with %s", c.text, r.IsRejected(), output)
		}
	}
}

func TestEveryRejectedFieldIsReported(t *testing.T) {
	r := format.ParseFile("", "f", []byte(wrapBackends(`"search": {"provider": 1, "fallback": 2}, "fetch": {"provider": 3}`)))
	assertContainsAll(t, formatProblems(r.Problems), "search.provider", "search.fallback", "fetch.provider")

	manyWarnings := format.ParseFile("", "f",
		[]byte(wrapBackends(`"search": {`+strings.Repeat(`"x": 1,`, 100_000)+`}, "typo": 1`)))
	if !manyWarnings.IsRejected() || len(manyWarnings.Problems) != format.MaxProblems+1 {
		t.Errorf("warnings must be bounded, and hide no error: got %d problems", len(manyWarnings.Problems))
	}
}

func TestOnlySmallRegularFilesAreRead(t *testing.T) {
	for expected, createFile := range map[string]func(string) error{
		"regular file": func(file string) error { return syscall.Mkfifo(file, 0o600) },
		"the limit": func(file string) error {
			return os.WriteFile(file, bytes.Repeat([]byte(" "), format.MaxFileBytes+1), 0o600)
		},
		"symbolic": func(file string) error { return os.Symlink(file, file) },
	} {
		h := newTestHome(t, "", "")
		testkit.RequireNoError(t, os.Mkdir(filepath.Dir(h.ProjectFile()), 0o700))
		testkit.RequireNoError(t, createFile(h.ProjectFile()))
		if _, err := Load(h.Paths, h.Project).Settings(nil); errcode.CodeOf(err) != errcode.InvalidConfig ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("expected %q, got %v", expected, err)
		}
	}
}

func TestCredentialsSyntaxVariants(t *testing.T) {
	r := parseCredentials("f", []byte("\ufeff# keys\r\n\r\nexport EXA_API_KEY=\"a b\\\"\" # mine\r\n  YDC_API_KEY = 'c\\d'\n"+
		"export\tTAVILY_API_KEY=e#f,g= # two\nSERPER_API_KEY=\n"+
		"EXA_APIKEY=secret\nsecret==\nsecret\nGITHUB_TOKEN=old\nGITHUB_TOKEN=new"))
	expected := api.Variables{"EXA_API_KEY": `a b"`, "YDC_API_KEY": `c\d`, "TAVILY_API_KEY": "e#f,g=", "GITHUB_TOKEN": "new"}
	if !reflect.DeepEqual(r.Content, expected) || r.IsRejected() || len(r.Problems) != 3 ||
		strings.Contains(formatProblems(r.Problems), "secret") {
		t.Errorf("got %+v", r)
	}
	assertContainsAll(t, formatProblems(r.Problems), "f:7: ignored EXA_APIKEY: unknown variable; did you mean EXA_API_KEY?")
	for _, line := range []string{`EXA_API_KEY="secret`, `EXA_API_KEY: secret`, `EXA_API_KEY="a" secret`, "EXA_API_KEY=secret\x00"} {
		if r := parseCredentials("f", []byte(line)); !r.IsRejected() || strings.Contains(formatProblems(r.Problems), "secret") {
			t.Errorf("%q: got %+v", line, r)
		}
	}
}

func TestSavedVariableRoundTrip(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(rapid.RuneFrom([]rune("ab \"'\\$`#=;é")), 1, 12, -1).Draw(t, "value")
		text := applyVariableChanges("# mine\r\nexport EXA_API_KEY=old\r\nYDC_API_KEY=kept", api.Variables{"EXA_API_KEY": value})
		actual := parseCredentials("f", []byte(text)).Content
		if !reflect.DeepEqual(actual, api.Variables{"EXA_API_KEY": value, "YDC_API_KEY": "kept"}) ||
			!strings.HasPrefix(text, "# mine\r\nexport EXA") {
			t.Fatalf("%q was parsed as %q", text, actual)
		}
	})
}

func TestPublishedSchema(t *testing.T) {
	generatedSchema, err := GenerateSchema()
	testkit.RequireNoError(t, err)
	if publishedSchema, _ := os.ReadFile("config.schema.json"); !bytes.Equal(publishedSchema, generatedSchema) {
		t.Error("config.schema.json is stale; run: go run ./cmd/webagentd show --schema > config/config.schema.json")
	}
	var schema jsonschema.Schema
	testkit.RequireNoError(t, json.Unmarshal(generatedSchema, &schema))
	resolvedSchema, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	testkit.RequireNoError(t, err)
	for _, text := range []string{
		`{"$schema": "x", "cache": {"maxMB": 0}, "presentation": {"tools": {"web_explore": {"mode": "verbose"}}}}`,
		wrapBackends(`"search": {"provider": "hedged", "baseUrls": {"exa": "http://a"}}, ` +
			`"network": {"denyHosts": ["a"]}, "cleared": ["search.endpoints.searxng"]`),
		wrapBackends(`"search": {"provider": "bing"}`), wrapBackends(`"search": {"baseUrls": {"bing": "http://a"}}`), wrapBackends(`"network": {"deny": []}`),
		wrapBackends(`"search": {"options": {"safesearch": 3}}`), wrapBackends(`"cleared": ["search.provider"]`), `{"Project": ""}`,
	} {
		var instance any
		testkit.RequireNoError(t, json.Unmarshal([]byte(text), &instance))
		validationErr := resolvedSchema.Validate(instance)
		problems := format.ParseFile("", "f", []byte(text)).Problems
		if (validationErr == nil) != (problems == nil) {
			t.Errorf("%s: schema validation returned %v, and the parser reported %v", text, validationErr, problems)
		}
	}
}

func FuzzConfigFile(f *testing.F) {
	f.Add([]byte(wrapBackends(`"search": {"provider": "exa", "baseUrls": {"exa": "http://a"}, "options": {"safesearch": 1}},
		"proxy": {"url": "u:p@h:1"}, "network": {"allowHosts": ["a:1"], "denyHosts": ["*.a"]}, "cleared": ["proxy"]`)))
	f.Fuzz(func(t *testing.T, text []byte) {
		untrustedSettings := buildSettings(format.MergeLayers(format.Layer{
			Scope:  api.ScopeProject,
			Values: format.ParseFile("", "f", text).Content.FilterByTrust(api.TrustUndecided),
		}))
		untrustedSettings.Network.HostListLayers = nil
		if !reflect.DeepEqual(untrustedSettings.Backends, buildSettings(format.MergeLayers()).Backends) {
			t.Fatalf("an untrusted file changed the backends: %+v", untrustedSettings)
		}
		buildSettings(format.MergeLayers(format.Layer{Values: format.ParseFile("", "f", text).Content}))
	})
}

func FuzzCredentials(f *testing.F) {
	f.Add("export EXA_API_KEY=\"a\\\"\" # c\r\nHTTPS_PROXY='x'")
	f.Fuzz(func(t *testing.T, text string) {
		parsedVariables := parseCredentials("f", []byte(text)).Content
		reparsedVariables := parseCredentials("f", []byte(applyVariableChanges("", parsedVariables))).Content
		if !reflect.DeepEqual(reparsedVariables, parsedVariables) {
			t.Fatalf("the round trip of %q returned %q", parsedVariables, reparsedVariables)
		}
	})
}
