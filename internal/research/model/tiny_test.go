package model

import (
	"encoding/binary"
	"encoding/json"
	"maps"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"webagentd/internal/research/model/kernel"
	"webagentd/internal/test/testkit"
)

// tinyModel is a model with random weights, for tests that download nothing.
type tinyModel struct {
	modelShape
	random  *rand.Rand
	weights map[string][]float32
	shapes  map[string][]int
}

const tinyPieces = "[PAD] [UNK] [CLS] [SEP] a b c d e ##a ##b ab ##cd the cat sat ? ."

func newTinyModel(seed uint64) *tinyModel {
	m := &tinyModel{
		modelShape: modelShape{
			HiddenSize:       64,
			IntermediateSize: 96,
			HeadCount:        2,
			LayerCount:       3,
			MaxPositions:     80,
			TokenTypeCount:   2,
			VocabularySize:   18,
			Epsilon:          1e-12,
		},
		random:  rand.New(rand.NewPCG(seed, 0)),
		weights: map[string][]float32{},
		shapes:  map[string][]int{},
	}
	buildNetwork(m.modelShape, m)
	return m
}

// readFloats generates multiples of 1/64 below 2, which F32, F16 and BF16 all represent exactly.
func (m *tinyModel) readFloats(name string, shape ...int) []float32 {
	values := make([]float32, countElements(shape))
	for i := range values {
		values[i] = float32(m.random.IntN(33)-16) / 64
		if strings.HasSuffix(name, "LayerNorm.weight") {
			values[i]++
		}
	}
	m.weights[name], m.shapes[name] = values, shape
	return values
}

func (m *tinyModel) readLinear(name string, inputs, outputs int) kernel.Weights {
	m.readFloats(name+".weight", outputs, inputs)
	m.readFloats(name+".bias", outputs)
	return kernel.Weights{}
}

func (m *tinyModel) readTable(name string, rows, columns int) embeddingTable {
	m.readFloats(name, rows, columns)
	return nil
}

func (m *tinyModel) encodeSafetensors(dataType string) string {
	var data []byte
	header := map[string]any{"__metadata__": map[string]string{"format": "pt"}}
	for _, name := range slices.Sorted(maps.Keys(m.weights)) {
		start := len(data)
		for _, value := range m.weights[name] {
			switch bits := math.Float32bits(value); dataType {
			case "BF16":
				data = binary.LittleEndian.AppendUint16(data, uint16(bits>>16))
			case "F16":
				exponent := max(bits>>23&0xff, 112) - 112
				data = binary.LittleEndian.AppendUint16(data, uint16(bits>>31<<15|exponent<<10|bits>>13&0x3ff))
			default:
				data = binary.LittleEndian.AppendUint32(data, bits)
			}
		}
		header[name] = tensor{dataType, m.shapes[name], [2]int64{int64(start), int64(len(data))}}
	}
	text := encodeJSON(header)
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(text)))) + text + string(data)
}

func encodeJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func (m *tinyModel) buildFiles() map[string]string {
	ids := map[string]int{}
	for id, piece := range strings.Fields(tinyPieces) {
		ids[piece] = id
	}
	return map[string]string{
		configFile: `{"model_type":"bert",` + encodeJSON(m.modelShape)[1:],
		tokenizerFile: `{"normalizer":{"type":"BertNormalizer","lowercase":true},"model":{"type":"WordPiece","vocab":` +
			encodeJSON(ids) + `}}`,
		weightsFile: m.encodeSafetensors("F32"),
	}
}

func writeDir(t *testing.T, dir string, files map[string]string) string {
	for name, content := range files {
		testkit.WriteFile(t, filepath.Join(dir, name), content)
	}
	return dir
}

