package progress

import (
	"context"
	"io"
	"strings"
)

const (
	barWidth            = 24
	reportIntervalBytes = 1 << 20
)

// Bar reports the progress of a download. It is not safe for concurrent use.
type Bar struct {
	ctx                   context.Context
	label                 string
	doneBytes, totalBytes int64
}

// NewBar starts a bar of total bytes that reports to ctx with label. If total is not positive, it reports only the byte
// count.
func NewBar(ctx context.Context, label string, total int64) *Bar {
	b := &Bar{ctx: ctx, label: label, totalBytes: total}
	b.reportProgress()
	return b
}

// Track returns a reader that reads from r and adds the byte count to b.
func (b *Bar) Track(r io.Reader) io.Reader { return io.TeeReader(r, b) }

func (b *Bar) Write(data []byte) (int, error) {
	before := b.doneBytes
	b.doneBytes += int64(len(data))
	if b.doneBytes/reportIntervalBytes != before/reportIntervalBytes || b.doneBytes == b.totalBytes {
		b.reportProgress()
	}
	return len(data), nil
}

func (b *Bar) reportProgress() {
	if b.totalBytes <= 0 {
		Report(b.ctx, "%s: %d MB", b.label, b.doneBytes>>20)
		return
	}
	Report(b.ctx, "%s %s %d of %d MB", b.label, FormatBar(b.doneBytes, b.totalBytes), b.doneBytes>>20, b.totalBytes>>20)
}

// FormatBar returns a text bar that is filled to the fraction done / total.
func FormatBar(done, total int64) string {
	filled := int(min(done, total) * barWidth / max(total, 1))
	return "[" + strings.Repeat("#", filled) + strings.Repeat("-", barWidth-filled) + "]"
}
