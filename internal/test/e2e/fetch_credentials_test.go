package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

func TestSavedFlagHeaderIsNotMasked(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	const text = "Start it with --tls=true --env=staging --tenant=acme-corp."
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", text))
	saveHeaders(t, h, "ngrok-skip-browser-warning: true\nX-Environment: staging\nX-Tenant: acme-corp", site)
	if reply := mustFetch(h, site); reply.Content != text || len(reply.Caveats) > 0 {
		t.Errorf("content = %q with caveats %q, expected %q", reply.Content, reply.Caveats, text)
	}
}

func TestRenewedCookieReplacesSavedCookie(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		session, err := r.Cookie("session") // returns the first cookie of that name, as most frameworks do
		switch {
		case err != nil:
			fmt.Fprint(w, "anonymous: ", r.Header.Get("Cookie"))
		case r.URL.Path == "/expire":
			newResponseHandler(302, "", "Location", "/expire", "Set-Cookie", "session=; Max-Age=0")(w, r)
		case session.Value == "old_SEKRET_1":
			newResponseHandler(302, "", "Location", r.URL.Path,
				"Set-Cookie", "session=new_SEKRET_2; Path=/", "Set-Cookie", "visited=yes")(w, r)
		default:
			fmt.Fprint(w, "signed in: ", strings.ReplaceAll(r.Header.Get("Cookie"), "SEKRET", ""))
		}
	})
	saveHeaders(t, h, "Cookie: session=old_SEKRET_1; theme=dark", site)
	for path, expected := range map[string]string{
		"/page":   "signed in: session=new__2; theme=dark; visited=yes",
		"/expire": "anonymous: theme=dark",
	} {
		if actual := mustFetch(h, site+path).Content; actual != expected {
			t.Errorf("%s: content = %q, expected %q", path, actual, expected)
		}
	}
}

func TestRenewedCookieIsMasked(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		if cookie := r.Header.Get("Cookie"); strings.Contains(cookie, "old_") {
			newResponseHandler(302, "", "Location", "/", "Set-Cookie", "session=new_SEKRET_2")(w, r)
		} else {
			newResponseHandler(200, "Signed in with "+cookie, "Cache-Control", "max-age=600", "ETag", cookie)(w, r)
		}
	})
	saveHeaders(t, h, "Cookie: session=old_SEKRET_1", site)
	reply := mustFetch(h, site)
	assertContainsAll(t, reply.Content, "Signed in with session=****")
	assertContainsNone(t, fmt.Sprint(reply)+readCacheFile(t, h), "SEKRET")
}
