package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/unix"

	"webagentd/internal/base/digest"
	"webagentd/internal/research/model/kernel"
)

// mappedModel is a memory-mapped packed file. Its tensors are invalid after close.
type mappedModel struct {
	network     *transformer
	tokenizer   *tokenizer
	file        *os.File
	mappedBytes []byte
}

// loadModel maps the packed file of source, and first rebuilds it if it is missing, stale or corrupt.
func loadModel(cacheDir string, source modelDir, fingerprint string) (*mappedModel, error) {
	name := digest.Of(source.path)
	path := filepath.Join(modelsDir(cacheDir), fmt.Sprintf("%s-%x.int8", filepath.Base(source.path), name[:4]))
	if m, err := mapPackedFile(path, fingerprint); err == nil {
		return m, nil
	}
	if err := writePackedFile(source, fingerprint, path); err != nil {
		return nil, err
	}
	return mapPackedFile(path, fingerprint)
}

func mapPackedFile(path, fingerprint string) (*mappedModel, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	m := &mappedModel{file: file}
	if err := m.read(fingerprint); err != nil {
		m.close()
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	return m, nil
}

func (m *mappedModel) read(fingerprint string) error {
	checksum := crc32.NewIEEE()
	size, err := io.Copy(checksum, m.file)
	if err != nil {
		return err
	}
	if checksum.Sum32() != crcResidue {
		return errors.New("the packed file's CRC-32 does not match")
	}
	if m.mappedBytes, err = unix.Mmap(int(m.file.Fd()), 0, int(size), unix.PROT_READ, unix.MAP_SHARED); err != nil {
		return err
	}
	line, _, _ := bytes.Cut(m.mappedBytes, []byte("\n"))
	var header packedHeader
	if err := json.Unmarshal(line, &header); err != nil || header.Format != packedFormat || header.Fingerprint != fingerprint {
		return errors.New("the packed file's format or fingerprint is stale")
	}
	m.network = buildNetwork(header.Shape, &packedTensorReader{m, len(line) + 1})
	m.tokenizer = newTokenizer(header.Vocabulary)
	return nil
}

// crcResidue is the CRC-32 of any data that is followed by its little-endian CRC-32.
const crcResidue = 0x2144df1c

func (m *mappedModel) close() {
	if m.mappedBytes != nil {
		_ = unix.Munmap(m.mappedBytes)
	}
	m.file.Close()
}

// packedTensorReader is a tensorSource that returns slices of a mapped packed file.
type packedTensorReader struct {
	*mappedModel
	offset int
}

func (u *packedTensorReader) nextBytes(size int) []byte {
	start := roundUp(u.offset, tensorAlignment)
	u.offset = start + size
	return u.mappedBytes[start:u.offset:u.offset]
}

func (u *packedTensorReader) readFloats(_ string, shape ...int) []float32 {
	n := countElements(shape)
	return unsafe.Slice((*float32)(unsafe.Pointer(&u.nextBytes(4 * n)[0])), n)
}

func (u *packedTensorReader) readLinear(_ string, inputs, outputs int) kernel.Weights {
	return kernel.Weights{Inputs: inputs, Outputs: outputs, Packed: u.nextBytes(kernel.ComputePackedSize(inputs, outputs))}
}

func (u *packedTensorReader) readTable(_ string, rows, columns int) embeddingTable {
	size := len(u.nextBytes(rows * computeTableRowSize(columns)))
	return io.NewSectionReader(u.file, int64(u.offset-size), int64(size))
}
