package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"time"

	"webagentd/internal/test/testkit"
)

// daemonClients are the socket, MCP and command clients of one daemon.
type daemonClients struct {
	t      testkit.T
	home   *testkit.Home
	socket *http.Client
	mcp    *mcpProcess
	// commandCPU is the total CPU time of the commands that have run.
	commandCPU time.Duration
}

// socketIndex is the index of the socket's function in the result of buildCalls.
const socketIndex = 0

func (r *benchmarkEnv) connect(h *testkit.Home) *daemonClients {
	return &daemonClients{t: r.t, home: h, socket: h.HTTPClient(), mcp: startMCPProcess(r.t, h)}
}

// cpuUsage is the CPU time of one build.
type cpuUsage struct {
	daemon time.Duration // includes the daemon's workers and browser
	total  time.Duration // also includes the MCP server and the commands
}

// startCPUMeter returns a function that returns the CPU time used since this call.
func (i *daemonClients) startCPUMeter() func() cpuUsage {
	daemon := testkit.Process(i.home.PID)
	daemonStart := daemon.TreeCPU()
	clientStart := i.mcp.process.CPU() + i.commandCPU
	return func() cpuUsage {
		daemonCPU := daemon.TreeCPU() - daemonStart
		clientCPU := i.mcp.process.CPU() + i.commandCPU - clientStart
		return cpuUsage{daemon: daemonCPU, total: daemonCPU + clientCPU}
	}
}

// stopProcesses stops the MCP server and the daemon.
func (i *daemonClients) stopProcesses() {
	i.mcp.in.Close()
	i.home.MustRun("stop")
}

// runCommand runs f as a command, and reports whether it succeeded.
func (i *daemonClients) runCommand(f featureRequest) bool {
	command := i.home.Command(f.buildArgs()...)
	testkit.RequireNoError(i.t, command.Start())
	err := command.Wait()
	i.commandCPU += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	return err == nil
}

// buildCalls returns functions that run f through the socket, MCP and the command. Each aborts the run unless its outcome
// matches expectsFailure.
func (i *daemonClients) buildCalls(f featureRequest, expectsFailure bool) []func() {
	check := func(interfaceName string, succeeded bool) {
		if succeeded == expectsFailure {
			i.t.Fatalf("%s, through %s: success is %v", f.name, interfaceName, succeeded)
		}
	}
	return []func(){
		func() { check("the socket", i.sendRequest(f, io.Discard)) },
		func() { check("MCP", i.mcp.callTool("web_"+f.route, f.buildFields())) },
		func() { check("the command", i.runCommand(f)) },
	}
}

// sendRequest sends f for the home's project, copies the response body to reply, and reports whether the status is 200.
func (i *daemonClients) sendRequest(f featureRequest, reply io.Writer) bool {
	fields := f.buildFields()
	fields["project"] = i.home.Project
	return sendRequest(i.t, i.socket, f.route, fields, reply)
}

// sendRequest posts fields to route through socket, copies the response body to reply, and reports whether the status
// is 200.
func sendRequest(t testkit.T, socket *http.Client, route string, fields options, reply io.Writer) bool {
	body, err := json.Marshal(fields)
	testkit.RequireNoError(t, err)
	response, err := socket.Post("http://webagentd/v1/"+route, "application/json", bytes.NewReader(body))
	testkit.RequireNoError(t, err)
	defer response.Body.Close()
	_, err = io.Copy(reply, response.Body)
	testkit.RequireNoError(t, err)
	return response.StatusCode == http.StatusOK
}

// mustSendRequest posts fields to route through socket, and aborts the run unless the status is 200.
func mustSendRequest(t testkit.T, socket *http.Client, route string, fields options) {
	if !sendRequest(t, socket, route, fields, io.Discard) {
		t.Fatalf("%s %v failed", route, fields)
	}
}

// mustRunCommand runs command without output pipes, which add latency, and aborts the run if it fails.
func mustRunCommand(t testkit.T, command *exec.Cmd) {
	if err := command.Run(); err != nil {
		t.Fatalf("%q: %v", command.Args, err)
	}
}

// mcpProcess is a `webagentd mcp` process with a minimal client.
type mcpProcess struct {
	t            testkit.T
	process      testkit.Process
	in           io.WriteCloser
	outputReader *bufio.Reader
}

func startMCPProcess(t testkit.T, h *testkit.Home) *mcpProcess {
	command := h.Command("mcp")
	in, err := command.StdinPipe()
	testkit.RequireNoError(t, err)
	out, err := command.StdoutPipe()
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, command.Start())
	t.Cleanup(func() {
		in.Close()
		_ = command.Wait()
	})
	f := &mcpProcess{t, testkit.Process(command.Process.Pid), in, bufio.NewReader(out)}
	f.sendRequest("initialize", map[string]any{
		"protocolVersion": "2025-11-25",
		"capabilities":    struct{}{},
		"clientInfo":      map[string]string{"name": "bench", "version": "1"},
	})
	fmt.Fprintln(in, `{"jsonrpc": "2.0", "method": "notifications/initialized"}`)
	f.sendRequest("tools/list", nil)
	return f
}

// callTool calls tool with arguments, and reports whether it succeeded.
func (f *mcpProcess) callTool(tool string, arguments map[string]any) bool {
	return !bytes.Contains(
		f.sendRequest("tools/call", map[string]any{"name": tool, "arguments": arguments}),
		[]byte(`"isError":true`),
	)
}

func (f *mcpProcess) sendRequest(method string, params map[string]any) []byte {
	testkit.RequireNoError(f.t,
		json.NewEncoder(f.in).Encode(map[string]any{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
	for {
		line, err := f.outputReader.ReadBytes('\n')
		testkit.RequireNoError(f.t, err)
		if bytes.Contains(line, []byte(`"id":1,"result"`)) {
			return line
		}
		if bytes.Contains(line, []byte(`"id":1,"error"`)) {
			f.t.Fatalf("%s: %s", method, line)
		}
	}
}
