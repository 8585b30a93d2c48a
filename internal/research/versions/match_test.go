package versions

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"webagentd/fetch/page"
)

func (v Match) String() string {
	return strings.TrimSpace(fmt.Sprint(cmp.Or(v.Version, "-"), " ", []string{"unknown", "right", "wrong"}[v.Status], " ",
		v.AlternativeURL))
}

func TestPageVersionDetection(t *testing.T) {
	for _, c := range []struct {
		url, title string
		expected   Version
	}{
		{"https://docs.djangoproject.com/en/4.2/ref/settings/", "Settings | Django documentation | Django", "4.2"},
		{"https://example.com/ref/settings.html", "Settings — Django 3.2.25 documentation", "3.2.25"},
		{"https://docs.python.org/3/library/os.html", "os — Miscellaneous interfaces — Python 3.13.1 documentation", "3.13.1"},
		{"https://docs.python.org/3/library/os.html", "", "3"},
		{"https://nodejs.org/docs/latest-v18.x/api/fs.html", "", "18"},
		{"https://nodejs.org/api/fs.html", "File system | Node.js v22.3.0 Documentation", "22.3.0"},
		{"https://www.postgresql.org/docs/15/mvcc.html", "PostgreSQL: Documentation: 15: 13.2. Transaction Isolation", "15"},
		{"https://docs.sqlalchemy.org/en/14/errors.html", "Error Messages — SQLAlchemy 1.4 Documentation", "1.4"},
		{"https://flask.palletsprojects.com/en/stable/api/", "API — Flask Documentation (3.1.x)", "3.1"},
		{"https://example.com/flags.html", "RewriteRule Flags - Apache HTTP Server Version 2.4", "2.4"},
		{"https://docs.rs/tokio/1.28.2/tokio/", "tokio - Rust", "1.28.2"},
		{"https://pkg.go.dev/github.com/gin-gonic/gin@v1.9.0", "", "1.9.0"},
		{"https://docs.oracle.com/en/java/javase/17/docs/api/index.html", "", "17"},
		{"https://v2.vuejs.org/guide/", "", "2"},

		{"https://docs.rs/tokio/latest/tokio/", "tokio - Rust", ""},
		{"https://stackoverflow.com/questions/12/how", "Top 10 ways to count - Stack Overflow", ""},
		{"https://blog.example/2023/05/12/post/", "HTTP 404 explained", ""},
		{"https://example.com/api/v1/docs/", "", ""},
		{"https://arxiv.org/abs/2301.12345", "", ""},
		{"https://doi.org/10.1000/182", "", ""},
		{"https://example.com/whois/10.0.0.1/", "", ""},
		{"https://example.com/book/section-3.2", "3.2. Data types", ""},
		{"https://example.com/a", "Rate limits (2)", ""},
		{"https://example.com/a", "The best editors (2024)", ""},
		{"https://example.com/a", "The OAuth 2.0 guide", ""},
		{"://", "", ""},
	} {
		actual := NewQuestion("anything", "").MatchPage(&page.Page{URL: c.url, TabTitle: c.title})
		if actual != (Match{Version: c.expected}) {
			t.Errorf("%s %q: got %v, expected %q", c.url, c.title, actual, c.expected)
		}
	}
}

