package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

const systemdUnitDir = ".config/systemd/user/"

func TestServiceUnitsPassSystemdVerify(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	analyze := testkit.RequireProgram(t, "systemd-analyze")
	testkit.RequireNoError(t, os.Symlink(testkit.RequireProgram(t, "systemctl"), filepath.Join(h.binDir, "systemctl")))
	specialCharsDir := filepath.Join(testkit.TempDir(t), "100% my $tools")
	testkit.RequireNoError(t, os.Mkdir(specialCharsDir, 0o700))
	testkit.RequireNoError(t, os.Link(testkit.GetBinaryPath(), specialCharsDir+"/webagentd"))

	for _, home := range []string{"", specialCharsDir} {
		h.Env = append(h.Env, "WEBAGENTD_HOME="+home)
		// No manager runs in this test's runtime directory, so the real systemctl only creates the symlink.
		assertContainsAll(t,
			mustRunCommand(t, newUserCommand(h.Home, specialCharsDir+"/webagentd", "install", "service")),
			"systemd is not running")
		assertContainsAll(t, h.readAllFiles()[systemdUnitDir+"sockets.target.wants/webagentd.socket"], "ListenStream=")
		units := filepath.Join(h.userDir, systemdUnitDir)
		verifyOutput := testkit.Run(t,
			newUserCommand(h.Home, analyze, "--user", "verify", units+"/webagentd.socket", units+"/webagentd.service"))
		if verifyOutput.Status != 0 || strings.Contains(verifyOutput.Stderr, "webagentd") {
			t.Errorf("systemd-analyze: %+v", verifyOutput)
		}
		h.MustRun("uninstall", "service")
		h.assertFiles("after uninstall", nil)
	}
}

func TestServiceInstallStopsDaemonAndOffersVariables(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	systemctl := h.installFakeCommand("systemctl", "")
	h.MustRun("status")
	h.Env = append(h.Env, "EXA_API_KEY=exa-secret", "HTTPS_PROXY=http://127.0.0.1:9", "EDITOR=vi")
	credentials := filepath.Join(h.Paths.Config, "credentials")

	output := h.runWithInput("n\n", "install", "service")
	assertContainsAll(t, output.Stderr, "EXA_API_KEY, HTTPS_PROXY", "key import")
	assertContainsAll(t, systemctl(), "--user daemon-reload\n--user enable webagentd.socket\n",
		"--user restart webagentd.socket\n")
	testkit.MustFail(h.Home, api.Health, api.Common{}, api.ConnectFailed)
	if _, err := os.Stat(credentials); err == nil {
		t.Error("the keys were saved although the prompt was declined")
	}

	secondOutput := h.runWithInput("y\n", "install", "service")
	assertContainsAll(t, secondOutput.Stdout, "nothing to change")
	savedCredentials, _ := os.ReadFile(credentials)
	assertContainsAll(t, string(savedCredentials), "EXA_API_KEY=exa-secret", "HTTPS_PROXY=")
	assertContainsNone(t, string(savedCredentials), "EDITOR")
	assertContainsNone(t,
		output.Stdout+output.Stderr+secondOutput.Stdout+secondOutput.Stderr+h.readAllFiles()[systemdUnitDir+"webagentd.service"],
		"exa-secret")
}

func TestClientStartsDaemonThroughServiceManager(t *testing.T) {
	t.Parallel()
	h := newInstallHome(t)
	h.installFakeCommand("systemctl", "")
	h.MustRun("install", "service")

	h.installFakeCommand("systemctl", `[ "$2" = show ] || { echo "Unit is masked." >&2; exit 1; }`)
	assertContainsAll(t, h.Run("status").Stderr, "Unit is masked.")

	systemctl := h.installFakeCommand("systemctl",
		`[ "$2" != start ] || { NOTIFY_SOCKET=/nowhere `+testkit.GetBinaryPath()+` serve >/dev/null 2>&1 & }`)
	assertContainsAll(t, h.MustRun("status", "--json"), `"owner":"service"`)
	// The unit was active without a socket file, so it is stopped first.
	assertContainsAll(t, systemctl(), "reset-failed", "stop webagentd.socket webagentd.service\n--user start ")
	h.MustRun("stop")

	const noManager, noUnit = `exit 1`, `case $2 in start|stop|is-active) exit 5; esac`
	for _, script := range []string{noManager, noUnit} {
		h.installFakeCommand("systemctl", script)
		assertContainsAll(t, h.MustRun("status", "--json"), `"owner":"client"`)
		h.MustRun("stop")
	}
	h.MustRun("uninstall", "service")
	h.assertFiles("after uninstall", nil)
}

func TestServeAndStopKeepManagerSocket(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	manager, err := net.Listen("unix", h.Paths.Socket)
	testkit.RequireNoError(t, err)
	defer manager.Close()
	assertContainsAll(t, h.MustRun("stop", "--timeout", "20"), "not running")
	assertContainsAll(t, h.Run("serve").Stderr, "already running")
}

func TestSocketActivation(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	h := testkit.NewHome(t, web.configJSON)
	readiness, err := net.ListenPacket("unixgram", filepath.Join(testkit.TempDir(t), "notify"))
	testkit.RequireNoError(t, err)
	defer readiness.Close()
	activator := exec.Command(testkit.RequireProgram(t, "systemd-socket-activate"), "--listen", h.Paths.Socket,
		"--setenv", "NOTIFY_SOCKET="+readiness.LocalAddr().String())
	for _, variable := range h.Env {
		activator.Args = append(activator.Args, "--setenv", variable)
	}
	activator.Args = append(activator.Args, testkit.GetBinaryPath(), "serve")
	activator.Env = h.Env
	testkit.RequireNoError(t, activator.Start())
	defer func() { _ = activator.Process.Kill() }()
	testkit.WaitUntil(t, "the activator's socket", func() bool { return socket.Probe(t.Context(), h.Paths.Socket) == nil })

	assertContainsAll(t, h.MustRun("explore", editorsQuestion), editorsAnswer)
	health := testkit.MustCall(h, api.Health, api.Common{})
	if health.PID != activator.Process.Pid || health.Owner != api.OwnerService {
		t.Errorf("the activator is %d, and the daemon %+v", activator.Process.Pid, health)
	}
	message := make([]byte, 256)
	testkit.RequireNoError(t, readiness.SetDeadline(time.Now().Add(testkit.Timeout)))
	size, _, err := readiness.ReadFrom(message)
	testkit.RequireNoError(t, err)
	assertContainsAll(t, string(message[:size]), "READY=1")

	h.MustRun("stop")
	testkit.RequireNoError(t, activator.Wait())
	if _, err := os.Stat(h.Paths.Socket); err != nil {
		t.Errorf("the daemon removed the manager's socket: %v", err)
	}
}
