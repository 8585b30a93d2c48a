package sandbox

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// explainStartError adds a hint to err, the failure to start the init process in new namespaces.
func explainStartError(err error) error {
	executable, _ := os.Executable()
	return api.Errorf(api.Internal, "this system does not allow the user namespace that confines the command: %w", err).
		WithHint("%s", getNamespaceHint(readSysctl, executable))
}

// explainSetupError adds a hint to err, a failure inside the new namespaces. AppArmor causes EPERM here, because it
// allows creating a user namespace but denies every capability in it.
func explainSetupError(err error) error {
	failure := api.Errorf(api.Internal, "cannot set up the sandbox: %w", err)
	if !errors.Is(err, unix.EPERM) && !errors.Is(err, unix.EACCES) {
		return failure.WithHint(noSandboxHint)
	}
	executable, _ := os.Executable()
	return failure.WithHint("%s", getNamespaceHint(readSysctl, executable))
}

// readSysctl returns the value of the kernel parameter name, such as kernel.hostname, or "" if it does not exist.
func readSysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
	return strings.TrimSpace(string(value))
}

// getNamespaceHint returns a hint with the command that allows executable to use user namespaces, based on the kernel
// parameters from readSysctl.
func getNamespaceHint(readSysctl func(name string) string, executable string) string {
	const sysctlCommand = "echo %s | sudo tee /etc/sysctl.d/60-webagentd.conf && sudo sysctl --system"
	var command string
	switch {
	case readSysctl("user.max_user_namespaces") == "0":
		command = fmt.Sprintf(sysctlCommand, "user.max_user_namespaces=15000")
	case readSysctl("user.max_net_namespaces") == "0":
		command = fmt.Sprintf(sysctlCommand, "user.max_net_namespaces=15000")
	case readSysctl("kernel.unprivileged_userns_clone") == "0":
		command = fmt.Sprintf(sysctlCommand, "kernel.unprivileged_userns_clone=1")
	case readSysctl("kernel.apparmor_restrict_unprivileged_userns") == "1":
		command = "printf '%s\\n' " + textutil.QuoteShellWord(formatAppArmorProfile(executable)) +
			" | sudo tee /etc/apparmor.d/webagentd-local && sudo apparmor_parser -r /etc/apparmor.d/webagentd-local"
	default:
		return "a container or another sandbox probably forbids it (Docker does unless it is started with " +
			"--security-opt seccomp=unconfined --security-opt apparmor=unconfined); " + noSandboxHint
	}
	return noSandboxHint + "; to allow the sandbox, run once: " + command
}

// formatAppArmorProfile returns a one-line profile that lets executable create user namespaces.
func formatAppArmorProfile(executable string) string {
	var escaped strings.Builder
	for _, character := range executable {
		if strings.ContainsRune(`\"*?[]{}^@`, character) {
			escaped.WriteByte('\\')
		}
		escaped.WriteRune(character)
	}
	return `abi <abi/4.0>, profile webagentd-local "` + escaped.String() + `" flags=(unconfined) { userns, }`
}

func newPublishError(port uint16, err error) error {
	return api.Errorf(api.InvalidRequest, "--publish %d: %w", port, err).
		WithHint("stop the program that uses this port, or publish another")
}
