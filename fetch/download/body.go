package download

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/httpbody"
	"webagentd/internal/base/textutil"
	"webagentd/upstream"
)

const (
	// earlyCheckBytes is the Content-Length from which BodyPolicy.CheckHead may reject a body before it is received.
	earlyCheckBytes = 1 << 20
	// firstBombCheckDelay is the delay before an incomplete compressed body is first checked for a decompression bomb.
	firstBombCheckDelay = 250 * time.Millisecond
	minBufferBytes      = 128 << 10
	bufferGrowthFactor  = 4
)

// BodyPolicy determines from head, the first bytes of a body, whether and up to what size the body is read.
type BodyPolicy interface {
	// CheckHead returns an error if a body of totalBytes that starts with head cannot be converted.
	CheckHead(head []byte, totalBytes int64) error
	// SizeLimit returns the maximum size of a body that starts with head.
	SizeLimit(head []byte) int
	// SizeError returns the too_large error for a body that exceeds limit.
	SizeError(head []byte, limit int) error
}

// ReadBody reads and decompresses the body of resp, which host sent, and passes it to process. The body counts against
// the shared memory limits until process returns; process may enlarge reservation. Decompression starts only when the
// body is complete, so that a slow server cannot keep a decoder's buffers allocated.
func (s *Service) ReadBody(
	ctx context.Context, host string, resp *http.Response, policy BodyPolicy,
	process func(body []byte, reservation *Reservation) error,
) error {
	r := &bodyReader{
		host:          host,
		limits:        s.limits,
		policy:        policy,
		codings:       httpbody.ParseCodings(resp.Header),
		receiveMemory: Reservation{pool: s.receivePool},
		processMemory: Reservation{pool: s.processPool},
	}
	defer r.receiveMemory.Release()
	defer r.processMemory.Release()
	if err := r.receiveBody(ctx, resp); err != nil {
		return err
	}
	resp.Body.Close() // releases the host slot before processing
	release, err := s.acquireBackgroundSlot(ctx)
	if err != nil {
		return err
	}
	defer release()
	if len(r.codings) > 0 {
		if r.buffer, err = r.decompressBody(ctx); err != nil {
			return err
		}
	}
	err = process(r.buffer, &r.processMemory)
	collectAfterLargeBody(ctx, len(r.buffer))
	return err
}

// bodyReader is the state of one ReadBody call.
type bodyReader struct {
	host          string
	limits        Limits
	policy        BodyPolicy
	codings       []string
	buffer        []byte // the bytes as received, until they are decompressed
	receiveMemory Reservation
	processMemory Reservation
}

func (r *bodyReader) receiveBody(ctx context.Context, resp *http.Response) error {
	start := time.Now()
	nextBombCheck := firstBombCheckDelay
	for {
		if len(r.buffer) == cap(r.buffer) {
			if err := r.growBuffer(ctx, resp.ContentLength); err != nil {
				return err
			}
		}
		n, err := resp.Body.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer = r.buffer[:len(r.buffer)+n]
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return r.wrapReadError(err)
		}
		// An infinite compression bomb exceeds the limit in decompressed size long before it does in received size.
		if elapsed := time.Since(start); len(r.codings) > 0 && elapsed > nextBombCheck {
			nextBombCheck = 2 * elapsed
			_, _, err := r.measureDecompressed(ctx)
			r.processMemory.Release()
			if errcode.CodeOf(err) == errcode.TooLarge {
				return err
			}
		}
	}
}

// growBuffer enlarges r.buffer, unless r.policy rejects the body. contentLength is -1 if it is unknown.
func (r *bodyReader) growBuffer(ctx context.Context, contentLength int64) error {
	if len(r.buffer) == 0 {
		r.buffer = make([]byte, 0, r.limits.HeadBytes)
		return nil
	}
	if len(r.buffer) == r.limits.HeadBytes && len(r.codings) == 0 && contentLength >= earlyCheckBytes {
		if err := r.policy.CheckHead(r.buffer, contentLength); err != nil {
			return err
		}
	}
	limit := r.policy.SizeLimit(r.buffer)
	if contentLength > int64(limit) || len(r.buffer) > limit {
		return r.policy.SizeError(r.buffer, limit)
	}
	size := min(max(bufferGrowthFactor*(len(r.buffer)-1), minBufferBytes), limit)
	if contentLength >= int64(len(r.buffer)) {
		size = int(contentLength)
	}
	if len(r.buffer) <= unmeteredBytes {
		size = min(size, unmeteredBytes)
	} else if err := r.receiveMemory.growToSize(ctx, size); err != nil {
		return err
	}
	// With one extra byte, the next read can detect EOF or a body that exceeds limit.
	r.buffer = append(make([]byte, 0, size+1), r.buffer...)
	return nil
}

func (r *bodyReader) wrapReadError(err error) error {
	if classified := upstream.ExplainError(r.host, err); classified.Code != errcode.ConnectFailed {
		return classified
	}
	received := textutil.FormatByteSize(int64(len(r.buffer)))
	return errcode.Errorf(errcode.ConnectFailed, "the connection to %s was lost after %s of the page", r.host, received).
		WithHint("try again")
}
