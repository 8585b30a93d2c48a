package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"webagentd/internal/base/textutil"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

func TestJSONOutputEscapesControlCharacters(t *testing.T) {
	t.Parallel()
	const source = "csi \u009b31m del \x7f esc \x1b bidi \u202e tag \U000E0041 quote \u2019 end"
	site := testkit.ServeSite(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, source)
	})
	home := testkit.Start(t)
	_, socketOutput := home.SendRaw(http.MethodPost, "/v1/fetch", fmt.Sprintf(`{"url": %q, "raw": true}`, site))
	outputs := map[string]string{"command": home.MustRun("fetch", "--raw", "--json", site), "socket": socketOutput}
	for name, output := range outputs {
		if strings.ContainsFunc(output, textutil.IsControlOrInvisible) {
			t.Errorf("%s output contains a control character: %+q", name, output)
		}
		var reply api.FetchReply
		testkit.RequireNoError(t, json.Unmarshal([]byte(output), &reply))
		if reply.Content != source {
			t.Errorf("%s output decodes to %+q, expected %+q", name, reply.Content, source)
		}
	}
}
