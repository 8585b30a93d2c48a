package install

import (
	"context"
	"fmt"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

// Change is one step of a Plan.
type Change struct {
	Summary   string `json:"summary"`
	Detail    string `json:"detail,omitempty"` // the text to be written, if it is short enough to show
	IsApplied bool   `json:"done"`
	apply     func(context.Context) error
}

// Plan lists the changes that install or uninstall makes for one target.
type Plan struct {
	Target  string           `json:"target"`
	Changes api.List[Change] `json:"changes"`
	Notes   api.List[string] `json:"notes"`
	Err     *errcode.Error   `json:"error,omitempty"` // why the plan could not be built or applied
}

func newFailedPlan(err error) Plan { return Plan{Err: errcode.AsError(err)} }

// Apply applies p.Changes in order, and stops at the first failure.
func (p *Plan) Apply(ctx context.Context) {
	for i, change := range p.Changes {
		if err := change.apply(ctx); err != nil {
			p.Changes = p.Changes[:i]
			p.Notes = nil
			p.Err = errcode.AsError(err)
			return
		}
		p.Changes[i].IsApplied = true
	}
}

// FormatPlans returns one line for each planned or completed change. withDetails adds each Change.Detail.
func FormatPlans(plans []Plan, withDetails bool) string {
	var text strings.Builder
	targetWidth := 8
	for _, plan := range plans {
		targetWidth = max(targetWidth, len(plan.Target))
	}
	for _, plan := range plans {
		writeLine := func(message string) { fmt.Fprintf(&text, "%-*s %s\n", targetWidth, plan.Target, message) }
		for _, change := range plan.Changes {
			if change.IsApplied {
				writeLine("done: " + change.Summary)
			} else {
				writeLine("would " + change.Summary)
			}
			for detail := range strings.Lines(change.Detail) {
				if withDetails {
					fmt.Fprintln(&text, strings.TrimRight("    "+detail, " \n"))
				}
			}
		}
		if plan.Err != nil {
			writeLine("failed")
		} else if len(plan.Changes) == 0 {
			writeLine("nothing to change")
		}
		for _, note := range plan.Notes {
			writeLine("note: " + note)
		}
	}
	return text.String()
}
