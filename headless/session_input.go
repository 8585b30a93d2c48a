package headless

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"
	"unicode/utf8"

	"github.com/go-rod/rod/lib/proto"
)

// ControlError reports that an action was not performed on a control.
type ControlError struct {
	Reason string // a predicate about the control, such as "is disabled"
	// IsTemporary is true if a retry may succeed after the page has changed.
	IsTemporary bool
}

func (e *ControlError) Error() string { return e.Reason }

var errPageReplaced = &ControlError{Reason: "is in a page that is being replaced", IsTemporary: true}

// inputPlan is the result of reader.planInput: an error, or the parameters of the input events to dispatch.
type inputPlan struct {
	Error  *ControlError
	X, Y   float64 // the point to click, in the frame's viewport
	Key    string  // the key to press
	IsDone bool    // the reader script has set the value, so no input event is required
}

// planInput calls the member of inputPlanners named function with control's element and arguments, in control's frame.
func (s *Session) planInput(ctx context.Context, control Control, function string, arguments ...any) (inputPlan, error) {
	arguments = append([]any{control.DocumentID, control.ElementID}, arguments...)
	expression := fmt.Sprintf("reader.planInput(%s, ...%s)", encodeJSON(function), encodeJSON(arguments))
	plan, err := evaluateInSession[inputPlan](ctx, s, control.frame, expression)
	switch {
	case isPageReplaced(err):
		return plan, errPageReplaced
	case err == nil && plan.Error != nil:
		return plan, plan.Error
	}
	return plan, err
}

// locateControl scrolls control into view, and returns a point in the main viewport that hit-tests to it.
func (s *Session) locateControl(ctx context.Context, control Control) (inputPlan, error) {
	point, err := s.planInput(ctx, control, "locate")
	for host := control.frameHost; host != nil && err == nil; host = host.frameHost {
		point, err = s.planInput(ctx, *host, "mapFramePoint", point.X, point.Y)
	}
	return point, err
}

// runAction locates control, calls sendInput with its click point, and waits until the page is stable. control is nil
// for input to the focused element. dialogResponse applies to the dialogs that the input opens.
func (s *Session) runAction(
	ctx context.Context, control *Control, dialogResponse string, sendInput func(context.Context, inputPlan) error,
) (err error) {
	ctx, cancel := s.bindContext(ctx)
	defer cancel()
	s.setDialogResponse(dialogResponse)
	defer s.setDialogResponse("")
	start := time.Now()
	navigationID := s.tab.networkTracker.getState().committedNavigation.requestID
	var point inputPlan
	if control != nil {
		s.inputFrame = control.frame
		point, err = s.locateControl(ctx, *control)
	} else if _, err = evaluateInSession[bool](ctx, s, s.tab.mainFrame, "reader.startAction()"); isPageReplaced(err) {
		return errPageReplaced
	}
	if err == nil {
		err = sendInput(ctx, point)
	}
	if err != nil {
		return err
	}
	return s.waitUntilStable(ctx, start, navigationID)
}

// isPageReplaced reports whether err was caused by a pending or committed navigation.
func isPageReplaced(err error) bool {
	return errors.Is(err, errNavigated) || errors.Is(err, ErrLoading)
}

func (s *Session) setDialogResponse(response string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dialogResponse = response
}

// sendInput dispatches input events. The browser acknowledges each after the page's handlers have run.
func (s *Session) sendInput(ctx context.Context, events ...proto.Request) error {
	limitedCtx, cancel := context.WithTimeout(ctx, scriptTimeout)
	defer cancel()
	err := s.tab.process.newSession(limitedCtx, s.tab.mainFrame.sessionID).sendCommands(events...)
	if ctx.Err() == nil && limitedCtx.Err() != nil && !s.isNavigating() {
		return s.closeUnresponsive()
	}
	if ctx.Err() == nil && (limitedCtx.Err() != nil || isProtocolError(err)) {
		return nil // an earlier event started a navigation
	}
	return err
}

// Click clicks control with the left mouse button. A dialog that opens is accepted, with dialogResponse as a prompt's
// text, unless dialogResponse is DismissDialog.
func (s *Session) Click(ctx context.Context, control Control, dialogResponse string) error {
	return s.runAction(ctx, &control, dialogResponse, func(ctx context.Context, point inputPlan) error {
		move := proto.InputDispatchMouseEvent{Type: proto.InputDispatchMouseEventTypeMouseMoved, X: point.X, Y: point.Y}
		press := move
		press.Type = proto.InputDispatchMouseEventTypeMousePressed
		press.Button = proto.InputMouseButtonLeft
		press.ClickCount = 1
		release := press
		release.Type = proto.InputDispatchMouseEventTypeMouseReleased
		// Waiting for each event's response would make the browser render a frame between the events.
		if err := s.tab.process.sendWithoutResponse(s.tab.mainFrame.sessionID, move, press); err != nil {
			return err
		}
		return s.sendInput(ctx, release)
	})
}

// Fill replaces the text of control with value.
func (s *Session) Fill(ctx context.Context, control Control, value string) error {
	if control.Role == "password" {
		s.addPassword(value)
	}
	return s.runAction(ctx, &control, "", func(ctx context.Context, _ inputPlan) error {
		plan, err := s.planInput(ctx, control, "prepareFill", value)
		if err != nil || plan.IsDone {
			return err
		}
		if value == "" {
			return s.sendInput(ctx, getNamedKeys()["backspace"].buildEvents(0)...)
		}
		// The last character is typed as a key, for scripts that listen to key events and not to input events.
		last, size := utf8.DecodeLastRuneInString(value)
		if last < ' ' {
			return s.sendInput(ctx, proto.InputInsertText{Text: value})
		}
		var events []proto.Request
		if len(value) > size {
			events = append(events, proto.InputInsertText{Text: value[:len(value)-size]})
		}
		return s.sendInput(ctx, append(events, newCharacterKey(last).buildEvents(0)...)...)
	})
}

// Select chooses the option of a select element whose label or value is option.
func (s *Session) Select(ctx context.Context, control Control, option string) error {
	return s.runAction(ctx, &control, "", func(ctx context.Context, _ inputPlan) error {
		arrowKeysSelect := runtime.GOOS != "darwin" // on macOS the arrow keys open a native menu
		plan, err := s.planInput(ctx, control, "prepareSelect", option, arrowKeysSelect)
		if err != nil || plan.IsDone {
			return err
		}
		return s.sendInput(ctx, getNamedKeys()[plan.Key].buildEvents(0)...)
	})
}

// Press presses keystroke in control, or in the focused element if control is nil.
func (s *Session) Press(ctx context.Context, control *Control, keystroke Keystroke) error {
	return s.runAction(ctx, control, "", func(ctx context.Context, _ inputPlan) error {
		if control != nil {
			if _, err := s.planInput(ctx, *control, "focus"); err != nil {
				return err
			}
		}
		return s.sendInput(ctx, keystroke.key.buildEvents(keystroke.modifiers)...)
	})
}
