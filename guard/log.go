package guard

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/secret"
	"webagentd/internal/base/textutil"
)

const (
	maxLogFileBytes      = 4 << 20 // the size limit of the current log file and of the rotated one
	maxLoggedPathChars   = 300
	maxLoggedMethodChars = 20
	logStatInterval      = 100 * time.Millisecond // the interval between checks for a deleted or renamed log file
)

// The values of LogEntry.Verdict.
const (
	VerdictAllowed = "allowed"
	VerdictRefused = "refused"
	VerdictFailed  = "failed" // allowed by the policy, but the request failed
)

// refusalCodes are the error codes, other than address_refused, that are logged with VerdictRefused.
var refusalCodes = []errcode.Code{errcode.UntrustedProject, errcode.InvalidConfig, errcode.Busy}

// LogEntry is one line of the log.
type LogEntry struct {
	Time    time.Time `json:"time"`
	Verdict string    `json:"verdict"`
	Method  string    `json:"method"`
	URL     string    `json:"url,omitempty"` // without credentials, query or fragment; empty for a tunnel
	Host    string    `json:"host"`
	Port    uint16    `json:"port"`
	Address string    `json:"address,omitempty"`
	Status  int       `json:"status,omitempty"`
	Reason  string    `json:"reason,omitempty"`
	Project string    `json:"project"`
	Client  string    `json:"client"`

	// These fields are set only for an Activity.
	Provider string `json:"provider,omitempty"`
	Query    string `json:"query,omitempty"`
	Source   string `json:"source,omitempty"`
	Action   string `json:"action,omitempty"`
}

// Caller identifies the project and client that a request is logged for.
type Caller struct {
	Project, Client string
	// CredentialMask masks the values of the project's saved headers in the log.
	CredentialMask secret.Mask

	recorder *ConnectionRecorder
	hasEntry *atomic.Bool // set when a request is logged; see TrackEntries
}

type callerKey struct{}

// WithCaller returns a copy of ctx whose requests are logged for caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// TrackEntries returns a copy of ctx, and a function that reports whether a network request has been logged for it.
func TrackEntries(ctx context.Context) (_ context.Context, hasEntry func() bool) {
	caller := getCaller(ctx)
	caller.hasEntry = new(atomic.Bool)
	return WithCaller(ctx, caller), caller.hasEntry.Load
}

func getCaller(ctx context.Context) Caller {
	caller, _ := ctx.Value(callerKey{}).(Caller)
	return caller
}

// Log counts the guard's verdicts and appends them to a size-limited file as JSON lines. A nil Log records nothing.
type Log struct {
	path                       string
	allowedCount, refusedCount atomic.Uint64

	mu          sync.Mutex
	file        *os.File
	fileSize    int64
	lastStatAt  time.Time
	entryBuffer LogEntry // entryBuffer and lineBuffer are reused to avoid allocations
	lineBuffer  bytes.Buffer
	isFailing   bool
	isClosed    bool
}

// BuildLogPath returns the path of the log file in stateDir.
func BuildLogPath(stateDir string) string { return filepath.Join(stateDir, "guard.log") }

func buildRotatedLogPath(path string) string { return path + ".1" }

// NewLog returns a Log that opens path on the first write.
func NewLog(path string) *Log { return &Log{path: path} }

// Counts returns the number of allowed and of refused requests and tunnels.
func (l *Log) Counts() (allowed, refused uint64) { return l.allowedCount.Load(), l.refusedCount.Load() }

// Close closes the file. Later entries are dropped.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.isClosed = true
	l.closeFile()
}

func (l *Log) recordRequest(caller Caller, entry LogEntry, t dialTarget, addr netip.Addr, err error) {
	caller.recorder.recordResult(t, addr, err)
	if l == nil {
		return
	}
	if caller.hasEntry != nil {
		caller.hasEntry.Store(true)
	}
	entry.Time = time.Now()
	entry.Verdict = VerdictAllowed
	entry.Method = textutil.Truncate(entry.Method, maxLoggedMethodChars)
	entry.Host = t.name
	entry.Port = t.port
	entry.Project = caller.Project
	entry.Client = caller.Client
	if refusal, ok := errors.AsType[*RefusedError](err); ok {
		entry.Verdict = VerdictRefused
		entry.Reason = refusal.Reason
		addr = refusal.Addr
	} else if err != nil {
		entry.Verdict = VerdictFailed
		entry.Reason = err.Error()
		if slices.Contains(refusalCodes, errcode.CodeOf(err)) {
			entry.Verdict = VerdictRefused
		}
	}
	if entry.Verdict == VerdictRefused {
		l.refusedCount.Add(1)
	} else {
		l.allowedCount.Add(1)
	}
	if addr.IsValid() {
		entry.Address = addr.String()
	}
	mask := caller.CredentialMask
	entry.Host = mask.Apply(entry.Host)
	entry.Reason = mask.Apply(entry.Reason)
	l.writeEntry(entry)
}

// writeEntry appends entry to the file without buffering, so that it is readable when its request completes and is not
// lost on SIGKILL.
func (l *Log) writeEntry(entry LogEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.isClosed {
		return
	}
	l.entryBuffer = entry
	l.lineBuffer.Reset()
	_ = json.NewEncoder(&l.lineBuffer).Encode(&l.entryBuffer) // encoding a LogEntry cannot fail
	err := l.appendLine(l.lineBuffer.Bytes())
	if err != nil {
		l.closeFile()
		if !l.isFailing {
			slog.Warn("cannot write the guard's log", "error", err)
		}
	}
	l.isFailing = err != nil
}

func (l *Log) appendLine(line []byte) error {
	if time.Since(l.lastStatAt) >= logStatInterval {
		l.lastStatAt = time.Now()
		if !isSameFile(l.file, l.path) {
			l.closeFile()
		}
	}
	if l.file == nil {
		if err := l.openFile(); err != nil {
			return err
		}
	}
	if l.fileSize+int64(len(line)) > maxLogFileBytes {
		l.closeFile()
		if err := os.Rename(l.path, buildRotatedLogPath(l.path)); err != nil {
			return err
		}
		if err := l.openFile(); err != nil {
			return err
		}
	}
	n, err := l.file.Write(line)
	l.fileSize += int64(n)
	return err
}

// isSameFile reports whether path refers to file, which may be nil.
func isSameFile(file *os.File, path string) bool {
	openInfo, openErr := file.Stat()
	pathInfo, err := os.Stat(path)
	return openErr == nil && err == nil && os.SameFile(openInfo, pathInfo)
}

func (l *Log) openFile() (err error) {
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	if l.file, err = os.OpenFile(l.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return err
	}
	l.fileSize, err = l.file.Seek(0, io.SeekEnd)
	return err
}

func (l *Log) closeFile() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}
