package daemon

import (
	"context"

	"webagentd/fetch"
	"webagentd/internal/present"
	"webagentd/ipc/api"
)

// readOrInspect fetches the page of fetchRequest. It bypasses the cache if request.Screenshot or request.Console is set.
func (d *Daemon) readOrInspect(
	ctx context.Context, s *requestScope, fetchRequest fetch.Request, request *api.FetchRequest,
) (_ fetch.Result, console []string, err error) {
	if request.Screenshot || request.Console {
		return d.fetcher.Inspect(ctx, d.buildFetchOptions(s), fetchRequest,
			fetch.InspectOptions{Screenshot: request.Screenshot, Console: request.Console})
	}
	result, err := d.readPage(ctx, s, fetchRequest)
	return result, nil, err
}

func (d *Daemon) serveFetchAsText(ctx context.Context, s *requestScope, request *api.FetchRequest) (*api.FetchTextReply, error) {
	reply, err := d.serveFetch(ctx, s, request)
	if err != nil {
		return nil, err
	}
	return &api.FetchTextReply{Model: present.MarkUntrusted(present.FormatFetch(reply)), Images: reply.Images}, nil
}
