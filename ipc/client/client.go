// Package client calls the daemon over its socket, and starts it when none runs.
//
//	var daemon client.Client
//	page, err := daemon.Fetch(ctx, api.FetchRequest{URL: "https://example.com"})
//
// Every failure is an *api.Error.
package client

import (
	"context"
	"net"
	"net/http"
	"net/url"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"webagentd/internal/base/paths"
	"webagentd/internal/base/progress"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

// Client calls the daemon over its Unix socket. It is safe for concurrent use. The zero value is ready to use, and
// fields must be set before the first call.
type Client struct {
	// Name identifies the program in the daemon's status and log.
	Name string
	// Home overrides WEBAGENTD_HOME.
	Home string
	// Executable is the path of the webagentd program to start, which must have this client's version. If it is empty,
	// the program on PATH is started, and an older daemon is never replaced.
	Executable string
	// NoStart makes calls fail when no daemon runs.
	NoStart bool
	// Variables are sent with each request. If it is nil, they are read from this process's environment.
	Variables api.Variables
	// Warn is called with a message when the client uses a daemon of another version.
	Warn func(message string)

	setupOnce      sync.Once
	setupErr       error
	paths          paths.Paths
	variables      string
	transport      *http.Transport
	startLock      *semaphore.Weighted // startLock and upgradeLock are semaphores, so that acquiring them can be cancelled
	upgradeLock    *semaphore.Weighted
	verifiedDaemon atomic.Pointer[api.HealthReply] // the last daemon that passed the version check
}

// WithProgress returns a context whose calls stream their progress messages to listener.
func WithProgress(ctx context.Context, listener func(message string)) context.Context {
	return progress.WithListener(ctx, listener)
}

// Search returns the web search results for request.Query.
func (c *Client) Search(ctx context.Context, request api.SearchRequest) (*api.SearchReply, error) {
	return Call(ctx, c, api.Search, request)
}

// Act runs request.Steps on a page. A failed step is reported in the reply's FailedStep, not as an error.
func (c *Client) Act(ctx context.Context, request api.ActRequest) (*api.ActReply, error) {
	return Call(ctx, c, api.Act, request)
}

// Fetch returns the page at request.URL.
func (c *Client) Fetch(ctx context.Context, request api.FetchRequest) (*api.FetchReply, error) {
	return Call(ctx, c, api.Fetch, request)
}

// Explore returns the passages that answer the questions in request.
func (c *Client) Explore(ctx context.Context, request api.ExploreRequest) (*api.ExploreReply, error) {
	return Call(ctx, c, api.Explore, request)
}

// Recall searches the cached and indexed pages for request.Query.
func (c *Client) Recall(ctx context.Context, request api.RecallRequest) (*api.RecallReply, error) {
	return Call(ctx, c, api.Recall, request)
}

// Close closes the client's idle connections. It does not stop the daemon.
func (c *Client) Close() {
	if c.initialize() == nil {
		c.transport.CloseIdleConnections()
	}
}

func (c *Client) initialize() error {
	c.setupOnce.Do(func() {
		if c.paths, c.setupErr = paths.Resolve(c.Home); c.setupErr != nil {
			c.setupErr = api.Errorf(api.InvalidConfig, "%w", c.setupErr)
			return
		}
		c.startLock, c.upgradeLock = semaphore.NewWeighted(1), semaphore.NewWeighted(1)
		variables := c.Variables
		if variables == nil {
			variables = api.VariablesIn(os.Environ())
		}
		form := url.Values{}
		for name, value := range variables {
			form.Set(name, value)
		}
		c.variables = form.Encode()
		c.transport = &http.Transport{
			DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
				return socket.Dial(ctx, c.paths.Socket)
			},
			DisableCompression:  true,
			MaxIdleConnsPerHost: 64,
			ReadBufferSize:      16 << 10,
		}
	})
	return c.setupErr
}
