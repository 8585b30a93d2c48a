package main

import (
	"fmt"
	"os"
	"path/filepath"

	"webagentd/internal/research/model/kernel"
	"webagentd/internal/test/testkit"
)

// findModel returns the model's directory for ranking.model, or modelDisabledSetting if it is missing.
// In CI, a missing model is fatal.
func findModel(t testkit.T) string {
	if _, err := os.Stat(testkit.GetModelDir()); err != nil && os.Getenv("CI") != "true" || len(kernel.ListSupportedSets()) == 0 {
		fmt.Println("skipped: the ranking model, which scripts/model downloads")
		return modelDisabledSetting
	}
	return testkit.RequireModel(t)
}

const modelDisabledSetting = "off"

// listPackedModels returns the packed model files in the cache, including temporary ones.
func (r *stressRun) listPackedModels() []string {
	files, err := filepath.Glob(filepath.Join(r.home.Paths.Cache, "models", "*"))
	testkit.RequireNoError(r.t, err)
	return files
}

// removePackedModel deletes the packed model as a cache cleaner would, so that the daemon must rebuild it.
func (r *stressRun) removePackedModel() {
	for _, file := range r.listPackedModels() {
		if filepath.Ext(file) == ".int8" {
			_ = os.Remove(file)
		}
	}
}

// checkModel checks that exactly one packed file exists, with no temporary file left by a killed daemon.
func (r *stressRun) checkModel() {
	if files := r.listPackedModels(); r.network.ModelSetting != modelDisabledSetting && len(files) != 1 {
		r.t.Errorf("the packed model is in %v", files)
	}
}
