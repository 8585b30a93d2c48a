package action

import (
	"net/url"
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/internal/test/testkit"
)

func TestIsLikelyActionClassifiesLinks(t *testing.T) {
	// Each link is a target, optionally followed by a space and its text.
	for expected, links := range map[bool][]string{
		true: {
			"/logout Log out alice", "/signout Abmelden", "/logout.html", "/wiki/Special:UserLogout", "/?logout=1",
			"/index.php?title=Special:UserLogout", "/session/destroy", "/orders/3/delete", "/unsubscribe",
			"/users/sign_out", "/deleteUser.php?id=3", "/cart/remove-item/7", "/a?action=delete", "/a?do=unwatch",
			"/a?id=1;delete", "/a?_wpnonce=12ab", "/#/logout", "/opt-out", "/x Sign out", "/x Se déconnecter",
			"/x ログアウト", "/x Delete", "/x Cancel my subscription now", "/x Mark all as read", "/x Remove member",
		},
		false: {
			"/", "/docs/deleting-branches Deleting branches", "/docs/delete-a-branch Delete a branch",
			"/docs/how-to-reset-your-password", "/docs/code-block Code block", "/docs/watch-mode Watch mode",
			"/wiki?title=Delete", "/wiki?action=view", "/blog/outage", "/catalog/output", "/docs/login Log in",
			"/docs/design-outline", "/a?page=2 Next",
		},
	} {
		for _, link := range links {
			target, text, _ := strings.Cut(link, " ")
			u, err := url.Parse("https://site.test" + target)
			testkit.RequireNoError(t, err)
			if actual := IsLikelyAction(u, page.Link{Text: text}); actual != expected {
				t.Errorf("IsLikely(%q) = %v, expected %v", link, actual, expected)
			}
		}
	}
}

func TestIsSignInRedirect(t *testing.T) {
	source, err := url.Parse("https://site.test/docs/a.html")
	testkit.RequireNoError(t, err)
	for _, c := range []struct {
		target                      string
		whenSignedIn, whenSignedOut bool
	}{
		{"/login?next=%2Fdocs%2Fa.html", true, true},
		{"https://accounts.corp.test/v3?continue=https://site.test/docs/a.html", true, true},
		{"/users/sign_in", true, false},
		{"/gate?return=/docs/a.html", true, false},
		{"/docs/b.html", false, false},
	} {
		target, err := source.Parse(c.target)
		testkit.RequireNoError(t, err)
		if IsSignInRedirect(source, target, true) != c.whenSignedIn ||
			IsSignInRedirect(source, target, false) != c.whenSignedOut {
			t.Errorf("wrong result for %+v", c)
		}
	}
}
