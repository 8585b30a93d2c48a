package model

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"webagentd/internal/base/errcode"
	"webagentd/internal/research/model/kernel"
)

// A packed file stores a model in the kernels' memory layout, so that it can be memory-mapped. It contains a JSON
// header line, the tensors in the order of buildNetwork, and a CRC-32 of both. Each tensor starts at a multiple of
// alignment.
const (
	packedFormat    = 2
	tensorAlignment = 64
)

type packedHeader struct {
	Format      int        `json:"Format"`
	Fingerprint string     `json:"Stamp"` // modelDir.computeFingerprint of the source directory
	Shape       modelShape `json:"Shape"`
	Vocabulary  vocabulary `json:"Vocabulary"`
}

// writePackedFile converts the model in source to a packed file, and writes it atomically to path.
func writePackedFile(source modelDir, fingerprint, path string) error {
	for _, file := range source.expectedFiles {
		if err := file.Verify(source.path); err != nil {
			return source.wrapFileError(file.Name, err)
		}
	}
	header := packedHeader{Format: packedFormat, Fingerprint: fingerprint}
	var err error
	if header.Shape, err = source.readShape(); err != nil {
		return source.wrapFileError(configFile, err)
	}
	if header.Vocabulary, err = source.readVocabulary(header.Shape.VocabularySize); err != nil {
		return source.wrapFileError(tokenizerFile, err)
	}
	weights, err := os.Open(filepath.Join(source.path, weightsFile))
	if err != nil {
		return source.wrapFileError(weightsFile, err)
	}
	defer weights.Close()
	p := &packedTensorWriter{}
	if p.source, err = openSafetensors(weights); err != nil {
		return source.wrapFileError(weightsFile, err)
	}
	err = p.writeFile(path, header)
	if p.readErr != nil {
		return source.wrapFileError(weightsFile, p.readErr)
	}
	if err != nil {
		return errcode.Errorf(errcode.BackendFailed, "the ranking model could not be prepared: %w", err).
			WithHint("check the space and the owner of %s", filepath.Dir(path))
	}
	return nil
}

// packedTensorWriter is a tensorSource that writes each tensor to out and retains none. It stops reading after readErr
// is set.
type packedTensorWriter struct {
	source       *safetensors
	readErr      error
	out          *bufio.Writer // retains its first write error
	writtenBytes int
}

func (p *packedTensorWriter) writeFile(path string, header packedHeader) error {
	line, err := json.Marshal(header)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	removeTempFiles(path)
	file, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)))
	if err != nil {
		return err
	}
	defer func() { _ = file.Cleanup() }()
	checksum := crc32.NewIEEE()
	p.out = bufio.NewWriterSize(io.MultiWriter(file, checksum), 256<<10)
	p.write(append(line, '\n'))
	buildNetwork(header.Shape, p)
	if p.readErr != nil {
		return p.readErr
	}
	if err := p.out.Flush(); err != nil {
		return err
	}
	if _, err := file.Write(binary.LittleEndian.AppendUint32(nil, checksum.Sum32())); err != nil {
		return err
	}
	return file.CloseAtomicallyReplace()
}

// removeTempFiles deletes the temporary files for path that remain after a killed daemon.
func removeTempFiles(path string) {
	dir, name := filepath.Split(path)
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "."+name) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
}

func (p *packedTensorWriter) write(data []byte) {
	_, _ = p.out.Write(data)
	p.writtenBytes += len(data)
}

func (p *packedTensorWriter) writePadding() {
	p.write(make([]byte, roundUp(p.writtenBytes, tensorAlignment)-p.writtenBytes))
}

// read returns count values of the tensor name from index first, or nil if p.readErr is set.
func (p *packedTensorWriter) read(name string, shape []int, first, count int) (values []float32) {
	if p.readErr == nil {
		values, p.readErr = p.source.read(name, shape, first, count)
	}
	return values
}

func (p *packedTensorWriter) readFloats(name string, shape ...int) []float32 {
	data, _ := binary.Append(nil, binary.NativeEndian,
		p.read(name, shape, 0, countElements(shape))) // binary.Append cannot fail for a []float32
	p.writePadding()
	p.write(data)
	return nil
}

// readLinear quantizes and writes the linear layer name, one panel at a time to bound memory use.
func (p *packedTensorWriter) readLinear(name string, inputs, outputs int) kernel.Weights {
	const panel = kernel.ColumnMultiple
	p.writePadding()
	for first := 0; first < outputs; first += panel {
		weights := p.read(name+".weight", []int{outputs, inputs}, first*inputs, panel*inputs)
		if bias := p.read(name+".bias", []int{outputs}, first, panel); bias != nil {
			p.write(kernel.PackWeights(weights, bias))
		}
	}
	return kernel.Weights{}
}

func (p *packedTensorWriter) readTable(name string, rows, columns int) embeddingTable {
	p.writePadding()
	row := make([]byte, computeTableRowSize(columns))
	for i := 0; i < rows && p.readErr == nil; i++ {
		scale := kernel.QuantizeToInt8(row, p.read(name, []int{rows, columns}, i*columns, columns), math.MaxInt8)
		binary.LittleEndian.PutUint32(row[columns:], math.Float32bits(scale))
		p.write(row)
	}
	return nil
}
