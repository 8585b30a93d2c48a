package install

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"webagentd/internal/base/errcode"
	"webagentd/internal/base/jsonedit"
)

// serverName is the key of the webagentd entry in each client's list of MCP servers.
const serverName = "webagentd"

// serverEntry is the webagentd server's settings in a client's config file.
type serverEntry map[string]any

// serverListFormat reads and writes the webagentd entry in the list of MCP servers of one file format.
type serverListFormat interface {
	// readEntry returns the webagentd entry in text, or nil if there is none.
	readEntry(text []byte) (serverEntry, error)
	// writeEntry returns text with the webagentd entry replaced by entry, or removed if entry is nil. Other content is
	// preserved.
	writeEntry(text []byte, entry serverEntry) ([]byte, error)
}

// clientConfig is the location of a client's list of MCP servers.
type clientConfig struct {
	path   string
	format serverListFormat
}

// readEntry returns the file's text, which is nil if it does not exist, and the webagentd entry in it.
func (c clientConfig) readEntry() (text []byte, entry serverEntry, err error) {
	text, err = os.ReadFile(c.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	entry, err = c.format.readEntry(text)
	return text, entry, c.wrapError(err)
}

func (c clientConfig) hasEntry() bool {
	_, entry, _ := c.readEntry()
	return entry != nil
}

func (c clientConfig) wrapError(err error) error {
	if err == nil {
		return nil
	}
	return errcode.Errorf(errcode.InvalidConfig, "%s: %w", c.path, err).
		WithHint("the file was not changed; fix it and run this again")
}

// planWrite returns the change that writes entry, or removes the webagentd entry if entry is nil. Its summary is
// summaryPrefix followed by c.path. It fails if the file's current text cannot be edited.
func (c clientConfig) planWrite(summaryPrefix string, entry serverEntry) (Change, error) {
	rewrite := func(text []byte) ([]byte, error) {
		updatedText, err := c.format.writeEntry(text, entry)
		return updatedText, c.wrapError(err)
	}
	text, _, err := c.readEntry()
	if err == nil {
		_, err = rewrite(text)
	}
	return Change{Summary: summaryPrefix + c.path, apply: func(context.Context) error {
		_, err := jsonedit.Rewrite(c.path, 0o600, rewrite)
		return err
	}}, err
}
