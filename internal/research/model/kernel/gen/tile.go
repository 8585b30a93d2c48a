package main

// A tile is the part of a matrix product c = a × b whose sums fit in the vector registers. Each step takes one
// lane from every row of a, and one row of b.

// panelRowBytes is the size of a row of 32 float32. A panel of weights starts with three such rows: scales, sums and
// biases. See kernel.PackWeights.
const panelRowBytes = 128

// bPointer, stride and stepCountRegister follow the registers 0 to 7, which point to the rows of a.
const bPointer, stride, stepCountRegister reg = 8, 9, 10

// getTileAccumulator returns the vector register that accumulates part i of row in a tile of t.
func getTileAccumulator(t *target, row, i int) vec { return vec(row*t.tileVectors + i) }

// getTileScratch returns the first vector register of t that is not an accumulator.
func getTileScratch(t *target) vec { return getTileAccumulator(t, t.tileRows, 0) }

func accumulateTile(m instructionEmitter, bOffset int, accumulate func(sum, a, b vec)) {
	const unroll = 4
	t := m.target()
	for sum := range getTileScratch(t) {
		m.loadConstant(sum, 0)
	}
	m.loadArgument(0, "a")
	m.loadArgument(stride, "aStride")
	for row := range reg(t.tileRows - 1) {
		m.addRegisters(row+1, row, stride)
	}
	m.loadArgument(bPointer, "b")
	m.loadArgument(stride, "bStride")
	m.loadArgument(stepCountRegister, "steps")
	a := getTileScratch(t)
	b := getTileScratch(t) + 1
	m.emitLoop(stepCountRegister, unroll, func() {
		for step := range unroll {
			for i := range t.tileVectors {
				m.load(b+vec(i), bPointer, bOffset+i*t.vectorBytes())
			}
			m.addRegisters(bPointer, bPointer, stride)
			for row := range t.tileRows {
				m.broadcast(a, reg(row), 4*step)
				for i := range t.tileVectors {
					accumulate(getTileAccumulator(t, row, i), a, b+vec(i))
				}
			}
		}
		for row := range reg(t.tileRows) {
			m.advancePointer(row, 4*unroll)
		}
	})
}

func storeTile(m instructionEmitter) {
	t := m.target()
	m.loadArgument(0, "c")
	m.loadArgument(stride, "cStride")
	for row := range t.tileRows {
		for i := range t.tileVectors {
			m.store(getTileAccumulator(t, row, i), 0, i*t.vectorBytes())
		}
		m.addRegisters(0, 0, stride)
	}
}

func emitProduct(m instructionEmitter) {
	accumulateTile(m, 0, func(sum, a, b vec) { m.emitBinary(multiplyAdd, sum, a, b) })
	storeTile(m)
}

// emitLinear emits to m an integer matrix product, which dequantizes each sum as sum × step × scale + zero × weight
// sum + bias.
func emitLinear(m instructionEmitter) {
	t := m.target()
	m.emitDotSetup()
	accumulateTile(m, 3*panelRowBytes, m.emitDot)
	const ranges reg = 0
	m.loadArgument(ranges, "ranges")
	m.loadArgument(bPointer, "b")
	scratch := getTileScratch(t)
	scale := scratch
	weights := scratch + 1
	bias := scratch + 2
	value := scratch + 3
	for i := range t.tileVectors {
		for n, v := range []vec{scale, weights, bias} {
			m.load(v, bPointer, n*panelRowBytes+i*t.vectorBytes())
		}
		for row := range t.tileRows {
			sum := getTileAccumulator(t, row, i)
			m.emitUnary(intToFloat, sum, sum)
			m.broadcast(value, ranges, 8*row)
			m.emitBinary(multiply, sum, sum, value)
			m.emitBinary(multiply, sum, sum, scale)
			m.broadcast(value, ranges, 8*row+4)
			m.emitBinary(multiplyAdd, sum, value, weights)
			m.emitBinary(add, sum, sum, bias)
		}
	}
	storeTile(m)
}
