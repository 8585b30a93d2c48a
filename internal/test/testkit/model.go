package testkit

import (
	"os"
	"path/filepath"
)

// GetModelDir returns the directory in which scripts/model installs the ranking model.
func GetModelDir() string {
	return filepath.Join(FindRepositoryRoot(), ".cache", "webagentd", "models", "all-MiniLM-L6-v2")
}

// RequireModel returns the directory of the real ranking model, as a value for ranking.model.
func RequireModel(t T) string {
	t.Helper()
	dir := GetModelDir()
	if _, err := os.Stat(dir); err != nil {
		SkipOrFailMissing(t, "the ranking model, which scripts/model downloads,")
	}
	return dir
}
