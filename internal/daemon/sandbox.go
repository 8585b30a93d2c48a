package daemon

import (
	"net"

	"webagentd/guard"
	"webagentd/internal/sandbox/gateway"
	"webagentd/ipc"
	"webagentd/ipc/api"
)

// sandboxPaths are the routes that a confined command may call. None of them changes settings, removes stored data,
// installs a program or stops the daemon.
var sandboxPaths = []string{
	api.Health.Path, api.Status.Path, api.OpenAPI.Path, api.Config.Path, api.Check.Path, api.Proxy.Path,
	api.Search.Path, api.Engines.Path, api.EngineChoices.Path, api.HubSearch.Path, api.HubEngines.Path,
	api.Fetch.Path, api.FetchText.Path, api.Explore.Path, api.ExploreText.Path, api.Recall.Path, api.Index.Path,
	api.Act.Path, api.ActText.Path, api.Cache.Path,
}

func (d *Daemon) startSandboxGateway() {
	d.gateway = gateway.NewServer(gateway.Options{
		SocketPath: gateway.SocketPath(d.paths.Socket),
		Proxy:      d.proxy,
		ServeAPI:   d.serveSandboxAPI,
	})
	d.registerCleanup(d.gateway.Close)
}

func (d *Daemon) serveSandboxAPI(listener net.Listener, request *gateway.Request, policy *guard.Sandbox) {
	d.server.ServeBound(listener, &ipc.Binding{
		Project: request.Project, Directory: request.Directory, Variables: request.Variables,
		Policy: policy, AllowedRoutes: sandboxPaths,
	})
}
