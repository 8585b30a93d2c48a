// Package tree lists, classifies and reads the files of one package. It never follows a symbolic link, leaves the
// package's directory or reads a dotfile.
package tree

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/pkgurl"
)

// These limits apply to installed packages and to archives.
const (
	MaxFiles     = 100_000
	MaxFileBytes = 16 << 20
)

// Tree is a listing of a package's directory. It is read-only.
type Tree struct {
	Dir   string
	Files []File // sorted by path
	// Fingerprint changes when a file is added, removed or modified.
	Fingerprint string
}

// File is a regular file in a Tree.
type File struct {
	Path string // slash-separated and relative
	Size int64
	Role Role
}

// IsExcluded reports whether name is a directory of other packages or of bytecode, or a dotfile.
func IsExcluded(name string) bool {
	return name == "node_modules" || name == "__pycache__" || name == "site-packages" || strings.HasPrefix(name, ".")
}

// ListFiles returns the files in dir. If includes is not nil, it selects the files and directories.
func ListFiles(ctx context.Context, dir string, includes func(path string, isDir bool) bool) (*Tree, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, newReadError(err)
	}
	defer root.Close()
	t := &Tree{Dir: dir}
	fingerprint := sha256.New()
	entryCount := 0
	err = fs.WalkDir(root.FS(), ".", func(path string, entry fs.DirEntry, err error) error {
		entryCount++
		switch {
		case err != nil:
			return newReadError(err)
		case entryCount > 2*MaxFiles || len(t.Files) == MaxFiles:
			return errcode.Errorf(errcode.TooLarge, "the package has more than %d files", MaxFiles)
		case path == ".":
			return nil
		case IsExcluded(entry.Name()) || !pkgurl.IsVisiblePath(path) || includes != nil && !includes(path, entry.IsDir()):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case entry.Type().IsRegular():
			if info, err := entry.Info(); err == nil { // an error means that the file was deleted during the walk
				t.Files = append(t.Files, File{Path: path, Size: info.Size()})
				fmt.Fprintln(fingerprint, path, info.Size(), info.ModTime().UnixNano())
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(t.Files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	t.Fingerprint = dir + " " + hex.EncodeToString(fingerprint.Sum(nil))
	return t, nil
}

func newReadError(cause error) error {
	return errcode.Errorf(errcode.UnsupportedContent, "cannot read the package: %w", cause)
}

// Find returns the file at path.
func (t *Tree) Find(path string) (File, bool) {
	i, found := slices.BinarySearchFunc(t.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return File{}, false
	}
	return t.Files[i], true
}

// ListUnder returns the files in the directory at path, at any depth. An empty path is the root.
func (t *Tree) ListUnder(path string) []File {
	return slices.DeleteFunc(slices.Clone(t.Files), func(f File) bool {
		return path != "" && !strings.HasPrefix(f.Path, path+"/")
	})
}

// Contains reports whether t has a file or a directory at path. An empty path is the root.
func (t *Tree) Contains(path string) bool {
	return path == "" || slices.ContainsFunc(t.Files, func(f File) bool { return strings.HasPrefix(f.Path+"/", path+"/") })
}

// ReadBytes returns the content of f.
func (t *Tree) ReadBytes(f File) ([]byte, error) {
	if f.Size > MaxFileBytes {
		return nil, errcode.Errorf(errcode.TooLarge, "%s has %s; the limit is %s", f.Path, textutil.FormatByteSize(f.Size),
			textutil.FormatByteSize(MaxFileBytes))
	}
	root, err := os.OpenRoot(t.Dir)
	if err != nil {
		return nil, newReadError(err)
	}
	defer root.Close()
	file, err := root.OpenFile(f.Path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // the file may have become a FIFO since ListFiles
	if err != nil {
		return nil, newReadError(err)
	}
	defer file.Close()
	content := bytes.NewBuffer(make([]byte, 0, f.Size+bytes.MinRead))
	if _, err := content.ReadFrom(io.LimitReader(file, MaxFileBytes)); err != nil {
		return nil, newReadError(err)
	}
	return content.Bytes(), nil
}

// ReadText returns f as UTF-8 with LF line ends and no invisible characters. It refuses a binary file.
func (t *Tree) ReadText(f File) (string, error) {
	content, err := t.ReadBytes(f)
	if err != nil {
		return "", err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	if err != nil || bytes.IndexByte(content[:min(len(content), 8000)], 0) >= 0 {
		return "", errcode.Errorf(errcode.UnsupportedContent, "%s is a binary file", f.Path)
	}
	text := strings.ReplaceAll(string(content), "\r\n", "\n")
	if !strings.Contains(text, "\n") {
		text = strings.ReplaceAll(text, "\r", "\n")
	}
	return textutil.Sanitize(text), nil
}
