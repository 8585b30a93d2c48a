package engine

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"reflect"
	"strings"
	"unicode/utf16"

	wasm "github.com/tetratelabs/wazero/api"

	"webagentd/internal/base/errcode"
)

// scratchBytes is the size of instance.scratchAddress.
const scratchBytes = 1024

// instance is one WebAssembly instance of PDFium. It calls the exported C functions directly, because the wrappers of
// go-pdfium allocate in both heaps on each call, and a page needs thousands of calls.
type instance struct {
	memory linearMemory
	// findFunction is the method of go-pdfium's implementation that returns an exported function by name.
	findFunction  reflect.Value
	functionCache map[string]wasm.Function
	callStack     [12]uint64
	// scratchAddress is the address of a buffer for output parameters. Its content is valid until the next call.
	scratchAddress uint64
}

// trapError is the panic value of a call in which PDFium aborted, as it does if its memory or stack is exhausted.
type trapError struct{ error }

// runInstance opens file in a new instance of m, and returns the result of process.
func runInstance[T any](m *module, file File, process func(Document) (T, error)) (value T, err error) {
	wrapper, err := m.pool.GetInstanceWithContext(context.Background())
	if err != nil {
		return value, newStartError(err)
	}
	defer func() { _ = wrapper.Kill() }() // frees m.memory
	in := &instance{
		memory:        m.memory,
		findFunction:  reflect.ValueOf(wrapper.GetImplementation()).MethodByName("Fn"),
		functionCache: map[string]wasm.Function{},
	}
	trap := catchTrap(func() {
		in.scratchAddress = in.allocateBytes(scratchBytes)
		var document Document
		if document, err = in.openDocument(file); err == nil {
			value, err = process(document)
		}
	})
	if trap != nil {
		return value, errcode.Errorf(errcode.TooLarge, "the PDF is too complex to read in %d MB of memory", maxMemoryMB)
	}
	return value, err
}

// catchTrap calls process, and returns the trapError with which it panicked, or nil.
func catchTrap(process func()) (err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case trapError:
			err = recovered
		default:
			panic(recovered)
		}
	}()
	process()
	return nil
}

// getFunction returns the C function name.
func (in *instance) getFunction(name string) wasm.Function {
	function := in.functionCache[name]
	if function == nil {
		function = in.findFunction.Call([]reflect.Value{reflect.ValueOf(name)})[0].Interface().(wasm.Function)
		in.functionCache[name] = function
	}
	return function
}

// callFunction calls function with arguments, and returns the bits of its result. It panics with a trapError.
func (in *instance) callFunction(function wasm.Function, arguments ...uint64) uint64 {
	copy(in.callStack[:], arguments)
	if err := function.CallWithStack(context.Background(), in.callStack[:]); err != nil {
		panic(trapError{err})
	}
	return in.callStack[0]
}

// callByName is callFunction for the C function name.
func (in *instance) callByName(name string, arguments ...uint64) uint64 {
	return in.callFunction(in.getFunction(name), arguments...)
}

// callUint is callByName for a function name that returns a pointer, an unsigned integer or nothing.
func (in *instance) callUint(name string, arguments ...uint64) uint64 {
	return uint64(uint32(in.callByName(name, arguments...)))
}

func (in *instance) callInt(name string, arguments ...uint64) int {
	return int(int32(in.callByName(name, arguments...)))
}

func (in *instance) callBool(name string, arguments ...uint64) bool {
	return in.callUint(name, arguments...) != 0
}

// allocateBytes returns the address of size uninitialized bytes in PDFium's heap.
func (in *instance) allocateBytes(size int) uint64 {
	address := in.callUint("malloc", uint64(size))
	if address == 0 {
		panic(trapError{errors.New("malloc failed")})
	}
	return address
}

// writeString returns the address of a null-terminated copy of text, which the caller must free.
func (in *instance) writeString(text string) uint64 {
	address := in.allocateBytes(len(text) + 1)
	copy(in.memory[address:], text+"\x00")
	return address
}

func (in *instance) free(address uint64) { in.callUint("free", address) }

// getOutputAddress returns the address of the 32-bit value at index in the scratch buffer.
func (in *instance) getOutputAddress(index int) uint64 { return in.scratchAddress + 4*uint64(index) }

// readOutput returns the 32-bit value at index in the scratch buffer.
func (in *instance) readOutput(index int) uint32 {
	return binary.LittleEndian.Uint32(in.memory[in.getOutputAddress(index):])
}

func (in *instance) readFloatOutput(index int) float32 {
	return math.Float32frombits(in.readOutput(index))
}

// readRectOutput returns the FS_RECTF in the scratch buffer.
func (in *instance) readRectOutput() Rect {
	return Rect{
		Left:   in.readFloatOutput(0),
		Top:    in.readFloatOutput(1),
		Right:  in.readFloatOutput(2),
		Bottom: in.readFloatOutput(3),
	}
}

// readMatrixOutput returns the FS_MATRIX in the scratch buffer.
func (in *instance) readMatrixOutput() Matrix {
	readFloat := in.readFloatOutput
	return Matrix{A: readFloat(0), B: readFloat(1), C: readFloat(2), D: readFloat(3), E: readFloat(4), F: readFloat(5)}
}

// readBuffer returns the bytes that fillBuffer writes to a buffer with address and size. fillBuffer returns the
// required size.
func (in *instance) readBuffer(fillBuffer func(address, size uint64) uint64) string {
	size := fillBuffer(in.scratchAddress, scratchBytes)
	if size <= scratchBytes {
		return string(in.memory[in.scratchAddress:][:size])
	}
	address := in.allocateBytes(int(size))
	defer in.free(address)
	fillBuffer(address, size)
	return string(in.memory[address:][:size])
}

// callForBytes returns the output of the function name, whose last parameters after arguments are a buffer and its size.
func (in *instance) callForBytes(name string, arguments ...uint64) string {
	return in.readBuffer(func(address, size uint64) uint64 { return in.callUint(name, append(arguments, address, size)...) })
}

// callForText is callForBytes for a function name whose output is null-terminated UTF-16LE.
func (in *instance) callForText(name string, arguments ...uint64) string {
	encoded := in.callForBytes(name, arguments...)
	units := make([]uint16, len(encoded)/2)
	for i := range units {
		units[i] = uint16(encoded[2*i]) | uint16(encoded[2*i+1])<<8
	}
	return strings.TrimSuffix(string(utf16.Decode(units)), "\x00")
}

// handle is a pointer to a PDFium object in an instance.
type handle struct {
	*instance
	pointer uint64
}

// callForHandle returns the result of the function name with arguments, and whether it is not null.
func (in *instance) callForHandle(name string, arguments ...uint64) (handle, bool) {
	pointer := in.callUint(name, arguments...)
	return handle{in, pointer}, pointer != 0
}

// Rect is a rectangle in PDF coordinates.
type Rect struct{ Left, Right, Top, Bottom float32 }

// Matrix is an affine transformation.
type Matrix struct{ A, B, C, D, E, F float32 }

// Color is an RGBA color with channels from 0 to 255.
type Color struct{ R, G, B, A uint32 }
