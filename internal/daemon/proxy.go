package daemon

import (
	"context"
	"slices"
	"strings"
	"time"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

const checkTimeout = 15 * time.Second

func (d *Daemon) startProxyRoutes() {
	registerHandler(d, api.Check, checkTimeout, checkURL)
	registerHandler(d, api.Proxy, 0, d.getProxyURL)
}

func checkURL(ctx context.Context, s *requestScope, request *api.CheckRequest) (*api.CheckReply, error) {
	if request.URL == "" {
		return nil, errcode.Errorf(errcode.InvalidRequest, "url is missing").
			WithHint("give the URL to check, such as https://example.com/")
	}
	u, err := weburl.Parse(request.URL, nil)
	var verdict guard.Verdict
	if err == nil {
		verdict, err = s.guard.Evaluate(ctx, u)
	}
	reply := &api.CheckReply{Verdict: api.VerdictAllow, Reason: verdict.Reason}
	for _, addr := range verdict.Addresses {
		reply.Addresses = append(reply.Addresses, addr.String())
	}
	if err == nil {
		return reply, nil
	}
	failure := errcode.AsError(err)
	switch failure.Code {
	case errcode.AddressRefused:
		reply.Verdict = api.VerdictRefuse
	case errcode.InvalidRequest:
		reply.Verdict = api.VerdictInvalid
	default:
		return nil, err // a failed DNS lookup is an error, not a verdict
	}
	reply.Reason = failure.Message + "; " + failure.Hint
	return reply, nil
}

func (d *Daemon) getProxyURL(_ context.Context, s *requestScope, request *api.Common) (*api.ProxyReply, error) {
	if s.caller.Binding != nil {
		return &api.ProxyReply{URL: s.caller.Binding.Policy.ProxyURL(), Project: s.settings.Project, Sandboxed: true}, nil
	}
	saved, err := d.getProjectGuard(request.Project)
	if err != nil {
		return nil, err
	}
	for _, scheme := range []string{"https", "http"} {
		callerProxy := s.route.SelectProxy(scheme, "", "")
		savedProxy := saved.Route().SelectProxy(scheme, "", "")
		if err := checkUpstreamIsSaved(callerProxy, savedProxy, s.caller.Variables); err != nil {
			return nil, err
		}
	}
	address, err := d.proxy.URL(request.Project)
	if err != nil {
		return nil, err
	}
	if err := d.gateway.Listen(); err != nil {
		d.log.Warn("cannot listen for sandboxes", "error", err)
	}
	return &api.ProxyReply{URL: address.String(), Project: s.settings.Project}, nil
}

// checkUpstreamIsSaved returns an error if callerProxy, which comes from variables, or its credentials differ from
// saved. The caller then overwrites those variables, so its programs would bypass the upstream proxy.
func checkUpstreamIsSaved(callerProxy, saved *upstream.Proxy, variables api.Variables) error {
	const saveCredentials = "webagentd set backends.proxy.username NAME && webagentd key set proxy"
	if callerProxy != nil && callerProxy.String() != saved.String() {
		quotedURL := callerProxy.String()
		if strings.Contains(quotedURL, "[") { // an IPv6 address; no other part of a proxy URL needs shell quoting
			quotedURL = "'" + quotedURL + "'"
		}
		command := "webagentd set backends.proxy.url " + quotedURL
		if callerProxy.HasCredentials() {
			command += " && " + saveCredentials
		}
		failure := errcode.Errorf(
			errcode.InvalidConfig,
			"this shell's proxy variables name %s, which the daemon's settings lack, so tools behind "+
				"the guard would bypass it",
			callerProxy,
		)
		if variables["NO_PROXY"]+variables["no_proxy"] == "" {
			return failure.WithHint("save it first: %s", command)
		}
		variableNames := slices.DeleteFunc(
			slices.Clone(api.ProxyVariables),
			func(name string) bool { return variables[name] == "" },
		)
		return failure.WithHint(
			"save it first, with NO_PROXY's exceptions: webagentd key import %s; or without them: %s",
			strings.Join(variableNames, " "), command)
	}
	if callerProxy.HasCredentials() && !saved.HasCredentials() {
		return errcode.Errorf(errcode.InvalidConfig,
			"only this shell has the credentials for %s, so tools behind the guard could not use it", callerProxy).
			WithHint("save them first: %s", saveCredentials)
	}
	return nil
}
