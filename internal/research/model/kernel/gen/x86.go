package main

import (
	"fmt"
	"math"
)

// x86 is AVX2 or AVX-512. AX is reserved as a scratch register, and with AVX2 also Y14 and Y15.
type x86 struct {
	t       target
	hasVNNI bool // the instruction set includes VPDPBUSD
}

const x86Scratch, x86Ones vec = 14, 15

func newAVX2(name string, vnni bool) *x86 {
	return &x86{target{name: name, laneCount: 8, tileRows: 4, tileVectors: 2}, vnni}
}

func newAVX512() *x86 {
	return &x86{target{name: "AVX512", laneCount: 16, tileRows: 8, tileVectors: 2}, true}
}

var x86Operations = map[operation]string{
	add: "VADDPS", subtract: "VSUBPS", multiply: "VMULPS", divide: "VDIVPS", minimum: "VMINPS", maximum: "VMAXPS",
	addInts: "VPADDD", multiplyAdd: "VFMADD231PS", squareRoot: "VSQRTPS", roundToInt: "VCVTPS2DQ", intToFloat: "VCVTDQ2PS",
}

func (m *x86) target() *target { return &m.t }
func (m *x86) isAVX512() bool  { return m.t.laneCount == 16 }

func (m *x86) registerName(r reg) string {
	return []string{"BX", "CX", "DX", "SI", "DI", "R8", "R9", "R10", "R11", "R12", "R13", "R15"}[r]
}

func (m *x86) vectorName(v vec) string {
	if m.isAVX512() {
		return fmt.Sprintf("Z%d", v)
	}
	return fmt.Sprintf("Y%d", v)
}

func (m *x86) emitReturn() {
	m.t.emit("VZEROUPPER")
	m.t.emit("RET")
}

func (m *x86) loadArgument(dst reg, name string) {
	m.t.emit("MOVQ %s, %s", m.t.formatParameter(name), m.registerName(dst))
}
func (m *x86) addRegisters(dst, a, b reg) {
	m.t.emit("LEAQ (%s)(%s*1), %s", m.registerName(a), m.registerName(b), m.registerName(dst))
}
func (m *x86) advancePointer(r reg, bytes int) { m.t.emit("ADDQ $%d, %s", bytes, m.registerName(r)) }

func (m *x86) emitLoop(count reg, step int, body func()) {
	label := m.t.emitLabel()
	body()
	m.t.emit("SUBQ $%d, %s", step, m.registerName(count))
	m.t.emit("JGT %s", label)
}

func (m *x86) load(dst vec, from reg, offset int) {
	m.t.emit("VMOVUPS %d(%s), %s", offset, m.registerName(from), m.vectorName(dst))
}

func (m *x86) store(v vec, to reg, offset int) {
	m.t.emit("VMOVUPS %s, %d(%s)", m.vectorName(v), offset, m.registerName(to))
}

func (m *x86) storeFirstLane(v vec, to reg, offset int) {
	m.t.emit("VMOVSS X%d, %d(%s)", v, offset, m.registerName(to))
}

func (m *x86) broadcast(dst vec, from reg, offset int) {
	m.t.emit("VBROADCASTSS %d(%s), %s", offset, m.registerName(from), m.vectorName(dst))
}

func (m *x86) loadConstant(dst vec, value float32) { m.broadcastBits(dst, math.Float32bits(value)) }

func (m *x86) broadcastBits(dst vec, bits uint32) {
	if bits == 0 {
		m.t.emit("VXORPS %s, %[1]s, %[1]s", m.vectorName(dst))
		return
	}
	m.t.emit("MOVL $%#x, AX", bits)
	m.t.emit("VMOVD AX, X%d", dst)
	m.t.emit("VPBROADCASTD X%d, %s", dst, m.vectorName(dst))
}

func (m *x86) move(dst, a vec) { m.t.emit("VMOVAPS %s, %s", m.vectorName(a), m.vectorName(dst)) }

func (m *x86) emitBinary(op operation, dst, a, b vec) {
	m.t.emit("%s %s, %s, %s", x86Operations[op], m.vectorName(b), m.vectorName(a), m.vectorName(dst))
}

func (m *x86) emitUnary(op operation, dst, a vec) {
	m.t.emit("%s %s, %s", x86Operations[op], m.vectorName(a), m.vectorName(dst))
}

func (m *x86) shiftLeft(dst, a vec, bits int) {
	m.t.emit("VPSLLD $%d, %s, %s", bits, m.vectorName(a), m.vectorName(dst))
}

func (m *x86) shuffleLanes(dst, a vec, distance int) {
	order := map[int]int{1: 0xb1, 2: 0x4e, 4: 0xb1, 8: 0x4e}[distance] // the shuffle immediate that swaps adjacent lanes or adjacent pairs
	switch {
	case distance < 4:
		m.t.emit("VPERMILPS $%#x, %s, %s", order, m.vectorName(a), m.vectorName(dst))
	case m.isAVX512():
		m.t.emit("VSHUFF32X4 $%#x, %s, %[2]s, %s", order, m.vectorName(a), m.vectorName(dst))
	default:
		m.t.emit("VPERM2F128 $1, %s, %[1]s, %s", m.vectorName(a), m.vectorName(dst))
	}
}

func (m *x86) storeBytes(v vec, to reg) {
	if m.isAVX512() {
		m.t.emit("VPMOVUSDB %s, (%s)", m.vectorName(v), m.registerName(to))
		return
	}
	m.t.emit("VEXTRACTI128 $1, Y%d, X%d", v, x86Scratch)
	m.t.emit("VPACKSSDW X%d, X%d, X%[2]d", x86Scratch, v)
	m.t.emit("VPACKUSWB X%d, X%[1]d, X%[1]d", v)
	m.t.emit("VMOVQ X%d, (%s)", v, m.registerName(to))
}

func (m *x86) emitDotSetup() {
	if !m.hasVNNI {
		m.broadcastBits(x86Ones, 0x00010001)
	}
}

func (m *x86) emitDot(dst, activations, weights vec) {
	operands := fmt.Sprintf("%s, %s", m.vectorName(weights), m.vectorName(activations))
	switch {
	case m.isAVX512():
		m.t.emit("VPDPBUSD %s, %s", operands, m.vectorName(dst))
	case m.hasVNNI: // Go's assembler supports only the AVX-512 encoding; this is VEX.256.66.0F38.W0 50 /r
		m.t.emit("BYTE $0xc4; BYTE $%#x; BYTE $%#x; BYTE $0x50; BYTE $%#x // VPDPBUSD %s, %s",
			^dst&8<<4|0x40|^weights&8<<2|0x02, ^activations&15<<3|0x05, 0xc0|dst&7<<3|weights&7, operands, m.vectorName(dst))
	default:
		m.t.emit("VPMADDUBSW %s, %s", operands, m.vectorName(x86Scratch))
		m.t.emit("VPMADDWD %s, %s, %[2]s", m.vectorName(x86Ones), m.vectorName(x86Scratch))
		m.emitBinary(addInts, dst, dst, x86Scratch)
	}
}
