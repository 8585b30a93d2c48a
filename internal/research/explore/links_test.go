package explore

import (
	"net/url"
	"strings"
	"testing"
	"time"

	"webagentd/internal/present"
	"webagentd/ipc/api"
)

func parsePublicQuestion(query string) question {
	return parseQuestion(api.Question{Query: query}, func(*url.URL) bool { return false })
}

func TestLinksWithoutAScheme(t *testing.T) {
	for query, expected := range map[string]string{
		"why is host/report?token=SEKRET slow":              "host/report?token=SEKRET",
		"what does wiki.corp/keys say about rotation?":      "wiki.corp/keys",
		"is localhost:3000/docs right about keys":           "localhost:3000/docs",
		"check 127.0.0.2:8080/status for the signing key":   "127.0.0.2:8080/status",
		"summarise example.com":                             "example.com",
		"does go.dev/blog/context explain cancellation":     "go.dev/blog/context",
		"os.path vs net/http and/or Node.js/Express":        "",
		"why does append(a, b[:]...) allocate":              "",
		"rust vec![]...":                                    "",
		"read main.py":                                      "",
		"socket.io reconnects on ASP.NET/Core":              "",
		"ECONNREFUSED 127.0.0.1:5432 in 10.0.0.0/8":         "",
		"panic at github.com/a/b@v1.2.3/c.go:12 in 1/2 run": "",
		"postgres://admin:SEKRET@db/app is refused":         "",
		"postgres://admin:SEKRET@db/app?sslmode=disable":    "",
	} {
		if q := parsePublicQuestion(query); strings.Join(q.links, " ") != expected || strings.Contains(q.Text, "SEKRET") {
			t.Errorf("%q is read as %+v", query, q)
		}
	}
	if q := parsePublicQuestion("how to mock github.com/jackc/pgx"); !strings.Contains(q.Text, "jackc/pgx") {
		t.Errorf("a module's name is lost to the search: %+v", q)
	}
}

func FuzzParseQuestionRemovesSecrets(f *testing.F) {
	f.Add("see [a](b.example/x?token=1) and (www.c.example).", "https://")
	f.Fuzz(func(t *testing.T, before, scheme string) {
		if strings.Contains(before+scheme, "SEKRET") {
			t.Skip()
		}
		if q := parsePublicQuestion(before + " " + scheme + "host/report?token=SEKRET"); strings.Contains(q.Text, "SEKRET") {
			t.Errorf("the search would get %q", q.Text)
		}
	})
}

func TestLinkedSectionsAreReadSeparately(t *testing.T) {
	const manual = "## Alpha\n\nAlpha retries three times.\n\n## Beta\n\nBeta retries for " +
		"ever.\n\n## Gamma\n\nGamma retries once."
	for query, expected := range map[string][]string{
		"compare https://a.example/x#alpha https://a.example/x#beta":                  {"three times", "for ever"},
		"retries in https://a.example/x#alpha and https://a.example/x#beta":           {"three times", "for ever"},
		"compare https://app.example/#/install with https://app.example/#/upgrade":    {"Run the setup", "Run the migration"},
		"what to run: https://app.example/#/install or https://app.example/#/upgrade": {"Run the setup", "Run the migration"},
	} {
		explorer := &fakeWeb{searches: [][]fakePage{nil}, links: []fakePage{
			{url: "https://a.example/x", content: manual},
			{
				url:     "https://app.example/#/install",
				content: "Run the setup.",
			},
			{url: "https://app.example/#/upgrade", content: "Run the migration."},
		}}
		reply, _ := explorer.explore(t, query, time.Minute)
		text := present.FormatFindings(reply)
		if !strings.Contains(text, expected[0]) || !strings.Contains(text, expected[1]) || strings.Contains(text, "Gamma") {
			t.Errorf("%q returned:\n%s", query, text)
		}
		if strings.Contains(query, "#/") && (len(reply.Sources) != 2 || !strings.Contains(text, "[2] ")) {
			t.Errorf("%q has the sources %+v", query, reply.Sources)
		}
	}
}
