package headless

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"webagentd/internal/base/textutil"
	"webagentd/internal/base/weburl"
)

const (
	// maxConsoleBytes limits RenderResult.Console, so that an MCP result of 8 KB can also contain page content.
	maxConsoleBytes = 5000
	maxMessageChars = 600
	// maxStoredMessageChars exceeds maxMessageChars, so that a secret is masked before truncation can split it.
	maxStoredMessageChars = 4 * maxMessageChars
)

// messageSeverity determines which messages are retained when their total exceeds the size limit.
type messageSeverity int

const (
	severityInfo messageSeverity = iota
	severityError
	severityUncaught
)

type consoleMessage struct {
	severity    messageSeverity
	text        string
	frames      []stackFrame // the Error.stack if hasStack is true, and otherwise the stack of the console call
	hasStack    bool
	timestamp   time.Time
	repeatCount int
}

// consoleLog collects a tab's console messages and exceptions.
type consoleLog struct {
	mu              sync.Mutex
	messages        []consoleMessage
	countBySeverity [severityUncaught + 1]int // each severity is limited to maxRecordedItems, so that info messages cannot evict errors
	droppedCount    int
}

// enableConsoleCommands enable a target's console events. The target first replays its buffered messages.
var enableConsoleCommands = []proto.Request{proto.RuntimeEnable{}, proto.LogEnable{}}

// devServerMessagePattern matches the status messages and advertisements of dev servers and framework debug builds.
var devServerMessagePattern = textutil.LazyRegexp(`^(\[(vite|HMR|WDS|webpack-dev-server|Fast Refresh|rsbuild|astro)\]|` +
	`Download the (React DevTools|Vue Devtools)|You are running (Vue in development mode|a development build)|` +
	`Angular is running in development mode|Live reload enabled)`)

func (c *consoleLog) handleEvent(event *cdp.Event) {
	dispatchEvent(event, func(e *proto.RuntimeConsoleAPICalled) {
		level := severityInfo
		if e.Type == proto.RuntimeConsoleAPICalledTypeError || e.Type == proto.RuntimeConsoleAPICalledTypeAssert {
			level = severityError
		}
		if e.Type == proto.RuntimeConsoleAPICalledTypeEndGroup || c.dropIfFull(level) {
			return
		}
		text := formatArguments(e.Args)
		isWarningOrError := level == severityError || e.Type == proto.RuntimeConsoleAPICalledTypeWarning
		if isWarningOrError || !devServerMessagePattern().MatchString(text) {
			c.addMessage(level, convertTimestamp(e.Timestamp), string(e.Type)+": "+text, convertStackTrace(e.StackTrace))
		}
	})
	dispatchEvent(event, func(e *proto.RuntimeExceptionThrown) {
		if c.dropIfFull(severityUncaught) {
			return
		}
		details := e.ExceptionDetails
		callers := convertStackTrace(details.StackTrace)
		// The browser reports the start of the document for a rejection whose value has no stack.
		hasPosition := details.URL != "" && (details.LineNumber > 0 || details.ColumnNumber > 0)
		if callers == nil && hasPosition {
			callers = []stackFrame{{url: details.URL, line: details.LineNumber + 1, column: details.ColumnNumber + 1}}
		}
		c.addMessage(severityUncaught, convertTimestamp(e.Timestamp), formatException(details), callers)
	})
	dispatchEvent(event, func(e *proto.LogEntryAdded) {
		// Network entries are skipped, because Chromium reports a guard refusal as a CORS error. logFailedRequests logs
		// the actual cause.
		entry := e.Entry
		isRequest := entry.Source == proto.LogLogEntrySourceNetwork ||
			strings.Contains(entry.Text, "blocked by CORS policy")
		if !isRequest && entry.Source != proto.LogLogEntrySourceWorker {
			switch entry.Level {
			case proto.LogLogEntryLevelError:
				c.addMessage(severityError, convertTimestamp(entry.Timestamp), "error: "+entry.Text, nil)
			case proto.LogLogEntryLevelWarning:
				c.addMessage(severityInfo, convertTimestamp(entry.Timestamp), "warning: "+entry.Text, nil)
			}
		}
	})
}

func convertTimestamp(milliseconds proto.RuntimeTimestamp) time.Time {
	return time.UnixMicro(int64(milliseconds * 1000))
}

