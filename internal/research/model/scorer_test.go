package model

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"webagentd/internal/base/errcode"
	"webagentd/internal/test/testkit"
)

const testQuestion = "the cat?"

var testPassages = []string{"a b", "the cat sat. the cat sat. abcd", "", "e d c"}

// newPool returns a Pool whose release is the tiny model with seed 1. The release is not installed.
func newPool(t *testing.T) *Pool {
	requireKernels(t)
	release := Release{Name: "test/tiny"}
	for name, content := range newTinyModel(1).buildFiles() {
		release.Files = append(release.Files, File{name, int64(len(content)), fmt.Sprintf("%x", sha256.Sum256([]byte(content)))})
	}
	p := NewPool(t.TempDir(), release)
	t.Cleanup(p.Close)
	return p
}

func newPoolWithModel(t *testing.T) (p *Pool, dir string) {
	p = newPool(t)
	return p, writeDir(t, p.release.Dir(p.cacheDir), newTinyModel(1).buildFiles())
}

func mustScore(t *testing.T, s Scorer, passages ...string) []Similarity {
	t.Helper()
	scores, err := s.Score(t.Context(), testQuestion, passages)
	testkit.RequireNoError(t, err)
	return scores
}

func findPackedFile(t *testing.T, p *Pool) string {
	files, _ := filepath.Glob(filepath.Join(p.cacheDir, "models", "*.int8"))
	if len(files) != 1 {
		t.Fatalf("the packed files are %v", files)
	}
	return files[0]
}

func TestScoreIsIndependentOfOtherPassages(t *testing.T) {
	p, _ := newPoolWithModel(t)
	var expected []Similarity
	for _, passage := range testPassages {
		expected = append(expected, mustScore(t, p.Scorer(""), passage)...)
	}
	var clients sync.WaitGroup
	for range 16 {
		clients.Go(func() {
			if actual, err := p.Scorer("").Score(t.Context(), testQuestion, testPassages); !reflect.DeepEqual(actual, expected) {
				t.Errorf("got %v (%v), expected %v", actual, err, expected)
			}
		})
	}
	clients.Wait()
	if len(mustScore(t, p.Scorer(""))) != 0 || computeMaxDifference(expected[0], expected[1]) == 0 {
		t.Errorf("got %v", expected)
	}
}

func TestScoreSkipReasons(t *testing.T) {
	installed, _ := newPoolWithModel(t)
	unsupportedCPUPool, _ := newPoolWithModel(t)
	unsupportedCPUPool.kernels = nil
	for _, c := range []struct {
		scorer   Scorer
		question string
		expected error
	}{
		{installed.Scorer(DisabledSetting), testQuestion, ErrDisabled},
		{newPool(t).Scorer(""), testQuestion, ErrNotInstalled},
		{unsupportedCPUPool.Scorer(""), testQuestion, ErrUnsupportedCPU},
		{installed.Scorer(""), "wo ist die Katze?", errUnsupportedLanguage},
	} {
		_, err := c.scorer.Score(t.Context(), c.question, testPassages)
		if !errors.Is(err, c.expected) || !errors.Is(err, ErrSkipped) || c.scorer.IsReady(c.question) {
			t.Errorf("got %v, expected %v", err, c.expected)
		}
	}
	canceledCtx, cancel := context.WithCancel(t.Context())
	cancel()
	mustScore(t, installed.Scorer(""), "a")
	for range 20 { // the cancellation may be detected at any step
		if _, err := installed.Scorer("").Score(canceledCtx, testQuestion, testPassages); !errors.Is(err, errDeadlineTooNear) {
			t.Fatalf("after the context ended: %v", err)
		}
	}
}

