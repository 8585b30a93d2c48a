package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"webagentd/internal/sandbox/gateway"
)

const selfExecutable = "/proc/self/exe"

// initSpec is the configuration that the supervisor sends to the init process.
type initSpec struct {
	Command   commandSpec
	ProxyPort uint16
	Mounts    mountSpec
	// IsNested marks the second init process of a command that root started; see runInNestedNamespace.
	IsNested bool
}

// startInit starts the init process for options in new namespaces, and returns once the sandbox is set up.
func startInit(options Options) (*initProcess, error) {
	process := &initProcess{}
	for _, port := range options.PublishedPorts {
		if _, err := process.sockets.addListener(gateway.RolePublished, "tcp4", formatLoopbackAddress(port)); err != nil {
			process.close()
			return nil, newPublishError(port, err)
		}
	}
	mounts, err := planMounts(options)
	if err == nil {
		err = process.watchPaths(mounts.listReplaceablePaths())
	}
	if err != nil {
		process.close()
		return nil, err
	}
	environment := options.Environment("http://" + formatLoopbackAddress(options.ProxyPort))
	spec := initSpec{
		Command: commandSpec{options.Program, options.Args, environment}, ProxyPort: options.ProxyPort, Mounts: mounts,
	}
	attributes := newNamespaceAttributes(unix.CLONE_NEWNET)
	// Without ambient capabilities, a user other than root would lose them when the init process is executed.
	attributes.AmbientCaps = []uintptr{unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_RAW, unix.CAP_NET_BIND_SERVICE}
	if err := process.spawn(selfExecutable, []string{"webagentd"}, attributes, spec); err != nil {
		process.close()
		return nil, err
	}
	return process, nil
}

// newNamespaceAttributes returns attributes for new user and mount namespaces and those in extraFlags, with identity ID
// mappings.
func newNamespaceAttributes(extraFlags uintptr) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | extraFlags,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Geteuid(), HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getegid(), HostID: os.Getegid(), Size: 1}},
		Pdeathsig:   syscall.SIGKILL,
	}
	if os.Geteuid() == 0 && canMapAllIDs() {
		setgroups, _ := os.ReadFile("/proc/self/setgroups")
		attributes.GidMappingsEnableSetgroups = strings.HasPrefix(string(setgroups), "allow")
		attributes.UidMappings = readIdentityMappings("/proc/self/uid_map")
		attributes.GidMappings = readIdentityMappings("/proc/self/gid_map")
	}
	return attributes
}

func canMapAllIDs() bool {
	const requiredCapabilities = 1<<unix.CAP_SETUID | 1<<unix.CAP_SETGID
	var capabilities [2]unix.CapUserData
	err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &capabilities[0])
	return err == nil && capabilities[0].Effective&requiredCapabilities == requiredCapabilities
}

// readIdentityMappings maps each ID range in mapFile, a uid_map or gid_map, to itself.
func readIdentityMappings(mapFile string) (mappings []syscall.SysProcIDMap) {
	content, _ := os.ReadFile(mapFile)
	for line := range strings.Lines(string(content)) {
		var firstID, parentID, count int
		if _, err := fmt.Sscan(line, &firstID, &parentID, &count); err == nil {
			mappings = append(mappings, syscall.SysProcIDMap{ContainerID: firstID, HostID: firstID, Size: count})
		}
	}
	return mappings
}

// setUpSandbox applies spec in the init process, and adds the sockets that the daemon serves to sockets.
func setUpSandbox(spec *initSpec, sockets *socketSet) (warning string, err error) {
	if spec.IsNested {
		return "", nil
	}
	if err := setUpLoopback(spec.ProxyPort, sockets); err != nil {
		return "", explainSetupError(err)
	}
	// Confinement does not depend on interception: without it, direct connections fail.
	var warnings []string
	socketCount := len(sockets.fds)
	if err := setUpInterception(sockets); err != nil {
		gateway.CloseDescriptors(sockets.fds[socketCount:])
		*sockets = socketSet{sockets.fds[:socketCount], sockets.roles[:socketCount]}
		warnings = append(warnings, "only programs that use the proxy variables can connect, because this kernel lacks "+
			"nftables with its socket, tproxy and log modules: "+err.Error())
	}
	if err := applyMounts(spec.Mounts, sockets); err != nil {
		return "", explainSetupError(err)
	}
	if err := installSeccompFilter(); err != nil {
		return "", explainSetupError(fmt.Errorf("installing the seccomp filter: %w", err))
	}
	if err := installSocketNotifier(sockets); err != nil {
		warnings = append(warnings, "Unix sockets outside /run that are created later or by a container remain reachable "+
			"(checking them needs Linux 5.19 and no other seccomp listener): "+err.Error())
	}
	return strings.Join(warnings, "; "), nil
}

// executeCommand drops the capabilities in the sandbox's namespaces and executes spec.Command. It returns only on
// failure.
func executeCommand(spec *initSpec, control io.Closer) error {
	switch {
	case spec.IsNested:
	case os.Geteuid() == 0:
		return runInNestedNamespace(spec.Command, control)
	default:
		if err := dropCapabilities(); err != nil {
			return fmt.Errorf("dropping capabilities: %w", err)
		}
	}
	return syscall.Exec(spec.Command.Program, spec.Command.Args, spec.Command.Environment)
}

// dropCapabilities clears the calling thread's capabilities, and sets no_new_privs so that file capabilities cannot
// restore them.
func dropCapabilities() error {
	var emptyCapabilities [2]unix.CapUserData
	return errors.Join(
		unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0),
		unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &emptyCapabilities[0]),
	)
}

// runInNestedNamespace runs command as root in a second user namespace, and exits with its status. Root keeps the
// capabilities that package managers and bubblewrap need, but they do not apply to the sandbox's network namespace,
// and the kernel locks the inherited mounts.
func runInNestedNamespace(command commandSpec, control io.Closer) error {
	process := &initProcess{}
	spec := initSpec{Command: command, IsNested: true}
	if err := process.spawn(selfExecutable, []string{"webagentd"}, newNamespaceAttributes(0), spec); err != nil {
		return err
	}
	signals := startSignalForwarder(process.pid)
	if err := process.startCommand(); err != nil {
		process.abort()
		return err
	}
	control.Close()
	scheduleMemoryRelease()
	status, err := signals.waitForExit()
	signals.stop()
	if err == nil {
		Exit(status)
	}
	return err
}
