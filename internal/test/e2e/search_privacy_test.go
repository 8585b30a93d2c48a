package e2e

import (
	"fmt"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// The upstream proxy is a loopback server that forwards nothing, so the addresses below are never contacted.
func TestSchemelessLinkIsSearchedOnlyIfHostIsPublic(t *testing.T) {
	t.Parallel()
	dns := testkit.NewDNS(t)
	dns.Set("code.acme.com", "93.184.215.14")
	dns.Set("lan.acme.com", testkit.ForbiddenIP)
	dns.Set("dev.acme.com", testkit.PublicIP)
	endpoint, requests := startRecordingProvider(t, oneSearchResultJSON)
	h := testkit.Start(t, fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": %q},
		"proxy": {"url": %q}, "network": {"dnsServers": [%q]}}}`, endpoint, testkit.NewPublicWeb(t).Proxy, dns.Addr))

	testkit.MustCall(h, api.Explore,
		api.ExploreRequest{Query: "why do pools leak connections in wiki.acme.com/deals/globex lan.acme.com/initech " +
			"dev.acme.com/umbrella code.acme.com/gizmo github.com/jackc/pgx main.rs/lib.rs package.json/exports net/http"})

	assertContainsAll(t, requests.String(), "gizmo", "pgx", "main.rs", "package.json", "http")
	assertContainsNone(t, requests.String(), "wiki.acme", "globex", "initech", "umbrella")
}
