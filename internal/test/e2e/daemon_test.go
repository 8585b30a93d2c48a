package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"webagentd/internal/base/paths"
	"webagentd/internal/base/version"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

func parseDaemonStatus(t *testing.T, output testkit.Output) (status api.StatusReply) {
	t.Helper()
	if err := json.Unmarshal([]byte(output.Stdout), &status); err != nil || output.Status != 0 {
		t.Errorf("status failed: %v: %+v", err, output)
	}
	return status
}

// serveBlockingSite serves a page that blocks until release is called. requestSignal receives a value for each request.
func serveBlockingSite(t *testing.T) (url string, requestSignal <-chan struct{}, release func()) {
	arrivalSignal := make(chan struct{}, 1024)
	releaseSignal := make(chan struct{})
	url = testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		arrivalSignal <- struct{}{}
		select {
		case <-releaseSignal:
			testkit.NewStaticHandler("text/plain", "worth the wait")(w, r)
		case <-r.Context().Done():
		}
	})
	return url, arrivalSignal, sync.OnceFunc(func() { close(releaseSignal) })
}

func isSocketRemoved(h *testkit.Home) bool {
	_, err := os.Lstat(h.Paths.Socket)
	return os.IsNotExist(err)
}

func TestConcurrentClientsStartOneDaemon(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	pids := make([]int, 20)
	var clientGroup sync.WaitGroup
	for i := range pids {
		clientGroup.Go(func() { pids[i] = parseDaemonStatus(t, h.Run("status", "--json")).PID })
	}
	clientGroup.Wait()
	if len(slices.Compact(pids)) != 1 || strings.Count(h.Log(), "msg=serving") != 1 {
		t.Errorf("daemons %v, log:\n%s", pids, h.Log())
	}
	for path, expected := range map[string]os.FileMode{h.Paths.Socket: 0o600, h.Paths.Home: 0o700, h.Paths.Log(): 0o600} {
		info, err := os.Stat(path)
		testkit.RequireNoError(t, err)
		if info.Mode().Perm() != expected {
			t.Errorf("%s has mode %v, expected %v", path, info.Mode(), expected)
		}
	}
}

func TestKilledDaemonIsReplacedSilently(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	h.Signal(syscall.SIGKILL)
	if isSocketRemoved(h) {
		t.Fatal("the test needs a stale socket")
	}
	output := h.Run("status", "--json")
	if status := parseDaemonStatus(t, output); status.PID == h.PID || status.Owner != api.OwnerClient || output.Stderr != "" {
		t.Errorf("got %+v", output)
	}
}

func TestSecondServeReportsRunningDaemon(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	output := h.Run("serve")
	assertContainsAll(t, output.Stderr, "already running", "hint: to stop it")
	if health := testkit.MustCall(h, api.Health, api.Common{}); output.Status != 1 || health.PID != h.PID {
		t.Errorf("exit status %d, daemon %d, expected 1 and %d", output.Status, health.PID, h.PID)
	}
}

func TestSIGTERMFinishesRunningRequests(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site, requestSignal, release := serveBlockingSite(t)
	fetchOutput := make(chan testkit.Output)
	go func() { fetchOutput <- h.Run("fetch", site) }()
	<-requestSignal
	testkit.RequireNoError(t, syscall.Kill(h.PID, syscall.SIGTERM))
	testkit.WaitUntil(t, "the socket to be removed", func() bool { return isSocketRemoved(h) })
	release()
	assertContainsAll(t, (<-fetchOutput).Stdout, "worth the wait")
	testkit.WaitUntil(t, "the daemon to exit", func() bool { return !testkit.Process(h.PID).IsAlive() })
	if !isSocketRemoved(h) {
		t.Error("a second daemon served the request")
	}
}

