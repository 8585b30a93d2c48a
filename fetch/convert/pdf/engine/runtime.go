// Package engine runs PDFium as WebAssembly, with no access to files or the network, and binds the parts of its C API
// that read a document. A call cannot be interrupted, so the package must be used in a separate process.
package engine

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	wasm "github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/version"
)

const (
	// maxInterpretedFileBytes is the approximate file size at which interpreting PDFium takes as long as compiling it.
	maxInterpretedFileBytes = 256 << 10
	// interpreterHedgeDelay and compilerHedgeDelay are the delays after the start of that runtime at which runHedged
	// starts the other one.
	interpreterHedgeDelay = time.Second
	compilerHedgeDelay    = 6 * time.Second
)

// Runtime creates a new instance with its own memory for each file, so files share only the immutable machine code. It
// is not safe for concurrent use.
type Runtime struct {
	cacheDir       string
	compiledModule *module // nil until the machine code has been loaded from cacheDir
}

// module is PDFium's code, and the address space in which its instances run one at a time.
type module struct {
	pool   pdfium.Pool
	memory linearMemory
}

// NewRuntime returns a Runtime that caches the compiled PDFium under cacheDir, unless cacheDir is empty.
func NewRuntime(cacheDir string) *Runtime { return &Runtime{cacheDir: cacheDir} }

// IsReusable reports whether r has loaded the cached machine code. If not, a goroutine of an earlier Run may still be
// running.
func (r *Runtime) IsReusable() bool { return r.compiledModule != nil }

// Run opens file in a new instance from r, and returns the result of process. If PDFium has not been compiled yet, it
// may call process on two instances concurrently. Errors are *errcode.Error.
func Run[T any](r *Runtime, file File, process func(Document) (T, error)) (value T, err error) {
	if r.compiledModule == nil && !IsCompiled(r.cacheDir) {
		content := make([]byte, file.Size)
		if err := file.readInto(content); err != nil {
			return value, err
		}
		return runHedged(r.cacheDir, content, process)
	}
	if r.compiledModule == nil {
		if r.compiledModule, err = startCompiled(r.cacheDir); err != nil {
			return value, newStartError(err)
		}
	}
	return runInstance(r.compiledModule, file, process)
}

func newStartError(cause error) error {
	return errcode.Errorf(errcode.Internal, "starting the PDF engine: %w", cause)
}

// runHedged returns the first result of process from the interpreter or from the compiler, which takes seconds to fill
// cacheDir. The interpreter starts first if file has at most maxInterpretedFileBytes.
func runHedged[T any](cacheDir string, file []byte, process func(Document) (T, error)) (T, error) {
	type result struct {
		value T
		err   error
	}
	results := make(chan result, 2)
	var failureCount atomic.Int32
	runOnModule := func(m *module, err error) {
		if err == nil {
			value, err := runInstance(m, NewFile(file), process)
			results <- result{value, err}
		} else if failureCount.Add(1) == 2 { // under a memory limit, only one of the two may be able to start
			results <- result{err: newStartError(err)}
		}
	}
	runPreferred := func() { runOnModule(startCompiled(cacheDir)) }
	runFallback := func() { runOnModule(startModule(wazero.NewRuntimeConfigInterpreter())) }
	delay := compilerHedgeDelay
	if len(file) <= maxInterpretedFileBytes {
		runPreferred, runFallback = runFallback, runPreferred
		delay = interpreterHedgeDelay
	}
	defer time.AfterFunc(delay, runFallback).Stop()
	go runPreferred()
	firstResult := <-results
	return firstResult.value, firstResult.err
}

func getCompilationDir(cacheDir string) string { return filepath.Join(cacheDir, "pdfium") }

// getMarkerPath returns the file in dir that marks a complete compilation. It includes the program's version, since an
// upgrade may change PDFium.
func getMarkerPath(dir string) string { return filepath.Join(dir, "complete-"+version.Current) }

// IsCompiled reports whether cacheDir contains a compiled PDFium.
func IsCompiled(cacheDir string) bool {
	_, err := os.Stat(getMarkerPath(getCompilationDir(cacheDir)))
	return cacheDir != "" && err == nil
}

// Compile saves a compiled PDFium in the cache directory of r.
func (r *Runtime) Compile() error {
	_, err := startCached(getCompilationDir(r.cacheDir))
	return err
}

// startCompiled returns the compiled module. If cacheDir is corrupt or unwritable, it compiles in memory.
func startCompiled(cacheDir string) (*module, error) {
	if cacheDir != "" {
		if m, err := startCached(getCompilationDir(cacheDir)); err == nil {
			return m, nil
		}
		_ = os.RemoveAll(getCompilationDir(cacheDir))
	}
	return startModule(wazero.NewRuntimeConfig())
}

func startCached(dir string) (*module, error) {
	cache, err := wazero.NewCompilationCacheWithDir(dir)
	if err != nil {
		return nil, err
	}
	// The lock makes concurrent processes share one compilation.
	if lock := flock.New(filepath.Join(dir, "lock")); lock.Lock() == nil {
		defer lock.Close()
	}
	m, err := startModule(wazero.NewRuntimeConfig().WithCompilationCache(cache))
	if err != nil {
		return nil, err
	}
	return m, os.WriteFile(getMarkerPath(dir), nil, 0o600)
}

// startModule loads PDFium into a runtime with config.
func startModule(config wazero.RuntimeConfig) (*module, error) {
	memory, err := reserveLinearMemory()
	if err != nil {
		return nil, err
	}
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	pool, err := webassembly.Init(webassembly.Config{
		Context: experimental.WithMemoryAllocator(ctx, memory), MaxTotal: 1, Stdout: io.Discard, Stderr: io.Discard,
		RuntimeConfig: config.WithCoreFeatures(wasm.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling),
		FSConfig:      wazero.NewFSConfig(), // the default FSConfig would mount the root directory
	})
	return &module{pool: pool, memory: memory}, err
}
