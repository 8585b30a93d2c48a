package model

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
)

const maxTensorHeaderBytes = 4 << 20

// safetensors reads the hub's format for weights: the length of a JSON header, the header, then the values.
type safetensors struct {
	tensors    map[string]tensor
	data       *io.SectionReader
	readBuffer []byte
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

type seekableFile interface {
	io.ReaderAt
	io.Seeker
}

func openSafetensors(file seekableFile) (*safetensors, error) {
	size, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return nil, err
	}
	reader := io.NewSectionReader(file, 0, size)
	var length int64
	err = binary.Read(reader, binary.LittleEndian, &length)
	if err != nil || length <= 0 ||
		length > min(size-8, maxTensorHeaderBytes) {
		return nil, errors.New("the file is not in the safetensors format")
	}
	s := &safetensors{data: io.NewSectionReader(file, 8+length, size-8-length)}
	if err := json.NewDecoder(io.LimitReader(reader, length)).Decode(&s.tensors); err != nil {
		return nil, fmt.Errorf("the JSON header is malformed: %w", err)
	}
	for name, t := range s.tensors {
		if t.Offsets[1] > s.data.Size() {
			return nil, fmt.Errorf("the file is truncated: tensor %q ends at byte %d, data size is %d", name, t.Offsets[1],
				s.data.Size())
		}
	}
	return s, nil
}

// read returns count values of the tensor name, starting at index first. The tensor must have the given shape.
func (s *safetensors) read(name string, shape []int, first, count int) ([]float32, error) {
	t, ok := s.tensors[name]
	if !ok {
		return nil, fmt.Errorf("the file has no tensor %s", name)
	}
	if !slices.Equal(t.Shape, shape) {
		return nil, fmt.Errorf("%s has the shape %v, but %s specifies %v", name, t.Shape, configFile, shape)
	}
	size, decode := lookupDataType(t.Type)
	if decode == nil {
		return nil, fmt.Errorf("%s is of type %q, and not F32, F16 or BF16", name, t.Type)
	}
	if t.Offsets[0] < 0 || t.Offsets[1]-t.Offsets[0] != int64(size)*int64(countElements(shape)) {
		return nil, fmt.Errorf("%s has data_offsets %v, which do not match its shape %v", name, t.Offsets, shape)
	}
	s.readBuffer = slices.Grow(s.readBuffer[:0], count*size)[:count*size]
	if _, err := s.data.ReadAt(s.readBuffer, t.Offsets[0]+int64(first)*int64(size)); err != nil {
		return nil, err
	}
	values := make([]float32, count)
	for i := range values {
		values[i] = decode(s.readBuffer[i*size:])
		if !(math.Abs(float64(values[i])) < maxMagnitude) {
			return nil, fmt.Errorf("%s contains the out-of-range value %v", name, values[i])
		}
	}
	return values, nil
}

// maxMagnitude is the maximum absolute value of a valid weight. A larger value or NaN indicates a corrupt file.
const maxMagnitude = 1 << 15

func countElements(shape []int) int {
	n := 1
	for _, length := range shape {
		n *= length
	}
	return n
}

func lookupDataType(name string) (size int, decode func([]byte) float32) {
	switch name {
	case "F32":
		return 4, func(b []byte) float32 { return math.Float32frombits(binary.LittleEndian.Uint32(b)) }
	case "BF16":
		return 2, func(b []byte) float32 { return math.Float32frombits(uint32(binary.LittleEndian.Uint16(b)) << 16) }
	case "F16": // shift the bits to float32 positions, then correct the exponent bias; infinities exceed maxMagnitude
		return 2, func(b []byte) float32 {
			halfBits := uint32(binary.LittleEndian.Uint16(b))
			return math.Float32frombits(halfBits&0x8000<<16|halfBits&0x7fff<<13) * 0x1p112
		}
	}
	return 0, nil
}
