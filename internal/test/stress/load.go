package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"

	"webagentd/internal/test/testkit"
)

// clientConfigVariable makes this program run as one client. Clients are processes because the daemon queues requests
// per process.
const clientConfigVariable = "WEBAGENTD_STRESS_CLIENT_CONFIG"

// startLoad starts the client processes, which accept any error if daemonIsKilled is set. finish stops them and returns
// their outcome counts.
func (r *stressRun) startLoad(daemonIsKilled bool) (finish func() map[string]int) {
	self, err := os.Executable()
	testkit.RequireNoError(r.t, err)
	commands := make([]*exec.Cmd, r.clientCount)
	inputs := make([]io.Closer, r.clientCount)
	outputs := make([]bytes.Buffer, r.clientCount)
	for i := range commands {
		encoded, err := json.Marshal(clientConfig{
			Network:        r.network,
			Seed:           r.seed + uint64(i),
			Executable:     testkit.GetBinaryPath(),
			ProjectDir:     testkit.TempDir(r.t),
			DaemonIsKilled: daemonIsKilled,
		})
		testkit.RequireNoError(r.t, err)
		commands[i] = exec.Command(self)
		commands[i].Env = append(slices.Clone(r.home.Env), clientConfigVariable+"="+string(encoded))
		commands[i].Stdout = &outputs[i]
		commands[i].Stderr = os.Stderr
		inputs[i], err = commands[i].StdinPipe()
		testkit.RequireNoError(r.t, err)
		testkit.RequireNoError(r.t, commands[i].Start())
		r.t.Cleanup(func() { _ = commands[i].Process.Kill() })
	}
	return func() map[string]int {
		for _, input := range inputs {
			input.Close()
		}
		outcomes := map[string]int{}
		for i, command := range commands {
			var report clientReport
			testkit.RequireNoError(r.t, command.Wait())
			testkit.RequireNoError(r.t, json.Unmarshal(outputs[i].Bytes(), &report))
			for _, failure := range report.Failures {
				r.t.Errorf("%s", failure)
			}
			for outcome, count := range report.Outcomes {
				outcomes[outcome] += count
			}
		}
		printOutcomes(outcomes)
		return outcomes
	}
}

func printOutcomes(outcomes map[string]int) {
	var lines []string
	total := 0
	for _, outcome := range slices.Sorted(maps.Keys(outcomes)) {
		lines = append(lines, fmt.Sprintf("  %7d %s", outcomes[outcome], outcome))
		total += outcomes[outcome]
	}
	fmt.Printf("%d calls\n%s\n", total, strings.Join(lines, "\n"))
}
