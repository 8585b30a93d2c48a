package e2e

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"webagentd/internal/test/testkit"
)

// newClientHome requires programs, and returns a home in which every name resolves to testkit.PublicIP.
func newClientHome(t *testing.T, programs ...string) *sandboxHome {
	for _, program := range programs {
		testkit.RequireProgram(t, program)
	}
	dns := testkit.NewDNS(t)
	dns.Set("*", testkit.PublicIP)
	return newSandboxHome(t, formatNetworkConfig(`"dnsServers": [%q]`, dns.Addr))
}

func createZip(t *testing.T, files map[string]string) string {
	var buffer bytes.Buffer
	archive := zip.NewWriter(&buffer)
	for name, content := range files {
		file, err := archive.Create(name)
		testkit.RequireNoError(t, err)
		fmt.Fprint(file, content)
	}
	testkit.RequireNoError(t, archive.Close())
	return buffer.String()
}

// startRegistry serves files, which maps a URL path to its content, at the host registry.test.
func startRegistry(t *testing.T, files map[string]string) string {
	return replaceIPWithName(testkit.ServeSite(t, func(w http.ResponseWriter, r *http.Request) {
		content, exists := files[r.URL.Path]
		if !exists {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, strings.ReplaceAll(content, "REGISTRY_HOST", r.Host))
	}), "registry.test")
}

func TestSandboxRunsGitOverHTTPSAndSSH(t *testing.T) {
	t.Parallel()
	h := newClientHome(t, "git", "ssh", "ssh-agent")
	ca := testkit.NewCA(t)
	backend := &cgi.Handler{
		Path: testkit.RequireProgram(t, "git"), Args: []string{"http-backend"},
		Env: []string{"GIT_PROJECT_ROOT=" + h.Project, "GIT_HTTP_EXPORT_ALL=1"},
	}
	httpsURL := replaceIPWithName(ca.Serve(testkit.PublicIP, backend.ServeHTTP, "git.test"), "git.test")
	runShellScript(t, h.Home, `git init -q repo; echo hello >repo/file; git -C repo add file
		git -C repo -c user.name=t -c user.email=t@test commit -qm file
		ssh-keygen -q -t ed25519 -N '' -f host_key; ssh-keygen -q -t ed25519 -N '' -f user_key`)
	sshAddress := testkit.ReserveAddr(t, testkit.PublicIP)
	_ = os.MkdirAll("/run/sshd", 0o755) // sshd requires this directory when it runs as root
	testkit.StartServer(t, sshAddress, exec.Command(testkit.RequireProgram(t, "sshd"), "-De", "-f", os.DevNull,
		"-h", filepath.Join(h.Project, "host_key"), "-o", "ListenAddress="+sshAddress, "-o", "PidFile=none",
		"-o", "AuthorizedKeysFile="+filepath.Join(h.Project, "user_key.pub"), "-o", "StrictModes=no"))
	account, err := user.Current()
	testkit.RequireNoError(t, err)
	sshURL := "ssh://" + account.Username + "@" + replaceIPWithName(sshAddress, "git.test") + h.Project + "/repo"

	// The key is only in the agent, which runs outside the sandbox.
	output := runShellScript(t, h.Home, `eval "$(ssh-agent -a "$PWD/agent.sock")" >/dev/null; trap 'kill $SSH_AGENT_PID' EXIT
		ssh-add -q user_key; rm user_key
		export GIT_SSH_COMMAND="ssh -q -F /dev/null -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null"
		webagentd run git -c http.sslCAInfo="$1" clone -q "$2/repo" https
		webagentd run git clone -q "$3" ssh
		cat https/file ssh/file; webagentd log`, ca.File, httpsURL, sshURL)
	assertContainsAll(t, output.Stdout+output.Stderr, "hello\nhello\n", "CONNECT git.test:", "TCP git.test:"+getPort(sshAddress))
}

