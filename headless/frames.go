package headless

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/errcode"
	"webagentd/internal/text/markdown"
)

const (
	maxHTMLChars = 16 << 20
	maxFrames    = 16 // the limit for one page, including nested frames
	frameTimeout = 2 * time.Second
)

// errNavigated reports that a frame navigated or was detached while it was being read.
var errNavigated = errors.New("the page navigated while it was being read")

// frame identifies a frame, and the session of the renderer process that contains it.
type frame struct {
	id        proto.PageFrameID
	sessionID proto.TargetSessionID
}

// frameResult is the reader script's result for one frame. Parts contains the HTML before, between and after its
// content frames.
type frameResult struct {
	pageMetrics
	FrameCount   int
	Parts        []string
	OmittedTexts []string
	URL          string

	IsScrollable, IsClickable bool
	LoadMoreLabels            []string
}

// pageMetrics describes a page's loading progress.
type pageMetrics struct {
	CharCount      int  // visible text, excluding navigation and headings
	HasPlaceholder bool // the page shows a spinner or a loading message
	IsParsing      bool
	NextTimerMs    int // milliseconds until the next timer fires; negative if there is none
}

// merge adds the metrics of another frame, other, to m.
func (m *pageMetrics) merge(other pageMetrics) {
	m.CharCount += other.CharCount
	m.HasPlaceholder = m.HasPlaceholder || other.HasPlaceholder
	m.IsParsing = m.IsParsing || other.IsParsing
	if other.NextTimerMs >= 0 && (m.NextTimerMs < 0 || other.NextTimerMs < m.NextTimerMs) {
		m.NextTimerMs = other.NextTimerMs
	}
}

// measurePage returns the combined metrics of the page and its content frames.
func (t *tab) measurePage(ctx context.Context) (pageMetrics, error) {
	total := pageMetrics{NextTimerMs: -1}
	err := t.walkFrames(ctx, "reader.measureFrame()", func(_ frame, result *frameResult, partIndex int) {
		if partIndex == 0 {
			total.merge(result.pageMetrics)
		}
	})
	return total, err
}

// pageSnapshot is a serialized page.
type pageSnapshot struct {
	html           []byte // with each content frame inlined
	url            string
	omitsSentences bool     // the invisible text omitted from html contains a sentence
	loadMoreLabels []string // labels of "Load more" buttons

	scrollableFrames, clickableFrames []frame // frames that may have lazily loaded content
}

func (t *tab) takeSnapshot(ctx context.Context) (snapshot pageSnapshot, err error) {
	isTooLarge := false
	expression := fmt.Sprintf("({...reader.serializeFrame(%d), ...reader.detectLazyContent()})", maxHTMLChars)
	err = t.walkFrames(ctx, expression, func(f frame, result *frameResult, partIndex int) {
		if partIndex == 0 {
			snapshot.addFrame(f, result)
		}
		isTooLarge = isTooLarge || partIndex >= len(result.Parts) || len(snapshot.html) > maxHTMLChars
		if !isTooLarge {
			snapshot.html = append(snapshot.html, result.Parts[partIndex]...)
		}
	})
	if isTooLarge {
		return pageSnapshot{}, errcode.Errorf(errcode.TooLarge, "the rendered page is larger than %d MB", maxHTMLChars>>20)
	}
	return snapshot, err
}

func (s *pageSnapshot) addFrame(f frame, result *frameResult) {
	s.url = cmp.Or(s.url, result.URL)
	s.omitsSentences = s.omitsSentences || slices.ContainsFunc(result.OmittedTexts, markdown.ContainsSentence)
	s.loadMoreLabels = append(s.loadMoreLabels, result.LoadMoreLabels...)
	if result.IsScrollable {
		s.scrollableFrames = append(s.scrollableFrames, f)
	}
	if result.IsClickable {
		s.clickableFrames = append(s.clickableFrames, f)
	}
}

// walkFrames evaluates expression in the main frame and its content frames, and calls visit for each part of each
// result in document order. A subframe that fails or times out is skipped.
func (t *tab) walkFrames(
	ctx context.Context, expression string, visit func(f frame, result *frameResult, partIndex int),
) error {
	remainingFrames := maxFrames
	var visitFrame func(f frame, timeout time.Duration) error
	visitFrame = func(f frame, timeout time.Duration) error {
		result, children, err := t.evaluateInFrame(ctx, f, expression, timeout, remainingFrames)
		if err != nil {
			return err
		}
		remainingFrames -= len(children)
		for partIndex := range result.FrameCount + 1 {
			visit(f, result, partIndex)
			if partIndex < len(children) && !t.unresponsiveFrames[children[partIndex].id] {
				if err := visitFrame(children[partIndex], frameTimeout); errcode.CodeOf(err) == errcode.Timeout {
					t.unresponsiveFrames[children[partIndex].id] = true
				}
			}
		}
		return nil
	}
	return visitFrame(t.mainFrame, scriptTimeout)
}

// evaluateInFrame evaluates expression in f within timeout, and returns the result and up to maxChildFrames content
// frames.
func (t *tab) evaluateInFrame(
	ctx context.Context, f frame, expression string, timeout time.Duration, maxChildFrames int,
) (_ *frameResult, _ []frame, err error) {
	limitedCtx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	defer func() {
		if isProtocolError(err) {
			err = errNavigated
		} else if err != nil && limitedCtx.Err() != nil && ctx.Err() == nil {
			err = newScriptTimeoutError()
		}
	}()
	w, err := t.openIsolatedWorld(limitedCtx, f)
	if err != nil {
		return nil, nil, err
	}
	result, err := evaluateExpression[frameResult](w, expression)
	if err != nil {
		return nil, nil, err
	}
	var children []frame
	for i := range min(result.FrameCount, maxChildFrames) {
		children = append(children, t.resolveChildFrame(w.session, w.contextID, i))
	}
	return &result, children, nil
}

// resolveChildFrame returns the frame of the element reader.contentFrames[index] in the execution context contextID of
// s. If the element has been removed, the frame's id is empty.
func (t *tab) resolveChildFrame(s cdpSession, contextID proto.RuntimeExecutionContextID, index int) frame {
	child := frame{sessionID: s.id}
	expression := fmt.Sprintf("reader.contentFrames[%d]", index)
	element, err := proto.RuntimeEvaluate{Expression: expression, ContextID: contextID}.Call(s)
	if err != nil {
		return child
	}
	describeResult, err := proto.DOMDescribeNode{ObjectID: element.Result.ObjectID}.Call(s)
	if err != nil {
		return child
	}
	child.id = describeResult.Node.FrameID
	t.mu.Lock()
	defer t.mu.Unlock()
	if sessionID, ok := t.targetSessions[child.id]; ok {
		child.sessionID = sessionID
	}
	return child
}
