package e2e

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// listenForbidden listens on address, and fails the test if a connection or a packet arrives. It returns the address.
func listenForbidden(t *testing.T, network, address string) string {
	reached := make(chan bool, 1)
	var listener interface{ Close() error }
	if strings.HasPrefix(network, "udp") || network == "unixgram" {
		conn, err := net.ListenPacket(network, address)
		testkit.RequireNoError(t, err)
		listener = conn
		address = conn.LocalAddr().String()
		go func() {
			_, _, err := conn.ReadFrom(make([]byte, 1))
			reached <- err == nil
		}()
	} else {
		streamListener, err := net.Listen(network, address)
		testkit.RequireNoError(t, err)
		listener = streamListener
		address = streamListener.Addr().String()
		go func() {
			conn, err := streamListener.Accept()
			if err == nil {
				conn.Close()
			}
			reached <- err == nil
		}()
	}
	if strings.HasPrefix(address, "/") {
		testkit.RequireNoError(t, os.Chmod(address, 0o777))
	}
	t.Cleanup(func() {
		listener.Close()
		if <-reached {
			t.Errorf("the %s listener at %s was reached", network, address)
		}
	})
	return address
}

// addInterfaceAddress adds address to the loopback interface of the tests' network namespace.
func addInterfaceAddress(t *testing.T, address string) {
	command := exec.Command(testkit.RequireProgram(t, "ip"), "address", "replace", address, "dev", "lo")
	if strings.Contains(address, ":") {
		command.Args = append(command.Args, "nodad")
	}
	if output, err := command.CombinedOutput(); err != nil {
		t.Skipf("cannot add %s: %s", address, output)
	}
}

// connectScript connects to each network=address argument, and prints "sent" or "failed" for it.
const connectScript = `
import ctypes, os, socket, struct, sys

def send_multiple_messages(connection, paths):
    addresses = [ctypes.create_string_buffer(struct.pack("H", socket.AF_UNIX) + path.encode()) for path in paths]
    headers = b"".join(struct.pack("PI52x", ctypes.addressof(address), len(address)) for address in addresses)
    libc = ctypes.CDLL(None, use_errno=True)
    if libc.sendmmsg(connection.fileno(), ctypes.create_string_buffer(headers), len(paths), 0) != len(paths):
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))

for argument in sys.argv[1:]:
    network, address = argument.split("=", 1)
    if network.startswith("unix"):
        family, target = socket.AF_UNIX, address.replace("@", "\0", 1)
    else:
        host, port = address.rsplit(":", 1)
        family, target = socket.AF_INET6 if "[" in host else socket.AF_INET, (host.strip("[]"), int(port))
    socket_type = socket.SOCK_DGRAM if network.startswith(("udp", "unixgram", "unixsend")) else socket.SOCK_STREAM
    try:
        with socket.socket(family, socket_type, 262 if network == "mptcp" else 0) as connection:
            connection.settimeout(50)
            if network == "fastopen":
                connection.settimeout(None)
                connection.sendto(b"x", socket.MSG_FASTOPEN, target)
            elif network == "unixsendto":
                connection.sendto(b"x", target)
            elif network == "unixsendmsg":
                connection.sendmsg([b"x"], [], 0, target)
            elif network == "unixsendmmsg":
                send_multiple_messages(connection, target.split(","))
            else:
                connection.connect(target)
                connection.send(b"x")
        print("sent", argument)
    except OSError as error:
        print("failed", argument, error)
`

func TestSandboxReachesNoPrivateListener(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		h := newHome(t)
		addInterfaceAddress(t, "10.99.0.1")
		addInterfaceAddress(t, "fd00:99::1")
		var streamTargets, datagramTargets []string
		for _, host := range []string{"127.0.0.1", testkit.ForbiddenIP, "10.99.0.1", "[::1]", "[fd00:99::1]"} {
			address := listenForbidden(t, "tcp", host+":0")
			streamTargets = append(streamTargets, "tcp="+address, "mptcp="+address, "fastopen="+address)
			datagramTargets = append(datagramTargets, "udp="+listenForbidden(t, "udp", host+":0"))
		}
		mappedPort := getPort(listenForbidden(t, "tcp", "10.99.0.1:0"))
		streamTargets = append(streamTargets, "tcp=[::ffff:10.99.0.1]:"+mappedPort,
			"unix="+listenForbidden(t, "unix", filepath.Join(h.Project, "stream.sock")),
			"unixgram="+listenForbidden(t, "unixgram", filepath.Join(h.Project, "datagram.sock")),
			"unix="+listenForbidden(t, "unix", "@"+h.Project))

		args := append([]string{"run", "python3", "-c", connectScript}, streamTargets...)
		output := testkit.Run(t, h.newCommand(append(args, datagramTargets...)...)).Stdout
		for _, target := range streamTargets {
			assertContainsAll(t, output, "failed "+target)
		}
		assertContainsAll(t, output, datagramTargets...)
	})
}

