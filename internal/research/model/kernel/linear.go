package kernel

import (
	"encoding/binary"
	"math"

	"webagentd/internal/base/sliceutil"
)

const (
	// maxWeight is the largest quantized weight for which the sum of two weight-byte products fits AVX2's int16.
	maxWeight = 64
	// panelRowBytes is the size of a panel's row: four bytes per output.
	panelRowBytes   = 4 * ColumnMultiple
	panelHeaderRows = 3
)

// Weights is a linear layer in the format of PackWeights.
type Weights struct {
	Inputs, Outputs int
	Packed          []byte
}

// ComputePackedSize returns the length of the result of PackWeights for a layer of size inputs by outputs.
func ComputePackedSize(inputs, outputs int) int {
	return outputs / ColumnMultiple * computePanelSize(inputs)
}

func computePanelSize(inputs int) int { return (panelHeaderRows + inputs/4) * panelRowBytes }

// PackWeights quantizes a linear layer, which has one row of weights for each value of bias. The result has one panel per 32
// outputs. A panel's first three rows contain each output's scale, weight sum and bias, as float32. Each later row
// contains each output's weights for the next four inputs, as int8.
func PackWeights(weights, bias []float32) []byte {
	inputs := len(weights) / len(bias)
	assertDimensions(inputs%ColumnMultiple == 0 && len(bias)%ColumnMultiple == 0)
	packed := make([]byte, ComputePackedSize(inputs, len(bias)))
	rounded := make([]byte, inputs)
	for output := range bias {
		lane := packed[output/ColumnMultiple*computePanelSize(inputs)+output%ColumnMultiple*4:]
		scale := QuantizeToInt8(rounded, weights[output*inputs:][:inputs], maxWeight)
		sum := 0
		for i, weight := range rounded {
			lane[(panelHeaderRows+i/4)*panelRowBytes+i%4] = weight
			sum += int(int8(weight))
		}
		for row, value := range [panelHeaderRows]float32{scale, scale * float32(sum), bias[output]} {
			binary.LittleEndian.PutUint32(lane[row*panelRowBytes:], math.Float32bits(value))
		}
	}
	return packed
}

// QuantizeToInt8 quantizes values to int8 within ±limit, writes them to dst, and returns the scale.
func QuantizeToInt8(dst []byte, values []float32, limit float32) (scale float32) {
	largest := float32(1e-12)
	for _, value := range values {
		largest = max(largest, value, -value)
	}
	scale = largest / limit
	for i, value := range values {
		dst[i] = byte(int8(math.RoundToEven(float64(value / scale))))
	}
	return scale
}

// byteRange contains a scale and an offset: a byte b represents offset + b × scale. Only the assembly accesses it.
type byteRange [2]float32

// QuantizedMatrix is a byte matrix with one scale per row.
type QuantizedMatrix struct {
	columns int
	values  []byte
	ranges  []byteRange
}

// Quantize sets q to the quantized form of m.
func (s *Set) Quantize(q *QuantizedMatrix, m Matrix) {
	*q = QuantizedMatrix{m.Columns, sliceutil.Resize(q.values, m.Rows*m.Columns), sliceutil.Resize(q.ranges, m.Rows)}
	for i := range m.Rows {
		s.quantize(&q.values[i*m.Columns], getAlignedRowPointer(m.Row(i)), m.Columns, &q.ranges[i])
	}
}

// ApplyLinear sets each row of c to the layer's outputs for that row of a.
func (s *Set) ApplyLinear(c Matrix, a *QuantizedMatrix, w Weights) {
	assertDimensions(c.isTileAligned() && c.Rows == len(a.ranges) && c.Columns == w.Outputs && a.columns == w.Inputs)
	assertDimensions(len(w.Packed) == ComputePackedSize(w.Inputs, w.Outputs))
	for column := 0; column < c.Columns; column += s.tileColumns {
		weights := &w.Packed[column/ColumnMultiple*computePanelSize(w.Inputs)+column%ColumnMultiple*4]
		for row := 0; row < c.Rows; row += s.tileRows {
			s.linear(c.at(row, column), 4*c.stride, &a.values[row*a.columns], a.columns, weights, panelRowBytes,
				w.Inputs/4, &a.ranges[row])
		}
	}
}
