package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	"webagentd/ipc/client"
)

// mcpSession is a session of the MCP Go SDK's client, which uses the newest protocol version, with `webagentd mcp`.
type mcpSession struct {
	*sdk.ClientSession
	t               *testing.T
	toolListChanged chan struct{}
}

func connectMCP(t *testing.T, command *exec.Cmd) *mcpSession {
	t.Helper()
	s := &mcpSession{t: t, toolListChanged: make(chan struct{}, 64)}
	editor := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, &sdk.ClientOptions{
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { s.toolListChanged <- struct{}{} },
	})
	var err error
	s.ClientSession, err = editor.Connect(context.Background(),
		&sdk.CommandTransport{Command: command, TerminateDuration: testkit.Timeout}, nil)
	testkit.RequireNoError(t, err)
	t.Cleanup(func() {
		if err := s.Close(); err != nil {
			t.Errorf("the MCP server did not exit cleanly when its input closed: %v", err)
		}
	})
	return s
}

func (s *mcpSession) callTool(tool, arguments string) (text string, isError bool) {
	s.t.Helper()
	result, err := s.CallTool(s.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
	testkit.RequireNoError(s.t, err)
	return result.Content[0].(*sdk.TextContent).Text, result.IsError
}

func (s *mcpSession) mustCall(tool, arguments string) string {
	s.t.Helper()
	text, isError := s.callTool(tool, arguments)
	if isError {
		s.t.Fatalf("%s %s: %s", tool, arguments, text)
	}
	return text
}

func (s *mcpSession) listEngines() []any {
	s.t.Helper()
	toolList, err := s.ListTools(s.t.Context(), nil)
	testkit.RequireNoError(s.t, err)
	search := toolList.Tools[slices.IndexFunc(toolList.Tools, func(tool *sdk.Tool) bool { return tool.Name == "web_search" })]
	encoded, _ := json.Marshal(search.InputSchema)
	var schema jsonschema.Schema
	testkit.RequireNoError(s.t, json.Unmarshal(encoded, &schema))
	if engine := schema.Properties["engine"]; engine != nil {
		return engine.Enum
	}
	return nil
}

func waitForSignal(t *testing.T, description string, signal <-chan struct{}) {
	t.Helper()
	select {
	case <-signal:
	case <-time.After(testkit.Timeout):
		t.Fatalf("timed out waiting for %s", description)
	}
}

func TestMCPAnnouncesEnginesAfterAReload(t *testing.T) {
	t.Parallel()
	home := testkit.Start(t)
	session := connectMCP(t, home.Command("mcp"))
	testkit.WaitUntil(t, "a list of engines", func() bool { return session.listEngines() != nil })
	if engines := session.listEngines(); !slices.Contains(engines, "duckduckgo") || slices.Contains(engines, "brave") {
		t.Fatalf("with no key, the engines are %v", engines)
	}
	testkit.WriteFile(t, filepath.Join(home.Paths.Config, "credentials"), "BRAVE_API_KEY=secret\n")
	waitForSignal(t, "the announcement", session.toolListChanged)
	testkit.WaitUntil(t, "brave among the engines", func() bool { return slices.Contains(session.listEngines(), "brave") })
}

func TestMCPSessionContinuesAfterDaemonRestart(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	home := testkit.Start(t, web.configJSON)
	session := connectMCP(t, home.Command("mcp"))
	guideArguments := `{"url": "` + web.siteURL + `/guide"}`
	session.mustCall("web_fetch", guideArguments)

	home.Signal(syscall.SIGKILL)
	assertContainsAll(t, session.mustCall("web_fetch", guideArguments), editorsAnswer)

	// The long poll for reloads must neither delay a stop nor restart the daemon.
	assertContainsAll(t, home.MustRun("stop"), "stopped")
	testkit.RequireNoError(t, session.Close())
	if _, err := client.Call(t.Context(), home.Client, api.Health, api.Common{}); err == nil {
		t.Error("the MCP server restarted the daemon without a tool call")
	}
}

func TestMCPPropagatesCancellation(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	session := connectMCP(t, testkit.NewHome(t, web.configJSON).Command("mcp", "--timeout", "600"))
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		<-web.stallSignal
		cancel()
	}()
	_, err := session.CallTool(ctx,
		&sdk.CallToolParams{Name: "web_fetch", Arguments: map[string]any{"url": web.siteURL + "/stall"}})
	if err == nil {
		t.Fatal("the stalled call returned")
	}
	select {
	case <-web.disconnectSignal:
	case <-time.After(15 * time.Second): // this timeout is shorter than the download's own
		t.Fatal("the download was not cancelled")
	}
}

