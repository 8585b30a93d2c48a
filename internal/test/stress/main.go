// Command stress runs the real daemon under load with injected faults, then kills it repeatedly. It is bounded in time
// and request count, and uses loopback only.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"webagentd/internal/test/testkit"
)

type stressRun struct {
	t           testkit.T
	network     *testNetwork
	home        *testkit.Home
	clientCount int
	seed        uint64
	idleTime    time.Duration
}

func main() {
	if encoded := os.Getenv(clientConfigVariable); encoded != "" {
		if err := runClient(encoded); err != nil {
			log.Fatal(err)
		}
		return
	}
	r := &stressRun{}
	flag.IntVar(&r.clientCount, "clients", 64, "client processes")
	flag.Uint64Var(&r.seed, "seed", 1, "seed of the clients' choices")
	// The default exceeds the idle time after which the daemon has closed its cache and released its memory.
	flag.DurationVar(&r.idleTime, "idle", 100*time.Second, "time without requests before the idle daemon is measured")
	duration := flag.Duration("duration", 5*time.Minute, "length of the load with faults")
	kills := flag.Int("kills", 50, "times that the daemon is killed under load")
	short := flag.Bool("short", false, "20 seconds of load, no idle time and 5 kills")
	flag.Parse()
	if *short {
		*duration = 20 * time.Second
		*kills = 5
		r.idleTime = 0
	}
	testkit.RunProgram(func(t testkit.T) {
		r.t = t
		r.createHome()
		r.loadWithFaults(*duration)
		r.killUnderLoad(*kills)
		r.searchForKeys()
	})
}

// createHome creates the user data that must be intact after the run: settings, keys and a trust decision.
func (r *stressRun) createHome() {
	r.network = newTestNetwork(r.t)
	r.home = testkit.NewHome(r.t)
	r.home.WriteConfig(r.network.buildConfig(r.t, 0))
	secrets := maps.Clone(apiKeys)
	secrets[r.network.WikiURL] = "Authorization: Bearer " + wikiToken
	for name, key := range secrets {
		command := r.home.Command("key", "set", name)
		command.Stdin = strings.NewReader(key)
		if out := testkit.Run(r.t, command); out.Status != 0 {
			r.t.Fatalf("saving %s: %s", name, out.Stderr)
		}
	}
	testkit.WriteFile(r.t, filepath.Join(r.home.Project, ".webagentd", "config.json"),
		`{"backends": {"search": {"hedgeAfterMs": 500}}}`)
	r.home.MustRun("trust", "--yes")
}

// searchForKeys searches the daemon's output and files for leaked keys. runJob searches the replies.
func (r *stressRun) searchForKeys() {
	texts := map[string]string{"the log": r.home.Log()}
	for _, command := range []string{"status", "show", "engines", "doctor", "log"} {
		out := r.home.Run(command, "--json")
		texts[command] = out.Stdout + out.Stderr
	}
	_, texts["/metrics"] = r.home.SendRaw("GET", "/metrics", "")
	for _, dir := range []string{r.home.Paths.State, r.home.Paths.Cache} {
		testkit.RequireNoError(r.t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
			content, _ := os.ReadFile(path)
			texts[path] = string(content)
			return err
		}))
	}
	for source, text := range texts {
		if name := findLeakedKey(text); name != "" {
			r.t.Errorf("%s appears in %s", name, source)
		}
	}
	fmt.Printf("\nsearched %d logs, replies and stored files for the keys\n", len(texts))
}
