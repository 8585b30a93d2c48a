package e2e

import (
	"bufio"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"webagentd/internal/test/testkit"
)

const nobodyID = 65534

// sandboxHome is a Home whose commands and daemon run as one user.
type sandboxHome struct {
	*testkit.Home
	t          *testing.T
	credential *syscall.Credential // nil for the user who runs the tests
}

// newSandboxHome returns a home with configs for the current user. It skips the test unless the network namespace has
// only a loopback interface.
func newSandboxHome(t *testing.T, configs ...string) *sandboxHome {
	interfaces, err := net.Interfaces()
	testkit.RequireNoError(t, err)
	for _, link := range interfaces {
		if link.Flags&net.FlagUp != 0 && link.Flags&net.FlagLoopback == 0 {
			testkit.SkipOrFailMissing(t, "a network namespace of the tests' own (run them as root, or under unshare -rn)")
		}
	}
	h := &sandboxHome{Home: testkit.NewHome(t, configs...), t: t}
	h.Env[0] = "PATH=" + filepath.Dir(h.Binary) + ":" + os.Getenv("PATH")
	t.Cleanup(func() { _ = h.newCommand("stop").Run() })
	return h
}

// newUnprivilegedHome is newSandboxHome for a user other than root.
func newUnprivilegedHome(t *testing.T, configs ...string) *sandboxHome {
	h := newSandboxHome(t, configs...)
	if os.Geteuid() == 0 && os.Chown(h.Project, nobodyID, nobodyID) == nil {
		h.credential = &syscall.Credential{Uid: nobodyID, Gid: nobodyID}
		h.Env[0] = "PATH=" + filepath.Dir(h.Binary) + ":/usr/bin:/bin"
	}
	return h
}

// runForEachUser runs test as an unprivileged user and as the current user, because root uses a different code path.
func runForEachUser(t *testing.T, test func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome)) {
	t.Parallel()
	t.Run("unprivileged", func(t *testing.T) { t.Parallel(); test(t, newUnprivilegedHome) })
	t.Run("current", func(t *testing.T) { t.Parallel(); test(t, newSandboxHome) })
}

// newCommand returns a webagentd command with args, and changes the owner of the home's files to h.credential.
func (h *sandboxHome) newCommand(args ...string) *exec.Cmd {
	if h.credential != nil {
		_ = filepath.WalkDir(filepath.Dir(h.Project), func(path string, _ fs.DirEntry, _ error) error {
			_ = os.Lchown(path, nobodyID, nobodyID)
			return nil
		})
	}
	command := h.Command(args...)
	command.SysProcAttr = &syscall.SysProcAttr{Credential: h.credential}
	return command
}

// runScript runs the shell script script in a sandbox with flags, and returns its stdout followed by its stderr.
func (h *sandboxHome) runScript(script string, flags ...string) string {
	output := testkit.Run(h.t, h.newScriptCommand(script, flags...))
	return output.Stdout + output.Stderr
}

func (h *sandboxHome) newScriptCommand(script string, flags ...string) *exec.Cmd {
	const prelude = `direct() { curl -qsS --noproxy '*' -m 50 "$@"; }; `
	return h.newCommand(append(append([]string{"run"}, flags...), "--", "bash", "-c", prelude+script)...)
}

// evaluateLinesScript evaluates each line of its standard input, and prints a NUL byte after its output.
const evaluateLinesScript = `while read -r line; do eval "$line" 2>&1 </dev/null; printf '\0'; done`

// sandboxShell is a shell in a sandbox that evaluates one line at a time.
type sandboxShell struct {
	t       *testing.T
	command *exec.Cmd
	input   io.WriteCloser
	output  *bufio.Reader
}

func (h *sandboxHome) startShell(flags ...string) *sandboxShell {
	return startShell(h.t, h.newScriptCommand(evaluateLinesScript, flags...))
}

func startShell(t *testing.T, command *exec.Cmd) *sandboxShell {
	input, err := command.StdinPipe()
	testkit.RequireNoError(t, err)
	output, err := command.StdoutPipe()
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, command.Start())
	t.Cleanup(func() {
		input.Close()
		_ = command.Wait()
	})
	return &sandboxShell{t, command, input, bufio.NewReader(output)}
}

func (s *sandboxShell) evaluate(format string, args ...any) string {
	s.t.Helper()
	fmt.Fprintf(s.input, format+"\n", args...)
	output, err := s.output.ReadString(0)
	testkit.RequireNoError(s.t, err)
	return strings.TrimSuffix(output, "\x00")
}

func getPort(address string) string { return address[strings.LastIndexByte(address, ':')+1:] }

