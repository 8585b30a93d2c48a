package headless

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/panics"
	"webagentd/internal/base/textutil"
)

const (
	launchTimeout = 30 * time.Second
	// commandTimeout is the timeout of commands that do not depend on a page. A browser that exceeds it is killed.
	commandTimeout  = 15 * time.Second
	exitGracePeriod = 2 * time.Second

	maxStderrBytes      = 8 << 10
	maxLaunchErrorChars = 300
	maxRemoveAttempts   = 10
	removeRetryDelay    = 20 * time.Millisecond
)

// browserProcess is a running Chromium and its DevTools connection. Chromium exits when the pipe closes, so it cannot outlive
// the daemon. rod's launcher is not used because it opens a debugging port to every local user.
type browserProcess struct {
	ctx           context.Context // cancelled when the browser has exited or must be stopped
	cancel        context.CancelFunc
	client        *cdp.Client
	userAgent     string
	loadsImages   bool     // false if images and fonts are disabled
	tabsBySession sync.Map // maps the session IDs of pages, frames and workers to their *tab
	// pendingPages maps the ID of a browser context that has no page yet to a channel for its page's session ID.
	pendingPages sync.Map

	command       *exec.Cmd
	pipe          *devToolsPipe
	profileDir    string
	stderr        prefixBuffer
	exitSignal    chan struct{}
	flushRequests chan struct{}
	eventGroup    sync.WaitGroup
}

func launchProcess(ctx context.Context, program, profilesDir string, loadImages bool) (*browserProcess, error) {
	p := &browserProcess{loadsImages: loadImages, exitSignal: make(chan struct{}), flushRequests: make(chan struct{})}
	if err := p.start(program, profilesDir); err != nil {
		return nil, newLaunchError(program, err.Error())
	}
	p.ctx, p.cancel = context.WithCancel(ctx)
	go func() {
		_ = p.command.Wait()
		close(p.exitSignal)
		p.cancel()
	}()
	p.client = cdp.New().Start(p.pipe)
	p.eventGroup.Go(p.routeEvents)

	launchCtx, cancel := context.WithTimeout(p.ctx, launchTimeout)
	defer cancel()
	version, err := proto.BrowserGetVersion{}.Call(p.newSession(launchCtx, ""))
	if err == nil {
		err = autoAttachPages.Call(p.newSession(launchCtx, ""))
	}
	if err != nil {
		p.close()
		return nil, newLaunchError(program, p.stderr.findErrorLine())
	}
	// Many sites block the HeadlessChrome user agent.
	p.userAgent = strings.Replace(version.UserAgent, "HeadlessChrome", "Chrome", 1)
	return p, nil
}

func (p *browserProcess) start(program, profilesDir string) (err error) {
	if err := os.MkdirAll(profilesDir, 0o700); err != nil {
		return err
	}
	if p.profileDir, err = os.MkdirTemp(profilesDir, ""); err != nil {
		return err
	}
	p.command = exec.Command(program, buildFlags(p.profileDir, p.loadsImages)...)
	p.command.Env = buildEnvironment(program, p.profileDir)
	p.command.Stderr = &p.stderr
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.command.WaitDelay = 100 * time.Millisecond // Chromium's child processes inherit stderr, which delays its EOF
	if p.pipe, err = startWithPipe(p.command); err != nil {
		return errors.Join(err, os.RemoveAll(p.profileDir))
	}
	return nil
}

func newLaunchError(program, reason string) error {
	failure := errcode.Errorf(errcode.BackendFailed, "the browser %s did not start: %s", program, reason)
	if strings.Contains(strings.ToLower(reason), "sandbox") {
		return failure.WithHint("Chromium's sandbox is disabled only for root, " +
			"and this system permits it only for a packaged browser: on Ubuntu, run `sudo snap install chromium` " +
			"or install Google Chrome's .deb; elsewhere, install the system's Chromium")
	}
	return failure.WithHint(
		"correct the cause that the browser reported, or name another browser in backends.headless.path",
	)
}

