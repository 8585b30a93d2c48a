// Package fileutil reads and compares file paths that an untrusted project may control.
package fileutil

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"webagentd/internal/base/textutil"
)

// ErrNotRegular is the error for a path that is a directory, a FIFO, a socket or a device.
var ErrNotRegular = errors.New("expected a regular file")

// ReadRegular returns the content of path if it is a regular file of at most maxBytes.
func ReadRegular(path string, maxBytes int64) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, ErrNotRegular
	case info.Size() > maxBytes:
		return nil, fmt.Errorf("it is larger than the limit of %s", textutil.FormatByteSize(maxBytes))
	}
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // path may have become a FIFO since os.Stat
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxBytes))
}

// ReadText calls ReadRegular with path and maxBytes. If the content starts with a byte-order mark, it removes the mark
// and converts the rest to UTF-8.
func ReadText(path string, maxBytes int64) ([]byte, error) {
	data, err := ReadRegular(path, maxBytes)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return text, err
}

// IsWithin reports whether path is dir or a descendant of dir. It does not resolve symlinks.
func IsWithin(path, dir string) bool {
	relativePath, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relativePath)
}
