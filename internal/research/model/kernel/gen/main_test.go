package main

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func TestGeneratedFilesAreCurrent(t *testing.T) {
	files, err := generate()
	if err != nil || len(files) == 0 {
		t.Fatalf("generated %d files: %v", len(files), err)
	}
	for name, expected := range files {
		if actual, err := os.ReadFile(filepath.Join("..", name)); !bytes.Equal(actual, expected) {
			t.Errorf("%s is out of date (%v): run go generate ./internal/research/model/kernel", name, err)
		}
	}
}
