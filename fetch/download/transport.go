package download

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
)

// A transfer is stalled when it has waited headerStallSeconds for the header, or bodyStallSeconds for the next
// progressBytes of the body. It is then canceled if another request needs its slot, and otherwise runs to its deadline.
const (
	headerStallSeconds = 10
	bodyStallSeconds   = 5
	progressBytes      = 16 << 10
)

var errStalled = errors.New("stalled while other requests waited for its slot")

// Transport returns a transport that sends requests through g, within the per-host limits.
func (s *Service) Transport(g *guard.Guard) http.RoundTripper {
	return limitedTransport{service: s, guard: g}
}

type limitedTransport struct {
	service *Service
	guard   *guard.Guard
}

func (t limitedTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	slot, cooldownResponse, err := t.service.hostLimiter.admitRequest(req.Context(), t.guard, req)
	if slot == nil {
		return cooldownResponse, err
	}
	resp, err := startTransfer(t.guard, req, slot, t.service.receivePool)
	if err == nil {
		t.service.hostLimiter.recordRetryAfter(req, NewResponse(req.URL, resp))
	}
	return resp, err
}

// transfer is a request in flight, and then its response body. It occupies a host slot until it is closed.
type transfer struct {
	body   io.ReadCloser
	slot   *hostSlot
	ctx    context.Context
	cancel context.CancelCauseFunc

	receivedBytes     atomic.Int64
	waitingForServer  atomic.Bool // false while the transfer is blocked on memory or on its consumer
	secondsUntilStall atomic.Int32
}

func startTransfer(next http.RoundTripper, req *http.Request, slot *hostSlot, pool memoryPool) (*http.Response, error) {
	t := &transfer{slot: slot}
	t.ctx, t.cancel = context.WithCancelCause(req.Context())
	t.waitingForServer.Store(true)
	t.secondsUntilStall.Store(headerStallSeconds)
	go t.watchForStall(req.URL.Host, pool)
	resp, err := next.RoundTrip(req.WithContext(t.ctx))
	if err != nil {
		defer t.releaseResources()
		return nil, t.mapStallError(err)
	}
	t.waitingForServer.Store(false)
	t.secondsUntilStall.Store(bodyStallSeconds)
	t.body = resp.Body
	resp.Body = t
	return resp, nil
}

// watchForStall cancels t once it is stalled and another request waits for its host slot or for pool.
func (t *transfer) watchForStall(host string, pool memoryPool) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-ticker.C:
		}
		if !t.waitingForServer.Load() || t.secondsUntilStall.Add(-1) > 0 {
			continue
		}
		if t.slot.tryPreempt() || t.receivedBytes.Load() > unmeteredBytes && pool.tryPreempt() {
			t.cancel(errcode.Errorf(errcode.Timeout, "%s %w", host, errStalled).
				WithHint("try again later, or fetch fewer of its pages at once"))
		}
	}
}

func (t *transfer) Read(p []byte) (int, error) {
	t.waitingForServer.Store(true)
	n, err := t.body.Read(p)
	t.waitingForServer.Store(false)
	total := t.receivedBytes.Add(int64(n))
	if total%progressBytes < int64(n) {
		t.secondsUntilStall.Store(bodyStallSeconds)
	}
	return n, t.mapStallError(err)
}

func (t *transfer) Close() error {
	defer t.releaseResources()
	return t.body.Close()
}

func (t *transfer) releaseResources() {
	t.cancel(nil)
	t.slot.releaseSlot()
}

// mapStallError replaces err with the stall error if watchForStall canceled t.
func (t *transfer) mapStallError(err error) error {
	if err != nil && errors.Is(context.Cause(t.ctx), errStalled) {
		return context.Cause(t.ctx)
	}
	return err
}
