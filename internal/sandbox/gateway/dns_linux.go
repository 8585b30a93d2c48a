package gateway

import (
	"encoding/binary"
	"errors"
	"net"
	"net/netip"
	"strings"
	"sync"

	"github.com/miekg/dns"

	"webagentd/internal/base/weburl"
)

const (
	maxAssignedNames = 1 << 15
	// firstNameOffset is the offset of the first assigned address in NamePrefix. Lower addresses include the sandbox's
	// own.
	firstNameOffset = 256
	recordTTL       = 3600
)

// nameTable assigns an address in NamePrefix to each name that the sandbox looks up. It never queries a DNS server:
// the guard resolves a name only when the command connects to it and the policy's host lists allow it.
type nameTable struct {
	onAssign func(name string) error

	mu      sync.Mutex
	names   []string
	indexes map[string]int
}

func newNameTable(names []string, onAssign func(name string) error) *nameTable {
	table := &nameTable{onAssign: onAssign, names: names, indexes: map[string]int{}}
	for i, name := range names {
		table.indexes[name] = i
	}
	return table
}

func toUint32(addr netip.Addr) uint32 { return binary.BigEndian.Uint32(addr.AsSlice()) }

// assignAddress returns the address of name, and assigns one on its first lookup.
func (t *nameTable) assignAddress(name string) (net.IP, error) {
	if weburl.IsLocalhostName(name) {
		return net.IPv4(127, 0, 0, 1), nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	index, isAssigned := t.indexes[name]
	if !isAssigned {
		index = len(t.names)
		if index >= maxAssignedNames {
			return nil, errors.New("the name table is full")
		}
		if err := t.onAssign(name); err != nil {
			return nil, err
		}
		t.names = append(t.names, name)
		t.indexes[name] = index
	}
	return binary.BigEndian.AppendUint32(nil, toUint32(NamePrefix.Addr())+firstNameOffset+uint32(index)), nil
}

// getHost returns the name that addr was assigned to, or else addr as text.
func (t *nameTable) getHost(addr netip.Addr) string {
	if !NamePrefix.Contains(addr) {
		return addr.String()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	index := int(toUint32(addr)-toUint32(NamePrefix.Addr())) - firstNameOffset
	if index < 0 || index >= len(t.names) {
		return addr.String()
	}
	return t.names[index]
}

// buildResponse returns the response to query. It has records only for type A.
func (t *nameTable) buildResponse(query *dns.Msg) *dns.Msg {
	response := new(dns.Msg).SetReply(query)
	response.RecursionAvailable = true
	if len(query.Question) != 1 || query.Question[0].Qtype != dns.TypeA {
		return response
	}
	question := query.Question[0]
	name := strings.ToLower(strings.TrimSuffix(question.Name, "."))
	if name == "" {
		return response
	}
	address, err := t.assignAddress(name)
	if err != nil {
		response.Rcode = dns.RcodeServerFailure
		return response
	}
	header := dns.RR_Header{Name: question.Name, Rrtype: dns.TypeA, Class: dns.ClassINET, Ttl: recordTTL}
	response.Answer = []dns.RR{&dns.A{Hdr: header, A: address}}
	response.Compress = true
	return response
}

// serve answers the queries on conn, one at a time, until conn is closed. Each response has the query's destination
// as its source, so a query to any server address is answered.
func (t *nameTable) serve(conn *net.UDPConn) {
	buffer := make([]byte, dns.DefaultMsgSize)
	for {
		length, peer, err := dns.ReadFromSessionUDP(conn, buffer)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		var query dns.Msg
		if err != nil || query.Unpack(buffer[:length]) != nil || query.Response {
			continue
		}
		if response, err := t.buildResponse(&query).Pack(); err == nil {
			_, _ = dns.WriteToSessionUDP(conn, response, peer)
		}
	}
}
