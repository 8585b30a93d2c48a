package act

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"webagentd/headless"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

const (
	// DefaultIdleTimeout is the time after its last request at which a session is closed.
	DefaultIdleTimeout = 5 * time.Minute

	maxSessions = 8
	// evictionDivisor is the idle timeout divided by the minimum idle time of a session that reserveSlot may evict.
	evictionDivisor = 5
	// monitorInterval is the interval at which monitorSession checks a session.
	monitorInterval = time.Second
	sessionIDChars  = 10
	// maxRevokedSessions is the capacity of Service.revokedProjects.
	maxRevokedSessions = 64
)

// Service owns the sessions. It is safe for concurrent use.
type Service struct {
	browser     *headless.Browser
	idleTimeout time.Duration
	// revokedProjects maps the ID of a session that was closed after a policy change to its project.
	revokedProjects *lru.Cache[string, string]

	mu           sync.Mutex
	sessions     map[string]*session
	openingCount int // sessions whose tabs are being opened
}

// session is a headless.Session with the state of its previous replies.
type session struct {
	id          string
	options     Options // the options of the request that opened the session
	tab         *headless.Session
	ownerPID    atomic.Int64  // the process whose exit closes the session, or 0
	requestLock chan struct{} // acquired for the duration of a request

	// Service.mu guards the following fields.
	userCount int
	idleSince time.Time

	// requestLock guards the following fields.
	view                  headless.View
	isViewReusable        bool // retryStep may use view without refreshing it, if the DOM is unchanged
	formatter             lineFormatter
	references            referenceTable
	notices               []string
	reportedLines         []markdownLine // the whole page at the previous reply
	hasReportedHiddenText bool
	reportedDocumentID    string
	reportedTitle         string
	reportedURL           string
}

// NewService returns a Service whose sessions close after idleTimeout, and when browser is closed.
func NewService(browser *headless.Browser, idleTimeout time.Duration) *Service {
	s := &Service{browser: browser, idleTimeout: idleTimeout, sessions: map[string]*session{}}
	s.revokedProjects, _ = lru.New[string, string](maxRevokedSessions) // lru.New fails only for a size below 1
	return s
}

// openSession returns a new session for options.Project. The caller must pass it to releaseSession.
func (s *Service) openSession(ctx context.Context, options Options) (*session, error) {
	if err := s.reserveSlot(); err != nil {
		return nil, err
	}
	tab, err := s.browser.OpenSession(ctx, headless.SessionOptions{
		Guard: options.Guard, Program: options.Program, CheckURL: options.checkURL,
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.openingCount--
	if err != nil {
		return nil, err
	}
	newSession := &session{
		id: strings.ToLower(rand.Text()[:sessionIDChars]), options: options,
		tab: tab, requestLock: make(chan struct{}, 1), userCount: 1, formatter: lineFormatter{maskPasswords: tab.MaskPasswords},
	}
	newSession.requestLock <- struct{}{}
	s.sessions[newSession.id] = newSession
	go s.monitorSession(newSession)
	return newSession, nil
}

// reserveSlot increments s.openingCount. At maxSessions it first evicts the least recently used session, or returns a
// Busy error if no session has reached the minimum idle time.
func (s *Service) reserveSlot() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions)+s.openingCount >= maxSessions {
		var oldest *session
		for _, candidate := range s.sessions {
			if candidate.userCount == 0 && (oldest == nil || candidate.idleSince.Before(oldest.idleSince)) {
				oldest = candidate
			}
		}
		minIdleTime := s.idleTimeout / evictionDivisor
		if oldest == nil || time.Since(oldest.idleSince) < minIdleTime {
			return errcode.Errorf(errcode.Busy, "%d sessions are open, which is the limit", maxSessions).
				WithHint("continue one with session, end one with close, or try again in %s", minIdleTime)
		}
		oldest.tab.Close()
		delete(s.sessions, oldest.id)
	}
	s.openingCount++
	return nil
}

// acquireSession locks and returns the session with id, which must belong to options.Project. The caller must pass it
// to releaseSession.
func (s *Service) acquireSession(ctx context.Context, options Options, id string) (*session, error) {
	s.mu.Lock()
	existing := s.sessions[id]
	if existing == nil || existing.options.Project != options.Project {
		s.mu.Unlock()
		return nil, s.newClosedError(options.Project, id)
	}
	existing.userCount++
	s.mu.Unlock()
	select {
	case existing.requestLock <- struct{}{}:
	case <-ctx.Done():
		s.markIdle(existing)
		return nil, errcode.Errorf(errcode.Busy, "session %s is running another request", id).WithHint("try again")
	}
	select {
	case <-existing.tab.Done():
		s.releaseSession(existing)
		return nil, s.newClosedError(options.Project, id)
	default:
	}
	if existing.options.computePolicyKey() != options.computePolicyKey() {
		s.revokeSession(existing)
		s.releaseSession(existing)
		return nil, s.newClosedError(options.Project, id)
	}
	return existing, nil
}

// newClosedError returns the error for a request of project for the session id, which is not open.
func (s *Service) newClosedError(project, id string) error {
	if owner, isRevoked := s.revokedProjects.Peek(id); isRevoked && owner == project {
		return errcode.Errorf(errcode.InvalidRequest, "session %s was closed, because the network settings changed", id).
			WithHint("pass url to open a new one")
	}
	return errcode.Errorf(errcode.InvalidRequest, "this project has no session %q", textutil.Truncate(id, 40)).
		WithHint("a session ends on close, on a crash, or after %s without a request; pass url to open a new one",
			textutil.FormatDuration(s.idleTimeout))
}

// CloseOutdatedSessions closes each idle session whose network policy differs from the current settings.
func (s *Service) CloseOutdatedSessions() {
	s.mu.Lock()
	sessions := slices.Collect(maps.Values(s.sessions))
	s.mu.Unlock()
	for _, target := range sessions {
		s.revokeIfOutdated(target)
	}
}

// revokeIfOutdated closes target if its policy has changed. It does nothing during a request, which uses one policy
// throughout.
func (s *Service) revokeIfOutdated(target *session) {
	select {
	case target.requestLock <- struct{}{}:
		defer func() { <-target.requestLock }()
	default:
		return
	}
	if target.options.isOutdated() {
		s.revokeSession(target)
	}
}

// revokeSession closes target, and records in s.revokedProjects that a policy change was the cause.
func (s *Service) revokeSession(target *session) {
	s.revokedProjects.Add(target.id, target.options.Project)
	s.closeSession(target)
}

func (s *Service) releaseSession(target *session) {
	<-target.requestLock
	s.markIdle(target)
}

func (s *Service) markIdle(target *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	target.userCount--
	target.idleSince = time.Now()
}

func (s *Service) closeSession(target *session) {
	target.tab.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.sessions, target.id)
}

// monitorSession closes target once it has been idle for s.idleTimeout, its owner has exited, its policy has
// changed, or its tab has ended.
func (s *Service) monitorSession(target *session) {
	defer s.closeSession(target)
	ticker := time.NewTicker(min(monitorInterval, s.idleTimeout))
	defer ticker.Stop()
	for !s.hasExpired(target) {
		select {
		case <-ticker.C:
			s.revokeIfOutdated(target)
		case <-target.tab.Done():
			return
		}
	}
}

func (s *Service) hasExpired(target *session) bool {
	if pid := target.ownerPID.Load(); pid > 0 && errors.Is(syscall.Kill(int(pid), 0), syscall.ESRCH) {
		return true
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return target.userCount == 0 && time.Since(target.idleSince) >= s.idleTimeout
}
