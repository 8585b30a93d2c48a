package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/png"

	"github.com/klauspost/compress/zlib"
)

// encodePNG returns img as a PNG file, or nil if that exceeds maxEncodedBytes.
func encodePNG(img image.Image) ([]byte, error) {
	var file []byte
	if rgba, ok := img.(*image.RGBA); ok && rgba.Opaque() {
		file = encodeOpaquePNG(rgba)
	} else {
		var out bytes.Buffer
		if err := png.Encode(&out, img); err != nil {
			return nil, err
		}
		file = out.Bytes()
	}
	if len(file) > maxEncodedBytes {
		return nil, nil
	}
	return file, nil
}

// encodeOpaquePNG returns img as an RGB PNG file, or nil once its data exceeds maxEncodedBytes. It uses the Up filter for
// every row. Package png tries five filters for each row, which takes longer than decoding and scaling the image.
func encodeOpaquePNG(img *image.RGBA) []byte {
	const upFilter, bitDepth, rgbColorType = 2, 8, 2
	size := img.Rect.Size()
	var data bytes.Buffer
	compressor := zlib.NewWriter(&data)
	filteredRow := make([]byte, 1+3*size.X)
	filteredRow[0] = upFilter
	previousRow := make([]byte, 4*size.X)
	for y := range size.Y {
		row := img.Pix[y*img.Stride:][:len(previousRow)]
		for x := range size.X {
			pixel, pixelAbove := (*[4]byte)(row[4*x:]), (*[4]byte)(previousRow[4*x:])
			*(*[3]byte)(filteredRow[1+3*x:]) = [3]byte{
				pixel[0] - pixelAbove[0],
				pixel[1] - pixelAbove[1],
				pixel[2] - pixelAbove[2],
			}
		}
		previousRow = row
		_, _ = compressor.Write(filteredRow) // writing to data cannot fail
		if data.Len() > maxEncodedBytes {
			return nil
		}
	}
	_ = compressor.Close()
	header := binary.BigEndian.AppendUint32(nil, uint32(size.X))
	header = binary.BigEndian.AppendUint32(header, uint32(size.Y))
	header = append(header, bitDepth, rgbColorType, 0, 0, 0) // the default compression, filter and interlace methods
	file := appendPNGChunk([]byte("\x89PNG\r\n\x1a\n"), "IHDR", header)
	file = appendPNGChunk(file, "IDAT", data.Bytes())
	return appendPNGChunk(file, "IEND", nil)
}

func appendPNGChunk(file []byte, chunkType string, data []byte) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(data)))
	checksumStart := len(file)
	file = append(append(file, chunkType...), data...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[checksumStart:]))
}