func TestLoadAcceptsHalfPrecisionAndBOM(t *testing.T) {
	p, _ := newPoolWithModel(t)
	expected := mustScore(t, p.Scorer(""), testPassages...)
	for _, dataType := range []string{"F16", "BF16"} {
		files := newTinyModel(1).buildFiles()
		files[weightsFile], files[configFile] = newTinyModel(1).encodeSafetensors(dataType), "\ufeff"+files[configFile]
		if actual := mustScore(
			t,
			p.Scorer(writeDir(t, t.TempDir(), files)),
			testPassages...); !reflect.DeepEqual(
			actual,
			expected,
		) {
			t.Errorf("%s: got %v, expected %v", dataType, actual, expected)
		}
	}
}

func TestInvalidModelDirErrors(t *testing.T) {
	p := newPool(t)
	replace := func(source, to string) func(string) string {
		return func(text string) string { return strings.Replace(text, source, to, 1) }
	}
	for _, c := range []struct {
		file     string
		change   func(string) string
		expected string
	}{
		{weightsFile, nil, "model.safetensors cannot be used: no such file"},
		{weightsFile, func(s string) string { return s[:len(s)-1] }, "is truncated"},
		{weightsFile, func(string) string { return "version https://git-lfs.github.com/spec/v1" }, "not in the safetensors format"},
		{weightsFile, func(s string) string { return s[:len(s)-4] + "\xff\xff\xff\xff" }, "output.dense.weight contains the out-of-range value NaN"},
		{weightsFile, replace("LayerNorm.weight", "LayerNorm.w_____"), "no tensor embeddings.LayerNorm.weight"},
		{weightsFile, replace(`"F32"`, `"I32"`), `of type "I32"`},
		{configFile, replace(`"intermediate_size":96`, `"intermediate_size":32`), "has the shape [96 64]"},
		{configFile, replace(`"bert"`, `"modernbert"`), `config.json cannot be used: model_type is "modernbert"`},
		{configFile, replace(`"num_attention_heads":2`, `"num_attention_heads":0`), "num_attention_heads is 0"},
		{configFile, replace(`"num_attention_heads":2`, `"num_attention_heads":4`), "multiples of 32"},
		{configFile, replace(`{`, `{"hidden_act":"relu",`), "hidden_act"},
		{configFile, replace(`{`, `{"architectures":["BertForSequenceClassification"],`), "is a cross-encoder"},
		{tokenizerFile, replace("WordPiece", "BPE"), "not BERT's WordPiece"},
		{tokenizerFile, replace("[SEP]", "</s>"), "no [SEP]"},
		{tokenizerFile, replace(":17", ":18"), "is outside a vocab_size"},
		{tokenizerFile, func(string) string { return "<html>" }, "tokenizer.json cannot be used: the JSON is invalid"},
	} {
		files := newTinyModel(1).buildFiles()
		if c.change == nil {
			delete(files, c.file)
		} else {
			files[c.file] = c.change(files[c.file])
		}
		_, err := p.Scorer(writeDir(t, t.TempDir(), files)).Check(t.Context())
		if errcode.CodeOf(err) != errcode.InvalidConfig || !strings.Contains(err.Error(), c.expected) {
			t.Errorf("got %v, expected %q", err, c.expected)
		}
	}
	if remainingFiles, _ := os.ReadDir(modelsDir(p.cacheDir)); len(remainingFiles) > 0 {
		t.Errorf("failures left %v", remainingFiles)
	}
}

// rewriteFile applies modify to the content of the file at path, and advances its modification time.
func rewriteFile(t *testing.T, path string, modify func([]byte) []byte) {
	content, err := os.ReadFile(path)
	testkit.RequireNoError(t, err)
	testkit.WriteFile(t, path, string(modify(content)))
	testkit.RequireNoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
}

func flipBit(content []byte) []byte {
	content[len(content)/2] ^= 1
	return content
}

func TestCorruptInstalledModelFails(t *testing.T) {
	p, dir := newPoolWithModel(t)
	mustScore(t, p.Scorer(""), "a")
	rewriteFile(t, filepath.Join(dir, weightsFile), flipBit)
	_, err := p.Scorer("").Score(t.Context(), testQuestion, testPassages)
	if err == nil || !strings.Contains(err.Error(), weightsFile+" is damaged") ||
		!strings.Contains(errcode.AsError(err).Hint, "install model") {
		t.Errorf("got %v", err)
	}
}

