// Command pdf compares the PDF reader's CPU time and table score with those of pdf-inspector and PyMuPDF, the
// indentation of two manuals' code blocks with their HTML versions, and its text with pdftotext's.
package main

import (
	"flag"
	"os"
	"path/filepath"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

var (
	pythonPath  = flag.String("python", "python3", "a Python that has pdf-inspector and pymupdf")
	isSpeedOnly = flag.Bool("speed-only", false, "measure only the table set beside pdf-inspector, and a long file")
)

func main() {
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		h := testkit.NewHome(t)
		h.Serve()
		if *isSpeedOnly {
			testkit.RequireNoError(t, engine.NewRuntime(h.Paths.Cache).Compile())
		} else {
			timeFirstFile(t, h)
		}
		compareTables(t, h)
		timeLongFile(t, h)
		if !*isSpeedOnly {
			checkCodeBlocks(t, h)
			compareText(t, h)
		}
	})
}

// timeFirstFile times the first PDF that the daemon of h reads, and waits until the engine is compiled.
func timeFirstFile(t testkit.T, h *testkit.Home) {
	manual, err := os.ReadFile(manualPaths[0])
	testkit.RequireNoError(t, err)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("application/pdf", string(manual)))
	measure.PrintTableHeader("A first PDF, with nothing compiled (target: 5 s)", "File", "Time")
	measure.PrintRow(filepath.Base(manualPaths[0]), measure.TimeInterleaved(1, func() { h.MustRun("fetch", site) })[0])
	testkit.WaitUntil(t, "the compiled engine", func() bool { return engine.IsCompiled(h.Paths.Cache) })
}
