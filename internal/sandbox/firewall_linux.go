package sandbox

import (
	"encoding/binary"
	"errors"
	"net"
	"slices"

	"github.com/google/nftables"
	"github.com/google/nftables/expr"
	"github.com/mdlayher/netlink"
	"golang.org/x/sys/unix"

	"webagentd/internal/sandbox/gateway"
)

const (
	synLogGroup       = 0
	synLogBufferBytes = 4 << 20 // the kernel lowers this to net.core.rmem_max
)

// Constants from linux/netfilter/nfnetlink_log.h.
const (
	nfulnlMessageConfig = unix.NFNL_SUBSYS_ULOG<<8 | 1
	nfulaConfigCommand  = 1
	nfulaConfigMode     = 2
	nfulaConfigQueue    = 5
	nfulnlCommandBind   = 1
	nfulnlCopyPacket    = 2
)

// addSYNLog adds to sockets an NFLOG socket that receives each packet of synLogGroup without batching.
func addSYNLog(sockets *socketSet) error {
	conn, err := netlink.Dial(unix.NETLINK_NETFILTER, nil)
	if err != nil {
		return err
	}
	copyMode := append(binary.BigEndian.AppendUint32(nil, gateway.MaxSYNBytes), nfulnlCopyPacket, 0)
	err = sendNetlinkRequest(conn, nfulnlMessageConfig, unix.Nfgenmsg{Res_id: synLogGroup}, []netlink.Attribute{
		{Type: nfulaConfigCommand, Data: []byte{nfulnlCommandBind}},
		{Type: nfulaConfigMode, Data: copyMode},
		{Type: nfulaConfigQueue, Data: binary.BigEndian.AppendUint32(nil, 1)},
	})
	return errors.Join(err, conn.SetReadBuffer(synLogBufferBytes), sockets.addConn(gateway.RoleSYNLog, conn))
}

// installFirewall installs these rules, which only TCP connection requests reach:
//
//	meta mark markDirect accept
//	meta mark markApproved tproxy to :transparentPort accept
//	meta mark markApproved drop
//	ip daddr 127.0.0.0/8 socket exists accept
//	ip6 daddr ::1 socket exists accept
//	log group synLogGroup drop
func installFirewall(transparentPort uint16) error {
	conn, err := nftables.New()
	if err != nil {
		return err
	}
	table := conn.AddTable(&nftables.Table{Family: nftables.TableFamilyINet, Name: "webagentd"})
	synChain := conn.AddChain(&nftables.Chain{Table: table, Name: "syn"})
	preroutingChain := conn.AddChain(&nftables.Chain{
		Table: table, Name: "prerouting", Type: nftables.ChainTypeFilter,
		Hooknum: nftables.ChainHookPrerouting, Priority: nftables.ChainPriorityMangle,
	})
	addRule := func(chain *nftables.Chain, parts ...[]expr.Any) {
		conn.AddRule(&nftables.Rule{Table: table, Chain: chain, Exprs: slices.Concat(parts...)})
	}
	accept := []expr.Any{&expr.Verdict{Kind: expr.VerdictAccept}}
	drop := []expr.Any{&expr.Verdict{Kind: expr.VerdictDrop}}
	// The socket expression fails, and the rule does not match, unless a listener matches the packet.
	socketExists := []expr.Any{&expr.Socket{Key: expr.SocketKeyWildcard, Register: 1}}
	redirect := []expr.Any{
		&expr.Immediate{Register: 1, Data: binary.BigEndian.AppendUint16(nil, transparentPort)},
		&expr.TProxy{Family: unix.NFPROTO_UNSPEC, RegPort: 1},
	}
	const ipv4DestinationOffset, ipv6DestinationOffset = 16, 24

	addRule(preroutingChain, matchSYN(), []expr.Any{&expr.Verdict{Kind: expr.VerdictGoto, Chain: synChain.Name}})
	addRule(synChain, matchMark(markDirect), accept)
	addRule(synChain, matchMark(markApproved), redirect, accept)
	addRule(synChain, matchMark(markApproved), drop)
	addRule(synChain, matchAddress(unix.NFPROTO_IPV4, ipv4DestinationOffset, []byte{127}), socketExists, accept)
	addRule(synChain, matchAddress(unix.NFPROTO_IPV6, ipv6DestinationOffset, net.IPv6loopback), socketExists, accept)
	addRule(synChain, []expr.Any{&expr.Log{Key: 1 << unix.NFTA_LOG_GROUP, Group: synLogGroup}}, drop)
	return conn.Flush()
}

func matchMeta(key expr.MetaKey, value []byte) []expr.Any {
	return []expr.Any{&expr.Meta{Key: key, Register: 1}, &expr.Cmp{Register: 1, Data: value}}
}

func matchMark(mark uint32) []expr.Any {
	return matchMeta(expr.MetaKeyMARK, binary.NativeEndian.AppendUint32(nil, mark))
}

// matchAddress matches the packets of protocol whose network header has prefix at offset.
func matchAddress(protocol byte, offset uint32, prefix []byte) []expr.Any {
	return append(matchMeta(expr.MetaKeyNFPROTO, []byte{protocol}),
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseNetworkHeader, Offset: offset, Len: uint32(len(prefix))},
		&expr.Cmp{Register: 1, Data: prefix},
	)
}

// matchSYN matches TCP segments that have SYN set and ACK clear.
func matchSYN() []expr.Any {
	const flagsOffset, synFlag, ackFlag = 13, 0x02, 0x10
	return append(matchMeta(expr.MetaKeyL4PROTO, []byte{unix.IPPROTO_TCP}),
		&expr.Payload{DestRegister: 1, Base: expr.PayloadBaseTransportHeader, Offset: flagsOffset, Len: 1},
		&expr.Bitwise{SourceRegister: 1, DestRegister: 1, Len: 1, Mask: []byte{synFlag | ackFlag}, Xor: []byte{0}},
		&expr.Cmp{Register: 1, Data: []byte{synFlag}},
	)
}
