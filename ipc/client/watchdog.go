package client

import (
	"context"
	"time"

	"webagentd/internal/install/service"
	"webagentd/ipc/api"
	"webagentd/ipc/socket"
)

const (
	firstPingDelay = 2 * time.Second
	pingTimeout    = 6 * time.Second // the timeout of a health check, which is not queued
)

// startWatchdog returns a context that is cancelled if the daemon stops responding. A slow reply does not prove that,
// so it sends health checks at doubling intervals.
func (c *Client) startWatchdog(ctx context.Context) (watchedContext context.Context, stop func()) {
	watchedContext, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(firstPingDelay, func() {
		for delay := firstPingDelay; ; delay *= 2 {
			if err := c.ping(watchedContext); err != nil {
				cancel(err)
			}
			select {
			case <-watchedContext.Done():
				return
			case <-time.After(delay):
			}
		}
	})
	return watchedContext, func() {
		timer.Stop()
		cancel(nil)
	}
}

// ping returns an error only if the daemon accepts a connection and sends no reply. A stopping daemon accepts no
// connections.
func (c *Client) ping(ctx context.Context) error {
	waitContext, cancel := context.WithTimeout(ctx, pingTimeout)
	defer cancel()
	_, err := sendRequest(waitContext, c, api.Health, api.Common{})
	if err == nil || waitContext.Err() == nil || ctx.Err() != nil {
		return nil
	}
	conn, err := socket.Dial(ctx, c.paths.Socket)
	if err != nil {
		return nil
	}
	defer conn.Close()
	pid, _ := socket.GetPeerPID(conn)
	unresponsiveErr := api.Errorf(api.Timeout, "the daemon did not respond within %s, and may be suspended or deadlocked",
		firstPingDelay+pingTimeout)
	switch {
	case pid == 0:
		return unresponsiveErr.WithHint("its log is %s", c.paths.Log())
	case !service.IsInstalled(c.paths):
		return unresponsiveErr.WithHint(
			"if it was suspended, run `kill -CONT %[1]d`; otherwise run `kill -9 %[1]d`, and the next command starts a new daemon",
			pid,
		)
	case c.verifiedDaemon.Load() != nil:
		return nil // systemd accepts connections without replying while a stopping daemon finishes the request
	}
	return unresponsiveErr.WithHint(
		"it may be restarting; if this persists, restart the webagentd service with systemctl --user or launchctl",
	)
}
