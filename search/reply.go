package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

// buildReply returns the reply or the error of a finished run.
func (r *planRun) buildReply() (*api.SearchReply, error) {
	slices.SortStableFunc(r.outcomes, r.compareSelectionOrder)
	if fatalOutcome := r.fatalOutcome; fatalOutcome != nil {
		return nil, fatalOutcome.failure.ToAPIError(fatalOutcome.provider.Name).WithHint("%s", buildHint(*fatalOutcome))
	}
	if !r.hasAnySuccess() {
		return nil, r.buildError()
	}
	reply := &api.SearchReply{Results: mergeResults(r.query, r.listOutcomesWithHits())}
	var failureMessages []string
	for _, o := range r.outcomes {
		reply.Attempts = append(reply.Attempts, o.attempts...)
		reply.Caveats = append(reply.Caveats, o.resultSet.Caveats...)
		if o.wasCalled && o.provider.isKeylessFallback() {
			reply.Caveats = append(reply.Caveats,
				fmt.Sprintf("the query went to %s's keyless service; %s=1 turns that off", o.provider.Name,
					disableKeylessVariable))
		}
	}
	for _, o := range r.listFailures() {
		failureMessages = append(failureMessages, o.provider.formatLabel()+": "+o.failure.Reason)
	}
	if len(failureMessages) > 0 {
		reply.Caveats = slices.Insert(reply.Caveats, 0,
			"results may be incomplete: no answer from "+strings.Join(failureMessages, "; "))
	}
	return reply, nil
}

func (r *planRun) hasAnySuccess() bool {
	return slices.ContainsFunc(r.outcomes, func(o providerOutcome) bool { return o.hasSucceeded })
}

// listFailures returns each provider's last outcome if it is a failure or a skip.
func (r *planRun) listFailures() []providerOutcome {
	var failures []providerOutcome
	for i, o := range r.outcomes {
		isSuperseded := slices.ContainsFunc(r.outcomes[i+1:],
			func(laterOutcome providerOutcome) bool { return laterOutcome.provider == o.provider })
		if o.failure != nil && !isSuperseded {
			failures = append(failures, o)
		}
	}
	return failures
}

// buildError returns the error of a run in which no provider succeeded. Its code is no_backend if no provider was
// called.
func (r *planRun) buildError() error {
	code := errcode.NoBackend
	summary := "no search provider is available"
	var reasons, hints []string
	for _, o := range r.listFailures() {
		reason := o.failure.Reason
		if cooldown := r.service.findCooldown(o.provider); cooldown != nil && o.provider.missingConfig == "" {
			reason += ", " + cooldown.DescribeEnd()
		}
		reasons = append(reasons, o.provider.formatLabel()+": "+reason)
		if hint := buildHint(o); !slices.Contains(hints, hint) {
			hints = append(hints, hint)
		}
		switch {
		case !o.wasCalled:
		case code == errcode.NoBackend:
			code = o.failure.Code()
			summary = "the search failed"
		case code != o.failure.Code() && !o.provider.isKeylessFallback():
			code = errcode.BackendFailed
		}
	}
	return errcode.Errorf(code, "%s: %s", summary, cmp.Or(strings.Join(reasons, "; "), "none is usable")).
		WithHint("%s", cmp.Or(strings.Join(hints[:min(len(hints), 2)], "; "), "`webagentd engines` shows each one's missing key or endpoint"))
}

func buildHint(o providerOutcome) string {
	if o.failure.Hint != "" {
		return o.failure.Hint
	}
	switch kind := o.failure.Kind; {
	case kind == backend.InvalidKey && len(o.provider.KeyVariables) > 0:
		return fmt.Sprintf("check the key in %s, then run `webagentd doctor`", strings.Join(o.provider.KeyVariables, " or "))
	case kind == backend.QuotaExceeded:
		return "once the account has credit again, run `webagentd doctor`"
	case kind == backend.BadRequest:
		return "reword the query, or check the search options in the config"
	case kind == backend.Timeout:
		return "try again, or set a longer timeout"
	default:
		return "try again later, or use another provider: `webagentd engines` lists them"
	}
}

func (p *configuredProvider) formatLabel() string {
	if p.isKeylessFallback() {
		return "keyless " + p.Name
	}
	return p.Name
}
