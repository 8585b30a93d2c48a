package act

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// TestIdleSessionEndsAndBrowserExits is not an end-to-end test, because the daemon has no setting for the idle timeout.
func TestIdleSessionEndsAndBrowserExits(t *testing.T) {
	g, err := guard.New(guard.Options{Policy: guard.Policy{AllowRanges: []string{testkit.PublicIP}}})
	testkit.RequireNoError(t, err)
	proxy := guard.NewProxy(guard.ProxyOptions{})
	defer proxy.Close()
	browser := headless.New(headless.Options{Proxy: proxy, CacheDir: t.TempDir(), IdleTimeout: 50 * time.Millisecond})
	defer browser.Close()
	service := NewService(browser, 50*time.Millisecond)
	options := Options{Guard: g, Program: testkit.RequireProgram(t, "chromium-headless-shell")}
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Timeout)
	defer cancel()

	reply, err := service.Act(ctx, options,
		api.ActRequest{URL: testkit.ServeSite(t, testkit.NewStaticHandler("text/html", "<button>Go</button>"))})
	testkit.RequireNoError(t, err)
	testkit.WaitUntil(t, "the browser to exit", func() bool { return !browser.Status().Running })
	_, err = service.Act(ctx, options, api.ActRequest{Session: reply.Session})
	if errcode.CodeOf(err) != errcode.InvalidRequest {
		t.Errorf("an expired session returned %v, expected InvalidRequest", err)
	}
}

// TestReferenceIsNeverReassigned generates lists whose rows are added, removed and reordered, with elements that
// are either reused or replaced.
func TestReferenceIsNeverReassigned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table referenceTable
		rowsByReference := map[int]string{}
		previousReferences := map[string]int{}
		for generation := range 6 {
			rows := rapid.SliceOfDistinct(rapid.StringMatching(`[a-f]`), rapid.ID).Draw(t, "rows")
			firstElementID := generation * 100 * rapid.IntRange(0, 1).Draw(t, "replacesElements")
			var view headless.View
			for i, row := range rows {
				control := headless.Control{ElementID: firstElementID + i, Role: "button", Label: "Delete", RowText: row}
				view.Controls = append(view.Controls, control)
			}
			table.assignReferences(view)
			references := map[string]int{}
			for i, row := range rows {
				reference := table.viewReferences[i]
				if owner, isUsed := rowsByReference[reference]; isUsed && owner != row {
					t.Fatalf("e%d moved from row %q to row %q", reference, owner, row)
				}
				if previous, wasListed := previousReferences[row]; wasListed && previous != reference {
					t.Fatalf("row %q changed from e%d to e%d", row, previous, reference)
				}
				rowsByReference[reference] = row
				references[row] = reference
			}
			previousReferences = references
		}
	})
}

func TestDiffReportsEveryAddedAndRemovedLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		generateLines := func(label string) (lines []markdownLine) {
			for _, number := range rapid.SliceOfN(rapid.IntRange(0, 30), 0, 200).Draw(t, label) {
				text := fmt.Sprintf("This is line %d.", number)
				lines = append(lines, markdownLine{textWithMarkers: text, plainText: text, referenceText: text, diffKey: text})
			}
			return lines
		}
		before, after := generateLines("before"), generateLines("after")
		diff, isTruncated := formatDiff(before, after, false)
		for _, l := range after {
			if !slices.Contains(before, l) && !strings.Contains(diff, "+ "+l.textWithMarkers) {
				t.Fatalf("the addition of %q is not in:\n%s", l.textWithMarkers, diff)
			}
		}
		for _, l := range before {
			if !slices.Contains(after, l) && !isTruncated && !strings.Contains(diff, "- "+l.textWithMarkers) {
				t.Fatalf("the removal of %q is not in:\n%s", l.textWithMarkers, diff)
			}
		}
		if unchanged, _ := formatDiff(after, after, false); unchanged != "" {
			t.Fatalf("the diff of equal pages is:\n%s", unchanged)
		}
	})
}

func FuzzParseStep(f *testing.F) {
	for _, seed := range [][3]string{{"press", "", "Control++"}, {"wait", "e3", "gone"}, {"wait", "", "1e400"}, {"click", "[e1 ", ""}} {
		f.Add(seed[0], seed[1], seed[2])
	}
	f.Fuzz(func(t *testing.T, action, target, value string) {
		parsed, err := parseStep(api.Step{Action: api.Action(action), Target: target, Value: value})
		if err == nil &&
			(parsed.duration < 0 || parsed.duration > maxWaitDuration || !slices.Contains(api.Actions, parsed.Action)) {
			t.Errorf("accepted %+v", parsed)
		}
	})
}