// routeEvents dispatches each event to the tab of its session until the pipe closes.
func (p *browserProcess) routeEvents() {
	defer p.cancel()
	for {
		select {
		case <-p.flushRequests:
		case event, open := <-p.client.Event():
			if !open {
				return
			}
			if event.SessionID == "" {
				dispatchEvent(event, p.handleNewPage)
			}
			if owner, ok := p.tabsBySession.Load(proto.TargetSessionID(event.SessionID)); ok {
				_, _ = panics.Call(func() (any, error) {
					owner.(*tab).handleEvent(event)
					return nil, nil
				})
			}
		}
	}
}

// flushEvents returns once all events that preceded the last command's response have been handled.
func (p *browserProcess) flushEvents(ctx context.Context) {
	select {
	case p.flushRequests <- struct{}{}:
	case <-ctx.Done():
	}
}

// startWatchdog stops the browser unless stop is called within commandTimeout.
func (p *browserProcess) startWatchdog() (stop func() bool) {
	return time.AfterFunc(commandTimeout, p.cancel).Stop
}

// ping returns an error if the browser has exited, and stops a browser that does not respond.
func (p *browserProcess) ping(ctx context.Context) error {
	defer p.startWatchdog()()
	_, err := proto.BrowserGetVersion{}.Call(p.newSession(ctx, ""))
	return err
}

func (p *browserProcess) close() {
	p.cancel()
	p.pipe.close()
	select {
	case <-p.exitSignal:
	case <-time.After(exitGracePeriod):
	}
	_ = syscall.Kill(-p.command.Process.Pid, syscall.SIGKILL)
	<-p.exitSignal
	p.eventGroup.Wait()
	// An exiting child process may still write to the profile.
	for attempt := 0; os.RemoveAll(p.profileDir) != nil && attempt < maxRemoveAttempts; attempt++ {
		time.Sleep(removeRetryDelay)
	}
}

// cdpSession implements the client interfaces of rod's typed commands for one target session. An empty id addresses the
// browser target.
type cdpSession struct {
	*cdp.Client
	ctx context.Context
	id  proto.TargetSessionID
}

func (p *browserProcess) newSession(ctx context.Context, id proto.TargetSessionID) cdpSession {
	return cdpSession{Client: p.client, ctx: ctx, id: id}
}

func (s cdpSession) GetContext() context.Context         { return s.ctx }
func (s cdpSession) GetSessionID() proto.TargetSessionID { return s.id }

// sendCommands runs commands in order and discards their results.
func (s cdpSession) sendCommands(commands ...proto.Request) error {
	for _, command := range commands {
		if _, err := s.Call(s.ctx, string(s.id), command.ProtoReq(), command); err != nil {
			return fmt.Errorf("%s: %w", command.ProtoReq(), err)
		}
	}
	return nil
}

// sendWithoutResponse writes commands for the target session id to the pipe, and does not wait for their responses.
func (p *browserProcess) sendWithoutResponse(id proto.TargetSessionID, commands ...proto.Request) error {
	for _, command := range commands {
		// p.client numbers its requests from 1, and discards a response whose ID is not pending.
		request := cdp.Request{ID: -1, SessionID: string(id), Method: command.ProtoReq(), Params: command}
		if err := p.pipe.Send(encodeJSON(request)); err != nil {
			return err
		}
	}
	return nil
}

// isProtocolError reports whether err is the browser's rejection of a command, as opposed to a timeout or a closed pipe.
func isProtocolError(err error) bool {
	_, ok := errors.AsType[*cdp.Error](err)
	return ok
}

// prefixBuffer stores the first maxStderrBytes written to it.
type prefixBuffer struct{ prefix []byte }

func (b *prefixBuffer) Write(data []byte) (int, error) {
	b.prefix = append(b.prefix, data[:min(len(data), maxStderrBytes-len(b.prefix))]...)
	return len(data), nil
}

func (b *prefixBuffer) findErrorLine() string {
	reason := "it did not respond on the debugging pipe"
	for line := range strings.Lines(strings.TrimSpace(string(b.prefix))) {
		reason = line
		if strings.Contains(line, "FATAL") || strings.Contains(line, "sandbox") {
			break
		}
	}
	return textutil.Truncate(textutil.SanitizeLine(reason), maxLaunchErrorChars)
}
