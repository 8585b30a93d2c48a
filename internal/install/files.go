package install

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"slices"

	"webagentd/internal/base/jsonedit"
)

// planWriteFile returns the change that writes content to path, or nil if path already has that content.
func planWriteFile(path string, content []byte, mode fs.FileMode, detail string) []Change {
	if oldContent, err := os.ReadFile(path); err == nil && bytes.Equal(oldContent, content) {
		return nil
	}
	return []Change{{Summary: "write " + path, Detail: detail, apply: func(context.Context) error {
		_, err := jsonedit.Rewrite(path, mode, func([]byte) ([]byte, error) { return content, nil })
		return err
	}}}
}

// planRemoveFile returns the change that removes path, or nil if it does not exist.
func planRemoveFile(path string) []Change {
	if !pathExists(path) {
		return nil
	}
	return []Change{{Summary: "remove " + path, apply: func(context.Context) error { return os.Remove(path) }}}
}

func pathExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isOnPath(executables ...string) bool {
	return slices.ContainsFunc(executables, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	})
}