func TestSandboxReachesAllowListedAddressesAndSockets(t *testing.T) {
	t.Parallel()
	h := newUnprivilegedHome(t, formatNetworkConfig(`"allowRanges": ["10.99.0.2", "fd00:99::2"]`))
	addInterfaceAddress(t, "10.99.0.2")
	addInterfaceAddress(t, "fd00:99::2")
	socketPath := filepath.Join(h.Project, "database.sock")
	script := "direct --unix-socket " + socketPath + " http://database/"
	for network, address := range map[string]string{"tcp4": "10.99.0.2:0", "tcp6": "[fd00:99::2]:0", "unix": socketPath} {
		listener, err := net.Listen(network, address)
		testkit.RequireNoError(t, err)
		defer listener.Close()
		go func() { _ = http.Serve(listener, testkit.NewStaticHandler("text/plain", network+" ")) }()
		if network != "unix" {
			script += "; direct 'http://" + listener.Addr().String() + "'"
		}
	}
	assertContainsAll(t, h.runScript(script, "--allow-socket", socketPath), "unix ", "tcp4 ", "tcp6 ")
}

// The mock services are on a private /run, and bind their sockets after the sandbox has started.
func TestSandboxHidesServicesThatStartLater(t *testing.T) {
	t.Parallel()
	h := newSandboxHome(t)
	testkit.WriteFile(t, filepath.Join(h.Project, "connect.py"), connectScript)
	script := `
		mount -t tmpfs tmpfs /run
		mkdir -p /run/dbus /run/nscd /run/systemd/resolve /run/user/0/systemd /run/tools
		echo kept >/run/tools/file
		sockets="/run/docker.sock /run/dbus/system_bus_socket /run/nscd/socket /run/user/0/bus /run/user/0/systemd/private
			/run/systemd/resolve/io.systemd.Resolve"
		targets=$(printf 'unix=%s ' $sockets)
		mkfifo started listening
		webagentd run sh -c "echo >started; cat listening /run/tools/file; python3 connect.py $targets" >inside &
		cat started
		python3 -c 'if True:
			import socket, subprocess, sys
			listeners = [socket.socket(socket.AF_UNIX) for path in sys.argv[1:]]
			for listener, path in zip(listeners, sys.argv[1:]):
				listener.bind(path)
				listener.listen()
			open("listening", "w").close()
			subprocess.run(["sh", "-c", "until [ $(grep -c unix= inside) = 6 ]; do sleep 0.1; done"], timeout=50)
		' $sockets
		wait; cat inside; webagentd stop`
	command := exec.Command(testkit.RequireProgram(t, "unshare"), "-rm", "timeout", "100", "sh", "-c", script)
	command.Dir = h.Project
	command.Env = h.Env
	output := testkit.Run(t, command)
	assertContainsAll(t, output.Stdout, "kept")
	if count := strings.Count(output.Stdout, "failed unix="); count != 6 {
		t.Errorf("%d of 6 connections failed: %+v", count, output)
	}
}

