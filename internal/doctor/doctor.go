// Package doctor checks a project's settings, the machine, and the services that the settings name.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"webagentd/config"
	"webagentd/fetch/reader"
	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/backend"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/paths"
	"webagentd/internal/research/model"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

// Dependencies contains the inputs of the checks.
type Dependencies struct {
	Paths  paths.Paths
	Owner  api.Owner
	Config *api.ConfigReply
	Cache  api.CacheStatus

	// SettingsErr is the error that requests fail with under these settings. If it is not nil, the fields below are
	// zero.
	SettingsErr      error
	Settings         *config.Settings
	Guard            *guard.Guard
	Engines          []api.Engine
	KeylessProviders []string // the providers whose free tier is a fallback for DuckDuckGo
	Probe            func(ctx context.Context, provider string) error
	Firecrawl        *reader.Firecrawl // nil unless fetch.provider is firecrawl
	Browser          *headless.Browser
	Indexes          *api.IndexesReply
	Scorer           model.Scorer
}

// checkResult is one line of the report, with the error that caused it.
type checkResult struct {
	api.DoctorCheck
	backendName string // empty if the result is not about a backend
	cause       error
}

type checkFunc func(context.Context) []checkResult

// Run runs all checks on s concurrently, and reports them in a fixed order.
func Run(ctx context.Context, s Dependencies) *api.DoctorReply {
	checks := []checkFunc{s.checkConfig, s.checkKeys}
	if s.SettingsErr == nil {
		checks = append(checks, s.checkNetworkSettings, s.checkProxy, s.checkDNS, s.checkSearch, s.checkFetch,
			s.checkBrowser, s.checkIndexes, s.checkModel)
	} else {
		checks = append(checks, func(context.Context) []checkResult {
			return newResultList(
				newResult("network and backends", api.CheckSkipped, "not checked until the settings can be used"),
			)
		})
	}
	results := runConcurrently(ctx, append(checks, s.checkCache, s.checkSandbox, s.checkService))
	attributeToRootCause(results, proxyCheckName, errcode.ProxyFailed, "the proxy")
	if s.SettingsErr == nil && len(s.Settings.Network.DNSServers) == 0 { // endpoints always use the system resolver
		attributeToRootCause(results, dnsCheckName, errcode.DNSFailed, "DNS")
	}
	reply := &api.DoctorReply{OK: true}
	for _, f := range results {
		reply.Checks = append(reply.Checks, f.DoctorCheck)
		reply.OK = reply.OK && f.Status != api.CheckFailed
	}
	return reply
}

func runConcurrently(ctx context.Context, checks []checkFunc) []checkResult {
	resultsByCheck := make([][]checkResult, len(checks))
	var group sync.WaitGroup
	for i, c := range checks {
		group.Go(func() {
			var err error
			if resultsByCheck[i], err = panics.Call(func() ([]checkResult, error) { return c(ctx), nil }); err != nil {
				resultsByCheck[i] = newResultList(newErrorResult("doctor", "", api.CheckFailed, err))
			}
		})
	}
	group.Wait()
	return slices.Concat(resultsByCheck...)
}

// attributeToRootCause marks the backend failures with the given code as skipped, and reports their cause once, in the
// result called name. description names that cause.
func attributeToRootCause(results []checkResult, name string, code errcode.Code, description string) {
	i := slices.IndexFunc(results, func(f checkResult) bool { return f.Name == name })
	if i < 0 {
		return
	}
	root := &results[i]
	for j := range results {
		f := &results[j]
		failure, _ := errors.AsType[*backend.Failure](f.cause)
		if failure == nil || failure.NetworkErr == nil || !isExplainedBy(root, code, failure.NetworkErr) {
			continue
		}
		if root.Status != api.CheckFailed {
			*root = newErrorResult(name, "", f.Status, cmp.Or(root.cause, error(failure.NetworkErr)))
		}
		*f = newResult(f.Name, api.CheckSkipped, "%s not checked: fix %s first", f.backendName, description)
	}
}

func isExplainedBy(root *checkResult, code errcode.Code, cause *errcode.Error) bool {
	// A single unresolvable name or proxy rejection concerns only that backend, unless root failed in the same way.
	if code == errcode.DNSFailed || errors.As(cause, new(*upstream.RejectionError)) {
		return cause.Code == code && errcode.CodeOf(root.cause) == code
	}
	return cause.Code == code
}

func newResult(name string, status api.CheckStatus, format string, args ...any) checkResult {
	return checkResult{DoctorCheck: api.DoctorCheck{Name: name, Status: status, Message: fmt.Sprintf(format, args...)}}
}

func (f checkResult) withFix(format string, args ...any) checkResult {
	f.Fix = fmt.Sprintf(format, args...)
	return f
}

// newErrorResult returns a result with the given status for cause, whose hint becomes the fix.
func newErrorResult(name, backendName string, status api.CheckStatus, cause error) checkResult {
	failure := errcode.AsError(cause)
	message := strings.TrimPrefix(failure.Message, backendName+": ")
	f := newResult(name, status, "%s: %s", strings.TrimSpace(backendName+" "+string(status)), message).withFix("%s", failure.Hint)
	f.backendName = backendName
	f.cause = cause
	return f
}

func newResultList(f checkResult) []checkResult { return []checkResult{f} }