func TestMCPResultsFitSizeLimit(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	session := connectMCP(t, testkit.NewHome(t, web.configJSON).Command("mcp"))
	japaneseURL := web.siteURL + "/japanese"

	var fullText strings.Builder
	for offset := "0"; offset != ""; {
		text := session.mustCall("web_fetch", fmt.Sprintf(`{"url": %q, "offset": %q}`, japaneseURL, offset))
		if len(text) >= 8000 {
			t.Fatalf("%d bytes from offset %s", len(text), offset)
		}
		fullText.WriteString(text)
		offset = ""
		if offsetMatch := regexp.MustCompile(`offset\W{1,2}(\d+)`).FindStringSubmatch(text); offsetMatch != nil {
			offset = offsetMatch[1]
		}
	}
	for n := range 300 {
		if occurrenceCount := strings.Count(fullText.String(), fmt.Sprintf("第%d段落", n)); occurrenceCount != 1 {
			t.Fatalf("the continuation returned paragraph %d %d times", n, occurrenceCount)
		}
	}
	if text := session.mustCall("web_fetch", `{"url": "`+japaneseURL+`", "maxChars": 0}`); !strings.Contains(text, "第299段落") {
		t.Error("maxChars 0 did not return the whole page")
	}
	text := session.mustCall("web_explore", `{"query": "summarise `+japaneseURL+`"}`)
	if len(text) >= 8000 || strings.Contains(text, "Cut here") {
		t.Errorf("explore returned %d bytes:\n%s", len(text), text)
	}

	for arguments, expected := range map[string]string{
		`{}`:                                  "url is required",
		`{"url": "x", "offset": "soon"}`:      "offset must be a whole number",
		`{"url": "x", "project": "/"}`:        `unknown argument "project"`,
		`{"url": "` + web.siteURL + `/gone"}`: "http_status: ",
		`{"url": "http://` + testkit.ListenForbidden(t) + `"}`: "address_refused: ",
	} {
		text, isError := session.callTool("web_fetch", arguments)
		assertContainsAll(t, text, expected, "\nhint: ")
		if !isError {
			t.Errorf("%s did not fail", arguments)
		}
	}
}

func TestMCPFindsTheProject(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	home := testkit.Start(t, web.configJSON)
	restrictedProject := testkit.TempDir(t)
	user := lookupHomeEnv(home, "HOME")
	testkit.WriteFile(t, restrictedProject+"/.webagentd/config.json",
		`{"backends": {"network": {"denyHosts": ["`+testkit.PublicIP+`"]}}}`)
	for _, c := range []struct {
		option, variable, dir string
		expectRefusal         bool
	}{
		{option: restrictedProject, variable: home.Project, dir: home.Project, expectRefusal: true},
		{option: home.Project, variable: restrictedProject, dir: restrictedProject, expectRefusal: false},
		{option: "${workspaceFolder}", variable: restrictedProject, dir: home.Project, expectRefusal: true},
		{option: user, variable: "/", dir: restrictedProject, expectRefusal: true},
	} {
		command := home.Command("mcp", "--project", c.option)
		command.Dir = c.dir
		command.Env = append(command.Env, "CLAUDE_PROJECT_DIR="+c.variable)
		text, isError := connectMCP(t, command).callTool("web_fetch", `{"url": "`+web.siteURL+`/guide"}`)
		if isError != c.expectRefusal {
			t.Errorf("%+v: %s", c, text)
		}
	}
}

func TestMCPToolsFlag(t *testing.T) {
	t.Parallel()
	home := testkit.NewHome(t)
	toolList, err := connectMCP(t, home.Command("mcp", "--tools", "web_explore")).ListTools(t.Context(), nil)
	testkit.RequireNoError(t, err)
	if len(toolList.Tools) != 1 || toolList.Tools[0].Name != "web_explore" {
		t.Errorf("the tools are %+v", toolList.Tools)
	}
	output := home.Run("mcp", "--tools", "web_trust")
	assertContainsAll(t, output.Stderr, "web_trust", "web_recall")
	if output.Status != 2 {
		t.Errorf("exit status %d for an unknown tool", output.Status)
	}
}

func TestMCPRespondsAfterInputCloses(t *testing.T) {
	t.Parallel()
	command := testkit.NewHome(t).Command("mcp", "--tools", "web_fetch")
	command.Stdin = strings.NewReader(`{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18"}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/list"}`)
	assertContainsAll(t, testkit.Run(t, command).Stdout, `"serverInfo"`, `"name":"web_fetch"`)
}