func TestVersionMatching(t *testing.T) {
	const (
		django             = "https://docs.djangoproject.com/en/4.2/ref/models/?a=b Models | Django documentation | Django"
		otherVersionResult = "4.2 wrong https://docs.djangoproject.com/en/3.2/ref/models/?a=b"
		node               = "https://nodejs.org/api/fs.html File system | Node.js v22.3.0 Documentation"
		node18             = "22.3.0 wrong https://nodejs.org/docs/latest-v18.x/api/fs.html"
		python             = "https://docs.python.org/3/library/os.html os — Python 3.13.1 documentation"
	)
	for _, c := range []struct{ question, page, expected string }{
		{"Django 3.2: how do I add a constraint?", django, otherVersionResult},
		{"constraints with django==3.2.25", django, otherVersionResult},
		{"In Django, how do constraints work in version 3.2?", django, otherVersionResult},
		{"version 3.2 of Django", django, otherVersionResult},
		{"Django 3.2 on Python 3.8", django, otherVersionResult},
		{"Django 4.2.7 constraints", django, "4.2 right"},
		{"Django 4 constraints", django, "4.2 right"},
		{"Django constraints", django, "4.2 unknown"},
		{"Django on Python 3.8", django, "4.2 unknown"},
		{"Django 404 page", django, "4.2 unknown"},
		{"Django 30 seconds timeout", django, "4.2 unknown"},
		{"Django times out after 2.5 seconds", django, "4.2 unknown"},
		{"Django round a price to 0.5", django, "4.2 unknown"},
		{"Django count from 1 to 10", django, "4.2 unknown"},
		{"Django REST framework 3.14 routers", django, "4.2 unknown"},
		{"upgrade Django 3.2 to 4.2", django, "4.2 right"},
		{"upgrade Django 2.2 to 3.2", django, "4.2 unknown"},

		{"Node 18: is fs.cp stable?", node, node18},
		{"fs.cp in nodejs v18.17.0", node, node18},
		{"node@18 fs.cp", "https://nodejs.org/docs/v20.1.0/api/fs.html", "20.1.0 wrong https://nodejs.org/docs/latest-v18.x/api/fs.html"},
		{"Node.js 22 fs.cp", node, "22.3.0 right"},
		{"python3.8 os.walk", python, "3.13.1 wrong https://docs.python.org/3.8/library/os.html"},
		{"Python 3 os.walk", python, "3.13.1 right"},
		{"Django 3.2 os.walk", python, "3.13.1 unknown"},
		{"postgres 13.4 MERGE", "https://www.postgresql.org/docs/current/sql-merge.html", "- unknown https://www.postgresql.org/docs/13/sql-merge.html"},
		{"SQLAlchemy 1.4 select", "https://docs.sqlalchemy.org/en/20/orm/ ORM — SQLAlchemy 2.0 Documentation", "2.0 wrong https://docs.sqlalchemy.org/en/14/orm/"},
		{"flask 2.3 config", "https://flask.palletsprojects.com/en/3.0.x/config/ Config — Flask Documentation (3.0.x)", "3.0 wrong https://flask.palletsprojects.com/en/2.3.x/config/"},
		{"tokio 1.28 select", "https://docs.rs/tokio/1.40.0/tokio/ tokio - Rust", "1.40.0 wrong https://docs.rs/tokio/1.28.0/tokio/"},
		{"Rust 1.70 tokio select", "https://docs.rs/tokio/1.40.0/tokio/ tokio - Rust", "1.40.0 unknown"},
		{"Spring Boot 2.7 profiles", "https://docs.spring.io/spring-boot/3.3/reference/ Profiles :: Spring Boot", "3.3 wrong https://docs.spring.io/spring-boot/2.7/reference/"},

		// Other libraries' pages, and pages that name a version themselves.
		{"Django 3.2 with Celery", "https://docs.celeryq.dev/en/v5.3.6/django/ First steps with Django — Celery 5.3.6 documentation", "5.3.6 unknown"},
		{"Django 3.2 filters", "https://django-filter.readthedocs.io/en/23.1/ django-filter — django-filter 23.1 documentation", "23.1 unknown"},
		{"Python 3.11 chains", "https://python.langchain.com/v0.2/docs/ Chains | LangChain", "0.2 unknown"},
		{"Django 3.2 news", "https://docs.djangoproject.com/en/5.0/releases/3.2/ Django 3.2 release notes | Django documentation", "3.2 right"},
		{"Django 3.2 forms", "https://blog.example/forms Forms in Django 4.2", "4.2 wrong"},
		{"Django 3.2 forms", "https://blog.example/forms Moving from Django 2.2 to 4.2", "- unknown"},
		{"Django 3.2 forms", "https://blog.example/forms Django 10 tips for forms", "- unknown"},
		{"Django 3.2 forms", "http://127.0.0.2/en/4.2/forms/ Forms", "4.2 unknown http://127.0.0.2/en/3.2/forms/"},
		{"Flask 2.3 forms", "http://127.0.0.2/en/4.2/forms/ Forms", "4.2 unknown"},
	} {
		url, title, _ := strings.Cut(c.page, " ")
		actual := NewQuestion(c.question, "").MatchPage(&page.Page{URL: url, TabTitle: title, Content: "Django has forms."})
		if actual.String() != c.expected {
			t.Errorf("%q on %s:\n got %v\nexpected %s", c.question, c.page, actual, c.expected)
		}
	}
}

func TestRemoveStatedVersions(t *testing.T) {
	for question, expected := range map[string]string{
		"Django 3.2: 13.2 or 3.25 retries on TLS 1.3?": "Django: 13.2 or 3.25 retries on TLS 1.3?",
		"storage in django==3.2.25":                    "storage in django",
		"Django storage in version 3.2":                "Django storage",
		"Django changes to forms from 3.2 to v4.2":     "Django changes to forms",
		"what was deprecated in Django 3.2?":           "what was deprecated in Django 3.2?",
	} {
		q := NewQuestion(question, "")
		if stated, _ := q.findExpectedVersion([]string{"django"}); q.RemoveVersions(stated) != expected {
			t.Errorf("%q: got %q", question, q.RemoveVersions(stated))
		}
	}
}

func TestIsSamePageComparesLastSegment(t *testing.T) {
	if !IsSamePage("https://a/tokio/latest/tokio/time/index.html", "https://a/tokio/1.2.0/tokio/time/") ||
		IsSamePage("https://a/en/4.2/forms/", "https://a/en/3.2/") {
		t.Error("only the first pair is one page")
	}
}

func FuzzVersionMatching(f *testing.F) {
	f.Add(
		"what changed in Node 18 to v20.1?",
		"https://nodejs.org/docs/latest-v22.x/api/fs.html",
		"fs | Node.js v22 Docs",
		"## 18.1\n```\n## 19.0\n",
	)
	f.Fuzz(func(t *testing.T, question, url, title, content string) {
		q := NewQuestion(question, "")
		p := &page.Page{URL: url, TabTitle: title, Content: content}
		v := q.MatchPage(p)
		if v.AlternativeURL != "" && parseVersionedURL(v.AlternativeURL, "").url.Host != parseVersionedURL(url, "").url.Host {
			t.Errorf("%s leads to another host: %s", url, v.AlternativeURL)
		}
		end := 0
		for _, r := range q.SelectChanges(p, true).Releases {
			if r.Start < end || r.End <= r.Start || r.End > len(content) {
				t.Errorf("the release %+v has an invalid span", r)
			}
			end = r.End
		}
		parseRequirement(content, false)
	})
}
