package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestFetchAndExtractReturnViewsOfLongPage(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	file := filepath.Join(r.Project, "manual.html")
	testkit.WriteFile(t, file, buildExploreManual())
	for _, c := range []struct{ flags, expected, unexpected []string }{
		{nil, []string{"# Gizmo manual", "Chapter 0", "Repeat with offset=", "Remaining headings", "- Security (", "  - Keys ("}, []string{exploreAnswer}},
		{[]string{"--max-chars", "0"}, []string{"Chapter 0", "Thanks for reading."}, []string{"offset="}},
		{[]string{"--query", exploreQuestion}, []string{"## Security\n### Keys\n\n" + exploreAnswer + "\n\n" + exploreCode + "\n\n[…]"}, []string{"Chapter", "Caveat"}},
		{[]string{"--query", "kubernetes ingress"}, []string{"No passage on this page matches", "- Part 0 (", "- The end ("}, []string{"Chapter"}},
		{[]string{"--query", "signing ceremony"}, []string{"Not on the page: ceremony.", exploreAnswer}, nil},
		{[]string{"--query", "chapter begins", "--section", "Part 7"}, []string{"Chapter 7"}, []string{"Chapter 8"}},
		{[]string{"--outline"}, []string{"- Part 0 (", " chars) #part-0", "\n  - Keys ("}, []string{"Chapter"}},
		{[]string{"--section", "security"}, []string{"Nodes trust", exploreCode}, []string{"Chapter", "Thanks"}},
		{[]string{"--find", "roll --all"}, []string{"[Security > Keys, at offset", exploreCode}, []string{"Chapter"}},
		{[]string{"--find", "THANKS"}, []string{"No match is exact", "Thanks for reading."}, nil},
		{[]string{"--find", "node"}, []string{"Nodes trust", "every node"}, []string{"Caveat"}},
		{[]string{"--raw", "--find", "language-sh"}, []string{`<code class="language-sh">`}, nil},
	} {
		for _, command := range [][]string{{"fetch", r.manualURL}, {"extract", file}} {
			output := r.MustRun(append(command, c.flags...)...)
			assertContainsInOrder(t, output, c.expected...)
			assertContainsNone(t, output, c.unexpected...)
		}
	}
}

func TestFetchFollowsAFragment(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	actual := strings.TrimSpace(mustFetch(r.Home, r.manualURL+"#keys").Content)
	if expected := "### Keys\n\n" + exploreAnswer + "\n\n" + exploreCode; actual != expected {
		t.Errorf("the section is %q", actual)
	}
	missingFragment := mustFetch(r.Home, r.manualURL+"#moved")
	assertContainsAll(t, missingFragment.Content+strings.Join(missingFragment.Caveats, "\n"), "Chapter 0", "no section #moved")

	mustFail := func(view api.View) *api.Error {
		return testkit.MustFail(r.Home, api.Fetch, api.FetchRequest{URL: r.manualURL, View: view}, api.InvalidRequest)
	}
	assertContainsAll(t, mustFail(api.View{Section: "key rotation"}).Hint, `include "Keys"`)
	assertContainsAll(t, mustFail(api.View{Offset: 1e6}).Message, "past the end")
	assertContainsAll(t, mustFail(api.View{Query: "a", Outline: true}).Message, "only one")
}

func TestFetchAcceptsMultipleURLs(t *testing.T) {
	t.Parallel()
	r := startExploreFixture(t)
	urls := []string{
		r.manualURL + "#end",
		r.site.url + "/gone",
		r.site.handleHTML("/notes", buildArticleHTML("The last of three.")),
	}
	output := r.Run(append([]string{"fetch"}, urls...)...)
	assertContainsInOrder(t, output.Stdout, "Thanks for reading.", "\n---\n", "The last of three.")
	assertContainsAll(t, output.Stderr, urls[1], "404")
	lines := strings.Split(r.Run(append([]string{"fetch", "--json"}, urls...)...).Stdout, "\n")
	if output.Status != 1 || len(lines) != len(urls)+1 || !strings.HasPrefix(lines[1], `{"error":{"code":"http_status"`) {
		t.Errorf("status %d, and JSON lines %q", output.Status, lines)
	}
}

func TestExtractNeedsNoDaemon(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	command := h.Command("extract", "-", "--url", "https://example.com/guide/")
	command.Stdin = strings.NewReader(buildArticleHTML(`Read <a href="next">the next page</a> afterwards.`))
	assertContainsAll(t, testkit.Run(t, command).Stdout, "# Field notes", "[the next page](https://example.com/guide/next)")
	if output := h.Run("extract", "absent.html"); output.Status != 1 || !strings.Contains(output.Stderr, "absent.html") {
		t.Errorf("a missing file returned %+v", output)
	}
	if output := h.Run("extract", "-", "--offset", "-1"); output.Status != 2 {
		t.Errorf("a negative offset returned %+v", output)
	}
	if !isSocketRemoved(h) {
		t.Error("extract started a daemon")
	}
}
