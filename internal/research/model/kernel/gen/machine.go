package main

import (
	"bytes"
	"fmt"
	"slices"
)

type (
	reg int // a general register, 0 to 11
	vec int // a vector register of 32-bit lanes, 0 to 13; a tile may use more where the machine has them
)

type operation int

// The binary operations, followed by the unary ones. Lanes are float32 unless the name contains Int.
const (
	add operation = iota
	subtract
	multiply
	divide
	minimum
	maximum
	addInts
	multiplyAdd // dst += a * b

	squareRoot
	roundToInt
	intToFloat
)

// An instructionEmitter emits the instructions of one instruction set. Destination operands are first, and offsets are
// in bytes.
type instructionEmitter interface {
	target() *target
	emitReturn()

	loadArgument(dst reg, name string)
	addRegisters(dst, a, b reg)
	advancePointer(r reg, bytes int)
	// emitLoop emits a do-while loop that runs body and subtracts step from count while count is positive.
	emitLoop(count reg, step int, body func())

	load(dst vec, from reg, offset int)
	store(v vec, to reg, offset int)
	storeFirstLane(v vec, to reg, offset int) // stores only lane 0 of v
	broadcast(dst vec, from reg, offset int)
	loadConstant(dst vec, value float32)
	move(dst, a vec)
	emitBinary(op operation, dst, a, b vec)
	emitUnary(op operation, dst, a vec)
	shiftLeft(dst, a vec, bits int)
	// shuffleLanes sets dst to a with the lanes permuted by distance, a power of two. It is one step of a butterfly
	// reduction.
	shuffleLanes(dst, a vec, distance int)
	// storeBytes stores the low byte of each lane, and clobbers v.
	storeBytes(v vec, to reg)
	// emitDotSetup emits the setup that must precede a kernel's first dot.
	emitDotSetup()
	// emitDot adds to each int32 lane of dst the products of that lane's four bytes in activations and in weights.
	emitDot(dst, activations, weights vec)
}

// target contains the parameters and the output buffer of an instructionEmitter.
type target struct {
	name                  string
	laneCount             int
	tileRows, tileVectors int     // the size of a tile, in rows and in vectors per row
	lowestActivation      float32 // 0 where dot takes activations as unsigned, else -128

	text       bytes.Buffer
	parameters []string // the parameter names of the current kernel; each occupies eight bytes
	labelCount int
}

func (t *target) vectorBytes() int { return 4 * t.laneCount }

func (t *target) emit(format string, args ...any) {
	fmt.Fprintf(&t.text, "\t"+format+"\n", args...)
}

func (t *target) formatParameter(name string) string {
	return fmt.Sprintf("%s+%d(FP)", name, 8*slices.Index(t.parameters, name))
}

func (t *target) emitLabel() string {
	t.labelCount++
	name := fmt.Sprintf("loop%d", t.labelCount)
	fmt.Fprintf(&t.text, "\n%s:\n", name)
	return name
}
