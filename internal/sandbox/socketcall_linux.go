package sandbox

import (
	"bytes"
	"encoding/binary"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// auditArchitecture64Bit is set in the audit architecture of a 64-bit ABI.
	auditArchitecture64Bit = 0x80000000
	// messageHeaderWords is the size of struct msghdr, which starts with a socket address's pointer and length.
	// struct mmsghdr has one more word.
	messageHeaderWords = 7
	// maxMessageCount is UIO_MAXIOV, the number of messages that one sendmmsg call can send.
	maxMessageCount = 1024
)

// socketCall is a decoded system call that takes socket addresses.
type socketCall struct {
	kind socketCallKind
	fd   int
	// paths contains the addresses that are pathname Unix sockets. The network namespace isolates the others.
	paths []string
}

// addressArgument is the location of a socket address in the memory of the calling process.
type addressArgument struct {
	pointer uint64
	length  uint32
}

// readSocketCall decodes the system call of n.
func (n *seccompNotification) readSocketCall() (socketCall, error) {
	kind, args, err := n.readArguments()
	if err != nil {
		return socketCall{}, err
	}
	addresses, err := n.locateAddresses(kind, args)
	if err != nil {
		return socketCall{}, err
	}
	call := socketCall{kind: kind, fd: int(int32(args[0]))}
	for _, address := range addresses {
		path, err := n.readSocketPath(address)
		if err != nil {
			return socketCall{}, err
		}
		if path != "" {
			call.paths = append(call.paths, path)
		}
	}
	return call, nil
}

// readArguments returns the kind and the arguments of the system call of n. The arguments of socketcall(2) are read
// from the memory of the calling process.
func (n *seccompNotification) readArguments() (kind socketCallKind, args []uint64, err error) {
	args = slices.Clone(n.args[:])
	if n.architecture&auditArchitecture64Bit == 0 {
		for i := range args {
			args[i] &= math.MaxUint32 // the kernel ignores the upper half of the register
		}
	}
	if n.architecture != unix.AUDIT_ARCH_I386 || n.number != i386Socketcall {
		return syscallTables[runtime.GOARCH][n.architecture].socketCalls[n.number&^x32SyscallBit], args, nil
	}
	kind = socketcallTable[uint32(args[0])]
	argumentCount := 3
	if kind == callSendto {
		argumentCount = 6
	}
	args, err = n.readWords(args[1], argumentCount)
	return kind, args, err
}

// locateAddresses returns the socket addresses in args, the arguments of a call of kind.
func (n *seccompNotification) locateAddresses(kind socketCallKind, args []uint64) ([]addressArgument, error) {
	var wordCount int
	switch kind {
	case callBind, callConnect:
		return []addressArgument{{args[1], uint32(args[2])}}, nil
	case callSendto:
		return []addressArgument{{args[4], uint32(args[5])}}, nil
	case callSendmsg:
		wordCount = messageHeaderWords
	case callSendmmsg:
		wordCount = int(min(uint32(args[2]), maxMessageCount)) * (messageHeaderWords + 1)
	}
	words, err := n.readWords(args[1], wordCount)
	var addresses []addressArgument
	for header := range slices.Chunk(words, messageHeaderWords+1) {
		addresses = append(addresses, addressArgument{header[0], uint32(header[1])})
	}
	return addresses, err
}

// readWords returns wordCount pointer-sized values from the address pointer in the calling process of n.
func (n *seccompNotification) readWords(pointer uint64, wordCount int) (words []uint64, err error) {
	wordBytes := 8
	if n.architecture&auditArchitecture64Bit == 0 || n.number&x32SyscallBit != 0 {
		wordBytes = 4
	}
	buffer := make([]byte, wordCount*wordBytes)
	err = n.readMemory(pointer, buffer)
	for encodedWord := range slices.Chunk(buffer, wordBytes) {
		var paddedWord [8]byte
		copy(paddedWord[:], encodedWord)
		words = append(words, binary.LittleEndian.Uint64(paddedWord[:]))
	}
	return words, err
}

// readSocketPath returns the path in the socket address at argument, or "" if it has none. It returns EPERM for an
// AF_VSOCK address, because the seccomp filter cannot read the family of a socket that socketcall(2) creates.
func (n *seccompNotification) readSocketPath(argument addressArgument) (string, error) {
	const pathOffset = 2
	if argument.pointer == 0 || argument.length <= pathOffset {
		return "", nil
	}
	address := make([]byte, min(argument.length, unix.SizeofSockaddrUnix))
	if err := n.readMemory(argument.pointer, address); err != nil {
		return "", err
	}
	switch binary.NativeEndian.Uint16(address) {
	case unix.AF_UNIX:
		path, _, _ := bytes.Cut(address[pathOffset:], []byte{0})
		return string(path), nil
	case unix.AF_VSOCK:
		return "", unix.EPERM
	}
	return "", nil
}
