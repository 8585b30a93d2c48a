// Package kernel implements transformer arithmetic in SIMD assembly. The assembly has no bounds checks, so each
// function here validates its dimensions first.
package kernel

import (
	"math"

	"webagentd/internal/base/sliceutil"
)

//go:generate go run ./gen

// A matrix's row count is a multiple of RowMultiple, and its column count a multiple of ColumnMultiple.
const (
	RowMultiple    = 8
	ColumnMultiple = 32
)

// Set contains the kernels for one instruction set. All sets give the same results, up to float32 rounding.
type Set struct {
	Name string

	tileRows, tileColumns int
	linear                func(c *float32, cStride int, a *byte, aStride int, b *byte, bStride, steps int, ranges *byteRange)
	product               func(c *float32, cStride int, a *float32, aStride int, b *float32, bStride, steps int)
	quantize              func(dst *byte, x *float32, n int, ranges *byteRange)
	softmax               func(x *float32, n int, scale *float32)
	gelu                  func(x *float32, n int)
	addNorm               func(x, y *float32, n int, gain, bias *float32, constants *normConstants)
}

// Matrix is a view of float32 values in rows.
type Matrix struct {
	Rows, Columns int
	stride        int
	values        []float32
}

// Reshape resizes m to rows by columns, and reuses its memory if possible. Its values are then unspecified.
func (m *Matrix) Reshape(rows, columns int) {
	*m = Matrix{rows, columns, columns, sliceutil.Resize(m.values, rows*columns)}
}

// Row returns row i.
func (m Matrix) Row(i int) []float32 { return m.values[i*m.stride:][:m.Columns] }

// Slice returns the submatrix of size rows by columns whose first element is at row and column.
func (m Matrix) Slice(row, rows, column, columns int) Matrix {
	assertDimensions(row >= 0 && column >= 0 && rows > 0 && columns > 0 && row+rows <= m.Rows && column+columns <= m.Columns)
	return Matrix{rows, columns, m.stride, m.values[row*m.stride+column:]}
}

// Transpose writes the columns of source into the rows of m, which may be longer.
func (m Matrix) Transpose(source Matrix) {
	assertDimensions(source.Rows%RowMultiple == 0)
	for i := 0; i < source.Rows; i += 4 {
		a := source.Row(i)
		b := source.Row(i + 1)
		c := source.Row(i + 2)
		d := source.Row(i + 3)
		for j := range a {
			to := m.values[j*m.stride+i:][:4]
			to[0], to[1], to[2], to[3] = a[j], b[j], c[j], d[j]
		}
	}
}

func (m Matrix) at(row, column int) *float32 { return &m.values[row*m.stride+column] }
func (m Matrix) isTileAligned() bool         { return m.Rows%RowMultiple == 0 && m.Columns%ColumnMultiple == 0 }

func assertDimensions(isValid bool) {
	if !isValid {
		panic("kernel: matrix dimensions do not match")
	}
}

// getAlignedRowPointer returns a pointer to row, whose length must be a multiple of ColumnMultiple.
func getAlignedRowPointer(row []float32) *float32 {
	assertDimensions(len(row)%ColumnMultiple == 0)
	return &row[0]
}

// MultiplyMatrices sets c = a × b.
func (s *Set) MultiplyMatrices(c, a, b Matrix) {
	assertDimensions(
		c.isTileAligned() && c.Rows == a.Rows && c.Columns == b.Columns && a.Columns == b.Rows && b.Rows%RowMultiple == 0,
	)
	for column := 0; column < c.Columns; column += s.tileColumns {
		for row := 0; row < c.Rows; row += s.tileRows {
			s.product(c.at(row, column), 4*c.stride, a.at(row, 0), 4*a.stride, b.at(0, column), 4*b.stride, b.Rows)
		}
	}
}

// ApplySoftmax applies softmax to each row of m times scale. Columns from columnCount on are masked.
func (s *Set) ApplySoftmax(m Matrix, columnCount int, scale float32) {
	for i := range m.Rows {
		row := m.Row(i)
		for j := columnCount; j < len(row); j++ {
			row[j] = -math.MaxFloat32
		}
		s.softmax(getAlignedRowPointer(row), len(row), &scale)
	}
}

// ApplyGELU applies the Gaussian error linear unit to row in place.
func (s *Set) ApplyGELU(row []float32) { s.gelu(getAlignedRowPointer(row), len(row)) }

// LayerNorm is a layer normalisation.
type LayerNorm struct {
	gain, bias []float32
	constants  normConstants
}

type normConstants struct{ inverseLength, epsilon float32 }

// NewLayerNorm returns a layer normalisation that retains gain and bias, which have one value per column.
func NewLayerNorm(gain, bias []float32, epsilon float32) *LayerNorm {
	assertDimensions(len(gain) == len(bias))
	return &LayerNorm{gain, bias, normConstants{1 / float32(len(gain)), epsilon}}
}

// AddAndNormalize sets x to the normalised sum of the rows x and y.
func (s *Set) AddAndNormalize(x, y []float32, norm *LayerNorm) {
	assertDimensions(len(x) == len(y) && len(x) == len(norm.gain))
	s.addNorm(getAlignedRowPointer(x), getAlignedRowPointer(y), len(x), getAlignedRowPointer(norm.gain),
		getAlignedRowPointer(norm.bias), &norm.constants)
}
