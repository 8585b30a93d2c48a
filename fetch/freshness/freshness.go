// Package freshness reads the caching rules in an HTTP response header, as a private cache does (RFC 9111).
package freshness

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"webagentd/guard"
)

const (
	// DefaultLifetime applies to a public page whose header specifies no lifetime.
	DefaultLifetime = 5 * time.Minute
	// MaxLifetime caps the lifetime that a header specifies.
	MaxLifetime = 365 * 24 * time.Hour
)

// Policy is a response's caching rules.
type Policy struct {
	NoStore        bool
	Private        bool
	MustRevalidate bool          // an expired copy must not be served, even if the server is unreachable
	HasLifetime    bool          // the header specifies a lifetime
	Lifetime       time.Duration // the specified lifetime minus the response's Age
}

// Parse returns the Policy in header, which may be nil.
func Parse(header http.Header) Policy {
	var p Policy
	for directive := range strings.SplitSeq(strings.ToLower(GetCacheControl(header)), ",") {
		name, value, _ := strings.Cut(directive, "=")
		switch strings.TrimSpace(name) {
		case "no-store":
			p.NoStore = true
			p.limitLifetime(0)
		case "no-cache":
			if value == "" { // with a value, the directive applies only to the listed header fields
				p.MustRevalidate = true
				p.limitLifetime(0)
			}
		case "private":
			p.Private = true
		case "must-revalidate":
			p.MustRevalidate = true
		case "max-age":
			p.limitLifetime(parseSeconds(value))
		}
	}
	if expires := header.Get("Expires"); expires != "" && !p.HasLifetime {
		p.limitLifetime(parseExpires(expires, header.Get("Date")))
	}
	p.Lifetime = max(0, p.Lifetime-parseSeconds(header.Get("Age")))
	return p
}

// ResolveLifetime returns p.Lifetime if the header specified one, and otherwise the default for u. That default is
// zero for an allow-listed host, because a development server's pages change with every save.
func (p Policy) ResolveLifetime(ctx context.Context, g *guard.Guard, u *url.URL) time.Duration {
	if p.HasLifetime || g.MayBeAllowListed(ctx, u) {
		return p.Lifetime
	}
	return DefaultLifetime
}

// GetCacheControl returns header's Cache-Control, plus no-cache if Vary or Pragma implies it.
func GetCacheControl(header http.Header) string {
	directives := header.Values("Cache-Control")
	if header.Get("Vary") == "*" || directives == nil && strings.EqualFold(header.Get("Pragma"), "no-cache") {
		directives = append(slices.Clip(directives), "no-cache")
	}
	return strings.Join(directives, ", ")
}

func (p *Policy) limitLifetime(lifetime time.Duration) {
	if !p.HasLifetime || lifetime < p.Lifetime {
		p.HasLifetime = true
		p.Lifetime = lifetime
	}
}

// parseSeconds parses a delta-seconds value. It returns 0 if text is malformed.
func parseSeconds(text string) time.Duration {
	seconds, err := strconv.ParseUint(strings.Trim(text, "\" \t"), 10, 32)
	if err != nil && !errors.Is(err, strconv.ErrRange) {
		return 0
	}
	return min(time.Duration(seconds)*time.Second, MaxLifetime)
}

// parseExpires returns the time from date, the server's clock, until expires. It returns 0 if expires is malformed,
// and uses the local clock if date is.
func parseExpires(expires, date string) time.Duration {
	expiry, err := http.ParseTime(expires)
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(date)
	if err != nil {
		now = time.Now()
	}
	return min(max(0, expiry.Sub(now)), MaxLifetime)
}
