package guard

import (
	"cmp"
	"context"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/internal/test/testkit"
	"webagentd/upstream"
)

// No test in this file connects or sends a DNS query.

type addressRow struct{ host, verdict, reason string }

func loadAddressRows(t testing.TB) (rows []addressRow) {
	table, err := os.ReadFile("testdata/addresses.tsv")
	testkit.RequireNoError(t, err)
	for line := range strings.Lines(string(table)) {
		if line[0] != '#' {
			fields := strings.Split(strings.TrimSpace(line), "\t")
			rows = append(rows, addressRow{fields[0], fields[1], fields[2]})
		}
	}
	return rows
}

// newOfflineGuard returns a Guard configured by o whose resolver uses a fixed table, with a public address as the
// default.
func newOfflineGuard(t testing.TB, o Options) *Guard {
	g, err := New(o)
	testkit.RequireNoError(t, err)
	names := map[string]string{
		"wiki.corp": "10.0.4.7", "mixed.test": "1.1.1.1 10.0.0.1", "mixed6.test": "1.1.1.1 fd00::1",
		"mapped.test": "::ffff:10.0.0.1",
		"fake.test":   "198.18.0.9", "zoned.test": "2606:4700::1111%eth0", "loop.test": "127.0.0.1",
	}
	g.resolver = func(_ context.Context, name string) (addrs []netip.Addr, err error) {
		if name == "unknown.test" {
			return nil, newNotFoundError()
		}
		for _, text := range strings.Fields(cmp.Or(names[strings.TrimSuffix(name, ".")], "1.1.1.1")) {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		return addrs, nil
	}
	return g
}

func checkURLHost(g *Guard, host string) error {
	u, err := weburl.Parse("http://"+host+"/", nil)
	if err != nil {
		return err
	}
	return g.CheckURL(context.Background(), u)
}

func TestAddressTableVerdicts(t *testing.T) {
	g := newOfflineGuard(t, Options{})
	codes := map[string]errcode.Code{"allow": "", "refuse": errcode.AddressRefused, "invalid": errcode.InvalidRequest}
	for _, row := range loadAddressRows(t) {
		if err := checkURLHost(g, row.host); errcode.CodeOf(err) != codes[row.verdict] {
			t.Errorf("%s (%s): expected %s, got %v", row.host, row.reason, row.verdict, err)
		}
	}
}

func TestPolicyAllowsAndRefusesHosts(t *testing.T) {
	proxyRoute, err := upstream.New(upstream.Options{ProxyURL: "127.0.0.1:9"})
	testkit.RequireNoError(t, err)
	for name, c := range map[string]struct {
		policy                                      Policy
		route                                       *upstream.Route
		allowedHosts, refusedHosts, unresolvedHosts string
	}{
		"default": {
			allowedHosts: "example.com", refusedHosts: "wiki.corp mixed.test mixed6.test mapped.test zoned.test localhost..",
			unresolvedHosts: "unknown.test",
		},
		"ranges": {
			policy:       Policy{AllowRanges: []string{"10.0.4.9/24", "::ffff:192.168.1.0/120", "172.16.0.1", "fd00::/8"}},
			allowedHosts: "wiki.corp [::ffff:10.0.4.1] [64:ff9b::10.0.4.1] 192.168.1.9 172.16.0.1 mixed6.test",
			refusedHosts: "10.0.5.1 172.16.0.2 mixed.test localhost",
		},
		"one loopback address allows localhost": {
			policy: Policy{AllowRanges: []string{"127.0.0.1"}}, allowedHosts: "localhost a.localhost", refusedHosts: "[::1] 0.0.0.0",
		},
		"an IPv6 range allows no IPv4 address": {
			policy: Policy{AllowRanges: []string{"::/1"}}, allowedHosts: "[::1]",
			refusedHosts: "10.0.0.1 [::ffff:10.0.0.1] [64:ff9b::10.0.0.1]",
		},
		"hosts": {
			policy:       Policy{AllowHosts: []string{"localhost:3000", "WIKI.corp.", "10.1.1.1:80", "[fd00::1]:8080"}},
			allowedHosts: "LOCALHOST:3000 wiki.corp:81 10.1.1.1 0xa010101 [fd00:0::1]:8080",
			refusedHosts: "localhost:3001 a.localhost:3000 loop.test:3000 10.0.4.7 10.1.1.1:81",
		},
		"deny wins": {
			policy: Policy{
				AllowHosts: []string{"wiki.corp"},
				Layers: []HostLists{
					{DenyHosts: []string{"*.example.com", "wiki.corp"}},
					{DenyHosts: []string{"8.8.8.8", "bücher.example", "a.test:81"}},
				},
			},
			allowedHosts: "example.com notexample.com a.test",
			refusedHosts: "a.b.example.com A.Example.com. wiki.corp 134744072 [::ffff:8.8.8.8] " +
				"xn--bcher-kva.example a.test:81",
		},
		"a denied address under any name": {
			policy: Policy{Layers: []HostLists{{DenyHosts: []string{"1.1.1.1"}}}}, allowedHosts: "8.8.8.8", refusedHosts: "example.com",
		},
		"each layer's only": {
			policy: Policy{
				Layers: []HostLists{
					{OnlyHosts: []string{"*.test", "wiki.corp"}}, {}, {OnlyHosts: []string{"a.test", "b.org", "wiki.corp"}},
				},
			},
			allowedHosts: "a.test a.test.", refusedHosts: "b.test b.org 1.1.1.1 wiki.corp",
		},
		"own port": {
			policy:       Policy{AllowRanges: []string{"127.0.0.0/8", "0.0.0.0"}, AllowHosts: []string{"localhost:4444"}},
			allowedHosts: "127.0.0.1:4445 example.com:4444",
			refusedHosts: "127.0.0.1:4444 localhost:4444 loop.test:4444 0:4444 [::ffff:127.0.0.1]:4444",
		},
		"trusted proxy": {
			policy: Policy{TrustProxyDNS: true}, route: proxyRoute, allowedHosts: "unknown.test example.com",
			refusedHosts: "localhost 10.0.0.1 wiki.corp mixed.test",
		},
		"trust without a proxy": {policy: Policy{TrustProxyDNS: true}, unresolvedHosts: "unknown.test"},
		"untrusted proxy":       {route: proxyRoute, unresolvedHosts: "unknown.test"},
	} {
		g := newOfflineGuard(t, Options{Policy: c.policy, Route: c.route, GetProxyPort: func() uint16 { return 4444 }})
		for expected, hosts := range map[errcode.Code]string{
			"": c.allowedHosts, errcode.AddressRefused: c.refusedHosts, errcode.DNSFailed: c.unresolvedHosts,
		} {
			for host := range strings.FieldsSeq(hosts) {
				if err := checkURLHost(g, host); errcode.CodeOf(err) != expected {
					t.Errorf("%s: %s: expected %q, got %v", name, host, expected, err)
				}
			}
		}
	}
}

func TestRefusalIncludesReasonAndHint(t *testing.T) {
	g := newOfflineGuard(t, Options{})
	for host, expectedParts := range map[string][]string{
		"wiki.corp": {
			"refused wiki.corp: 10.0.4.7 is a private address", "10.0.4.7/32", "allowRanges", "wiki.corp:80", "allowHosts",
		},
		"localhost:3000":   {"127.0.0.1 is a loopback address", "localhost:3000"},
		"fake.test":        {"198.18.0.9", "fake-IP", "198.18.0.0/15"},
		"[64:ff9b::a00:1]": {"private", "10.0.0.1/32"},
	} {
		refusal := errcode.AsError(checkURLHost(g, host))
		for _, expected := range expectedParts {
			if text := refusal.Message + " " + refusal.Hint; !strings.Contains(text, expected) {
				t.Errorf("%q does not contain %q", text, expected)
			}
		}
	}
}

func TestAllowListedExcludesPublicHosts(t *testing.T) {
	g := newOfflineGuard(t, Options{
		Policy: Policy{
			AllowRanges: []string{"10.0.0.0/8", "198.18.0.0/15"},
			AllowHosts:  []string{"localhost", "example.com"},
		},
	})
	for host, expected := range map[string]bool{
		"wiki.corp": true, "mixed.test": true, "localhost": true, "unknown.test": false, "fake.test": false,
		"example.com": false,
	} {
		if u, _ := weburl.Parse("http://"+host, nil); g.IsAllowListed(t.Context(), u) != expected {
			t.Errorf("%s: expected %v", host, expected)
		}
	}
}

func TestInvalidPoliciesAreRejected(t *testing.T) {
	var policies []Policy
	for _, ranges := range []string{
		"nonsense", "10.0.0.0/33", "10.0.0/8", "fe80::1%eth0", "0.0.0.0/0", "9.9.9.9/0", "::/0",
		"128.0.0.0/1 0.0.0.0/1", "::/1 8000::/1",
		"::ffff:0:0/96", "::ffff:0:0/97 128.0.0.0/1", "64:ff9b::/96",
	} {
		policies = append(policies, Policy{AllowRanges: strings.Fields(ranges)})
	}
	for _, entry := range []string{
		"", "http://a.test", "a.test/x", "a.*.test", "*a.test", ".a.test", "a.test:0", "a.test,b.test", "*.10.0.0.1",
		"u@a.test",
	} {
		policies = append(policies, Policy{Layers: []HostLists{{DenyHosts: []string{entry}}}},
			Policy{Layers: []HostLists{{OnlyHosts: []string{entry}}}})
	}
	for _, policy := range append(policies, Policy{
		AllowHosts: []string{"*.corp"},
	}, Policy{AllowHosts: []string{"*"}}, Policy{
		DNSServers: []string{"dns.test"},
	}) {
		if policy.Validate() == nil {
			t.Errorf("the invalid policy %+v was accepted", policy)
		}
	}
}

func TestRangesCoveringWholeFamilyAreInvalid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		prefixes := []netip.Prefix{
			netip.MustParsePrefix(rapid.SampledFrom([]string{"0.0.0.0/0", "::/0"}).Draw(t, "family")),
		}
		for range rapid.IntRange(1, 20).Draw(t, "splits") {
			i := rapid.IntRange(0, len(prefixes)-1).Draw(t, "piece")
			prefixes[i] = netip.PrefixFrom(prefixes[i].Addr(), prefixes[i].Bits()+1)
			prefixes = append(prefixes, netip.PrefixFrom(getLastAddress(prefixes[i]).Next(), prefixes[i].Bits()))
		}
		var ranges []string
		for _, prefix := range rapid.Permutation(prefixes).Draw(t, "order") {
			ranges = append(ranges, prefix.String())
		}
		completeErr := Policy{AllowRanges: ranges}.Validate()
		partialErr := Policy{AllowRanges: ranges[1:]}.Validate()
		if completeErr == nil || partialErr != nil {
			t.Fatalf("the ranges %v returned %v, and %v without the first range", ranges, completeErr, partialErr)
		}
	})
}

