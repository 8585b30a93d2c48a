package download

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
)

const testMaxBytes = 8 << 20

// fixedLimitPolicy accepts any body up to testMaxBytes.
type fixedLimitPolicy struct{}

func (fixedLimitPolicy) CheckHead([]byte, int64) error { return nil }
func (fixedLimitPolicy) SizeLimit([]byte) int          { return testMaxBytes }
func (fixedLimitPolicy) SizeError([]byte, int) error   { return errors.New("too large") }

// slowServer responds after headerDelay, sends initialBytes, and then sends bytesPerSecond for 20 seconds.
type slowServer struct {
	headerDelay                  time.Duration
	initialBytes, bytesPerSecond int
}

func (s slowServer) RoundTrip(req *http.Request) (*http.Response, error) {
	select {
	case <-time.After(s.headerDelay):
	case <-req.Context().Done():
		return nil, req.Context().Err()
	}
	body, w := io.Pipe()
	context.AfterFunc(req.Context(), func() { w.CloseWithError(req.Context().Err()) })
	go func() {
		_, err := io.WriteString(w, strings.Repeat("a", s.initialBytes))
		for i := 0; i < 20 && err == nil; i++ {
			time.Sleep(time.Second)
			_, err = io.WriteString(w, strings.Repeat("a", s.bytesPerSecond))
		}
		w.Close()
	}()
	return &http.Response{StatusCode: http.StatusOK, ContentLength: -1, Body: body}, nil
}

func downloadFromServer(t *testing.T, server slowServer, service *Service, host string) error {
	slot, err := service.hostLimiter.acquireSlot(t.Context(), host)
	testkit.RequireNoError(t, err)
	req := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+host, nil)
	resp, err := startTransfer(server, req, slot, service.receivePool)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	return service.ReadBody(t.Context(), host, resp, fixedLimitPolicy{}, func([]byte, *Reservation) error { return nil })
}

func TestStalledTransferIsPreemptedOnlyByWaiter(t *testing.T) {
	t.Parallel()
	largeBodyServer := slowServer{initialBytes: 2 * unmeteredBytes}
	lowRateServer := slowServer{bytesPerSecond: 100}
	highRateServer := slowServer{headerDelay: 8 * time.Second, bytesPerSecond: progressBytes / 2}
	for name, c := range map[string]struct {
		holderServer      slowServer
		holderCount       int
		waiterHost        string
		expectedPreempted int
	}{
		"no header":                   {slowServer{headerDelay: time.Minute}, maxRequestsPerHost, "busy", 1},
		"slow body":                   {lowRateServer, maxRequestsPerHost, "busy", 1},
		"stalled in a size class":     {largeBodyServer, 1, "other", 1},
		"slow body, waiter elsewhere": {lowRateServer, maxRequestsPerHost, "other", 0},
		"slow body, free slot":        {lowRateServer, maxRequestsPerHost - 1, "busy", 0},
		"above the minimum rate":      {highRateServer, maxRequestsPerHost, "busy", 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			service := New(Limits{HeadBytes: 4096, MaxBytes: testMaxBytes})
			service.receivePool = memoryPool{newSizeClass(testMaxBytes, 1)}
			failures := make(chan error, c.holderCount)
			var holders sync.WaitGroup
			for range c.holderCount {
				holders.Go(func() {
					if err := downloadFromServer(t, c.holderServer, service, "busy"); err != nil {
						failures <- err
					}
				})
			}
			synctest.Wait()
			testkit.RequireNoError(t, downloadFromServer(t, largeBodyServer, service, c.waiterHost))
			holders.Wait()
			close(failures)
			if len(failures) != c.expectedPreempted {
				t.Errorf("%s: %d transfers were preempted, expected %d", name, len(failures), c.expectedPreempted)
			}
			for err := range failures {
				if errcode.CodeOf(err) != errcode.Timeout || !errors.Is(err, errStalled) {
					t.Errorf("%s: got %v, expected a stall timeout", name, err)
				}
			}
		})
	}
}
