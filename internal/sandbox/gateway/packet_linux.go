package gateway

import (
	"encoding/binary"
	"net/netip"

	"golang.org/x/sys/unix"
)

// Sizes and offsets in IP and TCP headers.
const (
	ipv4HeaderBytes = 20
	ipv6HeaderBytes = 40
	tcpHeaderBytes  = 20

	tcpSequenceOffset = 4
	tcpAckOffset      = 8
	tcpLengthOffset   = 12
	tcpFlagsOffset    = 13
	tcpChecksumOffset = 16

	tcpFlagsResetAck = 0x14
	hopLimit         = 64
)

// flowKey identifies a TCP connection.
type flowKey struct{ source, destination netip.AddrPort }

// tcpSegment is a TCP header with its payload, and the source and destination of its IP packet.
type tcpSegment struct {
	flowKey
	data []byte
}

// parseTCPPacket parses packet, an IPv4 or IPv6 packet. It returns false unless packet contains a complete TCP header.
func parseTCPPacket(packet []byte) (tcpSegment, bool) {
	var source, destination netip.Addr
	var protocol byte
	var headerLength int
	switch {
	case len(packet) >= ipv4HeaderBytes && packet[0]>>4 == 4:
		headerLength = max(int(packet[0]&0x0f)*4, ipv4HeaderBytes)
		protocol = packet[9]
		source = netip.AddrFrom4([4]byte(packet[12:16]))
		destination = netip.AddrFrom4([4]byte(packet[16:20]))
	case len(packet) >= ipv6HeaderBytes && packet[0]>>4 == 6:
		headerLength = ipv6HeaderBytes
		protocol = packet[6]
		source = netip.AddrFrom16([16]byte(packet[8:24]))
		destination = netip.AddrFrom16([16]byte(packet[24:40]))
	}
	if protocol != unix.IPPROTO_TCP || len(packet) < headerLength+tcpHeaderBytes {
		return tcpSegment{}, false
	}
	data := packet[headerLength:]
	key := flowKey{
		source:      netip.AddrPortFrom(source, binary.BigEndian.Uint16(data)),
		destination: netip.AddrPortFrom(destination, binary.BigEndian.Uint16(data[2:])),
	}
	return tcpSegment{key, data}, true
}

// newReset returns the segment that refuses the connection request syn.
func newReset(syn tcpSegment) tcpSegment {
	data := make([]byte, tcpHeaderBytes)
	binary.BigEndian.PutUint16(data, syn.destination.Port())
	binary.BigEndian.PutUint16(data[2:], syn.source.Port())
	binary.BigEndian.PutUint32(data[tcpAckOffset:], binary.BigEndian.Uint32(syn.data[tcpSequenceOffset:])+1)
	data[tcpLengthOffset] = tcpHeaderBytes / 4 << 4
	data[tcpFlagsOffset] = tcpFlagsResetAck
	return tcpSegment{flowKey{source: syn.destination, destination: syn.source}, data}
}

// marshalPacket returns s as an IP packet for a raw socket. It computes the TCP checksum, which the loopback
// interface leaves incomplete. The kernel fills in the IPv4 header's length and checksum.
func (s tcpSegment) marshalPacket() []byte {
	addresses := append(s.source.Addr().AsSlice(), s.destination.Addr().AsSlice()...)
	packet := []byte{0x45, 0, 0, 0, 0, 0, 0, 0, hopLimit, unix.IPPROTO_TCP, 0, 0}
	if s.source.Addr().Is6() {
		packet = []byte{0x60, 0, 0, 0, byte(len(s.data) >> 8), byte(len(s.data)), unix.IPPROTO_TCP, hopLimit}
	}
	packet = append(append(packet, addresses...), s.data...)

	segment := packet[len(packet)-len(s.data):]
	clear(segment[tcpChecksumOffset : tcpChecksumOffset+2])
	sum := sumWords(addresses) + unix.IPPROTO_TCP + uint32(len(segment)) + sumWords(segment)
	for sum > 0xffff {
		sum = sum>>16 + sum&0xffff
	}
	binary.BigEndian.PutUint16(segment[tcpChecksumOffset:], ^uint16(sum))
	return packet
}

// sumWords returns the sum of data as big-endian 16-bit words, padded with a zero byte (RFC 1071).
func sumWords(data []byte) (sum uint32) {
	for i, value := range data {
		sum += uint32(value) << (8 * (1 - i%2))
	}
	return sum
}

func toSockaddr(address netip.AddrPort) unix.Sockaddr {
	if address.Addr().Is4() {
		return &unix.SockaddrInet4{Addr: address.Addr().As4(), Port: int(address.Port())}
	}
	return &unix.SockaddrInet6{Addr: address.Addr().As16(), Port: int(address.Port())}
}
