// Package act runs steps such as click and fill in browser sessions, and reports how the page changed. The entry point
// is Service.Act.
package act

import (
	"context"
	"errors"
	"fmt"
	"net/url"

	"webagentd/fetch/convert/picture"
	"webagentd/guard"
	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
)

const (
	maxConsoleBytes = 2000
	maxTitleChars   = 200
	maxURLChars     = 500
)

// Options contain the settings and the client identity of one request.
type Options struct {
	Project    string // a session can be used only with the project that opened it
	Guard      *guard.Guard
	Program    string   // backends.headless.path
	ActHosts   []string // backends.headless.actHosts
	AllowHosts []string // backends.network.allowHosts
	ClientPID  int
	// Reload, if set, returns the same caller's Options under the current settings.
	Reload func() (Options, error)
	// LogAction, if set, is called with the result err of each navigation or step at pageURL. action excludes the
	// step's value.
	LogAction func(pageURL, action string, err error)
}

func (o Options) logAction(pageURL, action string, err error) {
	if _, isStepFailure := errors.AsType[*stepError](err); isStepFailure {
		err = errcode.Errorf(errcode.InvalidRequest, "%w", err)
	}
	if o.LogAction != nil {
		o.LogAction(pageURL, action, err)
	}
}

// Act opens or continues a session with options, runs request.Steps, and returns the page or its diff. ctx must have a
// deadline.
func (s *Service) Act(ctx context.Context, options Options, request api.ActRequest) (*api.ActReply, error) {
	steps, err := parseRequest(request)
	if err != nil {
		return nil, err
	}
	var target *url.URL
	if request.URL != "" {
		if target, err = weburl.ParsePasted(request.URL); err != nil {
			return nil, err
		}
		if err := options.checkURL(ctx, target); err != nil {
			options.logAction(target.String(), "open", err)
			return nil, err
		}
	}
	isNew := request.Session == ""
	var activeSession *session
	if isNew {
		activeSession, err = s.openSession(ctx, options)
	} else {
		activeSession, err = s.acquireSession(ctx, options, request.Session)
	}
	if err != nil {
		return nil, err
	}
	defer s.releaseSession(activeSession)
	if request.EndWithClient {
		activeSession.ownerPID.Store(int64(options.ClientPID))
	}
	reply, err := activeSession.runRequest(ctx, options, request, target, steps)
	if err != nil {
		err = activeSession.classifyError(ctx, err)
	}
	// A new session is closed if its first request fails, because the client does not receive its ID.
	if request.Close || isNew && (err != nil || errors.Is(ctx.Err(), context.Canceled)) {
		s.closeSession(activeSession)
	} else if err == nil {
		reply.Session = activeSession.id
	}
	return reply, err
}

// runRequest navigates to target unless it is nil, runs steps, and builds the reply to request.
func (s *session) runRequest(
	ctx context.Context, options Options, request api.ActRequest, target *url.URL, steps []parsedStep,
) (*api.ActReply, error) {
	if request.Close && target == nil && len(steps) == 0 && !request.Screenshot {
		return &api.ActReply{URL: s.formatURL(), Title: s.formatTitle(), Diff: true}, nil
	}
	if target != nil {
		err := s.tab.Navigate(ctx, target)
		options.logAction(target.String(), "open", err)
		if err != nil {
			return nil, err
		}
	}
	reply := &api.ActReply{}
	for i, step := range steps {
		err := s.runStep(ctx, step)
		options.logAction(s.formatURL(), s.tab.MaskPasswords(step.formatActionAndTarget()), err)
		if failure, isStepFailure := errors.AsType[*stepError](err); isStepFailure {
			reply.FailedStep = i + 1
			reply.Caveats = append(reply.Caveats, s.tab.MaskPasswords(formatStepFailure(steps, i, failure.reason)))
			break
		}
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if err := s.refreshView(ctx, ""); errors.Is(err, headless.ErrLoading) {
		reply.Caveats = append(reply.Caveats, err.Error()+"; content is from before it")
	} else if err != nil {
		return nil, err
	}
	if request.Screenshot {
		if err := s.addScreenshot(ctx, reply); err != nil {
			return nil, err
		}
	}
	isFullPage := request.Offset > 0 || target == nil && len(steps) == 0 && !request.Screenshot
	if err := s.addContent(reply, request, isFullPage); err != nil {
		return nil, err
	}
	console, caveats := s.tab.DrainEvents(ctx, maxConsoleBytes)
	reply.Console = append(reply.Console, console...)
	reply.Caveats = append(reply.Caveats, caveats...)
	reply.URL = s.formatURL()
	reply.Title = s.formatTitle()
	return reply, nil
}

func (s *session) formatURL() string {
	return textutil.Truncate(weburl.Redact(s.tab.MaskPasswords(s.view.URL)), maxURLChars)
}

func (s *session) formatTitle() string {
	return textutil.Truncate(textutil.SanitizeLine(s.tab.MaskPasswords(s.view.Title)), maxTitleChars)
}

func (s *session) addScreenshot(ctx context.Context, reply *api.ActReply) error {
	png, err := s.tab.Screenshot(ctx)
	if errors.Is(err, headless.ErrLoading) {
		reply.Caveats = append(reply.Caveats, "no screenshot was taken: "+err.Error())
		return nil
	}
	if err != nil {
		return err
	}
	scaledImage, err := picture.ResizeToLimits(png)
	reply.Images = []api.Image{scaledImage.Image}
	return err
}

// classifyError converts err, which aborted a request, to an errcode.Error with a hint.
func (s *session) classifyError(ctx context.Context, err error) error {
	if _, hasCode := errors.AsType[*errcode.Error](err); hasCode {
		failure := *errcode.AsError(err)
		failure.Message = s.tab.MaskPasswords(failure.Message)
		return &failure
	}
	if ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) {
		return errcode.Errorf(errcode.Timeout, "the page did not respond in time: %w", err).
			WithHint("steps may have run; read the page again before repeating them")
	}
	s.tab.Close()
	return errcode.Errorf(errcode.BackendFailed, "the browser failed, and the session was closed: %s", textutil.SanitizeLine(err.Error())).
		WithHint("open the URL again")
}
