// Package download sends HTTP requests and reads their bodies as bytes, within the per-host and memory limits that
// all clients share. It does not interpret a body: package load does.
package download

import (
	"net/url"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/weburl"
)

// CrawlerName is the product token in version.UserAgent, which robots.txt rules refer to.
const CrawlerName = "webagentd"

// Service enforces the limits that all downloads share. It is safe for concurrent use.
type Service struct {
	limits          Limits
	hostLimiter     hostLimiter
	receivePool     memoryPool // for bodies that are being received
	processPool     memoryPool // for bodies that are being decompressed and parsed
	backgroundSlots *semaphore // limits the downloads that WithBackgroundPriority marks
}

// Limits are the sizes that apply to every body.
type Limits struct {
	HeadBytes int // the length of the prefix that a BodyPolicy needs
	MaxBytes  int // the largest size that a BodyPolicy may allow
}

// New returns a Service that reads bodies within limits.
func New(limits Limits) *Service {
	processPool := newProcessPool(limits.MaxBytes)
	return &Service{
		limits:          limits,
		receivePool:     newReceivePool(limits.MaxBytes),
		processPool:     processPool,
		backgroundSlots: newSemaphore(cap(processPool[0].slots.acquiredSlots) / 2),
	}
}

// Validators identify a stored copy in a conditional request.
type Validators struct {
	URL                string // the final URL of the copy, the only URL for which ETag and LastModified are valid
	ETag, LastModified string
}

// Match reports whether v has a validator for u.
func (v Validators) Match(u *url.URL) bool {
	return v.ETag+v.LastModified != "" && v.URL == weburl.Redact(u.String())
}

// ResolveRedirect resolves location against from. The result inherits from's userinfo only within the same origin.
func ResolveRedirect(from *url.URL, location string) (*url.URL, error) {
	target, err := weburl.Parse(location, from)
	if err != nil {
		return nil, errcode.Errorf(errcode.AddressRefused, "%s redirected to a URL that cannot be followed: %w",
			from.Host, err).
			WithHint("only http and https URLs are followed; try another source")
	}
	target.Fragment, target.RawFragment = "", ""
	if target.User == nil && weburl.IsSameOrigin(target, from) {
		target.User = from.User
	}
	return target, nil
}