func TestKeyDependsOnEveryPolicyField(t *testing.T) {
	proxyRoute, err := upstream.New(upstream.Options{ProxyURL: "127.0.0.1:9"})
	testkit.RequireNoError(t, err)
	a := []string{"10.0.0.1"}
	b := []string{"10.0.0.2"}
	seenKeys := map[string]bool{}
	for _, o := range []Options{
		{}, {Route: proxyRoute}, {Route: proxyRoute, Policy: Policy{TrustProxyDNS: true}},
		{Policy: Policy{AllowRanges: a}}, {Policy: Policy{AllowHosts: a}}, {Policy: Policy{DNSServers: a}},
		{Policy: Policy{Layers: []HostLists{{DenyHosts: a}}}}, {Policy: Policy{Layers: []HostLists{{OnlyHosts: a}}}},
		{Policy: Policy{Layers: []HostLists{{OnlyHosts: a}, {OnlyHosts: b}}}},
		{Policy: Policy{Layers: []HostLists{{OnlyHosts: append(a, b...)}}}},
	} {
		key := newOfflineGuard(t, o).Key()
		if seenKeys[key] || key != newOfflineGuard(t, o).Key() {
			t.Errorf("the key of %+v is shared or unstable", o)
		}
		seenKeys[key] = true
	}
}

