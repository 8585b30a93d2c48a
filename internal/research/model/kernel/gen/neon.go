package main

import "math"

// neon is Arm's NEON with the dot product extension. R12 is reserved as a scratch register.
type neon struct{ t target }

func newNEON() *neon {
	return &neon{target{name: "NEON", laneCount: 4, tileRows: 4, tileVectors: 4, lowestActivation: -128}}
}

// An instruction is an encoding that Go's assembler does not support, with its register fields set to zero.
type instruction struct {
	name string
	bits uint32
}

var (
	neonOperations = map[operation]instruction{
		add: {"FADD", 0x4e20d400}, subtract: {"FSUB", 0x4ea0d400}, multiply: {"FMUL", 0x6e20dc00},
		divide: {"FDIV", 0x6e20fc00}, minimum: {"FMIN", 0x4ea0f400}, maximum: {"FMAX", 0x4e20f400},
		addInts: {"ADD", 0x4ea08400}, multiplyAdd: {"FMLA", 0x4e20cc00},
		squareRoot: {"FSQRT", 0x6ea1f800}, roundToInt: {"FCVTNS", 0x4e21a800}, intToFloat: {"SCVTF", 0x4e21d800},
	}
	neonDot          = instruction{"SDOT", 0x4e809400}
	neonNarrowWords  = instruction{"XTN.H4", 0x0e612800}
	neonNarrowHalves = instruction{"XTN.B8", 0x0e212800}
)

func (m *neon) target() *target { return &m.t }
func (m *neon) emitReturn()     { m.t.emit("RET") }

func (m *neon) encodeUnary(i instruction, dst, a vec) {
	m.t.emit("WORD $0x%08x // %s V%d, V%d", i.bits|uint32(a<<5|dst), i.name, a, dst)
}

func (m *neon) encodeBinary(i instruction, dst, a, b vec) {
	m.t.emit("WORD $0x%08x // %s V%d, V%d, V%d", i.bits|uint32(b<<16|a<<5|dst), i.name, b, a, dst)
}

func (m *neon) loadArgument(dst reg, name string) {
	m.t.emit("MOVD %s, R%d", m.t.formatParameter(name), dst)
}
func (m *neon) addRegisters(dst, a, b reg)      { m.t.emit("ADD R%d, R%d, R%d", b, a, dst) }
func (m *neon) advancePointer(r reg, bytes int) { m.t.emit("ADD $%d, R%d", bytes, r) }

func (m *neon) emitLoop(count reg, step int, body func()) {
	label := m.t.emitLabel()
	body()
	m.t.emit("SUBS $%d, R%d", step, count)
	m.t.emit("BGT %s", label)
}

func (m *neon) load(dst vec, from reg, offset int) { m.t.emit("FMOVQ %d(R%d), F%d", offset, from, dst) }
func (m *neon) store(v vec, to reg, offset int)    { m.t.emit("FMOVQ F%d, %d(R%d)", v, offset, to) }

func (m *neon) storeFirstLane(v vec, to reg, offset int) {
	m.t.emit("FMOVS F%d, %d(R%d)", v, offset, to)
}

func (m *neon) broadcast(dst vec, from reg, offset int) {
	if offset != 0 {
		m.t.emit("ADD $%d, R%d, R12", offset, from)
		from = 12
	}
	m.t.emit("VLD1R (R%d), [V%d.S4]", from, dst)
}

func (m *neon) loadConstant(dst vec, value float32) {
	m.t.emit("MOVD $%#x, R12", math.Float32bits(value))
	m.t.emit("VDUP R12, V%d.S4", dst)
}

func (m *neon) move(dst, a vec)                        { m.t.emit("VMOV V%d.B16, V%d.B16", a, dst) }
func (m *neon) emitBinary(op operation, dst, a, b vec) { m.encodeBinary(neonOperations[op], dst, a, b) }
func (m *neon) emitUnary(op operation, dst, a vec)     { m.encodeUnary(neonOperations[op], dst, a) }
func (m *neon) shiftLeft(dst, a vec, bits int)         { m.t.emit("VSHL $%d, V%d.S4, V%d.S4", bits, a, dst) }

func (m *neon) shuffleLanes(dst, a vec, distance int) {
	m.t.emit("VEXT $%d, V%d.B16, V%[2]d.B16, V%d.B16", 4*distance, a, dst)
}

func (m *neon) storeBytes(v vec, to reg) {
	m.encodeUnary(neonNarrowWords, v, v)
	m.encodeUnary(neonNarrowHalves, v, v)
	m.storeFirstLane(v, to, 0)
}

func (m *neon) emitDotSetup() {}
func (m *neon) emitDot(dst, activations, weights vec) {
	m.encodeBinary(neonDot, dst, activations, weights)
}
