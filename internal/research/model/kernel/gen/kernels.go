package main

import "math"

// kernels lists each kernel's name, Go signature and generator. Package kernel documents their behavior. Strides are in
// bytes.
var kernels = []struct {
	name, signature string
	write           func(instructionEmitter)
}{
	{"linear", "c *float32, cStride int, a *byte, aStride int, b *byte, bStride int, steps int, ranges *byteRange", emitLinear},
	{"product", "c *float32, cStride int, a *float32, aStride int, b *float32, bStride int, steps int", emitProduct},
	{"quantize", "dst *byte, x *float32, n int, ranges *byteRange", emitQuantize},
	{"softmax", "x *float32, n int, scale *float32", emitSoftmax},
	{"gelu", "x *float32, n int", emitGELU},
	{"addNorm", "x *float32, y *float32, n int, gain *float32, bias *float32, constants *normConstants", emitAddNorm},
}

// An array is a pointer argument whose elements have laneSize bytes.
type arrayArgument struct {
	name     string
	laneSize int
}

// emitVectorLoop emits a loop that runs body on each vector of the first n values. The arrays are in registers 0, 1 and
// so on.
func emitVectorLoop(m instructionEmitter, body func(), arrays ...arrayArgument) {
	count := reg(len(arrays))
	for r, a := range arrays {
		m.loadArgument(reg(r), a.name)
	}
	m.loadArgument(count, "n")
	m.emitLoop(count, m.target().laneCount, func() {
		body()
		for r, a := range arrays {
			m.advancePointer(reg(r), a.laneSize*m.target().laneCount)
		}
	})
}

func newFloatArray(name string) arrayArgument { return arrayArgument{name, 4} }

// emitReduction reduces all lanes of v with op, and broadcasts the result to every lane of v.
func emitReduction(m instructionEmitter, op operation, v, scratch vec) {
	for distance := m.target().laneCount / 2; distance > 0; distance /= 2 {
		m.shuffleLanes(scratch, v, distance)
		m.emitBinary(op, v, v, scratch)
	}
}

// emitExp2 emits the constant loads for 2^x to m, and returns an emitter of x = 2^x and a vector of ones. It uses
// vectors 4 to 13.
func emitExp2(m instructionEmitter) (emitPower func(x vec), onesVector vec) {
	// limit clamps the exponent to avoid subnormal and infinite results. degree is that of the Taylor polynomial.
	const limit, degree = 60, 4
	const low, high, integerPart, even, odd, coefficients vec = 4, 5, 6, 7, 8, 9
	m.loadConstant(low, -limit)
	m.loadConstant(high, limit)
	for i, c := 0, 1.0; i <= degree; i, c = i+1, c*math.Ln2/float64(i+1) { // c is the Taylor coefficient of degree i
		m.loadConstant(coefficients+vec(i), float32(c))
	}
	return func(x vec) {
		m.emitBinary(maximum, x, x, low)
		m.emitBinary(minimum, x, x, high)
		m.emitUnary(roundToInt, integerPart, x)
		m.emitUnary(intToFloat, even, integerPart)
		m.emitBinary(subtract, x, x, even)
		sum := coefficients + degree
		for i := vec(degree - 1); i >= 0; i-- {
			next := []vec{even, odd}[i%2]
			m.move(next, coefficients+i)
			m.emitBinary(multiplyAdd, next, sum, x)
			sum = next
		}
		m.shiftLeft(integerPart, integerPart, 23) // shift into the float32 exponent field
		m.emitBinary(addInts, x, sum, integerPart)
	}, coefficients
}

func emitSoftmax(m instructionEmitter) {
	const x, rowMaximum, total, factor vec = 0, 1, 2, 3
	m.loadConstant(rowMaximum, -math.MaxFloat32)
	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(maximum, rowMaximum, rowMaximum, x)
	}, newFloatArray("x"))
	emitReduction(m, maximum, rowMaximum, x)

	emitPower, onesVector := emitExp2(m)
	m.loadConstant(total, 0)
	m.loadArgument(0, "scale")
	m.broadcast(x, 0, 0)
	m.loadConstant(factor, math.Log2E)
	m.emitBinary(multiply, factor, factor, x)
	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(subtract, x, x, rowMaximum)
		m.emitBinary(multiply, x, x, factor)
		emitPower(x)
		m.emitBinary(add, total, total, x)
		m.store(x, 0, 0)
	}, newFloatArray("x"))
	emitReduction(m, add, total, x)

	m.emitBinary(divide, factor, onesVector, total)
	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(multiply, x, x, factor)
		m.store(x, 0, 0)
	}, newFloatArray("x"))
}

