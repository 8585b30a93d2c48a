package pdf

import (
	"bufio"
	"encoding/gob"
	"errors"
	"image"
	"io"
	"runtime"
	"sync"
	"syscall"

	"webagentd/fetch/convert/pdf/engine"
	"webagentd/fetch/convert/pdf/pdftext"
	"webagentd/fetch/convert/picture"
	"webagentd/internal/base/errcode"
	"webagentd/ipc/api"
)

// Command is the hidden subcommand that must call Serve, with the cache directory as its argument.
const Command = "pdf-child"

const (
	// maxCPUSeconds is the CPU limit of a child process.
	maxCPUSeconds = 180
	// ballastBytes is the size of an allocation that is never written, and so uses no physical memory. It counts as live
	// heap, so that the garbage collector scans the decoded WebAssembly module less often.
	ballastBytes = 32 << 20
)

type childRequest struct {
	FileSize    int // the number of bytes of the file, which follow the encoded request
	RenderPage  int // if not 0, the page to render instead of extracting text
	CompileOnly bool
	SendPrefix  bool // send the first pages of a long file in an earlier reply

	file       []byte                  // sent without gob, which would copy it several times
	fileReader *fileReader             // yields the bytes of file in the child
	onPrefix   func(*pdftext.Document) // receives that reply in the parent; gob does not send it
}

type childReply struct {
	Document *pdftext.Document
	Image    api.Image
	Error    *errcode.Error
	// IsPrefix is set if Document has only the first pages, and another reply follows.
	IsPrefix bool
	// IsReusable is set if the child can receive another request.
	IsReusable bool
}

// Serve runs a child process of a Reader: it reads requests from input, and writes a reply for each to output. It
// returns as soon as input closes, even during a request, and the process must then exit.
func Serve(input io.Reader, output io.Writer, cacheDir string) error {
	// This limit ends the process if a loop in PDFium blocks the Go scheduler after the parent has exited.
	_ = syscall.Setrlimit(syscall.RLIMIT_CPU, &syscall.Rlimit{Cur: maxCPUSeconds, Max: maxCPUSeconds})
	ballast := make([]byte, ballastBytes)
	defer runtime.KeepAlive(ballast)
	requests := make(chan childRequest)
	done := make(chan error, 2)
	go func() { done <- receiveRequests(input, requests) }()
	go func() {
		pdfRuntime, encoder := engine.NewRuntime(cacheDir), gob.NewEncoder(output)
		for request := range requests {
			sendPrefix := func(prefix *pdftext.Document) {
				if request.SendPrefix {
					_ = encoder.Encode(childReply{Document: prefix, IsPrefix: true}) // the final reply reports the error
				}
			}
			if err := encoder.Encode(request.execute(pdfRuntime, sendPrefix)); err != nil {
				done <- err
				return
			}
		}
	}()
	if err := <-done; !errors.Is(err, io.EOF) {
		return err
	}
	return nil
}

// receiveRequests sends each request in input to requests, until reading fails. After each, it waits until the receiver
// has read the request's file from input.
func receiveRequests(input io.Reader, requests chan<- childRequest) error {
	reader := bufio.NewReader(input) // gob reads no further than each message from a buffered reader
	for decoder := gob.NewDecoder(reader); ; {
		var request childRequest
		if err := decoder.Decode(&request); err != nil {
			return err
		}
		var fileRead sync.WaitGroup
		fileRead.Add(1)
		request.fileReader = &fileReader{io.LimitedReader{R: reader, N: int64(request.FileSize)}, sync.OnceFunc(fileRead.Done)}
		requests <- request
		fileRead.Wait()
	}
}

// fileReader reads the file of one request from the input of a child process.
type fileReader struct {
	io.LimitedReader
	onEnd func() // called after each Read that reaches the end of the file or fails
}

func (r *fileReader) Read(buffer []byte) (int, error) {
	count, err := r.LimitedReader.Read(buffer)
	if r.N == 0 || err != nil {
		r.onEnd()
	}
	return count, err
}

func (r childRequest) execute(pdfRuntime *engine.Runtime, onPrefix func(*pdftext.Document)) (reply childReply) {
	// The parent reads no reply until it has written the whole file, and the engine may fail before it reads that.
	discardFile := func() { _, _ = io.Copy(io.Discard, r.fileReader) } // receiveRequests reports the error
	defer discardFile()
	file := engine.File{Reader: r.fileReader, Size: r.FileSize}
	var err error
	switch {
	case r.CompileOnly:
		discardFile() // unblocks receiveRequests, which detects the end of the input during the compilation
		err = pdfRuntime.Compile()
	case r.RenderPage != 0:
		var rendered image.Image
		if rendered, err = pdftext.Render(pdfRuntime, file, r.RenderPage, picture.MaxSide); err == nil {
			reply.Image, err = picture.Encode(rendered, false)
		}
	default:
		reply.Document, err = pdftext.Read(pdfRuntime, file, onPrefix)
	}
	if err != nil {
		reply.Error = errcode.AsError(err)
	}
	reply.IsReusable = pdfRuntime.IsReusable() && err == nil
	return reply
}
