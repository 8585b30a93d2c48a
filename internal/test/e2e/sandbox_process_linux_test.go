package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestSandboxPreservesExitStatusArgumentsAndDescriptors(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		h := newHome(t)
		for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGPIPE, syscall.SIGUSR1, syscall.SIGKILL} {
			command := h.newScriptCommand("kill -" + strconv.Itoa(int(signal)) + " $$")
			_ = command.Run()
			if status := command.ProcessState.Sys().(syscall.WaitStatus); status.Signal() != signal {
				t.Errorf("expected death by %v, got %v", signal, command.ProcessState)
			}
		}
		path := filepath.Join(h.Project, "input")
		testkit.WriteFile(t, path, "from descriptor 3 ")
		file, err := os.Open(path)
		testkit.RequireNoError(t, err)
		defer file.Close()
		const script = `cat <&3; echo "$0"; ls -l /proc/$$/fd | grep -c "[4-9] -> socket"; exit 7`
		command := h.newCommand("run", "sh", "-c", script, "latin1 \xe9")
		command.ExtraFiles = []*os.File{file}
		expected := testkit.Output{Stdout: "from descriptor 3 latin1 \xe9\n0\n", Status: 7}
		if output := testkit.Run(t, command); output != expected {
			t.Errorf("got %+v, expected %+v", output, expected)
		}
		testkit.RequireNoError(t, os.Chmod(path, 0o755))
		assertContainsAll(t, testkit.Run(t, h.newCommand("run", path)).Stderr, "exec format error")
	})
}

// signalScript prints the name of each signal that it receives. The wakeup descriptor records every delivery, even two
// consecutive ones.
const signalScript = `
import os, signal
reader, writer = os.pipe()
os.set_blocking(writer, False)
signal.set_wakeup_fd(writer)
for number in signal.SIGINT, signal.SIGTERM:
    signal.signal(number, lambda *arguments: None)
print(os.getpid(), end="\0", flush=True)
while True:
    print(signal.Signals(os.read(reader, 1)[0]).name, end="\0", flush=True)
`

func TestSandboxDeliversEachSignalOnce(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		h := newHome(t)
		// Start the daemon first, so that it is not a descendant of the supervisor.
		testkit.RequireNoError(t, h.newCommand("status").Run())
		command := h.newCommand("run", "python3", "-c", signalScript)
		command.SysProcAttr.Setpgid = true
		shell := startShell(t, command)
		defer func() { _ = command.Process.Kill() }()
		commandPID, err := strconv.Atoi(shell.evaluate(""))
		testkit.RequireNoError(t, err)
		supervisor := command.Process.Pid
		for _, step := range []struct {
			pid      int
			signal   syscall.Signal
			expected string
		}{
			{-supervisor, syscall.SIGINT, "SIGINT"},
			{supervisor, syscall.SIGTERM, "SIGTERM"}, // a duplicate of the previous signal would arrive first
			{supervisor, syscall.SIGINT, "SIGINT"},
			{-supervisor, syscall.SIGTERM, "SIGTERM"},
			{supervisor, syscall.SIGINT, "SIGINT"},
		} {
			testkit.RequireNoError(t, syscall.Kill(step.pid, step.signal))
			if received := shell.evaluate(""); received != step.expected {
				t.Fatalf("after kill(%d, %v), the command received %s", step.pid, step.signal, received)
			}
		}
		descendants := testkit.Process(supervisor).Descendants()
		testkit.RequireNoError(t, command.Process.Kill())
		for _, process := range append(descendants, testkit.Process(commandPID)) {
			testkit.WaitUntil(t, "the sandbox to exit with its supervisor", func() bool { return !process.IsAlive() })
		}
	})
}

