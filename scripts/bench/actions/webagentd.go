package main

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"syscall"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

var sessionPattern = regexp.MustCompile(`Session (\w+)`)

// webagentdDriver drives web_act over MCP. It makes one call per group of steps, and counts every reply.
type webagentdDriver struct {
	tool
	home      *testkit.Home
	sessions  []string
	lastReply string
}

func newWebagentd(t testkit.T) toolDriver {
	w := &webagentdDriver{tool: tool{t: t, name: "webagentd"}}
	w.home = testkit.NewHome(t, fmt.Sprintf(`{"backends": {"headless": {"path": %q}, "network": {"allowRanges": [%q]}}}`,
		testkit.RequireProgram(t, "chromium-headless-shell"), testkit.EndpointIP))
	w.home.Env = append(w.home.Env, w.getMarkerVariable())
	w.newServerCommand = func() *exec.Cmd {
		if w.home.PID == 0 {
			w.home.Serve()
		}
		return w.home.Command("mcp", "--tools", "act")
	}
	return w
}

func (w *webagentdDriver) callAct(arguments map[string]any) (err error) {
	w.lastReply, err = w.callTool("web_act", arguments)
	w.countReply(w.lastReply)
	return err
}

func (w *webagentdDriver) openPage(url string) error {
	if err := w.callAct(map[string]any{"url": url}); err != nil {
		return err
	}
	w.sessions = append(w.sessions, sessionPattern.FindStringSubmatch(w.lastReply)[1])
	return nil
}

func (w *webagentdDriver) runSteps(steps []taskStep) error {
	var apiSteps []api.Step
	for _, s := range steps {
		apiSteps = append(apiSteps, s.Step)
	}
	return w.callAct(map[string]any{"session": w.sessions[len(w.sessions)-1], "steps": apiSteps})
}

func (w *webagentdDriver) findExpectedOutput(_ outputSource, expectedOutput string) error {
	if !strings.Contains(w.lastReply, expectedOutput) {
		return fmt.Errorf("%q is not in the last reply: %s", expectedOutput, w.lastReply)
	}
	return nil
}

func (w *webagentdDriver) closePages() {
	for _, session := range w.sessions {
		_, err := w.callTool("web_act", map[string]any{"session": session, "close": true})
		testkit.RequireNoError(w.t, err)
	}
	w.sessions = nil
}

func (w *webagentdDriver) stop() {
	w.closeClients()
	if w.home.PID != 0 {
		w.home.Signal(syscall.SIGTERM)
	}
	w.home.PID = 0
	w.sessions = nil
	w.waitForExit()
}
