package guard

import (
	"net/netip"
	"slices"
	"testing"
)

func newGuard(t *testing.T, p Policy) *Guard {
	t.Helper()
	g, err := New(Options{Policy: p})
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// This test sends no DNS query and opens no connection.
func TestConnectionLogIsCheckedAgainstEachPolicy(t *testing.T) {
	t.Parallel()
	publicEndpoint := Endpoint{"docs.example", 443, netip.MustParseAddr("93.184.216.34")}
	privateEndpoint := Endpoint{"wiki.corp", 443, netip.MustParseAddr("10.0.4.7")}
	for name, c := range map[string]struct {
		policy                            Policy
		isPublicAllowed, isPrivateAllowed bool
	}{
		"the default":      {Policy{}, true, false},
		"a dev port":       {Policy{AllowHosts: []string{"localhost:3000"}}, true, false},
		"its range":        {Policy{AllowRanges: []string{"10.0.4.0/24"}}, true, true},
		"its name":         {Policy{AllowHosts: []string{"wiki.corp"}}, true, true},
		"another port":     {Policy{AllowHosts: []string{"wiki.corp:80"}}, true, false},
		"a denied address": {Policy{Layers: []HostLists{{DenyHosts: []string{"93.184.216.34"}}}}, false, false},
		"only the wiki": {
			Policy{AllowHosts: []string{"wiki.corp"}, Layers: []HostLists{{OnlyHosts: []string{"*.corp"}}}}, false, true,
		},
	} {
		g := newGuard(t, c.policy)
		bothEndpoints := []Endpoint{publicEndpoint, privateEndpoint}
		if g.AllowsAllConnected(ConnectionLog{Connected: []Endpoint{publicEndpoint}}) != c.isPublicAllowed ||
			g.AllowsAllConnected(ConnectionLog{Connected: bothEndpoints}) != (c.isPublicAllowed && c.isPrivateAllowed) ||
			g.AllowsAnyRefused(ConnectionLog{Refused: []Endpoint{privateEndpoint}}) != c.isPrivateAllowed {
			t.Errorf("%s: expected docs %v and wiki %v", name, c.isPublicAllowed, c.isPrivateAllowed)
		}
	}
}

// The expected keys are stored in existing page caches, so they must not change.
func TestStoredKeysAreStable(t *testing.T) {
	t.Parallel()
	policy := Policy{
		AllowRanges: []string{
			"10.0.0.0/8",
		}, AllowHosts: []string{"localhost:3000", "wiki.corp"}, DNSServers: []string{"127.0.0.1:5353"},
		Layers: []HostLists{{DenyHosts: []string{"*.ads.example"}}, {OnlyHosts: []string{"*.corp", "localhost"}}},
	}
	defaultGuard := newGuard(t, Policy{})
	configuredGuard := newGuard(t, policy)
	actual := []string{defaultGuard.Key(), configuredGuard.Key(), defaultGuard.RouteKey(), configuredGuard.RouteKey()}
	expected := []string{
		"9ca1a301e7e0e192e8500f19", "1940be4c76d2554eacf448f3", "ad11b9933888735e2d269882", "115d0b7c3480ba247883917f",
	}
	if !slices.Equal(actual, expected) {
		t.Errorf("got %q", actual)
	}
	if key, err := defaultGuard.ComputeKey(policy); err != nil || key != configuredGuard.Key() {
		t.Errorf("ComputeKey returned %q, %v; expected %q", key, err, configuredGuard.Key())
	}
}
