package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
	"unicode"

	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

// manualPaths lists PDF files from the Debian packages bash-doc, shared-mime-info and libtasn1-doc.
var manualPaths = []string{
	"/usr/share/doc/bash/bashref.pdf", "/usr/share/doc/bash/bash.pdf",
	"/usr/share/doc/shared-mime-info/shared-mime-info-spec.pdf", "/usr/share/doc/libtasn1-doc/libtasn1.pdf",
}

func compareText(t testkit.T, h *testkit.Home) {
	pdftotext := testkit.RequireProgram(t, "pdftotext")
	measure.PrintTableHeader("PDF text, through `webagentd extract`", "File", "CPU", "pdftotext's", "Ratio",
		"Share of pdftotext's word trigrams")
	for _, file := range manualPaths {
		if _, err := os.Stat(file); err != nil {
			continue
		}
		ownOutput, ownCPU := measureCommand(t, func() *exec.Cmd { return h.Command("extract", "--max-chars=0", file) })
		peerOutput, peerCPU := measureCommand(t, func() *exec.Cmd { return exec.Command(pdftotext, file, "-") })
		ownTrigrams := collectTrigrams(ownOutput)
		peerTrigrams := collectTrigrams(peerOutput)
		sharedCount := 0
		for trigram := range peerTrigrams {
			if ownTrigrams[trigram] {
				sharedCount++
			}
		}
		sharedFraction := float64(sharedCount) / float64(len(peerTrigrams))
		measure.PrintRow(filepath.Base(file), ownCPU, peerCPU, measure.FormatRatio(ownCPU, peerCPU), sharedFraction)
	}
}

// measureCommand runs a command from newCommand roundCount times. It returns the output, and the median CPU time of
// the command with its child processes.
func measureCommand(t testkit.T, newCommand func() *exec.Cmd) (output string, cpu time.Duration) {
	var samples []time.Duration
	for range roundCount {
		command := newCommand()
		stdout, err := command.Output()
		testkit.RequireNoError(t, err)
		output = string(stdout)
		samples = append(samples, command.ProcessState.UserTime()+command.ProcessState.SystemTime())
	}
	return output, measure.Median(samples)
}

func collectTrigrams(text string) map[[3]string]bool {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	trigrams := map[[3]string]bool{}
	for i := 2; i < len(words); i++ {
		trigrams[[3]string(words[i-2:])] = true
	}
	return trigrams
}
