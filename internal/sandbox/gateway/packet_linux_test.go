package gateway

import (
	"bytes"
	"net/netip"
	"testing"

	"github.com/miekg/dns"
)

func FuzzParseTCPPacket(f *testing.F) {
	for _, address := range []string{"127.0.0.1:80", "[::1]:80"} {
		endpoint := netip.MustParseAddrPort(address)
		f.Add(tcpSegment{flowKey{endpoint, endpoint}, make([]byte, tcpHeaderBytes+1)}.marshalPacket())
	}
	f.Fuzz(func(t *testing.T, packet []byte) {
		parseLoggedPackets(packet)
		syn, isTCP := parseTCPPacket(packet)
		if !isTCP {
			return
		}
		reparsed, _ := parseTCPPacket(syn.marshalPacket())
		if reparsed.flowKey != syn.flowKey || !bytes.Equal(reparsed.data[tcpHeaderBytes:], syn.data[tcpHeaderBytes:]) {
			t.Errorf("%v became %v", syn, reparsed)
		}
		if reset, _ := parseTCPPacket(newReset(syn).marshalPacket()); reset.destination != syn.source {
			t.Errorf("the reset for %v goes to %v", syn.flowKey, reset.destination)
		}
	})
}

func TestFullNameTableKeepsAssignedAddresses(t *testing.T) {
	names := make([]string, maxAssignedNames)
	names[maxAssignedNames-1] = "last.test"
	table := newNameTable(names, nil)
	newNameQuery := new(dns.Msg).SetQuestion("new.test.", dns.TypeA)
	if response := table.buildResponse(newNameQuery); response.Rcode != dns.RcodeServerFailure {
		t.Errorf("a new name got %v", response)
	}
	response := table.buildResponse(new(dns.Msg).SetQuestion("LAST.test.", dns.TypeA))
	addr, _ := netip.AddrFromSlice(response.Answer[0].(*dns.A).A)
	if host := table.getHost(addr); host != "last.test" {
		t.Errorf("%s maps to %q", addr, host)
	}
}
