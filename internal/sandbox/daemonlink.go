package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

const (
	attachTimeout = 30 * time.Second
	// detachTimeout is the timeout for reading the daemon's remaining events.
	detachTimeout    = time.Second
	minReattachDelay = 50 * time.Millisecond
	maxReattachDelay = 5 * time.Second
	maxRefusals      = 100
)

// daemonLink attaches a sandbox to the current daemon. The supervisor keeps every socket open, so the kernel queues
// connections while no daemon is running.
type daemonLink struct {
	options Options
	process *initProcess

	mu            sync.Mutex
	conn          *net.UnixConn
	eventsDone    chan struct{} // closed when conn has no more events
	isDetached    bool
	assignedNames []string
	refusals      []gateway.Refusal
}

// attach passes the sandbox's sockets to the daemon, and starts to read its events.
func (l *daemonLink) attach(ctx context.Context) error {
	dialled, err := socket.Dial(ctx, gateway.SocketPath(l.options.Paths.Socket))
	if err != nil {
		return api.Errorf(api.ConnectFailed, "the daemon does not accept sandboxes: %w", err).
			WithHint("it may be an older version; to restart it, run: webagentd stop")
	}
	conn := dialled.(*net.UnixConn)
	decoder := json.NewDecoder(conn)
	if err := l.sendRequest(conn, decoder); err != nil {
		conn.Close()
		return err
	}
	eventsDone := make(chan struct{})
	l.mu.Lock()
	l.conn = conn
	l.eventsDone = eventsDone
	l.mu.Unlock()
	go func() {
		defer close(eventsDone)
		defer conn.Close()
		l.readEvents(decoder)
	}()
	return nil
}

func (l *daemonLink) sendRequest(conn *net.UnixConn, decoder *json.Decoder) error {
	request := l.options.Request
	request.Token = l.process.proxyToken
	request.WatchedPaths = l.process.watchedPaths
	sockets := socketSet{slices.Clone(l.process.sockets.fds), slices.Clone(l.process.sockets.roles)}
	if events := l.process.pathEvents; events != nil {
		sockets.add(gateway.RolePathEvents, int(events.Fd()))
	}
	request.Roles = sockets.roles
	request.AssignedNames = l.assignedNames
	_ = conn.SetDeadline(time.Now().Add(attachTimeout))
	var event gateway.Event
	err := errors.Join(gateway.SendDescriptors(conn, sockets.fds), json.NewEncoder(conn).Encode(request))
	if err == nil {
		err = decoder.Decode(&event)
	}
	if err != nil {
		return api.Errorf(api.ConnectFailed, "attaching the sandbox to the daemon: %w", err)
	}
	if event.Error != nil {
		return event.Error
	}
	return conn.SetDeadline(time.Time{})
}

func (l *daemonLink) readEvents(decoder *json.Decoder) {
	for {
		var event gateway.Event
		if decoder.Decode(&event) != nil {
			return
		}
		l.mu.Lock()
		if event.AssignedName != "" {
			l.assignedNames = append(l.assignedNames, event.AssignedName)
		}
		if event.Retracted != nil {
			isRetracted := func(refusal gateway.Refusal) bool { return refusal == *event.Retracted }
			l.refusals = slices.DeleteFunc(l.refusals, isRetracted)
		}
		l.mu.Unlock()
		if event.Refusal != nil {
			l.addRefusal(*event.Refusal)
		}
	}
}

func (l *daemonLink) addRefusal(refusal gateway.Refusal) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.refusals) < maxRefusals && !slices.Contains(l.refusals, refusal) {
		l.refusals = append(l.refusals, refusal)
	}
}

// reattachOnExit attaches to a new daemon each time the current one exits. It starts a daemon only when the command
// uses the network, so `webagentd stop` remains in effect until then.
func (l *daemonLink) reattachOnExit(ctx context.Context) {
	for delay := minReattachDelay; ; {
		<-l.eventsDone
		l.waitForTraffic()
		l.mu.Lock()
		isDetached := l.isDetached
		l.mu.Unlock()
		if isDetached {
			return
		}
		// The new daemon would load the replaced config, and the control socket could be the command's own.
		if l.process.checkWatchedPaths() != nil {
			l.options.Warn("terminating the command, because no daemon can be started with the run's original config")
			_ = unix.Kill(l.process.pid, unix.SIGTERM)
			return
		}
		err := l.options.StartDaemon(ctx)
		// Attach even if err reports invalid settings: the daemon then refuses each connection with that reason.
		if l.attach(ctx) == nil {
			delay = minReattachDelay
			continue
		}
		if err != nil && delay == minReattachDelay {
			l.options.Warn("the sandbox has no network until the daemon starts: " + err.Error())
		}
		time.Sleep(delay)
		delay = min(2*delay, maxReattachDelay)
	}
}

// waitForTraffic blocks until a connection or a packet is queued on one of the sandbox's sockets.
func (l *daemonLink) waitForTraffic() {
	inboundRoles := []gateway.SocketRole{
		gateway.RoleProxy, gateway.RoleAPI, gateway.RolePublished, gateway.RoleDNS, gateway.RoleSYNLog,
		gateway.RoleTransparent, // has a connection queued if the daemon exited between the handshake and accept
	}
	var pollFDs []unix.PollFd
	for i, role := range l.process.sockets.roles {
		if slices.Contains(inboundRoles, role) {
			pollFDs = append(pollFDs, unix.PollFd{Fd: int32(l.process.sockets.fds[i]), Events: unix.POLLIN})
		}
	}
	for {
		if _, err := unix.Poll(pollFDs, -1); !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

// detach ends the attachment, and returns the destinations that were refused during the run.
func (l *daemonLink) detach() []gateway.Refusal {
	l.mu.Lock()
	l.isDetached = true
	_ = l.conn.CloseWrite()
	eventsDone := l.eventsDone
	l.mu.Unlock()
	select {
	case <-eventsDone:
	case <-time.After(detachTimeout):
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.refusals)
}
