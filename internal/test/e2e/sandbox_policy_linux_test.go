package e2e

import (
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// replaceScript renames the directory $1 and creates another with a file at the relative path $2, with the content $3.
// It renames through a descriptor in a mount namespace that has none of the sandbox's mount points.
const replaceScript = `
bwrap --ro-bind /usr /usr --ro-bind-try /lib /lib --ro-bind-try /lib64 /lib64 /usr/bin/python3 -c \
	'import os, sys; os.rename(sys.argv[1], sys.argv[1] + ".old", src_dir_fd=9, dst_dir_fd=9)' "${1##*/}" 9<"${1%/*}" &&
	mkdir -p "$(dirname "$1/$2")" && echo "$3" >"$1/$2" && echo replaced
`

func TestSandboxRefusesPolicyFromReplacedDirectory(t *testing.T) {
	t.Parallel()
	testkit.RequireProgram(t, "bwrap")
	for _, scope := range []string{"user", "project"} {
		t.Run(scope, func(t *testing.T) {
			t.Parallel()
			site := testkit.ServeSite(t, func(http.ResponseWriter, *http.Request) { t.Error("the denied site was reached") })
			denyConfig := formatNetworkConfig(`"denyHosts": [%q]`, testkit.PublicIP)
			h := newUnprivilegedHome(t)
			directory := filepath.Join(h.Project, ".webagentd")
			replacement := "{}"
			if scope == "user" {
				directory = h.Paths.Config
				replacement = formatNetworkConfig(`"allowRanges": [%q]`, testkit.PublicIP)
			}
			testkit.WriteFile(t, filepath.Join(directory, "config.json"), denyConfig)
			testkit.WriteFile(t, filepath.Join(h.Project, "replace.sh"), replaceScript)

			output := h.runScript(`sh replace.sh ` + directory + ` config.json '` + replacement + `'; sleep 0.1
				direct ` + site + `; curl -qsS -m 10 ` + site + `; webagentd fetch --timeout 10 ` + site)
			assertContainsAll(t, output, "replaced\n", directory+" was moved or replaced", "review its content")
		})
	}
}

func TestSandboxRefusesPolicyAfterDirectoryIsMovedBack(t *testing.T) {
	t.Parallel()
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
	h := newSandboxHome(t)
	shell := h.startShell()
	assertContainsAll(t, shell.evaluate("curl -qsS %s", site), "page")
	testkit.RequireNoError(t, os.Rename(h.Project, h.Project+".old"))
	testkit.RequireNoError(t, os.Rename(h.Project+".old", h.Project))
	assertContainsAll(t, shell.evaluate("curl -qsS %s", site), "was moved or replaced")
	assertContainsAll(t, h.runScript("curl -qsS "+site), "page")
}

func TestSandboxProtectsLinkedFilesAfterTheyAreRewritten(t *testing.T) {
	t.Parallel()
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
	h := newSandboxHome(t)
	dotfiles := filepath.Join(filepath.Dir(h.Project), "dotfiles")
	testkit.WriteFile(t, filepath.Join(dotfiles, "other"), "other file")
	saveKey := func(value string) {
		command := h.newCommand("key", "set", "brave")
		command.Stdin = strings.NewReader(value)
		testkit.RequireNoError(t, command.Run())
	}
	saveKey("SECRET_1")
	for _, name := range []string{"config.json", "credentials"} {
		testkit.RequireNoError(t, os.Rename(filepath.Join(h.Paths.Config, name), filepath.Join(dotfiles, name)))
		testkit.RequireNoError(t, os.Symlink(filepath.Join(dotfiles, name), filepath.Join(h.Paths.Config, name)))
	}
	shell := h.startShell()
	shell.evaluate("true")
	saveKey("SECRET_2")
	h.MustRun("set", "--add", "network.denyHosts", "denied.test")

	output := shell.evaluate("cat %[1]s/*; echo {} >%[1]s/config.json && echo SUCCEEDED; curl -qsS %s", dotfiles, site)
	assertContainsAll(t, output, "other file", "page")
	assertContainsNone(t, output, "SECRET", "SUCCEEDED")
}

func TestSandboxRefusesHostSocketsCreatedAfterStart(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		testkit.RequireProgram(t, "bwrap")
		h := newHome(t)
		testkit.WriteFile(t, filepath.Join(h.Project, "connect.py"), connectScript)
		allowedPath := filepath.Join(h.Project, "allowed.sock")
		listenAllowed := func() net.Listener {
			listener, err := net.Listen("unix", allowedPath)
			testkit.RequireNoError(t, err)
			testkit.RequireNoError(t, os.Chmod(allowedPath, 0o777))
			return listener
		}
		firstListener := listenAllowed()
		command := h.newScriptCommand(evaluateLinesScript, "--allow-socket", allowedPath)
		var stderr testkit.Buffer
		command.Stderr = &stderr
		shell := startShell(t, command)
		shell.evaluate("true")
		firstListener.Close()
		defer listenAllowed().Close()
		latePath := listenForbidden(t, "unix", filepath.Join(h.Project, "late.sock"))

		output := shell.evaluate(`ln -s %[1]s link; exec 8<.; ln late.sock hard; python3 connect.py unix=%[1]s `+
			`unix=late.sock unix=link unix=hard unix=/proc/self/fd/8/late.sock unix=allowed.sock`, latePath)
		output += shell.evaluate("bwrap --unshare-all --dev-bind / / --tmpfs /mnt --bind . /mnt/x " +
			"python3 connect.py unix=/mnt/x/late.sock")
		assertContainsAll(t, output, "failed unix="+latePath, "failed unix=late.sock", "failed unix=link", "failed unix=hard",
			"failed unix=/proc/self", "failed unix=/mnt/x", "sent unix=allowed.sock")

		const connectToOwnSocket = `python3 -c 'import os, socket; server = socket.socket(socket.AF_UNIX); ` +
			`server.bind("own"); server.listen(); os.symlink(os.getcwd() + "/own", "own-link"); ` +
			`[socket.socket(socket.AF_UNIX).connect(p) for p in ("own", "own-link", "/proc/self/cwd/own")]; print("own")'`
		for _, prefix := range []string{"", "bwrap --unshare-all --dev-bind / / --proc /proc --tmpfs /mnt --chdir /mnt "} {
			if output := shell.evaluate("%s%s", prefix, connectToOwnSocket); output != "own\n" {
				t.Errorf("%q: connecting to the command's own socket printed %s", prefix, output)
			}
		}
		shell.input.Close()
		testkit.WaitUntil(t, "the hint", func() bool { return strings.Contains(stderr.String(), "--allow-socket "+latePath) })
	})
}

