package client

import (
	"context"
	"fmt"

	"golang.org/x/mod/semver"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/version"
	"webagentd/ipc/api"
)

// checkVersion replaces an outdated daemon if mayReplace allows it, and reports any other version mismatch to c.Warn.
func (c *Client) checkVersion(ctx context.Context) error {
	if c.verifiedDaemon.Load() != nil {
		return nil
	}
	ctx, cancel := c.withTimeout(ctx, startTimeout)
	defer cancel()
	if c.upgradeLock.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer c.upgradeLock.Release(1)
	if c.verifiedDaemon.Load() != nil {
		return nil
	}
	health, err := callWithRetry(ctx, c, api.Health, api.Common{}, !c.NoStart)
	if err != nil {
		return err
	}
	if c.mayReplace(health) {
		if health, err = c.replaceDaemon(ctx, health); err != nil {
			return err
		}
	}
	if mismatch := c.describeMismatch(health); mismatch != "" && c.Warn != nil {
		c.Warn(mismatch + "; to restart it, run: webagentd stop")
	}
	c.verifiedDaemon.Store(health)
	return nil
}

// isOutdated reports whether daemon has an older version than c.Executable, or an earlier build of the same version.
func (c *Client) isOutdated(daemon *api.HealthReply) bool {
	if order := semver.Compare("v"+daemon.Version, "v"+version.Current); order != 0 {
		return order < 0
	}
	clientBuild := api.BuildAt(c.Executable)
	if clientBuild.Path == daemon.Build.Path {
		return !clientBuild.Modified.Equal(daemon.Build.Modified)
	}
	return clientBuild.Modified.After(daemon.Build.Modified)
}

func (c *Client) mayReplace(daemon *api.HealthReply) bool {
	if c.Executable == "" || c.NoStart || !c.isOutdated(daemon) {
		return false
	}
	// A service manager restarts the daemon's own executable, so that file must be this client's program.
	return daemon.Owner == api.OwnerClient ||
		daemon.Owner == api.OwnerService && daemon.Build.Path == api.BuildAt(c.Executable).Path
}

// replaceDaemon stops oldDaemon gracefully, and returns the health reply of the new daemon. A stop error is ignored,
// since oldDaemon may have exited.
func (c *Client) replaceDaemon(ctx context.Context, oldDaemon *api.HealthReply) (*api.HealthReply, error) {
	if oldDaemon.Owner == api.OwnerService {
		_, _ = c.Stop(ctx) // wait for the exit, because systemd accepts connections meanwhile and the watchdog would time out
	} else {
		_, _ = callWithRetry(ctx, c, api.Stop, api.Common{}, false)
	}
	c.transport.CloseIdleConnections()
	return callWithRetry(ctx, c, api.Health, api.Common{}, true)
}

func (c *Client) describeMismatch(daemon *api.HealthReply) string {
	switch {
	case daemon.Version != version.Current:
		return fmt.Sprintf("the daemon is version %s and this client is %s", textutil.SanitizeLine(daemon.Version),
			version.Current)
	case c.isOutdated(daemon):
		return "the daemon is an earlier build than this client"
	}
	return ""
}

// recordVersion invalidates the version check if daemonVersion differs from the verified daemon's.
func (c *Client) recordVersion(daemonVersion string) {
	if verifiedDaemon := c.verifiedDaemon.Load(); verifiedDaemon != nil && verifiedDaemon.Version != daemonVersion {
		c.verifiedDaemon.CompareAndSwap(verifiedDaemon, nil)
	}
}
