package testkit

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"webagentd/internal/base/paths"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// BuildConfig merges the JSON objects over a user config that allows PublicIP, and sets DNS and the keyless providers
// to a closed loopback port.
func BuildConfig(t T, objects ...string) string {
	t.Helper()
	mergedConfig := map[string]any{}
	baseConfig := `{"backends": {"network": {"allowRanges": ["` + PublicIP + `/32"], "dnsServers": ["127.0.0.1:9"]},
		"search": {"baseUrls": {"duckduckgo": "http://127.0.0.1:9/html/", "tavily": "http://127.0.0.1:9/search", "exa": "http://127.0.0.1:9/mcp"}}}}`
	for _, object := range append([]string{baseConfig}, objects...) {
		var layer map[string]any
		RequireNoError(t, json.Unmarshal([]byte(object), &layer))
		mergeObjects(mergedConfig, layer)
	}
	text, err := json.MarshalIndent(mergedConfig, "", "  ")
	RequireNoError(t, err)
	return string(text)
}

func mergeObjects(target, source map[string]any) {
	for key, value := range source {
		lowerObject, lowerIsObject := target[key].(map[string]any)
		if upperObject, ok := value.(map[string]any); ok && lowerIsObject {
			mergeObjects(lowerObject, upperObject)
		} else {
			target[key] = value
		}
	}
}

// Home is an isolated user environment: its files, commands and daemon.
type Home struct {
	Paths   paths.Paths
	Binary  string         // the program that Command runs
	Project string         // the working directory of commands
	Env     []string       // the environment of commands and the daemon: PATH, a temporary HOME, and no keys
	Client  *client.Client // a client with NoStart set, so it never starts a daemon
	PID     int            // the PID of the daemon that Serve started

	t          T
	stderr     Buffer
	exitSignal <-chan struct{}
}

// NewHome creates a home with BuildConfig(t, objects...) and no daemon. At cleanup it stops any daemon there, and fails
// t if its log has a data race or a panic.
func NewHome(t T, objects ...string) *Home {
	t.Helper()
	dir := TempDir(t)
	h := &Home{
		Binary:  GetBinaryPath(),
		Paths:   paths.ForHome(filepath.Join(dir, "d")),
		Project: filepath.Join(dir, "project"),
		t:       t,
	}
	h.Env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "user"), paths.HomeVariable + "=" + h.Paths.Home,
		"GORACE=atexit_sleep_ms=0", "LANG=C.UTF-8",
	}
	if coverageDir := os.Getenv(coverageVariable); coverageDir != "" {
		h.Env = append(h.Env, "GOCOVERDIR="+coverageDir)
	}
	h.Client = &client.Client{Name: "test", Home: h.Paths.Home, NoStart: true, Variables: api.Variables{}}
	RequireNoError(t, errors.Join(os.Mkdir(h.Project, 0o700), os.Mkdir(filepath.Join(dir, "user"), 0o700)))
	h.WriteConfig(BuildConfig(t, objects...))
	t.Cleanup(h.close)
	return h
}

// Start calls NewHome with objects, and starts the daemon.
func Start(t T, objects ...string) *Home {
	t.Helper()
	h := NewHome(t, objects...)
	h.Serve()
	return h
}

// Serve runs `webagentd serve`, and waits until it listens.
func (h *Home) Serve() {
	h.t.Helper()
	command := h.Command("serve")
	command.Stderr = &h.stderr
	h.exitSignal = startProcess(h.t, command)
	h.PID = command.Process.Pid
	waitForListener(h.t, "unix", h.Paths.Socket, h.exitSignal, &h.stderr)
}

// Signal sends signal to the daemon that Serve started, and waits for it to exit.
func (h *Home) Signal(signal syscall.Signal) {
	h.t.Helper()
	RequireNoError(h.t, syscall.Kill(h.PID, signal))
	<-h.exitSignal
}

// Log returns the log output of all daemons of h.
func (h *Home) Log() string {
	fileLog, _ := os.ReadFile(h.Paths.Log())
	return h.stderr.String() + string(fileLog)
}