// encode is a float64 reference implementation of BERT that shares no code with the kernels.
func (m *tinyModel) encode(ids []int32) (state [][]float64) {
	for position, id := range ids {
		x := make([]float64, m.HiddenSize)
		for name, row := range map[string]int{"word": int(id), "position": position, "token_type": 0} {
			for j := range x {
				x[j] += float64(m.weights["embeddings."+name+"_embeddings.weight"][row*m.HiddenSize+j])
			}
		}
		state = append(state, m.applyLayerNorm("embeddings", x, make([]float64, m.HiddenSize)))
	}
	for l := range m.LayerCount {
		prefix := "encoder.layer." + strconv.Itoa(l) + "."
		var keys, values [][]float64
		for _, x := range state {
			keys = append(keys, m.applyLinear(prefix+"attention.self.key", x))
			values = append(values, m.applyLinear(prefix+"attention.self.value", x))
		}
		for i, x := range state {
			attentionOutput := m.computeAttention(m.applyLinear(prefix+"attention.self.query", x), keys, values)
			x = m.applyLayerNorm(prefix+"attention.output", x, m.applyLinear(prefix+"attention.output.dense", attentionOutput))
			intermediate := m.applyLinear(prefix+"intermediate.dense", x)
			for j, v := range intermediate {
				intermediate[j] = v * (1 + math.Erf(v/math.Sqrt2)) / 2
			}
			state[i] = m.applyLayerNorm(prefix+"output", x, m.applyLinear(prefix+"output.dense", intermediate))
		}
	}
	return state
}

func (m *tinyModel) score(question, passage []int32) Similarity {
	cosine := func(a, b [][]float64) float64 { // the cosine of the sums of the rows of a and b
		var ab, aa, bb float64
		for j := range m.HiddenSize {
			var x, y float64
			for _, row := range a {
				x += row[j]
			}
			for _, row := range b {
				y += row[j]
			}
			ab = ab + x*y
			aa = aa + x*x
			bb = bb + y*y
		}
		return ab / math.Sqrt(aa*bb)
	}
	encodedQuestion := m.encode(question)
	encodedPassage := m.encode(passage)
	s := Similarity{Pooled: cosine(encodedQuestion, encodedPassage)}
	for i := 1; i+1 < len(encodedQuestion); i++ {
		maxCosine := -1.0
		for j := range encodedPassage {
			maxCosine = max(maxCosine, cosine(encodedQuestion[i:i+1], encodedPassage[j:j+1]))
		}
		s.Tokens = append(s.Tokens, float32(maxCosine))
	}
	return s
}

// computeMaxDifference returns the largest absolute difference between a and b, or NaN if either contains NaN.
func computeMaxDifference(a, b Similarity) float64 {
	maximum := math.Abs(a.Pooled - b.Pooled)
	for i := range min(len(a.Tokens), len(b.Tokens)) {
		maximum = max(maximum, math.Abs(float64(a.Tokens[i]-b.Tokens[i])))
	}
	return maximum
}

func (m *tinyModel) computeAttention(query []float64, keys, values [][]float64) []float64 {
	size := m.HiddenSize / m.HeadCount
	result := make([]float64, m.HiddenSize)
	for head := 0; head < m.HiddenSize; head += size {
		total := 0.0
		for i, key := range keys {
			match := 0.0
			for j := head; j < head+size; j++ {
				match += query[j] * key[j]
			}
			weight := math.Exp(match / math.Sqrt(float64(size)))
			total += weight
			for j := head; j < head+size; j++ {
				result[j] += weight * values[i][j]
			}
		}
		for j := head; j < head+size; j++ {
			result[j] /= total
		}
	}
	return result
}

func (m *tinyModel) applyLinear(name string, x []float64) (result []float64) {
	weights := m.weights[name+".weight"]
	for i, bias := range m.weights[name+".bias"] {
		sum := float64(bias)
		for j, v := range x {
			sum += v * float64(weights[i*len(x)+j])
		}
		result = append(result, sum)
	}
	return result
}

func (m *tinyModel) applyLayerNorm(name string, x, residual []float64) (result []float64) {
	var mean, meanSquare float64
	for j, v := range x {
		v += residual[j]
		mean = mean + v/float64(len(x))
		meanSquare = meanSquare + v*v/float64(len(x))
	}
	gain := m.weights[name+".LayerNorm.weight"]
	bias := m.weights[name+".LayerNorm.bias"]
	for j, v := range x {
		result = append(result, (v+residual[j]-mean)/math.Sqrt(meanSquare-mean*mean)*float64(gain[j])+float64(bias[j]))
	}
	return result
}
