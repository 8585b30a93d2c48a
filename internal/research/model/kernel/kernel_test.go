package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// forEachKernelSet runs test with each kernel set that the CPU supports, and the same random seed.
func forEachKernelSet(t *testing.T, test func(t *testing.T, s *Set, random *rand.Rand)) {
	if len(ListSupportedSets()) == 0 {
		t.Skip("this processor has no kernels")
	}
	for _, s := range ListSupportedSets() {
		t.Run(s.Name, func(t *testing.T) { test(t, s, rand.New(rand.NewPCG(1, 2))) })
	}
}

func newRandomMatrix(random *rand.Rand, rows, columns int, standardDeviation float64) (m Matrix) {
	m.Reshape(rows, columns)
	for i := range m.values {
		m.values[i] = float32(random.NormFloat64() * standardDeviation)
	}
	return m
}

func assertNear(t *testing.T, actual float32, expected, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(actual)-expected) <= tolerance) {
		t.Fatalf("got %v, expected %v within %v", actual, expected, tolerance)
	}
}

func TestMultiplyWritesOnlyOutputView(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for range 10 {
			rows := 8 + 8*random.IntN(3)
			inner := 8 + 8*random.IntN(5)
			columns := 32 + 32*random.IntN(3)
			a := newRandomMatrix(random, rows+1, inner+5, 1).Slice(1, rows, 3, inner)
			b := newRandomMatrix(random, inner+2, columns+7, 1).Slice(2, inner, 1, columns)
			parentMatrix := newRandomMatrix(random, rows+2, columns+2, 0)
			s.MultiplyMatrices(parentMatrix.Slice(1, rows, 1, columns), a, b)
			for i := range parentMatrix.Rows {
				for j, actual := range parentMatrix.Row(i) {
					expected := 0.0
					for k := 0; k < inner && i > 0 && i <= rows && j > 0 && j <= columns; k++ {
						expected += float64(a.Row(i - 1)[k] * b.Row(k)[j-1])
					}
					assertNear(t, actual, expected, 1e-4)
				}
			}
		}
	})
}

// Integers that span both quantization ranges are quantized losslessly, so the result is exact. The first rows contain
// the largest products, which would overflow AVX2's int16 with larger weights.
func TestLinearIsExactOnIntegers(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		const rows, inputs, outputs = 16, 96, 64
		x := newRandomMatrix(random, rows, inputs, 0)
		w := newRandomMatrix(random, outputs, inputs, 0)
		bias := newRandomMatrix(random, 1, outputs, 9)
		for i := range x.values {
			x.values[i] = float32(random.IntN(256) - 55)
		}
		for i := range w.values {
			w.values[i] = float32(random.IntN(2*maxWeight+1) - maxWeight)
		}
		for k := range inputs {
			x.Row(0)[k], w.Row(0)[k], w.Row(1)[k] = 200, maxWeight, -maxWeight
		}
		for i := range rows {
			x.Row(i)[i], x.Row(i)[inputs-1-i] = -55, 200
		}
		for j := range outputs {
			w.Row(j)[j] = -maxWeight
		}
		var q QuantizedMatrix
		c := newRandomMatrix(random, rows, outputs, 1)
		s.Quantize(&q, x)
		s.ApplyLinear(c, &q, Weights{inputs, outputs, PackWeights(w.values, bias.values)})
		for i := range rows {
			for j, actual := range c.Row(i) {
				expected := float64(bias.values[j])
				for k := range inputs {
					expected += float64(x.Row(i)[k] * w.Row(j)[k])
				}
				assertNear(t, actual, expected, 0.5)
			}
		}
	})
}

func TestLinearOfEqualValues(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		x, c := newRandomMatrix(random, 8, 32, 0), newRandomMatrix(random, 8, 32, 0)
		copy(x.Row(1), slices.Repeat([]float32{3}, 32))
		var q QuantizedMatrix
		s.Quantize(&q, x)
		s.ApplyLinear(c, &q, Weights{32, 32, PackWeights(slices.Repeat([]float32{0.5}, 32*32), slices.Repeat([]float32{1}, 32))})
		assertNear(t, c.Row(0)[5], 1, 1e-4)
		assertNear(t, c.Row(1)[5], 49, 1e-4)
	})
}

func TestSoftmaxMatchesReference(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for _, standardDeviation := range []float64{0, 1, 5, 1000} {
			m := newRandomMatrix(random, 1, 96, standardDeviation)
			row := m.values[:90]
			before := slices.Clone(row)
			maximum := slices.Max(row)
			total := 0.0
			for _, x := range before {
				total += math.Exp(float64(x-maximum) / 2)
			}
			s.ApplySoftmax(m, len(row), 0.5)
			assertNear(t, slices.Max(m.values[len(row):]), 0, 1e-15)
			for i, x := range before {
				assertNear(t, row[i], math.Exp(float64(x-maximum)/2)/total, 5e-5)
			}
		}
	})
}

func TestGELUMatchesReference(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		for _, standardDeviation := range []float64{0, 2, 1000} {
			row := newRandomMatrix(random, 1, 1024, standardDeviation).values
			before := slices.Clone(row)
			s.ApplyGELU(row)
			for i, x := range before {
				assertNear(t, row[i], float64(x)*(1+math.Erf(float64(x)/math.Sqrt2))/2, 6e-4)
			}
		}
	})
}

func TestAddAndNormalizeMatchesReference(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		const n, epsilon = 96, 0.5
		m := newRandomMatrix(random, 4, n, 2)
		x := slices.Clone(m.Row(0))
		y := m.Row(1)
		gain := m.Row(2)
		bias := m.Row(3)
		var mean, meanSquare float64
		for i := range x {
			sum := float64(x[i] + y[i])
			mean = mean + sum/n
			meanSquare = meanSquare + sum*sum/n
		}
		s.AddAndNormalize(x, y, NewLayerNorm(gain, bias, epsilon))
		for i, actual := range x {
			normal := (float64(m.Row(0)[i]+y[i]) - mean) / math.Sqrt(meanSquare-mean*mean+epsilon)
			assertNear(t, actual, normal*float64(gain[i])+float64(bias[i]), 1e-4)
		}
	})
}

func TestInvalidDimensionsPanic(t *testing.T) {
	forEachKernelSet(t, func(t *testing.T, s *Set, random *rand.Rand) {
		m := newRandomMatrix(random, 32, 32, 1)
		var q QuantizedMatrix
		s.Quantize(&q, m)
		for name, call := range map[string]func(){
			"a ragged row":    func() { s.ApplyGELU(m.values[:33]) },
			"an empty row":    func() { s.ApplyGELU(nil) },
			"ragged rows":     func() { s.MultiplyMatrices(m.Slice(0, 5, 0, 32), m.Slice(0, 5, 0, 32), m) },
			"short weights":   func() { s.ApplyLinear(m, &q, Weights{32, 32, make([]byte, 100)}) },
			"a short norm":    func() { s.AddAndNormalize(m.values[:64], m.values[:64], NewLayerNorm(m.Row(0), m.Row(1), 1)) },
			"a view too wide": func() { m.Slice(0, 8, 1, 32) },
		} {
			func() {
				defer func() {
					if recover() == nil {
						t.Errorf("%s was accepted", name)
					}
				}()
				call()
			}()
		}
	})
}
