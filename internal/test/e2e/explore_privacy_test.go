package e2e

import (
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestExploreDoesNotSearchForSignedInLink(t *testing.T) {
	t.Parallel()
	web := testkit.NewPublicWeb(t)
	r := startExploreFixture(t, web.Config)
	if output := saveHeaders(t, r.Home, "Cookie: session=9fK2abcdefgh", "https://wiki.acme.com"); output.Status != 0 {
		t.Fatalf("key set: %+v", output)
	}
	r.explore(exploreQuestion + " see wiki.acme.com/deals/globex-merger and codeberg.org/acme/gizmo")
	assertContainsAll(t, r.searchLog.String(), "signing key", "codeberg.org/acme/gizmo")
	assertContainsNone(t, r.searchLog.String(), "globex", "wiki.acme")
}

func TestExploreAcceptsBracketsAndEllipses(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	for _, query := range []string{"why does append(a, b[:]...) allocate", "rust vec![]..."} {
		reply := testkit.MustCall(r.Home, api.Explore, api.ExploreRequest{Query: query})
		assertContainsAll(t, reply.Trace.Queries[0], query)
	}
}
