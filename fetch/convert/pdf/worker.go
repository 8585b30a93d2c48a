package pdf

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"
)

const (
	// workerIdleTimeout is the time after which an unused worker is stopped.
	workerIdleTimeout = 5 * time.Second
	// maxWorkerBusyTime is the total time in requests after which a worker is not reused, so that at least 150 of
	// maxCPUSeconds remain for each request.
	maxWorkerBusyTime = 30 * time.Second
)

// worker is a child process that runs Serve, and handles one request at a time.
type worker struct {
	process   *exec.Cmd
	input     io.Writer
	encoder   *gob.Encoder
	decoder   *gob.Decoder
	busyTime  time.Duration
	idleTimer *time.Timer
}

func startWorker(cacheDir string) (*worker, error) {
	process := exec.Command(findExecutable(), Command, cacheDir)
	process.Args[0] = "webagentd"
	process.Env = []string{} // the child must not inherit API keys
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, inputErr := process.StdinPipe()
	output, outputErr := process.StdoutPipe()
	if err := errors.Join(inputErr, outputErr, process.Start()); err != nil {
		return nil, err
	}
	return &worker{process: process, input: input, encoder: gob.NewEncoder(input), decoder: gob.NewDecoder(output)}, nil
}

// findExecutable returns a path to this program. On Linux, it stays valid after the program's file has been removed.
func findExecutable() string {
	if runtime.GOOS == "linux" {
		return "/proc/self/exe"
	}
	path, _ := os.Executable()
	return path
}

// sendRequest returns the reply of w to request. It kills the process if ctx is done first.
func (w *worker) sendRequest(ctx context.Context, request childRequest) (reply childReply, err error) {
	start := time.Now()
	cancelKill := context.AfterFunc(ctx, func() { _ = w.process.Process.Kill() })
	err = w.writeRequest(request)
	for err == nil {
		reply = childReply{}
		if err = w.decoder.Decode(&reply); err != nil || !reply.IsPrefix {
			break
		}
		request.onPrefix(reply.Document)
	}
	w.busyTime += time.Since(start)
	reply.IsReusable = cancelKill() && err == nil && reply.IsReusable && w.busyTime < maxWorkerBusyTime
	return reply, err
}

func (w *worker) writeRequest(request childRequest) error {
	request.FileSize = len(request.file)
	if err := w.encoder.Encode(request); err != nil {
		return err
	}
	_, err := w.input.Write(request.file)
	return err
}

// stop kills the process of w, and returns its exit error.
func (w *worker) stop() error {
	_ = w.process.Process.Kill() // fails if the process has exited
	return w.process.Wait()
}

// workerPool reuses workers between requests, since loading PDFium takes longer than reading a typical file.
type workerPool struct {
	cacheDir    string
	mu          sync.Mutex
	idleWorkers []*worker // the most recently used worker is last
}

// sendRequest returns the reply to request from an idle worker, or else from a new one. If a reused worker fails, the request
// is repeated on a new one, since that process may have been killed while it was idle.
func (p *workerPool) sendRequest(ctx context.Context, request childRequest) (childReply, error) {
	if w := p.popIdleWorker(); w != nil {
		if reply, err := p.sendToWorker(ctx, w, request); err == nil || ctx.Err() != nil {
			return reply, err
		}
	}
	w, err := startWorker(p.cacheDir)
	if err != nil {
		return childReply{}, err
	}
	return p.sendToWorker(ctx, w, request)
}

// sendToWorker returns the reply of w to request, and then either stops w or adds it to p.idleWorkers.
func (p *workerPool) sendToWorker(ctx context.Context, w *worker, request childRequest) (childReply, error) {
	reply, err := w.sendRequest(ctx, request)
	if reply.IsReusable {
		p.pushIdleWorker(w)
	} else if exitErr := w.stop(); err != nil {
		err = cmp.Or(exitErr, err)
	}
	return reply, err
}

func (p *workerPool) popIdleWorker() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idleWorkers) - 1
	if last < 0 {
		return nil
	}
	w := p.idleWorkers[last]
	p.idleWorkers = slices.Delete(p.idleWorkers, last, last+1)
	w.idleTimer.Stop()
	return w
}

func (p *workerPool) pushIdleWorker(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idleWorkers = append(p.idleWorkers, w)
	w.idleTimer = time.AfterFunc(workerIdleTimeout, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if i := slices.Index(p.idleWorkers, w); i >= 0 {
			p.idleWorkers = slices.Delete(p.idleWorkers, i, i+1)
			_ = w.stop()
		}
	})
}

// stopIdleWorkers stops each worker in p.idleWorkers, and waits for it to exit.
func (p *workerPool) stopIdleWorkers() {
	for w := p.popIdleWorker(); w != nil; w = p.popIdleWorker() {
		_ = w.stop()
	}
}