func TestReplacedModelIsReloaded(t *testing.T) {
	p := newPool(t)
	dir := writeDir(t, t.TempDir(), newTinyModel(1).buildFiles())
	before := mustScore(t, p.Scorer(dir), "a")
	rewriteFile(t, filepath.Join(dir, weightsFile),
		func([]byte) []byte { return []byte(newTinyModel(2).encodeSafetensors("F32")) })
	expected := newTinyModel(2).score(newTinyTokenizer(true).encode(testQuestion, 80), newTinyTokenizer(true).encode("a", 80))
	after := mustScore(t, p.Scorer(dir), "a")
	if computeMaxDifference(after[0], expected) > 0.01 ||
		computeMaxDifference(before[0], expected) < 0.02 {
		t.Errorf("got %v, then %v; expected %v", before, after, expected)
	}
	findPackedFile(t, p)
}

func TestIdleUnloadAndPackedFileRebuild(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := newPoolWithModel(t)
		expected := mustScore(t, p.Scorer(""), testPassages...)
		for _, corruptFile := range []func([]byte) []byte{flipBit, func([]byte) []byte { return nil }} {
			time.Sleep(idleTimeout)
			synctest.Wait()
			mappings, _ := os.ReadFile("/proc/self/maps")
			if len(p.models) > 0 ||
				strings.Contains(string(mappings), findPackedFile(t, p)) {
				t.Fatal("the model is still loaded")
			}
			rewriteFile(t, findPackedFile(t, p), corruptFile)
			if actual := mustScore(t, p.Scorer(""), testPassages...); !reflect.DeepEqual(actual, expected) {
				t.Errorf("got %v, expected %v", actual, expected)
			}
		}
	})
}

func TestTruncatedMappingReturnsError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, _ := newPoolWithModel(t)
		mustScore(t, p.Scorer(""), "a")
		testkit.RequireNoError(t,
			os.Truncate(findPackedFile(t, p), 48<<10)) // the layers are truncated, so the fault occurs in the assembly
		if _, err := p.Scorer("").Score(t.Context(), testQuestion, testPassages); err == nil || errors.Is(err, ErrSkipped) {
			t.Errorf("got %v", err)
		}
		time.Sleep(2 * idleTimeout)
		mustScore(t, p.Scorer(""), "a")
	})
}

func FuzzSafetensors(f *testing.F) {
	const header = `{"x":{"dtype":"F16","shape":[2,1],"data_offsets":[0,4]}}`
	f.Add(string(rune(len(header))) + "\x00\x00\x00\x00\x00\x00\x00" + header + "\x00\x3c\x01\x80")
	f.Fuzz(func(t *testing.T, file string) {
		s, err := openSafetensors(strings.NewReader(file))
		if err != nil {
			return
		}
		values, err := s.read("x", []int{2, 1}, 0, 2)
		if err == nil && (len(values) != 2 || math.IsNaN(float64(values[0]+values[1]))) {
			t.Errorf("got %v", values)
		}
	})
}

func TestPackingRemovesTempFiles(t *testing.T) {
	p, _ := newPoolWithModel(t)
	mustScore(t, p.Scorer(""), testPassages...)
	p.Close()
	dir, name := filepath.Split(findPackedFile(t, p))
	tempPath := filepath.Join(dir, "."+name+"12345")
	testkit.RequireNoError(t, os.Rename(filepath.Join(dir, name), tempPath))

	next := NewPool(p.cacheDir, p.release)
	defer next.Close()
	mustScore(t, next.Scorer(""), testPassages...)
	if _, err := os.Stat(tempPath); err == nil {
		t.Error("the unfinished file is still there")
	}
}
