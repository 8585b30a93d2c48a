// Package model scores passages against a question with a small local sentence encoder.
//
// Start at Scorer. A Pool finds a model's directory, quantizes it once into a packed file (pack.go), memory-maps that
// file while it is in use (load.go), and runs the network (forward.go) with package kernel. similarity.go compares the
// resulting vectors.
package model

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"webagentd/internal/base/cpu"
	"webagentd/internal/base/panics"
	"webagentd/internal/research/model/kernel"
)

const (
	// idleTimeout is the time after its last use at which a model is unloaded. Reloading takes milliseconds.
	idleTimeout = time.Second
	// maxCores bounds memory use: each busy core needs up to 1.5 MB.
	maxCores = 12
)

// Pool contains the loaded models and the CPU scheduler that all clients share.
type Pool struct {
	cacheDir  string
	release   Release
	kernels   *kernel.Set // nil if the CPU is unsupported
	scheduler *cpuScheduler

	mu           sync.Mutex
	models       map[string]*sharedModel // maps a fingerprint to its model
	isClosed     bool
	loadedModels sync.WaitGroup // counts the models that are not yet unloaded
}

// sharedModel is a reference-counted model. The goroutine that loads it owns one reference.
type sharedModel struct {
	fingerprint string
	refCount    int
	idleTimer   *time.Timer

	loadDone chan struct{} // closed once the fields below are set
	*mappedModel
	err        error
	freePasses chan *forwardPass // buffers that are not in use
}

// NewPool returns a Pool for the models in cacheDir, which loads nothing until first use. release is the installed
// model: DefaultRelease, except in tests.
func NewPool(cacheDir string, release Release) *Pool {
	p := &Pool{cacheDir: cacheDir, release: release, models: map[string]*sharedModel{}}
	p.scheduler = newCPUScheduler(min(cpu.Cores, maxCores))
	if sets := kernel.ListSupportedSets(); len(sets) > 0 {
		p.kernels = sets[0]
	}
	return p
}

// Close unloads every model, after waiting for its users.
func (p *Pool) Close() {
	p.mu.Lock()
	p.isClosed = true
	for _, m := range p.models {
		p.unloadIfUnused(m)
	}
	p.mu.Unlock()
	p.loadedModels.Wait()
}

// acquireModel returns the current model in source. On success the caller calls releaseModel. If ctx ends first, loading
// continues for the next caller.
func (p *Pool) acquireModel(ctx context.Context, source modelDir) (*sharedModel, error) {
	fingerprint, err := source.computeFingerprint()
	if err != nil {
		return nil, err
	}
	m := p.retainModel(source, fingerprint)
	select {
	case <-m.loadDone:
		err = m.err
	case <-ctx.Done():
		err = errDeadlineTooNear
	}
	if err != nil {
		p.releaseModel(m)
		return nil, err
	}
	return m, nil
}

func (p *Pool) retainModel(source modelDir, fingerprint string) *sharedModel {
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.models[fingerprint]
	if m == nil {
		m = &sharedModel{
			fingerprint: fingerprint,
			refCount:    1,
			loadDone:    make(chan struct{}),
			freePasses:  make(chan *forwardPass, p.scheduler.coreCount()),
		}
		m.idleTimer = time.AfterFunc(idleTimeout, func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.unloadIfUnused(m)
		})
		p.models[fingerprint] = m
		p.loadedModels.Add(1)
		go p.load(m, source)
	}
	m.refCount++
	return m
}

func (p *Pool) load(m *sharedModel, source modelDir) {
	defer p.releaseModel(m)
	defer close(m.loadDone)
	m.mappedModel, m.err = callWithFaultRecovery(func() (*mappedModel, error) {
		return loadModel(p.cacheDir, source, m.fingerprint)
	})
	if m.err != nil {
		return
	}
	for range cap(m.freePasses) {
		m.freePasses <- &forwardPass{transformer: m.network, kernels: p.kernels}
	}
}

func (p *Pool) releaseModel(m *sharedModel) {
	p.mu.Lock()
	defer p.mu.Unlock()
	m.refCount--
	if p.isClosed {
		p.unloadIfUnused(m)
	} else {
		m.idleTimer.Reset(idleTimeout)
	}
}

func (p *Pool) unloadIfUnused(m *sharedModel) {
	if m.refCount > 0 || p.models[m.fingerprint] != m {
		return
	}
	m.idleTimer.Stop()
	delete(p.models, m.fingerprint)
	if m.mappedModel != nil {
		m.close()
		m.mappedModel, m.freePasses = nil, nil // a stopped timer can keep m reachable, so release its buffers
	}
	p.loadedModels.Done()
}

// callWithFaultRecovery calls work, and returns an error instead of crashing if a mapped file is truncated meanwhile.
func callWithFaultRecovery[T any](work func() (T, error)) (T, error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	return panics.Call(work)
}
