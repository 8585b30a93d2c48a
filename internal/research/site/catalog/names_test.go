package catalog

import (
	"testing"

	"webagentd/internal/research/site/scope"
	"webagentd/internal/test/testkit"
)

func TestIsMentionedIn(t *testing.T) {
	for _, c := range []struct {
		url, title, question string
		expected             bool
	}{
		{"https://docs.python.org/3/", "3.11.2 Documentation", "Python: delete a folder", true},
		{"https://docs.python.org/3/", "3.11.2 Documentation", "the docs of org mode 3", false},
		{"https://docs.djangoproject.com/en/5.0/", "", "django's select_related", true},
		{"https://nodejs.org/api/", "Index", "is fs.cp stable in Node 18?", true},
		{"https://pallets.github.io/item-store/", "", "in item_store, how do I", true},
		{"https://pallets.github.io/item-store/", "", "a GitHub item", false},
		{"http://127.0.0.1:8000/", "Welcome to Flask — Flask Documentation", "flask sessions", true},
		{"https://requests.readthedocs.io/en/latest/", "Requests: HTTP for Humans", "the latest HTTP version", false},
		{"https://git-scm.com/docs/", "Reference", "GitHub actions", false},
	} {
		site, err := scope.ParseURL(c.url)
		testkit.RequireNoError(t, err)
		if isMentionedIn(c.question, site, c.title) != c.expected {
			t.Errorf("%+v: the site's names are %q", c, listSiteNames(site, c.title))
		}
	}
}
