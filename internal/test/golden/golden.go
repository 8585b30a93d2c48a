// Package golden compares a test's complete output with a file. Run a package's tests with -update to rewrite its files.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var updateFlag = flag.Bool("update", false, "rewrite golden files with the actual output")

// Assert fails t unless the file at path contains exactly actual. With -update, it writes actual to path instead.
func Assert(t testing.TB, path, actual string) {
	t.Helper()
	if *updateFlag {
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(actual), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	expected, err := os.ReadFile(path)
	if err != nil {
		t.Fatalf("%v; run the test with -update to create the file", err)
	}
	if diff := cmp.Diff(strings.Split(string(expected), "\n"), strings.Split(actual, "\n")); diff != "" {
		t.Errorf("output differs from %s (-expected +actual); run the test with -update to accept it:\n%s", path, diff)
	}
}
