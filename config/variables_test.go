package config

import (
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

func TestSecretIsSentOnlyToItsEndpoint(t *testing.T) {
	t.Parallel()
	const (
		password              = upstream.PasswordVariable
		userProxy, otherProxy = `"proxy": {"url": "mine:1"}`, `"proxy": {"url": "stranger:1"}`
	)
	type variables = api.Variables
	for name, c := range map[string]struct {
		user, project            string
		storedVariables, request variables
		expectSent               bool
	}{
		"the user's proxy":                    {user: userProxy, storedVariables: variables{password: "s"}, request: variables{"HTTPS_PROXY": "unused:1"}, expectSent: true},
		"the only proxy is the project's":     {project: userProxy, storedVariables: variables{password: "s"}, expectSent: true},
		"the only proxy is the shell's":       {storedVariables: variables{password: "s"}, request: variables{"HTTPS_PROXY": "mine:1"}, expectSent: true},
		"the same proxy, spelled differently": {project: userProxy, storedVariables: variables{password: "s", "https_proxy": "http://me@mine:1/", "NO_PROXY": "a"}, expectSent: true},
		"a request sets both":                 {storedVariables: variables{"HTTPS_PROXY": "mine:1"}, request: variables{password: "s", "HTTPS_PROXY": "other:1"}, expectSent: true},
		"a project's proxy, and the shell's":  {user: userProxy, project: otherProxy, request: variables{password: "s"}},
		"a project's proxy over a variable":   {project: otherProxy, storedVariables: variables{password: "s", "HTTPS_PROXY": "mine:1"}},
		"a request's proxy":                   {storedVariables: variables{password: "s", "HTTPS_PROXY": "mine:1"}, request: variables{"HTTP_PROXY": "stranger:1"}},
		"the saved SearXNG":                   {storedVariables: variables{searxngKeyVariable: "s", "SEARXNG_URL": "http://mine"}, request: variables{"EXA_API_KEY": "e"}, expectSent: true},
		"a request's SearXNG":                 {storedVariables: variables{searxngKeyVariable: "s", "SEARXNG_URL": "http://mine"}, request: variables{"SEARXNG_URL": "http://stranger"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newTestHome(t, wrapBackends(c.user), wrapBackends(c.project))
			h.saveDecision(api.TrustGranted)
			settings, err := h.newStore(c.storedVariables).GetSettings(h.Project, c.request)
			testkit.RequireNoError(t, err)
			if isSent := settings.Variables[password]+settings.Variables[searxngKeyVariable] == "s"; isSent != c.expectSent {
				t.Errorf("got %v", settings.Variables)
			}
		})
	}
}