func TestSandboxChecksDirectConnections(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		dns := testkit.NewDNS(t)
		dns.Set("site.test", testkit.PublicIP)
		dns.Set("lan.test", testkit.ForbiddenIP)
		site := replaceIPWithName(testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page ")), "site.test")
		forbidden := testkit.ListenForbidden(t)
		namedForbidden := replaceIPWithName(forbidden, "lan.test")
		h := newHome(t, formatNetworkConfig(`"dnsServers": [%q]`, dns.Addr))

		output := h.runScript(fmt.Sprintf(`direct %[1]s; curl -qsS %[1]s; getent hosts secret-data.test >/dev/null
			for address in %s %s %s; do direct $address 2>/dev/null; echo -n "$? "; done`,
			site, forbidden, namedForbidden, testkit.ReserveAddr(t, testkit.PublicIP)))

		// curl's status 7 shows that connect itself fails, for a refused destination as for a closed port.
		assertContainsAll(t, output, "page page 7 7 7 webagentd: the guard refused "+forbidden+", "+namedForbidden+"; ",
			"webagentd set --add backends.network.allowHosts "+forbidden+" "+namedForbidden+"\n")
		assertContainsAll(t, testkit.Run(t, h.newCommand("log")).Stdout, "allowed  TCP site.test:",
			"refused  TCP "+forbidden, "[bash")
		if count := dns.LookupCount("secret-data.test"); count != 0 {
			t.Errorf("a lookup inside the sandbox caused %d DNS queries", count)
		}
	})
}

func TestSandboxDeliversDataWrittenBeforeExit(t *testing.T) {
	t.Parallel()
	listener := testkit.Listen(t, testkit.PublicIP)
	h := newUnprivilegedHome(t)
	h.runScript("echo last words >/dev/tcp/" + strings.Replace(listener.Addr().String(), ":", "/", 1))
	conn, err := listener.Accept()
	testkit.RequireNoError(t, err)
	defer conn.Close()
	if received, err := io.ReadAll(conn); string(received) != "last words\n" {
		t.Errorf("received %q, %v", received, err)
	}
}

func TestSandboxFollowsReloadsAndDaemonRestarts(t *testing.T) {
	t.Parallel()
	dns := testkit.NewDNS(t)
	dns.Set("site.test", testkit.PublicIP)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
	hostServer := replaceIPWithName(testkit.ServeEndpoint(t, testkit.NewStaticHandler("text/plain", "host server")), "localhost")
	h := newSandboxHome(t, formatNetworkConfig(`"dnsServers": [%q]`, dns.Addr))
	h.Serve()
	shell := h.startShell()

	assertContainsAll(t, shell.evaluate("direct %s", hostServer), "curl: (7)")
	h.MustRun("set", "--add", "network.allowHosts", trimScheme(hostServer))
	testkit.WaitUntil(t, "the reload", func() bool { return shell.evaluate("direct %s", hostServer) == "host server" })

	// A client may cache the resolved address, so the next daemon must map it to the same name.
	address := strings.Fields(shell.evaluate("getent hosts other.test >/dev/null; getent hosts site.test"))[0]
	h.Signal(syscall.SIGKILL)
	assertContainsAll(t, shell.evaluate("direct %s", replaceIPWithName(site, address)), "page")
	for _, client := range []string{"curl -qsS", "webagentd fetch"} {
		h.MustRun("stop")
		assertContainsAll(t, shell.evaluate("%s %s", client, site), "page")
	}
}

func TestSandboxOnlyHostNarrowsOneRun(t *testing.T) {
	t.Parallel()
	dns := testkit.NewDNS(t)
	dns.Set("*", testkit.PublicIP)
	site := testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, "page of ", r.Host)
	})
	allowed := replaceIPWithName(site, "allowed.test")
	other := replaceIPWithName(site, "other.test")
	h := newSandboxHome(t, formatNetworkConfig(`"dnsServers": [%q]`, dns.Addr))
	h.MustRun("fetch", other)
	lookupCount := dns.LookupCount("other.test")

	output := h.runScript(fmt.Sprintf(`direct %s; direct %[2]s; curl -qsS %[2]s; webagentd fetch %[2]s
		webagentd run -- curl -qsS %[2]s`, allowed, other), "--only-host", "allowed.test")
	assertContainsAll(t, output, "page of allowed.test", "to allow, add: --only-host other.test\n")
	assertContainsNone(t, output, "page of other.test")
	if dns.LookupCount("other.test") != lookupCount {
		t.Error("a host outside --only-host was resolved")
	}
	assertContainsAll(t, h.runScript("direct "+other), "page of other.test")
}

