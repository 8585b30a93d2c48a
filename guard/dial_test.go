package guard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/miekg/dns"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
	"webagentd/upstream"
)

func TestRaceDialsAlternatesFamiliesAndClosesLateConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var addrs []netip.Addr
		for _, text := range []string{"::1", "::2", "::3", "127.0.0.1", "127.0.0.2"} {
			addrs = append(addrs, netip.MustParseAddr(text))
		}
		var mu sync.Mutex
		var dialledAddrs []string
		start := time.Now()
		lateConn, latePeer := net.Pipe()
		result := raceDials(
			t.Context(),
			addrs,
			time.Second,
			func(ctx context.Context, addr netip.Addr) (net.Conn, error) {
				mu.Lock()
				dialledAddrs = append(dialledAddrs, fmt.Sprint(addr, "@", time.Since(start)))
				mu.Unlock()
				switch addr.String() {
				case "::1": // this dial completes after another one has succeeded
					<-ctx.Done()
					return lateConn, nil
				case "127.0.0.1":
					return nil, errors.New("refused")
				}
				conn, _ := net.Pipe()
				return conn, nil
			},
		)
		if actual := strings.Join(dialledAddrs, " "); actual != "::1@0s 127.0.0.1@1s ::2@1s" || result.addr != addrs[1] {
			t.Errorf("dialled %s, and connected to %s", actual, result.addr)
		}
		if _, err := latePeer.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Errorf("the late connection: %v", err)
		}
	})
}

func TestDialStopsAfterProxyAuthenticationFailure(t *testing.T) {
	var requestCount atomic.Int32
	proxy := testkit.ServeEndpoint(t, func(w http.ResponseWriter, _ *http.Request) {
		requestCount.Add(1)
		w.WriteHeader(http.StatusProxyAuthRequired)
	})
	dnsServer := testkit.NewDNS(t)
	dnsServer.Set("site.test", "127.0.1.1", "127.0.1.2", "127.0.1.3")
	route, err := upstream.New(upstream.Options{ProxyURL: proxy, Username: "me", Password: "stale"})
	testkit.RequireNoError(t, err)
	g, err := New(
		Options{Route: route, Policy: Policy{AllowHosts: []string{"site.test"}, DNSServers: []string{dnsServer.Addr}}},
	)
	testkit.RequireNoError(t, err)
	_, _, err = g.dial(t.Context(), dialTarget{parsedHost: parsedHost{name: "site.test"}, scheme: "https", port: 443})
	if errcode.CodeOf(err) != errcode.ProxyFailed || requestCount.Load() != 1 {
		t.Errorf("got %v after %d attempts", err, requestCount.Load())
	}
}

func newGuardWithDNS(t *testing.T, servers ...string) *Guard {
	g, err := New(Options{Policy: Policy{DNSServers: servers}})
	testkit.RequireNoError(t, err)
	return g
}

func TestTruncatedDNSResponseIsRetriedOverTCP(t *testing.T) {
	server := testkit.NewDNS(t)
	var addresses []string
	for i := range 100 {
		addresses = append(addresses, fmt.Sprint("127.0.1.", i))
	}
	server.Set("many.test", addresses...)
	if addrs, err := newGuardWithDNS(t, server.Addr).Lookup(t.Context(), "many.test"); len(addrs) != 100 {
		t.Errorf("got %d addresses, %v", len(addrs), err)
	}
}

func TestDNSCacheHonoursTTLAndSizeLimit(t *testing.T) {
	server := testkit.NewDNS(t)
	server.Set("*", testkit.PublicIP)
	g := newGuardWithDNS(t, server.Addr)
	for ttl, expected := range map[uint32]int{0: 2, 300: 1} {
		server.SetTTL(ttl)
		name := fmt.Sprintf("ttl%d.test", ttl)
		for range 2 {
			_, err := g.Lookup(t.Context(), name)
			testkit.RequireNoError(t, err)
		}
		if actual := server.LookupCount(name); actual != expected {
			t.Errorf("%s was queried %d times, expected %d", name, actual, expected)
		}
	}
	client := newDNSClient(nil)
	for i := range 2 * maxCachedNames {
		client.cache.Add(fmt.Sprint(i), dnsAnswer{})
	}
	if client.cache.Len() != maxCachedNames {
		t.Errorf("the cache has %d names, expected %d", client.cache.Len(), maxCachedNames)
	}
}

func TestInvalidDNSResponseFallsBackToNextServer(t *testing.T) {
	validServer := testkit.NewDNS(t)
	validServer.Set("site.test", testkit.PublicIP)
	for expected, corruptReply := range map[string]func(*dns.Msg){
		"SERVFAIL": func(reply *dns.Msg) { reply.Rcode = dns.RcodeServerFailure },
		"a different question": func(reply *dns.Msg) {
			record, _ := dns.NewRR("other.test. 60 IN A " + testkit.ForbiddenIP)
			reply.Question[0].Name = "other.test."
			reply.Answer = []dns.RR{record}
		},
	} {
		invalidServer := testkit.ServeDNS(t, func(w dns.ResponseWriter, query *dns.Msg) {
			reply := new(dns.Msg).SetReply(query)
			corruptReply(reply)
			_ = w.WriteMsg(reply)
		})
		_, err := newGuardWithDNS(t, invalidServer).Lookup(t.Context(), "site.test")
		if errcode.CodeOf(err) != errcode.DNSFailed || !strings.Contains(err.Error(), expected) {
			t.Errorf("expected %s, got %v", expected, err)
		}
		addrs, err := newGuardWithDNS(t, invalidServer, validServer.Addr).Lookup(t.Context(), "site.test")
		if fmt.Sprint(addrs) != "[127.0.0.2]" {
			t.Errorf("after %s: got %v, %v", expected, addrs, err)
		}
	}
	_, err := newGuardWithDNS(t, validServer.Addr).Lookup(t.Context(), "absent.test")
	if cause, ok := errors.AsType[*net.DNSError](err); !ok || !cause.IsNotFound {
		t.Errorf("the lookup of an unknown name returned %v, expected a not-found error", err)
	}
}

func TestDNSExchangeStopsOnCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	unresponsiveServer := testkit.ServeDNS(t, func(dns.ResponseWriter, *dns.Msg) { cancel() })
	_, err := exchangeDNSQuery(ctx, "udp", netip.MustParseAddrPort(unresponsiveServer),
		new(dns.Msg).SetQuestion("site.test.", dns.TypeA))
	if !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v, expected the error of a closed socket", err)
	}
}
