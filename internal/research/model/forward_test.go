package model

import (
	"encoding/json"
	"math"
	"os"
	"slices"
	"testing"

	"webagentd/internal/research/model/kernel"
	"webagentd/internal/test/testkit"
)

func requireKernels(t *testing.T) {
	if len(kernel.ListSupportedSets()) == 0 {
		t.Skip("this processor has no kernels")
	}
}

// forEachKernelSet loads the model in path, and runs test with each kernel set that this CPU supports.
func forEachKernelSet(t *testing.T, path string, test func(t *testing.T, p *forwardPass, words *tokenizer)) {
	requireKernels(t)
	m, err := loadModel(t.TempDir(), modelDir{path: path}, "stamp")
	testkit.RequireNoError(t, err)
	defer m.close()
	for _, set := range kernel.ListSupportedSets() {
		t.Run(set.Name, func(t *testing.T) { test(t, &forwardPass{transformer: m.network, kernels: set}, m.tokenizer) })
	}
}

func mustCompare(t *testing.T, p *forwardPass, question, passage []int32) Similarity {
	testkit.RequireNoError(t, p.encode(t.Context(), question))
	encodedQuestion := p.copyQuestionEmbedding(len(question))
	testkit.RequireNoError(t, p.encode(t.Context(), passage))
	return p.computeSimilarity(encodedQuestion, len(passage))
}

func TestTinyModelMatchesFloat64Reference(t *testing.T) {
	model := newTinyModel(1)
	// The lengths straddle the tile and block sizes. Short texts follow long ones to expose stale buffer contents.
	var texts [][]int32
	for _, length := range []int{80, 3, 33, 8, 64, 9, 31, 32, 65, 4} {
		ids := make([]int32, length)
		for i := range ids {
			ids[i] = model.random.Int32N(int32(model.VocabularySize))
		}
		texts = append(texts, ids)
	}
	const tolerance = 0.01
	var expected []Similarity
	for i := range texts[1:] {
		expected = append(expected, model.score(texts[i], texts[i+1]))
		if i > 0 && computeMaxDifference(expected[i], expected[i-1]) < tolerance {
			t.Fatalf("the reference scores %v differ by less than the tolerance", expected[i-1:])
		}
	}
	forEachKernelSet(t, writeDir(t, t.TempDir(), model.buildFiles()), func(t *testing.T, p *forwardPass, _ *tokenizer) {
		for i := range expected {
			actual := mustCompare(t, p, texts[i], texts[i+1])
			if len(actual.Tokens) != len(expected[i].Tokens) ||
				!(computeMaxDifference(actual, expected[i]) < tolerance) {
				t.Errorf("%d and %d tokens: got %v, expected %v", len(texts[i]), len(texts[i+1]), actual, expected[i])
			}
		}
	})
}

// The ids and scores in reference.json are those of transformers, in float32. See testdata/README.md.
func TestRealModelMatchesTransformers(t *testing.T) {
	var cases []struct {
		Question, Passage      string
		Whole, Tokens, Weakest float64
		IDs                    []int32
	}
	text, err := os.ReadFile("testdata/reference.json")
	testkit.RequireNoError(t, err)
	testkit.RequireNoError(t, json.Unmarshal(text, &cases))
	if testing.Short() { // set when running under an emulator
		cases = cases[:5]
	}
	forEachKernelSet(t, testkit.RequireModel(t), func(t *testing.T, p *forwardPass, words *tokenizer) {
		total := 0.0
		for _, c := range cases {
			ids := words.encode(c.Passage, maxTokens)
			if !slices.Equal(ids, c.IDs) {
				t.Errorf("%.40q: got the ids\n%v, expected\n%v", c.Passage, ids, c.IDs)
			}
			actual := mustCompare(t, p, words.encode(c.Question, maxTokens), ids)
			mean, minimum := actual.ComputeTokenStats()
			absoluteError := max(
				math.Abs(actual.Pooled-c.Whole),
				math.Abs(float64(mean)-c.Tokens),
				math.Abs(float64(minimum)-c.Weakest),
			)
			total += absoluteError
			if absoluteError > 0.03 {
				t.Errorf("%.40q: got %v, %v and %v; expected %v, %v and %v", c.Passage, actual.Pooled, mean, minimum,
					c.Whole, c.Tokens, c.Weakest)
			}
		}
		if mean := total / float64(len(cases)); !(mean < 0.01) {
			t.Errorf("the mean error is %v", mean)
		}
	})
}
