// Package gateway is the daemon's side of a sandbox. `webagentd run` creates sockets inside the sandbox and passes
// their descriptors over a control socket. The daemon serves them directly, so no process relays the traffic.
//
// On the control socket, the client sends one byte with the descriptors, then a Request as JSON. The daemon replies
// with a stream of Events, until the client closes its side.
package gateway

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"

	"webagentd/guard"
	"webagentd/ipc/api"
)

// MaxPublishedPorts is the maximum number of published ports, chosen so that all descriptors fit in one SCM_RIGHTS
// message.
const MaxPublishedPorts = 64

const maxDescriptors = MaxPublishedPorts + 32

// NamePrefix is the range from which the sandbox's DNS server assigns an address to each name.
var NamePrefix = netip.MustParsePrefix("198.18.0.0/15")

// SocketRole identifies the purpose of a passed descriptor.
type SocketRole string

// The socket roles. Only RoleProxy and RoleAPI are required.
const (
	RoleProxy     SocketRole = "proxy"     // TCP listener for the HTTP proxy
	RoleAPI       SocketRole = "api"       // Unix listener for the daemon's API
	RolePublished SocketRole = "published" // TCP listener on the host, forwarded to the same port inside
	RoleDNS       SocketRole = "dns"       // UDP socket on port 53

	RoleSYNLog      SocketRole = "synLog"      // NFLOG socket that receives the SYN of each direct connection
	RoleTransparent SocketRole = "transparent" // TCP listener that accepts the approved direct connections
	RoleRawIPv4     SocketRole = "rawIPv4"     // raw sockets that inject an approved SYN, or a reset
	RoleRawIPv6     SocketRole = "rawIPv6"

	RolePathEvents SocketRole = "pathEvents" // inotify descriptor for Request.WatchedPaths

	RoleSockDiag        SocketRole = "sockDiag"        // netlink socket that lists the listeners inside
	RoleFactoryListener SocketRole = "factoryListener" // one pair for each address family; see socketFactory
	RoleFactoryClient   SocketRole = "factoryClient"
)

// Request attaches a sandbox to the daemon.
type Request struct {
	Project      string        `json:"project"`   // the directory whose policy applies
	Directory    string        `json:"directory"` // the command's initial working directory
	Command      string        `json:"command"`
	OnlyHosts    []string      `json:"onlyHosts,omitempty"`
	Token        string        `json:"token,omitempty"`
	Variables    api.Variables `json:"variables,omitempty"` // from the environment of `webagentd run`
	WatchedPaths []WatchedPath `json:"watchedPaths,omitempty"`
	// AssignedNames are the DNS names that an earlier daemon assigned addresses to, in order.
	AssignedNames []string     `json:"names,omitempty"`
	Roles         []SocketRole `json:"roles"` // one for each descriptor
}

// Event is one message from the daemon. Exactly one field is set, and the first Event is Attached or Error.
type Event struct {
	Attached     bool       `json:"attached,omitempty"`
	Error        *api.Error `json:"error,omitempty"`
	AssignedName string     `json:"name,omitempty"` // the next entry of Request.AssignedNames
	Refusal      *Refusal   `json:"refusal,omitempty"`
	// Retracted is an earlier refusal of a localhost port on which the command has since started its own server.
	Retracted *Refusal `json:"retracted,omitempty"`
}

// Refusal is a destination that the policy refused.
type Refusal struct {
	Endpoint string     `json:"endpoint"` // host:port
	Rule     guard.Rule `json:"rule,omitempty"`
}

// SocketPath returns the path of the control socket, in the same directory as apiSocketPath.
func SocketPath(apiSocketPath string) string {
	return filepath.Join(filepath.Dir(apiSocketPath), "sandbox.sock")
}

// SendDescriptors sends one byte on conn, with fds attached.
func SendDescriptors(conn *net.UnixConn, fds []int) error {
	_, _, err := conn.WriteMsgUnix([]byte{0}, unix.UnixRights(fds...), nil)
	return err
}

// ReceiveDescriptors reads from conn the descriptors that SendDescriptors sent. The caller must close them.
func ReceiveDescriptors(conn *net.UnixConn) ([]int, error) {
	control := make([]byte, unix.CmsgSpace(4*maxDescriptors))
	_, controlLength, flags, _, err := conn.ReadMsgUnix(make([]byte, 1), control)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:controlLength])
	if err != nil || len(messages) == 0 {
		return nil, err
	}
	fds, err := unix.ParseUnixRights(&messages[0])
	if flags&unix.MSG_CTRUNC != 0 {
		CloseDescriptors(fds)
		return nil, errors.Join(err, fmt.Errorf("received only %d descriptors: %w", len(fds), syscall.EMFILE))
	}
	return fds, err
}

// CloseDescriptors closes each of fds.
func CloseDescriptors(fds []int) {
	for _, fd := range fds {
		unix.Close(fd)
	}
}
