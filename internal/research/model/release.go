package model

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
)

// Release is one revision of a model on the hub.
type Release struct {
	Name, Revision string
	Files          []File
}

// File is a file of a Release.
type File struct {
	Name   string
	Size   int64
	SHA256 string
}

// DefaultRelease is the model that `install model` downloads. Its licence is Apache-2.0.
var DefaultRelease = Release{
	Name:     "sentence-transformers/all-MiniLM-L6-v2",
	Revision: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
	Files: []File{
		{configFile, 612, "953f9c0d463486b10a6871cc2fd59f223b2c70184f49815e7efbcab5d8908b41"},
		{tokenizerFile, 466247, "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037"},
		{weightsFile, 90868376, "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db"},
	},
}

func modelsDir(cacheDir string) string { return filepath.Join(cacheDir, "models") }

// Dir returns the release's installation directory under cacheDir.
func (r Release) Dir(cacheDir string) string {
	return filepath.Join(modelsDir(cacheDir), path.Base(r.Name))
}

// Size returns the total size of the release's files in bytes.
func (r Release) Size() (size int64) {
	for _, file := range r.Files {
		size += file.Size
	}
	return size
}

// Verify checks the size and SHA-256 of the file in dir.
func (f File) Verify(dir string) error {
	file, err := os.Open(filepath.Join(dir, f.Name))
	if err != nil {
		return err
	}
	defer file.Close()
	return f.Copy(io.Discard, file)
}

// Copy copies source to destination, and fails unless the content has the size f.Size and the checksum f.SHA256.
func (f File) Copy(destination io.Writer, source io.Reader) error {
	hash := sha256.New()
	size, err := io.Copy(io.MultiWriter(destination, hash), io.LimitReader(source, f.Size+1))
	switch {
	case err != nil:
		return err
	case size < f.Size:
		return fmt.Errorf("the file has %d of its %d bytes", size, f.Size)
	case hex.EncodeToString(hash.Sum(nil)) != f.SHA256:
		return errors.New("the file's SHA-256 differs from the pinned value")
	}
	return nil
}
