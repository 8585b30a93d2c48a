package search

import (
	"math/rand/v2"
	"strings"
	"testing"

	"webagentd/search/provider"
)

func generateToken(random *rand.Rand, alphabet string, length int) string {
	token := make([]byte, length)
	for i := range token {
		token[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(token)
}

func TestVendorTokensAreRemovedFromQuery(t *testing.T) {
	const (
		base32      = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
		base62      = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
		base64URL   = base62 + "-_"
		hexAlphabet = "0123456789abcdef"
	)
	random := rand.New(rand.NewPCG(1, 2))
	for _, format := range []struct {
		prefix, alphabet string
		length           int
	}{
		{"ghp_", base62, 36}, {"github_pat_11", base62 + "_", 80}, {"glpat-", base64URL, 20}, {"sk-", hexAlphabet, 32},
		{"sk-ant-api03-", base64URL, 95}, {"sk_live_", base62, 24}, {"xoxb-123456789012-", base62, 24},
		{"AKIA", base32, 16}, {"AIza", base64URL, 35}, {"npm_", base62, 36}, {"hf_", base62[:52], 34},
		{"tvly-dev-", base62, 32}, {"fc-", hexAlphabet, 32}, {"eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxIn0.", base64URL, 43},
		{"Bearer ", hexAlphabet, 40}, {"AWS_SECRET_ACCESS_KEY=", base62 + "+/", 40},
		{"-----BEGIN RSA PRIVATE KEY----- ", base62 + "+/", 64},
	} {
		for range 50 {
			body := generateToken(random, format.alphabet, format.length)
			for _, template := range []string{"401 with TOKEN today", `401 {"x":"TOKEN"} today`, "401 https://a.test/x/TOKEN today"} {
				text := strings.Replace(template, "TOKEN", format.prefix+body, 1)
				actual, caveats, err := redactQuery(provider.Query{Text: text}, nil)
				if withoutTokens := RemoveTokens(text); withoutTokens != actual.Text {
					t.Fatalf("RemoveTokens returned %q, and redactQuery returned %q", withoutTokens, actual.Text)
				}
				keepsContext := strings.HasPrefix(actual.Text, "401 ") && strings.HasSuffix(actual.Text, " today")
				if err != nil || len(caveats) != 1 || !keepsContext || strings.Contains(actual.Text, body[len(body)-8:]) {
					t.Fatalf("%q became %q, %q, %v", text, actual.Text, caveats, err)
				}
			}
		}
	}
}

func TestIdentifiersStayInQuery(t *testing.T) {
	for _, text := range []string{
		"sk-learn-pipeline-tutorial-for-beginners", "sk-learn-1-5-2-gradientboosting-example", "hf_hub_download timeout",
		"npm_config_registry ignored", "fc-cache-regenerate-all-system-fonts", "ghp_ prefix", "task-scheduler-0123456789abcdef0123",
		"token = getAccessTokenFromRequest(req)", "password: process.env.DATABASE_PASSWORD", "basic authentication/authorization",
		"git show 581c1fd0123456789abcdef0123456789abcdef0", "sk_buff_alloc_failed", "ASIA pacific", "a * b **kwargs",
		"api_key=YOUR_API_KEY_GOES_HERE_PLEASE", "basic AbstractSingletonProxyFactoryBean example",
		"the password is wrong", "test the admin page",
	} {
		actual, caveats, err := redactQuery(provider.Query{Text: text}, []string{"password", "admin", "test"})
		if actual.Text != text || caveats != nil || err != nil {
			t.Errorf("%q became %q, %q, %v", text, actual.Text, caveats, err)
		}
	}
}

func FuzzRedactQuery(f *testing.F) {
	f.Add("why does ", " fail")
	f.Add("https://a.test/?q=%", "\\n&x=ghp_")
	f.Fuzz(func(t *testing.T, textBefore, textAfter string) {
		const savedSecret = "Zq7-saved-4f9a"
		actual, _, err := redactQuery(provider.Query{Text: textBefore + savedSecret + textAfter}, []string{savedSecret})
		if err == nil && strings.Contains(actual.Text, savedSecret) {
			t.Fatalf("the secret remains in %q", actual.Text)
		}
	})
}
