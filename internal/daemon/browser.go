package daemon

import (
	"context"
	"time"

	"webagentd/headless"
	"webagentd/headless/act"
	"webagentd/ipc/api"
)

const installTimeout = 30 * time.Minute

type browserState struct {
	browser    *headless.Browser
	actService *act.Service
}

func (d *Daemon) startBrowser() {
	d.browser = headless.New(headless.Options{Proxy: d.proxy, CacheDir: d.paths.Cache})
	d.registerCleanup(d.browser.Close)
	d.actService = act.NewService(d.browser, act.DefaultIdleTimeout)
	d.settings.OnChange(d.actService.CloseOutdatedSessions)
	registerHandler(d, api.Act, actTimeout, d.serveAct)
	registerHandler(d, api.ActText, actTimeout, d.serveActAsText)
	registerHandler(
		d,
		api.InstallBrowser,
		installTimeout,
		func(ctx context.Context, s *requestScope, _ *api.Common) (*api.InstallBrowserReply, error) {
			return d.browser.Install(ctx, s.route)
		},
	)
}

func (d *Daemon) getBrowserStatus() api.BrowserStatus { return d.browser.Status() }
