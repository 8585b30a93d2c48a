package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"syscall"
	"time"

	"webagentd/internal/base/progress"
	"webagentd/ipc/api"
)

// maxAttempts limits the attempts of one call, during which the daemon may be absent, then stopping, then killed.
const maxAttempts = 5

// replyGracePeriod is how long after a request's timeout the client stops waiting for the daemon's reply.
const replyGracePeriod = 5 * time.Second

// Call sends request to endpoint through c, and returns the reply.
func Call[Req api.Request, Reply any](
	ctx context.Context, c *Client, endpoint api.Endpoint[Req, Reply], request Req,
) (*Reply, error) {
	if err := c.initialize(); err != nil {
		return nil, err
	}
	timeoutSeconds := min(cmp.Or(max(request.CommonFields().Timeout, 0), api.MaxTimeoutSeconds), api.MaxTimeoutSeconds)
	ctx, cancel := c.withTimeout(ctx, time.Duration(timeoutSeconds*float64(time.Second))+replyGracePeriod)
	defer cancel()
	if err := c.checkVersion(ctx); err != nil {
		return nil, api.AsError(err)
	}
	return callWithRetry(ctx, c, endpoint, request, !c.NoStart)
}

// withTimeout returns ctx with a timeout of limit, which includes the time to start the daemon.
func (c *Client) withTimeout(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	timeoutErr := api.Errorf(api.Timeout, "the daemon did not respond within %s", limit)
	return context.WithTimeoutCause(ctx, limit, timeoutErr.WithHint("its log is %s", c.paths.Log()))
}

// callWithRetry sends request to endpoint, and retries if the daemon is absent or exits before it replies. Every route
// except act is idempotent.
func callWithRetry[Req api.Request, Reply any](
	ctx context.Context, c *Client, endpoint api.Endpoint[Req, Reply], request Req, start bool,
) (*Reply, error) {
	for attempt := 1; ; attempt++ {
		watchedContext, stopWatchdog := c.startWatchdog(ctx)
		reply, err := sendRequest(watchedContext, c, endpoint, request)
		if unresponsiveErr, ok := errors.AsType[*api.Error](context.Cause(watchedContext)); ok && err != nil {
			err = unresponsiveErr
		}
		stopWatchdog()
		if err == nil {
			return reply, nil
		}
		switch apiErr, isAPIError := errors.AsType[*api.Error](err); {
		case isAPIError:
			return nil, apiErr
		case ctx.Err() != nil:
			return nil, api.AsError(context.Cause(ctx))
		case isDaemonAbsent(err) && !start:
			return nil, c.newNotRunningError()
		case attempt == maxAttempts:
			return nil, api.Errorf(api.ConnectFailed, "no response from the daemon: %w", err).
				WithHint("its log is %s", c.paths.Log())
		case isDaemonAbsent(err):
			if err := c.startDaemon(ctx); err != nil {
				return nil, api.AsError(err)
			}
		case endpoint.Path == api.Act.Path || endpoint.Path == api.ActText.Path:
			return nil, api.Errorf(api.ConnectFailed, "the connection to the daemon was lost: %w", err).
				WithHint("steps may have run; check the page before repeating them")
		default:
			time.Sleep(time.Duration(attempt*attempt) * startPollInterval)
		}
	}
}

// ErrNotRunning is in the error chain of a call that found no daemon and was not allowed to start one.
var ErrNotRunning = errors.New("no daemon is running")

func (c *Client) newNotRunningError() error {
	return api.Errorf(api.ConnectFailed, "%w at %s", ErrNotRunning, c.paths.Socket).WithHint("start it with: webagentd serve")
}

func isDaemonAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, syscall.ENOTSOCK)
}

func sendRequest[Req api.Request, Reply any](
	ctx context.Context, c *Client, endpoint api.Endpoint[Req, Reply], request Req,
) (*Reply, error) {
	httpRequest, err := c.newRequest(ctx, endpoint.Method, endpoint.Path, request)
	if err != nil {
		return nil, api.AsError(err)
	}
	response, err := c.transport.RoundTrip(httpRequest)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	c.recordVersion(response.Header.Get(api.HeaderVersion))
	return readReply[Reply](response, progress.GetListener(ctx))
}

func (c *Client) newRequest(ctx context.Context, method, path string, request api.Request) (*http.Request, error) {
	var body io.Reader
	if method == http.MethodGet {
		path += encodeQuery(request.CommonFields())
	} else {
		encoded, err := json.Marshal(request)
		if err != nil {
			return nil, api.Errorf(api.InvalidRequest, "the request cannot be sent: %w", err)
		}
		if len(encoded) > api.MaxRequestBytes {
			return nil, api.RequestTooLarge()
		}
		body = bytes.NewReader(encoded)
	}
	r, err := http.NewRequestWithContext(ctx, method, "http://webagentd"+path, body)
	if err != nil {
		return nil, err
	}
	r.Header.Set("Content-Type", "application/json")
	r.Header.Set(api.HeaderClient, c.getName(ctx))
	if c.variables != "" {
		r.Header.Set(api.HeaderVariables, c.variables)
	}
	if progress.GetListener(ctx) != nil {
		r.Header.Set("Accept", api.StreamType)
	}
	return r, nil
}

func encodeQuery(common api.Common) string {
	query := url.Values{}
	if common.Project != "" {
		query.Set("project", common.Project)
	}
	if common.Timeout != 0 {
		query.Set("timeout", strconv.FormatFloat(common.Timeout, 'f', -1, 64))
	}
	return "?" + query.Encode()
}

func readReply[Reply any](response *http.Response, listener func(string)) (*Reply, error) {
	// Draining the body allows the connection to be reused.
	defer func() { _, _ = io.Copy(io.Discard, response.Body) }()
	decoder := json.NewDecoder(response.Body)
	if response.StatusCode == http.StatusOK && response.Header.Get("Content-Type") != api.StreamType {
		reply := new(Reply)
		if text, ok := any(reply).(*api.Text); ok {
			body, err := io.ReadAll(response.Body)
			*text = api.Text(body)
			return reply, err
		}
		return reply, decoder.Decode(reply)
	}
	// An error body has the same JSON form as the last line of a stream.
	for {
		var event api.Event[Reply]
		if err := decoder.Decode(&event); err != nil {
			return nil, err
		}
		switch {
		case event.Error != nil:
			return nil, event.Error
		case event.Result != nil:
			return event.Result, nil
		case listener != nil:
			listener(event.Progress)
		}
	}
}
