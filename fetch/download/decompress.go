package download

import (
	"bytes"
	"context"
	"io"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/httpbody"
)

// typicalCompressionRatio is the initial size of the output buffer divided by the compressed size.
const typicalCompressionRatio = 6

// decompressBody returns r.buffer decompressed, and reserves a slot for the result in r.processMemory.
func (r *bodyReader) decompressBody(ctx context.Context) ([]byte, error) {
	body, size, err := r.measureDecompressed(ctx)
	if err == nil && size > len(body) {
		body, err = r.decodePrefix(ctx, size, size)
	}
	if err == nil || errcode.CodeOf(err) != errcode.Internal {
		return body, err
	}
	return nil, errcode.Errorf(errcode.UnsupportedContent, "%s sent a damaged %s body: %w", r.host, r.codings[0], err).
		WithHint("try again, or try another source")
}

// measureDecompressed returns the decompressed size of r.buffer and a prefix of the output, which is all of it up to
// smallBodyBytes. Larger output is counted and discarded, so a compression bomb is rejected without being stored.
func (r *bodyReader) measureDecompressed(ctx context.Context) (prefix []byte, size int, err error) {
	if err := r.processMemory.growToSize(ctx, smallBodyBytes); err != nil {
		return nil, 0, err
	}
	prefix, err = r.decodePrefix(ctx, min(typicalCompressionRatio*len(r.buffer), smallBodyBytes), smallBodyBytes+1)
	if err != nil || len(prefix) <= smallBodyBytes {
		return prefix, len(prefix), err
	}
	prefix = bytes.Clone(prefix[:r.limits.HeadBytes])
	limit := r.policy.SizeLimit(prefix)
	if err := r.processMemory.Reserve(ctx, limit); err != nil {
		return nil, 0, err
	}
	decoder, err := r.newDecoder(ctx)
	if err != nil {
		return nil, 0, err
	}
	total, err := io.Copy(io.Discard, io.LimitReader(decoder, int64(limit)+1))
	if total > int64(limit) {
		err = r.policy.SizeError(prefix, limit)
	}
	return prefix, int(total), err
}

// decodePrefix returns up to maxBytes of the decompressed body, in a buffer that starts at expectedBytes.
func (r *bodyReader) decodePrefix(ctx context.Context, expectedBytes, maxBytes int) ([]byte, error) {
	decoder, err := r.newDecoder(ctx)
	if err != nil {
		return nil, err
	}
	output := bytes.NewBuffer(make([]byte, 0, expectedBytes+bytes.MinRead))
	_, err = output.ReadFrom(io.LimitReader(decoder, int64(maxBytes)))
	return output.Bytes(), err
}

func (r *bodyReader) newDecoder(ctx context.Context) (io.Reader, error) {
	return httpbody.Decode(ctx, bytes.NewReader(r.buffer), r.codings, int64(r.limits.MaxBytes))
}
