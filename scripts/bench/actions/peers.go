package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

type arguments = map[string]any

func (p *snapshotToolDriver) newToolReader(name string, toolArguments arguments) outputReader {
	return func() (string, error) { return p.callTool(name, toolArguments) }
}

// playwrightDriver drives playwright-mcp, which has one isolated session per server process.
type playwrightDriver struct {
	snapshotToolDriver
	hasPage bool // the newest server has a page open
}

func newPlaywright(t testkit.T) toolDriver {
	p := &playwrightDriver{
		snapshotToolDriver: snapshotToolDriver{
			tool:             tool{t: t, name: "playwright-mcp"},
			referencePattern: regexp.MustCompile(`\[ref=(\w+)\]`),
		},
	}
	p.newServerCommand = func() *exec.Cmd {
		p.hasPage = false
		return p.newCommand(getBinPath("playwright-mcp"), "--headless", "--isolated", "--no-sandbox", "--codegen", "none",
			"--executable-path", testkit.RequireProgram(t, "chromium-headless-shell"))
	}
	p.readControls = p.newToolReader("browser_snapshot", arguments{})
	p.readersBySource = map[outputSource]outputReader{
		sourcePage:    p.readControls,
		sourceConsole: p.newToolReader("browser_console_messages", arguments{"level": "error"}),
		sourceNetwork: func() (string, error) {
			listRequests := p.newToolReader("browser_network_requests", arguments{"static": false})
			return readFailedRequest(listRequests, `(\d+)\. .*\[422\]`, func(id string) (string, error) {
				index, _ := strconv.Atoi(id)
				return p.callTool("browser_network_request", arguments{"index": index, "part": "response-body"})
			})
		},
	}
	p.runStep = func(s taskStep, reference string) (string, error) {
		if s.Action == api.ActionFill {
			return p.callTool("browser_type", arguments{"target": reference, "text": s.Value})
		}
		return p.callTool("browser_click", arguments{"target": reference})
	}
	return p
}

func (p *playwrightDriver) openPage(url string) error {
	if p.hasPage {
		p.addClient()
	}
	err := p.recordOpenReply(p.callTool("browser_navigate", arguments{"url": url}))
	p.hasPage = true
	return err
}

func (p *playwrightDriver) closePages() {
	_, err := p.callTool("browser_close", arguments{})
	testkit.RequireNoError(p.t, err)
	p.hasPage = false
}

func (p *playwrightDriver) stop() {
	p.closeClients()
	p.hasPage = false
	p.waitForExit()
}

// devToolsDriver drives chrome-devtools-mcp, which supports several isolated contexts in one browser.
type devToolsDriver struct {
	snapshotToolDriver
	pageID, contextCount int
}

func newDevTools(t testkit.T) toolDriver {
	d := &devToolsDriver{
		snapshotToolDriver: snapshotToolDriver{
			tool:             tool{t: t, name: "chrome-devtools-mcp"},
			referencePattern: regexp.MustCompile(`uid=(\w+)`),
		},
	}
	d.newServerCommand = func() *exec.Cmd {
		return d.newCommand(getBinPath("chrome-devtools-mcp"), "--headless", "--isolated", "--chromeArg=--no-sandbox",
			"--no-usage-statistics", "--no-performance-crux", "--executablePath",
			testkit.RequireProgram(t, "chromium-headless-shell"))
	}
	callOnPage := func(name string, toolArguments arguments) (string, error) {
		toolArguments["pageId"] = d.pageID
		return d.callTool(name, toolArguments)
	}
	d.readControls = func() (string, error) { return callOnPage("take_snapshot", arguments{}) }
	d.readersBySource = map[outputSource]outputReader{
		sourcePage: d.readControls,
		sourceConsole: func() (string, error) {
			return callOnPage("list_console_messages", arguments{"types": []string{"error"}})
		},
		sourceNetwork: func() (string, error) {
			listRequests := func() (string, error) {
				return callOnPage("list_network_requests", arguments{"resourceTypes": []string{"fetch"}})
			}
			return readFailedRequest(listRequests, `reqid=(\d+) .*422`, func(id string) (string, error) {
				requestID, _ := strconv.Atoi(id)
				return callOnPage("get_network_request", arguments{"reqid": requestID})
			})
		},
	}
	d.runStep = func(s taskStep, reference string) (string, error) {
		if s.Action == api.ActionFill {
			return callOnPage("fill", arguments{"uid": reference, "value": s.Value})
		}
		return callOnPage("click", arguments{"uid": reference})
	}
	return d
}

