package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"webagentd/internal/test/testkit"
)

// toolDriver runs tasks through one tool.
type toolDriver interface {
	getTool() *tool
	// openPage opens url in a new, isolated session. Earlier sessions remain open.
	openPage(url string) error
	runSteps(steps []taskStep) error
	// findExpectedOutput reads source until it contains expectedOutput.
	findExpectedOutput(source outputSource, expectedOutput string) error
	closePages()
	// addClient makes the next openPage use a new MCP server process.
	addClient()
	// stop terminates all of the tool's processes. The next openPage restarts them.
	stop()
}

// tool manages the processes of one tool, and counts the characters of its replies.
type tool struct {
	t    testkit.T
	name string
	// newServerCommand returns the command of the tool's MCP server. It is nil for a command-line tool.
	newServerCommand func() *exec.Cmd

	schemaBytes          int
	charCount, callCount int
	exitedCPU            time.Duration // the total CPU time of the commands that have exited
	clients              []*sdk.ClientSession
}

func (tool *tool) getTool() *tool { return tool }

// getMarkerVariable returns the environment variable by which listProcesses identifies the tool's processes, including
// detached ones.
func (tool *tool) getMarkerVariable() string {
	return fmt.Sprintf("BENCH_TOOL=%s-%d", tool.name, os.Getpid())
}

func (tool *tool) listProcesses() (processes []testkit.Process) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if root := testkit.Process(pid); err == nil && !slices.Contains(processes, root) &&
			slices.Contains(root.Environment(), tool.getMarkerVariable()) {
			processes = append(append(processes, root), root.Descendants()...)
		}
	}
	slices.Sort(processes)
	return slices.Compact(processes)
}

func (tool *tool) measureCPU() time.Duration {
	total := tool.exitedCPU
	for _, process := range tool.listProcesses() {
		total += process.CPU()
	}
	return total
}

// countReply adds the length of reply to tool.charCount, and increments tool.callCount.
func (tool *tool) countReply(reply string) {
	tool.charCount += utf8.RuneCountInString(reply)
	tool.callCount++
	if *isVerbose {
		fmt.Fprintf(os.Stderr, "--- %s\n%s\n", tool.name, reply)
	}
}

func (tool *tool) addClient() {
	if tool.newServerCommand == nil {
		return
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "bench", Version: "1"}, nil)
	session, err := client.Connect(context.Background(), &sdk.CommandTransport{Command: tool.newServerCommand()}, nil)
	testkit.RequireNoError(tool.t, err)
	tool.clients = append(tool.clients, session)
	list, err := session.ListTools(context.Background(), nil)
	testkit.RequireNoError(tool.t, err)
	schema, err := json.Marshal(list.Tools)
	testkit.RequireNoError(tool.t, err)
	tool.schemaBytes = len(schema)
}

func (tool *tool) closeClients() {
	for _, client := range tool.clients {
		client.Close()
	}
	tool.clients = nil
}

func (tool *tool) waitForExit() {
	testkit.WaitUntil(tool.t, tool.name+"'s processes to exit", func() bool { return tool.listProcesses() == nil })
}

// callTool calls the MCP tool name with arguments on the most recent server, and returns the result's text without
// counting it.
func (tool *tool) callTool(name string, arguments map[string]any) (string, error) {
	if tool.clients == nil {
		tool.addClient()
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*testkit.Timeout)
	defer cancel()
	result, err := tool.clients[len(tool.clients)-1].CallTool(ctx, &sdk.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*sdk.TextContent); ok {
			text.WriteString(part.Text)
		}
	}
	if result.IsError {
		return "", fmt.Errorf("%s: %.300s", name, text.String())
	}
	return text.String(), nil
}
