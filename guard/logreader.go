package guard

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
)

// LogReader reads the log file in chronological order, across rotations. It does not require a running daemon.
type LogReader struct {
	path        string
	isStarted   bool
	file        *os.File
	lineReader  *bufio.Reader
	partialLine []byte // the prefix of a line that has no newline yet
}

// NewLogReader returns a reader of the log at path, which need not exist. The caller must Close it.
func NewLogReader(path string) *LogReader { return &LogReader{path: path} }

// Close closes the open log file.
func (r *LogReader) Close() {
	if r.file != nil {
		r.file.Close()
		r.file = nil
		r.partialLine = nil
	}
}

// Read calls handleEntry for each entry written since the previous call. It skips malformed lines.
func (r *LogReader) Read(handleEntry func(LogEntry)) error {
	if !r.isStarted {
		r.isStarted = true
		if err := r.openFile(buildRotatedLogPath(r.path)); err != nil {
			return err
		}
	}
	for {
		// Call isSameFile before readToEOF, because no entry is appended to a file after its rotation.
		isCurrent := isSameFile(r.file, r.path)
		if err := r.readToEOF(handleEntry); err != nil || isCurrent {
			return err
		}
		r.Close()
		if err := r.openFile(r.path); err != nil || r.file == nil {
			return err
		}
	}
}

// Follow calls handleEntry for each entry as it is written, until ctx is done.
func (r *LogReader) Follow(ctx context.Context, handleEntry func(LogEntry)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return err
	}
	defer watcher.Close()
	dir := filepath.Dir(r.path)
	if err := errors.Join(os.MkdirAll(dir, 0o700), watcher.Add(dir)); err != nil {
		return err
	}
	for {
		if err := r.Read(handleEntry); err != nil {
			return err
		}
		select {
		case <-watcher.Events:
		case <-watcher.Errors: // events were dropped, but the next Read returns all new entries
		case <-ctx.Done():
			return nil
		}
	}
}

func (r *LogReader) openFile(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	r.file = file
	r.lineReader = bufio.NewReader(file)
	return err
}

func (r *LogReader) readToEOF(handleEntry func(LogEntry)) error {
	for r.file != nil {
		chunk, err := r.lineReader.ReadBytes('\n')
		r.partialLine = append(r.partialLine, chunk...)
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		var entry LogEntry
		if json.Unmarshal(r.partialLine, &entry) == nil {
			handleEntry(entry)
		}
		r.partialLine = r.partialLine[:0]
	}
	return nil
}
