package sandbox

import (
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. An argument's offset is that of its low 32 bits on a little-endian processor.
const (
	seccompNumberOffset         = 0
	seccompArchitectureOffset   = 4
	seccompFirstArgumentOffset  = 16
	seccompSecondArgumentOffset = 24
	seccompSixthArgumentOffset  = 56

	x32SyscallBit = 0x40000000
)

// System call numbers that are not in syscallTable.
const (
	ioURingSetup   = 425 // the same in every ABI
	i386Socketcall = 102
)

// socketCallKind identifies a system call that takes a socket address, in any ABI.
type socketCallKind int

const (
	callBind socketCallKind = iota
	callConnect
	callSendto
	callSendmsg
	callSendmmsg
)

// socketCallTable maps call numbers to their kinds.
type socketCallTable map[uint32]socketCallKind

// socketcallTable is indexed by the first argument of i386Socketcall.
var socketcallTable = socketCallTable{2: callBind, 3: callConnect, 11: callSendto, 16: callSendmsg, 20: callSendmmsg}

// syscallTable contains the system call numbers of one ABI.
type syscallTable struct {
	socketNumber uint32
	ioctlNumbers []uint32
	socketCalls  socketCallTable
}

// syscallTables lists the ABIs that a kernel can run, by GOARCH and audit architecture. x32 uses the amd64 table, in
// which the numbers from 512 are its own.
var syscallTables = map[string]map[uint32]syscallTable{
	"amd64": {
		unix.AUDIT_ARCH_X86_64: {41, []uint32{16, 514}, socketCallTable{
			49: callBind, 42: callConnect, 44: callSendto, 46: callSendmsg, 307: callSendmmsg,
			518: callSendmsg, 538: callSendmmsg,
		}},
		unix.AUDIT_ARCH_I386: {359, []uint32{54}, socketCallTable{
			361: callBind, 362: callConnect, 369: callSendto, 370: callSendmsg, 345: callSendmmsg,
		}},
	},
	"arm64": {
		unix.AUDIT_ARCH_AARCH64: {198, []uint32{29}, socketCallTable{
			200: callBind, 203: callConnect, 206: callSendto, 211: callSendmsg, 269: callSendmmsg,
		}},
		unix.AUDIT_ARCH_ARM: {281, []uint32{54}, socketCallTable{
			282: callBind, 283: callConnect, 290: callSendto, 296: callSendmsg, 374: callSendmmsg,
		}},
	},
}

// installSeccompFilter denies two operations that namespaces do not isolate: AF_VSOCK sockets, which connect to a
// virtual machine's host, and TIOCSTI, which injects input into the user's terminal. It also disables io_uring, whose
// operations bypass seccomp. It applies to the calling thread and its children.
func installSeccompFilter() error {
	const deny = unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)
	var rules []seccompRule
	for architecture, table := range syscallTables[runtime.GOARCH] {
		rules = append(rules,
			seccompRule{architecture, table.socketNumber, seccompFirstArgumentOffset, unix.AF_VSOCK, deny},
			seccompRule{architecture: architecture, number: ioURingSetup, action: deny})
		for _, ioctl := range table.ioctlNumbers {
			rules = append(rules, seccompRule{architecture, ioctl, seccompSecondArgumentOffset, unix.TIOCSTI, deny})
		}
	}
	_, err := installSeccompRules(rules, 0)
	return err
}

// installSocketNotifier suspends each call of a socketCallKind, by the calling thread and its children, until a
// socketFilter responds. It adds the notification descriptor to sockets.
func installSocketNotifier(sockets *socketSet) error {
	const notify = unix.SECCOMP_RET_USER_NOTIF
	var rules []seccompRule
	for number := range socketcallTable {
		rules = append(rules, seccompRule{unix.AUDIT_ARCH_I386, i386Socketcall, seccompFirstArgumentOffset, number, notify})
	}
	for architecture, table := range syscallTables[runtime.GOARCH] {
		for number, kind := range table.socketCalls {
			if kind == callSendto { // send(2) is a sendto call whose address length is 0
				rules = append(rules, seccompRule{architecture, number, seccompSixthArgumentOffset, 0, unix.SECCOMP_RET_ALLOW})
			}
			rules = append(rules, seccompRule{architecture: architecture, number: number, action: notify})
		}
	}
	// With WAIT_KILLABLE_RECV, which needs Linux 5.19, a signal does not interrupt a call while it is being checked.
	fd, err := installSeccompRules(rules, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER|unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV)
	if err != nil {
		return fmt.Errorf("creating a seccomp listener: %w", err)
	}
	sockets.add(roleSocketEvents, fd)
	return nil
}

// seccompRule selects action for the system call number. If argumentOffset is not 0, the argument at that offset must
// equal argumentValue.
type seccompRule struct {
	architecture, number          uint32
	argumentOffset, argumentValue uint32
	action                        uint32
}

// compile returns the instructions of r. They fall through if r does not match.
func (r seccompRule) compile() []bpf.Instruction {
	body := []bpf.Instruction{bpf.RetConstant{Val: r.action}}
	prependCondition := func(value uint32, load ...bpf.Instruction) {
		skipBody := bpf.JumpIf{Cond: bpf.JumpNotEqual, Val: value, SkipTrue: uint8(len(body))}
		body = slices.Concat(load, []bpf.Instruction{skipBody}, body)
	}
	if r.argumentOffset != 0 {
		prependCondition(r.argumentValue, bpf.LoadAbsolute{Off: r.argumentOffset, Size: 4})
	}
	prependCondition(r.number,
		bpf.LoadAbsolute{Off: seccompNumberOffset, Size: 4}, bpf.ALUOpConstant{Op: bpf.ALUOpAnd, Val: ^uint32(x32SyscallBit)})
	prependCondition(r.architecture, bpf.LoadAbsolute{Off: seccompArchitectureOffset, Size: 4})
	return body
}

// installSeccompRules installs a filter with flags that allows every call that matches none of rules. It returns the
// notification descriptor if flags requests one.
func installSeccompRules(rules []seccompRule, flags uintptr) (int, error) {
	var program []bpf.Instruction
	for _, rule := range rules {
		program = append(program, rule.compile()...)
	}
	assembled, err := bpf.Assemble(append(program, bpf.RetConstant{Val: unix.SECCOMP_RET_ALLOW}))
	if err != nil {
		return 0, err
	}
	filter := unix.SockFprog{Len: uint16(len(assembled)), Filter: (*unix.SockFilter)(unsafe.Pointer(&assembled[0]))}
	// SPEC_ALLOW disables the speculation mitigations that older kernels enable for seccomp processes.
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP,
		unix.SECCOMP_SET_MODE_FILTER, flags|unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW, uintptr(unsafe.Pointer(&filter)))
	if errno != 0 {
		return 0, errno
	}
	return int(fd), nil
}
