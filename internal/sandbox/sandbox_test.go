package sandbox

import (
	"errors"
	"strings"
	"testing"

	"webagentd/guard"
	"webagentd/internal/base/paths"
	"webagentd/internal/sandbox/gateway"
)

func TestSeatbeltProfileAllowsOnlyTheGuard(t *testing.T) {
	options := Options{Paths: paths.ForHome(`/absent/a "quoted" home`), PublishedPorts: []uint16{5173}}
	profile := newSeatbeltProfile(options, 20001, "/absent/run/webagentd.sock", "/absent/bin/webagentd")
	expanded := strings.Join(profile.rules, "\n")
	if strings.Contains(expanded, "absent") {
		t.Errorf("a path is in the profile's text:\n%s", expanded)
	}
	for _, parameter := range profile.parameters {
		name, path, _ := strings.Cut(parameter, "=")
		expanded = strings.ReplaceAll(expanded, `(param "`+name+`")`, path)
	}
	_, afterDenial, _ := strings.Cut(expanded, "(deny network*)")
	for _, rule := range []string{
		`(allow network-outbound (remote ip "localhost:20001"))`,
		`(allow network-outbound (remote ip "localhost:5173"))`,
		`(allow network-outbound (remote unix-socket (path-literal /absent/run/webagentd.sock)))`,
		`(deny file-read-data (subpath /absent/a "quoted" home/state))`,
		`(deny file-write* (subpath /absent/bin/webagentd))`,
	} {
		if !strings.Contains(afterDenial, rule) {
			t.Errorf("%s is missing from:\n%s", rule, expanded)
		}
	}
	if count := strings.Count(expanded, "(allow network-outbound"); count != 3 {
		t.Errorf("the profile has %d outbound rules, expected 3", count)
	}
}

func TestVerifyConfinementRequiresBothResults(t *testing.T) {
	for reachable, isConfined := range map[string]bool{"proxy": true, "proxy probe": false, "probe": false, "": false} {
		dial := func(address string) error {
			if strings.Contains(reachable, address) {
				return nil
			}
			return errors.New("denied")
		}
		if err := verifyConfinement(dial, "proxy", "probe"); (err == nil) != isConfined {
			t.Errorf("with %q reachable, got %v", reachable, err)
		}
	}
}

func TestSummarizeRefusalsQuotesHosts(t *testing.T) {
	summary := SummarizeRefusals([]gateway.Refusal{
		{Endpoint: "a$(id).test:80", Rule: guard.RuleAllowHosts},
		{Endpoint: "--scope:80", Rule: guard.RuleAllowHosts},
		{Endpoint: "b.test:80", Rule: guard.RuleOnlyHosts},
		{Endpoint: "b.test:443", Rule: guard.RuleOnlyHosts},
	})
	expected := "the guard refused a$(id).test:80, --scope:80, b.test:80, b.test:443; " +
		"to allow, run: webagentd set --add backends.network.onlyHosts b.test; " +
		"to allow, run: webagentd set --add backends.network.allowHosts 'a$(id).test:80'"
	if summary != expected {
		t.Errorf("got      %s\nexpected %s", summary, expected)
	}
}
