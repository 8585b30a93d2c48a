package guard

import (
	"bytes"
	"cmp"
	"errors"
	"net"
	"os"
	"runtime"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	yieldInterval  = 16 // the number of consecutive epoll calls before the loop yields the processor
	maxEpollEvents = 128
)

// relayLoop copies the data of all TCP-to-TCP tunnels with one goroutine and one copier, so that an idle tunnel needs
// no stack, buffer or pipe. The zero value is ready to use.
type relayLoop struct {
	loopGroup sync.WaitGroup

	mu         sync.Mutex
	epoll      *os.File // nil until the first tunnel
	epollFD    int
	directions map[int32]*relayDirection
	lastID     int32
}

// loopRegistration is the entry of a relayDirection in the relayLoop. Epoll events contain id rather than the file
// descriptor, which can be reused.
type loopRegistration struct {
	loop                *relayLoop
	id                  int32
	source, destination syscall.RawConn
	useSplice           bool // set if the previous chunk had at least minSpliceBytes
}

// register adds d to the loop. It returns false if an end of d is not a TCP connection, or if an epoll call fails.
func (l *relayLoop) register(d *relayDirection) bool {
	source, isSourceTCP := d.source.(*net.TCPConn)
	destination, isDestinationTCP := d.destination.(*net.TCPConn)
	l.mu.Lock()
	defer l.mu.Unlock()
	if !isSourceTCP || !isDestinationTCP || l.epoll == nil && l.start() != nil {
		return false
	}
	for l.lastID++; l.directions[l.lastID] != nil; { // after lastID overflows, skip the IDs in use
		l.lastID++
	}
	w := &d.registration
	w.loop = l
	w.id = l.lastID
	w.source, _ = source.SyscallConn() // fails only for a nil connection
	w.destination, _ = destination.SyscallConn()
	if w.controlEpoll(unix.EPOLL_CTL_ADD) != nil {
		return false
	}
	l.directions[w.id] = d
	return true
}

func (l *relayLoop) start() (err error) {
	if l.epollFD, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	// A non-blocking descriptor is registered with the runtime's poller, so a Read blocks no thread and returns on
	// Close.
	_ = unix.SetNonblock(l.epollFD, true)
	l.epoll = os.NewFile(uintptr(l.epollFD), "epoll")
	l.directions = map[int32]*relayDirection{}
	raw, _ := l.epoll.SyscallConn()
	l.loopGroup.Go(func() { l.runEventLoop(raw) })
	return nil
}

func (l *relayLoop) runEventLoop(epoll syscall.RawConn) {
	events := make([]unix.EpollEvent, maxEpollEvents)
	c := newCopier()
	defer c.close()
	var readyCount, pollCount int
	pollEvents := func(fd uintptr) bool {
		var pollErr error
		readyCount, pollErr = rawEpollWait(int(fd), events)
		if readyCount == 0 && pollErr == nil {
			pollCount = 0
			return false
		}
		return true
	}
	for epoll.Read(pollEvents) == nil {
		pollCount++
		if pollCount%yieldInterval == 0 {
			runtime.Gosched() // raw system calls are not preemption points
		}
		for _, event := range events[:readyCount] {
			l.mu.Lock()
			d := l.directions[event.Fd]
			l.mu.Unlock()
			if d != nil {
				d.relayChunk(c)
			}
		}
	}
}

// close stops the loop. Every tunnel must be closed first.
func (l *relayLoop) close() {
	l.mu.Lock()
	epoll := l.epoll
	l.mu.Unlock()
	if epoll != nil {
		epoll.Close()
		l.loopGroup.Wait()
	}
}

// relayChunk copies at most one chunk with c, for fairness between tunnels. It never blocks.
func (d *relayDirection) relayChunk(c *copier) {
	w := &d.registration
	n, unsent, err := c.copyChunk(w.destination, w.source, w.useSplice)
	if errors.Is(err, unix.EAGAIN) {
		return
	}
	if n == 0 {
		if !d.finish(err) {
			_ = w.controlEpoll(unix.EPOLL_CTL_DEL)
		}
		return
	}
	w.useSplice = n >= minSpliceBytes
	d.tunnel.resetHalfClosedTimer()
	if len(unsent) > 0 {
		_ = w.controlEpoll(unix.EPOLL_CTL_DEL)
		go d.flushUnsent(bytes.Clone(unsent))
	}
}

// flushUnsent blocks until unsent is written to d.destination, then resumes polling d.source.
func (d *relayDirection) flushUnsent(unsent []byte) {
	_, err := d.destination.Write(unsent)
	if err == nil {
		err = d.registration.controlEpoll(unix.EPOLL_CTL_ADD)
	}
	if err != nil {
		d.finish(err)
	}
}

func (w *loopRegistration) controlEpoll(operation int) error {
	var err error
	closedErr := w.source.Control(func(fd uintptr) {
		err = unix.EpollCtl(w.loop.epollFD, operation, int(fd), &unix.EpollEvent{Events: unix.EPOLLIN, Fd: w.id})
	})
	return cmp.Or(closedErr, err)
}

// unregister removes the direction from the loop. Closing its connection removes it from epoll.
func (w *loopRegistration) unregister() {
	if w.loop != nil {
		w.loop.mu.Lock()
		defer w.loop.mu.Unlock()
		delete(w.loop.directions, w.id)
	}
}
