package e2e

import (
	"net/http"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestTrustPromptStoresOnlyAnExplicitDecision(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t, `{"backends": {"search": {"fallback": "exa"}}}`)
	testkit.WriteFile(t, projectConfigPath(h),
		`{"backends": {"cleared": ["search.fallback"], "network": {"allowHosts": ["db:1"]}}}`)
	assertTrust := func(expected api.Trust) {
		t.Helper()
		if actual := testkit.MustCall(h, api.Config, api.Common{Project: h.Project}).Trust; actual != expected {
			t.Errorf("trust is %q, expected %q", actual, expected)
		}
	}
	terminal := startTmuxSession(t, h, `for round in 1 2 3; do
		clear; echo "round $round"; "$0" trust >/dev/null; echo "exit status $?"; read -r line; done`)
	for _, step := range []struct {
		round, input, status string
		expected             api.Trust
	}{{"1", "", "1", api.TrustUndecided}, {"2", "i", "0", api.TrustIgnored}, {"3", "Yes", "0", api.TrustGranted}} {
		terminal.waitAndSend("round " + step.round)
		screen := terminal.waitAndSend("Trust them?", step.input, "Enter")
		assertContainsAll(t, screen, "network.allowHosts = db:1", "private addresses", "search.fallback = exa", "drops")
		terminal.waitAndSend("exit status "+step.status, "Enter")
		assertTrust(step.expected)
	}
	h.MustRun("trust", "--revoke")
	assertTrust(api.TrustUndecided)
	testkit.MustFail(h, api.Engines, api.Common{Project: h.Project}, api.UntrustedProject)
}

func TestHeaderPromptDoesNotEcho(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	var receivedHeaders testkit.Buffer
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		_ = r.Header.Write(&receivedHeaders)
		testkit.NewStaticHandler("text/plain", "page text")(w, r)
	})
	terminal := startTmuxSession(t, h, `"$0" key set `+site+`; echo "exit status $?"`)
	terminal.waitAndSend("(hidden):", "Cookie: sid="+savedToken, "Enter", "Cookie: theme=dark", "Enter", "Enter")
	assertContainsNone(t, terminal.waitAndSend("exit status 0"), savedToken)

	mustFetch(h, site)
	assertContainsAll(t, receivedHeaders.String(), "Cookie: sid="+savedToken+"; theme=dark")
}
