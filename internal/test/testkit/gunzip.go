package testkit

import (
	"compress/gzip"
	"io"
	"os"
)

// Gunzip returns the decompressed contents of the gzip file at path.
func Gunzip(t T, path string) []byte {
	t.Helper()
	file, err := os.Open(path)
	RequireNoError(t, err)
	defer file.Close()
	gzipReader, err := gzip.NewReader(file)
	RequireNoError(t, err)
	data, err := io.ReadAll(gzipReader)
	RequireNoError(t, err)
	return data
}
