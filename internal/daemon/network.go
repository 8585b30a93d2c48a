package daemon

import (
	"context"
	"maps"
	"path/filepath"

	"webagentd/config"
	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

type networkState struct {
	proxy    *guard.Proxy
	guardLog *guard.Log
	guards   *guardPool
	gateway  *gateway.Server
}

// egress contains the guard and the upstream route of a request.
type egress struct {
	guard *guard.Guard    // for untrusted URLs from a model, a page or a search result
	route *upstream.Route // for an endpoint that the user configured
}

func (d *Daemon) startNetwork() {
	d.guardLog = guard.NewLog(guard.BuildLogPath(d.paths.State))
	d.proxy = guard.NewProxy(
		guard.ProxyOptions{
			StateFile: filepath.Join(d.paths.State, "proxy.json"),
			GetGuard:  d.getProjectGuard,
			Log:       d.guardLog,
		},
	)
	// Recheck runs before each sweep, so that the config files of a project with a long-lived tunnel remain watched.
	d.guards = newGuardPool(d.newGuard, d.proxy.Recheck)
	d.registerCleanup(d.guardLog.Close)
	d.registerCleanup(d.guards.close)
	d.registerCleanup(d.proxy.Close)
	if err := d.proxy.Resume(); err != nil {
		d.log.Warn("the guard proxy cannot listen on its previous address; run webagentd proxy for a new one", "error", err)
	}
	d.settings.OnChange(func() {
		d.guards.evictOutdated(d.getNetworkSettings)
		d.proxy.Recheck()
	})
	d.startSandboxGateway()
	d.startProxyRoutes()
}

// acquireEgress sets s.egress from s.settings, and returns a copy of ctx with the Caller to log. Call release when the
// request ends.
func (d *Daemon) acquireEgress(ctx context.Context, s *requestScope) (_ context.Context, release func(), err error) {
	settings := s.settings
	selector := settingsSelector{s.settings.Project, s.caller.Variables}
	if d.refersToOwnProxy(selector.variables) {
		if settings, err = d.getNetworkSettings(selector); err != nil {
			return nil, nil, err
		}
	}
	entry, err := d.guards.get(settings, selector)
	if err != nil {
		return nil, nil, err
	}
	s.guard = entry.guard
	caller := guard.Caller{Project: selector.project, Client: s.caller.Name, CredentialMask: s.settings.LogMask}
	if binding := s.caller.Binding; binding != nil {
		if s.guard, err = binding.Policy.Restrict(entry.guard); err != nil {
			return nil, nil, err
		}
		s.projectDir = binding.Directory
		caller.Client = binding.Policy.FormatClientName(caller.Client)
	}
	s.route = entry.guard.Route()
	return guard.WithCaller(ctx, caller), entry.release, nil
}

// getProjectGuard returns the guard for the saved settings of project, without request variables.
func (d *Daemon) getProjectGuard(project string) (*guard.Guard, error) {
	d.memoryReleaser.scheduleRelease() // opening a tunnel allocates more than the tunnel retains
	settings, err := d.settings.GetSettings(project, nil)
	if err != nil {
		return nil, err
	}
	entry, err := d.guards.get(settings, settingsSelector{project: project})
	if err != nil {
		return nil, err
	}
	return entry.guard, nil
}

// getNetworkSettings returns the settings for selector's egress. Variables that refer to the guard's own proxy are
// removed before the layers merge; otherwise they would shadow the real upstream proxy.
func (d *Daemon) getNetworkSettings(selector settingsSelector) (*config.Settings, error) {
	return d.settings.GetSettings(selector.project, d.withoutOwnProxy(selector.variables))
}

func (d *Daemon) refersToOwnProxy(variables api.Variables) bool {
	for _, name := range api.ProxyVariables {
		if upstream.RefersToLocalPort(variables[name], d.proxy.Port()) {
			return true
		}
	}
	return false
}

func (d *Daemon) withoutOwnProxy(variables api.Variables) api.Variables {
	if !d.refersToOwnProxy(variables) {
		return variables
	}
	variables = maps.Clone(variables)
	for _, name := range api.ProxyVariables {
		// NO_PROXY applied to the guard's proxy, not to the upstream one.
		if upstream.RefersToLocalPort(variables[name], d.proxy.Port()) || name == "NO_PROXY" || name == "no_proxy" {
			delete(variables, name)
		}
	}
	return variables
}

// newGuard creates the guard and the route for s. computeNetworkKey must include every field of s that newGuard reads.
func (d *Daemon) newGuard(s *config.Settings) (*guard.Guard, error) {
	if upstream.RefersToLocalPort(s.Proxy.URL, d.proxy.Port()) {
		return nil, errcode.Errorf(errcode.InvalidConfig,
			"backends.proxy.url refers to the guard's own proxy, which would create a loop").
			WithHint("run: webagentd unset backends.proxy.url")
	}
	network := s.Network
	route, err := upstream.New(upstream.Options{
		ProxyURL: s.Proxy.URL, Username: s.Proxy.Username, Password: s.Proxy.Password, NoProxy: s.Proxy.NoProxy,
		RootCertificates: network.RootCertificates, Variables: d.withoutOwnProxy(s.Variables),
	})
	if err != nil {
		return nil, err
	}
	policy := guard.Policy{
		AllowRanges: network.AllowRanges, AllowHosts: network.AllowHosts,
		DNSServers: network.DNSServers, TrustProxyDNS: network.TrustProxyDNS,
	}
	for _, layer := range network.HostListLayers {
		policy.Layers = append(policy.Layers, guard.HostLists(layer))
	}
	return guard.New(guard.Options{Policy: policy, Route: route, Log: d.guardLog, GetProxyPort: d.proxy.Port})
}

func (d *Daemon) getGuardStatus() api.GuardStatus {
	allowed, refused := d.guardLog.Counts()
	return api.GuardStatus{Allowed: allowed, Refused: refused, Tunnels: d.proxy.TunnelCount()}
}
