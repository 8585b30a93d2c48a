package sandbox

import (
	"crypto/rand"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/paths"
	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc/api"
)

const (
	sandboxExec  = "/usr/bin/sandbox-exec"
	probeTimeout = 2 * time.Second
)

// initSpec is the configuration that the supervisor sends to the init process.
type initSpec struct {
	Command                    commandSpec
	ProxyAddress, ProbeAddress string
}

// startInit starts the init process for options under sandbox-exec, and returns once it has verified its confinement.
func startInit(options Options) (*initProcess, error) {
	// Other users share the loopback interface, so the proxy listener needs a password.
	process := &initProcess{proxyToken: rand.Text()}
	if err := process.startUnderProfile(options); err != nil {
		process.close()
		return nil, err
	}
	return process, nil
}

func (p *initProcess) startUnderProfile(options Options) error {
	executable, err := os.Executable()
	if err != nil {
		return err
	}
	// Clients inside find the sandbox's API socket through WEBAGENTD_HOME.
	if p.tempDir, err = os.MkdirTemp("/tmp", "webagentd-run-"); err != nil {
		return err
	}
	apiSocket := paths.ForHome(p.tempDir).Socket
	if err := p.sockets.addAPIListener(apiSocket); err != nil {
		return err
	}
	proxyPort, err := p.sockets.addListener(gateway.RoleProxy, "tcp4", formatLoopbackAddress(0))
	if err != nil {
		return err
	}
	probe, err := net.Listen("tcp4", formatLoopbackAddress(0))
	if err != nil {
		return err
	}
	defer probe.Close()

	proxyAddress := formatLoopbackAddress(proxyPort)
	environment := options.Environment("http://" + guard.DefaultUser + ":" + p.proxyToken + "@" + proxyAddress)
	environment = slices.DeleteFunc(environment, func(entry string) bool {
		return strings.HasPrefix(entry, paths.HomeVariable+"=")
	})
	spec := initSpec{
		Command:      commandSpec{options.Program, options.Args, append(environment, paths.HomeVariable+"="+p.tempDir)},
		ProxyAddress: proxyAddress,
		ProbeAddress: probe.Addr().String(),
	}
	profile := newSeatbeltProfile(options, proxyPort, apiSocket, executable)
	args := slices.Concat([]string{sandboxExec}, profile.formatArguments(), []string{executable})
	return p.spawn(sandboxExec, args, nil, spec)
}

// setUpSandbox verifies the confinement with the addresses in spec. It runs in the init process, under the profile.
func setUpSandbox(spec *initSpec, _ *socketSet) (warning string, err error) {
	dial := func(address string) error {
		conn, err := net.DialTimeout("tcp", address, probeTimeout)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	if err := verifyConfinement(dial, spec.ProxyAddress, spec.ProbeAddress); err != nil {
		return "", explainStartError(err)
	}
	return "", nil
}

func executeCommand(spec *initSpec, _ io.Closer) error {
	return syscall.Exec(spec.Command.Program, spec.Command.Args, spec.Command.Environment)
}

// startSocketFilter does nothing on macOS, where the profile refuses Unix sockets.
func (*initProcess) startSocketFilter([]string, func(path string)) {}

// scheduleMemoryRelease does nothing on macOS.
func scheduleMemoryRelease() {}

func explainStartError(err error) error {
	return api.Errorf(api.Internal, "sandbox-exec cannot confine the command: %w", err).WithHint(noSandboxHint)
}

// formatArguments returns the arguments of sandbox-exec that select the profile.
func (p *seatbeltProfile) formatArguments() []string {
	arguments := []string{"-p", strings.Join(p.rules, "\n")}
	for _, parameter := range p.parameters {
		arguments = append(arguments, "-D", parameter)
	}
	return arguments
}