func TestAllowListedLocalhostCoversLoopbackAddresses(t *testing.T) {
	g, err := New(Options{Policy: Policy{AllowHosts: []string{"localhost:3000"}}})
	testkit.RequireNoError(t, err)
	g.resolver = func(context.Context, string) ([]netip.Addr, error) { return getLoopbackAddresses(), nil }
	for host, command := range map[string]string{
		"localhost:3000": "", "127.0.0.1:3000": "", "[::1]:3000": "", "[::ffff:127.0.0.1]:3000": "",
		"localhost:3001":    "localhost:3001",
		"[::1]:3001":        "'[::1]:3001'",
		"127.0.0.2:3000":    "127.0.0.2:3000",
		"rebound.test:3000": "rebound.test:3000",
		"a$(id)'b.test":     `'a$(id)'\''b.test:80'`,
		"--scope.test":      "-- --scope.test:80",
	} {
		err := g.CheckURL(t.Context(), &url.URL{Scheme: "http", Host: host})
		if (err == nil) != (command == "") {
			t.Errorf("%s: got %v", host, err)
		} else if err != nil &&
			!strings.Contains(errcode.AsError(err).Hint, "`webagentd set --add backends.network.allowHosts "+command+"`") {
			t.Errorf("%s: %v: %s", host, err, errcode.AsError(err).Hint)
		}
	}
}

func TestRemoteProxyIsNotUsedForLocalhost(t *testing.T) {
	route, err := upstream.New(upstream.Options{ProxyURL: "proxy.test:3128"})
	testkit.RequireNoError(t, err)
	g := newOfflineGuard(t, Options{Route: route})
	for address, expectProxy := range map[string]bool{"localhost:5173": false, "[::1]:80": false, "wiki.corp:80": true} {
		destination, err := parseAddressTarget("http", address)
		testkit.RequireNoError(t, err)
		if usesProxy := g.selectProxy(destination) != nil; usesProxy != expectProxy {
			t.Errorf("%s: uses proxy = %v, expected %v", address, usesProxy, expectProxy)
		}
	}
}