func TestSandboxRunsPip(t *testing.T) {
	t.Parallel()
	const wheel = "/sample-1.0-py3-none-any.whl"
	registry := startRegistry(t, map[string]string{
		"/simple/sample/": `<!DOCTYPE html><a href="` + wheel + `">sample</a>`,
		wheel: createZip(t, map[string]string{
			"sample.py":                     "installed by pip",
			"sample-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n",
			"sample-1.0.dist-info/WHEEL":    "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
			"sample-1.0.dist-info/RECORD":   "",
		}),
	})
	script := `PIP_CONFIG_FILE=/dev/null pip install -q --disable-pip-version-check --no-compile --target out \
		--trusted-host registry.test --index-url ` + registry + `/simple sample; cat out/sample.py`
	assertContainsAll(t, newClientHome(t, "pip").runScript(script), "installed by pip")
}

func TestSandboxRunsNpm(t *testing.T) {
	t.Parallel()
	const manifest = `{"name": "sample", "version": "1.0.0", "description": "installed by npm"}`
	var tarball bytes.Buffer
	compressor := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(compressor)
	testkit.RequireNoError(t,
		archive.WriteHeader(&tar.Header{Name: "package/package.json", Mode: 0o644, Size: int64(len(manifest))}))
	fmt.Fprint(archive, manifest)
	testkit.RequireNoError(t, archive.Close())
	testkit.RequireNoError(t, compressor.Close())
	registry := startRegistry(t, map[string]string{
		"/sample": `{"name": "sample", "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0":
			{"name": "sample", "version": "1.0.0", "dist": {"tarball": "http://REGISTRY_HOST/sample.tgz"}}}}`,
		"/sample.tgz": tarball.String(),
	})
	script := `npm install --prefix . --no-audit --no-fund --no-update-notifier --registry ` + registry + ` sample
		cat node_modules/sample/package.json`
	assertContainsAll(t, newClientHome(t, "npm").runScript(script), "installed by npm")
}

func TestSandboxRunsGo(t *testing.T) {
	t.Parallel()
	const prefix = "/example.test/sample/@v/v1.0.0"
	registry := startRegistry(t, map[string]string{
		prefix + ".info": `{"Version": "v1.0.0"}`,
		prefix + ".mod":  "module example.test/sample\n",
		prefix + ".zip":  createZip(t, map[string]string{"example.test/sample@v1.0.0/README": "downloaded by go "}),
	})
	// The second download ignores the proxy variables, and so uses Go's own resolver.
	script := `export GOPROXY=` + registry + ` GOSUMDB=off GOFLAGS=-modcacherw GOTOOLCHAIN=local GOTELEMETRY=off
		GOMODCACHE=$PWD/proxied go mod download example.test/sample@v1.0.0
		GOMODCACHE=$PWD/direct NO_PROXY='*' GODEBUG=netdns=go go mod download example.test/sample@v1.0.0
		cat {proxied,direct}/example.test/sample@v1.0.0/README`
	assertContainsAll(t, newClientHome(t, "go").runScript(script), "downloaded by go downloaded by go ")
}

func TestSandboxRunsJava(t *testing.T) {
	t.Parallel()
	h := newClientHome(t, "java", "javac")
	site := replaceIPWithName(testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "read by java")), "site.test")
	forbidden := testkit.ListenForbidden(t)
	testkit.WriteFile(t, filepath.Join(h.Project, "Get.java"), `class Get {
		public static void main(String[] urls) throws Exception {
			for (String url : urls) {
				java.net.URI.create(url).toURL().openStream().transferTo(System.out);
			}
		}
	}`)
	output := h.runScript("java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC Get.java " + site + " http://" + forbidden)
	assertContainsAll(t, output, "read by java", "ConnectException", "the guard refused "+forbidden)
}

func TestSandboxRunsMCPServer(t *testing.T) {
	t.Parallel()
	h := newClientHome(t)
	site := testkit.ServeSite(t, testkit.NewStaticHandler("text/plain", "read over MCP"))
	session := connectMCP(t, h.newCommand("run", "--", "webagentd", "mcp"))
	assertContainsAll(t, session.mustCall("web_fetch", fmt.Sprintf(`{"url": %q}`, site)), "read over MCP")
	text, _ := session.callTool("web_fetch", fmt.Sprintf(`{"url": "http://%s"}`, testkit.ListenForbidden(t)))
	assertContainsAll(t, text, "address_refused")
}
