package excerpt

import (
	"strings"
	"testing"

	"webagentd/fetch/page"
	"webagentd/ipc/api"
)

func TestSourceFileIsNavigatedBySymbol(t *testing.T) {
	const send = "  /** Sends it. */\n  send(body: string): void\n  send(body: Buffer): void"
	p := &page.Page{
		URL: "https://example.com/client.d.ts?raw=1", Genre: page.Verbatim,
		Content: "export class Client {\n" + send + "\n}\nexport class Pool {\n  send(): void\n}\n",
	}
	for expected, view := range map[string]api.View{
		"- export class Client (L1-L5)\n  - send(body: string): void (L2-L3)\n": {Outline: true},
		send:                                   {Section: "Client.send"},
		"also match: Pool.send (L7).":          {Section: "send"},
		"[Client > send, line 4, at offset 0]": {Find: "Buffer"},
		`the file does not declare "Client.sned"`: {Section: "Client.sned"},
	} {
		var actual string
		if reply, err := BuildReply(p, view, ""); err != nil {
			actual = err.Error()
		} else {
			actual = reply.Content + strings.Join(reply.Caveats, "\n")
		}
		if !strings.Contains(actual, expected) {
			t.Errorf("%+v returned:\n%s\nexpected:\n%s", view, actual, expected)
		}
	}
}
