package e2e

import (
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

func TestQueryIsWeakOnlyIfPageLacksItsSubject(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	content := "# Retries\n\n" + strings.Repeat("A request is repeated after a delay.\n\n", 50) +
		"## Jitter\n\nWith `jitter: true`, each delay is multiplied by a random factor.\n"
	pageURL := testkit.ServeSite(t, testkit.NewStaticHandler("text/markdown", content))
	for query, isWeak := range map[string]bool{
		"how do I add jitter?":       false,
		"Configuring jitter":         false,
		"enable jitter":              false,
		"jitter benchmarks":          true,
		"how do I disable jitter?":   true,
		"how do I add jitter plugin": true,
	} {
		output := h.MustRun("fetch", "--query", query, pageURL)
		assertContainsAll(t, output, "random factor")
		if strings.Contains(output, "only the nearest") != isWeak {
			t.Errorf("%q: expected the weak match caveat to be present: %v, in\n%s", query, isWeak, output)
		}
	}
}

func TestFindWithoutMatchesNamesSearchedText(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	content := "## Jitter\n\nA random factor.\n\n## Limits\n\nThree attempts at most.\n"
	pageURL := testkit.ServeSite(t, testkit.NewStaticHandler("text/markdown", content))
	assertContainsAll(t, h.MustRun("fetch", "--find", "random", "--section", "Limits", pageURL),
		`No matches for "random" in the section's text.`)
	assertContainsAll(t, h.MustRun("fetch", "--find", "random", "--offset", "30", pageURL),
		`No matches for "random" in the page's text after offset 30.`)
}
