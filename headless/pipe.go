package headless

import (
	"bufio"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"sync"
	"time"
)

var errPipeClosed = errors.New("the browser's pipe is closed")

// devToolsPipe transports the DevTools protocol as NUL-terminated JSON messages. It implements cdp.WebSocketable.
type devToolsPipe struct {
	sendMu              sync.Mutex
	writeFile, readFile *os.File
	reader              *bufio.Reader
}

// startWithPipe starts command with a pipe that it reads on file descriptor 3 and writes on file descriptor 4.
func startWithPipe(command *exec.Cmd) (*devToolsPipe, error) {
	childIn, out, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	in, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, out.Close())
	}
	defer childOut.Close()
	p := &devToolsPipe{writeFile: out, readFile: in, reader: bufio.NewReaderSize(in, 64<<10)}
	command.ExtraFiles = []*os.File{childIn, childOut}
	if err := command.Start(); err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *devToolsPipe) Send(message []byte) error {
	p.sendMu.Lock()
	defer p.sendMu.Unlock()
	_ = p.writeFile.SetWriteDeadline(time.Now().Add(commandTimeout))
	if _, err := p.writeFile.Write(append(message, 0)); err != nil {
		p.close()
		return errPipeClosed
	}
	return nil
}

// Read returns the next message, or errPipeClosed if it is not a JSON object, which would cause a panic in one of rod's
// goroutines.
func (p *devToolsPipe) Read() ([]byte, error) {
	message, err := p.reader.ReadBytes(0)
	if err != nil || message[0] != '{' || !json.Valid(message[:len(message)-1]) {
		return nil, errPipeClosed
	}
	return message[:len(message)-1], nil
}

func (p *devToolsPipe) close() {
	p.writeFile.Close()
	p.readFile.Close()
}
