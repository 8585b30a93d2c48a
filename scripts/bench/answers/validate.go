package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	"webagentd/internal/research/excerpt"
	"webagentd/internal/research/rank"
	"webagentd/internal/test/docsites"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// foldWeightsFile is the file in the work directory that stores the weights of each fold from the last fit.
const foldWeightsFile = "folds.json"

// fitWeights writes weights.json from all questions of c and sites, and foldWeightsFile from the questions outside each
// fold. scorer may be nil.
func fitWeights(t testkit.T, c *corpus, sites map[string]*docsites.Site, scorer rank.Scorer) {
	var data trainingData
	forEachExample(t, c, sites, func(e *example) { data.add(e, scorer) })
	var foldWeights [foldCount]*rank.Weights
	for fold := range foldWeights {
		foldWeights[fold] = data.fit(t, fold)
	}
	encoded, err := json.Marshal(foldWeights)
	testkit.RequireNoError(t, err)
	testkit.WriteFile(t, filepath.Join(c.workDir, foldWeightsFile), string(encoded))
	encoded, err = data.fit(t, -1).Encode()
	testkit.RequireNoError(t, err)
	testkit.WriteFile(t, filepath.Join(testkit.FindRepositoryRoot(), "internal/research/rank/weights.json"), string(encoded))
}

// crossValidate measures the questions of c and sites in this process, each with the weights that fitWeights fitted
// without its fold. scorer may be nil.
func crossValidate(t testkit.T, c *corpus, sites map[string]*docsites.Site, scorer rank.Scorer) {
	var foldWeights [foldCount]*rank.Weights
	encoded, err := os.ReadFile(filepath.Join(c.workDir, foldWeightsFile))
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, json.Unmarshal(encoded, &foldWeights))
	label := "cross-validated, without the model"
	if scorer != nil {
		label = "cross-validated, with the model"
	}
	reportSites(t, c, label, func(siteName, product string, request api.ExploreRequest) *api.ExploreReply {
		explorer := sites[siteName].NewExplorer()
		explorer.Ranker = rank.Ranker{Scorer: scorer, Weights: foldWeights[assignFold(product)]}
		reply, err := explorer.Explore(context.Background(), request)
		testkit.RequireNoError(t, err)
		return reply
	})
	if !c.isSelected("pages") {
		return
	}
	pages := convertCorpus(t, c)
	reportPages(t, c, label, func(q question, limit int) string {
		ranker := rank.Ranker{Scorer: scorer, Weights: foldWeights[assignFold(q.fileName())]}
		match := excerpt.Match(pages[q.Doc], rank.Query{Text: q.Question.Question}, limit)
		return excerpt.FormatPassages(pages[q.Doc], ranker.Rank(context.Background(), match), limit)
	})
}
