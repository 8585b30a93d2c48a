package model

import (
	"fmt"
	"io"

	"webagentd/internal/research/model/kernel"
)

// transformer is a BERT encoder, as in transformers' BertModel.
type transformer struct {
	modelShape
	wordEmbeddings                          embeddingTable
	positionEmbeddings, tokenTypeEmbeddings []float32
	embeddingNorm                           *kernel.LayerNorm
	layers                                  []layer
}

type layer struct {
	query, key, value, attentionOutput, intermediate, output kernel.Weights
	attentionNorm, outputNorm                                *kernel.LayerNorm
}

// embeddingTable contains int8 rows, each followed by its float32 scale. It is read and not memory-mapped, since
// scattered row accesses would make all its pages resident.
type embeddingTable io.ReaderAt

func computeTableRowSize(columns int) int { return columns + 4 }

// A tensorSource returns tensors by their names in model.safetensors.
type tensorSource interface {
	readFloats(name string, shape ...int) []float32
	readLinear(name string, inputs, outputs int) kernel.Weights
	readTable(name string, rows, columns int) embeddingTable
}

// buildNetwork reads each tensor from source once. The order of the reads defines the packed file's layout.
func buildNetwork(s modelShape, source tensorSource) *transformer {
	norm := func(name string) *kernel.LayerNorm {
		return kernel.NewLayerNorm(source.readFloats(name+".LayerNorm.weight", s.HiddenSize),
			source.readFloats(name+".LayerNorm.bias", s.HiddenSize), s.Epsilon)
	}
	n := &transformer{
		modelShape:          s,
		wordEmbeddings:      source.readTable("embeddings.word_embeddings.weight", s.VocabularySize, s.HiddenSize),
		positionEmbeddings:  source.readFloats("embeddings.position_embeddings.weight", s.MaxPositions, s.HiddenSize),
		tokenTypeEmbeddings: source.readFloats("embeddings.token_type_embeddings.weight", s.TokenTypeCount, s.HiddenSize),
		embeddingNorm:       norm("embeddings"),
	}
	for i := range s.LayerCount {
		prefix := fmt.Sprintf("encoder.layer.%d.", i)
		n.layers = append(n.layers, layer{
			query:           source.readLinear(prefix+"attention.self.query", s.HiddenSize, s.HiddenSize),
			key:             source.readLinear(prefix+"attention.self.key", s.HiddenSize, s.HiddenSize),
			value:           source.readLinear(prefix+"attention.self.value", s.HiddenSize, s.HiddenSize),
			attentionOutput: source.readLinear(prefix+"attention.output.dense", s.HiddenSize, s.HiddenSize),
			attentionNorm:   norm(prefix + "attention.output"),
			intermediate:    source.readLinear(prefix+"intermediate.dense", s.HiddenSize, s.IntermediateSize),
			output:          source.readLinear(prefix+"output.dense", s.IntermediateSize, s.HiddenSize),
			outputNorm:      norm(prefix + "output"),
		})
	}
	return n
}
