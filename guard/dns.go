package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/miekg/dns"

	"webagentd/internal/base/flight"
	"webagentd/internal/base/panics"
	"webagentd/upstream"
)

const (
	lookupTimeout          = 10 * time.Second
	queryTimeout           = 2 * time.Second
	queryAttemptsPerServer = 2 // UDP packets can be lost
	maxCachedNames         = 1024
	maxCachedTTL           = 5 * time.Minute
)

// lookupFunc returns at least one address for name, or an error. The caller must not modify the slice.
type lookupFunc func(ctx context.Context, name string) ([]netip.Addr, error)

// newResolver returns a resolver that queries servers, or the system resolver if servers is empty. Only the system
// resolver uses the hosts file, search domains and a VPN's DNS servers.
func newResolver(servers []netip.AddrPort) lookupFunc {
	if len(servers) > 0 {
		return newDNSClient(servers).lookup
	}
	return func(ctx context.Context, name string) ([]netip.Addr, error) {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", name)
	}
}

// Lookup resolves name with g's resolver, without applying the policy. Errors are *errcode.Error.
func (g *Guard) Lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	lookupCtx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	resolvedAddrs, err := g.resolver(lookupCtx, name)
	if err != nil {
		if lookupCtx.Err() != nil {
			err = cmp.Or[error](ctx.Err(), &net.DNSError{Err: "the DNS query timed out"})
		}
		return nil, upstream.ExplainError(name, err)
	}
	addrs := make([]netip.Addr, len(resolvedAddrs))
	for i, addr := range resolvedAddrs {
		addrs[i] = addr.Unmap()
	}
	return addrs, nil
}

// dnsClient queries the servers in the dnsServers setting.
type dnsClient struct {
	servers     []netip.AddrPort
	lookupGroup flight.Group[string, []netip.Addr]
	cache       *lru.Cache[string, dnsAnswer]
}

func newDNSClient(servers []netip.AddrPort) *dnsClient {
	cache, _ := lru.New[string, dnsAnswer](maxCachedNames) // fails only for a size of 0
	return &dnsClient{servers: servers, cache: cache}
}

type dnsAnswer struct {
	addrs     []netip.Addr
	expiresAt time.Time
}

func (c *dnsClient) lookup(ctx context.Context, name string) ([]netip.Addr, error) {
	name = dns.Fqdn(name)
	if cachedAnswer, _ := c.cache.Get(name); time.Now().Before(cachedAnswer.expiresAt) {
		return cachedAnswer.addrs, nil
	}
	return c.lookupGroup.Do(ctx, name, func(ctx context.Context) ([]netip.Addr, error) { return c.queryAddresses(ctx, name) })
}

func (c *dnsClient) queryAddresses(ctx context.Context, name string) ([]netip.Addr, error) {
	if _, isValid := dns.IsDomainName(name); !isValid {
		return nil, newNotFoundError()
	}
	var ipv6Records []dns.RR
	var ipv6Err error
	var queryGroup sync.WaitGroup
	queryGroup.Go(func() {
		ipv6Records, ipv6Err = panics.Call(func() ([]dns.RR, error) { return c.queryServers(ctx, name, dns.TypeAAAA) })
	})
	ipv4Records, err := c.queryServers(ctx, name, dns.TypeA)
	queryGroup.Wait()

	answer := parseAnswer(slices.Concat(ipv4Records, ipv6Records))
	err = cmp.Or(err, ipv6Err)
	switch {
	case len(answer.addrs) == 0 && err == nil:
		return nil, newNotFoundError()
	case len(answer.addrs) == 0:
		return nil, &net.DNSError{Err: err.Error()}
	case err == nil: // if one of the two queries failed, the answer is returned but not cached
		c.cache.Add(name, answer)
	}
	return answer.addrs, nil
}

func newNotFoundError() error { return &net.DNSError{Err: "no such host", IsNotFound: true} }

func parseAnswer(records []dns.RR) dnsAnswer {
	var addrs []netip.Addr
	ttl := maxCachedTTL
	for _, record := range records {
		ttl = min(ttl, time.Duration(record.Header().Ttl)*time.Second)
		var ip net.IP
		switch record := record.(type) {
		case *dns.A:
			ip = record.A
		case *dns.AAAA:
			ip = record.AAAA
		}
		if addr, ok := netip.AddrFromSlice(ip); ok {
			addrs = append(addrs, addr)
		}
	}
	return dnsAnswer{addrs: addrs, expiresAt: time.Now().Add(ttl)}
}

// queryServers returns the records of queryType for name from the first server that responds with NOERROR or NXDOMAIN.
func (c *dnsClient) queryServers(ctx context.Context, name string, queryType uint16) (records []dns.RR, err error) {
	for _, server := range slices.Repeat(c.servers, queryAttemptsPerServer) {
		query := new(dns.Msg).SetQuestion(name, queryType)
		var reply *dns.Msg
		reply, err = exchangeDNSQuery(ctx, "udp", server, query)
		if reply != nil && reply.Truncated {
			reply, err = exchangeDNSQuery(ctx, "tcp", server, query)
		}
		switch {
		case errors.Is(err, syscall.EMFILE), errors.Is(err, syscall.ENFILE):
			return nil, err
		case err != nil:
			err = fmt.Errorf("no response from the DNS server %s", server)
		case reply.Rcode != dns.RcodeSuccess && reply.Rcode != dns.RcodeNameError:
			err = fmt.Errorf("the DNS server %s returned %s", server, dns.RcodeToString[reply.Rcode])
		case !reply.Response || len(reply.Question) != 1 || reply.Question[0].Qtype != queryType ||
			!strings.EqualFold(reply.Question[0].Name, name):
			err = fmt.Errorf("the DNS server %s responded to a different question", server)
		default:
			return reply.Answer, nil
		}
	}
	return nil, err
}

func exchangeDNSQuery(ctx context.Context, network string, server netip.AddrPort, query *dns.Msg) (*dns.Msg, error) {
	client := dns.Client{Net: network, Timeout: queryTimeout, UDPSize: dns.DefaultMsgSize}
	conn, err := client.DialContext(ctx, server.String())
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { conn.Close() })() // ExchangeWithConnContext ignores cancellation of ctx
	reply, _, err := client.ExchangeWithConnContext(ctx, query, conn)
	return reply, err
}
