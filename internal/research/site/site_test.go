package site

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"webagentd/fetch"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/research/site/access"
	"webagentd/internal/research/site/catalog"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func newView(t *testing.T, limits catalog.Limits, policy guard.Policy) View {
	g, err := guard.New(guard.Options{Policy: policy})
	testkit.RequireNoError(t, err)
	a := access.Settings{Options: fetch.Options{Guard: g}, Fetcher: fetch.NewService(t.TempDir(), func() int64 { return 0 })}
	a.Renew = func(ctx context.Context) (context.Context, access.Settings, func(), error) {
		return ctx, a, func() {}, nil
	}
	s := NewService(t.TempDir(), limits)
	t.Cleanup(func() {
		s.Close()
		a.Fetcher.Close()
		g.CloseIdleConnections()
	})
	return s.View(a)
}

func TestIndexCountAndSizeLimits(t *testing.T) {
	limits := catalog.Limits{MaxCrawls: 1, MaxIndexes: 2, MaxBytes: 200 << 10}
	v := newView(t, limits, guard.Policy{AllowRanges: []string{testkit.PublicIP}})
	origin := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, "<!doctype html><title>Page</title><p>%s", r.URL.Path)
		if strings.HasPrefix(r.URL.Path, "/endless/") {
			fmt.Fprintf(w, `<a href="%s.html">%[1]s</a>`, rand.Text())
		}
	})
	indexPath := func(path string) (api.IndexStatus, error) {
		progress, err := v.Index(t.Context(), api.IndexRequest{URL: origin + path, MaxPages: api.MaxIndexPages})
		if err != nil {
			return api.IndexStatus{}, err
		}
		<-progress.Done
		return progress.Status(), nil
	}
	assertRefused := func(message string) {
		if _, err := indexPath("/c/"); errcode.CodeOf(err) != errcode.TooLarge || !strings.Contains(err.Error(), message) {
			t.Errorf("got %v, expected %q", err, message)
		}
	}
	for _, path := range []string{"/a/", "/b/"} {
		_, err := indexPath(path)
		testkit.RequireNoError(t, err)
	}
	assertRefused("there are 2 indexes")
	for _, path := range []string{"/a/", "/b/"} {
		_, err := v.Remove(origin + path)
		testkit.RequireNoError(t, err)
	}
	status, err := indexPath("/endless/")
	if err != nil || status.State != api.IndexFailed || !strings.Contains(status.Caveats[0], "limit of 200 KB") {
		t.Errorf("got %+v, %v", status, err)
	}
	assertRefused("limit of 200 KB")
}

func TestSearchFilterOmitsPrivateSites(t *testing.T) {
	dns := testkit.NewDNS(t)
	dns.Set("*", "93.184.216.34") // a public address for the policy check; the test opens no connection
	dns.Set("wiki.example.com", "10.0.0.7")
	dns.Set("closed.example.com", "10.9.0.7")
	v := newView(t, DefaultLimits, guard.Policy{DNSServers: []string{dns.Addr}, AllowRanges: []string{"10.0.0.0/24"}})
	v.settings.Credentials = map[string]secret.Credential{"https://paid.example.com": {"Cookie": {"a=b"}}}
	for input, expected := range map[string]string{
		"https://docs.example.com/3/library.html": "docs.example.com/3", "example.com": "example.com",
		"wiki.example.com": "", "closed.example.com": "", "paid.example.com/docs": "", "https://me:secret@example.com/": "",
		"wiki.corp": "", "http://wiki/": "", "http://93.184.216.34/": "",
	} {
		sites, err := Parse(input)
		testkit.RequireNoError(t, err)
		if actual := v.NewWalks(sites, "anything", nil)[0].BuildSearchFilter(t.Context()); actual != expected {
			t.Errorf("%s: got %q, expected %q", input, actual, expected)
		}
	}
}
