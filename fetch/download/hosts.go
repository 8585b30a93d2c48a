package download

import (
	"context"
	"math"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/backend"
)

// maxRequestsPerHost is the number of concurrent requests that all clients together send to one host, as in browsers.
const maxRequestsPerHost = 6

// hostLimiter enforces maxRequestsPerHost and each host's Retry-After. The zero value is ready to use.
type hostLimiter struct {
	mu        sync.Mutex
	queues    map[string]*hostQueue
	cooldowns backend.Tracker[backend.Health]
}

type hostQueue struct {
	*semaphore
	refCount int // the number of requests that own or wait for a slot
}

// hostSlot is one request's slot in a hostQueue.
type hostSlot struct {
	tryPreempt  func() bool
	releaseSlot func() // releaseSlot is idempotent
}

// acquireSlot waits for a slot at host.
func (h *hostLimiter) acquireSlot(ctx context.Context, host string) (*hostSlot, error) {
	queue := h.retainQueue(host)
	if err := queue.acquire(ctx); err != nil {
		h.releaseQueue(host)
		return nil, err
	}
	release := sync.OnceFunc(func() {
		queue.release()
		h.releaseQueue(host)
	})
	return &hostSlot{tryPreempt: queue.tryPreempt, releaseSlot: release}, nil
}

func (h *hostLimiter) retainQueue(host string) *hostQueue {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.queues == nil {
		h.queues = map[string]*hostQueue{}
	}
	if h.queues[host] == nil {
		h.queues[host] = &hostQueue{semaphore: newSemaphore(maxRequestsPerHost)}
	}
	h.queues[host].refCount++
	return h.queues[host]
}

func (h *hostLimiter) releaseQueue(host string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.queues[host].refCount--
	if h.queues[host].refCount == 0 {
		delete(h.queues, host)
	}
}

// getCooldownKeys returns the keys of the cooldowns that apply to req: for its host, for its credential at that host,
// and for that credential and the first path segment. GitHub, for example, limits /search separately from /repos.
func getCooldownKeys(req *http.Request) (hostKey, credentialKey, resourceKey []string) {
	host := req.URL.Host
	credential := req.Header.Get("Authorization") + "\n" + req.Header.Get("X-Api-Key")
	resource, _, _ := strings.Cut(strings.TrimPrefix(req.URL.Path, "/"), "/")
	return []string{host}, []string{host, credential}, []string{host, credential, resource}
}

// recordRetryAfter starts a cooldown if resp, the response to req, has a RetryDelay.
func (h *hostLimiter) recordRetryAfter(req *http.Request, resp Response) {
	delay := resp.RetryDelay()
	if delay <= 0 {
		return
	}
	key, credentialKey, resourceKey := getCooldownKeys(req)
	if resp.Status == http.StatusTooManyRequests {
		key = credentialKey
		if resp.Header.Get("X-RateLimit-Resource") != "" {
			key = resourceKey
		}
	}
	h.cooldowns.GetOrCreate(key...).Pause(backend.NewStatusFailure(resp.Status, resp.Header), delay)
}

// getCooldownResponse returns a synthetic response with the status that started a cooldown for req and the remaining
// Retry-After. It returns nil if no cooldown applies.
func (h *hostLimiter) getCooldownResponse(req *http.Request) *http.Response {
	hostKey, credentialKey, resourceKey := getCooldownKeys(req)
	for _, key := range [][]string{hostKey, credentialKey, resourceKey} {
		if cooldown := h.cooldowns.Find(key...).Cooldown(); cooldown != nil {
			seconds := int(math.Ceil(time.Until(cooldown.Until).Seconds()))
			header := http.Header{"Retry-After": {strconv.Itoa(seconds)}}
			return &http.Response{StatusCode: cooldown.Cause.Status, Header: header, Body: http.NoBody, Request: req}
		}
	}
	return nil
}

// admitRequest waits for a slot at req's host. During a cooldown it returns a synthetic response and no slot.
func (h *hostLimiter) admitRequest(
	ctx context.Context, g *guard.Guard, req *http.Request,
) (*hostSlot, *http.Response, error) {
	slot, err := h.acquireSlot(ctx, req.URL.Host)
	if err != nil {
		return nil, nil, err
	}
	cooldownResponse := h.getCooldownResponse(req)
	if cooldownResponse == nil {
		return slot, nil, nil
	}
	slot.releaseSlot()
	// Another project may have started the cooldown, so a host that g refuses must return only the refusal.
	if err := g.CheckURL(ctx, req.URL); err != nil {
		return nil, nil, err
	}
	return nil, cooldownResponse, nil
}

// ClearOutage ends the cooldown that a 503 started, if g allow-lists u's host: the user may have restarted that server.
// It does not end a rate limit, and is a no-op if ctx has background priority.
func (s *Service) ClearOutage(ctx context.Context, g *guard.Guard, u *url.URL) {
	hostKey, _, _ := getCooldownKeys(&http.Request{URL: u})
	if health := s.hostLimiter.cooldowns.Find(hostKey...); health.Cooldown() != nil && !isBackground(ctx) &&
		g.IsAllowListed(ctx, u) {
		health.Reset()
	}
}

// RunWithHostSlot calls send within the limits of u's host. send makes a request outside this package, such as in the
// browser.
func (s *Service) RunWithHostSlot(ctx context.Context, g *guard.Guard, u *url.URL, send func() (Response, error)) error {
	slot, cooldownResponse, err := s.hostLimiter.admitRequest(ctx, g, &http.Request{URL: u}) //nolint:bodyclose // it has no body
	if err != nil {
		return err
	}
	if cooldownResponse != nil {
		return NewResponse(u, cooldownResponse).StatusError()
	}
	defer slot.releaseSlot()
	resp, err := send()
	if err == nil {
		s.hostLimiter.recordRetryAfter(&http.Request{URL: resp.URL}, resp)
	}
	return err
}