// addMessage stores text with level and timestamp. Its location is the Error.stack in text if there is one, and
// otherwise the first frame of callers.
func (c *consoleLog) addMessage(level messageSeverity, timestamp time.Time, text string, callers []stackFrame) {
	text, stack := splitStack(textutil.TakePrefix(text, maxStoredMessageChars+maxStackTextChars))
	message := consoleMessage{
		severity:    level,
		text:        strings.Clone(textutil.TakePrefix(text, maxStoredMessageChars)),
		timestamp:   timestamp,
		repeatCount: 1,
		frames:      selectFrames(stack, maxStoredFrames),
		hasStack:    stack != nil,
	}
	if !message.hasStack {
		message.frames = selectFrames(callers, maxStoredFrames)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	index := slices.IndexFunc(c.messages, func(stored consoleMessage) bool {
		return stored.text == message.text && slices.Equal(stored.frames, message.frames)
	})
	switch {
	case index >= 0:
		c.messages[index].repeatCount++
	case c.countBySeverity[level] >= maxRecordedItems:
		c.droppedCount++
	default:
		c.countBySeverity[level]++
		c.messages = append(c.messages, message)
	}
}

// dropIfFull counts a message as dropped if level has maxRecordedItems messages, so that its text need not be formatted.
func (c *consoleLog) dropIfFull(level messageSeverity) (isDropped bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.countBySeverity[level] < maxRecordedItems {
		return false
	}
	c.droppedCount++
	return true
}

// drain removes and returns the messages, sorted by descending severity and then by timestamp.
func (c *consoleLog) drain() (messages []consoleMessage, droppedCount int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	messages = c.messages
	droppedCount = c.droppedCount
	c.messages = nil
	c.droppedCount = 0
	clear(c.countBySeverity[:])
	slices.SortStableFunc(messages, func(a, b consoleMessage) int {
		return cmp.Or(cmp.Compare(b.severity, a.severity), a.timestamp.Compare(b.timestamp))
	})
	return messages, droppedCount
}

// formatMessages replaces the text of each of messages with its final form: masked, truncated, and followed by its
// source-mapped location.
func (t *tab) formatMessages(ctx context.Context, messages []consoleMessage) {
	var frames []*stackFrame
	for _, message := range messages {
		for i := range message.frames {
			frames = append(frames, &message.frames[i])
		}
	}
	t.applySourceMaps(ctx, frames)
	for i, message := range messages {
		text := textutil.Truncate(textutil.SanitizeLine(weburl.Redact(t.maskConsoleSecrets(message.text))), maxMessageChars)
		messages[i].text = text + t.maskSecrets(message.formatLocation())
	}
}

// formatLocation returns m's stack if it has one, or else the location of its innermost caller outside a library.
func (m consoleMessage) formatLocation() (location string) {
	frames := selectFrames(m.frames, maxStackFrames)
	switch {
	case m.hasStack:
		location = formatStack(frames)
	case len(frames) == 0, frames[0].isLibrary() && m.severity < severityUncaught:
		return ""
	default:
		frames = frames[:1]
		location = " (" + frames[0].formatLocation() + ")"
	}
	if slices.ContainsFunc(frames, func(f stackFrame) bool { return f.isUnmapped }) {
		location += " [position in generated code: no source map was loaded for it]"
	}
	return location
}

// drainConsole returns the most severe messages that fit in maxBytes, in chronological order, and discards the rest.
func (t *tab) drainConsole(ctx context.Context, maxBytes int) []string {
	messages, droppedCount := t.console.drain()
	t.formatMessages(ctx, messages)
	size := 0
	for i, message := range messages {
		size += len(message.text)
		if size > maxBytes {
			droppedCount += len(messages) - i
			messages = messages[:i]
			break
		}
	}
	slices.SortStableFunc(messages, func(a, b consoleMessage) int { return a.timestamp.Compare(b.timestamp) })
	lines := []string{}
	for _, message := range messages {
		if message.repeatCount > 1 {
			message.text += fmt.Sprintf(" [%d times]", message.repeatCount)
		}
		lines = append(lines, message.text)
	}
	if droppedCount > 0 {
		lines = append(lines, fmt.Sprintf("[%d more messages are left out; errors are kept first]", droppedCount))
	}
	return lines
}

// formatErrorCaveat drains the console and returns a caveat that quotes its most severe messages, or "" if none has
// minSeverity.
func (t *tab) formatErrorCaveat(ctx context.Context, minSeverity messageSeverity) string {
	messages, _ := t.console.drain()
	messages = slices.DeleteFunc(messages, func(m consoleMessage) bool { return m.severity < minSeverity })
	if len(messages) == 0 {
		return ""
	}
	t.formatMessages(ctx, messages[:min(len(messages), maxListedItems)])
	quoteText := func(m consoleMessage) string { return fmt.Sprintf("%q", m.text) }
	return "the page is nearly empty, and its console has errors: " + textutil.FormatList(messages, maxListedItems,
		", ", quoteText)
}

// collectConsole adds to t.console the buffered messages of the page, its frames and its workers.
func (t *tab) collectConsole(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, frameTimeout)
	defer cancel()
	var group sync.WaitGroup
	for _, id := range t.listSessions() {
		group.Go(func() { _ = t.process.newSession(ctx, id).sendCommands(enableConsoleCommands...) })
	}
	group.Wait()
	t.process.flushEvents(ctx)
}

// logFailedRequests adds a console message for each request in failed, with its response body from bodies.
func (t *tab) logFailedRequests(failed []networkRequest, bodies map[proto.NetworkRequestID]string) {
	for _, request := range failed {
		if request.url.Path == "/favicon.ico" { // requested by full Chromium, not by the page
			continue
		}
		text := fmt.Sprintf("request failed: %s (%s)", t.describeRequest(request), t.describeFailure(request))
		if body := bodies[request.id]; body != "" && t.getGuardError(request.url) == nil {
			text += ": " + textutil.Truncate(textutil.SanitizeLine(t.maskConsoleSecrets(body)), maxErrorBodyChars)
		}
		t.console.addMessage(severityError, request.startTime, text, nil)
	}
}
