package ipc

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"time"

	"webagentd/internal/base/panics"
	"webagentd/internal/base/progress"
	"webagentd/ipc/api"
)

// Caller identifies the sender of a request.
type Caller struct {
	Name      string
	PID       int
	Variables api.Variables // environment variables that apply to this request only
	Binding   *Binding      // nil unless the request came from a sandbox
}

// Handler serves one endpoint.
type Handler[Req api.Request, Reply any] struct {
	// Timeout applies unless the request sets its own. Zero means no deadline and no queue, so that the handler
	// responds even when the client's queue is full.
	Timeout time.Duration
	Serve   func(context.Context, Caller, *Req) (*Reply, error)
}

// Handle registers h for endpoint on s.
func Handle[Req api.Request, Reply any](s *Server, endpoint api.Endpoint[Req, Reply], h Handler[Req, Reply]) {
	route := Route{endpoint.Method, endpoint.Path, endpoint.Summary, reflect.TypeFor[Req](), reflect.TypeFor[Reply]()}
	s.registerRoute(route, func(w http.ResponseWriter, r *http.Request) {
		request, caller, err := decodeRequest[Req](w, r)
		if err != nil {
			writeError(w, err)
			return
		}
		ctx := r.Context()
		getBinding(ctx).apply(any(request).(interface{ EditCommon() *api.Common }).EditCommon(), &caller)
		writer := &replyWriter[Reply]{w: w}
		if acceptsStream(r) {
			writer.isStreamed = true
			ctx = progress.WithListener(ctx, writer.writeProgress)
		}
		writer.finish(panics.Call(func() (*Reply, error) { return h.runRequest(ctx, s, caller, request) }))
	})
}

func (h Handler[Req, Reply]) runRequest(ctx context.Context, s *Server, caller Caller, request *Req) (*Reply, error) {
	c := ctx.Value(clientKey{}).(*clientProcess)
	caller.PID = c.pid
	s.clients.recordRequest(c, caller.Name)
	if h.Timeout > 0 {
		requestedTimeout := time.Duration((*request).CommonFields().Timeout * float64(time.Second))
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, cmp.Or(requestedTimeout, h.Timeout))
		defer cancel()
		if err := s.clients.acquireSlot(ctx, c); err != nil {
			return nil, err
		}
		defer s.clients.releaseSlot(c)
	}
	return h.Serve(ctx, caller, request)
}
