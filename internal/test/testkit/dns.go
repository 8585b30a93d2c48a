package testkit

import (
	"net"
	"net/netip"
	"strings"
	"sync"

	"github.com/miekg/dns"
)

// DNS is a DNS server on loopback, over UDP and TCP. It resolves only the names passed to Set or SetSequence.
type DNS struct {
	Addr string // the server's address, as a value for the dnsServers setting

	mu          sync.Mutex
	ttl         uint32
	answers     map[string][][]string
	queryCounts map[dns.Question]int
}

// NewDNS starts a server whose records have a TTL of 0.
func NewDNS(t T) *DNS {
	t.Helper()
	d := &DNS{answers: map[string][][]string{}, queryCounts: map[dns.Question]int{}}
	d.Addr = ServeDNS(t, d.handleQuery)
	return d
}

// ServeDNS serves handler over UDP and TCP on one loopback port, and returns the address.
func ServeDNS(t T, handler dns.HandlerFunc) string {
	t.Helper()
	tcpListener := Listen(t, EndpointIP)
	udpConn, err := net.ListenPacket("udp", tcpListener.Addr().String())
	RequireNoError(t, err)
	for _, server := range []*dns.Server{{Listener: tcpListener}, {PacketConn: udpConn}} {
		startSignal := make(chan struct{})
		server.Handler, server.NotifyStartedFunc = handler, func() { close(startSignal) }
		go func() { _ = server.ActivateAndServe() }()
		<-startSignal
		t.Cleanup(func() { _ = server.Shutdown() })
	}
	return tcpListener.Addr().String()
}

// Set sets the IPv4 and IPv6 addresses of name. The name "*" matches every name that is not set.
func (d *DNS) Set(name string, addresses ...string) { d.SetSequence(name, addresses) }

// SetSequence sets one answer per lookup of name, in order. The last answer repeats.
func (d *DNS) SetSequence(name string, answers ...[]string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.answers[dns.Fqdn(name)] = answers
}

// SetTTL sets the TTL of all records to seconds.
func (d *DNS) SetTTL(seconds uint32) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.ttl = seconds
}

// LookupCount returns the number of A queries for name.
func (d *DNS) LookupCount(name string) int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.queryCounts[dns.Question{Name: dns.Fqdn(name), Qtype: dns.TypeA, Qclass: dns.ClassINET}]
}

func (d *DNS) handleQuery(w dns.ResponseWriter, query *dns.Msg) {
	d.mu.Lock()
	defer d.mu.Unlock()
	reply := new(dns.Msg).SetReply(query)
	question := query.Question[0]
	reply.RecursionAvailable = true
	answers, isKnown := d.answers[strings.ToLower(question.Name)]
	if !isKnown {
		answers, isKnown = d.answers["*."]
	}
	if isKnown {
		reply.Answer = d.buildRecords(question, answers[min(d.queryCounts[question], len(answers)-1)])
	} else {
		reply.Rcode = dns.RcodeNameError
	}
	d.queryCounts[question]++
	if w.LocalAddr().Network() == "udp" {
		reply.Truncate(dns.MinMsgSize)
	}
	_ = w.WriteMsg(reply)
}

func (d *DNS) buildRecords(question dns.Question, addresses []string) (records []dns.RR) {
	header := dns.RR_Header{Name: question.Name, Rrtype: question.Qtype, Class: dns.ClassINET, Ttl: d.ttl}
	for _, address := range addresses {
		if addr := netip.MustParseAddr(address); addr.Is4() && question.Qtype == dns.TypeA {
			records = append(records, &dns.A{Hdr: header, A: addr.AsSlice()})
		} else if addr.Is6() && question.Qtype == dns.TypeAAAA {
			records = append(records, &dns.AAAA{Hdr: header, AAAA: addr.AsSlice()})
		}
	}
	return records
}
