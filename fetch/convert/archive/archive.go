// Package archive reads the parts of a document that is a zip file, in memory and within limits.
package archive

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"webagentd/fetch/convert/xmltree"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

const (
	maxParts = 20_000
	// maxUncompressedBytes is the limit on the bytes read from all parts. A part that is read twice counts twice.
	maxUncompressedBytes = 128 << 20
	// A part larger than ratioCheckThresholdBytes may be at most maxCompressionRatio times its compressed size. Typical ratios are below
	// 50.
	ratioCheckThresholdBytes, maxCompressionRatio = 8 << 20, 200
)

// ErrEncrypted is the error for a document that needs a password or a DRM license.
var ErrEncrypted = errcode.Errorf(errcode.UnsupportedContent, "it is encrypted")

// Archive is an open zip file. An error from its methods that is not a *errcode.Error means that the file is malformed.
type Archive struct {
	partsByName map[string]*zip.File // by name in lower case
	// bytesRead is the total size of the parts that have been opened. Nested archives share this counter.
	bytesRead    *uint64
	nestingDepth int
}

// Open reads the central directory of the zip file in body.
func Open(body []byte) (*Archive, error) {
	if bytes.Count(body, []byte("PK\x01\x02")) > maxParts {
		return nil, errcode.Errorf(errcode.TooLarge, "it has more than %d parts", maxParts)
	}
	r, err := zip.NewReader(bytes.NewReader(body), int64(len(body)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) { // part names are never used as file paths
		return nil, err
	}
	a := &Archive{partsByName: map[string]*zip.File{}, bytesRead: new(uint64)}
	for _, file := range r.File {
		a.partsByName[normalizeName(file.Name)] = file
	}
	return a, nil
}

// OpenNested opens body, which is a part of a. The bytes read from it count against the limit of a.
func (a *Archive) OpenNested(body []byte) (*Archive, error) {
	nested, err := Open(body)
	if err != nil {
		return nil, err
	}
	nested.bytesRead = a.bytesRead
	nested.nestingDepth = a.nestingDepth + 1
	return nested, nil
}

// NestingDepth returns the number of archives that a is nested in.
func (a *Archive) NestingDepth() int { return a.nestingDepth }

// GetPartSize returns the uncompressed size of the part with name, or 0 if there is none.
func (a *Archive) GetPartSize(name string) uint64 {
	if file := a.partsByName[normalizeName(name)]; file != nil {
		return file.UncompressedSize64
	}
	return 0
}

func normalizeName(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

// ResolvePartName returns the name of the part that reference, a relative URL in the part sourcePart, refers to.
func ResolvePartName(sourcePart, reference string) string {
	reference, _, _ = strings.Cut(reference, "#")
	if decoded, err := url.PathUnescape(reference); err == nil {
		reference = decoded
	}
	if !strings.HasPrefix(reference, "/") {
		reference = path.Join(path.Dir(sourcePart), reference)
	}
	return normalizeName(reference)
}

// HasPart reports whether a has a part with name.
func (a *Archive) HasPart(name string) bool { return a.partsByName[normalizeName(name)] != nil }

// SumMarkupBytes returns the total uncompressed size of the XML and HTML parts.
func (a *Archive) SumMarkupBytes() int {
	var size uint64
	for name, file := range a.partsByName {
		if strings.HasSuffix(name, "ml") || strings.HasSuffix(name, ".htm") {
			size += min(file.UncompressedSize64, maxUncompressedBytes)
		}
	}
	return int(size)
}

// openPart opens the part with name, if its declared size is within limit. archive/zip fails if the data exceeds that size.
func (a *Archive) openPart(name string, limit uint64) (io.ReadCloser, error) {
	file := a.partsByName[normalizeName(name)]
	if file == nil {
		return nil, fmt.Errorf("it lacks the part %s", name)
	}
	const encryptedFlag = 1
	switch size := file.UncompressedSize64; {
	case file.Flags&encryptedFlag != 0:
		return nil, ErrEncrypted
	case size > limit || *a.bytesRead+size > maxUncompressedBytes:
		return nil, errcode.Errorf(errcode.TooLarge, "it unpacks to more than the limit of %s",
			textutil.FormatByteSize(int64(limit)))
	case size > ratioCheckThresholdBytes && size/maxCompressionRatio > file.CompressedSize64:
		return nil, errcode.Errorf(errcode.TooLarge,
			"a part of it unpacks to more than %d times its size, as a zip bomb does", maxCompressionRatio)
	}
	const minBytesPerOpen = 1 << 10 // limits how many times an empty part can be opened
	*a.bytesRead += file.UncompressedSize64 + minBytesPerOpen
	return file.Open()
}

func newUTF8Reader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// ReadPart returns the content of the part with name, which may have at most limit bytes.
func (a *Archive) ReadPart(name string, limit int) ([]byte, error) {
	r, err := a.openPart(name, uint64(limit))
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(newUTF8Reader(r))
}

// ParsePart returns the root element of the XML part with name.
func (a *Archive) ParsePart(ctx context.Context, name string) (*xmltree.Node, error) {
	return a.StreamPart(ctx, name, nil)
}

// StreamPart parses the XML part with name, and calls consume as xmltree.Stream does.
func (a *Archive) StreamPart(ctx context.Context, name string, consume func(*xmltree.Node) (bool, error)) (*xmltree.Node, error) {
	r, err := a.openPart(name, maxUncompressedBytes)
	if err != nil {
		return nil, err
	}
	defer r.Close() // returns the decompressor to its pool
	root, err := xmltree.Stream(ctx, newUTF8Reader(r), consume)
	if err == nil {
		_, err = io.Copy(io.Discard, r) // verifies the checksum
	}
	return root, err
}
