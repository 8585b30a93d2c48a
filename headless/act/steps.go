package act

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"webagentd/headless"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

const (
	targetTimeout      = 5 * time.Second
	toggleTimeout      = time.Second
	defaultWaitTimeout = 15 * time.Second
	// replyTimeReserve is the time before a request's deadline that is reserved for reading the page after the last step.
	replyTimeReserve = 2 * time.Second

	minRetryDelay = 30 * time.Millisecond
	maxRetryDelay = 250 * time.Millisecond
	maxNotices    = 10
)

// stepError reports that a step failed, and that the session can still be used.
type stepError struct {
	reason      string
	isTemporary bool // the step may succeed once the page has changed
}

func (e *stepError) Error() string { return e.reason }

// formatActionAndTarget returns s.Action and s.Target. It omits s.Value, which may be a secret.
func (s parsedStep) formatActionAndTarget() string {
	if s.Target == "" {
		return string(s.Action)
	}
	return string(s.Action) + " " + quoteText(s.Target, maxLabelChars)
}

// formatStepFailure returns the caveat for steps[index], which failed with reason.
func formatStepFailure(steps []parsedStep, index int, reason string) string {
	skippedClause := ""
	if index+1 < len(steps) {
		skippedClause = ", so the later steps were not run"
	}
	return fmt.Sprintf("step %d (%s) failed%s: %s", index+1, steps[index].formatActionAndTarget(), skippedClause,
		textutil.SanitizeLine(reason))
}

// refreshView sets s.view to the current page, searched for searchText, and assigns references to its new controls.
func (s *session) refreshView(ctx context.Context, searchText string) error {
	view, err := s.tab.View(ctx, searchText)
	if err != nil {
		return err
	}
	s.view = view
	s.isViewReusable = true
	s.references.assignReferences(view)
	for _, notice := range view.Notices {
		if len(s.notices) < maxNotices && !slices.Contains(s.notices, notice) {
			s.notices = append(s.notices, notice)
		}
	}
	return nil
}

// runStep runs step. It returns a *stepError if step failed, and another error if the page could not be read.
func (s *session) runStep(ctx context.Context, step parsedStep) error {
	switch {
	case computeRemainingTime(ctx) <= 0:
		return &stepError{reason: "the request's timeout was reached"}
	case step.Action == api.ActionWait:
		return s.runWait(ctx, step)
	case step.Target == "":
		return s.retryStep(ctx, targetTimeout, "", func() error { return s.tab.Press(ctx, nil, step.keystroke) })
	}
	opensList := false
	var toggled *headless.Control
	if step.Action != api.ActionClick {
		s.isViewReusable = false // a script can change a control's state without a DOM mutation
	}
	err := s.retryStep(ctx, targetTimeout, step.Target, func() error {
		control, err := s.findTarget(step.Action, step.Target)
		if err != nil {
			return err
		}
		switch isToggle := slices.Contains(toggleRoles, control.Role); {
		case step.Action == api.ActionClick:
			return s.tab.Click(ctx, control, step.Value)
		case step.Action == api.ActionPress:
			return s.tab.Press(ctx, &control, step.keystroke)
		case control.Role == "select":
			return s.tab.Select(ctx, control, step.Value)
		case isToggle:
			toggled = &control
			return s.setChecked(ctx, control, step.Value)
		case step.Action == api.ActionFill:
			return s.tab.Fill(ctx, control, step.Value)
		}
		opensList = true
		if slices.Contains(control.States, "expanded") {
			return nil
		}
		return s.tab.Click(ctx, control, "")
	})
	if err == nil && toggled != nil {
		return s.retryStep(ctx, toggleTimeout, "", func() error { return s.verifyChecked(*toggled, step.Value) })
	}
	if err != nil || !opensList {
		return err
	}
	// A custom select has now opened its list, so the option is clicked.
	return s.retryStep(ctx, targetTimeout, step.Value, func() error {
		option, err := s.findTarget(actionChooseOption, step.Value)
		if err != nil {
			return err
		}
		return s.tab.Click(ctx, option, "")
	})
}

