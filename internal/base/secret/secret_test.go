package secret

import (
	"encoding/base64"
	"net/url"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func encodeBasicAuth(login string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(login))
}

func TestMaskReplacesOnlySecrets(t *testing.T) {
	t.Parallel()
	credential := Credential{"Authorization": {encodeBasicAuth("me:hunter2")}, "Cookie": {"theme=dark; sid=a_b/c&d9"}}
	mask := NewMask(append(credential.Secrets(), "monkey")...)
	for text, expected := range map[string]string{
		"the password is hunter2.":                      "the password is *******.",
		`a\_b/c&d9 a_b%2Fc%26d9 a_b/c&amp;d9 a_b\/c&d9`: "********* ************ ************ *********",
		"a dark theme for a monkey, theme=dark":         "a dark theme for a monkey, theme=dark",
		"/next?token=monkey&page=2":                     "/next?token=******&page=2",
		"run --animal=monkey --password=monkey":         "run --animal=monkey --password=******",
	} {
		if actual := mask.Apply(text); actual != expected {
			t.Errorf("Apply(%q) = %q, expected %q", text, actual, expected)
		}
	}
}

func TestMaskMatchesMixedEscapes(t *testing.T) {
	t.Parallel()
	mask := NewMask(Credential{"Authorization": {"Bearer Zx8+q/Lé9=="}, "X-Api-Key": {"topsecret"}}.Secrets()...)
	for _, encoded := range []string{
		`Zx8&#43;q/Lé9&#x3D;&#x3D;`, `Zx8\u002Bq\/L\u00e99\u003d\u003d`, `Zx8%2bq/L%C3%A99%3d%3d`,
		`Zx8%252Bq%252FL%25C3%25A99%253D%253D`, `Zx8 q/Lé9==`, `Zx8+q/Lé9`,
	} {
		if actual := mask.Apply("100% &amp; (" + encoded + ")"); actual != "100% &amp; ("+toAsterisks(encoded)+")" {
			t.Errorf("Apply(%q) = %q", encoded, actual)
		}
	}
	for _, text := range []string{
		`{"x-api-key": "topsecret"}`, "X-Api-Key: topsecret", "| Token | `topsecret` |", "your key is topsecret.",
	} {
		if actual := mask.Apply(text); actual != strings.Replace(text, "topsecret", "*********", 1) {
			t.Errorf("Apply(%q) = %q", text, actual)
		}
	}
}

func TestSecretsOmitsNonSecretHeaders(t *testing.T) {
	t.Parallel()
	for _, header := range []string{
		"Ngrok-Skip-Browser-Warning: true", "Ngrok-Skip-Browser-Warning: 69420", "Bypass-Tunnel-Reminder: true",
		"X-Environment: staging", "X-Tenant-Id: acme-corp", "X-Zone: us-east-1", "X-Forwarded-Proto: https",
		"X-Forwarded-Host: app.staging.example.com", "X-Auth-Email: ann@example.com", "X-Auth-Enabled: True",
		"X-Return-To: https://wiki.example/start", "Prefer: return=minimal", "X-Client: docs reader/1.2",
		"Referer: https://wiki.example/", "Accept: application/json", "Notion-Version: 2022-06-28",
		"Cookie: tz=Europe/Berlin; NEXT_LOCALE=zh-Hans; wikiUserName=Ada.Byron; sidebar=expanded",
		"Cookie: logged_in=yes; has_session=true; layout=two-column; per_page=100",
	} {
		name, value, _ := strings.Cut(header, ": ")
		if secrets := (Credential{name: {value}}).Secrets(); len(secrets) > 0 {
			t.Errorf("%s has the secrets %q, expected none", header, secrets)
		}
	}
}

func TestSecretsFindsTokensAndPasswords(t *testing.T) {
	t.Parallel()
	for header, echo := range map[string]string{
		"X-Gate: Zx81Lq9f":                              "Zx81Lq9f",
		"X-Gate: correct-horse-battery-staple":          "correct-horse-battery-staple",
		"X-Gate: user=ann; proof=Zx81Lq9f":              "Zx81Lq9f",
		"X-Gate: 0b7f3c52-9d1e-4a6b-8c2f-5e4d3a2b1c0d":  "0b7f3c52-9d1e-4a6b-8c2f-5e4d3a2b1c0d",
		"X-Callback: https://a.example/?token=Zx81Lq9f": "Zx81Lq9f",
		"X-Vercel-Protection-Bypass: open-sesame":       "open-sesame",
		"X-Gate: open-sesame":                           "open-sesame",
		"X-Pin: 482913":                                 "482913",
		"Cookie: theme=dark; s=Zx81Lq":                  "Zx81Lq",
		"Cookie: sid=a1b2":                              "sid=a1b2",
		"Cookie: sid=letmein":                           "sid=letmein",
		"Authorization: " + encodeBasicAuth("sk_4Jq9:"): "sk_4Jq9",
	} {
		name, value, _ := strings.Cut(header, ": ")
		if actual := NewMask(Credential{name: {value}}.Secrets()...).Apply(echo); actual != toAsterisks(echo) {
			t.Errorf("with %s, Apply(%q) = %q", header, echo, actual)
		}
	}
}

func TestWordInCustomHeaderIsMaskedOnlyInContext(t *testing.T) {
	t.Parallel()
	mask := NewMask(Credential{"X-Gate": {"sesame"}}.Secrets()...)
	const text = `{"x-gate": "sesame"} HTTP_X_GATE=sesame, and sesame oil`
	const expected = `{"x-gate": "******"} HTTP_X_GATE=******, and sesame oil`
	if actual := mask.Apply(text); actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func TestMaskPreservesOffsets(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		value := "K9zq" + rapid.StringN(2, 20, -1).Draw(t, "value")
		encoded := rapid.SampledFrom([]string{value, url.QueryEscape(value)}).Draw(t, "encoded")
		text := rapid.String().Draw(t, "before") + " " + encoded + " " + rapid.String().Draw(t, "after")
		actual := NewMask(value).Apply(text)
		if len(actual) != len(text) || strings.Contains(actual, encoded) || !utf8.ValidString(actual) {
			t.Fatalf("Apply(%q) = %q", text, actual)
		}
	})
}
