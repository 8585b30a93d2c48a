package rank

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"sync"
)

// Weights are the parameters that `scripts/bench/run answers -fit` fits on questions with known answers.
type Weights struct {
	Lexical  Stage // ranks without the Scorer
	Semantic Stage // reranks with the Scorer's similarities
	Hinted   Stage // mixes either of those with the ranking for the query's hints, if those are relevant

	HintRelevance []float64 // the weights of Ranking.RelevanceSignals, in the order of ListSignalNames
}

// A Stage contains the weights that score passages and estimate the resulting ranking's confidence.
type Stage struct {
	Passage    []float64 // the feature weights, in the order of ListFeatureNames
	Confidence []float64 // the signal weights, in the order of ListSignalNames
}

//go:embed weights.json
var weightsFile []byte

// DefaultWeights returns the weights in weights.json. They are read-only.
var DefaultWeights = sync.OnceValue(func() *Weights {
	weights, err := decodeWeights(weightsFile)
	if err != nil {
		panic(fmt.Errorf("weights.json: %w", err))
	}
	return weights
})

// decodeWeights parses encoded, the output of Encode. An unknown or missing table or weight is an error.
func decodeWeights(encoded []byte) (*Weights, error) {
	var tables map[string]map[string]float64
	if err := json.Unmarshal(encoded, &tables); err != nil {
		return nil, err
	}
	weights := &Weights{}
	for _, table := range weights.listTables() {
		for name := range tables[table.key] {
			if !slices.Contains(table.names, name) {
				return nil, fmt.Errorf("table %q has the unknown weight %q", table.key, name)
			}
		}
		for _, name := range table.names {
			weight, found := tables[table.key][name]
			if !found {
				return nil, fmt.Errorf("table %q lacks the weight %q", table.key, name)
			}
			*table.values = append(*table.values, weight)
		}
		delete(tables, table.key)
	}
	for key := range tables {
		return nil, fmt.Errorf("unknown table %q", key)
	}
	return weights, nil
}

// Encode returns w as the content of weights.json, rounded to three decimals.
func (w *Weights) Encode() ([]byte, error) {
	tables := map[string]map[string]float64{}
	for _, table := range w.listTables() {
		tables[table.key] = map[string]float64{}
		for i, weight := range *table.values {
			tables[table.key][table.names[i]] = math.Round(weight*1000)/1000 + 0 // adding 0 turns -0 into 0
		}
	}
	encoded, err := json.MarshalIndent(tables, "", "  ")
	return append(encoded, '\n'), err
}

type weightTable struct {
	key    string
	names  []string
	values *[]float64
}

func (w *Weights) listTables() []weightTable {
	return []weightTable{
		{"lexical", ListFeatureNames(), &w.Lexical.Passage},
		{"lexicalConfidence", ListSignalNames(), &w.Lexical.Confidence},
		{"semantic", ListFeatureNames(), &w.Semantic.Passage},
		{"semanticConfidence", ListSignalNames(), &w.Semantic.Confidence},
		{"hinted", ListFeatureNames(), &w.Hinted.Passage},
		{"hintedConfidence", ListSignalNames(), &w.Hinted.Confidence},
		{"hintRelevance", ListSignalNames(), &w.HintRelevance},
	}
}
