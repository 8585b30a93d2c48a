package e2e

import (
	"bufio"
	"fmt"
	"io"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"webagentd/internal/test/testkit"
)

//nolint:staticcheck // Roots are deprecated, but some editors name the project in no other way.
func TestMCPTakesProjectFromRootsInEveryProtocolVersion(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	home := testkit.Start(t, web.configJSON)
	deniedProject := testkit.TempDir(t)
	testkit.WriteFile(t, deniedProject+"/.webagentd/config.json",
		`{"backends": {"network": {"denyHosts": ["`+testkit.PublicIP+`"]}}}`)
	for _, protocolVersion := range []string{"2025-11-25", "2026-07-28"} {
		editor := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil)
		editor.AddRoots(&sdk.Root{URI: "file://" + deniedProject})
		transport := &sdk.CommandTransport{Command: home.Command("mcp")}
		connection, err := editor.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: protocolVersion})
		testkit.RequireNoError(t, err)
		session := &mcpSession{ClientSession: connection, t: t}
		arguments := `{"url": "` + web.siteURL + `/guide"}`

		text, _ := session.callTool("web_fetch", arguments)
		assertContainsAll(t, text, "address_refused")

		editor.RemoveRoots("file://" + deniedProject)
		testkit.WaitUntil(t, "the changed roots to apply in "+protocolVersion, func() bool {
			_, isError := session.callTool("web_fetch", arguments)
			return !isError
		})
		testkit.RequireNoError(t, connection.Close())
	}
}

func TestMCPSendsNoResponseToCancelledRequest(t *testing.T) {
	t.Parallel()
	web := newEditorsFixture(t)
	command := testkit.Start(t, web.configJSON).Command("mcp", "--tools", "web_fetch")
	stdin, err := command.StdinPipe()
	testkit.RequireNoError(t, err)
	stdout, err := command.StdoutPipe()
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, command.Start())
	callFetch := func(id int, path string) {
		fmt.Fprintf(stdin, `{"jsonrpc":"2.0","id":%d,"method":"tools/call","params":{"name":"web_fetch","arguments":{"url":%q},`+
			`"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{},`+
			`"io.modelcontextprotocol/clientInfo":{"name":"test","version":"1"}}}}`+"\n", id, web.siteURL+path)
	}

	callFetch(1, "/stall")
	<-web.stallSignal
	fmt.Fprintln(stdin, `{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}`)
	<-web.disconnectSignal
	callFetch(2, "/guide")

	responses := bufio.NewReader(stdout)
	firstResponse, err := responses.ReadString('\n')
	testkit.RequireNoError(t, err)
	assertContainsAll(t, firstResponse, `"id":2`)
	testkit.RequireNoError(t, stdin.Close())
	remainingOutput, err := io.ReadAll(responses)
	testkit.RequireNoError(t, err)
	assertContainsNone(t, string(remainingOutput), `"id":1`)
	testkit.RequireNoError(t, command.Wait())
}
