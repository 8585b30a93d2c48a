package act

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

const (
	maxTargetChars  = 500
	maxWaitDuration = 30 * time.Second
	// waitValueGone is the value of a wait step that waits for its target to disappear.
	waitValueGone = "gone"
)

// parsedStep is a validated api.Step.
type parsedStep struct {
	api.Step
	keystroke headless.Keystroke // set for a press step
	duration  time.Duration      // set for a wait step; zero selects defaultWaitTimeout
}

// parseRequest validates request and returns its steps, so that an invalid step fails before any step has run.
func parseRequest(request api.ActRequest) ([]parsedStep, error) {
	switch {
	case request.URL == "" && request.Session == "":
		return nil, errcode.Errorf(errcode.InvalidRequest, "url or session is required")
	case len(request.Steps) > api.MaxActSteps:
		return nil, errcode.Errorf(errcode.InvalidRequest, "steps has %d entries; the limit is %d", len(request.Steps),
			api.MaxActSteps)
	case request.Offset < 0:
		return nil, errcode.Errorf(errcode.InvalidRequest, "offset is %d; it must not be negative", request.Offset)
	case request.MaxChars != nil && *request.MaxChars < 0:
		return nil, errcode.Errorf(errcode.InvalidRequest, "maxChars is %d; it must not be negative", *request.MaxChars)
	}
	var steps []parsedStep
	for i, input := range request.Steps {
		parsed, err := parseStep(input)
		if err != nil {
			return nil, errcode.Errorf(errcode.InvalidRequest, "step %d: %w", i+1, err).WithHint("no step was run")
		}
		steps = append(steps, parsed)
	}
	return steps, nil
}

func parseStep(input api.Step) (parsed parsedStep, err error) {
	parsed.Step = input
	parsed.Target = strings.TrimSpace(input.Target)
	if len(parsed.Target) > maxTargetChars {
		return parsed, fmt.Errorf("target is longer than %d bytes", maxTargetChars)
	}
	switch input.Action {
	case api.ActionClick, api.ActionFill, api.ActionSelect:
		if parsed.Target == "" {
			err = fmt.Errorf("%s needs a target", input.Action)
		}
	case api.ActionPress:
		if parsed.Value == "" { // the caller passed the key in Target
			parsed.Target, parsed.Value = "", parsed.Target
		}
		parsed.keystroke, err = headless.ParseKeystroke(parsed.Value)
	case api.ActionWait:
		return parseWait(parsed)
	default:
		err = fmt.Errorf(
			"action is %q; it must be click, fill, select, press or wait",
			textutil.Truncate(string(input.Action), 40),
		)
	}
	return parsed, err
}

func parseWait(wait parsedStep) (parsedStep, error) {
	duration, isDuration := parseDuration(wait.Value)
	switch {
	case isDuration && (duration <= 0 || duration > maxWaitDuration):
		return wait, fmt.Errorf("wait's duration is %s; it must be between 0 and %s", duration, maxWaitDuration)
	case isDuration:
		wait.duration = duration
	case wait.Target == "" && wait.Value == "":
		return wait, errors.New("wait needs a target, or a duration as its value")
	case wait.Target == "": // the caller passed the text in Value
		wait.Target, wait.Value = wait.Value, ""
	case wait.Value != "" && wait.Value != waitValueGone:
		return wait, fmt.Errorf("wait's value must be %q or a duration, such as 2s", waitValueGone)
	}
	return wait, nil
}

// parseDuration parses text, such as "2s" or "500ms". A number without a unit is in seconds up to maxWaitDuration, and
// in milliseconds above it.
func parseDuration(text string) (duration time.Duration, ok bool) {
	if number, err := strconv.ParseFloat(text, 64); err == nil && number > maxWaitDuration.Seconds() {
		text += "ms"
	} else if err == nil {
		text += "s"
	}
	duration, err := time.ParseDuration(text)
	return duration, err == nil
}
