// Command actions compares webagentd act with playwright-mcp, chrome-devtools-mcp and agent-browser on React, Vue and
// Django apps. `scripts/bench/actions/install DIR` installs the peers and the apps; pass that directory as -work.
package main

import (
	"flag"
	"fmt"
	"os"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

var (
	workDir        = flag.String("work", "", "the `directory` that scripts/bench/actions/install filled")
	clickCount     = flag.Int("clicks", 15, "clicks for each CPU figure")
	toolNameFilter = flag.String("only", "", "measure only the tool with this `name`")
	isVerbose      = flag.Bool("v", false, "print the tools' replies")
)

const sessionCount = 4

func main() {
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		if *workDir == "" {
			t.Skipf("needs -work; see scripts/bench/actions/install")
		}
		apps := startApps(t)
		var rows [][]any
		for _, newDriver := range []func(testkit.T) toolDriver{newWebagentd, newPlaywright, newDevTools, newAgentBrowser} {
			c := newDriver(t)
			if *toolNameFilter == "" || *toolNameFilter == c.getTool().name {
				rows = append(rows, measureTool(c, apps))
			}
			c.stop()
		}
		measure.PrintTableHeader("Ten tasks on React, Vue and Django apps, all with the same headless shell",
			"Tool", "Schema bytes", "Tasks done", "Characters", "Calls", "CPU, click", "CPU, click and read the result",
			"Memory, 4 sessions", "Memory, 4 agents")
		for _, row := range rows {
			measure.PrintRow(row...)
		}
	})
}

func measureTool(c toolDriver, apps appURLs) []any {
	tool := c.getTool()
	doneCount := 0
	for _, task := range listTasks(apps, tool.name) {
		charsBefore := tool.charCount
		err := runTask(c, task)
		testkit.CountIf(&doneCount, err == nil)
		fmt.Fprintf(os.Stderr, "%s: %s: %d characters, error: %v\n", tool.name, task.name, tool.charCount-charsBefore, err)
		c.closePages()
	}
	row := []any{tool.name, tool.schemaBytes, doneCount, tool.charCount, tool.callCount}
	row = append(row, measureClickCPU(c, apps.table, false), measureClickCPU(c, apps.table, true))
	return append(row, measureMemory(c, apps.react, false), measureMemory(c, apps.react, true))
}

func runTask(c toolDriver, task benchmarkTask) error {
	if err := c.openPage(task.url); err != nil {
		return err
	}
	for _, steps := range task.stepGroups {
		if err := c.runSteps(steps); err != nil {
			return err
		}
	}
	return c.findExpectedOutput(task.source, task.expectedOutput)
}

// measureClickCPU returns the median CPU time of all of c's processes for one click on the page at url. If readsResult
// is true, it includes reading the changed text.
func measureClickCPU(c toolDriver, url string, readsResult bool) time.Duration {
	tool := c.getTool()
	defer c.closePages()
	testkit.RequireNoError(tool.t, c.openPage(url))
	var samples []time.Duration
	for i := range *clickCount + 1 {
		before := tool.measureCPU()
		testkit.RequireNoError(tool.t, c.runSteps([]taskStep{newClickStep("button", "Save")}))
		if readsResult {
			testkit.RequireNoError(tool.t, c.findExpectedOutput(sourcePage, fmt.Sprintf("Saved %d times", i+1)))
		}
		time.Sleep(200 * time.Millisecond) // the sample includes CPU time used after the reply
		samples = append(samples, tool.measureCPU()-before)
	}
	testkit.RequireNoError(tool.t, c.findExpectedOutput(sourcePage, fmt.Sprintf("Saved %d times", *clickCount+1)))
	return measure.Median(samples[1:]) // the first sample includes a peer's snapshot, so it is excluded
}

// measureMemory returns the PSS of all of c's processes with sessionCount isolated sessions at url. With
// separateClients, each session has its own MCP server process, as it does when separate agents run them.
func measureMemory(c toolDriver, url string, separateClients bool) string {
	tool := c.getTool()
	c.stop()
	for range sessionCount {
		if separateClients {
			c.addClient()
		}
		testkit.RequireNoError(tool.t, c.openPage(url))
		testkit.RequireNoError(tool.t, c.findExpectedOutput(sourcePage, "Password"))
	}
	time.Sleep(3 * time.Second)
	var total int64
	for _, process := range tool.listProcesses() {
		total += process.PSS()
	}
	return measure.FormatMB(total)
}