// The job is continued as soon as it stops, which can be before the supervisor has handled its own SIGTSTP.
func TestSandboxJobContinuesAfterEachStop(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		const stopCount = 200
		command := newHome(t).newCommand("run", "python3", "-c", signalScript)
		command.SysProcAttr.Setpgid = true
		shell := startShell(t, command)
		defer func() { _ = command.Process.Kill() }()
		shell.evaluate("")
		supervisor := command.Process.Pid
		for i := range stopCount {
			target := []int{-supervisor, -supervisor, -supervisor, supervisor}[i%4]
			testkit.RequireNoError(t, syscall.Kill(target, syscall.SIGTSTP))
			var status syscall.WaitStatus
			_, err := syscall.Wait4(supervisor, &status, syscall.WUNTRACED, nil)
			if err != nil || status.StopSignal() != syscall.SIGTSTP {
				t.Fatalf("stop %d: got status %#x and error %v, expected a stop by SIGTSTP", i, status, err)
			}
			testkit.RequireNoError(t, syscall.Kill(target, syscall.SIGCONT))
			testkit.RequireNoError(t, syscall.Kill(supervisor, syscall.SIGINT))
			if received := shell.evaluate(""); received != "SIGINT" {
				t.Fatalf("after stop %d, the command received %q, expected SIGINT", i, received)
			}
		}
	})
}

func TestSandboxSupportsTerminalJobControl(t *testing.T) {
	t.Parallel()
	h := newSandboxHome(t)
	tmuxSocket := filepath.Join(h.Project, "tmux.sock")
	runTmux := func(args ...string) string {
		command := exec.Command(
			testkit.RequireProgram(t, "tmux"),
			append([]string{"-S", tmuxSocket, "-f", os.DevNull}, args...)...)
		command.Dir = h.Project
		command.Env = h.Env
		return testkit.Run(t, command).Stdout
	}
	typeAndExpect := func(expected string, keys ...string) {
		t.Helper()
		runTmux(append([]string{"send-keys"}, keys...)...)
		testkit.WaitUntil(t, expected, func() bool { return strings.Contains(runTmux("capture-pane", "-p"), expected) })
	}
	runTmux("new-session", "-d", "-x", "200", "-y", "50", "bash", "--norc")
	defer runTmux("kill-server")
	testkit.WriteFile(t, filepath.Join(h.Project, "job.sh"), `
		python3 -c 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")' 2>&1 | tail -1
		while read -r line </dev/tty; do echo "read $line"; done`)

	typeAndExpect("PermissionError", "webagentd run sh job.sh", "Enter")
	typeAndExpect("Stopped", "C-z")
	typeAndExpect("status 148", "echo status $?; fg", "Enter")
	typeAndExpect("read resumed", "resumed", "Enter")
	typeAndExpect("^C", "C-c")
	testkit.WaitUntil(t, "the shell to be in the foreground", func() bool {
		return runTmux("display-message", "-p", "#{pane_current_command}") == "bash\n"
	})
	typeAndExpect("status 130", "echo status $?", "Enter")
}

// connectLoopScript sends requests directly to the address in its arguments until the file "done" exists. It prints a
// line after each success, and exits if a connection neither completes nor fails.
const connectLoopScript = `
import os, socket, sys
while not os.path.exists("done"):
    try:
        with socket.create_connection((sys.argv[1], int(sys.argv[2])), timeout=20) as connection:
            connection.sendall(b"GET / HTTP/1.0\r\n\r\n")
            if connection.recv(1):
                print("ok", flush=True)
    except socket.timeout:
        sys.exit("a connection hung")
    except OSError:
        pass
`

// Some of the kills occur after a handshake has completed and before the daemon has accepted the connection.
func TestSandboxConnectionsDoNotHangWhenDaemonIsKilled(t *testing.T) {
	t.Parallel()
	const killCount = 20
	python := testkit.RequireProgram(t, "python3")
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
	h := newSandboxHome(t)
	command := h.newCommand("run", "--", python, "-c", connectLoopScript, testkit.PublicIP, getPort(site))
	var stdout, stderr testkit.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	testkit.RequireNoError(t, command.Start())
	defer func() {
		testkit.WriteFile(t, filepath.Join(h.Project, "done"), "")
		if err := command.Wait(); err != nil {
			t.Errorf("%v: %s", err, &stderr)
		}
	}()
	for range killCount {
		previousLength := len(stdout.String())
		testkit.WaitUntil(t, "more requests to succeed", func() bool { return len(stdout.String()) > previousLength+30 })
		daemonPID := testkit.MustCall(h.Home, api.Health, api.Common{}).PID
		testkit.RequireNoError(t, syscall.Kill(daemonPID, syscall.SIGKILL))
	}
}
