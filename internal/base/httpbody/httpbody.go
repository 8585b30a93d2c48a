// Package httpbody decompresses and bounds the body of an HTTP response.
package httpbody

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// ErrTooLarge is the error for a body that exceeds its limit.
var ErrTooLarge = errors.New("the body exceeds the size limit")

const (
	maxCodings    = 2
	maxZstdWindow = 32 << 20
	gzipSignature = "\x1f\x8b"
)

// ParseCodings returns the content codings in header, outermost first. It ignores values that are not compression formats.
func ParseCodings(header http.Header) []string {
	var codings []string
	for _, line := range header.Values("Content-Encoding") {
		for name := range strings.SplitSeq(strings.ToLower(line), ",") {
			switch name = strings.TrimPrefix(strings.TrimSpace(name), "x-"); name {
			case "gzip", "deflate", "br", "zstd":
				codings = append(codings, name)
			}
		}
	}
	slices.Reverse(codings)
	return codings[:min(len(codings), maxCodings)]
}

// Read returns resp's decompressed body and closes it. It returns ErrTooLarge if the body exceeds limit bytes.
func Read(ctx context.Context, resp *http.Response, limit int64) ([]byte, error) {
	defer resp.Body.Close()
	r, err := Decode(ctx, resp.Body, ParseCodings(resp.Header), limit)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(body)) > limit {
		return nil, ErrTooLarge
	}
	return body, err
}

// Decode returns a reader that decompresses r by codings. An inner layer can consume unlimited input without output, so
// each layer reads at most limit bytes and stops when ctx is done. The caller limits the output.
func Decode(ctx context.Context, r io.Reader, codings []string, limit int64) (_ io.Reader, err error) {
	for _, coding := range codings {
		if r, err = newDecompressor(coding, bufio.NewReader(contextReader{ctx, io.LimitReader(r, limit)})); err != nil {
			return nil, err
		}
	}
	return r, nil
}

// newDecompressor returns a reader for coding. If r starts with a known signature, that takes precedence, because
// servers mislabel bodies.
func newDecompressor(coding string, r *bufio.Reader) (io.Reader, error) {
	prefix, _ := r.Peek(2)
	switch {
	case len(prefix) == 0:
		return r, nil
	case coding == "br":
		return brotli.NewReader(r), nil
	case coding == "zstd":
		// With a concurrency of 1, the decoder starts no goroutine and need not be closed.
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderLowmem(true),
			zstd.WithDecoderMaxWindow(maxZstdWindow))
	case string(prefix) == gzipSignature:
		return &gzipMemberReader{source: r}, nil
	case coding == "gzip":
		return r, nil
	case len(prefix) == 2 && prefix[0]&0x0F == 8 && (int(prefix[0])<<8|int(prefix[1]))%31 == 0:
		return zlib.NewReader(r)
	}
	return flate.NewReader(r), nil
}

// gzipMemberReader reads consecutive gzip members and ignores trailing data, as browsers do: some sites append an HTML
// comment.
type gzipMemberReader struct {
	source   *bufio.Reader
	member   gzip.Reader
	inMember bool
}

func (g *gzipMemberReader) Read(p []byte) (int, error) {
	if !g.inMember {
		if next, err := g.source.Peek(len(gzipSignature)); string(next) != gzipSignature {
			return 0, cmp.Or(err, io.EOF)
		}
		if err := g.member.Reset(g.source); err != nil {
			return 0, err
		}
		g.member.Multistream(false)
	}
	n, err := g.member.Read(p)
	g.inMember = !errors.Is(err, io.EOF)
	if !g.inMember {
		return n, nil
	}
	return n, err
}

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (r contextReader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.Reader.Read(p)
}
