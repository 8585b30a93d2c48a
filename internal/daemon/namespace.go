package daemon

import (
	"errors"
	"io/fs"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// A daemon inherits the sandbox of the client that starts it, which would then restrict the requests of all other
// clients.

// isNetworkDenied reports whether a sandbox such as seccomp or Seatbelt forbids sockets. It sends no packet.
func isNetworkDenied() bool {
	conn, err := net.Dial("udp4", "127.0.0.1:9")
	if err == nil {
		conn.Close()
	}
	return errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EAFNOSUPPORT)
}

// networkNamespace describes the daemon's network namespace on Linux. It is zero on other systems.
type networkNamespace struct {
	ownID              uint64
	ancestorIDs        []uint64 // the namespaces of the daemon's ancestor processes
	sharesPIDNamespace bool     // /proc uses the daemon's PID namespace
}

func findNetworkNamespace() networkNamespace {
	self, _ := os.Readlink("/proc/self")
	s := networkNamespace{ownID: getNetworkNamespaceID("self"), sharesPIDNamespace: self == strconv.Itoa(os.Getpid())}
	for pid := getParentPID("self"); pid != ""; pid = getParentPID(pid) {
		s.ancestorIDs = append(s.ancestorIDs, getNetworkNamespaceID(pid))
	}
	return s
}

// isIsolatedFrom reports whether the daemon has no network route while the client pid is outside its namespace. pid is
// 0 for a client outside the daemon's PID namespace.
func (s networkNamespace) isIsolatedFrom(pid int) bool {
	if s.ownID == 0 {
		return false
	}
	outside := pid == 0
	if peer := strconv.Itoa(pid); !outside && s.sharesPIDNamespace {
		peerID := getNetworkNamespaceID(peer)
		outside = peerID != 0 && peerID != s.ownID && (slices.Contains(s.ancestorIDs, peerID) || hasRoutes(peer))
	}
	return outside && !hasRoutes("self")
}

// getNetworkNamespaceID returns an inode that identifies the network namespace of pid, or 0. Unlike ns/net, net/dev is
// readable from a sandbox.
func getNetworkNamespaceID(pid string) uint64 {
	info, err := os.Stat("/proc/" + pid + "/net/dev")
	if err != nil {
		return 0
	}
	return info.Sys().(*syscall.Stat_t).Ino
}

func getParentPID(pid string) string {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, after, _ := strings.Cut(string(status), "\nPPid:\t")
	parent, _, _ := strings.Cut(after, "\n")
	return parent
}

// hasRoutes reports whether the network namespace of pid has a route on an interface other than loopback.
func hasRoutes(pid string) bool {
	ipv4Routes, _ := os.ReadFile("/proc/" + pid + "/net/route")
	ipv6Routes, _ := os.ReadFile("/proc/" + pid + "/net/ipv6_route")
	_, routes, _ := strings.Cut(string(ipv4Routes), "\n") // the first line is the table header
	for route := range strings.Lines(routes + string(ipv6Routes)) {
		if !slices.Contains(strings.Fields(route), "lo") {
			return true
		}
	}
	return false
}
