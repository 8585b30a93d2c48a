package testkit

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"time"
)

// CA is a self-signed certificate authority for tests.
type CA struct {
	PEM  string // the CA's certificate
	File string // the path of a file that contains PEM, for the caFile setting

	t    T
	root tls.Certificate
}

// NewCA generates a CA.
func NewCA(t T) *CA {
	t.Helper()
	ca := &CA{File: filepath.Join(TempDir(t), "ca.pem"), t: t}
	ca.root = ca.sign(&x509.Certificate{
		Subject:               pkix.Name{CommonName: "Test CA"},
		IsCA:                  true,
		BasicConstraintsValid: true,
		KeyUsage:              x509.KeyUsageCertSign,
	})
	ca.PEM = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: ca.root.Leaf.Raw}))
	WriteFile(t, ca.File, ca.PEM)
	return ca
}

// Issue returns a server certificate for hosts, which are DNS names or IP addresses.
func (ca *CA) Issue(hosts ...string) tls.Certificate {
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: hosts[0]},
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
	}
	for _, host := range hosts {
		if ip := net.ParseIP(host); ip != nil {
			template.IPAddresses = append(template.IPAddresses, ip)
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return ca.sign(template)
}

func (ca *CA) sign(template *x509.Certificate) tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	RequireNoError(ca.t, err)
	template.NotBefore = time.Now().Add(-time.Hour)
	template.NotAfter = time.Now().Add(24 * time.Hour)
	parent := ca.root.Leaf
	signer := ca.root.PrivateKey
	if parent == nil {
		parent = template
		signer = key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	RequireNoError(ca.t, err)
	leaf, err := x509.ParseCertificate(der)
	RequireNoError(ca.t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

// Serve serves handler over TLS with HTTP/2 on the loopback address ip, and returns its URL without a trailing slash.
// The certificate is for names, or for ip if names is empty.
func (ca *CA) Serve(ip string, handler http.HandlerFunc, names ...string) string {
	ca.t.Helper()
	if len(names) == 0 {
		names = []string{ip}
	}
	server := &httptest.Server{
		Listener:    Listen(ca.t, ip),
		Config:      &http.Server{Handler: handler, ErrorLog: log.New(io.Discard, "", 0)},
		TLS:         &tls.Config{Certificates: []tls.Certificate{ca.Issue(names...)}, NextProtos: []string{"h2", "http/1.1"}},
		EnableHTTP2: true,
	}
	server.StartTLS()
	ca.t.Cleanup(func() { server.Config.Close() })
	return server.URL
}