func TestStopWaitsAndNeverStartsADaemon(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	assertContainsAll(t, h.MustRun("stop"), fmt.Sprint(h.PID))
	assertContainsAll(t, h.MustRun("stop"), "not running")
	if !isSocketRemoved(h) {
		t.Error("the socket file still exists")
	}
}

func TestDaemonExitsWhenSocketIsDeleted(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	testkit.RequireNoError(t, os.Remove(h.Paths.Socket))
	if status := parseDaemonStatus(t, h.Run("status", "--json")); status.PID == h.PID {
		t.Error("the unreachable daemon responded")
	}
}

func TestSpawnedDaemonInheritsNoKeysOrProxy(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Env = append(h.Env, "EXA_API_KEY=exa-secret", "https_proxy=http://127.0.0.1:9", "WEBSEARCH_PRIORITY=exa", "OTHER=kept")
	daemon := testkit.Process(parseDaemonStatus(t, h.Run("status", "--json")).PID)
	environment := strings.Join(daemon.Environment(), "\n")
	assertContainsNone(t, environment, "exa-secret", "https_proxy", "WEBSEARCH_")
	assertContainsAll(t, environment, "OTHER=kept")
}

func TestSpawnedDaemonClosesInheritedPipes(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	reader, writer, err := os.Pipe()
	testkit.RequireNoError(t, err)
	defer reader.Close()
	status := h.Command("status")
	status.ExtraFiles = []*os.File{writer}
	testkit.RequireNoError(t, errors.Join(status.Run(), writer.Close(), reader.SetDeadline(time.Now().Add(testkit.Timeout))))
	if _, err := io.ReadAll(reader); err != nil {
		t.Errorf("the pipe is still open: %v", err)
	}
}

func TestServeUnderNohupOutlivesItsTerminal(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	serveCommand := exec.Command(testkit.RequireProgram(t, "nohup"), testkit.GetBinaryPath(), "serve")
	serveCommand.Env = h.Env
	testkit.RequireNoError(t, serveCommand.Start())
	go func() { _ = serveCommand.Wait() }()
	testkit.WaitUntil(t, "the daemon", func() bool { return socket.Probe(t.Context(), h.Paths.Socket) == nil })
	testkit.RequireNoError(t, serveCommand.Process.Signal(syscall.SIGHUP))
	if status := parseDaemonStatus(t, h.Run("status", "--json")); status.PID != serveCommand.Process.Pid {
		t.Errorf("the daemon was replaced: %+v", status)
	}
}

func TestTimeoutsApplyToSuspendedDaemon(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	testkit.RequireNoError(t, syscall.Kill(h.PID, syscall.SIGSTOP))
	assertContainsAll(t, h.Run("status", "--timeout", "0.1").Stderr, "did not respond within 5.1s")
	assertContainsAll(t, h.Run("stop", "--timeout", "0.1").Stderr, "has not stopped yet")
	h.Signal(syscall.SIGKILL)
}

func TestSocketRejectsOtherUsers(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("running as a second user requires root")
	}
	const nobodyUID = 65534
	h := testkit.Start(t)
	t.Run("the daemon disconnects another user whom the file modes permit", func(t *testing.T) {
		for _, path := range []string{filepath.Dir(h.Paths.Home), h.Paths.Home, h.Paths.Socket} {
			testkit.RequireNoError(t, os.Chmod(path, 0o777))
		}
		curl := exec.Command(testkit.RequireProgram(t, "curl"), "-sS", "--noproxy", "*", "--unix-socket",
			h.Paths.Socket, "http://webagentd/v1/health")
		curl.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobodyUID, Gid: nobodyUID}}
		if output := testkit.Run(t, curl); output.Status == 0 || output.Stdout != "" {
			t.Errorf("got %+v", output)
		}
		testkit.WaitUntil(t, "the refusal in the log",
			func() bool { return strings.Contains(h.Log(), "another user (uid 65534)") })
	})
	t.Run("the client refuses a socket that another user owns", func(t *testing.T) {
		testkit.RequireNoError(t, os.Chown(h.Paths.Socket, nobodyUID, nobodyUID))
		defer func() { testkit.RequireNoError(t, os.Chown(h.Paths.Socket, 0, 0)) }()
		assertContainsAll(t, h.Run("status").Stderr, "owned by another user")
	})
	t.Run("the daemon refuses a directory that another user owns", func(t *testing.T) {
		otherHome := testkit.NewHome(t)
		testkit.RequireNoError(t, os.Chown(otherHome.Paths.Home, nobodyUID, nobodyUID))
		assertContainsAll(t, otherHome.Run("status").Stderr, "could not start", "owned by another user")
	})
}