func (h *Home) close() {
	ctx, cancel := context.WithTimeout(context.Background(), Timeout)
	defer cancel()
	defer h.Client.Close()
	runningDaemon, _ := client.Call(ctx, h.Client, api.Health, api.Common{})
	if _, err := h.Client.Stop(ctx); err != nil && runningDaemon != nil {
		h.t.Errorf("stopping the daemon: %v", err)
		_ = syscall.Kill(runningDaemon.PID, syscall.SIGKILL)
	}
	if log := h.Log(); strings.Contains(log, "DATA RACE") || strings.Contains(log, "msg=panic") ||
		strings.Contains(log, "\ngoroutine ") {
		h.t.Errorf("the daemon's log has a data race or a panic:\n%s", log)
	}
}

// WriteConfig atomically replaces the user's config file with text.
func (h *Home) WriteConfig(text string) {
	h.t.Helper()
	path := filepath.Join(h.Paths.Config, "config.json")
	WriteFile(h.t, path+".new", text)
	RequireNoError(h.t, os.Rename(path+".new", path))
}

// Command returns a command that runs webagentd with args in h's environment.
func (h *Home) Command(args ...string) *exec.Cmd {
	command := exec.Command(h.Binary, args...)
	command.Dir = h.Project
	command.Env = append([]string(nil), h.Env...)
	return command
}

// Output is a command's output and exit status.
type Output struct {
	Stdout, Stderr string
	Status         int
}

// Run runs webagentd with args, and waits for it to exit.
func (h *Home) Run(args ...string) Output {
	h.t.Helper()
	return Run(h.t, h.Command(args...))
}

// MustRun runs webagentd with args and returns its stdout. A nonzero exit status fails the test.
func (h *Home) MustRun(args ...string) string {
	h.t.Helper()
	output := h.Run(args...)
	if output.Status != 0 {
		h.t.Fatalf("webagentd %q exited with %d:\n%s%s", args, output.Status, output.Stdout, output.Stderr)
	}
	return output.Stdout
}

// Run runs command, waits for it to exit, and returns its output.
func Run(t T, command *exec.Cmd) Output {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command.Stdout = &stdout
	command.Stderr = &stderr
	err := command.Run()
	if command.ProcessState == nil {
		t.Fatalf("running %s: %v", command.Path, err)
	}
	return Output{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// HTTPClient returns an http.Client that connects to the daemon's socket for any host name.
func (h *Home) HTTPClient() *http.Client {
	transport := &http.Transport{MaxIdleConnsPerHost: 256, DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", h.Paths.Socket)
	}}
	h.t.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport}
}

// SendRaw sends an HTTP request with method, path and body to the socket, and returns the status and the body of the
// reply.
func (h *Home) SendRaw(method, path, body string) (status int, reply string) {
	h.t.Helper()
	request, err := http.NewRequest(method, "http://webagentd"+path, strings.NewReader(body))
	RequireNoError(h.t, err)
	request.Close = true
	response, err := h.HTTPClient().Do(request)
	RequireNoError(h.t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	RequireNoError(h.t, err)
	return response.StatusCode, string(text)
}

// MustCall sends request to endpoint and returns the reply. An error fails the test.
func MustCall[Req api.Request, Reply any](h *Home, endpoint api.Endpoint[Req, Reply], request Req) *Reply {
	h.t.Helper()
	reply, err := client.Call(context.Background(), h.Client, endpoint, request)
	if err != nil {
		h.t.Fatalf("%s: %s: %v", endpoint.Path, api.CodeOf(err), err)
	}
	return reply
}

// MustFail sends request to endpoint and returns its error. Success, or an error with another code, fails the test.
func MustFail[Req api.Request, Reply any](h *Home, endpoint api.Endpoint[Req, Reply], request Req, code api.Code) *api.Error {
	h.t.Helper()
	reply, err := client.Call(context.Background(), h.Client, endpoint, request)
	if api.CodeOf(err) != code {
		h.t.Fatalf("%s: expected %s, got %q (%v) and reply %+v", endpoint.Path, code, api.CodeOf(err), err, reply)
	}
	return api.AsError(err)
}

// Buffer collects a running program's output.
type Buffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *Buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *Buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
