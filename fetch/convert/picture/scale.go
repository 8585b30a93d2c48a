package picture

import (
	"image"
	"image/draw"
)

// weightBits is the number of fractional bits of a fixed-point filter weight.
const weightBits = 12

// sourcePixelRange is the source pixels that one scaled pixel covers on one axis, with their weights.
type sourcePixelRange struct {
	start   int
	weights []uint32 // their sum is 1 << weightBits
}

// computeSourcePixelRanges returns the area filter that scales an axis of sourceLength down to length.
func computeSourcePixelRanges(sourceLength, length int) []sourcePixelRange {
	ranges := make([]sourcePixelRange, length)
	for i := range ranges {
		// In these units, a source pixel has the size length, and a scaled pixel has the size sourceLength.
		left := i * sourceLength
		ranges[i].start = left / length
		previousSum := 0
		for end := (ranges[i].start + 1) * length; previousSum < 1<<weightBits; end += length {
			sum := min(end-left, sourceLength) << weightBits / sourceLength
			ranges[i].weights = append(ranges[i].weights, uint32(sum-previousSum))
			previousSum = sum
		}
	}
	return ranges
}

// downscaleImage returns source scaled to size, which must not be larger. Each pixel is the average of the area that it
// covers. It converts one row at a time, so it needs no second copy of source.
func downscaleImage(source image.Image, size image.Point) *image.RGBA {
	bounds := source.Bounds()
	scaled := image.NewRGBA(image.Rectangle{Max: size})
	columns := computeSourcePixelRanges(bounds.Dx(), size.X)
	row := image.NewRGBA(image.Rect(0, 0, bounds.Dx(), 1))
	rowIndex := -1
	sums := make([]uint32, len(row.Pix))
	for y, rows := range computeSourcePixelRanges(bounds.Dy(), size.Y) {
		clear(sums)
		for i, weight := range rows.weights {
			if rowIndex != rows.start+i {
				rowIndex = rows.start + i
				draw.Draw(row, row.Rect, source, bounds.Min.Add(image.Pt(0, rowIndex)), draw.Src)
			}
			accumulateRow(sums, row.Pix, weight)
		}
		scaleRow(scaled.Pix[y*scaled.Stride:], sums, columns)
	}
	return scaled
}

func accumulateRow(sums []uint32, row []byte, weight uint32) {
	sums = sums[:len(row)]
	for i, value := range row {
		sums[i] += uint32(value) * weight
	}
}

// scaleRow writes one RGBA pixel to output for each of columns. sums are channel values with weightBits fractional bits.
func scaleRow(output []byte, sums []uint32, columns []sourcePixelRange) {
	const weightShift = 2 * weightBits
	const roundingOffset = 1 << (weightShift - 1)
	for x, column := range columns {
		var r, g, b, a uint32 = roundingOffset, roundingOffset, roundingOffset, roundingOffset
		for i, weight := range column.weights {
			pixel := (*[4]uint32)(sums[4*(column.start+i):])
			r += pixel[0] * weight
			g += pixel[1] * weight
			b += pixel[2] * weight
			a += pixel[3] * weight
		}
		*(*[4]byte)(output[4*x:]) = [4]byte{
			byte(r >> weightShift),
			byte(g >> weightShift),
			byte(b >> weightShift),
			byte(a >> weightShift),
		}
	}
}
