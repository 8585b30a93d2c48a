//go:build !linux

package guard

// relayLoop registers no tunnel on this system, so each tunnel runs two goroutines.
type relayLoop struct{}

func (*relayLoop) register(*relayDirection) bool { return false }
func (*relayLoop) close()                        {}

type loopRegistration struct{}

func (*loopRegistration) unregister() {}
