package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/scripts/bench/measure"
)

// measureIndexingCPU compares the CPU time of a first question with that of Semble, on the packages that have their own
// directory. It subtracts the CPU time that each program uses for a package with one small file.
func measureIndexingCPU(t testkit.T) {
	home := startDaemon(t, "off")
	daemon := testkit.Process(home.PID)
	measurePackage := func(project, url string) (ownTime, peer time.Duration) {
		request := newRequest("", "default timeout error value")
		request.Common = api.Common{Project: project, Timeout: 120}
		request.Packages = []string{url}
		startCPU := daemon.CPU()
		finding := testkit.MustCall(home, api.Explore, request).Findings[0]
		ownTime = daemon.CPU() - startCPU
		_, pathInPackage, _ := strings.Cut(finding.Title, " ")
		return ownTime, runSemble(t, strings.TrimSuffix(finding.Path, pathInPackage), request.Query)
	}
	for _, name := range []string{"warmup", "empty"} {
		dir := filepath.Join(home.Project, "node_modules", name)
		testkit.WriteFile(t, filepath.Join(dir, "package.json"), fmt.Sprintf(`{"name": %q, "version": "1.0.0"}`, name))
		testkit.WriteFile(t, filepath.Join(dir, "index.js"), "// The default timeout error value.\nexport const timeout = 1\n")
	}
	measurePackage(home.Project, "npm:warmup")
	ownBaseline, peerBaseline := measurePackage(home.Project, "npm:empty")

	measure.PrintTableHeader(fmt.Sprintf("CPU to index and search a package, less %s and Semble's %s of start-up",
		ownBaseline.Round(time.Millisecond), peerBaseline.Round(time.Millisecond)), "Package", "webagentd", "Semble", "Ratio")
	var ownTotal, peerTotal time.Duration
	for _, set := range questionSets {
		if strings.HasPrefix(set.url, "pypi:") { // site-packages also contains other packages
			continue
		}
		ownTime, peer := measurePackage(filepath.Join(*projectsDir, set.project), set.url)
		ownTime -= ownBaseline
		peer -= peerBaseline
		if peer <= 0 { // Semble ignores build directories such as dist, which may be the whole package
			measure.PrintRow(set.url, ownTime, "not measurable", "")
			continue
		}
		measure.PrintRow(set.url, ownTime, peer, measure.FormatRatio(ownTime, peer))
		ownTotal += ownTime
		peerTotal += peer
	}
	measure.PrintRow("All", ownTotal, peerTotal, measure.FormatRatio(ownTotal, peerTotal))
}

// runSemble returns the CPU time in which Semble, in one process and with an empty cache, searches dir for query.
func runSemble(t testkit.T, dir, query string) time.Duration {
	command := exec.Command(*sembleProgram, "search", query, dir, "--content", "code", "docs")
	command.Env = append(os.Environ(), "SEMBLE_CACHE_LOCATION="+testkit.TempDir(t), "SEMBLE_INDEX_WORKERS=1")
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%s failed on %s: %v\n%s", *sembleProgram, dir, err, output)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}
