// Package configtest creates config files for the tests of config and config/edit.
package configtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/config/internal/format"
	"webagentd/internal/base/paths"
	"webagentd/internal/test/testkit"
)

// Home is a temporary user config directory and one project directory.
type Home struct {
	testing.TB
	Paths   paths.Paths
	Project string
}

// NewHome writes user and project as the respective config files, skipping an empty one.
func NewHome(t testing.TB, user, project string) Home {
	dir := testkit.TempDir(t)
	h := Home{t, paths.ForHome(filepath.Join(dir, "home")), filepath.Join(dir, "project")}
	testkit.RequireNoError(t, os.Mkdir(h.Project, 0o700))
	for file, text := range map[string]string{format.ListUserFiles(h.Paths)[0]: user, h.ProjectFile(): project} {
		if text != "" {
			testkit.WriteFile(t, file, text)
		}
	}
	return h
}

// WrapBackends returns a config file that has members inside its "backends" object.
func WrapBackends(members string) string { return `{"backends": {` + members + `}}` }

// ProjectFile returns the path of the project's config file.
func (h Home) ProjectFile() string { return format.ListProjectFiles(h.Project)[0] }

// ReadFile returns the content of file, or "" if it cannot be read.
func (h Home) ReadFile(file string) string {
	text, _ := os.ReadFile(file)
	return string(text)
}

// AssertContainsAll fails the test for each of parts that text does not contain.
func AssertContainsAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("expected %q in:\n%s", part, text)
		}
	}
}
