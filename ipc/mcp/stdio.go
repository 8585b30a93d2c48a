package mcp

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"webagentd/ipc/api"
)

// drainTimeout is how long pending requests may run after standard input has closed.
const drainTimeout = time.Second

// newStdioTransport returns the transport on standard input and output. It wraps the streams and not the SDK's
// connection, whose unexported methods drop the response to a cancelled request.
func newStdioTransport() sdk.Transport {
	stream := &stdioStream{input: bufio.NewReader(os.Stdin), output: os.Stdout, responseSignal: make(chan struct{}, 1)}
	return &sdk.IOTransport{Reader: stream, Writer: stream}
}

// stdioStream forwards the input lines that are valid JSON-RPC messages, and responds to other lines with a parse
// error; the SDK would end the session instead. It also delays EOF until the pending responses are written, since the
// SDK discards them at EOF.
type stdioStream struct {
	input       *bufio.Reader
	output      io.Writer // must not interleave concurrent writes
	unreadBytes []byte

	pendingCount   atomic.Int64 // requests without a response
	responseSignal chan struct{}
}

func (s *stdioStream) Read(buffer []byte) (int, error) {
	for len(s.unreadBytes) == 0 {
		line, err := s.readLine()
		if len(line) == 0 && err != nil {
			s.waitForResponses()
			return 0, err
		}
		s.unreadBytes = s.filterLine(bytes.TrimSpace(line))
	}
	byteCount := copy(buffer, s.unreadBytes)
	s.unreadBytes = s.unreadBytes[byteCount:]
	return byteCount, nil
}

// Write writes line, one encoded message from the SDK, to s.output.
func (s *stdioStream) Write(line []byte) (int, error) {
	byteCount, err := s.output.Write(line)
	message, _ := jsonrpc.DecodeMessage(line)
	if _, isResponse := message.(*jsonrpc.Response); isResponse {
		s.pendingCount.Add(-1)
		select {
		case s.responseSignal <- struct{}{}:
		default:
		}
	}
	return byteCount, err
}

func (s *stdioStream) Close() error { return nil }

// waitForResponses returns when no request is pending, or after drainTimeout.
func (s *stdioStream) waitForResponses() {
	deadline := time.After(drainTimeout)
	for s.pendingCount.Load() > 0 {
		select {
		case <-s.responseSignal:
		case <-deadline:
			return
		}
	}
}

// readLine truncates a line shortly after api.MaxRequestBytes, which is enough to detect that it is too long.
func (s *stdioStream) readLine() (line []byte, err error) {
	for {
		part, isPrefix, err := s.input.ReadLine()
		if len(line) <= api.MaxRequestBytes {
			line = append(line, part...)
		}
		if !isPrefix {
			return line, err
		}
	}
}

// filterLine returns line with a line feed if it is a valid message. Otherwise it writes a parse error and returns nil.
func (s *stdioStream) filterLine(line []byte) []byte {
	const parseError = `{"jsonrpc":"2.0","id":null,"error":{"code":%d,` +
		`"message":"expected one JSON-RPC message per line, of at most %d bytes"}}` + "\n"
	if len(line) == 0 {
		return nil
	}
	message, err := jsonrpc.DecodeMessage(line)
	if err != nil || len(line) > api.MaxRequestBytes || !json.Valid(line) {
		fmt.Fprintf(s.output, parseError, jsonrpc.CodeParseError, api.MaxRequestBytes)
		return nil
	}
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		s.pendingCount.Add(1)
	}
	return append(line, '\n')
}
