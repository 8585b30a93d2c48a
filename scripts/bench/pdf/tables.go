package main

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

const roundCount = 3

// peerProgram converts each PDF in a directory to Markdown, and prints the CPU time of the conversions. Its
// placeholders are the module to import and the expression that converts file.
const peerProgram = `import pathlib, sys, time, %s
start = time.process_time()
texts = {file.stem: %s for file in pathlib.Path(sys.argv[1]).glob("*.pdf")}
print(f"{time.process_time() - start:.6f}s")
for name, text in texts.items():
    pathlib.Path(sys.argv[2], name + ".md").write_text(text or "")`

// tableReader converts the table set to Markdown files in outputDir, and returns the CPU time that it used.
type tableReader struct {
	name    string
	convert func(outputDir string) time.Duration
}

func runPython(t testkit.T, arguments ...string) string {
	out := testkit.Run(t, exec.Command(*pythonPath, arguments...))
	if out.Status != 0 {
		t.Fatalf("%s: %s", *pythonPath, out.Stderr)
	}
	lines := strings.Split(strings.TrimSpace(out.Stdout), "\n")
	return lines[len(lines)-1]
}

func newPeerReader(t testkit.T, inputDir, module, expression string) tableReader {
	return tableReader{module + ", conversion only", func(outputDir string) time.Duration {
		cpu, err := time.ParseDuration(runPython(t, "-c", fmt.Sprintf(peerProgram, module, expression), inputDir, outputDir))
		testkit.RequireNoError(t, err)
		return cpu
	}}
}

// newDaemonReader measures the daemon of h and its PDF worker, including the start of that worker, for an uncached
// fetch of each of files.
func newDaemonReader(t testkit.T, h *testkit.Home, files []string) tableReader {
	site := testkit.ServeSite(t, http.FileServer(http.Dir(filepath.Dir(files[0]))).ServeHTTP)
	daemon := testkit.Process(h.PID)
	return tableReader{"webagentd, whole uncached fetch", func(outputDir string) time.Duration {
		testkit.WaitUntil(t, "no PDF worker", func() bool { return len(daemon.Children()) == 0 })
		initialCPU := daemon.CPU()
		for _, file := range files {
			request := api.FetchRequest{URL: site + "/" + filepath.Base(file), Fresh: true, View: api.View{MaxChars: new(0)}}
			reply := testkit.MustCall(h, api.Fetch, request)
			testkit.WriteFile(t, filepath.Join(outputDir, strings.TrimSuffix(filepath.Base(file), ".pdf")+".md"), reply.Content)
		}
		workers := daemon.Children()
		if len(workers) != 1 {
			t.Fatalf("the daemon has the children %v, expected one worker", workers)
		}
		return daemon.CPU() - initialCPU + workers[0].CPU()
	}}
}

func compareTables(t testkit.T, h *testkit.Home) {
	inputDir := testkit.RequireSharedPath(t, "corpus/pdf-tables")
	files, err := filepath.Glob(filepath.Join(inputDir, "*.pdf"))
	testkit.RequireNoError(t, err)
	readers := []tableReader{
		newPeerReader(t, inputDir, "pdf_inspector", "pdf_inspector.process_pdf(str(file)).markdown"),
		newDaemonReader(t, h, files),
	}
	if !*isSpeedOnly {
		const findTables = `"\n\n".join(table.to_markdown(fill_empty=False) for page in pymupdf.open(file) for table in page.find_tables())`
		readers = append(readers, newPeerReader(t, inputDir, "pymupdf", findTables))
	}
	outputDirs := make([]string, len(readers))
	samples := make([][]time.Duration, len(readers))
	for range roundCount {
		for i, reader := range readers {
			outputDirs[i] = testkit.TempDir(t)
			samples[i] = append(samples[i], reader.convert(outputDirs[i]))
		}
	}
	title := fmt.Sprint("Tables in ", len(files), " files (target: 2x)")
	measure.PrintTableHeader(title, "Reader", "F1", "CPU", "CPU / pdf-inspector's")
	for i, reader := range readers {
		score := runPython(t, testkit.RequireSharedPath(t, "tools/score-pdf-tables"), inputDir, outputDirs[i])
		cpu := measure.Median(samples[i])
		measure.PrintRow(reader.name, score, cpu, measure.FormatRatio(cpu, measure.Median(samples[0])))
	}
}
