// Command model times the ranking model beside onnxruntime, and measures its memory. It needs scripts/model to have
// run, and pip and a C compiler for onnxruntime.
package main

import (
	"context"
	"flag"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"webagentd/internal/research/model"
	"webagentd/internal/test/testkit"
	"webagentd/scripts/bench/measure"
)

const (
	benchQuestion     = "how long is it kept"
	specialTokenCount = 2  // [CLS] and [SEP]
	batchSize         = 16 // the passages per Score call, which encodes the question once
)

// generatePassage returns a text whose encoded length is tokens.
func generatePassage(tokens int) string {
	words := strings.Fields("the server keeps each page for ten minutes and then asks whether it has changed")
	return strings.Join(slices.Repeat(words, tokens)[:tokens-specialTokenCount], " ")
}

func main() {
	rounds := flag.Int("rounds", 60, "passes of each length")
	graph := flag.String("onnx", filepath.Join(peerModel.Dir(getPeerDir()), peerModel.Files[0].Name),
		"the model that onnxruntime runs")
	flag.Parse()
	if err := fetchPeer(); err != nil {
		log.Fatal(err)
	}
	testkit.RunProgram(func(t testkit.T) {
		pool := model.NewPool(testkit.TempDir(t), model.DefaultRelease)
		t.Cleanup(pool.Close)
		scorer := pool.Scorer(testkit.RequireModel(t))
		score := func(passages ...string) {
			_, err := scorer.Score(context.Background(), benchQuestion, passages)
			testkit.RequireNoError(t, err)
		}
		measureMemory(score)

		modelInfo, err := scorer.Check(context.Background())
		testkit.RequireNoError(t, err)
		peerRuntime := startPeer(t, *graph)
		measure.PrintTableHeader("One pass, median CPU time, on "+modelInfo.Kernels, "Tokens", "webagentd",
			"onnxruntime "+peerVersion+" int8", "Ratio")
		for _, tokens := range []int{32, 64, 110, 128} {
			texts := slices.Repeat([]string{generatePassage(tokens)}, batchSize)
			runPeer := peerRuntime.newInference(tokens)
			var ownTimes, peerTimes []time.Duration
			for range *rounds {
				batchTime := measure.MeasureProcessCPU(func() { score(texts...) })
				ownTimes = append(ownTimes, batchTime/batchSize)
				peerTimes = append(peerTimes, measure.MeasureProcessCPU(runPeer))
			}
			measure.PrintRow(tokens, measure.Median(ownTimes), measure.Median(peerTimes),
				measure.FormatRatio(measure.Median(ownTimes), measure.Median(peerTimes)))
		}
	})
}

// measureMemory prints the memory that score uses. It must run before onnxruntime is loaded into this process.
func measureMemory(score func(...string)) {
	self := testkit.Process(os.Getpid())
	idle := func() int64 {
		time.Sleep(2 * time.Second) // the daemon's idle delay before it releases memory
		debug.FreeOSMemory()
		return self.RSS()
	}
	before := idle()
	measure.PrintTableHeader("Resident memory, mapped file included", "State", "Cores", "More than before", "CPU time")
	for _, state := range []struct {
		name     string
		passages []string
	}{
		{"first use, which quantizes the model", []string{generatePassage(32)}},
		{"loaded again, one short passage", []string{generatePassage(32)}},
		{"96 passages of 128 tokens", slices.Repeat([]string{generatePassage(128)}, 96)},
	} {
		elapsed := measure.MeasureProcessCPU(func() { score(state.passages...) })
		measure.PrintRow(state.name, runtime.GOMAXPROCS(0), measure.FormatMB(self.RSS()-before), elapsed)
		idle()
	}
	measure.PrintRow("idle", "", measure.FormatMB(self.RSS()-before), "")
}