func TestSandboxServesInnerServerAndPublishesItsPort(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "python3")
	hostServer := testkit.ServeEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=600")
		fmt.Fprint(w, "host server")
	})
	sharedURL := replaceIPWithName(hostServer, "localhost") + "/page.txt"
	publishedPort := getPort(testkit.ReserveAddr(t, testkit.EndpointIP))
	h := newSandboxHome(t, formatNetworkConfig(`"allowHosts": ["localhost:%s"]`, getPort(hostServer)))
	testkit.WriteFile(t, filepath.Join(h.Project, "page.txt"), "inner server")
	assertContainsAll(t, h.MustRun("fetch", sharedURL), "host server")
	shell := h.startShell("--publish", publishedPort)
	defer shell.evaluate("kill $(jobs -p)")

	for port, address := range map[string]string{getPort(hostServer): "127.0.0.1", publishedPort: "::1"} {
		shell.evaluate("python3 -m http.server --bind %s %s >/dev/null 2>&1 &", address, port)
		url := "http://localhost:" + port + "/page.txt"
		testkit.WaitUntil(t, "the inner server", func() bool {
			return shell.evaluate("curl -qsS %s", url) == "inner server"
		})
		for _, client := range []string{"direct", "webagentd fetch"} {
			assertContainsAll(t, shell.evaluate("%s %s", client, url), "inner server")
		}
	}
	assertContainsAll(t, h.MustRun("fetch", sharedURL), "host server")
	for range 3 {
		_, body := getThroughProxy(t, nil, "http://127.0.0.1:"+publishedPort+"/page.txt")
		assertContainsAll(t, body, "inner server")
	}
	assertContainsAll(t, h.Run("run", "--publish", publishedPort, "true").Stderr, "--publish "+publishedPort,
		"address already in use")

	saveHeaders(t, h.Home, "Authorization: Bearer saved_9fK2", replaceIPWithName(hostServer, "localhost"))
	assertContainsAll(t, shell.evaluate("webagentd fetch %s", sharedURL), "not sent to a server inside the sandbox")
}

func TestSandboxDoesNotReportWaitingForItsOwnServer(t *testing.T) {
	t.Parallel()
	output := newUnprivilegedHome(t).runScript(`direct localhost:3000 2>/dev/null; direct localhost:3001 2>/dev/null
		python3 -m http.server --bind 127.0.0.1 3000 >/dev/null 2>&1 &
		for attempt in {1..500}; do direct localhost:3000 >/dev/null 2>&1 && break; sleep 0.1; done
		sleep 1; kill $!`)
	assertContainsAll(t, output, "127.0.0.1:3001")
	assertContainsNone(t, output, ":3000")
}

func TestSandboxRejectsInvalidFlags(t *testing.T) {
	t.Parallel()
	h := newSandboxHome(t)
	for flags, expected := range map[string]string{
		"--publish=0":                     "not a port",
		"--only-host=https://a.test/":     "is not a host",
		"--only-host=":                    "needs a host",
		"--allow-socket=.":                "not a Unix socket",
		"--no-sandbox --only-host=a.test": "no-sandbox",
	} {
		output := h.Run(append(append([]string{"run"}, strings.Fields(flags)...), "echo", "ran")...)
		if output.Status != 2 || output.Stdout != "" || !strings.Contains(output.Stderr, expected) {
			t.Errorf("%s: got %+v, expected status 2 and %q", flags, output, expected)
		}
	}
}

func TestSandboxFailsWhereNamespacesAreRefused(t *testing.T) {
	t.Parallel()
	h := newSandboxHome(t)
	// The limit applies only to the new user namespace.
	script := `echo 0 >/proc/sys/user/max_user_namespaces
		webagentd run echo confined; echo "status $?"; webagentd run --no-sandbox echo unconfined
		webagentd doctor; webagentd stop`
	command := exec.Command(testkit.RequireProgram(t, "unshare"), "-r", "sh", "-c", script)
	command.Dir = h.Project
	command.Env = h.Env
	output := testkit.Run(t, command)
	assertContainsAll(t, output.Stderr, "user.max_user_namespaces=15000 | sudo tee", "--no-sandbox")
	assertContainsAll(t, output.Stdout, "sandbox warning: ", "user.max_user_namespaces=15000")
	assertContainsAll(t, h.Run("doctor").Stdout, "can confine a command")
	if !strings.HasPrefix(output.Stdout, "status 1\nunconfined\n") {
		t.Errorf("stdout = %q", output.Stdout)
	}
}