func (d *devToolsDriver) openPage(url string) error {
	d.contextCount++
	reply, err := d.callTool("new_page",
		arguments{"url": url, "isolatedContext": strconv.Itoa(d.contextCount), "timeout": 60000})
	if match := regexp.MustCompile(`(?m)^(\d+): .*\[selected\]`).FindStringSubmatch(reply); match != nil {
		d.pageID, _ = strconv.Atoi(match[1])
	}
	return d.recordOpenReply(reply, err)
}

func (d *devToolsDriver) closePages() {
	_, err := d.callTool("close_page", arguments{"pageId": d.pageID})
	testkit.RequireNoError(d.t, err)
}

func (d *devToolsDriver) stop() {
	d.closeClients()
	d.waitForExit()
}

// agentBrowserDriver drives agent-browser, a command that starts a daemon and a browser per session. Its native executable is
// run directly, to exclude the CPU time of the Node.js launcher.
type agentBrowserDriver struct {
	snapshotToolDriver
	sessions []string
}

func newAgentBrowser(t testkit.T) toolDriver {
	a := &agentBrowserDriver{
		snapshotToolDriver: snapshotToolDriver{
			tool:             tool{t: t, name: "agent-browser"},
			referencePattern: regexp.MustCompile(`ref=(\w+)`),
		},
	}
	newReader := func(args ...string) outputReader { return func() (string, error) { return a.runCommand(args...) } }
	a.readControls = newReader("snapshot", "-i")
	a.readersBySource = map[outputSource]outputReader{
		sourcePage:    newReader("get", "text", "body"),
		sourceConsole: newReader("errors", "--json"),
		sourceNetwork: func() (string, error) {
			listRequests := newReader("network", "requests", "--type", "fetch")
			return readFailedRequest(listRequests, `\[([\w.]+)\] .*422`, func(id string) (string, error) {
				return a.runCommand("network", "request", id, "--json")
			})
		},
	}
	a.runStep = func(s taskStep, reference string) (string, error) {
		if s.Action == api.ActionFill {
			return a.runCommand("fill", "@"+reference, s.Value)
		}
		return a.runCommand("click", "@"+reference)
	}
	return a
}

func (a *agentBrowserDriver) runCommand(args ...string) (string, error) {
	name := "agent-browser-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	command := a.newCommand(filepath.Join(*workDir, "node_modules/agent-browser/bin", name), args...)
	command.Env = append(command.Env, "AGENT_BROWSER_SESSION="+a.sessions[len(a.sessions)-1],
		"AGENT_BROWSER_ARGS=--no-sandbox",
		"AGENT_BROWSER_EXECUTABLE_PATH="+testkit.RequireProgram(a.t, "chromium-headless-shell"))
	output := testkit.Run(a.t, command)
	a.exitedCPU += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
	if output.Status != 0 {
		return "", fmt.Errorf("%s: %.300s", args[0], output.Stdout+output.Stderr)
	}
	return output.Stdout, nil
}

func (a *agentBrowserDriver) openPage(url string) error {
	a.sessions = append(a.sessions, fmt.Sprint("s", a.callCount))
	return a.recordOpenReply(a.runCommand("open", url))
}

func (a *agentBrowserDriver) closePages() {
	for ; len(a.sessions) > 0; a.sessions = a.sessions[:len(a.sessions)-1] {
		_, err := a.runCommand("close")
		testkit.RequireNoError(a.t, err)
	}
}

func (a *agentBrowserDriver) stop() {
	a.closePages()
	a.waitForExit()
}
