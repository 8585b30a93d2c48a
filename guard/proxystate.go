package guard

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const (
	proxyStateVersion = 1
	signatureBytes    = 18
	// minPort and portCount define a range below the ephemeral ports, so that no outgoing connection uses the proxy's
	// port while the daemon restarts.
	minPort           = 20000
	portCount         = 12000
	maxListenAttempts = 100
)

// proxyState is the proxy's port and token secret. It is persisted so that proxy URLs remain valid across daemon
// restarts.
type proxyState struct {
	Version int    `json:"version"`
	Port    uint16 `json:"port"`
	Secret  string `json:"secret"`
}

// loadProxyState reads the state file at path. It returns nil if the file does not exist.
func loadProxyState(path string) (*proxyState, error) {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	var state proxyState
	if json.Unmarshal(data, &state) != nil || state.Version != proxyStateVersion || state.Port == 0 ||
		state.Secret == "" {
		return nil, fmt.Errorf("%s is corrupt or has an unsupported version", path)
	}
	return &state, nil
}

func (state *proxyState) save(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	data, _ := json.Marshal(state) // encoding a proxyState cannot fail
	return renameio.WriteFile(path, data, 0o600, renameio.WithStaticPermissions(0o600))
}

// newProxyState listens on a free port and generates a new secret, because a process that bound the previous port may
// have received tokens.
func newProxyState() (state *proxyState, listener net.Listener, err error) {
	for range maxListenAttempts {
		state = &proxyState{
			Version: proxyStateVersion,
			Port:    uint16(minPort + mathrand.IntN(portCount)),
			Secret:  rand.Text(),
		}
		if listener, err = state.listen(); err == nil {
			break
		}
	}
	return state, listener, err
}

func (state *proxyState) getAddress() netip.AddrPort {
	return netip.AddrPortFrom(getLoopbackAddresses()[0], state.Port)
}

func (state *proxyState) listen() (net.Listener, error) {
	// TCP keep-alive is unnecessary on loopback, where a closed peer is always detected.
	config := net.ListenConfig{KeepAlive: -1}
	config.SetMultipathTCP(false)
	return config.Listen(context.Background(), "tcp4", state.getAddress().String())
}

// createToken returns the directory project and its HMAC, encoded as base64url.
func (state *proxyState) createToken(project string) string {
	return base64.RawURLEncoding.EncodeToString(append(state.computeSignature([]byte(project)), project...))
}

func (state *proxyState) verifyToken(token string) (project string, isValid bool) {
	raw, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil || len(raw) < signatureBytes {
		return "", false
	}
	return string(raw[signatureBytes:]), hmac.Equal(raw[:signatureBytes], state.computeSignature(raw[signatureBytes:]))
}

func (state *proxyState) computeSignature(project []byte) []byte {
	mac := hmac.New(sha256.New, []byte(state.Secret))
	mac.Write(project)
	return mac.Sum(nil)[:signatureBytes]
}
