package headless

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/sliceutil"
	"webagentd/internal/base/textutil"
)

// revealTimeout is the timeout of each of the two phases of revealLazyContent, scrolling and clicking.
const revealTimeout = 4 * time.Second

const (
	maxUnopenedLabels   = 12
	maxCaveatLabelChars = 60
)

// revealState is the result of reader.runRevealStep or reader.finishReveal in reveal.js.
type revealState struct {
	HasActed, IsDone bool
	HasChanged       bool     // new content has appeared
	IsTruncated      bool     // a list has more items than were loaded
	UnopenedLabels   []string // the labels of tabs and panels that could not be opened
}

// revealLazyContent scrolls the lists of snapshot and, if isClickAllowed is true, opens its empty tabs and panels. It
// returns the updated snapshot and caveats for the content that is still missing. After an error it returns the last
// valid snapshot.
func (t *tab) revealLazyContent(ctx context.Context, snapshot pageSnapshot, isClickAllowed bool) (pageSnapshot, []string) {
	if snapshot.scrollableFrames == nil && snapshot.clickableFrames == nil {
		return snapshot, t.formatLoadMoreCaveats(snapshot.loadMoreLabels)
	}
	var total revealState
	navigationID := t.networkTracker.getState().committedNavigation.requestID
	err := t.revealFrames(ctx, snapshot.scrollableFrames, `"scroll", false`, &total)
	if err == nil && total.HasChanged {
		snapshot, err = t.refreshSnapshot(ctx, snapshot, navigationID)
		total.HasChanged = false
	}
	if err == nil && snapshot.clickableFrames != nil {
		if err = t.enableReadOnlyMode(snapshot.clickableFrames); err == nil {
			err = t.revealFrames(ctx, snapshot.clickableFrames, fmt.Sprintf(`"click", %t`, isClickAllowed), &total)
		}
	}
	if err == nil && total.HasChanged {
		snapshot, err = t.refreshSnapshot(ctx, snapshot, navigationID)
	}
	caveats := t.formatLoadMoreCaveats(snapshot.loadMoreLabels)
	if err != nil {
		return snapshot, append(caveats, "the page has tabs, panels or lists that load on demand, and they could not be read")
	}
	if total.IsTruncated {
		caveats = append(caveats, "a list on the page loads more items on scrolling, and only its start was read")
	}
	if len(total.UnopenedLabels) > 0 {
		reason := "they did not open in time, or would have sent or changed something"
		if !isClickAllowed {
			reason = "nothing is clicked on a page that is read with a credential"
		}
		caveats = append(
			caveats,
			fmt.Sprintf("some tabs or collapsed panels were not read, because %s: %s", reason,
				t.formatLabels(total.UnopenedLabels, maxUnopenedLabels)),
		)
	}
	return snapshot, caveats
}

// enableReadOnlyMode blocks writes and navigations from frames, before their controls are clicked.
func (t *tab) enableReadOnlyMode(frames []frame) error {
	t.isReadOnly.Store(true)
	for _, f := range frames {
		if err := t.sendCommands(f.sessionID, t.buildFetchEnable()); err != nil {
			return err
		}
	}
	return nil
}

// refreshSnapshot returns a new snapshot. It returns previous and an error if serialization fails or the current
// navigation is no longer navigationID.
func (t *tab) refreshSnapshot(
	ctx context.Context, previous pageSnapshot, navigationID proto.NetworkRequestID,
) (pageSnapshot, error) {
	snapshot, err := t.takeSnapshot(ctx)
	if err == nil && t.networkTracker.getState().committedNavigation.requestID != navigationID {
		err = errNavigated
	}
	if err != nil {
		return previous, err
	}
	snapshot.url = previous.url
	return snapshot, nil
}

// revealFrames runs reader.startReveal(arguments) in each of frames within one revealTimeout, and merges the results into
// total.
func (t *tab) revealFrames(ctx context.Context, frames []frame, arguments string, total *revealState) error {
	deadline := t.computeDeadline(revealTimeout, 2*snapshotTimeReserve)
	for _, f := range frames {
		state, err := t.revealFrame(ctx, f, arguments, deadline)
		if err != nil && f == t.mainFrame {
			return err
		}
		total.HasChanged = total.HasChanged || state.HasChanged
		total.IsTruncated = total.IsTruncated || state.IsTruncated
		total.UnopenedLabels = append(total.UnopenedLabels, state.UnopenedLabels...)
	}
	return nil
}

func (t *tab) revealFrame(ctx context.Context, f frame, arguments string, deadline time.Time) (revealState, error) {
	ctx, cancel := context.WithDeadline(ctx, deadline.Add(snapshotTimeReserve))
	defer cancel()
	w, err := t.openIsolatedWorld(ctx, f)
	if err != nil {
		return revealState{}, err
	}
	lastActionTime := time.Now()
	state, err := evaluateExpression[revealState](w, "reader.startReveal("+arguments+")")
	for err == nil && !state.IsDone && time.Now().Before(deadline) {
		t.process.flushEvents(ctx)
		stepTime := time.Now()
		state, err = evaluateExpression[revealState](w,
			fmt.Sprintf("reader.runRevealStep(%t)", t.networkTracker.isBusySince(lastActionTime)))
		if state.HasActed {
			lastActionTime = stepTime
		}
	}
	if err != nil {
		return revealState{}, err
	}
	return evaluateExpression[revealState](w, "reader.finishReveal()")
}

func (t *tab) formatLoadMoreCaveats(labels []string) []string {
	if len(labels) == 0 {
		return nil
	}
	return []string{"a list on the page continues behind a button, which was not pressed: " +
		t.formatLabels(labels, maxListedItems)}
}

// formatLabels lists up to maxItems distinct entries of texts. They are quoted to delimit page content within a caveat.
func (t *tab) formatLabels(texts []string, maxItems int) string {
	distinct := sliceutil.AppendUnique([]string{}, texts[:min(len(texts), maxRecordedItems)]...)
	return textutil.FormatList(distinct, maxItems, ", ", func(text string) string {
		return strconv.Quote(textutil.Truncate(textutil.SanitizeLine(t.maskSecrets(text)), maxCaveatLabelChars))
	})
}
