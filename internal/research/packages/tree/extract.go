package tree

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/research/packages/pkgurl"
)

// MaxExtractedBytes limits the total size of an archive's entries.
const MaxExtractedBytes = 512 << 20

// ExtractArchive writes the regular files of the zip or gzipped tar file archive into dir, without their first stripCount path
// elements. It skips links, dotfiles and paths that leave dir.
func ExtractArchive(ctx context.Context, archive *os.File, dir string, stripCount int) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	e := &extractor{root: root, stripCount: stripCount}
	info, err := archive.Stat()
	if err != nil {
		return err
	}
	if zipped, zipErr := zip.NewReader(archive, info.Size()); zipErr == nil {
		err = e.extractZip(ctx, zipped)
	} else {
		err = e.extractTar(ctx, io.NewSectionReader(archive, 0, info.Size()))
	}
	if _, hasCode := errors.AsType[*errcode.Error](err); err != nil && !hasCode && ctx.Err() == nil {
		return errcode.Errorf(errcode.UnsupportedContent, "cannot extract the archive: %w", err)
	}
	return err
}

type extractor struct {
	root                   *os.Root
	stripCount, entryCount int
	byteCount              int64
}

// countEntry adds one entry of size bytes to e's totals, and returns an error if they exceed MaxFiles or
// MaxExtractedBytes. The archive readers reject an entry that exceeds its declared size.
func (e *extractor) countEntry(size int64) error {
	e.entryCount++
	e.byteCount += min(size, MaxExtractedBytes+1)
	switch {
	case e.entryCount > MaxFiles:
		return errcode.Errorf(errcode.TooLarge, "the archive has more than %d entries", MaxFiles)
	case size < 0 || e.byteCount > MaxExtractedBytes:
		return errcode.Errorf(errcode.TooLarge, "the archive expands to more than %s", textutil.FormatByteSize(MaxExtractedBytes))
	}
	return nil
}

func (e *extractor) extractZip(ctx context.Context, archive *zip.Reader) error {
	for _, entry := range archive.File {
		if err := e.countEntry(int64(entry.UncompressedSize64)); err != nil {
			return err
		}
	}
	for _, entry := range archive.File {
		content, err := entry.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(e.writeEntry(entry.Name, entry.FileInfo(), content), content.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

func (e *extractor) extractTar(ctx context.Context, compressed io.Reader) error {
	stream, err := gzip.NewReader(compressed)
	if err != nil {
		return err
	}
	archive := tar.NewReader(stream)
	for ctx.Err() == nil {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = e.countEntry(header.Size)
		}
		if err == nil && header.Typeflag == tar.TypeReg {
			err = e.writeEntry(header.Name, header.FileInfo(), archive)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (e *extractor) writeEntry(name string, info fs.FileInfo, content io.Reader) error {
	elements := strings.Split(strings.TrimPrefix(name, "./"), "/")
	if !info.Mode().IsRegular() || len(elements) <= e.stripCount || elements[0] == "" || slices.Contains(elements, "..") {
		return nil
	}
	elements = elements[e.stripCount:]
	name = strings.Join(elements, "/")
	if !pkgurl.IsVisiblePath(name) || slices.ContainsFunc(elements, IsExcluded) {
		return nil
	}
	if err := e.root.MkdirAll(path.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := e.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