// listenScript binds a stream socket and a datagram socket at the paths in its arguments. It then forks a process that
// keeps them open until the file "done" exists.
const listenScript = `
import os, socket, sys, time
stream = socket.socket(socket.AF_UNIX)
stream.bind(sys.argv[1] + ".tmp")
os.rename(sys.argv[1] + ".tmp", sys.argv[1])
stream.listen()
datagram = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
datagram.bind(sys.argv[2])
deadline = time.time() + 120
if os.fork() == 0:
    while not os.path.exists("done") and os.path.exists("listen.py") and time.time() < deadline:
        time.sleep(0.05)
`

func TestSandboxReachesOnlyItsOwnUnixSockets(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		h := newHome(t)
		testkit.WriteFile(t, filepath.Join(h.Project, "connect.py"), connectScript)
		testkit.WriteFile(t, filepath.Join(h.Project, "listen.py"), listenScript)
		defer testkit.WriteFile(t, filepath.Join(h.Project, "done"), "")
		h.runScript(`python3 -c 'import socket; socket.socket(socket.AF_UNIX).bind("stale")'`)
		otherSandbox := h.startShell()
		otherSandbox.evaluate("python3 listen.py other-stream other-datagram >/dev/null 2>&1")
		shell := h.startShell()
		shell.evaluate("python3 listen.py own-stream own-datagram >/dev/null 2>&1")
		shell.evaluate("unshare -cn python3 listen.py nested-stream nested-datagram >/dev/null 2>&1")
		listenForbidden(t, "unixgram", filepath.Join(h.Project, "host-datagram"))

		const denied = " [Errno 13] Permission denied\n"
		for target, expectedError := range map[string]string{
			"unix=own-stream": "", "unixgram=own-datagram": "", "unixsendto=own-datagram": "",
			"unix=nested-stream": "", "unixsendto=nested-datagram": "",
			"unix=other-stream": denied, "unixgram=other-datagram": denied, "unixsendto=other-datagram": denied,
			"unixsendto=host-datagram": denied, "unixsendmsg=host-datagram": denied, "unixsendmsg=own-datagram": "",
			"unixsendmmsg=own-datagram,host-datagram": denied, "unixsendmmsg=own-datagram,nested-datagram": "",
			"unix=stale":   " [Errno 111] Connection refused\n",
			"unix=missing": " [Errno 2] No such file or directory\n",
		} {
			expected := "sent " + target + "\n"
			if expectedError != "" {
				expected = "failed " + target + expectedError
			}
			if output := shell.evaluate("python3 connect.py %s", target); output != expected {
				t.Errorf("got %q, expected %q", output, expected)
			}
		}
	})
}

func TestSandboxHidesKeysInEnvironmentAndProjectConfig(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		var receivedHeaders testkit.Buffer
		searxng := testkit.ServeEndpoint(t, func(w http.ResponseWriter, r *http.Request) {
			_ = r.Header.Write(&receivedHeaders)
			testkit.NewStaticHandler("application/json", `{"results": [{"url": "https://site.test/", "title": "Hit"}]}`)(w, r)
		})
		h := newHome(t)
		h.Env = append(h.Env, "SEARXNG_URL="+searxng, "SEARXNG_API_KEY=SECRET_searxng", "GITHUB_TOKEN=for_gh")
		testkit.WriteFile(t, filepath.Join(h.Project, ".webagentd", "config.json"),
			`{"backends": {"fetch": {"apiKey": "SECRET_project"}, "network": {"denyHosts": ["denied.test"]}}}`)
		testkit.RequireNoError(t, h.newCommand("trust", "--yes").Run())

		output := h.runScript(`env; cat .webagentd/* /proc/$PPID/environ; webagentd search --engine searxng words`,
			"--allow-env", "GITHUB_TOKEN")
		assertContainsAll(t, output, "GITHUB_TOKEN=for_gh", "denied.test", "Hit")
		assertContainsNone(t, output, "SECRET")
		assertContainsAll(t, receivedHeaders.String(), "SECRET_searxng")
	})
}

func TestSandboxExplainsUnavailableCommands(t *testing.T) {
	t.Parallel()
	shell := newUnprivilegedHome(t).startShell()
	for _, command := range []string{"stop", "serve", "key list", "set cache.maxMB 1", "install service", "cache clear", "log"} {
		output := shell.evaluate("env -u WEBAGENTD_SANDBOX webagentd %s; echo status $?", command)
		assertContainsAll(t, output, "is not available inside a sandbox: ", "status 1")
	}
	assertContainsAll(t, shell.evaluate("webagentd cache && webagentd show && echo SUCCEEDED"), "SUCCEEDED")
}
