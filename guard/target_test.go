package guard

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

func TestParseURLFollowsWHATWG(t *testing.T) {
	base, _ := url.Parse("https://example.com/docs/a?old=1")
	for raw, expected := range map[string]string{
		"HTTP://Example.COM:80":              "http://example.com/",
		" https://exam\tple.com/a b\n":       "https://example.com/a%20b",
		`http://example.com\@other.test/`:    "http://example.com/@other.test/",
		"http://user:p%40ss@example.com/":    "http://user:p%40ss@example.com/",
		"http://bücher.example/é?q=é#é":      "http://xn--bcher-kva.example/%C3%A9?q=%C3%A9#%C3%A9",
		"http://0x7f.1:0080/":                "http://127.0.0.1/",
		"http://example.com/100%?a=5%#50%":   "http://example.com/100%25?a=5%#50%25",
		"http://example.com/a%2Fb|c":         "http://example.com/a%2Fb%7Cc",
		"http://my_host.example.com/../a/./": "http://my_host.example.com/a/",
		"../b#part":                          "https://example.com/b#part",
		"?new=2":                             "https://example.com/docs/a?new=2",
		`\\other.test\x`:                     "https://other.test/x",
	} {
		if actual, err := weburl.Parse(raw, base); err != nil || actual.String() != expected {
			t.Errorf("%q returned %v, %v; expected %s", raw, actual, err, expected)
		}
	}
}

func TestParseURLRejectsInvalidInputWithoutEchoingIt(t *testing.T) {
	for _, raw := range []string{
		"", "example.com/?secret", "/secret", "file:///secret", "ftp://u:secret@example.com/", "javascript:secret",
		"view-source:http://secret/",
		"http://", "http://./", "http://u:secret@a b/", "http://example.com:0/", "http://example.com:65536/?secret",
		"http://" + strings.Repeat("a.", 130) + "com/", "http://example.com/" + strings.Repeat("a", api.MaxURLChars),
	} {
		if u, err := weburl.Parse(raw, nil); errcode.CodeOf(err) != errcode.InvalidRequest ||
			strings.Contains(err.Error(), "secret") {
			t.Errorf("%.40q returned %v, %v", raw, u, err)
		}
	}
}

func TestParseHostNormalizesIPv4Notations(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		addressValue := rapid.Uint32().Draw(t, "address")
		partCount := rapid.IntRange(1, 4).Draw(t, "parts")
		var parts []string
		for i := range partCount {
			value := addressValue >> (24 - 8*i) & 0xFF
			if i == partCount-1 {
				value = addressValue << (8 * i) >> (8 * i)
			}
			parts = append(parts,
				fmt.Sprintf(rapid.SampledFrom([]string{"%d", "0%o", "0x%x", "0X00%X"}).Draw(t, "base"), value))
		}
		separator := rapid.SampledFrom([]string{".", "。", "%2e"}).Draw(t, "separator")
		notation := strings.Join(parts, separator) + rapid.SampledFrom([]string{"", "."}).Draw(t, "suffix")
		expected := netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, addressValue)))
		if actual, err := parseHost(notation); err != nil || actual.addr != expected {
			t.Fatalf("%q returned %v, %v; expected %s", notation, actual, err, expected)
		}
	})
}

func TestParseHostFastPathMatchesFullParser(t *testing.T) {
	fragments := rapid.SampledFrom(
		[]string{"a", "z", "x", "0", "1", "9", "0x", "255", "256", ".", ".", "-", "--", "xn--", "A", "_", "localhost"},
	)
	rapid.Check(t, func(t *rapid.T) { checkHost(t, strings.Join(rapid.SliceOfN(fragments, 0, 8).Draw(t, "pieces"), "")) })
}

func FuzzParseHost(f *testing.F) {
	for _, row := range loadAddressRows(f) {
		f.Add(strings.Trim(row.host, "[]"))
	}
	f.Fuzz(func(t *testing.T, raw string) { checkHost(t, raw) })
}

// checkHost asserts that both parsers agree on raw, and that parsing is idempotent.
func checkHost(t interface{ Fatalf(string, ...any) }, raw string) {
	actual, err := parseHost(raw)
	if fullParserHost, fullErr := parseWHATWGHost(raw); actual != fullParserHost || (err == nil) != (fullErr == nil) {
		t.Fatalf("%q returned %v, %v; the full parser returned %v, %v", raw, actual, err, fullParserHost, fullErr)
	}
	if err != nil {
		return
	}
	if reparsedValue, err := parseHost(actual.name); reparsedValue != actual {
		t.Fatalf("parseHost(%q) = %v, and reparsing returned %v, %v", raw, actual, reparsedValue, err)
	}
	isDelimiter := func(r rune) bool { return r <= ' ' || r >= 0x7F || strings.ContainsRune(`/\?#@%[]`, r) }
	if actual.addr.Zone() != "" || strings.ContainsFunc(actual.name, isDelimiter) {
		t.Fatalf("parseHost(%q) = %q, which contains a URL delimiter", raw, actual.name)
	}
}

func FuzzParseURL(f *testing.F) {
	for _, seed := range []string{
		"http://a:b@c.d:8/e%?f#g%", `https:\\[::1]\..\x|`, "http://０x7f.1", "//x", "http://a#@b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := weburl.Parse(raw, nil)
		if err != nil {
			return
		}
		if _, err := parseURLTarget(u); err != nil {
			t.Fatalf("%q returned %s, which cannot be checked: %v", raw, u, err)
		}
		if reparsedValue, err := weburl.Parse(u.String(), nil); err == nil && reparsedValue.Host != u.Host {
			t.Fatalf("%q has the host %s, and %s after reparsing", raw, u.Host, reparsedValue.Host)
		}
	})
}
