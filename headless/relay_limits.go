package headless

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"golang.org/x/sync/semaphore"
)

// These constants limit the relay's memory. Fetch.fulfillRequest requires the complete body in base64, so sending it
// allocates about four times its size.
const (
	maxRelayedBytes = 16 << 20
	// maxUnmeteredBodyBytes is the largest response body that is read without a slot in largeBodySlots.
	maxUnmeteredBodyBytes = 128 << 10
	maxLargeBodies        = 2
	largeBodyTimeout      = 30 * time.Second
	maxRelayedPerTab      = 32
	maxPendingUploadBytes = 32 << 20
)

// largeBodySlots and pendingUploadBytes are shared by all tabs, because they limit the daemon's total memory.
var (
	largeBodySlots     = semaphore.NewWeighted(maxLargeBodies)
	pendingUploadBytes = semaphore.NewWeighted(maxPendingUploadBytes)
)

// readRelayedBody reads body and passes its bytes to consume. A body of more than maxUnmeteredBodyBytes acquires one of
// largeBodySlots until consume returns, and must be read within largeBodyTimeout after that acquisition.
func readRelayedBody(ctx context.Context, body io.ReadCloser, consume func([]byte) error) error {
	var buffer bytes.Buffer
	if _, err := buffer.ReadFrom(io.LimitReader(body, maxUnmeteredBodyBytes+1)); err != nil {
		return err
	}
	if buffer.Len() <= maxUnmeteredBodyBytes {
		return consume(buffer.Bytes())
	}
	if err := largeBodySlots.Acquire(ctx, 1); err != nil {
		return err
	}
	defer largeBodySlots.Release(1)
	timer := time.AfterFunc(largeBodyTimeout, func() { body.Close() })
	defer timer.Stop()
	if _, err := buffer.ReadFrom(io.LimitReader(body, int64(maxRelayedBytes+1-buffer.Len()))); err != nil {
		return err
	}
	if buffer.Len() > maxRelayedBytes {
		return fmt.Errorf("the response body is larger than %d MB", maxRelayedBytes>>20)
	}
	return consume(buffer.Bytes())
}
