package memory

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"golang.org/x/sys/unix"
)

// mapFile maps a new file with content privately and writably, and returns the mapping and the file's path.
func mapFile(t *testing.T, content []byte) (mapping []byte, path string) {
	path = filepath.Join(t.TempDir(), "mapped")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	mapping, err = unix.Mmap(int(file.Fd()), 0, len(content), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(mapping) })
	return mapping, path
}

// isResident reports whether this process's mapping of the file at path has a resident page.
func isResident(t *testing.T, path string) bool {
	mappings, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile(`(?s)` + regexp.QuoteMeta(path) + `\n.*?\nRss: +(\d+)`).FindSubmatch(mappings)
	return string(match[1]) != "0"
}

func TestUnmapCleanPagesKeepsContentAndModifiedPages(t *testing.T) {
	content := bytes.Repeat([]byte("a"), 1<<20)
	clean, cleanPath := mapFile(t, content)
	modified, _ := mapFile(t, content)
	modified[0] = 'b'
	for _, mapping := range [][]byte{clean, modified} {
		if err := unix.Mprotect(mapping, unix.PROT_READ); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(clean, content) || !isResident(t, cleanPath) {
		t.Fatal("reading the mapping did not make it resident")
	}

	UnmapCleanPages()
	if isResident(t, cleanPath) {
		t.Error("the clean mapping is still resident")
	}
	if !bytes.Equal(clean, content) || modified[0] != 'b' {
		t.Error("the content of a mapping changed")
	}
}