func TestSocketPathTooLongError(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	h.Env = append(h.Env, paths.HomeVariable+"="+filepath.Join(h.Project, strings.Repeat("x", 110)))
	assertContainsAll(t, h.Run("status").Stderr, "too long", "hint: set WEBAGENTD_HOME")
}

// writeOlderBinary writes a copy of the test binary with its version string replaced by a lower one, which avoids a
// second build.
func writeOlderBinary(t *testing.T) (path, olderVersion string) {
	program, err := os.ReadFile(testkit.GetBinaryPath())
	testkit.RequireNoError(t, err)
	olderVersion = "0.0." + strings.Repeat("1", len(version.Current)-4)
	path = filepath.Join(testkit.TempDir(t), "webagentd")
	// ForkLock prevents other tests from forking, so that no child inherits the file's write descriptor.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	testkit.RequireNoError(t,
		os.WriteFile(path, []byte(strings.ReplaceAll(string(program), version.Current, olderVersion)), 0o700))
	return path, olderVersion
}

func TestNewerBinaryReplacesOlderDaemon(t *testing.T) {
	t.Parallel()
	olderBinary, olderVersion := writeOlderBinary(t)
	olderCommand := func(h *testkit.Home, args ...string) *exec.Cmd {
		command := h.Command(args...)
		command.Path = olderBinary
		return command
	}
	t.Run("a newer client replaces a daemon that a client started", func(t *testing.T) {
		h := testkit.NewHome(t)
		site, requestSignal, release := serveBlockingSite(t)
		fetchOutput, upgradeOutput := make(chan testkit.Output), make(chan testkit.Output)
		go func() { fetchOutput <- testkit.Run(t, olderCommand(h, "fetch", site)) }()
		<-requestSignal
		go func() { upgradeOutput <- h.Run("status", "--json") }()
		testkit.WaitUntil(t, "the old daemon to stop listening", func() bool { return isSocketRemoved(h) })
		release()
		assertContainsAll(t, (<-fetchOutput).Stdout, "worth the wait")
		if output := <-upgradeOutput; parseDaemonStatus(t, output).Version != version.Current || output.Stderr != "" ||
			len(requestSignal) > 0 {
			t.Errorf("got %+v after %d repeated requests", output, len(requestSignal))
		}
		output := testkit.Run(t, olderCommand(h, "status", "--json"))
		assertContainsAll(t, output.Stderr, "the daemon is version "+version.Current+" and this client is "+olderVersion)
	})
	t.Run("a daemon that the user started is reported and not replaced", func(t *testing.T) {
		h := testkit.NewHome(t)
		serveCommand := olderCommand(h, "serve")
		testkit.RequireNoError(t, serveCommand.Start())
		go func() { _ = serveCommand.Wait() }()
		testkit.WaitUntil(t, "the daemon", func() bool { return socket.Probe(t.Context(), h.Paths.Socket) == nil })
		output := h.Run("status", "--json")
		assertContainsAll(t, output.Stderr, "the daemon is version "+olderVersion, "webagentd stop")
		if status := parseDaemonStatus(t, output); status.PID != serveCommand.Process.Pid {
			t.Errorf("the daemon was replaced: %+v", status)
		}
	})
}
