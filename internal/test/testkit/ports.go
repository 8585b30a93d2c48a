package testkit

import (
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// The kernel reuses an ephemeral port as soon as it is closed, per address. The tests therefore allocate ports below
// the ephemeral range and the guard's, and above the ports that Chromium blocks.
const lowestPort, portCount = 11000, 9000

// Ports are allocated sequentially, so that a late request to a closed server reaches no other test's server.
var (
	firstPort          = rand.Int64N(portCount)
	allocatedPortCount atomic.Int64
)

// Listen listens at ip on a port that is reserved, on all addresses, until t ends.
func Listen(t T, ip string) net.Listener {
	t.Helper()
	var err error
	for range portCount {
		port := strconv.FormatInt(lowestPort+(firstPort+allocatedPortCount.Add(1))%portCount, 10)
		// Binding the same UDP port reserves the number against the tests of other packages.
		var reservation net.PacketConn
		if reservation, err = net.ListenPacket("udp", net.JoinHostPort(ForbiddenIP, port)); err != nil {
			continue
		}
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(ip, port)); err != nil {
			reservation.Close()
			continue
		}
		t.Cleanup(func() {
			listener.Close()
			reservation.Close()
		})
		return listener
	}
	t.Fatalf("no port is free: %v", err)
	return nil
}

// ReserveAddr returns a reserved host:port at ip on which nothing listens.
func ReserveAddr(t T, ip string) string {
	t.Helper()
	listener := Listen(t, ip)
	listener.Close()
	return listener.Addr().String()
}
