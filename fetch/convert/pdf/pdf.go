// Package pdf converts a PDF file to a Page. The file is parsed in a child process.
package pdf

import (
	"context"
	"sync"
	"time"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/pdftext"
	"webagentd/fetch/page"
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/progress"
	"webagentd/ipc/api"
)

const (
	maxWorkers     = 4
	requestTimeout = time.Minute
)

// Reader reads PDF files in child processes, so that a malicious file cannot block the daemon or exhaust its memory.
type Reader struct {
	workers          workerPool
	semaphore        chan struct{}
	lifetimeCtx      context.Context
	cancel           context.CancelFunc
	compileOnce      sync.Once
	compilationGroup sync.WaitGroup
}

// NewReader returns a Reader that caches its compiled PDF engine under cacheDir. It starts no process.
func NewReader(cacheDir string) *Reader {
	lifetime, cancel := context.WithCancel(context.Background())
	return &Reader{
		workers: workerPool{
			cacheDir: cacheDir,
		},
		semaphore:   make(chan struct{}, maxWorkers),
		lifetimeCtx: lifetime,
		cancel:      cancel,
	}
}

// Close cancels a running compilation, and stops the child processes. Call it after the last Read.
func (r *Reader) Close() {
	r.cancel()
	r.compilationGroup.Wait()
	r.workers.stopIdleWorkers()
}

// Read returns the text of the PDF file data. The page has no URL. For a long file, it may first pass a page
// with IsPrefix set to onPrefix, unless that is nil.
func (r *Reader) Read(ctx context.Context, data []byte, onPrefix func(*page.Page)) (*page.Page, error) {
	buildPrefix := func(document *pdftext.Document) {
		if prefix, err := buildPage(document); err == nil { // fails if the first pages have no text
			onPrefix(prefix)
		}
	}
	reply, err := r.executeRequest(ctx, childRequest{file: data, SendPrefix: onPrefix != nil, onPrefix: buildPrefix})
	if err != nil {
		return nil, err
	}
	return buildPage(reply.Document)
}

// Render returns an image of page pageNumber, counted from 1, of the PDF file data.
func (r *Reader) Render(ctx context.Context, data []byte, pageNumber int) (api.Image, error) {
	reply, err := r.executeRequest(ctx, childRequest{file: data, RenderPage: pageNumber})
	return reply.Image, err
}

// executeRequest sends request to a child process, within maxWorkers and requestTimeout.
func (r *Reader) executeRequest(ctx context.Context, request childRequest) (childReply, error) {
	select {
	case r.semaphore <- struct{}{}:
		defer func() { <-r.semaphore }()
	case <-ctx.Done():
		return childReply{}, ctx.Err()
	}
	progress.Report(ctx, "reading the PDF")
	defer r.compileOnce.Do(r.fillCompilationCache)
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	reply, err := r.workers.sendRequest(ctx, request)
	switch {
	case err != nil && ctx.Err() != nil:
		return childReply{}, errcode.Errorf(errcode.Timeout, "the PDF took too long to read: %w", ctx.Err()).
			WithHint("it is very large or very complex")
	case err != nil:
		return childReply{}, errcode.Errorf(errcode.BackendFailed, "the PDF reader stopped before it had finished: %w", err).
			WithHint("try again")
	case reply.Error != nil:
		return childReply{}, reply.Error
	}
	return reply, nil
}

// fillCompilationCache fills the compilation cache for later files. It does not use a request's context, so no request cancels it.
func (r *Reader) fillCompilationCache() {
	if cacheDir := r.workers.cacheDir; cacheDir != "" && !engine.IsCompiled(cacheDir) {
		r.compilationGroup.Go(func() { _, _ = r.workers.sendRequest(r.lifetimeCtx, childRequest{CompileOnly: true}) })
	}
}
