package guard

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const (
	chunkBytes     = 512 << 10
	minSpliceBytes = 32 << 10 // for a smaller chunk, read and write cost less CPU than splice
)

// copier copies bytes between two non-blocking sockets. It retains no data between calls of copyChunk.
type copier struct {
	buffer  []byte
	pipe    [2]int
	hasPipe bool

	// The arguments and results of the current system call are fields, because a closure per call would allocate.
	operation   syscallOperation
	byteCount   int
	err         error
	syscallFunc func(fd uintptr)
}

// syscallOperation selects the system call that transfers bytes between a socket and the copier.
type syscallOperation int

const (
	opReadToBuffer syscallOperation = iota
	opWriteFromBuffer
	opSpliceToPipe
	opSpliceFromPipe
)

func newCopier() *copier {
	c := &copier{buffer: make([]byte, chunkBytes)}
	c.syscallFunc = c.runSyscall
	c.hasPipe = unix.Pipe2(c.pipe[:], unix.O_CLOEXEC|unix.O_NONBLOCK) == nil
	if c.hasPipe {
		_, _ = unix.FcntlInt(uintptr(c.pipe[0]), unix.F_SETPIPE_SZ, chunkBytes) // on failure, the pipe has the default capacity
	}
	return c
}

func (c *copier) close() {
	if c.hasPipe {
		unix.Close(c.pipe[0])
		unix.Close(c.pipe[1])
	}
}

// copyChunk reads n bytes from the socket from and writes them to the socket to, through the pipe if useSplice is set.
// n is 0 at EOF or on an error. unsent contains the bytes that were not written, and is valid until the next call.
func (c *copier) copyChunk(to, from syscall.RawConn, useSplice bool) (n int, unsent []byte, err error) {
	readOp := opReadToBuffer
	writeOp := opWriteFromBuffer
	if useSplice && c.hasPipe {
		readOp = opSpliceToPipe
		writeOp = opSpliceFromPipe
	}
	n, err = c.transferBytes(from, readOp, chunkBytes)
	if n == 0 {
		return 0, nil, err
	}
	sentBytes, _ := c.transferBytes(to, writeOp, n)
	unsent = c.buffer[sentBytes:n]
	if readOp == opReadToBuffer || len(unsent) == 0 {
		return n, unsent, nil
	}
	if drainedBytes, _ := unix.Read(c.pipe[0], unsent); drainedBytes != len(unsent) {
		c.close() // bytes remaining in the pipe must not be written to another tunnel
		c.hasPipe = false
		return 0, nil, unix.EIO
	}
	return n, unsent, nil
}

// transferBytes runs op on socket for at most n bytes. The socket cannot be closed during the call.
func (c *copier) transferBytes(socket syscall.RawConn, op syscallOperation, n int) (int, error) {
	c.operation = op
	c.byteCount = n
	if closedErr := socket.Control(c.syscallFunc); closedErr != nil {
		return 0, closedErr
	}
	return c.byteCount, c.err
}

func (c *copier) runSyscall(fd uintptr) {
	switch c.operation {
	case opReadToBuffer:
		c.byteCount, c.err = rawReadWrite(unix.SYS_READ, fd, c.buffer[:c.byteCount])
	case opWriteFromBuffer:
		c.byteCount, c.err = rawReadWrite(unix.SYS_WRITE, fd, c.buffer[:c.byteCount])
	case opSpliceToPipe:
		c.byteCount, c.err = rawSplice(uintptr(c.pipe[1]), fd, c.byteCount)
	case opSpliceFromPipe:
		c.byteCount, c.err = rawSplice(fd, uintptr(c.pipe[0]), c.byteCount)
	}
}

// rawSplice, rawReadWrite and rawEpollWait never block, so they use RawSyscall. Syscall would wake the runtime's sysmon
// thread, which adds 20% to the CPU cost of a download.

func rawSplice(to, from uintptr, n int) (int, error) {
	return convertSyscallResult(unix.RawSyscall6(unix.SYS_SPLICE, from, 0, to, 0, uintptr(n), unix.SPLICE_F_NONBLOCK))
}

func rawReadWrite(trap, fd uintptr, p []byte) (int, error) {
	return convertSyscallResult(unix.RawSyscall(trap, fd, uintptr(unsafe.Pointer(&p[0])), uintptr(len(p))))
}

func rawEpollWait(epoll int, events []unix.EpollEvent) (int, error) {
	buffer := unsafe.Pointer(&events[0])
	return convertSyscallResult(
		unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(epoll), uintptr(buffer), uintptr(len(events)), 0, 0, 0),
	)
}

func convertSyscallResult(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}
