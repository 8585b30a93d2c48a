package testkit

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
)

// ProxyOptions configure a real upstream proxy. The zero value allows any client to connect to any port.
type ProxyOptions struct {
	Username, Password string            // letters, digits and hyphens
	DefaultPortRules   bool              // allow CONNECT to port 443 only, which is both proxies' default
	Hosts              map[string]string // Squid only: host names that only the proxy resolves, with their addresses
	Directives         string            // additional lines for the configuration file
}

// Proxy is a running Squid or tinyproxy.
type Proxy struct {
	URL     string
	PID     int
	logPath string
}

// Log returns a "METHOD target" line for each request. Squid writes a line when its request or tunnel has ended.
func (p *Proxy) Log() string {
	text, _ := os.ReadFile(p.logPath)
	return string(text)
}

// StartSquid starts Squid on EndpointIP with the options o.
func StartSquid(t T, o ProxyOptions) *Proxy {
	t.Helper()
	program := RequireProgram(t, "squid")
	dir := TempDir(t)
	addr := ReserveAddr(t, EndpointIP)
	var hosts strings.Builder
	for name, address := range o.Hosts {
		fmt.Fprintln(&hosts, address, name)
	}
	var rules string
	if o.Username != "" {
		rules = "auth_param basic program /bin/sh " + dir + "/login\nauth_param basic children 1\nacl known proxy_auth REQUIRED\nhttp_access deny !known\n"
	}
	if o.DefaultPortRules {
		rules += "acl SSL_ports port 443\nhttp_access deny CONNECT !SSL_ports\n"
	}
	rules += o.Directives + "\n"
	files := map[string]string{
		"hosts": hosts.String(),
		"login": fmt.Sprintf(`while read -r login; do if [ "$login" = "%s %s" ]; then echo OK; else echo ERR; fi; done`,
			o.Username, o.Password),
		"squid.conf": fmt.Sprintf(`http_port %[1]s
visible_hostname squid.test
pid_filename none
netdb_filename none
pinger_enable off
cache deny all
memory_cache_shared off
max_filedescriptors 8192
dns_nameservers 127.0.0.1
dns_timeout 1 second
hosts_file %[2]s/hosts
cache_log /dev/null
logformat brief %%rm %%ru %%>Hs
access_log stdio:%[2]s/log brief
%[3]shttp_access allow all
`, addr, dir, rules),
	}
	// When root starts Squid, it switches to another user.
	RequireNoError(t, os.Chmod(dir, 0o777))
	for name, content := range files {
		RequireNoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644))
	}
	serviceName := "t" + rand.Text()[:12] // the name of Squid's shared memory segments, which remain after it is killed
	t.Cleanup(func() {
		segments, _ := filepath.Glob("/dev/shm/" + serviceName + "-*")
		for _, segment := range segments {
			_ = syscall.Unlink(segment)
		}
	})
	return startProxy(t, addr, dir,
		exec.Command(program, "-N", "-d", "1", "-n", serviceName, "-f", filepath.Join(dir, "squid.conf")))
}

// StartTinyproxy starts tinyproxy on EndpointIP with the options o.
func StartTinyproxy(t T, o ProxyOptions) *Proxy {
	t.Helper()
	program := RequireProgram(t, "tinyproxy")
	dir := TempDir(t)
	addr := ReserveAddr(t, EndpointIP)
	config := fmt.Sprintf("Listen %s\nPort %s\nTimeout 60\nLogLevel Connect\nLogFile \"%s/log\"\n%s\n",
		EndpointIP, strings.TrimPrefix(addr, EndpointIP+":"), dir, o.Directives)
	if o.DefaultPortRules {
		config += "ConnectPort 443\n"
	}
	if o.Username != "" {
		config += fmt.Sprintf("BasicAuth %s %s\n", o.Username, o.Password)
	}
	WriteFile(t, filepath.Join(dir, "tinyproxy.conf"), config)
	return startProxy(t, addr, dir, exec.Command(program, "-d", "-c", filepath.Join(dir, "tinyproxy.conf")))
}

func startProxy(t T, addr, dir string, command *exec.Cmd) *Proxy {
	t.Helper()
	StartServer(t, addr, command)
	return &Proxy{URL: "http://" + addr, PID: command.Process.Pid, logPath: filepath.Join(dir, "log")}
}
