package fetch

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/fetch/cache"
	"webagentd/fetch/page"
	"webagentd/guard"
	"webagentd/internal/base/weburl"
	"webagentd/internal/test/testkit"
)

// TestDefaultLifetime uses IP addresses as hosts, so that the guard makes no DNS lookup and opens no connection.
func TestDefaultLifetime(t *testing.T) {
	t.Parallel()
	g, err := guard.New(guard.Options{Policy: guard.Policy{AllowRanges: []string{"127.0.0.2"}}})
	testkit.RequireNoError(t, err)
	synctest.Test(t, func(t *testing.T) {
		newEntry := func(address string) *cache.Entry {
			link, err := weburl.ParseLink(address)
			testkit.RequireNoError(t, err)
			return resolvedRequest{Options: Options{Guard: g}, link: link}.newAPIResult(t.Context(), &page.Page{}).entry
		}
		if isFresh(newEntry("127.0.0.2:3000")) {
			t.Error("an allow-listed host's page is fresh")
		}
		publicEntry := newEntry("93.184.216.34")
		time.Sleep(5*time.Minute - time.Second)
		if !isFresh(publicEntry) {
			t.Error("a public page expired within five minutes")
		}
		time.Sleep(time.Second)
		if isFresh(publicEntry) {
			t.Error("a public page is fresh after five minutes")
		}
	})
}

func TestOldCopyReportsAge(t *testing.T) {
	t.Parallel()
	for age, expected := range map[time.Duration]string{59 * time.Minute: "[]", 3 * time.Hour: "from 3 hours ago"} {
		result := resolvedRequest{}.newCachedResult(&cache.Entry{ValidatedAt: time.Now().Add(-age)})
		if actual := fmt.Sprint(result.caveats); !strings.Contains(actual, expected) {
			t.Errorf("age %s: caveats = %s, expected %s", age, actual, expected)
		}
	}
}
