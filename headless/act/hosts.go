package act

import (
	"context"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"webagentd/guard"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

// checkURL returns an error unless a session may load the document at u: the guard must allow it, and its host must be
// in ActHosts or be a loopback host.
func (o Options) checkURL(ctx context.Context, u *url.URL) error {
	// A host name that is in neither ActHosts nor AllowHosts is refused without a DNS lookup, to prevent DNS rebinding.
	_, parseErr := netip.ParseAddr(u.Hostname())
	isFixedHost := parseErr == nil || weburl.IsLocalhostName(u.Hostname())
	isActHost := guard.MatchesHostList(o.ActHosts, u)
	if isActHost || isFixedHost || guard.MatchesHostList(o.AllowHosts, u) {
		verdict, err := o.Guard.Evaluate(ctx, u)
		if err != nil {
			return err
		}
		isRemote := func(addr netip.Addr) bool { return !addr.Unmap().IsLoopback() }
		if isActHost || len(verdict.Addresses) > 0 && !slices.ContainsFunc(verdict.Addresses, isRemote) {
			return nil
		}
	}
	return errcode.Errorf(errcode.AddressRefused, "%s is neither an allow-listed loopback host nor in headless.actHosts", u.Host).
		WithHint("fetch can read it; to act on it, run `webagentd set --add backends.headless.actHosts -- %s`",
			textutil.QuoteShellWord(u.Host))
}

// computePolicyKey returns a key for o.Guard and o.ActHosts. A session is closed when its key changes.
func (o Options) computePolicyKey() string {
	return o.Guard.Key() + " " + strings.Join(o.ActHosts, " ")
}

// isOutdated reports whether o.Reload fails or returns a different policy.
func (o Options) isOutdated() bool {
	if o.Reload == nil {
		return false
	}
	current, err := o.Reload()
	return err != nil || current.computePolicyKey() != o.computePolicyKey()
}
