package e2e

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
)

// startSiteWithoutIntermediate serves page with only the leaf certificate, which contains the URL of its issuer's
// certificate.
func startSiteWithoutIntermediate(t *testing.T, page string) (url, rootFile string) {
	var issuer *x509.Certificate
	var key *ecdsa.PrivateKey
	issueCertificate := func(name string, template *x509.Certificate) []byte {
		subjectKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
		testkit.RequireNoError(t, err)
		template.Subject = pkix.Name{CommonName: name}
		template.NotBefore = time.Now().Add(-time.Hour)
		template.NotAfter = time.Now().Add(time.Hour)
		if issuer == nil {
			issuer = template
			key = subjectKey
		}
		der, err := x509.CreateCertificate(rand.Reader, template, issuer, subjectKey.Public(), key)
		testkit.RequireNoError(t, err)
		issuer, err = x509.ParseCertificate(der)
		testkit.RequireNoError(t, err)
		key = subjectKey
		return der
	}
	newCATemplate := func() *x509.Certificate {
		return &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign}
	}
	rootFile = filepath.Join(testkit.TempDir(t), "root.pem")
	testkit.WriteFile(t, rootFile,
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issueCertificate("Root", newCATemplate())})))
	repository := testkit.ServeSite(t,
		testkit.NewStaticHandler("application/pkix-cert", string(issueCertificate("Intermediate", newCATemplate()))))
	leaf := issueCertificate("Site", &x509.Certificate{
		IPAddresses: []net.IP{net.ParseIP(testkit.PublicIP)}, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth},
		IssuingCertificateURL: []string{repository + "/intermediate.der"},
	})
	server := &httptest.Server{
		Listener: testkit.Listen(t, testkit.PublicIP),
		Config:   &http.Server{Handler: testkit.NewStaticHandler("text/html", page), ErrorLog: log.New(io.Discard, "", 0)},
		TLS:      &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{leaf}, PrivateKey: key}}},
	}
	server.StartTLS()
	t.Cleanup(func() { server.Config.Close() })
	return server.URL, rootFile
}

func TestBrowserReadsSiteWithMissingIntermediate(t *testing.T) {
	t.Parallel()
	site, root := startSiteWithoutIntermediate(t, "<title>Kettles</title><p>The chain was completed.</p>")
	h := testkit.NewHome(t,
		fmt.Sprintf(`{"backends": {"headless": {"path": %q}}}`, testkit.RequireProgram(t, "chromium-headless-shell")))
	// Install root as a system root: Go reads SSL_CERT_FILE, and Chromium reads the user's NSS database.
	h.Env = append(h.Env, "SSL_CERT_FILE="+root)
	database := filepath.Join(lookupHomeEnv(h, "HOME"), ".pki", "nssdb")
	testkit.RequireNoError(t, os.MkdirAll(database, 0o700))
	testkit.RequireNoError(
		t,
		exec.Command(testkit.RequireProgram(t, "certutil"), "-d", "sql:"+database, "-A", "-t", "C,,", "-n", "root", "-i", root).
			Run(),
	)
	h.Serve()

	request := newRenderRequest(site)
	request.Render = api.RenderNever
	failure := testkit.MustFail(h, api.Fetch, request, api.ConnectFailed)
	assertContainsAll(t, failure.Hint, "missing intermediate")
	assertContainsNone(t, failure.Hint, "caFile")
	request.Render = api.RenderAuto
	assertContainsAll(t, testkit.MustCall(h, api.Fetch, request).Content, "The chain was completed.")
}
