package ipc

import (
	"context"
	"maps"
	"net"
	"net/http"
	"slices"

	"webagentd/guard"
	"webagentd/ipc/api"
	"webagentd/upstream"
)

// Binding restricts every request on a sandbox's socket to one project and one policy.
type Binding struct {
	Project   string
	Directory string // the initial working directory of the sandboxed command
	// Variables are the environment variables of the shell that started the sandbox.
	Variables api.Variables
	Policy    *guard.Sandbox
	// AllowedRoutes lists the routes that the sandbox may call.
	AllowedRoutes []string
}

type bindingKey struct{}

// ServeBound serves requests on listener, a sandbox's socket, and applies binding to each.
func (s *Server) ServeBound(listener net.Listener, binding *Binding) {
	_ = s.httpServer.Serve(&peerListener{Listener: listener, server: s, binding: binding}) // returns when listener is closed
}

// getBinding returns the Binding of the request with ctx, or nil.
func getBinding(ctx context.Context) *Binding {
	binding, _ := ctx.Value(bindingKey{}).(*Binding)
	return binding
}

// checkBoundRoute returns an error if r came from a sandbox that may not call its route.
func checkBoundRoute(r *http.Request) error {
	if binding := getBinding(r.Context()); binding != nil && !slices.Contains(binding.AllowedRoutes, r.URL.Path) {
		return api.Errorf(api.InvalidRequest, "%s is not available inside a sandbox", r.URL.Path).
			WithHint("run this command outside `webagentd run`")
	}
	return nil
}

// apply replaces the project in common and the variables in caller with b's. It retains only caller's API keys, because
// other variables specify proxies and endpoints, which the guard does not check. b may be nil.
func (b *Binding) apply(common *api.Common, caller *Caller) {
	if b == nil {
		return
	}
	variables := api.Variables{}
	maps.Copy(variables, b.Variables)
	for name, value := range caller.Variables {
		if api.IsKey(name) && name != upstream.PasswordVariable {
			variables[name] = value
		}
	}
	common.Project = b.Project
	caller.Variables = variables
	caller.Binding = b
}