// setChecked clicks control, a checkbox, radio button or switch, unless its state already equals value.
func (s *session) setChecked(ctx context.Context, control headless.Control, value string) error {
	shouldBeChecked, isValid := parseChecked(value)
	if !isValid {
		return &stepError{reason: "the value for a " + control.Role + " must be true or false"}
	}
	if slices.Contains(control.States, "checked") == shouldBeChecked {
		return nil
	}
	return s.tab.Click(ctx, control, "")
}

// verifyChecked returns a temporary *stepError if the element of toggled is in s.view, and its state does not equal value.
func (s *session) verifyChecked(toggled headless.Control, value string) error {
	shouldBeChecked, _ := parseChecked(value)
	for _, control := range s.view.Controls {
		if newElementKey(control) == newElementKey(toggled) && slices.Contains(control.States, "checked") != shouldBeChecked {
			return &stepError{reason: "the " + control.Role + " was clicked, but its state did not change", isTemporary: true}
		}
	}
	return nil
}

// parseChecked parses value, such as "true" or "off", as the state of a checkbox.
func parseChecked(value string) (isChecked, isValid bool) {
	value = strings.ToLower(value)
	isChecked = slices.Contains([]string{"true", "on", "yes", "checked"}, value)
	return isChecked, isChecked || slices.Contains([]string{"false", "off", "no", "unchecked"}, value)
}

func (s *session) runWait(ctx context.Context, step parsedStep) error {
	if step.Target == "" {
		if step.duration > computeRemainingTime(ctx) {
			return &stepError{reason: "the duration exceeds the request's timeout"}
		}
		return backend.Sleep(ctx, step.duration)
	}
	return s.retryStep(ctx, cmp.Or(step.duration, defaultWaitTimeout), step.Target, func() error {
		isPresent := s.hasControl(step.Target) || s.view.ContainsText
		switch expectsAbsence := step.Value == waitValueGone; {
		case isPresent && expectsAbsence:
			return &stepError{reason: "it is still in the page", isTemporary: true}
		case !isPresent && !expectsAbsence:
			return &stepError{reason: "it did not appear", isTemporary: true}
		}
		return nil
	})
}

// retryStep refreshes the view for target and calls attempt, and repeats both while attempt returns a temporary error,
// for up to timeout.
func (s *session) retryStep(ctx context.Context, timeout time.Duration, target string, attempt func() error) error {
	start := time.Now()
	timeout = min(timeout, computeRemainingTime(ctx))
	// refreshView dominates a step's CPU time, so the first attempt reuses s.view if it is current and contains target.
	canReuseView := s.isViewReusable && s.hasControl(target) && s.tab.HasCurrentView(ctx)
	if _, isReference := parseReference(target); isReference {
		target = ""
	}
	for ; ; canReuseView = false {
		var err error
		if canReuseView {
			s.view.TextMatches = nil // TextMatches belong to an earlier target
		} else {
			err = s.refreshView(ctx, target)
		}
		if err == nil {
			err = attempt()
		}
		if controlErr, ok := errors.AsType[*headless.ControlError](err); ok {
			err = &stepError{reason: "the target " + controlErr.Reason, isTemporary: controlErr.IsTemporary}
		} else if errors.Is(err, headless.ErrLoading) {
			err = &stepError{reason: err.Error(), isTemporary: true}
		}
		failure, isStepFailure := errors.AsType[*stepError](err)
		if !isStepFailure || !failure.isTemporary || time.Since(start) >= timeout {
			return err
		}
		if err := backend.Sleep(ctx, min(max(time.Since(start)/2, minRetryDelay), maxRetryDelay)); err != nil {
			return err
		}
	}
}

// computeRemainingTime returns the time until ctx's deadline, minus replyTimeReserve.
func computeRemainingTime(ctx context.Context) time.Duration {
	deadline, _ := ctx.Deadline()
	return time.Until(deadline) - replyTimeReserve
}
