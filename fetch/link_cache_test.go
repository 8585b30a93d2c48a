package fetch

import (
	"testing"

	"webagentd/internal/test/testkit"
)

func TestCachedLinkIsUnaffectedByChangesToAnEarlierResult(t *testing.T) {
	t.Parallel()
	links := newLinkCache()
	for range 3 {
		link, err := links.parseLink("Example.com/a#usage")
		testkit.RequireNoError(t, err)
		if link.URL.String() != "https://example.com/a" || link.Fragment != "usage" || !link.GuessedHTTPS {
			t.Fatalf("link = %+v", link)
		}
		link.URL.Scheme = "http"
	}
}
