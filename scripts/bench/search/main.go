// Command search prints the simulation results of the search plans, without network access. It runs the tests in
// search/simulation*_test.go, because virtual time is available only in a Go test.
package main

import (
	"flag"
	"fmt"
	"log"
	"os/exec"
	"strings"

	"webagentd/internal/test/testkit"
)

func main() {
	seeds := flag.Int("seeds", 10, "how many simulated days")
	flag.Parse()
	command := exec.Command("go", "test", "-count=1", "-v", "-run", "^TestSimulationTable", "./search",
		fmt.Sprint("-seeds=", *seeds))
	command.Dir = testkit.FindRepositoryRoot()
	output, err := command.CombinedOutput()
	if err != nil {
		log.Fatalf("%v\n%s", err, output)
	}
	fmt.Printf("\nSimulated days in virtual time, seeds 1 to %d: eight agents with no key, "+
		"then the plans over three providers that each fail 3.2%% of the time\n\n", *seeds)
	for line := range strings.Lines(string(output)) {
		if strings.HasPrefix(line, "--- PASS") {
			fmt.Println()
		} else if strings.HasPrefix(line, "|") {
			fmt.Print(line)
		}
	}
}
