package ipc

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"webagentd/internal/base/textutil"
	"webagentd/ipc/api"
)

// replyWriter writes one reply. A streamed reply sends status 200 with its first progress line; an earlier failure is
// sent with its own status.
type replyWriter[Reply any] struct {
	w          http.ResponseWriter
	isStreamed bool

	mu         sync.Mutex
	isStarted  bool
	isFinished bool // set after the reply, since a shared read may still report progress
}

func (r *replyWriter[Reply]) writeProgress(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.isFinished {
		r.writeEvent(api.Event[Reply]{Progress: message})
		_ = http.NewResponseController(r.w).Flush()
	}
}

func (r *replyWriter[Reply]) finish(reply *Reply, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.isFinished = true
	text, isText := any(reply).(*api.Text)
	switch {
	case err != nil && r.isStarted:
		r.writeEvent(api.Event[Reply]{Error: sanitizeError(err)})
	case err != nil:
		writeError(r.w, err)
	case r.isStreamed:
		r.writeEvent(api.Event[Reply]{Result: reply})
	case isText:
		r.w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		setWriteDeadline(r.w)
		_, _ = io.WriteString(r.w, string(*text))
	default:
		writeJSON(r.w, http.StatusOK, reply)
	}
}

func (r *replyWriter[Reply]) writeEvent(event api.Event[Reply]) {
	if !r.isStarted {
		r.isStarted = true
		r.w.Header().Set("Content-Type", api.StreamType)
	}
	encodeJSONLine(r.w, event, func(int) {})
}

func writeError(w http.ResponseWriter, err error) {
	apiErr := sanitizeError(err)
	writeJSON(w, apiErr.Code.Status(), api.ErrorReply{Error: apiErr})
}

// sanitizeError converts err to an api.Error without control characters, since it may quote untrusted text.
func sanitizeError(err error) *api.Error {
	apiErr := api.AsError(err)
	return &api.Error{
		Code:    apiErr.Code,
		Message: textutil.Sanitize(apiErr.Message),
		Hint:    textutil.Sanitize(apiErr.Hint),
		Status:  apiErr.Status,
		Body:    textutil.Sanitize(apiErr.Body),
	}
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	encodeJSONLine(w, body, func(size int) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", strconv.Itoa(size))
		w.WriteHeader(status)
	})
}

// encodeJSONLine writes body as one line of JSON. It first calls writeHeader with the line's size.
func encodeJSONLine(w http.ResponseWriter, body any, writeHeader func(size int)) {
	setWriteDeadline(w)
	// json.Encoder passes the whole line to one Write call, from a pooled buffer.
	encoder := json.NewEncoder(writerFunc(func(line []byte) (int, error) {
		line = textutil.EscapeJSON(line) // curl may print the reply to a terminal
		writeHeader(len(line))
		return w.Write(line)
	}))
	encoder.SetEscapeHTML(false)
	if encoder.Encode(body) != nil {
		// The client disconnected or body cannot be encoded. Abort the connection, so that the reply is not read as a
		// success.
		_ = http.NewResponseController(w).SetWriteDeadline(time.Now())
	}
}

// setWriteDeadline sets w's write deadline to stallTimeout from now, so that a client that stops reading cannot block
// the handler.
func setWriteDeadline(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(stallTimeout))
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }
