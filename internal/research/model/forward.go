package model

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"

	"webagentd/internal/research/model/kernel"
)

// rowsPerBlock is the number of tokens that pass through a layer together. It keeps the buffers within the CPU cache.
const rowsPerBlock = 32

// forwardPass runs the network on one text at a time, and reuses its buffers.
type forwardPass struct {
	*transformer
	kernels *kernel.Set

	hiddenStates, keys, values kernel.Matrix // one row per token; keys is transposed
	// These buffers cover one block of rows.
	queries, attentionScores, attentionOutput, intermediate, residual kernel.Matrix
	quantizedInput                                                    kernel.QuantizedMatrix
}

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// encode writes one vector per token of ids to p.hiddenStates. It checks ctx between layers.
func (p *forwardPass) encode(ctx context.Context, ids []int32) error {
	if err := p.embed(ids); err != nil {
		return err
	}
	for i := range p.layers {
		if err := ctx.Err(); err != nil {
			return err
		}
		l := &p.layers[i]
		p.projectKeysAndValues(l)
		for row := 0; row < p.hiddenStates.Rows; row += rowsPerBlock {
			p.applyLayer(l, sliceRowBlock(p.hiddenStates, row, p.hiddenStates.Rows), len(ids))
		}
	}
	return nil
}

func sliceRowBlock(m kernel.Matrix, row, end int) kernel.Matrix {
	return m.Slice(row, min(rowsPerBlock, end-row), 0, m.Columns)
}

// embed writes the embeddings of ids to p.hiddenStates. Padding rows are zero, and are masked in attention.
func (p *forwardPass) embed(ids []int32) error {
	p.hiddenStates.Reshape(roundUp(len(ids), kernel.RowMultiple), p.HiddenSize)
	word := make([]byte, computeTableRowSize(p.HiddenSize))
	for i, id := range ids {
		if _, err := p.wordEmbeddings.ReadAt(word, int64(id)*int64(len(word))); err != nil {
			return fmt.Errorf("reading the packed model: %w", err)
		}
		scale := math.Float32frombits(binary.LittleEndian.Uint32(word[p.HiddenSize:]))
		row := p.hiddenStates.Row(i)
		for j := range row {
			row[j] = float32(int8(word[j]))*scale + p.tokenTypeEmbeddings[j]
		}
		p.kernels.AddAndNormalize(row, p.positionEmbeddings[i*p.HiddenSize:][:p.HiddenSize], p.embeddingNorm)
	}
	for i := len(ids); i < p.hiddenStates.Rows; i++ {
		clear(p.hiddenStates.Row(i))
	}
	return nil
}

func (p *forwardPass) projectKeysAndValues(l *layer) {
	rows := p.hiddenStates.Rows
	p.keys.Reshape(p.HiddenSize, roundUp(rows, kernel.ColumnMultiple))
	p.values.Reshape(rows, p.HiddenSize)
	for row := 0; row < rows; row += rowsPerBlock {
		x := sliceRowBlock(p.hiddenStates, row, rows)
		p.applyLinear(&p.residual, x, l.key)
		p.keys.Slice(0, p.HiddenSize, row, x.Rows).Transpose(p.residual)
		p.kernels.ApplyLinear(sliceRowBlock(p.values, row, rows), &p.quantizedInput, l.value)
	}
}

// applyLayer applies layer l to x, a block of the hidden states.
func (p *forwardPass) applyLayer(l *layer, x kernel.Matrix, tokens int) {
	p.applyLinear(&p.queries, x, l.query)
	p.computeAttention(tokens)
	p.applyLinear(&p.residual, p.attentionOutput, l.attentionOutput)
	p.addResidualAndNormalize(x, l.attentionNorm)

	p.applyLinear(&p.intermediate, x, l.intermediate)
	for i := range x.Rows {
		p.kernels.ApplyGELU(p.intermediate.Row(i))
	}
	p.applyLinear(&p.residual, p.intermediate, l.output)
	p.addResidualAndNormalize(x, l.outputNorm)
}

// computeAttention computes scaled dot-product attention of p.queries over the first tokens keys and values.
func (p *forwardPass) computeAttention(tokens int) {
	rows := p.queries.Rows
	size := p.HiddenSize / p.HeadCount
	scale := float32(1 / math.Sqrt(float64(size)))
	p.attentionScores.Reshape(rows, p.keys.Columns)
	p.attentionOutput.Reshape(rows, p.HiddenSize)
	for head := 0; head < p.HiddenSize; head += size {
		p.kernels.MultiplyMatrices(
			p.attentionScores,
			p.queries.Slice(0, rows, head, size),
			p.keys.Slice(head, size, 0, p.keys.Columns),
		)
		p.kernels.ApplySoftmax(p.attentionScores, tokens, scale)
		p.kernels.MultiplyMatrices(
			p.attentionOutput.Slice(0, rows, head, size),
			p.attentionScores.Slice(0, rows, 0, p.values.Rows),
			p.values.Slice(0, p.values.Rows, head, size),
		)
	}
}

// applyLinear sets result to the layer's output for x, and keeps the quantized x in p.quantized.
func (p *forwardPass) applyLinear(result *kernel.Matrix, x kernel.Matrix, weights kernel.Weights) {
	result.Reshape(x.Rows, weights.Outputs)
	p.kernels.Quantize(&p.quantizedInput, x)
	p.kernels.ApplyLinear(*result, &p.quantizedInput, weights)
}

func (p *forwardPass) addResidualAndNormalize(x kernel.Matrix, norm *kernel.LayerNorm) {
	for i := range x.Rows {
		p.kernels.AddAndNormalize(x.Row(i), p.residual.Row(i), norm)
	}
}
