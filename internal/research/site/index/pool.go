package index

import (
	"os"
	"sync"
	"time"
)

// idleTimeout is how long a Pool keeps an unused Index open.
const idleTimeout = time.Second

// A Pool reuses an open Index of one file, with its parsed schema and prepared statements. One request reads a file
// several times. The zero value is an empty Pool, which is safe for concurrent use.
type Pool struct {
	mu       sync.Mutex
	idle     *Index      // nil if there is none
	idleFile os.FileInfo // identifies the file that idle has open
	timer    *time.Timer // closes idle
}

// WithIndex calls callback with an Index of the file at path. Concurrent callbacks get separate connections.
func (p *Pool) WithIndex(path string, callback func(*Index) error) error {
	file, err := os.Stat(path)
	if err != nil {
		return err
	}
	x, idleFile := p.swapIdle(nil, nil)
	if x == nil || !os.SameFile(file, idleFile) { // a refresh or the user may have replaced the file
		closeIfOpen(x)
		if x, err = Open(path); err != nil {
			return err
		}
	}
	defer func() { closeIfOpen(x) }()
	if err := callback(x); err != nil {
		return err
	}
	x, _ = p.swapIdle(x, file)
	return nil
}

// CloseIdle closes the Index that no callback is using, if there is one.
func (p *Pool) CloseIdle() {
	x, _ := p.swapIdle(nil, nil)
	closeIfOpen(x)
}

// swapIdle stores x, which may be nil, and its file in p. It returns the previous values.
func (p *Pool) swapIdle(x *Index, file os.FileInfo) (previous *Index, previousFile os.FileInfo) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle != nil {
		p.timer.Stop()
	}
	if x != nil {
		p.timer = time.AfterFunc(idleTimeout, p.CloseIdle)
	}
	previous, p.idle = p.idle, x
	previousFile, p.idleFile = p.idleFile, file
	return previous, previousFile
}

func closeIfOpen(x *Index) {
	if x != nil {
		x.Close()
	}
}
