package ipc

import (
	"cmp"
	"context"
	"net"
	"slices"
	"sync"

	"webagentd/ipc/api"
)

// Each client process has its own queue, so that its backlog does not delay other clients.
const (
	maxRunningPerClient = 32
	maxWaitingPerClient = 128
	// maxAdmitted limits the requests of all clients. At the limit, only a client with no admitted request may add one.
	maxAdmitted = 1024
)

type clientKey struct{}

// clientProcess is one connected process. All fields except slots are guarded by clientRegistry.mu.
type clientProcess struct {
	pid             int
	slots           chan struct{}
	name            string
	connectionCount int
	admittedCount   int
	requestCount    uint64
}

type clientRegistry struct {
	mu            sync.Mutex
	byPID         map[int]*clientProcess
	admittedCount int
}

type peerConn struct {
	net.Conn
	client     *clientProcess
	disconnect func()
}

func (c *peerConn) Close() error {
	c.disconnect()
	return c.Conn.Close()
}

func (registry *clientRegistry) registerConnection(conn net.Conn, pid int) *peerConn {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	c := registry.byPID[pid]
	if c == nil {
		c = &clientProcess{pid: pid, slots: make(chan struct{}, maxRunningPerClient)}
		if registry.byPID == nil {
			registry.byPID = map[int]*clientProcess{}
		}
		registry.byPID[pid] = c
	}
	c.connectionCount++
	return &peerConn{Conn: conn, client: c, disconnect: sync.OnceFunc(func() {
		registry.mu.Lock()
		defer registry.mu.Unlock()
		c.connectionCount--
		if c.connectionCount == 0 {
			delete(registry.byPID, pid)
		}
	})}
}

func (registry *clientRegistry) recordRequest(c *clientProcess, name string) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	c.name = name
	c.requestCount++
}

// acquireSlot waits until c may run one more request. After success, call releaseSlot.
func (registry *clientRegistry) acquireSlot(ctx context.Context, c *clientProcess) error {
	if !registry.admitRequest(c) {
		return api.Errorf(api.Busy, "this client already has too many requests running or waiting").
			WithHint("wait for some to finish, then try again")
	}
	select {
	case c.slots <- struct{}{}:
		return nil // checked first, so that an expired ctx is not reported as a queue timeout
	default:
	}
	select {
	case c.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		registry.finishRequest(c)
		return api.Errorf(api.Timeout, "the request timed out while queued behind this client's other requests").
			WithHint("send at most %d requests concurrently", maxRunningPerClient)
	}
}

func (registry *clientRegistry) releaseSlot(c *clientProcess) {
	<-c.slots
	registry.finishRequest(c)
}

func (registry *clientRegistry) admitRequest(c *clientProcess) bool {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	if c.admittedCount >= maxRunningPerClient+maxWaitingPerClient ||
		registry.admittedCount >= maxAdmitted && c.admittedCount > 0 {
		return false
	}
	c.admittedCount++
	registry.admittedCount++
	return true
}

func (registry *clientRegistry) finishRequest(c *clientProcess) {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	c.admittedCount--
	registry.admittedCount--
}

func (registry *clientRegistry) listStatuses() []api.ClientStatus {
	registry.mu.Lock()
	defer registry.mu.Unlock()
	var statuses []api.ClientStatus
	for _, c := range registry.byPID {
		runningCount := len(c.slots)
		statuses = append(statuses, api.ClientStatus{
			Name:     c.name,
			PID:      c.pid,
			Running:  runningCount,
			Waiting:  c.admittedCount - runningCount,
			Requests: c.requestCount,
		})
	}
	slices.SortFunc(statuses, func(a, b api.ClientStatus) int { return cmp.Compare(a.PID, b.PID) })
	return statuses
}
