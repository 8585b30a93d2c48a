package page

import (
	"webagentd/internal/base/errcode"
	"webagentd/internal/base/textutil"
)

// MaxBytes limits the Markdown of one document. A small file can reference one long text many times.
const MaxBytes = 32 << 20

// CheckSize returns a too_large error if size exceeds MaxBytes.
func CheckSize(size int) error {
	if size > MaxBytes {
		return errcode.Errorf(errcode.TooLarge, "its text is longer than %s", textutil.FormatByteSize(MaxBytes))
	}
	return nil
}
