// Command answers measures, through the socket, how often a fetch or an explore contains a question's answer, and how
// an explore's time compares with that of one search and one page. With -fit it fits the ranking's weights instead.
package main

import (
	"encoding/json"
	"flag"
	"fmt"
	"net/http"
	"strings"

	"webagentd/internal/test/testkit"
)

func main() {
	root := flag.String("root", "/",
		"the `directory` where the Debian packages of internal/test/docsites are installed or unpacked")
	workDir := flag.String("work", "", "keep the indexes, the model's scores and the replies in this absolute `directory`")
	modelDir := flag.String("model", "", "use the ranking model in this absolute `directory`")
	shouldFit := flag.Bool("fit", false, "write internal/research/rank/weights.json, and the weights of each fold to -work")
	shouldValidate := flag.Bool("validate", false, "measure in this process with the weights of each fold from -fit")
	onlyTime := flag.Bool("time", false, "measure only an explore's time")
	onlyIndex := flag.Bool("index", false, "measure only an index of all sites under one root")
	rows := flag.String("rows", "", "measure only these comma-separated `rows`: "+
		"plain, terms, rewording, wrong-terms, merged, merged-terms, batches, pages")
	python := flag.String("python", "",
		"measure only the peer, with this Python, which has trafilatura and llama-index-retrievers-bm25")
	otherBinary := flag.String("beside", "", "measure only a query's cost, beside this other build of the `program`")
	flag.Parse()
	testkit.RunProgram(func(t testkit.T) {
		c := loadCorpus(t)
		c.workDir = *workDir
		if c.workDir == "" {
			c.workDir = testkit.TempDir(t)
		}
		c.selectedRows = strings.FieldsFunc(*rows, func(r rune) bool { return r == ',' })
		label, rankingConfig := "without the model", `{"ranking": {"model": "off"}}`
		if *modelDir != "" {
			label = "with the model"
			rankingConfig = fmt.Sprintf(`{"ranking": {"model": %q}}`, *modelDir)
		}
		if *onlyTime {
			reportExploreTime(t, c, label, rankingConfig)
			return
		}
		if *otherBinary != "" {
			compareQueryCost(t, c, label, rankingConfig, *otherBinary)
			return
		}
		sites := openSites(t, *root, c.workDir)
		switch {
		case *python != "":
			reportPeer(t, *python, sites)
		case *onlyIndex:
			exploreMergedIndex(t, c, sites, label, rankingConfig)
		case *shouldFit || *shouldValidate:
			scorer := openCachedScorer(t, *modelDir, c.workDir)
			if *shouldFit {
				fitWeights(t, c, sites, scorer)
			}
			if *shouldValidate {
				crossValidate(t, c, sites, scorer)
			}
		default:
			reportExploreTime(t, c, label, rankingConfig)
			fetchPages(t, c, label, rankingConfig)
			exploreThroughDaemon(t, c, sites, label, rankingConfig)
		}
	})
}

func formatSearxConfig(baseURL string) string {
	return fmt.Sprintf(`{"backends": {"search": {"provider": "searxng", "baseUrl": %q}}}`, baseURL)
}

func sendResults(w http.ResponseWriter, results []map[string]string) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(map[string]any{"results": results})
}
