package ipc

import (
	"context"
	"log/slog"
	"net"
	"testing"
	"time"

	"webagentd/internal/base/paths"
	"webagentd/internal/test/testkit"
	"webagentd/ipc/api"
	caller "webagentd/ipc/client"
)

func TestHandlerPanicReleasesSlot(t *testing.T) {
	slog.SetDefault(slog.New(slog.DiscardHandler))
	server := NewServer(slog.Default())
	home := testkit.TempDir(t)
	Handle(server, api.Health, Handler[api.Common, api.HealthReply]{
		Serve: func(context.Context, Caller, *api.Common) (*api.HealthReply, error) { return &api.HealthReply{}, nil },
	})
	Handle(server, api.Fetch, Handler[api.FetchRequest, api.FetchReply]{
		Timeout: time.Minute,
		Serve: func(_ context.Context, _ Caller, request *api.FetchRequest) (*api.FetchReply, error) {
			return &api.FetchReply{TotalChars: *request.MaxChars}, nil // panics without maxChars
		},
	})
	listener, err := net.Listen("unix", paths.ForHome(home).Socket)
	testkit.RequireNoError(t, err)
	go func() { _ = server.Serve(listener) }()
	defer server.Drain(t.Context())

	daemon := &caller.Client{Home: home, NoStart: true}
	for range maxRunningPerClient + 1 {
		if _, err := daemon.Fetch(t.Context(), api.FetchRequest{}); api.CodeOf(err) != api.Internal {
			t.Fatalf("got %v, expected an internal error", err)
		}
	}
	reply, err := daemon.Fetch(t.Context(), api.FetchRequest{View: api.View{MaxChars: new(7)}})
	if err != nil || reply.TotalChars != 7 {
		t.Errorf("the next request got %+v, %v", reply, err)
	}
}