// emitGELU emits x / (1 + e^-(ax + bx³)) to m, which approximates GELU within 0.0005.
func emitGELU(m instructionEmitter) {
	const x, t, a, b vec = 0, 1, 2, 3
	factor := -2 * math.Sqrt(2/math.Pi) * math.Log2E
	m.loadConstant(a, float32(factor))
	m.loadConstant(b, float32(factor*0.044715))
	emitPower, onesVector := emitExp2(m)
	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(multiply, t, x, x)
		m.emitBinary(multiply, t, t, b)
		m.emitBinary(add, t, t, a)
		m.emitBinary(multiply, t, t, x)
		emitPower(t)
		m.emitBinary(add, t, t, onesVector)
		m.emitBinary(divide, x, x, t)
		m.store(x, 0, 0)
	}, newFloatArray("x"))
}

func emitQuantize(m instructionEmitter) {
	const x, low, high, step, inverse vec = 0, 1, 2, 3, 4
	m.loadConstant(low, math.MaxFloat32)
	m.loadConstant(high, -math.MaxFloat32)
	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(minimum, low, low, x)
		m.emitBinary(maximum, high, high, x)
	}, newFloatArray("x"))
	emitReduction(m, minimum, low, x)
	emitReduction(m, maximum, high, x)

	m.emitBinary(subtract, step, high, low)
	m.loadConstant(x, 1.0/255)
	m.emitBinary(multiply, step, step, x)
	m.loadConstant(x, 1e-12) // the minimum range, which avoids division by zero for a constant row
	m.emitBinary(maximum, step, step, x)
	m.loadConstant(inverse, 1)
	m.emitBinary(divide, inverse, inverse, step)

	const lowest, zero = high, vec(5)
	m.loadConstant(lowest, m.target().lowestActivation)
	m.emitBinary(multiply, zero, lowest, step)
	m.emitBinary(subtract, zero, low, zero)
	m.loadArgument(0, "ranges")
	m.storeFirstLane(step, 0, 0)
	m.storeFirstLane(zero, 0, 4)

	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(subtract, x, x, low)
		m.emitBinary(multiply, x, x, inverse)
		m.emitBinary(add, x, x, lowest)
		m.emitUnary(roundToInt, x, x)
		m.storeBytes(x, 1)
	}, newFloatArray("x"), arrayArgument{"dst", 1})
}

func emitAddNorm(m instructionEmitter) {
	const x, y, mean, variance, inverseLength, factor, result vec = 0, 1, 2, 3, 4, 5, 6
	const constants reg = 5
	m.loadArgument(constants, "constants")
	m.broadcast(inverseLength, constants, 0)
	m.loadConstant(mean, 0)
	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.load(y, 1, 0)
		m.emitBinary(add, x, x, y)
		m.emitBinary(add, mean, mean, x)
		m.store(x, 0, 0)
	}, newFloatArray("x"), newFloatArray("y"))
	emitReduction(m, add, mean, x)
	m.emitBinary(multiply, mean, mean, inverseLength)

	m.loadConstant(variance, 0)
	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(subtract, x, x, mean)
		m.emitBinary(multiplyAdd, variance, x, x)
	}, newFloatArray("x"))
	emitReduction(m, add, variance, x)
	m.broadcast(y, constants, 4)
	m.emitBinary(multiplyAdd, y, variance, inverseLength)
	m.emitUnary(squareRoot, y, y)
	m.loadConstant(factor, 1)
	m.emitBinary(divide, factor, factor, y)

	emitVectorLoop(m, func() {
		m.load(x, 0, 0)
		m.emitBinary(subtract, x, x, mean)
		m.emitBinary(multiply, x, x, factor)
		m.load(y, 1, 0)
		m.load(result, 2, 0)
		m.emitBinary(multiplyAdd, result, x, y)
		m.store(result, 0, 0)
	}, newFloatArray("x"), newFloatArray("gain"), newFloatArray("bias"))
}
