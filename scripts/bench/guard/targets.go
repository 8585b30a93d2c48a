package main

import (
	"encoding/base64"
	"log"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// benchmarkTarget is a proxy under test, or the direct connection to the origin.
type benchmarkTarget struct {
	t       testkit.T
	origin  string // host:port
	proxy   string // host:port, or empty for none
	headers string // the request headers that the proxy requires
	process testkit.Process
}

func startGuard(t testkit.T, origin, binary string) *benchmarkTarget {
	home := testkit.NewHome(t)
	home.Binary = binary
	home.Serve()
	address, err := url.Parse(testkit.MustCall(home, api.Proxy, api.Common{Project: home.Project}).URL)
	testkit.RequireNoError(t, err)
	credentials := base64.StdEncoding.EncodeToString([]byte(address.User.String()))
	return &benchmarkTarget{
		t: t, origin: origin, proxy: address.Host, process: testkit.Process(home.PID),
		headers: "Proxy-Authorization: Basic " + credentials + "\r\n",
	}
}

// installSmokescreen builds Smokescreen with its own dependency versions, unless it is cached. The build may need the
// network, so it runs before the benchmark enters its network namespace.
func installSmokescreen() string {
	cache, err := os.UserCacheDir()
	if err != nil {
		log.Fatal(err)
	}
	program := filepath.Join(cache, "webagentd-bench", "smokescreen-v0.1.0", "smokescreen")
	if _, err := os.Stat(program); err == nil {
		return program
	}
	install := exec.Command("go", "install", "github.com/stripe/smokescreen@v0.1.0")
	install.Env = append(os.Environ(), "GOBIN="+filepath.Dir(program), "CGO_ENABLED=0")
	install.Stderr = os.Stderr
	if err := install.Run(); err != nil {
		log.Fatal("installing Smokescreen: ", err)
	}
	return program
}

func startSmokescreen(t testkit.T, origin, program string) *benchmarkTarget {
	addr := testkit.ReserveAddr(t, testkit.EndpointIP)
	ip, port, _ := net.SplitHostPort(addr)
	statsd, err := net.ListenPacket("udp", ip+":0")
	testkit.RequireNoError(t, err)
	output, err := os.Create(filepath.Join(testkit.TempDir(t), "log"))
	testkit.RequireNoError(t, err)
	t.Cleanup(func() { output.Close(); statsd.Close() })
	command := exec.Command(program, "--listen-ip", ip, "--listen-port", port, "--allow-range", testkit.PublicIP+"/32",
		"--statsd-address", statsd.LocalAddr().String())
	command.Env = []string{}
	command.Stdout = output
	command.Stderr = output
	testkit.StartServer(t, addr, command)
	return &benchmarkTarget{t: t, origin: origin, proxy: addr, process: testkit.Process(command.Process.Pid)}
}

func startSquid(t testkit.T, origin string) *benchmarkTarget {
	squid := testkit.StartSquid(t, testkit.ProxyOptions{})
	return &benchmarkTarget{
		t:       t,
		origin:  origin,
		proxy:   strings.TrimPrefix(squid.URL, "http://"),
		process: testkit.Process(squid.PID),
	}
}
