package upstream

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"strings"
	"syscall"
	"testing"

	"webagentd/internal/base/errcode"
)

func TestUnknownAuthorityHintDependsOnChain(t *testing.T) {
	newCertificate := func(subject, issuer string, issuerURL ...string) *x509.Certificate {
		return &x509.Certificate{RawSubject: []byte(subject), RawIssuer: []byte(issuer), IssuingCertificateURL: issuerURL}
	}
	leaf := newCertificate("site", "intermediate", "http://ca.test/intermediate.der")
	for name, c := range map[string]struct {
		chain                                     []*x509.Certificate
		isIncomplete, hasUnknownRoot, isAmbiguous bool
	}{
		"the leaf alone":         {chain: []*x509.Certificate{leaf}, isIncomplete: true},
		"the wrong intermediate": {chain: []*x509.Certificate{leaf, newCertificate("other", "root")}, isIncomplete: true},
		"a complete chain": {
			chain: []*x509.Certificate{leaf, newCertificate("intermediate", "root")}, hasUnknownRoot: true,
		},
		"self-signed": {chain: []*x509.Certificate{newCertificate("site", "site")}, hasUnknownRoot: true},
		"no issuer URL": {
			chain: []*x509.Certificate{newCertificate("site", "company", "ldap://ca")}, isAmbiguous: true,
		},
	} {
		err := ExplainError("site",
			&tls.CertificateVerificationError{UnverifiedCertificates: c.chain, Err: x509.UnknownAuthorityError{}})
		if errors.Is(err, ErrIncompleteChain) != c.isIncomplete ||
			strings.Contains(err.Hint, "caFile") != (c.hasUnknownRoot || c.isAmbiguous) ||
			strings.Contains(err.Hint, "intermediate") != (c.isIncomplete || c.isAmbiguous) {
			t.Errorf("%s: %v; %s", name, err, err.Hint)
		}
	}
}

func TestResolverOutOfDescriptorsIsBusy(t *testing.T) {
	dnsErr := &net.DNSError{Err: "dial udp 127.0.0.53:53: socket: too many open files"}
	if err := ExplainError("site", dnsErr); err.Code != errcode.Busy {
		t.Errorf("got %s: %v", err.Code, err)
	}
}

func TestHintsNameSystemSpecificCauses(t *testing.T) {
	unreachableErr := &net.OpError{Op: "dial", Err: syscall.EHOSTUNREACH}
	if hint := getConnectHint("darwin", unreachableErr); !strings.Contains(hint, "Local Network") {
		t.Errorf("macOS hint = %q", hint)
	}
	if hint := getConnectHint("linux", unreachableErr); strings.Contains(hint, "macOS") {
		t.Errorf("Linux hint = %q", hint)
	}
	if hint := getLookupHint("linux", "nas.local:8080"); !strings.Contains(hint, "`getent hosts nas.local`") {
		t.Errorf("Linux mDNS hint = %q", hint)
	}
	if hint := getLookupHint("darwin", "nas.local"); strings.Contains(hint, "Avahi") {
		t.Errorf("macOS mDNS hint = %q", hint)
	}
}