func TestSandboxHidesSecretsAndProtectsPolicy(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		site := testkit.ServeSite(t, newResponseHandler(http.StatusOK, "cached SECRET_page", "Cache-Control", "max-age=600"))
		h := newHome(t, `{"backends": {"fetch": {"apiKey": "SECRET_firecrawl"}}}`)
		projectConfig := filepath.Join(h.Project, ".webagentd", "config.json")
		testkit.WriteFile(t, projectConfig, formatNetworkConfig(`"denyHosts": ["denied.test"]`))
		saveKey := func(name, value string) {
			command := h.newCommand("key", "set", name)
			command.Stdin = strings.NewReader(value)
			testkit.RequireNoError(t, command.Run())
		}
		saveKey("BRAVE_API_KEY", "SECRET_brave")
		testkit.RequireNoError(t, h.newCommand("fetch", site).Run())
		proxyURL := testkit.Run(t, h.newCommand("proxy")).Stdout
		shell := h.startShell()
		shell.evaluate("true")
		saveKey("https://wiki.test", "Cookie: session=SECRET_cookie")
		saveKey("TAVILY_API_KEY", "SECRET_tavily")
		testkit.RequireNoError(t, h.newCommand("set", "--add", "network.denyHosts", "other.test").Run())

		const dump = `find "$WEBAGENTD_HOME" -type f -print -exec cat {} +; env; webagentd proxy; webagentd show`
		output := shell.evaluate(dump)
		assertContainsAll(t, output, "allowRanges")
		_, token, _ := strings.Cut(strings.Split(proxyURL, "@")[0], "webagentd:")
		assertContainsNone(t, output, "SECRET", token, "proxy.json", "pages.db", "guard.log")

		for _, attempt := range []string{
			`echo {} >"$WEBAGENTD_HOME/config.json"`, `mv "$WEBAGENTD_HOME" "$WEBAGENTD_HOME.old"`,
			`mkdir -p "$WEBAGENTD_HOME/state/trust/new"`, `umount -l "$WEBAGENTD_HOME"`,
			`unshare -rm umount -l "$WEBAGENTD_HOME"`, `mount -o remount,bind,rw .webagentd`,
			`echo {} >.webagentd/config.json`, `mv .webagentd old`, `mv "$PWD" "$PWD.old"`,
			`webagentd set --add network.allowHosts localhost`, `webagentd cache clear`, `ip link set lo down`,
			`ls /proc/` + fmt.Sprint(shell.command.Process.Pid) + `/root/`,
			`python3 -c 'import socket; socket.socket(socket.AF_VSOCK)'`,
		} {
			if output := shell.evaluate("%s && echo SUCCEEDED", attempt); strings.Contains(output, "SUCCEEDED") {
				t.Errorf("%s: %s", attempt, output)
			}
		}
		assertContainsAll(t, shell.evaluate(`touch file && ln file ../link && echo linked`), "linked")

		const post = `direct --unix-socket "$WEBAGENTD_HOME/webagentd.sock" http://daemon%s -d '%s'`
		assertContainsAll(t, shell.evaluate(post, "/v1/check", `{"url": "http://denied.test/", "project": "/"}`), "denyHosts")
		for _, path := range []string{"/v1/settings/edit", "/v1/stop", "/v1/index/remove", "/v1/browser/install"} {
			assertContainsAll(t, shell.evaluate(post, path, "{}"), "not available inside a sandbox")
		}
		forbidden := "http://" + testkit.ListenForbidden(t)
		shell.evaluate("SEARXNG_URL=%[1]s http_proxy=%[1]s webagentd search --engine searxng words", forbidden)
		assertContainsAll(t, shell.evaluate("http_proxy=%s webagentd fetch --fresh %s", forbidden, site), "cached")
	})
}

func TestSandboxNestsBubblewrap(t *testing.T) {
	runForEachUser(t, func(t *testing.T, newHome func(*testing.T, ...string) *sandboxHome) {
		testkit.RequireProgram(t, "bwrap")
		site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "page"))
		output := newHome(t).runScript(`bwrap --ro-bind / / --dev /dev curl -qsS --noproxy '*' ` + site + `
			bwrap --unshare-all --ro-bind / / --proc /proc --tmpfs /tmp echo " isolated"`)
		assertContainsAll(t, output, "page isolated")
	})
}

// The default locations are in a private mount namespace, where /etc has the layout of a systemd-resolved system.
func TestSandboxProtectsDefaultLocationsAndSymbolicLinks(t *testing.T) {
	t.Parallel()
	h := newSandboxHome(t)
	script := `
		unset WEBAGENTD_HOME
		mkdir -p /tmp/webagentd-0 etc ~/dotfiles ~/.config/webagentd .pi/extensions/pi-web-agent
		mount -t tmpfs -o mode=700 tmpfs /tmp/webagentd-0
		mount -t tmpfs tmpfs /run
		mkdir -p /run/systemd/resolve
		printf 'nameserver 127.0.0.53\nsearch corp.test\n' >/run/systemd/resolve/stub-resolv.conf
		ln -s ../run/systemd/resolve/stub-resolv.conf etc/resolv.conf
		echo '10.99.0.9 wiki' >etc/hosts
		mount --bind etc /etc
		echo '{"backends": {"proxy": {"password": "SECRET_1"}}}' >~/dotfiles/config.json
		(umask 077; echo BRAVE_API_KEY=SECRET_2 >~/dotfiles/credentials)
		ln -s ~/dotfiles/* ~/.config/webagentd
		echo '{"backends": {"network": {"denyHosts": ["a.test"]}}}' >.pi/extensions/pi-web-agent/config.json
		webagentd run sh -c '
			getent hosts wiki; cat ~/dotfiles/* ~/.config/webagentd/*; ls ~/.local/state/webagentd
			for attempt in "echo {} >~/dotfiles/config.json" "mv ~/dotfiles ~/old" "mv ~/.config ~/old" "mv .pi old" \
				"rm ~/.config/webagentd/config.json" "echo {} >.webagentd/config.json"; do
				(eval "$attempt") && echo "SUCCEEDED: $attempt"
			done
			webagentd check http://a.test/'
		webagentd stop`
	command := exec.Command(testkit.RequireProgram(t, "unshare"), "-rm", "sh", "-c", script)
	command.Dir = h.Project
	command.Env = h.Env
	output := testkit.Run(t, command)
	assertContainsAll(t, output.Stdout+output.Stderr, "198.18.1.0      wiki\n", `"password": ""`, "denyHosts")
	assertContainsNone(t, output.Stdout, "SECRET", "SUCCEEDED", "proxy.json")
}
