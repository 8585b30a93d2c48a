package e2e

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestSandboxedDaemonIsReplacedByOutsideClient(t *testing.T) {
	t.Parallel()
	unshare := testkit.RequireProgram(t, "unshare")
	if exec.Command(unshare, "-n", "true").Run() != nil {
		t.Skip("creating a network namespace requires root")
	}
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "reached"))
	for name, sandbox := range map[string]string{"no interface": `exec "$@"`, "loopback only": `ip link set lo up; exec "$@"`} {
		t.Run(name, func(t *testing.T) {
			h := testkit.NewHome(t)
			runInSandbox := func(args ...string) testkit.Output {
				command := h.Command(args...)
				command.Path = unshare
				command.Args = append([]string{unshare, "-n", "sh", "-c", sandbox, "sh"}, command.Args...)
				return testkit.Run(t, command)
			}
			sandboxedPID := parseDaemonStatus(t, runInSandbox("status", "--json")).PID
			assertContainsAll(t, h.MustRun("fetch", site), "reached")
			outsidePID := parseDaemonStatus(t, h.Run("status", "--json")).PID
			assertContainsAll(t, runInSandbox("fetch", site).Stdout, "reached")
			if finalPID := parseDaemonStatus(t, runInSandbox("status", "--json")).PID; outsidePID == sandboxedPID ||
				finalPID != outsidePID {
				t.Errorf("the daemons were %d, %d and %d", sandboxedPID, outsidePID, finalPID)
			}
		})
	}
}

func TestSuspendedDaemonIsReported(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site, requestSignal, _ := serveBlockingSite(t)
	outputs := make(chan testkit.Output)
	go func() { outputs <- h.Run("fetch", site) }()
	<-requestSignal
	testkit.RequireNoError(t, syscall.Kill(h.PID, syscall.SIGSTOP))
	defer h.Signal(syscall.SIGKILL)
	go func() { outputs <- h.Run("status") }()
	go func() { outputs <- h.Run("stop") }()
	for range 3 {
		assertContainsAll(t, (<-outputs).Stderr, "may be suspended or deadlocked", fmt.Sprint("kill -CONT ", h.PID))
	}
}

func TestNewBuildReplacesDaemon(t *testing.T) {
	t.Parallel()
	h := testkit.NewHome(t)
	program := filepath.Join(testkit.TempDir(t), "webagentd")
	installBuild := func(buildTime time.Time) {
		testkit.RequireNoError(t, exec.Command("cp", "--remove-destination", testkit.GetBinaryPath(), program).Run())
		testkit.RequireNoError(t, os.Chtimes(program, buildTime, buildTime))
	}
	getDaemonPID := func() int {
		output := testkit.Run(t, newUserCommand(h, program, "status", "--json"))
		assertContainsNone(t, output.Stderr, "webagentd stop")
		return parseDaemonStatus(t, output).PID
	}
	installBuild(time.Now())
	firstPID := getDaemonPID()
	if getDaemonPID() != firstPID {
		t.Error("the same build replaced its own daemon")
	}
	installBuild(time.Now().Add(time.Second))
	secondPID := getDaemonPID()
	if olderBuildPID := parseDaemonStatus(t, h.Run("status", "--json")).PID; secondPID == firstPID || olderBuildPID != secondPID {
		t.Errorf("the daemon was %d, then %d for the new build, then %d for an earlier one", firstPID, secondPID, olderBuildPID)
	}

	h.MustRun("stop")
	service := newUserCommand(h, program, "serve")
	service.Env = append(service.Env, "NOTIFY_SOCKET="+filepath.Join(h.Project, "absent")) // systemd sets NOTIFY_SOCKET
	testkit.RequireNoError(t, service.Start())
	go func() { _ = service.Wait() }()
	testkit.WaitUntil(t, "the service", func() bool { return !isSocketRemoved(h) })
	servicePID := getDaemonPID()
	installBuild(time.Now().Add(time.Minute))
	if replacementPID := getDaemonPID(); servicePID != service.Process.Pid || replacementPID == servicePID {
		t.Errorf("the service was %d, and the daemon %d, then %d for the new build", service.Process.Pid, servicePID,
			replacementPID)
	}
}

func TestDescriptorExhaustionReturnsBusy(t *testing.T) {
	t.Parallel()
	h := testkit.Start(t)
	site := testkit.ServeSite(t, func(http.ResponseWriter, *http.Request) {})
	project := api.Common{Project: h.Project}
	h.MustRun("set", "--scope", "project", "search.fallback", "tavily") // stores a trust decision
	testkit.MustCall(h, api.Status, project)                            // opens the client's connection
	var limit unix.Rlimit
	testkit.RequireNoError(t, unix.Prlimit(h.PID, unix.RLIMIT_NOFILE, nil, &limit))
	testkit.RequireNoError(t, unix.Prlimit(h.PID, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: limit.Max}, nil))
	defer func() { testkit.RequireNoError(t, unix.Prlimit(h.PID, unix.RLIMIT_NOFILE, &limit, nil)) }()
	time.Sleep(30 * time.Millisecond) // exceeds the interval after which the settings are reread
	for _, url := range []string{"http://name.test/", site} {
		assertContainsAll(t,
			testkit.MustFail(h, api.Fetch, api.FetchRequest{Common: project, URL: url}, api.Busy).Message,
			"file descriptors")
	}
}
