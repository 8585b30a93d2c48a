//go:build !linux

package gateway

import "webagentd/guard"

// openLoopback returns nil: on this system a sandbox shares the host's loopback interface.
func (*session) openLoopback(uint16) (guard.SandboxLoopback, error) { return nil, nil }

// serveDirectConnections does nothing: on this system a sandbox can connect only through the proxy.
func (*session) serveDirectConnections([]string) error { return nil }
