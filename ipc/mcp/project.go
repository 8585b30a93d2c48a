//nolint:staticcheck // Roots are deprecated, but some editors name the project in no other way.
package mcp

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	rootsTimeout = 2 * time.Second
	// inputRequestsVersion is the first protocol version in which a server cannot send roots/list. The server requests
	// the roots in a tool result instead, and the client repeats the call with them.
	inputRequestsVersion = "2026-07-28"
	rootsRequestID       = "roots"
)

// projectFinder resolves the project directory from the flag, the environment, the client's roots or the working
// directory.
type projectFinder struct {
	flagValue string

	mu           sync.Mutex
	root         string
	isRootCached bool
}

// findProject returns the project directory for session, or "" if there is none.
func (p *projectFinder) findProject(ctx context.Context, session *sdk.ServerSession) string {
	if dir := p.explicitDir(); dir != "" {
		return dir
	}
	return cmp.Or(resolveProjectDir(p.loadRoot(ctx, session)), resolveProjectDir("."))
}

func (p *projectFinder) explicitDir() string {
	return cmp.Or(resolveProjectDir(p.flagValue), resolveProjectDir(os.Getenv("CLAUDE_PROJECT_DIR")))
}

// resolveProjectDir makes dir absolute. It returns "" for the values that editors pass when no project is open:
// /, the home directory or an unexpanded variable.
func resolveProjectDir(dir string) string {
	if dir == "" || strings.Contains(dir, "${") {
		return ""
	}
	dir, err := filepath.Abs(dir)
	home, _ := os.UserHomeDir()
	if err != nil || dir == "/" || dir == filepath.Clean(home) {
		return ""
	}
	return dir
}

// exchangeRoots caches the roots in request. If request lacks them, it returns a result that requests them. Clients of
// inputRequestsVersion send no change notification, so each call requests them again.
func (p *projectFinder) exchangeRoots(request *sdk.CallToolRequest) *sdk.CallToolResult {
	if request.ProtocolVersion() < inputRequestsVersion || !supportsRoots(request.ClientCapabilities()) || p.explicitDir() != "" {
		return nil
	}
	if request.Params.RequestState != rootsRequestID {
		inputRequests := sdk.InputRequestMap{rootsRequestID: &sdk.ListRootsParams{}}
		return &sdk.CallToolResult{InputRequests: inputRequests, RequestState: rootsRequestID}
	}
	if roots, ok := request.Params.InputResponses[rootsRequestID].(*sdk.ListRootsResult); ok {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.root = findFileRoot(roots)
		p.isRootCached = true
	}
	return nil
}

func (p *projectFinder) invalidateRoot() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isRootCached = false
}

// loadRoot returns the first root of session, and sends roots/list if none is cached.
func (p *projectFinder) loadRoot(ctx context.Context, session *sdk.ServerSession) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	params := session.InitializeParams()
	if p.isRootCached || params == nil || !supportsRoots(params.Capabilities) {
		return p.root
	}
	ctx, cancel := context.WithTimeout(ctx, rootsTimeout)
	defer cancel()
	if roots, err := session.ListRoots(ctx, nil); err == nil {
		p.root = findFileRoot(roots)
		p.isRootCached = true
	}
	return p.root
}

func supportsRoots(capabilities *sdk.ClientCapabilities) bool {
	return capabilities != nil && capabilities.RootsV2 != nil
}

// findFileRoot returns the path of the first file: URI in roots, or "".
func findFileRoot(roots *sdk.ListRootsResult) string {
	for _, root := range roots.Roots {
		if root == nil {
			continue
		}
		if uri, err := url.Parse(root.URI); err == nil && uri.Scheme == "file" {
			return uri.Path
		}
	}
	return ""
}
