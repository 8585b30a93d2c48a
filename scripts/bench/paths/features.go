package main

import (
	"fmt"
	"os/exec"
	"strings"
	"sync/atomic"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

const benchmarkQuestion = "what is the best way to set this up and how much does it cost"

// featureRequest is one request, in a form that converts to a socket request, an MCP call and a command line.
type featureRequest struct {
	name, route  string
	nextArgument func() string // returns the URL or the query; nil if options has questions
	options      options
}

type options = map[string]any

func (f featureRequest) buildFields() options {
	fields := options{}
	switch {
	case f.nextArgument == nil:
	case f.route == "fetch" || f.route == "index" || f.route == "act":
		fields["url"] = f.nextArgument()
	default:
		fields["query"] = f.nextArgument()
	}
	for name, value := range f.options {
		if generate, isGenerator := value.(func() []string); isGenerator {
			value = generate()
		}
		fields[name] = value
	}
	return fields
}

func (f featureRequest) buildArgs() []string {
	args := []string{f.route}
	for name, value := range f.buildFields() {
		_, isOption := f.options[name]
		list, isList := value.([]string)
		switch {
		case !isOption:
			args = append(args, value.(string))
		case isList: // a repeated flag, whose name is singular
			for _, item := range list {
				args = append(args, "--"+strings.TrimSuffix(name, "s")+"="+item)
			}
		case name == "steps":
			args = append(args, fmt.Sprintf("--steps=%s", value))
		case name != "wait": // the command always waits
			args = append(args, fmt.Sprintf("--%s=%v", name, value))
		}
	}
	return args
}

func newConstantGenerator(subject string) func() string { return func() string { return subject } }

// newUniqueGenerator returns a generator that formats a counter into format, so that each result misses the cache.
func newUniqueGenerator(format string) func() string {
	var count atomic.Int64
	return func() string { return fmt.Sprintf(format, count.Add(1)) }
}

func (r *benchmarkEnv) listFeatures() []featureRequest {
	nextQuery := newUniqueGenerator(benchmarkQuestion + " %d")
	var all []featureRequest
	for _, page := range [][2]string{{"median page", r.medianPageURL}, {"large page", r.largePageURL}} {
		all = append(
			all,
			featureRequest{"fetch, " + page[0] + ", uncached", "fetch", newConstantGenerator(page[1]), options{"fresh": true}},
			featureRequest{"fetch, " + page[0] + ", cached", "fetch", newConstantGenerator(page[1]), nil},
			featureRequest{
				page[0] + " with a query",
				"fetch",
				newConstantGenerator(page[1]),
				options{"query": benchmarkQuestion},
			},
			featureRequest{"outline of the " + page[0], "fetch", newConstantGenerator(page[1]), options{"outline": true}},
			featureRequest{page[0] + " with find", "fetch", newConstantGenerator(page[1]), options{"find": "the"}},
		)
	}
	return append(all,
		featureRequest{"search", "search", nextQuery, nil},
		featureRequest{"search, repeated", "search", newConstantGenerator(benchmarkQuestion), nil},
		featureRequest{"search, reading three cached pages", "search", nextQuery, options{"read": 3}},
		featureRequest{"explore, three cached pages", "explore", nextQuery, nil},
		featureRequest{"recall", "recall", newConstantGenerator(benchmarkQuestion), nil})
}

func (r *benchmarkEnv) measureFeatures() {
	h := r.startDaemon()
	clients := r.connect(h)
	measure.PrintTableHeader("Each feature through each interface, with no model (median wall time)", "Feature",
		"Socket", "MCP", "Command")
	for _, f := range r.listFeatures() {
		times := measure.TimeInterleaved(31, clients.buildCalls(f, false)...)
		measure.PrintRow(f.name, times[0], times[1], times[2])
	}
}

func (r *benchmarkEnv) measureCommand() {
	h := r.startDaemon()
	curl := testkit.RequireProgram(r.t, "curl")
	fetch := func() { mustRunCommand(r.t, h.Command("fetch", r.medianPageURL)) }
	direct := func() { mustRunCommand(r.t, exec.Command(curl, "-sf", "--noproxy", "*", r.medianPageURL)) }
	guarded := func() { mustRunCommand(r.t, h.Command("run", "--", curl, "-sf", r.medianPageURL)) }
	fetch()
	times := measure.TimeInterleaved(301, fetch, direct, guarded)
	measure.PrintTableHeader("The command (median wall time)", "Measure", "Time", "Beside", "Time", "Ratio", "Target")
	measure.PrintRow("cached `webagentd fetch`", times[0], "`curl` from nginx", times[1],
		measure.FormatRatio(times[0], times[1]), "at most 1x")
	measure.PrintRow("`webagentd run -- curl`", times[2], "`curl` from nginx", times[1],
		measure.FormatRatio(times[2], times[1]), "")
	var cold, warm []time.Duration
	for range 31 {
		h.MustRun("stop")
		pair := measure.TimeInterleaved(1, fetch, fetch)
		cold = append(cold, pair[0])
		warm = append(warm, pair[1])
	}
	first := measure.Median(cold)
	second := measure.Median(warm)
	measure.PrintRow("the same fetch with no daemon running", first, "a warm one", second,
		measure.FormatRatio(first, second), "at most 10x")
}
