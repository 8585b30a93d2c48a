// Package htmlpeers runs the HTML extractors from PyPI that the benchmarks compare with. requirements.txt lists them.
package htmlpeers

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"os/exec"
	"time"

	"webagentd/internal/test/testkit"
)

// Names are the peers that Convert accepts. Both return plain text.
var Names = []string{"Resiliparse", "rs-trafilatura"}

var pythonPath = flag.String("python", "python3", "a Python that has the packages in htmlpeers/requirements.txt")

//go:embed convert.py
var convertScript string

// Page is the input of one conversion.
type Page struct {
	HTML string `json:"html"`
	URL  string `json:"url"`
}

// Result is the output of Convert.
type Result struct {
	Texts []string      `json:"texts"` // the main content of each page
	CPU   time.Duration `json:"cpu"`   // the total CPU time of the conversions, excluding process start and I/O
}

// Convert extracts the main content of pages with the peer name, in one process.
func Convert(t testkit.T, name string, pages []Page) (result Result) {
	input, err := json.Marshal(pages)
	testkit.RequireNoError(t, err)
	command := exec.Command(*pythonPath, "-c", convertScript, name)
	command.Stdin = bytes.NewReader(input)
	output := testkit.Run(t, command)
	if output.Status != 0 {
		t.Fatalf("%s exited with status %d: %s", name, output.Status, output.Stderr)
	}
	testkit.RequireNoError(t, json.Unmarshal([]byte(output.Stdout), &result))
	return result
}
