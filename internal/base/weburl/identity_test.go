package weburl_test

import (
	"testing"

	"pgregory.net/rapid"

	"webagentd/internal/base/weburl"
)

func TestEquivalentURLsHaveSameIdentity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }
		path := rapid.StringMatching(`(/[a-zA-Z0-9]{1,5}){0,3}`).Draw(t, "path")
		variant := pick("http://", "https://") + pick("", "www.", "WWW.") + pick("a.example", "A.Example") + path +
			pick("", "/") +
			pick("?a=1&b=2", "?b=2&a=1", "?utm_source=x&a=1&fbclid=y&b=2", "?a=1&b=2&GCLID=&") + pick("", "#", "#top", "#%")
		actual, expected := weburl.GetIdentityKey(variant), weburl.GetIdentityKey("https://a.example"+path+"?a=1&b=2")
		if actual != expected {
			t.Fatalf("%s gives %s, expected %s", variant, actual, expected)
		}
	})
}

func TestDifferentPagesHaveDifferentIdentities(t *testing.T) {
	addressesByIdentity := map[string]string{}
	for _, address := range []string{
		"https://a.example/", "https://a.example:8080/", "https://docs.a.example/", "https://a.example/A",
		"https://a.example/a",
		"https://a.example/a?v=1", "https://a.example/a%3Fv=1", "https://a.example/a?v=2",
		"https://a.example/a?ref=main", "https://a.example/a?pk_id=1",
		"https://a.example/#/install", "https://a.example/#/upgrade", "https://a.example/#!/install",
	} {
		identity := weburl.GetIdentityKey(address)
		if other, isDuplicate := addressesByIdentity[identity]; isDuplicate {
			t.Errorf("%s and %s are both %s", address, other, identity)
		}
		addressesByIdentity[identity] = address
	}
}

func TestStripTracking(t *testing.T) {
	for address, expected := range map[string]string{
		"https://a.example/x?utm_medium=a&z=%20&a#part?utm_x": "https://a.example/x?z=%20&a#part?utm_x",
		"https://a.example/?gclid=1":                          "https://a.example/",
	} {
		if actual := weburl.StripTracking(address); actual != expected {
			t.Errorf("%s gives %s", address, actual)
		}
	}
}
