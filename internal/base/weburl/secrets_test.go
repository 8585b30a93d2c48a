package weburl

import "testing"

func TestRedact(t *testing.T) {
	t.Parallel()
	for text, expected := range map[string]string{
		"why is host/report?token=SEKRET&day=2 slow":         "why is host/report?token=REDACTED&day=2 slow",
		"postgres://admin:SEK@R#ET@db/app fails":             "postgres://db/app fails",
		"redis://:SEKRET@cache:6379":                         "redis://cache:6379",
		"https://ghp_SEKRET@git.example/o/r":                 "https://git.example/o/r",
		"admin:SEKRET@db.corp:5432 and me:SEKRET@tcp(db)/":   "db.corp:5432 and tcp(db)/",
		"https://a.example/?X-Amz-Signature=SEKRET&x=1":      "https://a.example/?X-Amz-Signature=REDACTED&x=1",
		"https://a.example/#access_token=SEKRET":             "https://a.example/#access_token=REDACTED",
		"a.example/?api%5Fkey=SEKRET&key=SEKRET":             "a.example/?api%5Fkey=REDACTED&key=REDACTED",
		"jdbc:sqlserver://db;password=SEKRET":                "jdbc:sqlserver://db;password=REDACTED",
		"jdbc:sqlserver://db;user=sa;password=SEKRET;a=1":    "jdbc:sqlserver://db;user=sa;password=REDACTED;a=1",
		"postgres://admin:SEK/RET@db/app":                    "postgres://db/app",
		"https://me:SEKRET@a.example/@scope/x":               "https://a.example/@scope/x",
		"a.example/in?next=/r?token=SEKRET&b=1":              "a.example/in?next=/r?token=REDACTED&b=1",
		"a.example/?u=%2Fr%3Fb%3D1%26sig%3DSEKRET%26c%3D2":   "a.example/?u=%2Fr%3Fb%3D1%26sig%3DREDACTED%26c%3D2",
		"a.example/?page_access_token=SEKRET&app_key=SEKRET": "a.example/?page_access_token=REDACTED&app_key=REDACTED",
		"a.example/?nextauth_token=SEKRET":                   "a.example/?nextauth_token=REDACTED",
		"https://hooks.slack.com/services/T0/B0/SEKRET 404":  "https://hooks.slack.com/services/T0/B0/REDACTED 404",
		"api.telegram.org/bot123456:SEKRET/getMe":            "api.telegram.org/bot123456:REDACTED/getMe",
	} {
		if actual := Redact(text); actual != expected {
			t.Errorf("%q became %q, expected %q", text, actual, expected)
		}
	}
	for _, text := range []string{
		"https://a.example/?key=title&code=404&pageToken=Zx81&sid=12&q=token", "mail me@a.example",
		"npm:left-pad@1.3.0", "git@git.example:o/r",
		"https://medium.example/@name/post", "https://a.example/?by=me@a.example", "https://unpkg.example/vue@3/dist",
		"what does token=abc mean",
		"a.example/?sig=REDACTED: it is gone", "FROM python:3.12@sha256:abcd", "npm:express@4.18/lib",
		"mailto:me@a.example", "ssh://git@git.example/o/r",
		"http://localhost:5173/@vite/client", "http://localhost:PORT/@vite/client", "http://[::1]:80/u/me@a.example",
		"a.example/?showPassword=true&token=0", "a.example/?access_token={token}&api_key=${KEY}&sig=%7Bsig%7D",
		"a.example/?code=ERR_SSL_PROTOCOL_ERROR", "a.example/?key=HADOOP-1234&ticket=INC0012345&session=BRK123",
		"a.example/?key=spring.datasource.hikari.maximum-pool-size",
		"a.example/?nextPageToken=Zx81&$skiptoken=Zx81&pagination_token=Zx81",
	} {
		if actual := Redact(text); actual != text {
			t.Errorf("%q became %q", text, actual)
		}
	}
}

func TestFindSecretsMatchesRedact(t *testing.T) {
	t.Parallel()
	for _, address := range []string{"/cart;jsessionid=SEKRET", "/in?next=/r?token=SEKRET",
		"/api/webhooks/123456789/SEKRET", "/#/a?jwt=SEKRET"} {
		u, _ := Parse("https://a.example"+address, nil)
		if actual := FindSecrets(u); len(actual) != 1 || actual[0] != "SEKRET" {
			t.Errorf("%s has the secrets %q", address, actual)
		}
	}
}

func FuzzRedactRemovesAllSecrets(f *testing.F) {
	f.Add("https://me:pw@a.example/x?token=a&sig=b#jwt=c")
	f.Add("https://a.example/x?token=a'b&%74oken=c")
	f.Fuzz(func(t *testing.T, raw string) {
		u, err := Parse(raw, nil)
		if err != nil {
			t.Skip()
		}
		if redacted, err := Parse(Redact(u.String()), nil); err == nil && HasSecret(redacted) {
			t.Errorf("%s keeps %q", u, FindSecrets(redacted))
		}
	})
}
