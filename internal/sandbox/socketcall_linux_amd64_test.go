package sandbox

import (
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"
)

// callMemory is one readable page below 4 GiB for the arguments of a system call. An unreadable page follows it.
type callMemory struct {
	page      []byte
	usedBytes int
}

func newCallMemory(t *testing.T) *callMemory {
	pageSize := os.Getpagesize()
	const flags = unix.MAP_PRIVATE | unix.MAP_ANONYMOUS | unix.MAP_32BIT
	pages, err := unix.Mmap(-1, 0, 2*pageSize, unix.PROT_READ|unix.PROT_WRITE, flags)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = unix.Munmap(pages) })
	if err := unix.Mprotect(pages[pageSize:], unix.PROT_NONE); err != nil {
		t.Fatal(err)
	}
	return &callMemory{page: pages[:pageSize]}
}

// writeAt copies data to offset in the page, and returns its pointer.
func (m *callMemory) writeAt(offset int, data []byte) uint64 {
	copy(m.page[offset:], data)
	return uint64(uintptr(unsafe.Pointer(&m.page[offset])))
}

// appendWords writes each of words with wordBytes bytes, and returns the pointer to the first.
func (m *callMemory) appendWords(wordBytes int, words ...uint64) uint64 {
	var data []byte
	for _, word := range words {
		data = append(data, binary.LittleEndian.AppendUint64(nil, word)[:wordBytes]...)
	}
	pointer := m.writeAt(m.usedBytes, data)
	m.usedBytes += len(data)
	return pointer
}

// appendAddress writes a socket address with family and path, and returns its pointer.
func (m *callMemory) appendAddress(family uint16, path string) uint64 {
	pointer := m.writeAt(m.usedBytes, encodeAddress(family, path))
	m.usedBytes += unix.SizeofSockaddrUnix
	return pointer
}

func encodeAddress(family uint16, path string) []byte {
	return append(binary.LittleEndian.AppendUint16(nil, family), path...)
}

// The calls are only decoded, so the test opens no socket.
func TestReadSocketCallDecodesEachABI(t *testing.T) {
	const (
		fd, length      = 7, unix.SizeofSockaddrUnix
		amd64, i386     = unix.AUDIT_ARCH_X86_64, unix.AUDIT_ARCH_I386
		i386Sendmsg     = 370
		i386Sendmmsg    = 345
		x32Sendmsg      = x32SyscallBit | 518
		upperHalfBit    = 1 << 40
		connectSubcall  = 3
		sendtoSubcall   = 11
		sendmsgSubcall  = 16
		sendmmsgSubcall = 20
	)
	memory := newCallMemory(t)
	firstAddress := memory.appendAddress(unix.AF_UNIX, "/first")
	secondAddress := memory.appendAddress(unix.AF_UNIX, "/second")
	abstractAddress := memory.appendAddress(unix.AF_UNIX, "\x00abstract")
	vsockAddress := memory.appendAddress(unix.AF_VSOCK, "")
	headerWords := []uint64{firstAddress, length, 0, 0, 0, 0, 0, 0, secondAddress, length, 0, 0, 0, 0, 0, 0}
	headers32 := memory.appendWords(4, headerWords...)
	headers64 := memory.appendWords(8, headerWords...)
	shortAddress := encodeAddress(unix.AF_UNIX, "/last")
	pageEndAddress := memory.writeAt(len(memory.page)-len(shortAddress), shortAddress)
	buildSocketcallArgs := func(subcall uint64, args ...uint64) [6]uint64 {
		return [6]uint64{subcall, memory.appendWords(4, args...)}
	}

	for _, test := range []struct {
		name                 string
		architecture, number uint32
		args                 [6]uint64
		expectedPaths        []string
		expectedError        error
	}{
		{"sendmmsg", amd64, unix.SYS_SENDMMSG, [6]uint64{fd, headers64, 2}, []string{"/first", "/second"}, nil},
		{"x32 sendmsg", amd64, x32Sendmsg, [6]uint64{fd, headers32}, []string{"/first"}, nil},
		{"i386 sendmsg", i386, i386Sendmsg, [6]uint64{fd, headers32 | upperHalfBit}, []string{"/first"}, nil},
		{"i386 sendmmsg", i386, i386Sendmmsg, [6]uint64{fd, headers32, 2}, []string{"/first", "/second"}, nil},
		{
			"socketcall sendto", i386, i386Socketcall,
			buildSocketcallArgs(sendtoSubcall, fd, 0, 0, 0, secondAddress, length), []string{"/second"}, nil,
		},
		{
			"socketcall sendmsg", i386, i386Socketcall,
			buildSocketcallArgs(sendmsgSubcall, fd, headers32, 0), []string{"/first"}, nil,
		},
		{
			"socketcall sendmmsg", i386, i386Socketcall,
			buildSocketcallArgs(sendmmsgSubcall, fd, headers32, 2), []string{"/first", "/second"}, nil,
		},
		{
			"AF_VSOCK address", i386, i386Socketcall,
			buildSocketcallArgs(connectSubcall, fd, vsockAddress, unix.SizeofSockaddrVM), nil, unix.EPERM,
		},
		{"abstract address", amd64, unix.SYS_CONNECT, [6]uint64{fd, abstractAddress, length}, nil, nil},
		{
			"address that ends with its page", amd64, unix.SYS_CONNECT,
			[6]uint64{fd, pageEndAddress, uint64(len(shortAddress))}, []string{"/last"}, nil,
		},
		{"partly readable address", amd64, unix.SYS_CONNECT, [6]uint64{fd, pageEndAddress, length}, nil, unix.EFAULT},
		{"partly readable header", amd64, unix.SYS_SENDMSG, [6]uint64{fd, pageEndAddress}, nil, unix.EFAULT},
	} {
		notification := seccompNotification{
			threadID: uint32(os.Getpid()), architecture: test.architecture, number: test.number, args: test.args,
		}
		call, err := notification.readSocketCall()
		if !errors.Is(err, test.expectedError) || !slices.Equal(call.paths, test.expectedPaths) {
			t.Errorf("%s: got %q and %v, expected %q and %v", test.name, call.paths, err, test.expectedPaths, test.expectedError)
		}
		if err == nil && call.fd != fd {
			t.Errorf("%s: fd is %d, expected %d", test.name, call.fd, fd)
		}
	}
}
